//! `cargo xtask bench`: times mercer and its peers on the same arrays, and checks the answers.
//!
//! To add a row, see [`rows`].

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

mod data;
mod libsvm;
mod peers;
mod public;
mod row;
mod rows;
mod run;
mod score;
mod synthetic;
mod table;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use mercer::Context;
use serde::de::DeserializeOwned;

use crate::peers::Python;
use crate::row::Row;
use crate::run::{Measurement, Run};
use crate::table::Table;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Times mercer, prints one table, and fails if any answer is wrong.
#[derive(Parser)]
#[command(name = "cargo xtask bench", args_override_self = true)]
struct Options {
    /// Run only these rows. A name that is no row's selects every row that contains it
    names: Vec<String>,
    /// Add the rows on public data, read from this folder
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Time the peers too, from a Python environment made under target/
    #[arg(long)]
    peers: bool,
    /// Time mercer's Python package beside the peers
    #[arg(long, requires = "peers")]
    python: bool,
    /// Do not recompute each SVM's violation from the data, which can outlast its fit
    #[arg(long)]
    no_verify: bool,
    /// Run each row again on one thread: show the speed-up, and require the same bits
    #[arg(long)]
    scaling: bool,
    /// Threads for mercer, and cores for the peers [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// mercer's memory budget, such as 256M
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<usize>,
    /// List the rows and stop
    #[arg(long)]
    list: bool,
    /// Measure this row in this process, so that the peak memory is its own
    #[arg(long, hide = true, num_args = 2, value_names = ["ROW", "FOLDER"])]
    measure: Vec<String>,
}

fn main() -> ExitCode {
    bench(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn bench(options: &Options) -> Result<ExitCode> {
    let all = rows::all();
    if let [name, folder] = &options.measure[..] {
        let row = all.iter().find(|row| row.name == *name).ok_or("no such row")?;
        println!("{}", serde_json::to_string(&measure_here(row, folder.as_ref(), options)?)?);
        return Ok(ExitCode::SUCCESS);
    }
    let chosen = choose(&all, options)?;
    if options.list {
        chosen.iter().for_each(|row| println!("{}", row.name));
        return Ok(ExitCode::SUCCESS);
    }

    let python = options.peers.then(|| Python::prepare(options.python)).transpose()?;
    let mut table = Table::start(&chosen, options);
    for row in chosen {
        match measure_all(row, python.as_ref(), options) {
            Ok((ours, peers)) => table.add(row, &ours, &peers),
            Err(error) => table.add_failure(row, &error.to_string()),
        }
    }
    Ok(table.finish())
}

fn choose<'a>(all: &'a [Row], options: &Options) -> Result<Vec<&'a Row>> {
    let selects = |name: &str, row: &Row| {
        let is_exact = all.iter().any(|row| row.name == name);
        let has_data = options.data.is_some() || options.list || !row.source.is_public();
        has_data && if is_exact { row.name == name } else { row.name.contains(name) }
    };
    let names = if options.names.is_empty() { &[String::new()] } else { &options.names[..] };
    if let Some(name) = names.iter().find(|name| !all.iter().any(|row| selects(name, row))) {
        return Err(format!("no row matches {name}; see --list, or add --data").into());
    }
    Ok(all.iter().filter(|row| names.iter().any(|name| selects(name, row))).collect())
}

fn measure_all(
    row: &Row,
    python: Option<&Python>,
    options: &Options,
) -> Result<(Measurement, Vec<peers::Peer>)> {
    let folder = tempfile::tempdir()?;
    let measure_apart = |extra: &[&str]| -> Result<Measurement> {
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).args(extra);
        json_from(command.args(["--measure", &row.name]).arg(folder.path()))
    };
    let mut ours = measure_apart(&[])?;
    if options.scaling {
        ours.compare_with_one_thread(&measure_apart(&["--threads", "1", "--no-verify"])?);
    }
    let peers = match (python, &row.job) {
        (Some(python), Some(job)) => {
            let data = row.source.load(options.data.as_deref())?;
            python.race(job, data, folder.path(), options)?
        }
        _ => Vec::new(),
    };
    Ok((ours, peers))
}

fn measure_here(row: &Row, folder: &Path, options: &Options) -> Result<Measurement> {
    let data = row.source.load(options.data.as_deref())?;
    let context = Context::default()
        .with_threads(options.threads.unwrap_or(0))
        .with_memory(options.memory.unwrap_or(Context::DEFAULT_MEMORY));
    let mut run = Run::start(context, folder, !options.no_verify);
    run.for_libsvm = options.peers && row.headline;
    run.data = options.data.as_deref().unwrap_or(run.data);
    (row.work)(&mut run, &data)?;
    Ok(run.finish())
}

/// What `command` prints, as JSON. Its complaints go straight to the user.
fn json_from<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(output.status.to_string().into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn bytes(text: &str) -> std::result::Result<usize, String> {
    let scaled =
        |unit, shift: u32| text.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(1 << shift);
    scaled('M', 20).or(scaled('G', 30)).ok_or_else(|| "write a size such as 256M or 2G".into())
}
