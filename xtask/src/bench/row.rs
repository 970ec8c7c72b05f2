//! One row of the benchmark.

use crate::Result;
use crate::data::{Dataset, Source};
use crate::peers::Peer;
use crate::run::{Measurement, Run};
use crate::score::Score;

type Work = dyn Fn(&mut Run<'_>, &Dataset) -> Result<()>;

/// Some data, what mercer and the peers do with it, and what must come out.
pub struct Row {
    pub name: String,
    pub source: Source,
    pub work: Box<Work>,
    pub job: Option<String>,
    pub headline: bool,
    objective: Option<f64>,
    score: Option<(f64, f64)>,
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        source: Source,
        work: impl Fn(&mut Run<'_>, &Dataset) -> Result<()> + 'static,
    ) -> Self {
        let (name, work) = (name.into(), Box::new(work));
        Self { name, source, work, job: None, headline: false, objective: None, score: None }
    }

    /// What the peers do, as a Python expression; see `xtask/peers/jobs.py`. Stages with the same
    /// name are compared, and mercer's score must be as good as the worst of theirs.
    pub fn peers(self, job: impl Into<String>) -> Self {
        Self { job: Some(job.into()), ..self }
    }

    /// The known optimum, to be met to a relative 1e-5.
    pub fn objective(self, objective: f64) -> Self {
        Self { objective: Some(objective), ..self }
    }

    /// The known score, and how far from it ours may be.
    pub fn score(self, score: f64, within: f64) -> Self {
        Self { score: Some((score, within)), ..self }
    }

    /// Counts the row in the geometric mean.
    pub fn headline(self) -> Self {
        Self { headline: true, ..self }
    }

    /// Each way in which `ours` is a wrong answer.
    pub fn faults(&self, ours: &Measurement, peers: &[Peer]) -> Vec<String> {
        let is_near = |found: Option<f64>, known: f64, within: f64| {
            found.is_some_and(|found| (found - known).abs() <= within)
        };
        let mut faults = ours.faults.clone();
        if let Some(known) = self.objective
            && !is_near(ours.objective, known, 1e-5 * known.abs())
        {
            faults.push(format!("the objective should be {known}"));
        }
        if let Some((known, within)) = self.score
            && !is_near(ours.score.map(Score::value), known, within)
        {
            faults.push(format!("the score should be {known}"));
        }
        let rivals = peers.iter().filter(|peer| peer.is_rival());
        let theirs: Vec<_> = rivals.filter_map(|peer| peer.score).collect();
        let is_matched = |theirs: &Score| ours.score.is_some_and(|ours| ours.matches(*theirs));
        if !theirs.is_empty() && !theirs.iter().any(is_matched) {
            faults.push("the score is worse than every peer's".into());
        }
        faults
    }
}
