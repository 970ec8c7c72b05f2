//! What the text of one cell means.

pub(crate) mod date;
pub(crate) mod gaps;
pub(crate) mod number;
pub(crate) mod words;
