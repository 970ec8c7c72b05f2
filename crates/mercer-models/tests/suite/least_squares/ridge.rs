use std::sync::{Arc, Mutex};

use mercer_core::{Error, Monitor, Progress};
use mercer_gram::{Pairwise, Precomputed};
use mercer_kernels::Sigmoid;
use mercer_models::RidgeMethod;

use super::*;

fn plain_ridge(gamma: f64, lambda: f64) -> KernelRidge<Rbf> {
    KernelRidge::new(rbf(gamma)).lambda(lambda).intercept(false)
}

#[test]
fn a_large_offset_costs_no_digits() -> Result<()> {
    let x = DMatrix::from_fn(12, 1, |t, _| 1.7e9 + t as f64);
    let y = [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 1.0, 1.0];
    let found =
        plain_ridge(0.25, 0.1).fit(&x, &y)?.predict(&column(&[1.5, 4.5, 8.0]).add_scalar(1.7e9))?;
    assert_near(&found, &[-0.97849074, 1.15849719, -1.24927163], 1e-7);
    Ok(())
}

#[test]
fn a_weight_counts_copies_of_its_row() -> Result<()> {
    let (x, y) = (
        column(&[0.5, 0.0, 1.0, 2.5, 1.5, 2.0, 3.0, 4.0]),
        column(&[1.0, -1.0, -1.0, -1.0, 1.0, -1.0, 1.0, 1.0]),
    );
    let (query, copies) = (column(&[0.5, 1.5, 2.5]), [1, 2, 2, 2, 4, 5, 6, 6, 7]);
    let weighted =
        plain_ridge(0.5, 0.1).fit_weighted(&x, &y, &[0.0, 1.0, 3.0, 0.0, 1.0, 1.0, 2.0, 1.0])?;
    assert_eq!(weighted.expansion().support(), [1, 2, 4, 5, 6, 7]);
    for model in
        [weighted, plain_ridge(0.5, 0.1).fit(&x.select_rows(&copies), &y.select_rows(&copies))?]
    {
        assert_near(&model.predict(&query)?, &[-1.09430083, -0.34251680, 0.29771691], 1e-7);
    }
    Ok(())
}

#[test]
fn a_singular_system_is_solved_or_refused() -> Result<()> {
    let (x, y) = (column(&[0.1, 0.1, 0.7, 1.3, 1.3, 2.2]), [1.0, 3.0, 2.0, 0.0, 1.0, 4.0]);
    let at = |lambda| plain_ridge(1.0, lambda).fit(&x, &y)?.predict(&column(&[0.1, 1.0, 1.3]));
    assert_near(&at(1e-6)?, &[2.00000076, 1.05436019, 0.50000356], 1e-7);
    assert_near(&at(0.0)?, &[2.0, 1.05436283, 0.5], 1e-6);
    for lambda in (7..20).map(|power| 0.1f64.powi(power)) {
        match at(lambda) {
            Ok(found) => assert_near(&found, &[2.0, 1.05436283, 0.5], 1e-6),
            refusal => assert_refused(refusal, "numerically singular"),
        }
    }
    Ok(())
}

#[test]
fn the_intercept_is_not_penalised() -> Result<()> {
    let (x, y) =
        (column(&[0.0, 0.25, 0.5, 0.75, 3.0, 6.0]), [1001.0, 1002.0, 1001.5, 1002.5, 996.0, 999.0]);
    let with = |intercept| {
        plain_ridge(1.0, 0.5).intercept(intercept).fit(&x, &y)?.predict(&column(&[0.5, 3.0, 100.0]))
    };
    assert_near(&with(false)?, &[917.50495698, 664.89957031, 0.0], 1e-7);
    assert_near(&with(true)?, &[1001.65570645, 997.11864891, 999.34480786], 1e-7);
    Ok(())
}

#[test]
fn huge_features_give_an_answer_or_an_overflow_error() -> Result<()> {
    let (x, y) = (column(&[-2e160, -1e160, 1e160, 2e160]), [-1.0, -1.0, 1.0, 1.0]);
    let found = plain_ridge(1.0, 1.0).fit(&x, &y)?.predict(&column(&[-1e160, 0.0, 1e160]))?;
    assert_near(&found, &[-0.5, 0.0, 0.5], 1e-12);
    assert_refused(KernelRidge::new(Linear).fit(&x, &y), "overflows");
    Ok(())
}

#[test]
fn methods_threads_and_targets_agree_on_the_engine() -> Result<()> {
    let ((x, y), query) = (wave(700, 1), uniform(5, 2, 2));
    let (ridge, both) = (
        KernelRidge::new(rbf(4.0)).lambda(0.01),
        DMatrix::from_fn(700, 2, |i, j| y[i].powi(1 + j as i32)),
    );
    let direct = ridge.fit(&x, &y)?.predict(&query)?;
    for method in [RidgeMethod::MixedPrecision, RidgeMethod::ConjugateGradients] {
        let with = |ctx: Context| {
            ridge.clone().method(method).context(ctx).fit(&x, &both)?.predict_all(&query)
        };
        let found = with(Context::default().with_threads(1))?;
        assert_eq!(found, with(Context::default().with_threads(3))?);
        assert_near(found.column(0).as_slice(), &direct, 1e-7);
    }
    let frugal = ridge.clone().context(Context::default().with_memory(1 << 20)).fit(&x, &y)?;
    assert_near(&frugal.predict(&query)?, &direct, 1e-7);
    assert_refused(
        ridge.context(Context::default().with_memory(1 << 16)).fit(&x, &y),
        "--landmarks",
    );
    Ok(())
}

#[test]
fn closures_and_precomputed_values_give_the_same_model() -> Result<()> {
    let (x, y, query) = ([0.0, 1.0, 3.0], [1.0, 2.0, 0.0], [0.5, 2.0]);
    let kernel = |a: &f64, b: &f64| (-(a - b).powi(2)).exp();
    let values = |rows: &[f64]| DMatrix::from_fn(rows.len(), 3, |i, j| kernel(&rows[i], &x[j]));
    let expected = KernelRidge::new(rbf(1.0)).fit(&column(&x), &y)?.predict(&column(&query))?;
    assert_near(
        &KernelRidge::new(Pairwise::new(kernel)).fit(&x, &y)?.predict(&query)?,
        &expected,
        1e-12,
    );
    assert_near(
        &KernelRidge::new(Precomputed).fit(&values(&x), &y)?.predict(&values(&query))?,
        &expected,
        1e-12,
    );
    Ok(())
}

#[test]
fn leaving_one_out_equals_refitting() -> Result<()> {
    let ((x, y), lambdas) = (wave(20, 3), [1e-6, 0.01, 10.0]);
    let weights: Vec<f64> = (0..20).map(|row| f64::from(row % 3)).collect();
    let path = KernelRidge::new(rbf(1.0)).leave_one_out(&x, &y, Some(&weights), &lambdas)?;
    for (at, lambda) in lambdas.into_iter().enumerate() {
        let mut error = 0.0;
        for row in (0..20).filter(|row| row % 3 > 0) {
            let others: Vec<f64> =
                (0..20).map(|i| if i == row { 0.0 } else { weights[i] }).collect();
            let miss = y[row]
                - KernelRidge::new(rbf(1.0))
                    .lambda(lambda)
                    .fit_weighted(&x, &y, &others)?
                    .predict(&x)?[row];
            assert_near(&[path.residuals[at][row]], &[miss], 1e-8);
            error += weights[row] * miss * miss / 19.0;
        }
        assert_near(&[path.mean_squared_errors[at]], &[error], 1e-8);
    }
    assert!(path.best_lambda() < 10.0);
    Ok(())
}

#[test]
fn ridge_classifies_by_the_top_score() -> Result<()> {
    let (x, ridge) =
        (column(&[0.0, 1.0, 5.0, 6.0, 10.0, 11.0]), KernelRidge::new(rbf(0.3)).lambda(0.1));
    let three = ridge.fit_labels(&x, &["c", "c", "a", "a", "b", "b"], None)?;
    assert_eq!(three.predict(&column(&[0.5, 5.5, 10.5]))?, ["c", "a", "b"]);
    let two = ridge.fit_labels(&x, &[7, 7, 3, 3, 9, 9], Some(&[1.0, 1.0, 1.0, 1.0, 0.0, 0.0]))?;
    let signs = ridge.fit(&x.rows(0, 4).into_owned(), &[1.0, 1.0, -1.0, -1.0])?;
    assert_eq!(two.labels(), [3, 7]);
    assert_near(two.scores(&x)?.as_slice(), &signs.predict(&x)?, 1e-12);
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let (x, ridge) = (column(&[1.0, 2.0]), KernelRidge::new(Linear));
    assert_refused(ridge.fit(&x, &[1.0, f64::NAN]), "row 1");
    assert_refused(ridge.fit(&x, &[1.0]), "2 rows but 1 targets");
    assert_refused(ridge.fit(&x, &DMatrix::zeros(2, 2))?.predict(&x), "predict_all");
    assert_refused(ridge.clone().landmarks(Landmarks::Rows(vec![2])).fit(&x, &x), "a landmark");
    assert_refused(ridge.lambda(f64::NAN).fit(&x, &x), "lambda");
    assert_refused(
        KernelRidge::new(Sigmoid::new(1.0, 0.0)?).fit(&x, &x),
        "not positive semidefinite",
    );
    Ok(())
}

#[test]
fn a_fit_reports_progress_and_can_be_cancelled() {
    #[derive(Default)]
    struct Impatient(Mutex<Vec<Progress>>);

    impl Monitor for Impatient {
        fn progress(&self, progress: Progress) {
            self.0.lock().unwrap().push(progress);
        }

        fn cancelled(&self) -> bool {
            self.0.lock().unwrap().len() >= 2
        }
    }

    let ((x, y), monitor) = (wave(600, 4), Arc::new(Impatient::default()));
    let ridge =
        KernelRidge::new(rbf(1.0)).context(Context::default().with_monitor(monitor.clone()));
    assert_eq!(ridge.fit(&x, &y).err(), Some(Error::Cancelled));
    assert!(monitor.0.lock().unwrap()[1].fraction > 0.5);
}
