//! Kernel functions and their algebra.
//!
//! A kernel is its formula and nothing more. Written once over [`Scalar`], it gives plain values,
//! a tape for the vector engine, exact proofs and gradients.
//!
//! ```
//! use mercer_kernels::{Kernel, Linear, Pair, Scalar};
//!
//! struct Cauchy {
//!     scale: f64,
//! }
//!
//! impl Kernel for Cauchy {
//!     fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
//!         S::one() / (S::one() + pair.sq_dist() / S::param("scale", self.scale))
//!     }
//! }
//!
//! let kernel = Cauchy { scale: 2.0 }.plus(Linear);
//! assert_eq!(kernel.eval(&[1.0, 2.0], &[2.0, 1.0])?, 0.5 + 4.0);
//! # Ok::<(), mercer_kernels::Error>(())
//! ```

mod algebra;
mod any;
mod coordinate;
mod dot;
mod kernel;
mod pairwise;
mod series;
mod stationary;
mod strings;

pub use algebra::{LengthScaled, Normalized, Power, Product, Scaled, Sum};
pub use any::AnyKernel;
pub use coordinate::{AllSubsets, Anova, Chi2};
pub use dot::{Cosine, Linear, Polynomial, Sigmoid};
pub use kernel::{Kernel, Properties, number};
pub use mercer_core::{Error, Pair, Result, Scalar};
pub use pairwise::{ByPosition, PairwiseKernel};
pub use series::{RbfSeries, SeriesForm};
pub use stationary::{Laplacian, Matern, Periodic, RationalQuadratic, Rbf};
pub use strings::{NormalizedPairwise, Spectrum, Subsequence};
