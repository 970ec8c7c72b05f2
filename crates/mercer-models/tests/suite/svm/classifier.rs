use mercer_core::DMatrix;
use mercer_models::{ClassWeights, Coefficients, Expansion, SvcModel};

use super::*;

#[test]
fn the_report_and_verify_give_the_same_certificate() {
    for (count, labels, intercept) in [(60, 2, true), (700, 2, false), (1500, 4, true)] {
        let (x, y) = classes(count, labels, 1);
        let model = Svc::new(rbf(2.0)).c(10.0).intercept(intercept).fit(&x, &y).unwrap();
        let verified = model.verify(&x, &y, None).unwrap();
        let (own, theirs) = (model.report().certificate.unwrap(), verified.certificate);
        assert_near(&[own.primal, own.dual], &[theirs.primal, theirs.dual], 1e-5 * own.dual);
        assert_optimal(Ok(verified));
    }
}

#[test]
fn verify_rejects_a_model_that_is_not_the_optimum() {
    let (x, mut y) = classes(200, 2, 2);
    let svc = Svc::new(rbf(2.0)).c(10.0);
    let early = svc.clone().max_iterations(20).fit(&x, &y).unwrap();
    assert!(!early.verify(&x, &y, None).unwrap().optimal);

    let model = svc.fit(&x, &y).unwrap();
    let f = model.expansion();
    let shifted =
        Coefficients { terms: f.terms().to_vec(), intercepts: vec![f.intercepts()[0] + 0.01] };
    let shifted = Expansion::from_parts(f.basis().clone(), f.support().to_vec(), shifted).unwrap();
    let (training, report) = (model.training().clone(), model.report().clone());
    let shifted = SvcModel::from_parts(vec![0, 1], shifted, None, training, report).unwrap();
    assert!(!shifted.verify(&x, &y, None).unwrap().optimal);

    y[17] = 1 - y[17];
    assert!(!model.verify(&x, &y, None).unwrap().optimal);
}

#[test]
fn a_class_weight_is_that_weight_on_each_of_its_rows() {
    let (x, y) = classes(150, 3, 3);
    let svc = Svc::new(rbf(2.0)).tolerance(1e-9);
    let size = |class| y.iter().filter(|&&label| label == class).count() as f64;
    let even = Vec::from_iter((0..3).map(|class| 50.0 / size(class)));
    for (asked, weights) in [
        (ClassWeights::Balanced, even),
        (ClassWeights::Given(vec![5.0, 1.0, 0.5]), vec![5.0, 1.0, 0.5]),
    ] {
        let by_class = svc.clone().class_weights(asked).fit(&x, &y).unwrap();
        let by_row =
            svc.fit_weighted(&x, &y, &Vec::from_iter(y.iter().map(|&y| weights[y]))).unwrap();
        let [a, b] = [&by_class, &by_row].map(|model| model.pair_scores(&x).unwrap());
        assert_near(a.as_slice(), b.as_slice(), 1e-7);
        assert_optimal(by_class.verify(&x, &y, None));
    }
}

#[test]
fn a_warm_start_gives_the_same_answer_sooner() {
    let (x, y) = classes(600, 3, 4);
    let svc = Svc::new(rbf(2.0)).tolerance(1e-6);
    let cold = svc.clone().c(10.0).fit(&x, &y).unwrap();
    let warm_from = |earlier: mercer_models::SvcModel<usize>| {
        let warm = svc.clone().c(10.0).warm_start(earlier.expansion()).fit(&x, &y).unwrap();
        let [a, b] = [&warm, &cold].map(|model| model.pair_scores(&x).unwrap());
        assert_near(a.as_slice(), b.as_slice(), 1e-3);
        warm.report().iterations
    };
    assert!(warm_from(cold.clone()) < cold.report().iterations / 10);
    for c in [0.1, 9.0, 1000.0] {
        warm_from(svc.clone().c(c).fit(&x, &y).unwrap());
    }
    let (other_x, other_y) = classes(900, 5, 5);
    warm_from(svc.fit(&other_x, &other_y).unwrap());
}

#[test]
fn probabilities_are_calibrated_seeded_and_agree_with_the_label() {
    for labels in [2, 4] {
        let ((x, y), (test, truth)) = (classes(800, labels, 6), classes(3000, labels, 7));
        let fit = |seed| Svc::new(rbf(2.0)).probabilities(seed).fit(&x, &y).unwrap();
        let (predicted, p) = fit(0).predict_with_probabilities(&test).unwrap();
        assert_eq!(p, fit(0).probabilities(&test).unwrap());
        assert_ne!(p, fit(1).probabilities(&test).unwrap());
        assert_near(p.column_sum().as_slice(), &[1.0; 3000], 1e-12);
        let (mut claimed, mut right) = (0.0, 0.0);
        for (row, &label) in predicted.iter().enumerate() {
            assert_eq!(p[(row, label)], p.row(row).max());
            claimed += p[(row, label)] / 3000.0;
            right += f64::from(label == truth[row]) / 3000.0;
        }
        assert_near(&[claimed], &[right], 0.04);
    }
}

#[test]
fn a_class_of_one_row_is_not_made_improbable_at_that_row() {
    for (x, y) in
        [(&[[0.0], [3.0]][..], &[0, 1][..]), (&[[0.0], [0.1], [0.2], [3.0]], &[0, 0, 0, 1])]
    {
        let model = Svc::new(rbf(1.0)).c(10.0).probabilities(0).fit(x, y).unwrap();
        assert_eq!(model.predict_with_probabilities(x).unwrap().0, y);
    }
}

#[test]
fn probabilities_never_fall_as_the_score_rises() {
    // Each row lies between two of the other class, so held-out scores all point the wrong way.
    let (x, y) = (DMatrix::from_fn(20, 1, |row, _| row as f64), [0, 1].repeat(10));
    let model = Svc::new(rbf(1.0)).c(10.0).probabilities(0).fit(&x, &y).unwrap();
    assert!(model.probabilities(&x).unwrap().iter().all(|p| (p - 0.5).abs() < 1e-12));
}

#[test]
fn a_row_gets_the_same_bits_alone_as_in_a_batch() {
    for width in [2, 40] {
        let (x, y) = (uniform(300, width, 8), classes(300, 3, 8).1);
        let model = Svc::new(rbf(0.5)).fit(&x, &y).unwrap();
        let batch = model.pair_scores(&x).unwrap();
        for row in [0, 63, 64, 299] {
            let alone: DMatrix<f64> = x.rows(row, 1).into();
            assert_eq!(model.pair_scores(&alone).unwrap(), batch.rows(row, 1));
        }
    }
}

#[test]
fn bad_settings_and_data_are_named() {
    let (x, y) = ([[0.0], [1.0], [2.0]], [0, 0, 1]);
    let svc = || Svc::new(Linear);
    assert_refused(svc().c(f64::NAN).fit(&x, &y), "C must be positive");
    assert_refused(svc().tolerance(0.0).fit(&x, &y), "tolerance");
    assert_refused(svc().nu(0.9).fit(&x, &y), "at most 0.666667");
    assert_refused(
        svc().class_weights(ClassWeights::Given(vec![1.0])).fit(&x, &y),
        "one for each class",
    );
    assert_refused(svc().fit(&x, &[0, 1]), "labels");
    assert_refused(svc().fit_weighted(&x, &y, &[1.0, -1.0, 1.0]), "weight");
    assert_refused(svc().fit(&[[0.0], [f64::NAN]], &[0, 1]), "row 1, column 0");
    assert_refused(svc().fit(&x, &y).unwrap().predict(&[[0.0, 0.0]]), "2 features");
    assert_refused(Svr::new(Linear).fit(&x, &[0.0, f64::INFINITY, 1.0]), "row 1");
}
