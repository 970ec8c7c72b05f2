//! The methods, each as a loop of corrections and checks.

use mercer_core::{Context, DMatrix, DVector, Result};

use super::Method;
use super::plan::Plan;
use super::system::{Attempt, System};
use crate::linalg::dense::view;
use crate::linalg::{
    Iterate, Norm, Operator, PivotedCholesky, Pivoting, Real, Stop, Symmetric, conjugate_gradients,
    times, transpose_times,
};

/// How far one round can trust a single-precision matrix.
const DRAFT_REDUCTION: f64 = 1e-5;

/// The best that `method` can do, or `None` if it does not suit the system.
pub(super) fn run(
    method: Method,
    system: &System,
    plan: &Plan,
    tolerance: f64,
    ctx: &Context,
) -> Result<Option<Attempt>> {
    let (inverse, limit, name) = match method {
        Method::Cholesky => (factored::<f64>(system, ctx)?, 20, method.to_string()),
        Method::MixedPrecision => (factored::<f32>(system, ctx)?, 40, method.to_string()),
        Method::ConjugateGradients => {
            let Some((inverse, rank)) = low_rank(system, plan, tolerance, ctx)? else {
                return Ok(None);
            };
            let limit = plan.patience.unwrap_or(2 * system.gram.nrows() as u64 + 100);
            (Some(inverse), limit, format!("{method} (rank {rank})"))
        }
    };
    let Some(inverse) = inverse else { return Ok(None) };
    let inverse = constrained(inverse, system)?;
    let mut draft = match method {
        Method::Cholesky => None,
        _ => draft(system, plan.store && method == Method::ConjugateGradients, ctx)?,
    };
    let exact: Operator = Box::new(|u| system.multiply(system.gram, u));

    let mut best = system.judge(DMatrix::zeros(system.rhs.nrows(), system.rhs.ncols()))?;
    let mut iterations = 0;
    while best.gap > tolerance && iterations < limit && !best.stalled {
        let (matrix, trust) = draft.as_ref().map_or((&exact, 0.0), |d| (d, DRAFT_REDUCTION));
        let reduction = (0.5 * tolerance / best.gap).max(trust);
        let correction = if method == Method::Cholesky {
            Iterate { solution: inverse(&best.residual)?, iterations: 1 }
        } else {
            let multiply = |u: &DMatrix<f64>| {
                matrix(u).map(|mut product| {
                    system.project(&mut product);
                    product
                })
            };
            let stop = Stop { reduction, norm: Norm::Euclidean, iterations: limit - iterations };
            let watch = |so_far: f64| ctx.progress("solving", (so_far * best.gap).log(tolerance));
            conjugate_gradients(&multiply, &inverse, &best.residual, stop, &watch)?
        };
        iterations += correction.iterations.max(1);
        let next = system.judge(&best.u + correction.solution)?;
        let has_helped = next.gap < 0.25 * best.gap;
        if next.gap < best.gap {
            best = next;
        }
        best.stalled = !has_helped && iterations < limit && draft.take().is_none();
    }
    Ok(Some(Attempt { method: name, iterations, ..best }))
}

fn factored<'a, T: Real>(system: &System, ctx: &'a Context) -> Result<Option<Operator<'a>>> {
    let matrix = Symmetric::<T>::from_gram(system.gram, &system.scales, system.lambda, ctx)?;
    let factor = matrix.cholesky(ctx)?;
    Ok(factor.map(|factor| Box::new(move |r: &DMatrix<f64>| factor.solve(r, ctx)) as Operator))
}

/// (FFᵀ + μI)⁻¹ for a partial Cholesky factor F and μ ≈ λ, with F's rank, unless conjugate
/// gradients look set to outlast the plan's patience.
fn low_rank<'a>(
    system: &System,
    plan: &Plan,
    tolerance: f64,
    ctx: &'a Context,
) -> Result<Option<(Operator<'a>, usize)>> {
    let until = Pivoting { strength: 0.2 * system.lambda, ..Pivoting::to_rank(plan.rank) };
    let PivotedCholesky { factor, unexplained, strength, .. } =
        PivotedCholesky::new(system.gram, &system.scales, until, ctx)?;
    let condition = 1.0 + strength / system.lambda;
    let expected = -0.5 * condition.sqrt() * tolerance.ln();
    if plan.patience.is_some_and(|patience| !(expected <= patience as f64)) {
        return Ok(None);
    }
    // The floor keeps the subtraction below from cancelling entirely.
    let floor = DVector::from(unexplained).mean() + 1e-10 * system.diagonal.sum();
    let (rank, shift) = (factor.ncols(), system.lambda + floor);
    let mut core = Symmetric::zeros(rank);
    core.add_square_of(view(&factor).transpose(), ctx)?;
    core.add_diagonal(|_| shift);
    let Some(core) = core.cholesky(&ctx.quiet())? else { return Ok(None) };
    let inverse = move |r: &DMatrix<f64>| {
        let explained = core.solve(&transpose_times(&factor, r, ctx)?, ctx)?;
        Ok((r - times(&factor, &explained, ctx)?) / shift)
    };
    Ok(Some((Box::new(inverse), rank)))
}

/// Turns M⁻¹ into the inverse of M on the vectors orthogonal to s, if there is an intercept.
fn constrained<'a>(inverse: Operator<'a>, system: &'a System) -> Result<Operator<'a>> {
    let Some(constant) = &system.constant else { return Ok(inverse) };
    let response = inverse(&DMatrix::from_column_slice(constant.len(), 1, constant.as_slice()))?;
    let response = response.column(0) / response.column(0).dot(constant);
    Ok(Box::new(move |r| {
        let mut z = inverse(r)?;
        let offsets = z.tr_mul(constant);
        z.ger(-1.0, &response, &offsets, 1.0);
        Ok(z)
    }))
}

/// The system's matrix in single precision, if its rounding is small beside λ.
fn draft<'a>(system: &'a System, store: bool, ctx: &'a Context) -> Result<Option<Operator<'a>>> {
    // Independent errors in the entries add up, in any direction, as the root of their number.
    let is_harmless =
        |error: f64| error * (system.scales.len() as f64).sqrt() < 0.1 * system.lambda;
    if store && is_harmless(f64::from(f32::EPSILON) * system.diagonal.amax()) {
        let matrix = Symmetric::<f32>::from_gram(system.gram, &system.scales, 0.0, ctx)?;
        return Ok(Some(Box::new(move |u| Ok(matrix.multiply(u, ctx)? + u * system.lambda))));
    }
    let heaviest = system.scales.iter().copied().fold(0.0, f64::max).powi(2);
    let draft = system.gram.draft().filter(|draft| is_harmless(0.1 * draft.error * heaviest));
    Ok(draft.map(|d| Box::new(move |u: &DMatrix<f64>| system.multiply(&*d.gram, u)) as Operator))
}
