//! Functions, folds and named kernels.

use std::cell::OnceCell;

use mercer_core::tape::Binary;
use mercer_core::{Fold, Pair, Scalar, Side};
use mercer_kernels::Kernel;

use super::value::{Number, Value, Vector};
use super::{Bindings, Scope};
use crate::error::Result;
use crate::named::{Missing, Named, kernel_names};
use crate::syntax::{Expr, FoldCall, Kind, binary_function, function_names, unary_function};

impl<S: Scalar, P: Pair<S>> Scope<'_, S, P> {
    pub(super) fn call(&self, call: &Expr, name: &str) -> Result<Number<S>> {
        if let Some(function) = unary_function(name) {
            let [a] = call.arguments()?;
            return Ok(self.number(a)?.unary(function));
        }
        if let Some(function) = binary_function(name) {
            let [a, b] = call.arguments()?;
            let (a, b) =
                (self.number(a)?, if name == "pow" { self.fixed(b)? } else { self.number(b)? });
            return Ok(a.binary(function, b));
        }
        if let Some(square) = self.squared_length(call)? {
            return Ok(Number::varying(square.sqrt()));
        }
        Ok(Number::varying(match name {
            "dot" => {
                let [a, b] = call.arguments()?;
                self.vector(a)?.dot(&self.vector(b)?, self.pair)
            }
            "sqdist" => self.difference(call).map(|v| v.dot(&v, self.pair))?,
            "l1dist" => self.difference(call)?.l1_norm(self.pair),
            "dim" => {
                self.vector(call.arguments::<1>()?[0]).map(|_| self.pair.sum(|_, _| S::one()))?
            }
            "normalize" => self.normalize(call)?,
            "length_scales" => self.length_scales(call)?,
            "factorial" => return self.factorial(call),
            "with" => return self.with(call),
            "sum" | "prod" | "subsets" => {
                self.fold(call.as_fold(|size| self.whole(size).map(|n| Some(n.into())))?)?
            }
            _ => return self.named_kernel(call, name),
        }))
    }

    /// The square of `expr`, if it is a call of `norm` or `dist`.
    pub(super) fn squared_length(&self, expr: &Expr) -> Result<Option<S>> {
        let vector = match &expr.kind {
            Kind::Call(name, _) if name == "norm" => self.vector(expr.arguments::<1>()?[0])?,
            Kind::Call(name, _) if name == "dist" => self.difference(expr)?,
            _ => return Ok(None),
        };
        Ok(Some(vector.dot(&vector, self.pair)))
    }

    /// Runs the library's own kernel, with this formula's scalars as its hyperparameters.
    pub(super) fn named_kernel(&self, call: &Expr, name: &str) -> Result<Number<S>> {
        let named = Named::find(call).ok_or_else(|| call.span.error(undefined(call, name)))?;
        let mut given = Vec::new();
        for (&(key, missing), argument) in named.parameters.iter().zip(named.arguments(call)?) {
            given.push(match (argument, missing) {
                (Some(value), _) => {
                    Scope { role: self.role.and(Some(key)), ..*self }.number(value)?
                }
                (None, Missing::Defaults(value)) => Number::near(S::constant(value), Some(value)),
                (None, _) => return Err(named.misused(call.span, &format!("`{key}` is missing"))),
            });
        }
        // An argument with no known value replaces a hyperparameter, so any stand-in will do.
        let values: Vec<f64> = given.iter().map(|number| number.value.unwrap_or(1.5)).collect();
        let unknown = |position: usize| given[position].value.is_none();
        let not_constant = |position: usize| {
            named
                .misused(call.span, &format!("`{}` must be a number", named.parameters[position].0))
        };
        let kernel = (named.build)(&values).map_err(|error| match error {
            mercer_core::Error::Parameter { name, .. }
                if let Some(position) = named.position(name).filter(|&p| unknown(p)) =>
            {
                not_constant(position)
            }
            _ => call.span.error(error.to_string()),
        })?;
        let tape = kernel.as_tape();
        let positions: Vec<_> = tape.params().iter().map(|p| named.position(&p.name)).collect();
        if let Some(fixed) = (0..given.len()).find(|&p| unknown(p) && !positions.contains(&Some(p)))
        {
            return Err(not_constant(fixed));
        }
        let params = positions.iter().zip(tape.params()).map(|(position, param)| {
            position.map_or_else(|| S::constant(param.value), |p| given[p].scalar.clone())
        });
        self.spend(call, 4 * tape.steps().len())?;
        self.shared.properties.update(|known| known.union(kernel.properties()));
        Ok(Number::varying(tape.replay_with(&params.collect::<Vec<_>>(), self.pair)))
    }

    fn difference(&self, call: &Expr) -> Result<Vector<S>> {
        let [a, b] = call.arguments()?;
        Ok(self.vector(a)?.plus(self.vector(b)?.negated()))
    }

    fn normalize(&self, call: &Expr) -> Result<S> {
        let [kernel] = call.arguments()?;
        let on = |points| {
            Scope { pair: &self.pair.with_points(points), ..*self }.number(kernel).map(|k| k.scalar)
        };
        Ok(on([Side::X, Side::Z])?.div_or_zero(on([Side::X; 2])?.sqrt() * on([Side::Z; 2])?.sqrt()))
    }

    fn length_scales(&self, call: &Expr) -> Result<S> {
        let [kernel, list] = call.arguments()?;
        let Kind::List(items) = &list.kind else {
            return Err(list.span.error("expected a length for each feature, such as `[1, 2.5]`"));
        };
        let length = |item: &Expr| {
            let length =
                Scope { role: self.role.and(Some("length_scale")), ..*self }.number(item)?;
            let checked =
                length.value.map(|value| mercer_kernels::Linear.with_length_scales([value]));
            checked.transpose().map_err(|error| item.span.error(error.to_string()))?;
            Ok(length.scalar)
        };
        let lengths = items.iter().map(length).collect::<Result<Vec<_>>>()?;
        Ok(Scope { pair: &self.pair.with_lengths(&lengths), ..*self }.number(kernel)?.scalar)
    }

    fn factorial(&self, call: &Expr) -> Result<Number<S>> {
        let [argument] = call.arguments()?;
        let n @ 0..=170 = self.whole(argument)? else {
            return Err(argument.span.error("expected a whole number from 0 to 170"));
        };
        self.spend(call, n as usize)?;
        Ok((2..=n)
            .fold(Number::whole(1), |product, k| product.binary(Binary::Mul, Number::whole(k))))
    }

    /// `with(t = value, …, body)`.
    fn with(&self, call: &Expr) -> Result<Number<S>> {
        let misused = || call.span.error("write this as `with(name=value, …, formula)`");
        let (_, arguments) = call.as_call().unwrap_or_default();
        let (body, definitions) =
            arguments.split_last().filter(|(body, _)| body.key.is_none()).ok_or_else(misused)?;
        let mut bindings = Bindings { values: Default::default(), outer: self.bindings };
        for definition in definitions {
            let value = Scope { bindings: Some(&bindings), ..*self }.number(&definition.value)?;
            // The value may be a hyperparameter, so it must not pass for a fixed whole number.
            let value = Value::Number(Number {
                whole: value.whole.filter(|_| self.role.is_none()),
                ..value
            });
            bindings.values.insert(definition.key.as_deref().ok_or_else(misused)?, value);
        }
        Scope { bindings: Some(&bindings), ..*self }.number(&body.value)
    }

    /// Over the coordinates for `1..dim(x)`, and otherwise unrolled.
    fn fold(&self, call: FoldCall<'_>) -> Result<S> {
        let FoldCall { fold, index, range: [first, last], term } = call;
        let term_at = |at| self.bound(index, at, |scope| scope.number(term)).map(|n| n.scalar);
        let start = self.whole(first)?;
        if !matches!(&last.kind, Kind::Call(name, _) if name == "dim") {
            let misplaced = || last.span.error("expected a whole number, or `dim(x)` on its own");
            let end = self.fixed(last)?.whole.ok_or_else(misplaced)?;
            let terms = (start..=end).map(|i| term_at(Value::Number(Number::whole(i))));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            if let Fold::Subsets(size) = fold {
                self.spend(term, size.saturating_mul(terms.len()))?;
            }
            return Ok(fold.apply(terms.into_iter()));
        }
        self.vector(last.arguments::<1>()?[0])?;
        if start != 1 {
            return Err(first.span.error("a range that ends at the dimension must start at 1"));
        }
        let fault = OnceCell::new();
        let value = self.pair.fold(fold, &|x, z| {
            term_at(Value::Coordinate(x, z)).unwrap_or_else(|error| {
                fault.get_or_init(|| error);
                S::zero()
            })
        });
        fault.into_inner().map_or(Ok(value), Err)
    }
}

fn undefined(call: &Expr, name: &str) -> String {
    let kernels = kernel_names().join(", ");
    let hint = match (name, &call.kind) {
        (_, Kind::Call(..)) => {
            format!("the kernels are {kernels}; the functions are {}", function_names())
        }
        ("e", _) => "write `exp(…)` for a power of Euler's number".into(),
        _ => format!("a kernel is a formula in `x`, `z` and numbers, and may name {kernels}"),
    };
    format!("`{name}` is not defined: {hint}")
}
