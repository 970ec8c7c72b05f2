//! An expression as a polynomial in some of its parts.

use num_traits::{One, Zero};

use super::terms::{Part, Term, product};
use crate::{Exact, Op, Signs};

const MAX_DEGREE: usize = 32;

/// Some variables, with repeats, and the coefficient of their product.
pub type Product = (Vec<Exact>, Exact);

impl Exact {
    /// Its terms, if it is a short polynomial in the parts for which `is_variable` holds. Like terms
    /// are not merged, so no coefficient and no pole in one is lost.
    pub fn collect(&self, is_variable: impl Fn(&Self) -> bool) -> Option<Vec<Product>> {
        self.terms(|part| is_variable(part).then(|| (vec![part.clone()], Self::one())))
    }
}

impl Term for Product {
    const MAX_TERMS: usize = 500;

    fn constant(value: Exact) -> Self {
        (Vec::new(), value)
    }

    fn times(&self, (variables, coefficient): &Self) -> Option<Self> {
        let variables = [&self.0[..], variables].concat();
        (variables.len() <= MAX_DEGREE).then(|| (variables, self.1.clone() * coefficient.clone()))
    }

    fn of_other(part: &Part<'_, Self>) -> Option<Vec<Self>> {
        match part.value.op() {
            Op::Div => {
                product(&part.operand(0)?, &[Self::constant(Exact::one() / part.constant(1)?)])
            }
            // A polynomial is defined where its coefficients are.
            Op::Guard(signs) if *signs == Signs::ANY || part.constant(1).is_some() => {
                let condition = part.operand(1)?.into_iter().map(|term| term.1).sum();
                let guard = Self::constant(Exact::zero().provided(condition, *signs));
                Some([part.operand(0)?, vec![guard]].concat())
            }
            _ => None,
        }
    }
}
