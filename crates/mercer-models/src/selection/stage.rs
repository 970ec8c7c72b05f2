//! The points that have been scored on one rung, and how they rank.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use mercer_core::{Error, Result, require};
use mercer_gram::threads;

use super::grid::{Place, Reach};
use super::rungs::Rung;
use super::{Experiment, Misses, Search, Trial};
use crate::folds::rising;

/// A step beyond the grid must lower the loss by this share for another to be taken.
const WORTH_A_STEP: f64 = 0.005;
/// Under halving, what a slower fit must save for each step of effort: a share of the loss, plus a
/// share of the standard error of that saving.
const PRICE_OF_EFFORT: [f64; 2] = [0.003, 0.3];
/// Steps beyond these earn nothing more, so a place that is clearly worse never wins.
const MOST_STEPS: f64 = 4.0;
/// Up to this many rows, no fit is slow enough for that to matter.
const QUICK_ROWS: usize = 1000;
/// The most folds that are prepared at once.
const BATCH: usize = 8;
/// The held-out rows fall into this many parts, each scored by a point chosen on the others.
const PARTS: usize = 5;

pub(super) struct Stage<'a, E> {
    search: &'a Search,
    experiment: &'a E,
    rung: &'a Rung<'a>,
    /// The held-out rows, fold by fold.
    tests: Vec<usize>,
    /// The training rows of the first fold.
    pub rows: usize,
    scored: BTreeMap<Place, Misses>,
}

impl<'a, E: Experiment> Stage<'a, E> {
    pub fn new(search: &'a Search, experiment: &'a E, rung: &'a Rung<'a>) -> Self {
        let tests = rung.held_out.clone().flat_map(|fold| rung.split(fold).test).collect();
        let rows = rung.split(rung.held_out.start).train.len();
        Self { search, experiment, rung, tests, rows, scored: BTreeMap::new() }
    }

    /// Scores those of `places` that are new, which is this `span` of the whole search.
    pub fn score(&mut self, places: Vec<Place>, span: Range<f64>) -> Result<()> {
        let (Search { grid, context, .. }, quiet) = (self.search, &self.search.context.quiet());
        let is_beyond_the_grid = !self.scored.is_empty();
        let new = places.into_iter().filter(|place| self.is_worth_trying(place));
        let mut new = Vec::from_iter(BTreeSet::from_iter(new));
        self.scored.extend(new.iter().map(|place| (place.clone(), Ok(Vec::new()))));
        let (done, total) = (AtomicUsize::new(0), new.len() * self.rung.held_out.len());
        // A fit may store its kernel matrix, so no more run at once than the budget has room for.
        let room = (context.memory() / self.rows.max(1).saturating_pow(2) / 4).max(1);
        // Out there a fit may well prove too hard, and one fold is enough to learn that.
        let held_out = Vec::from_iter(self.rung.held_out.clone());
        let (scout, rest) = held_out.split_at(usize::from(is_beyond_the_grid && new.len() > 1));
        for batch in scout.chunks(1).chain(rest.chunks(room.min(BATCH))) {
            new.retain(|place| self.scored[place].is_ok());
            if new.is_empty() {
                break;
            }
            let prepare = |&fold: &usize| self.experiment.prepare(&self.rung.split(fold), quiet);
            let folds = threads::map(quiet, usize::MAX, batch, prepare)?;
            let paths = Vec::from_iter(new.chunk_by(|a, b| grid.share_a_path(a, b)));
            for paths in paths.chunks(room / folds.len()) {
                let outcomes = threads::map(quiet, usize::MAX, paths, |path| {
                    let outcomes = self.follow(&folds, path)?;
                    let fits = path.len() * folds.len();
                    let share = (done.fetch_add(fits, Ordering::Relaxed) + fits) as f64;
                    let share = share / total as f64 * (span.end - span.start);
                    context.progress("tuning", span.start + share).map(|()| outcomes)
                })?;
                for (path, folds) in paths.iter().zip(outcomes) {
                    folds.into_iter().for_each(|outcomes| self.record(path, outcomes));
                }
            }
        }
        for misses in self.scored.values().flatten() {
            require::one_per_row("misses", misses.len(), self.tests.len())?;
        }
        Ok(())
    }

    /// Scores the neighbours of the best place until it stays the best, or nearly.
    pub fn climb(&mut self, reach: Reach, done: f64) -> Result<()> {
        let mut best = self.ranked()?.swap_remove(0);
        loop {
            self.score(self.search.grid.neighbours(&best, reach), done..done)?;
            let before = std::mem::replace(&mut best, self.ranked()?.swap_remove(0));
            let [before, after] = [&before, &best].map(|place| self.loss(place, None));
            if !(after < before.map(|loss| loss * (1.0 - WORTH_A_STEP))) {
                return Ok(());
            }
        }
    }

    /// The places that have a score, best first; or the error of one, if none has.
    pub fn ranked(&self) -> Result<Vec<Place>> {
        let ranked = self.ranked_without(None);
        let unscored = || Error::Data("there are no held-out rows with weight to score".into());
        if ranked.is_empty() {
            return Err(self.failures().next().map_or_else(unscored, |(_, error)| error.clone()));
        }
        Ok(ranked)
    }

    /// The miss of `place` on each held-out row.
    pub fn misses(&self, place: &Place) -> impl Iterator<Item = (usize, f64)> {
        let misses = self.scored.get(place).into_iter().flatten().flatten();
        self.tests.iter().copied().zip(misses.copied())
    }

    /// The miss on each held-out row of the place that does best on the other parts. So no row
    /// helps to choose the setting that it scores, which would flatter the score.
    pub fn fair_misses(&self, best: &Place) -> Vec<(usize, f64)> {
        let of_part = |part: usize| {
            let chosen = self.ranked_without(Some(part)).into_iter().next();
            let misses = Vec::from_iter(self.misses(chosen.as_ref().unwrap_or(best)));
            misses.into_iter().filter(move |&(row, _)| self.part(row) == part)
        };
        (0..PARTS).flat_map(of_part).collect()
    }

    pub fn trials(&self) -> impl Iterator<Item = Trial> {
        self.scored.keys().filter_map(|place| {
            let (point, score) = (self.search.grid.point(place), self.score_of(place, None)?);
            Some(Trial { point, rows: self.rows, score })
        })
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Place, &Error)> {
        self.scored.iter().filter_map(|(place, misses)| Some((place, misses.as_ref().err()?)))
    }

    /// A place is not if it is scored already, or lies beyond one that was too hard to fit.
    fn is_worth_trying(&self, place: &Place) -> bool {
        let is_in_the_way = |(other, error): (&Place, &Error)| {
            matches!(error, Error::NotConverged(_))
                && self.search.grid.share_a_path(other, place)
                && other < place
        };
        !self.scored.contains_key(place) && !self.failures().any(is_in_the_way)
    }

    /// For each fold, the outcome at each place of `path`.
    fn follow(&self, folds: &[E::Fold], path: &[Place]) -> Result<Vec<Vec<Misses>>> {
        let points = Vec::from_iter(path.iter().map(|place| self.search.grid.point(place)));
        let outcomes = self.experiment.misses(folds, &points, &self.search.context.quiet());
        let outcomes = outcomes.unwrap_or_else(|error| vec![vec![Err(error); path.len()]]);
        let mut errors = outcomes.iter().flatten().filter_map(|misses| misses.as_ref().err());
        match errors.find(|error| matches!(error, Error::Cancelled | Error::Memory { .. })) {
            Some(fatal) => Err(fatal.clone()),
            None => Ok(outcomes),
        }
    }

    /// Adds one fold's outcomes along `path`.
    fn record(&mut self, path: &[Place], outcomes: Vec<Misses>) {
        for (place, outcome) in path.iter().zip(outcomes) {
            let Some(known) = self.scored.get_mut(place) else { continue };
            match (known.as_mut(), outcome) {
                (Ok(known), Ok(misses)) if misses.iter().all(|miss| miss.is_finite()) => {
                    known.extend(misses);
                }
                (Ok(_), Ok(_)) => {
                    *known = Err(Error::Numerical("a held-out prediction is not finite".into()));
                }
                (Ok(_), Err(error)) => *known = Err(error),
                (Err(_), _) => {}
            }
        }
    }

    /// Parts are whole folds where there are several, since those keep groups together.
    fn part(&self, row: usize) -> usize {
        (if self.rung.held_out.len() > 1 { self.rung.folds.of_rows()[row] } else { row }) % PARTS
    }

    fn score_of(&self, place: &Place, without: Option<usize>) -> Option<f64> {
        let misses = self.misses(place).filter(|&(row, _)| Some(self.part(row)) != without);
        Some(self.search.score(misses)).filter(|score| score.is_finite())
    }

    fn loss(&self, place: &Place, without: Option<usize>) -> Option<f64> {
        Some(self.search.chosen_metric().loss(self.score_of(place, without)?))
    }

    /// Roughly the standard error of the difference between the losses of two places.
    fn noise(&self, a: &Place, b: &Place) -> f64 {
        let differences = self.misses(a).zip(self.misses(b)).map(|(a, b)| a.1 - b.1);
        differences.fold(0.0, f64::hypot) / self.tests.len() as f64
    }

    /// Accuracies often tie, and then the middle of a good region is safer than its edge.
    fn ranked_without(&self, part: Option<usize>) -> Vec<Place> {
        let grid = &self.search.grid;
        let losses = self.scored.keys().filter_map(|place| Some((place, self.loss(place, part)?)));
        let losses = BTreeMap::from_iter(losses);
        let rows = self.rung.folds.of_rows().len();
        let leader = losses.iter().min_by(|a, b| a.1.total_cmp(b.1));
        let leader = leader.filter(|_| self.search.halving.is_some() && rows > QUICK_ROWS);
        let price = |place: &Place| {
            let Some((leader, loss)) = leader else { return 0.0 };
            let steps = grid.effort(place) as f64 - grid.effort(leader) as f64;
            let each = PRICE_OF_EFFORT[0] * loss + PRICE_OF_EFFORT[1] * self.noise(place, leader);
            steps.max(-MOST_STEPS) * each
        };
        let key = |(&place, &own): (&&Place, &f64)| {
            let near = grid.neighbours(place, Reach::Axes);
            let near = Vec::from_iter(near.iter().filter_map(|other| losses.get(other)));
            let around = (own + near.iter().copied().sum::<f64>()) / (1 + near.len()) as f64;
            (own + price(place), around, grid.remoteness(place), place.clone())
        };
        let mut keyed = Vec::from_iter(losses.iter().map(key));
        keyed.sort_by(rising);
        keyed.into_iter().map(|(.., place)| place).collect()
    }
}
