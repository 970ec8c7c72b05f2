//! The settings of a support vector classifier.

use mercer_core::{Gram, Result, require};
use mercer_gram::{Basis, Domain};

use super::options::{Options, check_nu, note_if_indefinite};
use super::pairs::{Fitted, Penalty, Task};
use super::{SvcModel, SvcTraining};
use crate::class_weights::weigh_classes;
use crate::frame::Frame;
use crate::input::Classes;
use crate::{ClassWeights, Label};

/// A support vector classifier: minimises ½‖w‖² + C Σ weight × max(0, 1 − y f(x)) for each pair of
/// classes, and predicts by their vote.
#[derive(Clone, Debug)]
pub struct Svc<K> {
    kernel: K,
    penalty: Penalty,
    pub(crate) intercept: bool,
    class_weights: Option<ClassWeights>,
    calibration: Option<u64>,
    options: Options,
}

impl<K: Domain> Svc<K> {
    /// C-SVC with C = 1 and an intercept. The tolerance, 0.001, bounds the violation of the optimality
    /// conditions.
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

    setters!(landmarks, tolerance, max_iterations, time_limit, warm_start, context);

    fit_methods!(<L>(labels: &[L]) -> SvcModel<L, K::Basis>);

    fn fit_rows<L: Label>(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        labels: &[L],
        weights: &[f64],
    ) -> Result<SvcModel<L, K::Basis>> {
        let Self { kernel, penalty, intercept, calibration, options, .. } = self;
        let mut weights = weights.to_vec();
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
        let frame = Frame::new(kernel, rows, &weights, *intercept, &options.context);
        let (coefficients, (sigmoids, iterations), mut report) =
            options.fit(&*frame.gram()?, &weights, 1.0, solve)?;
        note_if_indefinite(&mut report, kernel.kernel_properties());
        let expansion = frame.expansion(coefficients)?;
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
