//! The method of multipliers, for any convex loss.
//!
//! Each round replaces the loss by its Moreau envelope, tilted by the last estimate s of its slope:
//!
//! ```text
//! min over u of  ℓ(y, u) + (f + μs − u)²/(2μ)
//! ```
//!
//! That has a continuous slope, so [Newton's method](super::newton) minimises it, and its slope at
//! the answer is the next s. The estimates converge for any μ > 0, and faster as μ falls.

use mercer_core::Result;

use super::newton::{self, Terms};
use super::{Function, Task};
use crate::Risk;
use crate::risk::crossing;

const MOST_ROUNDS: usize = 100;
const MOST_STEPS_IN_A_ROUND: usize = 60;

pub(super) fn minimise(task: &Task<'_>, mut function: Function) -> Result<(Function, u64)> {
    let Task { risk, tolerance, scale, ctx, .. } = *task;
    let mean_force = risk.forces(&function.scores()).iter().map(|force| force.abs()).sum::<f64>()
        / risk.weights.iter().sum::<f64>();
    let widest = if mean_force > 0.0 { scale / mean_force } else { scale };
    let mut envelope =
        Envelope { risk, slopes: vec![0.0; risk.targets.len()], width: widest, scale };
    let (mut gap, mut steps) = (task.gap(&function)?, 0);
    for _ in 0..MOST_ROUNDS {
        if gap.relative() <= tolerance {
            break;
        }
        ctx.progress("solving", gap.relative().log(tolerance))?;
        let error = 1e-4 * gap.width.min(gap.objective().abs());
        let mut taken = 0;
        while taken < MOST_STEPS_IN_A_ROUND {
            let curvatures = envelope.curvatures(&function.scores());
            let length = newton::step(task, &envelope, &curvatures, error, &mut function)?;
            taken += 1;
            if length <= 0.0 || envelope.is_minimised_by(&function) {
                break;
            }
        }
        let forces = envelope.forces(&function.scores());
        envelope.slopes = forces.iter().zip(risk.weights).map(|(force, c)| force / c).collect();
        // A sharper envelope takes more Newton steps, so sharpen it only while they are few.
        if taken < MOST_STEPS_IN_A_ROUND / 4 {
            envelope.width = (0.2 * envelope.width).max(1e-7 * widest);
        }
        (gap, steps) = (task.gap(&function)?, steps + taken as u64);
    }
    Ok((function, steps))
}

struct Envelope<'a> {
    risk: &'a Risk<'a>,
    /// s.
    slopes: Vec<f64>,
    /// μ.
    width: f64,
    scale: f64,
}

impl Envelope<'_> {
    /// f + μs, and the u that attains the minimum for it.
    fn proximal(&self, row: usize, f: f64) -> (f64, f64) {
        let (y, pulled) = (self.risk.targets[row], f + self.width * self.slopes[row]);
        let balance = |u: f64| u + self.width * self.risk.loss.slope(y, u) - pulled;
        let reach = balance(f).abs().min(self.scale);
        (pulled, crossing(balance, f, reach, 54).map_or(f, |[_, past]| past))
    }

    /// Rockafellar's rule: the error of this round is small beside the change that it makes.
    fn is_minimised_by(&self, function: &Function) -> bool {
        let (mut error, mut change) = (0.0, 0.0);
        for (row, force) in self.forces(&function.scores()).into_iter().enumerate() {
            let c = self.risk.weights[row];
            error += (force + 2.0 * self.risk.lambda * function.alpha[row]).powi(2) / c;
            change += (force - c * self.slopes[row]).powi(2) / c;
        }
        error <= 1e-3 * change
    }
}

impl Terms for Envelope<'_> {
    fn force(&self, row: usize, f: f64) -> f64 {
        let (pulled, u) = self.proximal(row, f);
        self.risk.weights[row] * (pulled - u) / self.width
    }

    fn curvature(&self, row: usize, f: f64) -> f64 {
        // A difference sees a kink as a huge curvature, where the envelope's is 1/μ.
        let (y, (_, u), step) = (self.risk.targets[row], self.proximal(row, f), 1e-12 * self.scale);
        let step = step.max(1e-12 * u.abs());
        let jump = self.risk.loss.slope(y, u + step) - self.risk.loss.slope(y, u - step);
        let own = (jump / (2.0 * step)).max(0.0);
        self.risk.weights[row] * own / (1.0 + self.width * own)
    }
}
