//! The checker, on known claims, on random ones and at its limits.
#![cfg(test)]

mod derivations;
mod kernels;
mod limits;
mod maps;
mod soundness;
mod tree;

use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES=2560` runs ten times as many.
fn seeded(cases: u32) -> Config {
    let default = Config::default();
    let (cases, rng_seed) = (cases * default.cases / 256, RngSeed::Fixed(0));
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 200, ..default }
}
