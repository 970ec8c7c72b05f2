//! Formulas mean what they say, print as they parse, and fail at the right spot.
#![cfg(test)]

mod errors;
mod kernels;
