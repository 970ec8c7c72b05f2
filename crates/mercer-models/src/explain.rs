//! A prediction as the training rows that made it.
//!
//! A kernel model is a nearest-neighbour rule with learned weights: each row adds its coefficient
//! times its kernel value with the query, and rows that the fit did not need add nothing.

use mercer_core::{Gram, Result, Term, require};
use mercer_gram::{Basis, Data, threads};

use crate::Expansion;

/// The queries whose kernel values are held at once.
const BATCH: usize = 64;

/// One score, as a sum.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The largest terms, largest in magnitude first.
    pub contributions: Vec<Contribution>,
    /// The sum of all other terms.
    pub rest: f64,
    /// b.
    pub intercept: f64,
}

/// What one training row adds to a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contribution {
    /// Its position in the training data.
    pub row: usize,
    /// Its coefficient: αᵢyᵢ in a support vector classifier.
    pub coefficient: f64,
    /// k(xᵢ, z).
    pub kernel: f64,
    /// What it adds: for a kernel expansion, the product of those two.
    pub amount: f64,
}

impl Explanation {
    /// Keeps the `count` largest of `contributions`. Among equals, the earlier row comes first.
    pub(crate) fn new(mut contributions: Vec<Contribution>, count: usize, intercept: f64) -> Self {
        let by_size = |a: &Contribution, b: &Contribution| {
            b.amount.abs().total_cmp(&a.amount.abs()).then(a.row.cmp(&b.row))
        };
        let count = count.min(contributions.len());
        if count < contributions.len() {
            contributions.select_nth_unstable_by(count, by_size);
        }
        let (largest, others) = contributions.split_at_mut(count);
        largest.sort_by(by_size);
        let rest = others.iter().fold(0.0, |sum, other| sum + other.amount);
        Self { contributions: largest.to_vec(), rest, intercept }
    }

    /// The explanation of scale × score + shift.
    #[must_use]
    pub fn rescaled(mut self, scale: f64, shift: f64) -> Self {
        for part in &mut self.contributions {
            (part.coefficient, part.amount) = (scale * part.coefficient, scale * part.amount);
        }
        // Adding 0 turns −0 into 0.
        Self { rest: scale * self.rest + 0.0, intercept: scale * self.intercept + shift, ..self }
    }

    /// The score that is explained.
    pub fn score(&self) -> f64 {
        self.contributions.iter().map(|part| part.amount).sum::<f64>() + self.rest + self.intercept
    }
}

impl<B: Basis> Expansion<B> {
    /// For each row of `x`, the `count` training rows that add most to the only output.
    pub fn explain(&self, x: &(impl Data<B> + ?Sized), count: usize) -> Result<Vec<Explanation>> {
        self.require_outputs(1)?;
        self.explain_outputs(x, &vec![0; B::count(&x.rows()?)], count)
    }

    /// Like [`explain`](Self::explain), with an output chosen for each row. For a classifier,
    /// [`output_of_pair`](crate::votes::output_of_pair) gives the one that sets two classes apart.
    pub fn explain_outputs(
        &self,
        x: &(impl Data<B> + ?Sized),
        outputs: &[usize],
        count: usize,
    ) -> Result<Vec<Explanation>> {
        let rows = x.rows()?;
        require::one_per_row("outputs to explain", outputs.len(), B::count(&rows))?;
        let (last, rule) =
            (outputs.iter().max().map_or(0, |&last| last), format!("below {}", self.outputs()));
        require::that("the output to explain", last, last < self.outputs(), &rule)?;
        let mut terms = vec![Vec::new(); self.outputs()];
        self.terms().iter().for_each(|term| terms[term.output].push(*term));

        let cross = self.basis().cross(&rows, self.context())?;
        let mut queries = Vec::from_iter(0..outputs.len());
        queries.sort_by_key(|&query| outputs[query]);
        let batches =
            queries.chunk_by(|&a, &b| outputs[a] == outputs[b]).flat_map(|same| same.chunks(BATCH));
        let work = outputs.len().saturating_mul(cross.nrows() * (cross.cost() + 100));
        let (support, intercepts) = (self.support(), self.intercepts());
        let explained = threads::map(self.context(), work, batches, |batch| {
            let output = outputs[batch[0]];
            explain_batch(
                &*cross.columns(batch),
                &terms[output],
                support,
                intercepts[output],
                count,
            )
        })?;
        let mut explained: Vec<_> = queries.iter().zip(explained.into_iter().flatten()).collect();
        explained.sort_by_key(|(query, _)| **query);
        Ok(explained.into_iter().map(|(_, explanation)| explanation).collect())
    }
}

fn explain_batch(
    cross: &dyn Gram,
    terms: &[Term],
    support: &[usize],
    intercept: f64,
    count: usize,
) -> Result<Vec<Explanation>> {
    let (queries, rows) = (cross.ncols(), Vec::from_iter(terms.iter().map(|term| term.row)));
    let mut values = vec![0.0; rows.len() * queries];
    cross.fill(&rows, &mut values)?;
    let explain = |query: usize| {
        let contribution = |(term, values): (&Term, &[f64])| Contribution {
            row: support[term.row],
            coefficient: term.weight,
            kernel: values[query],
            amount: term.weight * values[query],
        };
        Explanation::new(
            terms.iter().zip(values.chunks(queries)).map(contribution).collect(),
            count,
            intercept,
        )
    };
    Ok((0..queries).map(explain).collect())
}
