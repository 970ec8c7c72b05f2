//! Finding each query's nearest rows by looking at all of them, a tile at a time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use mercer_core::{Context, Gram, Result};
use mercer_gram::{multiversion, threads};

/// A tile of this many rows by queries stays in the second-level cache.
const ROWS: usize = 96;
const QUERIES: usize = 512;
/// The queries whose bounds are tested together, since few rows pass any.
const GROUP: usize = 16;

/// What to look for among the rows of a matrix that has a column for each query.
pub(super) struct Search<'a> {
    /// k(xᵢ, xᵢ) if the matrix holds kernel values; `None` if it holds the distances' stand-ins.
    pub diagonal: Option<&'a [f64]>,
    /// A row counts as this many neighbours.
    pub weights: &'a [f64],
    pub neighbours: f64,
}

/// A row near a query, ordered by distance and then by position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Near {
    pub distance: f64,
    pub row: usize,
}

/// The nearest rows so far, which together weigh just enough.
#[derive(Clone, Default)]
struct Nearest {
    heap: BinaryHeap<Near>,
    weight: f64,
}

impl Search<'_> {
    /// Gives `finish` each query's number and its neighbours, nearest first.
    pub fn run<R: Send>(
        &self,
        matrix: &dyn Gram,
        context: &Context,
        finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (count, work) = (matrix.ncols(), matrix.nrows().saturating_mul(matrix.cost()));
        let span = count.div_ceil(context.threads()).next_multiple_of(64).clamp(64, QUERIES);
        let found =
            threads::map(context, work.saturating_mul(count), (0..count).step_by(span), |first| {
                let queries = Vec::from_iter(first..count.min(first + span));
                let nearest = self.scan(&*matrix.columns(&queries), context)?;
                let sorted = nearest.into_iter().map(|nearest| nearest.heap.into_sorted_vec());
                queries
                    .into_iter()
                    .zip(sorted)
                    .map(|(query, near)| finish(query, near))
                    .collect::<Result<Vec<_>>>()
            })?;
        Ok(found.into_iter().flatten().collect())
    }

    fn scan(&self, matrix: &dyn Gram, context: &Context) -> Result<Vec<Nearest>> {
        let (count, queries) = (matrix.nrows(), matrix.ncols());
        let (mut nearest, mut bounds) =
            (vec![Nearest::default(); queries], vec![f64::INFINITY; queries]);
        let mut tile = vec![0.0; ROWS * queries];
        for first in (0..count).step_by(ROWS) {
            context.checkpoint()?;
            let rows = Vec::from_iter(first..count.min(first + ROWS));
            let tile = &mut tile[..rows.len() * queries];
            matrix.fill(&rows, tile)?;
            multiversion(
                #[inline(always)]
                || {
                    for (&row, values) in rows.iter().zip(tile.chunks_mut(queries)) {
                        self.sift(row, values, &mut bounds, &mut nearest);
                    }
                },
            );
        }
        Ok(nearest)
    }

    /// Offers `row` to each query for which it is within the bound.
    #[inline(always)]
    fn sift(&self, row: usize, values: &mut [f64], bounds: &mut [f64], nearest: &mut [Nearest]) {
        if let Some(diagonal) = self.diagonal {
            // Half of the squared distance, less a term that depends on the query alone.
            values.iter_mut().for_each(|value| *value = 0.5 * diagonal[row] - *value);
        }
        let whole = values.len() / GROUP * GROUP;
        let mut offer = |query: usize, bounds: &mut [f64]| {
            if values[query] < bounds[query] {
                bounds[query] = self.offer(&mut nearest[query], row, values[query]);
            }
        };
        for (first, values) in (0..).step_by(GROUP).zip(values.as_chunks::<GROUP>().0) {
            let group = values.iter().zip(&bounds[first..first + GROUP]);
            if group.fold(false, |any, (value, bound)| any | (value < bound)) {
                (first..first + GROUP).for_each(|query| offer(query, bounds));
            }
        }
        (whole..values.len()).for_each(|query| offer(query, bounds));
    }

    /// Takes in `row`, lets go of the rows that are no longer needed, and gives the new bound.
    #[inline(never)]
    fn offer(&self, nearest: &mut Nearest, row: usize, value: f64) -> f64 {
        let distance = if self.diagonal.is_some() { value } else { rounded(value) };
        nearest.heap.push(Near { distance, row });
        nearest.weight += self.weights[row];
        let enough = self.neighbours * (1.0 - 1e-9);
        while let Some(&farthest) = nearest.heap.peek() {
            let without = nearest.weight - self.weights[farthest.row];
            if without < enough {
                return if nearest.weight >= enough { farthest.distance } else { f64::INFINITY };
            }
            nearest.heap.pop();
            nearest.weight = without;
        }
        f64::INFINITY
    }
}

/// To about eleven digits, so that distances that are equal but for rounding tie.
fn rounded(value: f64) -> f64 {
    const DROPPED: u64 = 1 << 16;
    f64::from_bits((value.to_bits() + DROPPED / 2) & !(DROPPED - 1))
}

impl Eq for Near {}

impl Ord for Near {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Near {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
