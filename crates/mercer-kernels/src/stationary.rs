//! Kernels that are functions of x − z. Below, r = ‖x − z‖.

use mercer_core::{Pair, Result, Scalar, require};

use crate::Kernel;
use crate::kernel::call;

/// exp(−γr²), where γ = 1/(2σ²): the Gaussian or radial basis function kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rbf(Width);

/// Kept as given, so that exact arithmetic derives γ from σ without rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Width {
    Gamma(f64),
    Sigma(f64),
}

impl Rbf {
    /// exp(−γr²), for γ > 0.
    pub fn with_gamma(gamma: f64) -> Result<Self> {
        Ok(Self(Width::Gamma(require::positive("gamma", gamma)?)))
    }

    /// exp(−r²/(2σ²)), for σ > 0.
    pub fn with_sigma(sigma: f64) -> Result<Self> {
        Ok(Self(Width::Sigma(require::length("sigma", sigma)?)))
    }

    /// γ, on any scalar.
    pub fn gamma<S: Scalar>(&self) -> S {
        match self.0 {
            Width::Gamma(gamma) => S::param("gamma", gamma),
            Width::Sigma(sigma) => S::one() / (S::constant(2.0) * S::param("sigma", sigma).powi(2)),
        }
    }
}

impl Kernel for Rbf {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        (-self.gamma::<S>() * pair.sq_dist()).exp()
    }

    fn spelling(&self) -> Option<String> {
        match self.0 {
            Width::Gamma(gamma) => call("rbf", &[("gamma", gamma)]),
            Width::Sigma(sigma) => call("rbf", &[("sigma", sigma)]),
        }
    }
}

/// exp(−γ‖x − z‖₁).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Laplacian {
    gamma: f64,
}

impl Laplacian {
    /// Needs γ > 0.
    pub fn new(gamma: f64) -> Result<Self> {
        Ok(Self { gamma: require::positive("gamma", gamma)? })
    }
}

impl Kernel for Laplacian {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        (-S::param("gamma", self.gamma) * pair.l1_dist()).exp()
    }

    fn spelling(&self) -> Option<String> {
        call("laplacian", &[("gamma", self.gamma)])
    }
}

/// With t = √(2ν) r/length: e^−t for ν = ½, (1 + t)e^−t for ν = 3/2, and (1 + t + t²/3)e^−t for
/// ν = 5/2. Its functions are ν − ½ times differentiable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matern {
    nu: f64,
    length: f64,
}

impl Matern {
    /// Needs ν to be 0.5, 1.5 or 2.5, and a positive length.
    pub fn new(nu: f64, length: f64) -> Result<Self> {
        let nu = require::that("nu", nu, [0.5, 1.5, 2.5].contains(&nu), "0.5, 1.5 or 2.5")?;
        Ok(Self { nu, length: require::length("length", length)? })
    }
}

impl Kernel for Matern {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let rate = S::constant(2.0 * self.nu).sqrt() / S::param("length", self.length);
        let t = rate * pair.sq_dist().sqrt();
        let decay = (-t.clone()).exp();
        match self.nu {
            0.5 => decay,
            1.5 => (S::one() + t) * decay,
            _ => (S::one() + t.clone() + t.powi(2) * (S::one() / S::constant(3.0))) * decay,
        }
    }

    fn spelling(&self) -> Option<String> {
        call("matern", &[("nu", self.nu), ("length", self.length)])
    }
}

/// (1 + r²/(2α·length²))^−α: a mixture of RBF kernels of every width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RationalQuadratic {
    alpha: f64,
    length: f64,
}

impl RationalQuadratic {
    /// Needs both to be positive.
    pub fn new(alpha: f64, length: f64) -> Result<Self> {
        Ok(Self {
            alpha: require::positive("alpha", alpha)?,
            length: require::length("length", length)?,
        })
    }
}

impl Kernel for RationalQuadratic {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let (alpha, length) = (S::param("alpha", self.alpha), S::param("length", self.length));
        let rate = S::one() / (S::constant(2.0) * alpha.clone() * length.powi(2));
        (S::one() + rate * pair.sq_dist()).powf(-alpha)
    }

    fn spelling(&self) -> Option<String> {
        call("rational_quadratic", &[("alpha", self.alpha), ("length", self.length)])
    }
}

/// exp(−2 Σₖ sin²(π(xₖ − zₖ)/period) / length²). It goes coordinate by coordinate because the
/// same form in r is not a kernel in more than one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Periodic {
    period: f64,
    length: f64,
}

impl Periodic {
    /// Needs both to be positive.
    pub fn new(period: f64, length: f64) -> Result<Self> {
        Ok(Self {
            period: require::length("period", period)?,
            length: require::length("length", length)?,
        })
    }
}

impl Kernel for Periodic {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let frequency = S::pi() / S::param("period", self.period);
        let rate = S::constant(2.0) / S::param("length", self.length).powi(2);
        (-rate * pair.sum(|x, z| (frequency.clone() * (x - z)).sin().powi(2))).exp()
    }

    fn spelling(&self) -> Option<String> {
        call("periodic", &[("period", self.period), ("length", self.length)])
    }
}
