//! NumPy's and SciPy's arrays as [`Samples`], and matrices as NumPy's, with no copy either way.

use mercer::{DMatrix, Element, Result, Row, Samples};
use numpy::ndarray::{Array2, Dimension, ShapeBuilder};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Table<'py> = Bound<'py, PyArray2<f64>>;
pub type Column<'py, T = f64> = Bound<'py, PyArray1<T>>;

/// A contiguous array in either order, or the width, row starts, columns and values of a CSR matrix.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    DenseF32(PyReadonlyArray2<'py, f32>),
    Sparse(usize, Starts<'py>, Columns<'py>, PyReadonlyArray1<'py, f64>),
    SparseF32(usize, Starts<'py>, Columns<'py>, PyReadonlyArray1<'py, f32>),
}

type Starts<'py> = PyReadonlyArray1<'py, usize>;
type Columns<'py> = PyReadonlyArray1<'py, u32>;

/// A contiguous array to write to.
#[derive(FromPyObject)]
pub enum Output<'py> {
    F64(PyReadwriteArray2<'py, f64>),
    F32(PyReadwriteArray2<'py, f32>),
}

/// A [`Matrix`] that no longer needs the GIL, and whose values are yet to be checked.
pub struct Borrowed<'a> {
    pub nrows: usize,
    pub stored: usize,
    check: Box<dyn FnOnce() -> Result<Samples<'a>> + Send + 'a>,
}

impl Matrix<'_> {
    pub fn borrowed(&self) -> PyResult<Borrowed<'_>> {
        match self {
            Self::Dense(values) => dense(values),
            Self::DenseF32(values) => dense(values),
            Self::Sparse(width, starts, columns, values) => sparse(*width, starts, columns, values),
            Self::SparseF32(width, starts, columns, values) => {
                sparse(*width, starts, columns, values)
            }
        }
    }
}

impl Output<'_> {
    /// The values in memory order, in whichever slice has their type. The other is empty.
    pub fn slices(&mut self) -> PyResult<(&mut [f64], &mut [f32])> {
        Ok(match self {
            Self::F64(out) => (out.as_slice_mut()?, &mut []),
            Self::F32(out) => (&mut [], out.as_slice_mut()?),
        })
    }
}

impl<'a> Borrowed<'a> {
    pub fn samples(self) -> Result<Samples<'a>> {
        (self.check)()
    }
}

fn dense<'a, T: Element + numpy::Element>(
    array: &'a PyReadonlyArray2<'_, T>,
) -> PyResult<Borrowed<'a>> {
    let (values, (nrows, ncols)) = (array.as_slice()?, array.dims().into_pattern());
    // `as_slice` gives memory order, and takes Fortran's as well as C's.
    let by_row = array.is_c_contiguous();
    let check = move || match by_row {
        true => Samples::row_major(nrows, ncols, values),
        false => Samples::column_major(nrows, ncols, values),
    };
    Ok(Borrowed { nrows, stored: values.len(), check: Box::new(check) })
}

fn sparse<'a, T: Element + numpy::Element>(
    width: usize,
    starts: &'a Starts<'_>,
    columns: &'a Columns<'_>,
    values: &'a PyReadonlyArray1<'_, T>,
) -> PyResult<Borrowed<'a>> {
    let (starts, columns, values) = (starts.as_slice()?, columns.as_slice()?, values.as_slice()?);
    let check = Box::new(move || Samples::sparse(width, starts, columns, values));
    Ok(Borrowed { nrows: starts.len().saturating_sub(1), stored: values.len(), check })
}

/// The numbers of an array that may be absent.
pub fn optional<'a>(array: &'a Option<PyReadonlyArray1<'_, f64>>) -> PyResult<Option<&'a [f64]>> {
    Ok(array.as_ref().map(PyReadonlyArray1::as_slice).transpose()?)
}

/// A copy of an array in any layout.
pub fn to_matrix(array: &PyReadonlyArray2<'_, f64>) -> DMatrix<f64> {
    let array = array.as_array();
    DMatrix::from_iterator(array.nrows(), array.ncols(), array.t().iter().copied())
}

/// `matrix` as an array in Fortran order.
pub fn to_table(py: Python<'_>, matrix: DMatrix<f64>) -> PyResult<Table<'_>> {
    let array = Array2::from_shape_vec(matrix.shape().f(), matrix.data.into());
    Ok(array.map_err(|cause| PyValueError::new_err(cause.to_string()))?.into_pyarray(py))
}

/// A copy of `samples`: their shape and values, and if they are sparse their columns and row starts.
pub fn to_parts<'py>(py: Python<'py>, samples: &Samples<'_>) -> PyResult<Bound<'py, PyAny>> {
    let (mut starts, mut columns) = (vec![0], Vec::<u32>::new());
    let mut values = Vec::<f64>::with_capacity(samples.stored());
    samples.for_each_row(|_, row| {
        values.extend(row.values());
        if let Row::Sparse(indices, _) = row {
            columns.extend(indices);
            starts.push(values.len());
        }
    });
    let pattern = samples.is_sparse().then(|| (columns.into_pyarray(py), starts.into_pyarray(py)));
    let shape = (samples.nrows(), samples.ncols());
    Ok((shape, values.into_pyarray(py), pattern).into_pyobject(py)?.into_any())
}
