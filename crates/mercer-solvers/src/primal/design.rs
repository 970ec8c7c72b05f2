//! The matrix [Φ 1] of the rows' features, a block of rows at a time.

use std::borrow::Cow;
use std::ops::Range;

use mercer_core::{Context, DMatrix, Error, Result};

use crate::linalg::dense::{scale_rows, spans, view};
use crate::linalg::{Cholesky, Symmetric, times, transpose_times};

const BLOCK: usize = 2048;

/// A matrix Φ with a row of features for each sample, which need not be stored.
pub trait Features: Sync {
    /// The numbers of samples and of features.
    fn shape(&self) -> (usize, usize);

    /// These rows of Φ.
    fn block(&self, rows: Range<usize>, ctx: &Context) -> Result<DMatrix<f64>>;
}

impl Features for DMatrix<f64> {
    fn shape(&self) -> (usize, usize) {
        DMatrix::shape(self)
    }

    fn block(&self, rows: Range<usize>, _: &Context) -> Result<DMatrix<f64>> {
        Ok(self.rows_range(rows).into_owned())
    }
}

/// Φ less a typical row, then a column of ones. Without an intercept, Φ itself and then zeros.
pub(super) struct Design<'a> {
    features: &'a dyn Features,
    /// Features far from 0 are nearly parallel to the ones, which would cost the Hessian its digits.
    centre: Vec<f64>,
    constant: f64,
    height: usize,
    /// The first blocks: as many as the memory budget has room for.
    kept: Vec<DMatrix<f64>>,
    ctx: &'a Context,
}

/// A factored Hessian, scaled to a unit diagonal.
pub(super) struct Hessian<'a> {
    factor: Cholesky,
    scales: Vec<f64>,
    ctx: &'a Context,
}

impl<'a> Design<'a> {
    pub fn new(features: &'a dyn Features, intercept: bool, ctx: &'a Context) -> Result<Self> {
        let (nrows, ncols) = features.shape();
        let row_bytes = 8.0 * (ncols as f64 + 1.0);
        let fixed = row_bytes * (ncols as f64 + 3.0 * BLOCK.min(nrows) as f64);
        ctx.afford(format_args!("a fit of {ncols} explicit features"), fixed)?;
        let height = BLOCK.min(nrows);
        let centre = if intercept {
            features.block(0..height, ctx)?.row_mean().data.into()
        } else {
            vec![0.0; ncols]
        };
        let constant = f64::from(intercept);
        let mut design = Self { features, centre, constant, height, kept: Vec::new(), ctx };
        let room = (ctx.memory() as f64 - fixed) / (row_bytes * height as f64);
        let kept = design.blocks().take(room as usize).map(|block| Ok(block?.1.into_owned()));
        design.kept = kept.collect::<Result<_>>()?;
        Ok(design)
    }

    pub fn nrows(&self) -> usize {
        self.features.shape().0
    }

    /// The number of features, without the last column.
    pub fn ncols(&self) -> usize {
        self.centre.len()
    }

    pub fn context(&self) -> &Context {
        self.ctx
    }

    /// The matrix times `parameters`.
    pub fn scores(&self, parameters: &[f64]) -> Result<Vec<f64>> {
        let mut scores = Vec::with_capacity(self.nrows());
        for block in self.blocks() {
            scores.extend(&times(&block?.1, &column(parameters), self.ctx)?);
        }
        Ok(scores)
    }

    /// The sum of the rows, each times its weight.
    pub fn combine(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let mut sum = DMatrix::zeros(self.ncols() + 1, 1);
        for block in self.blocks() {
            let (rows, block) = block?;
            sum += transpose_times(&block, &column(&weights[rows]), self.ctx)?;
        }
        Ok(sum.data.into())
    }

    /// The Hessian of λ‖w‖² plus a loss whose second derivatives by the scores are `curvatures`.
    pub fn hessian(&self, curvatures: &[f64], lambda: f64) -> Result<Hessian<'_>> {
        let last = self.ncols();
        let mut matrix = Symmetric::zeros(last + 1);
        for block in self.blocks() {
            let (rows, block) = block?;
            let roots: Vec<f64> =
                curvatures[rows].iter().map(|curvature| curvature.sqrt()).collect();
            matrix.add_square_of(
                view(&scale_rows(block.into_owned(), &roots)).transpose(),
                self.ctx,
            )?;
        }
        // Where nothing holds b, any curvature still gives a way down.
        let for_b = f64::from(matrix.get(last, last) == 0.0);
        matrix.add_diagonal(|i| if i < last { 2.0 * lambda } else { for_b });
        let scales: Vec<f64> = (0..=last).map(|i| matrix.get(i, i).sqrt().recip()).collect();
        // The floor outweighs rounding. It bends only the step, never the problem or its certificate.
        for floor in [1e-15, 1e-12, 1e-9] {
            let entry =
                |i, j| if i == j { 1.0 + floor } else { matrix.get(i, j) * scales[i] * scales[j] };
            if let Some(factor) = Symmetric::from_fn(last + 1, entry).cholesky(&self.ctx.quiet())?
                && scales.iter().all(|scale| scale.is_normal())
            {
                return Ok(Hessian { factor, scales, ctx: self.ctx });
            }
        }
        Err(Error::Numerical("products of the features overflow; scale the data".into()))
    }

    /// w, and the b that goes with the features as they were given.
    pub fn uncentre(&self, mut parameters: Vec<f64>) -> (Vec<f64>, f64) {
        let intercept = parameters.pop().unwrap_or(0.0);
        let intercept = intercept - mercer_simd::dot(&parameters, &self.centre);
        (parameters, intercept)
    }

    fn blocks(&self) -> impl Iterator<Item = Result<(Range<usize>, Cow<'_, DMatrix<f64>>)>> {
        spans(self.nrows(), self.height).enumerate().map(|(index, (first, count))| {
            let rows = first..first + count;
            if let Some(block) = self.kept.get(index) {
                return Ok((rows, Cow::Borrowed(block)));
            }
            let mut block = self.features.block(rows.clone(), self.ctx)?;
            if block.shape() != (count, self.ncols()) || !block.iter().all(|v| v.is_finite()) {
                let shape = format!("{count} × {}", self.ncols());
                return Err(Error::Data(format!("rows {rows:?} are not {shape} finite features")));
            }
            for (mut column, centre) in block.column_iter_mut().zip(&self.centre) {
                column.add_scalar_mut(-centre);
            }
            Ok((rows, Cow::Owned(block.insert_column(self.ncols(), self.constant))))
        })
    }
}

impl Hessian<'_> {
    /// The Hessian's inverse times `vector`.
    pub fn solve(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let solved = self.factor.solve(&scale_rows(column(vector), &self.scales), self.ctx)?;
        Ok(scale_rows(solved, &self.scales).data.into())
    }
}

fn column(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_column_slice(values.len(), 1, values)
}
