//! Hands a row's arrays to the Python side, `xtask/peers`, and reads back the peers' times.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::data::{Dataset, Split};
use crate::run::Repeats;
use crate::score::Score;
use crate::{Options, Result, succeed};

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

    /// The seconds of a stage, after `>` if it was cut off then.
    pub fn time(&self, stage: &str) -> Option<(&'static str, f64)> {
        let finished = self.times.get(stage).map(|&seconds| ("", seconds));
        finished.or(self.cut.get(stage).map(|&seconds| (">", seconds)))
    }
}

/// The Python side, which waits for jobs.
pub struct Python {
    jobs: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Python {
    /// First makes the environment or brings it up to date, with mercer's own package if asked.
    pub fn start(options: &Options) -> Result<Self> {
        if !environment().exists() {
            eprintln!("making a Python environment for the peers");
            succeed(Command::new("python3").args(["-m", "venv"]).arg(environment()))?;
        }
        succeed(&mut python("-m pip install --quiet -r peers/requirements.txt"))?;
        if options.python {
            succeed(&mut python("-m pip install --quiet ../crates/mercer-py"))?;
        }
        let mut command = python("-m peers");
        command.args(options.threads.map(|threads| format!("--threads={threads}")));
        command.args(options.python.then_some("--python"));
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (jobs, answers) = child.stdin.zip(child.stdout).ok_or("Python has no pipes")?;
        Ok(Self { jobs, answers: BufReader::new(answers) })
    }

    /// The best of three times that a script takes to start and import scikit-learn.
    pub fn start_up_seconds() -> Result<f64> {
        (0..3).try_fold(f64::INFINITY, |best, _| {
            let start = Instant::now();
            succeed(python("-c").arg("import sklearn.svm"))?;
            Ok(best.min(start.elapsed().as_secs_f64()))
        })
    }

    /// Times every peer at `job`. `limits` has the seconds that some stages are cut off after.
    pub fn race(
        &mut self,
        job: &str,
        data: Dataset,
        folder: &Path,
        repeats: Repeats,
        limits: &BTreeMap<String, f64>,
    ) -> Result<Vec<Peer>> {
        let manifest = json!({
            "train": export(data.train, &folder.join("train"))?,
            "test": export(data.test, &folder.join("test"))?,
            "repeats": repeats,
            "limits": limits,
        });
        fs::write(folder.join("manifest.json"), manifest.to_string())?;
        writeln!(self.jobs, "{}", json!([folder, job]))?;
        let answer = (&mut self.answers).lines().next().ok_or("Python has stopped")??;
        Ok(serde_json::from_str(&answer)?)
    }
}

fn environment() -> PathBuf {
    Path::new(XTASK).join("../target/bench-python")
}

fn python(arguments: &str) -> Command {
    let mut command = Command::new(environment().join("bin/python"));
    command.args(arguments.split(' ')).current_dir(XTASK);
    // These would hold OpenBLAS below what the processor can do.
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    command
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
