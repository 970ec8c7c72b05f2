//! Choosing the settings that the user left open, and scoring them, by cross-validation.

mod space;
mod trials;
mod validation;

use std::str::FromStr;

use mercer_core::{Context, require};
use mercer_kernels::{AnyKernel, Linear};
use mercer_models::selection::{Conformal, Folds, Halving, Metric, Search, Tuning};

use self::space::{Scales, Space};
use self::trials::Trials;
pub use self::validation::{Grid, Scores, Trial, Validation};
use crate::error::counted;
use crate::kinds::{Kind, Settings};
use crate::{Dataset, Error, FitOptions, Preprocessor, Result, Target, Task, limits};

const FOLDS: usize = 5;
/// With fewer rows than this, a choice among settings is a choice by chance.
const FEWEST_ROWS: usize = 10;
/// Enough held-out rows for a score, for one over many classes, and for intervals alone.
const SCORED_ROWS: [usize; 3] = [6000, 1000, 2000];
/// Past this, the pairs of classes make each further fold about as dear as the fit itself.
const MANY_CLASSES: usize = 100;
/// For intervals alone, a fit to a fold has at most this many rows, or a fifth of all.
const CALIBRATION_ROWS: usize = 1000;

/// How many folds to cross-validate on. As text: a number, or `loo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldCount {
    /// This many.
    Of(usize),
    /// One for each row, or for each group.
    LeaveOneOut,
}

/// The outcome of [`tune`].
#[derive(Debug)]
pub struct Tuned {
    /// The options, with the chosen settings filled in.
    pub options: FitOptions,
    /// What cross-validation found, if there was any.
    pub validation: Option<Validation>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// Tunes what `options` leave open, as [`Pipeline::fit`](crate::Pipeline::fit) does before it
/// [trains](crate::Pipeline::train).
///
/// Without tuning, a regressor is still cross-validated on a small sample, which gives it intervals.
pub fn tune(
    kind: &'static Kind,
    dataset: &Dataset,
    options: &FitOptions,
    ctx: &Context,
) -> Result<Tuned> {
    let mut tuned = Tuned { options: options.clone(), validation: None, notes: Vec::new() };
    let (task, is_asked) = (dataset.schema().task, options.folds.is_some());
    if task == Task::Describe && is_asked {
        return Err(Error::Usage(format!("--folds needs a target, which {} has not", kind.name)));
    }
    let mut tunes = task != Task::Describe && !options.columns.raw && !options.no_tune;
    if tunes && !is_asked && dataset.len() < FEWEST_ROWS {
        tuned.notes.push(format!("{} are too few to tune on", counted(dataset.len(), "row")));
        tunes = false;
    }
    let needs_intervals = task == Task::Regress && !kind.tunable.has_intervals && dataset.len() > 1;
    if !(tunes || is_asked || needs_intervals) {
        return Ok(tuned);
    }

    let preprocessor = Preprocessor::fit(dataset, options)?;
    let examples = preprocessor.examples(dataset, ctx)?;
    let weights = &examples
        .training(&preprocessor, &AnyKernel::new(&Linear), options.seed, ctx)
        .weights_by_class(&options.settings)?;
    let scales = Scales { examples: &examples, weights, unit: preprocessor.target.unit() };
    let space = match tunes {
        true => Space::new((kind.tunable.knobs)(&options.settings), options, &scales, ctx)?,
        false => Space::default(),
    };
    let targets = &match (&examples.y, dataset.target()) {
        (Target::Labels(labels), _) => labels.codes.iter().map(|&code| code as f64).collect(),
        (_, Target::Values(values)) if options.log_target => {
            values.iter().map(|y| y.ln()).collect()
        }
        (_, Target::Values(values)) => values.clone(),
        _ => Vec::new(),
    };
    drop(examples);

    let settings = Settings { class_weight: None, probability: false, ..options.settings.clone() };
    let (metric, rough) = (metric(task, &settings), &FitOptions { settings, ..options.clone() });
    let trials = Trials { kind, dataset, options: rough, space: &space, metric, targets, weights };
    let (folds, halving) = (folds(dataset, options)?, halving(kind, dataset, is_asked, tunes));
    let mut search =
        Search::new(folds.clone()).metric(metric).weights(weights).context(ctx.clone());
    search = search.halving(Halving { seed: options.seed, ..halving });
    if let Target::Labels(labels) = dataset.target() {
        search =
            search.labels(&Vec::from_iter(labels.codes.iter().map(|&at| &labels.classes[at])))?;
    }

    // What stops a fit to a fold nearly always stops the fit to all rows, which can say more.
    let mut found = space.spanning(search.clone()).run(&trials);
    match &found {
        Ok(tuning) => tuned.options = space.at(&tuning.best, options)?,
        Err(mercer_core::Error::Cancelled) => {}
        Err(_) if space.is_empty() => {}
        Err(cause) => {
            tuned.notes.push(format!("tuning failed, so the defaults are used: {cause}"));
            found = search.run(&Trials { space: &Space::default(), ..trials });
        }
    }
    match found {
        Ok(tuning) => {
            let validation = validation(&tuning, &trials, options, &folds)?;
            if tunes || is_asked {
                tuned.notes.extend(notes(&tuning, &validation.scores));
            }
            tuned.validation = Some(validation);
        }
        Err(cause @ mercer_core::Error::Cancelled) => return Err(cause.into()),
        Err(cause) => tuned.notes.push(format!("cross-validation failed: {cause}")),
    }
    Ok(tuned)
}

impl FromStr for FoldCount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(count @ 2..) => Ok(Self::Of(count)),
            _ if text == "loo" => Ok(Self::LeaveOneOut),
            _ => Err(Error::Usage("expected a number from 2, or loo to leave one out".into())),
        }
    }
}

fn metric(task: Task, settings: &Settings) -> Metric {
    match (task, settings.loss.as_deref()) {
        (Task::Classify, _) => Metric::Accuracy,
        (_, Some("quantile")) => Metric::Pinball(settings.quantile.unwrap_or(0.5)),
        _ => Metric::Rmse,
    }
}

fn folds(dataset: &Dataset, options: &FitOptions) -> Result<Folds> {
    let (most, things) = match dataset.groups() {
        Some(groups) => (groups.occurring(|_| 1.0).count(), "groups"),
        None => (dataset.len(), "rows"),
    };
    let count = match options.folds {
        Some(FoldCount::Of(count)) => count,
        Some(FoldCount::LeaveOneOut) => most,
        None => FOLDS.min(most),
    };
    if most < count.max(2) {
        let count = count.max(2);
        return Err(dataset
            .file()
            .error(format!("{count} folds need {count} {things}, not {most}")));
    }
    let limit = format!("at most {}", limits::FOLDS);
    require::that("the number of folds", count, count <= limits::FOLDS, &limit)?;
    let classes = match dataset.target() {
        Target::Labels(labels) => &labels.codes,
        _ => &vec![0; dataset.len()],
    };
    Ok(match dataset.groups() {
        Some(groups) => Folds::grouped_and_stratified(&groups.codes, classes, count, options.seed),
        None => Folds::stratified(classes, count, options.seed),
    }?)
}

/// Whoever asks for folds gets all the rows of all of them.
fn halving(kind: &Kind, dataset: &Dataset, is_asked: bool, tunes: bool) -> Halving {
    let rows = dataset.len();
    let has_many_classes =
        matches!(dataset.target(), Target::Labels(labels) if labels.classes.len() > MANY_CLASSES);
    let (fitted_rows, scored_rows) = match (is_asked, tunes) {
        (true, _) => return Halving::default(),
        (false, true) => {
            (kind.tunable.rows.max(rows / 4), SCORED_ROWS[usize::from(has_many_classes)])
        }
        (false, false) => (CALIBRATION_ROWS.max(rows / 5), SCORED_ROWS[2]),
    };
    Halving { fitted_rows, scored_rows, ..Halving::default() }
}

fn validation(
    tuning: &Tuning,
    &Trials { metric, targets, weights, .. }: &Trials<'_>,
    options: &FitOptions,
    folds: &Folds,
) -> Result<Validation> {
    let Tuning { held_out, fitted_rows, score, .. } = tuning;
    let name = match metric {
        Metric::Accuracy if options.settings.class_weight.is_some() => "weighted accuracy".into(),
        _ if options.log_target => format!("{} of log", metric.name()),
        _ => metric.name().into(),
    };
    let scores = Scores {
        metric: name,
        score: *score,
        baseline: metric.baseline(held_out.iter().map(|&(row, _)| (targets[row], weights[row]))),
        folds: folds.count(),
        scored_rows: held_out.len(),
        fitted_rows: *fitted_rows,
        sampled: held_out.len() < targets.len() || *fitted_rows < folds.split(0).train.len(),
    };
    let trials = tuning.trials.iter().filter(|trial| !trial.point.is_empty());
    let trials = trials.map(|it| Trial { point: it.point.clone(), rows: it.rows, score: it.score });
    let grid =
        Grid { axes: tuning.axes.clone(), best: tuning.best.clone(), trials: trials.collect() };
    let misses = Vec::from_iter(held_out.iter().map(|&(_, miss)| miss));
    let misses = (metric != Metric::Accuracy).then(|| Conformal::new(&misses)).transpose()?;
    Ok(Validation { scores, grid, misses })
}

fn notes(tuning: &Tuning, scores: &Scores) -> Vec<String> {
    let mut notes = Vec::from_iter(tuning.warning.clone());
    let is_slow = |cause: &mercer_core::Error| matches!(cause, mercer_core::Error::NotConverged(_));
    let (slow, failed): (Vec<_>, Vec<_>) = tuning.failures.iter().partition(|it| is_slow(&it.1));
    let passed_over = |count: usize| format!("tuning passed over {}", counted(count, "setting"));
    if !slow.is_empty() {
        notes.push(format!("{} that took too many steps to fit", passed_over(slow.len())));
    }
    if let Some((_, cause)) = failed.first() {
        notes.push(format!("{} that could not be fitted: {cause}", passed_over(failed.len())));
    }
    if tuning.metric.loss(scores.score) >= tuning.metric.loss(scores.baseline) {
        notes.push("on held-out rows the model does no better than a constant".into());
    }
    notes
}
