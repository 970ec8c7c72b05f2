//! Novelty detection: the solver's problem with targets 0, 0 ≤ β ≤ weight, and β summing to ν of the
//! total weight.

use mercer_core::{DMatrix, Gram, Report, Result, require};
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_solvers::svm::{Problem, Solution};

use super::options::{Options, check_nu, note_if_indefinite, score_unit};
use super::regressor::solve_on_rows;
use super::start::scattered;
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
    /// With ν = 0.5. The tolerance, 0.001, bounds the violation of the optimality conditions.
    pub fn new(kernel: K) -> Self {
        Self { kernel, nu: 0.5, options: Options::default() }
    }

    /// At most this share of the training rows are outliers, and at least this share are support vectors.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { nu, ..self }
    }

    setters!(landmarks, tolerance, max_iterations, time_limit, warm_start, context);

    fit_methods!(() -> OneClassModel<K::Basis>);

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: &[f64],
    ) -> Result<OneClassModel<K::Basis>> {
        let Self { kernel, nu, options } = self;
        let gram = kernel.gram(rows, &options.context)?;
        let scale = Scale::of(&*gram, weights, check_nu(*nu)?)?;
        let fit = |gram: &dyn Gram| solve(gram, weights, *nu, scale, options);
        let (coefficients, training, mut report) =
            options.fit(&*gram, weights, scale.spread, fit)?;
        note_if_indefinite(&mut report, kernel.kernel_properties());
        let expansion = Expansion::fitted(kernel, rows, coefficients, &options.context)?;
        OneClassModel::from_parts(expansion, training, report)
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

/// What to expect of the scores, judged from a few rows.
#[derive(Clone, Copy)]
struct Scale {
    /// How much they can differ. What all kernel values share moves only the offset.
    spread: f64,
    rounding: f64,
}

impl Scale {
    fn of(gram: &dyn Gram, weights: &[f64], nu: f64) -> Result<Self> {
        let (rows, sum) = (input::weighted_rows(weights), nu * weights.iter().sum::<f64>());
        let few = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(16)));
        let mut values = DMatrix::zeros(few.len(), few.len());
        gram.columns(&few).fill(&few, values.as_mut_slice())?;
        let (size, range) = (values.amax(), values.max() - values.min());
        let spread = sum * if range > 0.0 { range.min(size) } else { size };
        let rounding = 64.0 * f64::EPSILON * sum * size;
        if rounding <= 1e-3 * spread {
            Ok(Self { spread, rounding })
        } else {
            Err(input::swamped())
        }
    }
}

fn solve(
    gram: &dyn Gram,
    weights: &[f64],
    nu: f64,
    scale: Scale,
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
    let mut settings = options.settings()?;
    settings.tolerance = (settings.tolerance * score_unit(scale.spread)).max(scale.rounding);
    let Solution { coefficients, intercepts, report, .. } =
        solve_on_rows(gram, &rows, &problem, &settings, &options.context)?;
    let training = OneClassTraining { nu, tolerance: settings.tolerance };
    // Rows on the boundary score 0 give or take the gap. Raising f by that much keeps them inside,
    // so that no more than a share ν are ever outliers.
    let slack = (report.gap + scale.rounding).min(settings.tolerance);
    Ok((
        Coefficients::single(rows.into_iter().zip(coefficients), intercepts[0] + slack),
        training,
        report,
    ))
}
