//! Sequential minimal optimisation on a block: raise the variable with the largest rise, and lower
//! the one that then gains most (the second-order rule of Fan, Chen and Lin, 2005).

use std::ops::Range;

use mercer_core::Context;
use mercer_simd::fearless_simd::dispatch;
use mercer_simd::fearless_simd::prelude::*;
use mercer_simd::{Level, Real, Vector, aligned};

use super::block::Block;
use super::problem::advance;

/// Late steps zigzag along a valley, and going past the minimum by this factor gets there sooner.
const OVER_RELAXATION: f64 = 1.35;

/// How a solve on a block ended.
pub(super) struct Effort {
    pub steps: u64,
    pub reached_goal: bool,
}

/// When to stop: once the gap of each group is at most `goal`, after `max_steps`, or when cancelled.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub goal: f64,
    pub max_steps: u64,
    pub context: &'a Context,
}

/// The residuals are near `centres`, one for each group, give or take `spread`.
pub(super) fn solve<T: Real>(
    level: Level,
    block: &mut Block,
    kernel: &[T],
    centres: &[f64],
    spread: f64,
    limits: Limits<'_>,
) -> Effort {
    let len = block.len();
    let mut storage = Vec::new();
    let (residuals, rest) = aligned(&mut storage, 4 * len).split_at_mut(len);
    let (rise_offsets, rest) = rest.split_at_mut(len);
    let (fall_offsets, diagonal) = rest.split_at_mut(len);
    // Measured from their centre in units of their spread, residuals keep their digits in singles.
    for (group, centre) in block.groups.iter().zip(centres) {
        for slot in group.clone() {
            residuals[slot] = T::of((block.residuals[slot] - centre) / spread);
            diagonal[slot] = kernel[slot * len + slot];
        }
    }
    let mut smo = Smo { kernel, residuals, rise_offsets, fall_offsets, diagonal, spread };
    (0..len).for_each(|slot| smo.set_offsets(block, slot));
    let effort = dispatch!(level, simd => smo.run(simd, block, limits));
    for (group, centre) in block.groups.iter().zip(centres) {
        group
            .clone()
            .for_each(|slot| block.residuals[slot] = smo.residuals[slot].into() * spread + centre);
    }
    effort
}

struct Smo<'a, T> {
    kernel: &'a [T],
    residuals: &'a mut [T],
    rise_offsets: &'a mut [T],
    fall_offsets: &'a mut [T],
    diagonal: &'a [T],

    spread: f64,
}

/// For each lane, the largest value seen and its slot.
struct Leader<S: Simd, T: Real> {
    value: Vector<T, S>,
    slot: Vector<T, S>,
    /// The slots of the values that come next.
    next: Vector<T, S>,
}

impl<T: Real> Smo<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, block: &mut Block, limits: Limits<'_>) -> Effort {
        let (groups, goal) = (block.groups.clone(), limits.goal / self.spread);
        let mut leaders = [(0, 0.0); 2];
        for (leader, group) in leaders.iter_mut().zip(&groups) {
            *leader = self.update(simd, group, (0, 0), 0.0);
        }
        let (mut steps, mut turn, mut settled_groups) = (0, 0, 0);
        while settled_groups < groups.len() && steps < limits.max_steps {
            if steps % 4096 == 4095 && limits.context.checkpoint().is_err() {
                break;
            }
            turn = if turn + 1 < groups.len() { turn + 1 } else { 0 };
            let (i, rise) = leaders[turn];
            let Some(j) = self.partner(simd, &groups[turn], i, rise, goal) else {
                settled_groups += 1;
                continue;
            };
            (steps, settled_groups) = (steps + 1, 0);

            let fall: f64 = (self.residuals[j] + self.fall_offsets[j]).into();
            let bend =
                self.diagonal[i].into() + self.diagonal[j].into() - 2.0 * self.row(i)[j].into();
            let (ceiling, floor) = (
                block.variables[i].ceiling(block.beta[i]),
                block.variables[j].floor(block.beta[j]),
            );
            let room = (ceiling - block.beta[i]).min(block.beta[j] - floor);
            let stride = if 2 * steps > block.len() as u64 { OVER_RELAXATION } else { 1.0 };
            let step =
                (stride * (rise - fall) * self.spread / bend.max(self.least_bend(i))).min(room);
            block.beta[i] = advance(block.beta[i], step, ceiling);
            block.beta[j] = advance(block.beta[j], -step, floor);
            self.set_offsets(block, i);
            self.set_offsets(block, j);
            for (leader, group) in leaders.iter_mut().zip(&groups) {
                *leader = self.update(simd, group, (i, j), step / self.spread);
            }
        }
        Effort { steps, reached_goal: settled_groups == groups.len() }
    }

    /// Accounts for raising i and lowering j by `step`, and finds the largest rise in `group`.
    #[inline(always)]
    fn update<S: Simd>(
        &mut self,
        simd: S,
        group: &Range<usize>,
        (i, j): (usize, usize),
        step: f64,
    ) -> (usize, f64) {
        let (lanes, step) = (Vector::<T, S>::LEN, T::of(step));
        let rows = vectors::<S, T>(simd, self.row(i), group).zip(vectors::<S, T>(
            simd,
            self.row(j),
            group,
        ));
        let offsets = vectors::<S, T>(simd, self.rise_offsets, group);
        let mut leader = Leader::<S, T>::new(simd, group.start);
        for (stored, ((row_i, row_j), offsets)) in
            self.residuals[group.clone()].chunks_exact_mut(lanes).zip(rows.zip(offsets))
        {
            let residuals = (row_j - row_i).mul_add(step, Vector::<T, S>::from_slice(simd, stored));
            residuals.store_slice(stored);
            leader.see(residuals + offsets);
        }
        leader.best()
    }

    /// The slot to lower with i, unless the gap of `group` is within `goal`.
    #[inline(always)]
    fn partner<S: Simd>(
        &self,
        simd: S,
        group: &Range<usize>,
        i: usize,
        rise: f64,
        goal: f64,
    ) -> Option<usize> {
        if rise == f64::NEG_INFINITY {
            return None;
        }
        let (zero, rise) =
            (Vector::<T, S>::splat(simd, T::of(0.0)), Vector::<T, S>::splat(simd, T::of(rise)));
        let (own_diagonal, least_bend) = (self.diagonal[i], T::of(self.least_bend(i)));
        let slopes = vectors::<S, T>(simd, self.residuals, group).zip(vectors::<S, T>(
            simd,
            self.fall_offsets,
            group,
        ));
        let bends = vectors::<S, T>(simd, self.diagonal, group).zip(vectors::<S, T>(
            simd,
            self.row(i),
            group,
        ));
        let (mut leader, mut gap) = (Leader::<S, T>::new(simd, group.start), zero);
        for ((residuals, offsets), (diagonal, row)) in slopes.zip(bends) {
            let slope = (rise - (residuals + offsets)).max(zero);
            let bend = row.mul_add(T::of(-2.0), diagonal + own_diagonal).max(least_bend);
            gap = gap.max(slope);
            leader.see(slope * slope * bend.approximate_recip());
        }
        let (j, gain) = leader.best();
        (gap.reduce_max().into() > goal && gain > 0.0).then_some(j)
    }

    /// Curvature below this is rounding error, or an indefinite kernel's.
    #[inline(always)]
    fn least_bend(&self, i: usize) -> f64 {
        let smallest = if T::IS_DOUBLE { 1e-200 } else { 1e-25 };
        (T::EPSILON * self.diagonal[i].into().abs()).max(smallest)
    }

    #[inline(always)]
    fn set_offsets(&mut self, block: &Block, slot: usize) {
        let (rise, fall) = block.variables[slot].offsets(block.beta[slot]);
        (self.rise_offsets[slot], self.fall_offsets[slot]) =
            (T::of(rise / self.spread), T::of(fall / self.spread));
    }
}

impl<'a, T> Smo<'a, T> {
    #[inline(always)]
    fn row(&self, slot: usize) -> &'a [T] {
        &self.kernel[slot * self.diagonal.len()..][..self.diagonal.len()]
    }
}

impl<S: Simd, T: Real> Leader<S, T> {
    #[inline(always)]
    fn new(simd: S, first_slot: usize) -> Self {
        Self {
            next: Vector::<T, S>::from_fn(simd, |lane| T::of(lane as f64))
                + T::of(first_slot as f64),
            value: Vector::<T, S>::splat(simd, T::of(f64::NEG_INFINITY)),
            slot: Vector::<T, S>::splat(simd, T::of(0.0)),
        }
    }

    #[inline(always)]
    fn see(&mut self, values: Vector<T, S>) {
        self.slot = values.simd_gt(self.value).select(self.next, self.slot);
        self.next += T::of(Vector::<T, S>::LEN as f64);
        self.value = self.value.max(values);
    }

    /// The first slot with the largest value, and that value.
    #[inline(always)]
    fn best(&self) -> (usize, f64) {
        let value = self.value.reduce_max();
        let others = Vector::<T, S>::splat(self.value.token(), T::of(f64::INFINITY));
        let slot: f64 = self.value.simd_eq(value).select(self.slot, others).reduce_min().into();
        if slot.is_finite() { (slot as u32 as usize, value.into()) } else { (0, f64::NEG_INFINITY) }
    }
}

#[inline(always)]
fn vectors<S: Simd, T: Real>(
    simd: S,
    values: &[T],
    range: &Range<usize>,
) -> impl Iterator<Item = Vector<T, S>> {
    values[range.clone()].chunks_exact(Vector::<T, S>::LEN).map(
        #[inline(always)]
        move |chunk| Vector::<T, S>::from_slice(simd, chunk),
    )
}
