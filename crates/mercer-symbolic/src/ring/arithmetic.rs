//! Sums, products and quotients of forms.

use std::collections::BTreeMap;

use num_traits::One;

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::{self, ratio};
use crate::{Rational, Result, Stuck};

/// The most terms that a polynomial may have.
const MAX_TERMS: usize = 200_000;

impl Ring {
    pub(crate) fn sum(&mut self, terms: &[&Form]) -> Result<Form> {
        let mut bottom = BTreeMap::<Poly, i64>::new();
        for (factor, &power) in terms.iter().flat_map(|term| &term.bottom) {
            let highest = bottom.entry(factor.clone()).or_default();
            *highest = power.max(*highest);
        }
        let mut top = Poly::default();
        for term in terms {
            let mut widened = std::borrow::Cow::Borrowed(&term.top);
            for (factor, &power) in &bottom {
                for _ in term.bottom.get(factor).copied().unwrap_or(0)..power {
                    widened = std::borrow::Cow::Owned(self.times(&widened, factor)?);
                }
            }
            // Fractions that are added grow, so the cost is that of the sums.
            for (monomial, c) in &widened.0 {
                self.budget.spend(rational::cost(top.0.get(monomial).unwrap_or(c)))?;
                top.add_term(c.clone(), monomial.clone());
            }
        }
        self.cancel(Form { top: top.checked()?, bottom })
    }

    pub(crate) fn sub(&mut self, a: &Form, b: &Form) -> Result<Form> {
        self.sum(&[a, &b.negated()])
    }

    pub(crate) fn mul(&mut self, a: &Form, b: &Form) -> Result<Form> {
        let mut bottom = a.bottom.clone();
        for (factor, power) in &b.bottom {
            let total = bottom.entry(factor.clone()).or_default();
            *total += power;
            self.budget.spend(factor.cost() + *total as usize)?;
        }
        let top = self.times(&a.top, &b.top)?;
        self.cancel(Form { top, bottom })
    }

    pub(crate) fn div(&mut self, a: &Form, b: &Form) -> Result<Form> {
        self.inverse(b).and_then(|inverse| self.mul(a, &inverse))
    }

    pub(crate) fn powi(&mut self, base: &Form, exponent: i64) -> Result<Form> {
        let mut base = if exponent < 0 { self.inverse(base)? } else { base.clone() };
        let (mut power, mut left) = (Form::from(Poly::whole(1)), exponent.unsigned_abs());
        // The k-th power of a sum of unknowns has over k terms, so a huge one is refused at once.
        let is_unknown = |at: &usize| matches!(self.atoms[*at].atom, Atom::Symbol(_));
        if base.top.len() > 1 && base.top.atoms().iter().all(is_unknown) {
            self.budget.spend((left as usize).saturating_pow(2) / 2)?;
        }
        // Squaring a long sum costs more than multiplying by the short one again and again.
        while left > 0 {
            if left % 2 == 0 && base.top.len() <= 1 {
                (base, left) = (self.mul(&base, &base)?, left / 2);
            } else {
                (power, left) = (self.mul(&power, &base)?, left - 1);
            }
        }
        Ok(power)
    }

    pub(crate) fn times(&mut self, a: &Poly, b: &Poly) -> Result<Poly> {
        self.budget.spend(
            a.cost().saturating_mul(b.len()).saturating_add(b.cost().saturating_mul(a.len())) / 2,
        )?;
        let mut product = Poly::default();
        for (left, c) in &a.0 {
            for (right, d) in &b.0 {
                let (monomial, coefficient) = (left.times(right), rational::mul(c, d));
                match self.rewrite(&monomial)? {
                    None => product.add_term(coefficient, monomial),
                    Some(poly) => product.add_multiple(&coefficient, &Monomial::default(), &poly),
                }
            }
            if product.len() > MAX_TERMS {
                return Err(Stuck(format!("an expansion passes the limit of {MAX_TERMS} terms")));
            }
        }
        product.checked()
    }

    /// The monomial in normal form, unless it is in it already.
    fn rewrite(&mut self, monomial: &Monomial) -> Result<Option<Poly>> {
        let (mut exponential, mut wave) = (None, None);
        for &(at, exponent) in &monomial.0 {
            let once = Monomial::power(at, UNIT);
            let (removed, replacement) = match &self.atoms[at].atom {
                Atom::Root(p) if exponent >= UNIT => (once, p.clone()),
                Atom::Abs(p) if exponent >= 2 * UNIT => {
                    let p = p.clone();
                    (once.times(&once), self.times(&p, &p)?)
                }
                atom @ (Atom::Exp(_) | Atom::Sin(_) | Atom::Cos(_)) => {
                    let earlier =
                        if matches!(atom, Atom::Exp(_)) { &mut exponential } else { &mut wave };
                    let Some(other) = earlier.replace(at).or((exponent > UNIT).then_some(at))
                    else {
                        continue;
                    };
                    (once.times(&Monomial::power(other, UNIT)), self.merge(at, other)?)
                }
                _ => continue,
            };
            self.budget.spend(8)?;
            return self.times(&monomial.over(&removed).into(), &replacement).map(Some);
        }
        Ok(None)
    }

    /// The product of two exponentials, or of two sines or cosines.
    fn merge(&mut self, left: usize, right: usize) -> Result<Poly> {
        let [left, right] = [left, right].map(|at| self.atoms[at].atom.clone());
        let (a, b) = (&left.arguments()[0], &right.arguments()[0]);
        let sum = self.sum(&[a, b])?;
        if matches!(left, Atom::Exp(_)) {
            return self.exponential(sum);
        }
        let (sines, difference) =
            ([&left, &right].map(|atom| matches!(atom, Atom::Sin(_))), self.sub(a, b)?);
        let [of_sum, of_difference] = match sines {
            [true, true] => [-1, 1],
            [false, true] => [1, -1],
            [_, false] => [1, 1],
        };
        let is_sine = sines[0] != sines[1];
        let waves = Poly::default()
            .plus(of_sum, &self.wave(is_sine, &sum)?)
            .plus(of_difference, &self.wave(is_sine, &difference)?);
        Ok(waves.scaled(&ratio(1, 2)))
    }

    /// 1/form, for a form that is not zero where the expression is defined.
    pub(crate) fn inverse(&mut self, form: &Form) -> Result<Form> {
        let form = self.simplify(form)?;
        if form.is_zero() {
            return Err(Stuck("it divides by zero".into()));
        }
        let factors = self.factor(&form.top)?;
        let mut inverse = Form { top: factors.number.recip().into(), bottom: factors.polys };
        for (at, exponent) in factors.monomial.0 {
            let over = |poly: Poly, power| Form {
                top: Rational::one().into(),
                bottom: [(poly, power)].into(),
            };
            let part = match self.atoms[at].atom.clone() {
                Atom::Exp(exponent) => self.exponential(exponent.negated())?.into(),
                Atom::Sin(_) | Atom::Cos(_) => over(Poly::atom(at), exponent / UNIT),
                atom @ (Atom::Root(_) | Atom::Abs(_)) => {
                    let period = if matches!(atom, Atom::Abs(_)) { 2 } else { 1 };
                    let (Atom::Root(p) | Atom::Abs(p)) = atom else { continue };
                    let rest = Poly::from(Monomial::power(at, period * UNIT - exponent));
                    self.powi(&p.into(), -period)
                        .and_then(|inverse| self.mul(&rest.into(), &inverse))?
                }
                _ => Poly::from(Monomial::power(at, -exponent)).into(),
            };
            inverse = self.mul(&inverse, &part)?;
        }
        for (factor, power) in form.bottom {
            inverse =
                self.powi(&factor.into(), power).and_then(|factor| self.mul(&inverse, &factor))?;
        }
        Ok(inverse)
    }

    /// Removes the factors of the bottom that divide the top.
    pub(super) fn cancel(&mut self, Form { mut top, mut bottom }: Form) -> Result<Form> {
        for (factor, power) in &mut bottom {
            while *power > 0
                && let Some(quotient) = top.divide(factor, &self.budget)?
            {
                (top, *power) = (quotient, *power - 1);
            }
        }
        bottom.retain(|_, power| *power > 0 && !top.is_zero());
        Ok(Form { top, bottom })
    }
}
