//! Statements about kernel models that are often printed and are false. Each test is named for the
//! truth. "The pair" is x = −1, +1 with the labels −1, +1 and the linear kernel.

use mercer_core::{Context, DMatrix, Result};
use mercer_features::{FeatureMap, LinearMap, MonomialMap, PolynomialMap};
use mercer_kernels::{Kernel, Linear, Rbf};
use mercer_models::{Svc, SvcModel};
use mercer_solvers::descent::{Descent, Iterate, Iterates};
use mercer_solvers::{ConvexLoss, Loss, Minimum, Risk, primal, representer};

use crate::Outcome;

const PAIR: [f64; 2] = [-1.0, 1.0];

/// Every answer here is a simple fraction, far from the wrong one beside it.
#[track_caller]
fn assert_is<const N: usize>(found: [f64; N], expected: [f64; N]) {
    found.into_iter().zip(expected).for_each(|(a, b)| crate::assert_close(a, b, 1e-4));
}

fn column(x: &[f64]) -> DMatrix<f64> {
    DMatrix::from_column_slice(x.len(), 1, x)
}

fn risk<'a>(loss: &'a dyn ConvexLoss, targets: &'a [f64], lambda: f64) -> Risk<'a> {
    Risk { loss, targets, weights: &[1.0; 3][..targets.len()], lambda, intercept: false }
}

fn minimise(features: &DMatrix<f64>, risk: Risk<'_>) -> Result<Minimum> {
    primal::solve(features, &risk, 1e-10, &Context::default())
}

fn descend(iterates: Iterates<'_>, steps: usize) -> Iterate {
    { iterates }.nth(steps).unwrap().unwrap()
}

fn svm(kernel: impl Kernel, c: f64, x: &[f64], y: &[f64]) -> Result<SvcModel<bool>> {
    let labels: Vec<bool> = y.iter().map(|&y| y > 0.0).collect();
    Svc::new(kernel).c(c).tolerance(1e-9).fit(&column(x), &labels)
}

/// w and b of a linear model on a line.
fn line(model: &SvcModel<bool>) -> [f64; 2] {
    let scores = model.expansion().scores(&[[0.0], [1.0]]).unwrap();
    [scores[1] - scores[0], scores[0]]
}

fn alphas<const N: usize>(model: &SvcModel<bool>) -> [f64; N] {
    let mut alphas = [0.0; N];
    model.expansion().training_terms().for_each(|term| alphas[term.row] = term.weight.abs());
    alphas
}

fn svm_objective(c: f64, x: &[f64], y: &[f64], [w, b]: [f64; 2]) -> f64 {
    let hinge = x.iter().zip(y).map(|(x, y)| (1.0 - y * (w * x + b)).max(0.0));
    w * w / 2.0 + c * hinge.sum::<f64>()
}

#[test]
fn maps_with_the_same_span_give_different_regularised_fits() -> Outcome {
    let fit = |features: Vec<f64>| {
        let features = DMatrix::from_row_slice(1, 6, &features);
        let w = minimise(&features, risk(&Loss::Squared, &[1.0], 1.0)).unwrap().coefficients;
        (features * column(&w))[0]
    };
    let x = [1.0, 0.0];
    let fits =
        [fit(MonomialMap::of_degree(2).eval(&x)?), fit(PolynomialMap::of_degree(2).eval(&x)?)];
    assert_is(fits, [3.0 / 4.0, 4.0 / 5.0]);
    Ok(())
}

#[test]
fn descent_stays_in_the_span_of_the_rows_only_if_it_starts_there() -> Outcome {
    let features = LinearMap.transform(&[[1.0, 0.0]], &Context::default())?;
    let iterates = || Descent::default().primal(&features, &[1.0], &Context::default());
    assert_eq!(descend(iterates()?.starting_at(&[0.0, 1.0])?, 50).coefficients[1], 1.0);
    assert_eq!(descend(iterates()?, 50).coefficients[1], 0.0);
    Ok(())
}

#[test]
fn not_every_step_converges_and_alpha_need_not_even_when_w_does() -> Outcome {
    let (at, ctx) = (|step| Descent { step: Some(step), ..Descent::default() }, Context::default());
    // With x = y = s = 1, w would go 0, 2, 0, 2, …
    assert!(at(1.0).primal(&column(&[1.0]), &[1.0], &ctx).is_err());
    assert_is([descend(at(0.9).primal(&column(&[1.0]), &[1.0], &ctx)?, 99).coefficients[0]], [1.0]);

    let gram = DMatrix::repeat(2, 2, 1.0);
    let late = descend(at(0.25).kernel(&gram, &[1.0, -1.0], &ctx)?, 100);
    assert_is([late.coefficients[0], late.coefficients[1], late.scores[0]], [50.0, -50.0, 0.0]);
    Ok(())
}

#[test]
fn an_intercept_that_is_not_in_the_loss_is_never_trained() -> Outcome {
    let x = column(&[1.0, 2.0]);
    for (intercept, expected) in [(false, [0.6, 0.0]), (true, [0.0, 1.0])] {
        let descent = Descent { intercept, ..Descent::default() };
        let late = descend(descent.primal(&x, &[1.0, 1.0], &Context::default())?, 800);
        assert_is([late.coefficients[0], late.intercept], expected);
    }
    Ok(())
}

#[test]
fn the_box_on_alpha_belongs_to_the_soft_margin() -> Outcome {
    assert_is([line(&svm(Linear, 0.25, &PAIR, &PAIR)?)[0]], [0.5]);
    assert_is(line(&svm(Linear, f64::INFINITY, &PAIR, &PAIR)?), [1.0, 0.0]);
    // With one point in both classes the hard margin has no solution, though the boxed dual does.
    assert!(svm(Linear, f64::INFINITY, &[0.0, 0.0], &PAIR).is_err());
    assert_is([svm(Linear, 1.0, &[0.0, 0.0], &PAIR)?.report().objective], [2.0]);
    Ok(())
}

#[test]
fn the_minimum_of_the_dual_is_minus_that_of_the_primal() -> Outcome {
    let model = svm(Linear, f64::INFINITY, &PAIR, &PAIR)?;
    let ([a, b], [w, _]) = (alphas(&model), line(&model));
    assert_is([w * w / 2.0, (a + b).powi(2) / 2.0 - (a + b)], [0.5, -0.5]);
    Ok(())
}

#[test]
fn w_combines_the_features_of_the_rows_and_not_the_rows() -> Outcome {
    // No line in x separates these classes, so Σ αᵢyᵢxᵢ cannot be the w that does.
    let (x, y) = ([-1.0, 0.0, 1.0], [1.0, -1.0, 1.0]);
    let model = svm(Linear.pow(2), f64::INFINITY, &x, &y)?;
    let of =
        |power| model.expansion().training_terms().map(|t| t.weight * x[t.row].powi(power)).sum();
    let scores = model.expansion().scores(&column(&x))?;
    assert_is([scores[0], scores[1], scores[2], of(2)], [1.0, -1.0, 1.0, 2.0]);
    let through_rows = x.map(|z| of(1) * z + model.expansion().intercepts()[0]);
    assert!(through_rows[0].min(through_rows[2]) < 0.0);
    Ok(())
}

#[test]
fn b_follows_from_w_only_at_a_free_support_vector() -> Outcome {
    // With none, a whole interval is optimal.
    let best = svm(Linear, 0.25, &PAIR, &PAIR)?.report().objective;
    assert_is([-0.5, 0.0, 0.5].map(|b| svm_objective(0.25, &PAIR, &PAIR, [0.5, b])), [best; 3]);
    // The last row is at its bound, and would give b = −1.
    let model = svm(Linear, 1.0, &[0.0; 3], &[1.0, 1.0, -1.0])?;
    assert_is([alphas::<3>(&model)[2], line(&model)[1]], [1.0, 1.0]);
    Ok(())
}

#[test]
fn far_from_the_data_an_svm_is_its_intercept_and_not_its_nearest_neighbour() -> Outcome {
    assert_eq!(Linear.eval(&[1.0], &[-1.0])?, -1.0, "a kernel need not be a weight");
    let model = svm(Rbf::with_gamma(1.0)?, 10.0, &[0.0, 1.0, 2.0], &[-1.0, 1.0, 1.0])?;
    let expansion = model.expansion();
    assert_is([expansion.scores(&[[-100.0]])?[0], expansion.intercepts()[0]], [0.1827; 2]);
    assert_eq!(model.predict(&[[-100.0], [0.0]])?, [true, false]);
    Ok(())
}

#[test]
fn a_row_that_is_classified_correctly_can_be_a_support_vector() -> Outcome {
    // Only the row beyond the margin drops out.
    let x = [-1.0, 1.0, 3.0];
    let model = svm(Linear, 1.0, &x, &[-1.0, 1.0, 1.0])?;
    assert_eq!(model.predict(&column(&x))?, [false, true, true]);
    assert_is(alphas(&model), [0.5, 0.5, 0.0]);
    Ok(())
}

#[test]
fn the_hinge_for_labels_0_and_1_is_not_the_standard_hinge() -> Outcome {
    let w = |loss, y| minimise(&column(&[1.0]), risk(&loss, &[y], 4.0)).unwrap().coefficients[0];
    assert_is([w(Loss::Hinge01, 0.0), w(Loss::Hinge, -1.0)], [0.0, -1.0 / 8.0]);
    for (y, f) in [0.0, 1.0].into_iter().flat_map(|y| [-2.0, 0.25, 3.0].map(|f| (y, f))) {
        assert_eq!(
            Loss::Hinge01.value(y, f),
            Loss::Hinge.value(2.0 * y - 1.0, 2.0 * f - 1.0) / 2.0
        );
    }
    Ok(())
}

#[test]
fn that_hinge_divides_the_classes_at_one_half() -> Outcome {
    let x = [0.0, 1.0];
    let fit = minimise(&column(&x), Risk { intercept: true, ..risk(&Loss::Hinge01, &x, 0.25) })?;
    assert_is([fit.coefficients[0], fit.intercept], [1.0, 0.0]);
    // So f(¼) is positive, yet the SVM with C = 1/λ gives class 0.
    assert_eq!(svm(Linear, 4.0, &x, &x)?.predict(&[[0.25]])?, [false]);
    Ok(())
}

#[test]
fn without_an_intercept_that_hinge_is_not_the_svm_without_one() -> Outcome {
    let x = column(&[1.0, 2.0]);
    let hinge01 = minimise(&x, risk(&Loss::Hinge01, &[0.0, 1.0], 1.0))?.coefficients[0];
    let through_origin =
        Svc::new(Linear).intercept(false).tolerance(1e-9).fit(&x, &[false, true])?;
    assert_is([2.0 * hinge01, line(&through_origin)[0]], [1.0, 0.5]);
    Ok(())
}

#[test]
fn the_representer_theorem_needs_a_positive_lambda() {
    // With X = (1 0) and y = 1, w = (1, t) is in the span of the rows only for t = 0.
    let energy =
        |lambda, t: f64| risk(&Loss::Squared, &[1.0], lambda).objective(&[1.0], 1.0 + t * t);
    assert_eq!([energy(0.0, 0.0), energy(0.0, 5.0)], [0.0, 0.0]);
    assert!(energy(0.1, 0.0) < energy(0.1, 5.0));
    assert!(minimise(&column(&[1.0]), risk(&Loss::Squared, &[1.0], 0.0)).is_err());
}

#[test]
fn a_loss_that_is_not_convex_may_have_no_minimum() {
    struct Concave;
    impl ConvexLoss for Concave {
        fn value(&self, _: f64, f: f64) -> f64 {
            -2.0 * f * f
        }

        fn slope(&self, _: f64, f: f64) -> f64 {
            -4.0 * f
        }
    }
    let energy = |w: f64| risk(&Concave, &[0.0], 1.0).objective(&[w], w * w);
    assert_eq!([1.0, 10.0, 1000.0].map(energy), [-1.0, -100.0, -1e6]);
}

#[test]
fn alpha_is_not_unique_but_w_is() -> Outcome {
    let (gram, risk) = (DMatrix::repeat(2, 2, 1.0), risk(&Loss::Squared, &[1.0, 1.0], 1.0));
    let found = representer::solve(&gram, &risk, 1e-10, &Context::default())?;
    let energy = |alpha: [f64; 2]| {
        let scores = &gram * column(&alpha);
        risk.objective(scores.as_slice(), scores.dot(&column(&alpha)))
    };
    let best = found.report.objective;
    assert_is([energy([2.0 / 3.0, 0.0]), energy([5.0, 2.0 / 3.0 - 5.0])], [best; 2]);
    assert_is([found.coefficients.iter().sum()], [2.0 / 3.0]);
    Ok(())
}

#[test]
fn the_kernel_matrix_must_be_positive_semidefinite() {
    let risk = risk(&Loss::Squared, &[0.0], 2.0);
    let energy = |alpha: f64| risk.objective(&[-alpha], -alpha * alpha);
    assert_eq!([1.0, 10.0, 1000.0].map(energy), [-1.0, -100.0, -1e6]);
    assert!(representer::solve(&column(&[-1.0]), &risk, 1e-6, &Context::default()).is_err());
}
