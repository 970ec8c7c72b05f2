//! The first law: ⟨φ(x), φ(z)⟩ = K(x, z), to within the rounding of the two sides.

use mercer_features::*;
use mercer_kernels::{
    AllSubsets, Anova, Cosine, Kernel, Linear, Polynomial, Rbf, RbfSeries, SeriesForm,
};
use mercer_laws::proptest::prelude::*;
use mercer_laws::strategies::{composition, points};
use mercer_laws::{Counted, Laws, Operations, Rounded, inner_product};

use crate::{Outcome, seeded};

fn laws() -> Laws {
    Laws::default().cases(6)
}

#[test]
fn the_textbook_example_gives_1_043_290_000_both_ways() -> Outcome {
    let (x, z) = (Rounded::exact(&[180.0, 70.0]), Rounded::exact(&[160.0, 50.0]));
    let long_way = inner_product(&ToyMap, &x, &z)?;
    assert!(long_way.agrees_with(Rounded::constant(1_043_290_000.0)) && long_way.error < 1e-6);
    assert_eq!(Linear.pow(2).eval(&x, &z)?.value, 1_043_290_000.0);
    Ok(())
}

#[test]
fn the_map_takes_11_products_and_2_sums_where_the_kernel_takes_3_and_1() {
    let (x, z) = ([180.0, 70.0].map(Counted), [160.0, 50.0].map(Counted));
    let (_, by_map) = Counted::operations(|| inner_product(&ToyMap, &x, &z).unwrap());
    let (_, by_kernel) = Counted::operations(|| Linear.pow(2).eval(&x, &z).unwrap());
    // The two functions are the √2 in each φ.
    assert_eq!(by_map, Operations { products: 11, sums: 2, functions: 2 });
    assert_eq!(by_kernel, Operations { products: 3, sums: 1, functions: 0 });
}

#[test]
fn weighted_monomials_give_the_polynomial_kernels() -> Outcome {
    laws().pair(&ToyMap, &Linear.pow(2))?;
    laws().pair(&LinearMap, &Linear)?;
    laws().pair(&LinearMap.normalized(), &Cosine)?;
    for n in 0..=6 {
        laws().pair(&PolynomialMap::homogeneous(n), &Linear.pow(n))?;
        laws().pair(&PolynomialMap::of_degree(n), &Polynomial::of_degree(n))?;
        laws().pair(&PolynomialMap::new(n, 0.3, 2.5)?, &Polynomial::new(n, 0.3, 2.5)?)?;
    }
    Ok(())
}

#[test]
fn the_weights_survive_a_high_degree_and_a_tiny_constant() -> Outcome {
    // 400! and (1e-200)⁴ are both outside the range of f64.
    let line = Laws::default().cases(2).inputs(1);
    line.pair(&PolynomialMap::new(400, 0.01, 1.0)?, &Polynomial::new(400, 0.01, 1.0)?)?;
    Ok(laws().pair(&PolynomialMap::new(4, 1.0, 1e-200)?, &Polynomial::new(4, 1.0, 1e-200)?)?)
}

#[test]
fn products_of_distinct_coordinates_give_the_subset_kernels() -> Outcome {
    for inputs in [0, 1, 2, 6] {
        let laws = laws().inputs(inputs);
        laws.pair(&AllSubsetsMap, &AllSubsets)?;
        (0..=7).try_for_each(|degree| {
            laws.pair(&AnovaMap::of_degree(degree), &Anova::of_degree(degree))
        })?;
    }
    // Only 60 features, though there are 10¹⁷ sets of 30 on the way to them.
    Ok(laws().cases(1).inputs(60).pair(&AnovaMap::of_degree(59), &Anova::of_degree(59))?)
}

#[test]
fn the_series_maps_give_the_series_kernels() -> Outcome {
    for degree in [0, 1, 2, 5] {
        for (map, rbf) in [
            (RbfSeriesMap::with_sigma(1.7, degree)?, Rbf::with_sigma(1.7)?),
            (RbfSeriesMap::with_gamma(0.3, degree)?, Rbf::with_gamma(0.3)?),
        ] {
            laws().pair(&map, &RbfSeries::new(rbf, SeriesForm::Taylor, degree)?)?;
            let polynomials = RbfSeries::new(rbf, SeriesForm::Polynomials, degree)?;
            laws().pair(&map.in_polynomials(), &polynomials)?;
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn compositions_of_maps_give_the_same_compositions_of_kernels(
        (map, kernel) in composition(3, 400),
        points in points(2, 3, 2.0),
    ) {
        let (x, z) = (Rounded::exact(&points[0]), Rounded::exact(&points[1]));
        let (long_way, short_way) = (inner_product(&map, &x, &z)?, kernel.eval(&x, &z)?);
        prop_assert!(long_way.agrees_with(short_way), "{long_way} is not {short_way}");

        // The bounds are tight enough to mean something.
        let size = (kernel.eval(&x, &x)?.value * kernel.eval(&z, &z)?.value).sqrt();
        prop_assert!(long_way.error + short_way.error <= 1e-12 * size + 1e-300);
    }
}
