//! How a kind of model takes part in cross-validation.

use mercer_models::selection::{SharedKernel, Split};

use super::{Predicted, Settings, Training};
use crate::Result;

/// What `fit` may tune of a [`Kind`](super::Kind), and at what cost.
#[derive(Clone, Copy, Debug)]
pub struct Tunable {
    /// What is worth tuning under these settings, with the penalty last. Whichever the user gave is
    /// left alone.
    pub knobs: fn(&Settings) -> &'static [Knob],
    /// Trial fits have at most this many rows, or a quarter of all if that is more.
    pub rows: usize,
    /// Whether it gives intervals without being cross-validated.
    pub has_intervals: bool,
    /// Fits a whole path of settings faster than one [`fit`](super::Kind::fit) for each would.
    pub path: Option<fn(&Path<'_>) -> Result<Predictions>>,
}

/// A setting that can be tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    /// Each width that the kernel leaves open.
    Width,
    /// [`Settings::epsilon`].
    Epsilon,
    /// [`Settings::c`].
    C,
    /// [`Settings::lambda`].
    Lambda,
    /// [`Settings::nu`].
    Nu,
    /// [`Settings::neighbours`].
    Neighbours,
}

/// Settings to try on one fold, with one kernel.
pub struct Path<'a> {
    /// The fold's training rows.
    pub rows: Training<'a>,
    /// The kernel's matrix over those and the held-out rows.
    pub kernel: &'a SharedKernel<'a>,
    /// Which of the matrix's rows are which.
    pub split: &'a Split,
    /// Each is harder to fit than the one before.
    pub settings: &'a [Settings],
    /// Whether they are being compared, so that a rough fit will do and a slow one may be given up.
    pub is_search: bool,
}

/// For each of a [`Path`]'s settings, the predictions for the held-out rows.
pub type Predictions = Vec<mercer_core::Result<Predicted>>;

impl Tunable {
    /// For a model with nothing to tune, or one that tunes itself.
    pub const NOTHING: Self = Self { knobs: |_| &[], rows: 1000, has_intervals: false, path: None };

    /// For a model whose time may grow as the cube of its rows.
    pub const fn by(knobs: fn(&Settings) -> &'static [Knob]) -> Self {
        Self { knobs, rows: 4000, ..Self::NOTHING }
    }
}
