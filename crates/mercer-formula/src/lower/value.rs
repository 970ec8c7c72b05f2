//! What a part of a kernel formula can be.

use mercer_core::tape::{Binary, Unary};
use mercer_core::{Fold, Pair, Scalar, Side};

use crate::error::Result;
use crate::syntax::Span;

pub(super) const FROM_VECTORS: &str = "numbers come from `dot(x, z)`, `dist(x, z)` or `x[1]`";

#[derive(Clone)]
pub(super) enum Value<S> {
    Number(Number<S>),
    Vector(Vector<S>),
    Transposed(Vector<S>),
    /// The index k of a fold over coordinates, as (xₖ, zₖ).
    Coordinate(S, S),
}

#[derive(Clone)]
pub(super) struct Number<S> {
    pub scalar: S,
    /// Its rounded value, if it does not depend on the points.
    pub value: Option<f64>,
    /// Its exact value, if that is known to be whole.
    pub whole: Option<i32>,
}

/// The sum of `factor` × (a·x + b·z) over its terms. Keeping whole
/// a and b apart from the factors is what lets `(x - z)/3` reach the pair's squared distance.
#[derive(Clone)]
pub(super) struct Vector<S>(Vec<Term<S>>);

#[derive(Clone)]
struct Term<S> {
    factor: Option<S>,
    direction: [f64; 2],
}

impl<S> Value<S> {
    pub fn number(self, span: Span) -> Result<Number<S>> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Coordinate(..) => Err(span.error("this index can only pick, as in `x[k]`")),
            _ => {
                Err(span.error(format!("expected a number, but this is a vector; {FROM_VECTORS}")))
            }
        }
    }
}

impl<S: Scalar> Number<S> {
    pub fn whole(n: i32) -> Self {
        Self { scalar: S::constant(n.into()), value: Some(n.into()), whole: Some(n) }
    }

    pub fn near(scalar: S, value: Option<f64>) -> Self {
        Self { scalar, value, whole: None }
    }

    pub fn varying(scalar: S) -> Self {
        Self::near(scalar, None)
    }

    pub fn unary(self, function: Unary) -> Self {
        Self {
            scalar: function.apply(self.scalar),
            value: self.value.map(|value| function.apply(value)),
            whole: self.whole.filter(|_| function == Unary::Neg).and_then(i32::checked_neg),
        }
    }

    pub fn binary(self, function: Binary, other: Self) -> Self {
        let whole = self.whole.zip(other.whole).and_then(|(a, b)| match function {
            Binary::Add => a.checked_add(b),
            Binary::Sub => a.checked_sub(b),
            Binary::Mul => a.checked_mul(b),
            Binary::Div if a.checked_rem(b) == Some(0) => a.checked_div(b),
            _ => None,
        });
        let value = self.value.zip(other.value).map(|(a, b)| function.apply(a, b));
        Self { scalar: function.apply(self.scalar, other.scalar), value, whole }
    }

    pub fn powi(self, n: i32) -> Self {
        Self {
            scalar: self.scalar.powi(n),
            value: self.value.map(|value| value.powi(n)),
            whole: self.whole.zip(n.try_into().ok()).and_then(|(base, n)| base.checked_pow(n)),
        }
    }
}

impl<S: Scalar> Vector<S> {
    pub fn point(side: Side) -> Self {
        let direction = if side == Side::X { [1.0, 0.0] } else { [0.0, 1.0] };
        Self(vec![Term { factor: None, direction }])
    }

    pub fn negated(mut self) -> Self {
        self.0.iter_mut().for_each(|term| term.direction = term.direction.map(|c| -c));
        self
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        match self.0.as_slice() {
            [Term { factor: None, direction: a }, Term { factor: None, direction: b }]
                if a.iter().chain(b).all(|c| c.abs() < 1e6) =>
            {
                Self(vec![Term { factor: None, direction: [a[0] + b[0], a[1] + b[1]] }])
            }
            [_, _, _, ..] => Self(Vec::from([Side::X, Side::Z].map(|side| {
                let parts = self.0.iter().map(|t| t.times(S::constant(t.direction[side as usize])));
                Term { factor: Some(Fold::Sum.apply(parts)), ..Self::point(side).0.remove(0) }
            }))),
            _ => self,
        }
    }

    pub fn scaled(mut self, operation: Binary, by: &Number<S>) -> Self {
        for term in &mut self.0 {
            let factor = term.factor.take().unwrap_or_else(S::one);
            term.factor = Some(operation.apply(factor, by.scalar.clone()));
        }
        self
    }

    /// The coordinate whose values in the two points are `x` and `z`.
    pub fn at(&self, x: S, z: S) -> S {
        let value = |term: &Term<S>| {
            term.times(combine(term.direction.into_iter().zip([x.clone(), z.clone()])))
        };
        Fold::Sum.apply(self.0.iter().map(value))
    }

    pub fn dot(&self, other: &Self, pair: &impl Pair<S>) -> S {
        let dot = |left: &Term<S>, right: &Term<S>| {
            let ([a, b], [c, d]) = (left.direction, right.direction);
            left.times(right.times(if a == -b && c == -d {
                combine([(a * c, pair.sq_dist())])
            } else {
                let (xx, zz) = pair.sq_norms();
                combine([(a * c, xx), (a * d + b * c, pair.dot()), (b * d, zz)])
            }))
        };
        Fold::Sum.apply(self.0.iter().flat_map(|a| other.0.iter().map(move |b| dot(a, b))))
    }

    pub fn l1_norm(&self, pair: &impl Pair<S>) -> S {
        match self.0.as_slice() {
            [Term { factor: None, direction: [1.0, -1.0] | [-1.0, 1.0] }] => pair.l1_dist(),
            _ => pair.sum(|x, z| self.at(x, z).abs()),
        }
    }
}

impl<S: Scalar> Term<S> {
    fn times(&self, value: S) -> S {
        self.factor.iter().fold(value, |value, factor| factor.clone() * value)
    }
}

/// Σ coefficient × value, with no trace of a coefficient of 0 or 1.
fn combine<S: Scalar>(terms: impl IntoIterator<Item = (f64, S)>) -> S {
    Fold::Sum.apply(terms.into_iter().filter_map(|(coefficient, value)| match coefficient {
        0.0 => None,
        1.0 => Some(value),
        _ => Some(S::constant(coefficient) * value),
    }))
}
