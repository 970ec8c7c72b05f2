//! Data made of small whole multiples of one step, such as pixels, counts and indicators.
//!
//! Its products and distances are exact in integer arithmetic, which is several times faster too.

use mercer_core::{Context, Result, Row, RowBuffer, Samples};
use mercer_simd::whole::{Digit, MAX_WIDTH, Table};
use mercer_simd::{Level, Real, multiversion, threads};

/// Rows looked at to find the step, and rows in one task.
const SPAN: usize = 256;

/// The values 0, step, 2 × step and so on, up to the digit's largest.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub step: f64,
    pub digit: Digit,
    pub width: usize,
}

/// Some data in steps of a [`Grid`].
pub(crate) struct Wholes {
    pub grid: Grid,
    pub table: Table,
    /// Whether the values are on the grid to the rounding of a double, and not just of a single.
    is_exact: bool,
}

impl Wholes {
    /// The data on a grid of its own, if it has one on which a product costs less than `cost`.
    pub fn find(
        samples: &Samples<'_>,
        width: usize,
        cost: usize,
        level: Level,
        context: &Context,
    ) -> Result<Option<Self>> {
        let (mut step, mut largest, mut buffer) = (f64::INFINITY, 0.0f64, RowBuffer::default());
        for row in (0..samples.nrows()).step_by(samples.nrows().div_ceil(SPAN).max(1)) {
            for &value in samples.row(row, &mut buffer).values() {
                step = step.min(if value == 0.0 { step } else { value });
                largest = largest.max(value);
            }
            if largest > 256.0 * step {
                return Ok(None);
            }
        }
        // The square of the step must be in the range of a single.
        if !(1e-15..1e15).contains(&step) || width > MAX_WIDTH {
            return Ok(None);
        }
        for digit in [Digit::Bit, Digit::Byte] {
            // Finishing a value takes a few instructions, however few the coordinates.
            let pays = digit.cost(width, level) + 4 < cost;
            if pays && let Some(wholes) = Self::on(Grid { step, digit, width }, samples, context)? {
                return Ok(Some(wholes));
            }
        }
        Ok(None)
    }

    /// The data on `grid`, unless some value is off it.
    pub fn on(grid: Grid, samples: &Samples<'_>, context: &Context) -> Result<Option<Self>> {
        let (count, stride) = (samples.nrows(), grid.digit.stride(grid.width));
        // Most data that is off the grid shows it at once.
        if grid.pack(samples, 0, &mut vec![0; stride * count.min(8)]).is_none() {
            return Ok(None);
        }
        let mut values = vec![0; count * stride];
        let spans = values.chunks_mut(SPAN * stride).enumerate();
        let exactness = threads::map(context, 32 * samples.stored(), spans, |(span, rooms)| {
            Ok(grid.pack(samples, span * SPAN, rooms))
        })?;
        let is_exact = exactness.into_iter().try_fold(true, |all, is_exact| Some(all & is_exact?));
        let table = Table::new(grid.digit, grid.width, values);
        Ok(is_exact.map(|is_exact| Self { grid, table, is_exact }))
    }

    /// Whether tiles of `T` lose nothing by taking the data to be on the grid.
    pub fn serves<T: Real>(&self) -> bool {
        self.is_exact || !T::IS_DOUBLE
    }
}

impl Grid {
    /// The value on the grid that is nearest to `value`, which is within its range.
    pub fn nearest(self, value: f64) -> f64 {
        (value / self.step).round() * self.step
    }

    /// Packs the rows from `first` on, and tells whether they are exactly on the grid, or gives
    /// `None` if they are not even nearly.
    fn pack(self, samples: &Samples<'_>, first: usize, rooms: &mut [i32]) -> Option<bool> {
        let (mut buffer, mut stored) = (RowBuffer::default(), Vec::new());
        let mut digits = vec![0; self.width.next_multiple_of(32)];
        multiversion(
            #[inline(always)]
            || {
                let mut flaws = 0;
                for (row, room) in (first..).zip(rooms.chunks_mut(self.digit.stride(self.width))) {
                    match samples.row(row, &mut buffer) {
                        Row::Dense(values) => flaws |= self.round(values, &mut digits),
                        Row::Sparse(columns, values) => {
                            stored.resize(values.len(), 0);
                            flaws |= self.round(values, &mut stored);
                            digits.fill(0);
                            columns
                                .iter()
                                .zip(&stored)
                                .for_each(|(&k, &digit)| digits[k as usize] = digit);
                        }
                    }
                    self.digit.pack(&digits, room);
                }
                (flaws < 2).then_some(flaws == 0)
            },
        )
    }

    /// Writes the number of steps in each value. Gives 1 if any is off by more than a double's
    /// rounding, plus 2 if by more than a single's.
    #[inline(always)]
    fn round(self, values: &[f64], digits: &mut [u8]) -> u64 {
        // Adding this rounds to a whole number, and leaves it in the lowest bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let (per_step, most) = (self.step.recip(), f64::from(self.digit.largest()) + 0.25);
        let mut flaws = 0;
        for (digit, &value) in digits.iter_mut().zip(values) {
            let steps = value * per_step;
            *digit = (steps + ROUNDER).to_bits() as u8;
            let miss = (steps + ROUNDER - ROUNDER - steps).abs();
            let is_near = (miss <= 2.0 * <f32 as Real>::EPSILON * steps) & (steps < most);
            flaws |= u64::from(miss > 3.0 * f64::EPSILON * steps) | u64::from(!is_near) << 1;
        }
        flaws
    }
}
