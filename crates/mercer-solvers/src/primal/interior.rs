//! Mehrotra's predictor-corrector interior-point method on the weights, for a loss with kinks.
//!
//! Each row's loss is replaced by the highest of some of its tangents aᵢⱼ·f + dᵢⱼ:
//!
//! ```text
//! minimise  Σ cᵢξᵢ + λ‖w‖²   subject to   ξᵢ − aᵢⱼfᵢ − dᵢⱼ = slackᵢⱼ ≥ 0
//! ```
//!
//! A [`Valley`](crate::Valley) is exactly that. Any other loss gains a tangent wherever the answer
//! lies above those it has, and is solved again (Kelley's cutting planes). The ξᵢ, slacks and
//! multipliers are eliminated row by row, which leaves a system in w and b alone.

use mercer_core::Result;
use mercer_simd::dot;

use super::design::Hessian;
use super::{Design, Point};
use crate::risk::{Gap, crossing};
use crate::{Risk, Valley};

const MOST_ROUNDS: usize = 60;
const MOST_STEPS: u64 = 150;

pub(super) fn minimise(
    design: &Design<'_>,
    risk: &Risk<'_>,
    start: &Point,
    tolerance: f64,
) -> Result<(Point, Gap, u64)> {
    // A path through the interior never arrives at an objective of exactly 0, as the start may have.
    let gap = start.gap(design, risk, &vec![0.0; design.nrows()])?;
    if gap.relative() <= tolerance {
        return Ok((start.clone(), gap, 0));
    }
    let scale = risk.scale();
    let mut lines: Vec<_> = risk.targets.iter().map(|&y| first_lines(risk, y, scale)).collect();
    let (mut steps, mut rounds) = (0, 0);
    loop {
        let mut path = Path::new(design, risk, &lines, start.clone());
        steps += path.follow(0.01 * tolerance)?;
        // The scores were built up step by step, and the certificate must not inherit their drift.
        let point = Point::new(design, path.point.parameters.clone())?;
        let gap = point.gap(design, risk, &path.forces())?;
        rounds += 1;
        if gap.relative() <= tolerance || rounds == MOST_ROUNDS {
            return Ok((point, gap, steps));
        }

        let negligible = 0.1 * tolerance * gap.objective().abs() / lines.len() as f64;
        let mut has_grown = false;
        for ((y, c, f), lines) in risk.rows(&point.scores).zip(&mut lines) {
            if c * (risk.loss.value(y, f) - highest(lines, f)) > negligible {
                lines.push(Line::tangent(risk, y, f));
                has_grown = true;
            }
        }
        if !has_grown {
            return Ok((point, gap, steps));
        }
    }
}

/// `height + slope·(f − at)`.
#[derive(Clone, Copy)]
struct Line {
    at: f64,
    height: f64,
    slope: f64,
}

impl Line {
    fn tangent(risk: &Risk<'_>, y: f64, at: f64) -> Self {
        Self { at, height: risk.loss.value(y, at), slope: risk.loss.slope(y, at) }
    }

    fn value(&self, f: f64) -> f64 {
        self.height + self.slope * (f - self.at)
    }
}

fn highest(lines: &[Line], f: f64) -> f64 {
    lines.iter().map(|line| line.value(f)).fold(f64::NEG_INFINITY, f64::max)
}

/// Tangents whose highest is bounded below.
fn first_lines(risk: &Risk<'_>, y: f64, scale: f64) -> Vec<Line> {
    if let Some(Valley { centre, half_width, left, right }) = risk.loss.valley(y) {
        let walls = [(centre - half_width, -left), (centre + half_width, right)];
        let floor = (half_width > 0.0).then_some((centre, 0.0));
        return walls
            .into_iter()
            .chain(floor)
            .map(|(at, slope)| Line { at, height: 0.0, slope })
            .collect();
    }
    let bottom = crossing(|f| risk.loss.slope(y, f), y, 1e-3 * scale, 60).unwrap_or([y; 2]);
    let places = [bottom[0], bottom[1], y - scale, y + scale];
    places.into_iter().map(|at| Line::tangent(risk, y, at)).collect()
}

/// A point that satisfies the constraints strictly, on its way to the minimum.
struct Path<'a> {
    design: &'a Design<'a>,
    risk: &'a Risk<'a>,
    point: Point,
    constraints: Vec<Constraint>,
}

/// One line of one row. A row's multipliers add up to its weight.
#[derive(Clone, Copy)]
struct Constraint {
    row: usize,
    line: Line,
    slack: f64,
    multiplier: f64,
}

/// A Newton step: the change in the function, and in each slack and multiplier.
struct Step {
    point: Point,
    constraints: Vec<(f64, f64)>,
}

impl<'a> Path<'a> {
    fn new(design: &'a Design<'a>, risk: &'a Risk<'a>, lines: &[Vec<Line>], point: Point) -> Self {
        let mut constraints = Vec::new();
        let scale = risk.scale();
        for (row, ((_, c, f), lines)) in risk.rows(&point.scores).zip(lines).enumerate() {
            let steepest = lines.iter().fold(1e-3, |steepest, line| line.slope.abs().max(steepest));
            let ceiling = highest(lines, f) + steepest * scale;
            let multiplier = c / lines.len() as f64;
            let slack = |line: Line| ceiling - line.value(f);
            constraints.extend(lines.iter().map(|&line| Constraint {
                row,
                line,
                slack: slack(line),
                multiplier,
            }));
        }
        Self { design, risk, point, constraints }
    }

    fn rows(&self) -> impl Iterator<Item = &[Constraint]> {
        self.constraints.chunk_by(|a, b| a.row == b.row)
    }

    /// The multipliers' estimate of each row's weighted slope.
    fn forces(&self) -> Vec<f64> {
        self.rows().map(|row| row.iter().map(|c| c.multiplier * c.line.slope).sum()).collect()
    }

    /// Steps until this problem's own gap is within `tolerance` of the objective.
    fn follow(&mut self, tolerance: f64) -> Result<u64> {
        let (design, lambda) = (self.design, self.risk.lambda);
        // The share of the starting error in 2λw + Φᵀforces = 0 that the steps have left.
        let mut unbalanced = 1.0;
        let mut first_gap = None;
        for steps in 0..MOST_STEPS {
            let products: Vec<f64> =
                self.constraints.iter().map(|c| c.slack * c.multiplier).collect();
            let gap: f64 = products.iter().sum();
            let left = gap / *first_gap.get_or_insert(gap);
            let objective =
                self.risk.objective(&self.point.scores, dot(self.point.w(), self.point.w()));
            if (gap <= tolerance * objective.abs() && unbalanced <= 1e-12) || left <= 1e-24 {
                return Ok(steps);
            }
            design.context().progress("solving", left.ln() / tolerance.ln())?;

            let curvature = |row| {
                let (_, mean) = stiffness_and_mean_slope(row);
                let spread =
                    |c: &Constraint| c.multiplier / c.slack * (c.line.slope - mean).powi(2);
                row.iter().map(spread).sum()
            };
            let hessian =
                design.hessian(&self.rows().map(curvature).collect::<Vec<_>>(), lambda)?;

            let guess =
                self.step(&hessian, &products.iter().map(|product| -product).collect::<Vec<_>>())?;
            let reach = self.room(&guess).min(1.0);
            let moved = |(c, (slack, multiplier)): (&Constraint, &(f64, f64))| {
                (c.slack + reach * slack) * (c.multiplier + reach * multiplier)
            };
            let guessed_gap: f64 = self.constraints.iter().zip(&guess.constraints).map(moved).sum();
            let aim = (guessed_gap / gap).powi(3) * gap / products.len() as f64;
            let correct = |(product, (slack, multiplier)): (&f64, &(f64, f64))| {
                aim - product - reach * slack * multiplier
            };
            let shifts: Vec<f64> = products.iter().zip(&guess.constraints).map(correct).collect();

            let step = self.step(&hessian, &shifts)?;
            let length = (0.995 * self.room(&step)).min(1.0);
            self.point.advance(length, &step.point);
            for (constraint, (slack, multiplier)) in
                self.constraints.iter_mut().zip(step.constraints)
            {
                constraint.slack += length * slack;
                constraint.multiplier += length * multiplier;
            }
            unbalanced *= 1.0 - length;
        }
        Ok(MOST_STEPS)
    }

    /// The step that, to first order, changes each slack × multiplier by its entry of `shifts`.
    fn step(&self, hessian: &Hessian<'_>, shifts: &[f64]) -> Result<Step> {
        let rows: Vec<_> = self.rows().map(stiffness_and_mean_slope).collect();
        let (mut forces, mut lifts) = (self.forces(), vec![0.0; rows.len()]);
        for (c, shift) in self.constraints.iter().zip(shifts) {
            let (stiffness, mean) = rows[c.row];
            forces[c.row] += (c.line.slope - mean) * shift / c.slack;
            lifts[c.row] += shift / c.slack / stiffness;
        }
        let downhill = self.point.downhill(self.design, self.risk.lambda, &forces)?;
        let point = Point::new(self.design, hessian.solve(&downhill)?)?;
        let change = |(c, shift): (&Constraint, &f64)| {
            let slack = lifts[c.row] - (c.line.slope - rows[c.row].1) * point.scores[c.row];
            (slack, (shift - c.multiplier * slack) / c.slack)
        };
        Ok(Step { constraints: self.constraints.iter().zip(shifts).map(change).collect(), point })
    }

    /// The multiple of `step` at which a slack or multiplier reaches 0.
    fn room(&self, step: &Step) -> f64 {
        let pairs = self.constraints.iter().zip(&step.constraints);
        pairs
            .flat_map(|(c, &(slack, multiplier))| [(c.slack, slack), (c.multiplier, multiplier)])
            .filter(|&(_, change)| change < 0.0)
            .fold(f64::INFINITY, |room, (value, change)| room.min(-value / change))
    }
}

/// Σ multiplier/slack over a row's constraints, and the mean of their slopes under those weights.
fn stiffness_and_mean_slope(row: &[Constraint]) -> (f64, f64) {
    let stiffness: f64 = row.iter().map(|c| c.multiplier / c.slack).sum();
    let moment: f64 = row.iter().map(|c| c.multiplier / c.slack * c.line.slope).sum();
    (stiffness, moment / stiffness)
}
