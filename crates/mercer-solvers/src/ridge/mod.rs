//! Exact kernel ridge regression: for each column y of the targets,
//!
//! > minimise Σ wᵢ (yᵢ − f(xᵢ))² + λ αᵀKα, where f = Kα + b.
//!
//! With s = √w and α = Su, that is the linear system (SKS + λI)u + bs = Sy, with sᵀu = 0 if there
//! is an intercept b. Every [`Method`] is a way to correct u, and the corrections go on until the
//! residual, recomputed from the kernel in `f64`, is small.

mod correct;
mod plan;
mod system;
mod targets;

use std::fmt;

use mercer_core::{Context, DMatrix, Draft, Ending, Error, Gram, Report, Result, require};
use mercer_simd::Stored;

use self::plan::Plan;
use self::system::System;
pub(crate) use self::targets::Targets;
use crate::landmark::{self, Span};
use crate::linalg::dense::{largest, unit_near};
use crate::linalg::{PivotedCholesky, Pivoting};

/// When rounding keeps the residual above the tolerance, an answer this accurate is still given,
/// with a note.
pub(crate) const USABLE: f64 = 1e-6;

/// A least-squares problem on the rows of a Gram matrix.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// A column for each output.
    pub targets: &'a DMatrix<f64>,
    /// A weight for each row: none negative, and some positive.
    pub weights: &'a [f64],
    /// The penalty λ, not negative.
    pub lambda: f64,
    /// Whether f has an unpenalised constant term.
    pub intercept: bool,
}

/// How to solve it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// `None` chooses by size, conditioning and the memory budget.
    pub method: Option<Method>,
    /// The bound on the residual, relative to the targets (less their mean, with an intercept).
    pub tolerance: f64,
}

/// The exact methods. All reach the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A factorisation in `f64`: 4n² bytes.
    Cholesky,
    /// A factorisation in `f32`, refined in `f64`: half the time and memory.
    MixedPrecision,
    /// Conjugate gradients with a low-rank preconditioner: 8n × rank bytes.
    ConjugateGradients,
}

/// A fitted function f = Kα + b.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// α, with a column for each output.
    pub coefficients: DMatrix<f64>,
    /// b for each output.
    pub intercepts: Vec<f64>,
    /// How the solve went. The objective is summed over the outputs.
    pub report: Report,
}

/// Solves `problem` for the symmetric, positive semidefinite matrix `gram`.
pub fn solve(
    gram: &dyn Gram,
    problem: &Problem,
    settings: &Settings,
    ctx: &Context,
) -> Result<Solution> {
    require::one_per_row("columns", gram.ncols(), gram.nrows())?;
    problem.check(gram.nrows())?;
    let tolerance = require::positive("tolerance", settings.tolerance)?;
    // A large matrix is stored in the method's own way.
    let stored =
        if gram.nrows() <= Draft::WORTHWHILE { Stored::if_quicker(gram, ctx)? } else { None };
    let gram = Stored::or(&stored, gram);
    let plan = Plan::new(gram, problem.targets.ncols(), settings.method, ctx)?;
    let system = System::new(gram, problem)?;
    let mut last = None;
    for &method in &plan.methods {
        let Some(attempt) = correct::run(method, &system, &plan, tolerance, ctx)? else { continue };
        if attempt.gap.max(system.rounding(&attempt)) <= tolerance.max(USABLE) {
            let is_final = plan.methods.last() == Some(&method);
            if attempt.gap <= tolerance || (is_final && attempt.stalled) {
                return Ok(system.solution(attempt).noting_rounding(tolerance));
            }
        }
        last = Some(attempt);
    }
    match last {
        Some(attempt) if !attempt.stalled && attempt.gap > tolerance => {
            let report = Report { ending: Ending::Stalled, ..system.solution(attempt).report };
            Err(Error::NotConverged(Box::new(report)))
        }
        _ if problem.lambda == 0.0 => least_norm(gram, problem, ctx),
        _ => Err(singular(problem.lambda)),
    }
}

/// The limit as λ falls to 0, for a singular K: least squares in the span of its independent rows.
fn least_norm(gram: &dyn Gram, problem: &Problem, ctx: &Context) -> Result<Solution> {
    let size = gram.nrows();
    let until = Pivoting::to_rank(ctx.memory() / 32 / size);
    let pivoted = PivotedCholesky::new(gram, &vec![1.0; size], until, ctx)?;
    if pivoted.strength > 0.0 {
        return Err(singular(0.0));
    }
    let span = Span::of_pivots(&pivoted, ctx)?;
    let cross = gram.columns(span.kept());
    let mut solution = landmark::ridge(&span, &*cross, problem, 1e-9, ctx)?;
    let mut coefficients = DMatrix::zeros(size, problem.targets.ncols());
    for (&row, values) in span.kept().iter().zip(solution.coefficients.row_iter()) {
        coefficients.set_row(row, &values);
    }
    solution.report.method = "least squares of least norm".into();
    solution.report.notes.push(format!(
        "lambda is 0, and to rounding the kernel matrix has rank {} of {size}",
        span.dimension()
    ));
    Ok(Solution { coefficients, ..solution })
}

impl Solution {
    pub(crate) fn noting_rounding(mut self, tolerance: f64) -> Self {
        if self.report.gap > tolerance {
            self.report.notes.push(format!(
                "the system is ill-conditioned: rounding leaves a relative residual of {:.1e}",
                self.report.gap
            ));
        }
        self
    }
}

pub(crate) fn singular(lambda: f64) -> Error {
    Error::Numerical(format!(
        "the system is numerically singular at lambda = {lambda:?}: raise lambda, scale the \
         features, or check that the kernel is positive semidefinite"
    ))
}

impl Problem<'_> {
    pub(crate) fn check(&self, rows: usize) -> Result<()> {
        require::non_negative("lambda", self.lambda)?;
        require::one_per_row("targets", self.targets.nrows(), rows)?;
        self.targets.iter().try_for_each(|&y| require::finite("a target", y).map(drop))?;
        check_weights(self.weights, rows)
    }
}

pub(crate) fn check_weights(weights: &[f64], rows: usize) -> Result<()> {
    require::one_per_row("weights", weights.len(), rows)?;
    weights.iter().try_for_each(|&w| require::non_negative("a weight", w).map(drop))?;
    require::positive("the sum of the weights", weights.iter().sum()).map(drop)
}

/// The weights and λ in a unit near the largest weight, and that unit. The minimiser stays the same.
pub(crate) fn in_unit_of_weights(weights: &[f64], lambda: f64) -> (Vec<f64>, f64, f64) {
    let unit = unit_near(largest(weights));
    (weights.iter().map(|weight| weight / unit).collect(), lambda / unit, unit)
}

impl Default for Settings {
    fn default() -> Self {
        Self { method: None, tolerance: 1e-9 }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cholesky => "Cholesky factorisation",
            Self::MixedPrecision => "single-precision Cholesky factorisation with refinement",
            Self::ConjugateGradients => "preconditioned conjugate gradients",
        })
    }
}
