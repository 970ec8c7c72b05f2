//! Vector loops over plain slices. Those on two slices stop at the end of the shorter.

use fearless_simd::dispatch;
use mercer_core::tape::Unary;

use crate::program::unary;
use crate::{LANES, Level, Line, level, multiversion};

/// Replaces each value by `function` of it. The elementary functions are within 3 units in the
/// last place; exp gives 0 below −708.
pub fn apply(level: Level, function: Unary, values: &mut [f64]) {
    let mut lines = [Line::splat(1.0); 4];
    for values in values.chunks_mut(lines.len() * LANES) {
        let lines = &mut lines[..values.len().div_ceil(LANES)];
        for (line, values) in lines.iter_mut().zip(values.chunks(LANES)) {
            line.0[..values.len()].copy_from_slice(values);
        }
        dispatch!(level, simd => unary(simd, function, lines));
        for (line, values) in lines.iter().zip(values.chunks_mut(LANES)) {
            values.copy_from_slice(&line.0[..values.len()]);
        }
    }
}

/// Replaces each value by its exponential.
pub fn exp(values: &mut [f64]) {
    apply(level(), Unary::Exp, values);
}

/// Replaces each value by its sine.
pub fn sin(values: &mut [f64]) {
    apply(level(), Unary::Sin, values);
}

/// Replaces each value by its cosine.
pub fn cos(values: &mut [f64]) {
    apply(level(), Unary::Cos, values);
}

/// a·b, with the same bits on every processor.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// ‖a − b‖², with the same bits on every processor.
pub fn sq_dist(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// Adds `weight × values` to `sums`.
pub fn add_scaled<T: Copy + Into<f64>>(sums: &mut [f64], weight: f64, values: &[T]) {
    multiversion(
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += weight * value.into()),
    );
}

#[inline(always)]
fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const SUMS: usize = 16;
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<SUMS>(), b[..len].as_chunks::<SUMS>());
    let rest = a_rest.iter().zip(b_rest).fold(0.0, |sum, (&a, &b)| sum + term(a, b));
    if a.is_empty() {
        return rest;
    }
    let sums = multiversion(
        #[inline(always)]
        || {
            let mut sums = [0.0; SUMS];
            for (a, b) in a.iter().zip(b) {
                for k in 0..SUMS {
                    sums[k] += term(a[k], b[k]);
                }
            }
            sums
        },
    );
    rest + sums.iter().sum::<f64>()
}

/// [`add_scaled`] for each weight and row in turn, reading the rows from `offset` on. Several go side
/// by side, which keeps more reads from memory in flight.
pub fn add_rows(sums: &mut [f64], rows: &[(f64, &[f32])], offset: usize) {
    const TOGETHER: usize = 8;
    let (batches, rest) = rows.as_chunks::<TOGETHER>();
    let (runs, last) = sums.as_chunks_mut::<16>();
    multiversion(
        #[inline(always)]
        || {
            for batch in batches {
                for (at, run) in runs.iter_mut().enumerate() {
                    let mut sums = *run;
                    for (weight, row) in batch {
                        let values = &row[offset + 16 * at..][..16];
                        for lane in 0..16 {
                            sums[lane] += weight * f64::from(values[lane]);
                        }
                    }
                    *run = sums;
                }
            }
        },
    );
    for (weight, row) in batches.as_flattened() {
        add_scaled(last, *weight, &row[offset + 16 * runs.len()..]);
    }
    rest.iter().for_each(|(weight, row)| add_scaled(sums, *weight, &row[offset..]));
}
