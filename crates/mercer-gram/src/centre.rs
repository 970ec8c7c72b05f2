//! Moving the origin to the data. Far from it, x·z spends its digits on what all rows share.

use mercer_core::{Result, Row, RowBuffer, Samples};

/// Rows are far out if they are this many times longer than the distances between them.
const FAR: f64 = 100.0;

/// Whether the rows `among` these are far out. On ordinary data it reads only two of them.
pub(crate) fn is_far(rows: &Samples<'_>, among: &[usize]) -> bool {
    let Some(&first) = among.first() else { return false };
    let (mut own, mut buffer) = (RowBuffer::default(), RowBuffer::default());
    let first = rows.row(first, &mut own);
    let limit = sq_norm(first) / (FAR * FAR);
    among.iter().all(|&row| {
        let mut sq_dist = 0.0;
        first.zip(rows.row(row, &mut buffer), |_, x, z| sq_dist += (x - z) * (x - z));
        sq_dist < limit
    })
}

/// The shortest of the rows `among` these: a choice that does not depend on their order.
pub(crate) fn shortest(rows: &Samples<'_>, among: &[usize]) -> Option<usize> {
    let mut buffer = RowBuffer::default();
    let lengths = among.iter().map(|&row| (sq_norm(rows.row(row, &mut buffer)), row));
    lengths.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
}

/// Every row less the row `origin`, but for that row itself if it is `spared`.
pub(crate) fn less_row(
    rows: &Samples<'_>,
    origin: usize,
    spared: bool,
) -> Result<Samples<'static>> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    let mut buffer = RowBuffer::default();
    let shift = rows.row(origin, &mut buffer);
    rows.for_each_row(|index, row| {
        let is_spared = spared && index == origin;
        row.zip(shift, |column, value, shift| {
            values.push(if is_spared { value } else { value - shift });
            columns.extend(rows.is_sparse().then_some(column as u32));
        });
        starts.push(values.len());
    });
    match rows.is_sparse() {
        true => Samples::sparse(rows.ncols(), starts, columns, values),
        false => Samples::row_major(rows.nrows(), rows.ncols(), values),
    }
}

fn sq_norm(row: Row<'_>) -> f64 {
    row.values().iter().map(|value| value * value).sum()
}
