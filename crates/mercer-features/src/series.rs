//! The first features of the RBF kernel's infinite map.

use mercer_core::{Fold, Result, Scalar, require};

use crate::{FeatureMap, monomials};

/// The features of exp(−γ‖x − z‖²), where γ = 1/(2σ²), up to a degree N.
///
/// In the Taylor form, Π xₖ^mₖ of degree m ≤ N has the weight e^(−γ‖x‖²) √((2γ)ᵐ / Π mₖ!). The
/// [polynomial form](Self::in_polynomials) is the Taylor form of the point (1, x), which is the
/// maps of (1 + x·z)ⁿ for n = 0, …, N, weighted and set side by side.
///
/// Its kernel is `RbfSeries` in `mercer-kernels`, which also bounds the error and finds the degree
/// that an error needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RbfSeriesMap {
    width: Width,
    degree: u16,
    in_polynomials: bool,
}

/// The width of an RBF kernel, kept as given so that exact arithmetic derives γ without rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// γ.
    Gamma(f64),
    /// σ.
    Sigma(f64),
}

impl RbfSeriesMap {
    /// The Taylor form, for γ > 0.
    pub fn with_gamma(gamma: f64, degree: u16) -> Result<Self> {
        Self::from_parts(Width::Gamma(gamma), degree, false)
    }

    /// The Taylor form, for σ > 0.
    pub fn with_sigma(sigma: f64, degree: u16) -> Result<Self> {
        Self::from_parts(Width::Sigma(sigma), degree, false)
    }

    /// The series in powers of 1 + x·z, in place of x·z.
    #[must_use]
    pub fn in_polynomials(self) -> Self {
        Self { in_polynomials: true, ..self }
    }

    /// The map that has these [`parts`](Self::parts).
    pub fn from_parts(width: Width, degree: u16, in_polynomials: bool) -> Result<Self> {
        match width {
            Width::Gamma(gamma) => require::positive("gamma", gamma)?,
            Width::Sigma(sigma) => require::length("sigma", sigma)?,
        };
        Ok(Self { width, degree, in_polynomials })
    }

    /// The width, the degree, and whether this is the polynomial form.
    pub fn parts(&self) -> (Width, u16, bool) {
        (self.width, self.degree, self.in_polynomials)
    }
}

impl FeatureMap for RbfSeriesMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        monomials::count(inputs as u128 + u128::from(self.in_polynomials) + 1, self.degree)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let two = S::constant(2.0);
        let rate = match self.width {
            Width::Gamma(gamma) => two.clone() * S::param("gamma", gamma),
            Width::Sigma(sigma) => S::param("sigma", sigma).powi(-2),
        };
        let x: Vec<S> = self.in_polynomials.then(S::one).into_iter().chain(x.to_vec()).collect();
        let sq_norm = Fold::Sum.apply(x.iter().map(|x| x.clone().powi(2)));
        // Each feature is made from a finished one, and all are at most 1: no power or factorial
        // is ever formed, so nothing overflows.
        let envelope = (-rate.clone() * sq_norm / two).exp();
        let degree = self.degree.into();
        monomials::up_to(degree, envelope, |lower, _| lower.times_weighted(&x, rate.clone()))
    }
}
