//! What holds across the crates.
#![cfg(test)]
#![cfg(feature = "io")]

mod invariants;
