//! Every model, as a function from a [`Case`] to its [`Answer`].

use mercer::Result;
use mercer::io::file::{from_bytes, to_bytes};
use mercer::kernels::AnyKernel;
use mercer::models::RidgeAccumulator;
use mercer::models::input::{pick, weighted_rows};
use mercer::prelude::*;

use super::case::{Answer, Case, Family};

const TIGHT: f64 = 1e-8;

type Fit = fn(&Case, Option<Landmarks>) -> Result<Answer>;

pub struct Model {
    pub name: String,
    fit: Fit,
    on_landmarks: bool,
}

impl Model {
    pub fn all() -> Vec<Self> {
        let either: [(&str, Fit); 9] = [
            ("svc", |case, on| classify(case, svc(case, on).c(1.0 / case.lambda()))),
            ("nu-svc", |case, on| classify(case, svc(case, on).nu(0.4))),
            ("svr", |case, on| regress(case, svr(case, on).epsilon(0.1 * case.units.y))),
            ("nu-svr", |case, on| regress(case, svr(case, on).nu(0.43))),
            ("one-class", one_class),
            ("ridge", ridge),
            ("ridge classifier", ridge_classifier),
            ("logistic", logistic),
            ("pca", pca),
        ];
        let exact: [(&str, Fit); 7] = [
            ("calibrated svc", calibrated),
            ("gp", fixed_process),
            ("learnt gp", |case, _| condition(case, GaussianProcess::new(case.kernel()))),
            ("knn", knn),
            ("knn classifier", knn_classifier),
            ("representer", representer),
            ("representer classifier", representer_classifier),
        ];
        let others: [((&str, Fit), bool); 3] = [
            (("ridge in chunks", ridge_in_chunks), true),
            (("primal", primal), false),
            (("primal classifier", primal_classifier), false),
        ];
        let of = |(name, fit): (&str, Fit), on_landmarks| {
            let name = format!("{name}{}", if on_landmarks { " on landmarks" } else { "" });
            Self { name, fit, on_landmarks }
        };
        let whole = either.into_iter().chain(exact).map(|model| of(model, false));
        let others = others.map(|(model, on_landmarks)| of(model, on_landmarks));
        whole.chain(either.map(|model| of(model, true))).chain(others).collect()
    }

    /// Of these families, only the linear one has a finite map.
    pub fn takes(&self, family: Family) -> bool {
        family == Family::Linear || !self.name.starts_with("primal")
    }

    pub fn fit(&self, case: &Case) -> Result<Answer> {
        (self.fit)(case, self.on_landmarks.then(|| case.landmarks.clone()))
    }
}

fn svc(case: &Case, on: Option<Landmarks>) -> Svc<AnyKernel> {
    Svc::new(case.kernel()).landmarks(on).tolerance(TIGHT).context(case.context.clone())
}

fn classify(case: &Case, svc: Svc<AnyKernel>) -> Result<Answer> {
    let model = svc.fit_weighted(&case.x(), &case.labels(), &case.weights())?;
    case.answer(model, |model, x| case.by_class(model.scores(x)?, &model.predict(x)?))
}

fn calibrated(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let svc = svc(case, on).c(1.0 / case.lambda()).probabilities(0);
    case.answer(svc.fit_weighted(&case.x(), &case.labels(), &case.weights())?, |model, x| {
        let (predicted, probabilities) = model.predict_with_probabilities(x)?;
        case.by_class(probabilities, &predicted)
    })
}

fn svr(case: &Case, on: Option<Landmarks>) -> Svr<AnyKernel> {
    let svr = Svr::new(case.kernel()).c(case.units.y / case.lambda());
    svr.landmarks(on).tolerance(TIGHT).context(case.context.clone())
}

fn regress(case: &Case, svr: Svr<AnyKernel>) -> Result<Answer> {
    let model = svr.fit_weighted(&case.x(), &case.y(), &case.weights())?;
    case.answer(model, |model, x| case.values(model.predict(x)?))
}

fn one_class(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let svm = OneClassSvm::new(case.kernel()).nu(0.31).landmarks(on).tolerance(TIGHT);
    let model = svm.context(case.context.clone()).fit_weighted(&case.x(), &case.weights())?;
    case.answer(model, |model, x| Ok(model.expansion().scores(x)? / case.lambda()))
}

fn least_squares(case: &Case, on: Option<Landmarks>) -> KernelRidge<AnyKernel> {
    let ridge = KernelRidge::new(case.kernel()).lambda(case.lambda());
    ridge.landmarks(on).context(case.context.clone())
}

fn ridge(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let model = least_squares(case, on).fit_weighted(&case.x(), &case.y(), &case.weights())?;
    case.answer(model, |model, x| case.values(model.predict(x)?))
}

fn ridge_classifier(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let ridge = least_squares(case, on);
    let model = ridge.fit_labels(&case.x(), &case.labels(), Some(&case.weights()))?;
    case.answer(model, |model, x| case.by_class(model.scores(x)?, &model.predict(x)?))
}

/// Two accumulators, of which one is also saved and loaded, merged.
fn ridge_in_chunks(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let (x, y, weights, context) = (case.x(), case.y(), case.weights(), &case.context);
    // A map takes no weights, so one that draws landmarks must not see the rows that have none.
    let pool = if matches!(on, Some(Landmarks::Rows(_))) {
        x.clone()
    } else {
        x.select(&weighted_rows(&weights))
    };
    let map = Nystroem::new(case.kernel(), on.unwrap()).context(context.clone()).fit(&pool)?;
    let empty = RidgeAccumulator::new(map, x.ncols(), 1, context)?;
    let [total, other] = [0, 1].map(|first| {
        let (rows, mut sums) = (Vec::from_iter((first..x.nrows()).step_by(2)), empty.clone());
        sums.add(&x.select(&rows), &pick(&y, &rows), Some(&pick(&weights, &rows))).map(|()| sums)
    });
    let mut total = total?;
    total.merge(&from_bytes("sums", &to_bytes("sums", &other?).unwrap()).unwrap())?;
    case.answer(total.finish(case.lambda(), true)?, |model, x| case.values(model.predict(x)?))
}

fn logistic(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let logistic = KernelLogistic::new(case.kernel()).lambda(case.lambda()).landmarks(on);
    let logistic = logistic.context(case.context.clone());
    let model = logistic.fit_weighted(&case.x(), &case.labels(), &case.weights())?;
    case.answer(model, |model, x| case.by_class(model.probabilities(x)?, &model.predict(x)?))
}

fn pca(case: &Case, on: Option<Landmarks>) -> Result<Answer> {
    let pca = KernelPca::new(case.kernel()).landmarks(on).context(case.context.clone());
    let model = pca.fit_weighted(&case.x(), &case.weights())?;
    case.answer(model, |model, x| Ok(model.transform(x)? / case.kernel_unit().sqrt()))
}

fn fixed_process(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let (process, variance) = (GaussianProcess::new(case.kernel()), case.units.y.powi(2));
    let process = process.fixed_kernel().amplitude(variance / case.kernel_unit());
    condition(case, process.noise(0.1 * variance * case.units.weight))
}

fn condition(case: &Case, process: GaussianProcess<AnyKernel>) -> Result<Answer> {
    let process = process.tolerance(1e-11).context(case.context.clone());
    case.answer(process.fit_weighted(&case.x(), &case.y(), &case.weights())?, |model, x| {
        let belief = model.predict_with_variance(x)?;
        let deviations = belief.function_variance.iter().map(|variance| variance.sqrt());
        let values = belief.mean.iter().copied().chain(deviations);
        Ok(DMatrix::from_iterator(x.nrows(), 2, values) / case.units.y)
    })
}

/// Its weights count neighbours, so they have no unit.
fn knn(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let knn = Knn::new(case.kernel()).context(case.context.clone());
    let model = knn.fit_weighted(&case.x(), &case.y(), &case.weights)?;
    case.answer(model, |model, x| case.values(model.predict(x)?))
}

fn knn_classifier(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let knn = Knn::new(case.kernel()).kernel_weighted(true).context(case.context.clone());
    let model = knn.fit_labels(&case.x(), &case.labels(), Some(&case.weights))?;
    case.answer(model, |model, x| case.by_class(model.scores(x)?, &model.predict(x)?))
}

fn representer(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let risk = Representer::new(case.kernel(), Loss::Quantile { tau: 0.71 }).tolerance(1e-11);
    let risk = risk.lambda(case.lambda() / case.units.y).context(case.context.clone());
    let model = risk.fit_weighted(&case.x(), &case.y(), &case.weights())?;
    case.answer(model, |model, x| case.values(model.predict(x)?))
}

fn representer_classifier(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let risk = Representer::new(case.kernel(), Loss::Logistic).tolerance(1e-11);
    let risk = risk.lambda(case.lambda()).context(case.context.clone());
    let model = risk.fit_labels(&case.x(), &case.labels(), Some(&case.weights()))?;
    case.answer(model, |model, x| case.by_class(model.scores(x)?, &model.predict(x)?))
}

fn over_features(case: &Case, loss: Loss) -> Primal<LinearMap> {
    Primal::new(LinearMap, loss)
        .lambda(case.lambda())
        .tolerance(1e-11)
        .context(case.context.clone())
}

/// A map may be anyone's, so these two models have no file.
fn primal(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let risk = over_features(case, Loss::Huber { delta: 0.2 * case.units.y });
    let model = risk.fit_weighted(&case.x(), &case.y(), &case.weights())?;
    Ok(Answer { values: case.values(model.predict(&case.query())?)?, file: Vec::new() })
}

fn primal_classifier(case: &Case, _: Option<Landmarks>) -> Result<Answer> {
    let (risk, x) = (over_features(case, Loss::Logistic), case.query());
    let model = risk.fit_labels(&case.x(), &case.labels(), Some(&case.weights()))?;
    Ok(Answer { values: case.by_class(model.scores(&x)?, &model.predict(&x)?)?, file: Vec::new() })
}
