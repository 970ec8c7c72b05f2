//! A search over a grid that grows towards the best point.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use mercer_core::{Context, Error, Result, require};
use mercer_gram::threads;

use super::rungs::Rungs;
use super::{Axis, Folds, Metric, Split};

/// A step beyond the grid must lower the loss by this share for another to be taken.
const WORTH_A_STEP: f64 = 0.002;
/// How many points go on to the last rung, and to any other.
const SURVIVORS: [usize; 2] = [3, 6];
/// Larger grids are refused.
const MOST_POINTS: usize = 100_000;

/// The settings of a search by cross-validation.
#[derive(Clone, Debug)]
pub struct Search {
    pub(super) folds: Folds,
    /// The kernel's, and then the model's.
    axes: Vec<Axis>,
    pub(super) kernel_axes: usize,
    pub(super) metric: Option<Metric>,
    pub(super) weights: Option<Vec<f64>>,
    halving: Option<u64>,
    pub(super) context: Context,
}

/// Any way of fitting and predicting, for [`Search::run`]. Whatever is learned from the data, scaling
/// included, must be learned from a split's training rows alone.
pub trait Experiment: Sync {
    /// What all settings share of one split.
    type Fold: Send + Sync;

    /// Does the work that depends on the split but not on the settings.
    fn prepare(&self, split: &Split, context: &Context) -> Result<Self::Fold>;

    /// For each of `folds`, and each point of `path`, the [miss](Metric) on each test row. The points
    /// have one kernel and differ only along the last axis, so each fit can start from the one before.
    fn misses(
        &self,
        folds: &[Self::Fold],
        path: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Vec<f64>>>>;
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
    /// The best point: a value for each axis.
    pub best: Vec<f64>,
    /// Its score over `held_out`. Having been chosen by it, this errs on the good side.
    pub score: f64,
    /// Its miss on each row that was held out, by rising row.
    pub held_out: Vec<(usize, f64)>,
    /// What the user should know.
    pub notes: Vec<String>,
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

/// A position on each axis.
type Place = Vec<usize>;

/// The places scored on one set of splits.
struct Rung<'a, E: Experiment> {
    search: &'a Search,
    experiment: &'a E,
    folds: Vec<E::Fold>,
    tests: Vec<usize>,
    rows: usize,
    /// Each place's score and misses, or why it has none.
    scored: BTreeMap<Place, Result<(f64, Vec<f64>)>>,
}

impl Search {
    /// With no axes yet, which scores one setting.
    pub fn new(folds: Folds) -> Self {
        Self {
            folds,
            axes: Vec::new(),
            kernel_axes: 0,
            metric: None,
            weights: None,
            halving: None,
            context: Context::default(),
        }
    }

    /// Adds a setting of the kernel to search over. These come first in a point.
    #[must_use]
    pub fn kernel_axis(mut self, axis: Axis) -> Self {
        self.axes.insert(self.kernel_axes, axis);
        Self { kernel_axes: self.kernel_axes + 1, ..self }
    }

    /// Adds a setting of the model to search over. Put C or λ last, since the last axis is warm-started.
    #[must_use]
    pub fn axis(mut self, axis: Axis) -> Self {
        self.axes.push(axis);
        self
    }

    /// What to optimise. By default [`fit`](Self::fit) takes the model's own metric, and
    /// [`run`](Self::run) the RMSE.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// A [weight](crate::input::weights) for each row, in scores and in [`fit`](Self::fit)'s models.
    #[must_use]
    pub fn weights(self, weights: &[f64]) -> Self {
        Self { weights: Some(weights.to_vec()), ..self }
    }

    /// On large data, scores the grid on a seeded sample of the rows, and only the best points on more.
    /// It also stops at as many folds as hold 3,000 rows to compare points, and 20,000 to score the best.
    #[must_use]
    pub fn halving(self, seed: u64) -> Self {
        Self { halving: Some(seed), ..self }
    }

    /// The threads, memory and monitor to use.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Searches. A point whose fit fails numerically is left out, with a note.
    pub fn run(&self, experiment: &impl Experiment) -> Result<Tuning> {
        crate::input::weights(self.weights.as_deref(), self.folds.of_rows().len())?;
        let rungs = self
            .halving
            .map_or_else(|| Rungs::whole(&self.folds), |seed| Rungs::halving(&self.folds, seed));
        let (mut places, last) = (self.first_grid()?, rungs.count() - 1);
        let is_fixed = self.axes.iter().all(|axis| axis.values.len() == 1);
        let (mut trials, mut notes, mut held_out) = (Vec::new(), Vec::new(), Vec::new());
        for index in if is_fixed { last } else { 0 }..=last {
            let mut rung = Rung::new(self, experiment, rungs.splits(index))?;
            let start = if is_fixed { 0.0 } else { index as f64 };
            let share =
                |done: f64| (start + done) / if is_fixed { 1.0 } else { rungs.count() as f64 };
            rung.score(places, &|done| self.context.progress("tuning", share(done)))?;
            // Fits on all of large data are too dear to explore with.
            if index < last || last == 0 {
                rung.climb(index == 0)?;
            }
            places = rung.ranked()?;
            trials.extend(rung.trials());
            notes.extend(rung.failure());
            held_out = rung.misses(&places[0]);
            places.truncate(SURVIVORS[usize::from(index + 1 < last)]);
        }

        let best = places.swap_remove(0);
        let mut rest = Rung::new(self, experiment, rungs.remaining())?;
        if !rest.folds.is_empty() {
            rest.score(vec![best.clone()], &|_| self.context.checkpoint())?;
            held_out.extend(rest.misses(&rest.ranked()?[0]));
        }
        held_out.sort_by_key(|&(row, _)| row);
        let (axes, score) = (
            self.axes.iter().map(|axis| axis.name.clone()).collect(),
            self.score(held_out.iter().copied()),
        );
        Ok(Tuning {
            axes,
            metric: self.chosen_metric(),
            trials,
            best: self.point(&best),
            score,
            held_out,
            notes,
        })
    }

    fn first_grid(&self) -> Result<Vec<Place>> {
        self.axes.iter().try_for_each(Axis::check)?;
        let size =
            self.axes.iter().fold(1usize, |size, axis| size.saturating_mul(axis.first.len()));
        require::that("the number of points", size, size <= MOST_POINTS, "at most 100,000")?;
        Ok(product(self.axes.iter().map(|axis| axis.first.clone())))
    }

    fn point(&self, place: &[usize]) -> Vec<f64> {
        self.axes.iter().zip(place).map(|(axis, &at)| axis.values[at]).collect()
    }

    fn chosen_metric(&self) -> Metric {
        self.metric.unwrap_or(Metric::Rmse)
    }

    fn score(&self, misses: impl Iterator<Item = (usize, f64)>) -> f64 {
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        self.chosen_metric().score(misses.map(|(row, miss)| (miss, weight(row))))
    }

    /// The places one step from `place` along an axis, and with `diagonals` along two at once.
    fn neighbours(&self, place: &[usize], diagonals: bool) -> Vec<Place> {
        let near =
            |(axis, &at): (&Axis, &usize)| at.saturating_sub(1)..axis.values.len().min(at + 2);
        let steps = |other: &Place| other.iter().zip(place).filter(|(a, b)| a != b).count();
        let mut near = product(self.axes.iter().zip(place).map(near));
        near.retain(|other| (1..=1 + usize::from(diagonals)).contains(&steps(other)));
        near
    }
}

impl<'a, E: Experiment> Rung<'a, E> {
    fn new(
        search: &'a Search,
        experiment: &'a E,
        splits: impl Iterator<Item = Split>,
    ) -> Result<Self> {
        let (splits, quiet) = (Vec::from_iter(splits), search.context.quiet());
        let folds =
            threads::map(&quiet, usize::MAX, &splits, |split| experiment.prepare(split, &quiet))?;
        let rows = splits.first().map_or(0, |split| split.train.len());
        let tests = splits.into_iter().flat_map(|split| split.test).collect();
        Ok(Self { search, experiment, folds, tests, rows, scored: BTreeMap::new() })
    }

    /// Scores those of `places` that are new, and tells `progress` the share that is done.
    fn score(
        &mut self,
        places: Vec<Place>,
        progress: &(dyn Fn(f64) -> Result<()> + Sync),
    ) -> Result<()> {
        let new: BTreeSet<Place> =
            places.into_iter().filter(|place| !self.scored.contains_key(place)).collect();
        let new = Vec::from_iter(new);
        let outer = self.search.axes.len().saturating_sub(1).max(self.search.kernel_axes);
        let paths = Vec::from_iter(new.chunk_by(|a, b| a[..outer] == b[..outer]));
        // A fit may store its kernel matrix, so no more run at once than the budget has room for.
        let (context, done) = (&self.search.context, AtomicUsize::new(0));
        let room = (context.memory() / self.rows.saturating_pow(2).saturating_mul(4).max(1)).max(1);
        for paths in paths.chunks((room / self.folds.len()).max(1)) {
            let scored = threads::map(context, usize::MAX, paths, |path| {
                let scored = self.follow(path, room)?;
                progress(
                    (done.fetch_add(path.len(), Ordering::Relaxed) + path.len()) as f64
                        / new.len() as f64,
                )?;
                Ok(path.iter().cloned().zip(scored))
            })?;
            self.scored.extend(scored.into_iter().flatten());
        }
        Ok(())
    }

    /// The outcome at each place of `path`, fitting up to `room` folds at once.
    fn follow(&self, path: &[Place], room: usize) -> Result<Vec<Result<(f64, Vec<f64>)>>> {
        let points = Vec::from_iter(path.iter().map(|place| self.search.point(place)));
        let quiet = self.search.context.quiet();
        let by_fold =
            self.folds.chunks(room).map(|folds| self.experiment.misses(folds, &points, &quiet));
        match by_fold.collect::<Result<Vec<_>>>() {
            Ok(by_fold) => (0..path.len())
                .map(|at| {
                    let misses = by_fold.iter().flatten().filter_map(|fold| fold.get(at)).flatten();
                    let misses = Vec::from_iter(misses.copied());
                    require::one_per_row("misses", misses.len(), self.tests.len())?;
                    let score =
                        self.search.score(self.tests.iter().copied().zip(misses.iter().copied()));
                    let undefined =
                        || Error::Numerical("the held-out score is not a finite number".into());
                    Ok(score.is_finite().then_some((score, misses)).ok_or_else(undefined))
                })
                .collect(),
            Err(error @ (Error::Numerical(_) | Error::NotConverged(_))) if path.len() == 1 => {
                Ok(vec![Err(error)])
            }
            Err(Error::Numerical(_) | Error::NotConverged(_)) => Ok(path
                .chunks(1)
                .map(|alone| self.follow(alone, room))
                .collect::<Result<Vec<_>>>()?
                .concat()),
            Err(error) => Err(error),
        }
    }

    /// Scores the neighbours of the best place until it stays the best, or nearly.
    fn climb(&mut self, diagonals: bool) -> Result<()> {
        let (search, mut best) = (self.search, self.ranked()?.swap_remove(0));
        loop {
            let before = self.loss(&best);
            self.score(search.neighbours(&best, diagonals), &|_| search.context.checkpoint())?;
            best = self.ranked()?.swap_remove(0);
            if !(self.loss(&best) < before.map(|loss| loss * (1.0 - WORTH_A_STEP))) {
                return Ok(());
            }
        }
    }

    fn loss(&self, place: &Place) -> Option<f64> {
        let (score, _) = self.scored.get(place)?.as_ref().ok()?;
        Some(self.search.chosen_metric().loss(*score))
    }

    /// The places that have a score, best first; or the error of one, if none has. Accuracies often
    /// tie, and then the middle of a good region is safer than its edge.
    fn ranked(&self) -> Result<Vec<Place>> {
        let key = |place: &Place| {
            let own = self.loss(place)?;
            let near = self.search.neighbours(place, false);
            let near =
                Vec::from_iter(near.iter().filter_map(|other| self.loss(other)).chain([own]));
            let offset = |(axis, at): (&Axis, &usize)| {
                (2 * at + 1).abs_diff(axis.first.start + axis.first.end)
            };
            let from_start: usize = self.search.axes.iter().zip(place).map(offset).sum();
            Some((
                [own, near.iter().sum::<f64>() / near.len() as f64, from_start as f64],
                place.clone(),
            ))
        };
        let mut keyed = Vec::from_iter(self.scored.keys().filter_map(key));
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        match self.errors().next() {
            Some(error) if keyed.is_empty() => Err(error.clone()),
            _ => Ok(keyed.into_iter().map(|(_, place)| place).collect()),
        }
    }

    fn errors(&self) -> impl Iterator<Item = &Error> {
        self.scored.values().filter_map(|outcome| outcome.as_ref().err())
    }

    fn failure(&self) -> Option<String> {
        let (first, count) = (self.errors().next()?, self.errors().count());
        Some(format!("{count} of {} settings could not be scored: {first}", self.scored.len()))
    }

    fn trials(&self) -> impl Iterator<Item = Trial> {
        self.scored.iter().filter_map(|(place, outcome)| {
            Some(Trial {
                point: self.search.point(place),
                rows: self.rows,
                score: outcome.as_ref().ok()?.0,
            })
        })
    }

    fn misses(&self, place: &Place) -> Vec<(usize, f64)> {
        let misses = self.scored.get(place).into_iter().flatten().flat_map(|(_, misses)| misses);
        self.tests.iter().copied().zip(misses.copied()).collect()
    }
}

/// Every choice of one position from each range.
fn product(ranges: impl Iterator<Item = std::ops::Range<usize>>) -> Vec<Place> {
    ranges.fold(vec![Vec::new()], |places, range| {
        places
            .iter()
            .flat_map(|place| range.clone().map(move |at| [place, &[at][..]].concat()))
            .collect()
    })
}
