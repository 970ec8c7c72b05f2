//! A form as an expression again.

use mercer_core::Scalar;
use num_traits::{One, Signed};

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::ratio;
use crate::{Exact, Rational, Result};

/// An expression multiplied out.
pub struct Expansion {
    /// The terms, lowest degree first: each a coefficient and its factors.
    pub terms: Vec<(Rational, Vec<Exact>)>,
    /// Factors of the whole sum, which are negative powers of sums.
    pub divisors: Vec<Exact>,
}

impl Expansion {
    /// Each term as one expression, with its share of the divisors.
    pub fn products(self) -> impl Iterator<Item = Exact> {
        self.terms.into_iter().map(move |(c, factors)| {
            factors.into_iter().chain(self.divisors.clone()).fold(c.into(), |a: Exact, b| a * b)
        })
    }
}

impl Ring {
    /// An expression with the value of `form`.
    pub fn express(&self, form: &Form) -> Exact {
        let bottom =
            form.bottom.iter().map(|(poly, &n)| self.express_poly(poly).power(ratio(n, 1)));
        self.express_poly(&form.top) / bottom.product()
    }

    /// `value` in normal form, as an expression. It may be defined where `value` is not.
    pub fn tidy(&mut self, value: &Exact) -> Result<Exact> {
        let form = self.normal(value).and_then(|form| self.simplify(&form))?;
        self.budget.spend(4 * form.top.cost())?;
        Ok(self.express(&form))
    }

    /// `value` in normal form, term by term.
    pub fn expand(&mut self, value: &Exact) -> Result<Expansion> {
        let form = self.normal(value)?;
        self.budget.spend(4 * form.top.cost())?;
        let divisors =
            form.bottom.iter().map(|(poly, &n)| self.express_poly(poly).power(ratio(-n, 1)));
        let terms = in_reading_order(&form.top).map(|(m, c)| {
            (c.clone(), self.factors(m, 1).chain(self.factors(m, -1).map(|f| f.powi(-1))).collect())
        });
        Ok(Expansion { terms: terms.collect(), divisors: divisors.collect() })
    }

    pub(crate) fn express_poly(&self, poly: &Poly) -> Exact {
        let term = |(monomial, c): (&Monomial, &Rational)| {
            // 2*a/3 reads better than 2/3*a.
            let is_decimal = !crate::rational::text(c).contains('/');
            let [top, bottom] = if is_decimal {
                [c.clone(), Rational::one()]
            } else {
                [c.numer(), c.denom()].map(|n| n.clone().into())
            };
            let product = |first: Rational, sign| {
                self.factors(monomial, sign).fold(Exact::from(first), |a, b| a * b)
            };
            product(top, 1) / product(bottom, -1)
        };
        let mut terms: Vec<_> = in_reading_order(poly).collect();
        if let Some(positive) =
            terms.iter().position(|(_, c)| c.is_positive()).filter(|_| terms.len() == 2)
        {
            terms.swap(0, positive);
        }
        terms.into_iter().map(term).sum()
    }

    pub(super) fn express_atom(&self, atom: &Atom) -> Exact {
        match atom {
            Atom::Symbol(symbol) => symbol.clone().into(),
            Atom::Pi => Exact::pi(),
            Atom::Exp(form) => self.express(form).exp(),
            Atom::Sin(form) => self.express(form).sin(),
            Atom::Cos(form) => self.express(form).cos(),
            Atom::Log(poly) if self.plain_signs(poly).within(crate::Signs::NON_NEGATIVE) => {
                self.express_poly(poly).ln()
            }
            Atom::Log(poly) => self.express_poly(poly).abs().ln(),
            Atom::Root(poly) => self.express_poly(poly),
            Atom::Abs(poly) => self.express_poly(poly).abs(),
            Atom::Reciprocal(poly) => Exact::one().div_or_zero(self.express_poly(poly)),
            Atom::Opaque(op, forms) => Exact::new(
                self.opaque[*op].clone(),
                forms.iter().map(|form| self.express(form)).collect(),
            ),
        }
    }

    /// The powers whose exponents have this sign, made positive. Constants come first, and square
    /// roots of numbers as one.
    fn factors(&self, monomial: &Monomial, sign: i64) -> impl Iterator<Item = Exact> {
        let mut powers: Vec<_> = monomial
            .0
            .iter()
            .filter(|power| power.1.signum() == sign)
            .map(|&(at, n)| (&self.atoms[at], n.abs()))
            .collect();
        powers.sort_by_key(|(entry, _)| !entry.is_constant);
        let roots =
            powers.extract_if(.., |(entry, n)| *n == UNIT / 2 && entry.exact.number().is_some());
        let root =
            roots.map(|(entry, _)| entry.exact.clone()).reduce(|a, b| a * b).map(Exact::sqrt);
        root.into_iter()
            .chain(powers.into_iter().map(|(entry, n)| entry.exact.clone().power(ratio(n, UNIT))))
    }
}

/// Low degrees first, and within a degree the earlier atoms.
fn in_reading_order(poly: &Poly) -> impl Iterator<Item = (&Monomial, &Rational)> {
    let mut terms: Vec<_> = poly.0.iter().rev().collect();
    terms.sort_by_key(|(monomial, _)| monomial.degree());
    terms.into_iter()
}
