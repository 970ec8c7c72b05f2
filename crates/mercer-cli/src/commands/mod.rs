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
    /// Only a verdict has a status of its own.
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Fit(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Evaluate(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Verify(args) => return args.run(),
            Self::Plot(args) => args.run(),
            Self::Convert(args) => args.run(),
            Self::Check(args) => return args.run(),
            Self::Features(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
