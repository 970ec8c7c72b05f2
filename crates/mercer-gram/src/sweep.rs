//! The engine's inner loop: some rows against one panel of columns, a tile at a time.

use std::ops::Range;
use std::sync::Arc;

use mercer_core::{Result, RowBuffer, Samples, Side};
use mercer_simd::tile::ROWS_AT_ONCE;
use mercer_simd::{Line, Real, Tiles, whole};

use crate::measure::{Panel, Strip, Workspace, broadcast};
use crate::plan::Plan;
use crate::source::Source;
use crate::wholes::Wholes;

/// Rows in a tile: few enough that it stays in the first-level cache through every step.
pub(crate) const TILE_ROWS: usize = 4 * ROWS_AT_ONCE;

/// Some rows of the data, in some order.
#[derive(Clone, PartialEq)]
pub(crate) enum Selection {
    All(usize),
    These(Arc<[usize]>),
}

/// Points packed for the row side of tiles, with a [`Strip`] for each measurement, unless they
/// are read as whole numbers.
pub(crate) struct Rows<'a, T> {
    samples: &'a Samples<'a>,
    wholes: Option<&'a Wholes>,
    indices: Vec<usize>,
    strips: Vec<Strip<T>>,
    /// For each of the plan's own steps, its value at each point.
    own: Vec<Vec<T>>,
}

/// Up to 64 points packed for the column side of tiles.
#[derive(Clone)]
pub(crate) struct Columns<T> {
    pub indices: Vec<usize>,
    panels: Vec<Panel<T>>,
    wholes: Option<Box<whole::Panel>>,
    own: Vec<Line<T>>,
}

/// One thread's passage of some rows over panels.
pub(crate) struct Sweep<'a, T> {
    plan: &'a Plan,
    rows: &'a Rows<'a, T>,
    column_samples: &'a Samples<'a>,
    workspaces: Vec<Workspace<T>>,
    tiles: Tiles<T>,
}

impl Selection {
    pub fn len(&self) -> usize {
        match self {
            Self::All(len) => *len,
            Self::These(indices) => indices.len(),
        }
    }

    #[inline]
    pub fn get(&self, position: usize) -> usize {
        match self {
            Self::All(_) => position,
            Self::These(indices) => indices[position],
        }
    }

    pub fn pick(&self, positions: &[usize]) -> Self {
        Self::These(positions.iter().map(|&position| self.get(position)).collect())
    }
}

impl<'a, T: Real> Rows<'a, T> {
    pub fn pack(source: &'a Source<'a>, indices: Vec<usize>) -> Result<Self> {
        let (plan, wholes) = (&source.plan, source.wholes::<T>().map(|[rows, _]| rows));
        let mut rows = Self::copy(plan, &source.rows, wholes, indices)?;
        for (measurement, strip) in plan.measurements.iter().zip(&mut rows.strips) {
            measurement.finish(strip);
        }
        Ok(rows)
    }

    fn copy(
        plan: &Plan,
        samples: &'a Samples<'a>,
        wholes: Option<&'a Wholes>,
        indices: Vec<usize>,
    ) -> Result<Self> {
        let measurements = plan.measurements.iter().filter(|_| wholes.is_none());
        let strips = measurements.map(|measurement| measurement.strip(samples, &indices)).collect();
        let mut own = vec![Vec::new(); plan.own_steps.len()];
        let mut buffer = RowBuffer::default();
        for &index in indices.iter().take_while(|_| !plan.own_steps.is_empty()) {
            let values = plan.own_values(samples.row(index, &mut buffer))?;
            own.iter_mut().zip(values).for_each(|(values, value)| values.push(T::of(value)));
        }
        Ok(Self { samples, wholes, indices, strips, own })
    }
}

impl<T: Real> Columns<T> {
    pub fn pack(source: &Source<'_>, indices: Vec<usize>) -> Result<Self> {
        let (plan, wholes) = (&source.plan, source.wholes::<T>().map(|[_, columns]| columns));
        let Rows { indices, strips, own, .. } = Rows::copy(plan, &source.columns, wholes, indices)?;
        let panels = plan
            .measurements
            .iter()
            .zip(strips)
            .map(|(measurement, strip)| measurement.panel(strip));
        let wholes = wholes.map(|wholes| Box::new(wholes.table.panel(&indices)));
        let line =
            |values: Vec<T>| Line(std::array::from_fn(|lane| values[lane.min(values.len() - 1)]));
        Ok(Self {
            indices,
            panels: panels.collect(),
            wholes,
            own: own.into_iter().map(line).collect(),
        })
    }
}

impl<'a, T: Real> Sweep<'a, T> {
    pub fn new(plan: &'a Plan, rows: &'a Rows<'a, T>, column_samples: &'a Samples<'a>) -> Self {
        let lines = TILE_ROWS.min(rows.indices.len());
        let workspaces =
            plan.measurements.iter().map(|measurement| measurement.workspace(lines)).collect();
        Self { plan, rows, column_samples, workspaces, tiles: plan.program.tiles(lines) }
    }

    /// Calls `consume` with each tile of kernel values, a line for each row, and the rows that it covers.
    pub fn over(
        &mut self,
        columns: &Columns<T>,
        mut consume: impl FnMut(Range<usize>, &[Line<T>]),
    ) {
        let Self { plan, rows, column_samples, workspaces, tiles } = self;
        let measurements = || plan.measurements.iter().zip(&rows.strips).zip(&columns.panels);
        for (((measurement, strip), panel), workspace) in measurements().zip(&mut *workspaces) {
            measurement.start_panel(strip, panel, workspace);
        }
        let (mut left, mut right) = (RowBuffer::default(), RowBuffer::default());
        for first in (0..rows.indices.len()).step_by(TILE_ROWS) {
            let lines = TILE_ROWS.min(rows.indices.len() - first);
            for (input, (((measurement, strip), panel), workspace)) in
                measurements().zip(&mut *workspaces).enumerate()
            {
                let exact = |row: usize, lane: usize| {
                    columns.indices.get(lane).map_or(0.0, |&column| {
                        let x = rows.samples.row(rows.indices[row], &mut left);
                        measurement.exact_distance(x, column_samples.row(column, &mut right))
                    })
                };
                let sums = &mut tiles.input(input)[..lines];
                measurement.sum(plan.level, strip, first, panel, workspace, sums);
                if let Some(products) = plan.products.filter(|it| it.measurement == input) {
                    tiles.copy(input, products.input);
                }
                let sums = &mut tiles.input(input)[..lines];
                measurement.conclude(plan.level, strip, first, panel, sums, exact);
            }
            if let (Some(Wholes { grid, table, .. }), Some(panel)) = (rows.wholes, &columns.wholes)
            {
                let statistics =
                    plan.measurements.iter().filter_map(|each| each.on_wholes(grid.step));
                let product = whole::Statistic { is_distance: false, scale: grid.step * grid.step };
                let products = plan.products.map(|products| (products.input, product));
                for (input, statistic) in statistics.enumerate().chain(products) {
                    let (rows, out) =
                        (&rows.indices[first..][..lines], &mut tiles.input(input)[..lines]);
                    whole::measure(plan.level, statistic, table, rows, panel, out);
                }
            }
            for (own, &(side, _)) in plan.own_steps.iter().enumerate() {
                let tile = &mut tiles.input(plan.measurements.len() + own)[..lines];
                match side {
                    Side::X => broadcast(rows.own[own][first..].iter(), tile),
                    Side::Z => tile.fill(columns.own[own]),
                }
            }
            consume(first..first + lines, plan.program.run(plan.level, tiles, lines));
        }
    }
}
