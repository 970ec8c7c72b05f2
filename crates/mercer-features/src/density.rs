//! The distributions that random Fourier features draw their frequencies from.

use mercer_core::{DMatrix, Result, require};
use rand::Rng;
use rand_distr::{Distribution, Open01, StandardNormal};

/// The distribution of frequencies ω for which E cos(ω·(x − z)) = K(x, z). By Bochner's theorem,
/// every continuous kernel of x − z with K(x, x) = 1 has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpectralDensity {
    shape: Shape,
    scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Normal,
    /// Independent in each coordinate, so not the same in every direction.
    Cauchy,
    /// Student's t, with this many degrees of freedom.
    Student(usize),
}

impl SpectralDensity {
    /// For exp(−γ‖x − z‖²): normal, with variance 2γ.
    pub fn rbf(gamma: f64) -> Result<Self> {
        let scale = require::positive("gamma", gamma)?.sqrt() * std::f64::consts::SQRT_2;
        Ok(Self { shape: Shape::Normal, scale })
    }

    /// For exp(−γ‖x − z‖₁): Cauchy in each coordinate, with scale γ.
    pub fn laplacian(gamma: f64) -> Result<Self> {
        Ok(Self { shape: Shape::Cauchy, scale: require::positive("gamma", gamma)? })
    }

    /// For the Matérn kernel with ν = 0.5, 1.5 or 2.5: Student's t with 2ν degrees of freedom,
    /// over `length`.
    pub fn matern(nu: f64, length: f64) -> Result<Self> {
        require::that("nu", nu, [0.5, 1.5, 2.5].contains(&nu), "0.5, 1.5 or 2.5")?;
        let scale = require::length("length", length)?.recip();
        Ok(Self { shape: Shape::Student((2.0 * nu) as usize), scale })
    }

    /// Whether every direction is equally likely.
    pub(crate) fn is_isotropic(&self) -> bool {
        self.shape != Shape::Cauchy
    }

    /// Independent frequencies, one to a row.
    pub(crate) fn draw(&self, count: usize, inputs: usize, rng: &mut impl Rng) -> DMatrix<f64> {
        let mut frequencies = DMatrix::zeros(count, inputs);
        for mut frequency in frequencies.row_iter_mut() {
            let scale = match self.shape {
                Shape::Student(freedom) => {
                    let chi_squared: f64 = (0..freedom).map(|_| normal(rng).powi(2)).sum();
                    self.scale * (freedom as f64 / chi_squared).sqrt()
                }
                Shape::Normal | Shape::Cauchy => self.scale,
            };
            let standard = if self.is_isotropic() { normal } else { cauchy };
            frequency.iter_mut().for_each(|coordinate| *coordinate = scale * standard(rng));
        }
        frequencies
    }
}

fn normal(rng: &mut impl Rng) -> f64 {
    StandardNormal.sample(rng)
}

fn cauchy(rng: &mut impl Rng) -> f64 {
    let uniform: f64 = Open01.sample(rng);
    (std::f64::consts::PI * uniform).tan()
}
