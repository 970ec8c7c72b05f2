//! Keeping a seeded share of the rows out of a fit.

use mercer_core::require;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Dataset, Result, Target};

pub(super) fn check_share(share: f64) -> Result<f64> {
    Ok(require::that("--holdout", share, share > 0.0 && share < 1.0, "between 0 and 1")?)
}

/// The rows to fit and the rows to score, each in the file's order. Groups stay whole. Without
/// groups, every class gives up the same share, but never its last row.
pub(super) fn split(dataset: &Dataset, share: f64, seed: u64) -> Result<(Dataset, Dataset)> {
    let (share, mut rng) = (check_share(share)?, ChaCha8Rng::seed_from_u64(seed));
    let is_held = match (dataset.groups(), dataset.target()) {
        (Some(groups), _) => {
            let held = choose(&vec![0; groups.classes.len()], share, &mut rng);
            groups.codes.iter().map(|&group| held[group]).collect()
        }
        (None, Target::Labels(labels)) => choose(&labels.codes, share, &mut rng),
        (None, _) => choose(&vec![0; dataset.len()], share, &mut rng),
    };
    let (held, kept): (Vec<usize>, Vec<usize>) = (0..dataset.len()).partition(|&row| is_held[row]);
    if held.is_empty() || kept.is_empty() {
        return Err(dataset
            .file()
            .error(format!("there are too few rows to hold out {share} of them")));
    }
    Ok((dataset.select(&kept), dataset.select(&held)))
}

/// Walks the shuffled items stratum by stratum, taking one whenever the share has fallen behind.
fn choose(strata: &[usize], share: f64, rng: &mut ChaCha8Rng) -> Vec<bool> {
    let mut order = Vec::from_iter(0..strata.len());
    order.shuffle(rng);
    order.sort_by_key(|&item| strata[item]);
    let (mut is_held, mut owed) = (vec![false; strata.len()], 0.5);
    for stratum in order.chunk_by(|&a, &b| strata[a] == strata[b]) {
        owed += share * stratum.len() as f64;
        let taken = (owed as usize).min(stratum.len() - 1);
        stratum[..taken].iter().for_each(|&item| is_held[item] = true);
        owed -= taken as f64;
    }
    is_held
}
