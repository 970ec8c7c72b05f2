//! Hands a row's arrays to the Python side, `xtask/peers`, and reads back the peers' times.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::data::{Dataset, Split};
use crate::run::{REPEAT_COUNT, REPEAT_SECONDS};
use crate::score::Score;
use crate::{Options, Result, json_from};

const XTASK: &str = env!("CARGO_MANIFEST_DIR");

/// One peer's best over the settings that it was tried with.
#[derive(Deserialize)]
pub struct Peer {
    pub name: String,
    /// Seconds for each stage that it finished.
    pub times: BTreeMap<String, f64>,
    /// Seconds after which it was cut off, by stage.
    pub cut: BTreeMap<String, f64>,
    pub score: Option<Score>,
    pub failed: bool,
}

impl Peer {
    /// False for mercer's own Python package.
    pub fn is_rival(&self) -> bool {
        !self.name.starts_with("mercer")
    }
}

/// The environment that holds the peers.
pub struct Python(PathBuf);

impl Python {
    /// Makes the environment or brings it up to date, with mercer's own package if asked.
    pub fn prepare(with_mercer: bool) -> Result<Self> {
        let folder = Path::new(XTASK).join("../target/bench-python");
        let python = Self(folder.join("bin/python"));
        if !python.0.exists() {
            eprintln!("making a Python environment for the peers");
            succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        }
        let install = ["-m", "pip", "install", "--quiet"];
        succeed(python.command().args(install).args(["-r", "peers/requirements.txt"]))?;
        if with_mercer {
            succeed(python.command().args(install).arg("../crates/mercer-py"))?;
        }
        Ok(python)
    }

    /// Times every peer at `job`.
    pub fn race(
        &self,
        job: &str,
        data: Dataset,
        folder: &Path,
        options: &Options,
    ) -> Result<Vec<Peer>> {
        let manifest = json!({
            "train": export(data.train, &folder.join("train"))?,
            "test": export(data.test, &folder.join("test"))?,
            "repeat_seconds": REPEAT_SECONDS,
            "repeat_count": REPEAT_COUNT,
        });
        fs::write(folder.join("manifest.json"), manifest.to_string())?;
        let mut command = self.command();
        command.args(["-m", "peers"]).arg(folder).arg(job);
        command.args(options.threads.map(|threads| format!("--threads={threads}")));
        json_from(command.args(options.python.then_some("--python")))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        // These would hold OpenBLAS below what the processor can do.
        command.current_dir(XTASK).env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        command
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::null()).status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?}: {status}").into()) }
}

/// Writes a split as bare little-endian arrays, and describes them.
fn export(Split { x, y }: Split, stem: &Path) -> Result<Value> {
    let create = |part: &str| File::create(stem.with_extension(part)).map(BufWriter::new);
    let [values, columns, starts, targets] = ["values", "columns", "starts", "y"].map(create);
    let mut files = [values?, columns?, starts?, targets?];
    let [values, columns, starts, targets] = &mut files;
    let (mut buffer, mut stored) = (Default::default(), 0u32);
    starts.write_all(&stored.to_le_bytes())?;
    for (index, target) in y.iter().enumerate() {
        for (column, value) in x.row(index, &mut buffer).entries() {
            values.write_all(&value.to_le_bytes())?;
            if x.is_sparse() {
                columns.write_all(&(column as u32).to_le_bytes())?;
                stored += 1;
            }
        }
        starts.write_all(&stored.to_le_bytes())?;
        targets.write_all(&target.to_le_bytes())?;
    }
    files.iter_mut().try_for_each(Write::flush)?;
    Ok(json!({ "shape": [x.nrows(), x.ncols()], "sparse": x.is_sparse() }))
}
