use mercer_solvers::landmark::{Moments, Span, ridge};

use super::*;

/// The span of the first `count` rows of `x`, and its cross matrix with all of them.
pub fn span_of(x: &DMatrix<f64>, count: usize) -> (Span, DMatrix<f64>) {
    let landmarks = x.rows(0, count).into_owned();
    let span = Span::new(&rbf(&landmarks, &landmarks, 2.0), &ctx()).unwrap();
    let cross = rbf(&landmarks.select_rows(span.kept()), x, 2.0);
    (span, cross)
}

#[test]
fn iterating_agrees_with_the_normal_equations() {
    // The preconditioners: exact, in single precision, and from a sample of the rows.
    for (size, count, lambda) in [(90, 20, 0.01), (900, 140, 0.01), (2500, 140, 1e-4)] {
        let (x, targets, weights) =
            (random(size, 3, 1), random(size, 2, 2).add_scalar(1.0), weights(size, 3));
        let (span, cross) = span_of(&x, count);
        let features = span.features(&cross, &ctx()).unwrap();
        let mut moments = Moments::new(span.dimension(), 2, &ctx()).unwrap();
        let mut table = features.clone().resize_horizontally(count + 2, 0.0);
        table.columns_mut(count, 2).copy_from(&targets);
        moments.add(&mut table, &weights, &ctx()).unwrap();
        for intercept in [true, false] {
            let design = features.clone().insert_column(span.dimension(), f64::from(intercept));
            let weighted = design.map_with_location(|i, _, z| z * weights[i]).transpose();
            let mut normal = &weighted * &design;
            (0..count).for_each(|k| normal[(k, k)] += lambda);
            normal[(count, count)] += f64::from(!intercept);
            let expected = design * normal.lu().solve(&(weighted * &targets)).unwrap();

            let problem = Problem { targets: &targets, weights: &weights, lambda, intercept };
            let fit = |threads| {
                ridge(&span, &cross.transpose(), &problem, 1e-9, &ctx().with_threads(threads))
                    .unwrap()
            };
            let (iterated, direct) = (fit(1), moments.solve(lambda, intercept, &ctx()).unwrap());
            assert_eq!(iterated, fit(3));
            assert_close(&values(&cross, &iterated), &expected, 1e-8);
            assert_close(&values(&features.transpose(), &direct), &expected, 1e-10);
            assert!((iterated.report.objective / direct.report.objective - 1.0).abs() < 1e-10);
            assert_eq!(iterated.report.iterations > 3, size > 1000);
        }
    }
}

#[test]
fn the_symmetric_map_is_the_inverse_square_root() {
    let gram = random_gram(30, 4);
    let root = Span::symmetric(&gram, &ctx()).unwrap().whitening().clone();
    assert_close(&root.transpose(), &root, 1e-14);
    assert_close(&(&root * gram * &root), &DMatrix::identity(30, 30), 1e-9);
}

#[test]
fn moments_survive_a_trip_through_numbers() {
    let mut moments = Moments::new(4, 2, &ctx()).unwrap();
    moments.add(&mut random(9, 6, 5), &weights(9, 7), &ctx()).unwrap();
    let values = moments.to_values();
    assert_eq!(Moments::from_values(4, 2, &values), Ok(moments));
    assert!(Moments::from_values(4, 1, &values).is_err());
    assert!(Moments::from_values(usize::MAX, 1, &[]).is_err());
}
