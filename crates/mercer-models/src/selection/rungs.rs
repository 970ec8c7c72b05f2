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
    /// Each row's rank, with every class in proportion and none left out.
    stratified: Vec<f64>,
    /// Each row's rank by chance alone.
    shuffled: Vec<f64>,
    /// Each row's class, numbered from the largest.
    class: Vec<usize>,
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
        let last = rung(folds, self.fitted_rows.max(1), self.scored_rows.max(1), usize::MAX);
        let further = last.held_out.end..holding(folds, self.scored_rows);
        let (mut rungs, rest) = (vec![last.clone()], Rung { held_out: further, ..last });
        let mut size = (rows - rows / folds.count()).min(self.fitted_rows) / GROWTH;
        while size >= FEWEST_ROWS[usize::from(rungs.len() > 1)] {
            let classes = size / ROWS_TO_A_CLASS;
            rungs.insert(0, rung(&folds.merged(EARLY_FOLDS), size, TO_COMPARE, classes));
            size /= GROWTH;
        }
        (rungs, rest)
    }
}

impl Rung<'_> {
    /// All the rows of these folds.
    pub fn whole(folds: &Folds, held_out: std::ops::Range<usize>) -> Self {
        Self { folds: folds.clone(), held_out, sample: None }
    }

    pub fn split(&self, fold: usize) -> Split {
        let split = self.folds.split(fold);
        let Some(Sample { order, train, test, classes }) = self.sample else { return split };
        let first = |mut rows: Vec<usize>, count: usize, ranks: &[f64]| {
            rows.retain(|&row| order.class[row] < classes);
            if rows.len() > count {
                rows.sort_by(|&a, &b| rising(&ranks[a], &ranks[b]));
                rows.truncate(count);
                rows.sort_unstable();
            }
            rows
        };
        Split {
            train: first(split.train, train, &order.stratified),
            test: first(split.test, test, &order.shuffled),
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
                let ahead = turn as f64 - OF_EACH_CLASS as f64;
                stratified[row] = if ahead < 0.0 { ahead } else { turn as f64 / rows.len() as f64 };
            }
        }
        Self { stratified, shuffled, class }
    }
}

/// How many of the first folds it takes to hold `wanted` rows.
fn holding(folds: &Folds, wanted: usize) -> usize {
    let mut sizes = vec![0; folds.count()];
    folds.of_rows().iter().for_each(|&fold| sizes[fold] += 1);
    let before = sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
    before.take_while(|&before| before < wanted).count()
}
