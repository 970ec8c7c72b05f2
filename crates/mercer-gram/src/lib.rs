//! A kernel and some data, as a [`Gram`] matrix.
//!
//! Any [`Kernel`](mercer_kernels::Kernel), a user's included, runs tile by tile on the widest
//! vector instructions that the processor has. Nothing of size n × n is allocated unless you ask
//! for it with [`matrix`].
//!
//! ```
//! use mercer_core::{Context, DMatrix, ToSamples};
//! use mercer_kernels::Rbf;
//!
//! let (kernel, context) = (Rbf::with_gamma(0.5)?, Context::default());
//! let x = [[0.0, 0.0], [1.0, 1.0]].to_samples()?;
//! let gram = mercer_gram::gram(&kernel, &x, &context)?;
//! let row_sums = gram.multiply(&DMatrix::repeat(2, 1, 1.0))?;
//! assert!((row_sums[0] - (1.0 + (-1.0f64).exp())).abs() < 1e-15);
//! # Ok::<(), mercer_core::Error>(())
//! ```

mod cache;
mod centre;
mod diagonal;
mod distance;
mod domain;
mod draft;
mod kernel;
mod layout;
mod linear;
mod measure;
mod nearest;
mod pairwise;
mod plain;
mod plan;
mod precomputed;
mod source;

mod sweep;
mod tiled;
mod vectors;
mod wholes;

pub use cache::RowCache;
pub use domain::{Basis, Data, Domain};
pub use kernel::{cross, cross_at_level, gram, matrix};
pub use mercer_core::Gram;
pub use mercer_simd::{Stored, all_values, multiversion, threads};
pub use nearest::{Near, Search};
pub use pairwise::{Items, Pairwise};
pub use plain::plain;
pub use precomputed::{Indices, Precomputed};
pub use vectors::Vectors;
