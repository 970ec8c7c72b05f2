//! Partial factoring: numbers, monomials, squares, and factors that the text has shown.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Atom, Form, Ring};
use crate::poly::{Monomial, Poly, UNIT};
use crate::{Rational, Result};

/// number × monomial × Π polyᵖᵒʷᵉʳ, each poly being primitive with no common monomial.
pub(crate) struct Factors {
    pub number: Rational,
    pub monomial: Monomial,
    pub polys: BTreeMap<Poly, i64>,
}

impl Ring {
    /// Notes `poly` as a likely factor of others.
    pub(crate) fn remember(&mut self, poly: &Poly) -> Result<()> {
        if (2..=60).contains(&poly.len()) && self.divisors.len() < 100 {
            self.budget.spend(poly.cost())?;
            let (_, divisor) = poly.shifted(&poly.common_monomial(), Monomial::over).primitive();
            // Low degrees go first, so that they split the products of them.
            let order = |p: &Poly| (p.lead().map(|(head, _)| head.degree()), p.len());
            if let Err(at) = self
                .divisors
                .binary_search_by(|p| order(p).cmp(&order(&divisor)).then(p.cmp(&divisor)))
            {
                self.divisors.insert(at, divisor);
            }
        }
        Ok(())
    }

    /// Factors a polynomial that is not zero.
    pub(crate) fn factor(&mut self, poly: &Poly) -> Result<Factors> {
        self.budget.spend(2 * poly.cost())?;
        let (shift, poly) = self.without_exponential(poly)?;
        let common = poly.common_monomial();
        let (number, mut rest) = poly.shifted(&common, Monomial::over).primitive();
        let (mut polys, mut power) = (BTreeMap::new(), 1);
        while rest.len() > 1 {
            let mut quotients =
                self.divisors.iter().map(|d| Ok(rest.divide(d, &self.budget)?.map(|q| (d, q))));
            if let Some((divisor, quotient)) = quotients.find_map(Result::transpose).transpose()? {
                *polys.entry(divisor.clone()).or_default() += power;
                rest = quotient;
            } else if let Some(root) = rest.square_root(&self.budget)? {
                (rest, power) = (root, 2 * power);
            } else {
                self.remember(&rest)?;
                *polys.entry(rest).or_default() += power;
                break;
            }
        }
        // By Gauss's lemma each quotient is primitive too, so a single term left over is 1.
        Ok(Factors { number, monomial: common.times(&shift), polys })
    }

    /// Takes out the exponential with the lowest argument, so that 1 + e⁻ᵃ and 1 + eᵃ share a factor.
    fn without_exponential(&mut self, poly: &Poly) -> Result<(Monomial, Poly)> {
        let exponential = |monomial: &Monomial| {
            monomial.0.iter().find_map(|&(at, _)| match &self.atoms[at].atom {
                Atom::Exp(exponent) => Some((Monomial::power(at, UNIT), exponent.clone())),
                _ => None,
            })
        };
        let each: BTreeMap<Monomial, Form> =
            poly.0.keys().map(|m| exponential(m).unwrap_or_default()).collect();
        let mut each = each.into_iter();
        let (mut shift, mut lowest) = each.next().unwrap_or_default();
        for (monomial, exponent) in each {
            if self.sub(&exponent, &lowest)?.top.leads_negative() {
                (shift, lowest) = (monomial, exponent);
            }
        }
        if lowest.is_zero() {
            return Ok((shift, poly.clone()));
        }
        let inverse = self.exponential(lowest.negated())?;
        let rest = self.times(poly, &inverse)?;
        // Two atoms may stand for one exponential, in which case terms have just merged.
        Ok(if rest.len() == poly.len() {
            (shift, rest)
        } else {
            (Monomial::default(), poly.clone())
        })
    }

    /// The magnitude of `number` as powers of small primes and of what they leave.
    pub(super) fn primes(&self, number: &Rational) -> Result<Vec<(Poly, i64)>> {
        let mut powers = Vec::new();
        for (whole, sign) in [(number.numer(), 1), (number.denom(), -1)] {
            let mut rest = whole.abs();
            let mut found =
                |base: BigInt, power: i64| powers.push((Rational::from(base).into(), sign * power));
            for prime in 2..2000u64 {
                if rest.to_u64().is_some_and(|rest| rest < prime * prime) {
                    break;
                }
                let mut power = 0;
                while (&rest % prime).is_zero() {
                    (rest, power) = (rest / prime, power + 1);
                }
                self.budget.spend((1 + power as usize) * (1 + whole.bits() as usize / 2048))?;
                if power > 0 {
                    found(prime.into(), power);
                }
            }
            match rest.sqrt() {
                _ if rest.is_one() => {}
                root if &root * &root == rest => found(root, 2),
                _ => found(rest, 1),
            }
        }
        Ok(powers)
    }
}
