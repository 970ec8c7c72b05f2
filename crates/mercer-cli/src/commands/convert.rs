//! `mercer convert`.

use std::path::{Path, PathBuf};

use mercer::io::{Error, Result, check_output, file, libsvm, write_atomically, write_file};

use crate::options::{ModelFile, is_dash, open};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  mercer convert heart.mercer heart.model --to libsvm
  svm-scale -r heart.model.range test.svm > scaled.svm
  svm-predict scaled.svm heart.model out.txt

  mercer convert heart.model heart.mercer --to mercer --range heart.range";

/// Convert an SVM to or from LIBSVM's model format
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model to read
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The model to write
    #[arg(value_name = "OUT")]
    output: PathBuf,

    /// The format of OUT
    #[arg(long, value_name = "FORMAT")]
    to: Format,

    /// The range file of svm-scale: read with --to mercer, written with --to libsvm [default: OUT.range]
    #[arg(long, value_name = "FILE")]
    range: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Libsvm,
    Mercer,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if is_dash(&self.output) {
            return Err(Error::Usage("OUT must name a file".into()));
        }
        check_output(&self.output, &[&self.input, self.range.as_ref().unwrap_or(&self.input)])?;
        terminal::notes(&match self.to {
            Format::Libsvm => self.export()?,
            Format::Mercer => self.import()?,
        });
        Ok(())
    }

    fn export(self) -> Result<Vec<String>> {
        let path = self.range.unwrap_or_else(|| self.output.with_added_extension("range"));
        if std::path::absolute(&path).ok() == std::path::absolute(&self.output).ok() {
            return Err(Error::Usage("--range and OUT are the same file".into()));
        }
        let libsvm::Exported { model, range, mut notes } =
            libsvm::export(&ModelFile { path: self.input.clone() }.load()?)?;
        // Nested, so that a model is not put in place without its range file.
        write_atomically(&self.output, |output| {
            output.write_all(model.as_bytes()).map_err(|e| Error::io(self.output.display(), e))?;
            let Some(range) = range else { return Ok(()) };
            check_output(&path, &[&self.input])?;
            notes.push(format!("scale its data with: svm-scale -r {}", path.display()));
            write_file(&path, range.as_bytes())
        })?;
        Ok(notes)
    }

    fn import(self) -> Result<Vec<String>> {
        let (model, range) = (read(&self.input)?, self.range.as_deref().map(read).transpose()?);
        let range = range.as_ref().map(|(name, text)| (name.as_str(), text.as_str()));
        let (pipeline, notes) = libsvm::import((&model.0, &model.1), range)?;
        pipeline.save(&self.output).map(|()| notes)
    }
}

/// A file's name and text.
fn read(path: &Path) -> Result<(String, String)> {
    let ((name, mut input), mut bytes) = (open(path)?, Vec::new());
    input.read_to_end(&mut bytes).map_err(|cause| Error::io(&name, cause))?;
    if file::is_model_file(&bytes) {
        return Err(Error::Usage(format!("{name} is a mercer model already; use --to libsvm")));
    }
    Ok((name, String::from_utf8_lossy(&bytes).into_owned()))
}
