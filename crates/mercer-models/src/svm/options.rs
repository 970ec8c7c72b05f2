//! The settings that every support vector machine has.

use std::time::{Duration, Instant};

use mercer_core::{Context, Gram, Report, Result, require};
use mercer_kernels::Properties;
use mercer_solvers::svm::Settings;

use crate::landmarks::fit_through;
use crate::recall::Recall;
use crate::{Coefficients, Landmarks};

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub tolerance: f64,
    pub max_iterations: Option<u64>,
    pub time_limit: Option<Duration>,
    pub start: Option<Recall>,
    pub landmarks: Option<Landmarks>,
    pub context: Context,
}

impl Default for Options {
    fn default() -> Self {
        let tolerance = Settings::default().tolerance;
        Self {
            tolerance,
            max_iterations: None,
            time_limit: None,
            start: None,
            landmarks: None,
            context: Context::default(),
        }
    }
}

impl Options {
    /// The solver's settings for a fit that begins now.
    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            tolerance: require::positive("tolerance", self.tolerance)?,
            max_iterations: self.max_iterations,
            deadline: self.time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            ..Settings::default()
        })
    }

    /// Runs `fit` on `gram`, or on its approximation by landmarks. `unit` is the size of the scores.
    pub fn fit<T>(
        &self,
        gram: &dyn Gram,
        weights: &[f64],
        unit: f64,
        fit: impl FnOnce(&dyn Gram) -> Result<(Coefficients, T, Report)>,
    ) -> Result<(Coefficients, T, Report)> {
        fit_through(self.landmarks.as_ref(), gram, weights, unit, &self.context, fit)
    }

    /// For a warm start, the earlier coefficient of each training row in `output`.
    pub fn guess(&self, output: usize) -> Option<impl Fn(usize) -> f64> {
        Some(self.start.as_ref()?.coefficients(output))
    }
}

/// What the tolerance is multiplied by for a ν form, whose scores grow with the weights and the
/// kernel up to about `size`. It is LIBSVM's 1 unless that would mean nothing, or be lost in rounding.
pub(crate) fn score_unit(size: f64) -> f64 {
    if size.is_normal() { 1f64.clamp(1e-6 * size, size) } else { 1.0 }
}

/// ν must be a share.
pub(crate) fn check_nu(nu: f64) -> Result<f64> {
    require::that("nu", nu, nu > 0.0 && nu <= 1.0, "above 0 and at most 1")
}

pub(crate) fn note_if_indefinite(report: &mut Report, kernel: Properties) {
    if kernel.indefinite {
        report.notes.push(
            "the kernel is not positive semidefinite, so this may be only a local optimum".into(),
        );
    }
}
