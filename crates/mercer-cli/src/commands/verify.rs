//! `mercer verify`.

use std::process::ExitCode;

use mercer::io::{Result, verification_facts};

use crate::options::{DataFile, ModelFile, Resources};
use crate::print;

const EXAMPLES: &str = "\
Examples:
  mercer verify penguins.mercer penguins.csv

The exit status is 1 if the model is not optimal for the data.";

/// Recompute a model's optimality certificate from its training data
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    data: DataFile,

    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ctx = self.resources.context();
        let verdict = self.model.load()?.verify(self.data.open(&ctx)?.read_all()?, &ctx)?;
        match self.json {
            true => print::json(verification_facts(&verdict))?,
            false => print::text(&print::facts(&verification_facts(&verdict), &[]))?,
        }
        Ok(if verdict.optimal { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
