//! Gaussian process regression.

mod family;
mod model;

use mercer_core::{Context, Error, Result, require};
use mercer_gram::{Basis, Domain};

use self::family::{Family, Learnt};
pub use self::model::{GpModel, GpPrediction, GpPrior};
use crate::input::pick;
use crate::{Coefficients, Expansion, input};

/// Gaussian process regression: y = f(x) + ε, where f has the covariance amplitude × k, and ε the
/// variance noise / weight: a row of weight k is the mean of k observations. The intercept that f
/// varies about is the mean of the targets.
///
/// By default the amplitude, the noise and every positive hyperparameter of the kernel are chosen
/// to maximise the marginal likelihood, with gradients derived from the kernel's own formula. The
/// kernel's values are where the search starts.
#[derive(Clone, Debug)]
pub struct GaussianProcess<K> {
    kernel: K,
    options: Options,
}

#[derive(Clone, Debug)]
struct Options {
    amplitude: Option<f64>,
    noise: Option<f64>,
    /// `None` fixes every hyperparameter of the kernel.
    fixed: Option<Vec<usize>>,
    intercept: bool,
    tolerance: f64,
    context: Context,
}

impl<K: Domain> GaussianProcess<K> {
    /// Learns everything. The search ends when a step promises to add less than the tolerance, 1e-6,
    /// to the log likelihood.
    pub fn new(kernel: K) -> Self {
        let (fixed, context) = (Some(Vec::new()), Context::default());
        Self {
            kernel,
            options: Options {
                amplitude: None,
                noise: None,
                fixed,
                intercept: true,
                tolerance: 1e-6,
                context,
            },
        }
    }

    /// Fixes the amplitude, in squared units of the target.
    #[must_use]
    pub fn amplitude(mut self, amplitude: f64) -> Self {
        self.options.amplitude = Some(amplitude);
        self
    }

    /// Fixes the variance of the noise, in squared units of the target.
    #[must_use]
    pub fn noise(mut self, noise: f64) -> Self {
        self.options.noise = Some(noise);
        self
    }

    /// Leaves the kernel as it is.
    #[must_use]
    pub fn fixed_kernel(mut self) -> Self {
        self.options.fixed = None;
        self
    }

    /// Leaves alone the kernel's hyperparameters at these positions on its tape.
    #[must_use]
    pub fn fixed_params(mut self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.options.fixed = Some(positions.into_iter().collect());
        self
    }

    setters!(intercept, tolerance, context);

    fit_methods!((targets: &[f64]) -> GpModel<K::Basis>);

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &[f64],
        weights: &[f64],
    ) -> Result<GpModel<K::Basis>> {
        fit(&self.kernel, rows, targets, weights, &self.options)
    }
}

fn fit<B: Basis>(
    kernel: &dyn Domain<Basis = B>,
    data: &B::Rows<'_>,
    targets: &[f64],
    weights: &[f64],
    options: &Options,
) -> Result<GpModel<B>> {
    input::require_semidefinite(kernel.kernel_properties())?;
    options.check(kernel.hyperparameters().len())?;
    let ctx = &options.context;
    input::targets(targets, weights.len())?;
    let rows = input::weighted_rows(weights);
    let job = format_args!(
        "a Gaussian process on {} rows (ridge with --landmarks needs less)",
        rows.len()
    );
    ctx.afford(job, 12.0 * (rows.len() as f64).powi(2))?;

    let (targets, weights) = (pick(targets, &rows), pick(weights, &rows));
    let varied = |values: &[f64]| kernel.with_hyperparameters(values);
    let gram = |values: &[f64]| varied(values)?.as_deref().unwrap_or(kernel).gram(data, ctx);
    let derivative = |values: &[f64], position| {
        varied(values)?.as_deref().unwrap_or(kernel).log_derivative(position, data, ctx)
    };
    let family = Family::new(
        &gram,
        &derivative,
        &kernel.hyperparameters(),
        (&rows, &targets, &weights),
        options,
    )?;
    let Learnt { values, amplitude, noise, mean, coefficients, report } = family.learn()?;

    let basis = varied(&values)?.as_deref().unwrap_or(kernel).basis(data, &rows)?;
    let expansion =
        Expansion::from_parts(basis, rows, Coefficients::dense(&coefficients, vec![mean]))?;
    GpModel::from_parts(
        expansion.with_context(ctx.unmonitored()),
        GpPrior { amplitude, noise, weights },
        report,
    )
}

impl Options {
    fn check(&self, hyperparameters: usize) -> Result<()> {
        require::positive("amplitude", self.amplitude.unwrap_or(1.0))?;
        require::non_negative("noise", self.noise.unwrap_or(1.0))?;
        require::positive("tolerance", self.tolerance)?;
        match self.fixed.iter().flatten().find(|&&position| position >= hyperparameters) {
            Some(position) => Err(Error::Data(format!(
                "the kernel has {hyperparameters} hyperparameters, so none at position {position}"
            ))),
            None => Ok(()),
        }
    }
}
