//! How the features of some data are best arranged, decided once from the data itself.

use mercer_core::{RowBuffer, Samples};

/// Rows looked at to estimate the centre and the share of zeros.
const SAMPLE: usize = 512;

/// Below this share of non-zeros, skipping zeros beats the denser loop's better use of registers.
const MOSTLY_ZERO: f64 = 0.25;

/// Sparse data up to this wide gets a panel line for every feature.
const NARROW: usize = 256;

/// A feature stored in fewer than one row in this many is cheaper in an inverted index.
const RARE: usize = 32;

pub(crate) struct Layout {
    pub width: usize,
    /// Whether rows skip their zeros.
    pub mostly_zero: bool,
    /// The average number of non-zeros in a row.
    pub non_zeros: usize,
    /// Roughly the mean of the data; empty for mostly-zero data, which centring would fill in.
    pub centre: Vec<f64>,
    /// For wide sparse data, the features in use.
    pub split: Option<Split>,
}

/// Common features, which get a panel line each, are numbered first, and rare ones after them.
pub(crate) struct Split {
    pub common: usize,
    pub rare: usize,
    /// The columns in use, rising, if there are too many columns for `numbers` to cover them all.
    used: Option<Vec<u32>>,
    numbers: Vec<u32>,
}

impl Layout {
    pub fn of(samples: &Samples<'_>, width: usize) -> Self {
        let nrows = samples.nrows();
        let sample = (0..nrows).step_by(nrows.div_ceil(SAMPLE).max(1));
        let count = sample.len().max(1);
        let mut buffer = RowBuffer::default();
        let mut non_zeros = 0;
        for row in sample.clone() {
            non_zeros += samples
                .row(row, &mut buffer)
                .values()
                .iter()
                .filter(|&&value| value != 0.0)
                .count();
        }
        let non_zeros = non_zeros.div_ceil(count);
        let mostly_zero = width > 16 && (non_zeros as f64) < MOSTLY_ZERO * width as f64;
        let mut centre = Vec::new();
        if !mostly_zero {
            centre.resize(width, 0.0);
            let share = 1.0 / count as f64;
            for row in sample {
                samples
                    .row(row, &mut buffer)
                    .entries()
                    .for_each(|(k, value)| centre[k] += value * share);
            }
        }
        let split =
            (mostly_zero && samples.is_sparse() && width > NARROW).then(|| Split::of(samples));
        Self { width, mostly_zero, non_zeros, centre, split }
    }
}

impl Split {
    const UNUSED: u32 = u32::MAX;

    fn of(samples: &Samples<'_>) -> Self {
        let used = (samples.ncols() > 4 * samples.stored() + (1 << 16)).then(|| {
            let mut columns = Vec::with_capacity(samples.stored());
            samples.for_each_row(|_, row| columns.extend(row.entries().map(|(k, _)| k as u32)));
            columns.sort_unstable();
            columns.dedup();
            columns
        });
        let mut counts = vec![0; used.as_ref().map_or(samples.ncols(), Vec::len)];
        let mut split = Self { common: 0, rare: 0, used, numbers: Vec::new() };
        samples.for_each_row(|_, row| {
            row.entries().filter_map(|(k, _)| split.slot(k)).for_each(|slot| counts[slot] += 1);
        });
        let is_common = |count: usize| count > 0 && count * RARE >= samples.nrows();
        let all_common = counts.iter().filter(|&&count| is_common(count)).count();
        for count in counts {
            let number = if is_common(count) {
                split.common += 1;
                split.common - 1
            } else if count > 0 {
                split.rare += 1;
                all_common + split.rare - 1
            } else {
                Self::UNUSED as usize
            };
            split.numbers.push(number as u32);
        }
        split
    }

    /// The feature's number, unless the data never stores it.
    #[inline]
    pub fn number(&self, column: usize) -> Option<usize> {
        let number = *self.numbers.get(self.slot(column)?)?;
        (number != Self::UNUSED).then_some(number as usize)
    }

    #[inline]
    fn slot(&self, column: usize) -> Option<usize> {
        match &self.used {
            Some(used) => used.binary_search(&(column as u32)).ok(),
            None => Some(column),
        }
    }
}
