//! mercer's one text language: kernel formulas and derivations.
//!
//! - A [`Formula`] is a kernel read from text. It runs as fast as one written in Rust, and any
//!   kernel written in Rust can be printed as one.
//! - A [`Template`] is a formula that may leave widths out, to be chosen from the data.
//! - [`syntax`] holds the tree that both share with [derivations](syntax::Derivation).
//!
//! ```
//! use mercer_formula::{Formula, Template};
//! use mercer_kernels::Kernel;
//!
//! let cauchy: Formula = "1 / (1 + sqdist(x, z)/4)".parse()?;
//! assert_eq!(cauchy.eval(&[0.0, 0.0], &[2.0, 0.0])?, 0.5);
//!
//! let template: Template = "rbf + 0.1*linear".parse()?;
//! assert_eq!(template.bind(&[2.0])?.to_string(), "rbf(gamma=2) + 0.1 * linear");
//! # Ok::<(), mercer_kernels::Error>(())
//! ```

mod error;
mod evident;
mod formula;
mod from_tape;
mod lower;
mod named;
pub mod syntax;

pub use error::{SourceError, excerpt};
pub use formula::{Formula, OpenWidth, Template};
pub use lower::{Leaves, evaluate};
pub use named::kernel_names;
