//! One problem for every support vector machine:
//!
//! ```text
//! minimise    ½ βᵀKβ − yᵀβ + ε‖β‖₁
//! subject to  lower ≤ β ≤ upper,  and Σβ fixed
//! ```
//!
//! The fitted function is f = Kβ + b, where the intercept b is the multiplier of the fixed sum.
//!
//! Call y − Kβ the *residual*. A variable's *rise* is the objective's gain per unit raised, and its
//! *fall* the loss per unit lowered: its residual, less ε on the positive side and plus ε on the
//! negative. β is optimal when no rise exceeds any fall, and the *gap* is the most by which one does.
//!
//! Each round picks a working set, solves the problem on that set's own block of K, and updates the
//! residuals with the variables that moved. Early rounds use the matrix's single-precision
//! [`draft`](Gram::draft), if it has one. If it has few [`features`](Gram::features), the rounds start
//! from an answer found in terms of those.

mod active;
mod block;
mod factored;
mod pivot;
mod problem;
mod rounds;
mod select;
mod smo;

use std::time::Instant;

use mercer_core::{Certificate, Context, Ending, Error, Gram, Report, Result, require};
use mercer_simd::{Level, threads};

pub use self::problem::{Problem, Sums};
use self::rounds::Solver;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The largest gap accepted, in the units of the targets.
    pub tolerance: f64,
    /// Stop after this many steps, converged or not.
    pub max_iterations: Option<u64>,
    /// Stop at this time, converged or not.
    pub deadline: Option<Instant>,
    /// The vector instructions to use.
    pub level: Level,
}

/// A solved [`Problem`].
#[derive(Clone, Debug)]
pub struct Solution {
    /// β.
    pub coefficients: Vec<f64>,
    /// The multiplier of each fixed sum, or a single 0 if there is none. Where a range of values is
    /// optimal, it is the midpoint.
    pub intercepts: Vec<f64>,
    /// y − Kβ.
    pub residuals: Vec<f64>,
    /// How it ended. The certificate's dual is minus the objective above, and its primal leaves out
    /// violations at infinite bounds.
    pub report: Report,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tolerance: 1e-3, max_iterations: None, deadline: None, level: mercer_simd::level() }
    }
}

impl Settings {
    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Solves `problem` for the symmetric matrix `gram`.
pub fn solve(
    gram: &dyn Gram,
    problem: &Problem,
    settings: &Settings,
    context: &Context,
) -> Result<Solution> {
    require::positive("tolerance", settings.tolerance)?;
    problem.check(gram)?;
    let work = gram.nrows().saturating_pow(2).saturating_mul(gram.cost()) / 8;
    let solver = threads::within(context, work, || {
        let started = factored::started(gram, problem, settings, context)?;
        let Some((started, steps)) = started else {
            return Solver::run(gram, problem, settings, context);
        };
        let mut outcome = Solver::run(gram, &started, settings, context)?;
        outcome.report.method.insert_str(0, "Newton's method on the weights, then ");
        outcome.report.iterations += steps;
        Ok(outcome)
    })?;
    let solution = conclude(problem, solver);
    if solution.report.ending == Ending::Stalled {
        return Err(Error::NotConverged(Box::new(solution.report)));
    }
    Ok(solution)
}

fn conclude(problem: &Problem, solver: rounds::Outcome) -> Solution {
    let rounds::Outcome { coefficients, residuals, mut report } = solver;
    let mut intercepts = Vec::new();
    let mut certificate = Certificate::default();
    for group in problem.groups() {
        let slopes = || {
            group.clone().map(|i| {
                let (rise, fall) = problem.variable(i).offsets(coefficients[i]);
                (residuals[i] + rise, residuals[i] + fall)
            })
        };
        let intercept = if problem.sums == Sums::Free { 0.0 } else { multiplier(slopes()) };
        for (i, (rise, fall)) in group.clone().zip(slopes()) {
            let (beta, target, error) =
                (coefficients[i], problem.targets[i], residuals[i] - intercept);
            let half_square = 0.5 * beta * (target - residuals[i]);
            let gain =
                |t: f64| if t.is_finite() { t * error - problem.epsilon * t.abs() } else { 0.0 };
            let (lower, upper) = (problem.lower[i], problem.upper[i]);
            let loss = gain(lower).max(gain(upper)).max(gain(0f64.clamp(lower, upper)));
            certificate.primal += half_square + loss + intercept * beta;
            certificate.dual += beta * target - problem.epsilon * beta.abs() - half_square;
            certificate.kkt_violation =
                certificate.kkt_violation.max(rise - intercept).max(intercept - fall);
        }
        intercepts.push(intercept);
    }
    report.objective = certificate.dual.abs();
    report.certificate = Some(certificate);
    Solution { coefficients, intercepts, residuals, report }
}

/// The mean slope of the free variables, or without any, the middle of the range that is optimal.
fn multiplier(slopes: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut top_rise, mut least_fall, mut sum, mut free) =
        (f64::NEG_INFINITY, f64::INFINITY, 0.0, 0.0);
    for (rise, fall) in slopes {
        (top_rise, least_fall) = (top_rise.max(rise), least_fall.min(fall));
        if rise == fall {
            (sum, free) = (sum + rise, free + 1.0);
        }
    }
    let candidates = [sum / free, top_rise.midpoint(least_fall), top_rise, least_fall];
    candidates.into_iter().find(|candidate| candidate.is_finite()).unwrap_or(0.0)
}
