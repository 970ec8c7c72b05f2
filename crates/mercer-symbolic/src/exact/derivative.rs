//! Differentiation. A derivative is defined only where the chain rule is sure to apply.

use mercer_core::{Fold, Scalar};
use num_traits::{One, Zero};

use crate::{Exact, Op, Rational, Signs, Symbol, rational};

impl Exact {
    /// The partial derivative in `symbol`. Unknown functions are taken to be smooth.
    #[must_use]
    pub fn derivative(&self, symbol: &Symbol) -> Self {
        let slope = self.reduce(|part, slopes: Vec<Option<Self>>| match part.op() {
            Op::Symbol(each) => (each == symbol).then(Self::one),
            _ if slopes.iter().all(Option::is_none) => None,
            Op::Power(n) if let Some(slope) = part.ramp_slope(n, symbol) => Some(slope),
            Op::Fold(Some(Fold::Sum)) if let [Some(term), None] = slopes.as_slice() => {
                Some(term.clone().folded(Some(Fold::Sum), part.operands()[1].clone()))
            }
            Op::Guard(_) => slopes[0].clone(),
            _ => {
                let terms = slopes.into_iter().enumerate();
                Some(terms.filter_map(|(at, slope)| slope.map(|s| part.partial(at) * s)).sum())
            }
        });
        slope.unwrap_or_else(Self::zero).provided(self.clone(), Signs::ANY)
    }

    /// max(0, a)ⁿ is smooth for n > 1 although max(0, a) is not; so too with min.
    fn ramp_slope(&self, n: &Rational, symbol: &Symbol) -> Option<Self> {
        let ramp = &self.operands()[0];
        let (Op::Min | Op::Max, [a, b]) = (ramp.op(), ramp.operands()) else { return None };
        let inner = if a.is_zero() { b } else { b.is_zero().then_some(a)? };
        // Leaving nested ramps to the general rule keeps this from recursing.
        let is_plain = || !inner.parts().iter().any(|part| matches!(part.op(), Op::Min | Op::Max));
        (*n > Rational::one() && is_plain()).then(|| self.partial(0) * inner.derivative(symbol))
    }

    /// The derivative of this one operation in the operand at `position`.
    fn partial(&self, position: usize) -> Self {
        let (this, one) = (self.clone(), Self::one());
        let operand = |position: usize| self.operands()[position].clone();
        match (self.op(), position) {
            (Op::Add | Op::Squares(_), _) => one,
            (Op::Mul, _) => operand(1 - position),
            (Op::Div | Op::DivOrZero, 0) => one / operand(1),
            (Op::Div | Op::DivOrZero, _) => -operand(0) / operand(1).powi(2),
            (Op::Power(n), _) if n.is_zero() => Self::zero(),
            (Op::Power(n), _) => {
                Self::from(n.clone()) * operand(0).power(rational::add(n, &-Rational::one()))
            }
            (Op::Pow, 0) => this * operand(1) / operand(0),
            (Op::Pow, _) => this * operand(0).ln(),
            (Op::Exp, _) => this,
            (Op::Ln, _) => one / operand(0),
            (Op::Abs, _) => this / operand(0),
            (Op::Sin, _) => operand(0).cos(),
            (Op::Cos, _) => -operand(0).sin(),
            (Op::Tanh, _) => one - this.powi(2),
            (Op::Min | Op::Max, _) => {
                (this - operand(1 - position)) / (operand(position) - operand(1 - position))
            }
            (Op::Apply(name, partials), _) => {
                let mut partials = [partials.as_slice(), &[position]].concat();
                partials.sort_unstable();
                Self::new(Op::Apply(name.clone(), partials), self.operands().to_vec())
            }
            _ => Self::beyond(&format!("`{self}` cannot be differentiated")),
        }
    }
}
