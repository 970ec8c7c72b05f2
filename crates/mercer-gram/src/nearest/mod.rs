//! Finding each query's nearest rows.
//!
//! Any matrix can be [scanned](scan). For a plain distance between dense rows, an [`Index`] passes
//! over the rows that a bound rules out, and finds the same ones.

mod scan;
mod sieve;
mod tree;

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use mercer_core::tape::{Measure, Statistic, Step};
use mercer_core::{Context, Error, Gram, Result, Row, Samples};
use mercer_simd::fearless_simd::prelude::*;
use mercer_simd::tile::Summand;
use mercer_simd::{Line, Real, Vector, threads};

use self::sieve::Sieve;
use self::tree::Tree;
use crate::plan::Plan;

/// Keeping one query's nearest rows in order takes about as long as this many multiplications.
const OFFERS: usize = 50_000;

/// What [`Basis::nearest`](crate::Basis::nearest) looks for.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// k(xᵢ, xᵢ) for each row, or `None` for a basis of [separations](crate::Basis::separations).
    pub diagonal: Option<&'a [f64]>,
    /// Each row counts as this many neighbours.
    pub weights: &'a [f64],
    /// How many neighbours are enough.
    pub neighbours: f64,
}

/// A row near a query, ordered by distance and then by position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Near {
    /// A number that rises with the distance.
    pub distance: f64,
    /// The row's position in the basis.
    pub row: usize,
}

/// Dense rows, arranged for searching.
pub(crate) enum Index {
    Tree(Tree),
    Sieve(Sieve),
}

/// The nearest rows so far, which together weigh just enough.
#[derive(Clone)]
struct Nearest<'a> {
    search: &'a Search<'a>,
    heap: BinaryHeap<Near>,
    weight: f64,
    /// What a row must come before to be taken in.
    bound: Near,
}

impl Search<'_> {
    /// Gives `finish` the number and the neighbours of each column of `matrix`.
    pub(crate) fn in_matrix<R: Send>(
        &self,
        matrix: &dyn Gram,
        context: &Context,
        finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (count, work) = (matrix.ncols(), matrix.nrows().saturating_mul(matrix.cost()) + OFFERS);
        let span = count.div_ceil(context.threads()).next_multiple_of(64).clamp(64, scan::QUERIES);
        let find = |queries| scan::find(&*matrix.columns(&Vec::from_iter(queries)), self, context);
        in_spans(count, span, work, context, &find, finish)
    }

    /// Gives `finish` the number and the neighbours of each of `queries`, among the `rows` that
    /// `index` was made of.
    pub(crate) fn in_index<R: Send>(
        &self,
        index: &Index,
        [rows, queries]: [&Samples<'_>; 2],
        context: &Context,
        finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (count, work) = (queries.nrows(), rows.nrows() * rows.ncols() + OFFERS);
        let span = count.div_ceil(2 * context.threads()).next_multiple_of(24).clamp(24, 240);
        let find = |span: Range<usize>| {
            let (count, queries) = (span.len(), dense(queries, span));
            let mut nearest = vec![Nearest::new(self); count];
            match index {
                Index::Tree(tree) => tree.find(&queries, &mut nearest, context).map(drop)?,
                Index::Sieve(sieve) => sieve.find(rows, &queries, &mut nearest, context)?,
            }
            Ok(nearest)
        };
        in_spans(count, span, work, context, &find, finish)
    }
}

impl Index {
    /// The most bytes that an index takes for each number in its rows.
    pub const BYTES: usize = 12;

    /// The index of the `rows` that `plan` was made for, or `None` if a scan is as quick.
    pub fn new(plan: &Plan, rows: &Samples<'_>, context: &Context) -> Result<Option<Self>> {
        let Some(Step::Statistic(Statistic { measure, points: [a, b], lengths })) =
            plan.tape.steps().last()
        else {
            return Ok(None);
        };
        let summand = match measure {
            Measure::SqDist => Summand::SquaredDifference,
            Measure::L1Dist => Summand::AbsoluteDifference,
            _ => return Ok(None),
        };
        if a == b || !lengths.is_empty() || plan.layout.mostly_zero || rows.ncols() == 0 {
            return Ok(None);
        }
        if let Some(tree) = Tree::new(rows, summand, plan.level, context)? {
            return Ok(Some(Self::Tree(tree)));
        }
        // Many bits or bytes to a word beat even single precision.
        let is_quicker = rows.ncols() / 2 < plan.cost(plan.wholes.as_deref()) + 24;
        (is_quicker && rows.ncols() <= sieve::MOST_COLUMNS && summand == Summand::SquaredDifference)
            .then(|| Sieve::new(rows, &plan.layout.centre, plan.level, context).map(Self::Sieve))
            .transpose()
    }
}

impl<'a> Nearest<'a> {
    fn new(search: &'a Search<'a>) -> Self {
        let bound = Near { distance: f64::INFINITY, row: usize::MAX };
        Self { search, heap: BinaryHeap::new(), weight: 0.0, bound }
    }

    /// No larger distance can even round to a tie with the bound.
    #[inline]
    fn reach(&self) -> f64 {
        self.bound.distance * (1.0 + 1e-10) + f64::MIN_POSITIVE
    }

    /// Takes in `near` if it is within the bound, and lets go of the rows that are no longer needed.
    #[inline(never)]
    fn offer(&mut self, near: Near) {
        if near >= self.bound {
            return;
        }
        let Search { weights, neighbours, .. } = *self.search;
        // Any more would add nothing, and taking it away again would cancel the others.
        let weight = |near: Near| weights[near.row].min(neighbours);
        let enough = neighbours * (1.0 - 1e-9);
        self.heap.push(near);
        self.weight += weight(near);
        while let Some(&farthest) = self.heap.peek().filter(|_| self.weight >= enough) {
            if self.weight - weight(farthest) < enough {
                self.bound = farthest;
                return;
            }
            self.heap.pop();
            self.weight -= weight(farthest);
        }
    }
}

impl Near {
    /// Keeps about eleven digits, so that distances that are equal but for rounding tie.
    #[inline]
    fn rounded(distance: f64, row: usize) -> Self {
        const DROPPED: u64 = 1 << 16;
        Self { distance: f64::from_bits((distance.to_bits() + DROPPED / 2) & !(DROPPED - 1)), row }
    }
}

impl Eq for Near {}

impl Ord for Near {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Near {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Shares out `count` queries of so much `work` each, `span` at a time.
fn in_spans<'a, R: Send>(
    count: usize,
    span: usize,
    work: usize,
    context: &Context,
    find: &(dyn Fn(Range<usize>) -> Result<Vec<Nearest<'a>>> + Sync),
    finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let found =
        threads::map(context, work.saturating_mul(count), (0..count).step_by(span), |first| {
            let finish = |(query, nearest): (usize, Nearest)| {
                let near = nearest.heap.into_sorted_vec();
                Error::unless_finite(near.last().map(|farthest| farthest.distance).as_slice())?;
                finish(query, near)
            };
            (first..)
                .zip(find(first..count.min(first + span))?)
                .map(finish)
                .collect::<Result<Vec<_>>>()
        })?;
    Ok(found.into_iter().flatten().collect())
}

/// These rows, one after another, with their zeros.
fn dense(samples: &Samples<'_>, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
    let (mut values, mut buffer) = (vec![0.0; rows.len() * samples.ncols()], Default::default());
    for (row, out) in rows.zip(values.chunks_mut(samples.ncols())) {
        match samples.row(row, &mut buffer) {
            Row::Dense(row) => out.copy_from_slice(row),
            sparse => sparse.write_dense(out),
        }
    }
    values
}

/// Gives `offer` each lane of `line` whose value is not above `limit`, and takes the new limit from it.
#[inline(always)]
fn sift<S: Simd, T: Real>(
    simd: S,
    line: &mut Line<T>,
    limit: &mut T,
    mut offer: impl FnMut(usize, T) -> T,
) {
    // Until there is a limit the least go first, so that few of the others follow.
    let mut offered = 0u64;
    while (*limit).into() == f64::INFINITY {
        let mut least = Vector::<T, S>::splat(simd, *limit);
        for values in line.0.chunks_exact(Vector::<T, S>::LEN) {
            least = least.min(Vector::<T, S>::from_slice(simd, values));
        }
        let least =
            least.as_slice().iter().fold(*limit, |a, &b| if b.into() < a.into() { b } else { a });
        let lane = lanes_within(simd, line, least).next();
        let Some(lane) = lane.filter(|_| least != *limit) else { break };
        *limit = offer(lane, std::mem::replace(&mut line.0[lane], *limit));
        offered |= 1 << lane;
    }
    for lane in lanes_within(simd, line, *limit) {
        if !(line.0[lane].into() > (*limit).into()) && offered >> lane & 1 == 0 {
            *limit = offer(lane, line.0[lane]);
        }
    }
}

/// The lanes whose values are not above `limit`, which includes any NaN.
#[inline(always)]
fn lanes_within<S: Simd, T: Real>(
    simd: S,
    line: &Line<T>,
    limit: T,
) -> impl Iterator<Item = usize> + use<S, T> {
    let (len, mut above) = (Vector::<T, S>::LEN, 0);
    for (index, values) in line.0.chunks_exact(len).enumerate() {
        above |=
            Vector::<T, S>::from_slice(simd, values).simd_gt(limit).to_bitmask() << (index * len);
    }
    let mut within: u64 = !above;
    std::iter::from_fn(move || {
        let lane = (within != 0).then(|| within.trailing_zeros() as usize)?;
        within &= within - 1;
        Some(lane)
    })
}
