//! The matrix Z = [φ(xᵢ), 1] of the data's features, as an operator.

use mercer_core::{Context, DMatrix, Error, Gram, Result, require};
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::threads;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::span::{Span, TILE};
use crate::linalg::dense::{flushed, scale_rows, spans, tiles, view, view_mut, zeros};
use crate::linalg::real::Routines;
use crate::linalg::{Cholesky, Real, Symmetric, rows_per_fill, times};

/// The rows that are turned into features at once.
const BATCH: usize = 1536;

/// With no more landmarks than this, a Hessian in single precision saves nothing.
const SMALL: usize = 128;

/// Z. A *point* is [w; b], with a column for each output. Without an intercept Z's last column is
/// zero, and b stays zero.
pub(crate) struct Design<'a> {
    span: &'a Span,
    cross: &'a dyn Gram,
    constant: f64,
    ctx: Context,
}

/// The factored matrix ZᵀDZ + λ·diag(1, …, 1, 0), or an estimate of it.
pub(crate) struct Hessian(Cholesky);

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
        Ok(Self { span, cross, constant: f64::from(intercept), ctx: ctx.clone() })
    }

    /// Z × point.
    pub fn scores(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let (coefficients, intercepts) = self.expand(point)?;
        let (rank, count) = (self.span.dimension(), self.cross.nrows());
        let mut scores = DMatrix::from_fn(count, point.ncols(), |_, j| intercepts[j]);
        let jobs = tiles(view_mut(&mut scores), 2 * rows_per_fill(self.cross), point.ncols());
        threads::for_each(&self.ctx, count * rank * self.cross.cost(), jobs, |(top, _, tile)| {
            let block = self.block(&Vec::from_iter(top..top + tile.nrows()))?;
            f64::matmul(tile, true, view(&block).transpose(), view(&coefficients), 1.0);
            Ok(())
        })?;
        Ok(scores)
    }

    /// Zᵀ × respond(Z × point), computing each kernel value once. `respond` receives the scores of
    /// consecutive samples, with the index of the first, and rewrites them.
    pub fn sweep(
        &self,
        point: &DMatrix<f64>,
        respond: &(dyn Fn(usize, &mut DMatrix<f64>) + Sync),
    ) -> Result<DMatrix<f64>> {
        let (rank, count, outputs) = (self.span.dimension(), self.cross.nrows(), point.ncols());
        let ((coefficients, intercepts), height) = (self.expand(point)?, rows_per_fill(self.cross));
        let jobs = spans(count, count.div_ceil(64).next_multiple_of(16 * height));
        let work = count * rank * (self.cross.cost() + 2 * outputs);
        let parts = threads::map(&self.ctx, work, jobs, |(start, count)| {
            let (mut sums, mut buffer) =
                (DMatrix::zeros(rank + 1, outputs), vec![0.0; height * rank]);
            for (first, count) in
                spans(count, height).map(|(offset, count)| (start + offset, count))
            {
                self.cross
                    .fill(&Vec::from_iter(first..first + count), &mut buffer[..count * rank])?;
                let block = MatRef::from_row_major_slice(&buffer[..count * rank], count, rank);
                let mut scores = DMatrix::from_fn(count, outputs, |_, j| intercepts[j]);
                f64::matmul(view_mut(&mut scores), true, block, view(&coefficients), 1.0);
                respond(first, &mut scores);
                let pulled = view_mut(&mut sums).subrows_mut(0, rank);
                f64::matmul(pulled, true, block.transpose(), view(&scores), 1.0);
                sums.set_row(rank, &(sums.row(rank) + scores.row_sum() * self.constant));
                self.ctx.checkpoint()?;
            }
            Ok(sums)
        })?;
        let mut sums = parts.iter().fold(DMatrix::zeros(rank + 1, outputs), |sum, part| sum + part);
        let whitened = times(self.span.whitening(), &sums.rows(0, rank).into_owned(), &self.ctx)?;
        sums.rows_mut(0, rank).copy_from(&whitened);
        Ok(sums)
    }

    /// The Hessian for D = `weights`: exact for few samples, and otherwise estimated from those
    /// that matter most.
    pub fn hessian(&self, weights: &[f64], lambda: f64) -> Result<Hessian> {
        if self.span.dimension() > SMALL && self.is_single_enough(weights, lambda)? {
            match self.hessian_in::<f32>(weights, lambda) {
                // Rows far larger than those that were looked at can still defeat it.
                Err(Error::Numerical(_)) => {}
                outcome => return outcome,
            }
        }
        self.hessian_in::<f64>(weights, lambda)
    }

    fn hessian_in<T: Real>(&self, weights: &[f64], lambda: f64) -> Result<Hessian> {
        let (rank, count) = (self.span.dimension().max(1), weights.len());
        // Past this many, more samples cost more than the passes over the data that they save.
        let wanted = rank.max(count * (self.cross.cost() + 20) / rank) * 32 / size_of::<T>();
        let all = || weights.iter().copied().enumerate().filter(|&(_, weight)| weight > 0.0);
        if 2 * count <= 3 * wanted {
            return self.hessian_of::<T>(all().collect(), lambda);
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut draw = |importance: &[f64], wanted: usize| {
            let chances = chances(importance, wanted as f64);
            let drawn = all().filter(|&(i, _)| rng.random::<f64>() < chances[i]);
            drawn.map(|(i, weight)| (i, weight / chances[i])).collect()
        };
        let rough = self.hessian_of::<T>(draw(weights, rank), lambda)?;
        self.hessian_of::<T>(draw(&self.leverages(&rough, weights)?, wanted), lambda)
    }

    /// How far rounding the kernel values typically moves each function with these coefficients.
    pub fn rounding(&self, coefficients: &DMatrix<f64>) -> Result<Vec<f64>> {
        let terms = scale_rows(coefficients.clone(), &self.typical_values()?);
        Ok(terms.column_iter().map(|terms| f64::EPSILON * terms.norm()).collect())
    }

    /// For each landmark, the root mean square of its kernel values on a few samples.
    fn typical_values(&self) -> Result<Vec<f64>> {
        let count = self.cross.nrows();
        let block = self.block(&Vec::from_iter((0..count).step_by(count.div_ceil(32))))?;
        Ok(block.row_iter().map(|k| k.norm() / (k.len() as f64).sqrt()).collect())
    }

    /// Whether single precision changes the Hessian by little beside λ. The first sum is what
    /// rounded kernel values add to it through W, and the second its own rounding.
    fn is_single_enough(&self, weights: &[f64], lambda: f64) -> Result<bool> {
        let (sizes, map) = (self.typical_values()?, self.span.whitening());
        let (total, epsilon) = (weights.iter().sum::<f64>(), f64::from(f32::EPSILON) / 2.0);
        let stretch: f64 = map.column_iter().zip(&sizes).map(|(w, k)| (w.norm() * k).powi(2)).sum();
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        let is_in_range = (1e-6..1e6).contains(&largest) && (1e-6..1e12).contains(&total);
        Ok(is_in_range && total * (epsilon * epsilon * stretch + epsilon * largest) < 0.3 * lambda)
    }

    fn hessian_of<T: Real>(&self, rows: Vec<(usize, f64)>, lambda: f64) -> Result<Hessian> {
        let (rank, ctx) = (self.span.dimension(), &self.ctx);
        let narrow =
            |values: &[f64]| Vec::from_iter(values.iter().map(|&value| flushed::<T>(value)));
        let map = narrow(self.span.whitening().as_slice());
        let map = MatRef::from_column_major_slice(&map, rank, rank);
        let mut matrix = Symmetric::<T>::zeros(rank + 1);
        let mut features = vec![T::of(0.0); (rank + 1) * BATCH.min(rows.len())];
        for (done, batch) in (0..).step_by(BATCH).zip(rows.chunks(BATCH)) {
            ctx.progress("preconditioning", done as f64 / rows.len() as f64)?;
            let features = &mut features[..(rank + 1) * batch.len()];
            let jobs = features.chunks_mut((rank + 1) * TILE).zip(batch.chunks(TILE));
            threads::for_each(ctx, batch.len() * rank * rank / 2, jobs, |(out, rows)| {
                let samples = Vec::from_iter(rows.iter().map(|&(i, _)| i));
                let values = narrow(self.block(&samples)?.as_slice());
                let values = MatRef::from_column_major_slice(&values, rank, rows.len());
                let tile = MatMut::from_column_major_slice_mut(out, rank + 1, rows.len());
                self.span.whiten(map, values, tile.subrows_mut(0, rank), ctx)?;
                for (z, (_, weight)) in out.chunks_mut(rank + 1).zip(rows) {
                    z[rank] = T::of(self.constant);
                    let root = weight.sqrt();
                    z.iter_mut().for_each(|value| *value = flushed((*value).into() * root));
                }
                Ok(())
            })?;
            let features = MatRef::from_column_major_slice(features, rank + 1, batch.len());
            matrix.add_square_of(features, ctx)?;
        }
        Hessian::new(Symmetric::from_fn(rank + 1, |i, j| matrix.get(i, j)), lambda, ctx)
    }

    /// Roughly the share wᵢzᵢᵀH⁻¹zᵢ of some direction that rests on each sample alone, from a few
    /// random projections.
    fn leverages(&self, Hessian(factor): &Hessian, weights: &[f64]) -> Result<Vec<f64>> {
        const PROBES: usize = 8;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let sign = |_, _| if rng.random() { 1.0 } else { -1.0 };
        let probes = DMatrix::from_fn(self.span.dimension() + 1, PROBES, sign);
        let scores = self.scores(&factor.solve_upper(&probes, &self.ctx)?)?;
        let shares =
            scores.row_iter().zip(weights).map(|(z, w)| w * z.norm_squared() / PROBES as f64);
        // A sample that the rough estimate missed can appear to carry more than all of a direction.
        Ok(shares.map(|share| share / (1.0 + share)).collect())
    }

    /// The kernel values of `samples`, one sample to a column.
    fn block(&self, samples: &[usize]) -> Result<DMatrix<f64>> {
        let mut block = zeros(self.span.dimension(), samples.len());
        self.cross.fill(samples, block.as_mut_slice()).map(|()| block)
    }

    fn expand(&self, point: &DMatrix<f64>) -> Result<(DMatrix<f64>, Vec<f64>)> {
        let rank = self.span.dimension();
        let coefficients = self.span.coefficients(&point.rows(0, rank).into_owned(), &self.ctx)?;
        Ok((coefficients, point.row(rank).iter().map(|b| b * self.constant).collect()))
    }
}

impl Hessian {
    /// Adds the penalty to ZᵀDZ and factors it.
    pub fn new(mut matrix: Symmetric, lambda: f64, ctx: &Context) -> Result<Self> {
        let rank = matrix.size() - 1;
        let trace: f64 = (0..rank).map(|i| matrix.get(i, i)).sum();
        // Further from the intercept's entry, one of the two would be dropped as negligible.
        if rank > 0 && !(1e-200..1e200).contains(&(trace + lambda)) {
            let cause =
                "lambda or the kernel's values are out of range beside the weights; scale them";
            return Err(Error::Numerical(cause.into()));
        }
        // These floors only steady the preconditioner: the problem solved does not have them.
        let floor = 1e-14 * trace + f64::MIN_POSITIVE;
        let last = matrix.get(rank, rank);
        let last = if last > 0.0 { 1e-14 * last } else { 1.0 };
        matrix.add_diagonal(|i| if i < rank { lambda + floor } else { last });
        matrix.cholesky(&ctx.quiet())?.map(Self).ok_or_else(Error::kernel_not_finite)
    }

    pub fn solve(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        self.0.solve(vectors, ctx)
    }
}

/// Chances in proportion to `importance`, but at most 1, that add up to about `wanted`.
fn chances(importance: &[f64], wanted: f64) -> Vec<f64> {
    let at = |scale: f64| importance.iter().map(move |value| (value * scale).min(1.0));
    let first = wanted / importance.iter().sum::<f64>();
    at((0..4).fold(first, |scale, _| scale * wanted / at(scale).sum::<f64>())).collect()
}
