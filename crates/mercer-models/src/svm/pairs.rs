//! Classification as one two-class problem for each pair of classes.
//!
//! With labels y = ±1 and β = yα, C-SVC is the solver's problem with targets y and 0 ≤ α ≤ C × weight.
//! ν-SVC has targets 0, 0 ≤ α ≤ weight, and α summing to ν/2 of the total weight in each class.

use std::sync::atomic::{AtomicUsize, Ordering};

use mercer_core::{Certificate, Context, Error, Gram, Report, Result, Term};
use mercer_gram::{RowCache, threads};
use mercer_solvers::svm::{self, Problem, Settings, Solution, Sums};

use super::calibrate::{self, Sigmoid};
use super::options::{Options, score_unit};
use super::start::{scattered, start_from_other_c};
use crate::votes::class_pairs;
use crate::{Coefficients, folds};

/// Pairs whose solutions are held at once. Millions of them take many times the model's memory.
const BATCH: usize = 4096;

/// What margin violations cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Penalty {
    /// C for each unit of hinge loss. Infinity is the hard margin.
    C(f64),
    /// Whatever C leaves at most this share of the rows inside the margin, and at least this share
    /// as support vectors. Where class weights make it infeasible for a pair, they multiply the
    /// C that it stands for without them.
    Nu(f64),
}

/// The largest ν that two classes of these total weights can carry.
fn largest_nu([first, second]: [f64; 2]) -> f64 {
    2.0 * first.min(second) / (first + second)
}

pub(super) fn is_feasible(nu: f64, class_totals: [f64; 2]) -> bool {
    nu <= largest_nu(class_totals) * (1.0 + 1e-12)
}

/// The largest k(x, x) among a few of `rows`, of which there must be some.
fn typical_diagonal(gram: &dyn Gram, rows: &[usize]) -> Result<f64> {
    let mut sample = rows.iter().step_by(rows.len().div_ceil(16));
    sample.try_fold(0.0, |top, &row| Ok(gram.entry(row, row)?.abs().max(top)))
}

/// A classification problem, apart from its kernel and the names of its classes.
pub(crate) struct Task<'a> {
    /// The rows of each class.
    pub members: &'a [Vec<usize>],
    pub weights: &'a [f64],
    /// What the `weights` of each class have been multiplied by.
    pub class_weights: &'a [f64],
    pub penalty: Penalty,
    pub intercept: bool,
    /// The seed of the folds that calibrate probabilities, if they are wanted.
    pub calibration: Option<u64>,
    pub options: &'a Options,
}

/// An output for each of the [`class_pairs`], positive for its later class.
pub(crate) struct Fitted {
    pub coefficients: Coefficients,
    pub sigmoids: Option<Vec<Sigmoid>>,
    pub iterations: Vec<u64>,
    pub report: Report,
}

/// A two-class problem whose first `negatives` rows have y = −1.
pub(super) struct Binary<'a> {
    pub gram: &'a dyn Gram,
    pub weights: Vec<f64>,
    pub negatives: usize,
    pub penalty: Penalty,
    pub intercept: bool,
}

pub(super) struct Separator {
    pub beta: Vec<f64>,
    pub intercept: f64,
    pub report: Report,
}

impl Task<'_> {
    pub fn solve(&self, gram: &dyn Gram) -> Result<Fitted> {
        let work = gram.nrows().saturating_pow(2).saturating_mul(gram.cost());
        RowCache::with(gram, self.members, &self.options.context, |cache| {
            self.solve_pairs(cache, work)
        })
    }

    fn solve_pairs(&self, cache: &RowCache<'_>, work: usize) -> Result<Fitted> {
        let (context, settings) = (&self.options.context, self.options.settings()?);
        let sizes: Vec<usize> = self.members.iter().map(Vec::len).collect();
        let folds = self.calibration.map(|seed| folds::deal(self.members, calibrate::FOLDS, seed));
        let (count, done) = (sizes.len() * sizes.len().saturating_sub(1) / 2, AtomicUsize::new(0));
        let inner = if count == 1 { context.clone() } else { context.quiet() };

        let solve = |(output, (a, b)): (usize, (usize, usize))| {
            let rows = [&self.members[a][..], &self.members[b]].concat();
            let pair_gram = cache.of_groups(&[a, b]);
            let weights = rows.iter().map(|&row| self.weights[row]).collect();
            let mut binary = Binary {
                gram: &*pair_gram,
                weights,
                negatives: sizes[a],
                penalty: self.penalty,
                intercept: self.intercept,
            };
            let class_weights = [self.class_weights[a], self.class_weights[b]];
            let note = binary.settle_nu(class_weights, &settings, &inner)?;
            let guess: Option<Vec<f64>> = self
                .options
                .guess(output)
                .map(|guess| rows.iter().map(|&row| guess(row)).collect());
            let mut separator = binary.solve(guess.as_deref(), &settings, &inner)?;
            separator.report.notes.extend(note);
            let calibrate = |folds: &Vec<Vec<usize>>| {
                calibrate::fit(
                    &binary,
                    &separator,
                    &[&folds[a][..], &folds[b]].concat(),
                    &settings,
                    &inner.quiet(),
                )
            };
            let sigmoid = folds.as_ref().map(calibrate).transpose()?;
            context.progress(
                "solving",
                (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / count as f64,
            )?;
            let mut terms = Term::of_vector(rows.into_iter().zip(separator.beta));
            terms.iter_mut().for_each(|term| term.output = output);
            Ok((output, terms, separator.intercept, sigmoid, separator.report))
        };

        let (mut coefficients, mut sigmoids) = (Coefficients::default(), Vec::new());
        let (mut iterations, mut merged) = (Vec::new(), None);
        let mut pairs = class_pairs(sizes.len()).enumerate();
        while iterations.len() < count {
            let mut batch = Vec::from_iter(pairs.by_ref().take(BATCH));
            // The largest go first, so that no thread is left with one at the end.
            batch.sort_by_key(|&(_, (a, b))| std::cmp::Reverse((sizes[a] + sizes[b]).ilog2()));
            let mut solved = threads::map(context, work, batch, solve)?;
            solved.sort_by_key(|solved| solved.0);
            for (_, terms, intercept, sigmoid, report) in solved {
                coefficients.terms.extend(terms);
                coefficients.intercepts.push(intercept);
                sigmoids.push(sigmoid);
                iterations.push(report.iterations);
                merged = merged.into_iter().chain([report]).reduce(Report::merge);
            }
        }
        let report = merged.ok_or_else(|| Error::Data("a classifier needs two classes".into()))?;
        Ok(Fitted { coefficients, sigmoids: sigmoids.into_iter().collect(), iterations, report })
    }
}

impl Binary<'_> {
    pub fn solve(
        &self,
        guess: Option<&[f64]>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Separator> {
        match self.penalty {
            Penalty::C(c) => self.solve_c(c, guess, settings, context),
            Penalty::Nu(nu) => self.solve_nu(nu, guess, settings, context),
        }
    }

    /// The largest ν that the smaller class can carry.
    pub fn largest_nu(&self) -> f64 {
        largest_nu(self.class_totals())
    }

    fn class_totals(&self) -> [f64; 2] {
        let (negative, positive) = self.weights.split_at(self.negatives);
        [negative.iter().sum(), positive.iter().sum()]
    }

    /// Where only the `class_weights` make ν infeasible, replaces it by the C that it stands for
    /// without them, and says so.
    fn settle_nu(
        &mut self,
        class_weights: [f64; 2],
        settings: &Settings,
        context: &Context,
    ) -> Result<Option<String>> {
        let Penalty::Nu(nu) = self.penalty else { return Ok(None) };
        if is_feasible(nu, self.class_totals()) {
            return Ok(None);
        }
        let unweighted = |(row, weight)| weight / class_weights[usize::from(row >= self.negatives)];
        let weights: Vec<f64> = self.weights.iter().enumerate().map(unweighted).collect();
        let budget = nu * weights.iter().sum::<f64>();
        let Separator { beta, .. } = Self { weights, ..*self }.solve(None, settings, context)?;
        self.penalty = Penalty::C(beta.iter().map(|beta| beta.abs()).sum::<f64>() / budget);
        Ok(Some(format!(
            "the class weights make nu = {nu} infeasible, so they multiply the C that it stands for"
        )))
    }

    pub fn sign(&self, row: usize) -> f64 {
        if row < self.negatives { -1.0 } else { 1.0 }
    }

    /// The problem with targets `margin × y` and α up to `c × weight`.
    fn problem(&self, margin: f64, c: f64) -> Problem {
        let rows = 0..self.weights.len();
        let bounds = || rows.clone().map(|row| self.sign(row) * c * self.weights[row]);
        let targets = rows.clone().map(|row| margin * self.sign(row)).collect();
        Problem::new(
            targets,
            bounds().map(|bound| bound.min(0.0)).collect(),
            bounds().map(|bound| bound.max(0.0)).collect(),
        )
    }

    fn solve_c(
        &self,
        c: f64,
        guess: Option<&[f64]>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Separator> {
        let mut problem = self.problem(1.0, c);
        problem.sums = if self.intercept { Sums::Fixed } else { Sums::Free };
        if let Some(guess) = guess {
            start_from_other_c(&mut problem, guess);
        }
        let Solution { coefficients, intercepts, mut report, .. } =
            svm::solve(self.gram, &problem, settings, context)?;
        if let (f64::INFINITY, Some(certificate)) = (c, &mut report.certificate) {
            // The function is feasible for the hard margin once it is scaled to clear every row.
            certificate.primal /= (1.0 - certificate.kkt_violation).max(f64::EPSILON).powi(2);
        }
        Ok(Separator { beta: coefficients, intercept: intercepts[0], report })
    }

    fn solve_nu(
        &self,
        nu: f64,
        guess: Option<&[f64]>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Separator> {
        if !is_feasible(nu, self.class_totals()) {
            let largest = self.largest_nu();
            let rule = format!(
                "at most {largest:.6}, twice the share of the smaller of two classes (a larger one is infeasible)"
            );
            return Err(Error::Parameter { name: "nu", rule, value: nu.to_string() });
        }
        let (count, half) = (self.weights.len(), nu * self.weights.iter().sum::<f64>() / 2.0);
        let mut problem = self.problem(0.0, 1.0);
        problem.sums = Sums::FixedEachSideOf(self.negatives);
        let (negatives, positives): (Vec<_>, Vec<_>) =
            scattered(count).into_iter().partition(|&row| row < self.negatives);
        problem.fill_to(-half, &negatives);
        problem.fill_to(half, &positives);
        if let Some(guess) = guess {
            let scale = 2.0 * half
                / guess.iter().map(|beta| beta.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
            problem.start_near(|row| scale * guess[row]);
        }
        // Scores are the solution over its margin, so a narrow margin needs a finer solve.
        let size = half * typical_diagonal(self.gram, &Vec::from_iter(0..count))?;
        let (mut fine, mut steps) = (*settings, 0);
        fine.tolerance *= score_unit(size).max(1.0);
        loop {
            let Solution { coefficients, intercepts, mut report, .. } =
                svm::solve(self.gram, &problem, &fine, context)?;
            let margin = (intercepts[0] - intercepts[1]) / 2.0;
            steps += report.iterations;
            if margin > 0.0 && (report.gap <= settings.tolerance * margin || !report.is_converged())
            {
                let rescale = |Certificate { primal, dual, kkt_violation }| Certificate {
                    primal: primal / (margin * margin),
                    dual: dual / (margin * margin),
                    kkt_violation: kkt_violation / margin,
                };
                report.certificate = report.certificate.map(rescale);
                (report.objective, report.gap, report.iterations) =
                    (report.objective / (margin * margin), report.gap / margin, steps);
                let beta = coefficients.into_iter().map(|beta| beta / margin).collect();
                return Ok(Separator {
                    beta,
                    intercept: intercepts[0].midpoint(intercepts[1]) / margin,
                    report,
                });
            }
            fine.tolerance = (0.5 * settings.tolerance * margin)
                .clamp(fine.tolerance * 1e-3, fine.tolerance / 2.0);
            if fine.tolerance < (1e-13 * size).max(f64::MIN_POSITIVE) || !report.is_converged() {
                let cause = format!(
                    "at nu = {nu} the classes overlap so much that no margin is left above rounding; \
                     use a larger nu, or centre and scale the features"
                );
                return Err(Error::Numerical(cause));
            }
            problem.start = coefficients;
            fine.max_iterations = settings.max_iterations.map(|limit| limit.saturating_sub(steps));
        }
    }
}
