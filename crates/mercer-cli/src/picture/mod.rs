//! Pictures of models: [`views`] decides what they show, and the other modules draw it.

mod canvas;
mod heat;
mod scatter;
mod views;

pub use heat::of_tuning;
pub use views::of_data;
