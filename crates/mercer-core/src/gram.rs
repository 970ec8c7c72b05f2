//! A kernel matrix that is computed as it is needed.

use std::borrow::Cow;

use nalgebra::DMatrix;

use crate::{Error, Result, require};

/// A matrix K of kernel values between some rows and some columns, usually too large to store.
///
/// The two sides are not alike. *Rows* are named in each call, at no cost. *Columns* are laid out
/// for vector instructions, so choose them once, with [`columns`](Self::columns), and reuse the
/// result. Indices must be in range and buffers of the stated length.
///
/// Only [`nrows`](Self::nrows), [`ncols`](Self::ncols) and [`entry`](Self::entry) are required.
/// The provided methods are the plain route that faster ones must agree with.
pub trait Gram: Send + Sync {
    /// The number of rows.
    fn nrows(&self) -> usize;

    /// The number of columns.
    fn ncols(&self) -> usize;

    /// One value, by the plain route.
    fn entry(&self, row: usize, column: usize) -> Result<f64>;

    /// Writes `rows` of K one after another into `out`, of length `rows.len() × ncols`. The values
    /// are finite, or this fails.
    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        for (&row, out) in rows.iter().zip(out.chunks_mut(self.ncols().max(1))) {
            for (column, value) in out.iter_mut().enumerate() {
                *value = self.entry(row, column)?;
            }
        }
        Error::unless_finite(out)
    }

    /// Like [`fill`](Self::fill), in single precision.
    fn fill_f32(&self, rows: &[usize], out: &mut [f32]) -> Result<()> {
        let mut wide = vec![0.0; out.len()];
        self.fill(rows, &mut wide)?;
        out.iter_mut().zip(wide).for_each(|(narrow, wide)| *narrow = wide as f32);
        Ok(())
    }

    /// Adds weighted rows of K to vectors, without storing the rows: for each term and column j,
    /// `out[output × ncols + j] += weight × K[row, j]`. Neighbouring terms with the same row share
    /// its computation.
    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        let ncols = self.ncols();
        let mut row = vec![0.0; ncols];
        for terms in terms.chunk_by(|a, b| a.row == b.row) {
            self.fill(&[terms[0].row], &mut row)?;
            for term in terms {
                let sums = &mut out[term.output * ncols..][..ncols];
                sums.iter_mut().zip(&row).for_each(|(sum, value)| *sum += term.weight * value);
            }
        }
        Error::unless_finite(out)
    }

    /// The matrix of only these columns, in this order, with all of the rows.
    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Part { whole: self, rows: None, columns: columns.to_vec() })
    }

    /// The matrix of only these rows and columns, in this order. Indices may repeat.
    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Part { whole: self, rows: Some(rows.to_vec()), columns: columns.to_vec() })
    }

    /// A faster and less accurate copy, if one is accurate enough to steer a solver by.
    fn draft(&self) -> Option<Draft<'_>> {
        None
    }

    /// Vectors xᵢ with K\[i, j\] = xᵢ·xⱼ, if there are such of one length, from 1 to `at_most`.
    fn features(&self, _at_most: usize) -> Option<Vec<Cow<'_, [f64]>>> {
        None
    }

    /// Roughly how many multiplications one value takes.
    fn cost(&self) -> usize {
        32
    }

    /// K\[i, i\] for each i.
    fn diagonal(&self) -> Result<Vec<f64>> {
        let count = self.nrows().min(self.ncols());
        let diagonal = (0..count).map(|i| self.entry(i, i)).collect::<Result<Vec<_>>>()?;
        Error::unless_finite(&diagonal).map(|()| diagonal)
    }

    /// Kᵀ times each column of `vectors`, which for the usual symmetric K is K times them.
    fn multiply(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        require::one_per_row("values in each vector", vectors.nrows(), self.nrows())?;
        let mut product = DMatrix::zeros(self.ncols(), vectors.ncols());
        self.combine(&Term::of_matrix(vectors), product.as_mut_slice())?;
        Ok(product)
    }

    /// Like [`multiply`](Self::multiply), for a K that the caller knows to be symmetric, so that
    /// only half of it need be computed.
    fn multiply_symmetric(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        self.multiply(vectors)
    }
}

/// One weighted row in [`Gram::combine`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// The row of the matrix.
    pub row: usize,
    /// The vector that it is added to.
    pub output: usize,
    /// What it is multiplied by.
    pub weight: f64,
}

/// A single-precision copy of a [`Gram`] matrix. What is found with it must be confirmed with the
/// original.
pub struct Draft<'a> {
    /// The copy.
    pub gram: Box<dyn Gram + 'a>,
    /// The largest error measured in one of its values.
    pub error: f64,
}

impl Draft<'_> {
    /// Up to this many rows, a draft saves less than it costs to set up and confirm.
    pub const WORTHWHILE: usize = 256;
}

impl Term {
    /// The terms of one vector, from rows and their weights. Zero weights are left out.
    pub fn of_vector(weights: impl IntoIterator<Item = (usize, f64)>) -> Vec<Self> {
        let terms = weights.into_iter().map(|(row, weight)| Self { row, output: 0, weight });
        terms.filter(|term| term.weight != 0.0).collect()
    }

    /// The terms of a matrix with a column for each output. Zero weights are left out.
    pub fn of_matrix(weights: &DMatrix<f64>) -> Vec<Self> {
        let of_row = |row| {
            (0..weights.ncols()).map(move |output| Self {
                row,
                output,
                weight: weights[(row, output)],
            })
        };
        (0..weights.nrows()).flat_map(of_row).filter(|term| term.weight != 0.0).collect()
    }
}

/// A stored matrix is its own Gram matrix.
impl Gram for DMatrix<f64> {
    fn nrows(&self) -> usize {
        self.shape().0
    }

    fn ncols(&self) -> usize {
        self.shape().1
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self[(row, column)])
    }

    fn cost(&self) -> usize {
        1
    }
}

struct Part<'a, G: ?Sized> {
    whole: &'a G,
    rows: Option<Vec<usize>>,
    columns: Vec<usize>,
}

impl<G: Gram + ?Sized> Part<'_, G> {
    fn row_of_whole(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    fn columns_of_whole(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().map(|&column| self.columns[column]).collect()
    }
}

impl<G: Gram + ?Sized> Gram for Part<'_, G> {
    fn nrows(&self) -> usize {
        self.rows.as_ref().map_or(self.whole.nrows(), Vec::len)
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        self.whole.entry(self.row_of_whole(row), self.columns[column])
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        let (whole, rows) = (self.whole, self.rows.clone());
        Box::new(Part { whole, rows, columns: self.columns_of_whole(columns) })
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        let rows = Some(rows.iter().map(|&row| self.row_of_whole(row)).collect());
        Box::new(Part { whole: self.whole, rows, columns: self.columns_of_whole(columns) })
    }

    fn cost(&self) -> usize {
        self.whole.cost()
    }
}
