//! The subcommands, a file for each.

mod check;
mod completions;
mod convert;
mod evaluate;
mod features;
mod fit;
mod inspect;
mod plot;
mod predict;
mod verify;

use std::process::ExitCode;

use mercer::io::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Fit(Box<fit::Args>),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Inspect(inspect::Args),
    Verify(verify::Args),
    Plot(plot::Args),
    Convert(convert::Args),
    Check(check::Args),
    Features(features::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Fit(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Evaluate(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Plot(args) => args.run(),
            Self::Convert(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Features(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
