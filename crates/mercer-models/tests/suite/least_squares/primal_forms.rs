//! PCA and logistic regression against textbook methods on the explicit features.

use mercer_features::{FeatureMap, PolynomialMap};
use mercer_models::{KernelLogistic, KernelPca};

use super::*;

fn features(x: &DMatrix<f64>) -> DMatrix<f64> {
    PolynomialMap::of_degree(2).transform(x, &Context::default()).unwrap()
}

#[test]
fn pca_is_the_eigenvectors_of_the_features_covariance() -> Result<()> {
    let (x, query) = (uniform(30, 2, 1), uniform(4, 2, 2));
    let weights = Vec::from_iter((0..30).map(|row| (row % 3) as f64));
    let copies = x.select_rows(&Vec::from_iter((0..30).flat_map(|row| vec![row; row % 3])));
    let pca = KernelPca::new(Polynomial::of_degree(2)).components(6);
    let (model, repeated) = (pca.fit_weighted(&x, &weights)?, pca.fit(&copies)?);
    assert_near(model.transform(&query)?.as_slice(), repeated.transform(&query)?.as_slice(), 1e-9);
    assert!(model.eigenvalues()[5] == 0.0 && model.report().notes[0].contains("only 5"));

    let mean = features(&copies).row_mean();
    let centred = |x| features(x).map_with_location(|_, j, value| value - mean[j]);
    let plain = centred(&copies).tr_mul(&centred(&copies)).symmetric_eigen();
    for (j, value) in model.eigenvalues()[..5].iter().enumerate() {
        let at = plain.eigenvalues.iter().position(|other| (other - value).abs() < 1e-9).unwrap();
        let training = centred(&copies) * plain.eigenvectors.column(at);
        let sign = training[training.iamax()].signum();
        let expected = centred(&query) * plain.eigenvectors.column(at) * sign;
        assert_near(model.transform(&query)?.column(j).as_slice(), expected.as_slice(), 1e-9);
        assert_near(
            repeated.eigenvectors(30).column(j).as_slice(),
            (training.normalize() * sign).as_slice(),
            1e-9,
        );
    }
    assert_refused(pca.components(31).fit(&x), "components");
    Ok(())
}

#[test]
fn logistic_regression_is_gradient_descent_on_the_features() -> Result<()> {
    let ((x, y), query) = (wave(24, 3), uniform(4, 2, 4));
    let design = |x| features(x).insert_column(6, 1.0);
    let softmax = |scores: DMatrix<f64>| {
        let totals = scores.map(f64::exp).column_sum();
        scores.map_with_location(|i, _, score| score.exp() / totals[i])
    };
    for classes in [2, 3] {
        let (labels, z, mut w) = (bands(&y, classes), design(&x), DMatrix::zeros(7, classes));
        for _ in 0..600 {
            let misses =
                softmax(&z * &w).map_with_location(|i, c, p| p - f64::from(labels[i] == c));
            let mut gradient = z.tr_mul(&misses)
                + w.map_with_location(|k, _, w| if k < 6 { 2.0 * w } else { 0.0 });
            if classes == 2 {
                gradient.column_mut(0).fill(0.0);
            }
            w -= gradient * 0.06;
        }
        let model = KernelLogistic::new(Polynomial::of_degree(2)).fit(&x, &labels)?;
        let expected = softmax(design(&query) * w);
        assert_near(model.probabilities(&query)?.as_slice(), expected.as_slice(), 1e-6);
        assert_eq!(
            model.predict(&query)?,
            Vec::from_iter(expected.row_iter().map(|p| p.transpose().imax()))
        );
    }
    Ok(())
}

#[test]
fn separable_classes_and_a_tiny_penalty_converge() -> Result<()> {
    let x = uniform(90, 2, 5);
    for classes in [2.0, 4.0] {
        let labels = Vec::from_iter(x.column(0).iter().map(|x| ((x + 1.0) * classes / 2.0) as u8));
        assert_eq!(
            KernelLogistic::new(rbf(1.0)).lambda(1e-8).fit(&x, &labels)?.predict(&x)?,
            labels
        );
    }
    Ok(())
}
