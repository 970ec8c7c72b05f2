//! Functions of a distance that are kernels although their parts are not.

use mercer_core::Scalar;
use mercer_symbolic::rational::ratio;
use mercer_symbolic::{Condition, Exact, Op, Signs, Symbol};
use num_traits::Zero;

use super::conditional::is_squared_distance;
use super::rules::Rules;
use super::shape::{Factor, Sides, Term, sides};

/// Matérn kernels up to ν = this + ½ are recognised.
const MAX_ORDER: i64 = 6;

/// Wendland kernels with up to twice this many derivatives are recognised.
const MAX_SMOOTHNESS: i64 = 4;

/// How many parts of a formula are tried as its distance.
const MAX_CANDIDATES: usize = 12;

impl Rules {
    /// A function of r that is completely monotone in r², where r² is conditionally negative.
    pub(super) fn completely_monotone(&self, value: &Exact) -> Option<()> {
        self.spend(value)?;
        value.parts().iter().any(|part| *part.op() == Op::Exp).then_some(())?;
        self.in_a_distance([value], |[profile], square| {
            let name = match self.matern(&profile) {
                Some(()) => "a mixture of Matérn functions, which are",
                None => self.secant(&profile).map(|()| "a hyperbolic secant, which is")?,
            };
            self.conditional_with(square, Signs::NON_NEGATIVE)?;
            self.note(value, &format!("{name} completely monotone, of such a function"))
        })
    }

    /// Tries `rule` on each way to write all the `values` in one [`distance`], and on its square.
    fn in_a_distance<const N: usize>(
        &self,
        values: [&Exact; N],
        rule: impl Fn([Exact; N], &Exact) -> Option<()>,
    ) -> Option<()> {
        // Each part that might be r or r², with its r² and which of the two it is.
        let candidate = |part: &Exact| match (part.op(), part.operands()) {
            (Op::Abs, [a]) => Some((part.id(), a.clone().powi(2), 1)),
            (Op::Power(n), [a]) if *n == ratio(1, 2) => Some((part.id(), a.clone(), 1)),
            (Op::Power(n), _) if *n == ratio(2, 1) => Some((part.id(), part.clone(), 2)),
            (Op::Squares(_) | Op::Fold(_), _) => Some((part.id(), part.clone(), 2)),
            _ => None,
        };
        let candidates = values.iter().flat_map(|value| value.parts()).filter_map(candidate);
        let candidates = candidates.filter(|(_, square, _)| sides(square) == Sides::Both);
        let candidates = Vec::from_iter(candidates.take(MAX_CANDIDATES));
        // Inside a fold, what looks like one distance is another on each coordinate.
        let is_radial = |profile: &Exact| {
            let mut folds = profile.parts().into_iter().filter(|it| matches!(it.op(), Op::Fold(_)));
            sides(profile) == Sides::Neither && !folds.any(|it| it.symbols().contains(&distance()))
        };
        candidates.iter().find_map(|(_, square, _)| {
            let is_equal = |other: &Exact| self.is_zero(&(other.clone() - square.clone()));
            let equal = Vec::from_iter(candidates.iter().filter(|(_, other, _)| is_equal(other)));
            let in_r = |part: &Exact| {
                let (.., power) = equal.iter().find(|(id, ..)| *id == part.id())?;
                Some(Exact::from(distance()).powi(*power))
            };
            let profiles = values.map(|value| value.replace(in_r));
            profiles.iter().all(is_radial).then(|| rule(profiles, square))?
        })
    }

    /// p(r)·exp(−cr), where p is a combination of the Matérn polynomials with no negative weight.
    fn matern(&self, profile: &Exact) -> Option<()> {
        let r = &distance();
        let fact = Condition { value: r.clone().into(), signs: Signs::NON_NEGATIVE };
        let mut ring = self.prover.assuming(&[fact]).ok()?.ring().ok()?;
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

    /// w/cosh(cr), which is a product of terms 1/(1 + r²/aₙ).
    fn secant(&self, profile: &Exact) -> Option<()> {
        let constant = |value: Exact| self.tidy(&value).filter(|it| it.symbols().is_empty());
        let mut exponentials = profile.parts().into_iter().filter(|part| *part.op() == Op::Exp);
        exponentials.find_map(|exponential| {
            let r = Exact::from(distance());
            let t = constant(exponential.operands()[0].clone() / r.clone())? * r;
            let weight = constant(profile.clone() * (t.clone().exp() + (-t).exp()))?;
            self.shows(&weight, Signs::NON_NEGATIVE).then_some(())
        })
    }

    /// max(0, a − b·r)^m, for a distance r in d dimensions and m ≥ (d + 1)/2.
    pub(super) fn truncated_power(&self, factor: &Factor) -> Option<()> {
        let (_, dimension) = self.ramp(&factor.base)?;
        self.is_steep(&factor.exponent, dimension).then_some(())?;
        let reason = format!("Askey's truncated power of a distance in dimension {dimension}");
        self.note(&factor.value(), &reason)
    }

    /// p(r)·max(0, a − b·r)^m. If −f′(r)/r is a kernel in two more dimensions then f is one, and
    /// for Wendland's polynomials p a few such steps lead to a truncated power.
    pub(super) fn wendland(&self, polynomial: &Exact, factor: &Factor) -> Option<()> {
        let (r, (line, dimension)) = (distance(), self.ramp(&factor.base)?);
        self.in_a_distance([polynomial, &line], |[mut p, u], _| {
            p.collect(|part| part.symbol() == Some(&r))?;
            // If the ramp is not straight in r, then r is not its distance.
            let fall = self.tidy(&u.derivative(&r)).filter(|it| !it.symbols().contains(&r))?;
            for steps in 1..=MAX_SMOOTHNESS {
                let m = factor.exponent.clone() - (steps - 1).into();
                let slope = p.derivative(&r) * u.clone() + m.clone() * p * fall.clone();
                p = self.tidy(&(-slope / r.clone().into()))?;
                if p.symbols().is_empty() {
                    let is_steep = self.is_steep(&(m - 1.into()), dimension + 2 * steps);
                    return (is_steep && self.shows(&p, Signs::NON_NEGATIVE)).then_some(());
                }
            }
            None
        })?;
        let reason = format!("Wendland's function of a distance in dimension {dimension}");
        self.note(&(polynomial.clone() * factor.value()), &reason)
    }

    /// For max(0, a − b·r) with b > 0: a − b·r, and the dimension in which r is a distance.
    fn ramp(&self, value: &Exact) -> Option<(Exact, i64)> {
        let (Op::Max, [a, b]) = (value.op(), value.operands()) else { return None };
        let line = if a.is_zero() { b } else { b.is_zero().then_some(a)? };
        let terms = self.terms(line)?;
        let varying = Vec::from_iter(terms.iter().filter(|term| !term.factors.is_empty()));
        let [Term { scale, factors }] = varying[..] else { return None };
        let [r @ Factor { base, exponent }] = &factors[..] else { return None };
        let dimension = match (base.op(), base.operands()) {
            (Op::Abs, [inner]) if r.is_plain() && self.is_difference(inner) => 1,
            _ if is_squared_distance(base) && exponent.number() == Some(&ratio(1, 2)) => {
                self.dimension? as i64
            }
            _ => return None,
        };
        self.shows(scale, Signs::NEGATIVE).then(|| (line.clone(), dimension))
    }

    fn is_steep(&self, exponent: &Exact, dimension: i64) -> bool {
        self.shows(&(exponent.clone() - ratio(dimension + 1, 2).into()), Signs::NON_NEGATIVE)
    }
}

/// The r of a profile.
fn distance() -> Symbol {
    Symbol::Real("r".into())
}
