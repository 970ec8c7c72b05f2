//! Statements about feature maps and kernels that are often printed and are false. Each test is
//! named for the truth, and gives the counterexample and then the correction.

use std::f64::consts::E;

use mercer_features::*;
use mercer_kernels::{Kernel, Linear, Pair, Polynomial, Rbf, RbfSeries, SeriesForm, Sigmoid};
use mercer_laws::{Law, Laws, inner_product};

use crate::{Outcome, assert_close};

fn gram(kernel: &impl Kernel, points: &[f64]) -> mercer_core::DMatrix<f64> {
    let entry = |i: usize, j: usize| kernel.eval(&[points[i]], &[points[j]]).unwrap();
    mercer_core::DMatrix::from_fn(points.len(), points.len(), entry)
}

#[test]
fn there_are_two_to_the_d_interactions_only_with_the_constant() -> Outcome {
    let up_to = |most, d| -> Result<usize> {
        (1..=most).map(|degree| AnovaMap::of_degree(degree).dimension(d)).sum()
    };
    assert_eq!([up_to(1, 1), up_to(2, 3), up_to(3, 3)], [Ok(1), Ok(6), Ok(7)]);
    assert_eq!(AllSubsetsMap.dimension(3)?, 8);
    Ok(())
}

#[test]
fn not_every_symmetric_function_is_an_inner_product() -> Outcome {
    let tanh = Sigmoid::new(1.0, 0.0)?;
    assert_close(gram(&tanh, &[1.0, 2.0]).determinant(), -0.168, 1e-3);
    assert_eq!(Laws::default().kernel(&tanh).unwrap_err().law, Law::PositiveSemidefinite);
    Ok(())
}

#[test]
fn an_inner_product_is_a_similarity_only_once_normalised() -> Outcome {
    let (x, z) = ([160.0, 50.0], [180.0, 70.0]);
    assert_eq!((Linear.eval(&x, &z)?, Linear.eval(&x, &x)?), (32300.0, 28100.0));
    assert!(Linear.normalized().eval(&x, &z)? < Linear.normalized().eval(&x, &x)?);
    Ok(())
}

#[test]
fn unweighted_monomials_do_not_give_the_polynomial_kernel() -> Outcome {
    let (plain, kernel, x) = (MonomialMap::of_degree(2), Polynomial::of_degree(2), [1.0, 0.0]);
    assert_eq!((inner_product(&plain, &x, &x)?, kernel.eval(&x, &x)?), (3.0, 4.0));
    // They fall short by x₁z₁ + x₂z₂ + x₁x₂z₁z₂.
    let missing = LinearMap.concat(AnovaMap::of_degree(2));
    Ok(Laws::default().cases(8).inputs(2).pair(&plain.concat(missing), &kernel)?)
}

#[test]
fn a_polynomial_kernel_needs_a_whole_degree() {
    struct Root;
    impl Kernel for Root {
        fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
            (S::one() + pair.dot()).sqrt()
        }
    }
    assert_close(gram(&Root, &[0.0, 1.0, 2.0]).determinant(), -0.0239, 1e-4);
}

#[test]
fn the_last_factor_of_the_rbf_kernel_needs_its_sigma() -> Outcome {
    let (sigma, x, z) = (2.0f64, 1.0, 1.0);
    let norms = (-(x * x + z * z) / (2.0 * sigma * sigma)).exp();
    let rbf = Rbf::with_sigma(sigma)?.eval(&[x], &[z])?;
    assert_close(norms * (x * z).exp() / rbf, 0.75f64.exp(), 1e-15);
    assert_close(norms * (x * z / (sigma * sigma)).exp(), rbf, 1e-15);
    Ok(())
}

#[test]
fn the_factor_before_the_series_is_not_a_constant() -> Outcome {
    let rbf = Rbf::with_sigma(1.0)?;
    let factor = |x: f64, z: f64| rbf.eval(&[x], &[z]).unwrap() / (1.0 + x * z).exp();
    assert_close(factor(0.0, 0.0), (-1.0f64).exp(), 1e-15);
    assert_close(factor(1.0, 0.0), (-1.5f64).exp(), 1e-15);
    // It is c(x)c(z), the series' term of degree 0.
    let first_term = RbfSeries::new(rbf, SeriesForm::Polynomials, 0)?;
    assert_close(first_term.eval(&[1.0], &[0.0])?, factor(1.0, 0.0), 1e-15);
    Ok(())
}

#[test]
fn the_series_starts_at_degree_zero() -> Outcome {
    let up_to = |degree| {
        RbfSeries::new(Rbf::with_sigma(1.0)?, SeriesForm::Polynomials, degree)?.eval(&[0.0], &[0.0])
    };
    assert_close(up_to(30)? - up_to(0)?, 1.0 - 1.0 / E, 1e-15);
    assert_close(up_to(30)?, 1.0, 1e-15);
    Ok(())
}

#[test]
fn rbf_is_no_sum_of_polynomial_kernels_with_constant_weights() -> Outcome {
    // No polynomial kernel tells (0, 0) from (1, 0), so no such sum does. The RBF kernel does.
    for kernel in (0..20).map(Polynomial::of_degree) {
        assert_eq!(kernel.eval(&[0.0], &[0.0])?, kernel.eval(&[1.0], &[0.0])?);
    }
    let rbf = Rbf::with_sigma(1.0)?;
    assert_eq!((rbf.eval(&[0.0], &[0.0])?, rbf.eval(&[1.0], &[0.0])?), (1.0, (-0.5f64).exp()));
    Ok(())
}

#[test]
fn infinitely_many_features_need_a_finite_norm() -> Outcome {
    // At x = 1 the monomials are 1, 1, 1, …: K(x, x) grows without bound. Weighted, it settles.
    for degree in [30, 300] {
        assert_eq!(
            inner_product(&MonomialMap::of_degree(degree), &[1.0], &[1.0])?,
            f64::from(degree + 1)
        );
        assert_close(
            inner_product(&RbfSeriesMap::with_sigma(1.0, degree)?, &[1.0], &[1.0])?,
            1.0,
            1e-15,
        );
    }
    Ok(())
}
