//! What Python needs to know of the data before a fit.

use mercer::models::Summary;
use mercer::{DMatrix, models};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Table, optional, to_table};
use crate::run::Resources;

/// Fails at the first value that is not finite, with its place.
#[pyfunction]
pub fn require_finite(py: Python<'_>, x: Matrix<'_>, resources: Resources) -> PyResult<()> {
    let x = x.borrowed()?;
    resources.run_sized(py, x.stored, |_| x.samples().map(drop))
}

#[pyfunction]
pub fn is_non_negative(py: Python<'_>, x: Matrix<'_>, resources: Resources) -> PyResult<bool> {
    let x = x.borrowed()?;
    resources.run_sized(py, x.stored, |_| {
        Ok(x.samples()?.require_all(|value| value >= 0.0, "is negative").is_ok())
    })
}

/// `gamma="scale"`.
#[pyfunction]
pub fn pooled_gamma(
    py: Python<'_>,
    x: Matrix<'_>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    resources: Resources,
) -> PyResult<f64> {
    let (x, weights) = (x.borrowed()?, optional(&weights)?);
    resources.run_sized(py, x.stored, |_| models::pooled_gamma(&x.samples()?, weights))
}

/// Two rows with the mean and the variance of each column of `x`. Given half its weight each, they
/// can stand for it in [`pooled_gamma`].
#[pyfunction]
pub fn stand_ins<'py>(
    py: Python<'py>,
    x: Matrix<'_>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    resources: Resources,
) -> PyResult<Table<'py>> {
    let (x, weights) = (x.borrowed()?, optional(&weights)?);
    let columns = resources.run(py, |_| Summary::of_columns(&x.samples()?, weights))?;
    let entry = |row: usize, k: usize| columns[k].mean + [-1.0, 1.0][row] * columns[k].deviation;
    to_table(py, DMatrix::from_fn(2, columns.len(), entry))
}
