//! Ridge and the models that are built on it.

mod gaussian;
mod landmarks;
mod primal_forms;
mod ridge;

use mercer_core::{Context, DMatrix, Result};
use mercer_kernels::{Kernel, Linear, Polynomial, Rbf};
use mercer_models::{KernelRidge, Landmarks};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn rbf(gamma: f64) -> Rbf {
    Rbf::with_gamma(gamma).unwrap()
}

pub fn column(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_column_slice(values.len(), 1, values)
}

pub fn uniform(nrows: usize, ncols: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(nrows, ncols, |_, _| rng.random_range(-1.0..1.0))
}

/// Points in a square, and a smooth function of them with normal noise of deviation 0.1.
pub fn wave(count: usize, seed: u64) -> (DMatrix<f64>, Vec<f64>) {
    let (x, noise) = (uniform(count, 2, seed), uniform(count, 12, seed + 1000).column_sum());
    let y =
        (0..count).map(|i| 5.0 + (3.0 * x[(i, 0)]).sin() * x[(i, 1)] + 0.05 * noise[i]).collect();
    (x, y)
}

/// Which of `count` bands each target of a [`wave`] is in.
pub fn bands(y: &[f64], count: usize) -> Vec<usize> {
    y.iter().map(|y| (((y - 4.5) * count as f64) as usize).min(count - 1)).collect()
}

#[track_caller]
pub fn assert_near(got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len());
    for (got, expected) in got.iter().zip(expected) {
        assert!((got - expected).abs() <= tolerance, "{got} is not {expected}");
    }
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let message = outcome.err().expect("it should fail").to_string();
    assert!(message.contains(cause), "{message}");
}
