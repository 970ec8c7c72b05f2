//! The matrix Z = [φ(xᵢ), 1] of the data's features, as an operator.

use std::ops::Range;

use mercer_core::{Context, DMatrix, Gram, Result, require};
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::{is_spare, threads};

use super::span::{Span, TILE};
use crate::linalg::dense::{
    flushed, largest, narrowed, scale_rows, spans, tiles, unit_near, view, view_mut, zeros,
};
use crate::linalg::real::Routines;
use crate::linalg::{Real, rows_per_fill, times};

/// The rows that are turned into features at once.
pub(super) const BATCH: usize = 1536;

/// Rewrites the scores of consecutive samples, given the index of the first.
pub(crate) type Respond<'a> = &'a (dyn Fn(usize, &mut DMatrix<f64>) + Sync);

/// Z. A *point* is [w; b], with a column for each output. Without an intercept Z's last column is
/// zero, and b stays zero.
pub(crate) struct Design<'a> {
    pub(super) span: &'a Span,
    pub(super) cross: &'a dyn Gram,
    pub(super) constant: f64,
    /// Each φ(xᵢ) in turn, if they are kept. Otherwise each pass computes the kernel values again,
    /// and W is applied to the point instead.
    pub(super) features: Option<Vec<f64>>,
    /// The same in single precision, for [`rough_sweep`](Self::rough_sweep).
    singles: Option<Vec<f32>>,
    pub(super) ctx: Context,
}

/// A number for each sample and landmark, sample after sample.
trait Table<T>: Sync {
    fn rows<'a>(
        &'a self,
        rows: Range<usize>,
        width: usize,
        room: &'a mut Vec<T>,
    ) -> Result<&'a [T]>;
}

impl<T: Sync> Table<T> for Vec<T> {
    fn rows<'a>(&'a self, rows: Range<usize>, width: usize, _: &'a mut Vec<T>) -> Result<&'a [T]> {
        Ok(&self[rows.start * width..rows.end * width])
    }
}

impl Table<f64> for &dyn Gram {
    fn rows<'a>(
        &'a self,
        rows: Range<usize>,
        width: usize,
        room: &'a mut Vec<f64>,
    ) -> Result<&'a [f64]> {
        room.resize(rows.len() * width, 0.0);
        self.fill(&Vec::from_iter(rows), room).map(|()| &room[..])
    }
}

impl<'a> Design<'a> {
    pub fn new(
        span: &'a Span,
        cross: &'a dyn Gram,
        intercept: bool,
        ctx: &Context,
    ) -> Result<Self> {
        require::one_per_row("landmarks", cross.ncols(), span.dimension())?;
        let rank = span.dimension() as f64;
        let bytes = 8.0 * rank * (3.0 * rank + BATCH.min(cross.nrows()) as f64);
        ctx.afford(format_args!("a fit on {rank} landmarks"), bytes)?;
        let (constant, ctx) = (f64::from(intercept), ctx.clone());
        Ok(Self { span, cross, constant, features: None, singles: None, ctx })
    }

    /// Keeps the features if the budget has room, for a solver that makes dozens of passes with so
    /// many `outputs`. `stiffness` is the sum of its weights over λ.
    pub fn keeping_features(mut self, outputs: usize, stiffness: f64) -> Result<Self> {
        let (rank, count, ctx) = (self.span.dimension(), self.cross.nrows(), &self.ctx);
        if rank == 0 || !is_spare(8.0 * rank as f64 * count as f64, ctx) {
            return Ok(self);
        }
        let (mut features, samples) = (vec![0.0; count * rank], Vec::from_iter(0..count));
        let jobs = features.chunks_mut(rank * TILE).zip(samples.chunks(TILE));
        let work = count * rank * (rank / 2 + self.cross.cost());
        let sizes = threads::map(ctx, work, jobs, |(out, samples)| {
            let tile = MatMut::from_column_major_slice_mut(out, rank, samples.len());
            self.span.whiten(
                view(self.span.whitening()),
                view(&self.block(samples)?),
                tile,
                ctx,
            )?;
            Ok(if outputs > 2 { largest(out) } else { 0.0 })
        })?;
        // Rounding the features adds about ε²‖φ‖² for each row to the Hessian.
        let blur = (f64::from(f32::EPSILON) * largest(&sizes)).powi(2) * rank as f64 * stiffness;
        let is_single_enough = (1e-6..1e6).contains(&largest(&sizes)) && blur < 1e-3;
        self.singles = is_single_enough.then(|| narrowed(&features));
        Ok(Self { features: Some(features), ..self })
    }

    /// Z × point.
    pub fn scores(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let (rank, count, table) = (self.span.dimension(), self.cross.nrows(), self.table());
        let coefficients = self.coefficients(point)?;
        let mut scores =
            DMatrix::from_fn(count, point.ncols(), |_, j| point[(rank, j)] * self.constant);
        let jobs = tiles(view_mut(&mut scores), 2 * self.height(), point.ncols());
        threads::for_each(&self.ctx, count * rank * self.cross.cost(), jobs, |(top, _, tile)| {
            let mut room = Vec::new();
            let block = table.rows(top..top + tile.nrows(), rank, &mut room)?;
            let block = MatRef::from_row_major_slice(block, tile.nrows(), rank);
            f64::matmul(tile, true, block, view(&coefficients), 1.0);
            Ok(())
        })?;
        Ok(scores)
    }

    /// Zᵀ × respond(Z × point), in one pass.
    pub fn sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        let mut sums = self.pass(self.table(), point, respond)?;
        if self.features.is_none() {
            let mut top = sums.rows_mut(0, self.span.dimension());
            top.copy_from(&times(self.span.whitening(), &top.clone_owned(), &self.ctx)?);
        }
        Ok(sums)
    }

    /// A [`sweep`](Self::sweep) that is accurate enough to steer by, for a linear `respond`.
    pub fn rough_sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        let Some(singles) = &self.singles else { return self.sweep(point, respond) };
        let unit = unit_near(point.amax());
        Ok(self.pass(singles, &(point / unit), respond)? * unit)
    }

    /// How far rounding the kernel values typically moves each function with these coefficients.
    pub fn rounding(&self, coefficients: &DMatrix<f64>) -> Result<Vec<f64>> {
        let terms = scale_rows(coefficients.clone(), &self.typical_values()?);
        Ok(terms.column_iter().map(|terms| f64::EPSILON * terms.norm()).collect())
    }

    /// For each landmark, the root mean square of its kernel values on a few samples.
    pub(super) fn typical_values(&self) -> Result<Vec<f64>> {
        let count = self.cross.nrows();
        let block = self.block(&Vec::from_iter((0..count).step_by(count.div_ceil(32))))?;
        Ok(block.row_iter().map(|k| k.norm() / (k.len() as f64).sqrt()).collect())
    }

    /// The kernel values of `samples`, one sample to a column.
    pub(super) fn block(&self, samples: &[usize]) -> Result<DMatrix<f64>> {
        let mut block = zeros(self.span.dimension(), samples.len());
        self.cross.fill(samples, block.as_mut_slice()).map(|()| block)
    }

    /// Like a sweep, but gives sums over the columns of `table`.
    fn pass<T: Real>(
        &self,
        table: &dyn Table<T>,
        point: &DMatrix<f64>,
        respond: Respond,
    ) -> Result<DMatrix<f64>> {
        let (rank, count, outputs) = (self.span.dimension(), self.cross.nrows(), point.ncols());
        let narrow = |&value: &f64| if T::IS_DOUBLE { T::of(value) } else { flushed(value) };
        // With the outputs down the columns, the first product need not repack the table.
        let coefficients =
            Vec::from_iter(self.coefficients(point)?.transpose().as_slice().iter().map(narrow));
        let coefficients = MatRef::from_column_major_slice(&coefficients, outputs, rank);
        let (intercepts, height) = (point.row(rank) * self.constant, self.height());
        let jobs = spans(count, count.div_ceil(32).max(384).next_multiple_of(height));
        let work = count * rank * (self.cross.cost() + 2 * outputs);
        let parts = threads::map(&self.ctx, work, jobs, |(start, count)| {
            let (mut sums, mut totals) =
                (vec![T::of(0.0); rank * outputs], DMatrix::zeros(1, outputs));
            let (mut room, mut values) = (Vec::new(), Vec::new());
            for (first, count) in
                spans(count, height).map(|(offset, count)| (start + offset, count))
            {
                let block = table.rows(first..first + count, rank, &mut room)?;
                let block = MatRef::from_column_major_slice(block, rank, count);
                values.resize(outputs * count, T::of(0.0));
                let out = MatMut::from_column_major_slice_mut(&mut values, outputs, count);
                T::matmul(out, false, coefficients, block, 1.0);
                let mut scores = DMatrix::from_fn(count, outputs, |i, j| {
                    values[i * outputs + j].into() + intercepts[j]
                });
                respond(first, &mut scores);
                values
                    .iter_mut()
                    .zip(scores.as_slice())
                    .for_each(|(out, score)| *out = narrow(score));
                let out = MatMut::from_column_major_slice_mut(&mut sums, rank, outputs);
                T::matmul(
                    out,
                    true,
                    block,
                    MatRef::from_column_major_slice(&values, count, outputs),
                    1.0,
                );
                totals += scores.row_sum() * self.constant;
                self.ctx.checkpoint()?;
            }
            Ok((sums, totals))
        })?;
        let (mut sums, mut totals) = (zeros(rank, outputs), DMatrix::zeros(1, outputs));
        for (part, total) in parts {
            mercer_simd::add_scaled(sums.as_mut_slice(), 1.0, &part);
            totals += total;
        }
        let mut sums = sums.insert_row(rank, 0.0);
        sums.row_mut(rank).copy_from(&totals);
        Ok(sums)
    }

    fn table(&self) -> &dyn Table<f64> {
        self.features.as_ref().map_or(&self.cross, |features| features)
    }

    /// What the columns of the table are multiplied by.
    fn coefficients(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let w = point.rows(0, self.span.dimension()).into_owned();
        if self.features.is_some() { Ok(w) } else { self.span.coefficients(&w, &self.ctx) }
    }

    /// The rows of the table that stay in cache between two products.
    fn height(&self) -> usize {
        if self.features.is_some() { 96 } else { rows_per_fill(self.cross) }
    }
}
