//! Choosing settings by cross-validation, and prediction intervals from what it held out.
//!
//! ```
//! use mercer_kernels::Rbf;
//! use mercer_models::Svc;
//! use mercer_models::selection::{Axis, Folds, Search};
//!
//! let x: Vec<[f64; 1]> = (0..40).map(|i| [f64::from(i) / 10.0]).collect();
//! let inside: Vec<bool> = x.iter().map(|[x]| (1.0..3.0).contains(x)).collect();
//! let tuning = Search::new(Folds::stratified(&inside, 5, 0)?)
//!     .kernel_axis(Axis::given("gamma", [0.001, 1.0]))
//!     .axis(Axis::around("C", 10.0, 10.0, 1))
//!     .fit(&x, &inside, |at| Rbf::with_gamma(at[0]), |kernel, at| Svc::new(kernel).c(at[0]))?;
//! assert_eq!(tuning.best[0], 1.0);
//! assert!(tuning.score >= 0.9);
//! # Ok::<(), mercer_core::Error>(())
//! ```

mod axis;
mod conformal;
mod grid;
mod learner;
mod metric;
mod rungs;
mod search;
mod shared;
mod stage;

use mercer_core::{Context, Result, require};
use mercer_gram::threads;

pub use self::axis::Axis;
pub use self::conformal::Conformal;
pub use self::learner::Learner;
pub use self::metric::Metric;
pub use self::rungs::Halving;
pub use self::search::{Experiment, Misses, Search, Trial, Tuning};
pub use self::shared::{Shared, SharedBasis, SharedKernel, SharedRows};
pub use crate::folds::{Folds, Split};

/// Each row's prediction by a model that did not see it. `predict` fits to a split's training rows
/// and gives a prediction for each of its test rows.
pub fn cross_predict<P: Send>(
    folds: &Folds,
    context: &Context,
    predict: impl Fn(&Split) -> Result<Vec<P>> + Sync,
) -> Result<Vec<P>> {
    let predicted = threads::map(context, usize::MAX, 0..folds.count(), |fold| {
        let split = folds.split(fold);
        let predictions = predict(&split)?;
        require::one_per_row("predictions", predictions.len(), split.test.len())?;
        Ok(predictions.into_iter())
    });
    let mut predicted = predicted?;
    Ok(folds.of_rows().iter().filter_map(|&fold| predicted[fold].next()).collect())
}
