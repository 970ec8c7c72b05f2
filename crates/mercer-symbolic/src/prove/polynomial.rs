//! Strategies for the sign of a polynomial. Each reduces it to the signs of simpler ones.

use std::cmp::Ordering;

use num_integer::Integer;

use super::combination::Reach;
use crate::poly::{Poly, UNIT};
use crate::ring::Atom;
use crate::{Form, Result, Ring, Signs};

const MAX_DEPTH: usize = 14;

/// Above this many terms, only the cheap strategies run.
const MAX_TERMS: usize = 1500;

/// Whether a polynomial must be positive, or only not negative, and how deep the search is.
#[derive(Clone, Copy)]
struct Aim {
    is_strict: bool,
    depth: usize,
}

impl Aim {
    fn signs(self) -> Signs {
        if self.is_strict { Signs::POSITIVE } else { Signs::NON_NEGATIVE }
    }

    fn weak(self) -> Self {
        Self { is_strict: false, ..self }
    }
}

impl Ring {
    /// Whether the facts and the lemmas on functions give `form` one of `signs` by addition alone.
    pub(super) fn shows_quickly(&mut self, form: &Form, signs: Signs) -> Result<bool> {
        if signs == Signs::ZERO || !signs.is_definite() || signs == Signs::NONE {
            return Ok(false);
        }
        let poly = self.cleared(form)?;
        self.excludes(&poly, !signs, Reach::Lemmas)
    }

    /// Whether any strategy gives `form` one of `signs`.
    pub(super) fn shows(&mut self, form: &Form, signs: Signs) -> Result<bool> {
        let [weak, strict] = [false, true].map(|is_strict| Aim { is_strict, depth: 0 });
        let top = &form.top;
        // A root is made before anything is searched, so it may not know that it is positive.
        for at in top.atoms().into_iter().filter(|_| signs.within(Signs::NON_ZERO)) {
            if let Atom::Root(radicand) = self.atoms[at].atom.clone()
                && self.atoms[at].signs == Signs::NON_NEGATIVE
                && self.is_above(&radicand, strict)?
            {
                self.atoms[at].signs = Signs::POSITIVE;
            }
        }
        Ok(match signs {
            Signs::ANY => true,
            Signs::NONE => self.excludes(&Poly::default(), Signs::NON_NEGATIVE, Reach::Products)?,
            Signs::ZERO => self.is_above(top, weak)? && self.is_above(&top.negated(), weak)?,
            Signs::NON_ZERO => self.product_signs(top, strict)?.within(signs),
            _ => {
                let top = self.cleared_by(form, |ring, factor| ring.search_signs(factor, weak))?;
                let top = if signs.within(Signs::NON_NEGATIVE) { top } else { top.negated() };
                self.is_above(&top, if signs.within(Signs::NON_ZERO) { strict } else { weak })?
            }
        })
    }

    fn is_above(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        let signs = self.linear_signs(poly)?;
        if signs.within(aim.signs()) || signs & aim.signs() == Signs::NONE {
            return Ok(signs.within(aim.signs()));
        }
        if aim.depth > MAX_DEPTH || poly.len() > MAX_TERMS || self.is_seen_below(poly) {
            return Ok(false);
        }
        let (excluded, aim) = (!aim.signs(), Aim { depth: aim.depth + 1, ..aim });
        Ok(self.excludes(poly, excluded, Reach::Lemmas)?
            || self.by_factors(poly, aim)?
            || self.by_powers(poly, aim)?
            || self.by_discriminant(poly, aim)?
            || self.by_squaring(poly, aim)?
            || self.excludes(poly, excluded, Reach::Products)?
            || self.is_sum_of_squares(poly, aim.is_strict)?
            || (aim.depth <= 3 && self.by_shifting(poly, aim)?))
    }

    fn search_signs(&mut self, poly: &Poly, aim: Aim) -> Result<Signs> {
        let known = self.linear_signs(poly)?;
        for (sign, signed) in [(Signs::POSITIVE, poly.clone()), (Signs::NEGATIVE, poly.negated())] {
            if self.is_above(&signed, aim)? {
                return Ok(known & (sign * aim.signs()));
            }
        }
        Ok(known)
    }

    fn product_signs(&mut self, poly: &Poly, aim: Aim) -> Result<Signs> {
        if poly.is_zero() {
            return Ok(Signs::ZERO);
        }
        let factors = self.factor(poly)?;
        let mut signs = Signs::of(&factors.number) * self.monomial_signs(&factors.monomial);
        for (factor, power) in &factors.polys {
            if signs != Signs::ANY {
                let each = if power.is_odd() || aim.is_strict {
                    self.search_signs(factor, aim)?
                } else {
                    Signs::ANY
                };
                signs = signs * each.power(Ordering::Greater, power.is_odd());
            }
        }
        Ok(signs)
    }

    fn by_factors(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        let factors = self.factor(poly)?;
        let splits = !factors.monomial.0.is_empty() || factors.polys.values().sum::<i64>() > 1;
        Ok(splits && poly.len() > 1 && self.product_signs(poly, aim)?.within(aim.signs()))
    }

    /// Σ cₖaᵏ ≥ 0 if each aᵏ and each cₖ is.
    fn by_powers(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        let is_signed = |ring: &Self, at| {
            poly.0.keys().all(|m| {
                ring.monomial_signs(&m.partition(|each| each == at).0).within(Signs::NON_NEGATIVE)
            })
        };
        let atoms: Vec<_> = poly.atoms().into_iter().filter(|&at| is_signed(self, at)).collect();
        let Some(&at) = atoms.iter().min_by_key(|&&at| self.atoms[at].signs != Signs::POSITIVE)
        else {
            return Ok(false);
        };
        let is_positive = self.atoms[at].signs == Signs::POSITIVE;
        let coefficients = poly.by_powers(at).into_iter().map(|(k, c)| (c, k == 0 || is_positive));
        self.all_above(coefficients.collect(), aim)
    }

    /// Whether no coefficient is negative and, for a strict aim, one of the marked ones is positive.
    fn all_above(&mut self, coefficients: Vec<(Poly, bool)>, aim: Aim) -> Result<bool> {
        let mut is_met = !aim.is_strict;
        for (coefficient, counts) in coefficients {
            if !is_met && counts && self.is_above(&coefficient, aim)? {
                is_met = true;
            } else if !self.is_above(&coefficient, aim.weak())? {
                return Ok(false);
            }
        }
        Ok(is_met)
    }

    /// av² + bv + c ≥ 0 if a, c and 4ac − b² are.
    fn by_discriminant(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        let quadratics = poly.atoms().into_iter().filter_map(|at| {
            let mut powers = poly.by_powers(at);
            let top =
                *powers.keys().next_back().filter(|&&top| top > 0 && top % (2 * UNIT) == 0)?;
            let [a, b, c] = [top, top / 2, 0].map(|k| powers.remove(&k).unwrap_or_default());
            powers.is_empty().then(|| ((self.atoms[at].signs.is_definite(), a.len()), [a, b, c]))
        });
        let Some((_, [a, b, c])) = quadratics.min() else { return Ok(false) };
        let is_convex = self.linear_signs(&a)? == Signs::POSITIVE;
        if !is_convex && !self.is_above(&a, aim.weak())? {
            return Ok(false);
        }
        let discriminant =
            Poly::default().plus(4, &self.times(&a, &c)?).plus(-1, &self.times(&b, &b)?);
        // It divides the discriminant after next, as in fraction-free elimination.
        self.remember(&a)?;
        Ok(self.is_above(&discriminant, aim)?
            && (is_convex || aim.is_strict || self.is_above(&c, aim)?))
    }

    /// a + b√p ≥ 0 if the term with the larger square is not negative.
    fn by_squaring(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        let Some(surd) = poly.atoms().into_iter().rev().find_map(|at| self.as_surd(poly, at))
        else {
            return Ok(false);
        };
        let excess = self.excess(&surd)?;
        let a_is_above = self.is_above(&surd.a, aim.weak())?;
        let b_is_above = self.is_above(&surd.b, aim.weak())?;
        Ok((a_is_above && b_is_above && !aim.is_strict)
            || (a_is_above && self.is_above(&excess, aim)?)
            || (b_is_above && self.is_above(&excess.negated(), aim)?))
    }

    /// With a fact s ≥ 0 that is linear in some unknown, writes the polynomial in powers of s.
    fn by_shifting(&mut self, poly: &Poly, aim: Aim) -> Result<bool> {
        for (fact, is_strict) in
            self.inequalities().into_iter().filter(|(fact, _)| fact.len() > 1).take(6)
        {
            for at in poly.atoms() {
                let (mut parts, powers) = (fact.by_powers(at), poly.by_powers(at));
                let (slope, rest) = (
                    parts.remove(&UNIT).and_then(|slope| slope.constant()),
                    parts.remove(&0).unwrap_or_default(),
                );
                let is_polynomial =
                    powers.keys().all(|k| (0..=20 * UNIT).contains(k) && k % UNIT == 0);
                let Some(slope) = slope.filter(|_| parts.is_empty() && is_polynomial) else {
                    continue;
                };
                // Horner's rule with the unknown as (s − rest)/slope.
                let mut coefficients: Vec<Poly> = Vec::new();
                for k in (0..=powers.keys().next_back().map_or(0, |top| top / UNIT)).rev() {
                    let mut next = vec![powers.get(&(k * UNIT)).cloned().unwrap_or_default()];
                    for c in coefficients.iter().map(|c| c.scaled(&slope.recip())) {
                        let lower =
                            next.pop().unwrap_or_default().plus(-1, &self.times(&c, &rest)?);
                        next.extend([lower, c]);
                    }
                    coefficients = next;
                }
                let marked =
                    coefficients.into_iter().enumerate().map(|(k, c)| (c, k == 0 || is_strict));
                if self.all_above(marked.collect(), aim)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether some sample that meets the facts makes the polynomial negative, so that searching for
    /// a proof would be wasted. It only ever gives a proof up.
    fn is_seen_below(&self, poly: &Poly) -> bool {
        let values: Vec<_> =
            [poly].into_iter().chain(self.facts.keys()).map(|p| self.express_poly(p)).collect();
        let program = crate::Program::new(&values);
        if self.budget.spend(2 * program.size()).is_err() {
            return true;
        }
        (1..=24).any(|trial: i32| {
            // Multiples of irrational steps, wrapped, spread evenly without a generator.
            let sample = |(k, symbol): (usize, &crate::Symbol)| {
                let value =
                    (f64::from(trial) * (k as f64 + 2.3).sqrt()).fract() * f64::from(1 + trial % 3);
                let is_signed = self.shape_signs(&symbol.clone().into()).is_definite();
                if is_signed { value } else { 2.0 * value - f64::from(1 + trial % 3) }
            };
            let estimates = program
                .estimate(&program.symbols().iter().enumerate().map(sample).collect::<Vec<_>>());
            let is_met = |(value, signs): (&f64, &Signs)| {
                value.partial_cmp(&0.0).is_some_and(|sign| Signs::from(sign).within(*signs))
            };
            estimates[0] < -1e-3 && estimates[1..].iter().zip(self.facts.values()).all(is_met)
        })
    }
}
