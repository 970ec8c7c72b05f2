//! `kernel(…)` and `features(…)`: the library's own code, run on the exact scalar.

use mercer_core::{Pair, Points};
use mercer_features::FeatureMap;
use mercer_formula::syntax::{Expr, Kind};
use mercer_formula::{Formula, evaluate};
use mercer_symbolic::{Exact, Stuck, Symbol};

use super::pair::{ExactLeaves, ExactPair};
use super::tensor::{ONE, Size, Tensor};
use super::{Definition, Meaning, Result, Scope, local};
use crate::maps::{exact_features, library_map};

impl<'a> Meaning<'a> {
    pub(super) fn kernel(&self, call: &Expr, scope: Scope<'_>) -> Result<Exact> {
        let [formula, x, z] = call.arguments()?;
        let points = self.vectors([x, z], scope)?;
        // The work inside a formula is not counted as it goes, so it is counted from the result.
        let value = if points[0].is_fixed() {
            let [x, z] = points.map(|point| point.coefficients().cloned().collect::<Vec<_>>());
            let value = Points::evaluate(&x, &z, |pair| self.formula(formula, pair, scope));
            value.map_err(|error| formula.span.error(error.to_string()))??
        } else {
            self.formula(formula, &ExactPair::new(points, &self.words, &self.budget), scope)?
        };
        self.budget.spend(100 + value.parts().len())?;
        Ok(value)
    }

    pub(super) fn features(&self, call: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        let [formula, point] = call.arguments()?;
        let point = self.vector(point, scope)?;
        let kernel = self.formula(
            formula,
            &ExactPair::unknown(&point.shape[0], &self.words, &self.budget),
            scope,
        )?;
        if !point.is_fixed() {
            let size = Size::Open(format!("the number of features of {formula}").into());
            return Ok(Tensor::beyond([size, ONE], "`features` needs a vector of fixed length"));
        }
        let x: Vec<Exact> = point.coefficients().cloned().collect();
        let outer = self.outer_scalars(formula, scope);
        let parsed = Formula::parse(&self.spelled_out(formula, scope).0.to_string());
        let parsed = parsed.ok().filter(|_| outer.is_empty());
        if let Some(map) = parsed.and_then(|formula| library_map(formula.expr())) {
            let dimension = map.dimension(x.len()).unwrap_or(usize::MAX);
            self.budget.spend(dimension.saturating_mul(10))?;
            let features = map.eval(&x).map_err(|error| formula.span.error(error.to_string()))?;
            return Ok(Tensor::column(if features.is_empty() { vec![0.into()] } else { features }));
        }
        // Scalars of the derivation may be made of its own `x`, which is not the formula's.
        if outer.iter().any(|value| !value.symbols().is_empty()) {
            return Err(Stuck(format!(
                "`features` needs numbers for the parameters of `{formula}`"
            ))
            .into());
        }
        let features = exact_features(&kernel, &self.budget)?
            .ok_or_else(|| Stuck(format!("no finite map of `{formula}` is known")))?;
        let at_point = |feature: &Exact| {
            feature.substitute(|symbol| {
                if let Symbol::Entry(_, k) = symbol { x.get(k - 1).cloned() } else { None }
            })
        };
        Ok(Tensor::column(features.iter().map(at_point).collect()))
    }

    /// Runs a kernel formula, which may use the scalars of the derivation.
    fn formula(&self, formula: &Expr, pair: &impl Pair<Exact>, scope: Scope<'_>) -> Result<Exact> {
        let (formula, scope) = self.spelled_out(formula, scope);
        Ok(evaluate(formula, pair, &ExactLeaves(|name: &str| self.outer_scalar(name, scope)))?.0)
    }

    /// The body of the `let`, if that is what `formula` names.
    fn spelled_out<'e, 's>(&self, formula: &'e Expr, scope: Scope<'s>) -> (&'e Expr, Scope<'s>)
    where
        'a: 'e,
    {
        match formula.as_call() {
            Some((name, []))
                if local(scope, name).is_none()
                    && let Some(Definition::Let([], body)) = self.definitions.get(name) =>
            {
                (body, None)
            }
            _ => (formula, scope),
        }
    }

    fn outer_scalar(&self, name: &str, scope: Scope<'_>) -> Option<Exact> {
        let is_outer = !["x", "z"].contains(&name) && self.is_defined(name, scope);
        self.scalar(&Kind::Name(is_outer.then(|| name.into())?).into(), scope).ok()
    }

    /// The scalars of the derivation that `formula` uses.
    fn outer_scalars(&self, formula: &Expr, scope: Scope<'_>) -> Vec<Exact> {
        let ((formula, scope), mut found) = (self.spelled_out(formula, scope), Vec::new());
        formula.clone().walk(&mut |part| {
            if let Kind::Name(name) = &part.kind {
                found.extend(self.outer_scalar(name, scope));
            }
        });
        found
    }
}
