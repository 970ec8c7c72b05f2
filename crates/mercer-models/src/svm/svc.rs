//! The settings of a support vector classifier.

use mercer_core::{Gram, Result, require};
use mercer_gram::{Basis, Data, Domain};

use super::options::{Options, check_nu, note_if_indefinite, option_setters};
use super::pairs::{Fitted, Penalty, Task};
use super::{SvcModel, SvcTraining};
use crate::input::{self, Classes};
use crate::{Expansion, Label};

/// A support vector classifier: minimises ½‖w‖² + C Σ weight × max(0, 1 − y f(x)) for each pair of
/// classes, and predicts by their vote.
#[derive(Clone, Debug)]
pub struct Svc<K> {
    kernel: K,
    penalty: Penalty,
    intercept: bool,
    class_weights: Option<ClassWeights>,
    calibration: Option<u64>,
    options: Options,
}

/// What each class's row weights are multiplied by.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// Whatever gives every class the same total weight, keeping the sum over all rows.
    Balanced,
    /// A positive number for each class, in the rising order of their labels.
    Given(Vec<f64>),
}

impl<K: Domain> Svc<K> {
    /// C-SVC with C = 1.
    pub fn new(kernel: K) -> Self {
        Self {
            kernel,
            penalty: Penalty::C(1.0),
            intercept: true,
            class_weights: None,
            calibration: None,
            options: Options::default(),
        }
    }

    /// The cost of a unit of hinge loss. `f64::INFINITY` is the hard margin, which fails if the
    /// classes cannot be separated.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { penalty: Penalty::C(c), ..self }
    }

    /// Makes it ν-SVC, where this takes the place of C. See [`Penalty::Nu`].
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { penalty: Penalty::Nu(nu), ..self }
    }

    /// Whether f has an unpenalised intercept, as it does by default. ν-SVC needs one.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Weighs some classes more than others.
    #[must_use]
    pub fn class_weights(self, weights: ClassWeights) -> Self {
        Self { class_weights: Some(weights), ..self }
    }

    /// Also calibrates [probabilities](SvcModel::probabilities), on five folds drawn from `seed`.
    #[must_use]
    pub fn probabilities(self, seed: u64) -> Self {
        Self { calibration: Some(seed), ..self }
    }

    option_setters!(SvcModel<L, B>, L);

    /// Fits to the rows of `x` and their `labels`.
    pub fn fit<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
    ) -> Result<SvcModel<L, K::Basis>> {
        self.fit_rows(&x.rows()?, labels, None)
    }

    /// Fits with a [weight](input::weights) for each row.
    pub fn fit_weighted<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: &[f64],
    ) -> Result<SvcModel<L, K::Basis>> {
        self.fit_rows(&x.rows()?, labels, Some(weights))
    }

    fn fit_rows<L: Label>(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<SvcModel<L, K::Basis>> {
        let Self { kernel, penalty, intercept, calibration, options, .. } = self;
        let mut weights = input::weights(weights, K::Basis::count(rows))?.into_owned();
        let classes = Classes::new(labels, &weights)?;
        let members = classes.members(&weights);
        let class_weights = weigh_classes(self.class_weights.as_ref(), &members, &mut weights)?;
        let training = SvcTraining {
            penalty: *penalty,
            intercept: *intercept,
            class_weights,
            tolerance: options.tolerance,
        };
        training.check()?;

        let task = Task {
            members: &members,
            weights: &weights,
            class_weights: &training.class_weights,
            penalty: *penalty,
            intercept: *intercept,
            calibration: *calibration,
            options,
        };
        let solve = |gram: &dyn Gram| {
            let Fitted { coefficients, sigmoids, iterations, report } = task.solve(gram)?;
            Ok((coefficients, (sigmoids, iterations), report))
        };
        let c = if let Penalty::C(c) = penalty { Some(*c) } else { None };
        let (coefficients, (sigmoids, iterations), mut report) =
            options.fit(&*kernel.gram(rows, &options.context)?, &weights, c, solve)?;
        note_if_indefinite(&mut report, kernel.kernel_properties());
        let expansion = Expansion::fitted(kernel, rows, coefficients, &options.context)?;
        SvcModel::from_parts(classes.labels, expansion, sigmoids, training, report)
            .map(|model| model.with_pair_iterations(iterations))
    }
}

impl SvcTraining {
    pub(super) fn check(&self) -> Result<()> {
        require::positive("tolerance", self.tolerance)?;
        self.class_weights
            .iter()
            .try_for_each(|&weight| require::positive("a class weight", weight).map(drop))?;
        match self.penalty {
            Penalty::C(c) => require::that("C", c, c > 0.0, "positive").map(drop),
            Penalty::Nu(nu) => check_nu(nu)
                .and(require::that("intercept", self.intercept, self.intercept, "true for ν-SVC"))
                .map(drop),
        }
    }
}

impl ClassWeights {
    /// The row `weights`, each multiplied by the weight of its row's class.
    pub fn apply<L: Label>(&self, labels: &[L], weights: &[f64]) -> Result<Vec<f64>> {
        let mut weights = input::weights(Some(weights), labels.len())?.into_owned();
        let members = Classes::new(labels, &weights)?.members(&weights);
        weigh_classes(Some(self), &members, &mut weights).map(|_| weights)
    }
}

/// Multiplies `weights` by the weight of each row's class, and gives those.
fn weigh_classes(
    asked: Option<&ClassWeights>,
    members: &[Vec<usize>],
    weights: &mut [f64],
) -> Result<Vec<f64>> {
    let total = |rows: &Vec<usize>| rows.iter().map(|&row| weights[row]).sum::<f64>();
    let class_weights = match asked {
        None => vec![1.0; members.len()],
        Some(ClassWeights::Balanced) => {
            let even = members.iter().map(total).sum::<f64>() / members.len() as f64;
            members.iter().map(|rows| even / total(rows)).collect()
        }
        Some(ClassWeights::Given(given)) => {
            let rule = format!("{} numbers, one for each class", members.len());
            require::that("class weights", given.clone(), given.len() == members.len(), &rule)?
        }
    };
    for (rows, class_weight) in members.iter().zip(&class_weights) {
        rows.iter().for_each(|&row| weights[row] *= class_weight);
    }
    Ok(class_weights)
}
