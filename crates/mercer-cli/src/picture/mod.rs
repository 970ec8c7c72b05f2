//! Pictures of models: [`views`] decides what they show, and the other modules draw it.

mod canvas;
mod scatter;
mod views;

pub use views::of_data;
