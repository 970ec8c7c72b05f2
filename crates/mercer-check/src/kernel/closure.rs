//! Closure rules for positive semidefinite kernels.
//!
//! The facts behind them are in Berg, Christensen and Ressel, *Harmonic Analysis on Semigroups*,
//! chapter 3.

use mercer_core::Fold;
use mercer_symbolic::{Condition, Exact, Op, Signs};
use num_traits::One;

use super::rules::Rules;
use super::shape::{
    DIAGONAL, Factor, ORIGIN, SWAPPED, Sides, Term, X_AND_ORIGIN, Z_AND_ORIGIN, on, sides,
};

/// Whether it is a function that is a kernel, or its negative.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Plus,
    Minus,
}

impl Sign {
    pub fn value(self) -> Exact {
        Exact::from(if self == Self::Plus { 1 } else { -1 })
    }
}

impl Rules {
    pub(super) fn kernel(&self, value: &Exact) -> Option<()> {
        if self.failed.borrow().contains(&value.id()) {
            return None;
        }
        let proof = self.attempt(|| {
            let terms = self.terms(value)?;
            match terms.as_slice() {
                [term] => self.attempt(|| self.term(term)),
                _ => self.attempt(|| self.sum(value, &terms)),
            }
            .or_else(|| self.attempt(|| self.expanded(value)))
            .or_else(|| self.attempt(|| self.completely_monotone(value)))
            .or_else(|| self.attempt(|| (terms.len() > 1).then(|| self.anchored(value))?))
            .or_else(|| self.attempt(|| self.kernel(&self.divided(value)?)))
        });
        self.failed.borrow_mut().extend(proof.is_none().then(|| value.id()));
        proof
    }

    fn sum(&self, value: &Exact, terms: &[Term]) -> Option<()> {
        let (good, bad): (Vec<_>, Vec<_>) =
            terms.iter().partition(|term| self.attempt(|| self.term(term)).is_some());
        if !bad.is_empty() {
            // What fails alone may pass together, or with one other term, as exp(x·z) − 1 does.
            let rest: Exact = bad.iter().map(|term| term.value()).sum();
            let alone = (bad.len() > 1 && !good.is_empty()).then(|| rest.clone());
            let helped = good
                .iter()
                .take(4)
                .filter(|_| good.len() > 1)
                .map(|term| term.value() + rest.clone());
            alone.into_iter().chain(helped).find_map(|group| self.kernel(&group))?;
        }
        self.note(value, "a sum of kernels")
    }

    /// A constant, times f(x)·f(z), times kernels.
    pub(super) fn term(&self, term: &Term) -> Option<()> {
        let (mixed, own): (Vec<_>, Vec<_>) =
            term.factors.iter().cloned().partition(|factor| sides(&factor.base) == Sides::Both);
        let scale = term.scale.clone() * self.factors(&mixed)?.value();
        let own = Term { scale, factors: own };
        let outer = own.value();
        if own.factors.is_empty() {
            self.shows(&outer, Signs::NON_NEGATIVE).then_some(())?;
        } else {
            // f(x)g(z) has rank one, so symmetry and its diagonal decide.
            (self.is_zero(&(outer.clone() - on(&outer, SWAPPED)))
                && self.diagonal_has(&outer, Signs::NON_NEGATIVE))
            .then_some(())?;
        }
        match (mixed.len(), own.factors.is_empty()) {
            (0, true) => self.note(&outer, "a constant that is not negative"),
            (0, false) => self.note(&outer, "of the form f(x)·f(z)"),
            (_, false) => self.note(&term.value(), "of the form f(x)·k(x, z)·f(z) for a kernel k"),
            (1, true) if outer.whole() == Some(1) => Some(()),
            (1, true) => self.note(&term.value(), "a kernel times a constant that is not negative"),
            (_, true) => self.note(&term.value(), "a product of kernels"),
        }
    }

    /// The sign that makes a kernel of the product of `factors`, each of which has both points.
    pub(super) fn factors(&self, factors: &[Factor]) -> Option<Sign> {
        // The polynomial of a Matérn kernel needs its exponential, and Wendland's needs its ramp.
        let can_help = |factor: &&Factor| matches!(factor.base.op(), Op::Exp | Op::Max);
        let (mut sign, mut spare) = (Sign::Plus, Vec::from_iter(factors.iter().filter(can_help)));
        for factor in factors {
            match self.attempt(|| self.power(factor)) {
                Some(own) => sign = if own == sign { Sign::Plus } else { Sign::Minus },
                None if can_help(&factor) => return None,
                None if self.attempt(|| self.completely_monotone(&factor.value())).is_some() => {}
                None => {
                    let helps =
                        |other: &&Factor| self.attempt(|| self.pair(factor, other)).is_some();
                    spare.remove(spare.iter().position(helps)?);
                }
            }
        }
        Some(sign)
    }

    /// A factor that is no kernel, times a `helper` that makes it one.
    fn pair(&self, factor: &Factor, helper: &Factor) -> Option<()> {
        if *helper.base.op() == Op::Max {
            return factor.is_plain().then(|| self.wendland(&factor.base, helper))?;
        }
        let n = factor.exponent.whole().filter(|&n| n > 0)?;
        (helper.exponent.whole() == Some(n))
            .then(|| self.completely_monotone(&(factor.base.clone() * helper.base.clone())))?
    }

    fn power(&self, factor: &Factor) -> Option<Sign> {
        let Factor { base, exponent } = factor;
        if *base.op() == Op::Exp {
            let inner = exponent.clone() * base.operands()[0].clone();
            let reason = match self.attempt(|| self.kernel(&inner)) {
                Some(()) => {
                    "the exponential of a kernel, a power series with no negative coefficient"
                }
                None => self
                    .conditional(&-inner)
                    .map(|()| "exp(−ψ) for a conditionally negative ψ (Schoenberg)")?,
            };
            return self.note(&factor.value(), reason).map(|()| Sign::Plus);
        }
        let parity = |sign: Sign| {
            if exponent.whole().is_some_and(|n| n % 2 == 0) { Sign::Plus } else { sign }
        };
        if self.shows(exponent, Signs::NEGATIVE) {
            let signs = [Sign::Plus, Sign::Minus]
                .into_iter()
                .take(1 + usize::from(exponent.whole().is_some()));
            let sign = signs.into_iter().find(|sign| {
                self.conditional_with(&(sign.value() * base.clone()), Signs::POSITIVE).is_some()
            })?;
            let reason = "a negative power, which is completely monotone, \
                          of a positive conditionally negative function";
            return self
                .note(&(parity(sign).value() * factor.value()), reason)
                .map(|()| parity(sign));
        }
        if exponent.whole() == Some(0) || self.attempt(|| self.truncated_power(factor)).is_some() {
            return Some(Sign::Plus);
        }
        // A rising function of min(f(x), f(z)) is such a minimum too.
        (exponent.whole().is_some()
            || (*base.op() == Op::Min && self.shows(exponent, Signs::POSITIVE)))
        .then_some(())?;
        let sign = parity(self.atom(base)?);
        if !factor.is_plain() {
            let reason = match exponent.whole() {
                Some(_) => "a whole power of a kernel",
                None => "the minimum of the powers",
            };
            self.note(&(sign.value() * factor.value()), reason);
        }
        Some(sign)
    }

    /// A function of both points that is no product or power.
    fn atom(&self, value: &Exact) -> Option<Sign> {
        let reason = match (value.op(), value.operands()) {
            (Op::Add, _) => {
                return self.either(|sign| self.kernel(&(sign.value() * value.clone())));
            }
            (Op::Ln, [inner]) => return self.either(|sign| self.logarithm(value, inner, sign)),
            (Op::Symbol(_), _) => "an inner product",
            (Op::Fold(Some(fold)), [term, _]) => self.kernel(term).map(|()| match fold {
                Fold::Sum => "a sum of kernels, one on each coordinate",
                Fold::Product => "a product of kernels, one on each coordinate",
                Fold::Subsets(_) => "a sum of products of kernels on coordinates",
            })?,
            (Op::Min, [a, b]) if self.are_mirrors(a, b) && self.shows(a, Signs::NON_NEGATIVE) => {
                "min(f(x), f(z)) for f ≥ 0, the overlap of two intervals"
            }
            (Op::Cos, [angle]) if self.is_difference(angle) => {
                "cos(f(x) − f(z)) = cos f(x) cos f(z) + sin f(x) sin f(z)"
            }
            (Op::DivOrZero, [top, bottom]) if self.guarded_quotient(top, bottom).is_some() => {
                "a kernel over a conditionally negative function \
                 that vanishes only where the kernel does"
            }
            _ => return None,
        };
        self.note(value, reason).map(|()| Sign::Plus)
    }

    fn either(&self, prove: impl Fn(Sign) -> Option<()>) -> Option<Sign> {
        [Sign::Plus, Sign::Minus].into_iter().find(|&sign| self.attempt(|| prove(sign)).is_some())
    }

    /// ±`value`, which is the logarithm of `inner`, as −log(1 − k).
    fn logarithm(&self, value: &Exact, inner: &Exact, sign: Sign) -> Option<()> {
        let rest = if sign == Sign::Minus { inner.clone() } else { Exact::one() / inner.clone() };
        self.diagonal_has(inner, Signs::POSITIVE)
            .then(|| self.kernel(&(Exact::one() - rest)))??;
        let reason = "−log(1 − k) for a kernel k < 1, a power series with no negative coefficient";
        self.note(&(sign.value() * value.clone()), reason)
    }

    /// Where ψ(x, x) = 0 the whole row of the kernel is 0, and on the other points 1/ψ is a kernel.
    pub(super) fn guarded_quotient(&self, top: &Exact, bottom: &Exact) -> Option<()> {
        self.kernel(top)?;
        self.conditional_with(bottom, Signs::NON_NEGATIVE)?;
        let vanishing = self
            .prover
            .assuming(&[Condition { value: on(bottom, DIAGONAL), signs: Signs::ZERO }])
            .ok()?;
        vanishing.shows(&on(top, DIAGONAL), Signs::ZERO).ok()?.then_some(())
    }

    /// If −k is conditionally negative, k(x, z) − k(x, 0) − k(0, z) + k(0, 0) is a kernel.
    fn anchored(&self, value: &Exact) -> Option<()> {
        let rest = on(value, X_AND_ORIGIN) + on(value, Z_AND_ORIGIN) - on(value, ORIGIN);
        let rest = self.tidy(&rest).filter(|rest| {
            sides(rest) == Sides::Neither && self.shows(rest, Signs::NON_NEGATIVE)
        })?;
        self.conditional(&-value.clone())?;
        self.note(
            value,
            &format!(
                "ψ(x, 0) + ψ(0, z) − ψ(x, z) − ψ(0, 0) + {rest} for a conditionally negative ψ"
            ),
        )
    }

    /// (aψ + b)/ψ as a + b/ψ.
    pub(super) fn divided(&self, value: &Exact) -> Option<Exact> {
        let Term { scale, factors } = self.product(value)?;
        let [top, Factor { base: bottom, exponent }] = factors.as_slice() else { return None };
        (top.is_plain() && exponent.whole() == Some(-1)).then_some(())?;
        let rise = |value: &Exact| value.clone() - on(value, ORIGIN);
        let constant =
            |value: Exact| self.tidy(&value).filter(|value| sides(value) == Sides::Neither);
        let slope = constant(rise(&top.base) / rise(bottom))?;
        let rest = constant(top.base.clone() - slope.clone() * bottom.clone())?;
        Some(scale * (slope + rest / bottom.clone()))
    }
}
