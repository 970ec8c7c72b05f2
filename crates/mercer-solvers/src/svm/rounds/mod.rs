//! The outer loop: select, solve a block, update the residuals, shrink.

mod precision;

use mercer_core::{Context, Draft, Ending, Gram, Report, Result, Term};

use super::active::{Active, Extremes, Shelf};
use super::block::Block;
use super::smo::{self, Effort};
use super::{Problem, Settings, pivot, select};

/// SMO steps for each variable of a block before it counts as crawling.
const PATIENCE: u64 = 100;

pub(super) struct Outcome {
    pub coefficients: Vec<f64>,
    pub residuals: Vec<f64>,
    pub report: Report,
}

pub(super) struct Solver<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    context: &'a Context,
    beta: Vec<f64>,
    active: Active,
    shelves: Vec<Shelf>,
    /// The free variables of the last working set, newest first.
    recent: Vec<usize>,
    /// √K[i, i] for each variable that has been in a block.
    norms: Vec<f64>,
    steps: u64,
    round: usize,
    /// The size of the last working set, and how many of its variables moved.
    size: usize,
    moved: usize,
    /// The latest gap among the active variables.
    gap: f64,
    /// The first gap, and the smallest so far.
    gap_range: Option<(f64, f64)>,
    /// The SMO steps that cost as much as pivoting last did, once it has been needed.
    pivoting_cost: Option<u64>,
    singles: Vec<f32>,
    doubles: Vec<f64>,
}

/// The matrix that a stretch of rounds works with.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    gram: &'a dyn Gram,
    /// For a draft, the error of its values, and β as it stood when the residuals were last exact.
    draft: Option<(f64, &'a [f64])>,
}

impl Matrix<'_> {
    /// Independent errors in K add up to about this in a residual.
    fn noise(self, beta: &[f64]) -> f64 {
        self.draft.map_or(0.0, |(error, anchor)| error * mercer_simd::sq_dist(beta, anchor).sqrt())
    }
}

enum Stop {
    /// The gap among the active variables is within the tolerance.
    Closed,
    /// The matrix is not accurate enough to go on with.
    Blurred,
    /// Rounds make no headway.
    Crawling,
    Limit(Ending),
}

impl<'a> Solver<'a> {
    pub fn run(
        gram: &dyn Gram,
        problem: &'a Problem,
        settings: &'a Settings,
        context: &'a Context,
    ) -> Result<Outcome> {
        let mut solver = Self {
            problem,
            settings,
            context,
            beta: problem.start.clone(),
            active: Active::default(),
            shelves: Vec::new(),
            recent: Vec::new(),
            norms: vec![0.0; problem.start.len()],
            steps: 0,
            round: 0,
            size: 0,
            moved: 0,
            gap: 0.0,
            gap_range: None,
            pivoting_cost: None,
            singles: Vec::new(),
            doubles: Vec::new(),
        };
        let draft = if solver.beta.len() > Draft::WORTHWHILE { gram.draft() } else { None };
        let (ending, precision) = match draft {
            Some(draft) if solver.solve_draft(&*draft.gram, draft.error, gram)? => {
                (Ending::Converged, "f32 tiles checked in f64")
            }
            Some(_) => (solver.solve_exactly(gram)?, "f32 tiles finished in f64"),
            None => (solver.solve_exactly(gram)?, "f64 tiles"),
        };
        let pivoting = if solver.pivoting_cost.is_some() { " and pivoting" } else { "" };
        let method = format!("working-set SMO{pivoting} ({precision})");
        let report = Report { ending, ..Report::converged(method, solver.steps, 0.0, solver.gap) };
        Ok(Outcome { coefficients: solver.beta, residuals: solver.active.residuals, report })
    }

    /// Runs rounds on the active variables.
    fn descend(&mut self, matrix: Matrix<'_>) -> Result<Stop> {
        let mut active_columns: Option<Box<dyn Gram>> = None;
        let (mut least_gap, mut idle_rounds) = (f64::INFINITY, 0);
        loop {
            let extremes = self.active.extremes(self.problem.sums);
            self.gap = extremes.iter().map(|extremes| extremes.gap()).fold(0.0, f64::max);
            self.report_progress()?;
            (least_gap, idle_rounds) =
                if self.gap < least_gap { (self.gap, 0) } else { (least_gap, idle_rounds + 1) };
            if self.gap <= self.settings.tolerance {
                return Ok(Stop::Closed);
            } else if let Some(ending) = self.limit_reached() {
                return Ok(Stop::Limit(ending));
            } else if idle_rounds > 1000 + self.beta.len() / 4 {
                return Ok(Stop::Crawling);
            } else if self.gap < 0.1 * matrix.noise(&self.beta) {
                return Ok(Stop::Blurred);
            } else if idle_rounds % 32 == 31 {
                // Where rounding swamps the residuals, the gap only wanders.
                self.check_rounding(1e3)?;
            }

            let size = self.working_set_size();
            let settled = self.active.settled(&extremes);
            let count = settled.iter().filter(|&&settled| settled).count();
            if 6 * count > self.active.len() && self.active.len() > size {
                self.shelves.push(self.active.shrink(&settled, &self.beta));
                active_columns = Some(matrix.gram.columns(&self.active.variables));
            }

            let mut block = self.choose_block(&extremes, size)?;
            let effort = self.solve_block(&mut block, matrix, &extremes)?;
            self.steps += effort.steps;
            let changes = self.accept(&block);
            self.moved = changes.len();
            if matrix.draft.is_some() && !effort.reached_goal {
                return Ok(Stop::Crawling);
            }
            active_columns
                .as_deref()
                .unwrap_or(matrix.gram)
                .combine(&changes, &mut self.active.residuals)?;
            if changes.is_empty() {
                return Ok(Stop::Crawling);
            }
        }
    }

    /// A block costs its size squared, so it starts small. It grows while much of it moves, and to
    /// hold the free variables, among which the last digits are settled.
    fn working_set_size(&mut self) -> usize {
        let affordable = (self.context.memory() / 64).isqrt();
        let busy = (3 * self.moved).min(self.active.len() / 32).clamp(128, 1024);
        let roomy = (2 * self.recent.len()).min(2048);
        self.size = busy.max(roomy).max(self.size).min(affordable).max(32).next_multiple_of(64);
        self.size
    }

    fn choose_block(&mut self, extremes: &[Extremes], size: usize) -> Result<Block> {
        let chosen = if self.active.len() <= size {
            (0..self.active.len()).collect()
        } else {
            let still_active =
                self.recent.iter().filter_map(|i| self.active.variables.binary_search(i).ok());
            let kept: Vec<usize> = still_active.take(size / 2).collect();
            self.round += 1;
            select::working_set(&self.active, extremes, &kept, size, self.round, self.context)?
        };
        Ok(Block::new(self.problem, &self.active, &self.beta, &chosen))
    }

    fn solve_block(
        &mut self,
        block: &mut Block,
        matrix: Matrix<'_>,
        extremes: &[Extremes],
    ) -> Result<Effort> {
        let Settings { tolerance, level, max_iterations, .. } = *self.settings;
        let len = block.len();
        // A block that is only part of the problem is not worth solving much beyond the rest.
        let is_whole = block.positions.iter().flatten().count() == self.active.len();
        let goal = (0.9 * tolerance).max(self.gap * if is_whole { 1e-4 } else { 0.1 });
        let centre = |extremes: &Extremes| {
            Some(extremes.rise.midpoint(extremes.fall)).filter(|centre| centre.is_finite())
        };
        let centres: Vec<f64> =
            extremes.iter().map(|extremes| centre(extremes).unwrap_or(0.0)).collect();
        let allowed = max_iterations.map_or(u64::MAX, |most| most - self.steps);
        let patience = self
            .pivoting_cost
            .unwrap_or(u64::MAX)
            .min(PATIENCE * len as u64)
            .max(len as u64)
            .min(allowed);
        let limits = smo::Limits { goal, max_steps: patience, context: self.context };
        if matrix.draft.is_some() {
            let kernel = block.kernel(matrix.gram, &mut self.singles)?;
            return Ok(smo::solve(level, block, kernel, &centres, self.gap, limits));
        }
        let kernel = block.kernel(matrix.gram, &mut self.doubles)?;
        for (slot, position) in block.positions.iter().enumerate() {
            if let Some(position) = *position {
                self.norms[self.active.variables[position]] =
                    kernel[slot * len + slot].abs().sqrt();
            }
        }
        let effort = smo::solve(level, block, kernel, &centres, self.gap, limits);
        let is_unbounded = |(value, variable): (&f64, &super::problem::Variable)| {
            value.abs() > 1e100 && variable.upper - variable.lower == f64::INFINITY
        };
        if block.beta.iter().zip(&block.variables).any(is_unbounded) {
            return Err(pivot::unbounded());
        }
        if effort.reached_goal || effort.steps == allowed {
            return Ok(effort);
        }
        let (pivoted, work) =
            pivot::solve(block, kernel, (0.9 * tolerance).max(goal * 1e-3), self.context)?;
        self.pivoting_cost = Some(work / (4 * len as u64));
        // β may shrink again, but not a thousandfold.
        self.check_rounding(1e3)?;
        Ok(Effort { steps: (effort.steps + pivoted.steps).min(allowed), ..pivoted })
    }

    /// Takes the block's values into β, and gives the terms that update the residuals.
    fn accept(&mut self, block: &Block) -> Vec<Term> {
        let mut changes = Vec::new();
        self.recent.clear();
        for (slot, position) in block.positions.iter().enumerate() {
            let Some(position) = *position else { continue };
            let (i, value, variable) =
                (self.active.variables[position], block.beta[slot], block.variables[slot]);
            changes.push((i, self.beta[i] - value));
            self.beta[i] = value;
            (self.active.rise_offsets[position], self.active.fall_offsets[position]) =
                variable.offsets(value);
            if variable.is_free(value) {
                self.recent.push(i);
            }
        }
        Term::of_vector(changes)
    }

    fn limit_reached(&self) -> Option<Ending> {
        if self.settings.max_iterations.is_some_and(|most| self.steps >= most) {
            Some(Ending::IterationLimit)
        } else {
            self.settings.is_late().then_some(Ending::TimeLimit)
        }
    }

    /// The gap falls roughly geometrically, so its logarithm measures progress.
    fn report_progress(&mut self) -> Result<()> {
        let (first, least) = self.gap_range.get_or_insert((self.gap, self.gap));
        *least = least.min(self.gap).max(self.settings.tolerance);
        let done = (*first / *least).ln() / (*first / self.settings.tolerance).ln();
        self.context.progress("solving", if done.is_finite() { done } else { 1.0 })
    }
}
