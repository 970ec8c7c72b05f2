//! Least squares by gradient descent, on the weights w or on their expansion w = Σ αᵢφ(xᵢ).
//!
//! ```text
//! minimise  Σ (fᵢ − yᵢ)² + λ‖w‖²,  where fᵢ = ⟨w, φ(xᵢ)⟩ + b  and  γᵢ = 2(fᵢ − yᵢ)
//!
//! primal:   w ← w − s·(Σ γᵢφ(xᵢ) + 2λw)
//! kernel:   α ← α − s·(γ + 2λα)           either way, b ← b − s·Σγᵢ if there is an intercept
//! ```
//!
//! The two make the same function at every step, and converge for 0 < s < 1/(λmax(K) + λ), where
//! an intercept adds 1 to every entry of K. They are here to be watched: the direct solvers reach
//! the same minimum far sooner.

use mercer_core::{Context, DMatrix, DVector, Error, Gram, Result, require};

/// The settings of either descent. The default is plain least squares at a safe step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Descent {
    /// s. The default is half of the largest that converges, at which no error changes sign.
    pub step: Option<f64>,
    /// λ.
    pub lambda: f64,
    /// Whether b is trained. Otherwise it is 0.
    pub intercept: bool,
}

/// The state after some number of steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Iterate {
    /// w or α.
    pub coefficients: DVector<f64>,
    /// b.
    pub intercept: f64,
    /// f on the training rows.
    pub scores: DVector<f64>,
    /// Σ (fᵢ − yᵢ)² + λ‖w‖².
    pub objective: f64,
}

/// The start, then the state after each step. It ends only after an error, so [`take`] from it.
///
/// [`take`]: Iterator::take
pub struct Iterates<'a> {
    space: Space<'a>,
    targets: DVector<f64>,
    settings: Descent,
    step: f64,
    ctx: Context,
    /// The coefficients and intercept to be scored next.
    upcoming: Option<(DVector<f64>, f64)>,
    /// The first objective and the least so far.
    objectives: Option<(f64, f64)>,
}

enum Space<'a> {
    Features(&'a DMatrix<f64>),
    Kernel(&'a dyn Gram),
}

impl Descent {
    /// Descends on w from 0. Row i of `features` is φ(xᵢ).
    pub fn primal<'a>(
        self,
        features: &'a DMatrix<f64>,
        targets: &[f64],
        ctx: &Context,
    ) -> Result<Iterates<'a>> {
        require::one_per_row("targets", targets.len(), features.shape().0)?;
        self.start(Space::Features(features), features.shape().1, targets, ctx)
    }

    /// Descends on α from 0.
    pub fn kernel<'a>(
        self,
        gram: &'a dyn Gram,
        targets: &[f64],
        ctx: &Context,
    ) -> Result<Iterates<'a>> {
        require::one_per_row("targets", targets.len(), gram.nrows())?;
        require::one_per_row("columns in the kernel matrix", gram.ncols(), gram.nrows())?;
        self.start(Space::Kernel(gram), gram.nrows(), targets, ctx)
    }

    fn start<'a>(
        self,
        space: Space<'a>,
        dimension: usize,
        targets: &[f64],
        ctx: &Context,
    ) -> Result<Iterates<'a>> {
        require::non_negative("lambda", self.lambda)?;
        targets.iter().try_for_each(|&y| require::finite("each target", y).map(drop))?;
        let steepest = space.largest_eigenvalue(targets.len(), self.intercept, ctx)? + self.lambda;
        let safe = if steepest > 0.0 { 0.5 / steepest } else { 1.0 };
        let step = require::positive("the step", self.step.unwrap_or(safe))?;
        if !(step * steepest < 1.0) {
            return Err(diverges(step, &format!("below 1/λmax = {:.4e}", 1.0 / steepest)));
        }
        let (targets, ctx) = (DVector::from_column_slice(targets), ctx.clone());
        let upcoming = Some((DVector::zeros(dimension), 0.0));
        Ok(Iterates { space, targets, settings: self, step, ctx, upcoming, objectives: None })
    }
}

impl Iterates<'_> {
    /// The step s in use.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// Starts again from these coefficients, with b = 0.
    pub fn starting_at(mut self, coefficients: &[f64]) -> Result<Self> {
        let count = match self.space {
            Space::Features(features) => features.shape().1,
            Space::Kernel(gram) => gram.nrows(),
        };
        let is_usable = coefficients.len() == count && coefficients.iter().all(|c| c.is_finite());
        require::that("the start", coefficients, is_usable, &format!("{count} finite numbers"))?;
        self.upcoming = Some((DVector::from_column_slice(coefficients), 0.0));
        self.objectives = None;
        Ok(self)
    }

    fn advance(&mut self, coefficients: DVector<f64>, intercept: f64) -> Result<Iterate> {
        self.ctx.checkpoint()?;
        let (step, lambda) = (self.step, self.settings.lambda);
        let inner = self.space.inner_products(&coefficients)?;
        let sq_norm = match self.space {
            Space::Features(_) => coefficients.norm_squared(),
            Space::Kernel(_) => coefficients.dot(&inner),
        };
        let scores = inner.add_scalar(intercept);
        let misses = &scores - &self.targets;
        let objective = misses.norm_squared() + lambda * sq_norm;

        // λmax was estimated from below. A step that converges never raises the objective.
        let (first, least) = self.objectives.unwrap_or((objective, objective));
        if !(objective.is_finite() && objective <= least + 1e-9 * first) {
            return Err(diverges(step, "smaller, and the kernel positive semidefinite"));
        }
        self.objectives = Some((first, least.min(objective)));

        let gamma = 2.0 * misses;
        let next_intercept =
            if self.settings.intercept { intercept - step * gamma.sum() } else { 0.0 };
        let gradient = self.space.combination(gamma) + 2.0 * lambda * &coefficients;
        self.upcoming = Some((&coefficients - step * gradient, next_intercept));
        Ok(Iterate { coefficients, intercept, scores, objective })
    }
}

impl Iterator for Iterates<'_> {
    type Item = Result<Iterate>;

    fn next(&mut self) -> Option<Self::Item> {
        let (coefficients, intercept) = self.upcoming.take()?;
        Some(self.advance(coefficients, intercept))
    }
}

impl Space<'_> {
    /// ⟨w, φ(xᵢ)⟩ for each row.
    fn inner_products(&self, coefficients: &DVector<f64>) -> Result<DVector<f64>> {
        match self {
            Self::Features(features) => Ok(*features * coefficients),
            Self::Kernel(gram) => {
                let column = DMatrix::from_column_slice(gram.nrows(), 1, coefficients.as_slice());
                Ok(gram.multiply_symmetric(&column)?.column(0).into())
            }
        }
    }

    /// The coefficients of Σ γᵢφ(xᵢ).
    fn combination(&self, gamma: DVector<f64>) -> DVector<f64> {
        match self {
            Self::Features(features) => features.tr_mul(&gamma),
            Self::Kernel(_) => gamma,
        }
    }

    /// λmax(K) by the power method. The default step needs it only within a factor of two.
    fn largest_eigenvalue(&self, nrows: usize, intercept: bool, ctx: &Context) -> Result<f64> {
        // An irregular start, since data is often orthogonal to a constant or a ramp.
        let mut vector = DVector::from_fn(nrows, |i, _| ((i + 1) as f64).powi(2).sin());
        let mut growth = vector.norm();
        for _ in 0..40 {
            ctx.checkpoint()?;
            if growth == 0.0 {
                break;
            }
            vector /= growth;
            let constant = if intercept { vector.sum() } else { 0.0 };
            vector = self.inner_products(&self.combination(vector))?.add_scalar(constant);
            growth = vector.norm();
        }
        if growth.is_finite() { Ok(growth) } else { Err(Error::kernel_not_finite()) }
    }
}

fn diverges(step: f64, remedy: &str) -> Error {
    Error::Numerical(format!("gradient descent diverges at the step {step}: it must be {remedy}"))
}
