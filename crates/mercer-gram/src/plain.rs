//! The matrix of any function of two indices: threaded, but a value at a time.

use std::sync::Arc;

use mercer_core::{Context, Error, Gram, Points, Result, RowBuffer, Samples, Tape, Term};
use mercer_kernels::Kernel;
use mercer_simd::add_scaled;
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
    // The loop is compiled with `entry` inside it: a dynamic call costs more than a stored value.
    let part_of_row = Arc::new(move |row, columns: &[usize], out: &mut [f64]| {
        for (&column, value) in columns.iter().zip(&mut *out) {
            *value = entry(row, column)?;
        }
        Error::unless_finite(out)
    });
    let (rows, columns) = (Selection::All(nrows), (0..ncols).collect());
    Box::new(ByEntry { part_of_row, rows, columns, cost, context: context.clone() })
}

/// Writes the values of a row at some columns, or fails if one is not finite.
type PartOfRow<'a> = dyn Fn(usize, &[usize], &mut [f64]) -> Result<()> + Send + Sync + 'a;

#[derive(Clone)]
struct ByEntry<'a> {
    part_of_row: Arc<PartOfRow<'a>>,
    rows: Selection,
    columns: Arc<[usize]>,
    cost: usize,
    context: Context,
}

/// Columns in one task.
const SPAN: usize = 64;

impl ByEntry<'_> {
    /// Writes the values of `row` from column `first` on.
    fn fill_from(&self, row: usize, first: usize, out: &mut [f64]) -> Result<()> {
        self.context.checkpoint()?;
        (self.part_of_row)(self.rows.get(row), &self.columns[first..], out)
    }

    fn pick(&self, columns: &[usize]) -> Arc<[usize]> {
        columns.iter().map(|&column| self.columns[column]).collect()
    }
}

impl Gram for ByEntry<'_> {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        let mut value = [0.0];
        (self.part_of_row)(self.rows.get(row), &[self.columns[column]], &mut value)?;
        Ok(value[0])
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        let work = out.len().saturating_mul(self.cost);
        threads::for_each(&self.context, work, spans(out, self.ncols(), SPAN), |(first, out)| {
            rows.iter().zip(out).try_for_each(|(&row, out)| self.fill_from(row, first, out))
        })
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        let work = (terms.len() * self.ncols()).saturating_mul(self.cost);
        let tasks = spans(out, self.ncols(), SPAN);
        threads::for_each(&self.context, work, tasks, |(first, mut sums)| {
            let values = &mut [0.0; SPAN][..sums[0].len()];
            for terms in terms.chunk_by(|a, b| a.row == b.row) {
                self.fill_from(terms[0].row, first, values)?;
                terms.iter().for_each(|term| add_scaled(sums[term.output], term.weight, values));
            }
            Ok(())
        })?;
        Error::unless_finite(out)
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self { columns: self.pick(columns), ..self.clone() })
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self { rows: self.rows.pick(rows), columns: self.pick(columns), ..self.clone() })
    }

    fn cost(&self) -> usize {
        self.cost
    }
}
