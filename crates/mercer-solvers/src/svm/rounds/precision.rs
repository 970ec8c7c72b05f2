//! Which precision the rounds run in, and when their residuals can be believed.

use mercer_core::{Ending, Error, Gram, Result, Term};

use super::{Matrix, Solver, Stop};
use crate::svm::active::Active;
use crate::svm::{Sums, pivot};

/// How many times a draft may start from exact residuals before it is given up.
const STRETCHES: usize = 4;

/// The columns on which a draft's residuals are compared with exact ones.
const AUDITED: usize = 64;

impl Solver<'_> {
    /// Gets as far as the draft can, and tells whether that is all the way. A draft's error counts
    /// only on what has changed since the residuals were exact, so when it has grown too large they
    /// are made exact, and the draft goes on from there.
    pub(super) fn solve_draft(
        &mut self,
        draft: &dyn Gram,
        error: f64,
        exact: &dyn Gram,
    ) -> Result<bool> {
        let tolerance = self.settings.tolerance;
        // The estimate is for the worst rows, and is several times too large. The audit measures.
        let is_clear = |noise: f64| noise <= 4.0 * tolerance;
        let mut anchor = vec![0.0; self.beta.len()];
        for stretch in 0..STRETCHES {
            if stretch == 0
                && is_clear(Matrix { gram: draft, draft: Some((error, &anchor)) }.noise(&self.beta))
            {
                self.recompute(draft)?;
            } else {
                self.recompute(exact)?;
                anchor.clone_from(&self.beta);
            }
            let matrix = Matrix { gram: draft, draft: Some((error, &anchor)) };
            loop {
                match self.descend(matrix)? {
                    Stop::Crawling | Stop::Limit(_) => return Ok(false),
                    Stop::Closed if is_clear(matrix.noise(&self.beta)) => {}
                    Stop::Closed | Stop::Blurred => break,
                }
                if !self.shelves.is_empty() {
                    self.restore(draft)?;
                } else if self.beta == anchor || self.audit(exact)? <= tolerance / 4.0 {
                    return Ok(true);
                } else {
                    break;
                }
            }
        }
        Ok(false)
    }

    pub(super) fn solve_exactly(&mut self, gram: &dyn Gram) -> Result<Ending> {
        self.recompute(gram)?;
        let mut refreshes = 0;
        let ending = loop {
            let steps = self.steps;
            let stop = self.descend(Matrix { gram, draft: None })?;
            let was_whole = self.shelves.is_empty();
            // The long steps of an ill-conditioned problem leave their rounding in the residuals.
            let has_drifted = self.steps > steps && self.pivoting_cost.is_some();
            if has_drifted {
                refreshes += 1;
                self.recompute(gram)?;
            } else {
                self.restore(gram)?;
            }
            self.gap = self
                .active
                .extremes(self.problem.sums)
                .iter()
                .map(|extremes| extremes.gap())
                .fold(0.0, f64::max);
            match stop {
                _ if self.gap <= self.settings.tolerance => break Ending::Converged,
                Stop::Limit(ending) => return Ok(ending),
                Stop::Crawling if was_whole || refreshes > 3 => break Ending::Stalled,
                _ if refreshes > 50 => break Ending::Stalled,
                _ => {}
            }
        };
        self.check_rounding(1.0)?;
        Ok(ending)
    }

    /// Makes every variable active, with residuals computed afresh.
    fn recompute(&mut self, gram: &dyn Gram) -> Result<()> {
        let mut residuals = self.problem.targets.clone();
        gram.combine(&self.negated_beta(), &mut residuals)?;
        self.shelves.clear();
        self.active = Active::all(self.problem, &self.beta, residuals);
        Ok(())
    }

    /// Makes every variable active, with residuals brought up to date.
    fn restore(&mut self, gram: &dyn Gram) -> Result<()> {
        if !self.shelves.is_empty() {
            let residuals =
                self.active.restored(std::mem::take(&mut self.shelves), &self.beta, gram)?;
            self.active = Active::all(self.problem, &self.beta, residuals);
        }
        Ok(())
    }

    /// The largest error among the residuals of a sample of variables, half of them in use.
    fn audit(&self, exact: &dyn Gram) -> Result<f64> {
        let terms = self.negated_beta();
        let spread = |count: usize| (0..count).step_by(count.div_ceil(AUDITED / 2).max(1));
        let sample: Vec<usize> =
            spread(terms.len()).map(|at| terms[at].row).chain(spread(self.beta.len())).collect();
        let mut errors: Vec<f64> =
            sample.iter().map(|&i| self.problem.targets[i] - self.active.residuals[i]).collect();
        exact.columns(&sample).combine(&terms, &mut errors)?;
        Ok(errors.iter().fold(0.0, |worst, error| error.abs().max(worst)))
    }

    /// Fails if rounding in Kβ is too coarse for a small gap to mean anything, even divided by
    /// `allowance`.
    pub(super) fn check_rounding(&self, allowance: f64) -> Result<()> {
        let in_use = || self.beta.iter().zip(&self.norms).filter(|(beta, _)| **beta != 0.0);
        let largest = in_use().fold(0.0, |largest, (_, norm)| norm.max(largest));
        let noise = 0.5
            * f64::EPSILON
            * largest
            * in_use().fold(0.0, |sum, (beta, norm)| (beta * norm).hypot(sum));
        let unit = self.problem.targets.iter().fold(0.0, |unit, target| target.abs().max(unit));
        if noise
            <= allowance * self.settings.tolerance.max(1e-3 * if unit == 0.0 { 1.0 } else { unit })
        {
            return Ok(());
        }
        if self.problem.sums != Sums::Free && self.problem.upper.contains(&f64::INFINITY) {
            return Err(pivot::unbounded());
        }
        Err(Error::Numerical(format!(
            "kernel values near {:.1e} leave rounding errors near {noise:.1e} in the scores, more than \
             the tolerance; scale the features, or regularise more with a lower C or a higher lambda",
            largest * largest
        )))
    }

    fn negated_beta(&self) -> Vec<Term> {
        Term::of_vector(self.beta.iter().map(|beta| -beta).enumerate())
    }
}
