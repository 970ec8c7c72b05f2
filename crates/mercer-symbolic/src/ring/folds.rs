//! Sums and products over the coordinates of a vector of any length.

use std::collections::BTreeMap;

use mercer_core::Fold;

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::{Op, Result, Signs, Symbol};

impl Ring {
    pub(super) fn fold(&mut self, fold: Option<Fold>, term: &Form, size: &Form) -> Result<Form> {
        self.has_folds = true;
        match fold {
            Some(Fold::Sum | Fold::Subsets(1)) => self.fold_sum(term, size),
            Some(Fold::Product) if !term.is_zero() => self.fold_product(term, size),
            _ => self.opaque(&Op::Fold(fold), &[term, size]),
        }
    }

    /// Factor by factor, and for a positive factor through the sum of its logarithms.
    fn fold_product(&mut self, term: &Form, size: &Form) -> Result<Form> {
        let factors = self.factor(&term.top)?;
        let atoms = factors.monomial.0.iter().map(|&(at, exponent)| match exponent % UNIT {
            0 => (Poly::atom(at), exponent / UNIT),
            _ => (Monomial::power(at, exponent).into(), 1),
        });
        let below = term.bottom.iter().map(|(poly, power)| (poly.clone(), -power));
        let mut product = Form::from(Poly::whole(1));
        for (poly, power) in
            atoms.chain([(factors.number.into(), 1)]).chain(factors.polys).chain(below)
        {
            let each = if self.linear_signs(&poly)? == Signs::POSITIVE {
                let log = self.log(&poly.into())?;
                self.fold_sum(&log, size).and_then(|sum| self.exp(&sum))?
            } else {
                self.opaque(&Op::Fold(Some(Fold::Product)), &[&poly.into(), size])?
            };
            product = self.powi(&each, power).and_then(|each| self.mul(&product, &each))?;
        }
        Ok(product)
    }

    /// Term by term, so that Σ xₖzₖ meets the symbol for x·z.
    fn fold_sum(&mut self, term: &Form, size: &Form) -> Result<Form> {
        let varies =
            |ring: &Self, poly: &Poly| poly.atoms().iter().any(|&at| ring.atoms[at].has_element);
        let (inside, outside): (BTreeMap<_, _>, _) =
            term.bottom.clone().into_iter().partition(|(poly, _)| varies(self, poly));
        let mut sums = Vec::new();
        for (monomial, c) in &term.top.0 {
            let (varying, fixed) = monomial.partition(|at| self.atoms[at].has_element);
            let element = |at: usize| match &self.atoms[at].atom {
                Atom::Symbol(Symbol::Element(name)) if inside.is_empty() => Some(name),
                _ => None,
            };
            let dot = match *varying.0 {
                [(a, UNIT), (b, UNIT)] => element(a).zip(element(b)),
                [(a, exponent)] if exponent == 2 * UNIT => element(a).zip(element(a)),
                _ => None,
            };
            let sum = match dot.map(|(a, b)| Symbol::dot(a, b)) {
                Some(dot) => self.atom(Atom::Symbol(dot))?,
                None if varying.0.is_empty() && inside.is_empty() => size.clone(),
                None => self.opaque(
                    &Op::Fold(Some(Fold::Sum)),
                    &[&Form { top: varying.into(), bottom: inside.clone() }, size],
                )?,
            };
            sums.push(
                self.mul(
                    &Form { top: Poly::term(c.clone(), fixed), bottom: outside.clone() },
                    &sum,
                )?,
            );
        }
        self.sum(&sums.iter().collect::<Vec<_>>())
    }
}
