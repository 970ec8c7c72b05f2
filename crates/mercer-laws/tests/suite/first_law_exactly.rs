//! The first law as a proof: both formulas run on the exact scalar, so it holds at every point.

use mercer_check::{Verdict, check_map};
use mercer_features::*;
use mercer_kernels::{
    AllSubsets, Anova, Cosine, Kernel, Linear, Polynomial, Rbf, RbfSeries, SeriesForm,
};

use crate::Outcome;

#[track_caller]
fn prove(map: &impl FeatureMap, kernel: &impl Kernel, dimension: usize) -> Outcome {
    let verdict = check_map(map, kernel, dimension)?;
    assert_eq!(verdict.name(), "proved", "{:?} in {dimension}: {verdict}", kernel.spelling());
    Ok(())
}

/// Each dimension from 1 to `dimensions`, with each degree from 0 to `degrees`.
fn grid(dimensions: usize, degrees: u16) -> impl Iterator<Item = (usize, u16)> {
    (1..=dimensions).flat_map(move |d| (0..=degrees).map(move |n| (d, n)))
}

#[test]
fn the_polynomial_maps_are_proved() -> Outcome {
    for (d, n) in grid(6, 6) {
        prove(&PolynomialMap::of_degree(n), &Polynomial::of_degree(n), d)?;
    }
    for (d, n) in grid(4, 4) {
        prove(&PolynomialMap::homogeneous(n), &Linear.pow(n), d)?;
        prove(&PolynomialMap::new(n, 0.3, 2.5)?, &Polynomial::new(n, 0.3, 2.5)?, d)?;
    }
    prove(&ToyMap, &Linear.pow(2), 2)
}

#[test]
fn the_subset_maps_are_proved() -> Outcome {
    for (d, degree) in grid(6, 7) {
        prove(&AnovaMap::of_degree(degree), &Anova::of_degree(degree), d)?;
    }
    (1..=6).try_for_each(|d| prove(&AllSubsetsMap, &AllSubsets, d))
}

#[test]
fn the_series_maps_are_proved() -> Outcome {
    for (d, n) in grid(3, 4) {
        for (map, rbf) in [
            (RbfSeriesMap::with_sigma(1.7, n)?, Rbf::with_sigma(1.7)?),
            (RbfSeriesMap::with_gamma(0.3, n)?, Rbf::with_gamma(0.3)?),
        ] {
            prove(&map, &RbfSeries::new(rbf, SeriesForm::Taylor, n)?, d)?;
            prove(&map.in_polynomials(), &RbfSeries::new(rbf, SeriesForm::Polynomials, n)?, d)?;
        }
    }
    Ok(())
}

#[test]
fn each_way_to_combine_maps_is_proved() -> Outcome {
    for (d, n) in grid(3, 3) {
        let (map, kernel) = (PolynomialMap::of_degree(n), Polynomial::of_degree(n));
        let (map, kernel, lengths) = (&map, &kernel, &[0.5, 3.0, 1.1][..d]);
        prove(&LinearMap, &Linear, d)?;
        prove(&LinearMap.normalized(), &Cosine, d)?;
        prove(&map.concat(AllSubsetsMap), &kernel.plus(AllSubsets), d)?;
        prove(&map.tensor(LinearMap), &kernel.times(Linear), d)?;
        prove(&map.scaled(0.7)?, &kernel.scaled(0.7)?, d)?;
        prove(&map.normalized(), &kernel.normalized(), d)?;
        prove(&map.with_length_scales(lengths)?, &kernel.with_length_scales(lengths)?, d)?;
    }
    Ok(())
}

#[test]
fn a_map_written_by_a_user_is_refuted_if_its_weight_is_rounded() -> Outcome {
    struct Quadratic {
        is_rounded: bool,
    }
    impl FeatureMap for Quadratic {
        fn dimension(&self, _inputs: usize) -> Result<usize> {
            Ok(3)
        }

        fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
            let weight = match self.is_rounded {
                true => S::constant(std::f64::consts::SQRT_2),
                false => S::constant(2.0).sqrt(),
            };
            vec![S::one(), weight * x[0].clone(), x[0].clone().powi(2)]
        }
    }
    let kernel = Polynomial::of_degree(2);
    prove(&Quadratic { is_rounded: false }, &kernel, 1)?;
    let verdict = check_map(&Quadratic { is_rounded: true }, &kernel, 1)?;
    assert!(matches!(verdict, Verdict::Refuted(witness) if witness.right == "4"));
    Ok(())
}
