//! A [`Gram`] matrix that is computed once, for solvers that go over it many times.

use std::sync::Arc;

use mercer_core::{Context, DMatrix, Gram, Result, require};
use mercer_simd::threads;

use super::dense::{times, zeros};

/// Up to this many values, setting up each pass takes longer than reading them.
const FEW: usize = 1 << 16;
/// From this [cost](Gram::cost) on, so does computing them.
const COSTLY: usize = 100;

/// Some rows and columns of a matrix in memory.
#[derive(Clone, Debug)]
pub struct Stored {
    /// The transpose, so that each row is in one piece.
    values: Arc<DMatrix<f64>>,
    rows: Vec<usize>,
    columns: Vec<usize>,
    ctx: Context,
}

impl Stored {
    /// A copy of `gram`, if that is quicker to read and takes at most an eighth of the budget.
    pub fn if_quicker(gram: &dyn Gram, ctx: &Context) -> Result<Option<Self>> {
        let count = gram.nrows().saturating_mul(gram.ncols());
        if (count > FEW && gram.cost() < COSTLY) || !is_spare(8.0 * count as f64, ctx) {
            return Ok(None);
        }
        let (rows, columns) = (Vec::from_iter(0..gram.nrows()), Vec::from_iter(0..gram.ncols()));
        Ok(Some(Self { values: Arc::new(transposed(gram, ctx)?), rows, columns, ctx: ctx.clone() }))
    }

    /// `stored`, or else the `gram` that it would have been a copy of.
    pub(crate) fn or<'a>(stored: &'a Option<Self>, gram: &'a dyn Gram) -> &'a dyn Gram {
        stored.as_ref().map_or(gram, |stored| stored)
    }
}

impl Gram for Stored {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self.values[(self.columns[column], self.rows[row])])
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        let width = self.values.shape().0;
        for (&row, out) in rows.iter().zip(out.chunks_mut(self.ncols().max(1))) {
            let values = &self.values.as_slice()[self.rows[row] * width..][..width];
            out.iter_mut().zip(&self.columns).for_each(|(out, &column)| *out = values[column]);
        }
        Ok(())
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        self.restrict(&Vec::from_iter(0..self.nrows()), columns)
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self {
            values: Arc::clone(&self.values),
            rows: rows.iter().map(|&row| self.rows[row]).collect(),
            columns: columns.iter().map(|&column| self.columns[column]).collect(),
            ctx: self.ctx.clone(),
        })
    }

    fn cost(&self) -> usize {
        20
    }

    fn multiply(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        require::one_per_row("values in each vector", vectors.nrows(), self.nrows())?;
        let mut spread = zeros(self.values.shape().1, vectors.ncols());
        for (mut spread, vector) in spread.column_iter_mut().zip(vectors.column_iter()) {
            self.rows.iter().zip(&vector).for_each(|(&row, value)| spread[row] += value);
        }
        Ok(times(&self.values, &spread, &self.ctx)?.select_rows(&self.columns))
    }
}

/// Whether the budget leaves room for a copy that only saves time.
pub(crate) fn is_spare(bytes: f64, ctx: &Context) -> bool {
    8.0 * bytes <= ctx.memory() as f64
}

/// All of Kᵀ.
pub(crate) fn transposed(gram: &dyn Gram, ctx: &Context) -> Result<DMatrix<f64>> {
    const ROWS: usize = 192;
    let (mut matrix, rows) = (zeros(gram.ncols(), gram.nrows()), Vec::from_iter(0..gram.nrows()));
    let work = matrix.len().saturating_mul(gram.cost());
    let jobs = rows.chunks(ROWS).zip(matrix.as_mut_slice().chunks_mut(ROWS * gram.ncols().max(1)));
    threads::for_each(ctx, work, jobs, |(rows, out)| gram.fill(rows, out)).map(|()| matrix)
}
