//! The `mercer` binary, run as a user runs it.
#![cfg(test)]

mod check;
#[cfg(unix)]
mod conduct;
mod convert;
mod explain;
mod hard_cases;
mod harness;
mod least_squares;
#[cfg(feature = "libsvm-tools")]
mod libsvm_tools;
mod losses;
#[cfg(unix)]
mod manual;
mod neighbours;
mod plot;
mod saved_models;
mod tuning;
