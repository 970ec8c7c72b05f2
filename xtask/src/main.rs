//! `cargo xtask`: the project's own tasks.

#![expect(clippy::print_stderr, reason = "this is a program")]

mod tidy;

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
usage: cargo xtask tidy     check the house rules
       cargo xtask bench    time mercer; --help lists the options";

fn main() -> Result<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    match arguments.next().as_deref().and_then(|task| task.to_str()) {
        Some("tidy") => {
            let faults = tidy::faults()?;
            faults.iter().for_each(|fault| eprintln!("{fault}"));
            Ok(ExitCode::from(u8::from(!faults.is_empty())))
        }
        Some("bench") => bench(arguments),
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    }
}

/// Builds and runs the benchmark, a program of its own that links all of mercer.
fn bench(arguments: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let status = Command::new(env!("CARGO"))
        .args("run --release --package xtask --features bench --bin bench --".split(' '))
        .args(arguments)
        .status()?;
    Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
}
