//! Functions of explicit features.

use std::ops::Range;

use mercer_core::{Context, DMatrix, Error, Result, Samples, ToSamples, require};
use mercer_features::FeatureMap;
use mercer_solvers::linalg::times;
use mercer_solvers::primal::Features;

/// The most feature values held at once.
const BLOCK_VALUES: usize = 1 << 21;

/// f(z) = ⟨w, φ(z)⟩ + b, for each of any number of outputs.
#[derive(Clone, Debug)]
pub struct LinearFunction<M> {
    map: M,
    inputs: usize,
    weights: DMatrix<f64>,
    intercepts: Vec<f64>,
    context: Context,
}

/// The features of some rows, computed as they are asked for.
pub(super) struct Mapped<'a, M> {
    pub map: &'a M,
    pub samples: &'a Samples<'a>,
    pub rows: &'a [usize],
    pub dimension: usize,
}

impl<M: FeatureMap> LinearFunction<M> {
    /// The function of points with `inputs` coordinates whose w are the columns of `weights`.
    pub fn new(map: M, inputs: usize, weights: DMatrix<f64>, intercepts: Vec<f64>) -> Result<Self> {
        let (needed, given) = ((map.dimension(inputs)?, intercepts.len()), weights.shape());
        require::that("the shape of the weights", given, given == needed, &format!("{needed:?}"))?;
        weights
            .iter()
            .chain(&intercepts)
            .try_for_each(|&w| require::finite("a weight", w).map(drop))?;
        Ok(Self { map, inputs, weights, intercepts, context: Context::default() })
    }

    /// Predicts with these threads, memory and monitor from now on.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// φ.
    pub fn map(&self) -> &M {
        &self.map
    }

    /// The number of coordinates in a row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// w, with a row for each feature and a column for each output.
    pub fn weights(&self) -> &DMatrix<f64> {
        &self.weights
    }

    /// The b of each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// f(z), with a row for each row z of `x` and a column for each output.
    pub fn scores(&self, x: &(impl ToSamples + ?Sized)) -> Result<DMatrix<f64>> {
        let (x, expected) = (x.to_samples()?, self.inputs);
        if x.ncols() != expected {
            let given = x.ncols();
            return Err(Error::Data(format!(
                "the data has {given} features, but {expected} are expected"
            )));
        }
        let mut scores =
            DMatrix::from_fn(x.nrows(), self.intercepts.len(), |_, j| self.intercepts[j]);
        for_each_block(&self.map, &x, &self.context, |rows, features| {
            let mut scores = scores.rows_range_mut(rows);
            scores += times(&features, &self.weights, &self.context)?;
            Ok(())
        })?;
        Error::unless_finite(scores.as_slice()).map(|()| scores)
    }
}

impl<M: FeatureMap> Features for Mapped<'_, M> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.dimension)
    }

    fn block(&self, rows: Range<usize>, ctx: &Context) -> Result<DMatrix<f64>> {
        self.map.transform(&self.samples.select(&self.rows[rows]), ctx)
    }
}

pub(super) fn for_each_block(
    map: &impl FeatureMap,
    x: &Samples<'_>,
    context: &Context,
    mut visit: impl FnMut(Range<usize>, DMatrix<f64>) -> Result<()>,
) -> Result<()> {
    let height = (BLOCK_VALUES / map.dimension(x.ncols())?.max(1)).max(1);
    (0..x.nrows()).step_by(height).try_for_each(|first| {
        let rows = first..x.nrows().min(first + height);
        visit(rows.clone(), map.transform(&x.select(&Vec::from_iter(rows)), context)?)
    })
}
