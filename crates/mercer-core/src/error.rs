//! The one error type of the numerical crates.

use crate::Report;

/// A result that fails with mercer's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no answer. Rows and columns in messages count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting breaks its rule.
    #[error("{name} must be {rule}, but is {value}")]
    Parameter {
        /// The setting.
        name: &'static str,
        /// What must hold of it.
        rule: String,
        /// What was given.
        value: String,
    },
    /// One number in the data cannot be used.
    #[error("row {row}, column {column}: {cause}")]
    Value {
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The data as a whole cannot be used: lengths that differ, no rows, one class.
    #[error("{0}")]
    Data(String),
    /// The problem has no answer in `f64`: an overflow, a singular system, an unbounded objective.
    #[error("{0}")]
    Numerical(String),
    /// The job cannot be done within the memory budget.
    #[error("{job} needs {}, but the memory budget is {}", size(*.needed), size(*.budget as f64))]
    Memory {
        /// What the memory was for.
        job: String,
        /// Bytes needed, as a float because it may exceed any integer.
        needed: f64,
        /// Bytes allowed.
        budget: usize,
    },
    /// The solver stopped short of its tolerance, at no limit that the caller set.
    #[error("the fit did not converge: {0}")]
    NotConverged(Box<Report>),
    /// The [`Monitor`](crate::Monitor) asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Fails with [`kernel_not_finite`](Self::kernel_not_finite) unless all `values` are finite.
    pub fn unless_finite(values: &[f64]) -> Result<()> {
        let all_finite = values.iter().fold(true, |all, value| all & value.is_finite());
        if all_finite { Ok(()) } else { Err(Self::kernel_not_finite()) }
    }

    /// The kernel gave an infinity or NaN on finite data.
    pub fn kernel_not_finite() -> Self {
        Self::Numerical(
            "a kernel value overflows or is undefined on this data; \
             scale the features or change the kernel"
                .into(),
        )
    }
}

fn size(bytes: f64) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = (bytes.max(1.0).log2() / 10.0) as usize;
    match units.get(power) {
        Some(unit) if power == 0 => format!("{bytes} {unit}"),
        Some(unit) => format!("{:.1} {unit}", bytes / 1024f64.powi(power as i32)),
        None => format!("{bytes:.1e} bytes"),
    }
}
