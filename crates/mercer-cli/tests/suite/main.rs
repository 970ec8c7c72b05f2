//! The `mercer` binary, run as a user runs it.
#![cfg(test)]

mod hard_cases;
mod harness;
