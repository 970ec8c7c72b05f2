//! What the neighbours' answers add up to.

use mercer_core::{Context, DMatrix, Error, Gram, Result};
use mercer_gram::{Basis, Data, Vectors};

use super::{Neighbour, Neighbourhood};
use crate::{Contribution, Explanation, Label, input};

/// What [`Knn::fit`](crate::Knn::fit) gives.
#[derive(Clone, Debug)]
pub struct KnnModel<B = Vectors> {
    targets: Vec<f64>,
    rows: Neighbourhood<B>,
}

/// What [`Knn::fit_labels`](crate::Knn::fit_labels) gives.
#[derive(Clone, Debug)]
pub struct KnnClassifier<L, B = Vectors> {
    labels: Vec<L>,
    classes: Vec<usize>,
    rows: Neighbourhood<B>,
}

impl<B: Basis> KnnModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(targets: Vec<f64>, rows: Neighbourhood<B>) -> Result<Self> {
        input::targets(&targets, rows.basis.len()).map(|()| Self { targets, rows })
    }

    /// The neighbours' mean target for each row of `x`.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        self.rows.ask(&x.rows()?, |_, _, neighbours| {
            // Measured from one of them, the mean of equal targets is exact.
            let origin = self.targets[neighbours[0].index];
            let pull = |one: &Neighbour| one.share * self.targets[one.index] - one.share * origin;
            Ok(origin + neighbours.iter().map(pull).sum::<f64>())
        })
    }

    /// Each prediction as its `count` nearest neighbours. A coefficient is a share of the say, and an
    /// amount is that share of the neighbour's target.
    pub fn explain(&self, x: &(impl Data<B> + ?Sized), count: usize) -> Result<Vec<Explanation>> {
        self.rows.ask(&x.rows()?, |kernel, query, neighbours| {
            explain(&self.rows.support, kernel, query, &neighbours, count, |index| {
                self.targets[index]
            })
        })
    }

    /// The target of each row of the neighbourhood's basis.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The rows that are searched.
    pub fn neighbourhood(&self) -> &Neighbourhood<B> {
        &self.rows
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { rows: Neighbourhood { context, ..self.rows }, ..self }
    }
}

impl<L: Label, B: Basis> KnnClassifier<L, B> {
    /// A model from what its accessors returned.
    pub fn from_parts(labels: Vec<L>, classes: Vec<usize>, rows: Neighbourhood<B>) -> Result<Self> {
        input::check_labels(&labels)?;
        if classes.len() != rows.basis.len() || classes.iter().any(|&class| class >= labels.len()) {
            return Err(Error::Data("the model's classes do not match its rows and labels".into()));
        }
        Ok(Self { labels, classes, rows })
    }

    /// The label with the largest share of each row's neighbours. A tie goes to the label of the
    /// nearest among them, so it does not depend on what the classes are called.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<L>> {
        let (classes, count) = (&self.classes, self.labels.len());
        let winners = self.rows.ask(&x.rows()?, |_, _, near| Ok(poll(classes, count, &near).0))?;
        Ok(winners.into_iter().map(|class| self.labels[class].clone()).collect())
    }

    /// A column for each label, with its share of the say. The winner of a tie is ahead by rounding.
    pub fn probabilities(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        let (classes, count) = (&self.classes, self.labels.len());
        let shares = self.rows.ask(&x.rows()?, |_, _, near| Ok(poll(classes, count, &near).1))?;
        Ok(DMatrix::from_fn(shares.len(), count, |row, class| shares[row][class]))
    }

    /// For two classes, one column: the larger label's share less the smaller's. For more, the
    /// [`probabilities`](Self::probabilities).
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        Ok(self.scores_of(&self.probabilities(x)?))
    }

    /// The [`scores`](Self::scores) that go with these [`probabilities`](Self::probabilities).
    pub fn scores_of(&self, shares: &DMatrix<f64>) -> DMatrix<f64> {
        match shares.ncols() {
            2 => shares.columns(1, 1) - shares.columns(0, 1),
            _ => shares.clone(),
        }
    }

    /// Each prediction's score as its `count` nearest neighbours. A coefficient is a share of the say,
    /// and an amount is what that adds to the score.
    pub fn explain(&self, x: &(impl Data<B> + ?Sized), count: usize) -> Result<Vec<Explanation>> {
        let (classes, labels, support) = (&self.classes, self.labels.len(), &self.rows.support);
        self.rows.ask(&x.rows()?, |kernel, query, neighbours| {
            let (winner, _) = poll(classes, labels, &neighbours);
            explain(support, kernel, query, &neighbours, count, |index| match labels {
                2 => 2.0 * classes[index] as f64 - 1.0,
                _ => f64::from(classes[index] == winner),
            })
        })
    }

    /// The labels, rising.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// For each row of the neighbourhood's basis, the position of its label.
    pub fn classes(&self) -> &[usize] {
        &self.classes
    }

    /// The rows that are searched.
    pub fn neighbourhood(&self) -> &Neighbourhood<B> {
        &self.rows
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { rows: Neighbourhood { context, ..self.rows }, ..self }
    }
}

/// The winning class, and the share of each of `count` classes.
fn poll(classes: &[usize], count: usize, neighbours: &[Neighbour]) -> (usize, Vec<f64>) {
    let mut shares = vec![0.0; count];
    neighbours.iter().for_each(|one| shares[classes[one.index]] += one.share);
    // The shares' own sum, so that a unanimous vote comes to exactly 1.
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    let top = shares.iter().copied().fold(0.0, f64::max);
    let is_top = |share: f64| share >= top * (1.0 - 1e-12);
    let mut nearest_first = neighbours.iter().map(|one| classes[one.index]);
    let winner = nearest_first.find(|&class| is_top(shares[class])).unwrap_or(0);
    let is_tie = shares.iter().filter(|&&share| is_top(share)).count() > 1;
    shares[winner] = if is_tie { top.next_up() } else { top };
    (winner, shares)
}

fn explain(
    support: &[usize],
    kernel: &dyn Gram,
    query: usize,
    neighbours: &[Neighbour],
    count: usize,
    answer: impl Fn(usize) -> f64,
) -> Result<Explanation> {
    let (shown, others) = neighbours.split_at(count.min(neighbours.len()));
    let contribution = |&Neighbour { index, share }| {
        let kernel = kernel.entry(index, query)?;
        Ok(Contribution {
            row: support[index],
            coefficient: share,
            kernel,
            amount: share * answer(index),
        })
    };
    let rest = others.iter().fold(0.0, |sum, other| sum + other.share * answer(other.index));
    Ok(Explanation {
        contributions: shown.iter().map(contribution).collect::<Result<_>>()?,
        rest,
        intercept: 0.0,
    })
}
