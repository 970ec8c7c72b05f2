//! Kernel models. Settings are one type and the fitted model another; `fit` checks everything and
//! gives a [`Report`](mercer_core::Report) with the model.
//!
//! ```
//! use mercer_kernels::Linear;
//! use mercer_models::Svr;
//!
//! let model = Svr::new(Linear).c(100.0).epsilon(0.0).fit(&[[0.0], [1.0], [2.0]], &[1.0, 3.0, 5.0])?;
//! assert!((model.predict(&[[4.0]])?[0] - 9.0).abs() < 0.01);
//! # Ok::<(), mercer_core::Error>(())
//! ```

mod expansion;
pub mod folds;
pub mod input;
mod scaling;
mod statistics;
pub mod svm;

pub use expansion::{Coefficients, Expansion};
pub use input::Label;
pub use mercer_gram::{Basis, Vectors};
pub use scaling::{Affine, Scaler, Scaling};
pub use statistics::{Summary, default_gamma, pooled_gamma};
pub use svm::{ClassWeights, OneClassModel, OneClassSvm, Svc, SvcModel, Svr, SvrModel};
