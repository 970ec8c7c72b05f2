//! Functions, and `let`s with parameters.

use mercer_core::{Pair, Scalar};
use mercer_formula::kernel_names;
use mercer_formula::syntax::{
    Argument, Declared, Expr, binary_function, function_names, unary_function,
};
use mercer_symbolic::Exact;
use num_traits::{One, Zero};

use super::pair::{ExactPair, folded};
use super::tensor::{ONE, Size, Tensor};
use super::{Bound, Definition, Local, Meaning, Result, Scope, Sizes, wrong};

/// The most parameters that a `let` may have.
const MAX_PARAMETERS: usize = 32;

/// The functions that derivations have and kernel formulas do not.
const OWN_FUNCTIONS: &str = "binomial, row, identity, inverse, det, trace, grad, kernel, features";

impl Meaning<'_> {
    pub(super) fn call(&self, call: &Expr, name: &str, scope: Scope<'_>) -> Result<Tensor> {
        let (_, arguments) = call.as_call().unwrap_or_default();
        match self.definitions.get(name) {
            Some(Definition::Let(parameters, body)) if !parameters.is_empty() => {
                let values = self.plain_arguments(arguments, scope)?;
                if values.len() != parameters.len() {
                    let form = format!("{name}({})", parameters.join(", "));
                    return wrong(call.span, format!("these arguments do not fit `{form}`"));
                }
                if values.len() > MAX_PARAMETERS {
                    let limit = format!("the limit of {MAX_PARAMETERS} parameters");
                    return wrong(call.span, format!("`{name}` passes {limit}"));
                }
                if (1..parameters.len()).any(|at| parameters[..at].contains(&parameters[at])) {
                    return wrong(call.span, format!("`{name}` has two parameters with one name"));
                }
                return self.with_parameters(parameters, values, body, None);
            }
            Some(Definition::Unknown(Declared::Function)) => {
                return Ok(self
                    .unknown_function(name, &self.plain_arguments(arguments, scope)?)
                    .into());
            }
            _ => {}
        }
        match name {
            "sum" | "prod" | "subsets" => self.fold(call, scope),
            "grad" => self.gradient(call, scope),
            "features" => self.features(call, scope),
            "identity" | "inverse" | "det" | "trace" | "row" => {
                self.linear_algebra(call, name, scope)
            }
            _ => self.scalar_function(call, name, scope).map(Tensor::from),
        }
    }

    fn scalar_function(&self, call: &Expr, name: &str, scope: Scope<'_>) -> Result<Exact> {
        if let Some(function) = unary_function(name) {
            return Ok(function.apply(self.scalar(call.arguments::<1>()?[0], scope)?));
        }
        if let Some(function) = binary_function(name) {
            let (_, arguments) = call.as_call().unwrap_or_default();
            let operands: Vec<&Expr> = match arguments {
                [_, _, _, ..] if matches!(name, "min" | "max") => {
                    arguments.iter().map(|a| &a.value).collect()
                }
                _ => call.arguments::<2>()?.into(),
            };
            let first = self.scalar(operands[0], scope)?;
            return operands[1..]
                .iter()
                .try_fold(first, |a, b| Ok(function.apply(a, self.scalar(b, scope)?)));
        }
        let square =
            |v: &Tensor| Ok::<_, super::Stop>(v.dot(v, &self.words, &self.budget)?.squares(""));
        Ok(match name {
            "dot" => {
                let arguments @ [left, right] = call.arguments()?;
                let [a, b] = self.vectors(arguments, scope)?;
                if left.to_string() == right.to_string() {
                    square(&a)?
                } else {
                    a.dot(&b, &self.words, &self.budget)?
                }
            }
            "norm" => square(&self.vector(call.arguments::<1>()?[0], scope)?)?.sqrt(),
            "sqdist" | "dist" => {
                let [a, b] = self.vectors(call.arguments()?, scope)?;
                let square = square(&a.minus(&b))?;
                if name == "dist" { square.sqrt() } else { square }
            }
            "l1dist" => {
                ExactPair::new(self.vectors(call.arguments()?, scope)?, &self.words, &self.budget)
                    .l1_dist()
            }
            "dim" => self.vector(call.arguments::<1>()?[0], scope)?.shape[0].value(),
            "factorial" => self.factorial(self.scalar(call.arguments::<1>()?[0], scope)?)?,
            "binomial" => {
                let [n, k] = call.arguments()?.map(|argument| self.scalar(argument, scope));
                let (n, k) = (n?, k?);
                if n.whole().zip(k.whole()).is_some_and(|(n, k)| n >= 0 && !(0..=n).contains(&k)) {
                    return Ok(Exact::zero());
                }
                self.factorial(n.clone())? / (self.factorial(k.clone())? * self.factorial(n - k)?)
            }
            "kernel" => self.kernel(call, scope)?,
            _ => {
                let hint = match self.is_defined(name, scope) {
                    true => "a product needs `*`".into(),
                    false if kernel_names().contains(&name) => {
                        "apply a kernel with `kernel(k, x, z)`".into()
                    }
                    false => format!("the functions are {}, {OWN_FUNCTIONS}", function_names()),
                };
                return wrong(call.span, format!("`{name}` is not a function; {hint}"));
            }
        })
    }

    fn factorial(&self, n: Exact) -> Result<Exact> {
        self.budget.spend(n.whole().map_or(0, |n| n.clamp(0, 3000) as usize))?;
        Ok(n.factorial())
    }

    fn plain_arguments(&self, arguments: &[Argument], scope: Scope<'_>) -> Result<Vec<Tensor>> {
        let value = |Argument { key, value }: &Argument| match key {
            Some(_) => wrong(value.span, "this argument must not have a name"),
            None => self.value(value, scope),
        };
        arguments.iter().map(value).collect()
    }

    fn with_parameters(
        &self,
        names: &[String],
        mut values: Vec<Tensor>,
        body: &Expr,
        outer: Scope<'_>,
    ) -> Result<Tensor> {
        let Some(((name, names), value)) = names.split_last().zip(values.pop()) else {
            return self.value(body, outer);
        };
        // Each parameter takes a frame of the stack, so it counts as a level.
        self.depth.update(|depth| depth + 1);
        let result = self.with_parameters(
            names,
            values,
            body,
            Some(&Local { name, value: Bound::Value(value), outer }),
        );
        self.depth.update(|depth| depth - 1);
        result
    }

    /// In an instance it is a + b·s + c·Σ tₖ² + d·s³, where t lists all that it is given and
    /// s = Σ k·tₖ. The search for a witness chooses the coefficients.
    fn unknown_function(&self, name: &str, arguments: &[Tensor]) -> Exact {
        let coefficients = Tensor::unknown(name, [Size::Fixed(4), ONE]);
        if let Some((&name, _)) = self.definitions.get_key_value(name)
            && self.unknowns.borrow().iter().all(|(each, _)| *each != name)
        {
            self.unknowns.borrow_mut().push((name, coefficients.clone()));
        }
        if matches!(self.mode, Sizes::Instance(_)) {
            let entries = || arguments.iter().flat_map(Tensor::coefficients).cloned();
            let s: Exact = (1..).zip(entries()).map(|(k, t)| Exact::from(k) * t).sum();
            let terms = [Exact::one(), s.clone(), entries().map(|t| t.powi(2)).sum(), s.powi(3)];
            return coefficients.coefficients().zip(terms).map(|(c, term)| c.clone() * term).sum();
        }
        let entries = |argument: &Tensor| match argument {
            _ if argument.is_fixed() => argument.coefficients().cloned().collect(),
            _ if argument.is_column() => {
                vec![folded(argument.coordinate(None, &self.words), None, &argument.shape[0])]
            }
            _ => vec![Exact::beyond("an unknown function is given a matrix of open size")],
        };
        let shapes: Vec<_> = arguments.iter().map(|argument| &argument.shape).collect();
        Exact::apply(&format!("{name}:{shapes:?}"), arguments.iter().flat_map(entries).collect())
    }
}
