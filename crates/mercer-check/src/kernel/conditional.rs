//! Conditionally negative functions: symmetric ψ with cᵀΨc ≤ 0 whenever the weights add up to 0.
//! Squared distances are the model, and exp(−tψ) is a kernel for every t > 0.

use mercer_core::Fold;
use mercer_symbolic::{Exact, Op, Signs};

use super::rules::Rules;
use super::shape::{Factor, SWAPPED, Sides, Term, on, sides};

impl Rules {
    /// Conditionally negative, with `signs` on the diagonal and therefore everywhere.
    pub(super) fn conditional_with(&self, value: &Exact, signs: Signs) -> Option<()> {
        self.attempt(|| self.diagonal_has(value, signs).then(|| self.conditional(value))?)
    }

    pub(super) fn conditional(&self, value: &Exact) -> Option<()> {
        self.attempt(|| self.conditional_sum(value, false))
            .or_else(|| self.attempt(|| self.conditional_sum(&self.tidy(value)?, true)))
    }

    fn conditional_sum(&self, value: &Exact, is_expanded: bool) -> Option<()> {
        let terms = self.terms(value)?;
        let is_mixed = |term: &&Term| sides(&term.value()) == Sides::Both;
        let own: Exact = terms.iter().filter(|term| !is_mixed(term)).map(Term::value).sum();
        self.is_zero(&(own.clone() - on(&own, SWAPPED))).then_some(())?;
        let left = terms
            .iter()
            .filter(is_mixed)
            .filter(|term| self.attempt(|| self.conditional_term(term)).is_none());
        let left: Vec<Exact> = left.map(Term::value).collect();
        if !left.is_empty() {
            // Together, they may be minus a kernel.
            let all: Exact = terms.iter().filter(is_mixed).map(Term::value).sum();
            is_expanded.then(|| {
                self.attempt(|| self.expanded(&-left.into_iter().sum::<Exact>()))
                    .or_else(|| self.expanded(&-all))
            })??;
        }
        if terms.len() > 1 {
            self.note_conditional(
                value,
                "a sum of such terms, of minus kernels and of f(x) + f(z)",
            );
        }
        Some(())
    }

    fn conditional_term(&self, term: &Term) -> Option<()> {
        let negated = Term { scale: -term.scale.clone(), factors: term.factors.clone() };
        let value = term.value();
        self.attempt(|| {
            let [only] = term.factors.as_slice() else { return None };
            self.conditional_factor(&term.scale, only)
        })
        .or_else(|| self.attempt(|| self.term(&negated)))
        .or_else(|| self.attempt(|| self.conditional(&self.divided(&value)?)))
    }

    fn conditional_factor(&self, scale: &Exact, factor: &Factor) -> Option<()> {
        let Factor { base, exponent } = factor;
        let note = |reason: &str| self.note_conditional(&factor.value(), reason);
        match (base.op(), base.operands()) {
            (Op::Fold(Some(Fold::Sum)), [term, _]) if factor.is_plain() => {
                self.conditional(&(scale.clone() * term.clone()))?;
                return self.note_conditional(
                    &(scale.clone() * base.clone()),
                    "a sum of such terms, one on each coordinate",
                );
            }
            (Op::Min, [a, b])
                if factor.is_plain()
                    && self.shows(scale, Signs::NON_POSITIVE)
                    && self.are_mirrors(a, b) =>
            {
                return self
                    .note_conditional(&-base.clone(), "it is (|f(x) − f(z)| − f(x) − f(z))/2");
            }
            _ => (self.shows(scale, Signs::NON_NEGATIVE) && self.shows(exponent, Signs::POSITIVE))
                .then_some(())?,
        }
        let is_at_most =
            |limit: i64| self.shows(&(Exact::from(limit) - exponent.clone()), Signs::NON_NEGATIVE);
        match (base.op(), base.operands()) {
            _ if factor.is_plain() && is_squared_distance(base) => note("a squared distance"),
            (Op::Abs, [inner]) if is_at_most(2) && self.is_difference(inner) => {
                note("|f(x) − f(z)| to a power of at most 2")
            }
            _ if !factor.is_plain() => {
                is_at_most(1).then(|| self.conditional_with(base, Signs::NON_NEGATIVE))??;
                note("a power, at most 1, of such a function that is not negative")
            }
            (Op::Ln, [inner]) => self
                .conditional_with(inner, Signs::POSITIVE)
                .and_then(|()| note("the logarithm of such a function that is positive")),
            (Op::Max, [a, b]) if self.are_mirrors(a, b) => {
                note("it is (|f(x) − f(z)| + f(x) + f(z))/2")
            }
            (Op::DivOrZero, [top, bottom]) => {
                // top/ψ = ψ − (ψ² − top)/ψ, as (x − z)²/(x + z) = x + z − 4xz/(x + z).
                self.guarded_quotient(
                    &self.tidy(&(bottom.clone() * bottom.clone() - top.clone()))?,
                    bottom,
                )?;
                note("such a function, minus a kernel divided by it")
            }
            _ => None,
        }
    }
}

/// The only squared length of both points that a [`Pair`](mercer_core::Pair) gives is that of their
/// difference.
pub(super) fn is_squared_distance(value: &Exact) -> bool {
    matches!(value.op(), Op::Squares(_)) && sides(value) == Sides::Both
}
