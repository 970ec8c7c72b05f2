//! Choosing a working set.

use mercer_core::{Context, Result};
use mercer_simd::threads;

use super::active::{Active, Extremes};

/// Positions scanned in one task.
const SPAN: usize = 1 << 14;

/// Up to `size` positions in `active`: those `kept`, then the worst violators from both ends of each group.
pub(super) fn working_set(
    active: &Active,
    extremes: &[Extremes],
    mut kept: Vec<usize>,
    size: usize,
    context: &Context,
) -> Result<Vec<usize>> {
    let mut taken = vec![false; active.len()];
    kept.iter().for_each(|&position| taken[position] = true);
    let mut ends_left = 2 * extremes.len();
    let mut scans = Vec::new();
    for (group, extremes) in active.groups.iter().zip(extremes) {
        for (offsets, sign, floor) in [
            (&active.rise_offsets, 1.0, extremes.fall),
            (&active.fall_offsets, -1.0, -extremes.rise),
        ] {
            scans.extend(group.clone().step_by(SPAN).map(|first| {
                (ends_left, first..group.end.min(first + SPAN), offsets, sign, floor)
            }));
            ends_left -= 1;
        }
    }
    // An end with few violators leaves its share to the next, so each finds twice its own.
    let most = (size - kept.len()).div_ceil(extremes.len());
    let found =
        threads::map(context, 128 * active.len(), scans, |(end, span, offsets, sign, floor)| {
            let mut best = Best { items: Vec::with_capacity(2 * most), most, floor };
            for (position, (residual, offset)) in
                span.clone().zip(active.residuals[span.clone()].iter().zip(&offsets[span]))
            {
                let violation = sign * (residual + offset);
                if violation > best.floor && !taken[position] {
                    best.push(violation, position);
                }
            }
            best.cut(most);
            Ok((end, best.items))
        })?;
    let mut ends: Vec<Vec<(f64, usize)>> = found
        .chunk_by(|a, b| a.0 == b.0)
        .map(|spans| spans.iter().flat_map(|span| &span.1).copied().collect())
        .collect();
    ends.sort_by_key(Vec::len);
    for (done, items) in ends.iter().enumerate() {
        let items = items.iter().filter(|item| !taken[item.1]).copied().collect();
        let mut best = Best { items, most, floor: 0.0 };
        best.cut((size - kept.len()) / (ends.len() - done));
        for (_, position) in best.items {
            taken[position] = true;
            kept.push(position);
        }
    }
    Ok(kept)
}

/// The largest values of a stream, found without sorting it.
struct Best {
    items: Vec<(f64, usize)>,
    most: usize,
    /// No value up to this can be among them.
    floor: f64,
}

impl Best {
    fn push(&mut self, value: f64, position: usize) {
        self.items.push((value, position));
        if self.items.len() >= 2 * self.most {
            self.cut(self.most);
        }
    }

    fn cut(&mut self, count: usize) {
        if self.items.len() > count {
            let (_, &mut (floor, _), _) =
                self.items.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
            self.floor = floor;
            self.items.truncate(count);
        }
    }
}
