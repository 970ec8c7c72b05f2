//! Data far from the origin, where dot products spend their digits on what all rows share.

use mercer_core::{Context, DMatrix, Result, ToSamples};
use mercer_kernels::{Linear, Polynomial};
use mercer_models::selection::{Axis, Folds, Search};
use mercer_models::{
    GaussianProcess, KernelLogistic, KernelRidge, Landmarks, Nystroem, OneClassSvm,
    RidgeAccumulator, Svc, Svr,
};

use crate::least_squares::{assert_near, assert_refused, column, rbf, uniform};

/// Points in a square, and a noisy plane over them.
fn plane() -> (DMatrix<f64>, Vec<f64>, Vec<bool>) {
    let x = uniform(100, 2, 1);
    let y: Vec<f64> = (&x * column(&[1.0, -2.0]) + uniform(100, 1, 2) * 0.3).data.into();
    let labels = y.iter().map(|&y| y > 0.0).collect();
    (x, y, labels)
}

#[test]
fn a_centred_model_is_optimal_for_the_rows_as_given() -> Result<()> {
    let (near, y, labels) = plane();
    let dense = near.add_scalar(1.7e9);
    for x in [dense.to_samples()?, dense.to_samples()?.compressed()] {
        assert!(Svc::new(Linear).fit(&x, &labels)?.verify(&x, &labels, None)?.optimal);
        assert!(Svr::new(Linear).nu(0.5).fit(&x, &y)?.verify(&x, &y, None)?.optimal);
        let (ridge, logistic) = (KernelRidge::new(Linear), KernelLogistic::new(Linear));
        assert!(ridge.verify(&ridge.fit(&x, &y)?, &x, &y, None)?.optimal);
        assert!(logistic.verify(&logistic.fit(&x, &labels)?, &x, &labels, None)?.optimal);
        let path = ridge.leave_one_out(&x, &y, None, &[0.1])?.mean_squared_errors;
        assert_near(
            &path,
            &ridge.leave_one_out(&near, &y, None, &[0.1])?.mean_squared_errors,
            1e-7,
        );
    }
    Ok(())
}

#[test]
fn a_search_scores_far_rows_as_it_does_near_ones() -> Result<()> {
    let (near, y, _) = plane();
    let search = Search::new(Folds::shuffled(100, 4, 0)?).axis(Axis::given("C", [1e-4, 1.0]));
    let on = |x: &DMatrix<f64>| {
        search.fit(x, &y, |_| Ok(Linear), |kernel, at| Svr::new(kernel).c(at[0]))
    };
    let (found, expected) = (on(&near.add_scalar(1.7e9))?, on(&near)?);
    assert_near(&[found.best[0], found.score], &[1.0, expected.score], 1e-3);
    Ok(())
}

#[test]
fn landmarks_keep_their_span() -> Result<()> {
    let ((near, y, _), ctx) = (plane(), Context::default());
    let (far, expected) = (near.add_scalar(1e7), KernelRidge::new(Linear).fit(&near, &y)?);
    for landmarks in [Landmarks::uniform(20), Landmarks::pivoted(5)] {
        let mut sums =
            RidgeAccumulator::new(Nystroem::new(Linear, landmarks).fit(&far)?, 2, 1, &ctx)?;
        sums.add(&far, &y, None)?;
        assert_near(&sums.finish(1.0, true)?.predict(&far)?, &expected.predict(&near)?, 1e-6);
    }
    Ok(())
}

#[test]
fn every_route_refuses_landmarks_that_rounding_cannot_tell_apart() -> Result<()> {
    let ((near, y, labels), ctx) = (plane(), Context::default());
    // No shift cures this: beside the first column, the second is lost in a kernel value.
    let x = near.map_with_location(|_, column, value| [1e7, 1.0][column] * value);
    let (on, cause) = (|| Landmarks::uniform(20), "landmarks apart");
    assert_refused(KernelRidge::new(Linear).landmarks(on()).fit(&x, &y), cause);
    assert_refused(KernelLogistic::new(Linear).landmarks(on()).fit(&x, &labels), cause);
    for symmetric in [false, true] {
        let map = Nystroem::new(Linear, on()).symmetric(symmetric).fit(&x)?;
        let mut sums = RidgeAccumulator::new(map, 2, 1, &ctx)?;
        sums.add(&x, &y, None)?;
        assert_refused(sums.finish(1.0, true), cause);
    }
    // Nor does any shift leave a polynomial as it is.
    let (x, kernel) = (near.add_scalar(1e7), Polynomial::of_degree(1));
    let (svc, svr) = (Svc::new(kernel).landmarks(on()), Svr::new(kernel).landmarks(on()));
    assert_refused(svc.clone().c(1e-3).fit(&x, &labels), cause);
    assert_refused(svr.c(1e-3).fit(&x, &y), cause);
    svc.clone().nu(0.8).fit(&near, &labels)?;
    assert_refused(svc.nu(0.8).fit(&x, &labels), cause);
    Ok(())
}

#[test]
fn one_class_finds_its_outliers_however_alike_the_kernel_values_are() -> Result<()> {
    let (near, ..) = plane();
    let outliers = |inside: Vec<bool>| inside.iter().filter(|&&inside| !inside).count();
    let far = near.add_scalar(1.7e9);
    for on in [None, Some(Landmarks::uniform(20))] {
        let linear = OneClassSvm::new(Linear).nu(0.2).landmarks(on.clone());
        assert!((17..=20).contains(&outliers(linear.fit(&far)?.predict(&far)?)));
        let wide = |gamma| OneClassSvm::new(rbf(gamma)).nu(0.2).landmarks(on.clone()).fit(&near);
        assert!((17..=20).contains(&outliers(wide(1e-7)?.predict(&near)?)));
        assert_refused(wide(1e-14), "rounding swamps");
        assert_refused(linear.fit(&near.clone().insert_column(0, 1e7)), "rounding swamps");
    }
    Ok(())
}

#[test]
fn a_process_finds_the_slope_that_passes_through_the_origin() -> Result<()> {
    let ((near, y, _), process) = (plane(), GaussianProcess::new(Linear));
    for far in [1e2, 1e3].map(|offset| near.add_scalar(offset)) {
        let misses = column(&process.fit(&far, &y)?.predict(&far)?) - column(&y);
        assert!(misses.norm() < 0.5 * column(&y).norm());
    }
    for far in [1e5, 1.7e9].map(|offset| near.add_scalar(offset)) {
        assert_refused(process.fit(&far, &y), "rounding swamps");
    }
    Ok(())
}

#[test]
fn a_machine_gives_up_on_times_of_which_one_is_missing() {
    let (near, y, labels) = plane();
    let times = uniform(100, 1, 3).map_with_location(|row, _, t| f64::from(row != 5) * (1.7e9 + t));
    let mut x = near.insert_column(2, 0.0);
    x.set_column(2, &times.column(0));
    let (svc, svr) = (Svc::new(Linear), Svr::new(Linear));
    assert_refused(svc.max_iterations(1_000_000).fit(&x, &labels), "scale the features");
    assert_refused(svr.max_iterations(1_000_000).fit(&x, &y), "scale the features");
}

#[test]
fn a_light_penalty_on_separable_classes_keeps_its_digits() -> Result<()> {
    let near = uniform(400, 3, 3);
    let labels = Vec::from_iter(near.column(0).iter().map(|x| (1.5 * (x + 1.0)) as usize));
    let unscaled = near.map_with_location(|_, column, x| [1.0, 1e3, 1e-3][column] * x);
    for (x, lambda) in [(unscaled, 1.0), (near.add_scalar(50.0), 1e-4), (near, 1e-6)] {
        let exact = KernelLogistic::new(Linear).lambda(lambda);
        let spanned = exact.clone().landmarks(Landmarks::Rows(vec![0, 1, 2]));
        let (found, expected) = (exact.fit(&x, &labels)?, spanned.fit(&x, &labels)?);
        assert!((found.probabilities(&x)? - expected.probabilities(&x)?).amax() < 1e-4);
    }
    Ok(())
}
