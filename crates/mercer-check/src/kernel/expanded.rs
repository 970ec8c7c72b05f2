//! Rules that look at a function multiplied out, where terms may make up for each other.

use mercer_core::Scalar;
use mercer_symbolic::{Exact, Expansion, Op, Rational, rational};
use num_traits::{One, Signed, Zero};

use super::rules::Rules;
use super::shape::{Sides, sides};

/// The highest power of a kernel that may multiply an exponential of it.
const MAX_POWER: i32 = 16;

/// c·uᵐ·exp(a·u).
struct SeriesTerm {
    c: Rational,
    m: i32,
    a: Rational,
}

impl Rules {
    pub(super) fn expanded(&self, value: &Exact) -> Option<()> {
        self.attempt(|| self.by_coefficients(value))
            .or_else(|| self.attempt(|| self.by_series(value)))
    }

    fn by_coefficients(&self, value: &Exact) -> Option<()> {
        for group in self.separate(value)? {
            let shared = self.product(&group.shared)?;
            shared.factors.iter().all(|factor| sides(&factor.base) == Sides::Both).then_some(())?;
            self.features(&group, &(shared.scale * self.factors(&shared.factors)?.value()))?;
        }
        self.note(
            value,
            "multiplied out, it is a sum of kernels, each times a sum of terms f(x)·f(z)",
        )
    }

    /// A sum of terms c·uᵐ·exp(a·u) in one kernel u, whose power series has no negative coefficient.
    fn by_series(&self, value: &Exact) -> Option<()> {
        let Expansion { terms, divisors } = self.ring.borrow_mut().expand(value).ok()?;
        let exponent =
            |factor: &Exact| (*factor.op() == Op::Exp).then(|| factor.operands()[0].clone());
        let first = terms
            .iter()
            .flat_map(|(_, factors)| factors)
            .find_map(exponent)
            .filter(|_| divisors.is_empty() && terms.len() > 1)?;
        let u = [first.clone(), -first].into_iter().find(|u| self.kernel(u).is_some())?;
        let number = |value: Exact| self.tidy(&value)?.number().cloned();
        let read = |(c, factors): &(Rational, Vec<Exact>)| {
            let a = number(factors.iter().filter_map(exponent).sum::<Exact>() / u.clone())?;
            let rest: Exact =
                factors.iter().filter(|factor| exponent(factor).is_none()).cloned().product();
            (0..=MAX_POWER).find_map(|m| {
                Some(SeriesTerm {
                    c: c * number(rest.clone() / u.clone().powi(m))?,
                    m,
                    a: a.clone(),
                })
            })
        };
        let terms: Vec<_> = terms.iter().map(read).collect::<Option<_>>()?;
        let is_small = terms.len() <= 64 && terms.iter().all(|term| rational::bits(&term.a) <= 128);
        (is_small && has_no_negative_coefficient(&terms)).then_some(())?;
        self.note(value, &format!("a power series in the kernel {u} with no negative coefficient"))
    }
}

/// Checks the first coefficients one by one. Past them, each term that can be negative must be
/// covered by a share of a positive term that grows at least as fast.
fn has_no_negative_coefficient(terms: &[SeriesTerm]) -> bool {
    let last = MAX_POWER + 8;
    let coefficient = |n: i32| -> Rational {
        let factorial =
            |k: i32| (1..=k).map(|i| rational::ratio(i.into(), 1)).product::<Rational>();
        terms
            .iter()
            .filter(|t| t.m <= n)
            .map(|t| &t.c * t.a.pow(n - t.m) / factorial(n - t.m))
            .sum()
    };
    let (safe, risky): (Vec<_>, Vec<_>) = terms
        .iter()
        .filter(|t| !t.a.is_zero())
        .partition(|t| t.c.is_positive() && t.a.is_positive());
    let mut shares = vec![Rational::one(); safe.len()];
    let is_covered = |term: &SeriesTerm| {
        safe.iter()
            .zip(&mut shares)
            .filter(|(cover, _)| cover.m == term.m && cover.a >= term.a.abs())
            .any(|(cover, share)| {
                let need =
                    term.c.abs() / &cover.c * (term.a.abs() / &cover.a).pow(last + 1 - term.m);
                (need <= *share).then(|| *share -= need).is_some()
            })
    };
    (0..=last).all(|n| !coefficient(n).is_negative()) && risky.into_iter().all(is_covered)
}
