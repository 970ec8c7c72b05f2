//! Novelty detection: the solver's problem with targets 0, 0 ≤ β ≤ weight, and β summing to ν of the
//! total weight.

use mercer_core::{Gram, Report, Result, require};
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_solvers::svm::{Problem, Solution};

use super::options::{
    Options, check_nu, note_if_indefinite, option_setters, scattered, score_unit, typical_diagonal,
};
use super::regressor::solve_on_rows;
use crate::penalised::fitted_accessors;
use crate::{Coefficients, Expansion, input};

/// The one-class SVM (Schölkopf and others, 2001): a function that is positive on all but a share ν
/// of the data, and negative away from it.
#[derive(Clone, Debug)]
pub struct OneClassSvm<K> {
    kernel: K,
    nu: f64,
    options: Options,
}

/// What [`OneClassSvm`] fits.
#[derive(Clone, Debug)]
pub struct OneClassModel<B = Vectors> {
    expansion: Expansion<B>,
    training: OneClassTraining,
    report: Report,
}

/// The problem that a [`OneClassModel`] solves, which [`verify`](OneClassModel::verify) holds it to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OneClassTraining {
    /// ν.
    pub nu: f64,
    /// The largest violation that was accepted.
    pub tolerance: f64,
}

impl<K: Domain> OneClassSvm<K> {
    /// With ν = 0.5.
    pub fn new(kernel: K) -> Self {
        Self { kernel, nu: 0.5, options: Options::default() }
    }

    /// At most this share of the training rows are outliers, and at least this share are support vectors.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { nu, ..self }
    }

    option_setters!(OneClassModel<B>);

    /// Fits to the rows of `x`.
    pub fn fit(&self, x: &(impl Data<K::Basis> + ?Sized)) -> Result<OneClassModel<K::Basis>> {
        self.fit_rows(&x.rows()?, None)
    }

    /// Fits with a [weight](input::weights) for each row.
    pub fn fit_weighted(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        weights: &[f64],
    ) -> Result<OneClassModel<K::Basis>> {
        self.fit_rows(&x.rows()?, Some(weights))
    }

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: Option<&[f64]>,
    ) -> Result<OneClassModel<K::Basis>> {
        let Self { kernel, nu, options } = self;
        let weights = input::weights(weights, K::Basis::count(rows))?;
        let (coefficients, training, mut report) =
            options.fit(&*kernel.gram(rows, &options.context)?, &weights, None, |gram| {
                solve(gram, &weights, check_nu(*nu)?, options)
            })?;
        note_if_indefinite(&mut report, kernel.kernel_properties());
        OneClassModel::from_parts(
            Expansion::fitted(kernel, rows, coefficients, &options.context)?,
            training,
            report,
        )
    }
}

impl<B: Basis> OneClassModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(
        expansion: Expansion<B>,
        training: OneClassTraining,
        report: Report,
    ) -> Result<Self> {
        expansion.require_outputs(1)?;
        check_nu(training.nu)?;
        require::positive("tolerance", training.tolerance)?;
        Ok(Self { expansion, training, report })
    }

    /// Whether each row of `x` is like the training data: whether its score is positive.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<bool>> {
        Ok(self.scores(x)?.into_iter().map(|score| score > 0.0).collect())
    }

    /// f(z) for each row z of `x`.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.expansion.scores(x)?.data.into())
    }

    /// The problem that was solved.
    pub fn training(&self) -> &OneClassTraining {
        &self.training
    }

    fitted_accessors!();
}

fn solve(
    gram: &dyn Gram,
    weights: &[f64],
    nu: f64,
    options: &Options,
) -> Result<(Coefficients, OneClassTraining, Report)> {
    let rows = input::weighted_rows(weights);
    let (bounds, zeros) =
        (Vec::from_iter(rows.iter().map(|&row| weights[row])), vec![0.0; rows.len()]);
    let sum = nu * bounds.iter().sum::<f64>();
    let mut problem = Problem::new(zeros.clone(), zeros, bounds);
    problem.fill_to(sum, &scattered(rows.len()));
    if let Some(guess) = options.guess(0) {
        problem.start_near(|i| guess(rows[i]));
    }
    let (mut settings, size) = (options.settings()?, sum * typical_diagonal(gram, &rows)?);
    settings.tolerance *= score_unit(size);
    let Solution { coefficients, intercepts, report, .. } =
        solve_on_rows(gram, &rows, &problem, &settings, &options.context)?;
    let training = OneClassTraining { nu, tolerance: settings.tolerance };
    // Rows on the boundary score 0 give or take the gap. Raising f by that much keeps them inside,
    // so that no more than a share ν are ever outliers.
    let slack = (report.gap + 64.0 * f64::EPSILON * size).min(settings.tolerance);
    Ok((
        Coefficients::single(rows.into_iter().zip(coefficients), intercepts[0] + slack),
        training,
        report,
    ))
}
