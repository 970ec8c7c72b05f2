//! Sets of signs, and statements about them.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not};

use num_traits::Signed;

use crate::{Exact, Rational};

/// The signs that a number may have. The operators give the signs of a sum, a product and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signs(u8);

/// The statement that `value` has one of `signs`.
#[derive(Clone, Debug)]
pub struct Condition {
    /// What it is about.
    pub value: Exact,
    /// What it allows.
    pub signs: Signs,
}

#[expect(missing_docs, reason = "each constant is what its name says")]
impl Signs {
    pub const NONE: Self = Self(0);
    pub const NEGATIVE: Self = Self(1);
    pub const ZERO: Self = Self(2);
    pub const NON_POSITIVE: Self = Self(3);
    pub const POSITIVE: Self = Self(4);
    pub const NON_ZERO: Self = Self(5);
    pub const NON_NEGATIVE: Self = Self(6);
    pub const ANY: Self = Self(7);
}

impl Signs {
    /// The sign of `number`.
    pub fn of(number: &Rational) -> Self {
        number.is_positive().cmp(&number.is_negative()).into()
    }

    /// Whether `allowed` has every sign that this has.
    pub fn within(self, allowed: Self) -> bool {
        self & allowed == self
    }

    /// Whether the sign is known, give or take zero.
    pub fn is_definite(self) -> bool {
        !Self::NON_ZERO.within(self)
    }

    pub(crate) fn abs(self) -> Self {
        (self | -self) & Self::NON_NEGATIVE
    }

    pub(crate) fn max(self, other: Self) -> Self {
        self.combine(other, |a, b| a.max(b).into())
    }

    /// The signs of a power, wherever it is defined.
    pub(crate) fn power(self, exponent: Ordering, is_odd: bool) -> Self {
        let signs = if is_odd { self } else { self.abs() };
        match exponent {
            Ordering::Less => signs & Self::NON_ZERO,
            Ordering::Equal => Self::POSITIVE,
            Ordering::Greater => signs,
        }
    }

    fn combine(self, other: Self, rule: fn(Ordering, Ordering) -> Self) -> Self {
        let each = |set: Self| {
            let all = [Ordering::Less, Ordering::Equal, Ordering::Greater];
            all.into_iter().filter(move |&sign| Self::from(sign).within(set))
        };
        each(self).flat_map(|a| each(other).map(move |b| rule(a, b))).fold(Self::NONE, Self::bitor)
    }
}

impl From<Ordering> for Signs {
    fn from(against_zero: Ordering) -> Self {
        Self(1 << (against_zero as i8 + 1))
    }
}

impl Add for Signs {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, |a, b| {
            if a.is_ne() && a == b.reverse() { Self::ANY } else { a.then(b).into() }
        })
    }
}

impl Mul for Signs {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, |a, b| (a as i8 * b as i8).cmp(&0).into())
    }
}

impl Neg for Signs {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::NEGATIVE
    }
}

impl BitAnd for Signs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Signs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Signs {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ Self::ANY.0)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relation = ["is impossible", "< 0", "= 0", "<= 0", "> 0", "!= 0", ">= 0", "is defined"];
        write!(f, "{} {}", self.value, relation[usize::from(self.signs.0)])
    }
}
