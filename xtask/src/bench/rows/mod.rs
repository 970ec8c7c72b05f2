//! The rows, a module to a subject. This is a whole row:
//!
//! ```text
//! Row::new("ridge", public::housing().first(12_000), |run, Dataset { train, test }| {
//!     let ridge = KernelRidge::new(Rbf::with_gamma(0.5)?).lambda(0.1).context(run.context.clone());
//!     let model = run.time("fit", || ridge.fit(&train.x, &train.y))?;
//!     let predicted = run.time("predict", || model.predict(&test.x))?;
//!     run.score(Score::rmse(&predicted, &test.y));
//!     Ok(())
//! })
//! .peers("supervised(KernelRidge(alpha=0.1, kernel='rbf', gamma=0.5))")
//! ```
//!
//! A peer's job that does not fit on a line is a function in `xtask/peers/jobs.py`.

mod checker;
mod features;
mod gram;
mod least_squares;
mod machine;
mod neighbours;
mod reading;
mod representer;
mod svm;
mod tuning;

use crate::row::Row;

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(machine::rows());
    rows.extend(svm::rows());
    rows.extend(tuning::rows());
    rows.extend(gram::rows());
    rows.extend(least_squares::rows());
    rows.extend(reading::rows());
    rows.extend(features::rows());
    rows.extend(neighbours::rows());
    rows.extend(representer::rows());
    rows.extend(checker::rows());
    rows
}
