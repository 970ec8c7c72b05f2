//! A fitted support vector classifier.

use mercer_core::{Context, DMatrix, Error, Report, Result, require};
use mercer_gram::{Basis, Data, Vectors, multiversion, threads};

use super::calibrate::{Sigmoid, couple};
use super::pairs::{Penalty, class_pairs};
use crate::input::{self, argmax};
use crate::{Expansion, Label};

/// What [`Svc`](crate::Svc) fits.
#[derive(Clone, Debug)]
pub struct SvcModel<L, B = Vectors> {
    labels: Vec<L>,
    expansion: Expansion<B>,
    sigmoids: Option<Vec<Sigmoid>>,
    training: SvcTraining,
    report: Report,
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
        Ok(Self { labels, expansion, sigmoids, training, report })
    }

    /// The label of each row of `x`: the one with the top [score](Self::scores).
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<L>> {
        let mut predictions = Vec::new();
        self.expansion.scores_in_batches(&x.rows()?, |_, pair_scores| {
            predictions.extend(
                winners(self.labels.len(), pair_scores)
                    .into_iter()
                    .map(|class| self.labels[class].clone()),
            );
            Ok(())
        })?;
        Ok(predictions)
    }

    /// For two classes, one column that is positive for the larger label. For more, a column for each
    /// label: its votes, plus its summed pair scores squashed to less than half a vote to break ties.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        match self.labels.len() {
            2 => self.expansion.scores(x),
            classes => self.for_each_class(x, |pair_scores| Ok(tally(classes, pair_scores))),
        }
    }

    /// A column for each of the [`class_pairs`], positive for its later class.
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
        self.for_each_class(x, |pair_scores| {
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

    /// The function of each of the [`class_pairs`], over the support vectors of them all.
    pub fn expansion(&self) -> &Expansion<B> {
        &self.expansion
    }

    /// The sigmoid of each pair, if the model has probabilities.
    pub fn sigmoids(&self) -> Option<&[Sigmoid]> {
        self.sigmoids.as_deref()
    }

    /// The problem that was solved.
    pub fn training(&self) -> &SvcTraining {
        &self.training
    }

    /// How the fit ended.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { expansion: self.expansion.with_context(context), ..self }
    }

    fn for_each_class(
        &self,
        x: &(impl Data<B> + ?Sized),
        from_pairs: impl Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
    ) -> Result<DMatrix<f64>> {
        let rows = x.rows()?;
        let mut values = DMatrix::zeros(B::count(&rows), self.labels.len());
        self.expansion.scores_in_batches(&rows, |first, pair_scores| {
            values.rows_mut(first, pair_scores.nrows()).copy_from(&from_pairs(pair_scores)?);
            Ok(())
        })?;
        Ok(values)
    }
}

/// The class that each row's pair scores elect.
pub(crate) fn winners(classes: usize, pair_scores: &DMatrix<f64>) -> Vec<usize> {
    if classes == 2 {
        return pair_scores.as_slice().iter().map(|&score| usize::from(score > 0.0)).collect();
    }
    let (count, scores) = (pair_scores.nrows(), tally(classes, pair_scores));
    (0..count).map(|row| argmax(scores.as_slice()[row..].iter().step_by(count).copied())).collect()
}

fn tally(classes: usize, pair_scores: &DMatrix<f64>) -> DMatrix<f64> {
    let count = pair_scores.nrows();
    let (mut votes, mut sums) = (vec![0.0; count * classes], vec![0.0; count * classes]);
    multiversion(
        #[inline(always)]
        || {
            for ((a, b), scores) in
                class_pairs(classes).zip(pair_scores.as_slice().chunks(count.max(1)))
            {
                for (class, is_later) in [(a, false), (b, true)] {
                    let totals = votes[class * count..].iter_mut().zip(&mut sums[class * count..]);
                    for ((votes, sum), &score) in totals.zip(scores) {
                        *votes += if (score > 0.0) == is_later { 1.0 } else { 0.0 };
                        *sum += if is_later { score } else { -score };
                    }
                }
            }
            votes
                .iter_mut()
                .zip(&sums)
                .for_each(|(votes, sum): (_, &f64)| *votes += sum / (3.0 * (sum.abs() + 1.0)));
        },
    );
    DMatrix::from_vec(count, classes, votes)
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
