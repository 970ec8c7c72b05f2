//! Exact products and distances of points whose coordinates are small whole numbers.
//!
//! A 32-bit word holds four bytes or 32 bits, so one instruction does the work of that many.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i16x32, i32x16};
use fearless_simd_macros::simd;

use crate::{LANES, Level, Line, Real};

/// The most coordinates whose squared distance fits an `i32`.
pub const MAX_WIDTH: usize = 1 << 15;

/// The size of a coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digit {
    /// 0 or 1.
    Bit,
    /// 0 to 255.
    Byte,
}

/// Points stored one after another, each as its words, then Σx² and then Σx.
pub struct Table {
    digit: Digit,
    words: usize,
    values: Vec<i32>,
}

/// Up to 64 points side by side. Bytes are lowered by 128, as the instruction takes one side signed.
#[derive(Clone)]
pub struct Panel {
    words: Vec<Line<i32>>,
    squares: Line<i32>,
}

/// What [`measure`] computes.
#[derive(Clone, Copy)]
pub struct Statistic {
    /// ‖x − z‖², or else x·z.
    pub is_distance: bool,
    /// What it is multiplied by.
    pub scale: f64,
}

impl Digit {
    /// The largest coordinate.
    pub fn largest(self) -> u8 {
        if self == Self::Bit { 1 } else { u8::MAX }
    }

    /// The number of single-precision multiplications that take as long as one product.
    pub fn cost(self, width: usize, level: Level) -> usize {
        let per_word = match (self, has_instructions(level)) {
            (Self::Bit, true) => 2,
            (Self::Bit, false) => 12,
            (Self::Byte, true) => 1,
            (Self::Byte, false) => 3,
        };
        per_word * self.words(width)
    }

    /// The room that a point takes in a [`Table`].
    pub fn stride(self, width: usize) -> usize {
        self.words(width) + 2
    }

    /// Writes a point into its room. `coordinates` is padded with zeros to a multiple of 32.
    #[inline(always)]
    pub fn pack(self, coordinates: &[u8], room: &mut [i32]) {
        let (words, totals) = room.split_at_mut(room.len() - 2);
        if self == Self::Bit {
            for (word, bits) in words.iter_mut().zip(coordinates.as_chunks::<32>().0) {
                *word =
                    bits.iter().enumerate().fold(0, |word, (at, &bit)| word | i32::from(bit) << at);
            }
        } else {
            for (word, &bytes) in words.iter_mut().zip(coordinates.as_chunks().0) {
                *word = i32::from_le_bytes(bytes);
            }
        }
        totals[0] = coordinates.iter().map(|&x| i32::from(x).pow(2)).sum();
        totals[1] = coordinates.iter().map(|&x| i32::from(x)).sum();
    }

    fn words(self, width: usize) -> usize {
        width.div_ceil(if self == Self::Bit { 32 } else { 4 })
    }
}

impl Table {
    /// From points that [`Digit::pack`] wrote.
    pub fn new(digit: Digit, width: usize, values: Vec<i32>) -> Self {
        Self { digit, words: digit.words(width), values }
    }

    /// The panel of these `points`.
    pub fn panel(&self, points: &[usize]) -> Panel {
        let lowering = if self.digit == Digit::Byte { i32::from_le_bytes([128; 4]) } else { 0 };
        let mut panel =
            Panel { words: vec![Line([0; LANES]); self.words], squares: Line([0; LANES]) };
        for (lane, &point) in (0..LANES).zip(points) {
            let point = self.point(point);
            panel
                .words
                .iter_mut()
                .zip(point)
                .for_each(|(line, word)| line.0[lane] = word ^ lowering);
            panel.squares.0[lane] = point[self.words];
        }
        panel
    }

    #[inline(always)]
    fn point(&self, index: usize) -> &[i32] {
        &self.values[index * (self.words + 2)..][..self.words + 2]
    }
}

/// Writes a line of `out` for each of the `rows` of `table`.
pub fn measure<T: Real>(
    level: Level,
    statistic: Statistic,
    table: &Table,
    rows: &[usize],
    panel: &Panel,
    out: &mut [Line<T>],
) {
    dispatch!(level, simd => measure_with(simd, Tile { statistic, table, panel }, rows, out));
}

#[derive(Clone, Copy)]
struct Tile<'a> {
    statistic: Statistic,
    table: &'a Table,
    panel: &'a Panel,
}

#[simd]
#[inline(never)]
fn measure_with<S: Simd, T: Real>(simd: S, tile: Tile<'_>, rows: &[usize], out: &mut [Line<T>]) {
    // As many sums as the registers hold.
    let done = match (tile.table.digit, has_instructions(simd.level())) {
        (Digit::Bit, true) => tile.blocks::<S, T, true, 2, 4>(simd, rows, out),
        (Digit::Bit, false) => tile.blocks::<S, T, true, 2, 1>(simd, rows, out),
        (Digit::Byte, true) => tile.blocks::<S, T, false, 6, 4>(simd, rows, out),
        (Digit::Byte, false) => tile.blocks::<S, T, false, 4, 1>(simd, rows, out),
    };
    match tile.table.digit {
        Digit::Bit => tile.blocks::<S, T, true, 1, 2>(simd, &rows[done..], &mut out[done..]),
        Digit::Byte => tile.blocks::<S, T, false, 1, 4>(simd, &rows[done..], &mut out[done..]),
    };
}

impl Tile<'_> {
    /// Measures as many rows as make whole blocks, and gives their number.
    #[inline(always)]
    fn blocks<S: Simd, T: Real, const BITS: bool, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: &[usize],
        out: &mut [Line<T>],
    ) -> usize {
        let Self { statistic: Statistic { is_distance, scale }, table, panel } = self;
        let (zero, words, scale) = (i32x16::splat(simd, 0), panel.words.len(), T::of(scale));
        for (rows, out) in rows.as_chunks::<ROWS>().0.iter().zip(out.as_chunks_mut::<ROWS>().0) {
            let mut points: [&[i32]; ROWS] = [&[]; ROWS];
            let mut totals = [[0; 2]; ROWS];
            for row in 0..ROWS {
                let point = table.point(rows[row]);
                (points[row], totals[row]) = (&point[..words], [point[words], point[words + 1]]);
            }
            for first in (0..LANES / 16).step_by(VECTORS) {
                let mut sums = [[zero; VECTORS]; ROWS];
                for (k, line) in panel.words.iter().enumerate() {
                    for (sums, point) in sums.iter_mut().zip(&points) {
                        let x = i32x16::splat(simd, point[k]);
                        for (at, sum) in sums.iter_mut().enumerate() {
                            let z = load(simd, line, first + at);
                            *sum = if BITS {
                                *sum + (x & z).count_ones()
                            } else {
                                add_bytes(simd, *sum, x, z)
                            };
                        }
                    }
                }
                for ((line, sums), [square, total]) in out.iter_mut().zip(&sums).zip(&totals) {
                    for (at, &sum) in sums.iter().enumerate() {
                        let dot = if BITS { sum } else { sum + 128 * total };
                        let distance = load(simd, &panel.squares, first + at) - dot - dot + *square;
                        let values: [i32; 16] = if is_distance { distance } else { dot }.into();
                        for (to, value) in line.0[16 * (first + at)..][..16].iter_mut().zip(values)
                        {
                            *to = T::of(f64::from(value)) * scale;
                        }
                    }
                }
            }
        }
        rows.len() / ROWS * ROWS
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, line: &Line<i32>, index: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &line.0[16 * index..][..16])
}

/// Adds to each lane the products of its four unsigned bytes in `x` with the signed ones in `z`.
#[inline(always)]
fn add_bytes<S: Simd>(simd: S, sum: i32x16<S>, x: i32x16<S>, z: i32x16<S>) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32};
        fearless_simd::kernel!(
            #[inline(always)]
            fn at_once(avx512: Avx512, sum: __m512i, x: __m512i, z: __m512i) -> __m512i {
                _mm512_dpbusd_epi32(sum, x, z)
            }
        );
        return at_once(avx512, sum.into(), x.into(), z.into()).simd_into(simd);
    }
    let _ = simd;
    let (x, z): (i16x32<S>, i16x32<S>) = (x.bitcast(), z.bitcast());
    sum + (x & 255).pairwise_dot_product((z << 8) >> 8)
        + ((x >> 8) & 255).pairwise_dot_product(z >> 8)
}

/// Whether counting bits and multiplying bytes are single instructions.
#[inline(always)]
fn has_instructions(_level: Level) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _level.as_avx512().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}
