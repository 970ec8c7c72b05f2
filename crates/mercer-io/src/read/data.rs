//! Rows as a file gave them.

use std::collections::HashMap;
use std::sync::Arc;

use mercer_core::{Context, Samples};

use super::delimited::DELIMITERS;
use super::libsvm::SparseRows;
use super::records::Records;
use super::{Format, ReadOptions, Reader, too_large};
use crate::cell::{number, words};
use crate::error::{listed, quoted};
use crate::{Place, Result};

/// A file's rows, or a run of them: named columns of text.
///
/// A LIBSVM file has the one column `label`, and its features in [`sparse`](Self::sparse).
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) heading: Arc<Heading>,
    pub(crate) records: Records,
    pub(crate) sparse: Option<Samples<'static>>,
}

/// What all the rows of a file share.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub file: String,
    pub format: Format,
    pub delimiter: Option<u8>,
    pub names: Vec<String>,
    pub options: ReadOptions,
    pub notes: Vec<String>,
    /// The reader's threads, which also turn the cells into numbers.
    pub ctx: Context,
}

impl Heading {
    /// Roughly the memory for so many rows and sparse entries as numbers, and again as features.
    pub fn bytes_to_encode(&self, rows: usize, entries: usize) -> usize {
        rows.saturating_mul(16 * self.names.len()).saturating_add(36 * entries)
    }
}

impl Data {
    /// Reads a whole file with the default options. [`Reader`] offers the others.
    pub fn read(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Reader::open(path, &ReadOptions::default(), &Context::default())?.read_all()
    }

    /// Reads a table or LIBSVM rows from memory with the default options.
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let input = std::io::Cursor::new(bytes.into());
        Reader::new("data", input, &ReadOptions::default(), &Context::default())?.read_all()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The kind of file that the rows came from.
    pub fn format(&self) -> Format {
        self.heading.format
    }

    /// The columns' names. One that the header leaves blank is empty.
    pub fn names(&self) -> &[String] {
        &self.heading.names
    }

    /// The position of the column called `name`, whatever its letter case and spacing.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.columns(&[name]).map(|found| found[0])
    }

    /// The positions of several columns; see [`column`](Self::column).
    pub fn columns(&self, names: &[&str]) -> Result<Vec<usize>> {
        let exact: HashMap<&str, usize> =
            self.names().iter().map(String::as_str).zip(0..).collect();
        if let Some(all) = names.iter().map(|name| exact.get(name).copied()).collect() {
            return Ok(all);
        }
        // `x` and `X` can be two columns, so one that is asked for by its own name is taken.
        let mut taken = vec![false; self.names().len()];
        names.iter().filter_map(|name| exact.get(name)).for_each(|&column| taken[column] = true);
        let mut loose: HashMap<String, Vec<usize>> = HashMap::new();
        for (column, name) in self.names().iter().enumerate().filter(|&(k, _)| !taken[k]) {
            loose.entry(words::name_key(name)).or_default().push(column);
        }
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for &name in names {
            match exact.get(name) {
                Some(&column) => found.push(column),
                None => match loose.get(&words::name_key(name)).map(Vec::as_slice) {
                    Some(&[column]) => found.push(column),
                    _ => absent.push(name),
                },
            }
        }
        if absent.is_empty() { Ok(found) } else { Err(self.lacks(&absent)) }
    }

    /// The text of a cell, without the spaces around it. `row` must be below [`len`](Self::len).
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.records.get(row).cell(column)
    }

    /// The cells of a column, from the top.
    pub fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.records.iter().map(move |record| record.cell(column))
    }

    /// The features of a LIBSVM file, with each index as its column.
    pub fn sparse(&self) -> Option<&Samples<'static>> {
        self.sparse.as_ref()
    }

    /// What the reader decided that the user should know.
    pub fn notes(&self) -> &[String] {
        &self.heading.notes
    }

    /// The file, for an error about all of it.
    pub fn file(&self) -> Place {
        Place::file(&self.heading.file)
    }

    /// A cell, for an error about it.
    pub fn place(&self, row: usize, column: usize) -> Place {
        self.file().line(self.records.get(row).line).column(&self.names()[column])
    }

    /// A copy of these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        self.gather(rows.iter().map(|&row| (self, row)))
    }

    /// A copy of rows picked from any chunks of the same file as this one.
    pub fn gather<'a>(&self, rows: impl IntoIterator<Item = (&'a Self, usize)>) -> Result<Self> {
        let (mut records, mut sparse) = (Records::default(), SparseRows::default());
        let mut buffer = mercer_core::RowBuffer::default();
        for (chunk, row) in rows {
            let record = chunk.records.get(row);
            records.push(record.line, record.padded_cells()).map_err(|_| too_large(self.file()))?;
            if let Some(features) = &chunk.sparse {
                sparse.push_copy(features.row(row, &mut buffer));
            }
        }
        let sparse = self.sparse.as_ref().map(|_| sparse.into_samples()).transpose()?;
        Ok(Self { heading: self.heading.clone(), records, sparse })
    }

    /// Roughly the memory that a fit holds for these rows: as text, typed and encoded.
    pub(crate) fn bytes_to_fit(&self) -> usize {
        let entries = self.sparse.as_ref().map_or(0, Samples::stored);
        self.records.bytes() + self.heading.bytes_to_encode(self.len(), entries)
    }

    /// Whether a table's row has nothing in it. It gets a prediction, but teaches nothing.
    pub(crate) fn is_empty_row(&self, row: usize) -> bool {
        self.format() != Format::Libsvm && self.records.get(row).is_empty()
    }

    /// The position of the column that an option names, if it is given.
    pub(crate) fn column_of(&self, option: &Option<String>) -> Result<Option<usize>> {
        option.as_deref().map(|name| self.column(name)).transpose()
    }

    /// Keeps only these rows, without copying their text.
    pub(crate) fn keep(&mut self, rows: &[usize]) {
        self.records.keep(rows.iter().copied());
        self.sparse = self.sparse.as_ref().map(|features| features.select(rows));
    }

    fn lacks(&self, absent: &[&str]) -> crate::Error {
        let wanted = match absent {
            [name] => format!("no column is named {}", quoted(name)),
            _ => format!("no columns are named {}", listed(absent, 10)),
        };
        let found = listed(self.names().iter().filter(|name| !name.is_empty()), 20);
        if self.format() == Format::Libsvm {
            let cause = format!("{wanted}: a LIBSVM file has only its \"label\" and indices");
            return self.file().error(cause);
        }
        let any = |test: fn(&str) -> bool| self.names().iter().any(|name| test(name));
        let hint = if any(|name| name.bytes().any(|byte| DELIMITERS.contains(&byte))) {
            " (if that is split wrongly, give --delimiter)"
        } else if any(|name| number::plain(name).is_some()) && !self.heading.options.no_header {
            " (if that is a title or data, give --skip or --no-header)"
        } else {
            ""
        };
        let cause = format!("{wanted}; the header has {found}{hint}");
        self.file().error([&[cause], self.notes()].concat().join("; "))
    }
}
