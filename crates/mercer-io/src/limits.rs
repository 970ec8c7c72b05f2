//! The largest inputs that are read. Anything past them is refused with an error.

/// Bytes in one line, or in one record whose quoted cells span lines.
pub const LINE_BYTES: usize = 64 << 20;

/// Columns in a table.
pub const COLUMNS: usize = 1_000_000;

/// The largest feature index in a LIBSVM file.
pub const FEATURE_INDEX: u32 = u32::MAX - 1;

/// Classes in a target. One-against-one training solves a problem for each pair of them.
pub const CLASSES: usize = mercer_models::input::MAX_CLASSES;

/// Folds in cross-validation, and so rows when one is left out at a time.
pub const FOLDS: usize = 10_000;

/// How many times its own size a compressed file may unpack to, beyond [`FREE_UNPACKED_BYTES`].
pub const COMPRESSION_RATIO: u64 = 500;

/// What a compressed file may unpack to whatever its size.
pub const FREE_UNPACKED_BYTES: u64 = 64 << 20;

/// Bytes in a workbook, packed or unpacked. Unlike text, it is held whole in memory.
pub const WORKBOOK_BYTES: u64 = 4 << 30;

/// Rows in a worksheet, which is Excel's own limit.
pub const SHEET_ROWS: u64 = 1 << 20;
