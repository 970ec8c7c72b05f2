//! Fits that choose their own settings.

use std::fs;
use std::ops::RangeBounds;
use std::path::Path;

use mercer::io::kinds::Wanted;
use mercer::io::{Data, FitOptions, Pipeline, Preprocessor, Target};
use mercer::kernels::Rbf;
use mercer::models::selection::{Axis, Folds, Search};
use mercer::models::{Scaling, Svc};
use serde_json::json;

use crate::data::{Dataset, Source, Split};
use crate::row::Row;
use crate::run::Run;
use crate::score::Score;
use crate::{Result, public};

const FOLDS: usize = 5;

/// A file to fit, with no option but its target.
#[derive(Clone, Copy)]
struct Table {
    file: &'static str,
    /// A LIBSVM file's is `label`.
    target: &'static str,
    test: Test,
}

/// The rows that a fit is judged on.
#[derive(Clone, Copy)]
enum Test {
    File(&'static str),
    EveryFifth,
    /// There are none, so its own cross-validated score counts.
    Folds,
}

pub fn rows() -> Vec<Row> {
    use Test::{EveryFifth, File, Folds};
    let table = |file, target, test| Table { file, target, test };
    let svmguide1 = table("svmguide1.train.svm", "label", File("svmguide1.test.svm"));
    vec![
        tuned("penguins", table("penguins_raw.csv", "Species", Folds), 0.98..),
        tuned("housing", table("housing.csv", "median_house_value", EveryFifth), ..55_000.0),
        tuned("letter", table("letter.train.csv", "letter", File("letter.test.csv")), 0.972..),
        tuned("svmguide1", svmguide1, 0.965..),
        Row::new("grid-svmguide1", public::svmguide1().in_unit_range(), grid)
            .peers(format!("grid_search(folds={FOLDS}, within=0.002)")),
    ]
}

/// `mercer fit` with its defaults, beside three untuned fits to the same rows, standardised.
fn tuned(name: &str, table: Table, required: impl RangeBounds<f64> + 'static) -> Row {
    let source = Source::public(move |folder| table.standardised(folder));
    let estimator = if matches!(table.test, Test::EveryFifth) { "SVR()" } else { "SVC()" };
    let work = move |run: &mut Run<'_>, _: &Dataset| {
        let ((train, test), context) = (table.read(run.data)?, run.context.clone());
        let options = FitOptions::target(table.target);
        let model = run.time("fit", || Pipeline::fit(train.clone(), &options, &context))?.pipeline;
        let validation = model.validation.as_ref().ok_or("the fit was not cross-validated")?;
        let (name, score) = match &test {
            Some(test) => {
                model.evaluate_dataset(&model.parser().examples(test.clone())?, &context)?.score()
            }
            None => ("accuracy", validation.scores.score),
        };
        run.score(if name == "rmse" { Score::Rmse(score) } else { Score::Accuracy(score) });
        run.require(required.contains(&score), "the score falls short");
        run.digest(&validation.grid.best);
        run.note(format!("{} trials", validation.grid.trials.len()));
        if let Some(test) = test.filter(|_| name == "rmse") {
            let covered = coverage(&model, test, run)?;
            run.note(format!("95% intervals cover {:.1}%", 100.0 * covered));
            run.require((0.93..=0.97).contains(&covered), "the intervals should cover 93 to 97%");
        }
        Ok(())
    };
    Row::new(format!("tuned-{name}"), source, work)
        .peers(format!("three_untuned_fits({estimator})"))
}

fn coverage(model: &Pipeline, test: Data, run: &Run<'_>) -> Result<f64> {
    let wanted = Wanted { interval: Some(0.95), ..Wanted::default() };
    let ends = model.predict(&test, wanted, &run.context)?.interval.ok_or("no intervals")?;
    let truth = numbers(model.parser().examples(test)?.target());
    let covers = |&row: &usize| (ends[(row, 0)]..=ends[(row, 1)]).contains(&truth[row]);
    Ok((0..truth.len()).filter(covers).count() as f64 / truth.len() as f64)
}

/// The grid of LIBSVM's `grid.py`: C from 2⁻⁵ to 2¹⁵ and γ from 2⁻¹⁵ to 2³, in steps of 4.
fn grid(run: &mut Run<'_>, Dataset { train, .. }: &Dataset) -> Result<()> {
    let labels = train.labels();
    let folds = Folds::given(&Vec::from_iter((0..labels.len()).map(|row| row % FOLDS)))?;
    let search = Search::new(folds)
        .kernel_axis(Axis::powers("gamma", 2.0, 4.0, -8..=1))
        .axis(Axis::powers("C", 2.0, 4.0, -3..=7))
        .context(run.context.clone());
    let tuning = run.time("search", || {
        search.fit(&train.x, &labels, |at| Rbf::with_gamma(at[0]), |rbf, at| Svc::new(rbf).c(at[0]))
    })?;
    let scores =
        Vec::from_iter(tuning.trials.iter().map(|it| [it.point[0], it.point[1], it.score]));
    fs::write(run.folder.join("grid.json"), json!(scores).to_string())?;
    run.require(tuning.failures.is_empty(), "some points have no score");
    run.digest(scores.as_flattened());
    run.score(Score::Value(scores.len() as f64));
    run.note(format!("best accuracy {:.5}; the score counts points that agree", tuning.best_score));
    Ok(())
}

impl Table {
    /// The rows to fit, and any to test on.
    fn read(self, folder: &Path) -> Result<(Data, Option<Data>)> {
        let all = Data::read(folder.join(self.file))?;
        Ok(match self.test {
            Test::File(file) => (all, Some(Data::read(folder.join(file))?)),
            Test::Folds => (all, None),
            Test::EveryFifth => {
                let (test, train): (Vec<_>, Vec<_>) = (0..all.len()).partition(|row| row % 5 == 4);
                (all.select(&train)?, Some(all.select(&test)?))
            }
        })
    }

    /// What the peers fit.
    fn standardised(self, folder: &Path) -> Result<Dataset> {
        let options =
            FitOptions { scale: Some(Scaling::Standard), ..FitOptions::target(self.target) };
        let (_, rows) = options.read(self.read(folder)?.0)?;
        let examples = Preprocessor::fit(&rows, &options)?.examples(&rows, &Default::default())?;
        let train = Split { y: numbers(&examples.y), x: examples.x };
        Ok(Dataset { test: train.keep(|row| row == 0), train })
    }
}

fn numbers(target: &Target) -> Vec<f64> {
    match target {
        Target::Labels(labels) => labels.codes.iter().map(|&code| code as f64).collect(),
        Target::Values(values) => values.clone(),
        Target::None => Vec::new(),
    }
}
