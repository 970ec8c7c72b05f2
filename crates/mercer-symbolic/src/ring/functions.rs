//! Exponentials, logarithms, roots and magnitudes, each split over the factors of its argument.

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::{self, ratio};
use crate::{Result, Signs, Stuck};

/// |form| = exp(exponent) × Π |base|^(power / UNIT).
struct Magnitudes {
    exponent: Form,
    bases: Vec<Base>,
    /// The sign of the form's rational factor.
    sign: Signs,
}

struct Base {
    poly: Poly,
    power: i64,
    signs: Signs,
    /// Whether its sign shows in the sign of the form.
    is_odd: bool,
}

impl Ring {
    pub(super) fn exp(&mut self, exponent: &Form) -> Result<Form> {
        let mut exponent = self.simplify(exponent)?;
        let mut powers = Form::from(Poly::whole(1));
        for (monomial, c) in exponent.top.0.clone() {
            if let [(at, UNIT)] = *monomial.0
                && let Atom::Log(base) = self.atoms[at].atom.clone()
                && let Some(power) = rational::to_whole(&rational::mul(&c, &ratio(UNIT, 1)))
                && exponent.bottom.is_empty()
            {
                exponent.top.0.remove(&monomial);
                powers = self
                    .magnitude(&base.into(), power, false)
                    .and_then(|power| self.mul(&powers, &power))?;
            }
        }
        self.exponential(exponent).and_then(|rest| self.mul(&powers, &rest.into()))
    }

    /// The exponential as it stands.
    pub(crate) fn exponential(&mut self, exponent: Form) -> Result<Poly> {
        Ok(if exponent.is_zero() {
            Poly::whole(1)
        } else {
            Poly::atom(self.intern(Atom::Exp(exponent))?)
        })
    }

    /// ln |form|.
    pub(super) fn log(&mut self, form: &Form) -> Result<Form> {
        let form = self.simplify(form)?;
        if form.is_zero() {
            return Err(Stuck("it takes the logarithm of zero".into()));
        }
        let Magnitudes { exponent, bases, .. } = self.magnitudes(&form)?;
        let mut logs = Poly::default();
        for Base { poly, power, .. } in bases {
            let poly = if poly.leads_negative() { poly.negated() } else { poly };
            logs.add_term(ratio(power, UNIT), Monomial::power(self.intern(Atom::Log(poly))?, UNIT));
        }
        self.sum(&[&exponent, &logs.into()])
    }

    /// |form|^(exponent / UNIT). `is_non_negative` says that the form is so wherever this is defined.
    pub(super) fn magnitude(
        &mut self,
        form: &Form,
        exponent: i64,
        is_non_negative: bool,
    ) -> Result<Form> {
        let form = self.simplify(form)?;
        if form.is_zero() {
            return if exponent > 0 { Ok(form) } else { self.inverse(&form) };
        }
        if exponent == UNIT {
            match self.evident_signs(&form)? {
                signs if signs.within(Signs::NON_NEGATIVE) => return Ok(form),
                signs if signs.within(Signs::NON_POSITIVE) => return Ok(form.negated()),
                _ => {}
            }
        }
        let Magnitudes { exponent: inner, mut bases, sign } = self.magnitudes(&form)?;
        for base in &mut bases {
            base.signs = base.signs & self.linear_signs(&base.poly)?;
        }
        if is_non_negative {
            infer_sign(&mut bases, sign);
        }
        let mut product = Form::from(self.exponential(inner.scaled(&ratio(exponent, UNIT)))?);
        for Base { poly, power, signs, .. } in bases {
            let power =
                rational::to_whole(&rational::mul(&ratio(power, UNIT), &ratio(exponent, 1)))
                    .ok_or_else(|| {
                        Stuck("an exponent passes the limit on size or digits".into())
                    })?;
            let poly = if signs.within(Signs::NON_POSITIVE) { poly.negated() } else { poly };
            let period = if signs.is_definite() { 1 } else { 2 };
            let (whole, rest) =
                (power.div_euclid(period * UNIT) * period, power.rem_euclid(period * UNIT));
            let whole = self.powi(&poly.clone().into(), whole)?;
            product = self.mul(&product, &whole)?;
            if rest > 0 {
                let atom = self.intern(if signs.is_definite() {
                    Atom::Root(poly)
                } else {
                    Atom::Abs(poly)
                })?;
                product = self.mul(&product, &Poly::from(Monomial::power(atom, rest)).into())?;
            }
        }
        Ok(product)
    }

    pub(super) fn reciprocal_or_zero(&mut self, form: &Form) -> Result<Form> {
        let form = self.simplify(form)?;
        if form.is_zero() {
            return Ok(form);
        }
        if self.evident_signs(&form)?.within(Signs::NON_ZERO) {
            return self.inverse(&form);
        }
        let factors = self.factor(&form.top)?;
        let mut product =
            self.inverse(&Form { top: factors.number.into(), bottom: form.bottom })?;
        let powers =
            factors.monomial.0.into_iter().map(|(at, n)| (Monomial::power(at, n).into(), 1));
        for (poly, power) in powers.chain(factors.polys) {
            let inverse = match self.linear_signs(&poly)?.within(Signs::NON_ZERO) {
                true => self.inverse(&poly.into())?,
                false => self.atom(Atom::Reciprocal(poly))?,
            };
            product = self.powi(&inverse, power).and_then(|power| self.mul(&product, &power))?;
        }
        Ok(product)
    }

    fn magnitudes(&mut self, form: &Form) -> Result<Magnitudes> {
        let factors = self.factor(&form.top)?;
        let whole = |(poly, power): (Poly, i64)| {
            let signs = if power < 0 { Signs::NON_ZERO } else { Signs::ANY };
            Base { poly, power: power * UNIT, signs, is_odd: power % 2 != 0 }
        };
        let below = form.bottom.iter().map(|(poly, power)| (poly.clone(), -power));
        let mut bases: Vec<_> = self
            .primes(&factors.number)?
            .into_iter()
            .chain(factors.polys)
            .chain(below)
            .map(whole)
            .collect();
        let mut exponent = Form::default();
        for (at, power) in factors.monomial.0 {
            match self.atoms[at].atom.clone() {
                Atom::Exp(inner) => {
                    exponent = self.sum(&[&exponent, &inner.scaled(&ratio(power, UNIT))])?
                }
                Atom::Root(poly) => {
                    bases.push(Base { poly, power, signs: Signs::NON_NEGATIVE, is_odd: false })
                }
                Atom::Abs(poly) => {
                    bases.push(Base { poly, power, signs: Signs::ANY, is_odd: false })
                }
                _ => bases.push(whole((Poly::atom(at), power / UNIT))),
            }
        }
        Ok(Magnitudes { exponent, bases, sign: Signs::of(&factors.number) })
    }
}

/// In a product that is not negative, one factor of unknown sign follows from the others, provided
/// that none of them can be zero.
fn infer_sign(bases: &mut [Base], sign: Signs) {
    let Some(open) = bases.iter().position(|base| base.is_odd && !base.signs.is_definite()) else {
        return;
    };
    let others = bases.iter().enumerate().filter(|(at, _)| *at != open);
    let rest = others.fold(sign, |rest, (_, base)| {
        rest * if base.is_odd { base.signs } else { base.signs.abs() }
    });
    if rest == Signs::POSITIVE || rest == Signs::NEGATIVE {
        bases[open].signs = bases[open].signs & (rest | Signs::ZERO);
    }
}
