//! k-nearest neighbours in the kernel's own distance, √(k(x, x) + k(z, z) − 2k(x, z)).

mod models;

use mercer_core::{Context, Error, Gram, Result, require};
use mercer_gram::{Basis, Data, Domain, Near, Search, Vectors};

pub use self::models::{KnnClassifier, KnnModel};
use crate::Label;
use crate::input::{self, Classes};

/// Predicts the mean target, or the commonest label, of the nearest training rows.
///
/// Of rows at the same distance the earlier is nearer. A row of weight w counts as w neighbours.
#[derive(Clone, Debug)]
pub struct Knn<K> {
    kernel: K,
    rule: NeighbourRule,
    context: Context,
}

/// How many neighbours are asked, and how much each one's answer counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NeighbourRule {
    /// k.
    pub neighbours: usize,
    /// Whether each counts in proportion to k(xᵢ, z), rather than equally. A negative value counts as
    /// 0, and if all do, the nearest decide.
    pub kernel_weighted: bool,
}

/// The training rows of a fitted [`Knn`], ready to be searched.
#[derive(Clone, Debug)]
pub struct Neighbourhood<B = Vectors> {
    basis: B,
    support: Vec<usize>,
    weights: Vec<f64>,
    rule: NeighbourRule,
    measure: Measure<B>,
    context: Context,
}

#[derive(Clone, Debug)]
enum Measure<B> {
    Separations(B),
    Diagonal(Vec<f64>),
}

/// One of a query's nearest rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its position in the [`basis`](Neighbourhood::basis).
    pub index: usize,
    /// Its share of the say. A query's shares add up to 1.
    pub share: f64,
}

impl<K: Domain> Knn<K> {
    /// Five neighbours with an equal say.
    pub fn new(kernel: K) -> Self {
        Self {
            kernel,
            rule: NeighbourRule { neighbours: 5, kernel_weighted: false },
            context: Context::default(),
        }
    }

    /// How many neighbours to ask.
    #[must_use]
    pub fn neighbours(self, neighbours: usize) -> Self {
        Self { rule: NeighbourRule { neighbours, ..self.rule }, ..self }
    }

    /// See [`NeighbourRule::kernel_weighted`].
    #[must_use]
    pub fn kernel_weighted(self, kernel_weighted: bool) -> Self {
        Self { rule: NeighbourRule { kernel_weighted, ..self.rule }, ..self }
    }

    /// The threads, memory and monitor to use.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    fit_methods!((targets: &[f64]) -> KnnModel<K::Basis>);

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &[f64],
        weights: &[f64],
    ) -> Result<KnnModel<K::Basis>> {
        let rows = self.neighbourhood(rows, weights)?;
        input::targets(targets, weights.len())?;
        KnnModel::from_parts(input::pick(targets, &rows.support), rows)
    }

    /// Keeps the rows of `x` and their `labels`.
    pub fn fit_labels<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<KnnClassifier<L, K::Basis>> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let Classes { labels, of_row } = Classes::new(labels, &weights)?;
        let rows = self.neighbourhood(&rows, &weights)?;
        KnnClassifier::from_parts(
            labels,
            rows.support.iter().filter_map(|&row| of_row[row]).collect(),
            rows,
        )
    }

    fn neighbourhood(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: &[f64],
    ) -> Result<Neighbourhood<K::Basis>> {
        input::require_semidefinite(self.kernel.kernel_properties())?;
        let support = input::weighted_rows(weights);
        let kept = input::pick(weights, &support);
        let basis = self.kernel.basis(rows, &support)?;
        let diagonal = || match basis.query_diagonal(rows, &self.context) {
            Ok(all) => Ok(input::pick(&all, &support)),
            // Precomputed queries have none, and a row of no weight may overflow.
            Err(_) => {
                self.kernel.gram(rows, &self.context)?.restrict(&support, &support).diagonal()
            }
        };
        let built = Neighbourhood::new(basis.clone(), support.clone(), kept, self.rule, diagonal)?;
        Ok(Neighbourhood { context: self.context.unmonitored(), ..built })
    }
}

impl<B: Basis> Neighbourhood<B> {
    /// A neighbourhood from what its accessors returned.
    pub fn from_parts(
        basis: B,
        support: Vec<usize>,
        weights: Vec<f64>,
        diagonal: Option<Vec<f64>>,
        rule: NeighbourRule,
    ) -> Result<Self> {
        let checked = || {
            let diagonal =
                diagonal.map_or_else(|| basis.own_gram(&Context::default())?.diagonal(), Ok)?;
            require::one_per_row("diagonal values", diagonal.len(), basis.len())?;
            Error::unless_finite(&diagonal).map(|()| diagonal)
        };
        Self::new(basis.clone(), support, weights, rule, checked)
    }

    fn new(
        basis: B,
        support: Vec<usize>,
        weights: Vec<f64>,
        rule: NeighbourRule,
        diagonal: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Self> {
        require::one_per_row("positions", support.len(), basis.len())?;
        let total: f64 = input::weights(Some(&weights), basis.len())?.iter().sum();
        let is_possible = rule.neighbours >= 1 && rule.neighbours as f64 <= total * (1.0 + 1e-10);
        let limits = format!("from 1 to {total}, the number of rows counted by their weights");
        require::that("neighbours", rule.neighbours, is_possible, &limits)?;
        let measure = match basis.separations() {
            Some(separations) => Measure::Separations(separations),
            None => Measure::Diagonal(diagonal()?),
        };
        Ok(Self { basis, support, weights, rule, measure, context: Context::default() })
    }

    /// The neighbours of each row of `x`, nearest first.
    pub fn nearest(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<Vec<Neighbour>>> {
        self.ask(&x.rows()?, |_, _, neighbours| Ok(neighbours))
    }

    /// The kernel and the rows that have weight.
    pub fn basis(&self) -> &B {
        &self.basis
    }

    /// For each row of the basis, its position in the training data.
    pub fn support(&self) -> &[usize] {
        &self.support
    }

    /// The weight of each row of the basis.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// k(xᵢ, xᵢ) for each row of the basis, if the search needs it.
    pub fn diagonal(&self) -> Option<&[f64]> {
        match &self.measure {
            Measure::Separations(_) => None,
            Measure::Diagonal(diagonal) => Some(diagonal),
        }
    }

    /// How the neighbours are asked.
    pub fn rule(&self) -> NeighbourRule {
        self.rule
    }

    /// Gives `answer` the kernel values, a query's column among them, and its neighbours.
    fn ask<R: Send>(
        &self,
        rows: &B::Rows<'_>,
        answer: impl Fn(&dyn Gram, usize, Vec<Neighbour>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (weights, neighbours) = (&self.weights[..], self.rule.neighbours as f64);
        let search = Search { diagonal: self.diagonal(), weights, neighbours };
        let kernel = self.basis.plain_cross(rows, &self.context)?;
        let searched = match &self.measure {
            Measure::Separations(separations) => separations,
            Measure::Diagonal(_) => &self.basis,
        };
        searched.nearest(rows, &search, &self.context, |query, near| {
            answer(&*kernel, query, self.shares(&near, |row| kernel.entry(row, query))?)
        })
    }

    fn shares(
        &self,
        near: &[Near],
        kernel: impl Fn(usize) -> Result<f64>,
    ) -> Result<Vec<Neighbour>> {
        let mut room = self.rule.neighbours as f64;
        let count = |near: &Near| {
            let count = self.weights[near.row].min(room);
            room -= count;
            count
        };
        let mut says: Vec<f64> = near.iter().map(count).collect();
        if self.rule.kernel_weighted {
            let values = near.iter().map(|near| kernel(near.row)).collect::<Result<Vec<_>>>()?;
            let largest = values.iter().copied().fold(0.0, f64::max);
            for ((say, value), one) in says.iter_mut().zip(values).zip(near) {
                let is_nearest = f64::from(one.distance == near[0].distance);
                *say *= if largest.is_normal() { value.max(0.0) / largest } else { is_nearest };
            }
        }
        let total: f64 = says.iter().sum();
        Ok(near
            .iter()
            .zip(says)
            .map(|(near, say)| Neighbour { index: near.row, share: say / total })
            .collect())
    }
}
