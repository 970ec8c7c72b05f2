//! Times whole runs of the `mercer` command: starting, reading, working and saving.

use std::env;
use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

use super::case::Case;
use super::models::{LANDMARKS, Target};
use crate::data::Dataset;
use crate::run::Run;
use crate::{Result, succeed};

pub struct Mercer(PathBuf);

impl Mercer {
    /// Builds the command, beside this program.
    pub fn build() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        succeed(cargo.args("build --quiet --release --package mercer-cli".split(' ')))?;
        Ok(Self(env::current_exe()?.with_file_name("mercer")))
    }

    pub fn fit_and_predict(&self, run: &mut Run<'_>, case: &Case, data: &Dataset) -> Result<()> {
        for (name, split) in [("train", &data.train), ("test", &data.test)] {
            let file = BufWriter::new(File::create(run.folder.join(name))?);
            split.write(file, |value| value)?;
        }
        let threads = run.context.threads();
        let command = |arguments: String| {
            let mut command = Command::new(&self.0);
            command.args(arguments.split(' ')).arg(format!("--threads={threads}"));
            command.current_dir(run.folder);
            command
        };
        let mut fit = command(format!("fit train -o model --raw --json {}", case.model.options));
        fit.args(["--kernel", &case.formula()]);
        if !case.is_sparse {
            fit.args([if case.model.target == Target::None { "--drop" } else { "--target" }, "y"]);
        }
        if case.model.name.ends_with("landmarks") {
            fit.args(["--landmarks", &LANDMARKS.to_string(), "--landmarks-by", "first"]);
        }
        let mut predict = command("predict model test -o predictions".into());

        let summary: Value = serde_json::from_slice(&run.time("fit", || output(&mut fit))?)?;
        run.time("predict", || output(&mut predict))?;
        run.objective(summary["objective"].as_f64());
        Ok(())
    }
}

/// What the command prints, without its notes.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    match command.output()? {
        Output { status, stdout, .. } if status.success() => Ok(stdout),
        Output { stderr, .. } => Err(String::from_utf8_lossy(&stderr).replace('\n', " ").into()),
    }
}
