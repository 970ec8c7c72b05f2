//! Kernels built from one term for each coordinate.

use mercer_core::{Fold, Pair, Result, Scalar, require};

use crate::kernel::call;
use crate::{Kernel, Properties};

/// exp(−γ Σₖ (xₖ − zₖ)²/(xₖ + zₖ)), with 0/0 = 0: for histograms. Models refuse negative data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chi2 {
    gamma: f64,
}

impl Chi2 {
    /// Needs γ > 0.
    pub fn new(gamma: f64) -> Result<Self> {
        Ok(Self { gamma: require::positive("gamma", gamma)? })
    }
}

impl Kernel for Chi2 {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let chi2 = pair.sum(|x, z| (x.clone() - z.clone()).powi(2).div_or_zero(x + z));
        (-S::param("gamma", self.gamma) * chi2).exp()
    }

    fn properties(&self) -> Properties {
        Properties { non_negative_input: true, ..Properties::default() }
    }

    fn spelling(&self) -> Option<String> {
        call("chi2", &[("gamma", self.gamma)])
    }
}

/// Πₖ (1 + xₖzₖ): a feature for each of the 2ᵈ sets of coordinates, in d steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AllSubsets;

impl Kernel for AllSubsets {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        pair.product(|x, z| S::one() + x * z)
    }

    fn spelling(&self) -> Option<String> {
        Some("all_subsets".into())
    }
}

/// The sum, over all sets of `degree` coordinates, of Π xₖzₖ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anova {
    degree: u16,
}

impl Anova {
    /// The kernel of interactions between exactly `degree` distinct features.
    pub fn of_degree(degree: u16) -> Self {
        Self { degree }
    }
}

impl Kernel for Anova {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        pair.fold(Fold::Subsets(self.degree.into()), &|x, z| x * z)
    }

    fn spelling(&self) -> Option<String> {
        call("anova", &[("degree", self.degree.into())])
    }
}
