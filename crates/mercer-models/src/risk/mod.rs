//! Models that minimise Σ weight × loss + λ‖w‖² for any convex loss: [`Representer`] through a
//! kernel, and its twin [`Primal`] through explicit features.

mod explicit;
mod linear;
mod primal;
mod representer;

use mercer_core::{Context, Error, Report, Result};
use mercer_solvers::{ConvexLoss, Minimum, Risk};

pub use self::linear::LinearFunction;
pub use self::primal::{Primal, PrimalClassifier, PrimalModel};
pub use self::representer::{Representer, RepresenterClassifier, RepresenterModel};
use crate::Label;
use crate::input::pick;
use crate::input::{self, Classes};
use crate::svm::class_pairs;

/// The settings that the twins share.
#[derive(Clone, Debug)]
struct Options {
    lambda: f64,
    intercept: bool,
    tolerance: f64,
    context: Context,
}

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

impl Default for Options {
    fn default() -> Self {
        let (tolerance, context) = (Risk::DEFAULT_TOLERANCE, Context::default());
        Self { lambda: 1.0, intercept: true, tolerance, context }
    }
}

impl Options {
    fn risk<'a>(&self, loss: &'a dyn ConvexLoss, part: &'a Part) -> Risk<'a> {
        let (lambda, intercept) = (self.lambda, self.intercept);
        Risk { loss, targets: &part.targets, weights: &part.weights, lambda, intercept }
    }
}

/// The setters of [`Options`], for a type with such a field named `options`.
macro_rules! risk_setters {
    () => {
        /// The penalty λ, above zero; 1 by default.
        #[must_use]
        pub fn lambda(mut self, lambda: f64) -> Self {
            self.options.lambda = lambda;
            self
        }

        /// Whether f has an unpenalised constant term, as it does by default.
        #[must_use]
        pub fn intercept(mut self, intercept: bool) -> Self {
            self.options.intercept = intercept;
            self
        }

        /// The duality gap to accept, as a share of the objective; 10⁻⁶ by default.
        #[must_use]
        pub fn tolerance(mut self, share: f64) -> Self {
            self.options.tolerance = share;
            self
        }

        /// What the fit may use, and who watches it.
        #[must_use]
        pub fn context(mut self, context: mercer_core::Context) -> Self {
            self.options.context = context;
            self
        }
    };
}

use risk_setters;

impl Part {
    fn of_numbers(count: usize, targets: &[f64], weights: Option<&[f64]>) -> Result<Self> {
        let weights = input::weights(weights, count)?;
        input::targets(targets, count)?;
        let rows = input::weighted_rows(&weights);
        Ok(Self { targets: pick(targets, &rows), weights: pick(&weights, &rows), rows })
    }
}

impl Pairs {
    /// The distinct labels, rising, and their pairs.
    fn new<L: Label>(
        count: usize,
        labels: &[L],
        weights: Option<&[f64]>,
        loss: &dyn ConvexLoss,
    ) -> Result<(Vec<L>, Self)> {
        let weights = input::weights(weights, count)?.into_owned();
        let classes = Classes::new(labels, &weights)?;
        let pairs =
            Self { members: classes.members(&weights), weights, targets: class_targets(loss) };
        Ok((classes.labels, pairs))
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
