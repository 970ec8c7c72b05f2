//! Picking entries and rows out of vectors and matrices, and listing them.

use mercer_formula::syntax::Expr;
use mercer_symbolic::Exact;

use super::tensor::{ONE, Size, Tensor};
use super::{Meaning, Result, Scope, wrong};

impl Meaning<'_> {
    pub(super) fn index(
        &self,
        expr: &Expr,
        base: &Tensor,
        at: &[Expr],
        scope: Scope<'_>,
    ) -> Result<Exact> {
        // From 1, or `None` for a place in an open size that is not a number.
        let position = |at: &Expr, size: &Size| -> Result<Option<usize>> {
            let index = self.scalar(at, scope)?;
            match index.whole() {
                Some(k @ 1..) if size.is_open() || k as usize <= size.cells() => {
                    Ok(Some(k as usize))
                }
                None if size.is_open() && index.number().is_none() => Ok(None),
                _ => wrong(
                    at.span,
                    format!("the index must be a whole number from 1 to {size}, but is {index}"),
                ),
            }
        };
        let unreached = || {
            Exact::beyond(&format!(
                "`{expr}` picks from an open size in a way that is not understood"
            ))
        };
        let is_running = |at: &Expr, side: usize| {
            self.unit(at, &base.shape[side], scope).map(|unit| unit.is_some())
        };
        match at {
            [k] if base.shape.contains(&ONE) => {
                let column = if base.is_column() { base } else { &base.transposed(&self.words) };
                if let Some(unit) = self.unit(k, &column.shape[0], scope)? {
                    return Ok(unit.dot(column, &self.words, &self.budget)?);
                }
                let k = position(k, &column.shape[0])?;
                Ok(k.map_or_else(unreached, |k| column.coordinate(Some(k), &self.words)))
            }
            [i, _] if is_running(i, 0)? => {
                self.index(expr, &self.row(base, i, scope)?, &at[1..], scope)
            }
            [_, j] if is_running(j, 1)? => self.index(
                expr,
                &self.row(&base.transposed(&self.words), j, scope)?,
                &at[..1],
                scope,
            ),
            [i, j] => Ok(match (position(i, &base.shape[0])?, position(j, &base.shape[1])?) {
                (Some(i), Some(j)) if base.is_fixed() => {
                    base.cells[(i - 1) * base.shape[1].cells() + j - 1].values().cloned().sum()
                }
                _ => unreached(),
            }),
            _ => wrong(expr.span, format!("this is the wrong number of indices for {base}")),
        }
    }

    /// Scalars make a vector, and vectors make the rows of a matrix.
    pub(super) fn list(&self, expr: &Expr, items: &[Expr], scope: Scope<'_>) -> Result<Tensor> {
        let mut list: Option<Tensor> = None;
        for item in items {
            let column = self.vector(item, scope)?;
            let row = column.transposed(&self.words);
            let list = list.get_or_insert_with(|| Tensor {
                shape: [Size::Fixed(items.len()), row.shape[1].clone()],
                cells: Vec::new(),
            });
            if row.shape[1] != list.shape[1] {
                return wrong(item.span, format!("this is {column}, unlike the first item"));
            }
            list.cells.extend(row.cells);
        }
        Ok(list.ok_or_else(|| expr.span.error("a list needs at least one item"))?)
    }

    /// Row `at` of `matrix`, as a vector.
    pub(super) fn row(&self, matrix: &Tensor, at: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        let ([rows, columns], index) = (&matrix.shape, self.scalar(at, scope)?);
        if let Some(unit) = self.unit(at, rows, scope)? {
            return Ok(matrix.transposed(&self.words).times(&unit, &self.words, &self.budget)?);
        }
        if rows.is_open() {
            return Ok(Tensor::beyond(
                [columns.clone(), ONE],
                "`row` picks from an open size only with the index of a sum over all of it",
            ));
        }
        let position = index.whole().and_then(|i| usize::try_from(i).ok()?.checked_sub(1));
        let cells = position.and_then(|i| matrix.cells.chunks(columns.cells()).nth(i));
        let cells = cells
            .ok_or_else(|| at.span.error(format!("expected a whole number from 1 to {rows}")))?;
        Ok(Tensor { shape: [ONE, columns.clone()], cells: cells.to_vec() }.transposed(&self.words))
    }
}
