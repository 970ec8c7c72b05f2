//! Ridge, Gaussian processes, logistic regression and PCA, exact and on landmarks.

use std::fs::File;
use std::io::BufWriter;

use mercer::io::kinds::{Kind, Predicted, Wanted};
use mercer::io::{Data, FitOptions, Pipeline, ReadOptions, Rereadable};
use mercer::models::RidgeMethod;
use mercer::prelude::*;

use crate::data::{Dataset, Source};
use crate::row::Row;
use crate::run::Run;
use crate::score::Score;
use crate::{Result, public, synthetic};

const LANDMARKS: usize = 2000;

pub fn rows() -> Vec<Row> {
    let housing = |rows| public::housing().first(rows);
    let smooth = |rows| synthetic::regression(rows, 8);
    vec![
        exact("ridge-200", smooth(200), 0.125, 0.1),
        exact("ridge-0.1", housing(12_000), 0.5, 0.1).score(0.61629, 1e-5),
        exact("ridge-0.001", housing(12_000), 0.5, 0.001),
        Row::new("ridge-100k", smooth(100_000), |run, data| {
            regress(run, data, KernelRidge::new(Rbf::with_gamma(0.125)?)).map(drop)
        }),
        Row::new("ridge-path", smooth(4000), leave_one_out),
        nystroem("nystroem", public::housing(), 0.5, 0.1),
        nystroem("nystroem-200k", smooth(200_000), 0.125, 0.1),
        Row::new("stream-1m", smooth(5000), |run, data| stream(run, data, 1_000_000)),
        Row::new("stream-10m", smooth(5000), |run, data| stream(run, data, 10_000_000)),
        Row::new("gp", housing(2000), |run, data| process(run, data).map(drop)).peers("gaussian()"),
        Row::new("gp-coverage", synthetic::regression(2000, 4), |run, data| {
            let covered = process(run, data)?;
            run.require((0.93..=0.97).contains(&covered), "95% intervals should cover 93 to 97%");
            Ok(())
        }),
        Row::new("pca", housing(8000), components)
            .peers("components(KernelPCA(10, kernel='rbf', gamma=0.5, eigen_solver='arpack'))"),
        Row::new("logistic", synthetic::two_classes(10_000, 8), |run, data| {
            classify(run, data, None)
        }),
        Row::new("logistic-landmarks", synthetic::two_classes(50_000, 8), |run, data| {
            classify(run, data, Some(Landmarks::uniform(1000)))
        })
        .peers("on_landmarks(1000, 0.125, LogisticRegression(C=5, tol=1e-6, max_iter=1000))"),
    ]
}

/// With no intercept, since scikit-learn's has none.
fn exact(name: &str, source: Source, gamma: f64, lambda: f64) -> Row {
    Row::new(name, source, move |run, data| {
        let ridge = KernelRidge::new(Rbf::with_gamma(gamma)?).lambda(lambda).intercept(false);
        let predicted = regress(run, data, ridge.clone())?;
        if run.verify {
            let direct = ridge.method(RidgeMethod::Cholesky).fit(&data.train.x, &data.train.y)?;
            let pairs = direct.predict(&data.test.x)?.into_iter().zip(predicted);
            let distance = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            run.note(format!("within {distance:.0e} of the direct solution"));
            run.require(distance <= 1e-6, "predictions should be within 1e-6 of it");
        }
        Ok(())
    })
    .peers(format!("supervised(KernelRidge(alpha={lambda}, kernel='rbf', gamma={gamma}))"))
}

fn nystroem(name: &str, source: Source, gamma: f64, lambda: f64) -> Row {
    Row::new(name, source, move |run, data| {
        let ridge = KernelRidge::new(Rbf::with_gamma(gamma)?).lambda(lambda);
        regress(run, data, ridge.landmarks(Landmarks::uniform(LANDMARKS))).map(drop)
    })
    .peers(format!("on_landmarks({LANDMARKS}, {gamma}, Ridge(alpha={lambda}))"))
}

fn regress(run: &mut Run<'_>, data: &Dataset, ridge: KernelRidge<Rbf>) -> Result<Vec<f64>> {
    let (Dataset { train, test }, ridge) = (data, ridge.context(run.context.clone()));
    let model = run.time("fit", || ridge.fit(&train.x, &train.y))?;
    let predicted = run.time("predict", || model.predict(&test.x))?;
    report(run, model.report());
    run.score(Score::rmse(&predicted, &test.y));
    Ok(predicted)
}

fn leave_one_out(run: &mut Run<'_>, Dataset { train, .. }: &Dataset) -> Result<()> {
    let ridge = KernelRidge::new(Rbf::with_gamma(0.125)?).context(run.context.clone());
    let lambdas = Vec::from_iter((0..20).map(|step| 1e-4 * 2f64.powi(step)));
    let path = run.time("20 λ", || ridge.leave_one_out(&train.x, &train.y, None, &lambdas))?;
    run.score(Score::Rmse(path.mean_squared_errors.into_iter().fold(f64::MAX, f64::min).sqrt()));
    Ok(())
}

/// What `mercer fit --landmarks 1000 --memory 128M` does with a CSV file, reading included.
fn stream(run: &mut Run<'_>, Dataset { test, .. }: &Dataset, rows: usize) -> Result<()> {
    const CHUNK: usize = 100_000;
    let path = run.folder.join("rows.csv");
    let (mut file, single) = (BufWriter::new(File::create(&path)?), |value| value as f32);
    test.keep(|_| false).write(&mut file, single)?;
    for seed in 1..=rows / CHUNK {
        synthetic::regression_rows(CHUNK, 8, seed as u64)?.write_rows(&mut file, single)?;
    }
    let mut options = FitOptions { model: Some(Kind::named("ridge")?), ..FitOptions::target("y") };
    options.kernel = Some("rbf(gamma=0.125)".parse()?);
    (options.settings.landmarks, options.settings.lambda) = (Some(1000), Some(1.0));
    let file = Rereadable::open(&path, &ReadOptions::default())?;
    let context = run.context.clone().with_memory(128 << 20);
    let fit = run.time("fit", || Pipeline::fit_file(&file, &options, &context))?;
    run.require(fit.notes.iter().any(|note| note.contains("streamed")), "it should be streamed");

    let mut table = Vec::new();
    test.write(&mut table, single)?;
    let outputs = fit.pipeline.predict(&Data::parse(table)?, Wanted::default(), &context)?;
    if let Predicted::Values(predicted) = outputs.predicted {
        run.score(Score::rmse(&predicted, &test.y));
    }
    Ok(())
}

/// Learns the amplitude, width and noise. Gives the share of test rows within their 95% intervals.
fn process(run: &mut Run<'_>, Dataset { train, test }: &Dataset) -> Result<f64> {
    let process = GaussianProcess::new(Rbf::with_gamma(0.5)?).context(run.context.clone());
    let model = run.time("fit", || process.fit(&train.x, &train.y))?;
    let intervals = run.time("predict", || model.predict_with_variance(&test.x)?.interval(0.95))?;
    let inside = intervals.iter().zip(&test.y).filter(|([low, high], y)| (low..=high).contains(y));
    let covered = inside.count() as f64 / test.y.len() as f64;
    report(run, model.report());
    run.note(format!("95% intervals cover {:.1}%", 100.0 * covered));
    run.score(Score::Likelihood(model.log_marginal_likelihood()));
    Ok(covered)
}

fn components(run: &mut Run<'_>, Dataset { train, .. }: &Dataset) -> Result<()> {
    let pca = KernelPca::new(Rbf::with_gamma(0.5)?).components(10).context(run.context.clone());
    let model = run.time("fit", || pca.fit(&train.x))?;
    report(run, model.report());
    run.score(Score::Value(model.eigenvalues().iter().sum()));
    Ok(())
}

fn classify(run: &mut Run<'_>, data: &Dataset, landmarks: Option<Landmarks>) -> Result<()> {
    let (Dataset { train, test }, labels) = (data, data.train.labels());
    let logistic = KernelLogistic::new(Rbf::with_gamma(0.125)?).lambda(0.1).landmarks(landmarks);
    let logistic = logistic.context(run.context.clone());
    let model = run.time("fit", || logistic.fit(&train.x, &labels))?;
    let predicted = run.time("predict", || model.predict(&test.x))?;
    report(run, model.report());
    run.score(Score::accuracy(&predicted, &test.labels()));
    Ok(())
}

fn report(run: &mut Run<'_>, report: &mercer::Report) {
    run.report(report);
    run.note(format!("{}, steps: {}", report.method, report.iterations));
}
