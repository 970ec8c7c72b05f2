//! A scratch folder to run commands in, and what they printed.
//!
//! ```text
//! let folder = Folder::with_penguins();
//! let facts = folder.ok("fit penguins.csv --target species -o m --json").json();
//! let scores = folder.ok("predict m penguins.csv --scores").numbers("score_Adelie");
//! folder.run("predict m absent.csv").fails(1, &["absent.csv"]);
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const MERCER: &str = env!("CARGO_BIN_EXE_mercer");

/// It is removed when dropped.
pub struct Folder(TempDir);

/// How a command ended. The status is `None` if a signal ended it.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A path inside this crate.
pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], within: f64) {
    assert_eq!(found.len(), expected.len(), "{found:?} against {expected:?}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= within,
            "at {at}: {found} is not {expected} ± {within}"
        );
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with a copy of each file in this folder of the crate.
    pub fn copy_of(source: &str) -> Self {
        let folder = Self::new();
        for file in fs::read_dir(in_crate(source)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        folder
    }

    /// A folder with `penguins.csv`.
    pub fn with_penguins() -> Self {
        Self::copy_of("data")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `mercer` with these arguments, which are split and quoted as a shell's are.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(MERCER);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// Like [`run`](Self::run), for a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, Some(0), "mercer {arguments}\n{}", outcome.stderr);
        outcome
    }

    /// Runs lines of `bash`, with `mercer` on the path. Each must succeed.
    #[cfg(unix)]
    #[track_caller]
    pub fn shell(&self, script: &str) -> Outcome {
        let binaries = Path::new(MERCER).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script]).current_dir(self.0.path());
        bash.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        let outcome = Outcome::from(bash.output().unwrap());
        assert_eq!(outcome.status, Some(0), "{script}\n{}", outcome.stderr);
        outcome
    }

    /// The names of the files in it, sorted.
    pub fn files(&self) -> Vec<String> {
        let name = |file: fs::DirEntry| file.file_name().into_string().unwrap();
        let mut names = Vec::from_iter(fs::read_dir(&self.0).unwrap().map(|it| name(it.unwrap())));
        names.sort_unstable();
        names
    }
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code(), stdout, stderr }
    }
}

impl Outcome {
    /// Requires this exit status, and each of these phrases on standard error.
    #[track_caller]
    pub fn fails(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:#?}");
        phrases.iter().for_each(|phrase| self.says(phrase));
    }

    /// Requires this phrase on standard error.
    #[track_caller]
    pub fn says(&self, phrase: &str) {
        assert!(self.stderr.contains(phrase), "{phrase:?} is not in {:?}", self.stderr);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// A number of the JSON output.
    pub fn fact(&self, key: &str) -> f64 {
        self.json()[key].as_f64().unwrap_or_else(|| panic!("no {key} in {}", self.stdout))
    }

    /// A column of the CSV output.
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut table = csv::Reader::from_reader(self.stdout.as_bytes());
        let column = table.headers().unwrap().iter().position(|found| found == name);
        let column = column.unwrap_or_else(|| panic!("no column {name} in {}", self.stdout));
        table.records().map(|row| row.unwrap()[column].to_owned()).collect()
    }

    /// A column of the CSV output, as numbers.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}
