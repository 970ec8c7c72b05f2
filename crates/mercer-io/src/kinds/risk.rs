//! Any built-in loss, by the representer theorem.

use mercer_core::{Context, Report, Samples, require};
use mercer_kernels::AnyKernel;
use mercer_models::Verification;
use mercer_models::{ConvexLoss, Loss, Representer, RepresenterClassifier, RepresenterModel};

use super::{
    Functions, Kind, Knob, Model, Outputs, Predicted, Settings, Training, Tunable, Wanted, restore,
};
use crate::{Error, Goal, Result, Target, Task};

const LAMBDA: f64 = 1.0;
const TOLERANCE: f64 = 1e-6;

pub(super) static REPRESENTER: Kind = Kind {
    name: "representer",
    about: "any --loss plus --lambda times the function's squared norm",
    settings: &[
        "loss",
        "lambda",
        "epsilon",
        "delta",
        "quantile",
        "no_intercept",
        "class_weight",
        "tol",
    ],
    goal: |settings| match settings.loss.as_deref().map(Loss::named) {
        Some(Ok(loss)) if loss.class_targets().is_some() => Goal::Only(Task::Classify),
        Some(_) => Goal::NumbersFirst,
        None => Goal::ByTarget,
    },
    fit: |rows, settings| {
        let (representer, weights) =
            (representer(rows, settings)?, rows.weights_by_class(settings)?);
        Ok(match rows.y {
            Target::Labels(labels) => {
                Box::new(representer.fit_labels(rows.x, &labels.codes, Some(&weights))?)
            }
            _ => Box::new(representer.fit_weighted(rows.x, rows.values()?, &weights)?),
        })
    },
    tunable: Tunable::by(|settings| match settings.loss.as_deref() {
        Some("epsilon") => &[Knob::Width, Knob::Epsilon, Knob::Lambda],
        _ => &[Knob::Width, Knob::Lambda],
    }),
    restore: |node| match node.has("labels") {
        true => restore::<RepresenterClassifier<usize>>(node),
        false => restore::<RepresenterModel>(node),
    },
};

fn representer<'a>(
    rows: &Training<'a>,
    settings: &mut Settings,
) -> Result<Representer<&'a AnyKernel>> {
    Ok(Representer::new(rows.kernel, loss(rows, settings)?)
        .lambda(*settings.lambda.get_or_insert(LAMBDA))
        .intercept(!settings.no_intercept)
        .tolerance(*settings.tol.get_or_insert(TOLERANCE))
        .context(rows.ctx.clone()))
}

/// The loss that is asked for: by default `hinge` for labels and `squared` for numbers.
fn loss(rows: &Training<'_>, settings: &mut Settings) -> Result<Loss> {
    let usual = if matches!(rows.y, Target::Labels(_)) { Loss::Hinge } else { Loss::Squared };
    let loss = Loss::named(settings.loss.get_or_insert_with(|| usual.name().into()))?;
    for (option, value, owner) in [
        ("--epsilon", settings.epsilon, "epsilon"),
        ("--delta", settings.delta, "huber"),
        ("--quantile", settings.quantile, "quantile"),
    ] {
        if value.is_some() && loss.name() != owner {
            let name = loss.name();
            return Err(Error::Usage(format!("{option} is for --loss {owner}, not {name}")));
        }
    }
    Ok(match loss {
        Loss::Epsilon { .. } => Loss::Epsilon { epsilon: rows.epsilon(settings)? },
        Loss::Huber { delta } => {
            let delta = *settings.delta.get_or_insert(delta * rows.unit);
            Loss::Huber { delta: require::positive("delta", delta)? / rows.unit }
        }
        Loss::Quantile { tau } => Loss::Quantile { tau: *settings.quantile.get_or_insert(tau) },
        plain => plain,
    })
}

impl Model for RepresenterModel {
    kernel_and_report!();

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        Ok(Predicted::Values(RepresenterModel::predict(&model, x)?).into())
    }

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::One(self.expansion()))
    }

    fn support(&self) -> Option<&[usize]> {
        Some(self.expansion().support())
    }

    fn verify(&self, rows: &Training<'_>, settings: &Settings) -> Result<Option<Verification>> {
        let problem = representer(rows, &mut settings.clone())?;
        Ok(Some(problem.verify(self, rows.x, rows.values()?, rows.weights)?))
    }
}

impl Model for RepresenterClassifier<usize> {
    kernel_and_report!();

    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        let scores = wanted.scores.then(|| model.scores(x)).transpose()?;
        let predicted = match &scores {
            Some(scores) => Predicted::by_scores(scores),
            None => Predicted::Classes(RepresenterClassifier::predict(&model, x)?),
        };
        Ok(Outputs { scores, ..predicted.into() })
    }

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::Pairs(self.expansion(), self.labels().len()))
    }

    fn support(&self) -> Option<&[usize]> {
        Some(self.expansion().support())
    }

    fn verify(&self, rows: &Training<'_>, settings: &Settings) -> Result<Option<Verification>> {
        let (problem, weights) =
            (representer(rows, &mut settings.clone())?, rows.weights_by_class(settings)?);
        Ok(Some(problem.verify_labels(self, rows.x, &rows.labels()?.codes, Some(&weights))?))
    }
}
