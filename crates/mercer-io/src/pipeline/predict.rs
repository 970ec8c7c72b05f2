//! Predictions, in memory or streamed to CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use mercer_core::{Context, DMatrix};
use mercer_models::Contribution;

use super::Pipeline;
use crate::cell::words::inert;
use crate::file::damaged;
use crate::kinds::{Explanations, Outputs, Predicted, Question, Wanted};
use crate::{Data, Dataset, Error, Parser, Reader, Result, Surprises};

/// Rows encoded and predicted at once, which bounds the memory for scores and features.
const BATCH_ROWS: usize = 16_384;

/// The columns for each training row of an explanation.
const TERM: [&str; 4] = ["row", "coefficient", "kernel", "contribution"];

/// What `mercer predict` writes beside the prediction.
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// Scores, probabilities, intervals and explanations.
    pub wanted: Wanted,
    /// Columns of the input to copy.
    pub keep: Vec<String>,
}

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
                Predicted::Values(_) => "--interval needs a model that mercer fit cross-validated; fit it again with --folds 5".into(),
                _ => format!("--interval does not apply to this {name} model"),
            }
        } else if wanted.explain.is_some() && outputs.explanations.is_none() {
            format!("--explain does not apply to this {name} model")
        } else {
            return Ok(outputs);
        };
        Err(Error::Usage(lack))
    }

    /// Writes CSV with a header and a row for each row of `reader`, in memory that does not grow
    /// with the file. `name` stands for `output` in messages. Returns what the user should know.
    pub fn write_predictions(
        &self,
        reader: Reader,
        options: &PredictOptions,
        (name, output): (&str, &mut dyn Write),
        ctx: &Context,
    ) -> Result<Vec<String>> {
        let (mut parser, mut surprises) = (self.parser(), Surprises::default());
        let mut sheet = Sheet::new(output, &self.classes());
        let failed = |cause| Error::io(name, cause);
        for data in reader {
            let data = data?;
            let kept =
                data.columns(&options.keep.iter().map(String::as_str).collect::<Vec<_>>())?;
            for (first, batch) in batches(&parser.queries(&data)?) {
                let outputs =
                    self.predict_dataset(&batch, options.wanted, &mut surprises, &ctx.quiet())?;
                sheet.write(&outputs, &data, &kept, first..first + batch.len()).map_err(failed)?;
            }
            sheet.csv.flush().map_err(failed)?;
        }
        Ok([parser.notes(), surprises.notes()].concat())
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

/// Runs of rows, each with the position of its first. There is one even if it is empty.
pub(super) fn batches(dataset: &Dataset) -> impl Iterator<Item = (usize, Dataset)> {
    (0..dataset.len().max(1)).step_by(BATCH_ROWS).map(|first| {
        (first, dataset.select(&Vec::from_iter(first..dataset.len().min(first + BATCH_ROWS))))
    })
}

struct Sheet<'a> {
    csv: csv::Writer<&'a mut dyn Write>,
    classes: Vec<String>,
    has_header: bool,
    number: String,
}

impl<'a> Sheet<'a> {
    fn new(output: &'a mut dyn Write, classes: &[String]) -> Self {
        let csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
        Self { csv, classes: classes.to_vec(), has_header: false, number: String::new() }
    }

    fn write(
        &mut self,
        outputs: &Outputs,
        data: &Data,
        kept: &[usize],
        rows: std::ops::Range<usize>,
    ) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            let kept = kept.iter().map(|&column| inert(&data.names()[column]).into_owned());
            self.csv.write_record(kept.chain(self.header(outputs))).map_err(cause)?;
        }
        let extras = [&outputs.scores, &outputs.probabilities, &outputs.interval];
        for (at, row) in rows.enumerate() {
            for &column in kept {
                self.csv.write_field(&*inert(data.cell(row, column))).map_err(cause)?;
            }
            match &outputs.predicted {
                Predicted::Classes(codes) => {
                    self.csv.write_field(&*inert(&self.classes[codes[at]])).map_err(cause)?;
                }
                Predicted::Values(values) => self.write_number(values[at])?,
                Predicted::Components(matrix) => self.write_row(matrix, at)?,
            }
            extras.into_iter().flatten().try_for_each(|matrix| self.write_row(matrix, at))?;
            outputs.explanations.iter().try_for_each(|all| self.write_explanation(all, at))?;
            self.csv.write_record(None::<&str>).map_err(cause)?;
        }
        Ok(())
    }

    fn header(&self, outputs: &Outputs) -> Vec<String> {
        let per_class =
            |prefix: &'static str| self.classes.iter().map(move |it| format!("{prefix}_{it}"));
        let mut names = match &outputs.predicted {
            Predicted::Components(matrix) => {
                (1..=matrix.ncols()).map(|k| format!("component_{k}")).collect()
            }
            _ => vec!["prediction".to_owned()],
        };
        match outputs.scores.as_ref().map(DMatrix::ncols) {
            Some(1) => names.push("score".into()),
            Some(_) => names.extend(per_class("score")),
            None => {}
        }
        names.extend(outputs.probabilities.iter().flat_map(|_| per_class("p")));
        names.extend(outputs.interval.iter().flat_map(|_| ["lower".into(), "upper".into()]));
        if let Some(Explanations { width, rivals, .. }) = &outputs.explanations {
            names.extend(rivals.iter().map(|_| "versus".into()));
            names.extend((1..=*width).flat_map(|k| TERM.map(|name| format!("{name}_{k}"))));
            names.extend(["rest".into(), "intercept".into()]);
        }
        names
    }

    fn write_explanation(&mut self, all: &Explanations, row: usize) -> io::Result<()> {
        if let Some(rivals) = &all.rivals {
            self.csv.write_field(&*inert(&self.classes[rivals[row]])).map_err(cause)?;
        }
        let sum = &all.sums[row];
        for &Contribution { row, coefficient, kernel, amount } in &sum.contributions {
            self.csv.write_field(row.to_string()).map_err(cause)?;
            [coefficient, kernel, amount].into_iter().try_for_each(|it| self.write_number(it))?;
        }
        for _ in TERM.len() * sum.contributions.len()..TERM.len() * all.width {
            self.csv.write_field("").map_err(cause)?;
        }
        [sum.rest, sum.intercept].into_iter().try_for_each(|it| self.write_number(it))
    }

    fn write_row(&mut self, matrix: &DMatrix<f64>, row: usize) -> io::Result<()> {
        matrix.row(row).iter().try_for_each(|&value| self.write_number(value))
    }

    /// In the shortest form that reads back the same.
    fn write_number(&mut self, value: f64) -> io::Result<()> {
        self.number.clear();
        write!(self.number, "{value:?}").map_err(io::Error::other)?;
        self.csv.write_field(&self.number).map_err(cause)
    }
}

/// The writer's own error, whose kind tells a closed pipe from a full disk.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
