//! Models that minimise Σ weight × loss + λ‖w‖² for any convex loss: [`Representer`] through a
//! kernel, and its twin [`Primal`] through explicit features.

mod explicit;
mod linear;
mod primal;
mod representer;

use mercer_core::{Error, Report, Result};
use mercer_solvers::{ConvexLoss, Minimum, Risk};

pub use self::linear::LinearFunction;
pub use self::primal::{Primal, PrimalClassifier, PrimalModel};
pub use self::representer::{Representer, RepresenterClassifier, RepresenterModel};
use crate::Label;
use crate::input::pick;
use crate::input::{self, Classes};
use crate::penalised::Penalised;
use crate::votes::class_pairs;

/// One function to fit: to numbers, or to a pair of classes.
struct Part {
    /// The rows that take part, all with weight.
    rows: Vec<usize>,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

/// The makings of a [`Part`] for each of the [`class_pairs`].
struct Pairs {
    /// The rows of each class that have weight.
    members: Vec<Vec<usize>>,
    weights: Vec<f64>,
    /// For the earlier class of a pair, and for the later.
    targets: [f64; 2],
}

/// The scores s = (f − middle)/unit, which are ±1 at a loss's two class targets.
#[derive(Clone, Copy)]
struct Margins {
    middle: f64,
    unit: f64,
}

impl Part {
    fn of_numbers(targets: &[f64], weights: &[f64]) -> Result<Self> {
        input::targets(targets, weights.len())?;
        let rows = input::weighted_rows(weights);
        let targets = pick(targets, &rows);
        // A squared error would underflow, and every function would then look optimal.
        if targets.iter().all(|y| y.abs() < 1e-140) && targets.iter().any(|&y| y != 0.0) {
            return Err(Error::Numerical(
                "the loss underflows on this data; scale the target".into(),
            ));
        }
        Ok(Self { targets, weights: pick(weights, &rows), rows })
    }

    fn risk<'a>(&'a self, loss: &'a dyn ConvexLoss, options: &Penalised) -> Risk<'a> {
        let Penalised { lambda, intercept, .. } = *options;
        Risk { loss, targets: &self.targets, weights: &self.weights, lambda, intercept }
    }
}

impl Pairs {
    fn new<L: Label>(classes: &Classes<L>, weights: &[f64], loss: &dyn ConvexLoss) -> Self {
        let (members, targets) = (classes.members(weights), class_targets(loss));
        Self { members, weights: weights.to_vec(), targets }
    }

    fn part(&self, (a, b): (usize, usize)) -> Part {
        let ([low, high], a, b) = (self.targets, &self.members[a][..], &self.members[b][..]);
        let (rows, targets) = ([a, b].concat(), [vec![low; a.len()], vec![high; b.len()]].concat());
        Part { targets, weights: pick(&self.weights, &rows), rows }
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        class_pairs(self.members.len()).map(|pair| self.part(pair))
    }
}

impl Margins {
    /// Scores that are f itself.
    const NONE: Self = Self { middle: 0.0, unit: 1.0 };

    fn of(loss: &dyn ConvexLoss) -> Self {
        let [low, high] = class_targets(loss);
        Self { middle: low.midpoint(high), unit: (high - low) / 2.0 }
    }

    fn scores_of(self, mut minimum: Minimum) -> Minimum {
        minimum.coefficients.iter_mut().for_each(|coefficient| *coefficient /= self.unit);
        Minimum { intercept: (minimum.intercept - self.middle) / self.unit, ..minimum }
    }
}

/// A loss for numbers classifies by regressing on ±1.
fn class_targets(loss: &dyn ConvexLoss) -> [f64; 2] {
    loss.class_targets().unwrap_or([-1.0, 1.0])
}

fn merged(reports: impl IntoIterator<Item = Report>) -> Result<Report> {
    let merged = reports.into_iter().reduce(Report::merge);
    merged.ok_or_else(|| Error::Data("a classifier needs two classes".into()))
}
