//! What the maps promise beside their mathematics, which `mercer-laws` tests.
#![cfg(test)]

mod batch;
mod names;

use mercer_features::{FeatureMap, Result, Scalar};

/// A user's map that calls every function of [`Scalar`].
struct Everything;

impl FeatureMap for Everything {
    fn dimension(&self, _: usize) -> Result<usize> {
        Ok(6)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let (a, b) = (|| x[0].clone(), || x[1].clone());
        vec![
            (S::pi() * a()).sin() * b().cos(),
            -a() / (S::one() + b().powi(2)),
            (a() - S::constant(0.25) * b()).tanh(),
            a().min(b()) + a().max(S::zero()),
            a().exp().ln() * b().abs().sqrt().powf(S::constant(3.0)),
            a().div_or_zero(b()) * S::constant(7.0).ln(),
        ]
    }
}
