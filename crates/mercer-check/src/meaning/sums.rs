//! `sum`, `prod` and `subsets`: written out, in closed form, or over an open size.

use mercer_core::Fold;
use mercer_formula::syntax::{Expr, FoldCall, Kind, Operator};
use mercer_symbolic::{Exact, Op, Signs, Symbol};
use num_traits::Zero;

use super::running::Running;
use super::tensor::{Size, Tensor, cost};
use super::{Bound, Local, Meaning, Result, Scope, wrong};

impl Meaning<'_> {
    pub(super) fn fold(&self, call: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        let FoldCall { fold, index, range: [first, last], term } =
            call.as_fold(|size| self.scalar(size, scope).map(|size| size.whole()))?;
        let term_at = |value: Bound| -> Result<Tensor> {
            let value = self.value(term, Some(&Local { name: index, value, outer: scope }))?;
            if fold != Fold::Sum && value.scalar().is_none() {
                return wrong(term.span, format!("expected a scalar, but this is {value}"));
            }
            Ok(value)
        };
        let is_infinite = matches!(&last.kind, Kind::Name(name) if name == "inf")
            && !self.is_defined("inf", scope);
        let start = self.bound(first, scope)?;
        let end = (!is_infinite).then(|| self.bound(last, scope)).transpose()?;
        if let Some((start, end)) = start.whole().zip(end.as_ref().and_then(Exact::whole)) {
            let term_at = |i: i64| term_at(Bound::Value(Exact::from(i).into()));
            // An empty sum has the shape of its term, which may pick an entry that one end lacks.
            if start > end && fold == Fold::Sum {
                let term = term_at(start).or_else(|_| term_at(end))?;
                return Ok(term.map(|_| Exact::zero()));
            }
            return self.unrolled(fold, (start..=end).map(term_at), term);
        }
        let name = self.fresh_name(index);
        let index = Symbol::Real(name.clone());
        self.indices.borrow_mut().insert(index.clone());
        let size = end.as_ref().and_then(|end| self.as_size(end)).filter(Size::is_open);
        // Every open size has a first entry, so a sum from 2 is the whole sum less that term.
        let skips_first = fold == Fold::Sum && start.whole() == Some(2);
        let running = size
            .filter(|_| skips_first || start.whole() == Some(1))
            .map(|size| Running { name, size });
        let term = term_at(match running.clone() {
            Some(running) => Bound::Running(running),
            None => Bound::Value(Exact::from(index.clone()).into()),
        })?;
        self.budget.spend(term.whole().parts().len().saturating_mul(200 * term.cells.len()))?;
        if let Some(running) = running {
            let is_number = term.whole().symbols().contains(&index);
            if !is_number && !skips_first {
                return self.over_all(fold, &term, &running);
            }
            if running.picks_in(&term, &self.words) {
                if !is_number && let Ok(first) = term_at(Bound::Value(Exact::from(1).into())) {
                    // The guard says that the sum may have a value where its first term has none.
                    let guarded = |c: &Exact| c.clone().provided(running.size.value(), Signs::ANY);
                    return Ok(self.over_all(fold, &term, &running)?.minus(&first).map(guarded));
                }
                let reason = "an index over an open size both picks entries and is a number";
                return Ok(Tensor::beyond(term.shape, reason));
            }
        }
        Ok(match (fold, start.whole(), end) {
            (Fold::Sum, Some(start), None) => term.map(|c| c.series(&index, start)),
            (Fold::Sum, _, Some(end)) if self.is_whole(&start) && self.is_whole(&end) => {
                term.map(|c| c.partial_sum(&index, &start, &end))
            }
            (Fold::Sum, ..) => Tensor::beyond(
                term.shape,
                "the ends of a range must be made of whole numbers, indices and sizes, such as the \
                 `n` of `vector y : n`",
            ),
            _ => Tensor::beyond(term.shape, "only a sum has a closed form"),
        })
    }

    fn is_whole(&self, value: &Exact) -> bool {
        value.parts().into_iter().all(|part| {
            matches!(part.op(), Op::Add | Op::Mul)
                || part.whole().is_some()
                || part.symbol().is_some_and(|symbol| self.indices.borrow().contains(symbol))
                || self.as_size(part).is_some()
        })
    }

    fn bound(&self, expr: &Expr, scope: Scope<'_>) -> Result<Exact> {
        match self.scalar(expr, scope)? {
            value if value.number().is_some_and(|n| !n.is_integer()) => {
                wrong(expr.span, "expected a whole number")
            }
            value => Ok(value),
        }
    }

    fn unrolled(
        &self,
        fold: Fold,
        terms: impl Iterator<Item = Result<Tensor>>,
        at: &Expr,
    ) -> Result<Tensor> {
        if let Fold::Subsets(size) = fold {
            let terms: Vec<Exact> = terms.map(|term| Ok(term?.whole())).collect::<Result<_>>()?;
            self.budget
                .spend(terms.iter().map(|term| 4 * cost(term) * size.min(terms.len())).sum())?;
            return Ok(fold.apply(terms.into_iter()).into());
        }
        let mut total = None;
        for term in terms {
            total = Some(match total {
                Some(total) => self.operate(
                    total,
                    if fold == Fold::Sum { Operator::Add } else { Operator::Mul },
                    term?,
                    at,
                )?,
                None => term?,
            });
        }
        Ok(total.unwrap_or_else(|| fold.apply::<Exact>(std::iter::empty()).into()))
    }
}
