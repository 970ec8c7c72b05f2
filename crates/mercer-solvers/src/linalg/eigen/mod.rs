//! Eigenvalues and eigenvectors of a dense symmetric matrix, by way of a tridiagonal one.

mod reflect;
mod tridiagonal;

use mercer_core::{Context, DMatrix, Error, Result};
use mercer_simd::{multiversion, threads};

use super::dense::{flushed, largest, unit_near};

/// The upper end of a spectrum.
pub(crate) struct Eigen {
    /// Largest first.
    pub values: Vec<f64>,
    /// A unit column for each value.
    pub vectors: DMatrix<f64>,
    /// The least of all the eigenvalues.
    pub least: f64,
}

/// The `count` largest eigenvalues. Only the lower triangle counts.
pub(crate) fn symmetric_eigen(
    mut matrix: DMatrix<f64>,
    count: usize,
    ctx: &Context,
) -> Result<Eigen> {
    if count == 0 {
        return Ok(Eigen {
            values: Vec::new(),
            vectors: matrix.resize_horizontally(0, 0.0),
            least: 0.0,
        });
    }
    // faer's thresholds assume entries near 1, and on a NaN it goes on for 32n² sweeps.
    let largest = largest(matrix.as_slice());
    Error::unless_finite(&[largest])?;
    let (size, unit) = (matrix.nrows(), unit_near(largest));
    multiversion(|| {
        matrix.as_mut_slice().iter_mut().for_each(|value| *value = flushed(*value / unit))
    });
    threads::within(ctx, size.pow(3) / 16, || {
        let Eigen { values, mut vectors, least } =
            reflect::reduce(&mut matrix, ctx)?.eigen(count, ctx)?;
        reflect::restore(&matrix, &mut vectors, ctx)?;
        Ok(Eigen {
            values: values.iter().map(|value| value * unit).collect(),
            vectors,
            least: least * unit,
        })
    })
}
