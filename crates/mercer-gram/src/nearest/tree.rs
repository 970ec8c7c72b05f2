//! A k-d tree whose leaves hold 64 rows and whose nodes hold 64 boxes, so that either is measured
//! with vector instructions. In few dimensions, a query opens only a few of them.

use mercer_core::{Context, Result, Samples};
use mercer_simd::fearless_simd::dispatch;
use mercer_simd::tile::{self, Summand};
use mercer_simd::{LANES, Level, Line, multiversion};

use super::{Near, Nearest, Search, dense, sift};

/// With more columns or fewer rows, boxes rule out too little.
const MOST_COLUMNS: usize = 16;
const FEWEST_ROWS: usize = 2048;

pub(crate) struct Tree {
    width: usize,
    summand: Summand,
    level: Level,
    /// The rows, leaf after leaf.
    rows: Vec<usize>,
    /// For each leaf, a line for each coordinate.
    points: Vec<Line<f64>>,
    /// The boxes of the leaves, then the boxes of each 64 of those, and so on.
    storeys: Vec<Boxes>,
}

struct Boxes {
    /// For each 64 boxes, a line for each coordinate.
    lows: Vec<Line<f64>>,
    highs: Vec<Line<f64>>,
    /// The earliest row in each box. It settles ties, of which discrete data is full.
    earliest: Vec<usize>,
}

impl Tree {
    /// The tree of `samples`, unless a search would open so many leaves that it saves nothing.
    pub fn new(
        samples: &Samples<'_>,
        summand: Summand,
        level: Level,
        context: &Context,
    ) -> Result<Option<Self>> {
        let (count, width) = (samples.nrows(), samples.ncols());
        if width > MOST_COLUMNS || count < FEWEST_ROWS {
            return Ok(None);
        }
        let mut keyed = Vec::from_iter((0..count).map(|row| (0.0, row)));
        arrange(&mut keyed, samples, context)?;
        let rows = Vec::from_iter(keyed.into_iter().map(|(_, row)| row));
        let mut points = Vec::with_capacity(count.div_ceil(LANES) * width);
        for leaf in rows.chunks(LANES) {
            let values = dense(samples, leaf.iter().copied());
            points.extend((0..width).map(|k| line(leaf.len(), |lane| values[lane * width + k])));
        }
        let mut storeys = vec![Boxes::around([&points; 2], &rows, width)];
        while let Some(top) = storeys.last().filter(|top| top.earliest.len() > LANES) {
            storeys.push(Boxes::around([&top.lows, &top.highs], &top.earliest, width));
        }
        let tree = Self { width, summand, level, rows, points, storeys };

        let trials = dense(samples, (0..count).step_by(count / 32));
        let search = Search { diagonal: None, weights: &vec![1.0; count], neighbours: 6.0 };
        let mut nearest = vec![Nearest::new(&search); trials.len() / width];
        let opened = tree.find(&trials, &mut nearest, context)? * LANES / nearest.len();
        Ok((6 * opened < count).then_some(tree))
    }

    /// Offers each of `queries` the rows that may be among its nearest, and counts the leaves opened.
    pub(super) fn find(
        &self,
        queries: &[f64],
        nearest: &mut [Nearest],
        context: &Context,
    ) -> Result<usize> {
        let search =
            |(z, nearest)| context.checkpoint().map(|()| self.open(&self.storeys, 0, z, nearest));
        queries.chunks(self.width).zip(nearest).map(search).sum()
    }

    /// Opens the boxes of one node of the last of `storeys`, nearest first, or else a leaf.
    fn open(&self, storeys: &[Boxes], node: usize, z: &[f64], nearest: &mut Nearest) -> usize {
        let Some((boxes, below)) = storeys.split_last() else {
            self.open_leaf(node, z, nearest);
            return 1;
        };
        // The bits of a gap order as it does. The last six make way for its lane.
        let (gaps, lanes) = (boxes.gaps(node, z, self.summand), LANES as u64 - 1);
        let mut keys: [u64; LANES] = std::array::from_fn(|i| gaps[i].to_bits() & !lanes | i as u64);
        let mut opened = 0;
        loop {
            let key = multiversion(
                #[inline(always)]
                || keys.iter().fold(u64::MAX, |least, &key| least.min(key)),
            );
            let (gap, lane) = (f64::from_bits(key & !lanes), (key & lanes) as usize);
            match boxes.earliest.get(node * LANES + lane).filter(|_| gap <= nearest.reach()) {
                None => return opened,
                // A leaf rounds its sums in its own way, so the gap needs a margin.
                Some(&row) if Near::rounded(gap * (1.0 - 1e-14), row) < nearest.bound => {
                    opened += self.open(below, node * LANES + lane, z, nearest);
                }
                Some(_) => {}
            }
            keys[lane] = u64::MAX;
        }
    }

    fn open_leaf(&self, leaf: usize, z: &[f64], nearest: &mut Nearest) {
        let (mut out, rows) = ([Line::splat(0.0)], &self.rows[leaf * LANES..]);
        tile::dense(
            self.level,
            self.summand,
            z,
            &self.points[leaf * self.width..][..self.width],
            &mut out,
        );
        dispatch!(self.level, simd => sift(simd, &mut out[0], &mut nearest.reach(), |lane, distance| {
            if let Some(&row) = rows.get(lane) {
                nearest.offer(Near::rounded(distance, row));
            }
            nearest.reach()
        }));
    }
}

impl Boxes {
    /// A box around each 64 boxes, or points, that have these corners and earliest rows.
    fn around([lows, highs]: [&[Line<f64>]; 2], earliest: &[usize], width: usize) -> Self {
        let ends = |lines: &[Line<f64>], outer: fn(f64, f64) -> f64| {
            let end = |line: &Line<f64>| line.0.into_iter().fold(line.0[0], outer);
            let mut ends = Vec::new();
            for node in lines.chunks(LANES * width) {
                let of = |k| line(node.len() / width, |lane| end(&node[lane * width + k]));
                ends.extend((0..width).map(of));
            }
            ends
        };
        let earliest =
            earliest.chunks(LANES).filter_map(|rows| rows.iter().min()).copied().collect();
        Self { lows: ends(lows, f64::min), highs: ends(highs, f64::max), earliest }
    }

    /// The distance from `z` to each box of `node`: infinite in its spare lanes.
    fn gaps(&self, node: usize, z: &[f64], summand: Summand) -> [f64; LANES] {
        let corners = self.lows[node * z.len()..].iter().zip(&self.highs[node * z.len()..]);
        let is_squared = summand == Summand::SquaredDifference;
        let mut gaps = multiversion(
            #[inline(always)]
            || {
                let mut gaps = [0.0; LANES];
                for ((low, high), &z) in corners.zip(z) {
                    for ((sum, &low), &high) in gaps.iter_mut().zip(&low.0).zip(&high.0) {
                        let above = if z > low { z } else { low };
                        let gap = (if above < high { above } else { high } - z).abs();
                        *sum += gap * if is_squared { gap } else { 1.0 };
                    }
                }
                gaps
            },
        );
        gaps[LANES.min(self.earliest.len() - node * LANES)..].fill(f64::INFINITY);
        gaps
    }
}

/// Orders rows so that each aligned run of 64 × 2ᵐ lies close together, by splitting them along
/// their widest coordinate again and again. Beside each row is room for that coordinate.
fn arrange(rows: &mut [(f64, usize)], samples: &Samples<'_>, context: &Context) -> Result<()> {
    if rows.len() <= LANES {
        return Ok(());
    }
    context.checkpoint()?;
    let some = dense(samples, rows.iter().step_by(rows.len() / 32).map(|&(_, row)| row));
    let extent = |k: usize| {
        let values = || some[k..].iter().step_by(samples.ncols()).copied();
        (values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min), k)
    };
    let widest = (0..samples.ncols()).map(extent).max_by(|a, b| a.0.total_cmp(&b.0));
    let widest = widest.map_or(0, |(_, k)| k);
    rows.iter_mut().for_each(|(value, row)| *value = samples.get(*row, widest));
    let split = rows.len().next_power_of_two() / 2;
    rows.select_nth_unstable_by(split, |a, b| a.0.total_cmp(&b.0));
    let (below, above) = rows.split_at_mut(split);
    arrange(below, samples, context)?;
    arrange(above, samples, context)
}

/// A line of `count` values, the last of which fills its spare lanes.
fn line(count: usize, value: impl Fn(usize) -> f64) -> Line<f64> {
    Line(std::array::from_fn(|lane| value(lane.min(count - 1))))
}
