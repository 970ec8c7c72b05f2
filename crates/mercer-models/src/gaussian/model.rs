//! A fitted Gaussian process.

use std::sync::{Arc, OnceLock};

use mercer_core::{Error, Report, Result, require};
use mercer_gram::{Basis, Data, Vectors};
use mercer_kernels::{AnyKernel, Kernel};
use mercer_solvers::gaussian::{Covariance, normal_half_width};

use crate::{Coefficients, Expansion};

/// What [`GaussianProcess`](super::GaussianProcess) fits. The basis of its expansion holds the
/// kernel with the hyperparameters that were learnt.
#[derive(Clone, Debug)]
pub struct GpModel<B = Vectors> {
    expansion: Expansion<B>,
    prior: GpPrior,
    report: Report,
    /// Factored when a variance is first asked for, since it is n times the size of the rest.
    covariance: Arc<OnceLock<Covariance>>,
}

/// What a process assumes beside its kernel. Variances are in squared units of the target.
#[derive(Clone, Debug, PartialEq)]
pub struct GpPrior {
    /// What the kernel is multiplied by.
    pub amplitude: f64,
    /// The variance of the noise in a row of weight 1.
    pub noise: f64,
    /// The weight of each row of the basis.
    pub weights: Vec<f64>,
}

/// What a process believes about some points, one to an entry.
#[derive(Clone, Debug, PartialEq)]
pub struct GpPrediction {
    /// The expected value, of f and of an observation alike.
    pub mean: Vec<f64>,
    /// The variance of f itself.
    pub function_variance: Vec<f64>,
    /// The variance of a new observation of weight 1: that of f, plus the noise.
    pub observation_variance: Vec<f64>,
}

impl<B: Basis> GpModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(expansion: Expansion<B>, prior: GpPrior, report: Report) -> Result<Self> {
        expansion.require_outputs(1)?;
        require::positive("amplitude", prior.amplitude)?;
        require::non_negative("noise", prior.noise)?;
        require::one_per_row("weights", prior.weights.len(), expansion.basis().len())?;
        prior
            .weights
            .iter()
            .try_for_each(|&weight| require::positive("a weight", weight).map(drop))?;
        Ok(Self { expansion, prior, report, covariance: Arc::default() })
    }

    /// The mean at each row of `x`.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.expansion.scores(x)?.data.into())
    }

    /// The mean and both variances at each row of `x`.
    pub fn predict_with_variance(&self, x: &(impl Data<B> + ?Sized)) -> Result<GpPrediction> {
        let (rows, basis, ctx) = (x.rows()?, self.expansion.basis(), self.expansion.context());
        let mean = self.expansion.scores_of_rows(&rows)?.data.into();
        let before = basis.query_diagonal(&rows, ctx)?;
        let explained = self.covariance()?.explained(&*basis.cross(&rows, ctx)?, ctx)?;
        let left =
            |(before, explained): (&f64, f64)| self.prior.amplitude * (before - explained).max(0.0);
        let function_variance: Vec<f64> = before.iter().zip(explained).map(left).collect();
        Error::unless_finite(&function_variance)?;
        let observation_variance =
            function_variance.iter().map(|variance| variance + self.prior.noise).collect();
        Ok(GpPrediction { mean, function_variance, observation_variance })
    }

    /// ln p(y) for the training targets, in their own units.
    pub fn log_marginal_likelihood(&self) -> f64 {
        -self.report.objective
    }

    /// The amplitude and the noise, as learnt or given.
    pub fn prior(&self) -> &GpPrior {
        &self.prior
    }

    fitted_accessors!();

    fn covariance(&self) -> Result<&Covariance> {
        if let Some(covariance) = self.covariance.get() {
            return Ok(covariance);
        }
        let (GpPrior { amplitude, noise, weights }, ctx) = (&self.prior, self.expansion.context());
        let weights: Vec<f64> = weights.iter().map(|weight| weight * amplitude).collect();
        let covariance =
            Covariance::new(&*self.expansion.basis().own_gram(ctx)?, &weights, *noise, ctx)?;
        let covariance = covariance
            .ok_or_else(|| Error::Numerical("the covariance is numerically singular".into()))?;
        Ok(self.covariance.get_or_init(|| covariance))
    }
}

impl GpModel {
    /// Names the learnt kernel by this text, for people to read. Its values stay as they are.
    pub fn with_spelling(self, spelling: Option<String>) -> Result<Self> {
        let Self { expansion, .. } = &self;
        let (kernel, rows) = (expansion.basis().kernel(), expansion.basis().samples().clone());
        let kernel = AnyKernel::from_parts(kernel.tape(), kernel.properties(), spelling);
        let (basis, support) = (Vectors::new(kernel, rows)?, expansion.support().to_vec());
        let coefficients = Coefficients::dense(&expansion.weights(), expansion.intercepts().into());
        let renamed = Expansion::from_parts(basis, support, coefficients)?;
        Ok(Self { expansion: renamed.with_context(expansion.context().clone()), ..self })
    }
}

impl GpPrediction {
    /// For each point, the ends of the interval that holds a new observation with probability
    /// `coverage`.
    pub fn interval(&self, coverage: f64) -> Result<Vec<[f64; 2]>> {
        let deviations = normal_half_width(coverage)?;
        let ends = |(mean, variance): (&f64, &f64)| {
            [-1.0, 1.0].map(|side| mean + side * deviations * variance.sqrt())
        };
        Ok(self.mean.iter().zip(&self.observation_variance).map(ends).collect())
    }
}
