//! The meaning of a kernel formula: its tree, run on any [`Scalar`].

mod calls;
mod value;

use std::cell::Cell;

use mercer_core::tape::{Binary, Unary};
use mercer_core::{Pair, Scalar, Side};
use mercer_kernels::Properties;

use self::value::{FROM_VECTORS, Number, Value, Vector};
use crate::error::Result;
use crate::syntax::{Expr, Kind, Operator};

/// How many operations a formula may unroll to.
const MAX_OPERATIONS: usize = 500_000;

/// Supplies the scalars at the leaves of a formula.
pub trait Leaves<S> {
    /// The scalar for the literal `expr`, whose nearest float is `value`. `role` names the
    /// hyperparameter that it is, and is `None` where it must stay fixed, as in an exponent.
    fn literal(&self, expr: &Expr, value: f64, role: Option<&str>) -> Result<S>;

    /// The scalar for a name that the language does not define, with its value if that is known.
    fn name(&self, _name: &str) -> Option<(S, Option<f64>)> {
        None
    }
}

/// The value of the kernel formula `expr` on `pair`, and the properties of the kernels it names.
pub fn evaluate<S: Scalar>(
    expr: &Expr,
    pair: &impl Pair<S>,
    leaves: &dyn Leaves<S>,
) -> Result<(S, Properties)> {
    let shared = Shared { leaves, properties: Cell::default(), operations: Cell::new(0) };
    let scope = Scope { shared: &shared, pair, bindings: None, role: Some("coefficient") };
    Ok((scope.number(expr)?.scalar, shared.properties.get()))
}

struct Shared<'a, S> {
    leaves: &'a dyn Leaves<S>,
    properties: Cell<Properties>,
    operations: Cell<usize>,
}

/// Names bound by `with` and by folds, with those of the enclosing scope behind them.
struct Bindings<'a, S> {
    values: std::collections::HashMap<&'a str, Value<S>>,
    outer: Option<&'a Self>,
}

struct Scope<'a, S, P> {
    shared: &'a Shared<'a, S>,
    pair: &'a P,
    bindings: Option<&'a Bindings<'a, S>>,
    /// What a literal here is a hyperparameter for.
    role: Option<&'a str>,
}

impl<S: Scalar, P: Pair<S>> Scope<'_, S, P> {
    fn value(&self, expr: &Expr) -> Result<Value<S>> {
        self.spend(expr, 1)?;
        match &expr.kind {
            Kind::Number(text) => self.literal(expr, text).map(Value::Number),
            Kind::Name(name) => self.name(expr, name),
            Kind::Call(name, _) => self.call(expr, name).map(Value::Number),
            Kind::Neg(a) => Ok(match self.value(a)? {
                Value::Vector(vector) => Value::Vector(vector.negated()),
                other => Value::Number(other.number(a.span)?.unary(Unary::Neg)),
            }),
            Kind::Transpose(a) => Ok(match self.value(a)? {
                Value::Vector(vector) => Value::Transposed(vector),
                Value::Transposed(vector) => Value::Vector(vector),
                other => other,
            }),
            Kind::Operations(first, rest) => {
                rest.iter().try_fold(self.value(first)?, |left, (operator, right)| {
                    self.operate(left, *operator, right)
                })
            }
            Kind::Power(base, exponent) => self.power(base, exponent).map(Value::Number),
            Kind::Index(base, at) => self.index(expr, base, at).map(Value::Number),
            Kind::List(_) => Err(expr.span.error("in a kernel, only `length_scales` takes a list")),
            Kind::Range(..) => {
                Err(expr.span.error("only `sum`, `prod` and `subsets` take a range"))
            }
        }
    }

    fn number(&self, expr: &Expr) -> Result<Number<S>> {
        self.value(expr)?.number(expr.span)
    }

    fn vector(&self, expr: &Expr) -> Result<Vector<S>> {
        match self.value(expr)? {
            Value::Vector(vector) => Ok(vector),
            _ => Err(expr.span.error("expected a vector, such as `x`, `z` or `x - z`")),
        }
    }

    /// A number whose literals are no hyperparameters.
    fn fixed(&self, expr: &Expr) -> Result<Number<S>> {
        Scope { role: None, ..*self }.number(expr)
    }

    fn whole(&self, expr: &Expr) -> Result<i32> {
        self.fixed(expr)?.whole.ok_or_else(|| expr.span.error("expected a whole number"))
    }

    fn literal(&self, expr: &Expr, text: &str) -> Result<Number<S>> {
        let value: f64 = text.parse().unwrap_or(f64::NAN);
        let digits = text.split(['e', 'E']).next().unwrap_or(text);
        if !value.is_finite() || (value == 0.0 && digits.contains(|c| matches!(c, '1'..='9'))) {
            return Err(expr.span.error("this number is outside the range of 64-bit floats"));
        }
        let whole = match text.split_once('.') {
            Some((units, fraction)) if fraction.bytes().all(|digit| digit == b'0') => units,
            _ => text,
        };
        let scalar = self.shared.leaves.literal(expr, value, self.role)?;
        Ok(Number { scalar, value: Some(value), whole: whole.parse().ok() })
    }

    fn name(&self, expr: &Expr, name: &str) -> Result<Value<S>> {
        let mut scopes = std::iter::successors(self.bindings, |bindings| bindings.outer);
        if let Some(value) = scopes.find_map(|bindings| bindings.values.get(name)) {
            return Ok(value.clone());
        }
        Ok(match (name, self.shared.leaves.name(name)) {
            ("x", _) => Value::Vector(Vector::point(Side::X)),
            ("z", _) => Value::Vector(Vector::point(Side::Z)),
            (_, Some((scalar, value))) => {
                let whole = value.filter(|&v| f64::from(v as i32) == v).map(|v| v as i32);
                Value::Number(Number { scalar, value, whole })
            }
            ("pi", _) => Value::Number(Number::near(S::pi(), Some(std::f64::consts::PI))),
            _ => Value::Number(self.named_kernel(expr, name)?),
        })
    }

    fn operate(&self, left: Value<S>, operator: Operator, right: &Expr) -> Result<Value<S>> {
        use Binary::{Add, Div, Mul, Sub};
        let operation = [Add, Sub, Mul, Div][operator as usize];
        Ok(match (left, operation, self.value(right)?) {
            (Value::Number(a), _, Value::Number(b)) => Value::Number(a.binary(operation, b)),
            (Value::Vector(a), Add, Value::Vector(b)) => Value::Vector(a.plus(b)),
            (Value::Vector(a), Sub, Value::Vector(b)) => Value::Vector(a.plus(b.negated())),
            (Value::Vector(v), Mul | Div, Value::Number(c))
            | (Value::Number(c), Mul, Value::Vector(v)) => Value::Vector(v.scaled(operation, &c)),
            (Value::Transposed(v), Mul | Div, Value::Number(c))
            | (Value::Number(c), Mul, Value::Transposed(v)) => {
                Value::Transposed(v.scaled(operation, &c))
            }
            (Value::Transposed(a), Mul, Value::Vector(b)) => {
                Value::Number(Number::varying(a.dot(&b, self.pair)))
            }
            _ => {
                let message = format!("these shapes do not go together; {FROM_VECTORS}");
                return Err(right.span.error(message));
            }
        })
    }

    fn power(&self, base: &Expr, exponent: &Expr) -> Result<Number<S>> {
        let power = self.fixed(exponent)?;
        // An even power of a length needs no square root, which would cost time and digits.
        if let Some(n) = power.whole.filter(|n| n % 2 == 0)
            && let Some(square) = self.squared_length(base)?
        {
            return Ok(Number::varying(if n == 2 { square } else { square.powi(n / 2) }));
        }
        let base = self.number(base)?;
        Ok(match (power.whole, &exponent.kind) {
            (Some(n), _) => base.powi(n),
            (_, Kind::Number(text)) if text == "0.5" => base.unary(Unary::Sqrt),
            _ => base.binary(Binary::Powf, power),
        })
    }

    fn index(&self, expr: &Expr, base: &Expr, at: &[Expr]) -> Result<Number<S>> {
        let [at] = at else { return Err(expr.span.error("a vector takes one index")) };
        let vector = self.vector(base)?;
        let (x, z) = match (Scope { role: None, ..*self }).value(at)? {
            Value::Coordinate(x, z) => (x, z),
            Value::Number(Number { whole: Some(k @ 1..), .. }) => {
                self.pair.coordinate(k as usize - 1)
            }
            _ => return Err(at.span.error("expected a whole number; coordinates count from 1")),
        };
        Ok(Number::varying(vector.at(x, z)))
    }

    /// Runs `body` with `name` standing for `value`.
    fn bound<T>(&self, name: &str, value: Value<S>, body: impl FnOnce(&Scope<'_, S, P>) -> T) -> T {
        let bindings = Bindings { values: [(name, value)].into(), outer: self.bindings };
        body(&Scope { bindings: Some(&bindings), ..*self })
    }

    fn spend(&self, expr: &Expr, operations: usize) -> Result<()> {
        self.shared.operations.update(|spent| spent.saturating_add(operations));
        if self.shared.operations.get() > MAX_OPERATIONS {
            let message = format!("the formula passes the limit of {MAX_OPERATIONS} operations");
            return Err(expr.span.error(message));
        }
        Ok(())
    }
}
