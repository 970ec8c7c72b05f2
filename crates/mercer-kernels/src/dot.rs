//! Kernels that are functions of the dot product.

use mercer_core::{Pair, Result, Scalar, require};

use crate::kernel::call;
use crate::{Kernel, Properties};

/// x·z.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Linear;

impl Kernel for Linear {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        pair.dot()
    }

    fn spelling(&self) -> Option<String> {
        Some("linear".into())
    }
}

/// x·z / (‖x‖‖z‖), and 0 for a zero vector.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cosine;

impl Kernel for Cosine {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let (xx, zz) = pair.sq_norms();
        pair.dot().div_or_zero(xx.sqrt() * zz.sqrt())
    }

    fn spelling(&self) -> Option<String> {
        Some("cosine".into())
    }
}

/// (γ x·z + coef0)^degree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Polynomial {
    degree: u16,
    gamma: f64,
    coef0: f64,
}

impl Polynomial {
    /// (x·z + 1)^degree.
    pub fn of_degree(degree: u16) -> Self {
        Self { degree, gamma: 1.0, coef0: 1.0 }
    }

    /// The general form, with γ > 0. A negative `coef0` makes it [indefinite](Properties).
    pub fn new(degree: u16, gamma: f64, coef0: f64) -> Result<Self> {
        Ok(Self {
            degree,
            gamma: require::positive("gamma", gamma)?,
            coef0: require::finite("coef0", coef0)?,
        })
    }
}

impl Kernel for Polynomial {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let (gamma, coef0) = (S::param("gamma", self.gamma), S::param("coef0", self.coef0));
        (gamma * pair.dot() + coef0).powi(self.degree.into())
    }

    fn properties(&self) -> Properties {
        Properties { indefinite: self.coef0 < 0.0 && self.degree > 0, ..Properties::default() }
    }

    fn spelling(&self) -> Option<String> {
        call(
            "poly",
            &[("degree", self.degree.into()), ("gamma", self.gamma), ("coef0", self.coef0)],
        )
    }
}

/// tanh(γ x·z + coef0). It is [indefinite](Properties): on the points 1 and 2, tanh(xz) has a
/// negative determinant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid {
    gamma: f64,
    coef0: f64,
}

impl Sigmoid {
    /// Needs γ > 0.
    pub fn new(gamma: f64, coef0: f64) -> Result<Self> {
        Ok(Self {
            gamma: require::positive("gamma", gamma)?,
            coef0: require::finite("coef0", coef0)?,
        })
    }
}

impl Kernel for Sigmoid {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        (S::param("gamma", self.gamma) * pair.dot() + S::param("coef0", self.coef0)).tanh()
    }

    fn properties(&self) -> Properties {
        Properties { indefinite: true, ..Properties::default() }
    }

    fn spelling(&self) -> Option<String> {
        call("sigmoid", &[("gamma", self.gamma), ("coef0", self.coef0)])
    }
}
