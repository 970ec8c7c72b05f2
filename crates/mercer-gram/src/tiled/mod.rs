//! The engine's outer loop: a [`Gram`] that shares its tiles out between threads.

mod symmetric;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use mercer_core::{DMatrix, Draft, Error, Gram, Result, Term, require};
use mercer_simd::threads::{self, spans};
use mercer_simd::{LANES, Line, Real, tile};

use crate::diagonal::diagonal;
use crate::plain::plain_entry;
use crate::plan::is_linear;
use crate::source::Source;
use crate::sweep::{Columns, Rows, Selection, Sweep, TILE_ROWS};
use crate::wholes::Wholes;
use crate::{draft, linear};

/// The bytes of rows that pass over each panel in one go: they stay in the last-level cache.
const BLOCK_BYTES: usize = 3 << 20;

/// The multiplications in one task: about 50 µs, so that threads finish together.
const TASK_WORK: usize = 1 << 21;

/// Panels of columns, each packed when it is first used.
pub(crate) type Panels<T> = Arc<[OnceLock<Columns<T>>]>;

pub(crate) struct Tiled<'a, T> {
    source: Arc<Source<'a>>,
    rows: Selection,
    columns: Selection,
    panels: Panels<T>,
}

pub(crate) fn unpacked<T>(ncols: usize) -> Panels<T> {
    (0..ncols.div_ceil(LANES)).map(|_| OnceLock::new()).collect()
}

impl<'a, T: Real> Tiled<'a, T> {
    pub fn new(source: &Arc<Source<'a>>) -> Self {
        Self::sharing(Arc::clone(source), unpacked(source.columns.nrows()))
    }

    /// `panels` may be shared with other matrices of the same columns.
    pub fn sharing(source: Arc<Source<'a>>, panels: Panels<T>) -> Self {
        let (rows, columns) = (source.rows.nrows(), source.columns.nrows());
        Self { source, rows: Selection::All(rows), columns: Selection::All(columns), panels }
    }

    fn part(source: &Arc<Source<'a>>, rows: Selection, columns: Selection) -> Self {
        Self { source: Arc::clone(source), rows, panels: unpacked(columns.len()), columns }
    }

    /// Whether the rows and the columns are the same points.
    fn is_square(&self) -> bool {
        Arc::ptr_eq(&self.source.rows, &self.source.columns) && self.rows == self.columns
    }

    fn bytes_per_point(&self) -> usize {
        if let Some([Wholes { grid, .. }, _]) = self.source.wholes::<T>() {
            return size_of::<i32>() * grid.digit.stride(grid.width);
        }
        size_of::<T>()
            * self
                .source
                .plan
                .measurements
                .iter()
                .map(|measurement| measurement.panel_width())
                .sum::<usize>()
                .max(1)
    }

    /// Rows in a block: a whole number of tiles.
    fn block_rows(&self) -> usize {
        // Rare features need a line of sums for each row, which must stay in the second-level cache.
        let most = if self.source.plan.layout.split.is_some() { 24 } else { 96 };
        // A panel must not take so long that cancelling waits for it.
        let quick = (1 << 28) / (LANES * self.cost());
        ((BLOCK_BYTES / self.bytes_per_point()).min(quick) / TILE_ROWS).clamp(1, most) * TILE_ROWS
    }

    /// Runs `rows` over every panel, and gives `visit` each sweep and panel with that panel's offset
    /// in the vectors of `out`.
    fn sweep<U: Send>(
        &self,
        rows: &[usize],
        out: &mut [U],
        visit: impl Fn(&mut Sweep<'_, T>, &Columns<T>, &mut [&mut [U]], usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let Source { plan, context, .. } = &*self.source;
        let packed =
            Rows::pack(&self.source, rows.iter().map(|&row| self.rows.get(row)).collect())?;
        // Packing a column costs about as much as running a tile over it.
        let is_packed = self.panels.first().is_some_and(|panel| panel.get().is_some());
        let work_per_panel =
            (rows.len() + if is_packed { 2 } else { TILE_ROWS }) * LANES * self.cost();
        let span = TASK_WORK.div_ceil(work_per_panel) * LANES;
        let work = work_per_panel.saturating_mul(self.panels.len());
        let task = |(first, parts): (usize, &mut [&mut [U]])| {
            let mut sweep = Sweep::new(plan, &packed, &self.source.columns);
            (0..parts[0].len()).step_by(LANES).try_for_each(|offset| {
                visit(&mut sweep, &*self.panel((first + offset) / LANES)?, parts, offset)
            })
        };
        if (1..=span).contains(&out.len()) && out.len() == self.ncols() {
            // One short vector, as when a single row is predicted, is not worth listing as tasks.
            return context.checkpoint().and_then(|()| task((0, &mut [out])));
        }
        threads::for_each(context, work, spans(out, self.ncols(), span), |(first, mut parts)| {
            task((first, &mut parts))
        })
    }

    /// Panel number `index`, kept for later calls if all panels together are affordable.
    fn panel(&self, index: usize) -> Result<Cow<'_, Columns<T>>> {
        if let Some(panel) = self.panels[index].get() {
            return Ok(Cow::Borrowed(panel));
        }
        let columns = index * LANES..self.ncols().min((index + 1) * LANES);
        let indices = columns.map(|column| self.columns.get(column)).collect();
        let panel = Columns::pack(&self.source, indices)?;
        let keep = self.ncols() * self.bytes_per_point() <= self.source.context.memory() / 6;
        Ok(if keep {
            Cow::Borrowed(self.panels[index].get_or_init(|| panel))
        } else {
            Cow::Owned(panel)
        })
    }

    fn fill_as<U: Real>(&self, rows: &[usize], out: &mut [U]) -> Result<()> {
        let (block, level) = (self.block_rows(), self.source.plan.level);
        for (rows, out) in rows.chunks(block).zip(out.chunks_mut(block * self.ncols().max(1))) {
            self.sweep(rows, out, |sweep, columns, out, offset| {
                let mut finite = true;
                sweep.over(columns, |rows, lines| {
                    finite &=
                        tile::store(level, lines, columns.indices.len(), &mut out[rows], offset);
                });
                if finite { Ok(()) } else { Err(Error::kernel_not_finite()) }
            })?;
        }
        Ok(())
    }

    /// Combines one block of `rows`. Its `terms` name rows by their place in the block.
    fn combine_block(&self, rows: &[usize], terms: &[Term], out: &mut [f64]) -> Result<()> {
        let mut outputs: Vec<usize> = terms.iter().map(|term| term.output).collect();
        outputs.sort_unstable();
        outputs.dedup();
        // Only the outputs that this block adds to are loaded, and each tile goes output by output.
        let place = |term: &Term| Term {
            output: outputs.partition_point(|&output| output < term.output),
            ..*term
        };
        let mut terms: Vec<Term> = terms.iter().map(place).collect();
        terms.sort_by_key(|term| (term.row / TILE_ROWS, term.output));
        let by_tile: Vec<&[Term]> =
            terms.chunk_by(|a, b| a.row / TILE_ROWS == b.row / TILE_ROWS).collect();
        let level = self.source.plan.level;
        self.sweep(rows, out, |sweep, columns, out, offset| {
            let lanes = columns.indices.len();
            let mut sums = vec![Line::splat(0.0); outputs.len()];
            for (sum, &output) in sums.iter_mut().zip(&outputs) {
                sum.0[..lanes].copy_from_slice(&out[output][offset..][..lanes]);
            }
            sweep.over(columns, |rows, lines| {
                tile::accumulate(
                    level,
                    by_tile[rows.start / TILE_ROWS],
                    rows.start,
                    lines,
                    &mut sums,
                );
            });
            sums.iter().zip(&outputs).try_for_each(|(sum, &output)| {
                out[output][offset..][..lanes].copy_from_slice(&sum.0[..lanes]);
                Error::unless_finite(&sum.0[..lanes])
            })
        })
    }
}

impl<T: Real> Gram for Tiled<'_, T> {
    fn nrows(&self) -> usize {
        self.rows.len()
    }

    fn ncols(&self) -> usize {
        self.columns.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        let Source { plan, rows, columns, .. } = &*self.source;
        let value =
            plain_entry(&plan.tape, rows, self.rows.get(row), columns, self.columns.get(column))?;
        Error::unless_finite(&[value]).map(|()| value)
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        self.fill_as(rows, out)
    }

    fn fill_f32(&self, rows: &[usize], out: &mut [f32]) -> Result<()> {
        self.fill_as(rows, out)
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        if is_linear(&self.source.plan.tape)
            && linear::pays(&self.source, terms, out.len() / self.ncols().max(1))
        {
            return linear::combine(&self.source, &self.rows, &self.columns, terms, out);
        }
        let mut runs = terms.chunk_by(|a, b| a.row == b.row).peekable();
        while runs.peek().is_some() {
            let (mut rows, mut terms) = (Vec::new(), Vec::new());
            for (row, run) in runs.by_ref().take(self.block_rows()).enumerate() {
                rows.push(run[0].row);
                terms.extend(run.iter().map(|term| Term { row, ..*term }));
            }
            self.combine_block(&rows, &terms, out)?;
        }
        Ok(())
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self::part(&self.source, self.rows.clone(), self.columns.pick(columns)))
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        Box::new(Self::part(&self.source, self.rows.pick(rows), self.columns.pick(columns)))
    }

    fn draft(&self) -> Option<Draft<'_>> {
        let error =
            (*threads::once(&self.source.draft_error, || draft::measure_error(&self.source)))?;
        let gram = Tiled::<f32>::part(&self.source, self.rows.clone(), self.columns.clone());
        Some(Draft { gram: Box::new(gram), error })
    }

    fn diagonal(&self) -> Result<Vec<f64>> {
        if self.is_square() {
            return diagonal(&self.source.plan.tape, &self.source.rows, &self.rows);
        }
        (0..self.nrows().min(self.ncols())).map(|at| self.entry(at, at)).collect()
    }

    fn features(&self, at_most: usize) -> Option<Vec<Cow<'_, [f64]>>> {
        let Source { plan, rows, .. } = &*self.source;
        let suits =
            self.is_square() && is_linear(&plan.tape) && (1..=at_most).contains(&rows.ncols());
        suits.then(|| linear::features(&self.source, &self.rows)).flatten()
    }

    fn cost(&self) -> usize {
        self.source.plan.cost(self.source.wholes::<T>().map(|[rows, _]| rows))
    }

    fn multiply_symmetric(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        require::one_per_row("values in each vector", vectors.nrows(), self.nrows())?;
        if self.nrows() != self.ncols() || vectors.ncols() > 4 || is_linear(&self.source.plan.tape)
        {
            return self.multiply(vectors);
        }
        self.multiply_by_halves(vectors)
    }
}
