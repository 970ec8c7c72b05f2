//! The stages of successive halving: many settings on few rows, then few settings on many.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Folds, Split};

/// Each rung fits this many times the rows of the one before.
const GROWTH: usize = 3;
/// The fewest rows worth fitting in the first rung, and in a first rung of more than two.
const FEWEST_ROWS: [usize; 2] = [400, 1200];
/// Enough held-out rows to tell settings apart.
const TO_COMPARE: usize = 3000;
/// Enough held-out rows for the winner's score and intervals.
const TO_SCORE: usize = 20_000;

/// Which rows each stage of a search fits and scores.
pub(super) struct Rungs<'a> {
    folds: &'a Folds,
    /// Each row's place in a seeded order. A rung takes the first, so its rows include the last rung's.
    ranks: Vec<usize>,
    /// The training rows of each rung but the last, which takes all.
    sizes: Vec<usize>,
    /// The folds that settings are compared on, and those that the winner is scored on.
    compared: usize,
    scored: usize,
}

impl<'a> Rungs<'a> {
    /// One rung, on every fold.
    pub fn whole(folds: &'a Folds) -> Self {
        let count = folds.count();
        Self { folds, ranks: Vec::new(), sizes: Vec::new(), compared: count, scored: count }
    }

    pub fn halving(folds: &'a Folds, seed: u64) -> Self {
        let rows = folds.of_rows().len();
        let mut ranks = Vec::from_iter(0..rows);
        ranks.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let (mut sizes, mut size) = (Vec::new(), (rows - rows / folds.count()) / GROWTH);
        while size >= FEWEST_ROWS[sizes.len().min(1)] {
            sizes.insert(0, size);
            size /= GROWTH;
        }
        let mut held = vec![0; folds.count()];
        folds.of_rows().iter().for_each(|&fold| held[fold] += 1);
        let holding = |wanted: usize| {
            let before =
                held.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
            before.take_while(|&before| before < wanted).count()
        };
        Self { folds, ranks, sizes, compared: holding(TO_COMPARE), scored: holding(TO_SCORE) }
    }

    pub fn count(&self) -> usize {
        self.sizes.len() + 1
    }

    /// The splits that settings are compared on in `rung`.
    pub fn splits(&self, rung: usize) -> impl Iterator<Item = Split> {
        (0..self.compared).map(move |fold| {
            let Split { train, test } = self.folds.split(fold);
            match self.sizes.get(rung) {
                Some(&size) => {
                    Split { train: self.first(train, size), test: self.first(test, 2 * TO_COMPARE) }
                }
                None => Split { train, test },
            }
        })
    }

    /// The further splits that only the winner is scored on.
    pub fn remaining(&self) -> impl Iterator<Item = Split> {
        (self.compared..self.scored).map(|fold| self.folds.split(fold))
    }

    fn first(&self, mut rows: Vec<usize>, count: usize) -> Vec<usize> {
        rows.sort_by_key(|&row| self.ranks[row]);
        rows.truncate(count);
        rows.sort_unstable();
        rows
    }
}
