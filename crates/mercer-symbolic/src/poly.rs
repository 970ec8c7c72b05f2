//! Polynomials in numbered atoms, which know nothing of what the atoms mean.

use std::cmp::Ordering;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::rational::{self, MAX_BITS};
use crate::{Budget, Rational, Result, Stuck};

/// The exponent 1. Exponents are whole multiples of 1/`UNIT`, which covers every root in use.
pub(crate) const UNIT: i64 = 2_520_000;

/// A product of powers of atoms, in increasing order of atom. Exponents may be negative.
/// Their sum is kept beside them, since every comparison starts with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Monomial(pub Vec<(usize, i64)>, i64);

/// A sum of monomials with coefficients that are not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Poly(pub BTreeMap<Monomial, Rational>);

impl Monomial {
    fn new(powers: Vec<(usize, i64)>) -> Self {
        let degree = powers.iter().map(|power| power.1).sum();
        Self(powers, degree)
    }

    pub fn power(atom: usize, exponent: i64) -> Self {
        Self::new(if exponent == 0 { Vec::new() } else { vec![(atom, exponent)] })
    }

    pub fn exponent(&self, atom: usize) -> i64 {
        self.0.iter().find(|power| power.0 == atom).map_or(0, |power| power.1)
    }

    pub fn degree(&self) -> i64 {
        self.1
    }

    /// Combines the two exponents of each atom.
    pub fn merge(&self, other: &Self, rule: impl Fn(i64, i64) -> i64) -> Self {
        let merged = self.pairs(other).map(|(atom, a, b)| (atom, rule(a, b)));
        let mut powers = Vec::with_capacity(self.0.len() + other.0.len());
        powers.extend(merged.filter(|power| power.1 != 0));
        Self::new(powers)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.merge(other, |a, b| a + b)
    }

    pub fn over(&self, other: &Self) -> Self {
        self.merge(other, |a, b| a - b)
    }

    /// The quotient, unless it would bring in a negative exponent.
    pub fn divide(&self, other: &Self) -> Option<Self> {
        self.pairs(other).all(|(_, a, b)| b == 0 || a >= b).then(|| self.over(other))
    }

    /// The powers that `keep` accepts, and the rest.
    pub fn partition(&self, keep: impl Fn(usize) -> bool) -> (Self, Self) {
        let (kept, rest) = self.0.iter().partition(|power| keep(power.0));
        (Self::new(kept), Self::new(rest))
    }

    fn pairs<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, i64, i64)> {
        let (mut left, mut right) = (&self.0[..], &other.0[..]);
        std::iter::from_fn(move || {
            let next = |side: &[(usize, i64)]| side.first().map_or(usize::MAX, |power| power.0);
            let atom = next(left).min(next(right));
            let take = |side: &mut &[(usize, i64)]| match side.split_first() {
                Some((&(first, exponent), rest)) if first == atom => {
                    *side = rest;
                    exponent
                }
                _ => 0,
            };
            (atom != usize::MAX).then(|| (atom, take(&mut left), take(&mut right)))
        })
    }
}

impl Ord for Monomial {
    /// By degree, then lexicographically: an order that multiplication keeps.
    fn cmp(&self, other: &Self) -> Ordering {
        self.degree().cmp(&other.degree()).then_with(|| {
            let shared = self.0.iter().zip(&other.0).take_while(|(a, b)| a == b).count();
            match (self.0.get(shared), other.0.get(shared)) {
                (Some(a), Some(b)) if a.0 == b.0 => a.1.cmp(&b.1),
                (Some(a), b) if b.is_none_or(|b| a.0 < b.0) => a.1.cmp(&0),
                (_, b) => b.map_or(Ordering::Equal, |b| 0.cmp(&b.1)),
            }
        })
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Poly {
    pub fn term(coefficient: Rational, monomial: Monomial) -> Self {
        let mut poly = Self::default();
        poly.add_term(coefficient, monomial);
        poly
    }

    pub fn whole(n: i64) -> Self {
        rational::ratio(n, 1).into()
    }

    pub fn atom(atom: usize) -> Self {
        Monomial::power(atom, UNIT).into()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn lead(&self) -> Option<(&Monomial, &Rational)> {
        self.0.last_key_value()
    }

    pub fn leads_negative(&self) -> bool {
        self.lead().is_some_and(|(_, c)| c.is_negative())
    }

    pub fn constant(&self) -> Option<Rational> {
        let is_constant = self.0.keys().all(|monomial| monomial.0.is_empty());
        is_constant.then(|| self.lead().map_or_else(Rational::zero, |(_, c)| c.clone()))
    }

    pub fn atoms(&self) -> BTreeSet<usize> {
        self.0.keys().flat_map(|monomial| &monomial.0).map(|power| power.0).collect()
    }

    /// The work of one pass over the terms.
    pub fn cost(&self) -> usize {
        self.0.iter().map(|(monomial, c)| monomial.0.len() / 4 + rational::cost(c)).sum()
    }

    pub fn add_term(&mut self, coefficient: Rational, monomial: Monomial) {
        match self.0.entry(monomial) {
            _ if coefficient.is_zero() => {}
            Entry::Vacant(slot) => drop(slot.insert(coefficient)),
            Entry::Occupied(mut slot) => match rational::add(slot.get(), &coefficient) {
                sum if sum.is_zero() => drop(slot.remove()),
                sum => drop(slot.insert(sum)),
            },
        }
    }

    /// Adds coefficient × monomial × other.
    pub fn add_multiple(&mut self, coefficient: &Rational, monomial: &Monomial, other: &Self) {
        for (each, c) in &other.0 {
            self.add_term(rational::mul(coefficient, c), monomial.times(each));
        }
    }

    /// This plus `times` × `other`.
    pub fn plus(mut self, times: i64, other: &Self) -> Self {
        self.add_multiple(&rational::ratio(times, 1), &Monomial::default(), other);
        self
    }

    pub fn scaled(&self, coefficient: &Rational) -> Self {
        Self(
            self.0
                .iter()
                .filter(|_| !coefficient.is_zero())
                .map(|(m, c)| (m.clone(), rational::mul(c, coefficient)))
                .collect(),
        )
    }

    pub fn negated(&self) -> Self {
        self.scaled(&-Rational::one())
    }

    /// Merges each monomial with `other`, by a rule that keeps them distinct.
    pub fn shifted(&self, other: &Monomial, rule: fn(&Monomial, &Monomial) -> Monomial) -> Self {
        Self(self.0.iter().map(|(monomial, c)| (rule(monomial, other), c.clone())).collect())
    }

    /// The highest monomial that divides every term.
    pub fn common_monomial(&self) -> Monomial {
        self.0
            .keys()
            .cloned()
            .reduce(|common, each| common.merge(&each, i64::min))
            .unwrap_or_default()
    }

    /// The number that leaves coprime whole coefficients, the leading one positive, and what it leaves.
    pub fn primitive(&self) -> (Rational, Self) {
        let Some((_, lead)) = self.lead() else { return (Rational::one(), Self::default()) };
        let (top, bottom) =
            self.0.values().fold((BigInt::zero(), BigInt::one()), |(top, bottom), c| {
                let multiple = c.denom() / rational::gcd(&bottom, c.denom()) * bottom;
                (rational::gcd(&top, c.numer()), multiple)
            });
        let content = Rational::new_raw(top * lead.numer().signum(), bottom);
        let rest = self.scaled(&content.recip());
        (content, rest)
    }

    /// The coefficient of each power of `atom`.
    pub fn by_powers(&self, atom: usize) -> BTreeMap<i64, Self> {
        let mut coefficients = BTreeMap::<i64, Self>::new();
        for (monomial, c) in &self.0 {
            let rest = monomial.partition(|each| each != atom).0;
            coefficients.entry(monomial.exponent(atom)).or_default().add_term(c.clone(), rest);
        }
        coefficients
    }

    /// The quotient, if `divisor` divides exactly. The divisor must have no common monomial.
    pub fn divide(&self, divisor: &Self, budget: &Budget) -> Result<Option<Self>> {
        let Some((head, lead)) = divisor.lead().filter(|_| self.len() > 1) else { return Ok(None) };
        budget.spend(1 + self.len() / 4)?;
        let common = self.common_monomial();
        let divides = |a: Option<&Monomial>, b: Option<&Monomial>| {
            a.zip(b).is_some_and(|(a, b)| a.over(&common).divide(b).is_some())
        };
        if !divides(self.0.keys().next(), divisor.0.keys().next())
            || !divides(self.0.keys().next_back(), Some(head))
        {
            return Ok(None);
        }
        budget.spend(self.cost())?;
        let (mut rest, mut quotient) = (self.shifted(&common, Monomial::over), Self::default());
        while let Some((monomial, c)) = rest.lead() {
            let Some(monomial) =
                monomial.divide(head).filter(|_| quotient.len() < 50 + 4 * self.len())
            else {
                return Ok(None);
            };
            let c = rational::mul(c, &lead.recip());
            budget.spend(divisor.cost() * rational::cost(&c))?;
            rest.add_multiple(&-&c, &monomial, divisor);
            quotient.add_term(c, monomial.times(&common));
        }
        Ok(Some(quotient))
    }

    /// The square root, if it is a polynomial with whole exponents.
    pub fn square_root(&self, budget: &Budget) -> Result<Option<Self>> {
        let Some((head, lead)) = self.lead().filter(|_| self.len() > 2) else { return Ok(None) };
        let is_square = |m: &Monomial| m.0.iter().all(|power| power.1 % (2 * UNIT) == 0);
        if !lead.is_positive() || !is_square(head) || !self.0.keys().next().is_some_and(is_square) {
            return Ok(None);
        }
        let head = head.merge(head, |a, _| a / 2);
        let lead = Rational::new(lead.numer().sqrt(), lead.denom().sqrt());
        let (mut root, mut rest) = (Self::default(), self.clone());
        let mut next = Some((lead.clone(), head.clone()));
        while let Some((c, monomial)) = next.filter(|_| root.len() < self.len()) {
            budget.spend((1 + root.cost()) * rational::cost(&c))?;
            // (root + t)² − root² = t·root + t·(root + t).
            rest.add_multiple(&-&c, &monomial, &root);
            root.add_term(c.clone(), monomial.clone());
            rest.add_multiple(&-&c, &monomial, &root);
            next = rest.lead().and_then(|(m, c)| {
                Some((c / (&lead + &lead), m.divide(&head).filter(|m| *m < monomial)?))
            });
        }
        Ok(rest.is_zero().then_some(root))
    }

    /// Fails if the polynomial has outgrown what arithmetic on it can hold.
    pub fn checked(self) -> Result<Self> {
        if self.0.values().any(|c| rational::bits(c) > MAX_BITS) {
            return Err(Stuck(format!("a number passes the limit of {MAX_BITS} bits")));
        }
        if self.0.keys().flat_map(|m| &m.0).any(|power| power.1.abs() > 1_000_000 * UNIT) {
            return Err(Stuck("an exponent passes the limit of 1000000".into()));
        }
        Ok(self)
    }
}

impl From<Rational> for Poly {
    fn from(constant: Rational) -> Self {
        Self::term(constant, Monomial::default())
    }
}

impl From<Monomial> for Poly {
    fn from(monomial: Monomial) -> Self {
        Self::term(Rational::one(), monomial)
    }
}
