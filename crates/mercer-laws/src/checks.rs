//! Each law, checked on given points.

use std::fmt;

use mercer_core::{DMatrix, Error, Fold, Result, Samples, Scalar};

use crate::Rounded;

/// A law that was broken, and how.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{law}, but {evidence}")]
pub struct Violation {
    /// The law.
    pub law: Law,
    /// The values that break it, and the points that give them.
    pub evidence: String,
}

/// What a kernel or a map must obey.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// It gives finite values, with finite error bounds, and no error.
    Defined,
    /// K(x, z) = K(z, x).
    Symmetry,
    /// cᵀKc ≥ 0 for every Gram matrix K and every c.
    PositiveSemidefinite,
    /// The batch routes give what the formula gives.
    FastPath,
    /// ⟨φ(x), φ(z)⟩ = K(x, z).
    InnerProduct,
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Defined => "every value must be defined and finite",
            Self::Symmetry => "K(x, z) must equal K(z, x)",
            Self::PositiveSemidefinite => "cᵀKc must not be negative",
            Self::FastPath => "the fast path must give what the formula gives",
            Self::InnerProduct => "⟨φ(x), φ(z)⟩ must equal K(x, z)",
        })
    }
}

impl From<Error> for Violation {
    fn from(error: Error) -> Self {
        Self { law: Law::Defined, evidence: error.to_string() }
    }
}

impl Law {
    pub(crate) fn require(
        self,
        holds: bool,
        evidence: fmt::Arguments<'_>,
    ) -> Result<(), Violation> {
        if holds { Ok(()) } else { Err(Violation { law: self, evidence: evidence.to_string() }) }
    }

    /// The law as an equation. A value with no bound would agree with anything, so it fails too.
    pub(crate) fn equates(self, left: Rounded, right: Rounded) -> Result<(), Violation> {
        for side in [left, right] {
            let is_finite = side.value.is_finite() && side.error.is_finite();
            Self::Defined.require(is_finite, format_args!("one is {side}"))?;
        }
        self.require(left.agrees_with(right), format_args!("{left} is not {right}"))
    }
}

/// Symmetry and positive semidefiniteness.
pub(crate) fn gram_matrix(gram: &DMatrix<Rounded>) -> Result<(), Violation> {
    gram.iter().zip(&gram.transpose()).try_for_each(|(&a, &b)| Law::Symmetry.equates(a, b))?;
    // The eigenvector only suggests c: the verdict rests on cᵀKc and its error bound.
    let values = gram.map(|entry| entry.value);
    let eigen = values.unscale(values.amax().max(f64::MIN_POSITIVE)).symmetric_eigen();
    let c: Vec<f64> = eigen.eigenvectors.column(eigen.eigenvalues.imin()).iter().copied().collect();
    let weight = |i: usize| Rounded::constant(c[i]);
    let terms = gram.map_with_location(|i, j, entry| weight(i) * entry * weight(j));
    let form = Fold::Sum.apply(terms.iter().copied());
    let holds = form.value + form.error >= 0.0;
    Law::PositiveSemidefinite.require(holds, format_args!("it is {form} for c = {c:?}"))
}

/// That `fast` gives the `plain` rows from each layout of `points`.
///
/// A fast path may add up a point's d terms in another order, and may spread its rounding over a
/// row, so each value is allowed d + 2 times the bound of its row.
pub(crate) fn fast_path(
    points: &[Vec<f64>],
    plain: &[Vec<Rounded>],
    fast: &dyn Fn(&Samples<'_>) -> Result<DMatrix<f64>>,
) -> Result<(), Violation> {
    let inputs = points.first().map_or(0, Vec::len);
    for samples in layouts(points, inputs)? {
        let matrix = fast(&samples)?;
        let (found, expected) = (matrix.shape(), (plain.len(), plain.first().map_or(0, Vec::len)));
        Law::FastPath.require(found == expected, format_args!("its shape is {found:?}"))?;
        for (fast, plain) in matrix.row_iter().zip(plain) {
            let error = (inputs + 2) as f64 * plain.iter().map(|value| value.error).sum::<f64>();
            for (&value, &plain) in fast.iter().zip(plain) {
                Law::FastPath.equates(Rounded { value, error }, plain)?;
            }
        }
    }
    Ok(())
}

fn layouts(points: &[Vec<f64>], inputs: usize) -> Result<[Samples<'static>; 3]> {
    let by_row = Samples::row_major(points.len(), inputs, points.concat())?;
    let by_column: Vec<f64> = by_row.to_matrix().data.into();
    Ok([Samples::column_major(points.len(), inputs, by_column)?, by_row.compressed(), by_row])
}
