//! The trait that every feature map on vectors implements.

use mercer_core::{Context, DMatrix, Error, Result, Samples, Scalar, ToSamples};

use crate::name::Name;
use crate::{Concat, LengthScaledMap, NormalizedMap, ScaledMap, Tensor, batch, column};

/// A function φ from a point to its features. Its kernel is K(x, z) = ⟨φ(x), φ(z)⟩.
///
/// Implement [`dimension`](Self::dimension) and [`formula`](Self::formula) alone.
pub trait FeatureMap: Sync {
    /// How many features a point with `inputs` coordinates gets, found without computing them.
    /// Fails if the map cannot take such points, or if the count is past `usize`.
    fn dimension(&self, inputs: usize) -> Result<usize>;

    /// φ(x), for an x that [`dimension`](Self::dimension) accepts. [`eval`](Self::eval) checks that.
    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S>;

    /// φ(x) by the plain route. Fails at once if it would not fit the default memory budget.
    fn eval<S: Scalar>(&self, x: &[S]) -> Result<Vec<S>> {
        let dimension = self.dimension(x.len())?;
        batch::afford_point(dimension, size_of::<S>())?;
        as_promised(self.formula(x), dimension)
    }

    /// A name for each feature, such as `√2·x1·x2`.
    fn names(&self, inputs: usize) -> Result<Vec<String>> {
        batch::afford_point(self.dimension(inputs)?.max(inputs), Name::BYTES)?;
        self.names_from(&(1..=inputs).map(|k| format!("x{k}")).collect::<Vec<_>>())
    }

    /// A name for each feature, given the name of each coordinate. Names are for reading: weights
    /// are rounded and long sums are cut short.
    fn names_from(&self, inputs: &[impl AsRef<str>]) -> Result<Vec<String>> {
        batch::afford_point(self.dimension(inputs.len())?, Name::BYTES)?;
        let x: Vec<Name> = inputs.iter().map(|input| Name::of(input.as_ref())).collect();
        Ok(self.eval(&x)?.iter().map(Name::to_string).collect())
    }

    /// The matrix Φ whose row i is φ(row i of `x`). Its values are finite, or this fails.
    fn transform(&self, x: &(impl ToSamples + ?Sized), ctx: &Context) -> Result<DMatrix<f64>> {
        let x = x.to_samples()?;
        let dimension = self.dimension(x.ncols())?;
        batch::afford_table(ctx, x.nrows(), dimension)?;
        let mut values = vec![0.0; x.nrows() * dimension];
        self.transform_into(&x, &mut values, ctx)?;
        Ok(DMatrix::from_vec(x.nrows(), dimension, values))
    }

    /// Like [`transform`](Self::transform), but overwrites `out` with Φ, column after column. For a
    /// large Φ, reusing `out` saves most of the time, which goes into first touching fresh memory.
    fn transform_into(&self, x: &Samples<'_>, out: &mut [f64], ctx: &Context) -> Result<()> {
        let dimension = self.dimension(x.ncols())?;
        batch::run(x, dimension, out, ctx, &|rows, columns| self.fill(rows, columns))
    }

    /// One thread's share of a transform: overwrites `columns[j][i]` with feature j of row i.
    /// Override it only with something faster than running the formula on many rows at once.
    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        column::fill(x, columns, &|row| self.formula(row), &|rows| self.formula(rows))
    }

    /// Both sets of features, side by side. The kernels add.
    fn concat<M: FeatureMap>(self, other: M) -> Concat<Self, M>
    where
        Self: Sized,
    {
        Concat(self, other)
    }

    /// Every product of one feature from each. The kernels multiply.
    fn tensor<M: FeatureMap>(self, other: M) -> Tensor<Self, M>
    where
        Self: Sized,
    {
        Tensor(self, other)
    }

    /// √amplitude × φ, for an amplitude that is not negative. The kernel is amplitude × K.
    fn scaled(self, amplitude: f64) -> Result<ScaledMap<Self>>
    where
        Self: Sized,
    {
        ScaledMap::new(self, amplitude)
    }

    /// φ/‖φ‖, and 0 where φ is. The kernel is K(x, z)/√(K(x, x) K(z, z)).
    fn normalized(self) -> NormalizedMap<Self>
    where
        Self: Sized,
    {
        NormalizedMap(self)
    }

    /// φ on data whose feature i has been divided by `lengths[i]`.
    fn with_length_scales(self, lengths: impl Into<Vec<f64>>) -> Result<LengthScaledMap<Self>>
    where
        Self: Sized,
    {
        LengthScaledMap::new(self, lengths.into())
    }
}

impl<M: FeatureMap> FeatureMap for &M {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        M::dimension(self, inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        M::formula(self, x)
    }

    fn names_from(&self, inputs: &[impl AsRef<str>]) -> Result<Vec<String>> {
        M::names_from(self, inputs)
    }

    fn transform_into(&self, x: &Samples<'_>, out: &mut [f64], ctx: &Context) -> Result<()> {
        M::transform_into(self, x, out, ctx)
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        M::fill(self, x, columns)
    }
}

/// Catches a map whose two methods disagree.
pub(crate) fn as_promised<S>(features: Vec<S>, dimension: usize) -> Result<Vec<S>> {
    match features.len() {
        count if count == dimension => Ok(features),
        count => Err(Error::Data(format!(
            "the map's dimension is {dimension}, but its formula gives {count} features"
        ))),
    }
}

/// For a map that is made for points of one size.
pub(crate) fn require_inputs(expected: usize, inputs: usize) -> Result<()> {
    if inputs == expected {
        Ok(())
    } else {
        Err(Error::Data(format!("the map takes {expected} features, but the data has {inputs}")))
    }
}
