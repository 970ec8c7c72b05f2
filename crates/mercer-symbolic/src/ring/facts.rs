//! What the ring knows of signs without searching.

use std::cmp::Ordering;

use mercer_core::Fold;
use num_integer::Integer;
use num_traits::Zero;

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::{Exact, Op, Rational, Result, Signs, Symbol};

/// a + b√p.
pub(crate) struct Surd {
    pub a: Poly,
    pub b: Poly,
    p: Poly,
}

impl Ring {
    /// Takes it as a fact that `form` has one of `signs`.
    pub(crate) fn assume(&mut self, form: &Form, signs: Signs) -> Result<()> {
        let mut poly = if signs == -signs { form.top.clone() } else { self.cleared(form)? };
        if self.plain_signs(&poly).within(signs) {
            return Ok(());
        }
        // Squaring a magnitude may bring a root back, so the rounds are counted.
        for _ in 0..3 {
            self.remember(&poly)?;
            let (number, primitive) = poly.primitive();
            let known = self.facts.entry(primitive).or_insert(Signs::ANY);
            *known = *known & (signs * Signs::of(&number));
            let Some(squared) = self.without_root(&poly)? else { break };
            poly = squared;
        }
        // In c·a + rest with a known sign, the sign of the rest may settle that of the atom a.
        for _ in 0..2 {
            for (poly, &signs) in self.facts.iter().filter(|(poly, _)| poly.len() <= 4) {
                self.budget.spend(poly.len())?;
                for (monomial, c) in &poly.0 {
                    let [(at, UNIT)] = *monomial.0 else { continue };
                    let others = poly.0.iter().filter(|(other, _)| *other != monomial);
                    let implied = (signs + -self.term_signs(others)) * Signs::of(c);
                    self.atoms[at].signs = self.atoms[at].signs & implied;
                }
            }
        }
        Ok(())
    }

    /// If a ≥ 0 ≥ b, then a + b√p has the sign of a² − b²p.
    fn without_root(&mut self, poly: &Poly) -> Result<Option<Poly>> {
        let mut atoms = poly.atoms().into_iter().rev().filter(|_| poly.len() <= 4);
        let Some(surd) = atoms.find_map(|at| self.as_surd(poly, at)) else { return Ok(None) };
        let signs = self.plain_signs(&surd.a) | -self.plain_signs(&surd.b);
        if surd.a.is_zero() || !signs.is_definite() {
            return Ok(None);
        }
        let excess = self.excess(&surd)?;
        Ok(Some(if signs.within(Signs::NON_NEGATIVE) { excess } else { excess.negated() }))
    }

    /// `poly` as a + b√p, if the atom `at` is a root of p that occurs in no other way.
    pub(crate) fn as_surd(&self, poly: &Poly, at: usize) -> Option<Surd> {
        let Atom::Root(p) = &self.atoms[at].atom else { return None };
        let mut powers = poly.by_powers(at);
        let [a, b] = [0, UNIT / 2].map(|k| powers.remove(&k).unwrap_or_default());
        powers.is_empty().then(|| Surd { a, b, p: p.clone() })
    }

    /// a² − b²p.
    pub(crate) fn excess(&mut self, Surd { a, b, p }: &Surd) -> Result<Poly> {
        let square = self.times(b, b).and_then(|square| self.times(&square, p))?;
        Ok(self.times(a, a)?.plus(-1, &square))
    }

    /// A polynomial with the sign of `form`.
    pub(crate) fn cleared(&mut self, form: &Form) -> Result<Poly> {
        self.cleared_by(form, Self::linear_signs)
    }

    /// The same, and shorter the more that `signs_of` knows about the divisors.
    pub(crate) fn cleared_by(
        &mut self,
        form: &Form,
        signs_of: impl Fn(&mut Self, &Poly) -> Result<Signs>,
    ) -> Result<Poly> {
        let mut poly = form.top.clone();
        for (factor, _) in form.bottom.iter().filter(|(_, power)| power.is_odd()) {
            poly = match signs_of(self, factor)? {
                signs if signs.within(Signs::NON_NEGATIVE) => poly,
                signs if signs.within(Signs::NON_POSITIVE) => poly.negated(),
                _ => self.times(&poly, factor)?,
            };
        }
        Ok(poly)
    }

    pub(crate) fn monomial_signs(&self, monomial: &Monomial) -> Signs {
        monomial.0.iter().fold(Signs::POSITIVE, |signs, &(at, exponent)| {
            signs
                * self.atoms[at]
                    .signs
                    .power(exponent.cmp(&0), exponent.rem_euclid(2 * UNIT) == UNIT)
        })
    }

    /// From the signs of its terms, or because it is a fact.
    pub(crate) fn plain_signs(&self, poly: &Poly) -> Signs {
        let signs = self.term_signs(poly.0.iter());
        if self.facts.is_empty() || poly.len() > 200 {
            return signs;
        }
        let (number, poly) = poly.primitive();
        self.facts.get(&poly).map_or(signs, |&known| signs & (known * Signs::of(&number)))
    }

    /// Also from its value if it is a constant, and from linear combinations of the facts.
    pub(crate) fn linear_signs(&mut self, poly: &Poly) -> Result<Signs> {
        self.budget.spend(poly.cost())?;
        let mut signs = self.plain_signs(poly);
        if signs == Signs::POSITIVE || signs == Signs::NEGATIVE || signs == Signs::ZERO {
            return Ok(signs);
        }
        if poly.atoms().iter().all(|&at| self.atoms[at].is_constant) {
            let value = self.express_poly(poly).value(&self.budget);
            return Ok(value.map_or(signs, |value| signs & value.signs()));
        }
        for excluded in [Signs::NON_POSITIVE, Signs::NON_NEGATIVE, Signs::NEGATIVE, Signs::POSITIVE]
        {
            if excluded.within(signs)
                && !self.facts.is_empty()
                && self.excludes_linearly(poly, excluded)?
            {
                signs = signs & !excluded;
            }
        }
        Ok(signs)
    }

    /// Also factor by factor.
    pub(crate) fn evident_signs(&mut self, form: &Form) -> Result<Signs> {
        let mut signs = self.linear_signs(&form.top)?;
        if !form.is_zero() && signs != Signs::POSITIVE && signs != Signs::NEGATIVE {
            let factors = self.factor(&form.top)?;
            let mut product = Signs::of(&factors.number) * self.monomial_signs(&factors.monomial);
            for (poly, power) in &factors.polys {
                product =
                    product * self.linear_signs(poly)?.power(Ordering::Greater, power.is_odd());
            }
            signs = signs & product;
        }
        for (poly, _) in form.bottom.iter().filter(|(_, power)| power.is_odd()) {
            signs = signs * (self.linear_signs(poly)? & Signs::NON_ZERO);
        }
        Ok(signs)
    }

    /// From the shape of `value`, with nothing multiplied out.
    pub(crate) fn shape_signs(&self, value: &Exact) -> Signs {
        value.reduce(|part, signs: Vec<Signs>| match (part.op(), signs.as_slice()) {
            (Op::Number(number), _) => Signs::of(number),
            (Op::Symbol(symbol), _) => match self.positions.get(&Atom::Symbol(symbol.clone())) {
                Some(&at) => self.atoms[at].signs,
                None => symbol_signs(symbol),
            },
            (Op::Pi | Op::Exp | Op::Pow, _) => Signs::POSITIVE,
            (Op::Add, _) => signs.iter().fold(Signs::ZERO, |sum, &term| sum + term),
            (Op::Mul, &[a, _]) if part.operands()[0].id() == part.operands()[1].id() => a.abs(),
            (Op::Mul | Op::DivOrZero, &[a, b]) => a * b,
            (Op::Div, &[a, b]) => a * (b & Signs::NON_ZERO),
            (Op::Power(n), &[a]) => {
                a.power(n.cmp(&Rational::zero()), n.is_integer() && n.numer().is_odd())
            }
            (Op::Abs | Op::Squares(_), &[a]) => a.abs(),
            (Op::Tanh | Op::Guard(_), &[a, ..]) => a,
            (Op::Max, &[a, b]) => a.max(b),
            (Op::Min, &[a, b]) => -(-a).max(-b),
            (Op::Fold(Some(fold)), &[term, _]) => fold_signs(*fold, term),
            _ => Signs::ANY,
        })
    }

    pub(super) fn atom_signs(&mut self, atom: &Atom) -> Result<Signs> {
        Ok(match atom {
            Atom::Symbol(symbol) => symbol_signs(symbol),
            Atom::Pi | Atom::Exp(_) => Signs::POSITIVE,
            Atom::Root(p) | Atom::Abs(p) => self.linear_signs(p)?.abs(),
            Atom::Reciprocal(p) => self.linear_signs(p)?,
            Atom::Log(p) if self.linear_signs(p)?.within(Signs::NON_NEGATIVE) => {
                self.linear_signs(&Poly::whole(-1).plus(1, p))?
            }
            Atom::Opaque(op, forms) if let Op::Fold(Some(fold)) = self.opaque[*op] => {
                fold_signs(fold, self.evident_signs(&forms[0])?)
            }
            _ => Signs::ANY,
        })
    }

    fn term_signs<'a>(&self, terms: impl Iterator<Item = (&'a Monomial, &'a Rational)>) -> Signs {
        let mut sum = Signs::ZERO;
        for (monomial, c) in terms {
            sum = sum + Signs::of(c) * self.monomial_signs(monomial);
            if sum == Signs::ANY {
                break;
            }
        }
        sum
    }
}

fn symbol_signs(symbol: &Symbol) -> Signs {
    if matches!(symbol, Symbol::Dot(a, b) if a == b) { Signs::NON_NEGATIVE } else { Signs::ANY }
}

fn fold_signs(fold: Fold, term: Signs) -> Signs {
    match fold {
        Fold::Sum => term | (term + term),
        Fold::Product => term | (term * term),
        Fold::Subsets(_) if term.within(Signs::NON_NEGATIVE) => Signs::NON_NEGATIVE,
        Fold::Subsets(_) => Signs::ANY,
    }
}
