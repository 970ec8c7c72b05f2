//! The support vector machines.

use mercer_core::{Context, DMatrix, Report, Samples};
use mercer_kernels::AnyKernel;
use mercer_models::svm::Verification;
use mercer_models::{ClassWeights, OneClassModel, OneClassSvm, Svc, SvcModel, Svr, SvrModel};
use serde_json::json;

use super::{
    ClassWeight, Functions, Kind, Model, Outputs, Predicted, Settings, Training, Wanted, restore,
};
use crate::error::{listed, quoted};
use crate::{Error, Facts, Goal, Labels, Result, Task};

const C: f64 = 1.0;
const NU: f64 = 0.5;
const TOLERANCE: f64 = 1e-3;

pub(super) static SVC: Kind = Kind {
    name: "svc",
    about: "support vector classifier",
    settings: &[
        "c",
        "no_intercept",
        "class_weight",
        "probability",
        "tol",
        "landmarks",
        "landmarks_by",
    ],
    goal: |_| Goal::Only(Task::Classify),
    fit: |rows, settings| {
        let c = *settings.c.get_or_insert(C);
        classify(Svc::new(rows.kernel).c(c), rows, settings)
    },
    restore: restore::<SvcModel<usize>>,
};

pub(super) static NU_SVC: Kind = Kind {
    name: "nu-svc",
    about: "the same, with --nu in place of -C",
    settings: &["nu", "class_weight", "probability", "tol", "landmarks", "landmarks_by"],
    fit: |rows, settings| {
        let nu = *settings.nu.get_or_insert(NU);
        classify(Svc::new(rows.kernel).nu(nu), rows, settings)
    },
    ..SVC
};

pub(super) static SVR: Kind = Kind {
    name: "svr",
    about: "support vector regression",
    settings: &["c", "epsilon", "no_intercept", "tol", "landmarks", "landmarks_by"],
    goal: |_| Goal::Only(Task::Regress),
    fit: |rows, settings| {
        let epsilon = rows.epsilon(settings)?;
        regress(Svr::new(rows.kernel).epsilon(epsilon), rows, settings)
    },
    restore: restore::<SvrModel>,
};

pub(super) static NU_SVR: Kind = Kind {
    name: "nu-svr",
    about: "the same, with --nu in place of --epsilon",
    settings: &["c", "nu", "tol", "landmarks", "landmarks_by"],
    fit: |rows, settings| {
        let nu = *settings.nu.get_or_insert(NU);
        regress(Svr::new(rows.kernel).nu(nu), rows, settings)
    },
    ..SVR
};

pub(super) static ONE_CLASS: Kind = Kind {
    name: "one-class",
    about: "novelty detection: 1 for rows like the training data, -1 for others",
    settings: &["nu", "tol", "landmarks", "landmarks_by"],
    goal: |_| Goal::Only(Task::Describe),
    fit: |rows, settings| {
        let svm = OneClassSvm::new(rows.kernel)
            .nu(*settings.nu.get_or_insert(NU))
            .tolerance(*settings.tol.get_or_insert(TOLERANCE))
            .landmarks(rows.landmarks(settings)?)
            .context(rows.ctx.clone());
        Ok(Box::new(svm.fit_weighted(rows.x, &rows.weights_or_ones())?))
    },
    restore: restore::<OneClassModel>,
};

fn classify(
    svc: Svc<&AnyKernel>,
    rows: &Training<'_>,
    settings: &mut Settings,
) -> Result<Box<dyn Model>> {
    let labels = rows.labels()?;
    let mut svc = svc
        .intercept(!settings.no_intercept)
        .tolerance(*settings.tol.get_or_insert(TOLERANCE))
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone());
    if let Some(weights) = &settings.class_weight {
        svc = svc.class_weights(weights.of_classes(&labels.classes)?);
    }
    if settings.probability {
        svc = svc.probabilities(rows.seed);
    }
    Ok(Box::new(svc.fit_weighted(rows.x, &labels.codes, &rows.weights_or_ones())?))
}

fn regress(
    svr: Svr<&AnyKernel>,
    rows: &Training<'_>,
    settings: &mut Settings,
) -> Result<Box<dyn Model>> {
    let svr = svr
        .c(*settings.c.get_or_insert(C))
        .intercept(!settings.no_intercept)
        .tolerance(*settings.tol.get_or_insert(TOLERANCE))
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone());
    Ok(Box::new(svr.fit_weighted(rows.x, rows.values()?, &rows.weights_or_ones())?))
}

impl ClassWeight {
    /// The weights in the order of `classes`. Fails if a label is not one of them.
    pub fn of_classes(&self, classes: &[String]) -> Result<ClassWeights> {
        let Self::Given(given) = self else { return Ok(ClassWeights::Balanced) };
        let named = Labels { classes: given.keys().cloned().collect(), codes: Vec::new() };
        let mut weights = vec![1.0; classes.len()];
        for ((label, &weight), position) in given.iter().zip(named.positions_in(classes)) {
            let unknown = || {
                let (label, classes) = (quoted(label), listed(classes, 20));
                Error::Usage(format!("--class-weight names {label}, but the classes are {classes}"))
            };
            weights[position.ok_or_else(unknown)?] = weight;
        }
        Ok(ClassWeights::Given(weights))
    }
}

impl Model for SvcModel<usize> {
    fn kernel(&self) -> &AnyKernel {
        self.expansion().basis().kernel()
    }

    fn report(&self) -> Option<&Report> {
        Some(self.report())
    }

    /// With probabilities the answer is the most probable class, whether or not they are wanted,
    /// so that no choice of output changes a label.
    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        let scores = wanted.scores.then(|| model.scores(x)).transpose()?;
        let probabilities = model.sigmoids().map(|_| model.probabilities(x)).transpose()?;
        let predicted = match probabilities.as_ref().or(scores.as_ref()) {
            Some(evidence) => Predicted::by_scores(evidence),
            None => Predicted::Classes(SvcModel::predict(&model, x)?),
        };
        Ok(Outputs { scores, probabilities, ..predicted.into() })
    }

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::Pairs(self.expansion(), self.labels().len()))
    }

    fn support(&self) -> Option<&[usize]> {
        Some(self.expansion().support())
    }

    fn verify(&self, rows: &Training<'_>, _: &Settings) -> Result<Option<Verification>> {
        let model = self.clone().with_context(rows.ctx.clone());
        Ok(Some(SvcModel::verify(&model, rows.x, &rows.labels()?.codes, rows.weights)?))
    }
}

impl Model for SvrModel {
    fn kernel(&self) -> &AnyKernel {
        self.expansion().basis().kernel()
    }

    fn report(&self) -> Option<&Report> {
        Some(self.report())
    }

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        Ok(Predicted::Values(SvrModel::predict(&model, x)?).into())
    }

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::One(self.expansion()))
    }

    fn support(&self) -> Option<&[usize]> {
        Some(self.expansion().support())
    }

    fn facts(&self, unit: f64) -> Facts {
        let training = self.training();
        Vec::from_iter(training.nu.map(|_| ("epsilon", json!(training.epsilon * unit))))
    }

    fn verify(&self, rows: &Training<'_>, _: &Settings) -> Result<Option<Verification>> {
        let model = self.clone().with_context(rows.ctx.clone());
        Ok(Some(SvrModel::verify(&model, rows.x, rows.values()?, rows.weights)?))
    }
}

impl Model for OneClassModel {
    fn kernel(&self) -> &AnyKernel {
        self.expansion().basis().kernel()
    }

    fn report(&self) -> Option<&Report> {
        Some(self.report())
    }

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let scores: DMatrix<f64> = self.expansion().clone().with_context(ctx.clone()).scores(x)?;
        let predicted = Predicted::by_scores(&scores);
        Ok(Outputs { scores: Some(scores), ..predicted.into() })
    }

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::One(self.expansion()))
    }

    fn support(&self) -> Option<&[usize]> {
        Some(self.expansion().support())
    }

    fn verify(&self, rows: &Training<'_>, _: &Settings) -> Result<Option<Verification>> {
        let model = self.clone().with_context(rows.ctx.clone());
        Ok(Some(OneClassModel::verify(&model, rows.x, rows.weights)?))
    }
}
