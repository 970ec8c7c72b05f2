//! The matrix of any function of two indices: threaded, but a value at a time.

use std::sync::Arc;

use mercer_core::{Context, Error, Gram, Points, Result, RowBuffer, Samples, Tape, Term};
use mercer_kernels::Kernel;
use mercer_simd::threads::{self, spans};

use crate::sweep::Selection;

/// The matrix k(rowsᵢ, columnsⱼ), each value computed by running the kernel's formula on `f64`.
///
/// It is a hundred times slower than [`cross`](crate::cross), and is what that is tested against.
pub fn plain<'a>(
    kernel: &impl Kernel,
    rows: &'a Samples<'_>,
    columns: &'a Samples<'_>,
    context: &Context,
) -> Box<dyn Gram + 'a> {
    plain_of_tape(kernel.tape(), rows, columns, context)
}

pub(crate) fn plain_of_tape<'a>(
    tape: Tape,
    rows: &'a Samples<'_>,
    columns: &'a Samples<'_>,
    context: &Context,
) -> Box<dyn Gram + 'a> {
    let cost = 16 * (tape.steps().len() + rows.stored() / rows.nrows().max(1));
    let entry = move |row, column| plain_entry(&tape, rows, row, columns, column);
    by_entry(rows.nrows(), columns.nrows(), cost, context, entry)
}

pub(crate) fn plain_entry(
    tape: &Tape,
    rows: &Samples<'_>,
    row: usize,
    columns: &Samples<'_>,
    column: usize,
) -> Result<f64> {
    let (mut left, mut right) = (RowBuffer::default(), RowBuffer::default());
    let (x, z) = (rows.row(row, &mut left), columns.row(column, &mut right));
    Points::evaluate_rows(x, z, rows.ncols().max(columns.ncols()), |pair| tape.replay(pair))
}

pub(crate) fn by_entry<'a>(
    nrows: usize,
    ncols: usize,
    cost: usize,
    context: &Context,
    entry: impl Fn(usize, usize) -> Result<f64> + Send + Sync + 'a,
) -> Box<dyn Gram + 'a> {
    let (rows, columns) = (Selection::All(nrows), Selection::All(ncols));
    Box::new(ByEntry { entry: Arc::new(entry), rows, columns, cost, context: context.clone() })
}

#[derive(Clone)]
struct ByEntry<'a> {
    entry: Arc<dyn Fn(usize, usize) -> Result<f64> + Send + Sync + 'a>,
    rows: Selection,
    columns: Selection,
    cost: usize,
    context: Context,
}

/// Columns in one task.
const SPAN: usize = 64;

impl Gram for ByEntry<'_> {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        let value = (self.entry)(self.rows.get(row), self.columns.get(column))?;
        if value.is_finite() { Ok(value) } else { Err(Error::kernel_not_finite()) }
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        let work = out.len().saturating_mul(self.cost);
        threads::for_each(&self.context, work, spans(out, self.ncols(), SPAN), |(first, out)| {
            for (&row, out) in rows.iter().zip(out) {
                self.context.checkpoint()?;
                for (column, value) in (first..).zip(out) {
                    *value = self.entry(row, column)?;
                }
            }
            Ok(())
        })
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        let work = (terms.len() * self.ncols()).saturating_mul(self.cost);
        threads::for_each(
            &self.context,
            work,
            spans(out, self.ncols(), SPAN),
            |(first, mut sums)| {
                for terms in terms.chunk_by(|a, b| a.row == b.row) {
                    self.context.checkpoint()?;
                    for offset in 0..sums[0].len() {
                        let value = self.entry(terms[0].row, first + offset)?;
                        terms
                            .iter()
                            .for_each(|term| sums[term.output][offset] += term.weight * value);
                    }
                }
                Ok(())
            },
        )?;
        Error::unless_finite(out)
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self { columns: self.columns.pick(columns), ..self.clone() })
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self {
            rows: self.rows.pick(rows),
            columns: self.columns.pick(columns),
            ..self.clone()
        })
    }

    fn cost(&self) -> usize {
        self.cost
    }
}
