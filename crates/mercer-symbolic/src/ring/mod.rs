//! The normal form: a polynomial in atoms over a product of polynomials.
//!
//! A term holds at most one exponential and one sine or cosine, since products of those merge, and
//! a root only to a power below 1. Every rewrite keeps the value wherever the expression is
//! defined, so a form of zero proves an identity there. Any other form proves nothing.

mod arithmetic;
mod express;
mod factor;
mod facts;
mod folds;
mod functions;
mod ideal;
mod trig;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use num_traits::One;

pub use express::Expansion;

use crate::poly::{Poly, UNIT};
use crate::rational::{self, ratio};
use crate::{Budget, Exact, Op, Rational, Result, Signs, Stuck, Symbol};

/// How deeply functions may nest.
const MAX_NESTING: usize = 48;

/// An expression in normal form. It has meaning only in the [`Ring`] that made it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub(crate) top: Poly,
    /// Primitive factors and their powers. None is zero where the expression is defined.
    pub(crate) bottom: BTreeMap<Poly, i64>,
}

/// What the variables of the polynomials stand for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Atom {
    Symbol(Symbol),
    Pi,
    Exp(Form),
    Sin(Form),
    Cos(Form),
    /// ln |p|.
    Log(Poly),
    /// p, which is not negative. Its exponent lies between 0 and 1.
    Root(Poly),
    /// |p|. Its exponent lies between 0 and 2.
    Abs(Poly),
    /// 1/p, or 0 where p is 0.
    Reciprocal(Poly),
    /// An unknown function or a fold, by its position among the ring's opaque operations.
    Opaque(usize, Vec<Form>),
}

pub(crate) struct Entry {
    pub atom: Atom,
    pub exact: Exact,
    pub signs: Signs,
    /// The atoms in its arguments.
    pub inner: Vec<usize>,
    pub is_constant: bool,
    /// Whether it varies with the coordinate of an enclosing fold.
    pub has_element: bool,
    nesting: usize,
}

/// Brings expressions to normal form, under the facts that it has been given.
pub struct Ring {
    pub(crate) budget: Budget,
    pub(crate) atoms: Vec<Entry>,
    positions: BTreeMap<Atom, usize>,
    opaque: Vec<Op>,
    forms: HashMap<u64, Rc<Form>>,
    /// Primitive polynomials and their signs.
    pub(crate) facts: BTreeMap<Poly, Signs>,
    /// Polynomials that are zero, as rules that rewrite their leading terms.
    ideal: Vec<Poly>,
    /// Polynomials met as factors, which are tried as factors of others.
    divisors: Vec<Poly>,
    /// Whether any fold has been met.
    pub(crate) has_folds: bool,
}

impl Form {
    /// Whether the expression is zero wherever it is defined.
    pub fn is_zero(&self) -> bool {
        self.top.is_zero()
    }

    pub(crate) fn scaled(&self, by: &Rational) -> Self {
        let top = self.top.scaled(by);
        if top.is_zero() { Self::default() } else { Self { top, bottom: self.bottom.clone() } }
    }

    pub(crate) fn negated(&self) -> Self {
        self.scaled(&-Rational::one())
    }

    pub(crate) fn polys(&self) -> impl Iterator<Item = &Poly> {
        [&self.top].into_iter().chain(self.bottom.keys())
    }
}

impl From<Poly> for Form {
    fn from(top: Poly) -> Self {
        Self { top, bottom: BTreeMap::new() }
    }
}

impl Ring {
    /// A ring that knows no facts.
    pub fn new(budget: &Budget) -> Self {
        Self {
            budget: budget.clone(),
            atoms: Vec::new(),
            positions: BTreeMap::new(),
            opaque: Vec::new(),
            forms: HashMap::new(),
            facts: BTreeMap::new(),
            ideal: Vec::new(),
            divisors: Vec::new(),
            has_folds: false,
        }
    }

    /// The normal form of `value`.
    pub fn normal(&mut self, value: &Exact) -> Result<Form> {
        let parts = Exact::parts_of(std::slice::from_ref(value), |part| {
            self.forms.contains_key(&part.id())
        });
        self.budget.spend(parts.len())?;
        // Numbering the symbols in their own order makes forms print in it.
        let mut symbols = Vec::from_iter(parts.iter().filter_map(|part| part.symbol()));
        symbols.sort_unstable();
        for symbol in symbols {
            self.intern(Atom::Symbol(symbol.clone()))?;
        }
        for part in parts {
            part.understood()?;
            let operands: Vec<_> =
                part.operands().iter().map(|a| self.forms[&a.id()].clone()).collect();
            let form = match part.op() {
                Op::Guard(_) => operands[0].clone(),
                op => {
                    Rc::new(self.apply(op, &operands.iter().map(Rc::as_ref).collect::<Vec<_>>())?)
                }
            };
            self.forms.insert(part.id(), form);
        }
        Ok(Form::clone(&self.forms[&value.id()]))
    }

    /// Forgets the forms of expressions, so that they are made again with all that is now known.
    pub(crate) fn start_over(&mut self) {
        self.forms.clear();
    }

    fn apply(&mut self, op: &Op, operands: &[&Form]) -> Result<Form> {
        let whole = |n| Form::from(Poly::whole(n));
        match (op, operands) {
            (Op::Number(number), _) => Ok(Poly::from(number.clone()).into()),
            (Op::Pi, _) => self.atom(Atom::Pi),
            (Op::Symbol(symbol), _) => self.atom(Atom::Symbol(symbol.clone())),
            (Op::Add, _) => self.sum(operands),
            (Op::Mul, [a, b]) => {
                operands.iter().try_for_each(|factor| self.remember(&factor.top))?;
                self.mul(a, b)
            }
            (Op::Div, [a, b]) => self.div(a, b),
            (Op::DivOrZero, [a, b]) => self.reciprocal_or_zero(b).and_then(|b| self.mul(a, &b)),
            (Op::Power(n), [a]) => self.remember(&a.top).and_then(|()| self.power(a, n)),
            (Op::Pow, [a, b]) => {
                let exponent = self.log(a).and_then(|log| self.mul(&log, b))?;
                self.exp(&exponent)
            }
            (Op::Exp, [a]) => self.exp(a),
            (Op::Ln, [a]) => self.log(a),
            (Op::Abs, [a]) => self.magnitude(a, UNIT, false),
            (Op::Sin | Op::Cos, [a]) => self.wave(*op == Op::Sin, a).map(Form::from),
            (Op::Tanh, [a]) => {
                let square = self.exp(&a.scaled(&ratio(2, 1)))?;
                let (top, bottom) =
                    (self.sum(&[&square, &whole(-1)])?, self.sum(&[&square, &whole(1)])?);
                self.div(&top, &bottom)
            }
            (Op::Min | Op::Max, [a, b]) => {
                let gap = self.sub(a, b).and_then(|gap| self.magnitude(&gap, UNIT, false))?;
                let gap = if *op == Op::Min { gap.negated() } else { gap };
                Ok(self.sum(&[a, b, &gap])?.scaled(&ratio(1, 2)))
            }
            (Op::Squares(_), [a]) => {
                if self.facts.len() < 32 && a.top.len() <= 64 {
                    self.assume(a, Signs::NON_NEGATIVE)?;
                }
                Ok((*a).clone())
            }
            (Op::Fold(fold), [term, size]) => self.fold(*fold, term, size),
            _ => self.opaque(op, operands),
        }
    }

    fn power(&mut self, base: &Form, exponent: &Rational) -> Result<Form> {
        if let Some(n) = rational::to_whole(exponent) {
            return self.powi(base, n);
        }
        match rational::to_whole(&rational::mul(exponent, &ratio(UNIT, 1))) {
            Some(exponent) => self.magnitude(base, exponent, true),
            None if self.evident_signs(base)? == Signs::POSITIVE => {
                self.log(base).and_then(|log| self.exp(&log.scaled(exponent)))
            }
            None => Err(Stuck(format!(
                "the exponent {} passes the limit on size or digits",
                rational::text(exponent)
            ))),
        }
    }

    fn opaque(&mut self, op: &Op, operands: &[&Form]) -> Result<Form> {
        let position = self.opaque.iter().position(|each| each == op).unwrap_or_else(|| {
            self.opaque.push(op.clone());
            self.opaque.len() - 1
        });
        let arguments = operands.iter().map(|form| self.simplify(form)).collect::<Result<_>>()?;
        self.atom(Atom::Opaque(position, arguments))
    }

    fn atom(&mut self, atom: Atom) -> Result<Form> {
        Ok(Poly::atom(self.intern(atom)?).into())
    }

    /// The number of `atom`, or of one that has equal arguments.
    fn intern(&mut self, atom: Atom) -> Result<usize> {
        if let Some(&position) = self.positions.get(&atom) {
            return Ok(position);
        }
        let position = match self.find_equal(&atom)? {
            Some(position) => position,
            None => {
                let entry = self.describe(atom.clone())?;
                self.atoms.push(entry);
                self.atoms.len() - 1
            }
        };
        self.positions.insert(atom, position);
        Ok(position)
    }

    /// Equal fractions may differ in form, so those are compared by subtracting.
    fn find_equal(&mut self, atom: &Atom) -> Result<Option<usize>> {
        let is_fraction = |atom: &Atom| atom.arguments().iter().any(|form| !form.bottom.is_empty());
        if atom.arguments().is_empty() {
            return Ok(None);
        }
        self.budget.spend(self.atoms.len() / 16)?;
        'others: for position in 0..self.atoms.len() {
            let other = &self.atoms[position].atom;
            let is_alike = match (atom, other) {
                (Atom::Opaque(f, a), Atom::Opaque(g, b)) => f == g && a.len() == b.len(),
                _ => std::mem::discriminant(atom) == std::mem::discriminant(other),
            };
            if is_alike && (is_fraction(atom) || is_fraction(other)) {
                for (a, b) in atom.arguments().iter().zip(other.arguments().to_vec()) {
                    if !self.sub(a, &b)?.is_zero() {
                        continue 'others;
                    }
                }
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn describe(&mut self, atom: Atom) -> Result<Entry> {
        let polys: Vec<&Poly> = match &atom {
            Atom::Log(p) | Atom::Root(p) | Atom::Abs(p) | Atom::Reciprocal(p) => vec![p],
            _ => atom.arguments().iter().flat_map(Form::polys).collect(),
        };
        self.budget.spend(4 + polys.iter().map(|poly| 8 * poly.cost()).sum::<usize>())?;
        let inner: Vec<usize> = polys.into_iter().flat_map(Poly::atoms).collect();
        let entries = || inner.iter().map(|&at| &self.atoms[at]);
        let nesting = entries().map(|entry| entry.nesting + 1).max().unwrap_or(0);
        if nesting > MAX_NESTING {
            return Err(Stuck(format!("functions nest deeper than the limit of {MAX_NESTING}")));
        }
        let exact = self.express_atom(&atom);
        let is_unknown = matches!(atom, Atom::Symbol(_) | Atom::Opaque(..));
        let is_constant = !is_unknown && entries().all(|entry| entry.is_constant);
        let has_element = matches!(atom, Atom::Symbol(Symbol::Element(_)))
            || (!matches!(exact.op(), Op::Fold(_)) && entries().any(|entry| entry.has_element));
        let signs = self.atom_signs(&atom)?;
        Ok(Entry { atom, exact, signs, inner, is_constant, has_element, nesting })
    }
}

impl Atom {
    fn arguments(&self) -> &[Form] {
        match self {
            Self::Exp(form) | Self::Sin(form) | Self::Cos(form) => std::slice::from_ref(form),
            Self::Opaque(_, forms) => forms,
            _ => &[],
        }
    }
}
