//! The solvers against plain references.
#![cfg(test)]

mod dense;
mod risk;
mod svm;
