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
        let hands = deal(&classes, count, seed);
        let mut of_row = vec![0; labels.len()];
        classes.concat().into_iter().zip(hands.concat()).for_each(|(row, fold)| of_row[row] = fold);
        Ok(Self { of_row, count })
    }

    /// `count` folds that keep the rows of each group together, such as those of one patient.
    pub fn grouped<G: Label>(groups: &[G], count: usize, seed: u64) -> Result<Self> {
        Self::grouped_and_stratified(groups, &vec![(); groups.len()], count, seed)
    }

    /// Like [`grouped`](Self::grouped), with every label spread as evenly as the groups allow.
    pub fn grouped_and_stratified<G: Label, L: Label>(
        groups: &[G],
        labels: &[L],
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        require::one_per_row("labels", labels.len(), groups.len())?;
        let (classes, mut groups) = (members(labels)?, members(groups)?);
        check_count(count, groups.len(), "groups")?;
        groups.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        // Large groups are dealt first, so that small ones can even the folds out.
        groups.sort_by_key(|rows| Reverse(rows.len()));
        let class_of = owners(&classes);
        let (mut of_row, mut sizes) = (vec![0; labels.len()], vec![0; count]);
        let mut dealt = vec![vec![0usize; classes.len()]; count];
        for rows in groups {
            // How much of this group's classes a fold has already, and then how large it is.
            let crowding = |fold: usize| {
                let share = |class: usize| dealt[fold][class] as f64 / classes[class].len() as f64;
                (rows.iter().map(|&row| share(class_of[row])).sum::<f64>(), sizes[fold])
            };
            let least = (0..count).map(|fold| (crowding(fold), fold)).min_by(rising);
            let fold = least.map_or(0, |(_, fold)| fold);
            sizes[fold] += rows.len();
            for row in rows {
                of_row[row] = fold;
                dealt[fold][class_of[row]] += 1;
            }
        }
        Ok(Self { of_row, count })
    }

    /// A fold for each row.
    pub fn leave_one_out(rows: usize) -> Result<Self> {
        Self::given(&Vec::from_iter(0..rows))
    }

    /// A fold for each distinct value of `folds`, which has one for each row.
    pub fn given<F: Label>(folds: &[F]) -> Result<Self> {
        let members = members(folds)?;
        let count = check_count(members.len(), folds.len(), "rows")?;
        Ok(Self { of_row: owners(&members), count })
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

    /// A warning if all the rows of some label are in one fold, which is then fitted without it.
    pub fn warning<L: Label>(&self, labels: &[L]) -> Result<Option<String>> {
        require::one_per_row("labels", labels.len(), self.of_row.len())?;
        let mut confined = members(labels)?;
        confined.retain(|rows| rows.iter().all(|&row| self.of_row[row] == self.of_row[rows[0]]));
        Ok(confined.split_first().map(|(rows, others)| {
            let label = format!("{:?}", labels[rows[0]]);
            let others = match others.len() {
                0 => String::new(),
                count => format!(" (likewise for {count} more)"),
            };
            format!(
                "a fold lacks class {} in its training rows{others}, so cross-validation counts \
                 that class as wrong",
                label.trim_matches('"')
            )
        }))
    }

    /// At most `count` folds, each made of whole folds of these.
    pub(crate) fn merged(&self, count: usize) -> Self {
        let count = count.min(self.count);
        Self { of_row: self.of_row.iter().map(|fold| fold % count).collect(), count }
    }
}

/// For each of `classes`, the fold of each of its rows. Every class is spread evenly over the `folds`,
/// which must not be 0, and so are all the rows together. The order of the classes does not matter.
pub(crate) fn deal(classes: &[Vec<usize>], folds: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut turns = Vec::from_iter(0..classes.len());
    turns.sort_by_key(|&class| classes[class].first());
    let (mut random, mut dealt) = (ChaCha8Rng::seed_from_u64(seed), 0);
    let mut hands = vec![Vec::new(); classes.len()];
    for class in turns {
        hands[class].extend((dealt..dealt + classes[class].len()).map(|turn| turn % folds));
        hands[class].shuffle(&mut random);
        dealt += classes[class].len();
    }
    hands
}

/// The rows of each distinct value, in order of their first row, so that renaming the values changes
/// no fold.
pub(crate) fn members<L: Label>(values: &[L]) -> Result<Vec<Vec<usize>>> {
    if let Some(row) = values.iter().position(|value| value.partial_cmp(value).is_none()) {
        return Err(Error::Data(format!(
            "row {row}: {:?} cannot be a label or a group",
            values[row]
        )));
    }
    let mut rows = Vec::from_iter(0..values.len());
    rows.sort_by(|&a, &b| rising(&values[a], &values[b]));
    let mut members =
        Vec::from_iter(rows.chunk_by(|&a, &b| values[a] == values[b]).map(<[_]>::to_vec));
    members.sort_by_key(|rows| rows[0]);
    Ok(members)
}

/// For each row, which of `members` it is in.
pub(crate) fn owners(members: &[Vec<usize>]) -> Vec<usize> {
    let mut of_row = vec![0; members.iter().map(Vec::len).sum()];
    for (owner, rows) in members.iter().enumerate() {
        rows.iter().for_each(|&row| of_row[row] = owner);
    }
    of_row
}

/// The order of values that hold no NaN.
pub(crate) fn rising<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

fn check_count(count: usize, most: usize, things: &str) -> Result<usize> {
    let rule = format!("from 2 to the number of {things}, {most}");
    require::that("the number of folds", count, (2..=most).contains(&count), &rule)
}
