//! The quality of an answer.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A figure that says whether two programs did equally well.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Score {
    Accuracy(f64),
    Rmse(f64),
    /// A log likelihood.
    Likelihood(f64),
    /// A number that has one right value, such as the sum of a matrix.
    Value(f64),
}

impl Score {
    pub fn accuracy<L: PartialEq>(predicted: &[L], actual: &[L]) -> Self {
        let right = predicted.iter().zip(actual).filter(|(a, b)| a == b).count();
        Self::Accuracy(right as f64 / actual.len() as f64)
    }

    pub fn rmse(predicted: &[f64], actual: &[f64]) -> Self {
        let squares: f64 = predicted.iter().zip(actual).map(|(a, b)| (a - b).powi(2)).sum();
        Self::Rmse((squares / actual.len() as f64).sqrt())
    }

    pub fn value(self) -> f64 {
        let (Self::Accuracy(value)
        | Self::Rmse(value)
        | Self::Likelihood(value)
        | Self::Value(value)) = self;
        value
    }

    /// Whether this is as good as `other`, allowing for tie-breaks, seeds and tolerances.
    pub fn matches(self, other: Self) -> bool {
        match (self, other) {
            (Self::Accuracy(ours), Self::Accuracy(theirs)) => ours >= theirs - 0.003,
            (Self::Rmse(ours), Self::Rmse(theirs)) => ours <= theirs * 1.005,
            (Self::Likelihood(ours), Self::Likelihood(theirs)) => {
                ours >= theirs - 1e-6 * theirs.abs()
            }
            (Self::Value(ours), Self::Value(theirs)) => {
                (ours - theirs).abs() <= 1e-6 * theirs.abs()
            }
            _ => false,
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accuracy(value) => write!(f, "{value:.5}"),
            Self::Rmse(value) if *value < 10.0 => write!(f, "{value:.5}"),
            other => write!(f, "{:.1}", other.value()),
        }
    }
}
