//! Reading files: from bytes on disk to typed columns, with everything about them inferred.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use mercer::io::{FitOptions, ReadOptions, Reader, Target, Task};

use crate::Result;
use crate::data::{Dataset, Source, Split};
use crate::row::Row;
use crate::score::Score;
use crate::synthetic::{regression, text};

pub fn rows() -> Vec<Row> {
    vec![
        row("read-csv", regression(250_000, 20)).peers("read_csv()"),
        row("read-csv-wide", regression(1_000, 5_000)).peers("read_csv()"),
        row("read-libsvm", text(50_000, 100_000)).peers("read_libsvm()"),
    ]
}

/// A quarter of the rows are timed too, which shows whether the time is linear.
fn row(name: &str, source: Source) -> Row {
    Row::new(name, source, |run, Dataset { train, .. }| {
        let (path, context) = (run.folder.join("data"), run.context.clone());
        let read = || {
            let data = Reader::open(&path, &ReadOptions::default(), &context)?.read_all()?;
            FitOptions { task: Some(Task::Regress), ..FitOptions::target("label") }.read(data)
        };
        for (stage, rows) in [("a quarter", train.y.len() / 4), ("read", train.y.len())] {
            write(train, rows, &path)?;
            let (_, dataset) = run.time(stage, read)?;
            let megabytes = fs::metadata(&path)?.len() as f64 / 1e6;
            run.note(format!("{megabytes:.0} MB at {:.0} MB/s", megabytes / run.seconds()));
            if let Target::Values(values) = dataset.target() {
                run.score(Score::Value(values.iter().sum()));
            }
        }
        Ok(())
    })
}

/// Dense rows as CSV and sparse ones in LIBSVM's format, with six decimals.
fn write(Split { x, y }: &Split, rows: usize, path: &Path) -> Result<()> {
    let (mut file, mut buffer) = (BufWriter::new(File::create(path)?), Default::default());
    if !x.is_sparse() {
        writeln!(file, "label{}", String::from_iter((0..x.ncols()).map(|k| format!(",x{k}"))))?;
    }
    for (row, label) in y.iter().enumerate().take(rows) {
        write!(file, "{label:.6}")?;
        for (column, value) in x.row(row, &mut buffer).entries() {
            match x.is_sparse() {
                true => write!(file, " {}:{value:.6}", column + 1)?,
                false => write!(file, ",{value:.6}")?,
            }
        }
        writeln!(file)?;
    }
    Ok(file.flush()?)
}
