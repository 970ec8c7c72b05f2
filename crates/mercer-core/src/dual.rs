//! Derivatives of a formula with respect to its hyperparameters, by dual numbers.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_traits::{One, Zero};

use crate::{Fold, Pair, Scalar, Side, Tape, Traced};

impl Tape {
    /// The formula θ ∂k/∂θ, the derivative with respect to ln θ, where θ is the hyperparameter at
    /// `position`. It holds for points of `width` coordinates, and has no hyperparameters itself.
    pub fn log_derivative(&self, position: usize, width: usize) -> Self {
        let params = self.params().iter().enumerate().map(|(at, param)| {
            let value = Traced::constant(param.value);
            Dual { slope: (at == position).then(|| value.clone()), value }
        });
        let params: Vec<_> = params.collect();
        Self::trace(|pair| {
            let pair = DualPair { plain: pair.clone(), width, stretches: Vec::new() };
            self.replay_with(&params, &pair).slope.unwrap_or_else(Traced::zero)
        })
    }
}

/// A value and its derivative. `None` is a derivative known to be 0, which costs no steps.
#[derive(Clone)]
struct Dual<S> {
    value: S,
    slope: Option<S>,
}

/// Points that are fixed, seen through length scales that may not be.
#[derive(Clone)]
struct DualPair<S, P> {
    plain: P,
    width: usize,
    /// Each coordinate whose length scale ℓ varies, with the derivative of ln ℓ.
    stretches: Vec<(usize, S)>,
}

impl<S: Scalar> Dual<S> {
    fn fixed(value: S) -> Self {
        Self { value, slope: None }
    }

    /// The chain rule. `slope` receives the argument, the result and the argument's derivative.
    fn through(self, function: impl Fn(S) -> S, slope: impl FnOnce(S, S, S) -> S) -> Self {
        let value = function(self.value.clone());
        Self { slope: self.slope.map(|change| slope(self.value, value.clone(), change)), value }
    }

    fn quotient(self, divisor: Self, divide: impl Fn(S, S) -> S) -> Self {
        let value = divide(self.value, divisor.value.clone());
        let change = total([self.slope, divisor.slope.map(|change| -value.clone() * change)]);
        Self { slope: change.map(|change| divide(change, divisor.value)), value }
    }

    /// The derivative of (a + b + sign·|a − b|)/2: the larger for sign 1, the smaller for −1.
    fn slope_of_extreme(self, other: Self, sign: f64) -> Option<S> {
        let distance = (self.clone() - other.clone()).abs() * Self::constant(sign);
        ((self + other + distance) * Self::constant(0.5)).slope
    }
}

fn total<S: Scalar>(terms: impl IntoIterator<Item = Option<S>>) -> Option<S> {
    terms.into_iter().flatten().reduce(|a, b| a + b)
}

impl<S: Scalar> Add for Dual<S> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, slope: total([self.slope, other.slope]) }
    }
}

impl<S: Scalar> Sub for Dual<S> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let slope = total([self.slope, other.slope.map(Neg::neg)]);
        Self { value: self.value - other.value, slope }
    }
}

impl<S: Scalar> Mul for Dual<S> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let left = self.slope.map(|change| change * other.value.clone());
        let right = other.slope.map(|change| change * self.value.clone());
        Self { value: self.value * other.value, slope: total([left, right]) }
    }
}

impl<S: Scalar> Div for Dual<S> {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        self.quotient(divisor, S::div)
    }
}

impl<S: Scalar> Neg for Dual<S> {
    type Output = Self;

    fn neg(self) -> Self {
        self.through(S::neg, |_, _, change| -change)
    }
}

impl<S: Scalar> Zero for Dual<S> {
    fn zero() -> Self {
        Self::fixed(S::zero())
    }

    fn is_zero(&self) -> bool {
        self.value.is_zero() && self.slope.is_none()
    }
}

impl<S: Scalar> One for Dual<S> {
    fn one() -> Self {
        Self::fixed(S::one())
    }
}

// A distance of 0 stays 0 whatever the hyperparameters, so roots and powers of 0 get a slope of 0.
impl<S: Scalar> Scalar for Dual<S> {
    fn constant(value: f64) -> Self {
        Self::fixed(S::constant(value))
    }

    fn pi() -> Self {
        Self::fixed(S::pi())
    }

    fn exp(self) -> Self {
        self.through(S::exp, |_, result, change| result * change)
    }

    fn ln(self) -> Self {
        self.through(S::ln, |a, _, change| change / a)
    }

    fn sqrt(self) -> Self {
        self.through(S::sqrt, |_, root, change| change.div_or_zero(root.clone() + root))
    }

    fn abs(self) -> Self {
        self.through(S::abs, |a, size, change| a.div_or_zero(size) * change)
    }

    fn sin(self) -> Self {
        self.through(S::sin, |a, _, change| a.cos() * change)
    }

    fn cos(self) -> Self {
        self.through(S::cos, |a, _, change| -a.sin() * change)
    }

    fn tanh(self) -> Self {
        self.through(S::tanh, |_, result, change| (S::one() - result.powi(2)) * change)
    }

    fn min(self, other: Self) -> Self {
        let value = self.value.clone().min(other.value.clone());
        Self { value, slope: self.slope_of_extreme(other, -1.0) }
    }

    fn max(self, other: Self) -> Self {
        let value = self.value.clone().max(other.value.clone());
        Self { value, slope: self.slope_of_extreme(other, 1.0) }
    }

    fn powf(self, exponent: Self) -> Self {
        let (base, power) = (self.value, exponent.value);
        let value = base.clone().powf(power.clone());
        let by_base = self.slope.map(|change| power * change.div_or_zero(base.clone()));
        let logarithm = base.max(S::constant(f64::MIN_POSITIVE)).ln();
        let relative = total([by_base, exponent.slope.map(|change| change * logarithm)]);
        Self { slope: relative.map(|relative| relative * value.clone()), value }
    }

    fn div_or_zero(self, divisor: Self) -> Self {
        self.quotient(divisor, S::div_or_zero)
    }
}

impl<S: Scalar, P: Pair<S>> DualPair<S, P> {
    /// A statistic that sums `term` over the coordinates, where a term has this `degree` in 1/ℓ.
    fn homogeneous(&self, value: S, degree: f64, term: impl Fn(S, S) -> S) -> Dual<S> {
        let change = |(k, stretch): &(usize, S)| {
            let (x, z) = self.plain.coordinate(*k);
            Some(S::constant(-degree) * stretch.clone() * term(x, z))
        };
        Dual { value, slope: total(self.stretches.iter().map(change)) }
    }
}

impl<S: Scalar, P: Pair<S> + Clone> Pair<Dual<S>> for DualPair<S, P> {
    fn dot(&self) -> Dual<S> {
        self.homogeneous(self.plain.dot(), 2.0, |x, z| x * z)
    }

    fn sq_dist(&self) -> Dual<S> {
        self.homogeneous(self.plain.sq_dist(), 2.0, |x, z| (x - z).powi(2))
    }

    fn l1_dist(&self) -> Dual<S> {
        self.homogeneous(self.plain.l1_dist(), 1.0, |x, z| (x - z).abs())
    }

    fn coordinate(&self, k: usize) -> (Dual<S>, Dual<S>) {
        let own = self.stretches.iter().filter(|(at, _)| *at == k);
        let stretch = total(own.map(|(_, stretch)| Some(stretch.clone())));
        let lift = |value: S| Dual { slope: stretch.clone().map(|s| -s * value.clone()), value };
        let (x, z) = self.plain.coordinate(k);
        (lift(x), lift(z))
    }

    fn fold(&self, fold: Fold, term: &dyn Fn(Dual<S>, Dual<S>) -> Dual<S>) -> Dual<S> {
        let on_fixed = |x, z| term(Dual::fixed(x), Dual::fixed(z));
        let value = self.plain.fold(fold, &|x, z| on_fixed(x, z).value);
        let term_varies = on_fixed(S::one(), S::one()).slope.is_some();
        let slope = if !self.stretches.is_empty() || (term_varies && fold != Fold::Sum) {
            // Folds cannot tell coordinates apart or carry two values, so this one is written out.
            let terms = (0..self.width).map(|k| self.coordinate(k)).map(|(x, z)| term(x, z));
            fold.apply(terms).slope
        } else {
            term_varies.then(|| self.plain.sum(|x, z| on_fixed(x, z).slope.unwrap_or_else(S::zero)))
        };
        Dual { value, slope }
    }

    fn with_points(&self, points: [Side; 2]) -> Self {
        Self { plain: self.plain.with_points(points), ..self.clone() }
    }

    fn with_lengths(&self, lengths: &[Dual<S>]) -> Self {
        let values: Vec<S> = lengths.iter().map(|length| length.value.clone()).collect();
        let varying = lengths
            .iter()
            .enumerate()
            .filter_map(|(k, length)| Some((k, length.slope.clone()? / length.value.clone())));
        let stretches = self.stretches.iter().cloned().chain(varying).collect();
        Self { plain: self.plain.with_lengths(&values), width: self.width, stretches }
    }
}
