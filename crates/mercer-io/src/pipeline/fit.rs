//! From a file's rows to a fitted [`Pipeline`].

use std::time::Instant;

use mercer_core::Context;
use mercer_formula::{OpenWidth, Template};
use mercer_kernels::AnyKernel;
use mercer_models::{Scaling, default_gamma};
use serde_json::json;

use super::{Evaluation, Facts, Origin, Pipeline, Screen, holdout};
use crate::error::counted;
use crate::kinds::{Kind, Model, Settings, Training};
use crate::{
    ColumnOptions, Data, Dataset, Error, Examples, FoldCount, Goal, Preprocessor, Result, Schema,
    Task, Tuned, tune,
};

/// Everything that `mercer fit` can be told. Only the target is needed.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// The target, and what to do with other columns.
    pub columns: ColumnOptions,
    /// The kind of model; by default `svc` or `svr`, as the target suggests.
    pub model: Option<&'static Kind>,
    /// Whether to classify or regress, where the model could do either.
    pub task: Option<Task>,
    /// The kernel; by default `rbf`. Widths that it leaves open come from the data.
    pub kernel: Option<Template>,
    /// What must pass the kernel before the fit: `mercer::check::refuse_indefinite`, or
    /// `note_indefinite` to fit it whatever the verdict. Only a named kernel is fitted without one.
    pub screen: Option<Screen>,
    /// The model's own settings.
    pub settings: Settings,
    /// How features are scaled; see [`scaling`](Self::scaling) for the default.
    pub scale: Option<Scaling>,
    /// Fit the logarithm of the target.
    pub log_target: bool,
    /// The share of rows to keep out of the fit and score it on.
    pub holdout: Option<f64>,
    /// Take the default for each setting that is not given, as `raw` does.
    pub no_tune: bool,
    /// Cross-validate on all the rows of this many folds, tuning or not. By default there are five,
    /// and large data is sampled.
    pub folds: Option<FoldCount>,
    /// For every random choice.
    pub seed: u64,
}

/// The outcome of [`Pipeline::fit`].
#[derive(Debug)]
pub struct Fit {
    /// The model.
    pub pipeline: Pipeline,
    /// Its score on the held-out rows.
    pub holdout: Option<Evaluation>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// The time from typed columns in memory to a fitted model.
    pub seconds: f64,
}

impl Pipeline {
    /// Fits a model to a table or a LIBSVM file, [tuning](tune) the settings that are not given.
    pub fn fit(data: Data, options: &FitOptions, ctx: &Context) -> Result<Fit> {
        let total = data.len();
        let (kind, dataset) = options.read(data)?;
        let mut notes = dataset.notes().to_vec();
        let (training, held_out) = match options.holdout {
            Some(share) => {
                holdout::split(&dataset, share, options.seed).map(|(a, b)| (a, Some(b)))?
            }
            None => (dataset, None),
        };
        let mut screened = options.screen_kernel(&training, ctx)?;
        ctx.checkpoint()?;

        let start = Instant::now();
        let origin = Origin::new(training.positions(), total, options.seed);
        let has_open_widths = !options.template()?.open_widths().is_empty();
        let Tuned { options, validation, notes: of_tuning } = tune(kind, &training, options, ctx)?;
        // A difference of kernels may be one for some widths and not for others.
        if has_open_widths && validation.is_some() {
            screened = options.screen_kernel(&training, ctx)?;
        }
        let trained = Self::train(kind, &training, &options, ctx)?;
        let pipeline = Self { origin: Some(origin), validation, ..trained };
        let seconds = start.elapsed().as_secs_f64();

        notes.extend(screened.into_iter().chain(of_tuning));
        notes.extend(pipeline.model.report().iter().flat_map(|report| report.notes.clone()));
        let holdout = held_out.map(|rows| pipeline.evaluate_dataset(&rows, ctx)).transpose()?;
        Ok(Fit { pipeline, holdout, notes, seconds })
    }

    /// Fits the preprocessing and then the model to all of `dataset`, with no tuning.
    pub fn train(
        kind: &'static Kind,
        dataset: &Dataset,
        options: &FitOptions,
        ctx: &Context,
    ) -> Result<Self> {
        let preprocessor = Preprocessor::fit(dataset, options)?;
        let examples = preprocessor.examples(dataset, ctx)?;
        ctx.checkpoint()?;
        let (model, settings) = examples
            .fit(kind, &preprocessor, options, ctx)
            .map_err(|error| preprocessor.encoder.locate(error, dataset))?;
        Ok(Self::new(kind, settings, preprocessor, model))
    }
}

impl FitOptions {
    /// The defaults, for predicting the column called `name`.
    pub fn target(name: &str) -> Self {
        let columns = ColumnOptions { target: Some(name.into()), ..ColumnOptions::default() };
        Self { columns, ..Self::default() }
    }

    /// Reads `data` for fitting, without its rows of weight 0, and chooses the kind of model.
    /// Fails if an option does not apply to that kind.
    pub fn read(&self, data: Data) -> Result<(&'static Kind, Dataset)> {
        let dataset = Dataset::new(data, &self.columns, self.goal()?)?;
        let task = dataset.schema().task;
        let kind = match self.model {
            Some(kind) => kind,
            None => Kind::named(if task == Task::Classify { "svc" } else { "svr" })?,
        };
        self.settings.check(kind)?;
        if self.log_target && task != Task::Regress {
            return Err(Error::Usage(format!(
                "--log-target is for regression, not for {}",
                kind.name
            )));
        }
        Ok((kind, without_weightless(dataset)?))
    }

    /// Fails if the options contradict each other, whatever the data.
    pub fn check(&self) -> Result<()> {
        if self.goal()? == Goal::Only(Task::Describe) && self.holdout.is_some() {
            return Err(Error::Usage("--holdout needs a model with a target to score on".into()));
        }
        self.holdout.map(holdout::check_share).transpose()?;
        self.model.iter().try_for_each(|kind| self.settings.check(kind))
    }

    /// The kernel, with any widths still open.
    pub fn template(&self) -> Result<Template> {
        let default = || Template::parse("rbf").map_err(mercer_core::Error::from);
        Ok(self.kernel.clone().map_or_else(default, Ok)?)
    }

    /// The scaling: none under `raw`; by the largest magnitude where zeros or signs must be kept,
    /// as for LIBSVM files and `chi2`; and otherwise standard.
    pub fn scaling(&self, schema: &Schema) -> Scaling {
        let keeps_signs = self.kernel.as_ref().is_some_and(|it| it.properties().non_negative_input);
        match self.scale {
            Some(scaling) => scaling,
            None if self.columns.raw => Scaling::None,
            None if schema.sparse || keeps_signs => Scaling::MaxAbs,
            None => Scaling::Standard,
        }
    }

    pub(super) fn goal(&self) -> Result<Goal> {
        let own = self.model.map_or(Goal::ByTarget, |kind| (kind.goal)(&self.settings));
        match (own, self.task) {
            (Goal::Only(own), Some(task)) if own != task => {
                Err(Error::Usage("--task asks for what this model does not do".into()))
            }
            (_, Some(task)) => Ok(Goal::Only(task)),
            (Goal::ByTarget, None) if self.log_target => Ok(Goal::NumbersFirst),
            (own, None) => Ok(own),
        }
    }
}

impl Examples {
    /// A starting value for each width that a kernel leaves open.
    pub fn widths(&self, open: &[OpenWidth]) -> Result<Vec<f64>> {
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let gamma = default_gamma(&self.x, self.weights.as_deref())?;
        // A sum of d absolute differences is about √d times the Euclidean distance.
        let for_l1 = (gamma / self.x.ncols().max(1) as f64).sqrt();
        let width = |open: &OpenWidth| match open.kernel {
            "laplacian" | "chi2" => for_l1,
            _ if open.is_length() => gamma.sqrt().recip(),
            _ => gamma,
        };
        Ok(open.iter().map(width).collect())
    }

    /// The kernel with starting values for its open widths, and [`Training::written`].
    pub(crate) fn kernel(&self, options: &FitOptions) -> Result<(AnyKernel, Vec<usize>)> {
        let template = options.template()?;
        let formula = template.bind(&self.widths(template.open_widths())?)?;
        Ok((AnyKernel::new(&formula), formula.written_params()))
    }

    /// A model of these rows, and its settings with the defaults filled in.
    pub(crate) fn fit(
        &self,
        kind: &Kind,
        preprocessor: &Preprocessor,
        options: &FitOptions,
        ctx: &Context,
    ) -> Result<(Box<dyn Model>, Settings)> {
        let ((kernel, written), mut settings) = (self.kernel(options)?, options.settings.clone());
        let training = self.training(preprocessor, &kernel, options.seed, ctx);
        let model = (kind.fit)(&Training { written: &written, ..training }, &mut settings)?;
        Ok((model, settings))
    }

    /// These rows, as a [`Kind`] is fitted to them.
    pub fn training<'a>(
        &'a self,
        preprocessor: &Preprocessor,
        kernel: &'a AnyKernel,
        seed: u64,
        ctx: &'a Context,
    ) -> Training<'a> {
        let (weights, unit) = (self.weights.as_deref(), preprocessor.target.unit());
        Training { x: &self.x, y: &self.y, weights, unit, kernel, written: &[], seed, ctx }
    }
}

impl Fit {
    /// The pipeline's facts, and those of this run.
    pub fn facts(&self) -> Facts {
        let mut facts = self.pipeline.facts();
        facts.push(("fit_seconds", json!(self.seconds)));
        facts.extend(self.holdout.as_ref().map(|it| ("holdout", it.facts().into_iter().collect())));
        facts
    }
}

/// Deleting such rows outright is the surest way to make weight 0 equal deleting them.
fn without_weightless(dataset: Dataset) -> Result<Dataset> {
    let Some(weights) = dataset.weights().filter(|weights| weights.contains(&0.0)) else {
        return Ok(dataset);
    };
    let rows: Vec<usize> = (0..dataset.len()).filter(|&row| weights[row] > 0.0).collect();
    if rows.is_empty() {
        return Err(dataset
            .file()
            .error(format!("all {} have weight 0", counted(dataset.len(), "row"))));
    }
    Ok(dataset.select(&rows))
}
