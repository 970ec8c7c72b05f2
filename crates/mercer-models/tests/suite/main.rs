//! The models, through their public interface.
#![cfg(test)]

mod domains;
mod explain;
mod far_out;
mod least_squares;
mod neighbours;
mod risk;
mod selection;
mod svm;
mod verify;
