//! `mercer predict`.

use std::io::{IsTerminal, Write, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use mercer::io::kinds::Wanted;
use mercer::io::{PredictOptions, Result, check_output, write_atomically};

use crate::options::{DataFile, ModelFile, Resources, finite, is_dash};
use crate::{print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer predict penguins.mercer new.csv
  mercer predict penguins.mercer new.csv --keep id --scores -o predictions.csv
  mercer predict penguins.mercer new.csv --explain 3
  zcat huge.csv.gz | mercer predict penguins.mercer - | head";

/// Write a CSV row of predictions for each row of a file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Where to write the predictions [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Add a classifier's scores
    #[arg(long)]
    scores: bool,

    /// Add each class's probability
    #[arg(long)]
    proba: bool,

    /// Add the ends of an interval with this coverage, such as 0.95
    #[arg(long, value_name = "LEVEL", value_parser = finite)]
    interval: Option<f64>,

    /// Add the K training rows that add most to each prediction, counted from 0
    #[arg(long, value_name = "K")]
    explain: Option<NonZeroUsize>,

    /// Copy a column of the input (repeatable)
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,

    #[command(flatten)]
    data: DataFile,

    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_ref().filter(|path| !is_dash(path));
        file.map(|path| check_output(path, &[&self.model.path, &self.data.path])).transpose()?;
        let wanted = Wanted {
            scores: self.scores,
            probabilities: self.proba,
            interval: self.interval,
            explain: self.explain.map(usize::from),
        };
        let options = PredictOptions { wanted, keep: self.keep };

        // A bar would be drawn through rows that are going to the same terminal.
        let ctx = self.resources.context();
        let ctx = if file.is_none() && stdout().is_terminal() { ctx.quiet() } else { ctx };
        let (model, reader) = (self.model.load()?, self.data.open(&ctx)?);
        let write = |name: &str, output: &mut dyn Write| {
            model.write_predictions(reader, &options, (name, output), &ctx)
        };
        let notes = match file {
            Some(path) => write_atomically(path, |output| write(&path.to_string_lossy(), output))?,
            None => write(print::STDOUT, &mut stdout().lock())?,
        };
        terminal::clear();
        terminal::notes(&notes);
        Ok(())
    }
}
