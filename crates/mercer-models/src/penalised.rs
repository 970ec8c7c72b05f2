//! What ridge and logistic regression share: Σ weight × loss + λ‖w‖², exactly or on landmarks.

use mercer_core::{Context, DMatrix, Gram, Report, Result};
use mercer_solvers::landmark::Span;
use mercer_solvers::ridge::Solution;

use crate::input::pick;
use crate::landmarks::{Chosen, suggest_landmarks};
use crate::{Coefficients, Landmarks, input};

/// The default tolerance where the model is an approximation, or the problem is not linear.
pub(crate) const LOOSE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) struct Penalised {
    pub lambda: f64,
    pub intercept: bool,
    pub landmarks: Option<Landmarks>,
    pub tolerance: Option<f64>,
    pub context: Context,
}

/// The part of a problem that has weight, as a solver takes it.
pub(crate) struct Posed<'a> {
    /// Positions in the training data.
    pub rows: &'a [usize],
    pub weights: &'a [f64],
    /// Those rows against themselves, or against the landmarks of `span`.
    pub gram: &'a dyn Gram,
    pub span: Option<&'a Span>,
}

impl Default for Penalised {
    fn default() -> Self {
        Self {
            lambda: 1.0,
            intercept: true,
            landmarks: None,
            tolerance: None,
            context: Context::default(),
        }
    }
}

impl Penalised {
    pub fn fit(
        &self,
        gram: &dyn Gram,
        weights: &[f64],
        solve: &dyn Fn(Posed<'_>) -> Result<Solution>,
    ) -> Result<(Coefficients, Report)> {
        let rows = &input::weighted_rows(weights);
        let choose = |landmarks: &Landmarks| {
            landmarks.choose_for_fit(gram, weights, self.lambda, &self.context)
        };
        let chosen = self.landmarks.as_ref().map(choose).transpose()?;
        let (columns, span) =
            chosen.as_ref().map_or((rows, None), |Chosen { span, rows }| (rows, Some(span)));
        let (gram, weights) = (&*gram.restrict(rows, columns), &pick(weights, rows));
        let solved = solve(Posed { rows, weights, gram, span });
        let Solution { coefficients, intercepts, report } =
            if span.is_some() { solved? } else { solved.map_err(suggest_landmarks)? };
        Ok((Coefficients::on_rows(columns, &coefficients, intercepts), report))
    }
}

impl Coefficients {
    /// From a matrix whose row i belongs to training row `rows[i]`.
    pub(crate) fn on_rows(rows: &[usize], weights: &DMatrix<f64>, intercepts: Vec<f64>) -> Self {
        let mut coefficients = Self::dense(weights, intercepts);
        coefficients.terms.iter_mut().for_each(|term| term.row = rows[term.row]);
        coefficients
    }
}

/// The setters of [`Penalised`], for a type with such a field named `options`.
macro_rules! penalised_setters {
    () => {
        /// The price λ of ‖w‖²; 1 by default.
        #[must_use]
        pub fn lambda(mut self, lambda: f64) -> Self {
            self.options.lambda = lambda;
            self
        }

        /// Whether f has an unpenalised intercept, as it does by default.
        #[must_use]
        pub fn intercept(mut self, intercept: bool) -> Self {
            self.options.intercept = intercept;
            self
        }

        /// Makes it a Nyström model, whose memory does not grow with rows × landmarks.
        #[must_use]
        pub fn landmarks(mut self, landmarks: impl Into<Option<$crate::Landmarks>>) -> Self {
            self.options.landmarks = landmarks.into();
            self
        }

        /// The relative error to accept: by default 1e-9 for exact ridge, and otherwise 1e-6.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.options.tolerance = Some(tolerance);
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

/// The accessors of a model with an `expansion` and a `report`.
macro_rules! fitted_accessors {
    () => {
        /// The fitted functions.
        pub fn expansion(&self) -> &$crate::Expansion<B> {
            &self.expansion
        }

        /// How the fit ended, and by which method.
        pub fn report(&self) -> &mercer_core::Report {
            &self.report
        }

        /// Predicts with these threads, memory and monitor from now on.
        #[must_use]
        pub fn with_context(self, context: mercer_core::Context) -> Self {
            Self { expansion: self.expansion.with_context(context), ..self }
        }
    };
}

pub(crate) use {fitted_accessors, penalised_setters};
