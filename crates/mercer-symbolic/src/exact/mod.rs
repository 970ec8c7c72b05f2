//! The scalar whose value is an expression.

mod collect;
mod derivative;
mod print;
mod series;
mod terms;
mod walk;

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use mercer_core::{Fold, Scalar};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

pub use self::collect::Product;
use crate::rational::{self, MAX_BITS, ratio};
use crate::{Rational, Signs};

/// A real expression. Cheap to clone, and parts are shared.
///
/// Building one never fails and never simplifies a pole away: `0 * (1/a)` still needs a ≠ 0.
#[derive(Clone)]
pub struct Exact(Rc<Node>);

struct Node {
    /// Rises with creation, so sorting by it puts operands before their uses.
    id: u64,
    op: Op,
    operands: Vec<Exact>,
}

/// An unknown real number.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// One with a name.
    Real(Rc<str>),
    /// This coordinate of a vector, counting from 1.
    Entry(Rc<str>, usize),
    /// The dot product of two vectors of any length. Make it with [`Symbol::dot`].
    Dot(Rc<str>, Rc<str>),
    /// The coordinate of a vector that an [`Op::Fold`] runs over.
    Element(Rc<str>),
}

/// What an [`Exact`] does with its operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A rational number.
    Number(Rational),
    /// π.
    Pi,
    /// An unknown.
    Symbol(Symbol),
    /// The sum of any number of operands.
    Add,
    /// The product of two.
    Mul,
    /// Their quotient.
    Div,
    /// Their quotient, or 0 where the divisor is 0.
    DivOrZero,
    /// A fixed power. A fractional one needs a base that is not negative, and 0⁰ is 1.
    Power(Rational),
    /// A positive base to a varying power.
    Pow,
    /// The exponential.
    Exp,
    /// The natural logarithm.
    Ln,
    /// The magnitude.
    Abs,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The hyperbolic tangent.
    Tanh,
    /// The smaller of two.
    Min,
    /// The larger of two.
    Max,
    /// The factorial of the index of a series.
    Factorial,
    /// An unknown function, differentiated in these arguments. Its name ends at any `:`, after
    /// which the caller may tell shapes of argument apart.
    Apply(Rc<str>, Vec<usize>),
    /// A term in [`Symbol::Element`]s, combined over as many coordinates as the second operand
    /// says. With no fold it is the vector of those terms, as an argument for [`Op::Apply`].
    /// Folds must not nest.
    Fold(Option<Fold>),
    /// Its operand, which the caller vouches is a squared length. It prints as the label, if any.
    Squares(Rc<str>),
    /// The first operand, provided that the second is defined and has one of these signs.
    Guard(Signs),
    /// Something that cannot be reasoned about, and why.
    Beyond(Rc<str>),
}

impl Symbol {
    /// The dot product of the vectors with these names.
    pub fn dot(a: &Rc<str>, b: &Rc<str>) -> Self {
        Self::Dot(a.min(b).clone(), a.max(b).clone())
    }
}

impl Exact {
    /// Applies `op` to as many operands as it takes, and folds arithmetic on numbers.
    pub(crate) fn new(op: Op, operands: Vec<Self>) -> Self {
        if let Some(number) = fold_numbers(&op, &operands) {
            return number.into();
        }
        let is_one = |a: &Self| a.number().is_some_and(Rational::is_one);
        let is_even = |n: &Rational| n.is_integer() && n.numer().is_even();
        match (&op, operands.as_slice()) {
            (Op::Mul, [one, a]) | (Op::Mul | Op::Div, [a, one]) if is_one(one) => a.clone(),
            (Op::Power(n), [a]) if n.is_one() => a.clone(),
            (Op::Pow, [a, b]) if let Some(n) = b.number() => a.clone().power(n.clone()),
            // Without their root or bars, these can be differentiated at 0.
            (Op::Power(n), [a]) if is_even(n) && *a.op() == Op::Abs => {
                a.operands()[0].clone().power(n.clone())
            }
            (Op::Power(n), [a])
                if let (Op::Power(m), [inner]) = (a.op(), a.operands())
                    && matches!(inner.op(), Op::Squares(_))
                    && m.is_positive() =>
            {
                inner.clone().power(rational::mul(m, n))
            }
            _ => Self::node(op, operands),
        }
    }

    fn node(op: Op, operands: Vec<Self>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(Rc::new(Node { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), op, operands }))
    }

    /// The unknown with this name.
    pub fn real(name: &str) -> Self {
        Symbol::Real(name.into()).into()
    }

    /// A value that makes any reasoning about it fail with `reason`.
    pub fn beyond(reason: &str) -> Self {
        Self::node(Op::Beyond(reason.into()), Vec::new())
    }

    /// The unknown `function` of `arguments`. See [`Op::Apply`].
    pub fn apply(function: &str, arguments: Vec<Self>) -> Self {
        Self::node(Op::Apply(function.into(), Vec::new()), arguments)
    }

    /// This term over `size` coordinates, at least one. See [`Op::Fold`].
    #[must_use]
    pub fn folded(self, fold: Option<Fold>, size: Self) -> Self {
        Self::node(Op::Fold(fold), vec![self, size])
    }

    /// Vouches that this is a squared length. See [`Op::Squares`].
    #[must_use]
    pub fn squares(self, label: &str) -> Self {
        Self::new(Op::Squares(label.into()), vec![self])
    }

    /// This value, but only where `condition` is defined and has one of `signs`.
    #[must_use]
    pub fn provided(self, condition: Self, signs: Signs) -> Self {
        if condition.number().is_some_and(|number| Signs::of(number).within(signs)) {
            return self;
        }
        Self::node(Op::Guard(signs), vec![self, condition])
    }

    /// This to a fixed power.
    #[must_use]
    pub fn power(self, exponent: Rational) -> Self {
        Self::new(Op::Power(exponent), vec![self])
    }

    /// The factorial of a whole number, or of an expression in the index of a series.
    #[must_use]
    pub fn factorial(self) -> Self {
        Self::new(Op::Factorial, vec![self])
    }

    /// What it does.
    pub fn op(&self) -> &Op {
        &self.0.op
    }

    /// What it does that to.
    pub fn operands(&self) -> &[Self] {
        &self.0.operands
    }

    /// Equal for clones, and for nothing else.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// Its value, if it is plainly a number.
    pub fn number(&self) -> Option<&Rational> {
        if let Op::Number(number) = self.op() { Some(number) } else { None }
    }

    /// The unknown that it is, if it is one.
    pub fn symbol(&self) -> Option<&Symbol> {
        if let Op::Symbol(symbol) = self.op() { Some(symbol) } else { None }
    }

    /// Its value, if it is plainly a whole number.
    pub fn whole(&self) -> Option<i64> {
        rational::to_whole(self.number()?)
    }
}

fn fold_numbers(op: &Op, operands: &[Exact]) -> Option<Rational> {
    let at = |position: usize| operands.get(position)?.number();
    let a = at(0)?;
    let value = match op {
        Op::Add if operands.len() == 2 => rational::add(a, at(1)?),
        Op::Mul => rational::mul(a, at(1)?),
        Op::Div | Op::DivOrZero if !at(1)?.is_zero() => rational::mul(a, &at(1)?.recip()),
        Op::Power(n) => rational::power(a, rational::to_whole(n)?)?,
        Op::Abs => a.abs(),
        Op::Min => a.min(at(1)?).clone(),
        Op::Max => a.max(at(1)?).clone(),
        Op::Squares(_) => a.clone(),
        Op::Factorial => {
            let n = rational::to_whole(a).filter(|n| (0..=3000).contains(n))?;
            (1..=n).product::<BigInt>().into()
        }
        _ => return None,
    };
    (rational::bits(&value) <= MAX_BITS).then_some(value)
}

impl Drop for Node {
    // A long product is a deep chain, on which a recursive drop would overflow the stack.
    fn drop(&mut self) {
        while let Some(operand) = self.operands.pop() {
            self.operands
                .extend(Rc::into_inner(operand.0).iter_mut().flat_map(|n| n.operands.drain(..)));
        }
    }
}

impl From<Rational> for Exact {
    fn from(number: Rational) -> Self {
        Self::node(Op::Number(number), Vec::new())
    }
}

impl From<i64> for Exact {
    fn from(number: i64) -> Self {
        ratio(number, 1).into()
    }
}

impl From<Symbol> for Exact {
    fn from(symbol: Symbol) -> Self {
        Self::node(Op::Symbol(symbol), Vec::new())
    }
}

impl Add for Exact {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if other.is_zero() { self } else { other };
        }
        // Extending an unshared sum keeps a sum of n terms from being n sums.
        let mut terms = match Rc::get_mut(&mut self.0) {
            Some(Node { op: Op::Add, operands, .. }) => std::mem::take(operands),
            _ => vec![self],
        };
        terms.push(other);
        Self::new(Op::Add, terms)
    }
}

impl Sub for Exact {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(other.neg())
    }
}

impl Mul for Exact {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(Op::Mul, vec![self, other])
    }
}

impl Div for Exact {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(Op::Div, vec![self, other])
    }
}

impl Neg for Exact {
    type Output = Self;

    fn neg(self) -> Self {
        Self::from(-1) * self
    }
}

impl std::iter::Sum for Exact {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Fold::Sum.apply(terms)
    }
}

impl std::iter::Product for Exact {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        Fold::Product.apply(factors)
    }
}

impl Zero for Exact {
    fn zero() -> Self {
        0.into()
    }

    fn is_zero(&self) -> bool {
        self.number().is_some_and(Rational::is_zero)
    }
}

impl One for Exact {
    fn one() -> Self {
        1.into()
    }
}

macro_rules! functions {
    ($($method:ident($($other:ident)?) = $op:ident),*) => {$(
        fn $method(self $(, $other: Self)?) -> Self {
            Self::new(Op::$op, vec![self $(, $other)?])
        }
    )*};
}

impl Scalar for Exact {
    fn constant(value: f64) -> Self {
        rational::shortest(value)
            .map_or_else(|| Self::beyond("a constant is not finite"), Self::from)
    }

    fn pi() -> Self {
        Self::node(Op::Pi, Vec::new())
    }

    fn sqrt(self) -> Self {
        self.power(ratio(1, 2))
    }

    fn powi(self, exponent: i32) -> Self {
        self.power(ratio(exponent.into(), 1))
    }

    functions!(
        exp() = Exp,
        ln() = Ln,
        abs() = Abs,
        sin() = Sin,
        cos() = Cos,
        tanh() = Tanh,
        min(other) = Min,
        max(other) = Max,
        powf(exponent) = Pow,
        div_or_zero(divisor) = DivOrZero
    );
}
