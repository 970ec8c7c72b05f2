use mercer_solvers::logistic::{self, probabilities};

use super::landmark::span_of;
use super::*;

#[test]
fn the_optimality_conditions_hold_and_a_full_span_agrees() {
    let (x, weights) = (random(150, 3, 1), weights(150, 2));
    let (gram, (span, cross)) = (rbf(&x, &x, 2.0), span_of(&x, 150));
    for (count, lambda, intercept) in
        [(2, 0.5, true), (2, 1e-5, false), (4, 0.5, false), (3, 1e-3, true)]
    {
        let class =
            |i| ((x[(i, 0)] + 1.0) * count as f64 / 2.0 + f64::from(i % 10 == 0)) as usize % count;
        let classes: Vec<usize> = (0..150).map(class).collect();
        let problem = logistic::Problem {
            classes: &classes,
            weights: &weights,
            lambda,
            intercept,
            tolerance: 1e-8,
        };
        // The tight budget leaves most of the space outside the preconditioner.
        for budget in [1 << 30, 160_000] {
            let fit = logistic::solve(&gram, &problem, &ctx().with_memory(budget)).unwrap();
            let (scores, skipped) = (values(&gram, &fit), usize::from(count == 2));
            let slopes = probabilities(&scores)
                .map_with_location(|i, c, p| weights[i] * (f64::from(classes[i] == c) - p));
            let slopes = slopes.remove_columns(0, skipped);
            let gradient = &slopes - &fit.coefficients * (2.0 * lambda);
            assert!(gradient.dot(&(&gram * &gradient)).abs() < 1e-12, "{count} {lambda} {budget}");
            assert!(if intercept {
                slopes.row_sum().amax() < 1e-6
            } else {
                fit.intercepts[0] == 0.0
            });

            // The features are kept only under the roomy budget.
            let ctx = ctx().with_memory(budget.max(1 << 20));
            let spanned =
                logistic::solve_in_span(&span, &cross.transpose(), &problem, &ctx).unwrap();
            assert_close(&values(&cross, &spanned), &scores, 1e-6);
        }
    }
}
