//! Seeded divisions of rows into folds.

use std::cmp::{Ordering, Reverse};

use mercer_core::{Error, Result, require};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::Label;

/// A division of rows into folds, each of which is held out in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    of_row: Vec<usize>,
    count: usize,
}

/// The rows to fit and the rows to score, each rising.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to fit.
    pub train: Vec<usize>,
    /// The rows to score.
    pub test: Vec<usize>,
}

impl Folds {
    /// `count` folds of nearly equal size.
    pub fn shuffled(rows: usize, count: usize, seed: u64) -> Result<Self> {
        Self::stratified(&vec![(); rows], count, seed)
    }

    /// `count` folds that each have nearly the same share of every label.
    pub fn stratified<L: Label>(labels: &[L], count: usize, seed: u64) -> Result<Self> {
        check_count(count, labels.len(), "rows")?;
        let classes = members(labels)?;
        let hands = stratified(&Vec::from_iter(classes.iter().map(Vec::len)), count, seed);
        let mut of_row = vec![0; labels.len()];
        classes.concat().into_iter().zip(hands.concat()).for_each(|(row, fold)| of_row[row] = fold);
        Ok(Self { of_row, count })
    }

    /// `count` folds that keep the rows of each group together, such as those of one patient.
    pub fn grouped<G: Label>(groups: &[G], count: usize, seed: u64) -> Result<Self> {
        let mut groups = members(groups)?;
        check_count(count, groups.len(), "groups")?;
        groups.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        // Large groups are dealt first, each to the smallest fold, so that small ones even them out.
        groups.sort_by_key(|rows| Reverse(rows.len()));
        let (mut of_row, mut sizes) = (vec![0; groups.iter().map(Vec::len).sum()], vec![0; count]);
        for rows in groups {
            let fold = (0..count).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
            sizes[fold] += rows.len();
            rows.into_iter().for_each(|row| of_row[row] = fold);
        }
        Ok(Self { of_row, count })
    }

    /// A fold for each row.
    pub fn leave_one_out(rows: usize) -> Result<Self> {
        Self::given(&Vec::from_iter(0..rows))
    }

    /// A fold for each distinct value of `folds`, which has one for each row.
    pub fn given<F: Label>(folds: &[F]) -> Result<Self> {
        let (members, mut of_row) = (members(folds)?, vec![0; folds.len()]);
        for (fold, rows) in members.iter().enumerate() {
            rows.iter().for_each(|&row| of_row[row] = fold);
        }
        Ok(Self { of_row, count: check_count(members.len(), folds.len(), "rows")? })
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The fold of each row.
    pub fn of_rows(&self) -> &[usize] {
        &self.of_row
    }

    /// The split that holds out `fold`.
    pub fn split(&self, fold: usize) -> Split {
        let (test, train) = (0..self.of_row.len()).partition(|&row| self.of_row[row] == fold);
        Split { train, test }
    }

    /// A warning for each label whose rows are all in one fold, which is then fitted without it.
    pub fn warnings<L: Label>(&self, labels: &[L]) -> Result<Vec<String>> {
        require::one_per_row("labels", labels.len(), self.of_row.len())?;
        let is_confined =
            |rows: &Vec<usize>| rows.iter().all(|&row| self.of_row[row] == self.of_row[rows[0]]);
        let warn = |rows: Vec<usize>| {
            let label = &labels[rows[0]];
            format!(
                "a fold lacks class {label:?} in its training rows, so cross-validation counts that class as wrong"
            )
        };
        Ok(members(labels)?.into_iter().filter(is_confined).map(warn).collect())
    }
}

/// For each class of these `sizes`, the fold of each of its members. Every class is spread evenly
/// over the `folds`, which must not be 0, and so are all the rows together.
pub fn stratified(sizes: &[usize], folds: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut dealt = 0;
    let deal = |&size: &usize| {
        let mut hand: Vec<usize> = (dealt..dealt + size).map(|turn| turn % folds).collect();
        hand.shuffle(&mut random);
        dealt += size;
        hand
    };
    sizes.iter().map(deal).collect()
}

/// The rows of each distinct value, in order of their first row, so that renaming the values changes
/// no fold.
fn members<L: Label>(values: &[L]) -> Result<Vec<Vec<usize>>> {
    if let Some(row) = values.iter().position(|value| value.partial_cmp(value).is_none()) {
        return Err(Error::Data(format!(
            "row {row}: {:?} cannot be a label or a group",
            values[row]
        )));
    }
    let mut rows = Vec::from_iter(0..values.len());
    rows.sort_by(|&a, &b| values[a].partial_cmp(&values[b]).unwrap_or(Ordering::Equal));
    let mut members =
        Vec::from_iter(rows.chunk_by(|&a, &b| values[a] == values[b]).map(<[_]>::to_vec));
    members.sort_by_key(|rows| rows[0]);
    Ok(members)
}

fn check_count(count: usize, most: usize, things: &str) -> Result<usize> {
    let rule = format!("from 2 to the number of {things}, {most}");
    require::that("the number of folds", count, (2..=most).contains(&count), &rule)
}
