//! Every shipped kernel is a kernel; and those with no map are tied to ones that have.

use std::f64::consts::TAU;

use mercer_kernels::*;
use mercer_laws::Laws;

use crate::{Outcome, assert_close};

const X: [f64; 2] = [0.7, 2.5];
const Z: [f64; 2] = [1.6, 0.4];

#[test]
fn every_shipped_kernel_obeys_the_laws() -> Outcome {
    let rbf = Rbf::with_gamma(0.4)?;
    let kernels = [
        AnyKernel::new(&Linear),
        AnyKernel::new(&Cosine),
        AnyKernel::new(&Polynomial::new(3, 0.5, 2.0)?),
        AnyKernel::new(&rbf),
        AnyKernel::new(&Laplacian::new(0.7)?),
        AnyKernel::new(&Matern::new(0.5, 2.0)?),
        AnyKernel::new(&Matern::new(1.5, 2.0)?),
        AnyKernel::new(&Matern::new(2.5, 2.0)?),
        AnyKernel::new(&RationalQuadratic::new(1.5, 0.8)?),
        AnyKernel::new(&Periodic::new(1.7, 0.9)?),
        AnyKernel::new(&Chi2::new(0.6)?),
        AnyKernel::new(&AllSubsets),
        AnyKernel::new(&Anova::of_degree(2)),
        AnyKernel::new(&RbfSeries::new(rbf, SeriesForm::Polynomials, 4)?),
        AnyKernel::new(&rbf.plus(Linear).normalized().with_length_scales([0.5, 2.0])?),
    ];
    for kernel in kernels {
        Laws::default().cases(2).kernel(&kernel).map_err(|cause| format!("{kernel:?}: {cause}"))?;
    }
    // The engine finds the distances between wide points in another way.
    Ok(Laws::default().cases(8).inputs(20).kernel(&rbf.plus(Matern::new(0.5, 2.0)?))?)
}

#[test]
fn the_functions_that_are_no_kernels_say_so() -> Outcome {
    let shifted = Polynomial::new(2, 1.0, -1.0)?;
    assert!(Laws::default().kernel(&shifted).is_err());
    assert!(shifted.properties().indefinite && Sigmoid::new(1.0, 0.0)?.properties().indefinite);
    assert!(!Polynomial::new(2, 1.0, 0.0)?.properties().indefinite);
    assert!(!Polynomial::new(0, 1.0, -1.0)?.properties().indefinite);
    Ok(())
}

/// ∫ K_rbf(γ(t)) tᵃ⁻¹ e⁻ᵗ dt / Γ(a), by the trapezoid rule in ln t, which converges geometrically.
fn gamma_mixture(a: f64, gamma: impl Fn(f64) -> f64) -> f64 {
    let nodes = (-320..24).map(|step| (f64::from(step) / 4.0).exp());
    let (sum, total) = nodes.fold((0.0, 0.0), |(sum, total), t| {
        let weight = t.powf(a) * (-t).exp();
        (sum + weight * Rbf::with_gamma(gamma(t)).unwrap().eval(&X, &Z).unwrap(), total + weight)
    });
    sum / total
}

#[test]
fn rational_quadratic_and_matern_are_mixtures_of_rbf_kernels() -> Outcome {
    let (alpha, length) = (1.5, 1.3);
    let mixture = gamma_mixture(alpha, |t| t / (2.0 * alpha * length * length));
    assert_close(RationalQuadratic::new(alpha, length)?.eval(&X, &Z)?, mixture, 1e-12);
    for nu in [0.5, 1.5, 2.5] {
        let mixture = gamma_mixture(nu, |t| nu / (2.0 * t * length * length));
        assert_close(Matern::new(nu, length)?.eval(&X, &Z)?, mixture, 1e-12);
    }
    Ok(())
}

#[test]
fn periodic_is_rbf_on_a_circle_for_each_coordinate() -> Outcome {
    let circles = |point: [f64; 2]| point.map(|x| [(TAU * x / 1.7).cos(), (TAU * x / 1.7).sin()]);
    let on_circles = Rbf::with_sigma(1.3)?.eval(&circles(X).concat(), &circles(Z).concat())?;
    assert_close(Periodic::new(1.7, 1.3)?.eval(&X, &Z)?, on_circles, 1e-14);
    Ok(())
}

#[test]
fn chi2_is_rbf_with_each_coordinate_in_units_of_its_spread() -> Outcome {
    let spreads = [0, 1].map(|k| (X[k] + Z[k]).sqrt());
    let rescaled = Rbf::with_gamma(0.6)?.with_length_scales(spreads)?.eval(&X, &Z)?;
    assert_close(Chi2::new(0.6)?.eval(&X, &Z)?, rescaled, 1e-15);
    Ok(())
}

#[test]
fn sigmoid_is_tanh_of_a_polynomial_kernel_of_degree_one() -> Outcome {
    let affine = Polynomial::new(1, 0.3, -0.2)?.eval(&X, &Z)?;
    assert_eq!(Sigmoid::new(0.3, -0.2)?.eval(&X, &Z)?, affine.tanh());
    Ok(())
}
