//! The way from training rows to a kernel matrix, and from its coefficients back to a function.

use mercer_core::{Context, Gram, Result};
use mercer_gram::{Basis, Domain};

use crate::{Coefficients, Expansion, input};

/// The rows as a solver sees them. An intercept absorbs any shift of a linear kernel's data, so
/// rows far from the origin are then [centred](Domain::centred), which keeps their digits.
pub(crate) struct Frame<'a, 'r, K: Domain> {
    kernel: &'a K,
    given: &'a <K::Basis as Basis>::Rows<'r>,
    centred: Option<(<K::Basis as Basis>::Rows<'r>, usize)>,
    context: &'a Context,
}

impl<'a, 'r, K: Domain> Frame<'a, 'r, K> {
    pub fn new(
        kernel: &'a K,
        given: &'a <K::Basis as Basis>::Rows<'r>,
        weights: &[f64],
        intercept: bool,
        context: &'a Context,
    ) -> Self {
        let centred =
            intercept.then(|| kernel.centred(given, &input::weighted_rows(weights), false));
        Self { kernel, given, centred: centred.flatten(), context }
    }

    pub fn gram(&self) -> Result<Box<dyn Gram + '_>> {
        self.kernel.gram(self.rows(), self.context)
    }

    /// The function of points as they are given, with these coefficients on the rows of the matrix.
    pub fn expansion(&self, coefficients: Coefficients) -> Result<Expansion<K::Basis>> {
        let expansion = Expansion::fitted(self.kernel, self.rows(), coefficients, self.context)?;
        match self.centred {
            Some((_, origin)) => expansion.anchored(self.given, origin),
            None => Ok(expansion),
        }
    }

    fn rows(&self) -> &<K::Basis as Basis>::Rows<'r> {
        self.centred.as_ref().map_or(self.given, |(rows, _)| rows)
    }
}
