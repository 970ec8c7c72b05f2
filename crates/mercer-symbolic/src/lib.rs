//! Exact reasoning about formulas.
//!
//! - [`Exact`] is a [`Scalar`](mercer_core::Scalar) whose value is an expression, so any kernel or
//!   feature map runs on it unchanged.
//! - A [`Ring`] brings expressions to a normal form, and a [`Prover`] shows that one is zero or has
//!   a sign. A failure to show something says nothing about its truth.
//! - A [`Program`] evaluates expressions at a point, in rationals or rigorous intervals. It shares
//!   no arithmetic with the normal form.
//!
//! ```
//! use mercer_core::Scalar;
//! use mercer_symbolic::{Budget, Exact, Prover, Signs};
//!
//! let (a, b) = (Exact::real("a"), Exact::real("b"));
//! let gap = a.clone().powi(2) + b.clone().powi(2) - Exact::from(2) * a * b;
//! let prover = Prover::new(&[], &Budget::default())?;
//! assert!(prover.shows(&gap, Signs::NON_NEGATIVE)?);
//! assert!(!prover.shows(&gap, Signs::POSITIVE)?);
//! # Ok::<(), mercer_symbolic::Stuck>(())
//! ```

mod budget;
mod exact;
mod numeric;
mod poly;
mod prove;
pub mod rational;
mod ring;
mod signs;

pub use budget::{Budget, Result, Stuck};
pub use exact::{Exact, Op, Product, Symbol};
pub use numeric::{Program, Value};
pub use prove::Prover;
pub use rational::Rational;
pub use ring::{Expansion, Form, Ring};
pub use signs::{Condition, Signs};
