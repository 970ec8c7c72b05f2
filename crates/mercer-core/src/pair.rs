//! What a kernel may ask about two points.

use crate::Scalar;

/// Two points x and z, seen through their statistics.
///
/// Prefer [`dot`](Self::dot), [`sq_dist`](Self::sq_dist) and [`l1_dist`](Self::l1_dist) to the
/// same thing written as a [`sum`](Self::sum): the engine has dedicated loops for them.
pub trait Pair<S: Scalar>: Sized {
    /// x·z.
    fn dot(&self) -> S;

    /// ‖x − z‖².
    fn sq_dist(&self) -> S;

    /// ‖x − z‖₁.
    fn l1_dist(&self) -> S;

    /// (xₖ, zₖ), counting from 0.
    fn coordinate(&self, k: usize) -> (S, S);

    /// Combines `term(xₖ, zₖ)` over all coordinates.
    fn fold(&self, fold: Fold, term: &dyn Fn(S, S) -> S) -> S;

    /// The pair made of the named points: `[Side::X, Side::X]` is (x, x).
    fn with_points(&self, points: [Side; 2]) -> Self;

    /// The pair with coordinate k of both points divided by `lengths[k]`.
    fn with_lengths(&self, lengths: &[S]) -> Self;

    /// (‖x‖², ‖z‖²).
    fn sq_norms(&self) -> (S, S) {
        (self.with_points([Side::X; 2]).dot(), self.with_points([Side::Z; 2]).dot())
    }

    /// Σₖ term(xₖ, zₖ).
    fn sum(&self, term: impl Fn(S, S) -> S) -> S {
        self.fold(Fold::Sum, &term)
    }

    /// Πₖ term(xₖ, zₖ).
    fn product(&self, term: impl Fn(S, S) -> S) -> S {
        self.fold(Fold::Product, &term)
    }
}

/// One of the two points of a [`Pair`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The first.
    X,
    /// The second.
    Z,
}

/// A way to combine one term for each coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The sum, over all sets of this many coordinates, of the product of their terms: the
    /// elementary symmetric polynomial.
    Subsets(usize),
}

impl Fold {
    /// Combines `terms`.
    pub fn apply<S: Scalar>(self, terms: impl Iterator<Item = S>) -> S {
        match self {
            Self::Sum => terms.reduce(|a, b| a + b).unwrap_or_else(S::zero),
            Self::Product => terms.reduce(|a, b| a * b).unwrap_or_else(S::one),
            Self::Subsets(size) => {
                // by_size[m] is the answer for sets of m among the terms seen so far.
                let mut by_size = vec![S::one()];
                for term in terms {
                    if by_size.len() <= size {
                        by_size.push(S::zero());
                    }
                    for m in (1..by_size.len()).rev() {
                        by_size[m] = by_size[m].clone() + by_size[m - 1].clone() * term.clone();
                    }
                }
                by_size.into_iter().nth(size).unwrap_or_else(S::zero)
            }
        }
    }
}
