//! Views of an expression in the points `x` and `z`: as a product, as a sum, and on other points.

use std::collections::BTreeSet;
use std::rc::Rc;

use mercer_core::Scalar;
use mercer_symbolic::{Exact, Op, Signs, Symbol};
use num_traits::{One, Zero};

use super::rules::Rules;

/// Which of the points an expression depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sides {
    Neither,
    X,
    Z,
    Both,
}

/// What to put in place of x, and of z. `None` is the origin.
pub(crate) type Points = [Option<&'static str>; 2];

pub(crate) const SWAPPED: Points = [Some("z"), Some("x")];
pub(crate) const DIAGONAL: Points = [Some("x"), Some("x")];
pub(crate) const X_AND_ORIGIN: Points = [Some("x"), None];
pub(crate) const Z_AND_ORIGIN: Points = [Some("z"), None];
pub(crate) const ORIGIN: Points = [None, None];

/// A base to a constant power.
#[derive(Clone)]
pub(super) struct Factor {
    pub base: Exact,
    pub exponent: Exact,
}

/// A constant times factors that are not constant.
#[derive(Clone)]
pub(super) struct Term {
    pub scale: Exact,
    pub factors: Vec<Factor>,
}

pub(crate) fn sides(value: &Exact) -> Sides {
    let symbols = value.symbols();
    let has = |point: &str| {
        symbols.iter().any(|symbol| match symbol {
            Symbol::Real(_) => false,
            Symbol::Entry(name, _) | Symbol::Element(name) => **name == *point,
            Symbol::Dot(a, b) => **a == *point || **b == *point,
        })
    };
    [[Sides::Neither, Sides::Z], [Sides::X, Sides::Both]][usize::from(has("x"))]
        [usize::from(has("z"))]
}

pub(crate) fn on(value: &Exact, points: Points) -> Exact {
    value.substitute(|symbol| Some(moved(symbol, points).map_or_else(Exact::zero, Exact::from)))
}

/// The symbols, and each of them on the other point.
pub(crate) fn with_mirrors(mut symbols: BTreeSet<Symbol>) -> BTreeSet<Symbol> {
    symbols.extend(symbols.iter().filter_map(|symbol| moved(symbol, SWAPPED)).collect::<Vec<_>>());
    symbols
}

fn moved(symbol: &Symbol, points: Points) -> Option<Symbol> {
    let point = |name: &Rc<str>| points[usize::from(&**name == "z")].map(Rc::from);
    Some(match symbol {
        Symbol::Real(_) => symbol.clone(),
        Symbol::Entry(name, k) => Symbol::Entry(point(name)?, *k),
        Symbol::Element(name) => Symbol::Element(point(name)?),
        Symbol::Dot(a, b) => Symbol::dot(&point(a)?, &point(b)?),
    })
}

impl Factor {
    pub fn value(&self) -> Exact {
        self.base.clone().powf(self.exponent.clone())
    }

    pub fn is_plain(&self) -> bool {
        self.exponent.whole() == Some(1)
    }
}

impl Term {
    pub fn value(&self) -> Exact {
        self.factors.iter().fold(self.scale.clone(), |product, factor| product * factor.value())
    }
}

impl Rules {
    /// `value` as a product, with powers taken inside wherever that keeps the value.
    pub(super) fn product(&self, value: &Exact) -> Option<Term> {
        let mut term = Term { scale: Exact::one(), factors: Vec::new() };
        let mut pending = vec![(value.clone(), Exact::one())];
        while let Some((base, exponent)) = pending.pop() {
            self.spend(&base)?;
            let is_whole = exponent.whole().is_some();
            let splits = |a: &Exact| is_whole || self.shows(a, Signs::NON_NEGATIVE);
            match (base.op(), base.operands()) {
                _ if sides(&base) == Sides::Neither => {
                    term.scale = term.scale * base.powf(exponent)
                }
                (Op::Mul, [a, b]) if splits(a) && splits(b) => {
                    pending.extend([(b.clone(), exponent.clone()), (a.clone(), exponent)])
                }
                (Op::Div, [a, b]) if splits(a) && splits(b) => {
                    pending.extend([(b.clone(), -exponent.clone()), (a.clone(), exponent)])
                }
                (Op::Power(n), [a]) if !n.is_integer() || splits(a) => {
                    pending.push((a.clone(), exponent * n.clone().into()))
                }
                (Op::Power(n), [a]) if is_even(n) => {
                    pending.push((a.clone().abs(), exponent * n.clone().into()))
                }
                (Op::Pow, [a, b]) if sides(b) == Sides::Neither => {
                    pending.push((a.clone(), exponent * b.clone()))
                }
                (Op::Pow, [a, b]) => pending.push(((b.clone() * a.clone().ln()).exp(), exponent)),
                (Op::DivOrZero, [a, b]) if is_whole && let Some(divisors) = self.one_sided(b) => {
                    let inverses =
                        divisors.into_iter().map(|divisor| Exact::one().div_or_zero(divisor));
                    term.factors
                        .extend(inverses.map(|base| Factor { base, exponent: exponent.clone() }));
                    pending.push((a.clone(), exponent));
                }
                _ => term.factors.push(Factor { base, exponent }),
            }
        }
        Some(term)
    }

    /// Factors of `value`, if each depends on one point at most.
    fn one_sided(&self, value: &Exact) -> Option<Vec<Exact>> {
        let Term { scale, factors } = self.nested(|| self.product(value))?;
        let factors: Vec<_> = factors
            .iter()
            .map(Factor::value)
            .chain((scale.whole() != Some(1)).then_some(scale))
            .collect();
        factors.iter().all(|factor| sides(factor) != Sides::Both).then_some(factors)
    }

    /// `value` as a sum, with constants taken inside.
    pub(super) fn terms(&self, value: &Exact) -> Option<Vec<Term>> {
        let (mut terms, mut pending) = (Vec::new(), vec![(Exact::one(), value.clone())]);
        while let Some((outer, value)) = pending.pop() {
            if *value.op() == Op::Add {
                self.budget.spend(value.operands().len()).ok()?;
                pending.extend(
                    value.operands().iter().rev().map(|each| (outer.clone(), each.clone())),
                );
                continue;
            }
            let Term { scale, factors } = self.product(&value)?;
            match factors.as_slice() {
                [only] if only.is_plain() && *only.base.op() == Op::Add => {
                    pending.push((outer * scale, only.base.clone()))
                }
                _ => terms.push(Term { scale: outer * scale, factors }),
            }
        }
        Some(terms)
    }
}

fn is_even(exponent: &mercer_symbolic::Rational) -> bool {
    mercer_symbolic::rational::to_whole(exponent).is_some_and(|n| n % 2 == 0)
}
