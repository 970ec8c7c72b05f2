//! A [`Risk`] minimised over the weights w of explicit features: the twin of
//! [`representer`](crate::representer).
//!
//! ```text
//! minimise over w and b   Σ cᵢ·ℓ(yᵢ, ⟨w, φᵢ⟩ + b) + λ‖w‖²
//! ```
//!
//! Smooth losses take Newton's method and the others an interior-point method. A step costs np² for
//! n rows of p features, and needs memory for p² numbers: the features are kept only if they fit.
//! Neither method is used on the kernel side, so agreement between the two sides is evidence.

mod design;
mod interior;
mod newton;

use mercer_core::{Context, Result};
use mercer_simd::dot;

use self::design::Design;
pub use self::design::Features;
use crate::risk::Gap;
use crate::{Minimum, Risk};

/// Minimises `risk` until the duality gap is within `tolerance` of the objective, as a share of it.
pub fn solve(
    features: &dyn Features,
    risk: &Risk<'_>,
    tolerance: f64,
    ctx: &Context,
) -> Result<Minimum> {
    risk.validate(features.shape().0, tolerance)?;
    let design = Design::new(features, risk.intercept, ctx)?;
    let start = Point::constant(&design, risk.best_constant());
    let (method, (point, gap, steps)) = if risk.loss.is_smooth() {
        ("Newton's method on the weights", newton::minimise(&design, risk, start, tolerance)?)
    } else {
        ("an interior-point method", interior::minimise(&design, risk, &start, tolerance)?)
    };
    let report = gap.report(method, steps, tolerance)?;
    let (coefficients, intercept) = design.uncentre(point.parameters);
    Ok(Minimum { coefficients, intercept, report })
}

/// A function, or a change in one.
#[derive(Clone)]
struct Point {
    /// w, and then b.
    parameters: Vec<f64>,
    /// Its value on each row.
    scores: Vec<f64>,
}

impl Point {
    fn constant(design: &Design<'_>, value: f64) -> Self {
        let mut parameters = vec![0.0; design.ncols()];
        parameters.push(value);
        Self { parameters, scores: vec![value; design.nrows()] }
    }

    fn new(design: &Design<'_>, parameters: Vec<f64>) -> Result<Self> {
        Ok(Self { scores: design.scores(&parameters)?, parameters })
    }

    fn w(&self) -> &[f64] {
        &self.parameters[..self.parameters.len() - 1]
    }

    fn advance(&mut self, length: f64, change: &Self) {
        let ours = self.parameters.iter_mut().chain(&mut self.scores);
        let theirs = change.parameters.iter().chain(&change.scores);
        ours.zip(theirs).for_each(|(value, change)| *value += length * change);
    }

    /// Minus the gradient of λ‖w‖² plus a loss whose derivatives by the scores are `forces`.
    fn downhill(&self, design: &Design<'_>, lambda: f64, forces: &[f64]) -> Result<Vec<f64>> {
        let mut downhill = design.combine(forces)?;
        downhill.iter_mut().zip(self.w()).for_each(|(sum, w)| *sum += 2.0 * lambda * w);
        Ok(downhill.into_iter().map(|uphill| -uphill).collect())
    }

    /// The gap to the dual point at which the loss's derivatives by the scores are `forces`.
    fn gap(&self, design: &Design<'_>, risk: &Risk<'_>, forces: &[f64]) -> Result<Gap> {
        let alpha: Vec<f64> = forces.iter().map(|force| -force / (2.0 * risk.lambda)).collect();
        let alpha = risk.feasible(&alpha);
        let expansion = design.combine(&alpha)?;
        let sq_distance = self.w().iter().zip(expansion).map(|(a, b)| (a - b).powi(2)).sum();
        risk.gap(&self.scores, dot(self.w(), self.w()), &alpha, sq_distance)
    }
}
