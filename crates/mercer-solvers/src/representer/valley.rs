//! Losses that are a [`Valley`], through their dual.
//!
//! Divided by 2λ, that is the [SVM problem](crate::svm) with the valleys' centres as targets, their
//! half-width as ε, and −cᵢ·right/(2λ) ≤ αᵢ ≤ cᵢ·left/(2λ).

use mercer_core::{Error, Result};

use super::{Function, Task};
use crate::svm::{self, Problem, Settings, Solution, Sums};
use crate::{Risk, Valley};

/// The dual of `risk`, if every row's loss is a valley of the same width.
pub(super) fn dual(risk: &Risk<'_>) -> Option<Problem> {
    let valleys = risk.targets.iter().map(|&y| risk.loss.valley(y)).collect::<Option<Vec<_>>>()?;
    let bounds = |slope: fn(&Valley) -> f64| {
        valleys.iter().zip(risk.weights).map(|(v, c)| c * slope(v) / (2.0 * risk.lambda)).collect()
    };
    let centres = valleys.iter().map(|valley| valley.centre).collect();
    let mut problem = Problem::new(centres, bounds(|v| -v.right), bounds(|v| v.left));
    problem.epsilon = valleys.first()?.half_width;
    problem.sums = if risk.intercept { Sums::Fixed } else { Sums::Free };
    valleys.iter().all(|valley| valley.half_width == problem.epsilon).then_some(problem)
}

/// The SVM solver bounds each row's violation, not the duality gap, so it is asked for more until
/// the gap is small enough.
pub(super) fn minimise(
    task: &Task<'_>,
    mut problem: Problem,
    start: &Function,
) -> Result<(Function, u64)> {
    problem.start_near(|row| start.alpha[row]);
    let mut finest = 1e-13 * task.scale;
    let mut violation = (10.0 * task.tolerance).min(1e-3) * task.scale;
    let mut steps = 0;
    loop {
        let settings = Settings { tolerance: violation.max(finest), ..Settings::default() };
        let Solution { coefficients, intercepts, residuals, report } =
            match svm::solve(task.gram, &problem, &settings, task.ctx) {
                // Rounding allows no finer answer, so take the one that it does, and judge that.
                Err(Error::NotConverged(stall))
                    if stall.gap > finest && stall.gap < 1e-3 * task.scale =>
                {
                    finest = 2.0 * stall.gap;
                    continue;
                }
                outcome => outcome?,
            };
        steps += report.iterations;
        let inner =
            problem.targets.iter().zip(residuals).map(|(y, residual)| y - residual).collect();
        let function = Function { alpha: coefficients, inner, intercept: intercepts[0] };
        let excess = task.gap(&function)?.relative() / (0.9 * task.tolerance);
        if excess <= 1.0 || violation <= finest {
            return Ok((function, steps));
        }
        violation = 0.3 * violation.min(report.gap) / excess;
        problem.start = function.alpha;
    }
}
