//! Householder's reduction A = QTQᵀ, where Q is a product of reflections I − vvᵀ with vᵀv = 2.
//!
//! Each reflection takes vwᵀ + wvᵀ from A. Those of a block of columns are subtracted together, as
//! one matrix product (Dongarra, Hammarling and Sorensen). faer's reduction is not blocked, and can
//! be neither cancelled nor run on our threads.

use mercer_core::{Context, DMatrix, Result};
use mercer_simd::faer::reborrow::{Reborrow, ReborrowMut};
use mercer_simd::faer::{ColMut, ColRef, MatRef};
use mercer_simd::fearless_simd::dispatch;
use mercer_simd::fearless_simd::prelude::*;
use mercer_simd::{Vector, add_scaled, dot, level, threads};

use super::tridiagonal::Tridiagonal;
use crate::linalg::dense::{flushed, product, spans, tiles, view, view_mut, zeros};
use crate::linalg::real::Routines;

/// The columns that are multiplied by a vector side by side.
const TOGETHER: usize = 4;

/// Gives T, and leaves a v in each column of `matrix`.
pub(super) fn reduce(matrix: &mut DMatrix<f64>, ctx: &Context) -> Result<Tridiagonal> {
    let size = matrix.nrows();
    let (mut diagonal, mut beside) = (Vec::new(), Vec::new());
    for (first, width) in spans(size, if size < 400 { 8 } else { 24 }) {
        // v and w in turn, for each reflection that is still to be subtracted.
        let mut pairs = zeros(size, 2 * width);
        for j in first..first + width {
            let (done, later) = matrix.as_mut_slice().split_at_mut((j + 1) * size);
            let (above, column) = done[j * size..].split_at_mut(j);
            let pending = view(&pairs).submatrix(j, 0, size - j, 2 * (j - first));
            let partners = Vec::from_iter((0..pending.ncols()).map(|k| pending[(0, k ^ 1)]));
            multiply_add(column, pending, &partners, -1.0);
            above.fill(0.0);
            diagonal.push(std::mem::take(&mut column[0]));
            let v = &mut column[1..];
            beside.push(reflection(v));

            let (mut w, pending) = (symmetric_times(later, size, v, ctx)?, pending.get(1.., ..));
            let mut overlaps = vec![0.0; pending.ncols()];
            multiply_add(&mut overlaps, pending.transpose(), v, 1.0);
            overlaps.chunks_mut(2).for_each(<[f64]>::reverse);
            multiply_add(&mut w, pending, &overlaps, -1.0);
            let along = dot(&w, v);
            add_scaled(&mut w, -0.5 * along, v);
            for (k, vector) in (2 * (j - first)..).zip([&*v, &w]) {
                let out = &mut pairs.as_mut_slice()[k * size..][j + 1..size];
                out.iter_mut().zip(vector).for_each(|(out, &value)| *out = flushed(value));
            }
        }
        let next = first + width;
        let partners = pairs.select_columns(&Vec::from_iter((0..2 * width).map(|k| k ^ 1)));
        let strips = tiles(view_mut(matrix).get_mut(next.., next..), size, 48);
        threads::for_each(ctx, (size - next).pow(2) * 2 * width, strips, |(_, left, strip)| {
            let (rows, columns) = (view(&pairs).get(next + left.., ..), view(&partners));
            let columns = columns.subrows(next + left, strip.ncols());
            f64::matmul(strip.get_mut(left.., ..), true, rows, columns.transpose(), -1.0);
            Ok(())
        })?;
    }
    Ok(Tridiagonal { diagonal, beside })
}

/// Multiplies `vectors` by Q. A block V of reflections is I − VU⁻¹Vᵀ, where U is the upper triangle
/// of VᵀV with ones on its diagonal (Puglisi).
pub(super) fn restore(
    reflections: &DMatrix<f64>,
    vectors: &mut DMatrix<f64>,
    ctx: &Context,
) -> Result<()> {
    let (size, count) = vectors.shape();
    let blocks = Vec::from_iter(spans(size, count.next_multiple_of(16).min(96)));
    blocks.into_iter().rev().try_for_each(|(first, width)| {
        let v = view(reflections).submatrix(first, first, size - first, width);
        // A product runs fastest when its left factor is stored by columns.
        let across = DMatrix::from_fn(width, v.nrows(), |j, i| v[(i, j)]);
        let mut upper = product(view(&across), v, ctx)?;
        upper.fill_diagonal(1.0);
        let strips = tiles(view_mut(vectors).get_mut(first.., ..), size, 128);
        threads::for_each(ctx, 2 * across.len() * count, strips, |(_, _, mut strip)| {
            let mut parts = zeros(width, strip.ncols());
            let mut parts = view_mut(&mut parts);
            f64::matmul(parts.rb_mut(), false, view(&across), strip.rb(), 1.0);
            f64::solve_lower(
                view(&upper).reverse_rows_and_cols(),
                parts.rb_mut().reverse_rows_mut(),
            );
            f64::matmul(strip.rb_mut(), true, v, parts.rb(), -1.0);
            Ok(())
        })
    })
}

/// Replaces x by the v whose reflection takes x to the first axis, and gives where it lands.
fn reflection(x: &mut [f64]) -> f64 {
    let length = dot(x, x).sqrt();
    if length < f64::NEGLIGIBLE {
        x.fill(0.0);
        return 0.0;
    }
    let image = -length.copysign(x[0]);
    x[0] -= image;
    let scale = (length * x[0].abs()).sqrt().recip();
    x.iter_mut().for_each(|value| *value *= scale);
    image
}

/// out += scale·Ax.
fn multiply_add(out: &mut [f64], a: MatRef<f64>, x: &[f64], scale: f64) {
    f64::matmul(
        ColMut::from_slice_mut(out).as_mat_mut(),
        true,
        a,
        ColRef::from_slice(x).as_mat(),
        scale,
    );
}

/// Av, where A is the symmetric matrix whose lower triangle ends `columns` of this `height`.
fn symmetric_times(columns: &[f64], height: usize, v: &[f64], ctx: &Context) -> Result<Vec<f64>> {
    let size = v.len();
    let column = |j: usize| &columns[j * height..][height - size..height];
    // Each job takes every so many strips, so the jobs are alike.
    let jobs = (size / 256).next_power_of_two().min(8);
    let parts = threads::map(ctx, 8 * size * size, 0..jobs, |job| {
        let mut y = vec![0.0; size];
        for (left, width) in spans(size, TOGETHER).skip(job).step_by(jobs) {
            let end = left + width;
            for (i, y) in (left..).zip(&mut y[left..end]) {
                *y += (left..end).map(|j| column(i.min(j))[i.max(j)] * v[j]).sum::<f64>();
            }
            if end < size {
                let strip = std::array::from_fn(|j| &column(left + j)[end..]);
                let own = std::array::from_fn(|j| v[left + j]);
                let sums = dispatch!(level(), simd => both_ways(simd, strip, own, &v[end..], &mut y[end..]));
                y[left..].iter_mut().zip(sums).for_each(|(y, sum)| *y += sum);
            }
        }
        Ok(y)
    })?;
    let total = parts.into_iter().reduce(|mut total, part| {
        add_scaled(&mut total, 1.0, &part);
        total
    });
    Ok(total.unwrap_or_default())
}

/// For a strip B of columns, adds B·own to y and gives Bᵀx, reading B once.
#[inline(always)]
fn both_ways<S: Simd>(
    simd: S,
    strip: [&[f64]; TOGETHER],
    own: [f64; TOGETHER],
    x: &[f64],
    y: &mut [f64],
) -> [f64; TOGETHER] {
    let len = Vector::<f64, S>::LEN;
    let (whole, mut partial) =
        (x.len() / len * len, [Vector::<f64, S>::splat(simd, 0.0); TOGETHER]);
    for i in (0..whole).step_by(len) {
        let other = Vector::<f64, S>::from_slice(simd, &x[i..i + len]);
        let mut sum = Vector::<f64, S>::from_slice(simd, &y[i..i + len]);
        for j in 0..TOGETHER {
            let entries = Vector::<f64, S>::from_slice(simd, &strip[j][i..i + len]);
            partial[j] = entries.mul_add(other, partial[j]);
            sum = entries.mul_add(own[j], sum);
        }
        sum.store_slice(&mut y[i..i + len]);
    }
    let mut sums = [0.0; TOGETHER];
    for j in 0..TOGETHER {
        sums[j] = partial[j].as_slice().iter().sum();
        for i in whole..x.len() {
            sums[j] += strip[j][i] * x[i];
            y[i] += strip[j][i] * own[j];
        }
    }
    sums
}
