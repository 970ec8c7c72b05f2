//! The meaning of the expressions in a derivation.
//!
//! The same text is read in two ways. For a proof, open sizes and unknown functions stay symbolic.
//! For a witness, a [`Sizes::Instance`] makes them concrete, and everything is plain arithmetic.

mod calls;
mod entries;
mod gradient;
mod library;
mod linear;
pub(crate) mod pair;
mod running;
mod sizes;
mod sums;
pub(crate) mod tensor;
pub(crate) mod words;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mercer_core::Scalar;
use mercer_formula::SourceError;
use mercer_formula::syntax::{Declared, Expr, Kind, Operator, Span};
use mercer_symbolic::{Budget, Exact, Stuck, Symbol};

use self::running::Running;
pub(crate) use self::sizes::Sizes;
use self::tensor::{ONE, Size, Tensor, cost};
use self::words::Words;

/// How deeply expressions may nest, counting those that `let` names stand for.
const MAX_DEPTH: usize = 300;

/// The digits that set a fresh name apart. No text can hold them.
const SUBSCRIPTS: [char; 10] = ['₀', '₁', '₂', '₃', '₄', '₅', '₆', '₇', '₈', '₉'];

pub(crate) type Result<T> = std::result::Result<T, Stop>;

/// Why an expression has no value.
pub(crate) enum Stop {
    /// The text is wrong.
    Error(SourceError),
    /// It is too large.
    Stuck(Stuck),
}

/// What a name at the top of the file stands for.
#[derive(Clone, Copy)]
pub(crate) enum Definition<'a> {
    Unknown(&'a Declared),
    Let(&'a [String], &'a Expr),
    Size,
}

pub(crate) type Definitions<'a> = HashMap<&'a str, Definition<'a>>;

pub(crate) struct Meaning<'a> {
    definitions: &'a Definitions<'a>,
    mode: Sizes,
    pub words: Words,
    pub budget: Budget,
    /// The open sizes met so far.
    pub sizes: RefCell<Vec<Rc<str>>>,
    /// The declared names met so far, with their values. A function has its coefficients.
    pub unknowns: RefCell<Vec<(&'a str, Tensor)>>,
    /// Whether a sum over an open size has been met.
    pub has_open_sums: Cell<bool>,
    /// Whether a vector of open size has been differentiated in a vector.
    pub has_open_jacobian: Cell<bool>,
    shared_size: OnceCell<Rc<str>>,
    values: RefCell<HashMap<&'a str, Tensor>>,
    /// The indices of sums, whose values are whole.
    indices: RefCell<HashSet<Symbol>>,
    depth: Cell<usize>,
    fresh: Cell<usize>,
}

/// A parameter or an index, with those that enclose it.
pub(crate) struct Local<'a> {
    name: &'a str,
    value: Bound,
    outer: Scope<'a>,
}

#[derive(Clone)]
enum Bound {
    Value(Tensor),
    /// An index that runs over all of an open size.
    Running(Running),
}

pub(crate) type Scope<'a> = Option<&'a Local<'a>>;

impl<'a> Meaning<'a> {
    pub fn new(definitions: &'a Definitions<'a>, mode: Sizes) -> Self {
        Self {
            definitions,
            mode,
            words: Words::default(),
            budget: Budget::new(800_000),
            sizes: RefCell::default(),
            unknowns: RefCell::default(),
            has_open_sums: Cell::new(false),
            has_open_jacobian: Cell::new(false),
            shared_size: OnceCell::new(),
            values: RefCell::default(),
            indices: RefCell::default(),
            depth: Cell::new(0),
            fresh: Cell::new(0),
        }
    }

    pub fn value(&self, expr: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        if self.depth.get() >= MAX_DEPTH {
            let message = format!(
                "this nests deeper than the limit of {MAX_DEPTH} levels; a `let` must not call itself"
            );
            return wrong(expr.span, message);
        }
        self.depth.update(|depth| depth + 1);
        let value = self.value_of_kind(expr, scope);
        self.depth.update(|depth| depth - 1);
        let value = value?;
        self.budget.spend(value.coefficients().map(cost).sum())?;
        Ok(value)
    }

    fn value_of_kind(&self, expr: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        match &expr.kind {
            Kind::Number(_) => Ok(pair::literal(expr)?.into()),
            Kind::Name(name) => self.name(expr, name, scope),
            Kind::Call(name, _) => self.call(expr, name, scope),
            Kind::Neg(a) => Ok(self.value(a, scope)?.map(|c| -c.clone())),
            Kind::Transpose(a) => Ok(self.value(a, scope)?.transposed(&self.words)),
            Kind::Operations(first, rest) => {
                rest.iter().try_fold(self.value(first, scope)?, |left, (operator, right)| {
                    self.operate(left, *operator, self.value(right, scope)?, right)
                })
            }
            Kind::Power(base, exponent) => {
                self.power(expr, self.value(base, scope)?, self.scalar(exponent, scope)?)
            }
            Kind::Index(base, at) => {
                self.index(expr, &self.value(base, scope)?, at, scope).map(Tensor::from)
            }
            Kind::List(items) => self.list(expr, items, scope),
            Kind::Range(..) => wrong(expr.span, "only `sum`, `prod` and `subsets` take a range"),
        }
    }

    fn scalar(&self, expr: &Expr, scope: Scope<'_>) -> Result<Exact> {
        let value = self.value(expr, scope)?;
        Ok(value
            .scalar()
            .ok_or_else(|| expr.span.error(format!("expected a scalar, but this is {value}")))?)
    }

    /// A column. A row is taken as one.
    fn vector(&self, expr: &Expr, scope: Scope<'_>) -> Result<Tensor> {
        match self.value(expr, scope)? {
            value if value.is_column() => Ok(value),
            value if value.shape[0] == ONE => Ok(value.transposed(&self.words)),
            value => wrong(expr.span, format!("expected a vector, but this is {value}")),
        }
    }

    fn vectors(&self, [a, b]: [&Expr; 2], scope: Scope<'_>) -> Result<[Tensor; 2]> {
        let (left, right) = (self.vector(a, scope)?, self.vector(b, scope)?);
        if left.shape != right.shape {
            return wrong(b.span, format!("this is {right}, but the other is {left}"));
        }
        Ok([left, right])
    }

    fn name(&self, expr: &Expr, name: &str, scope: Scope<'_>) -> Result<Tensor> {
        match local(scope, name) {
            Some(Bound::Value(value)) => return Ok(value.clone()),
            Some(Bound::Running(index)) => return Ok(Exact::real(&index.name).into()),
            None => {}
        }
        let Some((&name, definition)) = self.definitions.get_key_value(name) else {
            let hint = match name {
                "pi" => return Ok(Exact::pi().into()),
                "e" => "; write `exp(1)` for Euler's number",
                "T" => "; write `A'` for a transpose",
                "I" => "; write `identity(n)` for the identity",
                _ => "",
            };
            return wrong(expr.span, format!("`{name}` is not declared{hint}"));
        };
        if let Some(value) = self.values.borrow().get(name) {
            return Ok(value.clone());
        }
        let value = match *definition {
            Definition::Size => self.open(name.into()).value().into(),
            Definition::Let([], body) => self.value(body, None)?,
            Definition::Unknown(Declared::Scalar(_)) => Exact::real(name).into(),
            Definition::Unknown(Declared::Vector(None)) => {
                self.unknown(name, [self.shared_size(name), ONE])?
            }
            Definition::Unknown(Declared::Vector(Some(size))) => {
                self.unknown(name, [self.size(size, None)?, ONE])?
            }
            Definition::Unknown(Declared::Matrix(rows, columns)) => {
                self.unknown(name, [self.size(rows, None)?, self.size(columns, None)?])?
            }
            Definition::Let(..) | Definition::Unknown(Declared::Function) => {
                return wrong(expr.span, format!("`{name}` is a function and needs arguments"));
            }
        };
        if matches!(definition, Definition::Unknown(_)) {
            self.unknowns.borrow_mut().push((name, value.clone()));
        }
        self.values.borrow_mut().insert(name, value.clone());
        Ok(value)
    }

    /// Whether the text gives `name` a meaning, which then hides any that the language gives it.
    fn is_defined(&self, name: &str, scope: Scope<'_>) -> bool {
        self.definitions.contains_key(name) || local(scope, name).is_some()
    }

    fn unknown(&self, name: &str, shape: [Size; 2]) -> Result<Tensor> {
        self.budget.spend(shape[0].cells().saturating_mul(shape[1].cells()).saturating_mul(8))?;
        Ok(Tensor::unknown(name, shape))
    }

    fn operate(
        &self,
        left: Tensor,
        operator: Operator,
        right: Tensor,
        at: &Expr,
    ) -> Result<Tensor> {
        self.budget.spend(left.coefficients().map(cost).sum())?;
        Ok(match (operator, right.scalar()) {
            (Operator::Add, _) if left.shape == right.shape => left.plus(right),
            (Operator::Sub, _) if left.shape == right.shape => left.minus(&right),
            (Operator::Mul, Some(b)) => left.map(|a| a.clone() * b.clone()),
            (Operator::Div, Some(b)) => left.map(|a| a.clone() / b.clone()),
            (Operator::Mul, _) if let Some(a) = left.scalar() => {
                right.map(|b| a.clone() * b.clone())
            }
            (Operator::Mul, _) if left.shape[1] == right.shape[0] => {
                left.times(&right, &self.words, &self.budget)?
            }
            _ => {
                let verbs = ["added to", "subtracted from", "multiplied onto", "divided into"];
                let verb = verbs[operator as usize];
                let is_dot = operator == Operator::Mul && left.shape == right.shape;
                let hint = if is_dot { "; is a transpose `'` missing?" } else { "" };
                return wrong(
                    at.span,
                    format!("this is {right}, which cannot be {verb} {left}{hint}"),
                );
            }
        })
    }

    /// A name that no text can hold.
    fn fresh_name(&self, hint: &str) -> Rc<str> {
        self.fresh.update(|count| count + 1);
        let marks = self.fresh.get().to_string();
        let subscript = |digit: char| SUBSCRIPTS.get(digit.to_digit(10)? as usize);
        format!("{hint}{}", marks.chars().filter_map(subscript).collect::<String>()).into()
    }
}

/// The error for a text that is wrong at `span`.
pub(crate) fn wrong<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(span.error(message).into())
}

fn local<'a>(scope: Scope<'a>, name: &str) -> Option<&'a Bound> {
    std::iter::successors(scope, |local| local.outer)
        .find(|local| local.name == name)
        .map(|local| &local.value)
}

impl From<SourceError> for Stop {
    fn from(error: SourceError) -> Self {
        Self::Error(error)
    }
}

impl From<Stuck> for Stop {
    fn from(stuck: Stuck) -> Self {
        Self::Stuck(stuck)
    }
}
