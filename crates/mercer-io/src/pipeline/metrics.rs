//! How good predictions are.

use mercer_models::Summary;
use serde::Serialize;
use serde_json::json;

use super::Facts;

/// A model's score on some rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// How many rows.
    pub rows: usize,
    /// The scores.
    pub metrics: Metrics,
    /// What the user should know.
    pub notes: Vec<String>,
    /// The time spent encoding and predicting, without reading.
    pub seconds: f64,
}

/// The usual measures for labels or for numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Metrics {
    /// Of a classifier.
    Labels {
        /// What each class was taken for.
        confusion: Confusion,
        /// For two classes, the chance that a row of the second outscores a row of the first.
        roc_auc: Option<f64>,
        /// With probabilities, the mean of −ln P(truth), where P is at least 10⁻¹⁵.
        log_loss: Option<f64>,
    },
    /// Of a regressor, in the target's units.
    Values {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// The share of the target's variance that is explained, if it has any.
        r2: Option<f64>,
    },
}

/// Counts of rows by their true and their predicted class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Confusion {
    /// The classes.
    pub labels: Vec<String>,
    /// `counts[truth][predicted]`.
    pub counts: Vec<Vec<usize>>,
}

/// How well one class is told from the rest. A share of no rows is 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassScores {
    /// The class.
    pub label: String,
    /// How many rows truly have it.
    pub rows: usize,
    /// The share of the rows predicted to have it that do.
    pub precision: f64,
    /// The share of the rows that have it that were predicted to.
    pub recall: f64,
    /// The harmonic mean of those two.
    pub f1: f64,
}

impl Evaluation {
    /// The headline figure and its name: `accuracy` or `rmse`.
    pub fn score(&self) -> (&'static str, f64) {
        match &self.metrics {
            Metrics::Labels { confusion, .. } => ("accuracy", confusion.accuracy()),
            Metrics::Values { rmse, .. } => ("rmse", *rmse),
        }
    }

    /// Every figure.
    pub fn facts(&self) -> Facts {
        let (name, score) = self.score();
        let mut facts = vec![("rows", json!(self.rows)), (name, json!(score))];
        match &self.metrics {
            Metrics::Values { mae, r2, .. } => {
                facts.extend([("mae", json!(mae)), ("r2", json!(r2))])
            }
            Metrics::Labels { confusion, roc_auc, log_loss } => {
                let classes = confusion.classes();
                let recalls = classes.iter().filter(|class| class.rows > 0).map(|it| it.recall);
                facts.push(("balanced_accuracy", json!(mean(recalls))));
                facts.push(("macro_f1", json!(mean(classes.iter().map(|class| class.f1)))));
                facts.extend(roc_auc.map(|area| ("roc_auc", json!(area))));
                facts.extend(log_loss.map(|loss| ("log_loss", json!(loss))));
                facts.extend([("per_class", json!(classes)), ("confusion", json!(confusion))]);
            }
        }
        facts.push(("predict_seconds", json!(self.seconds)));
        facts
    }
}

impl Metrics {
    /// From each row's truth and prediction.
    pub fn of_values(pairs: &[(f64, f64)]) -> Self {
        let errors = Summary::of(pairs.iter().map(|(truth, predicted)| (truth - predicted, 1.0)));
        let truth = Summary::of(pairs.iter().map(|&(truth, _)| (truth, 1.0)));
        let rmse = errors.mean.hypot(errors.deviation);
        let mae = mean(pairs.iter().map(|(truth, predicted)| (truth - predicted).abs()));
        let r2 = (!truth.is_constant()).then(|| 1.0 - (rmse / truth.deviation).powi(2));
        Self::Values { rmse, mae, r2 }
    }

    /// `scored` is each row's true class and score, and `likelihoods` the probability that it gave
    /// to the truth; either may be empty.
    pub(super) fn of_labels(
        confusion: Confusion,
        scored: Vec<(usize, f64)>,
        likelihoods: &[f64],
    ) -> Self {
        let losses = likelihoods.iter().map(|likelihood| -likelihood.max(1e-15).ln());
        let log_loss = (!likelihoods.is_empty()).then(|| mean(losses));
        Self::Labels { confusion, roc_auc: roc_auc(scored), log_loss }
    }
}

impl Confusion {
    /// From each row's true and predicted position in `labels`.
    pub fn new(labels: Vec<String>, pairs: &[(usize, usize)]) -> Self {
        let mut counts = vec![vec![0; labels.len()]; labels.len()];
        pairs.iter().for_each(|&(truth, predicted)| counts[truth][predicted] += 1);
        Self { labels, counts }
    }

    /// The share of rows that are right.
    pub fn accuracy(&self) -> f64 {
        let right = self.counts.iter().enumerate().map(|(class, row)| row[class]).sum();
        share(right, self.counts.iter().flatten().sum())
    }

    /// The scores of each class that occurs, in truth or in prediction.
    pub fn classes(&self) -> Vec<ClassScores> {
        let of_class = |(class, label): (usize, &String)| {
            let (right, rows) = (self.counts[class][class], self.counts[class].iter().sum());
            let predicted = self.counts.iter().map(|row| row[class]).sum();
            (rows + predicted > 0).then(|| ClassScores {
                label: label.clone(),
                rows,
                precision: share(right, predicted),
                recall: share(right, rows),
                f1: share(2 * right, rows + predicted),
            })
        };
        self.labels.iter().enumerate().filter_map(of_class).collect()
    }
}

/// Mann and Whitney's count of the pairs in the right order, with a tie as half of one.
fn roc_auc(mut scored: Vec<(usize, f64)>) -> Option<f64> {
    scored.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let (mut negatives, mut positives, mut ordered) = (0.0, 0.0, 0.0);
    for tied in scored.chunk_by(|a, b| a.1 == b.1) {
        let count = |class| tied.iter().filter(|row| row.0 == class).count() as f64;
        ordered += count(1) * (negatives + count(0) / 2.0);
        (negatives, positives) = (negatives + count(0), positives + count(1));
    }
    (negatives * positives > 0.0).then(|| ordered / (negatives * positives))
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
