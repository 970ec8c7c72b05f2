//! Guards for settings. Each states what must hold, so NaN fails all of them.

use std::fmt::Debug;

use crate::{Error, Result};

/// Passes `value` through if `holds`; otherwise says that `name` must be `rule`.
pub fn that<T: Debug>(name: &'static str, value: T, holds: bool, rule: &str) -> Result<T> {
    if holds {
        Ok(value)
    } else {
        Err(Error::Parameter { name, rule: rule.into(), value: format!("{value:?}") })
    }
}

/// Neither infinite nor NaN.
pub fn finite(name: &'static str, value: f64) -> Result<f64> {
    that(name, value, value.is_finite(), "finite")
}

/// Finite and above zero.
pub fn positive(name: &'static str, value: f64) -> Result<f64> {
    that(name, value, value > 0.0 && value.is_finite(), "positive and finite")
}

/// Finite and not below zero.
pub fn non_negative(name: &'static str, value: f64) -> Result<f64> {
    that(name, value, value >= 0.0 && value.is_finite(), "non-negative and finite")
}

/// A length scale: positive, with a square and a reciprocal of that which are finite.
pub fn length(name: &'static str, value: f64) -> Result<f64> {
    positive(name, value)?;
    that(name, value, (1e-150..=1e150).contains(&value), "between 1e-150 and 1e150")
}

/// As many `what` (a plural, such as "labels") as there are rows.
pub fn one_per_row(what: &str, count: usize, rows: usize) -> Result<()> {
    if count == rows {
        Ok(())
    } else {
        Err(Error::Data(format!("there are {rows} rows but {count} {what}")))
    }
}
