//! From a file as people save it to a model, and from a model to a file.
//!
//! - A [`Reader`] gives the rows of a table, a workbook or a LIBSVM file as [`Data`].
//! - A [`Schema`] types the columns into a [`Dataset`], and a [`Preprocessor`] turns that into
//!   scaled features.
//! - A [`Pipeline`] is a preprocessor and a model of any of the [`kinds`]. It does all of the above
//!   in one call, and is what a model [`file`](mod@file) holds.
//!
//! ```
//! use mercer_core::Context;
//! use mercer_io::kinds::{Predicted, Wanted};
//! use mercer_io::{Data, FitOptions, Pipeline};
//!
//! let table = "size;colour;fruit\n1,5;red;cherry\n2;Red;cherry\n7,5;green;apple\nNA;green;apple";
//! let ctx = Context::default();
//! let fit = Pipeline::fit(Data::parse(table)?, &FitOptions::target("fruit"), &ctx)?;
//!
//! let model = Pipeline::from_bytes(&fit.pipeline.to_bytes()?)?;
//! let outputs = model.predict(&Data::parse("Colour,Size\nRED,1.8")?, Wanted::default(), &ctx)?;
//! assert_eq!(*model.classes(), ["apple", "cherry"]);
//! assert_eq!(outputs.predicted, Predicted::Classes(vec![1]));
//! # Ok::<(), mercer_io::Error>(())
//! ```

mod atomic;
mod cell;
mod columns;
mod encode;
mod error;
pub mod file;
pub mod kinds;
pub mod libsvm;
pub mod limits;
mod pipeline;
mod read;
mod tuning;

pub use atomic::{check_output, discard_drafts, write_atomically, write_file};
pub use cell::date::DateOrder;
pub use cell::gaps::Gaps;
pub use cell::number::Decimal;
pub use columns::{
    Column, ColumnOptions, Dataset, Goal, Labels, Parser, Reading, Reason, Schema, Target, Task,
};
pub use encode::{Encoder, Examples, Preprocessor, Surprises, TargetCoding, Treatment};
pub use error::{Error, Place, Result};
pub use pipeline::{
    ClassScores, Confusion, Evaluation, Facts, Fit, FitOptions, Metrics, Origin, Pipeline,
    PredictOptions, Screen, verification_facts,
};
pub use read::{Data, Format, ReadOptions, Reader, Rereadable};
pub use tuning::{FoldCount, Grid, Scores, Trial, Tuned, Validation, tune};
