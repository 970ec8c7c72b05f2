use mercer_core::Error;
use mercer_solvers::ridge::{Method, Settings, solve};

use super::*;

const METHODS: [Method; 3] = [Method::Cholesky, Method::MixedPrecision, Method::ConjugateGradients];

fn by(method: Method) -> Settings {
    Settings { method: Some(method), ..Settings::default() }
}

#[test]
fn every_method_solves_the_plain_system() {
    for (seed, size) in [(0, 1), (1, 2), (2, 37), (3, 300)] {
        let (gram, weights) = (random_gram(size, seed), weights(size, seed + 10));
        let targets = random(size, 2, seed + 20).add_scalar(30.0);
        for (intercept, lambda) in [(true, 0.01), (false, 0.5)] {
            let problem = Problem { targets: &targets, weights: &weights, lambda, intercept };
            let plain = plain_ridge(&gram, &problem);
            let expected = gram.clone().insert_column(size, 1.0) * &plain;
            let misses = (&targets - &expected).map_with_location(|i, _, r| weights[i] * r * r);
            let objective =
                misses.sum() + lambda * plain.rows(0, size).dot(&(&gram * plain.rows(0, size)));
            for method in METHODS {
                let fit = solve(&gram, &problem, &by(method), &ctx()).unwrap();
                assert_close(&values(&gram, &fit), &expected, 1e-8);
                assert!(
                    fit.report.gap <= 1e-9 && fit.report.method.starts_with(&method.to_string())
                );
                assert!((fit.report.objective - objective).abs() <= 1e-7 * objective + 1e-20);
            }
        }
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let (gram, targets, weights) = (random_gram(800, 4), random(800, 1, 5), weights(800, 6));
    let problem = Problem { targets: &targets, weights: &weights, lambda: 0.1, intercept: true };
    for method in METHODS {
        let fit =
            |threads| solve(&gram, &problem, &by(method), &ctx().with_threads(threads)).unwrap();
        assert_eq!(fit(1), fit(3));
    }
}

#[test]
fn a_tight_budget_changes_the_method_and_then_is_refused() {
    let (gram, targets) = (random_gram(600, 7), random(600, 1, 8));
    let problem = Problem { targets: &targets, weights: &[1.0; 600], lambda: 1.0, intercept: true };
    let fit = |bytes| solve(&gram, &problem, &Settings::default(), &ctx().with_memory(bytes));
    let (roomy, tight) = (fit(1 << 30).unwrap(), fit(600_000).unwrap());
    assert!(roomy.report.method.contains("Cholesky") && tight.report.method.contains("conjugate"));
    assert_close(&tight.coefficients, &roomy.coefficients, 1e-8);
    assert!(matches!(fit(50_000), Err(Error::Memory { .. })));
}

#[test]
fn no_penalty_on_a_singular_matrix_is_least_squares() {
    let (x, targets) = (random(40, 3, 9), random(40, 1, 10));
    let (gram, design) = (&x * x.transpose(), x.insert_column(3, 1.0));
    let problem = Problem { targets: &targets, weights: &[1.0; 40], lambda: 0.0, intercept: true };
    let fit = solve(&gram, &problem, &Settings::default(), &ctx()).unwrap();
    let plain = design.tr_mul(&design).lu().solve(&design.tr_mul(&targets)).unwrap();
    assert_close(&values(&gram, &fit), &(design * plain), 1e-9);
    assert!(fit.report.notes[0].contains("rank 3 of 40"));
}

#[test]
fn targets_of_any_size_give_the_same_fit_in_their_units() {
    let (gram, targets) = (random_gram(20, 11), random(20, 1, 12));
    let fit = |targets: &DMatrix<f64>| {
        let problem = Problem { targets, weights: &[1.0; 20], lambda: 0.1, intercept: true };
        values(&gram, &solve(&gram, &problem, &Settings::default(), &ctx()).unwrap())
    };
    for unit in [1e-200, 1e200] {
        assert_close(&(fit(&(&targets * unit)) / unit), &fit(&targets), 1e-12);
    }
    let constant = DMatrix::from_element(20, 1, 0.1);
    assert_eq!(fit(&constant), constant);
}
