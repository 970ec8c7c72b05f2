//! The vocabulary that mercer's crates share.
//!
//! - A formula is written once over [`Scalar`], and reads two points through a [`Pair`].
//!   Run on `f64` it is a value; run on [`Traced`] it is a [`Tape`].
//! - [`Samples`] is validated data, a sample to a row.
//! - [`Gram`] is a kernel matrix that is never stored: all that a solver sees.
//! - [`Context`] carries threads, memory and cancellation in; a [`Report`] or an [`Error`] comes out.
//!
//! ```
//! use mercer_core::{Pair, Points, Scalar, Tape};
//!
//! fn squared_dot<S: Scalar>(pair: &impl Pair<S>) -> S {
//!     pair.dot().powi(2)
//! }
//!
//! let (x, z) = ([180.0, 70.0], [160.0, 50.0]);
//! assert_eq!(Points::evaluate(&x, &z, |pair| squared_dot(pair))?, 1_043_290_000.0);
//!
//! let tape = Tape::trace(squared_dot);
//! assert_eq!(Points::evaluate(&x, &z, |pair| tape.replay(pair))?, 1_043_290_000.0);
//! # Ok::<(), mercer_core::Error>(())
//! ```

mod context;
mod convert;
mod dual;
mod error;
mod gram;
mod pair;
mod points;
mod report;
pub mod require;
mod samples;
mod scalar;
pub mod tape;
mod trace;

pub use context::{Context, Monitor, Progress};
pub use convert::ToSamples;
pub use error::{Error, Result};
pub use gram::{Draft, Gram, Term};
pub use nalgebra::{self, DMatrix, DVector};
pub use num_traits::{One, Zero};
pub use pair::{Fold, Pair, Side};
pub use points::Points;
pub use report::{Certificate, Ending, Report};
pub use samples::{Element, Row, RowBuffer, Samples, Values};
pub use scalar::Scalar;
pub use tape::Tape;
pub use trace::{Traced, TracedPair};
