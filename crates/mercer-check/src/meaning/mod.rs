//! The meaning of the expressions in a derivation.
//!
//! The same text is read in two ways. For a proof, open sizes and unknown functions stay symbolic.
//! For a witness, a [`Sizes::Instance`] makes them concrete, and everything is plain arithmetic.

mod calls;
mod gradient;
pub mod library;
mod linear;
pub(crate) mod pair;
mod running;
mod sums;
pub(crate) mod tensor;
pub(crate) mod words;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mercer_core::Scalar;
use mercer_formula::SourceError;
use mercer_formula::syntax::{Declared, Expr, Kind, Operator};
use mercer_symbolic::{Budget, Exact, Op, Stuck, Symbol};

use self::running::Running;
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

/// How to read the sizes of vectors and matrices.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sizes {
    /// As they are declared.
    Declared,
    /// The same, but with sums over open sizes turned into matrix products wherever they can be.
    Contracted,
    /// With the fixed ones open too. What holds in every size holds in those, and is often shorter.
    Widened,
    /// With a number for each open size, in the order in which they are met. The last one repeats.
    Instance(&'static [usize]),
}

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
            return Err(expr.span.error(message).into());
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
            Kind::Range(..) => {
                Err(expr.span.error("only `sum`, `prod` and `subsets` take a range").into())
            }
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
            value => Err(expr.span.error(format!("expected a vector, but this is {value}")).into()),
        }
    }

    fn vectors(&self, [a, b]: [&Expr; 2], scope: Scope<'_>) -> Result<[Tensor; 2]> {
        let (left, right) = (self.vector(a, scope)?, self.vector(b, scope)?);
        if left.shape != right.shape {
            return Err(b.span.error(format!("this is {right}, but the other is {left}")).into());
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
            return match name {
                "pi" => Ok(Exact::pi().into()),
                "e" => Err(expr
                    .span
                    .error("`e` is not declared; write `exp(1)` for Euler's number")
                    .into()),
                _ => Err(expr.span.error(format!("`{name}` is not declared")).into()),
            };
        };
        if let Some(value) = self.values.borrow().get(name) {
            return Ok(value.clone());
        }
        let value = match *definition {
            Definition::Size => self.open(name.into()).value().into(),
            Definition::Let([], body) => self.value(body, None)?,
            Definition::Unknown(Declared::Scalar(_)) => Exact::real(name).into(),
            Definition::Unknown(Declared::Vector(None)) => {
                self.unknown(name, [self.any_size(), ONE])?
            }
            Definition::Unknown(Declared::Vector(Some(size))) => {
                self.unknown(name, [self.size(size, None)?, ONE])?
            }
            Definition::Unknown(Declared::Matrix(rows, columns)) => {
                self.unknown(name, [self.size(rows, None)?, self.size(columns, None)?])?
            }
            Definition::Let(..) | Definition::Unknown(Declared::Function) => {
                return Err(expr
                    .span
                    .error(format!("`{name}` is a function and needs arguments"))
                    .into());
            }
        };
        if matches!(definition, Definition::Unknown(_)) {
            self.unknowns.borrow_mut().push((name, value.clone()));
        }
        self.values.borrow_mut().insert(name, value.clone());
        Ok(value)
    }

    fn unknown(&self, name: &str, shape: [Size; 2]) -> Result<Tensor> {
        self.budget.spend(shape[0].cells().saturating_mul(shape[1].cells()).saturating_mul(8))?;
        Ok(Tensor::unknown(name, shape))
    }

    fn any_size(&self) -> Size {
        match Size::any() {
            Size::Open(name) => self.open(name),
            fixed => fixed,
        }
    }

    /// The open size called `name`, or the number that the instance gives it.
    fn open(&self, name: Rc<str>) -> Size {
        let mut sizes = self.sizes.borrow_mut();
        let position = sizes.iter().position(|each| *each == name).unwrap_or_else(|| {
            sizes.push(name.clone());
            sizes.len() - 1
        });
        match self.mode {
            Sizes::Instance(numbers) => Size::Fixed(numbers[position.min(numbers.len() - 1)]),
            _ => Size::Open(name),
        }
    }

    /// The size whose value is `value`, if it is one.
    fn as_size(&self, value: &Exact) -> Option<Size> {
        match value.op() {
            Op::Symbol(Symbol::Real(name)) => {
                self.sizes.borrow().contains(name).then(|| Size::Open(name.clone()))
            }
            _ => usize::try_from(value.whole()?).ok().filter(|&n| n > 0).map(Size::Fixed),
        }
    }

    pub fn size(&self, expr: &Expr, scope: Scope<'_>) -> Result<Size> {
        let size = self.as_size(&self.scalar(expr, scope)?).map(|size| match size {
            Size::Fixed(n @ 2..) if self.mode == Sizes::Widened => self.open(n.to_string().into()),
            size => size,
        });
        Ok(size.ok_or_else(|| {
            expr.span.error("a size must be a whole number from 1 up, or a new name")
        })?)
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
                let verb = ["added to", "subtracted from", "multiplied onto", "divided into"]
                    [operator as usize];
                return Err(at
                    .span
                    .error(format!("this is {right}, which cannot be {verb} {left}"))
                    .into());
            }
        })
    }

    fn index(&self, expr: &Expr, base: &Tensor, at: &[Expr], scope: Scope<'_>) -> Result<Exact> {
        // From 1, or `None` for a place in an open size that is not a number.
        let position = |at: &Expr, size: &Size| -> Result<Option<usize>> {
            let index = self.scalar(at, scope)?;
            match index.whole() {
                Some(k @ 1..) if size.is_open() || k as usize <= size.cells() => {
                    Ok(Some(k as usize))
                }
                None if size.is_open() && index.number().is_none() => Ok(None),
                _ => Err(at
                    .span
                    .error(format!(
                        "the index must be a whole number from 1 to {size}, but is {index}"
                    ))
                    .into()),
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
            _ => Err(expr
                .span
                .error(format!("this is the wrong number of indices for {base}"))
                .into()),
        }
    }

    /// Scalars make a vector, and vectors make the rows of a matrix.
    fn list(&self, expr: &Expr, items: &[Expr], scope: Scope<'_>) -> Result<Tensor> {
        let mut list: Option<Tensor> = None;
        for item in items {
            let column = self.vector(item, scope)?;
            let row = column.transposed(&self.words);
            let list = list.get_or_insert_with(|| Tensor {
                shape: [Size::Fixed(items.len()), row.shape[1].clone()],
                cells: Vec::new(),
            });
            if row.shape[1] != list.shape[1] {
                return Err(item
                    .span
                    .error(format!("this is {column}, unlike the first item"))
                    .into());
            }
            list.cells.extend(row.cells);
        }
        Ok(list.ok_or_else(|| expr.span.error("a list needs at least one item"))?)
    }

    /// A name that no text can hold.
    fn fresh_name(&self, hint: &str) -> Rc<str> {
        self.fresh.update(|count| count + 1);
        let marks = self.fresh.get().to_string();
        let subscript = |digit: char| SUBSCRIPTS.get(digit.to_digit(10)? as usize);
        format!("{hint}{}", marks.chars().filter_map(subscript).collect::<String>()).into()
    }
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
