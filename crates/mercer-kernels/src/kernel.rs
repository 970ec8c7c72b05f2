//! The trait that every kernel on vectors implements.

use mercer_core::{Pair, Points, Result, Scalar, Tape};

use crate::{LengthScaled, Normalized, Power, Product, Scaled, Sum};

/// A function k(x, z) that is the inner product of some features of x and z.
///
/// Implement [`formula`](Self::formula) alone; the [crate documentation](crate) has an example.
pub trait Kernel {
    /// k(x, z).
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S;

    /// What the formula does not show.
    fn properties(&self) -> Properties {
        Properties::default()
    }

    /// The kernel in the formula language, such as `rbf(gamma=0.5)`, if it is made of named
    /// kernels. `mercer-formula` can print any kernel.
    fn spelling(&self) -> Option<String> {
        None
    }

    /// k(x, z) by the plain route. Fails if the dimensions disagree.
    fn eval<S: Scalar>(&self, x: &[S], z: &[S]) -> Result<S> {
        Points::evaluate(x, z, |pair| self.formula(pair))
    }

    /// The formula as data.
    fn tape(&self) -> Tape {
        Tape::trace(|pair| self.formula(pair))
    }

    /// k + other: both sets of features, side by side.
    fn plus<K: Kernel>(self, other: K) -> Sum<Self, K>
    where
        Self: Sized,
    {
        Sum(self, other)
    }

    /// k × other: every product of one feature from each.
    fn times<K: Kernel>(self, other: K) -> Product<Self, K>
    where
        Self: Sized,
    {
        Product(self, other)
    }

    /// amplitude × k, for an amplitude that is not negative.
    fn scaled(self, amplitude: f64) -> Result<Scaled<Self>>
    where
        Self: Sized,
    {
        Scaled::new(self, amplitude)
    }

    /// k to a whole power.
    fn pow(self, exponent: u16) -> Power<Self>
    where
        Self: Sized,
    {
        Power(self, exponent)
    }

    /// k(x, z) / √(k(x, x) k(z, z)): the cosine of the angle between the features.
    fn normalized(self) -> Normalized
    where
        Self: Sized,
    {
        Normalized::new(&self)
    }

    /// k on data whose feature i has been divided by `lengths[i]`.
    fn with_length_scales(self, lengths: impl Into<Vec<f64>>) -> Result<LengthScaled<Self>>
    where
        Self: Sized,
    {
        LengthScaled::new(self, lengths.into())
    }
}

/// Facts about a kernel that its formula does not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    /// It is defined only for data with no negative number.
    pub non_negative_input: bool,
    /// It is not positive semidefinite in general. SVMs take it, with a note; models that need a
    /// true kernel refuse it.
    pub indefinite: bool,
}

impl Properties {
    /// The properties of a kernel built from two others.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            non_negative_input: self.non_negative_input || other.non_negative_input,
            indefinite: self.indefinite || other.indefinite,
        }
    }
}

impl<K: Kernel> Kernel for &K {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        K::formula(self, pair)
    }

    fn properties(&self) -> Properties {
        K::properties(self)
    }

    fn spelling(&self) -> Option<String> {
        K::spelling(self)
    }

    fn tape(&self) -> Tape {
        K::tape(self)
    }
}

/// A number as the formula language writes it: the shortest text that reads back the same.
pub fn number(value: f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// `name(key=value, …)`.
pub(crate) fn call(name: &str, arguments: &[(&str, f64)]) -> Option<String> {
    let arguments: Vec<_> =
        arguments.iter().map(|(key, value)| format!("{key}={}", number(*value))).collect();
    Some(format!("{name}({})", arguments.join(", ")))
}
