//! Choosing a working set.
//!
//! The very worst violators lie close together, and moving a few of them settles the rest. So on a
//! large problem only a few places go to them, and the others to the worst of a sample that changes
//! each round. Far more of such a set moves, and it takes half the rounds or fewer.

use std::ops::Range;

use mercer_core::{Context, Result};
use mercer_simd::{multiversion, threads};

use super::active::{Active, Extremes};

/// Positions scanned in one task.
const SPAN: usize = 1 << 15;

/// One end of a group: the variables that gain by rising, or by falling.
struct End<'a> {
    positions: Range<usize>,
    offsets: &'a [f64],
    sign: f64,
    /// A variable violates if sign × its slope exceeds this.
    floor: f64,
}

/// Up to `size` positions in `active`: violators from both ends of each group, then those `kept`.
pub(super) fn working_set(
    active: &Active,
    extremes: &[Extremes],
    kept: &[usize],
    size: usize,
    round: usize,
    context: &Context,
) -> Result<Vec<usize>> {
    let mut taken = vec![false; active.len()];
    kept.iter().for_each(|&position| taken[position] = true);
    let mut ends = Vec::new();
    for (group, extremes) in active.groups.iter().zip(extremes) {
        ends.push(End {
            positions: group.clone(),
            offsets: &active.rise_offsets,
            sign: 1.0,
            floor: extremes.fall,
        });
        ends.push(End {
            positions: group.clone(),
            offsets: &active.fall_offsets,
            sign: -1.0,
            floor: -extremes.rise,
        });
    }
    let (room, mut chosen) = (size - kept.len(), Vec::with_capacity(size));
    let stride = active.len() / (3 * size);
    // Each pass fills up to this many places, from every so-manyth position.
    let passes = if stride > 1 { &[(room / 8, 1), (room, stride)][..] } else { &[(room, 1)] };
    for &(places, stride) in passes {
        // An end with few violators leaves its share to the others, so each finds twice its own.
        let most = (places - chosen.len()).div_ceil(extremes.len());
        let mut found =
            scan(&active.residuals, &ends, &taken, (round % stride, stride), most, context)?;
        found.sort_by_key(Vec::len);
        for (ends_left, mut items) in (1..=ends.len()).rev().zip(found) {
            items.retain(|&(_, position)| !taken[position]);
            keep_largest(&mut items, (places - chosen.len()).div_ceil(ends_left));
            for (_, position) in items {
                taken[position] = true;
                chosen.push(position);
            }
        }
    }
    chosen.extend(kept);
    Ok(chosen)
}

/// For each end, violations and their positions, among which are the `most` largest in the sample.
fn scan(
    residuals: &[f64],
    ends: &[End<'_>],
    taken: &[bool],
    (phase, stride): (usize, usize),
    most: usize,
    context: &Context,
) -> Result<Vec<Vec<(f64, usize)>>> {
    const RUN: usize = 16;
    let spans = ends.iter().enumerate().flat_map(|(at, end)| {
        end.positions
            .clone()
            .step_by(SPAN)
            .map(move |first| (at, first..end.positions.end.min(first + SPAN)))
    });
    let found = threads::map(context, 64 * residuals.len() / stride, spans, |(at, span)| {
        let End { offsets, sign, mut floor, .. } = ends[at];
        let violation = |position: usize| sign * (residuals[position] + offsets[position]);
        let mut items = Vec::with_capacity(2 * most + RUN);
        multiversion(
            #[inline(always)]
            || {
                for first in (span.start + phase..span.end).step_by(RUN * stride) {
                    // Once the floor has risen, most runs are dismissed with two vector comparisons.
                    if let (1, Some(residuals), Some(offsets)) = (
                        stride,
                        residuals[first..].first_chunk::<RUN>(),
                        offsets[first..].first_chunk::<RUN>(),
                    ) && (0..RUN).fold(true, |none, lane| {
                        none & (sign * (residuals[lane] + offsets[lane]) <= floor)
                    }) {
                        continue;
                    }
                    let run = (first..span.end.min(first + RUN * stride)).step_by(stride);
                    items.extend(
                        run.map(|position| (violation(position), position))
                            .filter(|&(value, position)| value > floor && !taken[position]),
                    );
                    if items.len() >= 2 * most {
                        floor = keep_largest(&mut items, most).unwrap_or(floor);
                    }
                }
            },
        );
        Ok((at, items))
    })?;
    let mut by_end = vec![Vec::new(); ends.len()];
    found.into_iter().for_each(|(at, items)| by_end[at].extend(items));
    Ok(by_end)
}

/// Keeps the `count` largest without sorting them, and gives the largest value dropped.
fn keep_largest(items: &mut Vec<(f64, usize)>, count: usize) -> Option<f64> {
    let dropped = (items.len() > count)
        .then(|| items.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0)).1.0);
    items.truncate(count);
    dropped
}
