//! ν is at least the share of margin errors, and at most the share of support vectors.

use super::*;

const COUNT: usize = 600;

#[track_caller]
fn assert_brackets(nu: f64, errors: usize, support: usize) {
    let (errors, support) = (errors as f64 / COUNT as f64, support as f64 / COUNT as f64);
    assert!(errors <= nu && nu <= support && support < errors + 0.1, "{errors} {nu} {support}");
}

#[test]
fn nu_svc_is_the_c_svc_of_its_own_c() {
    let (x, y) = classes(COUNT, 2, 1);
    for nu in [0.35, 0.8] {
        let model = Svc::new(rbf(2.0)).nu(nu).tolerance(1e-7).fit(&x, &y).unwrap();
        assert_optimal(model.verify(&x, &y, None));
        let scores = model.scores(&x).unwrap();
        let errors = (0..COUNT).filter(|&i| scores[i] * (2.0 * y[i] as f64 - 1.0) < 1.0 - 1e-6);
        assert_brackets(nu, errors.count(), model.expansion().support().len());
        let c = model.expansion().weights().amax();
        let twin = Svc::new(rbf(2.0)).c(c).tolerance(1e-7).fit(&x, &y).unwrap();
        assert_near(twin.scores(&x).unwrap().as_slice(), scores.as_slice(), 1e-4);
    }
}

#[test]
fn nu_svr_is_the_svr_of_its_own_epsilon() {
    let (x, y) = wave(COUNT, 2);
    let svr = Svr::new(rbf(2.0)).c(3.0).tolerance(1e-7);
    for nu in [0.1, 0.6] {
        let model = svr.clone().nu(nu).fit(&x, &y).unwrap();
        assert_optimal(model.verify(&x, &y, None));
        let (epsilon, predicted) = (model.training().epsilon, model.predict(&x).unwrap());
        let errors = (0..COUNT).filter(|&i| (predicted[i] - y[i]).abs() > epsilon + 1e-6);
        assert_brackets(nu, errors.count(), model.expansion().support().len());
        let twin = svr.clone().epsilon(epsilon).fit(&x, &y).unwrap();
        assert_optimal(twin.verify(&x, &y, None));
        assert_near(&twin.predict(&x).unwrap(), &predicted, 1e-4);
    }
}

#[test]
fn one_class_leaves_out_a_share_nu() {
    let x = uniform(COUNT, 3, 3);
    for nu in [0.02, 0.5] {
        let model = OneClassSvm::new(rbf(0.5)).nu(nu).fit(&x).unwrap();
        assert_optimal(model.verify(&x, None));
        let errors = model.predict(&x).unwrap().into_iter().filter(|is_inside| !is_inside);
        assert_brackets(nu, errors.count(), model.expansion().support().len());
        assert_eq!(model.predict(&[[5.0, 0.0, 0.0]]).unwrap(), [false]);
    }
}

#[test]
fn the_largest_nu_makes_every_row_a_support_vector() {
    let (x, y) = wave(40, 4);
    let model = OneClassSvm::new(rbf(1.0)).nu(1.0).fit(&x).unwrap();
    assert_eq!(model.expansion().support().len(), 40);
    assert_optimal(model.verify(&x, None));
    let even = Vec::from_iter((0..40).map(|i| i % 2));
    assert_optimal(Svc::new(rbf(1.0)).nu(1.0).fit(&x, &even).unwrap().verify(&x, &even, None));
    assert_optimal(Svr::new(rbf(1.0)).nu(1.0).fit(&x, &y).unwrap().verify(&x, &y, None));
}

#[test]
fn class_weights_that_make_nu_infeasible_multiply_its_c() {
    let (x, y) = classes(200, 2, 5);
    let even = Svc::new(rbf(2.0)).nu(0.4).tolerance(1e-8);
    let c = even.fit(&x, &y).unwrap().expansion().weights().amax();
    let uneven = even.class_weights(mercer_models::ClassWeights::Given(vec![20.0, 1.0]));
    let (model, wanted) = (uneven.fit(&x, &y).unwrap(), uneven.clone().c(c).fit(&x, &y).unwrap());
    assert_near(model.scores(&x).unwrap().as_slice(), wanted.scores(&x).unwrap().as_slice(), 1e-5);
    assert_optimal(model.verify(&x, &y, None));
    assert!(model.report().notes[0].contains("infeasible"));
    assert_refused(uneven.nu(1.0).fit(&x.rows(0, 199).into_owned(), &y[..199]), "infeasible");
}
