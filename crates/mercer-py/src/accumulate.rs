//! Ridge regression a chunk at a time. Every method leaves its arguments as they were, so a
//! scheduler may run it again.

use mercer::features::{FeatureMap, RandomFourier};
use mercer::io::file;
use mercer::kernels::Linear;
use mercer::models::{KernelRidge, LinearFunction, RidgeAccumulator, input};
use mercer::{Context, DMatrix, Error, Result, Samples};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::arrays::{Column, Matrix, Table, optional, to_matrix, to_table};
use crate::features::{Map, MapKind, saved};
use crate::fit::Penalty;
use crate::model::{Bytes, Fitted, Kind, Model, Pickle, report_fields};
use crate::run::{Resources, exception, file_exception};

#[pyclass(frozen, module = "mercer._native")]
pub struct Accumulator(Sums);

enum Sums {
    Landmarks(RidgeAccumulator),
    Fourier(RidgeAccumulator<RandomFourier>),
}

/// Functions of random features.
#[pyclass(frozen, module = "mercer._native")]
pub struct LinearModel(LinearFunction<RandomFourier>);

#[pymethods]
impl Accumulator {
    #[new]
    fn load(py: Python<'_>, name: &str, bytes: &[u8]) -> PyResult<Self> {
        let sums = py.detach(|| match name {
            "landmark-sums" => file::from_bytes(name, bytes).map(Sums::Landmarks),
            _ => file::from_bytes(name, bytes).map(Sums::Fourier),
        });
        sums.map(Self).map_err(file_exception)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Pickle<'py, (&'static str, Bytes<'py>)>> {
        let (name, bytes) = py.detach(|| match &self.0 {
            Sums::Landmarks(sums) => saved("landmark-sums", sums),
            Sums::Fourier(sums) => saved("fourier-sums", sums),
        })?;
        Ok((py.get_type::<Self>(), (name, PyBytes::new(py, &bytes))))
    }

    /// Roughly, so that a scheduler knows what it costs to hold and to move.
    fn __sizeof__(&self) -> usize {
        match &self.0 {
            Sums::Landmarks(sums) => 12 * sums.moments().features().pow(2),
            Sums::Fourier(sums) => 4 * sums.moments().features().pow(2),
        }
    }

    /// The sums of one chunk, which may be empty.
    #[staticmethod]
    fn of(
        py: Python<'_>,
        map: &Map,
        x: Matrix<'_>,
        targets: PyReadonlyArray2<'_, f64>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
        resources: Resources,
    ) -> PyResult<Self> {
        let (x, y, weights) = (x.borrowed()?, to_matrix(&targets), optional(&weights)?);
        resources.run(py, |context| {
            let x = x.samples()?;
            Ok(Self(match &map.0 {
                MapKind::Landmarks(map) => Sums::Landmarks(sums_of(map, &x, &y, weights, context)?),
                MapKind::Fourier(map) => Sums::Fourier(sums_of(map, &x, &y, weights, context)?),
                _ => return Err(mismatch()),
            }))
        })
    }

    /// The sums of these rows and those of `other`.
    fn merged(&self, py: Python<'_>, other: &Self, resources: Resources) -> PyResult<Self> {
        resources.run(py, |context| {
            Ok(Self(match (&self.0, &other.0) {
                (Sums::Landmarks(a), Sums::Landmarks(b)) => Sums::Landmarks(merged(a, b, context)?),
                (Sums::Fourier(a), Sums::Fourier(b)) => Sums::Fourier(merged(a, b, context)?),
                _ => return Err(mismatch()),
            }))
        })
    }

    fn solve_landmarks(
        &self,
        py: Python<'_>,
        lambda: f64,
        intercept: bool,
        resources: Resources,
    ) -> PyResult<Model> {
        let Sums::Landmarks(sums) = &self.0 else { return Err(exception(mismatch())) };
        let model = resources.run(py, |context| {
            sums.clone().with_context(context.clone()).finish(lambda, intercept)
        });
        Ok(Model(Fitted::OnVectors(Kind::Ridge(model?))))
    }

    /// Also gives the report.
    fn solve_fourier<'py>(
        &self,
        py: Python<'py>,
        lambda: f64,
        intercept: bool,
        resources: Resources,
    ) -> PyResult<(LinearModel, Bound<'py, PyDict>)> {
        let Sums::Fourier(sums) = &self.0 else { return Err(exception(mismatch())) };
        let found =
            resources.run(py, |context| sums.moments().solve(lambda, intercept, context))?;
        let (map, inputs) = (sums.map().clone(), sums.inputs());
        let function = LinearFunction::new(map, inputs, found.coefficients, found.intercepts);
        Ok((LinearModel(function.map_err(exception)?), report_fields(py, &found.report)?))
    }
}

#[pymethods]
impl LinearModel {
    #[new]
    fn load(name: &str, bytes: &[u8]) -> PyResult<Self> {
        file::from_bytes(name, bytes).map(Self).map_err(file_exception)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Pickle<'py, (&'static str, Bytes<'py>)>> {
        let (name, bytes) = saved("fourier-ridge", &self.0)?;
        Ok((py.get_type::<Self>(), (name, PyBytes::new(py, &bytes))))
    }

    /// Ridge regression by the kernel trick, which is faster when rows are fewer than features.
    /// Also gives the report.
    #[staticmethod]
    fn through_rows<'py>(
        py: Python<'py>,
        map: &Map,
        x: Matrix<'_>,
        targets: PyReadonlyArray2<'_, f64>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
        penalty: Penalty,
        resources: Resources,
    ) -> PyResult<(Self, Bound<'py, PyDict>)> {
        let MapKind::Fourier(map) = &map.0 else { return Err(exception(mismatch())) };
        let (x, y, weights) = (x.borrowed()?, to_matrix(&targets), optional(&weights)?);
        let Penalty(lambda, intercept, tolerance) = penalty;
        let (function, report) = resources.run_fit(py, x, |x, context| {
            let (features, weights) =
                (map.transform(x, context)?, input::weights(weights, x.nrows())?);
            let ridge = KernelRidge::new(Linear).lambda(lambda).intercept(intercept);
            let ridge = ridge.tolerance(tolerance).context(context.clone());
            let model = ridge.fit_weighted(&features, &y, &weights)?;
            let (found, mut by_row) = (model.expansion(), DMatrix::zeros(y.nrows(), y.ncols()));
            found.training_terms().for_each(|term| by_row[(term.row, term.output)] = term.weight);
            let (w, b) = (features.tr_mul(&by_row), found.intercepts().to_vec());
            Ok((LinearFunction::new(map.clone(), x.ncols(), w, b)?, model.report().clone()))
        })?;
        Ok((Self(function), report_fields(py, &report)?))
    }

    fn outputs<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'_>,
        resources: Resources,
    ) -> PyResult<Table<'py>> {
        let x = x.borrowed()?;
        let (features, outputs) = self.0.weights().shape();
        let work = features.saturating_mul(x.stored + (16 + outputs) * x.nrows);
        let outputs = resources.run_sized(py, work, |context| {
            self.0.clone().with_context(context.clone()).scores(&x.samples()?)
        });
        to_table(py, outputs?)
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        to_table(py, self.0.weights().clone())
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Column<'py> {
        self.0.intercepts().to_vec().into_pyarray(py)
    }
}

fn sums_of<M: FeatureMap + Clone>(
    map: &M,
    x: &Samples<'_>,
    targets: &DMatrix<f64>,
    weights: Option<&[f64]>,
    context: &Context,
) -> Result<RidgeAccumulator<M>> {
    let mut sums = RidgeAccumulator::new(map.clone(), x.ncols(), targets.ncols(), context)?;
    sums.add(x, targets, weights).map(|()| sums)
}

fn merged<M: FeatureMap + Clone + PartialEq>(
    first: &RidgeAccumulator<M>,
    second: &RidgeAccumulator<M>,
    context: &Context,
) -> Result<RidgeAccumulator<M>> {
    let mut sums = first.clone().with_context(context.clone());
    sums.merge(second).map(|()| sums)
}

fn mismatch() -> Error {
    Error::Data("the sums are of another kind of feature map".into())
}
