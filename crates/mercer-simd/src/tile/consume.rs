//! What is done with a finished tile: adding it up, or storing it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use mercer_core::Term;

use crate::line::vectors;
use crate::{Level, Line, Real};

/// Adds `weight × lines[row − first_row]` to `sums[output]` for each term.
///
/// Doubles are added one by one, as the plain route does. Singles are first summed over each run
/// of terms with one output, which is at most a tile long.
pub fn accumulate<T: Real>(
    level: Level,
    terms: &[Term],
    first_row: usize,
    lines: &[Line<T>],
    sums: &mut [Line<f64>],
) {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real>(
        simd: S,
        terms: &[Term],
        first_row: usize,
        lines: &[Line<T>],
        sums: &mut [Line<f64>],
    ) {
        for run in terms.chunk_by(|a, b| a.output == b.output) {
            let total = &mut sums[run[0].output];
            let mut sum: Line<T> = if T::IS_DOUBLE { total.cast() } else { Line::splat(0.0) };
            for term in run {
                let (line, weight) = (&lines[term.row - first_row], T::of(term.weight));
                for index in 0..vectors::<T, S>() {
                    sum.store::<S>(index, sum.load(simd, index) + line.load(simd, index) * weight);
                }
            }
            for (total, &sum) in total.0.iter_mut().zip(&sum.0) {
                *total = if T::IS_DOUBLE { sum.into() } else { *total + sum.into() };
            }
        }
    }
    dispatch!(level, simd => run(simd, terms, first_row, lines, sums));
}

/// The running sums that [`accumulate_across`] keeps for each line: the most lanes in a vector.
pub const PARTIAL_SUMS: usize = 16;

/// Adds the dot product of each line with `weights` to its partial sums.
pub fn accumulate_across<T: Real>(
    level: Level,
    lines: &[Line<T>],
    weights: &Line<T>,
    sums: &mut [[f64; PARTIAL_SUMS]],
) {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real>(
        simd: S,
        lines: &[Line<T>],
        weights: &Line<T>,
        sums: &mut [[f64; PARTIAL_SUMS]],
    ) {
        for (line, sums) in lines.iter().zip(sums) {
            let mut partial = line.load(simd, 0) * weights.load(simd, 0);
            for index in 1..vectors::<T, S>() {
                partial = line.load(simd, index).mul_add(weights.load(simd, index), partial);
            }
            for (sum, &partial) in sums.iter_mut().zip(partial.as_slice()) {
                *sum += partial.into();
            }
        }
    }
    dispatch!(level, simd => run(simd, lines, weights, sums));
}

/// Copies the first lanes of each line to a row of `out`, from `offset` on, and tells whether they
/// are all finite.
pub fn store<T: Real, U: Real>(
    level: Level,
    lines: &[Line<T>],
    lanes: usize,
    out: &mut [&mut [U]],
    offset: usize,
) -> bool {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real, U: Real>(
        _: S,
        lines: &[Line<T>],
        lanes: usize,
        out: &mut [&mut [U]],
        offset: usize,
    ) -> bool {
        let mut finite = true;
        for (line, row) in lines.iter().zip(out) {
            // A whole line has a length known when compiling, which makes the loop straight code.
            finite &= match row[offset..].first_chunk_mut::<{ crate::LANES }>() {
                Some(whole) if lanes == crate::LANES => copy(&line.0, whole),
                _ => copy(&line.0, &mut row[offset..][..lanes]),
            };
        }
        finite
    }

    #[inline(always)]
    fn copy<T: Real, U: Real>(from: &[T], to: &mut [U]) -> bool {
        let mut finite = true;
        for (to, &from) in to.iter_mut().zip(from) {
            *to = U::of(from.into());
            finite &= *to * U::of(0.0) == U::of(0.0);
        }
        finite
    }
    dispatch!(level, simd => run(simd, lines, lanes, out, offset))
}
