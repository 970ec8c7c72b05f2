use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mercer_core::Error;
use mercer_solvers::linalg::{PivotedCholesky, Pivoting, Symmetric, times};

use super::*;

#[test]
fn stored_matrices_multiply_and_solve_in_both_precisions() {
    // The scale of the last is far outside the range of f32.
    for (size, count, scale) in [(1, 1, 1.0), (7, 3, 1.0), (264, 19, 1.0), (523, 1, 1e60)] {
        let (gram, x) = (random_gram(size, 1) * scale, random(size, count, 2) / scale);
        let scales = weights(size, 3);
        let plain =
            gram.map_with_location(|i, j, k| k * scales[i] * scales[j] + scale * f64::from(i == j));
        let product = &plain * &x;

        let double = Symmetric::<f64>::from_gram(&gram, &scales, scale, &ctx()).unwrap();
        assert_close(&double.multiply(&x, &ctx()).unwrap(), &product, 1e-13);
        let double = double.cholesky(&ctx()).unwrap().unwrap();
        assert_close(&double.solve(&product, &ctx()).unwrap(), &x, 1e-12);

        let single = Symmetric::<f32>::from_gram(&gram, &scales, scale, &ctx()).unwrap();
        assert_close(&single.multiply(&x, &ctx()).unwrap(), &product, 1e-5);
        let single = single.cholesky(&ctx()).unwrap().unwrap();
        assert_close(&single.solve(&product, &ctx()).unwrap(), &x, 1e-4);
    }
}

#[test]
fn inverses_and_the_determinant_match_the_plain_ones() {
    let plain = random_gram(300, 4) * 50.0 + DMatrix::identity(300, 300);
    let factor =
        Symmetric::<f64>::from_fn(300, |i, j| plain[(i, j)]).cholesky(&ctx()).unwrap().unwrap();
    let (reference, identity) = (plain.cholesky().unwrap(), DMatrix::identity(300, 300));
    let inverse = factor.inverse(&ctx()).unwrap();
    assert_close(
        &DMatrix::from_fn(300, 300, |i, j| inverse.get(i, j)),
        &reference.inverse(),
        1e-11,
    );
    assert_close(&(factor.inverse_factor(&ctx()).unwrap() * reference.l()), &identity, 1e-11);
    assert_close(
        &factor.solve_upper(&reference.l().transpose(), &ctx()).unwrap(),
        &identity,
        1e-11,
    );
    assert!((factor.log_determinant() - reference.ln_determinant()).abs() < 1e-9);
}

#[test]
fn an_indefinite_matrix_has_no_factor() {
    let matrix = DMatrix::from_row_slice(2, 2, &[1.0, 2.0, 2.0, 1.0]);
    assert_eq!(Symmetric::<f64>::from_fn(2, |i, j| matrix[(i, j)]).cholesky(&ctx()), Ok(None));
    let error = PivotedCholesky::new(&matrix, &[1.0; 2], Pivoting::to_rank(2), &ctx()).unwrap_err();
    assert!(error.to_string().contains("not positive semidefinite"));
}

#[test]
fn pivoting_stops_at_the_rank_and_knows_what_is_left() {
    let features = random(600, 230, 5);
    let gram = &features * features.transpose();
    let factor =
        |rank| PivotedCholesky::new(&gram, &[1.0; 600], Pivoting::to_rank(rank), &ctx()).unwrap();
    let whole = factor(600);
    assert_close(&(&whole.factor * whole.factor.transpose()), &gram, 1e-11);
    assert!((230..240).contains(&whole.pivots.len()), "{}", whole.pivots.len());

    let part = factor(40);
    let left = &gram - &part.factor * part.factor.transpose();
    assert_eq!(part.pivots.len(), 40);
    assert!(left.select_rows(&part.pivots).amax() < 1e-11);
    assert!(left.diagonal().iter().zip(&part.unexplained).all(|(a, b)| (a - b).abs() < 1e-11));
}

#[test]
fn tiled_products_match_the_plain_one_and_can_be_cancelled() {
    let (a, b) = (random(130, 4100, 6), random(4100, 260, 7));
    assert_close(&times(&a, &b, &ctx()).unwrap(), &(&a * &b), 1e-14);
    assert!(times(&a, &a, &ctx()).is_err());
    let cancelled = ctx().with_monitor(Arc::new(AtomicBool::new(true)));
    assert_eq!(times(&a, &b, &cancelled), Err(Error::Cancelled));
}

#[test]
fn a_matrix_taller_than_the_cache_blocks_multiplies() {
    let (left, x) = (random(2101, 1, 8), random(2101, 3, 9));
    let matrix = Symmetric::<f64>::from_fn(2101, |i, j| left[i] * left[j]);
    for x in [x.columns(0, 1).into_owned(), x] {
        assert_close(&matrix.multiply(&x, &ctx()).unwrap(), &(&left * left.tr_mul(&x)), 1e-12);
    }
}
