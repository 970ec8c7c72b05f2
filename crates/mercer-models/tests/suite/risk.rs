//! The representer models and their primal twins.

use mercer_core::{Context, DMatrix, Result};
use mercer_features::{
    AllSubsetsMap, FeatureMap, LinearMap, MonomialMap, PolynomialMap, RandomFourier, RbfSeriesMap,
    SpectralDensity, ToyMap,
};
use mercer_kernels::{AllSubsets, Kernel, Linear, Polynomial, Sigmoid};
use mercer_models::{ConvexLoss, KernelRidge, Loss, Primal, Representer, Svc, Svr};

use crate::least_squares::{assert_near, assert_refused, bands, column, rbf, uniform, wave};

const GAP: f64 = 1e-10;

fn targets_for(loss: &dyn ConvexLoss, y: &[f64]) -> Vec<f64> {
    let code = |&y: &f64| loss.class_targets().map_or(y, |codes| codes[usize::from(y > 5.0)]);
    y.iter().map(code).collect()
}

#[test]
fn the_twins_predict_alike_with_every_loss() -> Result<()> {
    let ((x, y), query) = (wave(60, 1), uniform(10, 2, 2));
    let (kernel, map, labels) =
        (Polynomial::of_degree(3), PolynomialMap::of_degree(3), bands(&y, 3));
    for loss in Loss::ALL {
        // With no intercept the minimiser is unique for every loss.
        let dual = Representer::new(kernel, loss).lambda(0.3).intercept(false).tolerance(GAP);
        let primal = Primal::new(map, loss).lambda(0.3).intercept(false).tolerance(GAP);
        let targets = targets_for(&loss, &y);
        let expected = primal.fit(&x, &targets)?.predict(&query)?;
        assert_near(&dual.fit(&x, &targets)?.predict(&query)?, &expected, 1e-3);

        let (dual, primal) =
            (dual.fit_labels(&x, &labels, None)?, primal.fit_labels(&x, &labels, None)?);
        let (pairs, expected) =
            (dual.expansion().scores(&query)?, primal.function().scores(&query)?);
        assert_near(pairs.as_slice(), expected.as_slice(), 1e-3);
        assert_eq!(dual.predict(&query)?, primal.predict(&query)?);
    }
    Ok(())
}

#[test]
fn four_losses_are_ridge_and_the_support_vector_machines() -> Result<()> {
    let ((x, y), query, kernel, lambda) = (wave(80, 3), uniform(10, 2, 4), rbf(2.0), 0.2);
    let with = |loss| Representer::new(kernel, loss).lambda(lambda).tolerance(GAP);
    let ridge = KernelRidge::new(kernel).lambda(lambda).fit(&x, &y)?;
    assert_near(&with(Loss::Squared).fit(&x, &y)?.predict(&query)?, &ridge.predict(&query)?, 1e-7);

    let svr = Svr::new(kernel).c(0.5 / lambda).epsilon(0.05).tolerance(1e-9).fit(&x, &y)?;
    let tube = with(Loss::Epsilon { epsilon: 0.05 }).fit(&x, &y)?;
    assert_near(&tube.predict(&query)?, &svr.predict(&query)?, 1e-5);

    let labels = bands(&y, 3);
    for (loss, c) in [(Loss::Hinge, 0.5 / lambda), (Loss::Hinge01, 1.0 / lambda)] {
        let svc = Svc::new(kernel).c(c).tolerance(1e-9).fit(&x, &labels)?;
        let model = with(loss).fit_labels(&x, &labels, None)?;
        assert_near(model.scores(&query)?.as_slice(), svc.scores(&query)?.as_slice(), 1e-5);
    }
    Ok(())
}

#[test]
fn hinge01_divides_the_classes_at_one_half() -> Result<()> {
    let (x, query) = (column(&[0.0, 1.0]), column(&[0.25, 0.75]));
    let representer = Representer::new(Linear, Loss::Hinge01).lambda(0.25);
    assert_near(&representer.fit(&x, &[0.0, 1.0])?.predict(&query)?, &[0.25, 0.75], 1e-5);
    let model = representer.fit_labels(&x, &["no", "yes"], None)?;
    assert_near(model.scores(&query)?.as_slice(), &[-0.5, 0.5], 1e-5);
    assert_eq!(model.predict(&query)?, ["no", "yes"]);
    Ok(())
}

#[test]
fn a_weight_is_a_number_of_copies() -> Result<()> {
    let ((x, y), query) = (wave(30, 5), uniform(5, 2, 6));
    let weights = Vec::from_iter((0..30).map(|row| (row % 3) as f64));
    let copies = Vec::from_iter((0..30).flat_map(|row| vec![row; row % 3]));
    for loss in Loss::ALL {
        let targets = targets_for(&loss, &y);
        let (many, repeated) =
            (x.select_rows(&copies), Vec::from_iter(copies.iter().map(|&row| targets[row])));
        let dual = Representer::new(rbf(1.0), loss).intercept(false).tolerance(GAP);
        let weighted = dual.fit_weighted(&x, &targets, &weights)?;
        assert_near(
            &weighted.predict(&query)?,
            &dual.fit(&many, &repeated)?.predict(&query)?,
            1e-4,
        );
        assert!(weighted.expansion().support().iter().all(|row| row % 3 != 0));

        let primal = Primal::new(ToyMap, loss).intercept(false).tolerance(GAP);
        let weighted = primal.fit_weighted(&x, &targets, &weights)?.predict(&query)?;
        assert_near(&weighted, &primal.fit(&many, &repeated)?.predict(&query)?, 1e-3);
    }
    Ok(())
}

#[test]
fn a_quantile_has_its_share_of_the_targets_below_it() -> Result<()> {
    let (x, y) = wave(400, 7);
    let model = Representer::new(rbf(1.0), Loss::Quantile { tau: 0.9 }).fit(&x, &y)?;
    let misses = column(&y) - column(&model.predict(&x)?);
    let share_below = |level| misses.map(|miss| f64::from(miss < level)).mean();
    assert!(share_below(-1e-4) <= 0.9 && 0.9 <= share_below(1e-4));
    Ok(())
}

#[test]
fn a_certificate_holds_only_for_the_problem_that_was_solved() -> Result<()> {
    let ((x, y), (other, _)) = (wave(50, 8), wave(50, 9));
    let representer = Representer::new(rbf(1.0), Loss::Huber { delta: 0.1 }).lambda(0.1);
    let model = representer.fit(&x, &y)?;
    let own = representer.verify(&model, &x, &y, None)?.certificate;
    assert_near(&[own.primal, own.dual], &[model.report().objective; 2], 1e-6 * own.primal);

    let stiffer = representer.clone().lambda(1.0);
    let (bounds, least) = (
        stiffer.verify(&model, &x, &y, None)?.certificate,
        stiffer.fit(&x, &y)?.report().objective,
    );
    assert!(bounds.dual <= least && 1.01 * least < bounds.primal);
    assert!(!representer.verify(&model, &other, &y, None)?.optimal);

    let warm = stiffer.warm_start(model.expansion()).fit(&x, &y)?;
    assert_near(&[warm.report().objective], &[least], 1e-6 * least);
    Ok(())
}

#[test]
fn rounding_is_reported_and_is_not_taken_for_other_data() -> Result<()> {
    // The classes overlap, so α grows as 1/λ and its terms cancel.
    let (x, y) = (column(&[1.0, 2.0, 3.0, 4.0]), [-1.0, 1.0, -1.0, 1.0]);
    let at = |lambda| Representer::new(Linear, Loss::Squared).lambda(lambda);
    let model = at(5e-11).fit(&x, &y)?;
    assert_near(&model.predict(&x)?, &[-0.6, -0.2, 0.2, 0.6], 1e-3);
    assert!(model.report().notes[0].contains("rounding"));
    assert_near(&[at(5e-11).verify(&model, &x, &y, None)?.certificate.primal], &[3.2], 1e-3);
    assert!(at(1e-15).fit(&x, &y).is_err() && at(1e-3).fit(&x, &y)?.report().notes.is_empty());
    Ok(())
}

#[test]
fn a_tiny_lambda_on_overlapping_classes_gives_the_fit_over_features() -> Result<()> {
    let (x, labels) = (column(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]), [0, 0, 1, 0, 1, 1]);
    for loss in Loss::ALL {
        let least = Primal::new(LinearMap, loss).lambda(5e-11).fit_labels(&x, &labels, None)?;
        let representer = Representer::new(Linear, loss).lambda(5e-11);
        let model = representer.fit_labels(&x, &labels, None)?;
        assert_near(&[model.report().objective], &[least.report().objective], 1e-4);
        assert!(representer.verify_labels(&model, &x, &labels, None)?.optimal, "{loss:?}");
    }
    Ok(())
}

#[test]
fn classes_that_a_huge_kernel_separates_are_separated_by_every_loss_for_them() -> Result<()> {
    let (x, labels) =
        (column(&[3001.0, 3002.0, 3003.5, 3004.1, 3005.0, 3007.0]), [0, 0, 0, 1, 1, 1]);
    let with = |loss| Representer::new(Polynomial::of_degree(2), loss).lambda(0.005);
    for loss in [Loss::Hinge, Loss::Hinge01, Loss::SquaredHinge, Loss::Logistic] {
        let scores =
            with(loss).fit_labels(&x, &labels, None)?.scores(&column(&[3003.5, 3003.8, 3004.1]))?;
        // The logistic loss pushes further than a margin of 1, about the same boundary.
        let margin = if loss.name() == "logistic" { scores[2] } else { 1.0 };
        assert!(margin >= 1.0);
        assert_near((scores / margin).as_slice(), &[-1.0, 0.0, 1.0], 5e-3);
    }
    assert_refused(with(Loss::Squared).fit_labels(&x, &labels, None), "numerically singular");
    Ok(())
}

#[test]
fn random_features_are_recomputed_when_there_is_no_room_to_keep_them() -> Result<()> {
    let ((x, y), query) = (wave(3000, 10), uniform(20, 2, 11));
    let map = RandomFourier::new(SpectralDensity::rbf(2.0)?, 2, 64, 0)?;
    let primal = Primal::new(map, Loss::Squared).lambda(0.01);
    let streamed = primal.clone().context(Context::default().with_memory(3_500_000)).fit(&x, &y)?;
    assert_near(&streamed.predict(&query)?, &primal.fit(&x, &y)?.predict(&query)?, 1e-7);
    let truth = Vec::from_iter(query.row_iter().map(|z| 5.0 + (3.0 * z[0]).sin() * z[1]));
    assert_near(&streamed.predict(&query)?, &truth, 0.05);
    Ok(())
}

#[test]
fn a_hard_margin_gives_up_its_w_and_b_through_any_map_of_its_kernel() -> Result<()> {
    let (x, labels) =
        ([[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]], [true, true, false, false]);
    let svm = Svc::new(Linear.pow(2)).c(f64::INFINITY).tolerance(1e-9).fit(&x, &labels)?;
    let function = svm.expansion().explicit(ToyMap)?;
    assert_near(function.weights().as_slice(), &[0.0, 0.0, 0.5f64.sqrt()], 1e-8);
    assert_near(function.intercepts(), &[0.0], 1e-8);

    let x = uniform(40, 2, 12);
    let labels = Vec::from_iter(x.row_iter().map(|x| x[0] * x[1] > 0.05));
    let kernel = AllSubsets.plus(Polynomial::of_degree(2).scaled(0.5)?);
    let map = AllSubsetsMap.concat(PolynomialMap::of_degree(2).scaled(0.5)?);
    let svm = Svc::new(kernel).c(f64::INFINITY).tolerance(1e-8).fit(&x, &labels)?;
    let function = svm.expansion().explicit(map)?;
    let scores = (map.transform(&x, &Context::default())? * function.weights())
        .add_scalar(function.intercepts()[0]);
    let margins = DMatrix::from_fn(40, 1, |i, _| if labels[i] { scores[i] } else { -scores[i] });
    let objective = function.weights().norm_squared() / 2.0;
    assert_near(&[margins.min(), objective / svm.report().objective], &[1.0; 2], 1e-6);

    assert_refused(svm.expansion().explicit(MonomialMap::of_degree(2)), "not the model's kernel");
    assert_refused(Svc::new(Linear).c(f64::INFINITY).fit(&x, &labels), "separa");
    Ok(())
}

#[test]
fn a_truncated_map_gives_w_as_nearly_as_its_degree_allows() -> Result<()> {
    let (x, y) = wave(40, 13);
    let model = KernelRidge::new(rbf(0.5)).fit(&x, &y)?;
    let up_to = |degree| RbfSeriesMap::with_gamma(0.5, degree);
    assert_refused(model.expansion().explicit(up_to(6)?), "would move a score");
    assert!(model.expansion().explicit_within(up_to(6)?, 0.01).is_ok());
    let scores = model.expansion().explicit(up_to(18)?)?.scores(&x)?;
    assert_near(scores.as_slice(), &model.predict(&x)?, 1e-9);
    Ok(())
}

#[test]
fn what_has_no_minimum_or_no_meaning_is_refused() -> Result<()> {
    let (x, y) = wave(10, 14);
    let squared = Representer::new(Linear, Loss::Squared);
    assert_refused(squared.clone().lambda(0.0).fit(&x, &y), "lambda must be positive");
    assert_refused(squared.fit(&x, &y[1..]), "10 rows but 9 targets");
    assert_refused(squared.fit_labels(&x, &[1; 10], None), "only one class");
    assert_refused(Representer::new(Linear, Loss::Hinge).fit(&x, &y), "the loss needs -1 or 1");
    assert_refused(
        Representer::new(Linear, Loss::Quantile { tau: 1.0 }).fit(&x, &y),
        "between 0 and 1",
    );
    assert_refused(
        Representer::new(Sigmoid::new(1.0, 0.0)?, Loss::Squared).fit(&x, &y),
        "semidefinite",
    );
    let line = Primal::new(LinearMap, Loss::Squared).fit(&x, &y)?;
    assert_refused(line.predict(&[[1.0]]), "1 features, but 2 are expected");
    let too_many = Primal::new(AllSubsetsMap, Loss::Squared).fit(&uniform(10, 60, 0), &y);
    assert_refused(too_many, "1152921504606846976");
    Ok(())
}
