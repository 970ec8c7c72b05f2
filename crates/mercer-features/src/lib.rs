//! Explicit feature maps φ.
//!
//! A map is its formula, written once over [`Scalar`]. From that come plain values, the names of
//! the features, a threaded batch transform and exact proofs. This crate knows no kernel, so a
//! test of ⟨φ(x), φ(z)⟩ = K(x, z) compares independent code.
//!
//! ```
//! use mercer_features::{Context, FeatureMap, PolynomialMap};
//!
//! let map = PolynomialMap::of_degree(2);
//! assert_eq!(map.dimension(2)?, 6);
//! assert_eq!(map.names(2)?, ["1", "√2·x1", "√2·x2", "x1^2", "√2·x1·x2", "x2^2"]);
//!
//! let features = map.transform(&[[1.0, 2.0], [3.0, 0.5]], &Context::default())?;
//! let inner_product = features.row(0).dot(&features.row(1));
//! assert!((inner_product - 25.0).abs() < 1e-12); // (1 + x·z)²
//! # Ok::<(), mercer_features::Error>(())
//! ```

mod algebra;
mod any;
mod batch;
mod column;
mod count;
mod density;
mod exact;
mod fourier;
mod map;
mod monomials;
mod name;
mod series;
mod sketch;
mod strings;
mod vocabulary;

pub use algebra::{Concat, LengthScaledMap, NormalizedMap, ScaledMap, Tensor};
pub use any::AnyMap;
pub use density::SpectralDensity;
pub use exact::{AllSubsetsMap, AnovaMap, LinearMap, MonomialMap, PolynomialMap, ToyMap};
pub use fourier::RandomFourier;
pub use map::FeatureMap;
pub use mercer_core::{Context, DMatrix, Error, Result, Samples, Scalar};
pub use monomials::MAX_DEGREE;
pub use series::{RbfSeriesMap, Width};
pub use sketch::{Slot, TensorSketch};
pub use strings::{SpectrumMap, SubsequenceMap, TextFeatures, TextMap};
pub use vocabulary::Vocabulary;
