//! Support vector regression.
//!
//! ε-SVR is the solver's problem as it stands, with |β| ≤ C × weight. ν-SVR splits β into a positive
//! and a negative part that each sum to ν/2 of their bounds; ε is then half the distance between the
//! two multipliers.

use mercer_core::{Context, Gram, Report, Result, require};
use mercer_gram::{Basis, Data, Domain, RowCache, Vectors};
use mercer_solvers::svm::{self, Problem, Settings, Solution, Sums};

use super::options::{Options, check_nu, note_if_indefinite};
use super::start::start_from_other_c;
use crate::frame::Frame;
use crate::{Coefficients, Expansion, input};

/// Support vector regression: minimises ½‖w‖² + C Σ weight × max(0, |y − f(x)| − ε).
#[derive(Clone, Debug)]
pub struct Svr<K> {
    kernel: K,
    pub(crate) training: SvrTraining,
    options: Options,
}

/// What [`Svr`] fits.
#[derive(Clone, Debug)]
pub struct SvrModel<B = Vectors> {
    expansion: Expansion<B>,
    training: SvrTraining,
    report: Report,
}

/// The problem that an [`SvrModel`] solves, which [`verify`](SvrModel::verify) holds it to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SvrTraining {
    /// C.
    pub c: f64,
    /// ε, as given, or as found for ν-SVR.
    pub epsilon: f64,
    /// ν, for ν-SVR.
    pub nu: Option<f64>,
    /// Whether there is an intercept.
    pub intercept: bool,
    /// The largest violation that was accepted, in the units of the targets.
    pub tolerance: f64,
}

impl<K: Domain> Svr<K> {
    /// ε-SVR with C = 1, ε = 0.1 and an intercept. The tolerance, 0.001, bounds the violation of the
    /// optimality conditions, relative to the spread of the targets.
    pub fn new(kernel: K) -> Self {
        let options = Options::default();
        let training = SvrTraining {
            c: 1.0,
            epsilon: 0.1,
            nu: None,
            intercept: true,
            tolerance: options.tolerance,
        };
        Self { kernel, training, options }
    }

    /// The cost of a unit of error beyond ε. `f64::INFINITY` fails unless f can keep within ε.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { training: SvrTraining { c, ..self.training }, ..self }
    }

    /// The error that costs nothing, in the units of the targets.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { training: SvrTraining { epsilon, nu: None, ..self.training }, ..self }
    }

    /// Makes it ν-SVR, which finds the ε that leaves at most this share of the rows outside the tube.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { training: SvrTraining { nu: Some(nu), ..self.training }, ..self }
    }

    /// Whether f has an unpenalised intercept, as it does by default. ν-SVR needs one.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { training: SvrTraining { intercept, ..self.training }, ..self }
    }

    setters!(landmarks, tolerance, max_iterations, time_limit, warm_start, context);

    fit_methods!((targets: &[f64]) -> SvrModel<K::Basis>);

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &[f64],
        weights: &[f64],
    ) -> Result<SvrModel<K::Basis>> {
        let Self { kernel, training, options } = self;
        input::targets(targets, weights.len())?;
        let unit = spread(&input::pick(targets, &input::weighted_rows(weights)));
        let frame = Frame::new(kernel, rows, weights, training.intercept, &options.context);
        let fit = |gram: &dyn Gram| solve(gram, targets, weights, unit, *training, options);
        let (coefficients, training, mut report) =
            options.fit(&*frame.gram()?, weights, unit, fit)?;
        note_if_indefinite(&mut report, kernel.kernel_properties());
        SvrModel::from_parts(frame.expansion(coefficients)?, training, report)
    }
}

impl<B: Basis> SvrModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(
        expansion: Expansion<B>,
        training: SvrTraining,
        report: Report,
    ) -> Result<Self> {
        expansion.require_outputs(1)?;
        training.check()?;
        Ok(Self { expansion, training, report })
    }

    /// f(z) for each row z of `x`.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.expansion.scores(x)?.data.into())
    }

    /// The problem that was solved.
    pub fn training(&self) -> &SvrTraining {
        &self.training
    }

    fitted_accessors!();
}

impl SvrTraining {
    fn check(&self) -> Result<()> {
        require::that("C", self.c, self.c > 0.0, "positive")?;
        require::non_negative("epsilon", self.epsilon)?;
        require::positive("tolerance", self.tolerance)?;
        if let Some(nu) = self.nu {
            check_nu(nu)?;
            require::finite("C", self.c)?;
            require::that("intercept", self.intercept, self.intercept, "true for ν-SVR")?;
        }
        Ok(())
    }
}

/// The coefficients on the rows of `gram`, with `training` completed by what was found.
fn solve(
    gram: &dyn Gram,
    targets: &[f64],
    weights: &[f64],
    unit: f64,
    mut training: SvrTraining,
    options: &Options,
) -> Result<(Coefficients, SvrTraining, Report)> {
    training.check()?;
    let rows = input::weighted_rows(weights);
    let targets: Vec<f64> = rows.iter().map(|&row| targets[row]).collect();
    let bounds: Vec<f64> = rows.iter().map(|&row| training.c * weights[row]).collect();
    let mut settings = options.settings()?;
    settings.tolerance *= unit;
    training.tolerance = settings.tolerance;

    let guess = options.guess(0).map(|guess| Vec::from_iter(rows.iter().map(|&row| guess(row))));
    let (beta, intercept, mut report) = if let Some(nu) = training.nu {
        let twice = Vec::from_iter((0..rows.len()).chain(0..rows.len()));
        let problem = split_problem(&targets, &bounds, nu, guess.as_deref());
        let Solution { coefficients, intercepts, report, .. } =
            RowCache::with(gram, std::slice::from_ref(&rows), &options.context, |cache| {
                let once = cache.of_groups(&[0]);
                svm::solve(&*once.restrict(&twice, &twice), &problem, &settings, &options.context)
            })?;
        training.epsilon = ((intercepts[0] - intercepts[1]) / 2.0).max(0.0);
        let (positive, negative) = coefficients.split_at(rows.len());
        (
            positive.iter().zip(negative).map(|(a, b)| a + b).collect(),
            intercepts[0].midpoint(intercepts[1]),
            report,
        )
    } else {
        let mut problem =
            Problem::new(targets, bounds.iter().map(|bound| -bound).collect(), bounds);
        (problem.epsilon, problem.sums) =
            (training.epsilon, if training.intercept { Sums::Fixed } else { Sums::Free });
        if let Some(guess) = guess {
            start_from_other_c(&mut problem, &guess);
        }
        let Solution { coefficients, intercepts, report, .. } =
            solve_on_rows(gram, &rows, &problem, &settings, &options.context)?;
        (coefficients, intercepts[0], report)
    };
    let coefficients = Coefficients::single(rows.into_iter().zip(beta), intercept);
    if coefficients.terms.is_empty() {
        let epsilon = training.epsilon;
        report.notes.push(format!("no support vectors: every target is within epsilon = {epsilon} of one constant, which is all the model predicts"));
    }
    Ok((coefficients, training, report))
}

/// Solves `problem` on these `rows` of `gram`, through a cache if that pays.
pub(super) fn solve_on_rows(
    gram: &dyn Gram,
    rows: &[usize],
    problem: &Problem,
    settings: &Settings,
    context: &Context,
) -> Result<Solution> {
    let groups = [rows.to_vec()];
    RowCache::with(gram, &groups, context, |cache| {
        svm::solve(&*cache.of_groups(&[0]), problem, settings, context)
    })
}

/// ν-SVR, starting with the highest targets pulling up and the lowest pulling down.
fn split_problem(targets: &[f64], bounds: &[f64], nu: f64, guess: Option<&[f64]>) -> Problem {
    let (count, zeros) = (targets.len(), vec![0.0; targets.len()]);
    let negated: Vec<f64> = bounds.iter().map(|bound| -bound).collect();
    let mut problem =
        Problem::new(targets.repeat(2), [&zeros[..], &negated].concat(), [bounds, &zeros].concat());
    problem.sums = Sums::FixedEachSideOf(count);
    let half = nu * bounds.iter().sum::<f64>() / 2.0;
    let mut rising = Vec::from_iter(0..count);
    rising.sort_by(|&a, &b| targets[a].total_cmp(&targets[b]));
    problem.fill_to(half, &Vec::from_iter(rising.iter().rev().copied()));
    problem.fill_to(-half, &Vec::from_iter(rising.iter().map(|i| count + i)));
    if let Some(guess) = guess {
        problem.start_near(|i| guess[i % count]);
    }
    problem
}

/// The standard deviation, or what the quartiles imply for it if that is less, so that one wild
/// target does not loosen the fit to the rest. Constant targets count as their own size, or 1.
fn spread(targets: &[f64]) -> f64 {
    let count = targets.len();
    let mut sorted = targets.to_vec();
    let mut quartile = |at: usize| *sorted.select_nth_unstable_by(at, f64::total_cmp).1;
    let from_quartiles = (quartile(3 * count / 4) - quartile(count / 4)) / 1.349;
    let mean = targets.iter().map(|target| (target - targets[0]) / count as f64).sum::<f64>();
    let deviation = targets.iter().fold(0.0, |sum, target| (target - targets[0] - mean).hypot(sum))
        / (count as f64).sqrt();
    let candidates = [from_quartiles.min(deviation), deviation, targets[0].abs()];
    candidates
        .into_iter()
        .find(|&spread| spread > 1e-9 * targets[0].abs() && spread.is_normal())
        .unwrap_or(1.0)
}
