//! The containers that can stand for [`Samples`].

use nalgebra::{Dim, Matrix, MatrixView, RawStorage, SMatrix, VecStorage};

use crate::{Element, Error, Result, Samples};

/// Data with a sample in each row: [`Samples`], a nalgebra matrix, or rows as arrays or `Vec`s.
/// Only `Vec` rows and views of a matrix are copied.
pub trait ToSamples {
    /// Checks the data and borrows it.
    fn to_samples(&self) -> Result<Samples<'_>>;
}

impl ToSamples for Samples<'_> {
    fn to_samples(&self) -> Result<Samples<'_>> {
        Ok(self.view())
    }
}

impl<T: Element, R: Dim, C: Dim> ToSamples for Matrix<T, R, C, VecStorage<T, R, C>>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    fn to_samples(&self) -> Result<Samples<'_>> {
        Samples::column_major(self.nrows(), self.ncols(), self.data.as_slice())
    }
}

impl<T: Element, const R: usize, const C: usize> ToSamples for SMatrix<T, R, C> {
    fn to_samples(&self) -> Result<Samples<'_>> {
        Samples::column_major(R, C, self.as_slice())
    }
}

impl<T: Element, R: Dim, C: Dim, RStride: Dim, CStride: Dim> ToSamples
    for MatrixView<'_, T, R, C, RStride, CStride>
{
    fn to_samples(&self) -> Result<Samples<'_>> {
        Samples::column_major(self.nrows(), self.ncols(), Vec::from_iter(self.iter().copied()))
    }
}

impl<T: Element, const D: usize> ToSamples for [[T; D]] {
    fn to_samples(&self) -> Result<Samples<'_>> {
        Samples::row_major(self.len(), D, self.as_flattened())
    }
}

impl<T: Element> ToSamples for [Vec<T>] {
    fn to_samples(&self) -> Result<Samples<'_>> {
        let ncols = self.first().map_or(0, Vec::len);
        if let Some(row) = self.iter().position(|row| row.len() != ncols) {
            let count = self[row].len();
            return Err(Error::Data(format!(
                "row {row} has {count} values, but row 0 has {ncols}"
            )));
        }
        Samples::row_major(self.len(), ncols, self.concat())
    }
}

impl<R, const N: usize> ToSamples for [R; N]
where
    [R]: ToSamples,
{
    fn to_samples(&self) -> Result<Samples<'_>> {
        self.as_slice().to_samples()
    }
}

impl<R> ToSamples for Vec<R>
where
    [R]: ToSamples,
{
    fn to_samples(&self) -> Result<Samples<'_>> {
        self.as_slice().to_samples()
    }
}

impl<D: ToSamples + ?Sized> ToSamples for &D {
    fn to_samples(&self) -> Result<Samples<'_>> {
        D::to_samples(self)
    }
}
