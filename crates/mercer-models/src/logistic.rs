//! Kernel logistic regression.

use mercer_core::Result;
use mercer_gram::{Basis, Data, Domain};
use mercer_solvers::logistic::{self, Problem};
use mercer_solvers::ridge::Solution;

use crate::input::{self, Classes};
use crate::penalised::{LOOSE, Penalised, Posed, penalised_setters};
use crate::{Expansion, Label, LogisticModel};

/// Kernel logistic regression: minimises −Σ weight × ln P(y | x) + λ‖w‖². For two classes f is the
/// log-odds of the larger label; for more, each class has its own f, and P is their softmax.
#[derive(Clone, Debug)]
pub struct KernelLogistic<K> {
    kernel: K,
    options: Penalised,
}

impl<K: Domain> KernelLogistic<K> {
    /// With λ = 1 and an intercept.
    pub fn new(kernel: K) -> Self {
        Self { kernel, options: Penalised::default() }
    }

    penalised_setters!();

    /// Fits to the rows of `x` and their `labels`.
    pub fn fit<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
    ) -> Result<LogisticModel<L, K::Basis>> {
        self.fit_rows(&x.rows()?, labels, None)
    }

    /// Fits with a [weight](input::weights) for each row.
    pub fn fit_weighted<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: &[f64],
    ) -> Result<LogisticModel<L, K::Basis>> {
        self.fit_rows(&x.rows()?, labels, Some(weights))
    }

    fn fit_rows<L: Label>(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<LogisticModel<L, K::Basis>> {
        let Self { kernel, options } = self;
        input::require_semidefinite(kernel.kernel_properties())?;
        let weights = input::weights(weights, K::Basis::count(rows))?;
        let Classes { labels, of_row } = Classes::new(labels, &weights)?;
        let gram = kernel.gram(rows, &options.context)?;
        let (coefficients, report) =
            options.fit(&*gram, &weights, &|posed| solve(posed, &of_row, options))?;
        LogisticModel::from_parts(
            labels,
            Expansion::fitted(kernel, rows, coefficients, &options.context)?,
            report,
        )
    }
}

fn solve(
    posed: Posed<'_>,
    class_of_row: &[Option<usize>],
    options: &Penalised,
) -> Result<Solution> {
    let Posed { rows, weights, gram, span } = posed;
    let Penalised { lambda, intercept, tolerance, .. } = *options;
    let classes: Vec<usize> = rows.iter().filter_map(|&row| class_of_row[row]).collect();
    let problem = Problem {
        classes: &classes,
        weights,
        lambda,
        intercept,
        tolerance: tolerance.unwrap_or(LOOSE),
    };
    match span {
        None => logistic::solve(gram, &problem, &options.context),
        Some(span) => logistic::solve_in_span(span, gram, &problem, &options.context),
    }
}
