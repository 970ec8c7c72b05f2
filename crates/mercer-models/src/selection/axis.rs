//! The values that one setting may take.

use std::ops::RangeInclusive;

use mercer_core::{Result, require};

/// A setting to search over: a ladder of values, and the part of it that is tried first.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(super) name: String,
    pub(super) values: Vec<f64>,
    pub(super) first: std::ops::Range<usize>,
}

impl Axis {
    /// Exactly these values. Put the one that gives the smoothest model first: a rising γ or C, a
    /// falling λ. On the last axis of a search, each fit starts from the one before.
    pub fn given(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        Self { name: name.into(), first: 0..values.len(), values }
    }

    /// centre × ratioⁱ for i from −`reach` to `reach`, and up to four steps more on a side where the
    /// best point is on the edge.
    pub fn around(name: &str, centre: f64, ratio: f64, reach: u8) -> Self {
        let reach = i32::from(reach);
        Self::powers(name, centre, ratio, -reach - 4..=reach + 4)
            .starting_with(4..=4 + 2 * reach as usize)
    }

    /// centre × ratioⁱ for each i of `exponents`.
    pub fn powers(name: &str, centre: f64, ratio: f64, exponents: RangeInclusive<i32>) -> Self {
        Self::given(name, exponents.map(|i| centre * ratio.powi(i)))
    }

    /// Tries only the values at these positions at first, and goes on to their neighbours for as long
    /// as that helps.
    #[must_use]
    pub fn starting_with(self, positions: RangeInclusive<usize>) -> Self {
        Self { first: *positions.start()..positions.end().saturating_add(1), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_usable = !self.first.is_empty() && self.first.end <= self.values.len();
        require::that("an axis", &self.name, is_usable, "given values, and started among them")?;
        self.values
            .iter()
            .try_for_each(|&value| require::finite("a value on an axis", value).map(drop))
    }
}
