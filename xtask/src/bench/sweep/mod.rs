//! `--sweep`: every model × kernel × layout × size, through Rust, the command and Python.

mod case;
mod command;
mod models;
mod table;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use self::case::Case;
use self::command::Mercer;
use self::table::{Table, Timings};
use crate::peers::Python;
use crate::run::{Repeats, Run};
use crate::{Options, Result};

/// With hundreds of cases, each gets less time than a row does.
const REPEATS: Repeats = Repeats { seconds: 0.05, patience: 0.3, count: 25 };

/// scikit-learn is cut off once it has taken this many times as long as the command, and a second.
const BEATEN: f64 = 3.0;

pub fn sweep(options: &Options, seed: u64) -> Result<ExitCode> {
    let mut cases = Case::all();
    cases.retain(|case| options.names.is_empty() || options.names.iter().any(|it| case.is(it)));
    if cases.is_empty() {
        return Err("no case matches; see --sweep --list".into());
    }
    if options.list {
        cases.iter().for_each(|case| println!("{case}"));
        return Ok(ExitCode::SUCCESS);
    }

    let mercer = Mercer::build()?;
    let mut python = options.peers.then(|| Python::start(options)).transpose()?;
    let start_up = options.peers.then(Python::start_up_seconds).transpose()?;
    let mut table = Table::start(seed, start_up);
    for case in cases {
        let folder = tempfile::tempdir()?;
        match measure(&case, seed, &mercer, python.as_mut(), folder.path(), options) {
            Ok(timings) => table.add(&case, &timings),
            Err(error) => table.add_failure(&case, &error.to_string()),
        }
    }
    Ok(table.finish())
}

fn measure(
    case: &Case,
    seed: u64,
    mercer: &Mercer,
    python: Option<&mut Python>,
    folder: &Path,
    options: &Options,
) -> Result<Timings> {
    let data = case.source().load(None, seed)?;
    let start = || Run::start(options.context(), folder, REPEATS);
    let (mut rust, mut command) = (start(), start());
    (case.model.in_rust)(&mut rust, &case.formula().parse()?, &data)?;
    mercer.fit_and_predict(&mut command, case, &data)?;
    let (rust, command) = (rust.finish(), command.finish());

    let limits = command.stages.iter().map(|it| (it.name.clone(), (BEATEN * it.seconds).max(1.0)));
    let limits = BTreeMap::from_iter(limits);
    let peers = python.map(|python| python.race(&case.job(), data, folder, REPEATS, &limits));
    Ok(Timings { rust, command, peers: peers.transpose()?.unwrap_or_default() })
}
