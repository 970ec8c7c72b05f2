//! exp, ln, sin, cos and tanh on vectors: reduce the argument to a short interval, then use a
//! Chebyshev fit there. Coefficients are listed from the highest power down.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use mercer_core::tape::Unary;

use crate::line::vectors;
use crate::{Line, Real, Vector};

/// What exp needs to know of a float format.
struct Format {
    fraction_bits: u32,
    exponent_bias: f64,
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
    exponent_bias: 1023.0,
    underflow: -708.0,
    overflow: 709.9,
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
    exponent_bias: 127.0,
    underflow: -86.5,
    overflow: 88.9,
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
#[expect(clippy::approx_constant, reason = "the first part is short on purpose")]
const PI_PARTS: [f64; 4] =
    [3.141592651605606, 1.9841871583270443e-9, 1.03403659577805e-18, 5.807711947958721e-28];
const LARGEST_ANGLE: f64 = 1e7;

/// Adding this rounds a double to a whole number, and leaves that number in its lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Replaces each x by exp(scale × x).
#[simd]
pub(crate) fn exp_lines<S: Simd, T: Real>(simd: S, scale: f64, lines: &mut [Line<T>]) {
    let scale = T::of(scale);
    for line in lines {
        for index in 0..vectors::<T, S>() {
            line.store::<S>(index, exp::<S, T>(simd, line.load(simd, index) * scale));
        }
    }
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

#[inline(always)]
fn exp<S: Simd, T: Real>(simd: S, x: Vector<T, S>) -> Vector<T, S> {
    let format = if T::IS_DOUBLE { DOUBLE } else { SINGLE };
    let (half_power, r) = reduce::<S, T>(simd, x);
    // The 2 that `half_power` lacks goes into the polynomial, so the largest floats are reached.
    let tail = polynomial::<S, T>(simd, r, format.exp_tail, 2.0);
    let value = tail.mul_add(r, T::of(2.0)).mul_add(r, T::of(2.0)) * half_power;
    let value =
        x.simd_lt(T::of(format.underflow)).select(Vector::<T, S>::splat(simd, T::of(0.0)), value);
    x.simd_gt(T::of(format.overflow))
        .select(Vector::<T, S>::splat(simd, T::of(f64::INFINITY)), value)
}

/// (2ⁿ⁻¹, r) with x = n ln 2 + r.
#[inline(always)]
fn reduce<S: Simd, T: Real>(_: S, x: Vector<T, S>) -> (Vector<T, S>, Vector<T, S>) {
    let format = if T::IS_DOUBLE { DOUBLE } else { SINGLE };
    let rounder = T::of(1.5 * (1u64 << format.fraction_bits) as f64 + format.exponent_bias - 1.0);
    let shifted = x.mul_add(T::of(LOG2_E), rounder);
    let n = shifted - rounder;
    let r = n.mul_add(T::of(-format.ln2[1]), n.mul_add(T::of(-format.ln2[0]), x));
    (Vector::<T, S>::from_bits(shifted.to_bits() << format.fraction_bits), r)
}

/// tanh x = m/(m + 2) with m = e²ˣ − 1, formed without cancellation.
#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let (half_power, r) = reduce::<S, f64>(simd, (x.abs() * 2.0).min(40.0));
    let power = half_power * 2.0;
    let small = polynomial::<S, f64>(simd, r, DOUBLE.exp_tail, 1.0).mul_add(r * r, r);
    let m = power.mul_add(small, power - 1.0);
    (m / (m + 2.0)).copysign(x)
}

/// ln x = n ln 2 + 2 atanh((m − 1)/(m + 1)) with x = 2ⁿm and 1/√2 ≤ m < √2.
#[inline(always)]
fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let biased = (x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let n = S::f64s::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + DOUBLE.exponent_bias);
    let m = S::f64s::from_bits(x.to_bits() + 1f64.to_bits() - (biased << 52));
    let f = m - 1.0;
    let s = f / (m + 1.0);
    // 2s = f − sf, and f is exact.
    let log_m = s.mul_add(polynomial::<S, f64>(simd, s * s, &LN_TAIL, 1.0).mul_sub(s * s, f), f);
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
    let sine = (polynomial::<S, f64>(simd, r * r, &SIN_TAIL, 1.0) * (r * r)).mul_add(r, r);
    S::f64s::from_bits(sine.to_bits() ^ (shifted.to_bits() << 63))
}

/// `factor` times the polynomial, by Horner's rule.
#[inline(always)]
fn polynomial<S: Simd, T: Real>(
    simd: S,
    x: Vector<T, S>,
    coefficients: &[f64],
    factor: f64,
) -> Vector<T, S> {
    let mut value = Vector::<T, S>::splat(simd, T::of(factor * coefficients[0]));
    for coefficient in &coefficients[1..] {
        value = value.mul_add(x, T::of(factor * coefficient));
    }
    value
}
