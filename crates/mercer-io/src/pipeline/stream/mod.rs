//! Ridge on landmarks, fitted to a file that memory cannot hold.
//!
//! One pass counts the rows, and a second gathers the landmarks and a sample. The sample settles
//! how columns are read and any setting that was left open. A third pass learns the scaling from
//! every row, and a fourth adds them all to a [`RidgeAccumulator`].

mod passes;

use std::time::Instant;

use mercer_core::{Context, DMatrix};
use mercer_models::{ClassWeights, Landmarks, Nystroem, RidgeAccumulator};

use self::passes::{Census, Passes};
use super::evaluate::Tally;
use super::{Evaluation, Fit, FitOptions, Origin, Pipeline};
use crate::columns::drop_totals;
use crate::encode::Totals;
use crate::kinds::{Model, RIDGE, Settings};
use crate::{
    Data, Dataset, Error, Examples, Parser, Preprocessor, Reading, Reason, Rereadable, Result,
    Schema, Target, TargetCoding, Task,
};

/// The most rows in the sample.
const SAMPLE: f64 = 50_000.0;

impl FitOptions {
    /// Whether [`Pipeline::fit_file`] could do anything that [`Pipeline::fit`] does not.
    pub fn may_stream(&self) -> bool {
        self.settings.landmarks.is_some()
            && self.model.is_none_or(|kind| kind.name == RIDGE.name)
            && self.settings.check(&RIDGE).is_ok()
    }

    fn ridge_for(&self, task: Task) -> Self {
        Self { model: Some(&RIDGE), task: Some(task), ..self.clone() }
    }
}

impl Pipeline {
    /// Like [`fit`](Self::fit), except that ridge on landmarks streams a file that would exceed the
    /// memory budget. With no model named, ridge takes the place of an SVM that would exceed it.
    pub fn fit_file(file: &Rereadable, options: &FitOptions, ctx: &Context) -> Result<Fit> {
        let read_all = || file.reader(ctx)?.read_all();
        let Some(count) = options.settings.landmarks.filter(|_| options.may_stream()) else {
            return Self::fit(read_all()?, options, ctx);
        };
        options.check()?;
        let passes = Passes { file, options, ctx };
        let (census, budget) = (passes.census()?, ctx.memory() as f64);
        let svm_bytes = 8.0 * census.rows as f64 * count.min(census.rows) as f64;
        let mut fit = if census.rows > 0 && census.bytes > budget {
            stream(&passes, &census)?
        } else if options.model.is_none() && svm_bytes > budget {
            let data = read_all()?;
            let task = Schema::infer(&data, &options.columns, options.goal()?)?.task;
            Self::fit(data, &options.ridge_for(task), ctx)?
        } else {
            return Self::fit(read_all()?, options, ctx);
        };
        if options.model.is_none() {
            fit.notes.push("chose ridge, since an SVM on these rows would exceed --memory".into());
        }
        Ok(fit)
    }
}

fn stream(passes: &Passes<'_>, census: &Census) -> Result<Fit> {
    let (Passes { options, ctx, .. }, start) = (*passes, Instant::now());
    let landmarks = options.settings.landmarks_among(census.rows, options.seed)?;
    let landmarks = landmarks.unwrap_or(Landmarks::uniform(0));
    let candidates = landmarks.candidates(census.rows)?;
    let room = ctx.memory() as f64 / 4.0 / census.bytes * census.rows as f64;
    let count = (room.min(SAMPLE) as usize).max(candidates.len()).max(100);
    let mut sampled = Landmarks::Uniform { count, seed: !options.seed }.candidates(census.rows)?;
    sampled.extend(&census.witnesses);
    sampled.sort_unstable();
    sampled.dedup();
    let [sample, candidates] = passes.gather([&sampled, &candidates])?.map(joined);
    let (schema, Fit { pipeline: pilot, notes: of_sample, .. }) = fit_sample(passes, sample?)?;

    let mut totals = Totals::default();
    let mut notes = each_dataset(passes, &schema, |rows| totals.add(&rows, options.log_target))?;
    let preprocessor = totals.finish(schema, options)?;
    let schema = preprocessor.encoder.schema();
    let locate =
        |error: mercer_core::Error, rows: &Dataset| preprocessor.encoder.locate(error.into(), rows);

    let candidates = Parser::new(schema).queries(&candidates?)?;
    let x = preprocessor.encoder.encode(&candidates, &mut Default::default(), ctx)?;
    let map = Nystroem::new(pilot.model.kernel(), landmarks).context(ctx.quiet()).fit(&x);
    let map = map.map_err(|error| locate(error, &candidates))?;
    let problem = Problem::new(&preprocessor, &pilot.settings, &totals)?;
    let mut sums = RidgeAccumulator::new(map, x.ncols(), problem.outputs(), ctx)?;
    each_dataset(passes, schema, |rows| {
        let examples = preprocessor.examples(&rows, ctx)?;
        let (targets, weights) = problem.targets_and_weights(&examples);
        sums.add(&examples.x, &targets, Some(&weights)).map_err(|error| locate(error, &rows))
    })?;

    let model = problem.solve(&sums, &pilot.settings)?;
    let origin = Origin { rows: totals.rows, left_out: Vec::new(), seed: options.seed };
    let pipeline = Pipeline::new(&RIDGE, pilot.settings, preprocessor, model);
    let mut pipeline = Pipeline { origin: Some(origin), validation: pilot.validation, ..pipeline };
    pipeline.validation.iter_mut().for_each(|it| it.scores.sampled = true);
    notes.extend(of_sample);
    notes.push(format!(
        "streamed the file to stay within --memory; a sample of {} rows was used for any tuning and cross-validation",
        sampled.len()
    ));
    let seconds = start.elapsed().as_secs_f64();
    let holdout = options.holdout.map(|_| score(passes, &pipeline)).transpose()?;
    Ok(Fit { pipeline, holdout, notes, seconds })
}

/// How to read the columns, and a model whose kernel and settings suit the data.
fn fit_sample(passes: &Passes<'_>, sample: Data) -> Result<(Schema, Fit)> {
    let mut options = FitOptions { holdout: None, ..passes.options.clone() };
    let goal = options.goal()?;
    let dataset = Dataset::new(sample.clone(), &options.columns, goal)?;
    let mut schema = dataset.schema().clone();
    // Only consecutive rows show that a column counts them.
    if let Some(mut top) = passes.file.reader(passes.ctx)?.next().transpose()? {
        drop_totals(&mut top);
        let top = Schema::infer(&top, &options.columns, goal)?;
        let counter = Reading::Dropped(Reason::Identifier);
        for column in &mut schema.columns {
            if matches!(column.reading, Reading::Number { .. })
                && top.columns.iter().any(|it| it.name == column.name && it.reading == counter)
            {
                column.reading = counter.clone();
                options.columns.drop.push(column.name.clone());
            }
        }
    }
    let options = options.ridge_for(schema.task);
    let mut fit = Pipeline::fit(sample, &options, passes.ctx)?;
    // A later pass tells how the whole file was read.
    fit.notes.retain(|note| !dataset.notes().contains(note));
    Ok((schema, fit))
}

/// Visits the rows to fit to, and gives what the user should know about how they were read.
fn each_dataset(
    passes: &Passes<'_>,
    schema: &Schema,
    mut visit: impl FnMut(Dataset) -> Result<()>,
) -> Result<Vec<String>> {
    let (mut parser, mut notes) = (Parser::new(schema), Vec::new());
    passes.each(|mut chunk| {
        notes.extend(chunk.note.take());
        let rows = parser.training(chunk.training())?;
        visit(match rows.weights() {
            Some(weights) => rows.select(&mercer_models::input::weighted_rows(weights)),
            None => rows,
        })
    })?;
    Ok([notes, parser.notes()].concat())
}

fn score(passes: &Passes<'_>, pipeline: &Pipeline) -> Result<Evaluation> {
    let (mut parser, mut tally) = (pipeline.parser(), Tally::new(pipeline));
    passes.each(|chunk| {
        tally.add(&parser.examples(chunk.data.select(&chunk.held)?)?, &passes.ctx.quiet())
    })?;
    tally.finish(crate::Place::file("the held-out share"))
}

fn joined(parts: Vec<Data>) -> Result<Data> {
    let rows = parts.iter().flat_map(|part| (0..part.len()).map(move |row| (part, row)));
    parts.first().ok_or_else(|| Error::Usage("there are no rows".into()))?.gather(rows)
}

/// Regression, or classification by regressing on signs.
struct Problem {
    /// What each class's row weights are multiplied by; empty for regression.
    class_weights: Vec<f64>,
}

impl Problem {
    fn new(preprocessor: &Preprocessor, settings: &Settings, totals: &Totals) -> Result<Self> {
        let TargetCoding::Classes(classes) = &preprocessor.target else {
            return Ok(Self { class_weights: Vec::new() });
        };
        let asked = match &settings.class_weight {
            Some(asked) => asked.of_classes(classes)?,
            None => ClassWeights::Given(vec![1.0; classes.len()]),
        };
        // One row for each class, with all of its weight, is weighed as the class is.
        let before = totals.class_weights(classes);
        let after = asked.apply(&Vec::from_iter(0..classes.len()), &before)?;
        Ok(Self { class_weights: after.iter().zip(before).map(|(a, b)| a / b).collect() })
    }

    fn outputs(&self) -> usize {
        mercer_models::input::signs(&[], self.class_weights.len()).ncols().max(1)
    }

    fn targets_and_weights(&self, examples: &Examples) -> (DMatrix<f64>, Vec<f64>) {
        let rows = examples.x.nrows();
        let mut weights = examples.weights.clone().unwrap_or_else(|| vec![1.0; rows]);
        let targets = match &examples.y {
            Target::Labels(labels) => {
                let rows = weights.iter_mut().zip(&labels.codes);
                rows.for_each(|(weight, &class)| *weight *= self.class_weights[class]);
                mercer_models::input::signs(&labels.codes, self.class_weights.len())
            }
            Target::Values(values) => DMatrix::from_column_slice(rows, 1, values),
            Target::None => DMatrix::zeros(rows, 0),
        };
        (targets, weights)
    }

    fn solve(&self, sums: &RidgeAccumulator, settings: &Settings) -> Result<Box<dyn Model>> {
        let model = sums.finish(settings.lambda.unwrap_or_default(), !settings.no_intercept)?;
        Ok(match self.class_weights.len() {
            0 => Box::new(model),
            classes => Box::new(model.into_classifier(Vec::from_iter(0..classes))?),
        })
    }
}
