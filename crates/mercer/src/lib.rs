//! Kernel methods that are fast and right.
//!
//! ```
//! use mercer::prelude::*;
//!
//! let x = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let model = Svc::new(Rbf::with_gamma(2.0)?).c(10.0).fit(&x, &["same", "same", "differ", "differ"])?;
//! assert_eq!(model.predict(&[[0.9, 0.1]])?, ["differ"]);
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! Each module is a crate that can also be used alone. `check` and `io` are default features.

#[cfg(feature = "check")]
pub use mercer_check as check;
pub use mercer_core::*;
pub use mercer_features as features;
pub use mercer_formula as formula;
pub use mercer_gram as gram;
#[cfg(feature = "io")]
pub use mercer_io as io;
pub use mercer_kernels as kernels;
pub use mercer_models as models;
pub use mercer_solvers as solvers;

/// What most programs need: `use mercer::prelude::*`.
pub mod prelude {
    pub use mercer_core::{Context, DMatrix, Pair, Samples, Scalar};
    pub use mercer_features::{
        AllSubsetsMap, AnovaMap, FeatureMap, LinearMap, MonomialMap, PolynomialMap, RandomFourier,
        RbfSeriesMap, SpectralDensity, SpectrumMap, SubsequenceMap, TensorSketch, TextMap,
        Vocabulary,
    };
    pub use mercer_formula::Formula;
    pub use mercer_gram::{Pairwise, Precomputed};
    pub use mercer_kernels::{
        AllSubsets, Anova, Chi2, Cosine, Kernel, Laplacian, Linear, Matern, PairwiseKernel,
        Periodic, Polynomial, RationalQuadratic, Rbf, RbfSeries, SeriesForm, Sigmoid, Spectrum,
        Subsequence,
    };
    pub use mercer_models::{
        ClassWeights, ConvexLoss, Descent, GaussianProcess, KernelLogistic, KernelPca, KernelRidge,
        Knn, Landmarks, Loss, Nystroem, OneClassSvm, Primal, Representer, Svc, Svr,
    };
}

/// Runs the Rust in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/svm.md")]
#[doc = include_str!("../docs/models.md")]
#[doc = include_str!("../docs/losses.md")]
#[doc = include_str!("../docs/tuning.md")]
struct Manual;
