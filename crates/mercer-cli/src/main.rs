//! The `mercer` command. It parses arguments and prints; the work is done by the library.
//!
//! ```text
//! mercer fit penguins.csv --target species --holdout 0.2 -o penguins.mercer
//! mercer predict penguins.mercer new.csv
//! ```

mod commands;
mod options;
mod picture;
mod print;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use mercer::io::Error;

use commands::Command;

const EXAMPLES: &str = "\
Examples:
  mercer fit penguins.csv --target species --holdout 0.2 -o penguins.mercer
  mercer predict penguins.mercer new.csv -o predictions.csv
  mercer evaluate penguins.mercer test.csv

Results go to stdout, and notes and errors to stderr. A file named - is stdin.
The exit status is 0 on success, 1 on failure and 2 on wrong usage.";

/// Kernel methods: fit a model to a table, then predict with it.
#[derive(Debug, Parser)]
#[command(name = "mercer", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    terminal::exit_on_interrupt();
    match command.run() {
        Ok(status) => status,
        // The reader, such as `head`, has all that it wants.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error);
            match error {
                Error::Usage(_) | Error::Core(mercer::Error::Parameter { .. }) => ExitCode::from(2),
                _ => ExitCode::FAILURE,
            }
        }
    }
}
