//! The second law: the RBF series, cut off at any degree, is within its bound of the RBF kernel,
//! for every σ, and the bound goes to zero.

use mercer_features::RbfSeriesMap;
use mercer_kernels::{Kernel, Rbf, RbfSeries, SeriesForm};
use mercer_laws::proptest::prelude::*;
use mercer_laws::strategies::points;
use mercer_laws::{Rounded, inner_product};

use crate::{Outcome, assert_close, seeded};

const FORMS: [SeriesForm; 2] = [SeriesForm::Taylor, SeriesForm::Polynomials];

fn norm(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum::<f64>().sqrt()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_series_is_within_its_bound_at_every_degree(
        (sigma, points) in (-2.0..3.0).prop_flat_map(|power: f64| {
            let sigma = 10f64.powf(power);
            (Just(sigma), points(2, 3, 2.0 * sigma))
        }),
    ) {
        let rbf = Rbf::with_sigma(sigma)?;
        let radius = norm(&points[0]).max(norm(&points[1])) * (1.0 + 4.0 * f64::EPSILON);
        let (x, z) = (Rounded::exact(&points[0]), Rounded::exact(&points[1]));
        for (form, degree) in FORMS.into_iter().flat_map(|form| (0..=24).map(move |n| (form, n))) {
            let series = RbfSeries::new(rbf, form, degree)?;
            let loss = rbf.eval(&x, &z)? - series.eval(&x, &z)?;
            prop_assert!(loss.value.abs() <= series.error_bound(radius)? + loss.error);
            prop_assert!(loss.error < 1e-12);
        }
    }
}

#[test]
fn equal_points_at_the_radius_reach_the_bound() -> Outcome {
    let (rbf, x) = (Rbf::with_sigma(1.3)?, [1.5, 2.0]);
    for (form, degree) in FORMS.into_iter().flat_map(|form| [0, 1, 4, 9].map(|n| (form, n))) {
        let series = RbfSeries::new(rbf, form, degree)?;
        let (loss, bound) = (1.0 - series.eval(&x, &x)?, series.error_bound(2.5)?);
        assert!(loss < bound, "the bound must be rounded up");
        assert_close(loss, bound, 1e-10 * bound);
    }
    Ok(())
}

#[test]
fn the_bound_goes_to_zero_and_the_degree_for_an_error_is_the_lowest() -> Outcome {
    for (form, sigma) in FORMS.into_iter().flat_map(|form| [0.3, 40.0].map(|sigma| (form, sigma))) {
        let rbf = Rbf::with_sigma(sigma)?;
        for error in [1e-6, 1e-40, 1e-250] {
            let series = RbfSeries::within(rbf, form, error, 2.0)?;
            let lower = RbfSeries::new(rbf, form, series.degree() - 1)?;
            let bound = series.error_bound(2.0)?;
            assert!(bound <= error && error < lower.error_bound(2.0)?);
            assert_eq!(RbfSeries::within(rbf, form, bound, 2.0)?, series);
        }
    }
    Ok(())
}

#[test]
fn the_bound_holds_where_f64_runs_out() -> Outcome {
    let series = RbfSeries::new(Rbf::with_sigma(1.0)?, SeriesForm::Taylor, 1000)?;
    assert!(series.error_bound(1e-200)? > 0.0, "the loss is not 0, however small");
    for radius in [37.0, 38.0, 50.0, 1e200] {
        assert_eq!(series.error_bound(radius)?, 1.0);
    }
    Ok(())
}

#[test]
fn kernel_and_map_are_stable_at_degree_1000() -> Outcome {
    // Here e^−‖x‖² underflows, and 1000! and (x·z)¹⁰⁰⁰ overflow.
    let (rbf, x, z) = (Rbf::with_sigma(1.0)?, [27.5], [28.0]);
    let series = RbfSeries::new(rbf, SeriesForm::Taylor, 1000)?;
    let map = RbfSeriesMap::with_sigma(1.0, 1000)?;
    let tolerance = series.error_bound(28.0)? + (1000.0 + 784.0) * f64::EPSILON;
    assert!(tolerance < 1e-12);
    assert_close(series.eval(&x, &z)?, rbf.eval(&x, &z)?, tolerance);
    assert_close(inner_product(&map, &x, &z)?, rbf.eval(&x, &z)?, tolerance);
    assert_close(series.eval(&x, &[-28.0])?, 0.0, tolerance);
    Ok(())
}

#[test]
fn what_cannot_be_reached_is_refused() -> Outcome {
    let rbf = Rbf::with_sigma(1.0)?;
    let refusal = RbfSeries::within(rbf, SeriesForm::Taylor, 1e-6, 100.0).unwrap_err().to_string();
    assert!(refusal.contains("needs a degree above 1000"), "{refusal}");
    assert!(RbfSeries::new(rbf, SeriesForm::Taylor, 1001).is_err());
    for (error, radius) in [(0.0, 1.0), (f64::NAN, 1.0), (0.1, -1.0), (0.1, f64::NAN)] {
        assert!(RbfSeries::within(rbf, SeriesForm::Taylor, error, radius).is_err());
    }
    Ok(())
}
