//! Vector loops chosen at run time, and the threads and stored matrices that mercer's crates share.
//!
//! Data is handled in [`Line`]s of 64 numbers. [`tile`] computes statistics of many pairs of points
//! into lines, and a [`Program`] turns those into kernel values while they are still in cache.
//!
//! ```
//! let mut values = [0.0, 1.0, f64::NEG_INFINITY];
//! mercer_simd::exp(&mut values);
//! assert!((values[1] - std::f64::consts::E).abs() < 1e-15);
//! assert_eq!((values[0], values[2]), (1.0, 0.0));
//! ```

mod elementary;
mod level;
mod line;
mod mirror;
mod product;
mod program;
mod slices;
mod stored;
pub mod threads;
pub mod tile;
pub mod whole;

pub use level::{Level, level, levels, multiversion};
pub use line::{LANES, Line, Real, Vector, aligned};
pub use mirror::{STRIP, add_mirrored};
pub use product::product;
pub use program::{Program, Source, Tiles};
pub use slices::{add_rows, add_scaled, apply, cos, dot, exp, sin, sq_dist};
pub use stored::{Stored, all_values, is_spare};
pub use {faer, fearless_simd};
