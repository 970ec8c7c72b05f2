//! Ruling rows out in single precision, and measuring only the rest.
//!
//! About any origin, ‖x − z‖² = ‖x‖² + ‖z‖² − 2x·z. In singles and in d dimensions the right side is
//! off by less than (d + 8)ε(‖x‖² + ‖z‖²), so shrinking both norms gives a lower bound, and
//! stretching them an upper one.

use mercer_core::{Context, Result, Row, RowBuffer, Samples};
use mercer_simd::fearless_simd::dispatch;
use mercer_simd::tile::{self, Summand};
use mercer_simd::{LANES, Level, Line, dot, sq_dist, threads};

use super::{Near, Nearest, dense, sift};
use crate::sweep::TILE_ROWS;

/// The largest squared norm whose products cannot overflow, and the least distance that underflow
/// cannot spoil.
const HUGE: f64 = 1e30;
const TINY: f64 = 1e-30;
/// A shortlist this long is measured at once, or ties could fill the memory.
const LONGEST: usize = 1024;

/// Beyond this, the bounds lie too far apart.
pub(super) const MOST_COLUMNS: usize = 1 << 16;

pub(crate) struct Sieve {
    frame: Frame,
    /// For each 64 rows, a line of −2x for each coordinate and then one of shrunken norms.
    panels: Vec<Vec<Line<f32>>>,
    level: Level,
}

/// Coordinates in which the data lies about 0, at a size near 1.
struct Frame {
    centre: Vec<f64>,
    scale: f64,
}

/// The rows that one query has not ruled out. Most will be by the end, so measuring them waits.
struct Shortlist<'a, 'b> {
    frame: &'a Frame,
    rows: &'a Samples<'a>,
    z: &'a [f64],
    norm: f64,
    /// The nearest by upper bounds on their distances, in the frame.
    at_most: Nearest<'b>,
    listed: Vec<(usize, f32)>,
    nearest: &'a mut Nearest<'b>,
}

impl Sieve {
    pub fn new(
        rows: &Samples<'_>,
        centre: &[f64],
        level: Level,
        context: &Context,
    ) -> Result<Self> {
        let (count, width) = (rows.nrows(), rows.ncols());
        let some = dense(rows, (0..count).step_by(count / 32 + 1));
        let radius = some.chunks(width).map(|x| sq_dist(x, centre)).fold(0.0, f64::max);
        let scale = if radius.is_normal() { radius.sqrt().recip() } else { 1.0 };
        let frame = Frame { centre: centre.to_vec(), scale };
        let panels =
            threads::map(context, 32 * count * width, (0..count).step_by(LANES), |first| {
                let mut lines = vec![Line::splat(0.0); width];
                let mut norms = Line::splat(f64::INFINITY);
                let mut points = dense(rows, first..count.min(first + LANES));
                for (lane, x) in points.chunks_mut(width).enumerate() {
                    norms.0[lane] = frame.enter(x) as f32;
                    lines.iter_mut().zip(x).for_each(|(line, x)| line.0[lane] = (-2.0 * *x) as f32);
                }
                Ok([&lines[..], &[norms]].concat())
            })?;
        Ok(Self { frame, panels, level })
    }

    /// Offers each of `queries` the `rows` that may be among its nearest.
    pub(super) fn find(
        &self,
        rows: &Samples<'_>,
        queries: &[f64],
        nearest: &mut [Nearest],
        context: &Context,
    ) -> Result<()> {
        let (width, Self { frame, panels, level }) = (rows.ncols(), self);
        let (mut singles, mut shortlists) = (Vec::new(), Vec::new());
        for (z, nearest) in queries.chunks(width).zip(nearest) {
            let mut moved = z.to_vec();
            let (norm, at_most) = (frame.enter(&mut moved), nearest.clone());
            singles.extend(moved.iter().map(|&z| z as f32).chain([1.0]));
            shortlists.push(Shortlist {
                frame,
                rows,
                z,
                norm,
                at_most,
                listed: Vec::with_capacity(LANES),
                nearest,
            });
        }
        let (mut tile, mut limits) =
            ([Line::splat(0.0); TILE_ROWS], vec![f32::INFINITY; shortlists.len()]);
        for (first, panel) in (0..).step_by(LANES).zip(panels) {
            context.checkpoint()?;
            for (top, limits) in (0..).step_by(TILE_ROWS).zip(limits.chunks_mut(TILE_ROWS)) {
                let (tile, shortlists) = (&mut tile[..limits.len()], &mut shortlists[top..]);
                tile::dense(*level, Summand::Product, &singles[top * (width + 1)..], panel, tile);
                dispatch!(*level, simd => for ((line, limit), list) in tile.iter_mut().zip(limits).zip(shortlists) {
                    sift(simd, line, limit, |lane, value| match first + lane < rows.nrows() {
                        true => list.add(first + lane, value, panel[width].0[lane]),
                        false => list.limit(),
                    });
                });
            }
        }
        shortlists.iter_mut().for_each(Shortlist::measure);
        Ok(())
    }
}

impl Shortlist<'_, '_> {
    /// Lists a row with this ‖x‖² − 2x·z and this norm, and gives the new [`limit`](Self::limit).
    #[inline(never)]
    fn add(&mut self, row: usize, value: f32, norm: f32) -> f32 {
        let slack = 4.0 * self.frame.error() * (f64::from(norm) + self.norm);
        self.at_most.offer(Near {
            distance: (f64::from(value) + self.norm + slack).min(f64::INFINITY),
            row,
        });
        self.listed.push((row, value));
        if self.listed.len() == LONGEST {
            self.measure();
        }
        self.limit()
    }

    /// A row with a larger ‖x‖² − 2x·z is not among the nearest.
    fn limit(&self) -> f32 {
        let underflow = TINY + f64::MIN_POSITIVE * self.frame.scale * self.frame.scale;
        ((self.at_most.reach() + underflow - self.norm) as f32).next_up()
    }

    fn measure(&mut self) {
        let (limit, mut buffer) = (self.limit(), RowBuffer::default());
        for (row, _) in self.listed.drain(..).filter(|&(_, value)| !(value > limit)) {
            let distance = match self.rows.row(row, &mut buffer) {
                Row::Dense(x) => sq_dist(x, self.z),
                Row::Sparse(..) => sq_dist(&dense(self.rows, row..row + 1), self.z),
            };
            self.nearest.offer(Near::rounded(distance, row));
        }
    }
}

impl Frame {
    /// Moves `point` into the frame and gives its shrunken squared norm. For a point too far out that
    /// is NaN, which rules nothing out.
    fn enter(&self, point: &mut [f64]) -> f64 {
        point.iter_mut().zip(&self.centre).for_each(|(x, centre)| *x = (*x - centre) * self.scale);
        let norm = dot(point, point);
        if norm <= HUGE { norm * (1.0 - self.error()) } else { f64::NAN }
    }

    /// Twice the bound on the error, as a share of the norms.
    fn error(&self) -> f64 {
        2.0 * (self.centre.len() + 8) as f64 * f64::from(f32::EPSILON)
    }
}
