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
mod sweep;
mod synthetic;
mod table;

use std::collections::BTreeMap;
use std::env;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use mercer::Context;
use serde::de::DeserializeOwned;

use crate::peers::Python;
use crate::row::Row;
use crate::run::{Measurement, Repeats, Run};
use crate::table::Table;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const REPEATS: Repeats = Repeats { seconds: 1.0, patience: 1.0, count: 25 };

/// Times mercer, prints one table, and fails if any answer is wrong.
#[derive(Parser)]
#[command(name = "cargo xtask bench", args_override_self = true)]
struct Options {
    /// Run only these rows. A name that is no row's selects every row that contains it
    names: Vec<String>,
    /// Run the sweep instead: every model, kernel, layout and size, through each interface. A name
    /// such as ridge/sparse selects the cases that have all of its parts
    #[arg(long, conflicts_with_all = ["data", "scaling", "no_verify", "memory"])]
    sweep: bool,
    /// The seed of synthetic data [default: 0, or a fresh one for the sweep]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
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

impl Options {
    fn context(&self) -> Context {
        Context::default()
            .with_threads(self.threads.unwrap_or(0))
            .with_memory(self.memory.unwrap_or(Context::DEFAULT_MEMORY))
    }

    fn load(&self, row: &Row) -> Result<data::Dataset> {
        row.source.load(self.data.as_deref(), self.seed.unwrap_or(0))
    }
}

fn main() -> ExitCode {
    bench(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn bench(options: &Options) -> Result<ExitCode> {
    if options.sweep {
        let fresh = || RandomState::new().hash_one(()) % 1_000_000;
        return sweep::sweep(options, options.seed.unwrap_or_else(fresh));
    }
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

    let mut python = options.peers.then(|| Python::start(options)).transpose()?;
    let mut table = Table::start(&chosen, options);
    for row in chosen {
        match measure_all(row, python.as_mut(), options) {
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
    python: Option<&mut Python>,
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
            python.race(job, options.load(row)?, folder.path(), REPEATS, &BTreeMap::new())?
        }
        _ => Vec::new(),
    };
    Ok((ours, peers))
}

fn measure_here(row: &Row, folder: &Path, options: &Options) -> Result<Measurement> {
    let data = options.load(row)?;
    let mut run = Run::start(options.context(), folder, REPEATS);
    run.verify = !options.no_verify;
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

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::null()).status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?}: {status}").into()) }
}

fn bytes(text: &str) -> std::result::Result<usize, String> {
    let scaled =
        |unit, shift: u32| text.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(1 << shift);
    scaled('M', 20).or(scaled('G', 30)).ok_or_else(|| "write a size such as 256M or 2G".into())
}
