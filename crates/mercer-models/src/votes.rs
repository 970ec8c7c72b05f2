//! Classifiers with a function for each of the [`class_pairs`], which vote.

use mercer_core::{DMatrix, Result};
use mercer_gram::{Basis, multiversion};

use crate::Expansion;
use crate::input::argmax;

/// The pairs (a, b) with a < b < `classes`, in the order of a model's outputs: (0, 1), (0, 2), … (1, 2), …
pub fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

/// The position among the [`class_pairs`] of two different classes, given in either order.
pub fn output_of_pair(classes: usize, [a, b]: [usize; 2]) -> usize {
    let (a, b) = (a.min(b), a.max(b));
    a * (2 * classes - a - 1) / 2 + b - a - 1
}

pub(crate) fn predict<L: Clone, B: Basis>(
    pairs: &Expansion<B>,
    labels: &[L],
    rows: &B::Rows<'_>,
) -> Result<Vec<L>> {
    let mut predictions = Vec::new();
    pairs.scores_in_batches(rows, |_, pair_scores| {
        let winners = winners(labels.len(), pair_scores);
        predictions.extend(winners.into_iter().map(|class| labels[class].clone()));
        Ok(())
    })?;
    Ok(predictions)
}

/// The scores that [`SvcModel::scores`](crate::SvcModel::scores) describes.
pub fn scores<B: Basis>(
    pairs: &Expansion<B>,
    classes: usize,
    rows: &B::Rows<'_>,
) -> Result<DMatrix<f64>> {
    match classes {
        2 => pairs.scores_of_rows(rows),
        _ => for_each_class(pairs, classes, rows, |pair_scores| Ok(tally(classes, pair_scores))),
    }
}

/// A column for each class, made from the pairs' scores a batch of rows at a time.
pub(crate) fn for_each_class<B: Basis>(
    pairs: &Expansion<B>,
    classes: usize,
    rows: &B::Rows<'_>,
    from_pairs: impl Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
) -> Result<DMatrix<f64>> {
    let mut values = DMatrix::zeros(B::count(rows), classes);
    pairs.scores_in_batches(rows, |first, pair_scores| {
        values.rows_mut(first, pair_scores.nrows()).copy_from(&from_pairs(pair_scores)?);
        Ok(())
    })?;
    Ok(values)
}

/// The class that each row's pair scores elect.
pub(crate) fn winners(classes: usize, pair_scores: &DMatrix<f64>) -> Vec<usize> {
    if classes == 2 {
        return pair_scores.as_slice().iter().map(|&score| usize::from(score > 0.0)).collect();
    }
    let (count, scores) = (pair_scores.nrows(), tally(classes, pair_scores));
    (0..count).map(|row| argmax(scores.as_slice()[row..].iter().step_by(count).copied())).collect()
}

pub(crate) fn tally(classes: usize, pair_scores: &DMatrix<f64>) -> DMatrix<f64> {
    let count = pair_scores.nrows();
    let (mut votes, mut sums) = (vec![0.0; count * classes], vec![0.0; count * classes]);
    multiversion(
        #[inline(always)]
        || {
            for ((a, b), scores) in
                class_pairs(classes).zip(pair_scores.as_slice().chunks(count.max(1)))
            {
                for (class, is_later) in [(a, false), (b, true)] {
                    let totals = votes[class * count..].iter_mut().zip(&mut sums[class * count..]);
                    for ((votes, sum), &score) in totals.zip(scores) {
                        *votes += if (score > 0.0) == is_later { 1.0 } else { 0.0 };
                        *sum += if is_later { score } else { -score };
                    }
                }
            }
            for (votes, &sum) in votes.iter_mut().zip(&sums) {
                // Finite scores can add up to infinity, and ∞/∞ would spoil the votes too.
                let sum = f64::clamp(sum, -1e300, 1e300);
                *votes += sum / (3.0 * (sum.abs() + 1.0));
            }
        },
    );
    DMatrix::from_vec(count, classes, votes)
}
