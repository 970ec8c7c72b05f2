//! Searching over this crate's models, on data that needs no preparing.

use mercer_core::{Context, Result, require};
use mercer_gram::{Basis, Data, Domain, threads};
use mercer_solvers::ConvexLoss;

use super::shared::for_reuse;
use super::{Experiment, Metric, Search, Shared, SharedBasis, SharedRows, Split, Tuning};
use crate::{
    KernelLogistic, KernelRidge, Label, LogisticModel, Representer, RepresenterModel, RidgeModel,
    Svc, SvcModel, Svr, SvrModel,
};

/// The settings of a model that predicts a `Y`, as [`Search::fit`] uses them. For any other model,
/// write an [`Experiment`].
pub trait Learner<Y> {
    /// The fitted model.
    type Model;

    /// Whether `Y` is a label.
    const CLASSIFIES: bool;

    /// Fits, starting from a model of the same rows if that helps.
    fn learn(
        self,
        x: &SharedRows<'_>,
        y: &[Y],
        weights: &[f64],
        earlier: Option<&Self::Model>,
        context: Context,
    ) -> Result<Self::Model>;

    /// The [miss](Metric) on each row.
    fn misses(model: &Self::Model, x: &SharedRows<'_>, y: &[Y]) -> Result<Vec<f64>>;
}

struct Models<'a, Y, R, K, M> {
    rows: &'a R,
    y: &'a [Y],
    weights: &'a [f64],
    kernel_axes: usize,
    kernel: K,
    model: M,
}

impl Search {
    /// Searches over a `kernel`, made from a value for each [`kernel_axis`](Self::kernel_axis), and a
    /// `model`, made from one for each other [`axis`](Self::axis). The folds share one
    /// matrix for each kernel, which is stored if its values are dear.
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
        let weights = crate::input::weights(self.weights.as_deref(), count)?;
        let own = if L::CLASSIFIES { Metric::Accuracy } else { Metric::Rmse };
        let search = self.clone().metric(self.metric.unwrap_or(own));
        let mut tuning = search.run(&Models {
            rows: &x,
            y,
            weights: &weights,
            kernel_axes: self.kernel_axes,
            kernel,
            model,
        })?;
        if L::CLASSIFIES {
            tuning.notes.extend(self.folds.warnings(y)?);
        }
        Ok(tuning)
    }
}

impl<Y, D, K, L, F, M> Experiment for Models<'_, Y, &D, F, M>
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
    ) -> Result<Vec<Vec<Vec<f64>>>> {
        let (rows, kernel) = (self.rows.rows()?, (self.kernel)(&path[0][..self.kernel_axes])?);
        let shared = Shared(kernel.kernel_properties());
        let fitted: usize = folds.iter().map(|split| split.train.len()).sum();
        let gram = &*for_reuse(kernel.gram(&rows, context)?, fitted, context)?;
        threads::map(context, usize::MAX, folds, |Split { train, test }| {
            let pick = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| self.y[row].clone()));
            let (known, unknown) = (pick(train), pick(test));
            let weights = Vec::from_iter(train.iter().map(|&row| self.weights[row]));
            let mut seen =
                known.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0).map(|(y, _)| y);
            if let Some(only) =
                seen.next().filter(|&first| L::CLASSIFIES && seen.all(|y| y == first))
            {
                return Ok(vec![
                    unknown.iter().map(|y| f64::from(y != only)).collect();
                    path.len()
                ]);
            }
            let mut earlier = None;
            let misses = |point: &Vec<f64>| {
                let (learner, x) = (
                    (self.model)(shared, &point[self.kernel_axes..]),
                    SharedRows { gram, rows: train },
                );
                let model =
                    learner.learn(&x, &known, &weights, earlier.as_ref(), context.clone())?;
                L::misses(earlier.insert(model), &SharedRows { gram, rows: test }, &unknown)
            };
            path.iter().map(misses).collect()
        })
    }
}

/// Implements [`Learner`] for settings that have `context` and `fit_weighted`, and perhaps a warm start.
macro_rules! learner {
    ([$($generics:tt)*] $settings:ty => $model:ty, $y:ty, $classifies:literal, $miss:expr $(, $warm:expr)?) => {
        impl<$($generics)*> Learner<$y> for $settings {
            type Model = $model;

            const CLASSIFIES: bool = $classifies;

            fn learn(self, x: &SharedRows<'_>, y: &[$y], weights: &[f64], _earlier: Option<&$model>, context: Context) -> Result<$model> {
                let settings = self.context(context);
                $(let settings = _earlier.into_iter().fold(settings, $warm);)?
                settings.fit_weighted(x, y, weights)
            }

            fn misses(model: &$model, x: &SharedRows<'_>, y: &[$y]) -> Result<Vec<f64>> {
                Ok(y.iter().zip(&model.predict(x)?).map($miss).collect())
            }
        }
    };
}

learner!([L: Label] Svc<Shared> => SvcModel<L, SharedBasis>, L, true, wrong, Svc::warm_start);
learner!([L: Label] KernelLogistic<Shared> => LogisticModel<L, SharedBasis>, L, true, wrong);
learner!([] Svr<Shared> => SvrModel<SharedBasis>, f64, false, shortfall, Svr::warm_start);
learner!([] KernelRidge<Shared> => RidgeModel<SharedBasis>, f64, false, shortfall);
learner!(
    [C: ConvexLoss] Representer<Shared, C> => RepresenterModel<SharedBasis>, f64, false, shortfall,
    |settings, earlier| settings.warm_start(earlier.expansion())
);

fn wrong<L: Label>((label, predicted): (&L, &L)) -> f64 {
    f64::from(label != predicted)
}

fn shortfall((target, predicted): (&f64, &f64)) -> f64 {
    target - predicted
}
