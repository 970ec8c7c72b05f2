//! A search over a grid that grows towards the best point.

use std::collections::BTreeMap;

use mercer_core::{Context, Error, Result};

use super::grid::{Grid, Reach};
use super::rungs::{MANY_CLASSES, Order, Rung};
use super::stage::Stage;
use super::{Axis, Folds, Halving, Metric, Split};
use crate::{Label, folds, input};

/// How many points go on to the last rung, and to any other.
const SURVIVORS: [usize; 2] = [2, 4];
/// Past this many rows, fits are too dear to explore every direction with.
const DEAR_ROWS: usize = 6000;

/// The settings of a search by cross-validation.
#[derive(Clone, Debug)]
pub struct Search {
    pub(super) folds: Folds,
    pub(super) grid: Grid,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) halving: Option<Halving>,
    pub(super) context: Context,
    metric: Option<Metric>,
    /// The rows of each class, if the targets are labels.
    classes: Option<Vec<Vec<usize>>>,
    warning: Option<String>,
}

/// One fit's [miss](Metric) on each test row, or why it has none.
pub type Misses = Result<Vec<f64>>;

/// Any way of fitting and predicting, for [`Search::run`]. Whatever is learned from the data, scaling
/// included, must be learned from a split's training rows alone.
pub trait Experiment: Sync {
    /// What all settings share of one split.
    type Fold: Send + Sync;

    /// Does the work that depends on the split but not on the settings.
    fn prepare(&self, split: &Split, context: &Context) -> Result<Self::Fold>;

    /// For each of `folds`, the outcome at each point of `path`. The points have one kernel and
    /// differ only along the last axis, so each fit can start from the one before.
    fn misses(
        &self,
        folds: &[Self::Fold],
        path: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Misses>>>;
}

/// What a [`Search`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    /// The name of each axis.
    pub axes: Vec<String>,
    /// What the scores are.
    pub metric: Metric,
    /// Every point that was scored, rung by rung.
    pub trials: Vec<Trial>,
    /// The points that could not be scored, each with the reason.
    pub failures: Vec<(Vec<f64>, Error)>,
    /// The best point: a value for each axis.
    pub best: Vec<f64>,
    /// Its own score. Having been chosen by this, it errs on the good side.
    pub best_score: f64,
    /// The score to expect on new rows: that of `held_out`.
    pub score: f64,
    /// By rising row, the miss of a model that was not fitted to that row, at the point that is best
    /// without that row's fold.
    pub held_out: Vec<(usize, f64)>,
    /// How many rows such a model was fitted to, in the first fold.
    pub fitted_rows: usize,
    /// Says so if a fold has to be fitted without some class.
    pub warning: Option<String>,
}

/// One point's score.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// A value for each axis.
    pub point: Vec<f64>,
    /// How many rows it was fitted to in the first fold. Only trials with as many are comparable.
    pub rows: usize,
    /// Its score over all the rows held out in its rung.
    pub score: f64,
}

impl Search {
    /// With no axes yet, which scores one setting.
    pub fn new(folds: Folds) -> Self {
        let (grid, weights, halving, context, metric, classes, warning) = Default::default();
        Self { folds, grid, weights, halving, context, metric, classes, warning }
    }

    /// Adds a setting of the kernel to search over. These come first in a point.
    #[must_use]
    pub fn kernel_axis(mut self, axis: Axis) -> Self {
        self.grid.axes.insert(self.grid.kernel_axes, axis);
        self.grid.kernel_axes += 1;
        self
    }

    /// Adds a setting of the model to search over. Put C or λ last, since the last axis is warm-started.
    #[must_use]
    pub fn axis(mut self, axis: Axis) -> Self {
        self.grid.axes.push(axis);
        self
    }

    /// What to optimise: by default accuracy for labels, and otherwise the RMSE.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// Says that the targets are these labels, so that samples keep rare classes. Only
    /// [`run`](Self::run) needs telling.
    pub fn labels<L: Label>(self, labels: &[L]) -> Result<Self> {
        let warning = self.folds.warning(labels)?;
        Ok(Self { classes: Some(folds::members(labels)?), warning, ..self })
    }

    /// A [weight](input::weights) for each row, in scores and in [`fit`](Self::fit)'s models.
    #[must_use]
    pub fn weights(self, weights: &[f64]) -> Self {
        Self { weights: Some(weights.to_vec()), ..self }
    }

    /// Scores the grid on a sample of the rows, and only the best points and their neighbours on
    /// three times as many, and so on. Of points that score almost alike it takes the quicker to fit.
    #[must_use]
    pub fn halving(self, halving: Halving) -> Self {
        Self { halving: Some(halving), ..self }
    }

    /// The threads, memory and monitor to use.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Searches. A point whose fit fails is passed over, and it is an error only if all do.
    pub fn run(&self, experiment: &impl Experiment) -> Result<Tuning> {
        let (rows, count) = (self.folds.of_rows().len(), self.folds.count());
        input::weights(self.weights.as_deref(), rows)?;
        let order = self.halving.map(|halving| {
            let classes = self.classes.clone().unwrap_or_else(|| vec![Vec::from_iter(0..rows)]);
            Order::new(classes, halving.seed)
        });
        let (mut rungs, rest) = match self.halving.zip(order.as_ref()) {
            Some((halving, order)) => halving.rungs(&self.folds, order),
            None => (vec![Rung::whole(&self.folds, 0..count)], Rung::whole(&self.folds, 0..0)),
        };
        if self.grid.is_one_point() {
            rungs.drain(..rungs.len() - 1);
        }
        let steps = rungs.len() + usize::from(!rest.held_out.is_empty());
        let done = |step: usize| step as f64 / steps as f64;

        let (mut places, mut trials, mut failures) =
            (self.grid.start()?, Vec::new(), BTreeMap::new());
        let (mut own, mut held_out, mut fitted_rows) = (Vec::new(), Vec::new(), 0);
        for (index, rung) in rungs.iter().enumerate() {
            let mut stage = Stage::new(self, experiment, rung);
            stage.score(places.clone(), done(index)..done(index + 1))?;
            self.recover(&mut stage, &places, done(index + 1))?;
            let reach = match index {
                0 => Reach::Diagonals,
                _ if stage.rows <= DEAR_ROWS && rung.classes() <= MANY_CLASSES => Reach::Axes,
                _ => Reach::Narrower,
            };
            stage.climb(reach, done(index + 1))?;
            places = stage.ranked()?;
            trials.extend(stage.trials());
            failures.extend(stage.failures().map(|(place, error)| (place.clone(), error.clone())));
            if index + 1 == rungs.len() {
                own.extend(stage.misses(&places[0]));
                (held_out, fitted_rows) = (stage.fair_misses(&places[0]), stage.rows);
            }
            places.truncate(SURVIVORS[usize::from(index + 2 < rungs.len())]);
        }

        let best = places.swap_remove(0);
        if !rest.held_out.is_empty() {
            let mut stage = Stage::new(self, experiment, &rest);
            stage.score(vec![best.clone()], done(rungs.len())..1.0)?;
            own.extend(stage.misses(&best));
            held_out.extend(stage.misses(&best));
        }
        held_out.sort_by_key(|&(row, _)| row);
        own.sort_by_key(|&(row, _)| row);
        Ok(Tuning {
            axes: self.grid.axes.iter().map(|axis| axis.name.clone()).collect(),
            metric: self.chosen_metric(),
            trials,
            failures: failures.into_iter().map(|(at, why)| (self.grid.point(&at), why)).collect(),
            best: self.grid.point(&best),
            best_score: self.score(own.into_iter()),
            score: self.score(held_out.iter().copied()),
            held_out,
            fitted_rows,
            warning: self.warning.clone(),
        })
    }

    /// Points that could be fitted to a sample may all be too hard on more rows. Then this steps
    /// back along the last axis until one is not.
    fn recover(
        &self,
        stage: &mut Stage<'_, impl Experiment>,
        places: &[Vec<usize>],
        done: f64,
    ) -> Result<()> {
        let mut place = places[0].clone();
        while stage.ranked().is_err() && self.grid.effort(&place) > 0 {
            place[self.grid.axes.len() - 1] -= 1;
            stage.score(vec![place.clone()], done..done)?;
        }
        Ok(())
    }

    pub(super) fn chosen_metric(&self) -> Metric {
        self.metric.unwrap_or(if self.classes.is_some() { Metric::Accuracy } else { Metric::Rmse })
    }

    pub(super) fn score(&self, misses: impl Iterator<Item = (usize, f64)>) -> f64 {
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        self.chosen_metric().score(misses.map(|(row, miss)| (miss, weight(row))))
    }
}
