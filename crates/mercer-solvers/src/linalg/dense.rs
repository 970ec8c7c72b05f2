//! Products of rectangular matrices, tile by tile.

use mercer_core::{Context, DMatrix, Error, Gram, Result};
use mercer_simd::faer::reborrow::ReborrowMut;
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::{multiversion, threads};

use super::Real;

/// ab.
pub fn times(a: &DMatrix<f64>, b: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
    product(view(a), view(b), ctx)
}

/// aᵀb.
pub fn transpose_times(a: &DMatrix<f64>, b: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
    product(view(a).transpose(), view(b), ctx)
}

pub(crate) fn product(a: MatRef<f64>, b: MatRef<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
    let mut out = zeros(a.nrows(), b.ncols());
    add_product(view_mut(&mut out), a, b, 1.0, ctx)?;
    Ok(out)
}

/// out += scale·ab.
pub(crate) fn add_product<T: Real>(
    out: MatMut<T>,
    a: MatRef<T>,
    b: MatRef<T>,
    scale: f64,
    ctx: &Context,
) -> Result<()> {
    const DEPTH: usize = 4096;
    let ((height, width), depth) = (out.shape(), a.ncols());
    if (a.nrows(), b.shape()) != (height, (depth, width)) {
        let (a, b) = (a.shape(), b.shape());
        return Err(Error::Data(format!("matrices of shapes {a:?} and {b:?} do not multiply")));
    }
    let tile_height = (height / 8).next_multiple_of(32).clamp(64, 1024);
    // A product with few vectors waits for memory, so it takes longer than its count suggests.
    let work = height * depth * width.max(8);
    threads::for_each(ctx, work, tiles(out, tile_height, 256), |(top, left, mut tile)| {
        let (a, b) = (a.subrows(top, tile.nrows()), b.subcols(left, tile.ncols()));
        for (start, count) in spans(depth, DEPTH) {
            ctx.checkpoint()?;
            T::matmul(tile.rb_mut(), true, a.subcols(start, count), b.subrows(start, count), scale);
        }
        Ok(())
    })
}

/// The start and length of each piece when `total` things are cut into pieces of `size`.
pub(crate) fn spans(total: usize, size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..total).step_by(size).map(move |start| (start, size.min(total - start)))
}

/// Tiles that cover `matrix`, each with its first row and column.
pub(crate) fn tiles<T>(
    mut matrix: MatMut<'_, T>,
    height: usize,
    width: usize,
) -> Vec<(usize, usize, MatMut<'_, T>)> {
    let mut tiles = Vec::new();
    for (left, width) in spans(matrix.ncols(), width) {
        let (mut strip, rest) = matrix.split_at_col_mut(width);
        for (top, height) in spans(strip.nrows(), height) {
            let (tile, below) = strip.split_at_row_mut(height);
            tiles.push((top, left, tile));
            strip = below;
        }
        matrix = rest;
    }
    tiles
}

/// All of Kᵀ.
pub(crate) fn transposed(gram: &dyn Gram, ctx: &Context) -> Result<DMatrix<f64>> {
    Ok(DMatrix::from_vec(gram.ncols(), gram.nrows(), mercer_simd::all_values(gram, ctx)?))
}

/// Zeros whose pages are not touched until they are used.
pub(crate) fn zeros(nrows: usize, ncols: usize) -> DMatrix<f64> {
    DMatrix::from_vec(nrows, ncols, vec![0.0; nrows * ncols])
}

pub(crate) fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

pub(crate) fn view_mut(matrix: &mut DMatrix<f64>) -> MatMut<'_, f64> {
    let (nrows, ncols) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), nrows, ncols)
}

/// `matrix` with row i multiplied by `factors[i]`.
pub(crate) fn scale_rows(mut matrix: DMatrix<f64>, factors: &[f64]) -> DMatrix<f64> {
    for column in matrix.as_mut_slice().chunks_mut(factors.len().max(1)) {
        column.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
    }
    matrix
}

/// Adds to each of `sums` the squared length of that row of `matrix`.
pub(crate) fn add_squares(sums: &mut [f64], matrix: &DMatrix<f64>) {
    for column in matrix.as_slice().chunks(sums.len().max(1)) {
        multiversion(|| sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * value));
    }
}

/// The largest magnitude among `values`: 0 if there are none, and NaN if one is.
pub(crate) fn largest(values: &[f64]) -> f64 {
    // Magnitudes order as their bits do, and whole numbers can be compared side by side.
    let magnitudes = values.iter().map(|value| value.to_bits() & (u64::MAX >> 1));
    f64::from_bits(multiversion(|| magnitudes.fold(0, u64::max)))
}

/// A power of four near `magnitude`. Dividing by it, or by its root, rounds nothing.
pub(crate) fn unit_near(magnitude: f64) -> f64 {
    if magnitude.is_normal() { 4f64.powi((magnitude.abs().log2() / 2.0) as i32) } else { 1.0 }
}

/// Vectors in precision `T`, each in a unit of its own so that none leaves `T`'s range.
pub(crate) struct Narrowed<T> {
    values: Vec<T>,
    units: Vec<f64>,
    nrows: usize,
}

impl<T: Real> Narrowed<T> {
    pub fn new(vectors: &DMatrix<f64>) -> Self {
        let units: Vec<f64> = vectors.column_iter().map(|v| unit_near(v.amax())).collect();
        let mut values = Vec::with_capacity(vectors.len());
        for (vector, unit) in vectors.column_iter().zip(&units) {
            values.extend(vector.iter().map(|value| flushed::<T>(value / unit)));
        }
        Self { values, units, nrows: vectors.nrows() }
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.nrows, self.units.len())
    }

    /// The vectors in their first units again, times `factor`.
    pub fn widen(&self, factor: f64) -> DMatrix<f64> {
        DMatrix::from_fn(self.nrows, self.units.len(), |i, j| {
            self.values[j * self.nrows + i].into() * self.units[j] * factor
        })
    }
}

/// Each of `values`, [`flushed`].
pub(crate) fn narrowed<T: Real>(values: &[f64]) -> Vec<T> {
    let mut narrow = vec![T::of(0.0); values.len()];
    multiversion(|| narrow.iter_mut().zip(values).for_each(|(out, &value)| *out = flushed(value)));
    narrow
}

/// `value` in precision `T`, or 0 if it is negligible beside 1.
#[inline]
pub(crate) fn flushed<T: Real>(value: f64) -> T {
    T::of(if value.abs() < T::NEGLIGIBLE { 0.0 } else { value })
}
