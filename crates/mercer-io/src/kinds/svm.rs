//! The support vector machines.

use mercer_core::{Context, DMatrix, Report, Samples};
use mercer_kernels::AnyKernel;
use mercer_models::{
    Domain, OneClassModel, OneClassSvm, Svc, SvcModel, Svr, SvrModel, Verification,
};
use serde_json::json;

use super::{
    Functions, Kind, Knob, Model, Outputs, Path, Predicted, Predictions, Settings, Training,
    Tunable, Wanted, restore,
};
use crate::{Facts, Goal, Result, Target, Task};

const C: f64 = 1.0;
const NU: f64 = 0.5;
const TOLERANCE: f64 = 1e-3;
/// Fine enough to compare settings by.
const TRIAL_TOLERANCE: f64 = 1e-2;
/// A setting that takes more steps than this for each row is passed over, so that no corner of a
/// grid holds up the search or is chosen for the fit to all rows.
const TRIAL_STEPS: u64 = 50;

const TUNABLE: Tunable = Tunable {
    knobs: |_| &[Knob::Width, Knob::C],
    rows: 20_000,
    path: Some(|path| follow(path, |settings| settings)),
    ..Tunable::NOTHING
};
const TUNABLE_WITH_NU: Tunable = Tunable { path: Some(|path| follow(path, with_nu)), ..TUNABLE };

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
    fit: classify,
    tunable: TUNABLE,
    restore: restore::<SvcModel<usize>>,
};

pub(super) static NU_SVC: Kind = Kind {
    name: "nu-svc",
    about: "the same, with --nu in place of -C",
    settings: &["nu", "class_weight", "probability", "tol", "landmarks", "landmarks_by"],
    fit: |rows, settings| classify(rows, with_nu(settings)),
    tunable: Tunable { knobs: |_| &[Knob::Width, Knob::Nu], ..TUNABLE_WITH_NU },
    ..SVC
};

pub(super) static SVR: Kind = Kind {
    name: "svr",
    about: "support vector regression",
    settings: &["c", "epsilon", "no_intercept", "tol", "landmarks", "landmarks_by"],
    goal: |_| Goal::Only(Task::Regress),
    fit: regress,
    tunable: Tunable { knobs: |_| &[Knob::Width, Knob::Epsilon, Knob::C], ..TUNABLE },
    restore: restore::<SvrModel>,
};

pub(super) static NU_SVR: Kind = Kind {
    name: "nu-svr",
    about: "the same, with --nu in place of --epsilon",
    settings: &["c", "nu", "tol", "landmarks", "landmarks_by"],
    fit: |rows, settings| regress(rows, with_nu(settings)),
    tunable: Tunable { knobs: |_| &[Knob::Width, Knob::Nu, Knob::C], ..TUNABLE_WITH_NU },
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
    tunable: Tunable::NOTHING,
    restore: restore::<OneClassModel>,
};

/// It is ν-SVC if `settings` have a ν.
fn classifier<K: Domain>(
    kernel: K,
    rows: &Training<'_>,
    settings: &mut Settings,
) -> Result<Svc<K>> {
    let mut svc = match settings.nu {
        Some(nu) => Svc::new(kernel).nu(nu),
        None => Svc::new(kernel).c(*settings.c.get_or_insert(C)),
    };
    if let Some(weights) = &settings.class_weight {
        svc = svc.class_weights(weights.of_classes(&rows.labels()?.classes)?);
    }
    if settings.probability {
        svc = svc.probabilities(rows.seed);
    }
    Ok(svc
        .intercept(!settings.no_intercept)
        .tolerance(*settings.tol.get_or_insert(TOLERANCE))
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone()))
}

/// It is ν-SVR if `settings` have a ν.
fn regressor<K: Domain>(kernel: K, rows: &Training<'_>, settings: &mut Settings) -> Result<Svr<K>> {
    let svr = match settings.nu {
        Some(nu) => Svr::new(kernel).nu(nu),
        None => Svr::new(kernel).epsilon(rows.epsilon(settings)?),
    };
    Ok(svr
        .c(*settings.c.get_or_insert(C))
        .intercept(!settings.no_intercept)
        .tolerance(*settings.tol.get_or_insert(TOLERANCE))
        .landmarks(rows.landmarks(settings)?)
        .context(rows.ctx.clone()))
}

fn classify(rows: &Training<'_>, settings: &mut Settings) -> Result<Box<dyn Model>> {
    let svc = classifier(rows.kernel, rows, settings)?;
    Ok(Box::new(svc.fit_weighted(rows.x, &rows.labels()?.codes, &rows.weights_or_ones())?))
}

fn regress(rows: &Training<'_>, settings: &mut Settings) -> Result<Box<dyn Model>> {
    let svr = regressor(rows.kernel, rows, settings)?;
    Ok(Box::new(svr.fit_weighted(rows.x, rows.values()?, &rows.weights_or_ones())?))
}

fn with_nu(settings: &mut Settings) -> &mut Settings {
    settings.nu.get_or_insert(NU);
    settings
}

/// Fits each of the path's settings, once they are `completed`, starting from the one before.
fn follow(path: &Path<'_>, completed: fn(&mut Settings) -> &mut Settings) -> Result<Predictions> {
    let Path { rows, kernel, split, is_search, .. } = path;
    let (weights, mut all) = (&rows.weights_or_ones(), path.settings.to_vec());
    let steps = if *is_search { TRIAL_STEPS * (weights.len() as u64 + 1000) } else { u64::MAX };
    for settings in all.iter_mut().map(completed) {
        // A narrow tube is for a target with little noise, which a rough fit would drown.
        let fine = settings.epsilon.map_or(f64::INFINITY, |epsilon| 0.1 * epsilon / rows.unit);
        settings.tol = settings.tol.or(is_search.then(|| fine.clamp(TOLERANCE, TRIAL_TOLERANCE)));
    }
    let all = all.iter_mut();
    Ok(if let Target::Labels(labels) = rows.y {
        let all = all.map(|it| Ok(classifier(kernel.kernel(), rows, it)?.max_iterations(steps)));
        let all = all.collect::<Result<Vec<_>>>()?;
        let predicted = kernel.follow(split, &labels.codes, weights, all, rows.ctx);
        predicted.into_iter().map(|codes| codes.map(Predicted::Classes)).collect()
    } else {
        let all = all.map(|it| Ok(regressor(kernel.kernel(), rows, it)?.max_iterations(steps)));
        let all = all.collect::<Result<Vec<_>>>()?;
        let predicted = kernel.follow(split, rows.values()?, weights, all, rows.ctx);
        predicted.into_iter().map(|values| values.map(Predicted::Values)).collect()
    })
}

impl Model for SvcModel<usize> {
    kernel_and_report!();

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
    kernel_and_report!();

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
    kernel_and_report!();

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
