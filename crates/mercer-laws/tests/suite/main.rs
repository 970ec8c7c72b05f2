//! The three laws that tie the crates together, and the false statements that they rule out.
#![cfg(test)]

mod errata;
#[cfg(feature = "engine")]
mod errata_of_models;
mod first_law;
mod first_law_exactly;
mod first_law_on_average;
mod first_law_on_text;
mod kernels;
mod maps;
mod second_law;
mod suites;
#[cfg(feature = "engine")]
mod third_law;

use mercer_laws::proptest::test_runner::{Config, RngSeed};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn seeded(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(0);
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

#[track_caller]
fn assert_close(left: f64, right: f64, tolerance: f64) {
    assert!((left - right).abs() <= tolerance, "{left} is not within {tolerance:e} of {right}");
}
