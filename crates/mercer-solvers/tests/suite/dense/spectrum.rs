use mercer_solvers::spectrum::{leave_one_out, principal_components};

use super::*;

#[test]
fn leaving_one_out_equals_refitting() {
    let x = random(101, 2, 1);
    let (targets, weights, lambdas) =
        (random(101, 2, 2).add_scalar(5.0), weights(101, 3), [1e-3, 2.0]);
    for (gram, intercept) in [(rbf(&x, &x, 3.0), true), (&x * x.transpose(), false)] {
        let problem = Problem { targets: &targets, weights: &weights, lambda: 0.0, intercept };
        let path = leave_one_out(&gram, &problem, &lambdas, &ctx()).unwrap();
        for ((misses, lambda), row) in
            path.iter().zip(lambdas).flat_map(|fit| [0, 47, 48, 100].map(|row| (fit, row)))
        {
            let (others, mut weights) = (targets.clone().remove_row(row), weights.clone());
            weights.remove(row);
            let without = gram.clone().remove_column(row);
            let refit = Problem { targets: &others, weights: &weights, lambda, intercept };
            let plain = plain_ridge(&without.clone().remove_row(row), &refit);
            let miss = targets.row(row) - without.insert_column(100, 1.0).row(row) * plain;
            assert!((miss - misses.row(row)).amax() < 1e-8);
        }
    }
}

#[test]
fn components_are_the_leading_eigenvectors_of_the_centred_matrix() {
    for (size, count) in [(2, 1), (9, 8), (260, 5)] {
        let gram = random_gram(size, 4);
        let centring = DMatrix::identity(size, size).add_scalar(-1.0 / size as f64);
        let centred = &centring * &gram * &centring;
        let mut expected: Vec<f64> = centred.symmetric_eigenvalues().data.into();
        expected.sort_by(|a, b| b.total_cmp(a));
        let found = principal_components(&gram, &vec![1.0; size], count, 1e-9, &ctx()).unwrap();
        for (j, scores) in values(&gram, &found.projection).column_iter().enumerate() {
            assert!((found.eigenvalues[j] - expected[j]).abs() < 1e-11);
            assert!((scores.norm_squared() - expected[j]).abs() < 1e-9);
            assert!(
                (&centred * scores - scores * expected[j]).norm()
                    < 1e-8 * expected[j] * scores.norm()
            );
            assert!(scores.max() >= -0.99999 * scores.min());
        }
    }
}

#[test]
fn repeated_and_zero_eigenvalues_are_found() {
    let eigenvalues = |gram: DMatrix<f64>, count| {
        principal_components(&gram, &[1.0; 200], count, 1e-9, &ctx()).unwrap().eigenvalues
    };
    assert!(
        eigenvalues(DMatrix::identity(200, 200), 70)
            .iter()
            .all(|value| (value - 1.0).abs() < 1e-12)
    );
    let x = random(200, 2, 5).add_scalar(100.0);
    let flat = eigenvalues(&x * x.transpose(), 4);
    assert!(flat[1] > 50.0 && flat[2..] == [0.0, 0.0], "{flat:?}");
}
