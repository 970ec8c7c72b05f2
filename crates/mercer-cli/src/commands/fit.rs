//! `mercer fit`.

use std::convert::Infallible;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use mercer::check::{note_indefinite, refuse_indefinite};
use mercer::formula::Template;
use mercer::io::kinds::{ClassWeight, KINDS, Kind, LandmarksBy, Settings};
use mercer::io::{
    ColumnOptions, Error, Fit, FitOptions, FoldCount, Gaps, Pipeline, Result, Task, check_output,
};
use mercer::models::{Loss, Scaling};
use serde_json::json;

use crate::options::{DataFile, Resources, choice, finite, is_dash};
use crate::{print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer fit penguins.csv --target species --holdout 0.2 -o penguins.mercer
  mercer fit houses.xlsx --target price --log-target --drop address -o houses.mercer
  mercer fit a9a.gz --raw --kernel 'rbf(gamma=0.05)' -C 1 -o a9a.mercer
  mercer fit normal.csv --model one-class --nu 0.05 -o novelty.mercer";

const TASKS: &[(&str, Task)] = &[("classify", Task::Classify), ("regress", Task::Regress)];

const LANDMARKS: &[(&str, LandmarksBy)] = &[
    ("uniform", LandmarksBy::Uniform),
    ("pivoted", LandmarksBy::Pivoted),
    ("first", LandmarksBy::First),
];

/// The table of columns is cut short past this many lines.
const SHOWN_COLUMNS: usize = 25;

/// Fit a model to a table or a LIBSVM file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,

    /// Keep this share of the rows out of the fit, and print the score on them
    #[arg(long, value_name = "SHARE", value_parser = finite)]
    holdout: Option<f64>,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten, next_help_heading = "Model")]
    model: ModelArgs,

    #[command(flatten, next_help_heading = "Tuning")]
    tuning: TuningArgs,

    #[command(flatten, next_help_heading = "Columns")]
    columns: ColumnArgs,

    #[command(flatten, next_help_heading = None)]
    data: DataFile,

    #[command(flatten)]
    resources: Resources,
}

#[derive(Debug, clap::Args)]
struct ModelArgs {
    /// The kind of model [default: svc for labels, svr for numbers]
    #[arg(long, value_name = "NAME", value_parser = kinds())]
    model: Option<&'static Kind>,

    /// Whether the target is labels or numbers, where the model takes either
    #[arg(long, value_parser = choice(TASKS))]
    task: Option<Task>,

    /// The kernel, such as 'rbf(gamma=0.5)' or 'poly(degree=3) + 0.1*linear' [default: rbf]
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    kernel: Option<String>,

    /// LIBSVM's users try this first, and would be pointed to --lambda
    #[arg(short, long, hide = true, value_name = "X", value_parser = in_the_kernel)]
    gamma: Option<Infallible>,

    /// Fit even if the formula is shown not to be a kernel
    #[arg(long)]
    allow_indefinite: bool,

    /// The price of an SVM's errors; inf is the hard margin
    #[arg(short = 'C', value_name = "X")]
    c: Option<f64>,

    /// The price of a function's squared norm
    #[arg(long, value_name = "X", value_parser = finite)]
    lambda: Option<f64>,

    /// The error that costs nothing, in the target's units
    #[arg(long, value_name = "X", value_parser = finite)]
    epsilon: Option<f64>,

    /// At most this share of rows are errors, and at least this share support vectors
    #[arg(long, value_name = "X", value_parser = finite)]
    nu: Option<f64>,

    /// The loss of --model representer [default: hinge for labels, squared for numbers]
    #[arg(long, value_name = "NAME", value_parser = Loss::ALL.map(Loss::name))]
    loss: Option<String>,

    /// The error past which --loss huber is linear, in the target's units
    #[arg(long, value_name = "X", value_parser = finite)]
    delta: Option<f64>,

    /// The quantile that --loss quantile predicts [default: 0.5]
    #[arg(long, value_name = "X", value_parser = finite)]
    quantile: Option<f64>,

    /// How many neighbours --model knn asks
    #[arg(long, value_name = "K")]
    neighbours: Option<usize>,

    /// Let each neighbour count in proportion to its kernel value
    #[arg(long)]
    kernel_weighted: bool,

    /// Approximate the kernel with this many landmarks (Nyström)
    #[arg(long, value_name = "M")]
    landmarks: Option<usize>,

    /// How to choose the landmarks; first takes them from the top of the file [default: uniform]
    #[arg(long, value_name = "HOW", value_parser = choice(LANDMARKS), requires = "landmarks")]
    landmarks_by: Option<LandmarksBy>,

    /// How many components --model pca finds [default: 2]
    #[arg(long, value_name = "K")]
    components: Option<usize>,

    /// What --model gp multiplies the kernel by, in the target's units squared [default: learnt]
    #[arg(long, value_name = "X", value_parser = finite)]
    amplitude: Option<f64>,

    /// The variance of the noise of --model gp [default: learnt]
    #[arg(long, value_name = "X", value_parser = finite)]
    noise: Option<f64>,

    /// Let --model gp learn a length scale for each feature
    #[arg(long)]
    length_scales: bool,

    /// Let --model gp also move the numbers written in --kernel
    #[arg(long)]
    learn_kernel: bool,

    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,

    /// balanced, or a weight for some labels, as in yes=5,no=1
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    class_weight: Option<ClassWeight>,

    /// Calibrate probabilities, for predict --proba
    #[arg(long)]
    probability: bool,

    /// The solver's tolerance
    #[arg(long, value_name = "X", value_parser = finite)]
    tol: Option<f64>,
}

#[derive(Debug, clap::Args)]
struct TuningArgs {
    /// Take the default for each setting that is not given, instead of tuning it
    #[arg(long)]
    no_tune: bool,

    /// Cross-validate on all rows in K folds; loo leaves one out [default: 5, sampling large data]
    #[arg(long, value_name = "K|loo")]
    folds: Option<FoldCount>,

    /// Keep rows with the same value in this column together, in folds and in --holdout
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
}

#[derive(Debug, clap::Args)]
struct ColumnArgs {
    /// The column of row weights
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,

    /// How to scale numbers [default: standard; maxabs for LIBSVM files and chi2]
    #[arg(long, value_name = "HOW", value_parser = scalings())]
    scale: Option<Scaling>,

    /// Take numbers as they are: no scaling, imputing, encoding, dropping or tuning
    #[arg(long)]
    raw: bool,

    /// Fit the logarithm of the target
    #[arg(long)]
    log_target: bool,

    /// Leave a column out (repeatable)
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,

    /// Read a column as numbers (repeatable)
    #[arg(long, value_name = "COLUMN")]
    number: Vec<String>,

    /// Read a column as categories (repeatable)
    #[arg(long, value_name = "COLUMN")]
    category: Vec<String>,

    /// Read a column as dates (repeatable)
    #[arg(long, value_name = "COLUMN")]
    date: Vec<String>,

    /// Another way that the file writes a gap, such as -999 (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// A usual mark for a gap, such as NA, that is a value here (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    not_missing: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let options = self.options()?;
        options.check()?;
        if is_dash(&self.output) {
            return Err(Error::Usage("-o must name a file, since results go to stdout".into()));
        }
        check_output(&self.output, &[&self.data.path])?;

        let ctx = self.resources.context();
        let fit = match options.may_stream() {
            true => Pipeline::fit_file(&self.data.rereadable()?, &options, &ctx)?,
            false => Pipeline::fit(self.data.open(&ctx)?.read_all()?, &options, &ctx)?,
        };
        fit.pipeline.save(&self.output)?;
        self.report(&fit)
    }

    fn options(&self) -> Result<FitOptions> {
        let Self { model, columns, .. } = self;
        let kernel = model.kernel.as_deref().map(Template::parse).transpose();
        Ok(FitOptions {
            columns: ColumnOptions {
                target: self.target.clone(),
                weight: columns.weight.clone(),
                group: self.tuning.group.clone(),
                drop: columns.drop.clone(),
                number: columns.number.clone(),
                category: columns.category.clone(),
                date: columns.date.clone(),
                gaps: Gaps {
                    missing: columns.missing.clone(),
                    not_missing: columns.not_missing.clone(),
                },
                raw: columns.raw,
            },
            model: model.model,
            task: model.task,
            kernel: kernel.map_err(|error| Error::Usage(format!("--kernel: {error}")))?,
            screen: Some(if model.allow_indefinite { note_indefinite } else { refuse_indefinite }),
            settings: Settings {
                c: model.c,
                lambda: model.lambda,
                epsilon: model.epsilon,
                nu: model.nu,
                loss: model.loss.clone(),
                delta: model.delta,
                quantile: model.quantile,
                neighbours: model.neighbours,
                kernel_weighted: model.kernel_weighted,
                landmarks: model.landmarks,
                landmarks_by: model.landmarks_by,
                components: model.components,
                amplitude: model.amplitude,
                noise: model.noise,
                length_scales: model.length_scales,
                learn_kernel: model.learn_kernel,
                no_intercept: model.no_intercept,
                class_weight: model.class_weight.clone(),
                probability: model.probability,
                tol: model.tol,
            },
            scale: columns.scale,
            log_target: columns.log_target,
            holdout: self.holdout,
            no_tune: self.tuning.no_tune,
            folds: self.tuning.folds,
            seed: self.seed,
        })
    }

    fn report(&self, fit: &Fit) -> Result<()> {
        terminal::notes(&fit.notes);
        let (mut facts, treatments) = (fit.facts(), fit.pipeline.preprocessor.encoder.treatments());
        if self.json {
            facts.extend([("columns", json!(treatments)), ("notes", json!(fit.notes))]);
            return print::json(facts);
        }
        facts.retain(|(key, _)| *key != "holdout");
        facts.extend(fit.holdout.as_ref().map(|held| {
            let ((name, score), rows) = (held.score(), held.rows);
            ("held_out", json!(format!("{name} {} on {rows} rows", print::number(score))))
        }));
        let details = ["method", "iterations", "gap", "primal", "dual", "kkt_violation"];
        print::sections(&[
            print::treatments(treatments, SHOWN_COLUMNS),
            print::facts(&facts, &details),
        ])
    }
}

fn in_the_kernel(gamma: &str) -> Result<Infallible, String> {
    Err(format!("it belongs to the kernel, as in --kernel 'rbf(gamma={gamma})'"))
}

fn kinds() -> impl TypedValueParser<Value = &'static Kind> {
    let values = KINDS.iter().map(|kind| PossibleValue::new(kind.name).help(kind.about));
    PossibleValuesParser::new(values).try_map(|name| Kind::named(&name))
}

fn scalings() -> impl TypedValueParser<Value = Scaling> {
    PossibleValuesParser::new(Scaling::ALL.map(Scaling::name))
        .try_map(|name| name.parse::<Scaling>())
}
