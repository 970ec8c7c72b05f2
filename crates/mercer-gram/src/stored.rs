//! A matrix whose values are at hand.

use std::sync::Arc;

use mercer_core::{Context, Error, Gram, Result, Samples, Term};
use mercer_simd::{add_scaled, threads};

use crate::sweep::Selection;

/// Columns in one task.
const SPAN: usize = 2048;

/// Some rows and columns of dense `values`.
#[derive(Clone)]
pub(crate) struct Stored<'a> {
    values: Arc<Samples<'a>>,
    rows: Selection,
    columns: Selection,
    context: Context,
}

impl<'a> Stored<'a> {
    /// `None` unless `values` are doubles stored row after row.
    pub fn new(values: Samples<'a>, context: &Context) -> Option<Self> {
        let (rows, columns) = (Selection::All(values.nrows()), Selection::All(values.ncols()));
        let suits = values.as_row_major().is_some();
        suits.then(|| Self { values: Arc::new(values), rows, columns, context: context.clone() })
    }

    /// All of `gram`, computed now.
    pub fn of(gram: &dyn Gram, context: &Context) -> Option<Self> {
        let (nrows, ncols) = (gram.nrows(), gram.ncols());
        let mut values = vec![0.0; nrows * ncols];
        gram.fill(&Vec::from_iter(0..nrows), &mut values).ok()?;
        Self::new(Samples::row_major(nrows, ncols, values).ok()?, context)
    }

    fn row(&self, row: usize) -> &[f64] {
        let (values, width) = (self.values.as_row_major().unwrap_or(&[]), self.values.ncols());
        &values[self.rows.get(row) * width..][..width]
    }
}

impl Gram for Stored<'_> {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self.values.get(self.rows.get(row), self.columns.get(column)))
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        let work = out.len() * self.cost();
        let jobs = rows.chunks(32).zip(out.chunks_mut(32 * self.ncols().max(1)));
        threads::for_each(&self.context, work, jobs, |(rows, out)| {
            for (&row, out) in rows.iter().zip(out.chunks_mut(self.ncols())) {
                match (&self.columns, self.row(row)) {
                    (Selection::All(_), values) => out.copy_from_slice(values),
                    (Selection::These(columns), values) => {
                        out.iter_mut().zip(&**columns).for_each(|(out, &at)| *out = values[at]);
                    }
                }
            }
            Ok(())
        })
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        let work = terms.len() * self.ncols() * self.cost();
        let jobs = threads::spans(out, self.ncols(), SPAN);
        threads::for_each(&self.context, work, jobs, |(first, mut sums)| {
            for term in terms {
                let (sums, values) = (&mut *sums[term.output], self.row(term.row));
                match &self.columns {
                    Selection::All(_) => add_scaled(sums, term.weight, &values[first..]),
                    Selection::These(columns) => {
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
        Box::new(Self { columns: self.columns.pick(columns), ..self.clone() })
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        let (rows, columns) = (self.rows.pick(rows), self.columns.pick(columns));
        Box::new(Self { rows, columns, ..self.clone() })
    }

    fn cost(&self) -> usize {
        16
    }
}
