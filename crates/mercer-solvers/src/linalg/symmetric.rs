//! A stored symmetric matrix.

use mercer_core::{Context, DMatrix, Gram, Result, require};
use mercer_simd::faer::reborrow::{IntoConst, ReborrowMut};
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::{dot, multiversion, threads};

use super::Real;
use super::dense::{Narrowed, flushed, spans, tiles, unit_near, view};

/// The number of columns in a panel: deep enough for products to run at full speed.
pub(super) const WIDTH: usize = 256;

/// A symmetric matrix, of which only the lower half is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric<T = f64> {
    pub(super) size: usize,
    /// The stored numbers are the entries divided by this, which keeps them in `T`'s range.
    pub(super) unit: f64,
    pub(super) panels: Vec<Panel<T>>,
}

/// Columns `start..start + width` from row `start` down, column after column. What stands above
/// the diagonal is unspecified.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Panel<T> {
    pub start: usize,
    pub width: usize,
    pub values: Vec<T>,
}

impl<T: Real> Symmetric<T> {
    /// The bytes that a matrix of `size` rows takes.
    pub fn bytes(size: usize) -> f64 {
        size as f64 * (size as f64 + size.min(WIDTH) as f64) / 2.0 * size_of::<T>() as f64
    }

    /// The zero matrix.
    pub fn zeros(size: usize) -> Self {
        let panel = |(start, width)| {
            let values = vec![T::narrow(0.0); (size - start) * width];
            Panel { start, width, values }
        };
        Self { size, unit: 1.0, panels: spans(size, WIDTH).map(panel).collect() }
    }

    /// SKS + shift·I, where K is `gram` and S has `scales` on its diagonal.
    pub fn from_gram(gram: &dyn Gram, scales: &[f64], shift: f64, ctx: &Context) -> Result<Self> {
        let size = gram.nrows();
        require::one_per_row("columns", gram.ncols(), size)?;
        require::one_per_row("scales", scales.len(), size)?;
        ctx.afford(format_args!("a matrix of {size} rows"), Self::bytes(size))?;
        let diagonal = gram.diagonal()?.into_iter().zip(scales).map(|(k, s)| (k * s * s).abs());
        let mut matrix = Self::zeros(size);
        matrix.unit = unit_near(diagonal.fold(shift, f64::max));
        let root = matrix.unit.sqrt();
        let scales: Vec<f64> = scales.iter().map(|scale| scale / root).collect();
        let panels = matrix.panels.iter_mut();
        threads::for_each(ctx, size * size / 2 * gram.cost(), panels, |panel: &mut Panel<T>| {
            let (start, height) = (panel.start, size - panel.start);
            let below = gram.columns(&(start..size).collect::<Vec<_>>());
            let batch = rows_per_fill(gram);
            let mut buffer = vec![0.0; batch.min(panel.width) * height];
            for (first, out) in
                (start..).step_by(batch).zip(panel.values.chunks_mut(batch * height))
            {
                ctx.checkpoint()?;
                let rows: Vec<usize> = (first..first + out.len() / height).collect();
                below.fill(&rows, &mut buffer[..out.len()])?;
                for ((out, raw), row) in out.chunks_mut(height).zip(buffer.chunks(height)).zip(rows)
                {
                    let (own, others) = (scales[row], &scales[start..]);
                    multiversion(|| {
                        for ((out, raw), other) in out.iter_mut().zip(raw).zip(others) {
                            *out = flushed(raw * own * other);
                        }
                    });
                }
            }
            Ok(())
        })?;
        matrix.add_diagonal(|_| shift);
        Ok(matrix)
    }

    /// The matrix whose entry in row i and column j ≤ i is `entry(i, j)`.
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(size);
        matrix.unit = unit_near((0..size).map(|i| entry(i, i).abs()).fold(0.0, f64::max));
        matrix.fill(entry);
        matrix
    }

    pub(crate) fn fill(&mut self, entry: impl Fn(usize, usize) -> f64) {
        for Panel { start, values, .. } in &mut self.panels {
            for (j, column) in (*start..).zip(values.chunks_mut(self.size - *start)) {
                for (i, value) in (j..).zip(&mut column[j - *start..]) {
                    *value = flushed(entry(i, j) / self.unit);
                }
            }
        }
    }

    /// The number of rows and of columns.
    pub fn size(&self) -> usize {
        self.size
    }

    /// One entry.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (i, j) = (row.max(column), row.min(column));
        let Panel { start, values, .. } = &self.panels[j / WIDTH];
        values[(j - start) * (self.size - start) + i - start].into() * self.unit
    }

    /// Adds `amount(i)` to each diagonal entry.
    pub fn add_diagonal(&mut self, amount: impl Fn(usize) -> f64) {
        for Panel { start, width, values } in &mut self.panels {
            let diagonal = values.iter_mut().step_by(self.size - *start + 1);
            for (i, value) in (*start..*start + *width).zip(diagonal) {
                *value += T::narrow(amount(i) / self.unit);
            }
        }
    }

    /// The matrix times each column of `vectors`.
    pub fn multiply(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        let (size, count) = (self.size, vectors.ncols());
        require::one_per_row("values in each vector", vectors.nrows(), size)?;
        let mut narrowed = Narrowed::<T>::new(vectors);
        let units: Vec<f64> = narrowed.units().iter().map(|unit| unit * self.unit).collect();
        let x = narrowed.view_mut().into_const();
        let work = size * size * count.max(8);
        let parts = threads::map(ctx, work, &self.panels, |panel: &Panel<T>| {
            Ok(panel.multiply(x.subrows(panel.start, size - panel.start)))
        })?;
        let mut product = DMatrix::zeros(size, count);
        for (part, Panel { start, .. }) in parts.iter().zip(&self.panels) {
            let sums = product.as_mut_slice().chunks_mut(size);
            for ((sums, part), unit) in sums.zip(part.chunks(size - start)).zip(&units) {
                sums[*start..].iter_mut().zip(part).for_each(|(sum, &v)| *sum += v.into() * unit);
            }
        }
        Ok(product)
    }
}

impl Symmetric {
    /// Adds aaᵀ.
    pub fn add_square(&mut self, a: &DMatrix<f64>, ctx: &Context) -> Result<()> {
        require::one_per_row("rows in the factor", a.nrows(), self.size)?;
        self.add_square_of(view(a), ctx)
    }

    pub(crate) fn add_square_of(&mut self, a: MatRef<f64>, ctx: &Context) -> Result<()> {
        spans(a.ncols(), 2048).try_for_each(|(left, depth)| {
            update(&mut self.panels, a.subcols(left, depth), self.unit.recip(), ctx)
        })
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (ours, theirs) in self.panels.iter_mut().zip(&other.panels) {
            let pairs = ours.values.iter_mut().zip(&theirs.values);
            pairs.for_each(|(ours, theirs)| *ours += theirs * (other.unit / self.unit));
        }
    }

    /// tr(ASKS) for this A and a symmetric K, which is not stored.
    pub(crate) fn inner_product(
        &self,
        gram: &dyn Gram,
        scales: &[f64],
        ctx: &Context,
    ) -> Result<f64> {
        let work = self.size * self.size / 2 * gram.cost();
        let sums = threads::map(ctx, work, &self.panels, |panel: &Panel<f64>| {
            let (start, height) = (panel.start, self.size - panel.start);
            let below = gram.columns(&(start..self.size).collect::<Vec<_>>());
            let batch = rows_per_fill(gram);
            let (mut buffer, mut sum) = (vec![0.0; batch * height], 0.0);
            for (first, count) in spans(panel.width, batch) {
                ctx.checkpoint()?;
                let rows: Vec<usize> = (start + first..start + first + count).collect();
                below.fill(&rows, &mut buffer[..count * height])?;
                for (j, theirs) in (first..first + count).zip(buffer.chunks_mut(height)) {
                    let (ours, scales) =
                        (&panel.values[j * height..][j..height], &scales[start + j..]);
                    theirs[j..].iter_mut().zip(scales).for_each(|(k, scale)| *k *= scale);
                    sum += scales[0] * (2.0 * dot(ours, &theirs[j..]) - ours[0] * theirs[j]);
                }
            }
            Ok(sum)
        })?;
        Ok(sums.iter().sum::<f64>() * self.unit)
    }
}

impl<T: Real> Panel<T> {
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.values, self.values.len() / self.width, self.width)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let height = self.values.len() / self.width;
        MatMut::from_column_major_slice_mut(&mut self.values, height, self.width)
    }

    /// What this panel and its mirror image add to the product with x.
    fn multiply(&self, x: MatRef<T>) -> Vec<T> {
        let mut sums = vec![T::narrow(0.0); x.nrows() * x.ncols()];
        let mut out = MatMut::from_column_major_slice_mut(&mut sums, x.nrows(), x.ncols());
        // A strip is read twice, so it is narrow enough to be in cache the second time.
        let strip_width = if x.ncols() == 1 { 8 } else { 64 };
        let mut corner = vec![T::narrow(0.0); strip_width * strip_width];
        let panel = self.view();
        for (left, width) in spans(self.width, strip_width) {
            let (top, end) = (left..left + width, left + width);
            for (at, value) in corner[..width * width].iter_mut().enumerate() {
                let (i, j) = (left + at % width, left + at / width);
                *value = panel[(i.max(j), i.min(j))];
            }
            let corner = MatRef::from_column_major_slice(&corner[..width * width], width, width);
            let (below, own) = (panel.get(end.., top.clone()), x.get(top.clone(), ..));
            T::product(out.rb_mut().get_mut(top.clone(), ..), true, corner, own, 1.0);
            T::product(out.rb_mut().get_mut(end.., ..), true, below, own, 1.0);
            let mirror = below.transpose();
            T::product(out.rb_mut().get_mut(top, ..), true, mirror, x.get(end.., ..), 1.0);
        }
        sums
    }
}

/// Adds scale·aaᵀ to the trailing part of a matrix that `panels` hold.
pub(super) fn update<T: Real>(
    panels: &mut [Panel<T>],
    a: MatRef<T>,
    scale: f64,
    ctx: &Context,
) -> Result<()> {
    let first = panels.first().map_or(0, |panel| panel.start);
    let mut jobs = Vec::new();
    for panel in panels {
        let (left, width) = (panel.start - first, panel.width);
        let (corner, below) = panel.view_mut().split_at_row_mut(width);
        let below = tiles(below, 4 * WIDTH, width).into_iter();
        jobs.extend(below.map(|(top, _, tile)| (left + width + top, left, tile)));
        jobs.push((left, left, corner));
    }
    threads::for_each(ctx, a.nrows() * a.nrows() / 2 * a.ncols(), jobs, |(top, left, tile)| {
        let (rows, columns) = (a.subrows(top, tile.nrows()), a.subrows(left, tile.ncols()));
        if top == left {
            T::add_square(tile, rows, scale);
        } else {
            T::product(tile, true, rows, columns.transpose(), scale);
        }
        Ok(())
    })
}

/// Few rows stay in cache, but wide data needs many for its product to run at full speed.
fn rows_per_fill(gram: &dyn Gram) -> usize {
    (gram.cost() / 2).next_power_of_two().clamp(16, 128)
}
