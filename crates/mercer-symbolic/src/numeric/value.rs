//! A real number, known exactly or by an enclosure.

use std::fmt;

use num_traits::{One, Signed, ToPrimitive, Zero};

use super::interval::Interval;
use crate::rational::{self, ratio};
use crate::{Budget, Op, Rational, Signs};

/// Past this size a rational is replaced by its enclosure.
const EXACT_BITS: u64 = 8192;

/// A real number: a rational while arithmetic allows, and otherwise an interval that holds it.
#[derive(Clone, Debug)]
pub struct Value(Known);

#[derive(Clone, Debug)]
enum Known {
    Exactly(Rational),
    Within(Interval),
}

impl Value {
    /// The usual precision of an enclosure: about 77 digits.
    pub const BITS: u64 = 256;

    /// Any number from `low` to `high`.
    pub fn between(low: &Rational, high: &Rational) -> Self {
        let [low, high] = [low, high].map(|end| Interval::of(end, Self::BITS));
        Self(Known::Within(low.hull(&high)))
    }

    /// Σ weight × value.
    pub fn combination(terms: Vec<(Rational, Self)>, bits: u64) -> Option<Self> {
        let budget = Budget::new(usize::MAX);
        terms.into_iter().try_fold(Rational::zero().into(), |sum, (weight, value)| {
            let term = Self::apply(&Op::Mul, &[&weight.into(), &value], bits, &budget)?;
            Self::apply(&Op::Add, &[&sum, &term], bits, &budget)
        })
    }

    /// The signs that it may have.
    pub fn signs(&self) -> Signs {
        match &self.0 {
            Known::Exactly(number) => Signs::of(number),
            Known::Within(interval) => interval.signs(),
        }
    }

    /// The number, if it is known exactly.
    pub fn exact(&self) -> Option<&Rational> {
        if let Known::Exactly(number) = &self.0 { Some(number) } else { None }
    }

    /// Short rationals below and above it, about `bits` bits long, unless it is astronomical.
    pub fn bounds(&self, bits: u64) -> Option<[Rational; 2]> {
        self.interval(bits).bounds(bits)
    }

    /// A float near it.
    pub fn to_f64(&self) -> f64 {
        let (fraction, power) = self.interval(64).split();
        fraction * power.exp2()
    }

    fn interval(&self, bits: u64) -> Interval {
        match &self.0 {
            Known::Exactly(number) => Interval::of(number, bits),
            Known::Within(interval) => interval.clone(),
        }
    }

    /// `op` of `operands`, if that is certainly defined.
    pub(super) fn apply(op: &Op, operands: &[&Self], bits: u64, budget: &Budget) -> Option<Self> {
        let words = (bits / 64) as usize;
        let cost = |value: &&Self| value.exact().map_or(words, rational::cost);
        budget.spend(operands.iter().map(cost).sum()).ok()?;
        if let (Op::Add, [first, rest @ ..]) = (op, operands)
            && rest.len() > 1
        {
            return rest.iter().try_fold((*first).clone(), |sum, term| {
                Self::apply(op, &[&sum, term], bits, budget)
            });
        }
        match (op, operands) {
            (Op::Guard(signs), [value, condition]) => {
                return condition.signs().within(*signs).then(|| (*value).clone());
            }
            (Op::Mul | Op::DivOrZero, [_, zero]) | (Op::Mul, [zero, _])
                if zero.signs() == Signs::ZERO =>
            {
                return Some(Rational::zero().into());
            }
            _ => {}
        }
        let numbers: Option<Vec<_>> = operands.iter().map(|value| value.exact()).collect();
        if let Some(number) = numbers.and_then(|numbers| exactly(op, &numbers))
            && rational::bits(&number) <= EXACT_BITS
        {
            return Some(number.into());
        }
        let is_arithmetic =
            matches!(op, Op::Add | Op::Mul | Op::Div | Op::Squares(_) | Op::Number(_));
        budget.spend(if is_arithmetic { words } else { 30 * words * words }).ok()?;
        let intervals: Vec<_> = operands.iter().map(|value| value.interval(bits)).collect();
        enclosed(op, &intervals, bits)?.checked().map(|interval| Self(Known::Within(interval)))
    }
}

fn exactly(op: &Op, operands: &[&Rational]) -> Option<Rational> {
    Some(match (op, operands) {
        (Op::Number(number), _) => number.clone(),
        (Op::Add, [a, b]) => rational::add(a, b),
        (Op::Mul, [a, b]) => rational::mul(a, b),
        (Op::Div | Op::DivOrZero, [a, b]) if !b.is_zero() => rational::mul(a, &b.recip()),
        (Op::Power(n), [a]) => exact_power(a, n)?,
        (Op::Pow, [a, n]) if a.is_positive() => exact_power(a, n)?,
        (Op::Exp | Op::Cos, [a]) if a.is_zero() => Rational::one(),
        (Op::Sin | Op::Tanh, [a]) if a.is_zero() => Rational::zero(),
        (Op::Ln, [a]) if a.is_one() => Rational::zero(),
        (Op::Abs | Op::Squares(_), [a]) => a.abs(),
        (Op::Min, [a, b]) => (*a.min(b)).clone(),
        (Op::Max, [a, b]) => (*a.max(b)).clone(),
        _ => return None,
    })
}

fn exact_power(base: &Rational, exponent: &Rational) -> Option<Rational> {
    if base.is_one() || (base.is_zero() && exponent.is_positive()) {
        return Some(base.clone());
    }
    let order = exponent.denom().to_u32().filter(|&n| n == 1 || (n <= 64 && base.is_positive()))?;
    let [top, bottom] = [base.numer(), base.denom()]
        .map(|whole| Some(whole.nth_root(order)).filter(|root| root.pow(order) == *whole));
    rational::power(&Rational::new_raw(top?, bottom?), exponent.numer().to_i64()?)
}

fn enclosed(op: &Op, operands: &[Interval], bits: u64) -> Option<Interval> {
    let whole = |n| Interval::of(&ratio(n, 1), bits);
    Some(match (op, operands) {
        (Op::Number(number), _) => Interval::of(number, bits),
        (Op::Pi, _) => Interval::pi(bits)?,
        (Op::Add, [a, b]) => a.add(b),
        (Op::Mul, [a, b]) => a.mul(b),
        (Op::Div | Op::DivOrZero, [a, b]) => a.mul(&b.recip()?),
        (Op::Power(n), [a]) if n.is_integer() => a.powi(n.numer().to_i64()?)?,
        (Op::Power(n), [a]) if *n.denom() == 2.into() => a.sqrt()?.powi(n.numer().to_i64()?)?,
        (Op::Power(n), [a]) => a.ln()?.mul(&Interval::of(n, bits)).exp()?,
        (Op::Pow, [a, b]) => a.ln()?.mul(b).exp()?,
        (Op::Exp, [a]) => a.exp()?,
        (Op::Ln, [a]) => a.ln()?,
        (Op::Abs, [a]) => a.max(&a.neg()).max(&whole(0)),
        (Op::Squares(_), [a]) => a.max(&whole(0)),
        (Op::Sin, [a]) => a.sin_cos()?.0,
        (Op::Cos, [a]) => a.sin_cos()?.1,
        (Op::Tanh, [a]) if a.signs() == Signs::NEGATIVE => enclosed(op, &[a.neg()], bits)?.neg(),
        (Op::Tanh, [a]) => {
            a.mul(&whole(-2)).exp()?.add(&whole(1)).recip()?.mul(&whole(2)).add(&whole(-1))
        }
        (Op::Min, [a, b]) => a.neg().max(&b.neg()).neg(),
        (Op::Max, [a, b]) => a.max(b),
        _ => return None,
    })
}

impl From<Rational> for Value {
    fn from(number: Rational) -> Self {
        Self(Known::Exactly(number))
    }
}

impl fmt::Display for Value {
    /// Exact where that is short, and otherwise rounded, after a `≈`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = self.exact().map(rational::text).filter(|text| text.len() <= 40) {
            return f.write_str(&text);
        }
        if Signs::ZERO.within(self.signs()) {
            return f.write_str("≈0");
        }
        let near = self.to_f64();
        if near.is_normal() {
            return write!(f, "≈{:?}", format!("{near:.9e}").parse().unwrap_or(near));
        }
        let (fraction, power) = self.interval(64).split();
        let digits = fraction.abs().log10() + power * std::f64::consts::LOG10_2;
        write!(
            f,
            "≈{:.3}e{}",
            10f64.powf(digits - digits.floor()).copysign(fraction),
            digits.floor()
        )
    }
}
