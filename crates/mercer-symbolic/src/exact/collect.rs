//! An expression as a polynomial in some of its parts.

use num_traits::{One, Zero};

use crate::{Exact, Op, Signs, rational};

const MAX_TERMS: usize = 500;

/// Some variables, with repeats, and the coefficient of their product.
pub type Product = (Vec<Exact>, Exact);

/// What is known of a part.
#[derive(Clone)]
enum Shape {
    Constant,
    Polynomial(Vec<Product>),
    Other,
}

impl Exact {
    /// Its terms, if it is a short polynomial in the parts for which `is_variable` holds. Like terms
    /// are not merged, so no coefficient and no pole in one is lost.
    pub fn collect(&self, is_variable: impl Fn(&Self) -> bool) -> Option<Vec<Product>> {
        let shape = self.reduce(|part, shapes: Vec<Shape>| {
            if is_variable(part) {
                Shape::Polynomial(vec![(vec![part.clone()], Self::one())])
            } else if shapes.iter().all(|shape| matches!(shape, Shape::Constant)) {
                Shape::Constant
            } else {
                let terms = multiplied_out(part, &shapes).filter(|all| all.len() <= MAX_TERMS);
                terms.map_or(Shape::Other, Shape::Polynomial)
            }
        });
        terms(self, &shape)
    }
}

fn terms(part: &Exact, shape: &Shape) -> Option<Vec<Product>> {
    match shape {
        Shape::Constant => Some(constant(part.clone())),
        Shape::Polynomial(terms) => Some(terms.clone()),
        Shape::Other => None,
    }
}

fn multiplied_out(part: &Exact, shapes: &[Shape]) -> Option<Vec<Product>> {
    let operand = |at: usize| terms(&part.operands()[at], &shapes[at]);
    match (part.op(), shapes) {
        (Op::Add, _) => Some((0..shapes.len()).map(operand).collect::<Option<Vec<_>>>()?.concat()),
        (Op::Squares(_), _) => operand(0),
        (Op::Mul, _) => product(&operand(0)?, &operand(1)?),
        (Op::Div, [_, Shape::Constant]) => {
            product(&operand(0)?, &constant(Exact::one() / part.operands()[1].clone()))
        }
        (Op::Power(n), _) => {
            let (base, n) = (operand(0)?, rational::to_whole(n).filter(|n| (1..=16).contains(n))?);
            (1..n).try_fold(base.clone(), |power, _| product(&power, &base))
        }
        // A polynomial is defined where its coefficients are.
        (Op::Guard(signs), [_, condition])
            if *signs == Signs::ANY || matches!(condition, Shape::Constant) =>
        {
            let condition = operand(1)?.into_iter().map(|term| term.1).sum();
            Some([operand(0)?, constant(Exact::zero().provided(condition, *signs))].concat())
        }
        _ => None,
    }
}

fn constant(value: Exact) -> Vec<Product> {
    vec![(Vec::new(), value)]
}

fn product(left: &[Product], right: &[Product]) -> Option<Vec<Product>> {
    let times = |(a, c): &Product, (b, d): &Product| ([&a[..], b].concat(), c.clone() * d.clone());
    let degree = |terms: &[Product]| terms.iter().map(|term| term.0.len()).max().unwrap_or(0);
    (left.len() * right.len() <= MAX_TERMS && degree(left) + degree(right) <= 32)
        .then(|| left.iter().flat_map(|a| right.iter().map(move |b| times(a, b))).collect())
}
