//! Copying points into the forms that the vector loops read.

use mercer_core::{Row, RowBuffer, Samples};
use mercer_simd::tile::Summand;
use mercer_simd::{Line, Real, multiversion};

use super::rare::{RareEntry, RareIndex};
use super::{Measurement, Method};

/// Points stored one after another, for the row side of tiles.
#[derive(Default)]
pub(crate) struct Strip<T> {
    pub(super) len: usize,
    pub(super) dense: Vec<T>,
    /// Where each point starts in `common`, when zeros are skipped.
    pub(super) starts: Vec<usize>,
    pub(super) common: Vec<(u32, T)>,
    rare: Vec<RareEntry<T>>,
    pub(super) rare_index: Option<RareIndex<T>>,
    pub(super) norms: Vec<T>,
    /// The latest point, centred and scaled.
    moved: Vec<f64>,
}

/// Up to 64 points stored side by side, for the column side of tiles.
#[derive(Clone)]
pub(crate) struct Panel<T> {
    pub(super) lines: Vec<Line<T>>,
    pub(super) rare: Vec<RareEntry<T>>,
    pub(super) norms: Line<T>,
}

impl Measurement {
    pub fn strip<T: Real>(&self, samples: &Samples<'_>, rows: &[usize]) -> Strip<T> {
        let capacity = rows.len();
        let mut strip = Strip { norms: Vec::with_capacity(capacity), ..Strip::default() };
        if self.skips_zeros() {
            strip.starts.push(0);
            strip.common.reserve(capacity * self.layout.non_zeros);
        } else {
            strip.dense.reserve(capacity * self.layout.width);
        }

        let mut buffer = RowBuffer::default();
        multiversion(
            #[inline(always)]
            || {
                for &index in rows {
                    let row = samples.row(index, &mut buffer);
                    let norm = if self.skips_zeros() {
                        self.push_non_zeros(&mut strip, row)
                    } else {
                        self.push_all(&mut strip, row)
                    };
                    strip.norms.push(T::of(norm));
                    strip.len += 1;
                }
            },
        );
        strip
    }

    /// Makes the strip ready to be measured.
    pub fn finish<T: Real>(&self, strip: &mut Strip<T>) {
        if let Some(split) = self.layout.split.as_ref().filter(|_| !strip.rare.is_empty()) {
            strip.rare_index = Some(RareIndex::new(split.rare, &strip.rare));
        }
    }

    /// The points of `strip`, at most 64, side by side.
    pub fn panel<T: Real>(&self, strip: Strip<T>) -> Panel<T> {
        let mut lines = vec![Line::splat(0.0); self.panel_lines()];
        if self.skips_zeros() {
            for (lane, range) in strip.starts.windows(2).enumerate() {
                for &(number, value) in &strip.common[range[0]..range[1]] {
                    lines[number as usize].0[lane] = value;
                }
            }
        } else {
            // A few lines at a time, so that they stay in cache while every point writes to them.
            const BLOCK: usize = 32;
            for (block, lines) in lines.chunks_mut(BLOCK).enumerate() {
                for (lane, point) in strip.dense.chunks_exact(self.layout.width).enumerate() {
                    lines
                        .iter_mut()
                        .zip(&point[block * BLOCK..])
                        .for_each(|(line, &value)| line.0[lane] = value);
                }
            }
        }
        // A large norm keeps the spare lanes from looking like close pairs.
        let mut norms = Line::splat(f64::from(f32::MAX.sqrt()));
        norms.0[..strip.len].copy_from_slice(&strip.norms);
        Panel { lines, rare: strip.rare, norms }
    }

    /// Roughly how many numbers a point takes in a panel.
    pub fn panel_width(&self) -> usize {
        self.panel_lines()
            + 1
            + if self.layout.split.is_some() { 3 * self.layout.non_zeros } else { 0 }
    }

    fn panel_lines(&self) -> usize {
        match &self.layout.split {
            Some(split) if self.skips_zeros() => split.common,
            _ => self.layout.width,
        }
    }

    #[inline(always)]
    fn push_all<T: Real>(&self, strip: &mut Strip<T>, row: Row<'_>) -> f64 {
        // Distances are the same from any origin, and lose the fewest digits from the data's centre.
        // Direct differences of doubles are exact as they are.
        let centre = match (&self.method, T::IS_DOUBLE) {
            (Method::Expanded(_), _) | (Method::Direct(_), false) => &self.layout.centre[..],
            _ => &[],
        };
        let Strip { moved, dense, .. } = strip;
        let values = match row {
            Row::Dense(values) if values.len() == self.layout.width && self.scales.is_none() => {
                let centred = values.iter().zip(centre).map(|(value, centre)| value - centre);
                if centre.is_empty() {
                    values
                } else if let Method::Direct(_) = self.method {
                    dense.extend(centred.map(T::of));
                    return 0.0;
                } else {
                    moved.clear();
                    moved.extend(centred);
                    moved
                }
            }
            _ => {
                moved.resize(self.layout.width, 0.0);
                row.write_dense(moved);
                moved.iter_mut().zip(centre).for_each(|(value, centre)| *value -= centre);
                let scales = self.scales.iter().flatten();
                moved.iter_mut().zip(scales).for_each(|(value, scale)| *value *= scale);
                moved
            }
        };
        dense.extend(values.iter().map(|&value| T::of(value)));
        match self.method {
            Method::Expanded(Summand::Product) => mercer_simd::dot(values, values),
            Method::Expanded(_) => values.iter().map(|value| value.abs()).sum(),
            _ => 0.0,
        }
    }

    fn push_non_zeros<T: Real>(&self, strip: &mut Strip<T>, row: Row<'_>) -> f64 {
        let (mut norm, summand) = (0.0, self.summand());
        if let (Row::Sparse(columns, values), None, None) = (row, &self.layout.split, &self.scales)
        {
            strip
                .common
                .extend(columns.iter().zip(values).map(|(&column, &value)| (column, T::of(value))));
            strip.starts.push(strip.common.len());
            return values.iter().fold(0.0, |norm, &value| norm + summand.of(value, value));
        }
        for (column, value) in row.entries().filter(|&(_, value)| value != 0.0) {
            let value = value * self.scale(column);
            norm += summand.of(value, value);
            let Some(split) = &self.layout.split else {
                strip.common.push((column as u32, T::of(value)));
                continue;
            };
            match split.number(column) {
                Some(number) if number < split.common => {
                    strip.common.push((number as u32, T::of(value)))
                }
                Some(number) => {
                    let (feature, point) = ((number - split.common) as u32, strip.len as u32);
                    strip.rare.push(RareEntry { feature, point, value: T::of(value) });
                }
                // The other side never stores this feature, so it counts in the norm alone.
                None => {}
            }
        }
        strip.starts.push(strip.common.len());
        norm
    }
}
