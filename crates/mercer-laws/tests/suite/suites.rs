//! The suites can fail: each is shown a kernel or map with the fault that it looks for.

use mercer_core::Samples;
use mercer_features::{FeatureMap, LinearMap, PolynomialMap};
use mercer_kernels::{Kernel, Linear, Pair, Polynomial, Result, Scalar};
use mercer_laws::proptest::prelude::*;
use mercer_laws::{Law, Laws, Rounded, Violation};

use crate::{Outcome, seeded};

#[track_caller]
fn assert_breaks(law: Law, outcome: Result<(), Violation>) {
    assert_eq!(outcome.map_err(|violation| violation.law), Err(law));
}

enum Impostor {
    Lopsided,
    CubedDistance,
    Pole,
}

impl Kernel for Impostor {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        match self {
            Self::Lopsided => pair.dot() + pair.sq_norms().0,
            Self::CubedDistance => (-pair.sq_dist().sqrt().powi(3)).exp(),
            Self::Pole => S::one() / pair.sq_dist(),
        }
    }
}

#[test]
fn functions_that_are_not_kernels_are_caught() {
    assert_breaks(Law::Symmetry, Laws::default().kernel(&Impostor::Lopsided));
    assert_breaks(Law::PositiveSemidefinite, Laws::default().kernel(&Impostor::CubedDistance));
    assert_breaks(Law::Defined, Laws::default().kernel(&Impostor::Pole));
    let larger = |x: &u8, z: &u8| f64::from(*x.max(z));
    assert_breaks(Law::PositiveSemidefinite, Laws::default().pairwise(&larger, 0..9u8, 0.0));
}

#[test]
fn an_error_in_the_fourteenth_digit_is_caught() -> Outcome {
    let nearly = Polynomial::new(2, 1.0, 1.0 + 1e-14)?;
    assert_breaks(Law::InnerProduct, Laws::default().pair(&PolynomialMap::of_degree(2), &nearly));
    Ok(())
}

struct Careless {
    extra_features: usize,
}

impl FeatureMap for Careless {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        Ok(inputs + self.extra_features)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        x.to_vec()
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        if x.is_sparse() { Ok(()) } else { LinearMap.fill(x, columns) }
    }
}

#[test]
fn careless_maps_are_caught() -> Outcome {
    assert_breaks(Law::FastPath, Laws::default().map(&Careless { extra_features: 0 }));
    assert_breaks(Law::Defined, Laws::default().pair(&Careless { extra_features: 1 }, &Linear));
    let nowhere = LinearMap.with_length_scales([1.0])?;
    assert_breaks(
        Law::Defined,
        Laws::default().pair(&nowhere, &Linear.with_length_scales([1.0; 2])?),
    );
    Ok(())
}

/// Uses every operation, and cancels.
fn awkward<S: Scalar>(x: S, z: S) -> S {
    let ratio = (x.clone().sqrt() - z.clone().ln()).div_or_zero(x.clone().powf(z.clone()));
    let wave = (S::pi() * x.clone()).sin() * z.clone().cos() + ratio.tanh().abs().exp();
    wave.min(x.clone()).max(-z.clone()) / (x + z)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_error_bound_covers_every_input_within_its_own(
        x in 0.1..4.0, z in 0.1..4.0, shifts in [-1e-3..1e-3, -1e-3..1e-3],
    ) {
        let loosely = |value| Rounded { value, error: 1e-3 };
        let (bounded, moved) = (awkward(loosely(x), loosely(z)), awkward(x + shifts[0], z + shifts[1]));
        prop_assert_eq!(bounded.value, awkward(x, z));
        prop_assert!(bounded.agrees_with(Rounded::constant(moved)));
    }
}
