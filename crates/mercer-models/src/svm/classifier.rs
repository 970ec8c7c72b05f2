//! A fitted support vector classifier.

use mercer_core::{Context, DMatrix, Error, Report, Result, require};
use mercer_gram::{Basis, Data, Vectors, threads};

use super::calibrate::{Sigmoid, couple};
use super::pairs::Penalty;
use crate::input::{self, argmax};
use crate::{Expansion, Label, votes};

/// What [`Svc`](crate::Svc) fits. Its expansion has a function for each of the
/// [`class_pairs`](votes::class_pairs), over the support vectors of them all.
#[derive(Clone, Debug)]
pub struct SvcModel<L, B = Vectors> {
    labels: Vec<L>,
    expansion: Expansion<B>,
    sigmoids: Option<Vec<Sigmoid>>,
    training: SvcTraining,
    report: Report,
    pair_iterations: Vec<u64>,
}

/// The problem that an [`SvcModel`] solves, which [`verify`](SvcModel::verify) holds it to.
#[derive(Clone, Debug, PartialEq)]
pub struct SvcTraining {
    /// C or ν.
    pub penalty: Penalty,
    /// Whether there is an intercept.
    pub intercept: bool,
    /// What each class's row weights were multiplied by.
    pub class_weights: Vec<f64>,
    /// The largest violation that was accepted.
    pub tolerance: f64,
}

impl<L: Label, B: Basis> SvcModel<L, B> {
    /// A model from what its accessors returned.
    pub fn from_parts(
        labels: Vec<L>,
        expansion: Expansion<B>,
        sigmoids: Option<Vec<Sigmoid>>,
        training: SvcTraining,
        report: Report,
    ) -> Result<Self> {
        input::check_labels(&labels)?;
        training.check()?;
        let pairs = labels.len() * (labels.len() - 1) / 2;
        expansion.require_outputs(pairs)?;
        if training.class_weights.len() != labels.len()
            || sigmoids.as_ref().is_some_and(|sigmoids| sigmoids.len() != pairs)
        {
            return Err(Error::Data(
                "the model's class weights or sigmoids do not match its classes".into(),
            ));
        }
        for sigmoid in sigmoids.iter().flatten() {
            require::finite("a sigmoid's parameter", sigmoid.slope.abs() + sigmoid.shift.abs())?;
        }
        Ok(Self { labels, expansion, sigmoids, training, report, pair_iterations: Vec::new() })
    }

    /// The label of each row of `x`: the one with the top [score](Self::scores).
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<L>> {
        votes::predict(&self.expansion, &self.labels, &x.rows()?)
    }

    /// For two classes, one column that is positive for the larger label. For more, a column for each
    /// label: its votes, plus its summed pair scores squashed to less than half a vote to break ties.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        votes::scores(&self.expansion, self.labels.len(), &x.rows()?)
    }

    /// A column for each of the [`class_pairs`](votes::class_pairs), positive for its later class.
    pub fn pair_scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        self.expansion.scores(x)
    }

    /// A column of probabilities for each label. The model must have been fitted
    /// [with them](crate::Svc::probabilities).
    pub fn probabilities(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        let sigmoids = self
            .sigmoids
            .as_ref()
            .ok_or_else(|| Error::Data("the model was fitted without probabilities".into()))?;
        votes::for_each_class(&self.expansion, self.labels.len(), &x.rows()?, |pair_scores| {
            coupled(self.labels.len(), sigmoids, pair_scores, self.expansion.context())
        })
    }

    /// The most probable label of each row, with the [`probabilities`](Self::probabilities). Near a
    /// boundary it can differ from the vote, so show this one beside probabilities.
    pub fn predict_with_probabilities(
        &self,
        x: &(impl Data<B> + ?Sized),
    ) -> Result<(Vec<L>, DMatrix<f64>)> {
        let probabilities = self.probabilities(x)?;
        let labels = probabilities
            .row_iter()
            .map(|row| self.labels[argmax(row.iter().copied())].clone())
            .collect();
        Ok((labels, probabilities))
    }

    /// The labels, rising.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The sigmoid of each pair, if the model has probabilities.
    pub fn sigmoids(&self) -> Option<&[Sigmoid]> {
        self.sigmoids.as_deref()
    }

    /// The problem that was solved.
    pub fn training(&self) -> &SvcTraining {
        &self.training
    }

    /// The steps that each pair of classes took. A model made from parts has only their sum,
    /// in its report.
    pub fn pair_iterations(&self) -> &[u64] {
        &self.pair_iterations
    }

    pub(super) fn with_pair_iterations(self, pair_iterations: Vec<u64>) -> Self {
        Self { pair_iterations, ..self }
    }

    fitted_accessors!();
}

fn coupled(
    classes: usize,
    sigmoids: &[Sigmoid],
    pair_scores: &DMatrix<f64>,
    context: &Context,
) -> Result<DMatrix<f64>> {
    const SPAN: usize = 64;
    let mut by_column = DMatrix::zeros(classes, pair_scores.nrows());
    let spans = by_column.as_mut_slice().chunks_mut(SPAN * classes).enumerate();
    threads::for_each(context, pair_scores.len() * (200 + classes), spans, |(span, out)| {
        for (row, out) in (span * SPAN..).zip(out.chunks_mut(classes)) {
            let later = sigmoids
                .iter()
                .enumerate()
                .map(|(pair, sigmoid)| sigmoid.probability(pair_scores[(row, pair)]));
            out.copy_from_slice(couple(classes, later).as_slice());
        }
        Ok(())
    })?;
    Ok(by_column.transpose())
}
