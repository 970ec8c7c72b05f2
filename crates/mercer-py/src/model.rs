//! A fitted model of any kind: what it predicts, what it is made of, and its pickle.

use mercer::gram::{Basis, Data, Indices, Vectors};
use mercer::io::file::{self, Stored};
use mercer::models::{
    Expansion, GpModel, GpPrediction, LogisticModel, OneClassModel, PcaModel,
    RepresenterClassifier, RepresenterModel, RidgeModel, SvcModel, SvrModel,
};
use mercer::{Context, DMatrix, Error, Report, Result, Samples};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::arrays::{Column, Matrix, Table, to_parts, to_table};
use crate::run::{BRIEF, Resources, exception, file_exception, run_briefly};

/// Classes are numbers from 0.
#[pyclass(frozen, module = "mercer._native")]
pub struct Model(pub Fitted);

pub enum Fitted {
    OnVectors(Kind<Vectors>),
    Precomputed(Kind<Indices>),
}

/// `$body`, with `$kind` as whichever [`Kind`] the model is.
macro_rules! on_kind {
    ($fitted:expr, $kind:ident => $body:expr) => {
        match $fitted {
            Fitted::OnVectors($kind) => $body,
            Fitted::Precomputed($kind) => $body,
        }
    };
}

/// Each kind, with its name in a model file.
macro_rules! kinds {
    ($($variant:ident($model:ty) = $name:literal,)*) => {
        pub enum Kind<B> {
            $($variant($model),)*
        }

        impl<B: Basis + Stored> Kind<B> {
            fn expansion(&self) -> &Expansion<B> {
                match self { $(Self::$variant(model) => model.expansion(),)* }
            }

            fn report(&self) -> &Report {
                match self { $(Self::$variant(model) => model.report(),)* }
            }

            fn in_context(&self, context: Context) -> Self {
                match self {
                    $(Self::$variant(model) => Self::$variant(model.clone().with_context(context)),)*
                }
            }

            fn to_file(&self) -> mercer::io::Result<(&'static str, Vec<u8>)> {
                match self { $(Self::$variant(model) => Ok(($name, file::to_bytes($name, model)?)),)* }
            }

            fn from_file(name: &str, bytes: &[u8]) -> mercer::io::Result<Self> {
                match name {
                    $($name => file::from_bytes(name, bytes).map(Self::$variant),)*
                    _ => Err(file::damaged(format!("{name:?} is no kind of model"))),
                }
            }
        }
    };
}

kinds! {
    Svc(SvcModel<usize, B>) = "svc",
    Svr(SvrModel<B>) = "svr",
    OneClass(OneClassModel<B>) = "one-class",
    Ridge(RidgeModel<B>) = "ridge",
    Logistic(LogisticModel<usize, B>) = "logistic",
    Gaussian(GpModel<B>) = "gp",
    Pca(PcaModel<B>) = "pca",
    Representer(RepresenterModel<B>) = "representer",
    RepresenterClassifier(RepresenterClassifier<usize, B>) = "representer-classifier",
}

#[pymethods]
impl Model {
    #[new]
    fn load(py: Python<'_>, name: &str, precomputed: bool, bytes: &[u8]) -> PyResult<Self> {
        let fitted = py.detach(|| match precomputed {
            true => Kind::from_file(name, bytes).map(Fitted::Precomputed),
            false => Kind::from_file(name, bytes).map(Fitted::OnVectors),
        });
        fitted.map(Self).map_err(file_exception)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Pickle<'py, (&'static str, bool, Bytes<'py>)>> {
        let saved = py.detach(|| on_kind!(&self.0, kind => kind.to_file()));
        let (name, bytes) = saved.map_err(file_exception)?;
        let precomputed = matches!(self.0, Fitted::Precomputed(_));
        Ok((py.get_type::<Self>(), (name, precomputed, PyBytes::new(py, &bytes))))
    }

    /// The model's functions, with a column for each.
    fn outputs<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<Table<'py>> {
        let outputs = self.predict(
            py,
            &x,
            resources,
            |fitted, x| on_kind!(fitted, kind => kind.expansion().scores_of_rows(x)),
        );
        to_table(py, outputs?)
    }

    fn classes<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<Column<'py, usize>> {
        let classes =
            self.predict(py, &x, resources, |fitted, x| on_kind!(fitted, kind => kind.classes(x)));
        Ok(classes?.into_pyarray(py))
    }

    /// A column for each class, or for two classes one that is positive for the second.
    fn class_scores<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<Table<'py>> {
        let scores = self.predict(
            py,
            &x,
            resources,
            |fitted, x| on_kind!(fitted, kind => kind.class_scores(x)),
        );
        to_table(py, scores?)
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<Table<'py>> {
        let probabilities = self.predict(
            py,
            &x,
            resources,
            |fitted, x| on_kind!(fitted, kind => kind.probabilities(x)),
        );
        to_table(py, probabilities?)
    }

    /// A Gaussian process's mean, the variance of its function and that of a new observation.
    fn beliefs<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<[Column<'py>; 3]> {
        let x = x.borrowed()?;
        // Never brief: the first call factors the covariance.
        let GpPrediction { mean, function_variance, observation_variance } = resources.run(
            py,
            |context| on_kind!(self.0.in_context(context), kind => kind.beliefs(&x.samples()?)),
        )?;
        Ok([mean, function_variance, observation_variance].map(|values| values.into_pyarray(py)))
    }

    /// The training row of each vector of the basis.
    fn support<'py>(&self, py: Python<'py>) -> Column<'py, usize> {
        on_kind!(&self.0, kind => kind.expansion().support()).to_vec().into_pyarray(py)
    }

    /// The vectors of the basis.
    fn vectors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Fitted::OnVectors(kind) => to_parts(py, kind.expansion().basis().samples()),
            Fitted::Precomputed(_) => {
                to_parts(py, &Samples::row_major::<f64>(0, 0, Vec::new()).map_err(exception)?)
            }
        }
    }

    /// The vector, the output and the weight of each coefficient that is not zero.
    fn terms<'py>(&self, py: Python<'py>) -> (Column<'py, usize>, Column<'py, usize>, Column<'py>) {
        let terms = on_kind!(&self.0, kind => kind.expansion().terms()).iter();
        let (rows, outputs, weights): (Vec<_>, Vec<_>, Vec<_>) =
            terms.map(|term| (term.row, term.output, term.weight)).collect();
        (rows.into_pyarray(py), outputs.into_pyarray(py), weights.into_pyarray(py))
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Column<'py> {
        on_kind!(&self.0, kind => kind.expansion().intercepts()).to_vec().into_pyarray(py)
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        report_fields(py, on_kind!(&self.0, kind => kind.report()))
    }
}

pub type Bytes<'py> = Bound<'py, PyBytes>;

/// A class, and what to call it with to get an object back.
pub type Pickle<'py, Arguments> = (Bound<'py, PyType>, Arguments);

/// The arguments of Python's `Report`.
pub fn report_fields<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("method", &report.method)?;
    fields.set_item("converged", report.is_converged())?;
    fields.set_item("iterations", report.iterations)?;
    fields.set_item("objective", report.objective)?;
    fields.set_item("gap", report.gap)?;
    fields.set_item("notes", &report.notes)?;
    Ok(fields)
}

impl Model {
    fn predict<T: Send>(
        &self,
        py: Python<'_>,
        x: &Matrix<'_>,
        resources: Resources,
        predict: fn(&Fitted, &Samples<'_>) -> Result<T>,
    ) -> PyResult<T> {
        let x = x.borrowed()?;
        let (vectors, terms, threads) = on_kind!(&self.0, kind => {
            let expansion = kind.expansion();
            (expansion.support().len(), expansion.terms().len(), expansion.context().threads())
        });
        let work = vectors.saturating_mul(x.stored).saturating_add(terms.saturating_mul(x.nrows));
        // Another context takes a copy of the coefficients, which would outlast a brief job.
        if work <= BRIEF && threads <= resources.context().threads() {
            return run_briefly(py, || predict(&self.0, &x.samples()?));
        }
        resources.run_sized(py, work, |context| predict(&self.0.in_context(context), &x.samples()?))
    }
}

impl Fitted {
    fn in_context(&self, context: &Context) -> Self {
        match self {
            Self::OnVectors(kind) => Self::OnVectors(kind.in_context(context.clone())),
            Self::Precomputed(kind) => Self::Precomputed(kind.in_context(context.clone())),
        }
    }
}

impl<B: Basis> Kind<B> {
    fn classes(&self, x: &impl Data<B>) -> Result<Vec<usize>> {
        match self {
            Self::Svc(model) => model.predict(x),
            Self::Logistic(model) => model.predict(x),
            Self::RepresenterClassifier(model) => model.predict(x),
            _ => Err(lacks("classes")),
        }
    }

    fn class_scores(&self, x: &impl Data<B>) -> Result<DMatrix<f64>> {
        match self {
            Self::Svc(model) => model.scores(x),
            Self::Logistic(model) => model.scores(x),
            Self::RepresenterClassifier(model) => model.scores(x),
            _ => Err(lacks("classes")),
        }
    }

    fn probabilities(&self, x: &impl Data<B>) -> Result<DMatrix<f64>> {
        match self {
            Self::Svc(model) => model.probabilities(x),
            Self::Logistic(model) => model.probabilities(x),
            _ => Err(lacks("probabilities")),
        }
    }

    fn beliefs(&self, x: &impl Data<B>) -> Result<GpPrediction> {
        match self {
            Self::Gaussian(model) => model.predict_with_variance(x),
            _ => Err(lacks("variances")),
        }
    }
}

fn lacks(what: &str) -> Error {
    Error::Data(format!("this kind of model has no {what}"))
}
