//! The numbers that formulas are written over.

use std::ops::{Div, Neg, Sub};

use num_traits::{One, Zero};

/// Anything that a formula can run on: a float, a trace, an exact expression, a dual number.
///
/// There is no comparison, so a formula cannot branch on a value, and one run on any scalar
/// describes them all.
pub trait Scalar:
    Clone + Zero + One + Sub<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// A literal. Exact scalars read it as its shortest decimal, so write a third as `1 / 3` in
    /// the scalar, not as `0.333…`.
    fn constant(value: f64) -> Self;

    /// A hyperparameter: a constant that optimisers may vary. Each call makes a new one, so lift
    /// a parameter once and clone it.
    fn param(_name: &str, value: f64) -> Self {
        Self::constant(value)
    }

    /// π.
    fn pi() -> Self;
    /// e to this power.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The sine.
    fn sin(self) -> Self;
    /// The cosine.
    fn cos(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// The smaller of the two.
    fn min(self, other: Self) -> Self;
    /// The larger of the two.
    fn max(self, other: Self) -> Self;
    /// This to a real power.
    fn powf(self, exponent: Self) -> Self;
    /// The quotient, or 0 where `divisor` is 0.
    fn div_or_zero(self, divisor: Self) -> Self;

    /// This to a whole power, by repeated squaring.
    fn powi(self, exponent: i32) -> Self {
        let magnitude = exponent.unsigned_abs();
        let Some(top_bit) = magnitude.checked_ilog2() else { return Self::one() };
        let power = (0..top_bit).rev().fold(self.clone(), |power, bit| {
            let square = power.clone() * power;
            if magnitude >> bit & 1 == 1 { square * self.clone() } else { square }
        });
        if exponent < 0 { Self::one() / power } else { power }
    }
}

macro_rules! float_scalar {
    ($float:ident: $($same_name:ident),*) => {
        impl Scalar for $float {
            $(fn $same_name(self) -> Self {
                $float::$same_name(self)
            })*

            fn constant(value: f64) -> Self {
                value as $float
            }

            fn pi() -> Self {
                std::$float::consts::PI
            }

            // Unlike the standard library's, these keep a NaN, so that it is reported.
            fn min(self, other: Self) -> Self {
                if self < other || self.is_nan() { self } else { other }
            }

            fn max(self, other: Self) -> Self {
                if self > other || self.is_nan() { self } else { other }
            }

            fn powf(self, exponent: Self) -> Self {
                $float::powf(self, exponent)
            }

            fn div_or_zero(self, divisor: Self) -> Self {
                if divisor == 0.0 { 0.0 } else { self / divisor }
            }
        }
    };
}

float_scalar!(f32: exp, ln, sqrt, abs, sin, cos, tanh);
float_scalar!(f64: exp, ln, sqrt, abs, sin, cos, tanh);
