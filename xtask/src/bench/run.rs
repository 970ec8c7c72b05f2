//! The stopwatch that a row's work is given, and what it records.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use mercer::{Context, Report};
use serde::{Deserialize, Serialize};

use crate::score::Score;

/// Work is repeated until it has taken `seconds` in all, or run `count` times. One stall must not
/// pass for its time, so it gets three tries if they fit in `patience` seconds.
#[derive(Clone, Copy, Serialize)]
pub struct Repeats {
    pub seconds: f64,
    pub patience: f64,
    pub count: usize,
}

/// One run of one row.
pub struct Run<'a> {
    /// The threads and memory to use.
    pub context: Context,
    /// A folder for files, which the peers see afterwards.
    pub folder: &'a Path,
    /// The `--data` folder, for a row that reads its files itself.
    pub data: &'a Path,
    /// Whether to check the answer by slow, plain means too.
    pub verify: bool,
    /// Whether LIBSVM will want the fitted model.
    pub for_libsvm: bool,
    repeats: Repeats,
    measurement: Measurement,
}

/// All that a [`Run`] recorded.
#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    pub stages: Vec<Stage>,
    pub peak_bytes: Option<f64>,
    pub objective: Option<f64>,
    pub violation: Option<f64>,
    pub score: Option<Score>,
    pub notes: Vec<String>,
    pub faults: Vec<String>,
    /// A hash of the results.
    digest: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    pub seconds: f64,
    /// The time on one thread over the time on all.
    pub speed_up: Option<f64>,
}

impl<'a> Run<'a> {
    pub fn start(context: Context, folder: &'a Path, repeats: Repeats) -> Self {
        // Linux restarts the peak from what is resident now, which leaves out the loading.
        fs::write("/proc/self/clear_refs", "5").ok();
        Self {
            context,
            folder,
            data: Path::new("."),
            verify: false,
            for_libsvm: false,
            repeats,
            measurement: Measurement::default(),
        }
    }

    /// Records the best time of `work`, and returns its last result.
    pub fn time<T, E>(&mut self, stage: &str, work: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        self.time_each(stage, 1.0, work)
    }

    /// Like [`time`](Self::time), for the time of one of the `count` things that `work` does.
    pub fn time_each<T, E>(
        &mut self,
        stage: &str,
        count: f64,
        mut work: impl FnMut() -> Result<T, E>,
    ) -> Result<T, E> {
        let mut times = Vec::new();
        loop {
            let start = Instant::now();
            let result = black_box(work()?);
            times.push(start.elapsed().as_secs_f64());
            let Repeats { seconds, patience, .. } = self.repeats;
            if times.iter().sum::<f64>() >= if times.len() < 3 { patience } else { seconds }
                || times.len() >= self.repeats.count
            {
                let seconds = times.into_iter().fold(f64::INFINITY, f64::min) / count;
                self.record(stage, seconds);
                return Ok(result);
            }
        }
    }

    /// Records a time that was measured some other way.
    pub fn record(&mut self, stage: &str, seconds: f64) {
        self.measurement.stages.push(Stage { name: stage.into(), seconds, speed_up: None });
        self.measurement.peak_bytes = peak_bytes();
    }

    /// The time of the latest stage.
    pub fn seconds(&self) -> f64 {
        self.measurement.stages.last().map_or(f64::NAN, |stage| stage.seconds)
    }

    /// Records a fit's objective, and requires that it converged.
    pub fn report(&mut self, report: &Report) {
        self.objective(Some(report.objective));
        self.digest(&[report.objective]);
        self.require(report.is_converged(), report.to_string());
    }

    pub fn objective(&mut self, objective: Option<f64>) {
        self.measurement.objective = objective;
    }

    /// Records the worst violation of the optimality conditions.
    pub fn violation(&mut self, violation: f64, at_most: f64) {
        self.measurement.violation = Some(violation);
        self.require(
            violation <= at_most,
            format!("the violation should be at most {at_most:.1e}"),
        );
    }

    pub fn score(&mut self, score: Score) {
        self.measurement.score = Some(score);
        self.digest(&[score.value()]);
    }

    /// Adds to the numbers that must have the same bits on any number of threads.
    pub fn digest(&mut self, values: &[f64]) {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(self.measurement.digest);
        values.iter().for_each(|value| hasher.write_u64(value.to_bits()));
        self.measurement.digest = hasher.finish();
    }

    /// Adds a remark to the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.measurement.notes.push(note.into());
    }

    /// Marks the answer as wrong, for the reason `otherwise`, unless it `holds`.
    pub fn require(&mut self, holds: bool, otherwise: impl Into<String>) {
        if !holds {
            self.measurement.faults.push(otherwise.into());
        }
    }

    pub fn finish(self) -> Measurement {
        self.measurement
    }
}

impl Measurement {
    pub fn seconds(&self, stage: &str) -> Option<f64> {
        self.stages.iter().find(|it| it.name == stage).map(|it| it.seconds)
    }

    pub fn compare_with_one_thread(&mut self, alone: &Self) {
        for (stage, alone) in self.stages.iter_mut().zip(&alone.stages) {
            stage.speed_up = Some(alone.seconds / stage.seconds);
        }
        if self.digest != alone.digest {
            self.faults.push("one thread gives other bits".into());
        }
    }
}

/// The most memory that this process has held, where the system tells.
fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<f64>().ok()? * 1024.0)
}
