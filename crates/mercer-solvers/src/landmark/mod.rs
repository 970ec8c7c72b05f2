//! Fits in the span of a few landmarks: the Nyström method.
//!
//! With LLᵀ the kernel matrix of the landmarks, a point x gets the features φ(x) = L⁻¹k(x), where
//! k(x) holds its kernel values with the landmarks. A function w·φ + b has the norm ‖w‖ and the
//! coefficients L⁻ᵀw. The data's kernel values are computed again in every pass, unless a copy
//! saves time and takes at most an eighth of the memory budget.
//!
//! Here a `cross` matrix has a row for each sample, and a column for each landmark that the
//! [`Span`] keeps.

mod design;
mod hessian;
mod moments;
mod span;

use mercer_core::{Context, DMatrix, Ending, Error, Gram, Report, Result, require};
use mercer_simd::Stored;

pub(crate) use self::design::{Design, Respond};
pub(crate) use self::hessian::Hessian;
pub use self::moments::Moments;
pub use self::span::Span;
use crate::linalg::dense::scale_rows;
use crate::linalg::{Norm, Stop, conjugate_gradients};
use crate::ridge::{Problem, Solution, Targets, USABLE, in_unit_of_weights, singular};

/// Minimises Σ wᵢ (yᵢ − f(xᵢ))² + λ‖f‖² over the span, by conjugate gradients in the manner of
/// Falkon (Rudi, Carratino and Rosasco). `tolerance` bounds the error of the fitted values,
/// relative to the targets.
pub fn ridge(
    span: &Span,
    cross: &dyn Gram,
    problem: &Problem,
    tolerance: f64,
    ctx: &Context,
) -> Result<Solution> {
    const LIMIT: u64 = 500;
    problem.check(cross.nrows())?;
    require::positive("tolerance", tolerance)?;
    let (weights, lambda, unit) = in_unit_of_weights(problem.weights, problem.lambda);
    let (weights, intercept) = (&weights[..], problem.intercept);
    let stored = Stored::if_quicker(cross, ctx)?;
    let cross = Stored::or(&stored, cross);
    let (design, targets) = (Design::new(span, cross, intercept, ctx)?, Targets::new(problem));
    let (rank, outputs) = (span.dimension(), targets.values.ncols());
    let weighted = scale_rows(targets.values.clone(), weights);
    let totals = targets.values.component_mul(&weighted).row_sum();

    let hessian = design.hessian(weights, lambda)?;
    let precondition = |residual: &DMatrix<f64>| hessian.solve(residual, ctx);
    // Half the gradient at `point`, had the targets been `share` times what they are.
    let slope = |point: &DMatrix<f64>, share: f64| {
        let mut slope = design.sweep(point, &|first, scores| {
            for (j, mut scores) in scores.column_iter_mut().enumerate() {
                for (i, score) in (first..).zip(&mut scores) {
                    *score = weights[i] * *score - share * weighted[(i, j)];
                }
            }
        })?;
        slope.rows_mut(0, rank).zip_apply(&point.rows(0, rank), |sum, w| *sum += lambda * w);
        Ok(slope)
    };

    let mut point = DMatrix::zeros(rank + 1, outputs);
    let rhs = -slope(&point, 1.0)?;
    let (mut residual, mut iterations, mut earlier) = (rhs.clone(), 0, f64::INFINITY);
    let gap = loop {
        let energies = residual.component_mul(&precondition(&residual)?).row_sum();
        let errors = energies.zip_map(&totals, |e, total| (e.abs() / total.max(1e-300)).sqrt());
        let gap = errors.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        if gap <= tolerance || !(gap < 0.5 * earlier) || iterations >= LIMIT {
            break gap;
        }
        let reduction = (0.9 * tolerance / gap).max(1e-12);
        let stop = Stop { reduction, norm: Norm::Preconditioned, iterations: LIMIT - iterations };
        let watch = |so_far: f64| ctx.progress("solving", (so_far * gap).log(tolerance));
        let step = conjugate_gradients(&|p| slope(p, 0.0), &precondition, &residual, stop, &watch)?;
        point += step.solution;
        iterations += step.iterations;
        (residual, earlier) = (-slope(&point, 1.0)?, gap);
    };

    let coefficients = span.coefficients(&point.rows(0, rank).into_owned(), ctx)?;
    let total_weight: f64 = weights.iter().sum();
    let rounding = design.rounding(&coefficients)?;
    let is_usable = |j: usize| rounding[j] <= USABLE * (totals[j] / total_weight).sqrt();
    let objectives = &totals - point.component_mul(&(rhs + residual)).row_sum();
    let method = format!("preconditioned conjugate gradients on {} landmarks", span.kept().len());
    let objective = unit * targets.restore_objective(objectives.as_slice()).max(0.0);
    let report = Report::converged(method, iterations, objective, gap);
    if iterations >= LIMIT && gap > tolerance {
        return Err(Error::NotConverged(Box::new(Report { ending: Ending::Stalled, ..report })));
    }
    if !(gap <= tolerance.max(USABLE)) || !(0..outputs).all(is_usable) {
        return Err(singular(problem.lambda));
    }
    let intercepts = point.row(rank).iter().copied().collect();
    Ok(targets.restore(Solution { coefficients, intercepts, report }).noting_rounding(tolerance))
}
