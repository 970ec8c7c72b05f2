//! Prediction intervals that assume nothing of the model or the noise.

use mercer_core::{Error, Result, require};

/// The sizes of a regressor's misses on rows that it was not fitted to.
///
/// If new rows are exchangeable with those, prediction ± [`half_width`](Self::half_width) holds the
/// target with at least the stated probability, on average over rows. With misses from
/// cross-validation and a model refitted to all rows, that holds approximately.
#[derive(Clone, Debug, PartialEq)]
pub struct Conformal {
    sizes: Vec<f64>,
}

impl Conformal {
    /// From held-out misses of either sign.
    pub fn new(misses: &[f64]) -> Result<Self> {
        let size = |miss: &f64| require::finite("a held-out miss", miss.abs());
        let mut sizes = misses.iter().map(size).collect::<Result<Vec<_>>>()?;
        sizes.sort_by(f64::total_cmp);
        Ok(Self { sizes })
    }

    /// The sizes, rising.
    pub fn sizes(&self) -> &[f64] {
        &self.sizes
    }

    /// The ⌈(n + 1) × level⌉-th smallest of the n sizes. Fails if there are too few for `level`.
    pub fn half_width(&self, level: f64) -> Result<f64> {
        require::that("the level", level, level > 0.0 && level < 1.0, "between 0 and 1")?;
        // 20 × 0.95 is 19, whichever way 0.95 was rounded.
        let whole = |value: f64| (value * (1.0 - 1e-12)).ceil() as usize;
        let count = self.sizes.len();
        self.sizes.get(whole((count + 1) as f64 * level).max(1) - 1).copied().ok_or_else(|| {
            let needed = whole(level / (1.0 - level));
            Error::Data(format!(
                "an interval at the level {level} needs {needed} held-out rows, but there were {count}"
            ))
        })
    }
}
