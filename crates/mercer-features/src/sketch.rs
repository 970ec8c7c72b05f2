//! TensorSketch (Pham and Pagh, 2013): random features for polynomial kernels.

use mercer_core::{Context, Error, Result, Samples, Scalar, require};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::convolution::Convolution;
use crate::map::require_inputs;
use crate::{FeatureMap, PolynomialMap};

/// D random features whose inner product is an unbiased estimate of (γ x·z + coef0)ⁿ, with an
/// error that falls as 1/√D, however many features the exact map has.
///
/// Each of n count sketches adds the coordinates of (√γ x, √coef0), with random signs, into random
/// ones of D buckets. Their circular convolution is a count sketch of the n-fold tensor product.
///
/// The map is its tables. Store those, not the seed.
#[derive(Clone, Debug, PartialEq)]
pub struct TensorSketch {
    exact: PolynomialMap,
    inputs: usize,
    dimension: usize,
    slots: Vec<Slot>,
}

/// Where one count sketch puts one coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The feature that it is added to.
    pub bucket: u32,
    /// Whether its sign is flipped.
    pub negated: bool,
}

impl TensorSketch {
    /// Draws `dimension` features that stand in for `exact` on points of `inputs` coordinates.
    pub fn new(exact: PolynomialMap, inputs: usize, dimension: usize, seed: u64) -> Result<Self> {
        let (buckets, count) = (buckets(dimension)?, slot_count(exact, inputs));
        let job = format_args!("drawing a sketch of {inputs} coordinates");
        Context::default().afford(job, count as f64 * size_of::<Slot>() as f64)?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let draw = |_| Slot { bucket: rng.random_range(0..buckets), negated: rng.random() };
        Self::from_parts(exact, inputs, dimension, (0..count).map(draw).collect())
    }

    /// The sketch with these slots: for each of the n factors in turn, one for each coordinate
    /// and then one for the constant.
    pub fn from_parts(
        exact: PolynomialMap,
        inputs: usize,
        dimension: usize,
        slots: Vec<Slot>,
    ) -> Result<Self> {
        let (buckets, count) = (buckets(dimension)?, slot_count(exact, inputs));
        exact.dimension(0)?;
        if slots.len() != count || slots.iter().any(|slot| slot.bucket >= buckets) {
            return Err(Error::Data(format!("the sketch needs {count} buckets below {buckets}")));
        }
        Ok(Self { exact, inputs, dimension, slots })
    }

    /// The arguments of [`from_parts`](Self::from_parts).
    pub fn parts(&self) -> (PolynomialMap, usize, usize, &[Slot]) {
        (self.exact, self.inputs, self.dimension, &self.slots)
    }

    /// Each count sketch of the point with these `entries`, as buckets and what they receive.
    fn count_sketches<S: Scalar>(
        &self,
        entries: impl Iterator<Item = (usize, S)>,
    ) -> Vec<Vec<(usize, S)>> {
        let (_, gamma, coef0) = self.exact.parts();
        let (scale, constant) = (S::param("gamma", gamma).sqrt(), S::param("coef0", coef0).sqrt());
        let scaled = entries.map(|(k, value)| (k, scale.clone() * value));
        let point: Vec<_> = scaled.chain([(self.inputs, constant)]).collect();
        let sketch = |slots: &[Slot]| {
            let place = |(k, value): (usize, S)| {
                (slots[k].bucket as usize, if slots[k].negated { -value } else { value })
            };
            point.iter().cloned().map(place).collect()
        };
        self.slots.chunks(self.inputs.saturating_add(1)).map(sketch).collect()
    }
}

impl FeatureMap for TensorSketch {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        require_inputs(self.inputs, inputs).map(|()| self.dimension)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let mut product = vec![S::zero(); self.dimension];
        product[0] = S::one();
        for sketch in self.count_sketches(x.iter().take(self.inputs).cloned().enumerate()) {
            let mut next = vec![S::zero(); self.dimension];
            for (bucket, value) in sketch {
                for (j, feature) in product.iter().enumerate() {
                    let sum = &mut next[(j + bucket) % self.dimension];
                    *sum = sum.clone() + value.clone() * feature.clone();
                }
            }
            product = next;
        }
        product
    }

    fn names_from(&self, inputs: &[impl AsRef<str>]) -> Result<Vec<String>> {
        crate::batch::afford_point(self.dimension(inputs.len())?, 64)?;
        Ok((1..=self.dimension).map(|bucket| format!("sketch{bucket}")).collect())
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        let mut convolution = Convolution::new(self.dimension);
        x.for_each_row(|i, row| {
            let sketches = self.count_sketches(row.entries().filter(|&(_, value)| value != 0.0));
            let product = convolution.of(&sketches);
            columns.iter_mut().zip(product).for_each(|(column, &value)| column[i] = value);
        });
        Ok(())
    }
}

fn buckets(dimension: usize) -> Result<u32> {
    let holds = (1..=u32::MAX as usize).contains(&dimension);
    require::that("the number of features", dimension, holds, "from 1 to 2³² − 1").map(|d| d as u32)
}

fn slot_count(exact: PolynomialMap, inputs: usize) -> usize {
    inputs.saturating_add(1).saturating_mul(exact.parts().0.into())
}
