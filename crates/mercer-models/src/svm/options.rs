//! The settings that every support vector machine has.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mercer_core::{Context, Gram, Report, Result, Term, require};
use mercer_gram::Basis;
use mercer_kernels::Properties;
use mercer_solvers::svm::{Problem, Settings};

use crate::landmarks::fit_through;
use crate::{Coefficients, Expansion, Landmarks};

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub tolerance: f64,
    pub max_iterations: Option<u64>,
    pub time_limit: Option<Duration>,
    /// Coefficients on training rows to start from, by output and then by row.
    pub start: Option<Arc<[Term]>>,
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

    /// Runs `fit` on `gram`, or on its approximation by landmarks. `c` is C, if it is given.
    pub fn fit<T>(
        &self,
        gram: &dyn Gram,
        weights: &[f64],
        c: Option<f64>,
        fit: impl FnOnce(&dyn Gram) -> Result<(Coefficients, T, Report)>,
    ) -> Result<(Coefficients, T, Report)> {
        fit_through(
            self.landmarks.as_ref(),
            gram,
            weights,
            c.map_or(0.0, f64::recip),
            &self.context,
            fit,
        )
    }

    pub fn start_from(&mut self, terms: impl Iterator<Item = Term>) {
        let mut terms: Vec<Term> = terms.collect();
        terms.sort_by_key(|term| (term.output, term.row));
        self.start = Some(terms.into());
    }

    pub fn start_from_model<B: Basis>(&mut self, expansion: &Expansion<B>) {
        self.start_from(expansion.training_terms());
    }

    /// For a warm start, the earlier coefficient of each training row in `output`.
    pub fn guess(&self, output: usize) -> Option<impl Fn(usize) -> f64> {
        let terms = self.start.as_deref()?;
        let terms = &terms[terms.partition_point(|term| term.output < output)..];
        let terms = &terms[..terms.partition_point(|term| term.output == output)];
        Some(|row: usize| {
            terms.binary_search_by_key(&row, |term| term.row).map_or(0.0, |at| terms[at].weight)
        })
    }
}

/// The setters of [`Options`], for a type with such a field named `options`.
macro_rules! option_setters {
    ($model:ty $(, $label:ident)?) => {
        /// The largest violation of the optimality conditions to accept; 0.001 by default. For
        /// regression it is relative to the spread of the targets.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.options.tolerance = tolerance;
            self
        }

        /// Stops each solve after this many steps, and gives the model as it then stands.
        #[must_use]
        pub fn max_iterations(mut self, steps: u64) -> Self {
            self.options.max_iterations = Some(steps);
            self
        }

        /// Stops after this long, and gives the model as it then stands.
        #[must_use]
        pub fn time_limit(mut self, limit: std::time::Duration) -> Self {
            self.options.time_limit = Some(limit);
            self
        }

        /// Starts from a model fitted to the same rows with other settings. That changes how soon
        /// the answer comes, not what it is.
        #[must_use]
        pub fn warm_start<$($label: $crate::Label,)? B: mercer_gram::Basis>(mut self, earlier: &$model) -> Self {
            self.options.start_from_model(earlier.expansion());
            self
        }

        /// Makes it a Nyström model, which predicts from the landmarks alone. The fit holds
        /// rows × landmarks numbers, and its certificate is for the approximate kernel.
        #[must_use]
        pub fn landmarks(mut self, landmarks: impl Into<Option<$crate::Landmarks>>) -> Self {
            self.options.landmarks = landmarks.into();
            self
        }

        /// The threads, memory and monitor to use.
        #[must_use]
        pub fn context(mut self, context: mercer_core::Context) -> Self {
            self.options.context = context;
            self
        }
    };
}

pub(crate) use option_setters;

/// Starts a problem whose bounds are C × weight from the answer for another C.
///
/// Most variables that were at their bounds will be at the new ones. So if three quarters of those
/// in use are such, the whole answer is stretched to put them there.
pub(crate) fn start_from_other_c(problem: &mut Problem, guess: &[f64]) {
    let bound = |i: usize| if guess[i] > 0.0 { problem.upper[i] } else { problem.lower[i] };
    let used = Vec::from_iter((0..guess.len()).filter(|&i| guess[i] != 0.0));
    let stretch = used.iter().map(|&i| bound(i) / guess[i]).fold(f64::INFINITY, f64::min);
    let is_held = |i: usize| bound(i) / guess[i] <= stretch * (1.0 + 1e-9);
    let held = used.iter().filter(|&&i| is_held(i)).count();
    let stretches = stretch > 1.0 && stretch.is_finite() && 4 * held > 3 * used.len();
    let start = |i: usize| match stretches && guess[i] != 0.0 {
        true if is_held(i) => bound(i),
        true => stretch * guess[i],
        false => guess[i],
    };
    let start = Vec::from_iter((0..guess.len()).map(start));
    problem.start_near(|i| start[i]);
}

/// The largest k(x, x) among a few of `rows`, of which there must be some.
pub(crate) fn typical_diagonal(gram: &dyn Gram, rows: &[usize]) -> Result<f64> {
    let mut sample = rows.iter().step_by(rows.len().div_ceil(16));
    sample.try_fold(0.0, |top, &row| Ok(gram.entry(row, row)?.abs().max(top)))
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

/// The positions below `count`, in an order that leaves no part of a sorted file to the end.
pub(crate) fn scattered(count: usize) -> Vec<usize> {
    let bits = count.next_power_of_two().trailing_zeros();
    let reversed =
        |position: usize| position.reverse_bits().checked_shr(usize::BITS - bits).unwrap_or(0);
    (0..1 << bits).map(reversed).filter(|&position| position < count).collect()
}

pub(crate) fn note_if_indefinite(report: &mut Report, kernel: Properties) {
    if kernel.indefinite {
        report.notes.push(
            "the kernel is not positive semidefinite, so this may be only a local optimum".into(),
        );
    }
}
