//! Each kernel against values worked out from its definition, and its tape against its formula.
#![cfg(test)]

use std::f64::consts::PI;

use mercer_core::{Points, Row, Side, Tape};
use mercer_kernels::*;

// x·z = 4, ‖x‖² = 5, ‖z‖² = 8, ‖x − z‖² = 5 and ‖x − z‖₁ = 3.
const X: [f64; 4] = [1.0, 2.0, 0.0, 0.0];
const Z: [f64; 4] = [0.0, 2.0, 0.0, 2.0];

#[track_caller]
fn check(kernel: impl Kernel, expected: f64) {
    let value = kernel.eval(&X, &Z).unwrap();
    assert!((value - expected).abs() <= 1e-14 * expected.abs(), "{value} is not {expected}");
    let recorded = AnyKernel::new(&kernel);
    assert_eq!(recorded.eval(&X, &Z).unwrap(), value);
    let (x, z) = (Row::Sparse(&[0, 1], &[1.0, 2.0]), Row::Sparse(&[1, 3], &[2.0, 2.0]));
    let sparse = Points::evaluate_rows(x, z, 4, |pair| kernel.formula(pair)).unwrap();
    assert!(
        (sparse - expected).abs() <= 1e-14 * expected.abs(),
        "sparse {sparse} is not {expected}"
    );
    check_derivatives(kernel);
}

#[track_caller]
fn check_derivatives(kernel: impl Kernel) {
    let (tape, other) = (kernel.tape(), [0.3, 1.1, 0.7, 0.4]);
    for (x, z) in [(X, Z), (X, X), (other, Z)] {
        let value = |tape: Tape| Points::evaluate(&x, &z, |pair| tape.replay(pair)).unwrap();
        for position in 0..tape.params().len() {
            let nudged = |step: f64| {
                let mut values: Vec<f64> = tape.params().iter().map(|param| param.value).collect();
                values[position] *= step.exp();
                value(tape.with_params(&values).unwrap())
            };
            let expected = (nudged(1e-6) - nudged(-1e-6)) / 2e-6;
            let slope = value(tape.log_derivative(position, 4));
            assert!(
                (slope - expected).abs() <= 1e-7 * (1.0 + expected.abs()),
                "{slope} is not {expected}"
            );
        }
    }
}

#[test]
fn derivatives_pass_through_every_function_and_length_scale() -> Result<()> {
    struct Everything;

    impl Kernel for Everything {
        fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
            let (a, b) = (S::param("a", 0.7), S::param("b", 1.3));
            let (near, far) = (a.clone() * pair.l1_dist(), b.clone() + pair.dot());
            near.clone().min(far.clone()).cos() * near.clone().max(far.clone()).ln()
                + (near.clone() - far).abs()
                + near.powf(b)
                + pair.product(|x, z| a.clone() + x * z)
        }
    }

    let lengths = [0.5, 1.0, 3.0, 2.0];
    check_derivatives(Everything);
    let others = Matern::new(1.5, 2.0)?.plus(Periodic::new(5.0, 3.0)?).plus(Anova::of_degree(2));
    check_derivatives(
        Everything.plus(others).with_length_scales(lengths)?.with_length_scales(lengths)?,
    );
    Ok(())
}

#[test]
fn named_kernels_match_their_definitions() -> Result<()> {
    check(Linear, 4.0);
    check(Cosine, 4.0 / 40f64.sqrt());
    check(Polynomial::of_degree(2), 25.0);
    check(Polynomial::new(3, 0.5, 3.0)?, 125.0);
    check(Sigmoid::new(0.5, -1.5)?, 0.5f64.tanh());
    check(Rbf::with_gamma(0.3)?, (-1.5f64).exp());
    check(Rbf::with_sigma(3.0)?, (-5.0f64 / 18.0).exp());
    check(Laplacian::new(0.5)?, (-1.5f64).exp());
    check(Matern::new(0.5, 2.0)?, (-5f64.sqrt() / 2.0).exp());
    check(Matern::new(1.5, 2.0)?, (1.0 + 15f64.sqrt() / 2.0) * (-15f64.sqrt() / 2.0).exp());
    check(Matern::new(2.5, 2.0)?, (1.0 + 2.5 + 6.25 / 3.0) * (-2.5f64).exp());
    check(RationalQuadratic::new(1.5, 3.0)?, (1.0f64 + 5.0 / 27.0).powf(-1.5));
    let sines = (PI / 5.0).sin().powi(2) + (2.0 * PI / 5.0).sin().powi(2);
    check(Periodic::new(5.0, 3.0)?, (-2.0 * sines / 9.0).exp());
    check(Chi2::new(0.5)?, (-1.5f64).exp());
    check(AllSubsets, 5.0);
    check(Anova::of_degree(1), 4.0);
    assert_eq!(Anova::of_degree(2).eval(&[1.0, 2.0, 3.0], &[1.0; 3])?, 11.0);
    assert_eq!(Anova::of_degree(4).eval(&[1.0, 2.0, 3.0], &[1.0; 3])?, 0.0);
    assert_eq!(Cosine.eval(&[0.0; 4], &Z)?, 0.0);
    Ok(())
}

#[test]
fn the_algebra_matches_its_definitions() -> Result<()> {
    let square = Polynomial::of_degree(2);
    check(Linear.plus(square), 29.0);
    check(Linear.times(square), 100.0);
    check(Linear.scaled(0.25)?, 1.0);
    check(Linear.pow(3), 64.0);
    check(square.normalized(), 25.0 / (6.0 * 9.0));
    check(Rbf::with_gamma(1.0)?.with_length_scales([0.5, 1.0, 3.0, 2.0])?, (-5.0f64).exp());
    check(Linear.with_length_scales([2.0; 4])?.with_length_scales([1.0, 0.25, 1.0, 1.0])?, 16.0);
    Ok(())
}

#[test]
fn a_tape_keeps_nested_folds_and_what_they_capture() {
    struct Nested;
    impl Kernel for Nested {
        fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
            let own = pair.with_points([Side::Z; 2]);
            pair.sum(|x, _| own.sum(|z, _| x.clone() * z + pair.dot())) + pair.coordinate(3).1
        }
    }
    check(Nested, 3.0 * 4.0 + 16.0 * 4.0 + 2.0);
}

#[test]
fn hyperparameters_are_told_apart_by_position() -> Result<()> {
    let rbf = Rbf::with_gamma(1.0)?;
    let kernel = AnyKernel::new(&rbf.plus(rbf.normalized()));
    assert_eq!(kernel.as_tape().params().len(), 2);
    check(kernel.with_params(&[0.2, 0.4])?, (-1.0f64).exp() + (-2.0f64).exp());
    Ok(())
}

#[test]
fn bad_parameters_are_refused() {
    for bad in [f64::NAN, f64::INFINITY, -1.0, 0.0] {
        assert!(Rbf::with_gamma(bad).is_err() && Rbf::with_sigma(bad).is_err());
        assert!(Laplacian::new(bad).is_err() && Chi2::new(bad).is_err());
        assert!(Polynomial::new(2, bad, 1.0).is_err() && Sigmoid::new(bad, 0.0).is_err());
        assert!(Matern::new(bad, 1.0).is_err() && Matern::new(0.5, bad).is_err());
        assert!(
            RationalQuadratic::new(bad, 1.0).is_err() && RationalQuadratic::new(1.0, bad).is_err()
        );
        assert!(Periodic::new(bad, 1.0).is_err() && Periodic::new(1.0, bad).is_err());
        assert!(Linear.with_length_scales([1.0, bad]).is_err());
        assert_eq!(Linear.scaled(bad).is_ok(), bad == 0.0);
    }
    let message = Rbf::with_gamma(f64::NAN).unwrap_err().to_string();
    assert_eq!(message, "gamma must be positive and finite, but is NaN");
}

#[test]
fn dimensions_must_agree() -> Result<()> {
    assert!(Linear.eval(&X, &[1.0]).is_err());
    let error = Linear.with_length_scales([1.0, 2.0])?.eval(&X, &Z).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the kernel has length scales for 2 features, but the data has 4"
    );
    Ok(())
}

#[test]
fn spellings_bracket_what_needs_it() -> Result<()> {
    let kernel = Rbf::with_gamma(1e-7)?.plus(Linear).pow(2).times(Cosine.scaled(2.0)?);
    assert_eq!(kernel.spelling().unwrap(), "(rbf(gamma=1e-7) + linear)^2 * (2 * cosine)");
    Ok(())
}
