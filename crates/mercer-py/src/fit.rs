//! A function for each model, from plain settings to a fitted [`Model`] and what only a fit knows.

use mercer::gram::Precomputed;
use mercer::models::{
    ClassWeights, GaussianProcess, KernelLogistic, KernelPca, KernelRidge, Landmarks, Loss,
    OneClassSvm, Representer, Svc, Svr, input,
};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, optional, to_matrix};
use crate::kernel::Kernel;
use crate::model::{Fitted, Kind, Model};
use crate::run::Resources;

/// What every fit takes. With no kernel, `x` holds kernel values.
#[derive(FromPyObject)]
pub struct Training<'py> {
    kernel: Option<Kernel>,
    x: Matrix<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    resources: Resources,
}

/// The tolerance of an SVM, and its limit on iterations.
#[derive(FromPyObject)]
pub struct Stop(f64, Option<u64>);

/// λ, whether there is an intercept, and the tolerance.
#[derive(FromPyObject)]
pub struct Penalty(pub f64, pub bool, pub f64);

/// Positions, or how many to choose by pivoting, and with which seed.
#[derive(FromPyObject)]
pub enum LandmarkChoice {
    Pivoted {
        #[pyo3(item)]
        pivoted: usize,
        #[pyo3(item)]
        seed: u64,
    },
    Rows(Vec<usize>),
}

/// A number or a class for each row.
#[derive(FromPyObject)]
pub enum Target<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Classes(PyReadonlyArray1<'py, usize>),
}

/// Runs `$fit`, which gives a [`Kind`] and something more, on a formula or on [`Precomputed`].
macro_rules! fit {
    ($py:ident, $training:ident, |$kernel:ident, $x:ident, $weights:ident, $context:ident| $fit:expr) => {{
        let Training { kernel, x, weights, resources } = &$training;
        let (x, weights) = (x.borrowed()?, optional(weights)?);
        resources.run_fit($py, x, |$x, context| {
            let $context = context.clone();
            let $weights = &*input::weights(weights, $x.nrows())?;
            Ok(match kernel {
                Some(kernel) => {
                    let $kernel = &kernel.formula()?;
                    let (kind, more) = $fit;
                    (Model(Fitted::OnVectors(kind)), more)
                }
                None => {
                    let $kernel = Precomputed;
                    let (kind, more) = $fit;
                    (Model(Fitted::Precomputed(kind)), more)
                }
            })
        })
    }};
}

/// `$settings`, with each setter called whose `Option` holds a value.
macro_rules! with_some {
    ($settings:expr $(, $setter:ident = $value:expr)*) => {{
        let settings = $settings;
        $(let settings = match $value {
            Some(value) => settings.$setter(value),
            None => settings,
        };)*
        settings
    }};
}

/// Also gives the iterations of each pair of classes. A seed asks for probabilities.
#[pyfunction]
pub fn fit_svc(
    py: Python<'_>,
    training: Training<'_>,
    classes: PyReadonlyArray1<'_, usize>,
    class_weights: Vec<f64>,
    c_or_nu: (Option<f64>, Option<f64>),
    seed: Option<u64>,
    stop: Stop,
) -> PyResult<(Model, Vec<u64>)> {
    let (classes, (c, nu), Stop(tolerance, limit)) = (classes.as_slice()?, c_or_nu, stop);
    fit!(py, training, |kernel, x, weights, context| {
        let svc = Svc::new(kernel).class_weights(ClassWeights::Given(class_weights));
        let svc = svc.tolerance(tolerance).context(context);
        let svc = with_some!(svc, c = c, nu = nu, probabilities = seed, max_iterations = limit);
        let model = svc.fit_weighted(x, classes, weights)?;
        let iterations = model.pair_iterations().to_vec();
        (Kind::Svc(model), iterations)
    })
}

#[pyfunction]
pub fn fit_svr(
    py: Python<'_>,
    training: Training<'_>,
    targets: PyReadonlyArray1<'_, f64>,
    c: f64,
    epsilon: Option<f64>,
    nu: Option<f64>,
    stop: Stop,
) -> PyResult<Model> {
    let (targets, Stop(tolerance, limit)) = (targets.as_slice()?, stop);
    alone(fit!(py, training, |kernel, x, weights, context| {
        let svr = Svr::new(kernel).c(c).tolerance(tolerance).context(context);
        let svr = with_some!(svr, epsilon = epsilon, nu = nu, max_iterations = limit);
        (Kind::Svr(svr.fit_weighted(x, targets, weights)?), ())
    }))
}

#[pyfunction]
pub fn fit_one_class(
    py: Python<'_>,
    training: Training<'_>,
    nu: f64,
    stop: Stop,
) -> PyResult<Model> {
    let Stop(tolerance, limit) = stop;
    alone(fit!(py, training, |kernel, x, weights, context| {
        let svm = OneClassSvm::new(kernel).nu(nu).tolerance(tolerance).context(context);
        (Kind::OneClass(with_some!(svm, max_iterations = limit).fit_weighted(x, weights)?), ())
    }))
}

#[pyfunction]
pub fn fit_ridge(
    py: Python<'_>,
    training: Training<'_>,
    targets: PyReadonlyArray2<'_, f64>,
    penalty: Penalty,
    landmarks: Option<LandmarkChoice>,
) -> PyResult<Model> {
    let (targets, Penalty(lambda, intercept, tolerance)) = (to_matrix(&targets), penalty);
    alone(fit!(py, training, |kernel, x, weights, context| {
        let ridge = KernelRidge::new(kernel).lambda(lambda).intercept(intercept);
        let ridge = ridge.tolerance(tolerance).context(context);
        let ridge = with_some!(ridge, landmarks = landmarks.map(Landmarks::from));
        (Kind::Ridge(ridge.fit_weighted(x, &targets, weights)?), ())
    }))
}

#[pyfunction]
pub fn fit_logistic(
    py: Python<'_>,
    training: Training<'_>,
    classes: PyReadonlyArray1<'_, usize>,
    penalty: Penalty,
    landmarks: Option<LandmarkChoice>,
) -> PyResult<Model> {
    let (classes, Penalty(lambda, intercept, tolerance)) = (classes.as_slice()?, penalty);
    alone(fit!(py, training, |kernel, x, weights, context| {
        let logistic = KernelLogistic::new(kernel).lambda(lambda).intercept(intercept);
        let logistic = logistic.tolerance(tolerance).context(context);
        let logistic = with_some!(logistic, landmarks = landmarks.map(Landmarks::from));
        (Kind::Logistic(logistic.fit_weighted(x, classes, weights)?), ())
    }))
}

/// `setting` is the δ, ε or τ of a loss that has one.
#[pyfunction]
pub fn fit_representer(
    py: Python<'_>,
    training: Training<'_>,
    target: Target<'_>,
    loss: &str,
    setting: f64,
    penalty: Penalty,
) -> PyResult<Model> {
    let Penalty(lambda, intercept, tolerance) = penalty;
    let (numbers, classes): (&[f64], _) = match &target {
        Target::Numbers(numbers) => (numbers.as_slice()?, None),
        Target::Classes(classes) => (&[], Some(classes.as_slice()?)),
    };
    alone(fit!(py, training, |kernel, x, weights, context| {
        let loss = match Loss::named(loss)? {
            Loss::Huber { .. } => Loss::Huber { delta: setting },
            Loss::Epsilon { .. } => Loss::Epsilon { epsilon: setting },
            Loss::Quantile { .. } => Loss::Quantile { tau: setting },
            loss => loss,
        };
        let settings = Representer::new(kernel, loss).lambda(lambda).intercept(intercept);
        let settings = settings.tolerance(tolerance).context(context);
        let kind = match classes {
            Some(classes) => {
                Kind::RepresenterClassifier(settings.fit_labels(x, classes, Some(weights))?)
            }
            None => Kind::Representer(settings.fit_weighted(x, numbers, weights)?),
        };
        (kind, ())
    }))
}

/// Also gives the eigenvalues.
#[pyfunction]
pub fn fit_pca(
    py: Python<'_>,
    training: Training<'_>,
    components: usize,
    tolerance: Option<f64>,
) -> PyResult<(Model, Vec<f64>)> {
    fit!(py, training, |kernel, x, weights, context| {
        let pca =
            KernelPca::new(kernel).components(components).allow_indefinite(true).context(context);
        let model = with_some!(pca, tolerance = tolerance).fit_weighted(x, weights)?;
        let eigenvalues = model.eigenvalues().to_vec();
        (Kind::Pca(model), eigenvalues)
    })
}

/// The amplitude and the noise, if they are given, whether the kernel is learnt, whether the mean
/// is that of the targets, and the tolerance.
#[derive(FromPyObject)]
pub struct Prior(Option<f64>, Option<f64>, bool, bool, f64);

/// Also gives the amplitude, the noise and the kernel's formula, as learnt.
#[pyfunction]
pub fn fit_gaussian(
    py: Python<'_>,
    training: Training<'_>,
    targets: PyReadonlyArray1<'_, f64>,
    prior: Prior,
) -> PyResult<(Model, f64, f64, Option<String>)> {
    let (targets, Prior(amplitude, noise, learn, normalize, tolerance)) =
        (targets.as_slice()?, prior);
    let (model, (amplitude, noise)) = fit!(py, training, |kernel, x, weights, context| {
        let process = GaussianProcess::new(kernel).intercept(normalize).tolerance(tolerance);
        let process = with_some!(process.context(context), amplitude = amplitude, noise = noise);
        let process = if learn { process } else { process.fixed_kernel() };
        let model = process.fit_weighted(x, targets, weights)?;
        let learnt = (model.prior().amplitude, model.prior().noise);
        (Kind::Gaussian(model), learnt)
    })?;
    let formula = match (&training.kernel, &model.0) {
        (Some(given), Fitted::OnVectors(Kind::Gaussian(model))) => {
            Some(given.as_learnt(model.expansion().basis().kernel())?)
        }
        _ => None,
    };
    Ok((model, amplitude, noise, formula))
}

impl From<LandmarkChoice> for Landmarks {
    fn from(choice: LandmarkChoice) -> Self {
        match choice {
            LandmarkChoice::Pivoted { pivoted, seed } => Self::Pivoted { count: pivoted, seed },
            LandmarkChoice::Rows(rows) => Self::Rows(rows),
        }
    }
}

fn alone(fitted: PyResult<(Model, ())>) -> PyResult<Model> {
    fitted.map(|(model, ())| model)
}
