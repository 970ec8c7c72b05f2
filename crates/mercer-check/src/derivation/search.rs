//! The search for a point that meets some conditions and breaks one of some others.
//!
//! Floats only suggest points. A point counts once exact or interval arithmetic confirms it.

use std::collections::BTreeMap;

use mercer_symbolic::rational::{self, ratio};
use mercer_symbolic::{Budget, Condition, Exact, Program, Rational, Signs, Symbol, Value};
use num_traits::{One, Signed, Zero};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// How hard to look.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// A few small points, before a proof is tried.
    Glance,
    Full,
}

pub(crate) struct Search {
    /// The hypotheses, then the goals, then whatever else needs a value.
    program: Program,
    hypotheses: Vec<Signs>,
    goals: Vec<Signs>,
    /// The signs that each symbol is plainly told to have.
    allowed: Vec<Signs>,
    /// The hypotheses that are equations, and the positions of their symbols in a point.
    equations: (Program, Vec<usize>),
    /// Values at and around the numbers in the text, where cases tend to change.
    landmarks: Vec<Rational>,
}

type Point = Vec<Rational>;

impl Effort {
    pub fn budget(self) -> Budget {
        Budget::new(if self == Self::Glance { 60_000 } else { 1_200_000 })
    }

    pub fn instances(self, all: usize) -> usize {
        if self == Self::Glance { 2 } else { all }
    }
}

impl Search {
    pub fn new(hypotheses: &[Condition], goals: &[Condition], others: &[Exact]) -> Self {
        let values: Vec<Exact> =
            hypotheses.iter().chain(goals).map(|c| &c.value).chain(others).cloned().collect();
        let program = Program::new(&values);
        let equations =
            hypotheses.iter().filter(|h| h.signs == Signs::ZERO).map(|h| h.value.clone());
        let equations = Program::new(&equations.collect::<Vec<_>>());
        let positions = equations
            .symbols()
            .iter()
            .filter_map(|s| program.symbols().binary_search(s).ok())
            .collect();
        let signs = |conditions: &[Condition]| conditions.iter().map(|c| c.signs).collect();
        let allowed = |symbol: &Symbol| {
            let own = hypotheses.iter().filter(|h| h.value.symbol() == Some(symbol));
            own.fold(Signs::ANY, |signs, h| signs & h.signs)
        };
        Self {
            allowed: program.symbols().iter().map(allowed).collect(),
            landmarks: landmarks(&program),
            program,
            hypotheses: signs(hypotheses),
            goals: signs(goals),
            equations: (equations, positions),
        }
    }

    pub fn find(&self, effort: Effort, budget: &Budget) -> Option<BTreeMap<Symbol, Rational>> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let point = self
            .sample(effort, &mut rng, budget)
            .or_else(|| (effort == Effort::Full).then(|| self.descend(&mut rng, budget))?)?;
        Some(self.program.symbols().iter().cloned().zip(self.simplest(point)).collect())
    }

    fn sample(&self, effort: Effort, rng: &mut ChaCha8Rng, budget: &Budget) -> Option<Point> {
        // Rounding can hide a tiny difference, so some points are confirmed with no hint of one.
        let (trials, mut blind) = if effort == Effort::Glance { (24, 8) } else { (1200, 80) };
        let mut is_first = effort == Effort::Full;
        for trial in 0..if self.program.symbols().is_empty() { 1 } else { trials } {
            budget.spend(1 + self.program.size() / 24 + self.program.symbols().len() / 2).ok()?;
            let mut point = self.candidate(trial, rng);
            if !self.equations.1.is_empty() && (trial < 24 || trial % 8 == 0) {
                point = self.solve_equations(point.clone(), rng, budget).unwrap_or(point);
            }
            let (shortfall, margin) =
                self.margins(&point.iter().map(rational::to_f64).collect::<Vec<_>>());
            let is_blind = !(margin < -1e-12);
            if shortfall > 1e-9 || (is_blind && (blind == 0 || (margin.abs() > 1e-6 && trial > 4)))
            {
                continue;
            }
            blind -= usize::from(is_blind);
            let is_generic = is_first && (trial % 6 == 4 || point.is_empty());
            is_first &= !is_generic;
            if self.confirms(&point, if is_generic { 8 * Value::BITS } else { Value::BITS }, budget)
            {
                return Some(point);
            }
        }
        None
    }

    fn candidate(&self, trial: usize, rng: &mut ChaCha8Rng) -> Point {
        const SMALL: [(i64, i64); 12] = [
            (0, 1),
            (1, 1),
            (2, 1),
            (-1, 1),
            (1, 2),
            (3, 1),
            (-2, 1),
            (-1, 2),
            (4, 1),
            (1, 4),
            (3, 5),
            (4, 5),
        ];
        let scale = ratio(10, 1).pow(rng.random_range(-4..=4));
        let mut entry = || match (trial, trial % 6) {
            (0, _) => Rational::one(),
            (1, _) => Rational::zero(),
            (_, 0) => ratio(rng.random_range(-1..=1), 1),
            (_, 1) => ratio(rng.random_range(1..20), 20),
            (_, 2) => SMALL.choose(rng).map(|&(p, q)| ratio(p, q)).unwrap_or_default(),
            (_, 3) if rng.random_bool(0.7) => {
                self.landmarks.choose(rng).cloned().unwrap_or_default()
            }
            (_, 3 | 4) => ratio(rng.random_range(if trial % 12 < 6 { 1 } else { -40 }..=40), 10),
            _ if rng.random_bool(0.5) => rational::mul(&scale, &ratio(rng.random_range(-9..=9), 1)),
            _ => ratio(rng.random_range(1..=9), 1),
        };
        let fitting = |&allowed: &Signs| {
            let value = entry();
            let choices = [value.clone(), -&value, ratio(1, 1), ratio(-1, 1)];
            choices.into_iter().find(|choice| Signs::of(choice).within(allowed)).unwrap_or_default()
        };
        self.allowed.iter().map(fitting).collect()
    }

    /// How far the hypotheses are from holding, and how far the goals are from failing.
    fn margins(&self, point: &[f64]) -> (f64, f64) {
        let values = self.program.estimate(point);
        let (hypotheses, goals) = values.split_at(self.hypotheses.len());
        let margin = |(&value, &signs): (&f64, &Signs)| match signs {
            Signs::NONE if value.is_finite() => -1.0,
            Signs::ANY => 0.0 * value,
            Signs::ZERO => -value.abs(),
            Signs::NON_ZERO => value.abs(),
            _ if signs.within(Signs::NON_NEGATIVE) => value,
            _ => -value,
        };
        let shortfall = hypotheses
            .iter()
            .zip(&self.hypotheses)
            .map(margin)
            .map(|m| if m.is_nan() { 1.0 } else { (-m).max(0.0) });
        (shortfall.sum(), goals.iter().zip(&self.goals).map(margin).fold(f64::INFINITY, f64::min))
    }

    fn confirms(&self, point: &[Rational], bits: u64, budget: &Budget) -> bool {
        let values = self.program.enclose(
            &Vec::from_iter(point.iter().cloned().map(Value::from)),
            bits,
            budget,
        );
        let Some(signs) =
            values.iter().map(|value| value.as_ref().map(Value::signs)).collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        let (hypotheses, goals) = signs.split_at(self.hypotheses.len());
        hypotheses.iter().zip(&self.hypotheses).all(|(signs, allowed)| signs.within(*allowed))
            && goals.iter().zip(&self.goals).any(|(signs, allowed)| signs.within(!*allowed))
    }

    /// One exact step of the secant method, moving the entries of one unknown first. It lands on
    /// the equations if they are linear in what it moves.
    fn solve_equations(
        &self,
        mut point: Point,
        rng: &mut ChaCha8Rng,
        budget: &Budget,
    ) -> Option<Point> {
        let (program, positions) = &self.equations;
        let residuals = |point: &Point| -> Option<Vec<Rational>> {
            let own: Vec<Value> = positions.iter().map(|&at| point[at].clone().into()).collect();
            program
                .enclose(&own, 64, budget)
                .iter()
                .map(|value| value.as_ref()?.exact().cloned())
                .collect()
        };
        let owner =
            |at: usize| self.program.symbols()[at].to_string().split('[').next().map(String::from);
        let (first, mut order) = (owner(*positions.choose(rng)?), positions.clone());
        order.shuffle(rng);
        order.sort_by_cached_key(|&at| owner(at) != first);
        let start = residuals(&point)?;
        // Each pivot is a combination of moves, and the change that it makes, led by a 1.
        let (mut left, mut pivots) = (start.clone(), Vec::<(usize, Point, Point)>::new());
        let base = point.clone();
        let subtract = |from: &mut Point, times: &Rational, other: &Point| {
            from.iter_mut()
                .zip(other)
                .for_each(|(a, b)| *a = rational::add(a, &-rational::mul(times, b)));
        };
        for at in order {
            if left.iter().all(Rational::is_zero) {
                break;
            }
            budget.spend((1 + pivots.len()) * (start.len() + base.len())).ok()?;
            let (mut moved, mut step) = (base.clone(), vec![Rational::zero(); base.len()]);
            (moved[at], step[at]) = (&base[at] + Rational::one(), Rational::one());
            let Some(mut change) = residuals(&moved) else { continue };
            subtract(&mut change, &Rational::one(), &start);
            for (row, pivot_change, pivot_step) in &pivots {
                let times = change[*row].clone();
                subtract(&mut change, &times, pivot_change);
                subtract(&mut step, &times, pivot_step);
            }
            let Some(row) = change.iter().position(|c| !c.is_zero()) else { continue };
            let (scale, times) = (change[row].recip(), left[row].clone());
            change.iter_mut().chain(&mut step).for_each(|c| *c = rational::mul(c, &scale));
            subtract(&mut left, &times, &change);
            subtract(&mut point, &times, &step);
            pivots.push((row, change, step));
        }
        residuals(&point)?.iter().all(Rational::is_zero).then_some(point)
    }

    /// Walks downhill at random on the goal's margin, for violations in narrow regions.
    fn descend(&self, rng: &mut ChaCha8Rng, budget: &Budget) -> Option<Point> {
        for restart in (2..14).filter(|_| !self.program.symbols().is_empty()) {
            let mut point: Vec<f64> =
                self.candidate(restart, rng).iter().map(rational::to_f64).collect();
            let (mut best, mut stride) = (self.margins(&point), 0.5);
            budget.spend(20 + 12 * self.program.size()).ok()?;
            for _ in 0..400 {
                let next: Vec<f64> = point
                    .iter()
                    .map(|v| v + stride * (1.0 + v.abs()) * rng.random_range(-1.0..1.0))
                    .collect();
                let score = self.margins(&next);
                if score < best {
                    (point, best, stride) = (next, score, (2.0 * stride).min(1.0));
                } else {
                    stride *= 0.9;
                }
            }
            for digits in
                [0, 1, 2, 3, 5, 8, 14].into_iter().filter(|_| best.0 == 0.0 && best.1 < 1e-9)
            {
                let rounded: Option<Point> =
                    point.iter().map(|v| rational::parse(&format!("{v:.digits$}"))).collect();
                if let Some(point) =
                    rounded.filter(|point| self.confirms(point, Value::BITS, budget))
                {
                    return Some(point);
                }
            }
        }
        None
    }

    /// Makes each entry in turn as plain as it can be with the point still a witness.
    fn simplest(&self, mut point: Point) -> Point {
        let budget = Budget::new(150_000);
        for at in (0..point.len()).rev() {
            for plain in [
                ratio(0, 1),
                ratio(1, 1),
                ratio(-1, 1),
                ratio(2, 1),
                ratio(1, 2),
                point[at].round(),
            ] {
                if point[at] == plain || budget.spend(self.program.size()).is_err() {
                    break;
                }
                let old = std::mem::replace(&mut point[at], plain);
                if self.confirms(&point, Value::BITS, &budget) {
                    break;
                }
                point[at] = old;
            }
        }
        point
    }
}

fn landmarks(program: &Program) -> Vec<Rational> {
    let mut numbers: Vec<Rational> = program
        .numbers()
        .filter(|n| !n.is_zero() && rational::bits(n) < 1000)
        .map(Signed::abs)
        .take(200)
        .collect();
    numbers.extend([Rational::zero(), Rational::one()]);
    numbers.sort();
    numbers.dedup();
    let middles = numbers.windows(2).map(|pair| (&pair[0] + &pair[1]) / ratio(2, 1));
    let around = |n: &Rational| {
        [
            n.clone(),
            n + Rational::one(),
            n * ratio(2, 1),
            n * ratio(999, 1000),
            n * ratio(1001, 1000),
            n.recip(),
            n * n,
        ]
    };
    numbers[1..].iter().flat_map(around).chain(middles).flat_map(|n| [-&n, n]).collect()
}
