//! The kinds of model that a [`Pipeline`](crate::Pipeline) can hold.
//!
//! To add one, write a module beside this that implements [`Stored`] and [`Model`] for the fitted
//! model and defines a [`Kind`], and list that in [`KINDS`]. A new option is a field of
//! [`Settings`].

/// The methods of [`Model`] that follow from having an expansion and a report.
macro_rules! kernel_and_report {
    () => {
        fn kernel(&self) -> &AnyKernel {
            self.expansion().basis().kernel()
        }

        fn report(&self) -> Option<&Report> {
            Some(self.report())
        }
    };
}

mod explain;
mod gaussian;
mod least_squares;
mod neighbours;
mod risk;
mod settings;
mod svm;
mod tunable;

use std::any::Any;

use mercer_core::{Context, DMatrix, Report, Samples};
use mercer_kernels::AnyKernel;
use mercer_models::Landmarks;
use mercer_models::Verification;
use mercer_models::input::argmax;

pub use explain::{Explanations, Functions, Question};
pub(crate) use least_squares::RIDGE;
pub use settings::{ClassWeight, LandmarksBy, Settings};
pub use tunable::{Knob, Path, Predictions, Tunable};

use crate::file::{Node, Stored};
use crate::{Error, Facts, Goal, Labels, Result, Target};

/// Every kind, in the order that help lists them.
pub static KINDS: &[&Kind] = &[
    &svm::SVC,
    &svm::NU_SVC,
    &svm::SVR,
    &svm::NU_SVR,
    &svm::ONE_CLASS,
    &neighbours::KNN,
    &risk::REPRESENTER,
    &RIDGE,
    &least_squares::LOGISTIC,
    &gaussian::GP,
    &least_squares::PCA,
];

/// One value of `--model`.
#[derive(Debug)]
pub struct Kind {
    /// Its name, on the command line and in model files.
    pub name: &'static str,
    /// A line of help.
    pub about: &'static str,
    /// The fields of [`Settings`] that it reads. Giving any other is an error.
    pub settings: &'static [&'static str],
    /// What it can learn.
    pub goal: fn(&Settings) -> Goal,
    /// Fits one, filling in each default that it takes so that the model file records it.
    pub fit: fn(&Training<'_>, &mut Settings) -> Result<Box<dyn Model>>,
    /// What cross-validation may choose of it.
    pub tunable: Tunable,
    /// Loads what the model's [`Stored::store`] gave: usually [`restore::<TheModel>`](restore).
    pub restore: fn(&Node) -> Result<Box<dyn Model>>,
}

/// What a model is fitted to: scaled features, and no row of weight 0.
#[derive(Clone, Copy, Debug)]
pub struct Training<'a> {
    /// The features.
    pub x: &'a Samples<'static>,
    /// The target; see [`labels`](Self::labels) and [`values`](Self::values).
    pub y: &'a Target,
    /// Row weights, if there are any.
    pub weights: Option<&'a [f64]>,
    /// How much of the user's target is 1 in `y`. A setting in the user's units is divided by it.
    pub unit: f64,
    /// The kernel.
    pub kernel: &'a AnyKernel,
    /// The positions of its hyperparameters whose values the user wrote, which no fit may move.
    pub written: &'a [usize],
    /// For any random choice.
    pub seed: u64,
    /// Threads, memory and cancellation.
    pub ctx: &'a Context,
}

/// A fitted model of any kind. It knows nothing of columns, labels or the target's units.
pub trait Model: Stored + Any + Send + Sync {
    /// Its kernel.
    fn kernel(&self) -> &AnyKernel;

    /// How its fit ended, if it solved anything.
    fn report(&self) -> Option<&Report>;

    /// Predicts, with whichever of the `wanted` extras it has. Asking for another is an error,
    /// which the pipeline raises.
    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs>;

    /// Its kernel expansion, if its predictions come from one.
    fn functions(&self) -> Option<Functions<'_>> {
        None
    }

    /// Its predictions as sums over its own training rows, if they are such.
    fn explanations(&self, question: &Question<'_>) -> Result<Option<Explanations>> {
        self.functions().map(|functions| functions.explain(question)).transpose()
    }

    /// Which of the training rows are support vectors, if it has such.
    fn support(&self) -> Option<&[usize]> {
        None
    }

    /// Anything else that `inspect` should show. `unit` is [`Training::unit`].
    fn facts(&self, _unit: f64) -> Facts {
        Facts::new()
    }

    /// Recomputes its certificate from the training data and the settings of its fit, if it has a way to.
    fn verify(&self, _training: &Training<'_>, _: &Settings) -> Result<Option<Verification>> {
        Ok(None)
    }
}

/// The extras of a prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wanted {
    /// A classifier's scores.
    pub scores: bool,
    /// Each class's probability.
    pub probabilities: bool,
    /// An interval with this coverage.
    pub interval: Option<f64>,
    /// This many of the training rows that add most. The pipeline asks the model for these apart.
    pub explain: Option<usize>,
}

/// Predictions, a row for each row of features.
#[derive(Clone, Debug, PartialEq)]
pub struct Outputs {
    /// The answer.
    pub predicted: Predicted,
    /// One column for two classes, positive for the second; otherwise one for each class.
    pub scores: Option<DMatrix<f64>>,
    /// A column for each class.
    pub probabilities: Option<DMatrix<f64>>,
    /// Two columns: the lower and the upper end.
    pub interval: Option<DMatrix<f64>>,
    /// Sums that name rows by their position in the training file, counted from 0.
    pub explanations: Option<Explanations>,
}

/// The answer itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicted {
    /// Positions among the classes. With no target, 0 is an outlier and 1 an inlier.
    Classes(Vec<usize>),
    /// Numbers.
    Values(Vec<f64>),
    /// New coordinates, a column for each.
    Components(DMatrix<f64>),
}

impl Kind {
    /// The kind called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        KINDS.iter().copied().find(|kind| kind.name == name).ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            Error::Usage(format!("{name:?} is not a model; there are {}", names.join(", ")))
        })
    }
}

impl<'a> Training<'a> {
    /// The classes. Their codes run from 0, and each occurs.
    pub fn labels(&self) -> Result<&'a Labels> {
        match self.y {
            Target::Labels(labels) => Ok(labels),
            _ => Err(Error::Usage("this model needs a target of labels".into())),
        }
    }

    /// The scaled target.
    pub fn values(&self) -> Result<&'a [f64]> {
        match self.y {
            Target::Values(values) => Ok(values),
            _ => Err(Error::Usage("this model needs a target of numbers".into())),
        }
    }

    /// The row weights, which are 1 if none were given.
    pub fn weights_or_ones(&self) -> Vec<f64> {
        self.weights.map_or_else(|| vec![1.0; self.x.nrows()], <[f64]>::to_vec)
    }

    /// The row weights, times any weights that `settings` give to whole classes.
    pub fn weights_by_class(&self, settings: &Settings) -> Result<Vec<f64>> {
        let weights = self.weights_or_ones();
        match (&settings.class_weight, self.y) {
            (None, _) => Ok(weights),
            (Some(asked), Target::Labels(labels)) => {
                Ok(asked.of_classes(&labels.classes)?.apply(&labels.codes, &weights)?)
            }
            _ => Err(Error::Usage("--class-weight is for labels; add --task classify".into())),
        }
    }

    /// The landmarks that `settings` ask for, if any.
    pub fn landmarks(&self, settings: &Settings) -> Result<Option<Landmarks>> {
        settings.landmarks_among(self.x.nrows(), self.seed)
    }

    /// The half-width of the tube that costs nothing, in the units of `y`. It defaults to 0.1.
    pub fn epsilon(&self, settings: &mut Settings) -> Result<f64> {
        let epsilon = *settings.epsilon.get_or_insert(0.1 * self.unit);
        Ok(mercer_core::require::non_negative("epsilon", epsilon)? / self.unit)
    }
}

impl Predicted {
    /// The class with the top score in each row. A single column is positive for the second class.
    pub fn by_scores(scores: &DMatrix<f64>) -> Self {
        Self::Classes(match scores.ncols() {
            1 => scores.iter().map(|&score| usize::from(score > 0.0)).collect(),
            _ => scores.row_iter().map(|row| argmax(row.iter().copied())).collect(),
        })
    }
}

impl From<Predicted> for Outputs {
    fn from(predicted: Predicted) -> Self {
        Self { predicted, scores: None, probabilities: None, interval: None, explanations: None }
    }
}

/// The [`Kind::restore`] of a model of type `M`.
pub fn restore<M: Model>(node: &Node) -> Result<Box<dyn Model>> {
    Ok(Box::new(M::restore(node)?))
}
