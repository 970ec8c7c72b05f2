//! What cross-validation found, as a model file keeps it.

use mercer_models::selection::Conformal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::file::{Node, Stored, damaged};
use crate::{Facts, Result};

/// A model's cross-validated score, and the search that chose its settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Validation {
    /// How well it did on held-out rows.
    pub scores: Scores,
    /// The settings that were tried. It has no axes if nothing was tuned.
    pub grid: Grid,
    /// A regressor's misses on those rows, in the units of the target or of its logarithm.
    pub misses: Option<Conformal>,
}

/// A score on held-out rows, and what it rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// `accuracy`, `weighted accuracy`, `rmse` or `pinball`; the last two perhaps with ` of log`.
    pub metric: String,
    /// The score to expect on new rows. No row helped to choose the settings that it scored.
    pub score: f64,
    /// The score of the best constant prediction on the same rows.
    pub baseline: f64,
    /// How many folds the rows were divided into.
    pub folds: usize,
    /// How many rows were scored.
    pub scored_rows: usize,
    /// How many rows were fitted to score the first fold.
    pub fitted_rows: usize,
    /// Whether some rows were never scored, or fits took only a sample of their folds.
    pub sampled: bool,
}

/// The points of a search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The name of each setting: the kernel's first, and the penalty last.
    pub axes: Vec<String>,
    /// The chosen value of each.
    pub best: Vec<f64>,
    /// Every point that was scored, from the fewest rows to the most.
    pub trials: Vec<Trial>,
}

/// One point's score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// A value for each axis.
    pub point: Vec<f64>,
    /// How many rows it was fitted to. Only trials with as many are comparable.
    pub rows: usize,
    /// Its score, by [`Scores::metric`].
    pub score: f64,
}

impl Validation {
    /// Whether a larger score is a better one.
    pub fn maximises(&self) -> bool {
        self.misses.is_none()
    }

    /// What a heat map shows: the trials on the fewest rows, which cover the whole grid, over the
    /// first axis and the last. A cell has its best score over any axes between them.
    pub fn surface(&self) -> Vec<Trial> {
        let Grid { trials, .. } = &self.grid;
        let flatten = |trial: &Trial| match trial.point[..] {
            [first, .., last] => Trial { point: vec![first, last], ..*trial },
            _ => trial.clone(),
        };
        let widest = trials.iter().take_while(|trial| trial.rows == trials[0].rows);
        let mut cells = Vec::from_iter(widest.map(flatten));
        let sign = if self.maximises() { -1.0 } else { 1.0 };
        let key = |cell: &Trial| [&cell.point[..], &[sign * cell.score]].concat();
        cells.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
        cells.dedup_by(|a, b| a.point == b.point);
        cells
    }

    pub(crate) fn facts(&self) -> Facts {
        let Grid { axes, best, .. } = &self.grid;
        let tuned = axes.iter().cloned().zip(best.iter().map(|&value| json!(value)));
        let tuned = (!axes.is_empty()).then(|| ("tuned", Value::from_iter(tuned)));
        tuned.into_iter().chain([("cross_validation", json!(self.scores))]).collect()
    }
}

impl Stored for Validation {
    fn store(&self) -> Node {
        Node::record()
            .with_node("scores", Node::json(&self.scores))
            .with_node("grid", Node::json(&self.grid))
            .with_some("misses", self.misses.as_ref().map(Conformal::sizes))
    }

    fn restore(node: &Node) -> Result<Self> {
        let grid: Grid = node.field("grid").parse()?;
        let fits = |point: &[f64]| point.len() == grid.axes.len();
        if !(fits(&grid.best) && grid.trials.iter().all(|trial| fits(&trial.point))) {
            return Err(damaged("its tuning grid does not match its axes"));
        }
        let misses: Option<Vec<f64>> = node.get("misses")?;
        let misses = misses.as_deref().map(Conformal::new).transpose()?;
        Ok(Self { scores: node.field("scores").parse()?, grid, misses })
    }
}
