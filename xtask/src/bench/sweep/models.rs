//! The sweep's models, in Rust and as options of the command. `xtask/peers/sweep.py` has them in
//! Python.

use mercer::prelude::*;

use crate::Result;
use crate::data::{Dataset, Split};
use crate::run::Run;
use crate::score::Score;

/// The first rows are the landmarks, so that every program solves the same problem.
pub const LANDMARKS: usize = 300;
const COMPONENTS: usize = 10;

pub struct Model {
    pub name: &'static str,
    pub target: Target,
    pub usual_rows: usize,
    /// The power of the rows that the time of the best known method grows with, at worst.
    pub growth: f64,
    pub options: &'static str,
    pub in_rust: fn(&mut Run<'_>, &Formula, &Dataset) -> Result<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Classes,
    Numbers,
    None,
}

/// A [`Model`] that is fitted to a target and scored on its predictions.
macro_rules! supervised {
    ($name:literal, $target:ident, $rows:literal, n^$growth:literal, $options:literal,
     |$kernel:ident, $train:pat_param| $settings:expr) => {
        Model {
            name: $name,
            target: Target::$target,
            usual_rows: $rows,
            growth: $growth as f64,
            options: $options,
            in_rust: |run, $kernel, Dataset { train, test }| {
                let $train = train;
                let settings = $settings.context(run.context.clone());
                let (y, actual, score) = supervised!($target, train, test);
                let model = run.time("fit", || settings.fit(&train.x, y))?;
                let predicted = run.time("predict", || model.predict(&test.x))?;
                run.report(model.report());
                run.score(score(&predicted, actual));
                Ok(())
            },
        }
    };
    (Classes, $train:ident, $test:ident) => {
        (&$train.labels(), &$test.labels(), Score::accuracy)
    };
    (Numbers, $train:ident, $test:ident) => {
        (&$train.y, &$test.y, Score::rmse)
    };
}

#[rustfmt::skip]
pub static MODELS: [Model; 15] = [
    supervised!("svc", Classes, 2000, n^2, "--model svc",
        |kernel, _| Svc::new(kernel)),
    supervised!("nu-svc", Classes, 2000, n^2, "--model nu-svc --nu 0.3",
        |kernel, _| Svc::new(kernel).nu(0.3)),
    supervised!("svr", Numbers, 2000, n^2, "--model svr --epsilon 0.1",
        |kernel, _| Svr::new(kernel).epsilon(0.1)),
    supervised!("nu-svr", Numbers, 2000, n^2, "--model nu-svr --nu 0.5",
        |kernel, _| Svr::new(kernel).nu(0.5)),
    Model { name: "one-class", target: Target::None, usual_rows: 2000, growth: 2.0,
        options: "--model one-class --nu 0.1", in_rust: one_class },
    supervised!("ridge", Numbers, 500, n^3, "--model ridge --lambda 1 --no-intercept",
        |kernel, _| KernelRidge::new(kernel).lambda(1.0).intercept(false)),
    supervised!("logistic", Classes, 500, n^3, "--model logistic --lambda 0.5",
        |kernel, _| KernelLogistic::new(kernel).lambda(0.5)),
    Model { name: "representer", target: Target::Classes, usual_rows: 500, growth: 3.0,
        options: "--model representer --loss squared-hinge --lambda 0.5 --no-intercept",
        in_rust: representer },
    supervised!("gp", Numbers, 200, n^3, "--model gp",
        |kernel, _| GaussianProcess::new(kernel).fixed_kernel()),
    Model { name: "knn", target: Target::Classes, usual_rows: 2000, growth: 1.0,
        options: "--model knn --neighbours 5", in_rust: neighbours },
    Model { name: "pca", target: Target::None, usual_rows: 500, growth: 2.0,
        options: "--model pca --components 10", in_rust: components },
    supervised!("svc-landmarks", Classes, 2000, n^1, "--model svc --no-intercept",
        |kernel, train| Svc::new(kernel).intercept(false).landmarks(first_of(train))),
    supervised!("svr-landmarks", Numbers, 2000, n^1, "--model svr --epsilon 0.1 --no-intercept",
        |kernel, train| Svr::new(kernel).epsilon(0.1).intercept(false).landmarks(first_of(train))),
    supervised!("ridge-landmarks", Numbers, 2000, n^1, "--model ridge --lambda 1",
        |kernel, train| KernelRidge::new(kernel).lambda(1.0).landmarks(first_of(train))),
    supervised!("logistic-landmarks", Classes, 2000, n^1, "--model logistic --lambda 0.5",
        |kernel, train| KernelLogistic::new(kernel).lambda(0.5).landmarks(first_of(train))),
];

fn first_of(train: &Split) -> Landmarks {
    Landmarks::Rows(Vec::from_iter(0..LANDMARKS.min(train.y.len())))
}

fn one_class(run: &mut Run<'_>, kernel: &Formula, Dataset { train, test }: &Dataset) -> Result<()> {
    let svm = OneClassSvm::new(kernel).nu(0.1).context(run.context.clone());
    let model = run.time("fit", || svm.fit(&train.x))?;
    let predicted = run.time("predict", || model.predict(&test.x))?;
    run.report(model.report());
    run.score(Score::accuracy(&predicted, &Vec::from_iter(test.y.iter().map(|&y| y > 0.0))));
    Ok(())
}

fn representer(run: &mut Run<'_>, kernel: &Formula, data: &Dataset) -> Result<()> {
    let (Dataset { train, test }, labels) = (data, data.train.labels());
    let settings = Representer::new(kernel, Loss::SquaredHinge).lambda(0.5).intercept(false);
    let settings = settings.context(run.context.clone());
    let model = run.time("fit", || settings.fit_labels(&train.x, &labels, None))?;
    let predicted = run.time("predict", || model.predict(&test.x))?;
    run.report(model.report());
    run.score(Score::accuracy(&predicted, &test.labels()));
    Ok(())
}

fn neighbours(run: &mut Run<'_>, kernel: &Formula, data: &Dataset) -> Result<()> {
    let (Dataset { train, test }, labels) = (data, data.train.labels());
    let knn = Knn::new(kernel).neighbours(5).context(run.context.clone());
    let model = run.time("fit", || knn.fit_labels(&train.x, &labels, None))?;
    let predicted = run.time("predict", || model.predict(&test.x))?;
    run.score(Score::accuracy(&predicted, &test.labels()));
    Ok(())
}

fn components(run: &mut Run<'_>, kernel: &Formula, data: &Dataset) -> Result<()> {
    let pca = KernelPca::new(kernel).components(COMPONENTS).context(run.context.clone());
    let model = run.time("fit", || pca.fit(&data.train.x))?;
    run.time("predict", || model.transform(&data.test.x))?;
    run.report(model.report());
    run.score(Score::Value(model.eigenvalues().iter().sum()));
    Ok(())
}
