//! Optimisation against a [`Gram`] matrix. Nothing here knows a kernel, a label,
//! a file or a terminal, and each module states the problem that it solves.
//!
//! | Module | Finds |
//! |---|---|
//! | [`svm`] | The dual of any support vector machine |
//! | [`ridge`], [`logistic`] | Penalised least squares, and logistic regression |
//! | [`landmark`] | A span of a few rows, and ridge regression within it |
//! | [`gaussian`] | A Gaussian process's posterior, and the maximum of its likelihood |
//! | [`spectrum`] | Principal components, and leave-one-out errors |
//! | [`representer`], [`primal`] | The minimum of any convex [`Risk`], through the kernel or through features |
//! | [`descent`] | Least squares by gradient descent, a step at a time |
//! | [`linalg`] | The factorisations behind them |
//!
//! A [`DMatrix`] is a [`Gram`], and one of your own takes three methods: see the example `own_gram`.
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
