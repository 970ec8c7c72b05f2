//! Seeded divisions of rows into folds.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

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
