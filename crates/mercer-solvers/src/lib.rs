//! Optimisation against a [`Gram`] matrix. Nothing here knows a kernel, a label,
//! a file or a terminal, and each module states the problem that it solves.
//!
//! ```
//! use mercer_solvers::descent::Descent;
//! use mercer_solvers::{Context, DMatrix};
//!
//! let gram = DMatrix::from_row_slice(2, 2, &[2.0, 1.0, 1.0, 2.0]);
//! let mut iterates = Descent::default().kernel(&gram, &[1.0, -1.0], &Context::default())?;
//! let late = iterates.nth(60).transpose()?;
//! assert!(late.is_some_and(|late| late.objective < 1e-12));
//! # Ok::<(), mercer_solvers::Error>(())
//! ```

pub mod descent;
pub mod gaussian;
pub mod landmark;
pub mod linalg;
pub mod logistic;
mod loss;
pub mod primal;
pub mod representer;
pub mod ridge;
mod risk;
pub mod spectrum;
pub mod svm;

pub use loss::{ConvexLoss, Loss, Valley};
pub use mercer_core::{Context, DMatrix, Error, Gram, Result};
pub use risk::{Minimum, Risk};
