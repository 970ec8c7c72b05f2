//! The data of the problem, and what a single variable may do.

use std::ops::Range;

use mercer_core::{Error, Gram, Result, require};

/// The problem of [this module](super), with a place in each vector for each row of K.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// y.
    pub targets: Vec<f64>,
    /// The least that each variable may be, perhaps −∞.
    pub lower: Vec<f64>,
    /// The most that each variable may be, perhaps ∞.
    pub upper: Vec<f64>,
    /// ε.
    pub epsilon: f64,
    /// Where to start, within the bounds. Fixed sums keep the values that they have here.
    pub start: Vec<f64>,
    /// Which sums are fixed.
    pub sums: Sums,
}

/// The equality constraints of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sums {
    /// None, so there is no intercept.
    Free,
    /// The sum of all variables.
    Fixed,
    /// The sum of the variables before this position, and the sum of the rest: the ν forms.
    FixedEachSideOf(usize),
}

/// One variable's bounds, and the kink that ε puts at zero.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub lower: f64,
    pub upper: f64,
    pub epsilon: f64,
}

impl Problem {
    /// The problem with ε = 0 and Σβ = 0, starting from β = 0.
    pub fn new(targets: Vec<f64>, lower: Vec<f64>, upper: Vec<f64>) -> Self {
        Self {
            start: vec![0.0; targets.len()],
            targets,
            lower,
            upper,
            epsilon: 0.0,
            sums: Sums::Fixed,
        }
    }

    /// Moves the start to a point near `guess` that has the same fixed sums: a warm start.
    pub fn start_near(&mut self, guess: impl Fn(usize) -> f64) {
        for group in self.groups() {
            let sum: f64 = self.start[group.clone()].iter().sum();
            // Shrinking all variables alike keeps their balance, which clipping would not.
            let fit = |i: usize| (guess(i).clamp(self.lower[i], self.upper[i]) / guess(i)).abs();
            let shrink = group.clone().map(fit).filter(|&fit| fit > 0.0).fold(1.0, f64::min);
            for i in group.clone() {
                self.start[i] = (shrink * guess(i)).clamp(self.lower[i], self.upper[i]);
            }
            if self.sums != Sums::Free {
                let (used, unused): (Vec<_>, Vec<_>) = group.partition(|&i| self.start[i] != 0.0);
                self.fill_to(sum, &[used, unused].concat());
            }
        }
    }

    /// Moves the start of each of `variables` in turn, as far as its bound, until they sum to `sum`.
    pub fn fill_to(&mut self, sum: f64, variables: &[usize]) {
        let mut lacking = sum - variables.iter().map(|&i| self.start[i]).sum::<f64>();
        let rounding =
            1e-14 * variables.iter().map(|&i| self.start[i].abs()).sum::<f64>().max(sum.abs());
        for &i in variables {
            if lacking.abs() <= rounding {
                break;
            }
            let moved = (self.start[i] + lacking).clamp(self.lower[i], self.upper[i]);
            // A sum that is whole bounds but for rounding must leave no variable a hair from its bound.
            let moved = [self.lower[i], self.upper[i]]
                .into_iter()
                .find(|bound| (bound - moved).abs() <= rounding)
                .unwrap_or(moved);
            lacking -= moved - self.start[i];
            self.start[i] = moved;
        }
    }

    /// The sets of variables whose sums are fixed; or all of them, if none is.
    pub(super) fn groups(&self) -> Vec<Range<usize>> {
        let count = self.targets.len();
        match self.sums {
            Sums::FixedEachSideOf(split) => vec![0..split, split..count],
            _ => std::iter::once(0..count).collect(),
        }
    }

    #[inline]
    pub(super) fn variable(&self, i: usize) -> Variable {
        Variable { lower: self.lower[i], upper: self.upper[i], epsilon: self.epsilon }
    }

    pub(super) fn check(&self, gram: &dyn Gram) -> Result<()> {
        let count = gram.nrows();
        require::one_per_row("columns in the kernel matrix", gram.ncols(), count)?;
        require::one_per_row("targets", self.targets.len(), count)?;
        require::one_per_row("lower bounds", self.lower.len(), count)?;
        require::one_per_row("upper bounds", self.upper.len(), count)?;
        require::one_per_row("starting values", self.start.len(), count)?;
        require::non_negative("epsilon", self.epsilon)?;
        if let Sums::FixedEachSideOf(split) = self.sums {
            require::that(
                "the split between sums",
                split,
                split <= count,
                "at most the number of rows",
            )?;
        }
        let is_sound = |i: usize| {
            self.targets[i].is_finite()
                && self.start[i].is_finite()
                && (self.lower[i]..=self.upper[i]).contains(&self.start[i])
        };
        match (0..count).find(|&i| !is_sound(i)) {
            Some(i) => Err(Error::Data(format!(
                "variable {i} needs a finite target and a finite start within its bounds"
            ))),
            None => Ok(()),
        }
    }
}

impl Variable {
    /// What to add to the residual to get the rise and the fall at `value`. A move that a bound
    /// forbids gets an infinity that no comparison picks.
    #[inline]
    pub fn offsets(self, value: f64) -> (f64, f64) {
        let rise = if value >= 0.0 { -self.epsilon } else { self.epsilon };
        let fall = if value > 0.0 { -self.epsilon } else { self.epsilon };
        (
            if value < self.upper { rise } else { f64::NEG_INFINITY },
            if value > self.lower { fall } else { f64::INFINITY },
        )
    }

    /// How high `value` can go before it meets a bound or the kink.
    #[inline]
    pub fn ceiling(self, value: f64) -> f64 {
        if value < 0.0 && self.epsilon > 0.0 { self.upper.min(0.0) } else { self.upper }
    }

    /// How low `value` can go before it meets a bound or the kink.
    #[inline]
    pub fn floor(self, value: f64) -> f64 {
        if value > 0.0 && self.epsilon > 0.0 { self.lower.max(0.0) } else { self.lower }
    }

    /// Whether `value` is at neither a bound nor the kink.
    #[inline]
    pub fn is_free(self, value: f64) -> bool {
        let (rise, fall) = self.offsets(value);
        rise == fall
    }
}

/// `value + step`, or `limit` if that is as near as rounding can tell.
#[inline]
pub(super) fn advance(value: f64, step: f64, limit: f64) -> f64 {
    let slack = 4.0 * f64::EPSILON * value.abs().max(step.abs());
    if step.abs() >= (limit - value).abs() - slack { limit } else { value + step }
}
