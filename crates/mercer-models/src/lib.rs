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

#[macro_use]
mod macros;

mod class_weights;
mod expansion;
mod explain;
pub mod folds;
mod frame;
mod gaussian;
pub mod input;
mod landmarks;
mod logistic;
mod neighbours;
mod nystroem;
mod pca;
mod penalised;
mod recall;
mod ridge;
mod risk;
mod scaling;
pub mod selection;
mod statistics;
pub mod svm;
mod top_score;
mod verify;
pub mod votes;

pub use class_weights::ClassWeights;
pub use expansion::{Coefficients, Expansion};
pub use explain::{Contribution, Explanation};
pub use gaussian::{GaussianProcess, GpModel, GpPrediction, GpPrior};
pub use input::Label;
pub use landmarks::Landmarks;
pub use logistic::KernelLogistic;
pub use mercer_gram::{Basis, Domain, Indices, Vectors, threads};
pub use mercer_solvers::descent::Descent;
pub use mercer_solvers::landmark::Moments;
pub use mercer_solvers::{ConvexLoss, Loss};
pub use neighbours::{Knn, KnnClassifier, KnnModel, Neighbour, NeighbourRule, Neighbourhood};
pub use nystroem::{Nystroem, NystroemMap};
pub use pca::{KernelPca, PcaModel};
pub use ridge::{KernelRidge, RidgeAccumulator, RidgeMethod, RidgeModel, RidgePath, Targets};
pub use risk::{
    LinearFunction, Primal, PrimalClassifier, PrimalModel, Representer, RepresenterClassifier,
    RepresenterModel,
};
pub use scaling::{Affine, Scaler, Scaling};
pub use statistics::{RunningSummary, Summary, default_gamma, pooled_gamma};
pub use svm::{OneClassModel, OneClassSvm, Svc, SvcModel, Svr, SvrModel};
pub use top_score::{LogOdds, LogisticModel, RidgeClassifier, Signs, TopScoreModel};
pub use verify::Verification;
