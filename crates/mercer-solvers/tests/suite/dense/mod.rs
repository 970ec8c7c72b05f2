//! The solvers that rest on dense linear algebra, each against nalgebra's plain routines.

mod gaussian;
mod landmark;
mod linalg;
mod logistic;
mod ridge;
mod spectrum;

use mercer_core::{Context, DMatrix};
use mercer_solvers::ridge::{Problem, Solution};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn ctx() -> Context {
    Context::default()
}

fn random(nrows: usize, ncols: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    DMatrix::from_fn(nrows, ncols, |_, _| rng.random_range(-1.0..1.0))
}

fn weights(count: usize, seed: u64) -> Vec<f64> {
    random(count, 1, seed).iter().map(|value| 1.2 + value).collect()
}

/// exp(−γ‖x − z‖²) between the rows of `x` and those of `z`.
fn rbf(x: &DMatrix<f64>, z: &DMatrix<f64>, gamma: f64) -> DMatrix<f64> {
    let distance = |i, j| (0..x.ncols()).map(|k| (x[(i, k)] - z[(j, k)]).powi(2)).sum::<f64>();
    DMatrix::from_fn(x.nrows(), z.nrows(), |i, j| (-gamma * distance(i, j)).exp())
}

fn random_gram(size: usize, seed: u64) -> DMatrix<f64> {
    let points = random(size, 3, seed);
    rbf(&points, &points, 2.0)
}

/// The values of a fit on the columns of `cross`.
fn values(cross: &DMatrix<f64>, fit: &Solution) -> DMatrix<f64> {
    cross.tr_mul(&fit.coefficients).map_with_location(|_, j, value| value + fit.intercepts[j])
}

/// [α; b] from (K + λW⁻¹)α + b = y with Σα = 0, or with b = 0.
fn plain_ridge(gram: &DMatrix<f64>, problem: &Problem) -> DMatrix<f64> {
    let size = gram.nrows();
    let mut matrix = gram.clone().resize(size + 1, size + 1, f64::from(problem.intercept));
    matrix[(size, size)] = f64::from(!problem.intercept);
    (0..size).for_each(|i| matrix[(i, i)] += problem.lambda / problem.weights[i]);
    matrix.lu().solve(&problem.targets.clone().insert_row(size, 0.0)).unwrap()
}

#[track_caller]
fn assert_close(got: &DMatrix<f64>, expected: &DMatrix<f64>, tolerance: f64) {
    let error = (got - expected).norm();
    assert!(error <= tolerance * expected.norm(), "off by {error:e} in {:e}", expected.norm());
}
