//! Kernel values that the user has already computed.

use mercer_core::{Context, DMatrix, Error, Gram, Result, RowBuffer, Samples, Term, ToSamples};
use mercer_simd::{Stored, threads};

use crate::domain::combination;
use crate::plain::by_entry;

use crate::{Basis, Data, Domain};

const QUERIES_IN_A_TASK: usize = 64;

/// Lets any model take kernel values in place of features. To fit, the data is the square matrix
/// of the training rows; to predict, it has a row for each query and a column for each training row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Precomputed;

/// The training rows that a model with a [`Precomputed`] kernel is built on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indices {
    rows: Vec<usize>,
    training_rows: usize,
}

impl Indices {
    /// The positions `rows` among `training_rows` in all.
    pub fn new(rows: Vec<usize>, training_rows: usize) -> Result<Self> {
        match rows.iter().find(|&&row| row >= training_rows) {
            Some(row) => Err(Error::Data(format!("there is no row {row} among {training_rows}"))),
            None => Ok(Self { rows, training_rows }),
        }
    }

    /// The positions.
    pub fn positions(&self) -> &[usize] {
        &self.rows
    }

    /// The number of columns that a query must have.
    pub fn training_rows(&self) -> usize {
        self.training_rows
    }
}

impl Domain for Precomputed {
    type Basis = Indices;

    fn gram<'a>(&self, values: &'a Samples<'_>, context: &Context) -> Result<Box<dyn Gram + 'a>> {
        let (nrows, ncols) = (values.nrows(), values.ncols());
        if nrows != ncols {
            return Err(Error::Data(format!(
                "a precomputed kernel matrix must be square, but is {nrows} × {ncols}"
            )));
        }
        Ok(match values.as_row_major() {
            Some(values) => Box::new(Stored::new(values, ncols, context)),
            None => by_entry(nrows, ncols, 16, context, |i, j| Ok(values.get(i, j))),
        })
    }

    fn basis(&self, values: &Samples<'_>, keep: &[usize]) -> Result<Indices> {
        Indices::new(keep.to_vec(), values.ncols())
    }
}

impl Basis for Indices {
    type Rows<'a> = Samples<'a>;

    fn count(rows: &Samples<'_>) -> usize {
        rows.nrows()
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cross<'a>(
        &'a self,
        query: &'a Samples<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        let (given, needed) = (query.ncols(), self.training_rows);
        if given != needed {
            return Err(Error::Data(format!(
                "precomputed kernel values need a column for each of {needed} training rows, but have {given}"
            )));
        }
        Ok(by_entry(self.len(), query.nrows(), 16, context, |i, j| Ok(query.get(j, self.rows[i]))))
    }

    fn evaluate(
        &self,
        query: &Samples<'_>,
        terms: &[Term],
        outputs: usize,
        context: &Context,
    ) -> Result<DMatrix<f64>> {
        let cross = self.cross(query, context)?;
        if outputs != 1 || query.is_sparse() || !query.has_contiguous_rows() {
            return combination(&*cross, terms, outputs);
        }
        // The same sums in the same order, reading along each query's row instead of across rows.
        let mut values = DMatrix::zeros(query.nrows(), 1);
        let tasks = values.as_mut_slice().chunks_mut(QUERIES_IN_A_TASK).enumerate();
        threads::for_each(context, query.stored().saturating_mul(8), tasks, |(task, values)| {
            let mut buffer = RowBuffer::default();
            for (index, value) in (task * QUERIES_IN_A_TASK..).zip(values) {
                let row = query.row(index, &mut buffer).values();
                *value = terms.iter().fold(0.0, |sum, it| sum + it.weight * row[self.rows[it.row]]);
            }
            Ok(())
        })?;
        Error::unless_finite(values.as_slice()).map(|()| values)
    }
}

impl<D: ToSamples + ?Sized> Data<Indices> for D {
    fn rows(&self) -> Result<Samples<'_>> {
        self.to_samples()
    }
}
