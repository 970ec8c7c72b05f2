//! One statistic of pairs of points, such as x·z or ‖x − z‖², computed a tile at a time.

mod fold;
mod pack;
mod rare;

use std::sync::Arc;

use mercer_core::tape::{Measure, Statistic};
use mercer_core::{Row, Side};
use mercer_simd::tile::{self, SparseRows, Summand};
use mercer_simd::{Level, Line, Real, whole};

pub(crate) use self::fold::broadcast;
use self::fold::{Folding, Scratch};
pub(crate) use self::pack::{Panel, Strip};
use crate::layout::Layout;

/// Up to this many features, summing (x − z)² is as fast as expanding it, and cannot cancel.
const FEW_FEATURES: usize = 16;

pub(crate) struct Measurement {
    layout: Arc<Layout>,
    method: Method,
    /// What each feature is multiplied by: the reciprocal of its length scale.
    scales: Option<Vec<f64>>,
}

enum Method {
    Dot,
    /// A distance as the sum of these differences.
    Direct(Summand),
    /// A distance as two norms less twice the sum of these summands.
    Expanded(Summand),
    Fold(Folding),
}

/// The working memory of one task.
pub(crate) struct Workspace<T> {
    /// For each row of the strip, the sum over rare features against the current panel.
    rare_sums: Vec<Line<T>>,
    fold: Option<Scratch<T>>,
}

impl Measurement {
    /// `None` if tiles cannot compute it. `can_fill_in` says whether a panel with a line for every
    /// feature is affordable.
    pub fn new(
        statistic: &Statistic,
        constants: &[f64],
        layout: &Arc<Layout>,
        can_fill_in: bool,
    ) -> Option<Self> {
        let scales = statistic.lengths.iter().fold(None, |scales: Option<Vec<f64>>, lengths| {
            let scales = scales.unwrap_or_else(|| vec![1.0; lengths.len()]);
            Some(
                scales
                    .iter()
                    .zip(lengths)
                    .map(|(scale, &length)| scale / constants[length])
                    .collect(),
            )
        });
        // Scaling rounds each point before the difference is taken, which only the guard of an
        // expanded distance makes up for.
        let is_direct = !layout.mostly_zero && scales.is_none();
        let method = match &statistic.measure {
            Measure::Dot => Method::Dot,
            Measure::SqDist if is_direct && layout.width <= FEW_FEATURES => {
                Method::Direct(Summand::SquaredDifference)
            }
            Measure::SqDist => Method::Expanded(Summand::Product),
            Measure::L1Dist if is_direct => Method::Direct(Summand::AbsoluteDifference),
            Measure::L1Dist => Method::Expanded(Summand::Overlap),
            Measure::Fold { fold, term, captures } if can_fill_in || layout.split.is_none() => {
                let captures: Vec<f64> = captures.iter().map(|&step| constants[step]).collect();
                Method::Fold(Folding::new(
                    *fold,
                    term,
                    &captures,
                    statistic.points[0] == Side::Z,
                    layout.width,
                )?)
            }
            Measure::Fold { .. } | Measure::Coordinate(_) => return None,
        };
        Some(Self { layout: Arc::clone(layout), method, scales })
    }

    pub fn cost(&self) -> usize {
        match &self.method {
            Method::Fold(folding) => self.layout.width * folding.cost(),
            _ if self.layout.mostly_zero => 2 * self.layout.non_zeros,
            _ => self.layout.width,
        }
    }

    /// The same statistic from whole numbers of `step`, if they can give it.
    pub fn on_wholes(&self, step: f64) -> Option<whole::Statistic> {
        let is_distance = match self.method {
            Method::Dot => false,
            Method::Direct(Summand::SquaredDifference) | Method::Expanded(Summand::Product) => true,
            _ => return None,
        };
        self.scales.is_none().then_some(whole::Statistic { is_distance, scale: step * step })
    }

    pub fn workspace<T: Real>(&self, lines: usize) -> Workspace<T> {
        let fold = if let Method::Fold(folding) = &self.method {
            Some(folding.scratch(lines))
        } else {
            None
        };
        Workspace { rare_sums: Vec::new(), fold }
    }

    /// Prepares to [`sum`](Self::sum) the rows of `strip` against `panel`.
    pub fn start_panel<T: Real>(
        &self,
        strip: &Strip<T>,
        panel: &Panel<T>,
        workspace: &mut Workspace<T>,
    ) {
        if let Some(index) = &strip.rare_index {
            workspace.rare_sums.clear();
            workspace.rare_sums.resize(strip.len, Line::splat(0.0));
            index.add_matches(self.summand(), &panel.rare, &mut workspace.rare_sums);
        }
    }

    /// Writes a line of sums over coordinates to `out` for each row of `strip` from `first` on.
    pub fn sum<T: Real>(
        &self,
        level: Level,
        strip: &Strip<T>,
        first: usize,
        panel: &Panel<T>,
        workspace: &mut Workspace<T>,
        out: &mut [Line<T>],
    ) {
        let rows = first..first + out.len();
        if self.skips_zeros() {
            let rows =
                SparseRows { starts: &strip.starts[rows.start..=rows.end], entries: &strip.common };
            tile::sparse(level, self.summand(), &rows, &panel.lines, out);
        } else {
            let values = &strip.dense[rows.start * panel.lines.len()..rows.end * panel.lines.len()];
            match (&self.method, &mut workspace.fold) {
                (Method::Fold(folding), Some(scratch)) => {
                    folding.run(level, values, &panel.lines, scratch, out)
                }
                _ => tile::dense(level, self.summand(), values, &panel.lines, out),
            }
        }
        if strip.rare_index.is_some() {
            fold::add(&workspace.rare_sums[rows], out);
        }
    }

    /// Turns those sums into the statistic. `exact(row, lane)` is asked for the distances that have
    /// lost too many digits.
    pub fn conclude<T: Real>(
        &self,
        level: Level,
        strip: &Strip<T>,
        first: usize,
        panel: &Panel<T>,
        sums: &mut [Line<T>],
        mut exact: impl FnMut(usize, usize) -> f64,
    ) {
        let Method::Expanded(_) = self.method else { return };
        let mut doubtful = [0; crate::sweep::TILE_ROWS];
        if tile::distances(level, &strip.norms[first..], &panel.norms, sums, &mut doubtful) {
            for ((row, line), mut lanes) in (first..).zip(sums).zip(doubtful) {
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    line.0[lane] = T::of(exact(row, lane));
                    lanes &= lanes - 1;
                }
            }
        }
    }

    /// The distance from the differences of the original numbers.
    pub fn exact_distance(&self, x: Row<'_>, z: Row<'_>) -> f64 {
        let summand = match self.summand() {
            Summand::Overlap => Summand::AbsoluteDifference,
            _ => Summand::SquaredDifference,
        };
        if let (Row::Dense(x), Row::Dense(z), None, Summand::SquaredDifference) =
            (x, z, &self.scales, summand)
        {
            return mercer_simd::sq_dist(x, z);
        }
        let mut sum = 0.0;
        x.zip(z, |k, x, z| sum += summand.of((x - z) * self.scale(k), 0.0));
        sum
    }

    fn summand(&self) -> Summand {
        match self.method {
            Method::Direct(summand) | Method::Expanded(summand) => summand,
            Method::Dot | Method::Fold(_) => Summand::Product,
        }
    }

    fn skips_zeros(&self) -> bool {
        self.layout.mostly_zero && !matches!(self.method, Method::Fold(_))
    }

    #[inline]
    fn scale(&self, column: usize) -> f64 {
        self.scales.as_ref().map_or(1.0, |scales| scales[column])
    }
}
