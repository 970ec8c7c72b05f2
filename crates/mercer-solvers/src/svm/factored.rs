//! A start near the answer for K = XXᵀ with few features, as on landmarks, in time linear in the rows.
//!
//! Each round adds ‖β − centre‖²/2σ to the problem, where the centre is the last round's β. Then β
//! follows from the function w·x + b in closed form, so what is left is smooth in w and b:
//!
//! ```text
//! find w and b with   w = Xᵀβ  and each sum of β as fixed,
//! where               β = the point nearest to centre + σ(y − Xw − b) that the bounds and ε allow
//! ```
//!
//! Newton's method solves that, and σ grows between rounds (compare Yan and Li, 2020).

use std::borrow::Cow;
use std::ops::Range;

use mercer_core::{Context, DMatrix, Gram, Result};
use mercer_simd::{add_scaled, dot, multiversion, threads};

use super::{Problem, Settings, Sums};
use crate::linalg::Symmetric;
use crate::linalg::dense::largest;

const MOST_STEPS: u64 = 200;

/// What σ is multiplied by between rounds.
const GROWTH: f64 = 4.0;

/// A round follows only the rows that are within this many times its violation of moving.
const NEAR: f64 = 6.0;

/// Rows in one task.
const SPAN: usize = 1024;

/// `problem` with its start at the answer, and the steps that took; or `None` if this is not the
/// quicker way, or rounding or the deadline got in the way.
pub(super) fn started(
    gram: &dyn Gram,
    problem: &Problem,
    settings: &Settings,
    context: &Context,
) -> Result<Option<(Problem, u64)>> {
    // With fewer than ten rows to a feature, rounds of SMO are as quick.
    let most = (gram.nrows().saturating_sub(200) / 10).min((context.memory() / 256).isqrt());
    let is_bounded = problem.lower.iter().chain(&problem.upper).all(|bound| bound.is_finite());
    let suits = most > 0 && is_bounded && settings.max_iterations.is_none();
    let Some(x) = suits.then(|| gram.features(most)).flatten() else { return Ok(None) };
    let (mut newton, tolerance) = (Newton::new(&x, problem, context)?, settings.tolerance);
    let reach = x.iter().map(|x| dot(x, x)).fold(0.0, f64::max).sqrt();
    let mut last_change = f64::INFINITY;
    for step in 0..MOST_STEPS {
        let downhill = newton.follow()?;
        let (of_w, of_sums) = downhill.split_at(newton.width);
        // The most by which the errors of w and b differ from those of β.
        let mismatch = reach * (dot(of_w, of_w).sqrt() + reach * largest(of_sums));
        let violation = newton.violation();
        if !mismatch.is_finite() || !newton.sigma.is_normal() || settings.is_late() {
            break;
        } else if violation + mismatch <= tolerance / 2.0 {
            return Ok(Some((newton.conclude(), step)));
        } else if violation > 0.4 * tolerance && last_change.min(mismatch) <= violation {
            newton.centre.clone_from(&newton.beta);
            (newton.sigma, last_change) = (GROWTH * newton.sigma, f64::INFINITY);
            newton.refresh(NEAR * violation)?;
        } else if let Some(change) = newton.step(&downhill)? {
            last_change = change;
        } else {
            break;
        }
    }
    Ok(None)
}

struct Newton<'a> {
    x: &'a [Cow<'a, [f64]>],
    width: usize,
    problem: &'a Problem,
    /// The variables of each fixed sum.
    groups: Vec<Range<usize>>,
    sigma: f64,
    centre: Vec<f64>,
    w: Vec<f64>,
    intercepts: Vec<f64>,
    /// The rows that this round follows.
    live: Vec<usize>,
    /// y − Xw − b: now for the live rows, and for the others as the round began.
    errors: Vec<f64>,
    beta: Vec<f64>,
    /// Xᵀβ.
    expansion: Vec<f64>,
    context: &'a Context,
}

impl<'a> Newton<'a> {
    fn new(x: &'a [Cow<'a, [f64]>], problem: &'a Problem, context: &'a Context) -> Result<Self> {
        let (count, width) = (x.len(), x[0].len());
        let mut newton = Self {
            x,
            width,
            problem,
            groups: if problem.sums == Sums::Free { Vec::new() } else { problem.groups() },
            sigma: 0.0,
            centre: problem.start.clone(),
            w: Vec::new(),
            intercepts: vec![0.0; 2],
            live: Vec::new(),
            errors: Vec::new(),
            beta: vec![0.0; count],
            expansion: vec![0.0; width],
            context,
        };
        newton.set_beta(problem.start.clone())?;
        newton.w = newton.expansion.clone();
        newton.refresh(f64::INFINITY)?;
        // At first a usual error takes a variable across its range.
        let mean = newton.errors.iter().sum::<f64>() / count as f64;
        let spread: f64 = newton.errors.iter().map(|error| (error - mean).abs()).sum();
        let ranges: f64 = problem.upper.iter().zip(&problem.lower).map(|(a, b)| a - b).sum();
        newton.sigma = ranges / spread;
        Ok(newton)
    }

    /// Computes every error afresh, and from now on follows the rows that are `near` to moving.
    fn refresh(&mut self, near: f64) -> Result<()> {
        self.live = Vec::from_iter(0..self.x.len());
        let scores = self.scores(&self.w, &self.intercepts)?;
        self.errors = self.problem.targets.iter().zip(scores).map(|(y, f)| y - f).collect();
        self.live.retain(|&i| {
            let (rise, fall) = self.problem.variable(i).offsets(self.beta[i]);
            self.errors[i] + rise >= -near || self.errors[i] + fall <= near
        });
        Ok(())
    }

    /// Brings β in line with w and b, and gives what the conditions then lack: Xᵀβ − w, and the
    /// excess of each sum.
    fn follow(&mut self) -> Result<Vec<f64>> {
        self.set_beta(self.beta_at(&self.errors, 0.0))?;
        let lacking = self.expansion.iter().zip(&self.w).map(|(sum, w)| sum - w);
        let excess = |group: &Range<usize>| {
            group.clone().map(|i| self.beta[i] - self.problem.start[i]).sum::<f64>()
        };
        Ok(lacking.chain(self.groups.iter().map(excess)).collect())
    }

    /// How far β is from optimal for the true problem, once it is for this round's.
    fn violation(&self) -> f64 {
        let moves = self.beta.iter().zip(&self.centre).map(|(beta, centre)| (beta - centre).abs());
        moves.fold(0.0, f64::max) / self.sigma
    }

    /// Takes a step, and gives the most that the whole of it would change an error by.
    fn step(&mut self, downhill: &[f64]) -> Result<Option<f64>> {
        let Some(hessian) = self.hessian()?.cholesky(&self.context.quiet())? else {
            return Ok(None);
        };
        let right = DMatrix::from_column_slice(downhill.len(), 1, downhill);
        let direction = hessian.solve(&right, self.context)?;
        let (of_w, of_intercepts) = direction.as_slice().split_at(self.width);
        let changes = self.scores(of_w, of_intercepts)?;
        let (at_start, pull) = (-dot(downhill, direction.as_slice()), dot(&self.beta, &changes));
        let derivative = |length: f64| {
            at_start + length * dot(of_w, of_w) + pull
                - dot(&self.beta_at(&changes, length), &changes)
        };
        let length = root(derivative, at_start);
        add_scaled(&mut self.w, length, of_w);
        add_scaled(&mut self.intercepts, length, of_intercepts);
        add_scaled(&mut self.errors, -length, &changes);
        Ok(Some(largest(&changes)))
    }

    /// I + σZᵀZ, where Z has the features and the group of each free variable, and I is for w alone.
    /// Of very many such, a sample gives as good a step.
    fn hessian(&self) -> Result<Symmetric> {
        let (count, size) = (self.x.len(), self.width + self.groups.len());
        let free = self.live.iter().filter(|&&i| self.problem.variable(i).is_free(self.beta[i]));
        let free = Vec::from_iter(free);
        let stride = free.len().div_ceil((8 * size).max(32 * count / size)).max(1);
        let mut rows = Vec::new();
        for i in free.into_iter().step_by(stride) {
            rows.extend(&*self.x[*i]);
            rows.extend(self.groups.iter().map(|group| f64::from(group.contains(i))));
        }
        let rows =
            DMatrix::from_vec(size, rows.len() / size, rows) * (self.sigma * stride as f64).sqrt();
        let mut hessian = Symmetric::zeros(size);
        hessian.add_square(&rows, self.context)?;
        // Where no free variable holds b, any curvature still gives a way down.
        hessian.add_diagonal(|i| if i < self.width { 1.0 } else { 1e-6 * self.sigma });
        Ok(hessian)
    }

    /// β once the errors have fallen by `length × changes`.
    fn beta_at(&self, changes: &[f64], length: f64) -> Vec<f64> {
        let Problem { lower, upper, epsilon, .. } = self.problem;
        let (sigma, kink) = (self.sigma, self.sigma * epsilon);
        let aims = self.centre.iter().zip(self.errors.iter().zip(changes));
        let mut beta = vec![0.0; lower.len()];
        multiversion(
            #[inline(always)]
            || {
                for ((beta, (centre, (error, change))), (&lower, &upper)) in
                    beta.iter_mut().zip(aims).zip(lower.iter().zip(upper))
                {
                    let aim = centre + sigma * (error - length * change);
                    *beta = (aim - aim.min(kink).max(-kink)).min(upper).max(lower);
                }
            },
        );
        beta
    }

    fn set_beta(&mut self, beta: Vec<f64>) -> Result<()> {
        let moved = Vec::from_iter((0..beta.len()).filter(|&i| beta[i] != self.beta[i]));
        let sums =
            threads::map(self.context, self.work(moved.len()), moved.chunks(SPAN), |rows| {
                let mut sum = vec![0.0; self.width];
                rows.iter().for_each(|&i| add_scaled(&mut sum, beta[i] - self.beta[i], &self.x[i]));
                Ok(sum)
            })?;
        sums.iter().for_each(|sum| add_scaled(&mut self.expansion, 1.0, sum));
        self.beta = beta;
        Ok(())
    }

    /// Xw + b for the live rows, and 0 for the others.
    fn scores(&self, w: &[f64], intercepts: &[f64]) -> Result<Vec<f64>> {
        let intercept = |i: &usize| {
            self.groups.iter().position(|group| group.contains(i)).map_or(0.0, |at| intercepts[at])
        };
        let of_rows = |rows: &[usize]| {
            Ok(Vec::from_iter(rows.iter().map(|i| dot(&self.x[*i], w) + intercept(i))))
        };
        let work = self.work(self.live.len());
        let found = threads::map(self.context, work, self.live.chunks(SPAN), of_rows)?;
        let mut scores = vec![0.0; self.x.len()];
        self.live.iter().zip(found.concat()).for_each(|(&i, score)| scores[i] = score);
        Ok(scores)
    }

    /// A pass over rows waits for memory, so it takes longer than its count suggests.
    fn work(&self, rows: usize) -> usize {
        8 * rows * (8 + self.width)
    }

    /// What rounding has left over of each sum goes to the free variables first.
    fn conclude(self) -> Problem {
        let mut started = Problem { start: self.beta, ..self.problem.clone() };
        for group in self.groups {
            let sum = self.problem.start[group.clone()].iter().sum();
            let (free, held): (Vec<_>, Vec<_>) =
                group.partition(|&i| started.variable(i).is_free(started.start[i]));
            started.fill_to(sum, &[free, held].concat());
        }
        started
    }
}

/// A length near which `rising`, which is `at_start` < 0 at 0, reaches 0; or 1 if it is still short.
/// It is nearly linear, so secants find that in a few tries (the Illinois rule).
fn root(rising: impl Fn(f64) -> f64, at_start: f64) -> f64 {
    let ([mut short, mut below], [mut long, mut above]) = ([0.0, at_start], [1.0, rising(1.0)]);
    let mut length = 1.0;
    let mut value = above.max(0.0);
    for _ in 0..40 {
        if !(value.abs() > 0.05 * at_start.abs()) {
            break;
        }
        length = (short * above - long * below) / (above - below);
        value = rising(length);
        if value < 0.0 {
            (short, below, above) = (length, value, above / 2.0);
        } else {
            (long, above, below) = (length, value, below / 2.0);
        }
    }
    length
}
