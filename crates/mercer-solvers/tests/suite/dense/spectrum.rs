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
    for (size, count) in [(2, 1), (9, 8), (90, 20), (130, 129), (410, 5), (610, 300)] {
        let gram = random_gram(size, 4);
        let centring = DMatrix::identity(size, size).add_scalar(-1.0 / size as f64);
        let centred = &centring * &gram * &centring;
        let mut expected: Vec<f64> = centred.symmetric_eigenvalues().data.into();
        expected.sort_by(|a, b| b.total_cmp(a));
        let found = principal_components(&gram, &vec![1.0; size], count, 1e-9, &ctx()).unwrap();
        for (j, scores) in values(&gram, &found.projection).column_iter().enumerate() {
            assert!((found.eigenvalues[j] - expected[j]).abs() < 1e-11);
            assert!((scores.norm_squared() - expected[j]).abs() < 1e-9);
            let residual = (&centred * scores - scores * expected[j]).norm() / scores.norm();
            // Going through K magnifies the rounding in a minor component by λ₁/λⱼ.
            let rounding = 16.0 * f64::EPSILON * expected[0] * expected[0] / expected[j];
            assert!(residual < 1e-8 * expected[j] + rounding, "{size}, {j}: {residual:e}");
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

#[test]
fn components_are_orthogonal_however_the_eigenvalues_cluster() {
    let pairs =
        DMatrix::from_fn(450, 450, |i, j| f64::from(i / 2 == j / 2) * (1 + i % 6 / 2) as f64);
    let (line, x) = (random(120, 1, 6), random(120, 3, 7));
    for gram in
        [pairs.view((0, 0), (120, 120)).into(), pairs, rbf(&line, &line, 1.0), rbf(&x, &x, 300.0)]
    {
        let ones = vec![1.0; gram.nrows()];
        let fit = |threads| {
            principal_components(&gram, &ones, 30, 1e-9, &ctx().with_threads(threads)).unwrap()
        };
        let found = fit(1);
        let scores = values(&gram, &found.projection);
        let expected = DMatrix::from_diagonal(&found.eigenvalues.clone().into());
        assert_close(&scores.tr_mul(&scores), &expected, 1e-8);
        assert_eq!(found, fit(3));
    }
}
