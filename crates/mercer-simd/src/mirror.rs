//! A symmetric matrix times a few vectors, reading each stored number once.
//!
//! A general product would read the stored half twice, and repack it for too little arithmetic.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::{Level, Real, Vector};

/// The columns that [`add_mirrored`] takes at once.
pub const STRIP: usize = 8;

/// For a strip B of columns below the diagonal, adds B·x₁ to y₂ and Bᵀ·x₂ to y₁.
///
/// x and y hold `stride` numbers for each row, a whole number of cache lines, of which the first
/// `count` matter. x₁ and y₁ have a row for each column of B, and x₂ and y₂ one for each row.
pub fn add_mirrored<T: Real>(
    level: Level,
    columns: [&[T]; STRIP],
    (count, stride): (usize, usize),
    x: [&[T]; 2],
    y: [&mut [T]; 2],
) {
    #[simd]
    fn run<S: Simd, T: Real>(
        simd: S,
        columns: [&[T]; STRIP],
        count: usize,
        stride: usize,
        x: [&[T]; 2],
        y: [&mut [T]; 2],
    ) {
        let (len, [own_y, y]) = (Vector::<T, S>::LEN, y);
        let height = columns[0].len();
        let columns = columns.map(|column| &column[..height]);
        for lane in (0..count).step_by(len) {
            let zero = Vector::<T, S>::splat(simd, T::of(0.0));
            let (mut own, mut sums) = ([zero; STRIP], [zero; STRIP]);
            for j in 0..STRIP {
                own[j] = Vector::<T, S>::from_slice(simd, &x[0][j * stride + lane..][..len]);
                sums[j] = Vector::<T, S>::from_slice(simd, &own_y[j * stride + lane..][..len]);
            }
            let rows = x[1].chunks_exact(stride).zip(y.chunks_exact_mut(stride));
            for (i, (x, y)) in (0..height).zip(rows) {
                let (x, y) = (&x[lane..][..len], &mut y[lane..][..len]);
                let other = Vector::<T, S>::from_slice(simd, x);
                let mut sum = Vector::<T, S>::from_slice(simd, y);
                for j in 0..STRIP {
                    let entry = Vector::<T, S>::splat(simd, columns[j][i]);
                    sums[j] = entry.mul_add(other, sums[j]);
                    sum = entry.mul_add(own[j], sum);
                }
                sum.store_slice(y);
            }
            for (j, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut own_y[j * stride + lane..][..len]);
            }
        }
    }
    dispatch!(level, simd => run(simd, columns, count, stride, x, y));
}
