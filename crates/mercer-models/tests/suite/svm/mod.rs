//! Support vector machines. The hard cases are tested through the command line.

mod classifier;
mod ill_conditioned;
mod nu_forms;
mod resources;

use mercer_core::Context;
use mercer_kernels::{Linear, Polynomial};
use mercer_models::Verification;
use mercer_models::{OneClassSvm, Svc, Svr};

use crate::least_squares::{assert_near, assert_refused, bands, rbf, uniform, wave};

#[track_caller]
fn assert_optimal(verification: mercer_core::Result<Verification>) {
    let Verification { optimal, certificate } = verification.unwrap();
    assert!(optimal, "{certificate:?}");
    let gap = certificate.primal - certificate.dual;
    assert!(gap.abs() <= 0.02 * (1.0 + certificate.dual.abs()), "{certificate:?}");
}

/// [`bands`] of a [`wave`], with the points.
fn classes(count: usize, classes: usize, seed: u64) -> (mercer_core::DMatrix<f64>, Vec<usize>) {
    let (x, y) = wave(count, seed);
    (x, bands(&y, classes))
}
