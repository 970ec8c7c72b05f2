//! The linear kernel's shortcut: Σ cᵢ xᵢ·z = w·z with w = Σ cᵢxᵢ, so no kernel row is formed.

use std::borrow::Cow;

use mercer_core::{Error, Result, Row, RowBuffer, Samples, Term};
use mercer_simd::threads::{self, spans};

use crate::source::Source;
use crate::sweep::Selection;

/// Columns in one task.
const SPAN: usize = 2048;

/// Whether dense weight vectors are affordable, and no more work than the terms' own tiles.
pub(crate) fn pays(source: &Source<'_>, terms: &[Term], outputs: usize) -> bool {
    let numbers = outputs.saturating_mul(source.plan.layout.width);
    let stored = source.rows.stored() + source.columns.stored();
    outputs * 8 < terms.len() && numbers <= (8 * stored).min(source.context.memory() / 64)
}

/// The chosen rows as dense vectors, unless that takes a copy that is too large or too empty.
pub(crate) fn features<'a>(
    source: &'a Source<'_>,
    chosen: &Selection,
) -> Option<Vec<Cow<'a, [f64]>>> {
    let (samples, width) = (&source.rows, source.rows.ncols());
    let rows = (0..chosen.len()).map(|at| chosen.get(at));
    if let Some(values) = samples.as_row_major() {
        return Some(rows.map(|row| values[row * width..][..width].into()).collect());
    }
    let (is_affordable, mut buffer) =
        (8 * width * chosen.len() <= source.context.memory() / 6, RowBuffer::default());
    let copy = |row| {
        let mut dense = vec![0.0; width];
        samples.row(row, &mut buffer).write_dense(&mut dense);
        dense.into()
    };
    (is_affordable && width <= 32 * source.plan.layout.non_zeros).then(|| rows.map(copy).collect())
}

/// The weight vector of each output, one after another.
pub(crate) fn weights(
    samples: &Samples<'_>,
    rows: &Selection,
    terms: &[Term],
    outputs: usize,
    width: usize,
) -> Vec<f64> {
    let (mut weights, mut buffer) = (vec![0.0; outputs * width], RowBuffer::default());
    for term in terms {
        let weights = &mut weights[term.output * width..][..width];
        match samples.row(rows.get(term.row), &mut buffer) {
            Row::Dense(values) => mercer_simd::add_scaled(weights, term.weight, values),
            sparse => sparse.entries().for_each(|(k, value)| weights[k] += term.weight * value),
        }
    }
    weights
}

pub(crate) fn combine(
    source: &Source<'_>,
    rows: &Selection,
    columns: &Selection,
    terms: &[Term],
    out: &mut [f64],
) -> Result<()> {
    let width = source.plan.layout.width;
    let weights = weights(&source.rows, rows, terms, out.len() / columns.len().max(1), width);
    add_products(&weights, width, &source.columns, columns, out, &source.context)
}

/// Adds w·z to `out` for each of the vectors w in `weights` and each chosen row z of `samples`.
pub(crate) fn add_products(
    weights: &[f64],
    width: usize,
    samples: &Samples<'_>,
    chosen: &Selection,
    out: &mut [f64],
    context: &mercer_core::Context,
) -> Result<()> {
    let work = out.len().saturating_mul(8 * (8 + samples.stored() / samples.nrows().max(1)));
    threads::for_each(context, work, spans(out, chosen.len(), SPAN), |(first, mut sums)| {
        let mut buffer = RowBuffer::default();
        for offset in 0..sums[0].len() {
            let z = samples.row(chosen.get(first + offset), &mut buffer);
            for (sums, weights) in sums.iter_mut().zip(weights.chunks(width.max(1))) {
                sums[offset] += match z {
                    Row::Dense(values) => mercer_simd::dot(weights, values),
                    Row::Sparse(..) => {
                        z.entries().filter_map(|(k, value)| Some(weights.get(k)? * value)).sum()
                    }
                };
            }
        }
        sums.iter().try_for_each(|sums| Error::unless_finite(sums))
    })
}
