//! Transforming many rows: the memory check, the split into tiles, and the check of the result.

use mercer_core::{Context, Error, Result, Samples};
use mercer_simd::{multiversion, threads};

/// [`FeatureMap::fill`](crate::FeatureMap::fill), with the map's type forgotten.
type Fill<'a> = dyn Fn(&Samples<'_>, &mut [&mut [f64]]) -> Result<()> + Sync + 'a;

/// The most values in a tile: a few milliseconds of work, so cancelling is prompt.
pub(crate) const TILE_VALUES: usize = 1 << 20;

/// Fails unless one point's features, of this many bytes each, fit the default budget.
pub(crate) fn afford_point(dimension: usize, bytes: usize) -> Result<()> {
    let job = format_args!("a list of {dimension} features");
    Context::default().afford(job, dimension as f64 * bytes as f64)
}

/// Fails unless a table fits the budget, with what it takes to fill it. For a few rows of a huge
/// map, that is most of the memory.
pub(crate) fn afford_table(ctx: &Context, rows: usize, dimension: usize) -> Result<()> {
    // Each tile has a slice of each column, and a formula holds about three copies of one row.
    let words = rows as f64 + 2.0 * rows.div_ceil(height(dimension)) as f64 + 3.0;
    let job = format_args!("a table of {rows} × {dimension} features");
    ctx.afford(job, 8.0 * words * dimension as f64)
}

/// The rows in a tile.
fn height(dimension: usize) -> usize {
    (TILE_VALUES / dimension.max(1)).clamp(8, 512)
}

/// Fills the column-major `out` a tile of rows at a time. The tiles depend on the shape alone, so
/// the thread count cannot change a bit.
pub(crate) fn run(
    x: &Samples<'_>,
    dimension: usize,
    out: &mut [f64],
    ctx: &Context,
    fill: &Fill<'_>,
) -> Result<()> {
    let (nrows, room) = (x.nrows(), out.len());
    if nrows.checked_mul(dimension) != Some(room) {
        return Err(Error::Data(format!("{room} values do not fill {nrows} × {dimension}")));
    }
    let height = height(dimension);
    let tiles = threads::spans(out, nrows, height);
    threads::for_each(ctx, room.saturating_mul(16), tiles, |(first, mut columns)| {
        let rows: Vec<usize> = (first..nrows).take(height).collect();
        fill(&x.select(&rows), &mut columns)?;
        require_finite(first, &columns)
    })
}

/// The columns of the first `rows` values each that a part of a larger map can fill.
pub(crate) fn columns_of(values: &mut [f64], rows: usize) -> Vec<&mut [f64]> {
    values.chunks_mut(rows.max(1)).collect()
}

fn require_finite(first_row: usize, columns: &[&mut [f64]]) -> Result<()> {
    for (feature, column) in columns.iter().enumerate() {
        // No early exit, so that the common case, where all is well, vectorises.
        let all_finite = multiversion(
            #[inline(always)]
            || {
                column
                    .iter()
                    .fold(0, |faults, value| faults | u64::from(!(value.abs() <= f64::MAX)))
                    == 0
            },
        );
        if !all_finite {
            let row = first_row + column.iter().take_while(|value| value.is_finite()).count();
            return Err(Error::Numerical(format!(
                "feature {feature} of row {row} overflows or is undefined; \
                 scale the data or change the map"
            )));
        }
    }
    Ok(())
}
