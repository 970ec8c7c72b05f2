//! Reading files: from bytes on disk to typed columns, with everything about them inferred.

use std::fs::{self, File};
use std::io::BufWriter;

use mercer::io::{FitOptions, ReadOptions, Reader, Target, Task};

use crate::data::{Dataset, Source};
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
            FitOptions { task: Some(Task::Regress), ..FitOptions::target("y") }.read(data)
        };
        for (stage, rows) in [("a quarter", train.y.len() / 4), ("read", train.y.len())] {
            let six_decimals = |value| format!("{value:.6}");
            train
                .keep(|row| row < rows)
                .write(BufWriter::new(File::create(&path)?), six_decimals)?;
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
