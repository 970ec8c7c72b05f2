//! Random Fourier features (Rahimi and Recht, 2007), and orthogonal ones (Yu and others, 2016).

use std::f64::consts::TAU;

use mercer_core::{Context, DMatrix, Error, Result, Samples, Scalar, require};
use mercer_simd::faer::{MatMut, MatRef};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::map::require_inputs;
use crate::{FeatureMap, SpectralDensity};

/// D random features whose inner product is an unbiased estimate of a kernel of x − z, with an
/// error that falls as 1/√D.
///
/// With θⱼ = ωⱼ·x + bⱼ, they are √(2/D) (cos θ₁, sin θ₁, cos θ₂, sin θ₂, …). Each pair adds
/// cos(ωⱼ·(x − z)) to the inner product, which has less variance than two cosines with separate
/// frequencies. The uniform phases b keep the last cosine unbiased when D is odd.
///
/// The map is its frequencies and phases. Store those, not the seed, and it is the same map
/// whatever becomes of the random number generator.
#[derive(Clone, Debug, PartialEq)]
pub struct RandomFourier {
    frequencies: DMatrix<f64>,
    phases: Vec<f64>,
    dimension: usize,
}

/// How many angles are computed at a time: few enough to stay in cache.
const BLOCK: usize = 1 << 14;

impl RandomFourier {
    /// Draws `dimension` features for points of `inputs` coordinates.
    pub fn new(
        density: SpectralDensity,
        inputs: usize,
        dimension: usize,
        seed: u64,
    ) -> Result<Self> {
        let count = dimension.div_ceil(2);
        let job = format_args!("drawing {dimension} random features of {inputs} coordinates");
        Context::default().afford(job, 8.0 * count as f64 * (inputs as f64 + 1.0))?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let frequencies = density.draw(count, inputs, &mut rng);
        let phases = (0..count).map(|_| rng.random_range(0.0..TAU)).collect();
        Self::from_parts(frequencies, phases, dimension)
    }

    /// Like [`new`](Self::new), with each `inputs` frequencies in turn at right angles to each
    /// other. The estimate is still unbiased, and varies less. Not for the Laplacian kernel.
    pub fn orthogonal(
        density: SpectralDensity,
        inputs: usize,
        dimension: usize,
        seed: u64,
    ) -> Result<Self> {
        let rule = "RBF or Matérn for orthogonal features";
        require::that("the kernel", format_args!("Laplacian"), density.is_isotropic(), rule)?;
        let mut map = Self::new(density, inputs, dimension, seed)?;
        let count = map.phases.len();
        // Lengths are independent of directions, so each frequency keeps its distribution, up to
        // a sign that the cosine ignores.
        for first in (0..count).step_by(inputs.max(1)) {
            let mut block = map.frequencies.rows_mut(first, inputs.min(count - first));
            let directions = block.transpose().qr().q();
            for (mut frequency, direction) in block.row_iter_mut().zip(directions.column_iter()) {
                let length = frequency.norm();
                frequency.tr_copy_from(&(direction * length));
            }
        }
        Self::from_parts(map.frequencies, map.phases, dimension)
    }

    /// The map with these frequencies, one to a row, and phases: ⌈`dimension`/2⌉ of each.
    pub fn from_parts(
        frequencies: DMatrix<f64>,
        phases: Vec<f64>,
        dimension: usize,
    ) -> Result<Self> {
        require::that("the number of features", dimension, dimension > 0, "at least 1")?;
        let (count, given) = (dimension.div_ceil(2), [frequencies.nrows(), phases.len()]);
        if given != [count; 2] {
            return Err(Error::Data(format!(
                "{dimension} random features need {count} frequencies and phases, not {} and {}",
                given[0], given[1]
            )));
        }
        for &value in frequencies.as_slice().iter().chain(&phases) {
            require::finite("a frequency or phase", value)?;
        }
        Ok(Self { frequencies, phases, dimension })
    }

    /// The arguments of [`from_parts`](Self::from_parts).
    pub fn parts(&self) -> (&DMatrix<f64>, &[f64], usize) {
        (&self.frequencies, &self.phases, self.dimension)
    }

    /// The number of coordinates that the map takes.
    pub fn inputs(&self) -> usize {
        self.frequencies.ncols()
    }

    fn amplitude<S: Scalar>(&self) -> S {
        (S::constant(2.0) / S::constant(self.dimension as f64)).sqrt()
    }

    /// Adds ωⱼ·xᵢ to `angles[(i, j)]`, for the frequencies from `first` on.
    fn project(&self, x: &Samples<'_>, dense: &[f64], first: usize, mut angles: MatMut<'_, f64>) {
        let (stored, (total, inputs)) = (self.frequencies.as_slice(), self.frequencies.shape());
        let count = angles.ncols();
        if !x.is_sparse() {
            let points = MatRef::from_row_major_slice(dense, x.nrows(), inputs);
            let frequencies = MatRef::from_column_major_slice(stored, total, inputs);
            let frequencies = frequencies.subrows(first, count).transpose();
            return mercer_simd::product(angles, true, points, frequencies, 1.0);
        }
        let mut sums = vec![0.0; count];
        x.for_each_row(|i, row| {
            for (k, value) in row.entries() {
                let coordinates = &stored[k * total + first..][..count];
                sums.iter_mut().zip(coordinates).for_each(|(sum, omega)| *sum += omega * value);
            }
            sums.iter_mut().enumerate().for_each(|(j, sum)| angles[(i, j)] += std::mem::take(sum));
        });
    }
}

impl FeatureMap for RandomFourier {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        require_inputs(self.inputs(), inputs).map(|()| self.dimension)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let amplitude: S = self.amplitude();
        let waves =
            self.frequencies.row_iter().zip(&self.phases).flat_map(|(frequency, &phase)| {
                let terms =
                    frequency.iter().zip(x).map(|(&omega, x)| S::constant(omega) * x.clone());
                let angle = terms.fold(S::constant(phase), |angle, term| angle + term);
                [angle.clone().cos(), angle.sin()]
            });
        waves.take(self.dimension).map(|wave| amplitude.clone() * wave).collect()
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        let (rows, amplitude) = (x.nrows(), self.amplitude::<f64>());
        let Some(at_a_time) = BLOCK.checked_div(rows).map(|count| count.max(64)) else {
            return Ok(());
        };
        let (mut dense, mut cosines, mut sines) = (Vec::new(), Vec::new(), Vec::new());
        if !x.is_sparse() {
            x.for_each_row(|_, row| dense.extend_from_slice(row.values()));
        }
        let blocks = self.phases.chunks(at_a_time).zip(columns.chunks_mut(2 * at_a_time));
        for (block, (phases, columns)) in blocks.enumerate() {
            cosines.clear();
            phases.iter().for_each(|&phase| cosines.extend(std::iter::repeat_n(phase, rows)));
            let angles = MatMut::from_column_major_slice_mut(&mut cosines, rows, phases.len());
            self.project(x, &dense, block * at_a_time, angles);
            sines.clone_from(&cosines);
            mercer_simd::cos(&mut cosines);
            mercer_simd::sin(&mut sines);
            let waves = cosines.chunks(rows).zip(sines.chunks(rows)).flat_map(<[_; 2]>::from);
            for (column, wave) in columns.iter_mut().zip(waves) {
                column.iter_mut().zip(wave).for_each(|(value, wave)| *value = amplitude * wave);
            }
        }
        Ok(())
    }
}
