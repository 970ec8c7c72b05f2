//! A [`Gram`] matrix whose values are in memory.

use std::borrow::Cow;
use std::sync::Arc;

use faer::{MatMut, MatRef};
use mercer_core::{Context, DMatrix, Error, Gram, Result, Term, require};

use crate::{add_scaled, product, threads};

/// The [cost](Gram::cost) of reading a value.
const READ: usize = 16;
/// Up to this many values, setting up each pass over a kernel takes longer than reading them.
const FEW: usize = 1 << 16;
/// From this cost on, so does computing them.
const COSTLY: usize = 100;

/// The rows, or the columns, of one task.
const ROWS: usize = 192;
const COLUMNS: usize = 512;

/// Some rows and columns of a matrix that is stored row after row.
#[derive(Clone, Debug)]
pub struct Stored<'a> {
    values: Arc<Cow<'a, [f64]>>,
    width: usize,
    rows: Arc<[usize]>,
    /// `None` for all of them, in order.
    columns: Option<Arc<[usize]>>,
    context: Context,
}

impl<'a> Stored<'a> {
    /// All of the rows in `values`, which are finite, and `width` to a row.
    pub fn new(values: impl Into<Cow<'a, [f64]>>, width: usize, context: &Context) -> Self {
        let values = Arc::new(values.into());
        let rows = (0..values.len() / width.max(1)).collect();
        Self { values, width, rows, columns: None, context: context.clone() }
    }

    /// A copy of `gram`, if that is quicker to go over several times and the budget can spare it.
    pub fn if_quicker(gram: &dyn Gram, context: &Context) -> Result<Option<Self>> {
        let count = gram.nrows().saturating_mul(gram.ncols());
        let is_quicker = gram.cost() >= if count <= FEW { READ + 1 } else { COSTLY };
        if count == 0 || !is_quicker || !is_spare(8.0 * count as f64, context) {
            return Ok(None);
        }
        Ok(Some(Self::new(all_values(gram, context)?, gram.ncols(), context)))
    }

    /// `stored`, or else the `gram` that it would have been a copy of.
    pub fn or<'b>(stored: &'b Option<Self>, gram: &'b dyn Gram) -> &'b dyn Gram {
        stored.as_ref().map_or(gram, |stored| stored)
    }

    /// Only these rows, in this order.
    #[must_use]
    pub fn with_rows(self, rows: &[usize]) -> Self {
        Self { rows: rows.iter().map(|&row| self.rows[row]).collect(), ..self }
    }

    fn with_columns(&self, columns: &[usize]) -> Self {
        let columns = Some(columns.iter().map(|&column| self.column(column)).collect());
        Self { columns, ..self.clone() }
    }

    fn column(&self, column: usize) -> usize {
        self.columns.as_ref().map_or(column, |columns| columns[column])
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.values[self.rows[row] * self.width..][..self.width]
    }
}

impl Gram for Stored<'_> {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.as_ref().map_or(self.width, |columns| columns.len())
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self.row(row)[self.column(column)])
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        let work = READ * out.len();
        let jobs = rows.chunks(ROWS).zip(out.chunks_mut(ROWS * self.ncols().max(1)));
        threads::for_each(&self.context, work, jobs, |(rows, out)| {
            for (&row, out) in rows.iter().zip(out.chunks_mut(self.ncols())) {
                match (&self.columns, self.row(row)) {
                    (None, values) => out.copy_from_slice(values),
                    (Some(columns), values) => {
                        out.iter_mut().zip(&**columns).for_each(|(out, &at)| *out = values[at]);
                    }
                }
            }
            Ok(())
        })
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        let jobs = threads::spans(out, self.ncols(), COLUMNS);
        let work = READ * terms.len() * self.ncols();
        threads::for_each(&self.context, work, jobs, |(first, mut sums)| {
            for term in terms {
                let (sums, values) = (&mut *sums[term.output], self.row(term.row));
                match &self.columns {
                    None => add_scaled(sums, term.weight, &values[first..]),
                    Some(columns) => {
                        let picked = columns[first..].iter().map(|&at| values[at]);
                        sums.iter_mut().zip(picked).for_each(|(sum, k)| *sum += term.weight * k);
                    }
                }
            }
            Ok(())
        })?;
        Error::unless_finite(out)
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(self.with_columns(columns))
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(self.with_columns(columns).with_rows(rows))
    }

    fn cost(&self) -> usize {
        READ
    }

    /// Unless this is a small part of the whole matrix, one product with the whole is quickest.
    fn multiply(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        require::one_per_row("values in each vector", vectors.nrows(), self.nrows())?;
        let (height, count) = (self.values.len() / self.width.max(1), vectors.ncols());
        let mut out = DMatrix::zeros(self.ncols(), count);
        if count == 0 || 8 * self.nrows() * self.ncols() <= self.values.len() {
            return self.combine(&Term::of_matrix(vectors), out.as_mut_slice()).map(|()| out);
        }
        let mut spread = DMatrix::<f64>::zeros(height, count);
        for (mut spread, vector) in spread.column_iter_mut().zip(vectors.column_iter()) {
            self.rows.iter().zip(&vector).for_each(|(&row, value)| spread[row] += value);
        }
        let spread = MatRef::from_column_major_slice(spread.as_slice(), height, count);
        let transpose = MatRef::from_column_major_slice(&self.values, self.width, height);
        let (work, firsts) = (self.values.len() * count.max(8), (0..self.width).step_by(ROWS));
        let parts = threads::map(&self.context, work, firsts, |first| {
            let mut part = DMatrix::zeros(ROWS.min(self.width - first), count);
            let left = transpose.subrows(first, part.nrows());
            let out = MatMut::from_column_major_slice_mut(part.as_mut_slice(), left.nrows(), count);
            product(out, false, left, spread, 1.0);
            Ok(part)
        })?;
        for (at, mut row) in out.row_iter_mut().enumerate() {
            row.copy_from(&parts[self.column(at) / ROWS].row(self.column(at) % ROWS));
        }
        Error::unless_finite(out.as_slice()).map(|()| out)
    }
}

/// Every value of `gram`, row after row.
pub fn all_values(gram: &dyn Gram, context: &Context) -> Result<Vec<f64>> {
    let (rows, width) = (Vec::from_iter(0..gram.nrows()), gram.ncols());
    let mut values = vec![0.0; rows.len() * width];
    let work = values.len().saturating_mul(gram.cost());
    let jobs = rows.chunks(ROWS).zip(values.chunks_mut(ROWS * width.max(1)));
    threads::for_each(context, work, jobs, |(rows, out)| gram.fill(rows, out)).map(|()| values)
}

/// Whether the budget leaves room for a copy that only saves time.
pub fn is_spare(bytes: f64, context: &Context) -> bool {
    8.0 * bytes <= context.memory() as f64
}
