//! Fits to folds, each with preprocessing of its own, so that no held-out row shapes the model that
//! it scores.

use mercer_core::{Context, RowBuffer, Samples};
use mercer_models::input::pick;
use mercer_models::selection::{Experiment, Metric, Misses, SharedKernel, Split};
use mercer_models::{Domain, threads};

use super::space::Space;
use crate::kinds::{Kind, Path, Predicted, Predictions, Wanted};
use crate::{Dataset, Error, Examples, FitOptions, Preprocessor, Result, Surprises, Target};

#[derive(Clone, Copy)]
pub(super) struct Trials<'a> {
    pub kind: &'static Kind,
    pub dataset: &'a Dataset,
    /// With no class weights, since a fold may lack a class. They are in `weights`.
    pub options: &'a FitOptions,
    pub space: &'a Space,
    pub metric: Metric,
    /// For each row, the number of its class, or its target or the logarithm of that.
    pub targets: &'a [f64],
    pub weights: &'a [f64],
}

pub(super) enum Fold {
    /// Its training rows have one class, or no column that varies. These are a constant's misses.
    Barren(Vec<f64>),
    Encoded(Box<Encoded>),
}

pub(super) struct Encoded {
    preprocessor: Preprocessor,
    train: Examples,
    /// The training and held-out rows together, in the file's order.
    x: Samples<'static>,
    /// Positions in `x`.
    split: Split,
    /// The targets of the held-out rows.
    truth: Vec<f64>,
    /// The target that each of the fold's own classes stands for.
    classes: Vec<f64>,
}

impl Experiment for Trials<'_> {
    type Fold = Fold;

    fn prepare(&self, split: &Split, ctx: &Context) -> mercer_core::Result<Fold> {
        let train = self.dataset.select(&split.train);
        // It succeeded on all the rows, so it can only be that these few have nothing to learn from.
        let Ok(preprocessor) = Preprocessor::fit(&train, self.options) else {
            let known = split.train.iter().map(|&row| (self.targets[row], self.weights[row]));
            let constant = self.metric.constant(known);
            let miss = |&row: &usize| self.metric.miss(self.targets[row], constant);
            return Ok(Fold::Barren(split.test.iter().map(miss).collect()));
        };
        let encoded = self.encode(preprocessor, &train, split, ctx).map_err(numerical)?;
        Ok(Fold::Encoded(Box::new(encoded)))
    }

    fn misses(
        &self,
        folds: &[Fold],
        path: &[Vec<f64>],
        ctx: &Context,
    ) -> mercer_core::Result<Vec<Vec<Misses>>> {
        let path = path.iter().map(|point| self.space.at(point, self.options));
        let path = path.collect::<Result<Vec<_>>>().map_err(numerical)?;
        // A width that is left open comes from each fold's own rows.
        let has_one_kernel = path[0].template().is_ok_and(|it| it.open_widths().is_empty());
        let alike = folds.chunk_by(|a, b| match (a, b) {
            (Fold::Encoded(a), Fold::Encoded(b)) => has_one_kernel && are_equal(&a.x, &b.x),
            _ => false,
        });
        let misses = threads::map(ctx, usize::MAX, alike, |folds| match folds {
            [Fold::Barren(misses)] => Ok(vec![vec![Ok(misses.clone()); path.len()]]),
            _ => {
                let folds = Vec::from_iter(folds.iter().filter_map(Fold::encoded));
                let predictions = self.predict(&folds, &path, ctx).map_err(numerical)?;
                let misses = |(fold, predictions): (&Encoded, Predictions)| {
                    predictions.into_iter().map(|it| Ok(fold.misses(it?, self.metric))).collect()
                };
                Ok(folds.into_iter().zip(predictions).map(misses).collect())
            }
        });
        Ok(misses?.concat())
    }
}

impl Trials<'_> {
    fn encode(
        &self,
        preprocessor: Preprocessor,
        train: &Dataset,
        split: &Split,
        ctx: &Context,
    ) -> Result<Encoded> {
        let weights = Some(pick(self.weights, &split.train));
        let train = Examples { weights, ..preprocessor.examples(train, ctx)? };
        let mut classes = Vec::new();
        if let Target::Labels(labels) = &train.y {
            classes.resize(labels.classes.len(), 0.0);
            for (&class, &row) in labels.codes.iter().zip(&split.train) {
                classes[class] = self.targets[row];
            }
        }
        let mut rows = [&split.train[..], &split.test].concat();
        rows.sort_unstable();
        let surprises = &mut Surprises::default();
        let x = preprocessor.encoder.encode(&self.dataset.select(&rows), surprises, ctx)?;
        let (held, kept) =
            (0..rows.len()).partition(|&at| split.test.binary_search(&rows[at]).is_ok());
        let truth = pick(self.targets, &split.test);
        Ok(Encoded {
            preprocessor,
            train,
            x,
            split: Split { train: kept, test: held },
            truth,
            classes,
        })
    }

    /// For folds whose preprocessing came out the same, which can therefore share a kernel matrix.
    fn predict(
        &self,
        folds: &[&Encoded],
        path: &[FitOptions],
        ctx: &Context,
    ) -> Result<Vec<Predictions>> {
        let Some(follow) = self.kind.tunable.path else {
            let one_by_one = |fold: &&Encoded| {
                let query = fold.x.select(&fold.split.test);
                let predict = |options: &FitOptions| {
                    let (model, _) = fold.train.fit(self.kind, &fold.preprocessor, options, ctx)?;
                    Ok(model.predict(&query, Wanted::default(), ctx)?.predicted)
                };
                Ok(path.iter().map(|options| predict(options).map_err(numerical)).collect())
            };
            return Ok(threads::map(ctx, usize::MAX, folds, one_by_one)?);
        };
        let settings = &Vec::from_iter(path.iter().map(|options| options.settings.clone()));
        let (kernel, splits) =
            (folds[0].train.kernel(&path[0])?.0, folds.iter().map(|it| &it.split));
        // As in the fit itself, an intercept absorbs a shift of a linear kernel's data.
        let Encoded { x, split, .. } = folds[0];
        let centred =
            (!settings[0].no_intercept).then(|| kernel.centred(x, &split.train, false)).flatten();
        let x = centred.as_ref().map_or(x, |(rows, _)| rows);
        let shared = &SharedKernel::new(&kernel, x, splits, path.len(), ctx)?;
        Ok(threads::map(ctx, usize::MAX, folds, |fold| {
            let rows = fold.train.training(&fold.preprocessor, &kernel, self.options.seed, ctx);
            let (split, is_search) = (&fold.split, !self.space.is_empty());
            follow(&Path { rows, kernel: shared, split, settings, is_search }).map_err(numerical)
        })?)
    }
}

impl Fold {
    fn encoded(&self) -> Option<&Encoded> {
        if let Self::Encoded(fold) = self { Some(fold) } else { None }
    }
}

impl Encoded {
    fn misses(&self, predicted: Predicted, metric: Metric) -> Vec<f64> {
        let map = self.preprocessor.target.affine();
        let predicted = match predicted {
            Predicted::Classes(codes) => pick(&self.classes, &codes),
            Predicted::Values(values) => {
                values.into_iter().map(|value| map.invert(value)).collect()
            }
            Predicted::Components(_) => Vec::new(),
        };
        self.truth.iter().zip(predicted).map(|(&truth, guess)| metric.miss(truth, guess)).collect()
    }
}

fn are_equal(a: &Samples<'_>, b: &Samples<'_>) -> bool {
    let (mut left, mut right) = (RowBuffer::default(), RowBuffer::default());
    let same_row = |row| a.row(row, &mut left).entries().eq(b.row(row, &mut right).entries());
    (a.nrows(), a.ncols()) == (b.nrows(), b.ncols()) && (0..a.nrows()).all(same_row)
}

/// An error as the search takes it.
fn numerical(error: Error) -> mercer_core::Error {
    match error {
        Error::Core(error) => error,
        other => mercer_core::Error::Data(other.to_string()),
    }
}
