//! The laws that kernels and feature maps obey, as property tests for anyone's own.
//!
//! One line tests a kernel, a map, or that a map belongs to a kernel. A failure names the law and
//! the smallest points found to break it. No tolerance is chosen by hand: both sides run on
//! [`Rounded`], which carries a bound on its own rounding error.
//!
//! ```
//! use mercer_features::{MonomialMap, PolynomialMap};
//! use mercer_kernels::Polynomial;
//! use mercer_laws::{Law, Laws};
//!
//! let kernel = Polynomial::of_degree(2);
//! Laws::default().pair(&PolynomialMap::of_degree(2), &kernel)?;
//!
//! // Without their weights of √2, the same monomials belong to another kernel.
//! let violation = Laws::default().pair(&MonomialMap::of_degree(2), &kernel).unwrap_err();
//! assert_eq!(violation.law, Law::InnerProduct);
//! # Ok::<(), mercer_laws::Violation>(())
//! ```

mod checks;
mod counted;
mod rounded;
pub mod strategies;
mod suites;

pub use checks::{Law, Violation};
pub use counted::{Counted, Operations};
pub use proptest;
pub use rounded::Rounded;
pub use suites::Laws;

use mercer_core::{Fold, Result, Scalar};
use mercer_features::FeatureMap;

/// ⟨φ(x), φ(z)⟩, the long way, on any scalar.
pub fn inner_product<S: Scalar>(map: &impl FeatureMap, x: &[S], z: &[S]) -> Result<S> {
    Ok(Fold::Sum.apply(map.eval(x)?.into_iter().zip(map.eval(z)?).map(|(x, z)| x * z)))
}
