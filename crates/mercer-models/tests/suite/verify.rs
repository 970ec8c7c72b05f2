//! The certificates of ridge and logistic regression.

use mercer_core::{DMatrix, Result};
use mercer_kernels::Linear;
use mercer_models::{
    Coefficients, Expansion, KernelLogistic, KernelRidge, RidgeModel, Verification,
};

use crate::least_squares::{assert_near, assert_refused, bands, rbf, wave};

#[track_caller]
fn assert_proves(Verification { optimal, certificate }: Verification, objective: f64) {
    assert!(optimal, "{certificate:?}");
    assert_near(&[certificate.primal, certificate.dual], &[objective; 2], 1e-7 * objective);
}

/// For a model of another problem than the one whose minimum is `least`.
#[track_caller]
fn assert_brackets(Verification { optimal, certificate }: Verification, least: f64) {
    assert!(!optimal && certificate.dual <= least && least < certificate.primal);
}

#[test]
fn ridge_is_held_to_its_own_problem() -> Result<()> {
    let ((x, y), weights) = (wave(80, 1), Vec::from_iter((0..80).map(|row| f64::from(row % 3))));
    let (both, labels) = (DMatrix::from_fn(80, 2, |i, j| y[i].powi(1 + j as i32)), bands(&y, 3));
    for intercept in [true, false] {
        let ridge = KernelRidge::new(rbf(2.0)).lambda(1e-3).intercept(intercept);
        let model = ridge.fit_weighted(&x, &both, &weights)?;
        assert_proves(ridge.verify(&model, &x, &both, Some(&weights))?, model.report().objective);
        let (stiffer, weights) = (ridge.clone().lambda(1.0), Some(&weights[..]));
        let least = stiffer.fit_labels(&x, &labels, weights)?.report().objective;
        let classifier = ridge.fit_labels(&x, &labels, weights)?;
        assert_proves(
            ridge.verify_labels(&classifier, &x, &labels, weights)?,
            classifier.report().objective,
        );
        assert_brackets(stiffer.verify_labels(&classifier, &x, &labels, weights)?, least);
        assert!(!ridge.verify(&model, &x, &both, None)?.optimal);
        assert_refused(ridge.verify(&model, &x, &y, weights), "2 outputs");
        assert_refused(
            ridge.lambda(0.0).verify(&model, &x, &both, weights),
            "lambda must be positive",
        );
    }
    let (ridge, flat) = (KernelRidge::new(rbf(2.0)), [0.7; 80]);
    assert!(ridge.verify(&ridge.fit(&x, &flat)?, &x, &flat, None)?.optimal);
    Ok(())
}

#[test]
fn a_wrong_intercept_is_found_where_the_kernel_cannot_see_it() -> Result<()> {
    let (x, y, ridge) = ([[-1.0], [1.0]], [0.0, 2.0], KernelRidge::new(Linear));
    let model = ridge.fit(&x, &y)?;
    let (f, report) = (model.expansion(), model.report().clone());
    let raised = Coefficients::dense(&f.weights(), vec![f.intercepts()[0] + 0.01]);
    let raised = Expansion::from_parts(f.basis().clone(), f.support().into(), raised)?;
    assert!(ridge.verify(&model, &x, &y, None)?.optimal);
    assert!(!ridge.verify(&RidgeModel::from_parts(raised, report), &x, &y, None)?.optimal);
    Ok(())
}

#[test]
fn logistic_regression_is_held_to_its_own_problem() -> Result<()> {
    let (x, y) = wave(120, 2);
    for (classes, lambda) in [(2, 1e-3), (3, 0.1), (4, 1e-4)] {
        let (labels, logistic) = (bands(&y, classes), KernelLogistic::new(rbf(2.0)).lambda(lambda));
        let (model, stiffer) = (logistic.fit(&x, &labels)?, logistic.clone().lambda(2.0 * lambda));
        assert_proves(logistic.verify(&model, &x, &labels, None)?, model.report().objective);
        let least = stiffer.fit(&x, &labels)?.report().objective;
        assert_brackets(stiffer.verify(&model, &x, &labels, None)?, least);
        assert_refused(logistic.verify(&model, &x, &bands(&y, 5), None), "not the labels");
    }
    Ok(())
}
