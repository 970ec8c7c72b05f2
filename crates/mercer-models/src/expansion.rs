//! The form that every kernel model has once it is fitted.

use std::sync::{Arc, OnceLock};

use mercer_core::{Context, DMatrix, Error, Result, Term};
use mercer_gram::{Basis, Data, Domain, Vectors};

/// The most scores held at once by [`Expansion::scores_in_batches`].
const BATCH: usize = 1 << 20;

/// f(z) = Σᵢ cᵢ k(xᵢ, z) + b, for each of any number of outputs.
#[derive(Clone, Debug)]
pub struct Expansion<B = Vectors> {
    basis: B,
    support: Vec<usize>,
    coefficients: Coefficients,
    context: Context,
    condensed: Arc<OnceLock<Condensed<B>>>,
}

/// The same functions on a smaller basis, if there is one. Clones share the work of finding it.
type Condensed<B> = Option<(B, Vec<Term>)>;

/// The cᵢ and b of an [`Expansion`], apart from its rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coefficients {
    /// The cᵢ that are not zero.
    pub terms: Vec<Term>,
    /// The b of each output.
    pub intercepts: Vec<f64>,
}

impl Coefficients {
    /// From a matrix with a row for each xᵢ and a column for each output.
    pub fn dense(weights: &DMatrix<f64>, intercepts: Vec<f64>) -> Self {
        Self { terms: Term::of_matrix(weights), intercepts }
    }

    /// One output, from rows and their weights.
    pub fn single(weights: impl IntoIterator<Item = (usize, f64)>, intercept: f64) -> Self {
        Self { terms: Term::of_vector(weights), intercepts: vec![intercept] }
    }

    /// From a matrix whose row i belongs to training row `rows[i]`.
    pub(crate) fn on_rows(rows: &[usize], weights: &DMatrix<f64>, intercepts: Vec<f64>) -> Self {
        let mut coefficients = Self::dense(weights, intercepts);
        coefficients.terms.iter_mut().for_each(|term| term.row = rows[term.row]);
        coefficients
    }
}

impl<B: Basis> Expansion<B> {
    /// The function with these `coefficients` on the training `rows`. It keeps a copy of only the rows
    /// that have a term.
    pub fn fitted(
        kernel: &impl Domain<Basis = B>,
        rows: &B::Rows<'_>,
        mut coefficients: Coefficients,
        context: &Context,
    ) -> Result<Self> {
        let support = renumber(&mut coefficients.terms);
        let expansion = Self::from_parts(kernel.basis(rows, &support)?, support, coefficients)?;
        Ok(expansion.with_context(context.unmonitored()))
    }

    /// An expansion from what its accessors returned: here the terms name rows of `basis`.
    pub fn from_parts(basis: B, support: Vec<usize>, coefficients: Coefficients) -> Result<Self> {
        check(basis.len(), &support, &coefficients)?;
        Ok(Self {
            basis,
            support,
            coefficients,
            context: Context::default(),
            condensed: Arc::default(),
        })
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// The kernel and the xᵢ.
    pub fn basis(&self) -> &B {
        &self.basis
    }

    /// For each xᵢ, its position in the training data.
    pub fn support(&self) -> &[usize] {
        &self.support
    }

    /// The cᵢ that are not zero, by row of the basis and then by output.
    pub fn terms(&self) -> &[Term] {
        &self.coefficients.terms
    }

    /// The terms, naming rows by their position in the training data.
    pub fn training_terms(&self) -> impl Iterator<Item = Term> {
        self.terms().iter().map(|term| Term { row: self.support[term.row], ..*term })
    }

    /// The cᵢ as a matrix with a row for each xᵢ and a column for each output.
    pub fn weights(&self) -> DMatrix<f64> {
        let mut weights = DMatrix::zeros(self.basis.len(), self.outputs());
        self.terms().iter().for_each(|term| weights[(term.row, term.output)] = term.weight);
        weights
    }

    /// The b of each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.coefficients.intercepts
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.intercepts().len()
    }

    /// What predictions may use.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// f(z), with a row for each row z of `x` and a column for each output.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        self.scores_of_rows(&x.rows()?)
    }

    /// [`scores`](Self::scores) for data that has been checked already.
    pub fn scores_of_rows(&self, rows: &B::Rows<'_>) -> Result<DMatrix<f64>> {
        let (basis, terms) = self.shortest();
        add_intercepts(
            basis.evaluate(rows, terms, self.outputs(), &self.context)?,
            self.intercepts(),
        )
    }

    /// Gives `visit` the first row and the scores of each batch of `rows` in turn. With many outputs
    /// this takes far less memory than all scores at once.
    pub fn scores_in_batches(
        &self,
        rows: &B::Rows<'_>,
        mut visit: impl FnMut(usize, &DMatrix<f64>) -> Result<()>,
    ) -> Result<()> {
        let (count, batch) =
            (B::count(rows), (BATCH / self.outputs()).clamp(1, BATCH).next_multiple_of(512));
        if count <= batch {
            return visit(0, &self.scores_of_rows(rows)?);
        }
        let (basis, terms) = self.shortest();
        let cross = basis.cross(rows, &self.context)?;
        for first in (0..count).step_by(batch) {
            let part = cross.columns(&Vec::from_iter(first..count.min(first + batch)));
            let mut scores = DMatrix::zeros(part.ncols(), self.outputs());
            part.combine(terms, scores.as_mut_slice())?;
            visit(first, &add_intercepts(scores, self.intercepts())?)?;
        }
        Ok(())
    }

    /// Fails unless there are `expected` outputs: for models that are rebuilt from their parts.
    pub fn require_outputs(&self, expected: usize) -> Result<()> {
        match self.outputs() {
            outputs if outputs == expected => Ok(()),
            outputs => Err(Error::Data(format!(
                "the model has {outputs} outputs where it needs {expected}"
            ))),
        }
    }

    /// Moves the intercepts, so that they become the scores of one of `rows`.
    pub(crate) fn anchored(mut self, rows: &B::Rows<'_>, row: usize) -> Result<Self> {
        let ((basis, terms), mut bare) = (self.shortest(), vec![0.0; self.outputs()]);
        basis.cross(rows, &self.context)?.columns(&[row]).combine(terms, &mut bare)?;
        self.coefficients.intercepts.iter_mut().zip(bare).for_each(|(b, bare)| *b -= bare);
        Ok(self)
    }

    fn shortest(&self) -> (&B, &[Term]) {
        match self.condensed.get_or_init(|| self.basis.condensed(self.terms(), self.outputs())) {
            Some((basis, terms)) => (basis, terms),
            None => (&self.basis, self.terms()),
        }
    }
}

/// Sorts the terms, numbers their rows from 0, and gives the old number of each.
fn renumber(terms: &mut [Term]) -> Vec<usize> {
    terms.sort_by_key(|term| (term.row, term.output));
    let mut support = Vec::new();
    for term in terms {
        if support.last() != Some(&term.row) {
            support.push(term.row);
        }
        term.row = support.len() - 1;
    }
    support
}

fn check(
    rows: usize,
    support: &[usize],
    Coefficients { terms, intercepts }: &Coefficients,
) -> Result<()> {
    let in_range = terms.iter().all(|term| term.row < rows && term.output < intercepts.len());
    let in_order = terms.is_sorted_by(|a, b| (a.row, a.output) < (b.row, b.output));
    if !in_range || !in_order || support.len() != rows || intercepts.is_empty() {
        return Err(Error::Data(
            "the model's coefficients do not match its rows and outputs".into(),
        ));
    }
    if !terms.iter().map(|term| &term.weight).chain(intercepts).all(|value| value.is_finite()) {
        return Err(Error::Numerical("a coefficient of the model is not a finite number".into()));
    }
    Ok(())
}

fn add_intercepts(mut scores: DMatrix<f64>, intercepts: &[f64]) -> Result<DMatrix<f64>> {
    let count = scores.nrows().max(1);
    for (scores, intercept) in scores.as_mut_slice().chunks_mut(count).zip(intercepts) {
        scores.iter_mut().for_each(|score| *score += intercept);
    }
    Error::unless_finite(scores.as_slice()).map(|()| scores)
}
