//! Kernel logistic regression.

use mercer_core::Result;
use mercer_gram::{Basis, Data, Domain};
use mercer_solvers::logistic::{self, Problem};
use mercer_solvers::ridge::Solution;

use crate::input::{self, Classes};
use crate::penalised::{Penalised, Posed};
use crate::{Label, LogisticModel, Verification};

/// Kernel logistic regression: minimises −Σ weight × ln P(y | x) + λ‖w‖². For two classes f is the
/// log-odds of the larger label; for more, each class has its own f, and P is their softmax.
#[derive(Clone, Debug)]
pub struct KernelLogistic<K> {
    kernel: K,
    pub(crate) options: Penalised,
}

impl<K: Domain> KernelLogistic<K> {
    /// With λ = 1 and an intercept. The square of the tolerance, 1e-6, bounds the share of the
    /// objective that a further step could remove.
    pub fn new(kernel: K) -> Self {
        Self { kernel, options: Penalised::default() }
    }

    setters!(lambda, intercept, landmarks, tolerance, context);

    fit_methods!(<L>(labels: &[L]) -> LogisticModel<L, K::Basis>);

    /// Recomputes the certificate of `model` for these settings, from the data that it was fitted to,
    /// in the same order. That needs no landmarks to be set.
    pub fn verify<L: Label>(
        &self,
        model: &LogisticModel<L, K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let Classes { of_row, .. } = Classes::new(labels, &weights)?.of_model(model.labels())?;
        self.options.verify(&self.kernel, model.expansion(), &rows, &weights, &|rows, scores| {
            let mut slopes = logistic::probabilities(scores);
            let loss = |(i, class): (usize, usize)| {
                let own = slopes[(i, class)];
                slopes[(i, class)] = own - 1.0;
                -own.ln()
            };
            let losses = classes_of(rows, &of_row).into_iter().enumerate().map(loss).collect();
            // Of two classes, only the second has a function.
            (losses, slopes.remove_columns(0, model.labels().len() - scores.ncols()))
        })
    }

    fn fit_rows<L: Label>(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        labels: &[L],
        weights: &[f64],
    ) -> Result<LogisticModel<L, K::Basis>> {
        let Self { kernel, options } = self;
        let Classes { labels, of_row } = Classes::new(labels, weights)?;
        let frame = options.frame(kernel, rows, weights)?;
        let (coefficients, report) =
            options.fit(&*frame.gram()?, weights, &|posed| solve(posed, &of_row, options))?;
        LogisticModel::from_parts(labels, frame.expansion(coefficients)?, report)
    }
}

fn classes_of(rows: &[usize], class_of_row: &[Option<usize>]) -> Vec<usize> {
    rows.iter().filter_map(|&row| class_of_row[row]).collect()
}

fn solve(
    posed: Posed<'_>,
    class_of_row: &[Option<usize>],
    options: &Penalised,
) -> Result<Solution> {
    let Posed { rows, weights, gram, span } = posed;
    let (lambda, intercept, tolerance) = (options.lambda, options.intercept, options.tolerance());
    let classes = &classes_of(rows, class_of_row);
    let problem = Problem { classes, weights, lambda, intercept, tolerance };
    match span {
        None => logistic::solve(gram, &problem, &options.context),
        Some(span) => logistic::solve_in_span(span, gram, &problem, &options.context),
    }
}
