//! Gaussian process regression: y = f(x) + ε, where f has mean 0 and covariance K, and the noise
//! of row i has variance σ²/wᵢ. With s = √w and A = SKS + σ²I,
//!
//! > ln p(y) = −½ (Sy)ᵀA⁻¹(Sy) − ½ ln det A + Σ ln sᵢ − (n/2) ln 2π.

mod search;

use std::f64::consts::{SQRT_2, TAU};

use mercer_core::{Context, DMatrix, DVector, Gram, Result, require};
use mercer_simd::threads;

pub use self::search::{Found, Likelihood, maximise};
use crate::linalg::dense::{scale_rows, spans, zeros};
use crate::linalg::{Cholesky, Symmetric, transpose_times};
use crate::ridge::USABLE;

/// The points whose variances are found together.
const QUERIES: usize = 192;

/// The covariance of the observations, factored.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariance {
    factor: Cholesky,
    scales: Vec<f64>,
    noise: f64,
}

/// A process that has seen its targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Posterior {
    /// The covariance of the observations.
    pub covariance: Covariance,
    /// The mean is Σ coefficientᵢ k(xᵢ, ·).
    pub coefficients: DMatrix<f64>,
    /// ln p(y).
    pub log_likelihood: f64,
    /// Sy.
    scaled_targets: DMatrix<f64>,
}

/// How ln p(y) changes with each of some parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Slope {
    /// Its derivatives.
    pub gradient: DVector<f64>,
    /// The average information matrix (Gilmour, Thompson and Cullis): an estimate of minus the
    /// Hessian that is never indefinite, and costs almost nothing.
    pub information: DMatrix<f64>,
}

impl Covariance {
    /// Factors A, or gives `None` if it is not positive definite. The weights must be positive.
    pub fn new(
        gram: &dyn Gram,
        weights: &[f64],
        noise: f64,
        ctx: &Context,
    ) -> Result<Option<Self>> {
        require::non_negative("noise", noise)?;
        let root = |&weight: &f64| require::positive("a weight", weight).map(f64::sqrt);
        let scales = weights.iter().map(root).collect::<Result<Vec<_>>>()?;
        let factor = Symmetric::from_gram(gram, &scales, noise, ctx)?.cholesky(ctx)?;
        Ok(factor.map(|factor| Self { factor, scales, noise }))
    }

    /// For each column k of `cross`, the variance kᵀSA⁻¹Sk that the observations remove.
    pub fn explained(&self, cross: &dyn Gram, ctx: &Context) -> Result<Vec<f64>> {
        let size = self.scales.len();
        require::one_per_row("observations", size, cross.nrows())?;
        let (rows, alone) = (Vec::from_iter(0..size), ctx.clone().with_threads(1));
        // A lone batch shares its own products out between the threads.
        let inner = if cross.ncols() > QUERIES { &alone } else { ctx };
        let (work, batches) = (size * size / 2 * cross.ncols(), spans(cross.ncols(), QUERIES));
        let parts = threads::map(ctx, work, batches, |(first, count)| {
            let (mut block, columns) = (zeros(count, size), Vec::from_iter(first..first + count));
            cross.columns(&columns).fill(&rows, block.as_mut_slice())?;
            self.factor.quadratic_forms(block, &self.scales, inner)
        })?;
        Ok(parts.concat())
    }
}

impl Posterior {
    /// Conditions on `targets`, or gives `None` if A is numerically singular.
    pub fn new(
        gram: &dyn Gram,
        targets: &[f64],
        weights: &[f64],
        noise: f64,
        ctx: &Context,
    ) -> Result<Option<Self>> {
        require::one_per_row("targets", targets.len(), gram.nrows())?;
        let Some(covariance) = Covariance::new(gram, weights, noise, ctx)? else { return Ok(None) };
        let Covariance { factor, scales, .. } = &covariance;
        let y = scale_rows(DMatrix::from_column_slice(targets.len(), 1, targets), scales);
        let half = factor.solve_lower(&y, ctx)?;
        let constant: f64 = weights.iter().map(|weight| (TAU / weight).ln()).sum();
        let log_likelihood = -0.5 * (half.norm_squared() + factor.log_determinant() + constant);
        let coefficients = scale_rows(factor.solve_upper(&half, ctx)?, scales);

        let sizes = DVector::from(gram.diagonal()?).map(|k| k.abs().sqrt());
        let spread = sizes.component_mul(&DVector::from_column_slice(scales)).norm();
        let rounding = f64::EPSILON * spread * coefficients.component_mul(&sizes).norm();
        let is_sound = rounding <= USABLE * y.norm() && log_likelihood.is_finite();
        Ok(is_sound.then_some(Self { covariance, coefficients, log_likelihood, scaled_targets: y }))
    }

    /// The slope along `count` parameters of the kernel, then along the logarithm of a factor on K,
    /// and last along ln σ². `derivative(j)` is the matrix ∂K/∂θⱼ.
    pub fn slope<'a>(
        &self,
        count: usize,
        derivative: &dyn Fn(usize) -> Result<Box<dyn Gram + 'a>>,
        ctx: &Context,
    ) -> Result<Slope> {
        let (Covariance { factor, scales, noise }, alpha) = (&self.covariance, &self.coefficients);
        let (size, inverse) = (scales.len(), factor.inverse(ctx)?);
        let u = DVector::from_fn(size, |i, _| alpha[i] / scales[i]);
        // For each parameter, (∂A)u and tr(A⁻¹∂A).
        let (mut pushes, mut traces) = (DMatrix::zeros(size, count + 2), DVector::zeros(count + 2));
        for j in 0..count {
            let change = derivative(j)?;
            pushes.column_mut(j).copy_from(&scale_rows(change.multiply_symmetric(alpha)?, scales));
            traces[j] = inverse.inner_product(&*change, scales, ctx)?;
        }
        // The last two derivatives add up to A, and Au = Sy.
        let of_noise = noise * (0..size).map(|i| inverse.get(i, i)).sum::<f64>();
        pushes.column_mut(count).copy_from(&(&self.scaled_targets - &u * *noise));
        pushes.set_column(count + 1, &(&u * *noise));
        (traces[count], traces[count + 1]) = (size as f64 - of_noise, of_noise);
        let half = factor.solve_lower(&pushes, ctx)?;
        let information = transpose_times(&half, &half, ctx)? / 2.0;
        Ok(Slope { gradient: (pushes.tr_mul(&u) - traces) / 2.0, information })
    }
}

/// The z for which a standard normal variable is within ±z with probability `coverage`.
pub fn normal_half_width(coverage: f64) -> Result<f64> {
    require::that("the coverage", coverage, coverage > 0.0 && coverage < 1.0, "between 0 and 1")?;
    let halve = |(low, high): (f64, f64), _| {
        let z = low.midpoint(high);
        if libm::erfc(z / SQRT_2) > 1.0 - coverage { (z, high) } else { (low, z) }
    };
    Ok((0..64).fold((0.0, 16.0), halve).1)
}
