//! Equations as rewriting rules: Buchberger's algorithm, cut short when it grows.
//!
//! Every rule is a consequence of the equations, so stopping early loses proofs and nothing else.

use num_traits::One;

use super::{Form, Ring};
use crate::poly::{Monomial, Poly};
use crate::{Budget, Rational, Result, rational};

const MAX_RULES: usize = 60;

impl Ring {
    /// Makes rules of polynomials that are zero and have no negative exponents.
    pub(crate) fn equate(&mut self, mut pending: Vec<Poly>) {
        let allowance = Budget::new(60_000);
        let mut next = 0;
        while let Some(poly) = pending.get(next).filter(|_| self.ideal.len() < MAX_RULES) {
            next += 1;
            let Ok(rule) = self.remainder(poly, &allowance) else { break };
            let Some((head, lead)) = rule.lead() else { continue };
            let (head, rule) = (head.clone(), rule.scaled(&lead.recip()));
            for other in &self.ideal {
                let Some((other_head, _)) = other.lead() else { continue };
                let multiple = head.merge(other_head, i64::max);
                if multiple != head.times(other_head) {
                    let mut overlap = rule.shifted(&multiple.over(&head), Monomial::times);
                    overlap.add_multiple(&-Rational::one(), &multiple.over(other_head), other);
                    pending.push(overlap);
                }
            }
            self.ideal.push(rule);
        }
    }

    /// An equal form, with the rules applied to its top.
    pub(crate) fn simplify(&mut self, form: &Form) -> Result<Form> {
        if self.ideal.is_empty() {
            return Ok(form.clone());
        }
        let below = form.top.common_monomial().merge(&Monomial::default(), i64::min);
        let top = self.remainder(&form.top.shifted(&below, Monomial::over), &self.budget)?;
        // Multiplying out may simplify the arguments of new atoms, which must not come back here.
        let ideal = std::mem::take(&mut self.ideal);
        let top = self.times(&top, &below.into());
        self.ideal = ideal;
        self.cancel(Form { top: top?, bottom: form.bottom.clone() })
    }

    fn remainder(&self, poly: &Poly, budget: &Budget) -> Result<Poly> {
        let (mut rest, mut remainder) = (poly.clone(), Poly::default());
        while let Some((monomial, c)) = rest.lead().map(|(m, c)| (m.clone(), c.clone())) {
            budget.spend(1 + self.ideal.len() / 4)?;
            match self.ideal.iter().find_map(|rule| Some((rule, monomial.divide(rule.lead()?.0)?)))
            {
                Some((rule, quotient)) => {
                    budget.spend(rule.cost() * rational::cost(&c))?;
                    rest.add_multiple(&-c, &quotient, rule);
                }
                None => remainder.0.extend(rest.0.pop_last()),
            }
        }
        Ok(remainder)
    }
}
