//! The scalar that knows how wrong it can be.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use mercer_core::{One, Scalar, Zero};

/// The relative error of one correctly rounded operation.
const UNIT: f64 = f64::EPSILON / 2.0;

/// The relative error allowed to exp, sin and the like: four units in the last place.
const ELEMENTARY: f64 = 4.0 * f64::EPSILON;

/// An `f64` result with a bound on its distance from the result of exact arithmetic.
///
/// Each operation passes on the errors of its operands and adds its own rounding. Two formulas
/// that are equal on paper therefore always [agree](Self::agrees_with), and a difference of a few
/// dozen units in the last place is enough to tell two others apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounded {
    /// What `f64` computes.
    pub value: f64,
    /// The bound. It is infinite after dividing by something that might be 0.
    pub error: f64,
}

impl Rounded {
    /// Numbers with no error.
    pub fn exact(values: &[f64]) -> Vec<Self> {
        values.iter().copied().map(Self::constant).collect()
    }

    /// Whether the two exact results could be equal.
    pub fn agrees_with(self, other: Self) -> bool {
        (self.value - other.value).abs() <= self.error + other.error
    }

    /// A result with the error `inherited` from its operands, and `relative` of its own.
    fn new(value: f64, inherited: f64, relative: f64) -> Self {
        // The last two terms cover underflow, and the rounding of the bound itself.
        let error = (inherited + relative * value.abs() + f64::MIN_POSITIVE) * (1.0 + ELEMENTARY);
        Self { value, error: if error.is_nan() { f64::INFINITY } else { error } }
    }

    /// The smallest magnitude that the exact result can have.
    fn least(self) -> f64 {
        (self.value.abs() - self.error).max(0.0)
    }

    /// For a function whose slope is at most 1.
    fn gently(self, function: fn(f64) -> f64) -> Self {
        Self::new(function(self.value), self.error, ELEMENTARY)
    }
}

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ± {:.1e}", self.value, self.error)
    }
}

impl Add for Rounded {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match self.value + other.value {
            0.0 => Self { value: 0.0, error: self.error + other.error },
            sum => Self::new(sum, self.error + other.error, UNIT),
        }
    }
}

impl Sub for Rounded {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl Neg for Rounded {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

impl Mul for Rounded {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.value * other.value;
        if self.is_zero() || other.is_zero() {
            return Self::constant(product);
        }
        let inherited =
            self.value.abs() * other.error + self.error * (other.value.abs() + other.error);
        Self::new(product, inherited, UNIT)
    }
}

impl Div for Rounded {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let quotient = self.value / divisor.value;
        if self.is_zero() {
            return Self::constant(quotient);
        }
        Self::new(quotient, (self.error + quotient.abs() * divisor.error) / divisor.least(), UNIT)
    }
}

impl Zero for Rounded {
    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn is_zero(&self) -> bool {
        *self == Self::zero()
    }
}

impl One for Rounded {
    fn one() -> Self {
        Self::constant(1.0)
    }
}

impl Scalar for Rounded {
    fn constant(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    fn pi() -> Self {
        Self::new(f64::pi(), 0.0, UNIT)
    }

    fn exp(self) -> Self {
        let steepest = (self.value + self.error).exp();
        Self::new(self.value.exp(), steepest * self.error, ELEMENTARY)
    }

    fn ln(self) -> Self {
        Self::new(self.value.ln(), self.error / self.least(), ELEMENTARY)
    }

    fn sqrt(self) -> Self {
        if self.is_zero() {
            return self;
        }
        let root = self.value.sqrt();
        Self::new(root, (self.error / (root + self.least().sqrt())).min(self.error.sqrt()), UNIT)
    }

    fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }

    fn sin(self) -> Self {
        self.gently(f64::sin)
    }

    fn cos(self) -> Self {
        self.gently(f64::cos)
    }

    fn tanh(self) -> Self {
        self.gently(f64::tanh)
    }

    fn min(self, other: Self) -> Self {
        Self { value: Scalar::min(self.value, other.value), error: self.error.max(other.error) }
    }

    fn max(self, other: Self) -> Self {
        -(-self).min(-other)
    }

    fn powf(self, exponent: Self) -> Self {
        let power = self.value.powf(exponent.value);
        if self.is_zero() {
            return Self::constant(power);
        }
        Self::new(power, (self.abs().ln() * exponent).exp().error, ELEMENTARY)
    }

    fn div_or_zero(self, divisor: Self) -> Self {
        match divisor.value {
            0.0 if self.is_zero() || divisor.is_zero() => Self::zero(),
            0.0 => Self { value: 0.0, error: f64::INFINITY },
            _ => self / divisor,
        }
    }
}
