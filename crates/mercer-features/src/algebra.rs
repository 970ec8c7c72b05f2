//! Maps made of maps. Each construction mirrors one on kernels.

use mercer_core::{Fold, Result, Samples, Scalar, require};

use crate::FeatureMap;
use crate::batch::columns_of;
use crate::count::or_too_many;
use crate::map::require_inputs;

/// (a(x), b(x)). See [`FeatureMap::concat`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Concat<A, B>(pub A, pub B);

impl<A: FeatureMap, B: FeatureMap> FeatureMap for Concat<A, B> {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        let (a, b) = (self.0.dimension(inputs)?, self.1.dimension(inputs)?);
        or_too_many(a.checked_add(b), (a as f64 + b as f64).log10())
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        self.0.formula(x).into_iter().chain(self.1.formula(x)).collect()
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        let (left, right) = columns.split_at_mut(self.0.dimension(x.ncols())?);
        self.0.fill(x, left)?;
        self.1.fill(x, right)
    }
}

/// a(x) ⊗ b(x), with b's index running fastest. See [`FeatureMap::tensor`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tensor<A, B>(pub A, pub B);

impl<A: FeatureMap, B: FeatureMap> Tensor<A, B> {
    /// Whether a factor has no features. The other may then be of any size, so it is not computed.
    fn is_empty(&self, inputs: usize) -> bool {
        self.dimension(inputs) == Ok(0)
    }
}

impl<A: FeatureMap, B: FeatureMap> FeatureMap for Tensor<A, B> {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        let (a, b) = (self.0.dimension(inputs)?, self.1.dimension(inputs)?);
        or_too_many(a.checked_mul(b), (a as f64 * b as f64).log10())
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        if self.is_empty(x.len()) {
            return Vec::new();
        }
        let (a, b) = (self.0.formula(x), self.1.formula(x));
        a.iter().flat_map(|a| b.iter().map(|b| a.clone() * b.clone())).collect()
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        if self.is_empty(x.ncols()) {
            return Ok(());
        }
        let (a, b, rows) = (filled(&self.0, x)?, filled(&self.1, x)?, x.nrows().max(1));
        let pairs = a.chunks(rows).flat_map(|a| b.chunks(rows).map(move |b| (a, b)));
        for (column, (a, b)) in columns.iter_mut().zip(pairs) {
            column.iter_mut().zip(a.iter().zip(b)).for_each(|(value, (a, b))| *value = a * b);
        }
        Ok(())
    }
}

/// √amplitude × φ(x). See [`FeatureMap::scaled`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaledMap<M> {
    map: M,
    amplitude: f64,
}

impl<M> ScaledMap<M> {
    pub(crate) fn new(map: M, amplitude: f64) -> Result<Self> {
        Ok(Self { map, amplitude: require::non_negative("amplitude", amplitude)? })
    }

    /// The inner map and the amplitude.
    pub fn parts(&self) -> (&M, f64) {
        (&self.map, self.amplitude)
    }
}

impl<M: FeatureMap> FeatureMap for ScaledMap<M> {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        self.map.dimension(inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let root = S::param("amplitude", self.amplitude).sqrt();
        self.map.formula(x).into_iter().map(|feature| root.clone() * feature).collect()
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        self.map.fill(x, columns)?;
        let root = self.amplitude.sqrt();
        columns.iter_mut().for_each(|column| column.iter_mut().for_each(|value| *value *= root));
        Ok(())
    }
}

/// φ(x)/‖φ(x)‖. See [`FeatureMap::normalized`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalizedMap<M>(pub M);

impl<M: FeatureMap> FeatureMap for NormalizedMap<M> {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        self.0.dimension(inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let features = self.0.formula(x);
        let norm = Fold::Sum.apply(features.iter().map(|feature| feature.clone().powi(2))).sqrt();
        // An overflowed norm would silently zero every feature; this makes it a NaN, which is reported.
        let norm = norm.clone() + (norm.clone() - norm);
        features.into_iter().map(|feature| feature.div_or_zero(norm.clone())).collect()
    }
}

/// φ with a length scale for each coordinate. See [`FeatureMap::with_length_scales`].
#[derive(Clone, Debug, PartialEq)]
pub struct LengthScaledMap<M> {
    map: M,
    lengths: Vec<f64>,
}

impl<M> LengthScaledMap<M> {
    pub(crate) fn new(map: M, lengths: Vec<f64>) -> Result<Self> {
        lengths.iter().try_for_each(|&value| require::length("a length scale", value).map(drop))?;
        Ok(Self { map, lengths })
    }

    /// The inner map and the length scales.
    pub fn parts(&self) -> (&M, &[f64]) {
        (&self.map, &self.lengths)
    }
}

impl<M: FeatureMap> FeatureMap for LengthScaledMap<M> {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        require_inputs(self.lengths.len(), inputs)?;
        self.map.dimension(inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let scale = |(x, &length): (&S, &f64)| x.clone() / S::param("length_scale", length);
        self.map.formula(&x.iter().zip(&self.lengths).map(scale).collect::<Vec<_>>())
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        x.for_each_row(|_, row| {
            indices.extend(row.entries().map(|(k, _)| k as u32));
            values.extend(row.entries().map(|(k, value)| value / self.lengths[k]));
            starts.push(values.len());
        });
        let scaled = match x.is_sparse() {
            true => Samples::sparse(x.ncols(), starts, indices, values),
            false => Samples::row_major(x.nrows(), x.ncols(), values),
        };
        self.map.fill(&scaled.map_err(|_| mercer_core::Error::kernel_not_finite())?, columns)
    }
}

/// The features of a tile, column after column.
fn filled(map: &impl FeatureMap, x: &Samples<'_>) -> Result<Vec<f64>> {
    let mut values = vec![0.0; x.nrows() * map.dimension(x.ncols())?];
    map.fill(x, &mut columns_of(&mut values, x.nrows()))?;
    Ok(values)
}
