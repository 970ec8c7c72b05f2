use mercer_features::{FeatureMap, PolynomialMap};
use mercer_gram::{Precomputed, matrix};
use mercer_kernels::Sigmoid;
use mercer_models::{KernelLogistic, KernelPca, Nystroem, OneClassSvm, RidgeAccumulator, Svc, Svr};

use super::*;

#[test]
fn with_every_row_a_landmark_each_model_is_the_exact_one() -> Result<()> {
    let ((x, y), query, kernel) = (wave(60, 1), uniform(7, 2, 2), rbf(3.0));
    let (labels, all) = (bands(&y, 3), Landmarks::uniform(1000));
    macro_rules! compare {
        ($settings:expr, $tolerance:expr $(, $target:expr)?) => {{
            let exact = $settings.fit(&x $(, $target)?)?;
            let spanned = $settings.landmarks(all.clone()).fit(&x $(, $target)?)?;
            assert!(spanned.report().method.contains("60 landmarks"));
            let [exact, spanned] = [exact, spanned].map(|model| model.expansion().scores(&query).unwrap());
            assert_near(spanned.as_slice(), exact.as_slice(), $tolerance);
        }};
    }
    compare!(KernelRidge::new(kernel).lambda(0.01), 1e-8, &y);
    compare!(KernelLogistic::new(kernel).lambda(0.01), 1e-5, &labels);
    compare!(KernelPca::new(kernel).components(3), 1e-7);
    compare!(Svc::new(kernel).c(5.0).tolerance(1e-8), 1e-6, &labels);
    compare!(Svr::new(kernel).tolerance(1e-8), 1e-6, &y);
    compare!(OneClassSvm::new(kernel).tolerance(1e-8), 1e-6);
    Ok(())
}

#[test]
fn repeated_landmarks_still_give_the_kernel() -> Result<()> {
    let (x, ctx) =
        ([[0.0, 0.0], [0.0, 0.0], [1.0, 0.0], [1.0, 1e-9], [0.0, 2.0]], Context::default());
    for (symmetric, dimension) in [(false, 3), (true, 5)] {
        let map = Nystroem::new(rbf(1.0), Landmarks::uniform(5)).symmetric(symmetric).fit(&x)?;
        let z = map.transform(&x, &ctx)?;
        assert_near(
            (&z * z.transpose()).as_slice(),
            matrix(&rbf(1.0), &x, &x, &ctx)?.as_slice(),
            1e-8,
        );
        assert_near(&map.eval(&x[4])?, z.row(4).transpose().as_slice(), 1e-12);
        assert!(z.ncols() == dimension && map.approximation_error() < 1e-12);
    }
    Ok(())
}

#[test]
fn an_indefinite_kernel_has_no_features() -> Result<()> {
    let (x, tanh) = (column(&[1.0, 2.0]), Sigmoid::new(1.0, 0.0)?);
    let values = matrix(&tanh, &x, &x, &Context::default())?;
    assert_refused(Nystroem::new(tanh, Landmarks::uniform(2)).fit(&x), "not positive semidefinite");
    assert_refused(
        Nystroem::new(Precomputed, Landmarks::uniform(2)).fit(&values),
        "not positive semidefinite",
    );
    let hollow = [[0.0, -1.0], [-1.0, 0.0]];
    assert_refused(Nystroem::new(Precomputed, Landmarks::uniform(2)).fit(&hollow), "semidefinite");
    Ok(())
}

#[test]
fn pca_takes_an_indefinite_kernel_only_if_allowed_and_only_its_positive_part() -> Result<()> {
    // Its eigenvalues are 4, 0, 0 and −2, and centring leaves it as it is.
    let values = [[2., -2., 0., 0.], [-2., 2., 0., 0.], [0., 0., -1., 1.], [0., 0., 1., -1.]];
    let pca = KernelPca::new(Precomputed).components(1);
    assert_refused(pca.fit(&values), "not positive semidefinite");
    let pca = pca.allow_indefinite(true);
    assert_near(pca.fit(&values)?.eigenvalues(), &[4.0], 1e-12);
    assert_refused(pca.components(4).fit(&values), "not positive semidefinite");
    Ok(())
}

#[test]
fn a_kernel_of_zeros_leaves_only_the_intercept() -> Result<()> {
    let x = DMatrix::<f64>::zeros(3, 2);
    let model =
        KernelRidge::new(Linear).landmarks(Landmarks::pivoted(2)).fit(&x, &[1.0, 2.0, 6.0])?;
    assert_near(&model.predict(&x)?, &[3.0; 3], 1e-9);
    let odds = KernelLogistic::new(Linear).fit(&x, &[0, 1, 1])?.probabilities(&x)?;
    assert_near(&[odds[(0, 1)]], &[2.0 / 3.0], 1e-9);
    assert_eq!(KernelPca::new(Linear).fit(&x)?.transform(&x)?, x);
    Ok(())
}

#[test]
fn the_reported_error_is_the_true_one_and_pivoting_finds_outliers() -> Result<()> {
    let (x, ctx) = (
        uniform(100, 2, 3).map_with_location(|i, _, x| if i < 10 { 50.0 * x } else { 0.1 * x }),
        Context::default(),
    );
    let error = |landmarks| {
        let map = Nystroem::new(rbf(1.0), landmarks).fit(&x)?;
        let missed = 1.0 - map.features(&x, &ctx)?.norm_squared() / 100.0;
        assert_near(&[map.approximation_error()], &[missed], 1e-12);
        Result::<f64>::Ok(missed)
    };
    assert!(error(Landmarks::pivoted(15))? < 0.1 * error(Landmarks::uniform(15))?);
    assert!(error(Landmarks::Rows(vec![0, 1]))? > 0.97);
    Ok(())
}

#[test]
fn merged_chunks_equal_one_pass_and_the_fit_in_memory() -> Result<()> {
    let ((x, y), query, ctx) = (wave(300, 4), uniform(6, 2, 5), Context::default());
    let (y, weights) =
        (column(&y).add_scalar(1e6), Vec::from_iter((0..300).map(|row| f64::from(row % 4))));
    let landmarks = Landmarks::Rows((0..25).collect());
    let empty =
        RidgeAccumulator::new(Nystroem::new(rbf(2.0), landmarks.clone()).fit(&x)?, 2, 1, &ctx)?;
    let chunk = |first: usize, count: usize| {
        let (mut part, weights) = (empty.clone(), Some(&weights[first..first + count]));
        part.add(&x.rows(first, count).into_owned(), &y.rows(first, count).into_owned(), weights)
            .map(|()| part)
    };
    let mut merged = empty.clone();
    for (first, count) in [(200, 100), (0, 1), (1, 0), (1, 199)] {
        merged.merge(&chunk(first, count)?)?;
    }
    assert_refused(merged.add(&query, &[1e300, 0.0, 0.0, 0.0, 0.0, 0.0], None), "overflows");
    let whole = KernelRidge::new(rbf(2.0))
        .lambda(0.01)
        .landmarks(landmarks)
        .fit_weighted(&x, &y, &weights)?;
    for accumulator in [&merged, &chunk(0, 300)?] {
        assert_near(
            &accumulator.finish(0.01, true)?.predict(&query)?,
            &whole.predict(&query)?,
            1e-8,
        );
    }

    let other = Nystroem::new(rbf(2.0), Landmarks::uniform(25)).fit(&x)?;
    assert_refused(
        merged.merge(&RidgeAccumulator::new(other, 2, 1, &ctx)?),
        "different feature maps",
    );
    assert_refused(empty.finish(1.0, true), "no rows");
    Ok(())
}

#[test]
fn chunks_of_an_exact_map_give_exact_kernel_ridge() -> Result<()> {
    let ((x, y), query) = (wave(50, 6), uniform(4, 2, 7));
    let mut accumulator =
        RidgeAccumulator::new(PolynomialMap::of_degree(3), 2, 1, &Context::default())?;
    accumulator.add(&x, &y, None)?;
    let exact =
        KernelRidge::new(Polynomial::of_degree(3)).lambda(0.2).intercept(false).fit(&x, &y)?;
    assert_near(
        accumulator.finish_linear(0.2, false)?.scores(&query)?.as_slice(),
        &exact.predict(&query)?,
        1e-10,
    );
    Ok(())
}
