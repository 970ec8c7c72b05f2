//! A fitted model's coefficients, looked up by training row.

use std::sync::Arc;

use mercer_core::Term;
use mercer_gram::Basis;

use crate::Expansion;

#[derive(Clone, Debug)]
pub(crate) struct Recall {
    /// By output, and then by training row.
    terms: Arc<[Term]>,
    intercepts: Arc<[f64]>,
}

impl Recall {
    pub fn of<B: Basis>(expansion: &Expansion<B>) -> Self {
        let mut terms: Vec<Term> = expansion.training_terms().collect();
        terms.sort_by_key(|term| (term.output, term.row));
        Self { terms: terms.into(), intercepts: expansion.intercepts().into() }
    }

    /// The coefficient of each training row in `output`, which is 0 where there is none.
    pub fn coefficients(&self, output: usize) -> impl Fn(usize) -> f64 {
        let terms = &self.terms[self.terms.partition_point(|term| term.output < output)..];
        let terms = &terms[..terms.partition_point(|term| term.output == output)];
        |row| terms.binary_search_by_key(&row, |term| term.row).map_or(0.0, |at| terms[at].weight)
    }

    pub fn intercept(&self, output: usize) -> f64 {
        self.intercepts.get(output).copied().unwrap_or(0.0)
    }
}
