//! The Hessian of a fit on landmarks, or enough of it to precondition with.

use mercer_core::{Context, DMatrix, Error, Result};
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::{multiversion, threads};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::design::{BATCH, Design};
use super::span::TILE;
use crate::linalg::dense::{flushed, narrowed};
use crate::linalg::{Cholesky, Real, Symmetric};

/// With no more landmarks than this, a Hessian in single precision saves nothing.
const SMALL: usize = 128;

/// The factored matrix ZᵀDZ + λ·diag(1, …, 1, 0), or an estimate of it.
pub(crate) struct Hessian(Cholesky);

impl Design<'_> {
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
        let pass = if self.features.is_some() { 10 } else { self.cross.cost() + 20 };
        let wanted = rank.max(count * pass / rank) * 32 / size_of::<T>();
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

    /// Whether single precision changes the Hessian by little beside λ. The first sum is what
    /// rounded kernel values add to it through W, and the second its own rounding.
    fn is_single_enough(&self, weights: &[f64], lambda: f64) -> Result<bool> {
        let (sizes, map) = (self.typical_values()?, self.span.whitening());
        let (total, epsilon) = (weights.iter().sum::<f64>(), f64::from(f32::EPSILON) / 2.0);
        let stretches = map.column_iter().zip(&sizes).map(|(w, k)| (w.norm() * k).powi(2));
        let stretch: f64 = if self.features.is_some() { 0.0 } else { stretches.sum() };
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        let is_in_range = (1e-6..1e6).contains(&largest) && (1e-6..1e12).contains(&total);
        Ok(is_in_range && total * (epsilon * epsilon * stretch + epsilon * largest) < 0.3 * lambda)
    }

    fn hessian_of<T: Real>(&self, rows: Vec<(usize, f64)>, lambda: f64) -> Result<Hessian> {
        let (rank, ctx) = (self.span.dimension(), &self.ctx);
        let map = if self.features.is_some() {
            Vec::new()
        } else {
            narrowed(self.span.whitening().as_slice())
        };
        let mut matrix = Symmetric::<T>::zeros(rank + 1);
        let mut features = vec![T::of(0.0); (rank + 1) * BATCH.min(rows.len())];
        for (done, batch) in (0..).step_by(BATCH).zip(rows.chunks(BATCH)) {
            ctx.progress("preconditioning", done as f64 / rows.len() as f64)?;
            let features = &mut features[..(rank + 1) * batch.len()];
            let jobs = features.chunks_mut((rank + 1) * TILE).zip(batch.chunks(TILE));
            threads::for_each(ctx, batch.len() * rank * rank / 2, jobs, |(out, rows)| {
                if self.features.is_none() {
                    let samples = Vec::from_iter(rows.iter().map(|&(i, _)| i));
                    let values = narrowed(self.block(&samples)?.as_slice());
                    let values = MatRef::from_column_major_slice(&values, rank, rows.len());
                    let tile = MatMut::from_column_major_slice_mut(out, rank + 1, rows.len());
                    let map = MatRef::from_column_major_slice(&map, rank, rank);
                    self.span.whiten(map, values, tile.subrows_mut(0, rank), ctx)?;
                }
                for (z, &(i, weight)) in out.chunks_mut(rank + 1).zip(rows) {
                    let root = weight.sqrt();
                    z[rank] = flushed(self.constant * root);
                    let z = z[..rank].iter_mut();
                    multiversion(
                        #[inline(always)]
                        || match &self.features {
                            Some(kept) => z
                                .zip(&kept[i * rank..])
                                .for_each(|(z, value)| *z = flushed(value * root)),
                            None => z.for_each(|z| *z = flushed((*z).into() * root)),
                        },
                    );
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
