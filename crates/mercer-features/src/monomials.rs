//! The monomials of one degree, made from those of the degree below with one product each.

use std::ops::Range;

use mercer_core::{Result, Scalar, require};

use crate::count::binomial;

/// The highest degree of a polynomial or series map. Up to it, no weight leaves the range of `f64`
/// while it still matters.
pub const MAX_DEGREE: u16 = 1000;

/// The number of monomials of exactly this degree in `variables` variables. Adding a variable that
/// stands for 1 counts those of at most this degree.
pub(crate) fn count(variables: u128, degree: u16) -> Result<usize> {
    require::that("degree", degree, degree <= MAX_DEGREE, &format!("at most {MAX_DEGREE}"))?;
    binomial((variables + u128::from(degree)).saturating_sub(1), degree)
}

/// The monomials of one degree in dictionary order: x₁², x₁x₂, x₁x₃, x₂², …
pub(crate) struct Monomials<S> {
    pub(crate) values: Vec<S>,
    runs: Vec<Run>,
}

/// Neighbouring monomials that begin with the same power of the same variable.
struct Run {
    variable: usize,
    power: u16,
    positions: Range<usize>,
}

impl<S: Scalar> Monomials<S> {
    /// The one monomial of degree 0, which any variable may go in front of.
    pub(crate) fn constant(value: S) -> Self {
        let run = Run { variable: usize::MAX, power: 0, positions: 0..1 };
        Self { values: vec![value], runs: vec![run] }
    }

    /// The next degree, plain.
    pub(crate) fn times(&self, x: &[S]) -> Self {
        self.raise(0..x.len(), true, |k, _| x[k].clone())
    }

    /// The next degree with no variable repeated, and none before `first`.
    pub(crate) fn times_distinct(&self, x: &[S], first: usize) -> Self {
        self.raise(first..x.len(), false, |k, _| x[k].clone())
    }

    /// The next degree, where the factor that brings xₖ to the power m is xₖ √(gain/m).
    ///
    /// So the monomial Π xₖ^mₖ is weighted by √(Π gains / Π mₖ!), and by the multinomial theorem the
    /// inner product of two such sets of degree n is (x·z)ⁿ Π gains / n!.
    pub(crate) fn times_weighted(&self, x: &[S], gain: S) -> Self {
        let highest = self.runs.first().map_or(0, |run| run.power);
        let weight = |below: u16| (gain.clone() / S::constant(f64::from(below + 1))).sqrt();
        let weights: Vec<S> = (0..=highest).map(weight).collect();
        self.raise(0..x.len(), true, |k, below| weights[usize::from(below)].clone() * x[k].clone())
    }

    /// Puts `factor(variable, its power so far)` in front of each monomial that has no earlier
    /// variable.
    fn raise(
        &self,
        variables: Range<usize>,
        may_repeat: bool,
        factor: impl Fn(usize, u16) -> S,
    ) -> Self {
        let (mut values, mut runs) = (Vec::new(), Vec::new());
        let mut later = self.runs.as_slice();
        for variable in variables {
            let own;
            (own, later) = later.split_at(later.partition_point(|run| run.variable <= variable));
            let with =
                own.iter().filter(|_| may_repeat).map(|run| (run.power, run.positions.clone()));
            let without = later.first().map(|run| (0, run.positions.start..self.values.len()));
            for (power, parents) in with.chain(without) {
                let (factor, start) = (factor(variable, power), values.len());
                values
                    .extend(self.values[parents].iter().map(|rest| factor.clone() * rest.clone()));
                runs.push(Run { variable, power: power + 1, positions: start..values.len() });
            }
        }
        Self { values, runs }
    }
}

/// `first` and the `degree` sets after it, in one list. `next` is told the degree that it makes.
pub(crate) fn up_to<S: Scalar>(
    degree: usize,
    first: S,
    next: impl Fn(&Monomials<S>, usize) -> Monomials<S>,
) -> Vec<S> {
    let (mut features, mut monomials) = (Vec::new(), Monomials::constant(first));
    for n in 1..=degree {
        let higher = next(&monomials, n);
        features.append(&mut monomials.values);
        monomials = higher;
    }
    features.append(&mut monomials.values);
    features
}
