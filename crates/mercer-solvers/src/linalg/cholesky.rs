//! The Cholesky factorisation A = LLᵀ of a stored matrix.

use mercer_core::{Context, DMatrix, Result, require};
use mercer_simd::faer::MatMut;
use mercer_simd::faer::reborrow::{Reborrow, ReborrowMut};
use mercer_simd::{dot, multiversion, threads};

use super::dense::{
    Narrowed, add_product, flushed, largest, tiles, unit_near, view, view_mut, zeros,
};
use super::symmetric::{Panel, WIDTH, update};
use super::{Real, Symmetric};

/// A lower triangular L with LLᵀ = A, in the space that A took.
#[derive(Clone, Debug, PartialEq)]
pub struct Cholesky<T = f64>(Symmetric<T>);

impl<T: Real> Symmetric<T> {
    /// The factor, or `None` if the matrix is not positive definite in this precision.
    pub fn cholesky(self, ctx: &Context) -> Result<Option<Cholesky<T>>> {
        let shared_work = self.size.saturating_sub(WIDTH).pow(3) / 6;
        threads::within(ctx, shared_work, || self.factor(ctx))
    }

    fn factor(mut self, ctx: &Context) -> Result<Option<Cholesky<T>>> {
        let mut rest = self.panels.as_mut_slice();
        while let Some((panel, later)) = rest.split_first_mut() {
            let (height, width) = panel.view().shape();
            ctx.progress("factoring", 1.0 - (height as f64 / self.size as f64).powi(3))?;
            let (mut corner, mut below) = panel.view_mut().split_at_row_mut(width);
            if !T::factor(corner.rb_mut()) {
                return Ok(None);
            }
            let (corner, jobs) = (corner.rb(), tiles(below.rb_mut(), WIDTH, width));
            threads::for_each(ctx, height * width * width, jobs, |(_, _, mut tile)| {
                T::solve_lower(corner, tile.rb_mut().transpose_mut());
                for column in tile.col_iter_mut() {
                    let values =
                        column.try_as_col_major_mut().map_or(&mut [][..], |c| c.as_slice_mut());
                    multiversion(|| {
                        values.iter_mut().for_each(|value| *value = flushed((*value).into()))
                    });
                }
                Ok(())
            })?;
            update(later, below.rb(), -1.0, ctx)?;
            rest = later;
        }
        Ok(Some(Cholesky(self)))
    }
}

impl<T: Real> Cholesky<T> {
    /// A⁻¹ times each column of `vectors`.
    pub fn solve(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        self.apply(vectors, self.0.unit, ctx, |mut x| {
            forward(&self.0.panels, x.rb_mut(), ctx)?;
            backward(&self.0.panels, x, ctx)
        })
    }

    /// L⁻¹ times each column of `vectors`.
    pub fn solve_lower(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        self.apply(vectors, self.0.unit.sqrt(), ctx, |x| forward(&self.0.panels, x, ctx))
    }

    /// L⁻ᵀ times each column of `vectors`.
    pub fn solve_upper(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        self.apply(vectors, self.0.unit.sqrt(), ctx, |x| backward(&self.0.panels, x, ctx))
    }

    /// ln det A.
    pub fn log_determinant(&self) -> f64 {
        let Self(factor) = self;
        (0..factor.size).map(|i| 2.0 * (factor.get(i, i) / factor.unit.sqrt()).ln()).sum()
    }

    fn apply(
        &self,
        vectors: &DMatrix<f64>,
        unit: f64,
        ctx: &Context,
        solve: impl Fn(MatMut<T>) -> Result<()> + Sync,
    ) -> Result<DMatrix<f64>> {
        let size = self.0.size;
        require::one_per_row("values in each vector", vectors.nrows(), size)?;
        let mut x = Narrowed::new(vectors);
        let groups = tiles(x.view_mut(), size.max(1), WIDTH);
        threads::for_each(ctx, size * vectors.len(), groups, |(_, _, group)| solve(group))?;
        Ok(x.widen(unit.recip()))
    }
}

impl Cholesky {
    /// The factor whose entry in row i and column j ≤ i is `entry(i, j)`.
    pub(crate) fn from_factor(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut factor = Symmetric::from_fn(size, entry);
        factor.unit *= factor.unit;
        Self(factor)
    }

    /// vᵀA⁻¹v for each row v of `vectors`, once column j is multiplied by `scales[j]`.
    pub(crate) fn quadratic_forms(
        &self,
        mut vectors: DMatrix<f64>,
        scales: &[f64],
        ctx: &Context,
    ) -> Result<Vec<f64>> {
        let (Self(factor), count) = (self, vectors.nrows());
        let [size, heaviest] =
            [vectors.as_slice(), scales].map(|values| unit_near(largest(values)));
        for (column, scale) in vectors.as_mut_slice().chunks_mut(count.max(1)).zip(scales) {
            let scale = scale / heaviest / size;
            multiversion(|| column.iter_mut().for_each(|value| *value = flushed(*value * scale)));
        }
        // With a vector to a column, the products read L in the order that it is stored.
        let mut x = zeros(factor.size, count);
        for (top, _, mut strip) in tiles(view_mut(&mut x), 16, count.max(1)) {
            strip.copy_from(view(&vectors).subcols(top, strip.nrows()).transpose());
        }
        forward(&factor.panels, view_mut(&mut x), ctx)?;
        let root = size * (heaviest / factor.unit.sqrt());
        let form = |x: &[f64]| dot(x, x) * root * root;
        Ok((0..count).map(|j| form(&x.as_slice()[j * factor.size..][..factor.size])).collect())
    }

    /// A⁻¹.
    pub fn inverse(&self, ctx: &Context) -> Result<Symmetric> {
        let Self(factor) = self;
        let mut inverse = Symmetric::zeros(factor.size);
        inverse.add_diagonal(|_| 1.0);
        inverse.unit = factor.unit.recip();
        // From its own first row down, a panel of the inverse depends only on L's trailing part.
        let mut jobs = Vec::new();
        for (index, panel) in inverse.panels.iter_mut().enumerate() {
            let halves = tiles(panel.view_mut(), factor.size, WIDTH / 2);
            jobs.extend(halves.into_iter().map(|(_, _, x)| (&factor.panels[index..], x)));
        }
        threads::for_each(ctx, factor.size.pow(3) / 3, jobs, |(trailing, mut x)| {
            forward(trailing, x.rb_mut(), ctx)?;
            backward(trailing, x, ctx)
        })?;
        Ok(inverse)
    }

    /// L⁻¹, whose upper triangle is zero.
    pub fn inverse_factor(&self, ctx: &Context) -> Result<DMatrix<f64>> {
        let Self(factor) = self;
        let size = factor.size;
        let mut inverse = DMatrix::from_diagonal_element(size, size, factor.unit.sqrt().recip());
        let jobs = tiles(view_mut(&mut inverse), size.max(1), WIDTH);
        threads::for_each(ctx, size.pow(3) / 6, jobs, |(_, left, x)| {
            forward(&factor.panels[left / WIDTH..], x.get_mut(left.., ..), ctx)
        })?;
        Ok(inverse)
    }
}

/// x ← L⁻¹x.
fn forward<T: Real>(panels: &[Panel<T>], mut x: MatMut<T>, ctx: &Context) -> Result<()> {
    for panel in panels {
        let (corner, below) = panel.view().split_at_row(panel.width);
        let (mut own, mut rest) = x.split_at_row_mut(panel.width);
        T::solve_lower(corner, own.rb_mut());
        add_product(rest.rb_mut(), below, own.rb(), -1.0, ctx)?;
        x = rest;
    }
    Ok(())
}

/// x ← L⁻ᵀx.
fn backward<T: Real>(panels: &[Panel<T>], mut x: MatMut<T>, ctx: &Context) -> Result<()> {
    for panel in panels.iter().rev() {
        let (corner, below) = panel.view().split_at_row(panel.width);
        let top = x.nrows() - panel.view().nrows();
        let (mut own, rest) = x.rb_mut().get_mut(top.., ..).split_at_row_mut(panel.width);
        add_product(own.rb_mut(), below.transpose(), rest.rb(), -1.0, ctx)?;
        T::solve_lower(corner.transpose().reverse_rows_and_cols(), own.reverse_rows_mut());
    }
    Ok(())
}
