//! A stored symmetric matrix.

use mercer_core::{Context, DMatrix, Gram, Result, require};
use mercer_simd::faer::{ColMut, ColRef, MatMut, MatRef};
use mercer_simd::{STRIP, add_mirrored, add_scaled, aligned, dot, level, multiversion, threads};

use super::Real;
use super::dense::{flushed, spans, tiles, unit_near, view};

/// The number of columns in a panel: deep enough for products to run at full speed.
pub(super) const WIDTH: usize = 256;

/// A symmetric matrix, of which only the lower half is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric<T = f64> {
    pub(super) size: usize,
    /// The stored numbers are the entries divided by this, which keeps them in `T`'s range.
    pub(super) unit: f64,
    pub(super) panels: Vec<Panel<T>>,
}

/// Columns `start..start + width` from row `start` down, column after column. What stands above
/// the diagonal is unspecified.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Panel<T> {
    pub start: usize,
    pub width: usize,
    pub values: Vec<T>,
}

impl<T: Real> Symmetric<T> {
    /// The bytes that a matrix of `size` rows takes.
    pub fn bytes(size: usize) -> f64 {
        size as f64 * (size as f64 + size.min(WIDTH) as f64) / 2.0 * size_of::<T>() as f64
    }

    /// The zero matrix.
    pub fn zeros(size: usize) -> Self {
        let panel = |(start, width)| {
            let values = vec![T::of(0.0); (size - start) * width];
            Panel { start, width, values }
        };
        Self { size, unit: 1.0, panels: spans(size, WIDTH).map(panel).collect() }
    }

    /// SKS + shift·I, where K is `gram` and S has `scales` on its diagonal.
    pub fn from_gram(gram: &dyn Gram, scales: &[f64], shift: f64, ctx: &Context) -> Result<Self> {
        let size = gram.nrows();
        require::one_per_row("columns", gram.ncols(), size)?;
        require::one_per_row("scales", scales.len(), size)?;
        ctx.afford(format_args!("a matrix of {size} rows"), Self::bytes(size))?;
        let diagonal = gram.diagonal()?.into_iter().zip(scales).map(|(k, s)| (k * s * s).abs());
        let mut matrix = Self::zeros(size);
        matrix.unit = unit_near(diagonal.fold(shift, f64::max));
        let root = matrix.unit.sqrt();
        let scales: Vec<f64> = scales.iter().map(|scale| scale / root).collect();
        let panels = matrix.panels.iter_mut();
        threads::for_each(ctx, size * size / 2 * gram.cost(), panels, |panel: &mut Panel<T>| {
            let (start, height) = (panel.start, size - panel.start);
            let below = gram.columns(&(start..size).collect::<Vec<_>>());
            let batch = rows_per_fill(gram);
            let mut buffer = vec![0.0; batch.min(panel.width) * height];
            for (first, out) in
                (start..).step_by(batch).zip(panel.values.chunks_mut(batch * height))
            {
                ctx.checkpoint()?;
                let rows: Vec<usize> = (first..first + out.len() / height).collect();
                below.fill(&rows, &mut buffer[..out.len()])?;
                for ((out, raw), row) in out.chunks_mut(height).zip(buffer.chunks(height)).zip(rows)
                {
                    let (own, others) = (scales[row], &scales[start..]);
                    multiversion(|| {
                        for ((out, raw), other) in out.iter_mut().zip(raw).zip(others) {
                            *out = flushed(raw * own * other);
                        }
                    });
                }
            }
            Ok(())
        })?;
        matrix.add_diagonal(|_| shift);
        Ok(matrix)
    }

    /// The matrix whose entry in row i and column j ≤ i is `entry(i, j)`.
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(size);
        let unit = unit_near((0..size).map(|i| entry(i, i).abs()).fold(0.0, f64::max));
        matrix.unit = unit;
        matrix.fill(|i, j| flushed(entry(i, j) / unit));
        matrix
    }

    /// Stores each entry as it is given, in the matrix's own unit.
    pub(crate) fn fill(&mut self, entry: impl Fn(usize, usize) -> T) {
        for Panel { start, values, .. } in &mut self.panels {
            for (j, column) in (*start..).zip(values.chunks_mut(self.size - *start)) {
                for (i, value) in (j..).zip(&mut column[j - *start..]) {
                    *value = entry(i, j);
                }
            }
        }
    }

    /// The number of rows and of columns.
    pub fn size(&self) -> usize {
        self.size
    }

    /// One entry.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (i, j) = (row.max(column), row.min(column));
        let Panel { start, values, .. } = &self.panels[j / WIDTH];
        values[(j - start) * (self.size - start) + i - start].into() * self.unit
    }

    /// Adds `amount(i)` to each diagonal entry.
    pub fn add_diagonal(&mut self, amount: impl Fn(usize) -> f64) {
        for Panel { start, width, values } in &mut self.panels {
            let diagonal = values.iter_mut().step_by(self.size - *start + 1);
            for (i, value) in (*start..*start + *width).zip(diagonal) {
                *value += T::of(amount(i) / self.unit);
            }
        }
    }

    pub(crate) fn add_square_of(&mut self, a: MatRef<T>, ctx: &Context) -> Result<()> {
        spans(a.ncols(), 2048).try_for_each(|(left, depth)| {
            update(&mut self.panels, a.subcols(left, depth), self.unit.recip(), ctx)
        })
    }

    /// The matrix times each column of `vectors`.
    pub fn multiply(&self, vectors: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        let (size, count) = (self.size, vectors.ncols());
        require::one_per_row("values in each vector", vectors.nrows(), size)?;
        let stride =
            if count == 1 { 1 } else { count.max(1).next_multiple_of(64 / size_of::<T>()) };
        let units: Vec<f64> =
            vectors.column_iter().map(|vector| unit_near(vector.amax())).collect();
        let mut storage = Vec::new();
        let x = aligned::<T>(&mut storage, size * stride);
        for (j, vector) in vectors.column_iter().enumerate() {
            let places = x[j..].iter_mut().step_by(stride);
            places.zip(&vector).for_each(|(x, value)| *x = flushed(value / units[j]));
        }
        // Each job takes every twelfth panel, so the jobs are alike and their sums are few.
        let (x, jobs) = (&*x, self.panels.len().min(12));
        let parts = threads::map(ctx, size * size * count.max(8), 0..jobs, |job| {
            let mut storage = Vec::new();
            for panel in self.panels[job..].iter().step_by(jobs) {
                let (y, first) = (aligned::<T>(&mut storage, x.len()), panel.start * stride);
                panel.multiply((count, stride), &x[first..], &mut y[first..]);
                ctx.checkpoint()?;
            }
            Ok(storage)
        })?;
        let mut sums = vec![0.0; x.len()];
        for mut part in parts {
            add_scaled(&mut sums, self.unit, aligned::<T>(&mut part, x.len()));
        }
        Ok(DMatrix::from_fn(size, count, |i, j| sums[i * stride + j] * units[j]))
    }
}

impl Symmetric {
    /// Adds aaᵀ.
    pub fn add_square(&mut self, a: &DMatrix<f64>, ctx: &Context) -> Result<()> {
        require::one_per_row("rows in the factor", a.nrows(), self.size)?;
        self.add_square_of(view(a), ctx)
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (ours, theirs) in self.panels.iter_mut().zip(&other.panels) {
            let pairs = ours.values.iter_mut().zip(&theirs.values);
            pairs.for_each(|(ours, theirs)| *ours += theirs * (other.unit / self.unit));
        }
    }

    /// tr(ASKS) for this A and a symmetric K, which is not stored.
    pub(crate) fn inner_product(
        &self,
        gram: &dyn Gram,
        scales: &[f64],
        ctx: &Context,
    ) -> Result<f64> {
        let work = self.size * self.size / 2 * gram.cost();
        let sums = threads::map(ctx, work, &self.panels, |panel: &Panel<f64>| {
            let (start, height) = (panel.start, self.size - panel.start);
            let below = gram.columns(&(start..self.size).collect::<Vec<_>>());
            let batch = rows_per_fill(gram);
            let (mut buffer, mut sum) = (vec![0.0; batch * height], 0.0);
            for (first, count) in spans(panel.width, batch) {
                ctx.checkpoint()?;
                let rows: Vec<usize> = (start + first..start + first + count).collect();
                below.fill(&rows, &mut buffer[..count * height])?;
                for (j, theirs) in (first..first + count).zip(buffer.chunks_mut(height)) {
                    let (ours, scales) =
                        (&panel.values[j * height..][j..height], &scales[start + j..]);
                    theirs[j..].iter_mut().zip(scales).for_each(|(k, scale)| *k *= scale);
                    sum += scales[0] * (2.0 * dot(ours, &theirs[j..]) - ours[0] * theirs[j]);
                }
            }
            Ok(sum)
        })?;
        Ok(sums.iter().sum::<f64>() * self.unit)
    }
}

impl<T: Real> Panel<T> {
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.values, self.values.len() / self.width, self.width)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let height = self.values.len() / self.width;
        MatMut::from_column_major_slice_mut(&mut self.values, height, self.width)
    }

    /// Adds to y the product of this panel and its mirror image with x. Both start at the panel's
    /// first row, and are laid out as for [`add_mirrored`] unless they are single vectors.
    fn multiply(&self, (count, stride): (usize, usize), x: &[T], y: &mut [T]) {
        /// Rows of x and y that stay in cache while every strip passes over them.
        const DEPTH: usize = 2048;
        let (panel, height) = (self.view(), x.len() / stride);
        for (top, depth) in spans(height, if count == 1 { height } else { DEPTH }) {
            for (left, width) in spans(self.width, STRIP) {
                let (end, bottom) = (left + width, top + depth);
                for (i, j) in
                    (left..end).flat_map(|i| (left..end).map(move |j| (i, j))).filter(|_| top == 0)
                {
                    let (x, y) = (&x[j * stride..][..count], &mut y[i * stride..][..count]);
                    y.iter_mut().zip(x).for_each(|(y, &x)| *y += panel[(i.max(j), i.min(j))] * x);
                }
                // Only the matrix's last strip is short, and nothing lies below that one.
                let top = top.max(end);
                if top == bottom {
                    continue;
                }
                let (own, rest) = (left * stride..end * stride, top * stride..bottom * stride);
                let (above, below) = y[..rest.end].split_at_mut(rest.start);
                let (x, y) = ([&x[own.clone()], &x[rest]], [&mut above[own], below]);
                if count > 1 {
                    let column = |j| &self.values[(left + j) * height..][top..bottom];
                    add_mirrored(level(), std::array::from_fn(column), (count, stride), x, y);
                } else {
                    let strip = panel.get(top..bottom, left..end);
                    for ((matrix, x), y) in
                        [(strip.transpose(), x[1]), (strip, x[0])].into_iter().zip(y)
                    {
                        let y = ColMut::from_slice_mut(y).as_mat_mut();
                        T::matmul(y, true, matrix, ColRef::from_slice(x).as_mat(), 1.0);
                    }
                }
            }
        }
    }
}

/// Adds scale·aaᵀ to the trailing part of a matrix that `panels` hold.
pub(super) fn update<T: Real>(
    panels: &mut [Panel<T>],
    a: MatRef<T>,
    scale: f64,
    ctx: &Context,
) -> Result<()> {
    let first = panels.first().map_or(0, |panel| panel.start);
    let mut jobs = Vec::new();
    for panel in panels {
        let (left, width) = (panel.start - first, panel.width);
        let (corner, below) = panel.view_mut().split_at_row_mut(width);
        let below = tiles(below, 4 * WIDTH, width).into_iter();
        jobs.extend(below.map(|(top, _, tile)| (left + width + top, left, tile)));
        jobs.push((left, left, corner));
    }
    threads::for_each(ctx, a.nrows() * a.nrows() / 2 * a.ncols(), jobs, |(top, left, tile)| {
        let (rows, columns) = (a.subrows(top, tile.nrows()), a.subrows(left, tile.ncols()));
        if top == left {
            T::add_square(tile, rows, scale);
        } else {
            T::matmul(tile, true, rows, columns.transpose(), scale);
        }
        Ok(())
    })
}

/// Few rows stay in cache, but wide data needs many for its product to run at full speed.
pub(crate) fn rows_per_fill(gram: &dyn Gram) -> usize {
    (gram.cost() / 32).clamp(1, 8) * 24
}
