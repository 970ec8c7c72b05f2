//! Files in, models out.
//!
//! ```
//! use mercer_io::Data;
//!
//! let data = Data::parse("Size;Kind\r\n1,5;small\r\n7,25;large\r\n")?;
//! assert_eq!(data.cell(1, data.column("kind")?), "large");
//! # Ok::<(), mercer_io::Error>(())
//! ```

mod cell;
mod columns;
mod error;
pub mod limits;
mod read;

pub use cell::date::DateOrder;
pub use cell::gaps::Gaps;
pub use cell::number::Decimal;
pub use columns::{
    Column, ColumnOptions, Dataset, Labels, Parser, Reading, Reason, Schema, Target, Task,
};
pub use error::{Error, Place, Result};
pub use read::{Data, Format, ReadOptions, Reader};
