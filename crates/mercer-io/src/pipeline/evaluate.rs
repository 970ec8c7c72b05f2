//! Comparing predictions with the truth.

use std::time::Instant;

use mercer_core::Context;

use super::Pipeline;
use super::metrics::{Confusion, Evaluation, Metrics};
use crate::columns::drop_totals;
use crate::error::listed;
use crate::kinds::{Outputs, Predicted, Wanted};
use crate::{Dataset, Error, Labels, Place, Reader, Result, Surprises, Target, limits};

impl Pipeline {
    /// Scores the model on every row of `reader` that has a target. Each row counts once.
    pub fn evaluate(&self, reader: Reader, ctx: &Context) -> Result<Evaluation> {
        let (mut parser, mut tally) = (self.parser(), Tally::new(self));
        let (mut chunks, mut file) = (reader.peekable(), Place::file("the data"));
        while let Some(data) = chunks.next() {
            let mut data = data?;
            if chunks.peek().is_none() {
                tally.notes.extend(drop_totals(&mut data));
            }
            file = data.file();
            tally.add(&parser.examples(data)?, &ctx.quiet())?;
        }
        tally.notes.extend(parser.notes());
        tally.finish(file)
    }

    /// Like [`evaluate`](Self::evaluate), for rows that are read already.
    pub fn evaluate_dataset(&self, dataset: &Dataset, ctx: &Context) -> Result<Evaluation> {
        let mut tally = Tally::new(self);
        tally.add(dataset, ctx)?;
        tally.finish(dataset.file())
    }
}

pub(super) struct Tally<'a> {
    pipeline: &'a Pipeline,
    /// The model's classes, and then any others that the data has.
    classes: Vec<String>,
    /// For each row: the truth, and the prediction.
    labels: Vec<(usize, usize)>,
    values: Vec<(f64, f64)>,
    /// For each row, the score of a two-class model.
    scores: Vec<f64>,
    /// For each row, the probability given to the truth.
    likelihoods: Vec<f64>,
    surprises: Surprises,
    notes: Vec<String>,
    seconds: f64,
}

impl<'a> Tally<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let (labels, values, scores, likelihoods, surprises, notes, seconds) = Default::default();
        let classes = pipeline.classes().to_vec();
        Self { pipeline, classes, labels, values, scores, likelihoods, surprises, notes, seconds }
    }

    pub fn add(&mut self, dataset: &Dataset, ctx: &Context) -> Result<()> {
        let scores = self.pipeline.classes().len() == 2;
        let wanted = Wanted { scores, probabilities: true, ..Wanted::default() };
        for (_, batch) in self.pipeline.batches(dataset) {
            let start = Instant::now();
            let outputs =
                self.pipeline.offered_outputs(&batch, wanted, &mut self.surprises, ctx)?;
            self.seconds += start.elapsed().as_secs_f64();
            match (batch.target(), &outputs.predicted) {
                (Target::Values(truth), Predicted::Values(predicted)) => {
                    self.values.extend(truth.iter().copied().zip(predicted.iter().copied()));
                }
                (Target::Labels(truth), Predicted::Classes(predicted)) => {
                    let truth = self.codes(truth, batch.file())?;
                    self.add_extras(&truth, &outputs);
                    self.labels.extend(truth.into_iter().zip(predicted.iter().copied()));
                }
                _ => {
                    let name = self.pipeline.kind.name;
                    return Err(Error::Usage(format!("{name} has no target to be scored against")));
                }
            }
        }
        Ok(())
    }

    fn codes(&mut self, truth: &Labels, file: Place) -> Result<Vec<usize>> {
        let mut positions = truth.positions_in(&self.classes);
        let mut code = |&own: &usize| {
            *positions[own].get_or_insert_with(|| {
                self.classes.push(truth.classes[own].clone());
                self.classes.len() - 1
            })
        };
        let codes = truth.codes.iter().map(&mut code).collect();
        if self.classes.len() > 2 * limits::CLASSES {
            return Err(file.error("the target has thousands of labels that the model does not"));
        }
        Ok(codes)
    }

    fn add_extras(&mut self, truth: &[usize], outputs: &Outputs) {
        self.scores.extend(outputs.scores.iter().flatten());
        if let Some(probabilities) = &outputs.probabilities {
            let of_row = |at: (usize, usize)| probabilities.get(at).copied().unwrap_or(0.0);
            self.likelihoods.extend(truth.iter().copied().enumerate().map(of_row));
        }
    }

    pub fn finish(mut self, file: Place) -> Result<Evaluation> {
        let rows = self.labels.len() + self.values.len();
        if rows == 0 {
            return Err(file.error("there are no rows with a target"));
        }
        let unknown = &self.classes[self.pipeline.classes().len()..];
        if !unknown.is_empty() {
            let unknown = listed(unknown, 5);
            self.notes.push(format!("the model has no class {unknown}; such rows count as wrong"));
        }
        self.notes.extend(self.surprises.notes());
        let metrics = match self.values.is_empty() {
            false => Metrics::of_values(&self.values),
            true => {
                let confusion = Confusion::new(self.classes, &self.labels);
                let truth = self.labels.iter().map(|&(truth, _)| truth);
                Metrics::of_labels(confusion, truth.zip(self.scores).collect(), &self.likelihoods)
            }
        };
        Ok(Evaluation { rows, metrics, notes: self.notes, seconds: self.seconds })
    }
}
