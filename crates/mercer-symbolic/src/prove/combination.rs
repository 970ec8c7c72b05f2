//! Proof by contradiction: a combination of known inequalities, with weights that are not
//! negative, that adds up to 0 > 0.

use std::collections::{BTreeMap, BTreeSet};

use num_traits::Signed;

use super::simplex;
use crate::poly::{Monomial, Poly};
use crate::{Result, Ring, Signs};

/// The most inequalities in one combination.
const MAX_INEQUALITIES: usize = 700;

/// A polynomial that is not negative, and whether it is positive.
pub(super) type Inequality = (Poly, bool);

/// Which inequalities to draw on, beyond the facts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The lemmas on the functions that occur.
    Lemmas,
    /// Also products of these with each other and with monomials, and squares of binomials.
    Products,
}

/// The inequalities that say that `poly` has one of `signs`.
pub(super) fn inequalities_of(poly: &Poly, signs: Signs) -> impl Iterator<Item = Inequality> {
    let is_strict = signs.within(Signs::NON_ZERO);
    let above = signs.within(Signs::NON_NEGATIVE).then(|| (poly.clone(), is_strict));
    above.into_iter().chain(signs.within(Signs::NON_POSITIVE).then(|| (poly.negated(), is_strict)))
}

impl Ring {
    pub(super) fn inequalities(&self) -> Vec<Inequality> {
        self.facts.iter().flat_map(|(poly, &signs)| inequalities_of(poly, signs)).collect()
    }

    /// Whether the facts are at odds with each other.
    pub(super) fn is_contradictory(&mut self) -> Result<bool> {
        for (poly, signs) in self.facts.clone() {
            let reduced = self.simplify(&poly.into())?;
            if self.plain_signs(&reduced.top) & signs == Signs::NONE {
                return Ok(true);
            }
        }
        Ok(self.simplify(&Poly::whole(1).into())?.is_zero()
            || self.is_absurd(self.inequalities())?)
    }

    /// Whether the facts alone rule out that `poly` has one of `signs`.
    pub(crate) fn excludes_linearly(&mut self, poly: &Poly, signs: Signs) -> Result<bool> {
        let is_known = |m: &Monomial| {
            self.monomial_signs(m).is_definite()
                || self.facts.keys().any(|fact| fact.0.contains_key(m))
        };
        if !poly.0.keys().all(is_known) {
            return Ok(false);
        }
        self.is_absurd(inequalities_of(poly, signs).chain(self.inequalities()).collect())
    }

    /// Whether it can rule out that `poly` has one of `signs`, which must be an inequality.
    pub(super) fn excludes(&mut self, poly: &Poly, signs: Signs, reach: Reach) -> Result<bool> {
        let mut all: Vec<_> = inequalities_of(poly, signs).chain(self.inequalities()).collect();
        all.extend(self.lemmas(all.iter().flat_map(|(poly, _)| poly.atoms()).collect())?);
        if reach == Reach::Products && poly.len() <= 150 {
            all = self.with_products(all)?;
        }
        self.is_absurd(all)
    }

    fn with_products(&mut self, given: Vec<Inequality>) -> Result<Vec<Inequality>> {
        let mut all: BTreeSet<Inequality> = given.iter().cloned().collect();
        let short: Vec<_> =
            given.iter().filter(|(poly, _)| (1..=10).contains(&poly.len())).take(20).collect();
        let support = |all: &BTreeSet<Inequality>| {
            all.iter().flat_map(|(poly, _)| poly.0.keys().cloned()).collect::<BTreeSet<_>>()
        };
        // Multiples by monomials that bring a term onto one already present.
        for _ in 0..2 {
            let monomials = support(&all);
            for (poly, is_strict) in &short {
                self.budget.spend(monomials.len() * poly.len() / 4)?;
                let multipliers: BTreeSet<_> = monomials
                    .iter()
                    .flat_map(|m| {
                        poly.0.keys().filter(|t| !t.0.is_empty()).filter_map(|t| m.divide(t))
                    })
                    .collect();
                for multiplier in multipliers {
                    let is_equation = given.contains(&(poly.negated(), false));
                    let signs = if is_equation {
                        Signs::NON_NEGATIVE
                    } else {
                        self.monomial_signs(&multiplier)
                    };
                    if signs.is_definite() && all.len() < MAX_INEQUALITIES / 2 {
                        let product = self.times(poly, &multiplier.into())?;
                        all.extend(inequalities_of(
                            &product,
                            if *is_strict { signs } else { signs | Signs::ZERO },
                        ));
                    }
                }
            }
        }
        for (at, (a, a_is_strict)) in short.iter().enumerate() {
            for (b, b_is_strict) in &short[..=at] {
                all.insert((self.times(a, b)?, *a_is_strict && *b_is_strict));
            }
        }
        for (poly, _) in self
            .facts
            .clone()
            .iter()
            .filter(|(poly, signs)| **signs == Signs::NON_ZERO && poly.len() <= 10)
        {
            all.insert((self.times(poly, poly)?, true));
        }
        // a + b ≥ 2|m| where a and b are not negative and ab = m².
        let monomials = support(&all);
        let signed: BTreeSet<_> = monomials
            .iter()
            .filter(|m| self.monomial_signs(m).within(Signs::NON_NEGATIVE))
            .collect();
        self.budget.spend(monomials.len() * signed.len() / 4)?;
        for mean in &monomials {
            for &a in signed.iter().take_while(|&&a| a < mean) {
                let b = mean.times(mean).over(a);
                if signed.contains(&b) && all.len() < MAX_INEQUALITIES {
                    let sum = Poly::from(a.clone()).plus(1, &b.into());
                    all.extend(
                        [2, -2].map(|twice| (sum.clone().plus(twice, &mean.clone().into()), false)),
                    );
                }
            }
        }
        Ok(all.into_iter().collect())
    }

    fn is_absurd(&self, mut all: Vec<Inequality>) -> Result<bool> {
        self.budget.spend(all.iter().map(|(poly, _)| poly.cost()).sum())?;
        let monomials: BTreeSet<_> =
            all.iter().flat_map(|(poly, _)| poly.0.keys().cloned()).collect();
        for monomial in monomials {
            let signs = self.monomial_signs(&monomial);
            all.extend(inequalities_of(&monomial.into(), signs));
        }
        // An inequality with a term that no other can cancel is of no use.
        loop {
            let mut signs = BTreeMap::<Monomial, [bool; 2]>::new();
            for (monomial, c) in all.iter().flat_map(|(poly, _)| &poly.0) {
                self.budget.spend(1)?;
                signs.entry(monomial.clone()).or_default()[usize::from(c.is_positive())] = true;
            }
            if all.extract_if(.., |(poly, _)| poly.0.keys().any(|m| signs[m] != [true; 2])).count()
                == 0
            {
                break;
            }
        }
        Ok(all.iter().any(|(_, is_strict)| *is_strict) && simplex::cancels(&all, &self.budget)?)
    }
}
