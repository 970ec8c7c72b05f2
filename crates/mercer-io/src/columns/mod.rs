//! From text cells to the numbers that a model is fitted to.
//!
//! A [`Schema`] says how each column is read, and is inferred once from the whole file. Reading
//! gives a [`Dataset`]. An [`Encoder`](crate::Encoder) holds everything that is learnt from the values, so it is
//! fitted to the training rows alone, and again inside each fold.

mod dataset;
mod infer;
mod labels;
mod names;
mod numbers;
mod parser;
mod schema;

pub use dataset::{Dataset, Target};
pub(crate) use dataset::{Features, Values, drop_totals};
pub use labels::Labels;
pub use parser::Parser;
pub use schema::{Column, ColumnOptions, Goal, Reading, Reason, Schema, Task};
