//! Kernels made of kernels. Each construction keeps a kernel positive semidefinite.

use mercer_core::{Pair, Result, Scalar, Side, require};

use crate::kernel::number;
use crate::{AnyKernel, Kernel, Properties};

/// a + b. See [`Kernel::plus`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sum<A, B>(pub A, pub B);

impl<A: Kernel, B: Kernel> Kernel for Sum<A, B> {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.0.formula(pair) + self.1.formula(pair)
    }

    fn properties(&self) -> Properties {
        self.0.properties().union(self.1.properties())
    }

    fn spelling(&self) -> Option<String> {
        Some(format!("{} + {}", self.0.spelling()?, operand(&self.1, "+-")?))
    }
}

/// a × b. See [`Kernel::times`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Product<A, B>(pub A, pub B);

impl<A: Kernel, B: Kernel> Kernel for Product<A, B> {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.0.formula(pair) * self.1.formula(pair)
    }

    fn properties(&self) -> Properties {
        self.0.properties().union(self.1.properties())
    }

    fn spelling(&self) -> Option<String> {
        Some(format!("{} * {}", operand(&self.0, "+-")?, operand(&self.1, "+-*/")?))
    }
}

/// amplitude × k. See [`Kernel::scaled`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaled<K> {
    kernel: K,
    amplitude: f64,
}

impl<K> Scaled<K> {
    pub(crate) fn new(kernel: K, amplitude: f64) -> Result<Self> {
        Ok(Self { kernel, amplitude: require::non_negative("amplitude", amplitude)? })
    }
}

impl<K: Kernel> Kernel for Scaled<K> {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        S::param("amplitude", self.amplitude) * self.kernel.formula(pair)
    }

    fn properties(&self) -> Properties {
        self.kernel.properties()
    }

    fn spelling(&self) -> Option<String> {
        Some(format!("{} * {}", number(self.amplitude), operand(&self.kernel, "+-*/")?))
    }
}

/// k to a whole power. See [`Kernel::pow`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Power<K>(pub K, pub u16);

impl<K: Kernel> Kernel for Power<K> {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.0.formula(pair).powi(self.1.into())
    }

    fn properties(&self) -> Properties {
        self.0.properties()
    }

    fn spelling(&self) -> Option<String> {
        Some(format!("{}^{}", operand(&self.0, "+-*/^")?, self.1))
    }
}

/// k(x, z) / √(k(x, x) k(z, z)), and 0 where either is 0. See [`Kernel::normalized`].
#[derive(Clone, Debug, PartialEq)]
pub struct Normalized(AnyKernel);

impl Normalized {
    pub(crate) fn new(kernel: &impl Kernel) -> Self {
        Self(AnyKernel::new(kernel))
    }
}

impl Kernel for Normalized {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        // The three uses share one set of hyperparameters, so that an optimiser moves them as one.
        let tape = self.0.as_tape();
        let params = tape.lift_params();
        let norm = |side| tape.replay_with(&params, &pair.with_points([side; 2])).sqrt();
        tape.replay_with(&params, pair).div_or_zero(norm(Side::X) * norm(Side::Z))
    }

    fn properties(&self) -> Properties {
        self.0.properties()
    }

    fn spelling(&self) -> Option<String> {
        Some(format!("normalize({})", self.0.spelling()?))
    }
}

/// k with a length scale for each feature. See [`Kernel::with_length_scales`].
#[derive(Clone, Debug, PartialEq)]
pub struct LengthScaled<K> {
    kernel: K,
    lengths: Vec<f64>,
}

impl<K> LengthScaled<K> {
    pub(crate) fn new(kernel: K, lengths: Vec<f64>) -> Result<Self> {
        for &value in &lengths {
            require::length("a length scale", value)?;
        }
        Ok(Self { kernel, lengths })
    }
}

impl<K: Kernel> Kernel for LengthScaled<K> {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let lengths: Vec<S> =
            self.lengths.iter().map(|&value| S::param("length_scale", value)).collect();
        self.kernel.formula(&pair.with_lengths(&lengths))
    }

    fn properties(&self) -> Properties {
        self.kernel.properties()
    }

    fn spelling(&self) -> Option<String> {
        let lengths: Vec<_> = self.lengths.iter().copied().map(number).collect();
        Some(format!("length_scales({}, [{}])", self.kernel.spelling()?, lengths.join(", ")))
    }
}

/// The kernel's spelling, in brackets if one of the `looser` operators stands outside all others.
fn operand(kernel: &impl Kernel, looser: &str) -> Option<String> {
    let text = kernel.spelling()?;
    let mut depth = 0;
    let is_loose = text.chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && looser.contains(c)
    });
    Some(if is_loose { format!("({text})") } else { text })
}
