//! exp, ln, sin, cos and tanh on vectors: reduce the argument to a short interval, then use a
//! Chebyshev fit there. Coefficients are listed from the highest power down.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use mercer_core::tape::Unary;

use crate::line::vectors;
use crate::{Line, Real, Vector};

/// What exp needs to know of a float format.
struct Format {
    fraction_bits: u32,
    /// Below this the result would be subnormal, which is slow on some processors, and is 0.
    underflow: f64,
    overflow: f64,
    /// ln 2 in two parts, the first short enough that multiples of it are exact.
    ln2: [f64; 2],
    /// (eʳ − 1 − r)/r² for |r| ≤ ½ ln 2.
    exp_tail: &'static [f64],
}

const DOUBLE: Format = Format {
    fraction_bits: 52,
    underflow: -708.0,
    overflow: 709.7827128933,
    ln2: [0.6931471803691238, 1.9082149292705877e-10],
    exp_tail: &[
        2.510038549551032e-8,
        2.7620088445409746e-7,
        2.7557268459997064e-6,
        2.4801521295954376e-5,
        1.9841269863053618e-4,
        1.3888888917213717e-3,
        8.333333333330062e-3,
        4.166666666662413e-2,
        0.16666666666666669,
        0.5000000000000001,
    ],
};

const SINGLE: Format = Format {
    fraction_bits: 23,
    underflow: -86.5,
    overflow: 88.7228,
    ln2: [0.693115234375, 3.1946184945309415e-5],
    exp_tail: &[
        1.3926183587713494e-3,
        8.363179052722578e-3,
        4.1666554617204574e-2,
        0.16666576989698775,
        0.5,
    ],
};

/// (sin r − r)/r³ in powers of r², for |r| ≤ π/2.
const SIN_TAIL: [f64; 8] = [
    2.731428986122616e-15,
    -7.643969031052769e-13,
    1.6058977272815506e-10,
    -2.5052107616384595e-8,
    2.755731921915843e-6,
    -1.9841269841254955e-4,
    8.333333333333316e-3,
    -0.16666666666666666,
];

/// (2 atanh s − 2s)/s³ in powers of s², for |s| ≤ 0.172.
const LN_TAIL: [f64; 7] = [
    0.14616585424888623,
    0.15331710618210773,
    0.18182889455674947,
    0.22222211130259878,
    0.2857142862600327,
    0.39999999999899444,
    0.666666666666667,
];

/// π in parts of 30 bits, whose multiples are exact for angles up to `LARGEST_ANGLE`.
const PI_PARTS: [f64; 4] =
    [3.141592651605606, 1.9841871583270443e-9, 1.03403659577805e-18, 5.807711947958721e-28];
const LARGEST_ANGLE: f64 = 1e7;

/// Adding this rounds a double to a whole number, and leaves that number in its lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Vectors worked on together. A polynomial is one long chain of dependent steps, and only
/// interleaving several keeps the processor busy.
const CHAINS: usize = 4;

/// Replaces each x by exp(scale × x).
#[simd]
pub(crate) fn exp_lines<S: Simd, T: Real>(simd: S, scale: f64, lines: &mut [Line<T>]) {
    // A product has been rounded anyway, so it may be reduced in fewer steps than a bare argument.
    if (1e-30..1e30).contains(&-scale) {
        return exp_each::<S, T, true>(simd, scale, lines);
    }
    if scale != 1.0 {
        for line in &mut *lines {
            line.0.iter_mut().for_each(|x| *x *= T::of(scale));
        }
    }
    exp_each::<S, T, false>(simd, 1.0, lines);
}

/// eˣ = 2ⁿeʳ with x = n ln 2 + r. `DECAYING` is for a negative scale, and keeps r in units of ln 2,
/// which makes it one multiply-add.
#[inline(always)]
fn exp_each<S: Simd, T: Real, const DECAYING: bool>(simd: S, scale: f64, lines: &mut [Line<T>]) {
    let format = if T::IS_DOUBLE { DOUBLE } else { SINGLE };
    let (underflow, overflow) = (T::of(format.underflow / scale), T::of(format.overflow / scale));
    let zero = Vector::<T, S>::splat(simd, T::of(0.0));
    let infinity = Vector::<T, S>::splat(simd, T::of(f64::INFINITY));
    let (rate, unit) = (T::of(scale * LOG2_E), if DECAYING { LN_2 } else { 1.0 });
    // Adding this leaves n in the lowest bits, from where a shift takes it to the exponent's place.
    let rounder = T::of(1.5 * (1u64 << format.fraction_bits) as f64);
    let mut coefficients = [T::of(1.0); 12];
    let (degree, mut power) = (format.exp_tail.len() + 1, 1.0);
    for (at, coefficient) in [1.0].iter().chain(format.exp_tail.iter().rev()).enumerate() {
        power *= unit;
        coefficients[at + 1] = T::of(coefficient * power);
    }
    for line in lines {
        for first in (0..vectors::<T, S>()).step_by(CHAINS) {
            let (mut x, mut shifted, mut r) = ([zero; CHAINS], [zero; CHAINS], [zero; CHAINS]);
            for chain in 0..CHAINS {
                x[chain] = line.load(simd, first + chain);
                shifted[chain] = x[chain].mul_add(rate, rounder);
                let n = shifted[chain] - rounder;
                r[chain] = if DECAYING {
                    x[chain].mul_sub(rate, n)
                } else {
                    less_ln2::<S, T>(x[chain], n)
                };
            }
            let mut values = [Vector::<T, S>::splat(simd, coefficients[degree]); CHAINS];
            for &coefficient in coefficients[..degree].iter().rev() {
                for chain in 0..CHAINS {
                    values[chain] = values[chain].mul_add(r[chain], coefficient);
                }
            }
            for chain in 0..CHAINS {
                // A NaN's lowest bits are 0, so it stays one.
                let bits =
                    values[chain].to_bits() + (shifted[chain].to_bits() << format.fraction_bits);
                let (tiny, huge) = if DECAYING {
                    (x[chain].simd_gt(underflow), x[chain].simd_le(overflow))
                } else {
                    (x[chain].simd_lt(underflow), x[chain].simd_ge(overflow))
                };
                line.store::<S>(
                    first + chain,
                    huge.select(infinity, tiny.select(zero, Vector::<T, S>::from_bits(bits))),
                );
            }
        }
    }
}

/// x − n ln 2.
#[inline(always)]
fn less_ln2<S: Simd, T: Real>(x: Vector<T, S>, n: Vector<T, S>) -> Vector<T, S> {
    let [high, low] = if T::IS_DOUBLE { DOUBLE.ln2 } else { SINGLE.ln2 };
    n.mul_add(T::of(-low), n.mul_add(T::of(-high), x))
}

/// Replaces each x by `function(x)`.
#[simd]
pub(crate) fn double_line<S: Simd>(simd: S, function: Unary, line: &mut Line<f64>) {
    for index in 0..vectors::<f64, S>() {
        let x = line.load(simd, index);
        let (value, in_range) = match function {
            Unary::Ln => (ln(simd, x), x.simd_gt(1e-300) & x.simd_lt(1e300)),
            Unary::Sin => (shifted_sin(simd, x, 0.0), x.abs().simd_le(LARGEST_ANGLE)),
            Unary::Cos => (shifted_sin(simd, x, 0.5), x.abs().simd_le(LARGEST_ANGLE)),
            Unary::Tanh => (tanh(simd, x), x.simd_eq(x)),
            _ => (x, x.simd_lt(x)),
        };
        line.store::<S>(index, value);
        if in_range.any_false() {
            for lane in (0..S::f64s::LEN).filter(|&lane| !in_range.test(lane)) {
                line.0[index * S::f64s::LEN + lane] = function.apply(x[lane]);
            }
        }
    }
}

/// tanh x = m/(m + 2) with m = e²ˣ − 1, formed without cancellation.
#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let double = (x.abs() * 2.0).min(40.0);
    let shifted = double.mul_add(LOG2_E, ROUNDER);
    let r = less_ln2::<S, f64>(double, shifted - ROUNDER);
    let power = S::f64s::from_bits((shifted.to_bits() << 52) + 1f64.to_bits());
    let small = polynomial(simd, r, DOUBLE.exp_tail).mul_add(r * r, r);
    let m = power.mul_add(small, power - 1.0);
    (m / (m + 2.0)).copysign(x)
}

/// ln x = n ln 2 + 2 atanh((m − 1)/(m + 1)) with x = 2ⁿm and 1/√2 ≤ m < √2.
#[inline(always)]
fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let biased = (x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let n = S::f64s::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let m = S::f64s::from_bits(x.to_bits() + 1f64.to_bits() - (biased << 52));
    let f = m - 1.0;
    let s = f / (m + 1.0);
    // 2s = f − sf, and f is exact.
    let log_m = s.mul_add(polynomial(simd, s * s, &LN_TAIL).mul_sub(s * s, f), f);
    n.mul_add(DOUBLE.ln2[0], n.mul_add(DOUBLE.ln2[1], log_m))
}

/// sin(x + phase × π) = (−1)ⁿ sin r with x = (n − phase)π + r.
#[inline(always)]
fn shifted_sin<S: Simd>(simd: S, x: S::f64s, phase: f64) -> S::f64s {
    let shifted = x.mul_add(FRAC_1_PI, phase) + ROUNDER;
    let turns = shifted - ROUNDER - phase;
    let mut r = x;
    for part in PI_PARTS {
        r = turns.mul_add(-part, r);
    }
    let sine = (polynomial(simd, r * r, &SIN_TAIL) * (r * r)).mul_add(r, r);
    S::f64s::from_bits(sine.to_bits() ^ (shifted.to_bits() << 63))
}

/// By Horner's rule.
#[inline(always)]
fn polynomial<S: Simd>(simd: S, x: S::f64s, coefficients: &[f64]) -> S::f64s {
    let mut value = S::f64s::splat(simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, coefficient);
    }
    value
}
