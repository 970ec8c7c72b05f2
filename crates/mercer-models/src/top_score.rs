//! Classifiers with a function for each class, which predict the class whose function is highest.

use std::marker::PhantomData;

use mercer_core::{DMatrix, Report, Result};
use mercer_gram::{Basis, Data, Vectors};

use crate::{Expansion, Label, input};

/// A [`RidgeClassifier`] or a [`LogisticModel`]. `S` says what its scores mean.
#[derive(Clone, Debug)]
pub struct TopScoreModel<S, L, B = Vectors> {
    labels: Vec<L>,
    expansion: Expansion<B>,
    report: Report,
    meaning: PhantomData<S>,
}

/// Scores that estimate +1 for the rows of a class and −1 for the rest.
#[derive(Clone, Copy, Debug)]
pub enum Signs {}

/// Scores that are logarithms of odds.
#[derive(Clone, Copy, Debug)]
pub enum LogOdds {}

/// What [`KernelRidge::fit_labels`](crate::KernelRidge::fit_labels) fits.
pub type RidgeClassifier<L, B = Vectors> = TopScoreModel<Signs, L, B>;

/// What [`KernelLogistic`](crate::KernelLogistic) fits.
pub type LogisticModel<L, B = Vectors> = TopScoreModel<LogOdds, L, B>;

impl<S, L: Label, B: Basis> TopScoreModel<S, L, B> {
    /// A model from what its accessors returned.
    pub fn from_parts(labels: Vec<L>, expansion: Expansion<B>, report: Report) -> Result<Self> {
        input::check_labels(&labels)?;
        expansion.require_outputs(if labels.len() == 2 { 1 } else { labels.len() })?;
        Ok(Self { labels, expansion, report, meaning: PhantomData })
    }

    /// The label of each row of `x`.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<L>> {
        let mut predictions = Vec::new();
        self.expansion.scores_in_batches(&x.rows()?, |_, scores| {
            predictions.extend(self.labels_of(scores));
            Ok(())
        })?;
        Ok(predictions)
    }

    /// For two classes, one column that is positive for the larger label. For more, a column for
    /// each label.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        self.expansion.scores(x)
    }

    /// The label that each row of [`scores`](Self::scores) predicts.
    pub fn labels_of(&self, scores: &DMatrix<f64>) -> Vec<L> {
        let class = |row: usize| match scores.ncols() {
            1 => usize::from(scores[row] > 0.0),
            _ => input::argmax(scores.row(row).iter().copied().take(self.labels.len())),
        };
        (0..scores.nrows()).map(|row| self.labels[class(row)].clone()).collect()
    }

    /// The labels, rising.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    fitted_accessors!();
}

impl<L: Label, B: Basis> LogisticModel<L, B> {
    /// A column of probabilities for each label.
    pub fn probabilities(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        Ok(self.probabilities_of(&self.scores(x)?))
    }

    /// The probabilities that each row of [`scores`](Self::scores) stands for.
    pub fn probabilities_of(&self, scores: &DMatrix<f64>) -> DMatrix<f64> {
        mercer_solvers::logistic::probabilities(scores)
    }
}
