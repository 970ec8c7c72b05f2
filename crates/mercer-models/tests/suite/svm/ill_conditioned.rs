//! Problems on which moving two variables at a time crawls or stops early.

use mercer_core::DMatrix;

use super::*;

/// Columns whose sizes run from 0.01 to `largest`, far from the origin, with a noisy linear target.
fn unscaled(count: usize, width: usize, largest: f64) -> (DMatrix<f64>, Vec<f64>) {
    let (plain, noise) = (uniform(count, width, 1), uniform(count, 1, 2));
    let scale = |k: usize| 0.01 * (100.0 * largest).powf(k as f64 / (width - 1) as f64);
    let x = DMatrix::from_fn(count, width, |i, k| scale(k) * (2.0 + plain[(i, k)]));
    (x, (plain.column_sum() + noise).as_slice().to_vec())
}

fn signs(y: &[f64]) -> Vec<bool> {
    y.iter().map(|&y| y > 0.0).collect()
}

#[test]
fn unscaled_columns_reach_the_optimum() {
    for (count, width) in [(569, 30), (3000, 8)] {
        let (x, y) = unscaled(count, width, 1000.0);
        let model = Svc::new(Linear).c(100.0).fit(&x, &signs(&y)).unwrap();
        assert_optimal(model.verify(&x, &signs(&y), None));
        assert_optimal(Svr::new(Linear).c(10.0).fit(&x, &y).unwrap().verify(&x, &y, None));
    }
}

#[test]
fn an_unscaled_polynomial_reaches_the_optimum() {
    let (x, y) = unscaled(500, 6, 30.0);
    let model = Svc::new(Polynomial::of_degree(2)).fit(&x, &signs(&y)).unwrap();
    assert_optimal(model.verify(&x, &signs(&y), None));
}

#[test]
fn a_huge_c_on_overlapping_classes_reaches_the_optimum() {
    let (x, y) = classes(500, 2, 3);
    assert_optimal(Svc::new(Linear).c(1e8).fit(&x, &y).unwrap().verify(&x, &y, None));
    assert_optimal(Svc::new(rbf(1.0)).c(1e6).fit(&x, &y).unwrap().verify(&x, &y, None));
}

#[test]
fn a_hard_margin_separates_or_says_that_it_cannot() {
    let (x, noisy) = classes(400, 2, 4);
    let disc = Vec::from_iter(x.row_iter().map(|row| row.norm() < 0.7));
    let model = Svc::new(Polynomial::of_degree(2)).c(f64::INFINITY).fit(&x, &disc).unwrap();
    assert_eq!(model.predict(&x).unwrap(), disc);
    assert_optimal(model.verify(&x, &disc, None));
    let hard = Svc::new(Linear).c(f64::INFINITY);
    assert_refused(hard.fit(&x, &disc), "cannot separate");
    assert_refused(hard.fit(&x, &noisy), "cannot separate");
    let hard = Svc::new(rbf(1.0)).c(f64::INFINITY);
    assert_refused(hard.fit(&[[0.0], [0.0], [1.0]], &[0, 1, 1]), "cannot separate");
}

#[test]
fn scores_that_rounding_would_swamp_are_refused() {
    let (x, y) = unscaled(200, 4, 1e5);
    assert_refused(
        Svc::new(Polynomial::of_degree(4)).c(1e6).fit(&x, &signs(&y)),
        "scale the features",
    );
}

#[test]
fn a_hard_tube_holds_every_target_or_is_refused() {
    let (x, y) = wave(40, 6);
    let model = Svr::new(rbf(20.0)).c(f64::INFINITY).epsilon(0.05).fit(&x, &y).unwrap();
    assert_near(&model.predict(&x).unwrap(), &y, 0.052);
    assert!(model.verify(&x, &y, None).unwrap().optimal);
    assert!(Svr::new(Linear).c(f64::INFINITY).epsilon(0.05).fit(&x, &y).is_err());
}
