//! Rational numbers: exact decimals in and out, and arithmetic that is quick on small ones.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// A fraction of integers of any size.
pub type Rational = num_rational::BigRational;

/// How many bits a number may take before exact arithmetic gives up on it.
pub(crate) const MAX_BITS: u64 = 1 << 15;

/// The number `numerator / denominator`, for a denominator that is not 0.
pub fn ratio(numerator: i64, denominator: i64) -> Rational {
    reduced(numerator.into(), denominator.into())
}

/// The exact value of a literal such as `-1.5e-30`, unless it has thousands of digits.
pub fn parse(text: &str) -> Option<Rational> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (units, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    if digits.len() > 4000 || exponent.abs() > 4000 {
        return None;
    }
    let digits: BigInt = format!("{units}{fraction}").parse().ok()?;
    let scale = BigInt::from(10).pow(exponent.unsigned_abs() as u32);
    Some(if exponent < 0 { reduced(digits, scale) } else { (digits * scale).into() })
}

/// The shortest decimal that reads back as `value`, if that is finite.
pub fn shortest(value: f64) -> Option<Rational> {
    if f64::from(value as i32) == value {
        return Some(BigInt::from(value as i32).into());
    }
    parse(&format!("{value:e}"))
}

/// The nearest float.
pub fn to_f64(number: &Rational) -> f64 {
    number.to_f64().unwrap_or(f64::NAN)
}

/// The number, if it is whole and fits.
pub fn to_whole(number: &Rational) -> Option<i64> {
    number.is_integer().then(|| number.numer().to_i64())?
}

/// Exact text: a decimal where a float prints as one, and otherwise a fraction.
pub fn text(number: &Rational) -> String {
    let near = to_f64(number);
    let decimal = format!("{near:?}");
    let is_exact = shortest(near).as_ref() == Some(number);
    if is_exact && (!number.is_integer() || decimal.contains('e')) {
        decimal
    } else {
        number.to_string()
    }
}

/// How many bits the number takes.
pub fn bits(number: &Rational) -> u64 {
    number.numer().bits() + number.denom().bits()
}

/// The work of one operation on the number, in a [`Budget`](crate::Budget)'s units.
pub fn cost(number: &Rational) -> usize {
    let words = (bits(number) / 64) as usize;
    if number.is_integer() {
        1 + words / 4 + words * words / 256
    } else {
        1 + 12 * words + words * words / 4
    }
}

/// a + b.
pub fn add(a: &Rational, b: &Rational) -> Rational {
    if a.is_integer() && b.is_integer() {
        return (a.numer() + b.numer()).into();
    }
    reduced(a.numer() * b.denom() + b.numer() * a.denom(), a.denom() * b.denom())
}

/// a × b.
pub fn mul(a: &Rational, b: &Rational) -> Rational {
    reduced(a.numer() * b.numer(), a.denom() * b.denom())
}

/// The number to a whole power, unless that is undefined or passes [`MAX_BITS`].
pub(crate) fn power(base: &Rational, exponent: i64) -> Option<Rational> {
    let fits = (bits(base) - 1).saturating_mul(exponent.unsigned_abs()) <= MAX_BITS;
    if (!fits && !base.abs().is_one()) || (base.is_zero() && exponent < 0) {
        return None;
    }
    Some(base.pow(exponent.try_into().ok()?))
}

/// Euclid's algorithm. `num-bigint`'s binary one takes a pass for each bit, even against 1.
pub(crate) fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (mut a, mut b) = (a.abs(), b.abs());
    while !b.is_zero() {
        if let (Some(a), Some(b)) = (a.to_u64(), b.to_u64()) {
            return a.gcd(&b).into();
        }
        a %= &b;
        std::mem::swap(&mut a, &mut b);
    }
    a
}

fn reduced(numerator: BigInt, denominator: BigInt) -> Rational {
    if denominator.is_one() {
        return Rational::new_raw(numerator, denominator);
    }
    let common = gcd(&numerator, &denominator) * denominator.signum();
    Rational::new_raw(numerator / &common, denominator / common)
}
