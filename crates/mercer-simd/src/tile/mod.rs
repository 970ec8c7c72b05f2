//! Statistics of a few rows against a *panel*: 64 points stored with a [`Line`] for each coordinate.
//!
//! Every value is a sum over coordinates in order, so its bits depend on its two points alone, not
//! on where they fall in a tile or on which of them is the row.

mod consume;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

pub use self::consume::{PARTIAL_SUMS, accumulate, accumulate_across, store};
use crate::line::vectors;
use crate::{Level, Line, Real, Vector};

/// Rows that share each load of the panel. Tiles of a multiple of this run fastest.
pub const ROWS_AT_ONCE: usize = 6;

/// A distance below this share of ‖x‖² + ‖z‖² has lost ten bits to cancellation.
const CANCELLED: f64 = 1.0 / 1024.0;

/// What is summed over coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summand {
    /// xz.
    Product,
    /// (x − z)².
    SquaredDifference,
    /// |x − z|.
    AbsoluteDifference,
    /// (|x| + |z| − |x − z|)/2, which is to the 1-norm what xz is to the 2-norm, and like xz is 0
    /// unless both are stored.
    Overlap,
}

/// Compressed sparse rows, of which [`sparse`] takes a run.
pub struct SparseRows<'a, T> {
    /// Where each row starts in `entries`, and where the last ends.
    pub starts: &'a [usize],
    /// Coordinates and values.
    pub entries: &'a [(u32, T)],
}

impl Summand {
    /// The summand for one coordinate.
    #[inline(always)]
    pub fn of(self, x: f64, z: f64) -> f64 {
        match self {
            Self::Product => x * z,
            Self::SquaredDifference => (x - z) * (x - z),
            Self::AbsoluteDifference => (x - z).abs(),
            Self::Overlap => (x.abs() + z.abs() - (x - z).abs()) * 0.5,
        }
    }

    #[inline(always)]
    fn add<S: Simd, T: Real>(
        self,
        sum: Vector<T, S>,
        x: Vector<T, S>,
        z: Vector<T, S>,
    ) -> Vector<T, S> {
        match self {
            Self::Product => x.mul_add(z, sum),
            Self::SquaredDifference => (x - z).mul_add(x - z, sum),
            Self::AbsoluteDifference => sum + (x - z).abs(),
            Self::Overlap => (x.abs() + z.abs() - (x - z).abs()).mul_add(T::of(0.5), sum),
        }
    }
}

/// Sums for dense `rows`, stored one after another, each as long as `panel`: a line of `out` for each.
pub fn dense<T: Real>(
    level: Level,
    summand: Summand,
    rows: &[T],
    panel: &[Line<T>],
    out: &mut [Line<T>],
) {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real>(
        simd: S,
        summand: Summand,
        rows: &[T],
        panel: &[Line<T>],
        out: &mut [Line<T>],
    ) {
        // Naming the summand in each arm compiles a loop for it alone.
        match summand {
            Summand::Product => dense_rows(simd, Summand::Product, rows, panel, out),
            Summand::SquaredDifference => {
                dense_rows(simd, Summand::SquaredDifference, rows, panel, out)
            }
            Summand::AbsoluteDifference => {
                dense_rows(simd, Summand::AbsoluteDifference, rows, panel, out)
            }
            Summand::Overlap => dense_rows(simd, Summand::Overlap, rows, panel, out),
        }
    }
    dispatch!(level, simd => run(simd, summand, rows, panel, out));
}

/// Sums over the coordinates that sparse `rows` store: a line of `out` for each row.
pub fn sparse<T: Real>(
    level: Level,
    summand: Summand,
    rows: &SparseRows<'_, T>,
    panel: &[Line<T>],
    out: &mut [Line<T>],
) {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real>(
        simd: S,
        summand: Summand,
        rows: &SparseRows<'_, T>,
        panel: &[Line<T>],
        out: &mut [Line<T>],
    ) {
        match summand {
            Summand::Product => sparse_rows(simd, Summand::Product, rows, panel, out),
            other => sparse_rows(simd, other, rows, panel, out),
        }
    }
    dispatch!(level, simd => run(simd, summand, rows, panel, out));
}

/// Turns products into distances, ‖x‖² + ‖z‖² − 2x·z. For each line, `doubtful` gets a bit for each
/// lane that cancellation or overflow has spoiled; the result is whether there is any.
pub fn distances<T: Real>(
    level: Level,
    row_norms: &[T],
    panel_norms: &Line<T>,
    lines: &mut [Line<T>],
    doubtful: &mut [u64],
) -> bool {
    #[simd]
    #[inline(never)]
    fn run<S: Simd, T: Real>(
        simd: S,
        row_norms: &[T],
        panel_norms: &Line<T>,
        lines: &mut [Line<T>],
        doubtful: &mut [u64],
    ) -> bool {
        let (mut any, len) = (false, Vector::<T, S>::LEN);
        for ((line, &row_norm), doubtful) in lines.iter_mut().zip(row_norms).zip(doubtful) {
            let mut sound = SimdMask::splat(simd, true);
            for index in 0..vectors::<T, S>() {
                let norms = panel_norms.load(simd, index) + row_norm;
                let distance = line.load(simd, index).mul_add(T::of(-2.0), norms);
                sound &= distance.simd_gt(norms * T::of(CANCELLED));
                line.store::<S>(index, distance);
            }
            *doubtful = 0;
            if <Vector<T, S> as SimdBase<S>>::Mask::any_false(sound) {
                any = true;
                for index in 0..vectors::<T, S>() {
                    let floor = (panel_norms.load(simd, index) + row_norm) * T::of(CANCELLED);
                    *doubtful |=
                        (!line.load(simd, index).simd_gt(floor)).to_bitmask() << (index * len);
                }
            }
        }
        any
    }
    dispatch!(level, simd => run(simd, row_norms, panel_norms, lines, doubtful))
}

#[inline(always)]
fn dense_rows<S: Simd, T: Real>(
    simd: S,
    summand: Summand,
    rows: &[T],
    panel: &[Line<T>],
    out: &mut [Line<T>],
) {
    let block = if summand == Summand::Product { ROWS_AT_ONCE } else { ROWS_AT_ONCE / 2 };
    let (blocks, singles) = out.split_at_mut(out.len() / block * block);
    let single_rows = &rows[blocks.len() * panel.len()..];
    // Products' sums fill the registers: 24 of AVX-512's 32, or 12 of the others' 16. Differences
    // need as many again for themselves.
    match (summand, size_of::<Vector<T, S>>()) {
        (Summand::Product, 64) => {
            dense_blocks::<S, T, ROWS_AT_ONCE, 4>(simd, summand, rows, panel, blocks)
        }
        (Summand::Product, _) => {
            dense_blocks::<S, T, ROWS_AT_ONCE, 2>(simd, summand, rows, panel, blocks)
        }
        (_, 64) => {
            dense_blocks::<S, T, { ROWS_AT_ONCE / 2 }, 4>(simd, summand, rows, panel, blocks)
        }
        _ => dense_blocks::<S, T, { ROWS_AT_ONCE / 2 }, 2>(simd, summand, rows, panel, blocks),
    }
    dense_blocks::<S, T, 1, 4>(simd, summand, single_rows, panel, singles);
}

#[inline(always)]
fn dense_blocks<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    summand: Summand,
    rows: &[T],
    panel: &[Line<T>],
    out: &mut [Line<T>],
) {
    for (block, out) in out.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
        dense_block::<S, T, ROWS, VECTORS>(
            simd,
            summand,
            &rows[block * ROWS * panel.len()..],
            panel,
            out,
        );
    }
}

#[inline(always)]
fn dense_block<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    summand: Summand,
    rows: &[T],
    panel: &[Line<T>],
    out: &mut [Line<T>; ROWS],
) {
    let zero = Vector::<T, S>::splat(simd, T::of(0.0));
    let mut points = [&rows[..panel.len()]; ROWS];
    for (row, point) in points.iter_mut().enumerate() {
        *point = &rows[row * panel.len()..][..panel.len()];
    }
    for strip in 0..vectors::<T, S>() / VECTORS {
        let mut sums = [[zero; VECTORS]; ROWS];
        for (k, line) in panel.iter().enumerate() {
            let mut z = [zero; VECTORS];
            for (index, z) in z.iter_mut().enumerate() {
                *z = line.load(simd, strip * VECTORS + index);
            }
            for (sums, point) in sums.iter_mut().zip(&points) {
                let x = Vector::<T, S>::splat(simd, point[k]);
                for (sum, &z) in sums.iter_mut().zip(&z) {
                    *sum = summand.add::<S, T>(*sum, x, z);
                }
            }
        }
        // By reference: an array iterated by value is copied through the stack, which stalls.
        for (line, sums) in out.iter_mut().zip(&sums) {
            for (index, &sum) in sums.iter().enumerate() {
                line.store::<S>(strip * VECTORS + index, sum);
            }
        }
    }
}

#[inline(always)]
fn sparse_rows<S: Simd, T: Real>(
    simd: S,
    summand: Summand,
    rows: &SparseRows<'_, T>,
    panel: &[Line<T>],
    out: &mut [Line<T>],
) {
    // One row's sums are a few long chains of dependent steps, so two rows go side by side while they
    // both last, if there are registers for that.
    let together = if vectors::<T, S>() <= 4 || size_of::<Vector<T, S>>() == 64 { 2 } else { 1 };
    for (step, out) in out.chunks_mut(together).enumerate() {
        let starts = &rows.starts[step * together..];
        let (mut first, mut second) = (&rows.entries[starts[0]..starts[1]], &rows.entries[..0]);
        let (mut first_sums, mut second_sums) = (Line::splat(0.0), Line::splat(0.0));
        if together == 2 && out.len() == 2 {
            second = &rows.entries[starts[1]..starts[2]];
            for (a, b) in first.iter().zip(second) {
                add_entry(simd, summand, *a, panel, &mut first_sums);
                add_entry(simd, summand, *b, panel, &mut second_sums);
            }
            let both = first.len().min(second.len());
            (first, second) = (&first[both..], &second[both..]);
        }
        for &entry in first {
            add_entry(simd, summand, entry, panel, &mut first_sums);
        }
        out[0] = first_sums;
        if together == 2 && out.len() == 2 {
            for &entry in second {
                add_entry(simd, summand, entry, panel, &mut second_sums);
            }
            out[1] = second_sums;
        }
    }
}

#[inline(always)]
fn add_entry<S: Simd, T: Real>(
    simd: S,
    summand: Summand,
    (k, x): (u32, T),
    panel: &[Line<T>],
    sums: &mut Line<T>,
) {
    let (x, line) = (Vector::<T, S>::splat(simd, x), &panel[k as usize]);
    for index in 0..vectors::<T, S>() {
        sums.store::<S>(
            index,
            summand.add::<S, T>(sums.load(simd, index), x, line.load(simd, index)),
        );
    }
}
