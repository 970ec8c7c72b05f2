//! Data that can be read more than once.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use mercer_core::Context;

use super::{ReadOptions, Reader};
use crate::{Error, Result};

/// A data file that can be read from its start again and again, one [`Reader`] at a time.
#[derive(Debug)]
pub struct Rereadable {
    name: String,
    file: File,
    options: ReadOptions,
}

impl Rereadable {
    /// Opens a file. A pipe is first copied, as by [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|cause| Error::io(&name, cause))?;
        match file.metadata().is_ok_and(|file| file.is_file()) {
            true => Ok(Self { name, file, options: options.clone() }),
            false => Self::new(&name, file, options),
        }
    }

    /// Copies a stream to a nameless temporary file. `name` stands for it in messages.
    pub fn new(name: &str, mut input: impl Read, options: &ReadOptions) -> Result<Self> {
        let copied = tempfile::tempfile()
            .and_then(|mut file| io::copy(&mut input, &mut file).map(|_| file))
            .map_err(|cause| Error::io(format_args!("a temporary copy of {name}"), cause));
        Ok(Self { name: name.into(), file: copied?, options: options.clone() })
    }

    /// Starts from the top. Any earlier reader is of no more use.
    pub fn reader(&self, ctx: &Context) -> Result<Reader> {
        let failed = |cause| Error::io(&self.name, cause);
        let mut file = self.file.try_clone().map_err(failed)?;
        let size = Some(file.metadata().map_err(failed)?.len());
        file.rewind().map_err(failed)?;
        Ok(Reader { size, ..Reader::new(&self.name, file, &self.options, ctx)? })
    }
}
