//! Predictions in memory.

use mercer_core::{Context, DMatrix};

use super::Pipeline;
use crate::file::damaged;
use crate::kinds::{Explanations, Outputs, Predicted, Question, Wanted};
use crate::{Data, Dataset, Error, Parser, Result, Surprises};

/// The most rows that are encoded and predicted at once, and the most scores of theirs.
const BATCH_ROWS: usize = 16_384;
const BATCH_SCORES: usize = 1 << 21;

impl Pipeline {
    /// A parser for a file to predict or evaluate on.
    pub fn parser(&self) -> Parser {
        Parser::new(self.preprocessor.encoder.schema())
    }

    /// The predictions for every row, with values in the target's units and classes as positions
    /// in [`classes`](Self::classes).
    pub fn predict(&self, data: &Data, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        self.predict_dataset(&self.parser().queries(data)?, wanted, &mut Surprises::default(), ctx)
    }

    /// Like [`predict`](Self::predict), for rows that are read already.
    pub fn predict_dataset(
        &self,
        dataset: &Dataset,
        wanted: Wanted,
        surprises: &mut Surprises,
        ctx: &Context,
    ) -> Result<Outputs> {
        let outputs = self.offered_outputs(dataset, wanted, surprises, ctx)?;
        let name = self.kind.name;
        let lack = if wanted.scores && outputs.scores.is_none() {
            format!("--scores does not apply to this {name} model")
        } else if wanted.probabilities && outputs.probabilities.is_none() {
            match self.kind.settings.contains(&"probability") {
                true => "--proba needs a model that was fitted with --probability".into(),
                false => format!("--proba does not apply to this {name} model"),
            }
        } else if wanted.interval.is_some() && outputs.interval.is_none() {
            match outputs.predicted {
                Predicted::Values(_) => {
                    "--interval needs held-out errors; fit with --folds 5".into()
                }
                _ => format!("--interval does not apply to this {name} model"),
            }
        } else if wanted.explain.is_some() && outputs.explanations.is_none() {
            format!("--explain does not apply to this {name} model")
        } else {
            return Ok(outputs);
        };
        Err(Error::Usage(lack))
    }

    /// Runs of rows, each with the position of its first. There is one even if it is empty.
    pub(super) fn batches(&self, dataset: &Dataset) -> impl Iterator<Item = (usize, Dataset)> {
        let rows = BATCH_ROWS.min(BATCH_SCORES / self.classes().len().max(1)).max(1);
        (0..dataset.len().max(1)).step_by(rows).map(move |first| {
            (first, dataset.select(&Vec::from_iter(first..dataset.len().min(first + rows))))
        })
    }

    /// The outputs, with whichever of the wanted extras the model has.
    pub(super) fn offered_outputs(
        &self,
        dataset: &Dataset,
        wanted: Wanted,
        surprises: &mut Surprises,
        ctx: &Context,
    ) -> Result<Outputs> {
        if let Some(level) = wanted.interval {
            let holds = level > 0.0 && level < 1.0;
            mercer_core::require::that("--interval", level, holds, "between 0 and 1")?;
        }
        let crate::Preprocessor { encoder, target } = &self.preprocessor;
        let x = encoder.encode(dataset, surprises, ctx)?;
        let outputs = self.model.predict(&x, wanted, ctx);
        let mut outputs = outputs.map_err(|error| encoder.locate(error, dataset))?;
        match &mut outputs.predicted {
            Predicted::Values(values) => {
                if let (Some(level), None) = (wanted.interval, &outputs.interval) {
                    outputs.interval = self.conformal_interval(values, level)?;
                }
                values.iter_mut().for_each(|value| *value = target.decode(*value));
                if let Some(row) = values.iter().position(|value| !value.is_finite()) {
                    return Err(dataset
                        .place(row)
                        .error("the prediction is too large for a number"));
                }
            }
            Predicted::Classes(codes) if codes.iter().max() >= Some(&self.classes().len()) => {
                return Err(damaged("it has more classes than labels"));
            }
            _ => {}
        }
        outputs.interval.iter_mut().flatten().for_each(|end| *end = target.decode(*end));
        outputs.scores = outputs.scores.filter(|_| wanted.scores);
        outputs.probabilities = outputs.probabilities.filter(|_| wanted.probabilities);
        if let Some(count) = wanted.explain {
            let (predicted, target) = (&outputs.predicted, target.affine());
            outputs.explanations =
                self.explain(&Question { x: &x, predicted, count, target, ctx })?;
        }
        Ok(outputs)
    }

    /// The ends around each of the model's own `values`, from its misses on held-out rows.
    fn conformal_interval(&self, values: &[f64], level: f64) -> Result<Option<DMatrix<f64>>> {
        let Some(misses) = self.validation.as_ref().and_then(|it| it.misses.as_ref()) else {
            return Ok(None);
        };
        let half = misses.half_width(level)? / self.preprocessor.target.unit();
        Ok(Some(DMatrix::from_fn(values.len(), 2, |row, end| values[row] + [-half, half][end])))
    }

    /// The model's explanations, with its rows numbered as the training file's.
    fn explain(&self, question: &Question<'_>) -> Result<Option<Explanations>> {
        mercer_core::require::that("--explain", question.count, question.count > 0, "at least 1")?;
        let Some(mut explanations) = self.model.explanations(question)? else { return Ok(None) };
        if explanations.rivals.iter().flatten().max() >= Some(&self.classes().len()) {
            return Err(damaged("it has more classes than labels"));
        }
        if let Some(origin) = &self.origin {
            let parts = explanations.sums.iter_mut().flat_map(|sum| &mut sum.contributions);
            parts.for_each(|part| part.row = origin.position(part.row));
        }
        Ok(Some(explanations))
    }
}
