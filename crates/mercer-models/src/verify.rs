//! What every `verify` starts from: the model's scores on its training data, found afresh.
//!
//! They are recomputed in f64 with no draft, cache or shrinking, and for as many rows as about a
//! second allows (all of a small data set), straight from the kernel's formula.

use mercer_core::{Certificate, DMatrix, Error, Result, Term};
use mercer_gram::Basis;

use crate::Expansion;

/// The multiplications spent on scores straight from the formula.
const PLAIN_WORK: usize = 1 << 30;

/// The outcome of `verify`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verification {
    /// Whether the coefficients meet their constraints, and are within twice the tolerance of the
    /// fit: for an SVM in their worst violation, and otherwise in their duality gap.
    pub optimal: bool,
    /// The recomputed certificate.
    pub certificate: Certificate,
}

impl Verification {
    /// Optimal if the duality gap is within twice `tolerance`, as a share of the objective.
    pub(crate) fn by_gap(certificate: Certificate, tolerance: f64) -> Self {
        let Certificate { primal, dual, .. } = certificate;
        Self { optimal: primal - dual <= 2.0 * tolerance * primal.abs(), certificate }
    }
}

/// The scores of [`rescore`], with a row for each of `rows` and a column for each output.
pub(crate) fn fresh_scores<B: Basis>(
    expansion: &Expansion<B>,
    rows: &B::Rows<'_>,
) -> Result<DMatrix<f64>> {
    let mut scores = DMatrix::zeros(B::count(rows), expansion.outputs());
    rescore(expansion, rows, |row, output, _, score, _| scores[(row, output)] = score)?;
    Ok(scores)
}

/// Calls `visit(row, output, coefficient, score, score less the intercept)` for every row and output.
pub(crate) fn rescore<B: Basis>(
    expansion: &Expansion<B>,
    rows: &B::Rows<'_>,
    mut visit: impl FnMut(usize, usize, f64, f64, f64),
) -> Result<()> {
    let (count, outputs) = (B::count(rows), expansion.outputs());
    if let Some(row) = expansion.support().iter().find(|&&row| row >= count) {
        return Err(Error::Data(format!(
            "the model rests on training row {row}, but the data has only {count} rows"
        )));
    }
    let mut terms: Vec<Term> = expansion.training_terms().collect();
    terms.sort_by_key(|term| term.row);
    let plain = expansion.basis().plain_cross(rows, expansion.context())?;
    let stride = (count * plain.nrows()).saturating_mul(plain.cost()).div_ceil(PLAIN_WORK).max(1);
    let mut coefficients = vec![0.0; outputs];
    expansion.scores_in_batches(rows, |first, scores| {
        let sample: Vec<usize> =
            (first.next_multiple_of(stride)..first + scores.nrows()).step_by(stride).collect();
        let mut plain_scores = DMatrix::zeros(sample.len(), outputs);
        plain.columns(&sample).combine(expansion.terms(), plain_scores.as_mut_slice())?;
        for row in first..first + scores.nrows() {
            coefficients.fill(0.0);
            let own = terms[terms.partition_point(|term| term.row < row)..]
                .iter()
                .take_while(|term| term.row == row);
            own.for_each(|term| coefficients[term.output] = term.weight);
            let in_sample = sample.binary_search(&row).ok();
            for (output, intercept) in expansion.intercepts().iter().enumerate() {
                let score = in_sample.map_or(scores[(row - first, output)], |at| {
                    plain_scores[(at, output)] + intercept
                });
                visit(row, output, coefficients[output], score, score - intercept);
            }
        }
        Ok(())
    })
}
