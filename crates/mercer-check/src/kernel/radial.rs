//! Functions of a distance that are kernels although their parts are not.

use mercer_core::Scalar;
use mercer_symbolic::rational::ratio;
use mercer_symbolic::{Condition, Exact, Op, Signs, Symbol};
use num_traits::Zero;

use super::conditional::is_squared_distance;
use super::rules::Rules;
use super::shape::{Factor, Sides, sides};

/// Matérn kernels up to ν = this + ½ are recognised.
const MAX_ORDER: i64 = 6;

impl Rules {
    /// p(r)·exp(−cr), where r² is conditionally negative and p is a combination of the Matérn
    /// polynomials with no negative weight.
    pub(super) fn matern(&self, value: &Exact) -> Option<()> {
        self.spend(value)?;
        let parts = value.parts();
        parts.iter().any(|part| *part.op() == Op::Exp).then_some(())?;
        // Each part that might be r or r², with its r² and which of the two it is.
        let candidate = |part: &&Exact| match (part.op(), part.operands()) {
            (Op::Abs, [a]) => Some((part.id(), a.clone().powi(2), 1)),
            (Op::Power(n), [a]) if *n == ratio(1, 2) => Some((part.id(), a.clone(), 1)),
            (Op::Power(n), _) if *n == ratio(2, 1) => Some((part.id(), (*part).clone(), 2)),
            (Op::Squares(_), _) | (Op::Fold(_), _) => Some((part.id(), (*part).clone(), 2)),
            _ => None,
        };
        let candidates: Vec<_> = parts
            .iter()
            .filter_map(candidate)
            .filter(|(_, square, _)| sides(square) == Sides::Both)
            .take(12)
            .collect();
        let r = Symbol::Real("r".into());
        candidates.iter().find_map(|(_, square, _)| {
            let equal: Vec<_> = candidates
                .iter()
                .filter(|(_, other, _)| self.is_zero(&(other.clone() - square.clone())))
                .collect();
            let profile = value.replace(|part| {
                equal
                    .iter()
                    .find(|each| each.0 == part.id())
                    .map(|each| Exact::from(r.clone()).powi(each.2))
            });
            (sides(&profile) == Sides::Neither).then(|| self.matern_profile(&profile, &r))??;
            self.conditional_with(square, Signs::NON_NEGATIVE)?;
            self.note(
                value,
                "a mixture of Matérn functions, which are completely monotone, of such a function",
            )
        })
    }

    fn matern_profile(&self, profile: &Exact, r: &Symbol) -> Option<()> {
        let distance = Condition { value: r.clone().into(), signs: Signs::NON_NEGATIVE };
        let mut ring = self.prover.assuming(&[distance]).ok()?.ring().ok()?;
        let terms = ring.expand(profile).ok()?.terms;
        let decay = terms.first()?.1.iter().find(|factor| *factor.op() == Op::Exp)?;
        let rate = ring.tidy(&-decay.operands()[0].derivative(r)).ok()?;
        (rate.symbols().is_empty() && self.shows(&rate, Signs::POSITIVE)).then_some(())?;
        let t = rate.clone() * r.clone().into();
        let mut rest = ring.tidy(&(profile.clone() * t.clone().exp())).ok()?;
        let factorial = |n: i64| Exact::from(n).factorial();
        for n in (0..=MAX_ORDER).rev() {
            let slope =
                (0..n).try_fold(rest.clone(), |slope, _| ring.tidy(&slope.derivative(r)).ok())?;
            let weight = ring
                .tidy(&(slope.at(r, &Exact::zero()) / (factorial(n) * rate.clone().powi(n as i32))))
                .ok()?;
            self.shows(&weight, Signs::NON_NEGATIVE).then_some(())?;
            // The reverse Bessel polynomial of degree n.
            let term = |k: i64| {
                factorial(n + k) / (factorial(n - k) * factorial(k) * (1 << k).into())
                    * t.clone().powi((n - k) as i32)
            };
            rest = ring.tidy(&(rest - weight * (0..=n).map(term).sum())).ok()?;
        }
        rest.is_zero().then_some(())
    }

    /// max(0, a − b·r)^p, for a distance r in d dimensions and p ≥ (d + 1)/2.
    pub(super) fn truncated_power(&self, factor: &Factor) -> Option<()> {
        let (Op::Max, [a, b]) = (factor.base.op(), factor.base.operands()) else { return None };
        let terms = self.terms(if a.is_zero() { b } else { b.is_zero().then_some(a)? })?;
        let [term] = terms.iter().filter(|term| !term.factors.is_empty()).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [distance] = term.factors.as_slice() else { return None };
        let dimension = match (distance.base.op(), distance.base.operands()) {
            (Op::Abs, [inner]) if distance.is_plain() && self.is_difference(inner) => 1,
            _ if is_squared_distance(&distance.base)
                && distance.exponent.number() == Some(&ratio(1, 2)) =>
            {
                self.dimension? as i64
            }
            _ => return None,
        };
        let is_steep = self.shows(
            &(factor.exponent.clone() - ratio(dimension + 1, 2).into()),
            Signs::NON_NEGATIVE,
        );
        (is_steep && self.shows(&term.scale, Signs::NEGATIVE)).then_some(())?;
        self.note(
            &factor.value(),
            &format!("Askey's truncated power of a distance in dimension {dimension}"),
        )
    }
}
