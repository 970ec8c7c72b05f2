//! Kernel logistic regression:
//!
//! > minimise Σ wᵢ (ln Σ_c exp f_c(xᵢ) − f_yᵢ(xᵢ)) + λ Σ_c ‖f_c‖²,
//!
//! with a function f_c for each class. Two classes share one, the log-odds of the second, and the
//! first scores 0. Intercepts are not penalised. Each step of Newton's method is found by
//! conjugate gradients, over all functions ([`solve`]) or a span of landmarks ([`solve_in_span`]).

mod space;

use std::collections::BTreeSet;

use mercer_core::{Context, DMatrix, Ending, Error, Gram, Report, Result, require};
use mercer_simd::{Stored, threads};

use self::space::{AllFunctions, InSpan, Space};
use crate::landmark::Span;
use crate::linalg::{Norm, Operator, Stop, conjugate_gradients};
use crate::ridge::{Solution, check_weights, in_unit_of_weights};

/// The most that rounding may move the log-odds. Past it, a small gap is luck.
const BLUR: f64 = 1e-3;

/// A classification problem.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// The class of each row, counted from 0. Each class needs a row of positive weight.
    pub classes: &'a [usize],
    /// A weight for each row.
    pub weights: &'a [f64],
    /// The penalty λ, above zero.
    pub lambda: f64,
    /// Whether the functions have unpenalised constant terms.
    pub intercept: bool,
    /// The square of this bounds the share of the objective that another step could remove.
    pub tolerance: f64,
}

/// Solves `problem` exactly. The coefficients belong to the rows of the symmetric matrix `gram`.
pub fn solve(gram: &dyn Gram, problem: &Problem, ctx: &Context) -> Result<Solution> {
    let outputs = problem.outputs(gram.nrows())?;
    problem.in_own_unit(gram, ctx, |problem| {
        // A product by way of a few features is quicker than reading the matrix.
        let is_factored = gram.features(gram.nrows() / 2).is_some();
        let stored = if is_factored { None } else { Stored::if_quicker(gram, ctx)? };
        let space = AllFunctions::new(Stored::or(&stored, gram), problem, outputs, ctx)?;
        newton(&space, problem, outputs, ctx)
    })
}

/// Solves `problem` in a [span](crate::landmark). The coefficients belong to its landmarks.
pub fn solve_in_span(
    span: &Span,
    cross: &dyn Gram,
    problem: &Problem,
    ctx: &Context,
) -> Result<Solution> {
    let outputs = problem.outputs(cross.nrows())?;
    problem.in_own_unit(cross, ctx, |problem| {
        newton(&InSpan::new(span, cross, problem, outputs, ctx)?, problem, outputs, ctx)
    })
}

/// The probability of each class, a row for each row of `scores`.
pub fn probabilities(scores: &DMatrix<f64>) -> DMatrix<f64> {
    let (leaders, mut odds) = odds_against_leader(scores);
    leaders.iter().enumerate().for_each(|(i, &(class, _))| odds[(i, class)] = 1.0);
    let totals = odds.column_sum();
    odds.column_iter_mut().for_each(|mut odds| odds.component_div_assign(&totals));
    odds
}

fn newton(space: &dyn Space, problem: &Problem, outputs: usize, ctx: &Context) -> Result<Solution> {
    const STEPS: u64 = 200;
    let Problem { classes, weights, lambda, tolerance, .. } = *problem;
    let mut point = DMatrix::zeros(space.len(), outputs);
    let mut scores = DMatrix::zeros(classes.len(), outputs);
    let value = |point: &DMatrix<f64>, scores: &DMatrix<f64>| {
        problem.loss(scores) + lambda * point.dot(&space.penalty(point))
    };
    let (mut objective, mut gap, mut steps) = (value(&point, &scores), 1.0, 0);
    let mut kept: Option<(Vec<f64>, Operator)> = None;
    while gap > tolerance && steps < STEPS {
        ctx.progress("solving", gap.log(tolerance))?;
        steps += 1;
        let all = probabilities(&scores);
        let p = &all.as_slice()[all.len() - scores.len()..];
        let slopes = problem.slopes(&all, outputs);
        let gradient = space.penalty(&point) * (2.0 * lambda)
            + space.sweep(&point, &|first, out| out.copy_from(&slopes.rows(first, out.nrows())))?;

        // One preconditioner serves every class, with each row's mean curvature.
        let spreads = all.map(|p| p * (1.0 - p)).column_sum() / (all.ncols() - 1).max(2) as f64;
        let curvatures: Vec<f64> = spreads.iter().zip(weights).map(|(s, w)| s * w).collect();
        let inverse = match kept.take().filter(|(earlier, _)| are_alike(earlier, &curvatures)) {
            Some(same) => &kept.insert(same).1,
            None => {
                let inverse = space.preconditioner(&curvatures, 2.0 * lambda)?;
                &kept.insert((curvatures, inverse)).1
            }
        };
        let hessian = |direction: &DMatrix<f64>| {
            let bend = space.rough_sweep(direction, &|first, changes| {
                let count = changes.nrows();
                let p = || p.chunks(classes.len()).map(|p| &p[first..][..count]);
                let mut means = vec![0.0; count];
                for (changes, p) in changes.as_slice().chunks(count).zip(p()) {
                    (0..count).for_each(|i| means[i] += p[i] * changes[i]);
                }
                let weights = &weights[first..][..count];
                for (changes, p) in changes.as_mut_slice().chunks_mut(count).zip(p()) {
                    (0..count)
                        .for_each(|i| changes[i] = weights[i] * p[i] * (changes[i] - means[i]));
                }
            })?;
            Ok(bend + space.penalty(direction) * (2.0 * lambda))
        };
        // The classes are coupled, so conjugate gradients see them as one long vector.
        let shaped =
            |v: &DMatrix<f64>| DMatrix::from_column_slice(space.len(), outputs, v.as_slice());
        let flat = |m: DMatrix<f64>| DMatrix::from_vec(m.len(), 1, m.data.into());
        let reduction = gap.clamp(0.02, 0.2);
        let found = conjugate_gradients(
            &|v| hessian(&shaped(v)).map(flat),
            &|v| inverse(&shaped(v)).map(flat),
            &flat(-&gradient),
            Stop { reduction, norm: Norm::Preconditioned, iterations: 500 },
            &|_| ctx.checkpoint(),
        )?;
        let direction = shaped(&found.solution);
        let (promise, change) = (-gradient.dot(&direction), space.scores(&direction)?);
        gap = (promise.abs() / objective).sqrt();

        let moved = |length: f64| (&point + &direction * length, &scores + &change * length);
        let accepted = (0..40).map(|halvings| 0.5f64.powi(halvings)).find_map(|length| {
            let (point, scores) = moved(length);
            let reached = value(&point, &scores);
            // Rounding hides a gain this small, but so close to the minimum a full step is safe.
            let is_better = reached <= objective - 1e-4 * length * promise || gap < 1e-6;
            is_better.then_some((point, scores, reached))
        });
        let Some(next) = accepted else { break };
        (point, scores, objective) = next;
    }
    let duals = problem.slopes(&probabilities(&scores), outputs) / (-2.0 * lambda);
    if !(space.rounding(&point, &duals)? <= BLUR) {
        return Err(Error::Numerical(
            "rounding swamps the scores: raise lambda or scale the features".into(),
        ));
    }
    let report = Report::converged(space.method(), steps, objective, gap);
    if !(gap <= tolerance) {
        return Err(Error::NotConverged(Box::new(Report { ending: Ending::Stalled, ..report })));
    }
    let intercepts = point.row(space.len() - 1).iter().copied().collect();
    Ok(Solution { coefficients: space.coefficients(&point, &duals)?, intercepts, report })
}

/// Whether a preconditioner for the `earlier` curvatures still serves for the `later`.
fn are_alike(earlier: &[f64], later: &[f64]) -> bool {
    let change: f64 = earlier.iter().zip(later).map(|(a, b)| (a - b).abs()).sum();
    change < 0.3 * later.iter().sum::<f64>()
}

impl Problem<'_> {
    /// Checks the problem and gives its number of functions.
    fn outputs(&self, rows: usize) -> Result<usize> {
        require::positive("lambda", self.lambda)?;
        require::positive("tolerance", self.tolerance)?;
        require::one_per_row("labels", self.classes.len(), rows)?;
        check_weights(self.weights, rows)?;
        let weighed = self.classes.iter().zip(self.weights).filter(|&(_, &weight)| weight > 0.0);
        let count = weighed.map(|(class, _)| class).collect::<BTreeSet<_>>().len();
        if count < 2 || self.classes.iter().any(|&class| class >= count) {
            let rule = "logistic regression needs two or more classes, each with a positive weight";
            return Err(Error::Data(rule.into()));
        }
        Ok(if count == 2 { 1 } else { count })
    }

    /// Runs `solve`, which makes many short passes over `gram`, on the same problem with weights near 1.
    fn in_own_unit(
        &self,
        gram: &dyn Gram,
        ctx: &Context,
        solve: impl Fn(&Problem) -> Result<Solution> + Sync,
    ) -> Result<Solution> {
        let (weights, lambda, unit) = in_unit_of_weights(self.weights, self.lambda);
        let work = gram.nrows().saturating_mul(gram.ncols()).saturating_mul(gram.cost());
        let problem = Problem { weights: &weights, lambda, ..*self };
        let mut solution = threads::within(ctx, work, || solve(&problem))?;
        solution.report.objective *= unit;
        Ok(solution)
    }

    /// The slope of each row's loss along each function, given the `probabilities` of every class.
    fn slopes(&self, probabilities: &DMatrix<f64>, outputs: usize) -> DMatrix<f64> {
        let count = probabilities.ncols();
        DMatrix::from_fn(self.classes.len(), outputs, |i, output| {
            let class = count - outputs + output;
            // p − 1, without losing the digits of a confident answer.
            let others = (0..count).filter(|&c| c != class).map(|c| -probabilities[(i, c)]);
            let slope =
                if class == self.classes[i] { others.sum() } else { probabilities[(i, class)] };
            self.weights[i] * slope
        })
    }

    fn loss(&self, scores: &DMatrix<f64>) -> f64 {
        let (leaders, odds) = odds_against_leader(scores);
        let (rest, skipped) = (odds.column_sum(), odds.ncols() - scores.ncols());
        let of_row = |(i, &(_, top)): (usize, &(usize, f64))| {
            let own =
                self.classes[i].checked_sub(skipped).map_or(0.0, |output| scores[(i, output)]);
            self.weights[i] * (top - own + rest[i].ln_1p())
        };
        leaders.iter().enumerate().map(of_row).sum()
    }
}

/// Each row's leading class and its score; and exp(score − that) for every class, but 0 for the leader.
fn odds_against_leader(scores: &DMatrix<f64>) -> (Vec<(usize, f64)>, DMatrix<f64>) {
    let mut odds =
        if scores.ncols() == 1 { scores.clone().insert_column(0, 0.0) } else { scores.clone() };
    let (mut leaders, count) = (vec![(0, f64::NEG_INFINITY); odds.nrows()], odds.nrows().max(1));
    for (class, scores) in odds.as_slice().chunks(count).enumerate() {
        for (leader, &score) in leaders.iter_mut().zip(scores) {
            *leader = if score > leader.1 { (class, score) } else { *leader };
        }
    }
    for (class, scores) in odds.as_mut_slice().chunks_mut(count).enumerate() {
        for (score, &(leader, top)) in scores.iter_mut().zip(&leaders) {
            *score = if class == leader { f64::NEG_INFINITY } else { *score - top };
        }
    }
    mercer_simd::exp(odds.as_mut_slice());
    (leaders, odds)
}
