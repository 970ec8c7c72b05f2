//! What can go wrong between a file and a model.

use std::fmt;

/// A result that fails with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file, or a job on one, gave no answer. Messages name settings as the command line spells
/// them; the fields of this crate's options have the same names.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read or write a file.
    #[error("{file}: {cause}")]
    Io {
        /// The file.
        file: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Something in a data file cannot be used.
    #[error("{place}: {cause}")]
    Input {
        /// Where it is.
        place: Place,
        /// What is wrong with it.
        cause: String,
    },
    /// The bytes are not a whole model file of a version that this build reads.
    #[error("{0}")]
    ModelFile(String),
    /// The settings contradict each other or the model.
    #[error("{0}")]
    Usage(String),
    /// The numerical work failed.
    #[error(transparent)]
    Core(#[from] mercer_core::Error),
}

/// A file, and as much of a position in it as is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, or the row of a worksheet, counted from 1 with the header.
    pub line: Option<u64>,
    /// The column's name, or a LIBSVM feature's index.
    pub column: Option<String>,
}

impl Error {
    /// Names the file that an I/O error happened to.
    pub fn io(file: impl fmt::Display, cause: std::io::Error) -> Self {
        Self::Io { file: file.to_string(), cause }
    }
}

impl Place {
    /// A whole file.
    pub fn file(file: &str) -> Self {
        Self { file: file.into(), line: None, column: None }
    }

    /// The same place, narrowed to a line.
    #[must_use]
    pub fn line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// The same place, narrowed to a column.
    #[must_use]
    pub fn column(self, column: impl fmt::Display) -> Self {
        Self { column: Some(column.to_string()), ..self }
    }

    /// The error that `cause` is found here.
    pub fn error(self, cause: impl fmt::Display) -> Error {
        Error::Input { place: self, cause: cause.to_string() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        self.column.iter().try_for_each(|column| write!(f, ", column {}", quoted(column)))
    }
}

/// A user's text as a message shows it: in quotes, short, and with no control characters.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// The first few of `items`, quoted, and how many more there are.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| quoted(item.as_ref())).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
