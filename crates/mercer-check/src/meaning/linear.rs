//! Powers, inverses, determinants and traces.

use mercer_core::Scalar;
use mercer_formula::syntax::Expr;
use mercer_symbolic::Exact;
use num_traits::One;

use super::tensor::Tensor;
use super::{Meaning, Result, Scope, wrong};

impl Meaning<'_> {
    pub(super) fn power(&self, expr: &Expr, base: Tensor, exponent: Exact) -> Result<Tensor> {
        if let Some(base) = base.scalar() {
            return Ok(base.powf(exponent).into());
        }
        let base = square(base, expr)?;
        let n = exponent.whole().ok_or_else(|| expr.span.error("a matrix needs a whole power"))?;
        // Multiplying into the identity keeps any pole of the base, even for the power 0.
        let start =
            base.map(|c| Exact::from(0) * c.clone()).plus(Tensor::identity(base.shape[0].clone()));
        let base = if n < 0 { self.inverse(&base)? } else { base };
        Ok((0..n.unsigned_abs())
            .try_fold(start, |power, _| power.times(&base, &self.words, &self.budget))?)
    }

    pub(super) fn linear_algebra(
        &self,
        call: &Expr,
        name: &str,
        scope: Scope<'_>,
    ) -> Result<Tensor> {
        if name == "row" {
            let [matrix, at] = call.arguments()?;
            return self.row(&self.value(matrix, scope)?, at, scope);
        }
        let [argument] = call.arguments()?;
        if name == "identity" {
            let size = self.size(argument, scope)?;
            self.budget.spend(size.cells().saturating_pow(2).saturating_mul(4))?;
            return Ok(Tensor::identity(size));
        }
        let matrix = square(self.value(argument, scope)?, argument)?;
        Ok(match name {
            "inverse" => self.inverse(&matrix)?,
            "trace" if !matrix.is_fixed() => {
                let mut sum = Exact::from(0);
                for (word, c) in &matrix.cells[0] {
                    self.budget.spend(word.len().saturating_pow(2))?;
                    sum = sum + c.clone() * self.words.trace(word, &matrix.shape[0]);
                }
                sum.into()
            }
            _ if !matrix.is_fixed() => {
                Exact::beyond(&format!("`{name}` needs a matrix of fixed size")).into()
            }
            "trace" => trace(&matrix).into(),
            _ => self.adjugate(&matrix)?.1.into(),
        })
    }

    fn inverse(&self, matrix: &Tensor) -> Result<Tensor> {
        if !matrix.is_fixed() {
            return Ok(Tensor::beyond(
                matrix.shape.clone(),
                "an inverse needs a matrix of fixed size",
            ));
        }
        let (adjugate, determinant) = self.adjugate(matrix)?;
        Ok(adjugate.map(|entry| entry.clone() / determinant.clone()))
    }

    /// The adjugate and the determinant, by the Faddeev–LeVerrier recurrence. It divides only by
    /// whole numbers, so it adds no poles.
    fn adjugate(&self, matrix: &Tensor) -> Result<(Tensor, Exact)> {
        let identity = Tensor::identity(matrix.shape[0].clone());
        let (mut adjugate, mut product, mut determinant) =
            (identity.clone(), matrix.clone(), Exact::one());
        for k in 1..=matrix.shape[0].cells() as i64 {
            if k > 1 {
                adjugate = identity.map(|one| one.clone() * determinant.clone()).minus(&product);
                product = matrix.times(&adjugate, &self.words, &self.budget)?;
            }
            determinant = trace(&product) / k.into();
        }
        Ok((adjugate, determinant))
    }
}

fn square(matrix: Tensor, at: &Expr) -> Result<Tensor> {
    if matrix.shape[0] == matrix.shape[1] {
        return Ok(matrix);
    }
    wrong(at.span, format!("this needs a scalar or a square matrix, but has {matrix}"))
}

fn trace(matrix: &Tensor) -> Exact {
    matrix.coefficients().step_by(matrix.shape[0].cells() + 1).cloned().sum()
}
