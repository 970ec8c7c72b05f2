//! Functions of explicit features, and a kernel model's weights on them.

use std::ops::Range;

use mercer_core::{Context, DMatrix, Error, Result, Samples, ToSamples, require};
use mercer_features::FeatureMap;
use mercer_kernels::Kernel;
use mercer_solvers::linalg::{times, transpose_times};
use mercer_solvers::primal::Features;

use crate::Expansion;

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

impl Expansion {
    /// The same function as weights w = Σ cᵢφ(xᵢ) on the features of `map`. Fails if `map` is not a
    /// map of the kernel, since the function would then be another.
    pub fn explicit<M: FeatureMap>(&self, map: M) -> Result<LinearFunction<M>> {
        self.explicit_within(map, 1e-8)
    }

    /// Like [`explicit`](Self::explicit) for a map that only approximates the kernel. On the
    /// expansion's own rows, the scores may be out by this `share` of the largest f − b.
    pub fn explicit_within<M: FeatureMap>(&self, map: M, share: f64) -> Result<LinearFunction<M>> {
        let (samples, context, coefficients) =
            (self.basis().samples(), self.context(), self.weights());
        let (dimension, outputs) = (map.dimension(samples.ncols())?, self.outputs());
        let bytes = 8.0 * dimension as f64 * (2 * outputs + 1) as f64;
        context.afford(format_args!("w for {dimension} features"), bytes)?;
        let mut weights = DMatrix::zeros(dimension, outputs);
        for_each_block(&map, samples, context, |rows, features| {
            weights +=
                transpose_times(&features, &coefficients.rows_range(rows).into_owned(), context)?;
            Ok(())
        })?;
        let function =
            LinearFunction::new(map, samples.ncols(), weights, self.intercepts().to_vec())?
                .with_context(context.clone());

        let mut expected = self.scores(samples)?;
        let error = (function.scores(samples)? - &expected).amax();
        let diagonal = mercer_gram::gram(self.basis().kernel(), samples, context)?.diagonal()?;
        let largest = diagonal.into_iter().fold(0.0, f64::max) * coefficients.lp_norm(1);
        let rounding = 1e-14 * (largest + expected.amax());
        expected
            .column_iter_mut()
            .zip(self.intercepts())
            .for_each(|(mut f, b)| f.add_scalar_mut(-b));
        if error <= share * expected.amax() + rounding {
            return Ok(function);
        }
        let kernel = self.basis().kernel().spelling().unwrap_or_else(|| "of the model".into());
        Err(Error::Data(format!(
            "the map's inner products are not the kernel {kernel}: its weights would move a score by {error:.3e}"
        )))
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

fn for_each_block(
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
