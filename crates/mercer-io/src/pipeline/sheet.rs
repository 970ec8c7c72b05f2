//! Predictions as CSV.

use std::io::Write;
use std::ops::Range;

use mercer_core::{Context, DMatrix};
use mercer_models::{Contribution, threads};

use super::Pipeline;
use crate::cell::words::inert;
use crate::kinds::{Explanations, Outputs, Predicted, Wanted};
use crate::{Data, Error, Reader, Result, Surprises};

/// The rows that one thread spells at a time.
const RUN_ROWS: usize = 512;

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
        let (keep, classes) =
            (Vec::from_iter(options.keep.iter().map(String::as_str)), &self.classes());
        let (failed, ctx, mut is_first) = (|cause| Error::io(name, cause), &ctx.quiet(), true);
        for data in reader {
            let data = &data?;
            let kept = &data.columns(&keep)?;
            for (first, batch) in self.batches(&parser.queries(data)?) {
                let outputs = &self.predict_dataset(&batch, options.wanted, &mut surprises, ctx)?;
                let sheet = Sheet { data, kept, first, outputs, classes };
                let (header, rows) = (sheet.header(), batch.len());
                let runs = (0..rows.max(1)).step_by(RUN_ROWS).map(|at| at..rows.min(at + RUN_ROWS));
                let spell = |run: Range<usize>| {
                    Ok(sheet.spell((is_first && run.start == 0).then_some(&header), run))
                };
                for text in threads::map(ctx, 256 * rows * header.len(), runs, spell)? {
                    output.write_all(&text.map_err(|e| failed(e.into()))?).map_err(failed)?;
                }
                is_first = false;
            }
            output.flush().map_err(failed)?;
        }
        Ok([parser.notes(), surprises.notes()].concat())
    }
}

/// The outputs for the rows of `data` from `first` on.
struct Sheet<'a> {
    data: &'a Data,
    kept: &'a [usize],
    first: usize,
    outputs: &'a Outputs,
    classes: &'a [String],
}

struct Cells(csv::Writer<Vec<u8>>);

impl Sheet<'_> {
    fn header(&self) -> Vec<String> {
        let Self { outputs, classes, .. } = self;
        let per_class =
            |prefix: &'static str| classes.iter().map(move |it| format!("{prefix}_{it}"));
        let mut names = Vec::from_iter(self.kept.iter().map(|&at| self.data.names()[at].clone()));
        match &outputs.predicted {
            Predicted::Components(matrix) => {
                names.extend((1..=matrix.ncols()).map(|k| format!("component_{k}")));
            }
            _ => names.push("prediction".into()),
        }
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

    fn spell(&self, header: Option<&Vec<String>>, rows: Range<usize>) -> csv::Result<Vec<u8>> {
        let mut cells = Cells(csv::Writer::from_writer(Vec::new()));
        if let Some(names) = header {
            names.iter().try_for_each(|name| cells.text(name))?;
            cells.end_row()?;
        }
        rows.into_iter().try_for_each(|row| self.spell_row(row, &mut cells))?;
        Ok(cells.0.into_inner().map_err(csv::IntoInnerError::into_error)?)
    }

    fn spell_row(&self, row: usize, cells: &mut Cells) -> csv::Result<()> {
        let Outputs { predicted, scores, probabilities, interval, explanations } = self.outputs;
        self.kept.iter().try_for_each(|&at| cells.text(self.data.cell(self.first + row, at)))?;
        match predicted {
            Predicted::Classes(codes) => cells.text(&self.classes[codes[row]])?,
            Predicted::Values(values) => cells.numbers([&values[row]])?,
            Predicted::Components(matrix) => cells.numbers(matrix.row(row))?,
        }
        for matrix in [scores, probabilities, interval].into_iter().flatten() {
            cells.numbers(matrix.row(row))?;
        }
        if let Some(Explanations { sums, width, rivals }) = explanations {
            rivals.iter().try_for_each(|rivals| cells.text(&self.classes[rivals[row]]))?;
            let sum = &sums[row];
            for Contribution { row, coefficient, kernel, amount } in &sum.contributions {
                cells.text(&row.to_string())?;
                cells.numbers([coefficient, kernel, amount])?;
            }
            (0..TERM.len() * width.saturating_sub(sum.contributions.len()))
                .try_for_each(|_| cells.text(""))?;
            cells.numbers([&sum.rest, &sum.intercept])?;
        }
        cells.end_row()
    }
}

impl Cells {
    fn text(&mut self, text: &str) -> csv::Result<()> {
        self.0.write_field(&*inert(text))
    }

    /// Each in the shortest form that reads back the same.
    fn numbers<'a>(&mut self, values: impl IntoIterator<Item = &'a f64>) -> csv::Result<()> {
        let mut buffer = zmij::Buffer::new();
        values.into_iter().try_for_each(|&value| self.0.write_field(buffer.format(value)))
    }

    fn end_row(&mut self) -> csv::Result<()> {
        self.0.write_record(None::<&str>)
    }
}
