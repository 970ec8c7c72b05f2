//! Maps whose inner product is exactly a kernel. Below, d is the number of coordinates.
//!
//! Monomials come in order of degree, then in dictionary order: 1, x₁, x₂, x₁², x₁x₂, x₂².

use mercer_core::{Result, Scalar, require};

use crate::FeatureMap;
use crate::count::{binomial, or_too_many};
use crate::map::require_inputs;
use crate::monomials::{self, Monomials};

/// φ(x) = x. Its kernel is x·z.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinearMap;

impl FeatureMap for LinearMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        Ok(inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        x.to_vec()
    }
}

/// φ(x) = (x₁², x₂², √2 x₁x₂), in the plane: the textbook example. Its kernel is (x·z)².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ToyMap;

impl FeatureMap for ToyMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        require_inputs(2, inputs).map(|()| 3)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let [x1, x2] = x else { return Vec::new() };
        let root_two = S::constant(2.0).sqrt();
        vec![x1.clone().powi(2), x2.clone().powi(2), root_two * x1.clone() * x2.clone()]
    }
}

/// The monomials, weighted so that the kernel is (γ x·z + coef0)ⁿ.
///
/// Π xₖ^mₖ, of degree m, has the weight √(n! γᵐ coef0ⁿ⁻ᵐ / ((n − m)! Π mₖ!)). There are
/// binom(n + d, n) features, or binom(n + d − 1, n) if `coef0` is 0 and only degree n is left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PolynomialMap {
    degree: u16,
    gamma: f64,
    coef0: f64,
}

impl PolynomialMap {
    /// The map of (x·z + 1)^degree.
    pub fn of_degree(degree: u16) -> Self {
        Self { degree, gamma: 1.0, coef0: 1.0 }
    }

    /// The map of (x·z)^degree.
    pub fn homogeneous(degree: u16) -> Self {
        Self { degree, gamma: 1.0, coef0: 0.0 }
    }

    /// The general form, with γ > 0. With a negative `coef0` no map exists.
    pub fn new(degree: u16, gamma: f64, coef0: f64) -> Result<Self> {
        let coef0 = require::non_negative("coef0", coef0)?;
        Ok(Self { degree, gamma: require::positive("gamma", gamma)?, coef0 })
    }

    /// The arguments of [`new`](Self::new).
    pub fn parts(&self) -> (u16, f64, f64) {
        (self.degree, self.gamma, self.coef0)
    }
}

impl FeatureMap for PolynomialMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        monomials::count(inputs as u128 + u128::from(self.coef0 != 0.0), self.degree)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let (gamma, coef0) = (S::param("gamma", self.gamma), S::param("coef0", self.coef0));
        let whole = |n: u16| S::constant(n.into());
        // The monomials of degree m, with the inner product (γ x·z)ᵐ.
        let power = |lower: &Monomials<S>, m| lower.times_weighted(x, whole(m) * gamma.clone());
        let mut monomials = Monomials::constant(S::one());
        if self.coef0 == 0.0 {
            return (1..=self.degree).fold(monomials, |lower, m| power(&lower, m)).values;
        }
        // The binomial theorem weights degree m by √(binom(n, m) coef0ⁿ⁻ᵐ). Found from the top
        // down, a weight that underflows cannot take larger ones with it.
        let mut weights = vec![S::one()];
        for m in (0..self.degree).rev() {
            let ratio = coef0.clone() * whole(m + 1) / whole(self.degree - m);
            weights.push(weights[weights.len() - 1].clone() * ratio.sqrt());
        }
        let mut features = Vec::new();
        for (m, weight) in (0..=self.degree).zip(weights.iter().rev()) {
            if m > 0 {
                monomials = power(&monomials, m);
            }
            features.extend(monomials.values.iter().map(|value| weight.clone() * value.clone()));
        }
        features
    }
}

/// Every monomial up to a degree, unweighted: scikit-learn's `PolynomialFeatures`.
///
/// It spans the same functions as [`PolynomialMap`], but its kernel is not (1 + x·z)ⁿ, so a
/// regularised fit differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MonomialMap {
    degree: u16,
}

impl MonomialMap {
    /// The monomials from degree 0 to `degree`.
    pub fn of_degree(degree: u16) -> Self {
        Self { degree }
    }
}

impl FeatureMap for MonomialMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        monomials::count(inputs as u128 + 1, self.degree)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        monomials::up_to(self.degree.into(), S::one(), |lower, _| lower.times(x))
    }
}

/// The product of each of the 2ᵈ sets of coordinates, the empty set's 1 included. Its kernel is
/// Πₖ (1 + xₖzₖ).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AllSubsetsMap;

impl FeatureMap for AllSubsetsMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        let count = u32::try_from(inputs).ok().and_then(|inputs| 2usize.checked_pow(inputs));
        or_too_many(count, inputs as f64 * 2f64.log10())
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        monomials::up_to(x.len(), S::one(), |lower, _| lower.times_distinct(x, 0))
    }
}

/// The product of each set of exactly `degree` coordinates. Its kernel is the ANOVA kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnovaMap {
    degree: u16,
}

impl AnovaMap {
    /// The map of interactions between exactly `degree` distinct features.
    pub fn of_degree(degree: u16) -> Self {
        Self { degree }
    }
}

impl FeatureMap for AnovaMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        binomial(inputs as u128, self.degree)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        // Each step leaves room for the coordinates still to come, so that sets of 59 out of 60
        // are not reached through all sets of 30.
        let to_come = (0..self.degree.into()).rev();
        to_come
            .fold(Monomials::constant(S::one()), |sets, room| sets.times_distinct(x, room))
            .values
    }
}
