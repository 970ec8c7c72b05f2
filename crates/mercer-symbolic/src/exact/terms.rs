//! Multiplying an expression out in some of its parts, with all else left in the coefficients.

use crate::{Exact, Op, rational};

/// The highest power of a sum that is multiplied out.
const MAX_POWER: i64 = 20;

/// A kind of term that sums and products can be multiplied out into.
pub(super) trait Term: Clone {
    /// The most terms in one sum.
    const MAX_TERMS: usize;

    fn constant(value: Exact) -> Self;

    fn times(&self, other: &Self) -> Option<Self>;

    /// The terms of a part that is no sum, product or small whole power.
    fn of_other(part: &Part<'_, Self>) -> Option<Vec<Self>>;

    /// The same sum, perhaps shorter.
    fn merged(terms: Vec<Self>) -> Vec<Self> {
        terms
    }
}

/// One operation, and what is known of its operands.
pub(super) struct Part<'a, T> {
    pub value: &'a Exact,
    shapes: Vec<Shape<T>>,
}

#[derive(Clone)]
enum Shape<T> {
    Constant,
    Terms(Vec<T>),
    Other,
}

impl Exact {
    /// Its terms, where `variable` gives the term for each part that varies.
    pub(super) fn terms<T: Term>(&self, variable: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let shape = self.reduce(|value, shapes: Vec<Shape<T>>| match variable(value) {
            Some(term) => Shape::Terms(vec![term]),
            None if shapes.iter().all(|shape| matches!(shape, Shape::Constant)) => Shape::Constant,
            None => {
                let terms = Part { value, shapes }.multiplied_out().map(T::merged);
                terms.filter(|all| all.len() <= T::MAX_TERMS).map_or(Shape::Other, Shape::Terms)
            }
        });
        shape.terms(self)
    }
}

impl<T: Term> Part<'_, T> {
    pub fn operand(&self, at: usize) -> Option<Vec<T>> {
        self.shapes[at].terms(&self.value.operands()[at])
    }

    /// The operand, unless it varies.
    pub fn constant(&self, at: usize) -> Option<Exact> {
        matches!(self.shapes[at], Shape::Constant).then(|| self.value.operands()[at].clone())
    }

    fn multiplied_out(&self) -> Option<Vec<T>> {
        match self.value.op() {
            Op::Add => {
                let each = (0..self.shapes.len()).map(|at| self.operand(at));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            Op::Squares(_) => self.operand(0),
            Op::Mul => product(&self.operand(0)?, &self.operand(1)?),
            Op::Power(n) if let Some(n @ 1..=MAX_POWER) = rational::to_whole(n) => {
                let base = self.operand(0)?;
                (1..n).try_fold(base.clone(), |power, _| product(&power, &base))
            }
            _ => T::of_other(self),
        }
    }
}

impl<T: Term> Shape<T> {
    fn terms(&self, value: &Exact) -> Option<Vec<T>> {
        match self {
            Self::Constant => Some(vec![T::constant(value.clone())]),
            Self::Terms(terms) => Some(terms.clone()),
            Self::Other => None,
        }
    }
}

pub(super) fn product<T: Term>(left: &[T], right: &[T]) -> Option<Vec<T>> {
    (left.len() * right.len() <= T::MAX_TERMS)
        .then(|| left.iter().flat_map(|a| right.iter().map(|b| a.times(b))).collect())?
}
