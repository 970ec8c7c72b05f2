//! Ridge, logistic regression and PCA.

use mercer_core::{Context, Report, Samples};
use mercer_kernels::AnyKernel;
use mercer_models::{
    KernelLogistic, KernelPca, KernelRidge, LogisticModel, PcaModel, RidgeClassifier, RidgeModel,
    Verification,
};
use serde_json::json;

use super::{
    Functions, Kind, Knob, Model, Outputs, Predicted, Settings, Training, Tunable, Wanted, restore,
};
use crate::{Facts, Goal, Result, Target, Task};

const LAMBDA: f64 = 1.0;
const COMPONENTS: usize = 2;

/// What ridge and logistic regression read.
const PENALISED: &[&str] =
    &["lambda", "landmarks", "landmarks_by", "no_intercept", "class_weight", "tol"];

pub(crate) static RIDGE: Kind = Kind {
    name: "ridge",
    about: "kernel ridge regression, or classification by least squares",
    settings: PENALISED,
    goal: |_| Goal::NumbersFirst,
    fit: |rows, settings| {
        let (ridge, weights) = (ridge(rows, settings)?, rows.weights_by_class(settings)?);
        Ok(match rows.y {
            Target::Labels(labels) => {
                Box::new(ridge.fit_labels(rows.x, &labels.codes, Some(&weights))?)
            }
            _ => Box::new(ridge.fit_weighted(rows.x, rows.values()?, &weights)?),
        })
    },
    tunable: Tunable::by(|_| &[Knob::Width, Knob::Lambda]),
    restore: |node| match node.has("labels") {
        true => restore::<RidgeClassifier<usize>>(node),
        false => restore::<RidgeModel>(node),
    },
};

pub(super) static LOGISTIC: Kind = Kind {
    name: "logistic",
    about: "kernel logistic regression: a classifier with probabilities",
    settings: PENALISED,
    goal: |_| Goal::Only(Task::Classify),
    fit: |rows, settings| {
        let (logistic, weights) = (logistic(rows, settings)?, rows.weights_by_class(settings)?);
        Ok(Box::new(logistic.fit_weighted(rows.x, &rows.labels()?.codes, &weights)?))
    },
    tunable: Tunable::by(|_| &[Knob::Width, Knob::Lambda]),
    restore: restore::<LogisticModel<usize>>,
};

pub(super) static PCA: Kind = Kind {
    name: "pca",
    about: "kernel principal components",
    settings: &["components", "landmarks", "landmarks_by", "tol"],
    goal: |_| Goal::Only(Task::Describe),
    fit: pca,
    tunable: Tunable::NOTHING,
    restore: restore::<PcaModel>,
};

fn ridge<'a>(rows: &Training<'a>, settings: &mut Settings) -> Result<KernelRidge<&'a AnyKernel>> {
    let ridge = KernelRidge::new(rows.kernel)
        .lambda(*settings.lambda.get_or_insert(LAMBDA))
        .intercept(!settings.no_intercept)
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone());
    Ok(settings.tol.into_iter().fold(ridge, KernelRidge::tolerance))
}

fn logistic<'a>(
    rows: &Training<'a>,
    settings: &mut Settings,
) -> Result<KernelLogistic<&'a AnyKernel>> {
    let logistic = KernelLogistic::new(rows.kernel)
        .lambda(*settings.lambda.get_or_insert(LAMBDA))
        .intercept(!settings.no_intercept)
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone());
    Ok(settings.tol.into_iter().fold(logistic, KernelLogistic::tolerance))
}

fn pca(rows: &Training<'_>, settings: &mut Settings) -> Result<Box<dyn Model>> {
    let pca = KernelPca::new(rows.kernel)
        .components(*settings.components.get_or_insert(COMPONENTS))
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone());
    let pca = settings.tol.into_iter().fold(pca, KernelPca::tolerance);
    Ok(Box::new(pca.fit_weighted(rows.x, &rows.weights_or_ones())?))
}

impl Model for RidgeModel {
    kernel_and_report!();

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::One(self.expansion()))
    }

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        Ok(Predicted::Values(RidgeModel::predict(&model, x)?).into())
    }

    fn verify(&self, rows: &Training<'_>, settings: &Settings) -> Result<Option<Verification>> {
        let ridge = ridge(rows, &mut settings.clone())?;
        Ok(Some(ridge.verify(self, rows.x, rows.values()?, rows.weights)?))
    }
}

impl Model for RidgeClassifier<usize> {
    kernel_and_report!();

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::PerClass(self.expansion()))
    }

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let scores = self.clone().with_context(ctx.clone()).scores(x)?;
        let predicted = Predicted::by_scores(&scores);
        Ok(Outputs { scores: Some(scores), ..predicted.into() })
    }

    fn verify(&self, rows: &Training<'_>, settings: &Settings) -> Result<Option<Verification>> {
        let (ridge, weights) =
            (ridge(rows, &mut settings.clone())?, rows.weights_by_class(settings)?);
        Ok(Some(ridge.verify_labels(self, rows.x, &rows.labels()?.codes, Some(&weights))?))
    }
}

impl Model for LogisticModel<usize> {
    kernel_and_report!();

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::PerClass(self.expansion()))
    }

    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        let scores = self.clone().with_context(ctx.clone()).scores(x)?;
        let probabilities = wanted.probabilities.then(|| self.probabilities_of(&scores));
        let predicted = Predicted::by_scores(&scores);
        Ok(Outputs { scores: Some(scores), probabilities, ..predicted.into() })
    }

    fn verify(&self, rows: &Training<'_>, settings: &Settings) -> Result<Option<Verification>> {
        let (logistic, weights) =
            (logistic(rows, &mut settings.clone())?, rows.weights_by_class(settings)?);
        Ok(Some(logistic.verify(self, rows.x, &rows.labels()?.codes, Some(&weights))?))
    }
}

impl Model for PcaModel {
    kernel_and_report!();

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        Ok(Predicted::Components(self.clone().with_context(ctx.clone()).transform(x)?).into())
    }

    fn facts(&self, _unit: f64) -> Facts {
        vec![("eigenvalues", json!(self.eigenvalues()))]
    }
}
