//! Looking at every row of any matrix, a tile at a time.

use mercer_core::{Context, Gram, Result};
use mercer_simd::fearless_simd::dispatch;
use mercer_simd::{LANES, Line, level};

use super::{Near, Nearest, Search, lanes_within};

/// A tile of this many rows by queries stays in the second-level cache.
const ROWS: usize = 96;
pub(super) const QUERIES: usize = 512;

/// The nearest rows of `matrix` to each of its columns.
pub(super) fn find<'a>(
    matrix: &dyn Gram,
    search: &'a Search<'a>,
    context: &Context,
) -> Result<Vec<Nearest<'a>>> {
    let (count, queries) = (matrix.nrows(), matrix.ncols());
    let mut nearest = vec![Nearest::new(search); queries];
    let (mut tile, mut bounds) = (vec![0.0; ROWS * queries], vec![f64::INFINITY; queries]);
    for first in (0..count).step_by(ROWS) {
        context.checkpoint()?;
        let rows = Vec::from_iter(first..count.min(first + ROWS));
        let tile = &mut tile[..rows.len() * queries];
        matrix.fill(&rows, tile)?;
        dispatch!(level(), simd => for (&row, values) in rows.iter().zip(tile.chunks_mut(queries)) {
            if let Some(diagonal) = search.diagonal {
                // Half of the squared distance, less a term that depends on the query alone.
                let half = 0.5 * diagonal[row];
                values.iter_mut().for_each(|value| *value = half - *value);
            }
            let groups = values.chunks(LANES).zip(bounds.chunks_mut(LANES));
            for ((values, bounds), nearest) in groups.zip(nearest.chunks_mut(LANES)) {
                // Rows come in order, so one that only ties with the bound is too late.
                let mut late = Line::<f64>::splat(1.0);
                for ((late, value), bound) in late.0.iter_mut().zip(values).zip(&*bounds) {
                    *late = f64::from(value >= bound);
                }
                for query in lanes_within(simd, &late, 0.0) {
                    nearest[query].offer(match search.diagonal {
                        Some(_) => Near { distance: values[query], row },
                        None => Near::rounded(values[query], row),
                    });
                    bounds[query] = nearest[query].bound.distance;
                }
            }
        });
    }
    Ok(nearest)
}
