//! Newton's method on the weights, for a loss with a continuous slope.
//!
//! With Φ the features, gᵢ = cᵢℓ′ and Dᵢ = cᵢℓ″, each step solves
//! (ΦᵀDΦ + 2λI)·Δw = −(Φᵀg + 2λw) and moves to the lowest point along Δw. Squared loss takes one.

use mercer_core::Result;
use mercer_simd::dot;

use super::{Design, Point};
use crate::Risk;
use crate::risk::{Gap, step_length};

const MOST_STEPS: u64 = 500;

pub(super) fn minimise(
    design: &Design<'_>,
    risk: &Risk<'_>,
    mut point: Point,
    tolerance: f64,
) -> Result<(Point, Gap, u64)> {
    let (mut steps, mut idle_steps) = (0, 0);
    let (mut last_gap, mut last_objective) = (f64::INFINITY, f64::INFINITY);
    loop {
        let forces = forces_at(risk, &point.scores);
        let gap = point.gap(design, risk, &forces)?;
        idle_steps += u64::from(gap.objective() >= last_objective);
        if gap.satisfies_newton(tolerance, last_gap) || steps == MOST_STEPS || idle_steps > 5 {
            return Ok((point, gap, steps));
        }
        (last_gap, last_objective) = (gap.relative(), gap.objective());
        design.context().progress("solving", last_gap.log(tolerance) / 2.0)?;

        let curvature = |(y, c, f): (f64, f64, f64)| c * risk.loss.curvature(y, f).max(0.0);
        let curvatures: Vec<f64> = risk.rows(&point.scores).map(curvature).collect();
        let hessian = design.hessian(&curvatures, risk.lambda)?;
        let downhill = point.downhill(design, risk.lambda, &forces)?;
        let change = Point::new(design, hessian.solve(&downhill)?)?;
        point.advance(best_length(risk, &point, &change), &change);
        steps += 1;
    }
}

fn forces_at(risk: &Risk<'_>, scores: &[f64]) -> Vec<f64> {
    risk.rows(scores).map(|(y, c, f)| c * risk.loss.slope(y, f)).collect()
}

/// The multiple of `change` at which the objective stops falling.
fn best_length(risk: &Risk<'_>, from: &Point, change: &Point) -> f64 {
    let derivative = |length: f64| {
        let mut trial = from.clone();
        trial.advance(length, change);
        dot(&forces_at(risk, &trial.scores), &change.scores)
            + 2.0 * risk.lambda * dot(trial.w(), change.w())
    };
    step_length(derivative)
}
