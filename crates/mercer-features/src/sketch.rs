//! TensorSketch (Pham and Pagh, 2013): random features for polynomial kernels.

use mercer_core::{Context, Error, Result, RowBuffer, Samples, Scalar, require};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use realfft::num_complex::Complex;
use realfft::{FftError, RealFftPlanner};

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

/// Rows are written out together, so that each feature gets a whole cache line at a time.
const ROWS_AT_ONCE: usize = 8;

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

    /// The slots of each factor.
    fn factors(&self) -> impl Iterator<Item = &[Slot]> {
        self.slots.chunks(self.inputs.saturating_add(1))
    }

    /// Adds to `buckets` one factor's count sketch of the point with these `entries`.
    fn count<S: Scalar>(
        &self,
        slots: &[Slot],
        entries: impl Iterator<Item = (usize, S)>,
        buckets: &mut [S],
    ) {
        let (_, gamma, coef0) = self.exact.parts();
        let (scale, constant) = (S::param("gamma", gamma).sqrt(), S::param("coef0", coef0).sqrt());
        let mut add = |slot: Slot, scales: &[S; 2], value: S| {
            let sum = &mut buckets[slot.bucket as usize];
            *sum = sum.clone() + scales[usize::from(slot.negated)].clone() * value;
        };
        let scales = [scale.clone(), -scale];
        entries.for_each(|(k, value)| add(slots[k], &scales, value));
        add(slots[self.inputs], &[S::one(), -S::one()], constant);
    }

    /// A circular convolution is a product of Fourier transforms.
    fn convolve(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<(), FftError> {
        let (size, mut planner) = (self.dimension, RealFftPlanner::new());
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let (mut factor, mut product) = (forward.make_output_vec(), forward.make_output_vec());
        let mut scratch =
            vec![Complex::ZERO; forward.get_scratch_len().max(inverse.get_scratch_len())];
        let mut block = vec![0.0; size * ROWS_AT_ONCE.min(x.nrows())];
        let mut buffer = RowBuffer::default();
        for first in (0..x.nrows()).step_by(ROWS_AT_ONCE) {
            for (index, features) in (first..x.nrows()).zip(block.chunks_mut(size)) {
                let row = x.row(index, &mut buffer);
                // The inverse transform leaves this factor out.
                product.fill(Complex::from(1.0 / size as f64));
                for slots in self.factors() {
                    features.fill(0.0);
                    self.count(slots, row.entries(), features);
                    forward.process_with_scratch(features, &mut factor, &mut scratch)?;
                    product
                        .iter_mut()
                        .zip(&factor)
                        .for_each(|(product, factor)| *product *= factor);
                }
                inverse.process_with_scratch(&mut product, features, &mut scratch)?;
            }
            for (feature, column) in columns.iter_mut().enumerate() {
                for (value, features) in column[first..].iter_mut().zip(block.chunks_exact(size)) {
                    *value = features[feature];
                }
            }
        }
        Ok(())
    }
}

impl FeatureMap for TensorSketch {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        require_inputs(self.inputs, inputs).map(|()| self.dimension)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let zeros = || vec![S::zero(); self.dimension];
        let mut product = zeros();
        product[0] = S::one();
        for slots in self.factors() {
            let (mut factor, mut next) = (zeros(), zeros());
            self.count(slots, x.iter().take(self.inputs).cloned().enumerate(), &mut factor);
            for (bucket, value) in factor.iter().enumerate().filter(|(_, value)| !value.is_zero()) {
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
        if self.slots.is_empty() {
            // Degree 0 is the constant 1, with nothing to round.
            columns.iter_mut().enumerate().for_each(|(j, column)| column.fill(f64::from(j == 0)));
            return Ok(());
        }
        // The lengths are right, so all that can be refused is the NaN of an overflow.
        self.convolve(x, columns).map_err(|_| Error::kernel_not_finite())
    }
}

fn buckets(dimension: usize) -> Result<u32> {
    let holds = (1..=u32::MAX as usize).contains(&dimension);
    require::that("the number of features", dimension, holds, "from 1 to 2³² − 1").map(|d| d as u32)
}

fn slot_count(exact: PolynomialMap, inputs: usize) -> usize {
    inputs.saturating_add(1).saturating_mul(exact.parts().0.into())
}
