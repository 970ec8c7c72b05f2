//! Kernel ridge regression.

mod accumulator;
mod path;

use mercer_core::{DMatrix, DVector, Error, Report, Result, require};
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_solvers::landmark;
pub use mercer_solvers::ridge::Method as RidgeMethod;
use mercer_solvers::ridge::{self, Problem, Settings};

pub use self::accumulator::RidgeAccumulator;
pub use self::path::RidgePath;
use crate::input::{self, Classes};
use crate::penalised::{Penalised, Posed};
use crate::{Expansion, Label, RidgeClassifier, Verification};

/// Kernel ridge regression: minimises Σ weight × (y − f(x))² + λ‖w‖² for each target y.
///
/// Unless it is given [landmarks](Self::landmarks) the fit is exact, by a method that suits the
/// size, the conditioning and the memory budget.
#[derive(Clone, Debug)]
pub struct KernelRidge<K> {
    kernel: K,
    method: Option<RidgeMethod>,
    pub(crate) options: Penalised,
}

/// What [`KernelRidge`] fits.
#[derive(Clone, Debug)]
pub struct RidgeModel<B = Vectors> {
    expansion: Expansion<B>,
    report: Report,
}

/// Regression targets: a number for each row, or a matrix with a column for each of several.
pub trait Targets {
    /// A column for each target.
    fn to_matrix(&self) -> DMatrix<f64>;
}

impl<K: Domain> KernelRidge<K> {
    /// With λ = 1 and an intercept. The tolerance bounds the residual, relative to the targets: 1e-9,
    /// or 1e-6 on landmarks.
    pub fn new(kernel: K) -> Self {
        Self { kernel, method: None, options: Penalised::default() }
    }

    setters!(lambda, intercept, landmarks, tolerance, context);

    /// Insists on one exact method.
    #[must_use]
    pub fn method(self, method: RidgeMethod) -> Self {
        Self { method: Some(method), ..self }
    }

    fit_methods!((targets: &(impl Targets + ?Sized)) -> RidgeModel<K::Basis>);

    /// Fits a classifier, by regressing on +1 for the rows of a class and −1 for the rest.
    pub fn fit_labels<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<RidgeClassifier<L, K::Basis>> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let classes = Classes::new(labels, &weights)?;
        self.fit_rows(&rows, &classes.signs(), &weights)?.into_classifier(classes.labels)
    }

    /// Recomputes the certificate of `model` for these settings, from the data that it was fitted to,
    /// in the same order. That needs a positive λ and no landmarks.
    pub fn verify(
        &self,
        model: &RidgeModel<K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &(impl Targets + ?Sized),
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        self.verify_rows(model.expansion(), &rows, &targets.to_matrix(), &weights)
    }

    /// [`verify`](Self::verify) for a classifier.
    pub fn verify_labels<L: Label>(
        &self,
        model: &RidgeClassifier<L, K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let signs = Classes::new(labels, &weights)?.of_model(model.labels())?.signs();
        self.verify_rows(model.expansion(), &rows, &signs, &weights)
    }

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &(impl Targets + ?Sized),
        weights: &[f64],
    ) -> Result<RidgeModel<K::Basis>> {
        let (Self { kernel, method, options }, targets) = (self, &targets.to_matrix());
        check_targets(targets, weights.len())?;
        let frame = options.frame(kernel, rows, weights)?;
        let (coefficients, report) = options
            .fit(&*frame.gram()?, weights, &|posed| solve(posed, targets, *method, options))?;
        Ok(RidgeModel::from_parts(frame.expansion(coefficients)?, report))
    }

    fn verify_rows(
        &self,
        expansion: &Expansion<K::Basis>,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &DMatrix<f64>,
        weights: &[f64],
    ) -> Result<Verification> {
        check_targets(targets, weights.len())?;
        expansion.require_outputs(targets.ncols())?;
        self.options.verify(&self.kernel, expansion, rows, weights, &|rows, scores| {
            let errors = scores - targets.select_rows(rows);
            (errors.row_iter().map(|error| error.norm_squared()).collect(), errors * 2.0)
        })
    }
}

impl<B: Basis> RidgeModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(expansion: Expansion<B>, report: Report) -> Self {
        Self { expansion, report }
    }

    /// f(z) for each row z of `x`, for a model of one target.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        match self.expansion.outputs() {
            1 => Ok(self.predict_all(x)?.data.into()),
            count => {
                Err(Error::Data(format!("the model has {count} targets, so use `predict_all`")))
            }
        }
    }

    /// A row for each row of `x`, and a column for each target.
    pub fn predict_all(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        self.expansion.scores(x)
    }

    /// The classifier of these rising `labels`, for a model that was fitted to their
    /// [signs](input::signs).
    pub fn into_classifier<L: Label>(self, labels: Vec<L>) -> Result<RidgeClassifier<L, B>> {
        RidgeClassifier::from_parts(labels, self.expansion, self.report)
    }

    fitted_accessors!();
}

fn solve(
    posed: Posed<'_>,
    targets: &DMatrix<f64>,
    method: Option<RidgeMethod>,
    options: &Penalised,
) -> Result<ridge::Solution> {
    let (Posed { rows, weights, gram, span }, ctx) = (posed, &options.context);
    let Penalised { lambda, intercept, tolerance, .. } = *options;
    let problem = Problem { targets: &targets.select_rows(rows), weights, lambda, intercept };
    match span {
        None => {
            let tolerance = tolerance.unwrap_or(Settings::default().tolerance);
            ridge::solve(gram, &problem, &Settings { method, tolerance }, ctx)
        }
        Some(span) => {
            require::that("method", method, method.is_none(), "unset on landmarks")?;
            landmark::ridge(span, gram, &problem, options.tolerance(), ctx)
        }
    }
}

fn check_targets(targets: &DMatrix<f64>, rows: usize) -> Result<()> {
    if targets.ncols() == 0 {
        return Err(Error::Data("there are no targets".into()));
    }
    targets.column_iter().try_for_each(|column| input::targets(column.as_slice(), rows))
}

impl Targets for DMatrix<f64> {
    fn to_matrix(&self) -> DMatrix<f64> {
        self.clone()
    }
}

impl Targets for [f64] {
    fn to_matrix(&self) -> DMatrix<f64> {
        DMatrix::from_column_slice(self.len(), 1, self)
    }
}

impl<const N: usize> Targets for [f64; N] {
    fn to_matrix(&self) -> DMatrix<f64> {
        self.as_slice().to_matrix()
    }
}

impl Targets for Vec<f64> {
    fn to_matrix(&self) -> DMatrix<f64> {
        self.as_slice().to_matrix()
    }
}

impl Targets for DVector<f64> {
    fn to_matrix(&self) -> DMatrix<f64> {
        self.as_slice().to_matrix()
    }
}

impl<T: Targets + ?Sized> Targets for &T {
    fn to_matrix(&self) -> DMatrix<f64> {
        T::to_matrix(self)
    }
}
