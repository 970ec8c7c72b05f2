//! The vector functions and the threads. `mercer-gram` tests the tiles.
#![cfg(test)]

mod elementary;
mod threads;
