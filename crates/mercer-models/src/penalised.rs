//! What the models that minimise Σ weight × loss + λ‖w‖² share.

use mercer_core::{Certificate, Context, DMatrix, Gram, Report, Result, require};
use mercer_gram::{Basis, Domain};
use mercer_solvers::landmark::Span;
use mercer_solvers::ridge::Solution;

use crate::frame::Frame;
use crate::input::pick;
use crate::landmarks::{Chosen, suggest_landmarks};
use crate::recall::Recall;
use crate::verify::fresh_scores;
use crate::{Coefficients, Expansion, Landmarks, Verification, input};

/// The default tolerance where the model is an approximation, or the problem is not linear.
const LOOSE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) struct Penalised {
    pub lambda: f64,
    pub intercept: bool,
    pub landmarks: Option<Landmarks>,
    pub tolerance: Option<f64>,
    pub start: Option<Recall>,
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

/// A smooth loss: from some training rows and their scores, each row's loss and its slopes.
type Smooth<'a> = &'a dyn Fn(&[usize], &DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>);

impl Default for Penalised {
    fn default() -> Self {
        Self {
            lambda: 1.0,
            intercept: true,
            landmarks: None,
            tolerance: None,
            start: None,
            context: Context::default(),
        }
    }
}

impl Penalised {
    pub fn tolerance(&self) -> f64 {
        self.tolerance.unwrap_or(LOOSE)
    }

    /// Fails unless the kernel is one that such a model has a minimum for.
    pub fn frame<'a, 'r, K: Domain>(
        &'a self,
        kernel: &'a K,
        rows: &'a <K::Basis as Basis>::Rows<'r>,
        weights: &[f64],
    ) -> Result<Frame<'a, 'r, K>> {
        input::require_semidefinite(kernel.kernel_properties())?;
        Ok(Frame::new(kernel, rows, weights, self.intercept, &self.context))
    }

    /// Runs `solve` on the exact problem, or on the one that the landmarks confine.
    pub fn fit(
        &self,
        gram: &dyn Gram,
        weights: &[f64],
        solve: &dyn Fn(Posed<'_>) -> Result<Solution>,
    ) -> Result<(Coefficients, Report)> {
        let rows = &input::weighted_rows(weights);
        let choose = |landmarks: &Landmarks| {
            let chosen = landmarks.choose(gram, weights, &self.context)?;
            chosen.hidden.require_harmless_at(self.lambda, weights.iter().sum()).map(|()| chosen)
        };
        let chosen = self.landmarks.as_ref().map(choose).transpose()?;
        let (columns, span) =
            chosen.as_ref().map_or((rows, None), |Chosen { span, rows, .. }| (rows, Some(span)));
        let (gram, weights) = (&*gram.restrict(rows, columns), &pick(weights, rows));
        let solved = solve(Posed { rows, weights, gram, span });
        let Solution { coefficients, intercepts, report } =
            if span.is_some() { solved? } else { solved.map_err(suggest_landmarks)? };
        Ok((Coefficients::on_rows(columns, &coefficients, intercepts), report))
    }

    /// The certificate of f = Kα + b. With s for the weighted slopes of its losses, the objective's
    /// gradient has the coefficients g = s + 2λα, and −s/2λ is a dual point whose gap is gᵀKg/4λ. If
    /// there is an intercept, that point is feasible when Σs = 0.
    pub fn verify<K: Domain>(
        &self,
        kernel: &K,
        expansion: &Expansion<K::Basis>,
        data: &<K::Basis as Basis>::Rows<'_>,
        weights: &[f64],
        loss: Smooth<'_>,
    ) -> Result<Verification> {
        let (landmarks, lambda) = (&self.landmarks, self.lambda);
        require::that("landmarks", landmarks, landmarks.is_none(), "unset for verifying")?;
        require::that("lambda", lambda, lambda > 0.0, "positive for verifying")?;
        let (rows, fitted) = (input::weighted_rows(weights), Recall::of(expansion));
        let scores = fresh_scores(expansion, data)?.select_rows(&rows);
        let (losses, slopes) = loss(&rows, &scores);
        let slopes = slopes.map_with_location(|i, _, slope| weights[rows[i]] * slope);
        let alpha = scores.map_with_location(|i, output, _| fitted.coefficients(output)(rows[i]));

        let frame = self.frame(kernel, data, weights)?;
        let (gram, gradient) = (frame.gram()?, &slopes + &alpha * (2.0 * lambda));
        let gram = gram.restrict(&rows, &rows);
        let moves = gram.multiply_symmetric(&gradient)? / (2.0 * lambda);
        let total: f64 = rows.iter().zip(losses).map(|(&row, loss)| weights[row] * loss).sum();
        let primal = total + lambda * alpha.dot(&gram.multiply_symmetric(&alpha)?);
        let dual = primal - gradient.dot(&moves).abs() / 2.0;

        let tolerance = self.tolerance().max(LOOSE);
        let certificate = Certificate { primal, dual, kkt_violation: moves.amax() };
        let mut verdict = Verification::by_gap(certificate, tolerance);
        verdict.optimal &= !self.intercept
            || slopes.column_iter().all(|s| s.sum().abs() <= tolerance.sqrt() * s.lp_norm(1));
        Ok(verdict)
    }
}
