//! The sweep's table, a line to a case, and its summary.

use std::collections::BTreeMap;
use std::process::ExitCode;

use super::case::Case;
use crate::peers::Peer;
use crate::run::Measurement;
use crate::score::Score;
use crate::table::{duration, geometric_mean};

const STAGES: [&str; 2] = ["fit", "predict"];
const INTERFACES: [&str; 3] = ["Rust", "command", "Python"];

/// Larger data falls out of the caches, so a power may be this much above that of the method.
const GROWTH_ALLOWED: f64 = 0.3;

pub struct Timings {
    pub rust: Measurement,
    pub command: Measurement,
    pub peers: Vec<Peer>,
}

pub struct Table {
    /// What a script takes to start Python and import scikit-learn.
    start_up: Option<f64>,
    /// scikit-learn's time over ours, by stage and interface.
    ratios: BTreeMap<(&'static str, &'static str), Vec<(Case, f64)>>,
    /// The rows and the time of the last fit.
    last: Option<(Case, f64)>,
    steep: Vec<String>,
    wrong: Vec<String>,
}

impl Table {
    pub fn start(seed: u64, start_up: Option<f64>) -> Self {
        println!("Seed {seed}. After each time stands scikit-learn's over it.");
        if let Some(seconds) = start_up.map(duration) {
            println!("Against the command, scikit-learn is charged its start-up: {seconds}.");
        }
        let columns =
            STAGES.map(|stage| format!("{stage}: Rust | command | Python | scikit-learn"));
        println!("\n| case | {} | growth | score | peer's | notes |", columns.join(" | "));
        println!("|{}", "---|".repeat(13));
        Self { start_up, ratios: BTreeMap::new(), last: None, steep: Vec::new(), wrong: Vec::new() }
    }

    pub fn add(&mut self, case: &Case, timings: &Timings) {
        let mut cells = vec![case.to_string()];
        cells.extend(STAGES.into_iter().flat_map(|stage| self.stage(case, timings, stage)));
        cells.push(self.growth(case, &timings.rust).unwrap_or_default());
        let scores = [timings.rust.score, timings.rival().and_then(|peer| peer.score)];
        cells.extend(scores.map(|score| score.map(|it| it.to_string()).unwrap_or_default()));
        let faults = timings.faults(case);
        if !faults.is_empty() {
            self.wrong.push(case.to_string());
            cells.push(format!("**WRONG**: {}", faults.join("; ")));
        }
        println!("| {} |", cells.join(" | "));
    }

    pub fn add_failure(&mut self, case: &Case, error: &str) {
        self.wrong.push(case.to_string());
        println!("| {case} |{} **FAILED**: {error} |", " |".repeat(11));
    }

    /// Prints the summary, and fails if any answer is wrong.
    pub fn finish(self) -> ExitCode {
        let mut slower = Vec::new();
        for ((stage, interface), mut ratios) in self.ratios {
            ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
            let (mean, (worst, least)) = (geometric_mean(ratios.iter().map(|it| it.1)), ratios[0]);
            let (all, short) = (ratios.len(), ratios.partition_point(|it| it.1 < 3.0));
            println!(
                "\n{stage}, {interface}: geometric mean {mean:.1}× over {all} cases, \
                 {short} of them under 3×; the least is {least:.1}× ({worst})."
            );
            let losses = ratios.iter().take_while(|it| it.1 < 1.0);
            slower.extend(losses.map(|(case, _)| format!("{case} ({stage}, {interface})")));
        }
        for (heading, cases) in [
            ("Slower than scikit-learn", &slower),
            ("Growing faster than the method should", &self.steep),
            ("Wrong or failed", &self.wrong),
        ] {
            println!(
                "\n{heading}: {}.",
                if cases.is_empty() { "none".into() } else { cases.join(", ") }
            );
        }
        ExitCode::from(u8::from(!self.wrong.is_empty()))
    }

    /// The cells of the three interfaces, and scikit-learn's.
    fn stage(&mut self, case: &Case, timings: &Timings, stage: &'static str) -> Vec<String> {
        let python = timings.python().and_then(|peer| peer.times.get(stage).copied());
        let ours = [timings.rust.seconds(stage), timings.command.seconds(stage), python];
        let theirs = timings.rival().and_then(|peer| peer.time(stage));
        let mut cells = Vec::new();
        for (interface, ours) in INTERFACES.into_iter().zip(ours) {
            let mut cell = ours.map(duration).unwrap_or_default();
            if let (Some(ours), Some((at_least, theirs))) = (ours, theirs) {
                let start_up = self.start_up.filter(|_| interface == "command").unwrap_or(0.0);
                let ratio = (theirs + start_up) / ours;
                self.ratios.entry((stage, interface)).or_default().push((*case, ratio));
                cell += &format!(" ({at_least}{ratio:.1}×)");
            }
            cells.push(cell);
        }
        let theirs = theirs.map(|(at_least, seconds)| format!("{at_least}{}", duration(seconds)));
        cells.push(theirs.unwrap_or_default());
        cells
    }

    /// The power of the rows that the fit's time has grown with since the usual size.
    fn growth(&mut self, case: &Case, rust: &Measurement) -> Option<String> {
        let seconds = rust.seconds("fit")?;
        let (usual, then) = self.last.replace((*case, seconds))?;
        let is_tenfold = Case { rows: 10 * usual.rows, ..usual }.to_string() == case.to_string();
        let power =
            (is_tenfold && case.rows > case.model.usual_rows).then(|| (seconds / then).log10())?;
        if power > case.model.growth + GROWTH_ALLOWED {
            self.steep.push(format!("{case} (n^{power:.1})"));
        }
        Some(format!("n^{power:.1}"))
    }
}

impl Timings {
    fn rival(&self) -> Option<&Peer> {
        self.peers.iter().find(|peer| peer.is_rival())
    }

    fn python(&self) -> Option<&Peer> {
        self.peers.iter().find(|peer| !peer.is_rival())
    }

    fn faults(&self, case: &Case) -> Vec<String> {
        let Self { rust, command, .. } = self;
        let mut faults = rust.faults.clone();
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-4 * a.abs().max(1.0);
        let matches = |a: Option<_>, b| a.zip(b).is_none_or(|(a, b)| Score::matches(a, b));
        // scikit-learn's linear models stop early, which may tip a row or two.
        let lenient = rust.score.map(|score| match score {
            Score::Accuracy(share) => Score::Accuracy(share + 2.0 / case.rows as f64),
            other => other,
        });
        let [theirs, python] = [self.rival(), self.python()].map(|peer| peer?.score);
        for (holds, otherwise) in [
            (
                rust.objective.zip(command.objective).is_none_or(is_near),
                "the command's objective differs",
            ),
            (matches(lenient, theirs), "the score is worse than scikit-learn's"),
            (matches(python, rust.score), "the score is worse from Python"),
            (self.peers.iter().all(|peer| !peer.failed), "a Python process failed"),
        ] {
            faults.extend((!holds).then(|| otherwise.to_owned()));
        }
        faults
    }
}
