//! Ridge regression on more rows than memory holds.

use mercer_core::{Context, DMatrix, Error, Result, Samples, ToSamples, require};
use mercer_features::FeatureMap;
use mercer_solvers::landmark::Moments;
use mercer_solvers::ridge::Solution;

use super::{RidgeModel, Targets, check_targets};
use crate::{Coefficients, Expansion, LinearFunction, NystroemMap, input};

/// The rows that are turned into features at once.
const BATCH: usize = 2048;

/// Ridge regression on explicit features, a chunk of rows at a time, in memory that depends on the
/// number of features alone. The map is a [`NystroemMap`], random features or any other.
///
/// Accumulators of the same map [merge](Self::merge), in any order, into what one pass over all
/// their rows would give, up to rounding. λ is chosen last, so one pass serves every λ.
#[derive(Clone, Debug)]
pub struct RidgeAccumulator<M = NystroemMap> {
    map: M,
    inputs: usize,
    moments: Moments,
    context: Context,
}

impl<M: FeatureMap> RidgeAccumulator<M> {
    /// An empty accumulator, for rows of `inputs` coordinates and `targets` targets.
    pub fn new(map: M, inputs: usize, targets: usize, context: &Context) -> Result<Self> {
        let moments = Moments::new(map.dimension(inputs)?, targets, context)?;
        Ok(Self::from_parts(map, inputs, moments)?.with_context(context.clone()))
    }

    /// An accumulator from what its accessors returned.
    pub fn from_parts(map: M, inputs: usize, moments: Moments) -> Result<Self> {
        if map.dimension(inputs)? != moments.features() || moments.outputs() == 0 {
            return Err(Error::Data(
                "the moments need a target, and as many features as the map".into(),
            ));
        }
        Ok(Self { map, inputs, moments, context: Context::default() })
    }

    /// Works with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Takes in a chunk, which may be empty. If this fails, nothing is taken in.
    pub fn add(
        &mut self,
        x: &(impl ToSamples + ?Sized),
        targets: &(impl Targets + ?Sized),
        weights: Option<&[f64]>,
    ) -> Result<()> {
        let transform =
            |rows: &Samples<'_>, out: &mut [f64]| self.map.transform_into(rows, out, &self.context);
        let (x, targets) = (x.to_samples()?, targets.to_matrix());
        self.moments =
            extended(self.moments.clone(), &transform, &x, &targets, weights, &self.context)?;
        Ok(())
    }

    /// Takes in the rows that `other` has seen. If this fails, nothing is taken in.
    pub fn merge(&mut self, other: &Self) -> Result<()>
    where
        M: PartialEq,
    {
        if (&self.map, self.inputs) != (&other.map, other.inputs) {
            return Err(Error::Data(
                "accumulators of different feature maps cannot be merged".into(),
            ));
        }
        let mut merged = self.moments.clone();
        merged.merge(&other.moments, &self.context)?;
        self.moments = merged;
        Ok(())
    }

    /// The w and b that minimise Σ weight × (y − w·φ(x) − b)² + λ‖w‖² on the rows so far.
    pub fn solve(&self, lambda: f64, intercept: bool) -> Result<Solution> {
        self.moments.solve(lambda, intercept, &self.context)
    }

    /// What [`solve`](Self::solve) finds, as a function to predict with.
    pub fn finish_linear(&self, lambda: f64, intercept: bool) -> Result<LinearFunction<M>>
    where
        M: Clone,
    {
        let Solution { coefficients, intercepts, .. } = self.solve(lambda, intercept)?;
        let function =
            LinearFunction::new(self.map.clone(), self.inputs, coefficients, intercepts)?;
        Ok(function.with_context(self.context.unmonitored()))
    }

    /// The feature map.
    pub fn map(&self) -> &M {
        &self.map
    }

    /// The number of coordinates in a row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// All that is kept of the rows.
    pub fn moments(&self) -> &Moments {
        &self.moments
    }
}

impl RidgeAccumulator<NystroemMap> {
    /// The model that [`KernelRidge`](super::KernelRidge) fits to the same rows and landmarks.
    pub fn finish(&self, lambda: f64, intercept: bool) -> Result<RidgeModel> {
        self.map.hidden.require_harmless_at(lambda, self.moments.weight())?;
        let Solution { coefficients, intercepts, mut report } = self.solve(lambda, intercept)?;
        let weights = self.map.span().coefficients(&coefficients, &self.context)?;
        report.method = format!("one pass over chunks of rows on {} landmarks", weights.nrows());
        let (basis, support) = (self.map.basis().clone(), self.map.support().to_vec());
        let expansion =
            Expansion::from_parts(basis, support, Coefficients::dense(&weights, intercepts))?;
        Ok(RidgeModel::from_parts(expansion.with_context(self.context.unmonitored()), report))
    }
}

fn extended(
    mut moments: Moments,
    transform: &dyn Fn(&Samples<'_>, &mut [f64]) -> Result<()>,
    x: &Samples<'_>,
    targets: &DMatrix<f64>,
    weights: Option<&[f64]>,
    ctx: &Context,
) -> Result<Moments> {
    check_targets(targets, x.nrows())?;
    let weights = weights.map_or_else(|| vec![1.0; x.nrows()], <[f64]>::to_vec);
    input::check_each_weight(&weights, x.nrows())?;
    let (given, expected) = (targets.ncols(), moments.outputs());
    require::that("the number of targets", given, given == expected, &expected.to_string())?;
    let mut table = DMatrix::zeros(0, 0);
    for rows in input::weighted_rows(&weights).chunks(BATCH) {
        if table.nrows() != rows.len() {
            table = DMatrix::zeros(rows.len(), moments.features() + given);
        }
        let (features, rest) = table.as_mut_slice().split_at_mut(rows.len() * moments.features());
        transform(&x.select(rows), features)?;
        rest.copy_from_slice(targets.select_rows(rows).as_slice());
        moments.add(&mut table, &input::pick(&weights, rows), ctx)?;
    }
    Ok(moments)
}
