//! The models, through their public interface.
#![cfg(test)]

mod least_squares;
