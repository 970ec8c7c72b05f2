//! `mercer plot`.

use std::path::PathBuf;
use std::process::ExitCode;

use mercer::io::{Result, check_output, write_file};

use crate::options::{DataFile, ModelFile, Resources, is_dash};
use crate::{picture, print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer plot penguins.mercer penguins.csv -o penguins.svg

A classifier of two numbers shows its decision regions, and one of more a kernel-PCA view.
A regressor shows predicted against actual.";

/// Draw a model and some data, as SVG
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Where to write the picture; - is stdout
    #[arg(short, long, value_name = "FILE.svg")]
    output: PathBuf,

    #[command(flatten)]
    data: DataFile,

    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        check_output(&self.output, &[&self.model.path, &self.data.path])?;
        let (model, ctx) = (self.model.load()?, self.resources.context());
        let (scatter, notes) = picture::of_data(&model, self.data.open(&ctx)?.read_all()?, &ctx)?;
        let svg = scatter.svg()?;
        terminal::notes(&notes);
        match is_dash(&self.output) {
            true => print::text(&svg)?,
            false => write_file(&self.output, svg.as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
