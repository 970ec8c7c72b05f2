//! Newton's method on α, for a loss with a continuous slope.
//!
//! With gᵢ = cᵢℓ′ and Dᵢ = cᵢℓ″, the minimum has g + 2λα = 0, and Σα = 0 if there is an intercept.
//! A step solves the first-order form of that:
//!
//! ```text
//! D·(KΔα + Δb) + 2λΔα = −(g + 2λα)
//! ```
//!
//! This is Newton's equation in w with a factor K removed, so K may be singular. It is a
//! [ridge](crate::ridge) problem on the rows that have curvature.

use mercer_core::{DMatrix, Error, Result};
use mercer_simd::dot;

use super::{Function, Task};
use crate::risk::step_length;
use crate::{Risk, ridge};

const MOST_STEPS: u64 = 1000;
/// The closest that a step's linear system is solved.
const FINEST: f64 = 1e-9;

/// A row's term of a smooth objective, weight included.
pub(super) trait Terms {
    /// Its derivative at the score f.
    fn force(&self, row: usize, f: f64) -> f64;

    /// Its second derivative there.
    fn curvature(&self, row: usize, f: f64) -> f64;

    fn forces(&self, scores: &[f64]) -> Vec<f64> {
        scores.iter().enumerate().map(|(row, &f)| self.force(row, f)).collect()
    }

    fn curvatures(&self, scores: &[f64]) -> Vec<f64> {
        scores.iter().enumerate().map(|(row, &f)| self.curvature(row, f).max(0.0)).collect()
    }
}

impl Terms for Risk<'_> {
    fn force(&self, row: usize, f: f64) -> f64 {
        self.weights[row] * self.loss.slope(self.targets[row], f)
    }

    fn curvature(&self, row: usize, f: f64) -> f64 {
        self.weights[row] * self.loss.curvature(self.targets[row], f)
    }
}

/// Rows that end far inside their class have almost no curvature, so a classifier's first systems can
/// be singular where its last are not. It then starts from the answer for a larger λ.
pub(super) fn minimise(task: &Task<'_>, start: Function) -> Result<(Function, u64)> {
    let (risk, largest) = (task.risk, task.diagonal.iter().copied().fold(0.0, f64::max));
    let may_ease = risk.loss.class_targets().is_some()
        && (1e-20 * largest..1e-8 * largest).contains(&risk.lambda);
    match descend(task, start.clone()) {
        Err(singular @ Error::Numerical(_)) if may_ease => {
            let risk = &Risk { lambda: 100.0 * risk.lambda, ..*risk };
            let easier = Task { risk, diagonal: task.diagonal.clone(), ..*task };
            let outcome = minimise(&easier, start).and_then(|(near, before)| {
                descend(task, near).map(|(found, steps)| (found, before + steps))
            });
            outcome.map_err(|error| if error == Error::Cancelled { error } else { singular })
        }
        outcome => outcome,
    }
}

fn descend(task: &Task<'_>, mut function: Function) -> Result<(Function, u64)> {
    let Task { risk, tolerance, ctx, .. } = *task;
    let (mut steps, mut idle_steps) = (0, 0);
    let (mut last_gap, mut last_objective) = (f64::INFINITY, f64::INFINITY);
    let mut last_curvatures = Vec::new();
    loop {
        let gap = task.gap(&function)?;
        idle_steps += u64::from(gap.objective() >= last_objective);
        if gap.satisfies_newton(tolerance, last_gap) || steps == MOST_STEPS || idle_steps > 5 {
            return Ok((function, steps));
        }
        (last_gap, last_objective) = (gap.relative(), gap.objective());
        ctx.progress("solving", last_gap.log(tolerance) / 2.0)?;

        // Accuracy is wasted on a step until the quadratic that it minimises has settled.
        let curvatures = risk.curvatures(&function.scores());
        let rough = last_gap.min(1.0) * last_gap.min(1e-3);
        let share = if curvatures == last_curvatures { 0.0 } else { rough };
        let error = share.max(0.1 * tolerance * tolerance) * last_objective.abs();
        match step(task, risk, &curvatures, error, &mut function) {
            Err(Error::Numerical(_)) if last_gap <= tolerance => return Ok((function, steps)),
            outcome => outcome?,
        };
        (last_curvatures, steps) = (curvatures, steps + 1);
    }
}

/// Moves `function` to the lowest point along a Newton direction whose own duality gap is within
/// `error`. Gives the share of the direction that it took.
pub(super) fn step(
    task: &Task<'_>,
    terms: &dyn Terms,
    curvatures: &[f64],
    error: f64,
    function: &mut Function,
) -> Result<f64> {
    let scores = function.scores();
    let change = direction(task, function, &terms.forces(&scores), curvatures, error)?;
    let shifts = change.scores();
    let (cross, square) = (dot(&function.alpha, &change.inner), change.sq_norm());
    let derivative = |length: f64| {
        let pull = |row: usize| terms.force(row, scores[row] + length * shifts[row]) * shifts[row];
        (0..scores.len()).map(pull).sum::<f64>()
            + 2.0 * task.risk.lambda * (cross + length * square)
    };
    // A step within the null space of K, or within rounding, changes α alone and is always taken.
    let rounding = task.rounding(function).max(task.rounding(&change));
    let level = (1e-7 * task.scale).max(32.0 * rounding);
    let is_level = shifts.iter().all(|shift| shift.abs() <= level);
    let length = if is_level { 1.0 } else { step_length(derivative) };
    if length <= 0.0 && error > 0.0 {
        return step(task, terms, curvatures, 0.0, function);
    }
    function.advance(length, &change);
    if rounding > (1e-7 * task.scale).max(8.0 * task.rounding(function)) {
        // α has shrunk, but Kα would keep the rounding from when it was large.
        *function = task.function(std::mem::take(&mut function.alpha), function.intercept)?;
    }
    Ok(length)
}

fn direction(
    task: &Task<'_>,
    function: &Function,
    forces: &[f64],
    curvatures: &[f64],
    error: f64,
) -> Result<Function> {
    let (risk, size) = (task.risk, forces.len());
    let (shift, trace) = (2.0 * risk.lambda, task.diagonal.iter().sum::<f64>());
    let mut curvatures = curvatures.to_vec();
    if risk.intercept && curvatures.iter().all(|&curvature| curvature == 0.0) {
        // Nothing holds b. Any curvature still gives a way down, and leaves the minimum in place.
        let row = (0..size).min_by(|&a, &b| forces[a].abs().total_cmp(&forces[b].abs()));
        curvatures[row.unwrap_or(0)] = risk.weights[row.unwrap_or(0)] / task.scale;
    }

    // A first part of Δα, as if K were its trace, solves the flat rows exactly. It leaves targets
    // for the rest in which nothing is divided by a tiny curvature.
    let mut parts: Vec<f64> = (0..size)
        .map(|i| -(forces[i] + shift * function.alpha[i]) / (shift + curvatures[i] * trace))
        .collect();
    let mut targets: Vec<f64> = parts.iter().map(|part| part * trace).collect();
    if risk.intercept {
        let excess: f64 = function.alpha.iter().chain(&parts).sum();
        let per_curvature = excess / curvatures.iter().sum::<f64>();
        parts.iter_mut().zip(&curvatures).for_each(|(part, d)| *part -= per_curvature * d);
        targets.iter_mut().for_each(|target| *target += shift * per_curvature);
    }
    let first = task.function(parts, 0.0)?;

    let curved: Vec<usize> = (0..size).filter(|&row| curvatures[row] > 0.0).collect();
    if curved.is_empty() {
        return Ok(first);
    }
    let weights: Vec<f64> = curved.iter().map(|&row| 0.5 * curvatures[row]).collect();
    let targets =
        DMatrix::from_fn(curved.len(), 1, |i, _| targets[curved[i]] - first.inner[curved[i]]);
    let unsolved: f64 = weights.iter().zip(&targets).map(|(weight, t)| weight * t * t).sum();
    // With a tiny λ the flat rows leave targets that dwarf the scores, whose size is what counts.
    let finest = FINEST.min(1e-5 * task.scale / targets.amax()).max(f64::EPSILON);
    let tolerance = if unsolved > 0.0 { (error / unsolved).sqrt().clamp(finest, 0.1) } else { 0.1 };
    let (lambda, intercept) = (risk.lambda, risk.intercept);
    let rest = ridge::solve(
        &*task.gram.restrict(&curved, &curved),
        &ridge::Problem { targets: &targets, weights: &weights, lambda, intercept },
        &ridge::Settings { tolerance, ..Default::default() },
        &task.ctx.quiet(),
    )?;
    let mut alpha = first.alpha;
    curved.iter().zip(&rest.coefficients).for_each(|(&row, more)| alpha[row] += more);
    task.function(alpha, rest.intercepts[0])
}
