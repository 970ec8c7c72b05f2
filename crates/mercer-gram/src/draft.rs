//! How far single-precision tiles stray on this data and this kernel.
//!
//! Rounding hurts most at the points farthest from the origin of the arithmetic, and for pairs at
//! whatever distance the kernel is steepest. So the probe takes the farthest points, walks from each
//! towards another in ever shorter steps, and compares both precisions on all pairs of these.

use std::sync::Arc;

use mercer_core::{Gram, Result, Row, RowBuffer, Samples};
use mercer_simd::threads;

use crate::plan::is_linear;
use crate::source::Source;
use crate::tiled::Tiled;

const FARTHEST: usize = 4;
const TYPICAL: usize = 4;
/// Each step is a quarter of the one before, down to the resolution of a single.
const STEPS: i32 = 12;

/// A draft is offered only if its error is below this share of the kernel's largest value.
const USABLE: f64 = 1e-4;

/// The largest error found, or `None` if single precision is of no use.
pub(crate) fn measure_error(source: &Source<'_>) -> Option<f64> {
    if is_linear(&source.plan.tape) || source.rows.nrows() == 0 {
        return None;
    }
    let probe = probe(source).ok()?;
    let rows: Vec<usize> = (0..probe.nrows()).collect();
    let (mut exact, mut rough) = (vec![0.0; rows.len().pow(2)], vec![0.0; rows.len().pow(2)]);
    let (plan, context) = (Arc::clone(&source.plan), &source.context);
    let wholes = source.wholes::<f32>().and_then(|_| plan.on_grid(&probe, context).ok()?);
    let probe = Arc::new(Source::square(plan, probe, wholes, context));
    Tiled::<f64>::new(&probe).fill(&rows, &mut exact).ok()?;
    Tiled::<f32>::new(&probe).fill(&rows, &mut rough).ok()?;
    let largest = exact.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let floor = largest * f64::from(f32::EPSILON) / 2.0;
    let error = exact
        .iter()
        .zip(&rough)
        .fold(floor, |error, (exact, rough)| (exact - rough).abs().max(error));
    // Singles must also have range to spare for the solver's products of these values.
    (error <= USABLE * largest && (1e-15..1e15).contains(&largest)).then_some(error)
}

fn probe(source: &Source<'_>) -> Result<Samples<'static>> {
    let (samples, count) = (&source.rows, source.rows.nrows());
    let grid = source.wholes::<f32>().map(|[rows, _]| rows.grid);
    let allowed = |value| grid.map_or(value, |grid| grid.nearest(value));
    let mut anchors = farthest(source)?;
    anchors.extend((0..TYPICAL).map(|i| i * count / TYPICAL));
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    let (mut left, mut right) = (RowBuffer::default(), RowBuffer::default());
    for &anchor in &anchors {
        let (x, z) =
            (samples.row(anchor, &mut left), samples.row((anchor + count / 2) % count, &mut right));
        for share in (0..STEPS - 1).map(|step| 0.25f64.powi(step)).chain([0.0]) {
            x.zip(z, |column, x, z| {
                columns.push(column as u32);
                values.push(allowed(x + share * (z - x)));
            });
            starts.push(values.len());
        }
    }
    if samples.is_sparse() {
        Samples::sparse(samples.ncols(), starts, columns, values)
    } else {
        Samples::row_major(starts.len() - 1, samples.ncols(), values)
    }
}

fn farthest(source: &Source<'_>) -> Result<Vec<usize>> {
    const SPAN: usize = 4096;
    let (samples, centre) = (&source.rows, &source.plan.layout.centre);
    let firsts = (0..samples.nrows()).step_by(SPAN);
    let reaches = threads::map(&source.context, 8 * samples.stored(), firsts, |first| {
        let mut buffer = RowBuffer::default();
        let reach = |index| match samples.row(index, &mut buffer) {
            Row::Dense(values) if !centre.is_empty() => {
                (mercer_simd::sq_dist(values, centre), index)
            }
            row => (mercer_simd::dot(row.values(), row.values()), index),
        };
        Ok((first..samples.nrows().min(first + SPAN)).map(reach).collect::<Vec<_>>())
    })?;
    let mut reaches = reaches.concat();
    let count = FARTHEST.min(reaches.len());
    reaches.select_nth_unstable_by(count - 1, |a, b| b.0.total_cmp(&a.0));
    Ok(reaches[..count].iter().map(|&(_, index)| index).collect())
}
