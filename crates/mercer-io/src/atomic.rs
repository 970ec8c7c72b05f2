//! Writing a file so that it is either whole or untouched.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Lets `write` fill a temporary file beside `path`, and puts that in its place if all goes well.
/// A device or a pipe, which cannot be replaced, is written directly.
pub fn write_atomically<T>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let path = path.as_ref();
    let failed = |cause| Error::io(path.display(), cause);
    let fill = |file: &File| {
        let mut output = BufWriter::with_capacity(1 << 16, file);
        let value = write(&mut output)?;
        output.flush().map_err(failed).map(|()| value)
    };
    if is_stream(path) {
        return fill(&File::create(path).map_err(failed)?);
    }
    // Through a symbolic link, it is the file that is replaced and not the link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let draft = draft_for(&target).map_err(failed)?;
    let _listed = Listed::new(draft.path());
    let value = fill(draft.as_file())?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(target).map_err(|error| failed(error.error))?;
    Ok(value)
}

/// Writes `bytes` with [`write_atomically`].
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    write_atomically(path, |file| file.write_all(bytes).map_err(|e| Error::io(path.display(), e)))
}

/// Fails now if writing `path` would later, or if it is one of the `inputs` of the same job.
pub fn check_output(path: impl AsRef<Path>, inputs: &[&Path]) -> Result<()> {
    let path = path.as_ref();
    if is_stream(path) {
        return Ok(());
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        return Err(Error::Usage(format!("{} is both an input and the output", path.display())));
    }
    draft_for(&target).map(drop).map_err(|cause| Error::io(path.display(), cause))
}

/// Removes the temporary files of writes that are under way. It is for a process that is about to
/// exit on a signal, without unwinding.
pub fn discard_drafts() {
    // One that has just been put in place is no longer there to remove.
    drafts().drain(..).for_each(|draft| drop(fs::remove_file(draft)));
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a path among the [`drafts`] until it is dropped.
struct Listed(PathBuf);

impl Listed {
    fn new(path: &Path) -> Self {
        drafts().push(path.into());
        Self(path.into())
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        drafts().retain(|draft| *draft != self.0);
    }
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn draft_for(target: &Path) -> io::Result<NamedTempFile> {
    let old = fs::metadata(target).ok();
    match &old {
        Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        _ => {}
    }
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Opened here so that it gets the usual permissions, and errors leave out its random name.
    let draft =
        tempfile::Builder::new().prefix(".mercer-").make_in(folder, |at| File::create_new(at))?;
    old.map(|old| draft.as_file().set_permissions(old.permissions())).transpose()?;
    Ok(draft)
}
