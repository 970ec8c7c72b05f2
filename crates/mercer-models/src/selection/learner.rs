//! Searching over this crate's models, on data that needs no preparing.

use mercer_core::{Context, Report, Result, require};
use mercer_gram::{Basis, Data, Domain, threads};
use mercer_solvers::ConvexLoss;

use super::{
    Experiment, Misses, Search, Shared, SharedBasis, SharedKernel, SharedRows, Split, Tuning,
};
use crate::input::pick;
use crate::{
    KernelLogistic, KernelRidge, Label, LogisticModel, Representer, RepresenterModel, RidgeModel,
    Svc, SvcModel, Svr, SvrModel, input,
};

/// The settings of a model that predicts a `Y`, as [`Search::fit`] uses them. For any other model,
/// write an [`Experiment`].
pub trait Learner<Y> {
    /// The fitted model.
    type Model;

    /// Whether `Y` is a label.
    const CLASSIFIES: bool;

    /// Whether an intercept absorbs any shift of a linear kernel's data.
    fn has_intercept(&self) -> bool;

    /// Fits, starting from a model of the same rows if that helps.
    fn learn(
        self,
        x: &SharedRows<'_>,
        y: &[Y],
        weights: &[f64],
        earlier: Option<&Self::Model>,
        context: Context,
    ) -> Result<Self::Model>;

    /// How the fit ended.
    fn report(model: &Self::Model) -> &Report;

    /// A prediction for each row.
    fn predict(model: &Self::Model, x: &SharedRows<'_>) -> Result<Vec<Y>>;

    /// The [miss](super::Metric) of one prediction.
    fn miss(truth: &Y, predicted: &Y) -> f64;
}

struct Models<'a, Y, D: ?Sized, F, M> {
    x: &'a D,
    y: &'a [Y],
    weights: &'a [f64],
    kernel_axes: usize,
    kernel: F,
    model: M,
}

impl Search {
    /// Searches over a `kernel`, made from a value for each [`kernel_axis`](Self::kernel_axis), and a
    /// `model`, made from one for each other [`axis`](Self::axis). The folds share one
    /// [matrix](SharedKernel) for each kernel.
    pub fn fit<Y, K, L>(
        &self,
        x: &(impl Data<K::Basis> + Sync + ?Sized),
        y: &[Y],
        kernel: impl Fn(&[f64]) -> Result<K> + Sync,
        model: impl Fn(Shared, &[f64]) -> L + Sync,
    ) -> Result<Tuning>
    where
        Y: Label + Sync,
        K: Domain,
        L: Learner<Y>,
    {
        let count = K::Basis::count(&x.rows()?);
        require::one_per_row("targets", y.len(), count)?;
        require::one_per_row("rows in the folds", self.folds.of_rows().len(), count)?;
        let weights = &input::weights(self.weights.as_deref(), count)?;
        let search = if L::CLASSIFIES { &self.clone().labels(y)? } else { self };
        search.run(&Models { x, y, weights, kernel_axes: self.grid.kernel_axes, kernel, model })
    }
}

impl<Y, D, K, L, F, M> Experiment for Models<'_, Y, D, F, M>
where
    Y: Label + Sync,
    D: Data<K::Basis> + Sync + ?Sized,
    K: Domain,
    L: Learner<Y>,
    F: Fn(&[f64]) -> Result<K> + Sync,
    M: Fn(Shared, &[f64]) -> L + Sync,
{
    type Fold = Split;

    fn prepare(&self, split: &Split, _: &Context) -> Result<Split> {
        Ok(split.clone())
    }

    fn misses(
        &self,
        folds: &[Split],
        path: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Misses>>> {
        let (rows, kernel) = (self.x.rows()?, (self.kernel)(&path[0][..self.kernel_axes])?);
        let stand_in = Shared(kernel.kernel_properties());
        let at = |point: &Vec<f64>| (self.model)(stand_in, &point[self.kernel_axes..]);
        let may_centre = path.iter().all(|point| at(point).has_intercept());
        let centred =
            may_centre.then(|| kernel.centred(&rows, &input::weighted_rows(self.weights), false));
        let rows = centred.flatten().map_or(rows, |(rows, _)| rows);
        let shared = SharedKernel::new(&kernel, &rows, folds, path.len(), context)?;
        threads::map(context, usize::MAX, folds, |split| {
            let (y, weights) = (pick(self.y, &split.train), pick(self.weights, &split.train));
            let mut seen = input::weighted_rows(&weights).into_iter().map(|row| &y[row]);
            let predicted = match seen.next() {
                Some(only) if L::CLASSIFIES && seen.all(|label| label == only) => {
                    vec![Ok(vec![only.clone(); split.test.len()]); path.len()]
                }
                _ => shared.follow(split, &y, &weights, path.iter().map(at), context),
            };
            let miss = |(&row, predicted): (&usize, Y)| L::miss(&self.y[row], &predicted);
            let misses = |predicted: Vec<Y>| split.test.iter().zip(predicted).map(miss).collect();
            Ok(predicted.into_iter().map(|predicted| predicted.map(misses)).collect())
        })
    }
}

/// Implements [`Learner`] for settings that have `context` and `fit_weighted`, and perhaps a warm start.
macro_rules! learner {
    (
        [$($generics:tt)*] $settings:ty => $model:ty, $y:ty, $classifies:literal, $miss:expr,
        $($intercept:ident).+
        $(, $warm:ident)?
    ) => {
        impl<$($generics)*> Learner<$y> for $settings {
            type Model = $model;

            const CLASSIFIES: bool = $classifies;

            fn has_intercept(&self) -> bool {
                self.$($intercept).+
            }

            fn learn(
                self,
                x: &SharedRows<'_>,
                y: &[$y],
                weights: &[f64],
                _earlier: Option<&$model>,
                context: Context,
            ) -> Result<$model> {
                let settings = self.context(context);
                $(let settings = _earlier.into_iter().fold(settings, |settings, earlier| {
                    settings.$warm(earlier.expansion())
                });)?
                settings.fit_weighted(x, y, weights)
            }

            fn report(model: &$model) -> &Report {
                model.report()
            }

            fn predict(model: &$model, x: &SharedRows<'_>) -> Result<Vec<$y>> {
                model.predict(x)
            }

            fn miss(truth: &$y, predicted: &$y) -> f64 {
                $miss(truth, predicted)
            }
        }
    };
}

learner!([L: Label] Svc<Shared> => SvcModel<L, SharedBasis>, L, true, wrong, intercept, warm_start);
learner!([L: Label] KernelLogistic<Shared> => LogisticModel<L, SharedBasis>, L, true, wrong, options.intercept);
learner!([] Svr<Shared> => SvrModel<SharedBasis>, f64, false, shortfall, training.intercept, warm_start);
learner!([] KernelRidge<Shared> => RidgeModel<SharedBasis>, f64, false, shortfall, options.intercept);
learner!(
    [C: ConvexLoss] Representer<Shared, C> => RepresenterModel<SharedBasis>, f64, false, shortfall,
    options.intercept, warm_start
);

fn wrong<L: Label>(label: &L, predicted: &L) -> f64 {
    f64::from(label != predicted)
}

fn shortfall(target: &f64, predicted: &f64) -> f64 {
    target - predicted
}
