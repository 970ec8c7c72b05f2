//! A [`Risk`] minimised through the kernel alone.
//!
//! For λ > 0 the minimiser is w = Σ αᵢφ(xᵢ) (the representer theorem), which leaves
//!
//! ```text
//! minimise over α and b   Σ cᵢ·ℓ(yᵢ, (Kα)ᵢ + b) + λαᵀKα
//! ```
//!
//! If K is singular, α is not unique but w is. The α returned is the dual solution,
//! αᵢ = −cᵢℓ′/(2λ), so it is 0 wherever the loss is flat.
//!
//! | The loss | The method |
//! |---|---|
//! | is [smooth](crate::ConvexLoss::is_smooth) | Newton's method, each step a [ridge](crate::ridge) problem |
//! | is a [`Valley`](crate::Valley) | the box-constrained dual, by the [SVM solver](crate::svm) |
//! | anything else | the method of multipliers around Newton's method |

mod multipliers;
mod newton;
mod valley;

use mercer_core::{Certificate, Context, DMatrix, Gram, Result, require};
use mercer_simd::{Stored, add_scaled, dot};

use crate::linalg::not_semidefinite;
use crate::ridge::singular;
use crate::risk::Gap;
use crate::{Minimum, Risk};

/// The most that rounding may move the scores, as a share of the targets' size. Past it, a small gap
/// is luck.
const USABLE: f64 = 1e-3;

/// Minimises `risk` for the symmetric, positive semidefinite matrix `gram`, until the duality gap is
/// within `tolerance` of the objective, as a share of it.
pub fn solve(gram: &dyn Gram, risk: &Risk<'_>, tolerance: f64, ctx: &Context) -> Result<Minimum> {
    solve_from(None, gram, risk, tolerance, ctx)
}

/// Like [`solve`], starting from α and b of a similar problem on the same rows, such as the one
/// for a larger λ.
pub fn solve_from(
    start: Option<(&[f64], f64)>,
    gram: &dyn Gram,
    risk: &Risk<'_>,
    tolerance: f64,
    ctx: &Context,
) -> Result<Minimum> {
    let mut task = Task::new(gram, risk, tolerance, ctx)?;
    let dual = valley::dual(risk).filter(|_| !risk.loss.is_smooth());
    // The SVM solver keeps for itself the rows that it needs.
    let stored = if dual.is_none() { Stored::if_quicker(gram, ctx)? } else { None };
    task.gram = Stored::or(&stored, gram);
    let start = match start {
        Some((alpha, intercept)) => task.given(risk.feasible(alpha), intercept)?,
        None => task.function(vec![0.0; gram.nrows()], risk.best_constant())?,
    };
    let (method, (found, steps)) = if risk.loss.is_smooth() {
        ("Newton's method", newton::minimise(&task, start)?)
    } else if let Some(dual) = dual {
        ("SMO on the dual", valley::minimise(&task, dual, &start)?)
    } else {
        ("the method of multipliers", multipliers::minimise(&task, start)?)
    };
    // Kα was built up step by step, and the certificate must not inherit its drift.
    let found = task.function(found.alpha, found.intercept)?;
    let blur = task.rounding(&found) / task.scale;
    if blur > USABLE {
        return Err(singular(risk.lambda));
    }
    let mut report = task.gap(&found)?.report(method, steps, tolerance)?;
    if blur > tolerance.max(Risk::DEFAULT_TOLERANCE) {
        report.notes.push(format!("the problem is ill-conditioned: rounding moves the scores by {blur:.0e} of the targets' size"));
    }
    Ok(Minimum { coefficients: found.alpha, intercept: found.intercept, report })
}

/// How far f = Kα + b is from the minimum of `risk`, given its `scores` on the rows.
pub fn certify(
    gram: &dyn Gram,
    risk: &Risk<'_>,
    alpha: Vec<f64>,
    scores: &[f64],
    ctx: &Context,
) -> Result<Certificate> {
    let task = Task::new(gram, risk, Risk::DEFAULT_TOLERANCE, ctx)?;
    require::one_per_row("scores", scores.len(), gram.nrows())?;
    Ok(task.gap_at(&task.given(alpha, 0.0)?, scores)?.certificate())
}

struct Task<'a> {
    gram: &'a dyn Gram,
    risk: &'a Risk<'a>,
    diagonal: Vec<f64>,
    /// The size of the targets.
    scale: f64,
    tolerance: f64,
    ctx: &'a Context,
}

/// f = Kα + b, or a change in it.
#[derive(Clone)]
struct Function {
    alpha: Vec<f64>,
    /// Kα.
    inner: Vec<f64>,
    intercept: f64,
}

impl<'a> Task<'a> {
    fn new(gram: &'a dyn Gram, risk: &'a Risk, tolerance: f64, ctx: &'a Context) -> Result<Self> {
        require::one_per_row("columns", gram.ncols(), gram.nrows())?;
        risk.validate(gram.nrows(), tolerance)?;
        let diagonal = gram.diagonal()?;
        if diagonal.iter().any(|&value| value < 0.0) {
            return Err(not_semidefinite());
        }
        Ok(Self { gram, risk, diagonal, scale: risk.scale(), tolerance, ctx })
    }

    fn given(&self, alpha: Vec<f64>, intercept: f64) -> Result<Function> {
        require::one_per_row("coefficients", alpha.len(), self.gram.nrows())?;
        self.function(alpha, if self.risk.intercept { intercept } else { 0.0 })
    }

    fn function(&self, alpha: Vec<f64>, intercept: f64) -> Result<Function> {
        let column = DMatrix::from_column_slice(alpha.len(), 1, &alpha);
        let is_sparse = 2 * alpha.iter().filter(|&&alpha| alpha != 0.0).count() < alpha.len();
        let inner = if is_sparse {
            self.gram.multiply(&column)
        } else {
            self.gram.multiply_symmetric(&column)
        };
        let function = Function { alpha, inner: inner?.data.into(), intercept };
        if function.sq_norm() < -1e-9 * self.sq_norm_bound(function.alpha.iter().copied()) {
            return Err(not_semidefinite());
        }
        Ok(function)
    }

    fn gap(&self, function: &Function) -> Result<Gap> {
        self.gap_at(function, &function.scores())
    }

    fn gap_at(&self, function: &Function, scores: &[f64]) -> Result<Gap> {
        let dual = self.risk.feasible(&function.alpha);
        let sq_distance = self.sq_norm_bound(function.alpha.iter().zip(&dual).map(|(a, b)| a - b));
        let gap = self.risk.gap(scores, function.sq_norm(), &dual, sq_distance)?;
        // At a kink the gap grows with the first power of a score's error, so its rounding shows.
        Ok(match self.risk.loss.is_smooth() {
            true => gap,
            false => gap.allowing(self.risk.noise(scores, self.rounding(function))),
        })
    }

    /// The rounding errors of a score's terms, which add up as the root of their squares.
    fn rounding(&self, function: &Function) -> f64 {
        let sizes = function.alpha.iter().zip(&self.diagonal).map(|(alpha, k)| alpha * k.sqrt());
        f64::EPSILON
            * sizes.fold(0.0, f64::hypot)
            * self.diagonal.iter().copied().fold(0.0, f64::max).sqrt()
    }

    /// An upper bound on vᵀKv, by the triangle inequality.
    fn sq_norm_bound(&self, v: impl Iterator<Item = f64>) -> f64 {
        v.zip(&self.diagonal).map(|(v, k)| v.abs() * k.sqrt()).sum::<f64>().powi(2)
    }
}

impl Function {
    fn scores(&self) -> Vec<f64> {
        self.inner.iter().map(|inner| inner + self.intercept).collect()
    }

    fn sq_norm(&self) -> f64 {
        dot(&self.alpha, &self.inner)
    }

    fn advance(&mut self, length: f64, change: &Self) {
        add_scaled(&mut self.alpha, length, &change.alpha);
        add_scaled(&mut self.inner, length, &change.inner);
        self.intercept += length * change.intercept;
    }
}
