//! Successive halving: many settings on few rows, then few settings on many.

use std::cmp::Reverse;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Folds, Split};
use crate::folds::{owners, rising};

/// Each rung fits this many times the rows of the one before.
const GROWTH: usize = 3;
/// The fewest rows worth fitting in the first of two rungs, and in the first of more.
const FEWEST_ROWS: [usize; 2] = [300, 700];
/// Enough held-out rows to tell settings apart.
const TO_COMPARE: usize = 3000;
/// The most folds on an early rung.
const EARLY_FOLDS: usize = 5;
/// An early rung has room for a class in this many rows, and keeps the largest classes.
const ROWS_TO_A_CLASS: usize = 25;
/// Past this many classes, the pairs of them make a fit dear however few its rows.
pub(super) const MANY_CLASSES: usize = 50;
/// A sample takes this many rows of each class before it takes any in proportion.
const OF_EACH_CLASS: usize = 3;

/// How a [`Search`](super::Search) saves work on large data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halving {
    /// Draws the samples.
    pub seed: u64,
    /// The most rows that a fit may have, even on the last rung. By default there is no limit.
    pub fitted_rows: usize,
    /// The winner is scored on as many folds as hold this many rows. By default, on all.
    pub scored_rows: usize,
}

/// Which rows one stage of a search fits and scores.
#[derive(Clone)]
pub(super) struct Rung<'a> {
    pub folds: Folds,
    /// Those that are held out in turn.
    pub held_out: std::ops::Range<usize>,
    sample: Option<Sample<'a>>,
}

#[derive(Clone, Copy)]
struct Sample<'a> {
    order: &'a Order,
    train: usize,
    test: usize,
    classes: usize,
}

/// Seeded orders of the rows. A sample takes the first, so it includes any smaller sample.
pub(super) struct Order {
    /// Each row's rank, with every class in proportion.
    stratified: Vec<f64>,
    /// Each row's rank by chance alone.
    shuffled: Vec<f64>,
    /// Each row's class, numbered from the largest.
    class: Vec<usize>,
    classes: usize,
}

impl Default for Halving {
    fn default() -> Self {
        Self { seed: 0, fitted_rows: usize::MAX, scored_rows: usize::MAX }
    }
}

impl Halving {
    /// The rungs that compare settings, and the further folds that score only the winner.
    pub(super) fn rungs<'a>(&self, folds: &Folds, order: &'a Order) -> (Vec<Rung<'a>>, Rung<'a>) {
        let rows = folds.of_rows().len();
        let rung = |folds: &Folds, train: usize, held: usize, classes: usize| Rung {
            folds: folds.clone(),
            held_out: 0..holding(folds, held.min(TO_COMPARE)),
            sample: Some(Sample { order, train, test: held.saturating_mul(2), classes }),
        };
        let mut last = rung(folds, self.fitted_rows.max(1), self.scored_rows.max(1), usize::MAX);
        if order.classes > MANY_CLASSES {
            last.held_out.end = last.held_out.end.min(folds.count().div_ceil(EARLY_FOLDS));
        }
        let further = last.held_out.end..holding(folds, self.scored_rows);
        let (mut rungs, rest) = (vec![last.clone()], Rung { held_out: further, ..last });
        let mut size = (rows - rows / folds.count()).min(self.fitted_rows) / GROWTH;
        while size >= FEWEST_ROWS[usize::from(rungs.len() > 1)] {
            let classes = size / ROWS_TO_A_CLASS;
            rungs.insert(0, rung(&folds.merged(EARLY_FOLDS), size, TO_COMPARE, classes));
            size /= GROWTH;
        }
        if rungs.len() == 1 && order.classes > MANY_CLASSES {
            let few = rung(&folds.merged(EARLY_FOLDS), rows, TO_COMPARE, MANY_CLASSES / 2);
            rungs.insert(0, few);
        }
        (rungs, rest)
    }
}

impl Rung<'_> {
    /// All the rows of these folds.
    pub fn whole(folds: &Folds, held_out: std::ops::Range<usize>) -> Self {
        Self { folds: folds.clone(), held_out, sample: None }
    }

    /// The most classes that a fit has.
    pub fn classes(&self) -> usize {
        self.sample.map_or(0, |sample| sample.classes.min(sample.order.classes))
    }

    pub fn split(&self, fold: usize) -> Split {
        let split = self.folds.split(fold);
        let Some(Sample { order, train, test, classes }) = self.sample else { return split };
        Split {
            train: order.first(split.train, train, classes, &order.stratified, OF_EACH_CLASS),
            test: order.first(split.test, test, classes, &order.shuffled, 0),
        }
    }
}

impl Order {
    /// From the rows of each class, which together are all the rows.
    pub fn new(mut classes: Vec<Vec<usize>>, seed: u64) -> Self {
        classes.sort_by_key(|rows| Reverse(rows.len()));
        let class = owners(&classes);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // The folds may have been drawn from the same seed.
        random.set_stream(1);
        let mut shuffled = Vec::from_iter((0..class.len()).map(|rank| rank as f64));
        shuffled.shuffle(&mut random);
        let mut stratified = vec![0.0; class.len()];
        for rows in &mut classes {
            rows.sort_by(|&a, &b| rising(&shuffled[a], &shuffled[b]));
            for (turn, &row) in rows.iter().enumerate() {
                stratified[row] = (turn as f64 + 0.5) / rows.len() as f64;
            }
        }
        Self { stratified, shuffled, class, classes: classes.len() }
    }

    /// The first `count` by rank of the `rows` that are in the largest `classes`, rising. Up to
    /// `of_each` of every class go ahead of the rest.
    fn first(
        &self,
        mut rows: Vec<usize>,
        count: usize,
        classes: usize,
        ranks: &[f64],
        of_each: usize,
    ) -> Vec<usize> {
        rows.retain(|&row| self.class[row] < classes);
        if rows.len() <= count {
            return rows;
        }
        rows.sort_by(|&a, &b| rising(&ranks[a], &ranks[b]));
        let mut seen = vec![0; self.classes];
        let is_ahead = |&row: &usize| {
            seen[self.class[row]] += 1;
            seen[self.class[row]] <= of_each
        };
        let (mut rows, rest): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_ahead);
        rows.extend(rest);
        rows.truncate(count);
        rows.sort_unstable();
        rows
    }
}

/// How many of the first folds it takes to hold `wanted` rows.
fn holding(folds: &Folds, wanted: usize) -> usize {
    let mut sizes = vec![0; folds.count()];
    folds.of_rows().iter().for_each(|&fold| sizes[fold] += 1);
    let before = sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
    before.take_while(|&before| before < wanted).count()
}
