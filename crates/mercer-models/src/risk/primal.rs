//! Any convex loss, through explicit features.

use mercer_core::{Context, DMatrix, Report, Result, Samples, ToSamples};
use mercer_features::FeatureMap;
use mercer_solvers::{ConvexLoss, Loss, Minimum, primal};

use super::linear::Mapped;
use super::{LinearFunction, Margins, Pairs, Part, merged};
use crate::input::{self, Classes};
use crate::penalised::Penalised;
use crate::{Label, votes};

/// Minimises Σ weight × ℓ(y, ⟨w, φ(x)⟩ + b) + λ‖w‖² over the weights of a [`FeatureMap`]: the twin of
/// [`Representer`](crate::Representer), with the same answer when φ is a map of its kernel.
///
/// Time grows with rows × features² and memory with features², so it suits many rows and up to
/// several thousand features, such as random Fourier features.
#[derive(Clone, Debug)]
pub struct Primal<M, C = Loss> {
    map: M,
    loss: C,
    options: Penalised,
}

/// What [`Primal::fit`] gives.
#[derive(Clone, Debug)]
pub struct PrimalModel<M> {
    function: LinearFunction<M>,
    report: Report,
}

/// What [`Primal::fit_labels`] gives.
#[derive(Clone, Debug)]
pub struct PrimalClassifier<L, M> {
    labels: Vec<L>,
    pairs: PrimalModel<M>,
}

impl<M: FeatureMap + Clone, C: ConvexLoss> Primal<M, C> {
    /// With the defaults of [`Representer::new`](crate::Representer::new).
    pub fn new(map: M, loss: C) -> Self {
        Self { map, loss, options: Penalised::default() }
    }

    setters!(lambda, intercept, tolerance, context);

    /// As [`Representer::fit`](crate::Representer::fit).
    pub fn fit(&self, x: &(impl ToSamples + ?Sized), targets: &[f64]) -> Result<PrimalModel<M>> {
        let x = x.to_samples()?;
        self.fit_weighted(&x, targets, &vec![1.0; x.nrows()])
    }

    /// Fits with a [weight](crate::input::weights) for each row.
    pub fn fit_weighted(
        &self,
        x: &(impl ToSamples + ?Sized),
        targets: &[f64],
        weights: &[f64],
    ) -> Result<PrimalModel<M>> {
        let x = x.to_samples()?;
        let part = Part::of_numbers(targets, &input::weights(Some(weights), x.nrows())?)?;
        self.fit_parts(&x, &mut std::iter::once(part), Margins::NONE)
    }

    /// As [`Representer::fit_labels`](crate::Representer::fit_labels).
    pub fn fit_labels<L: Label>(
        &self,
        x: &(impl ToSamples + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<PrimalClassifier<L, M>> {
        let x = x.to_samples()?;
        let weights = input::weights(weights, x.nrows())?;
        let classes = Classes::new(labels, &weights)?;
        let pairs = Pairs::new(&classes, &weights, &self.loss);
        let pairs = self.fit_parts(&x, &mut pairs.parts(), Margins::of(&self.loss))?;
        Ok(PrimalClassifier { labels: classes.labels, pairs })
    }

    fn fit_parts(
        &self,
        samples: &Samples<'_>,
        parts: &mut dyn Iterator<Item = Part>,
        margins: Margins,
    ) -> Result<PrimalModel<M>> {
        let Self { map, loss, options } = self;
        let dimension = map.dimension(samples.ncols())?;
        let (mut weights, mut intercepts, mut reports) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            let features = Mapped { map, samples, rows: &part.rows, dimension };
            let risk = part.risk(loss, options);
            let Minimum { coefficients, intercept, report } = margins.scores_of(primal::solve(
                &features,
                &risk,
                options.tolerance(),
                &options.context,
            )?);
            weights.extend(coefficients);
            intercepts.push(intercept);
            reports.push(report);
        }
        let weights = DMatrix::from_vec(dimension, intercepts.len(), weights);
        let function = LinearFunction::new(map.clone(), samples.ncols(), weights, intercepts)?;
        let function = function.with_context(options.context.unmonitored());
        Ok(PrimalModel { function, report: merged(reports)? })
    }
}

impl<M: FeatureMap> PrimalModel<M> {
    /// f(z) for each row z of `x`.
    pub fn predict(&self, x: &(impl ToSamples + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.function.scores(x)?.data.into())
    }

    /// f, with its w and b.
    pub fn function(&self) -> &LinearFunction<M> {
        &self.function
    }

    /// How the fit ended, with its certificate.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { function: self.function.with_context(context), ..self }
    }
}

impl<L: Label, M: FeatureMap> PrimalClassifier<L, M> {
    /// The label of each row of `x`: the one with the top [score](Self::scores).
    pub fn predict(&self, x: &(impl ToSamples + ?Sized)) -> Result<Vec<L>> {
        let winners = votes::winners(self.labels.len(), &self.function().scores(x)?);
        Ok(winners.into_iter().map(|class| self.labels[class].clone()).collect())
    }

    /// As [`RepresenterClassifier::scores`](crate::RepresenterClassifier::scores).
    pub fn scores(&self, x: &(impl ToSamples + ?Sized)) -> Result<DMatrix<f64>> {
        let (classes, pair_scores) = (self.labels.len(), self.function().scores(x)?);
        Ok(if classes == 2 { pair_scores } else { votes::tally(classes, &pair_scores) })
    }

    /// The labels, rising.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The score of each of the [`class_pairs`](crate::votes::class_pairs), with its w and b.
    pub fn function(&self) -> &LinearFunction<M> {
        self.pairs.function()
    }

    /// How the fit ended, with objectives and certificates summed over the pairs.
    pub fn report(&self) -> &Report {
        self.pairs.report()
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { pairs: self.pairs.with_context(context), ..self }
    }
}
