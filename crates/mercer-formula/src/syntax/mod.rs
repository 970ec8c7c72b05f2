//! The tree of an expression or a derivation: text in, text out, and no meaning yet.

mod derivation;
mod functions;
mod lex;
mod parse;
mod print;

pub use derivation::{Chain, Declared, Derivation, Link, Relation, Statement};
pub use functions::{binary_function, function_names, unary_function};
pub(crate) use functions::{binary_name, unary_name};

use mercer_core::Fold;

use crate::SourceError;

/// How deeply brackets, calls, signs and powers may nest.
pub(crate) const MAX_DEPTH: usize = 64;

/// A range of bytes in the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last.
    pub end: usize,
}

/// An expression. It prints as text that parses back to the same tree.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is.
    pub kind: Kind,
    /// Where it stands.
    pub span: Span,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug)]
pub enum Kind {
    /// A decimal literal, as written, since it is exact.
    Number(String),
    /// `name`.
    Name(String),
    /// `-a`.
    Neg(Box<Expr>),
    /// `a'`.
    Transpose(Box<Expr>),
    /// `a + b - c` or `a * b / c`, from left to right. It is flat so that long sums are not deep.
    Operations(Box<Expr>, Vec<(Operator, Expr)>),
    /// `a^b`.
    Power(Box<Expr>, Box<Expr>),
    /// `name(a, key=b)`.
    Call(String, Vec<Argument>),
    /// `a[i]` or `a[i, j]`.
    Index(Box<Expr>, Vec<Expr>),
    /// `[a, b]`.
    List(Vec<Expr>),
    /// `a..b`, which stands only after a key, as in `sum(i = a..b, …)`.
    Range(Box<Expr>, Box<Expr>),
}

/// The four operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "arithmetic")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
}

/// `value` or `key=value` in a call.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The name before the `=`.
    pub key: Option<String>,
    /// The value.
    pub value: Expr,
}

/// The parts of `sum(index = first..last, term)`, or of such a `prod` or `subsets`.
#[derive(Clone, Copy, Debug)]
pub struct FoldCall<'a> {
    /// How the terms combine.
    pub fold: Fold,
    /// The name that runs over the range.
    pub index: &'a str,
    /// The first and the last value of the index.
    pub range: [&'a Expr; 2],
    /// What is combined.
    pub term: &'a Expr,
}

impl Expr {
    /// Reads one expression.
    pub fn parse(text: &str) -> Result<Self, SourceError> {
        parse::whole(text, parse::Parser::expression)
    }

    /// The name or the call that this is, a bare name having no arguments.
    pub fn as_call(&self) -> Option<(&str, &[Argument])> {
        match &self.kind {
            Kind::Name(name) => Some((name, &[])),
            Kind::Call(name, arguments) => Some((name, arguments)),
            _ => None,
        }
    }

    /// The arguments of a call that takes exactly `N`, none with a key.
    pub fn arguments<const N: usize>(&self) -> Result<[&Self; N], SourceError> {
        let (name, arguments) = self.as_call().unwrap_or_default();
        if let Some(Argument { key: Some(key), value }) = arguments.iter().find(|a| a.key.is_some())
        {
            return Err(value.span.error(format!("`{name}` has no argument called `{key}`")));
        }
        let values: Vec<_> = arguments.iter().map(|argument| &argument.value).collect();
        values.try_into().map_err(|_| {
            let (plural, given) = (if N == 1 { "" } else { "s" }, arguments.len());
            self.span.error(format!("`{name}` takes {N} argument{plural}, but has {given}"))
        })
    }

    /// Reads a call of `sum`, `prod` or `subsets`. `whole` gives the value of an expression, if
    /// that is a whole number.
    pub fn as_fold<E: From<SourceError>>(
        &self,
        whole: impl FnOnce(&Self) -> Result<Option<i64>, E>,
    ) -> Result<FoldCall<'_>, E> {
        let (name, _) = self.as_call().unwrap_or_default();
        if name != "subsets" {
            let (index, range, [term]) = self.ranged()?;
            let fold = if name == "sum" { Fold::Sum } else { Fold::Product };
            return Ok(FoldCall { fold, index, range, term });
        }
        let (index, range, [size, term]) = self.ranged()?;
        let count = whole(size)?.and_then(|count| u16::try_from(count).ok());
        let count = count.ok_or_else(|| size.span.error("expected a size from 0 to 65535"))?;
        Ok(FoldCall { fold: Fold::Subsets(count.into()), index, range, term })
    }

    /// For `sum(i = a..b, …)` and its like: the index, `[a, b]` and the `N` other arguments.
    fn ranged<const N: usize>(&self) -> Result<(&str, [&Self; 2], [&Self; N]), SourceError> {
        let (name, arguments) = self.as_call().unwrap_or_default();
        if let [Argument { key: Some(index), value }, rest @ ..] = arguments
            && let Kind::Range(first, last) = &value.kind
            && rest.iter().all(|argument| argument.key.is_none())
            && let Ok(rest) = rest.iter().map(|a| &a.value).collect::<Vec<_>>().try_into()
        {
            return Ok((index, [first, last], rest));
        }
        let size = if N > 1 { "size, " } else { "" };
        Err(self.span.error(format!("write this as `{name}(i = first..last, {size}term)`")))
    }

    /// Calls `visit` on this expression and then on everything in it, in the order of the text.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        let children: Vec<&mut Self> = match &mut self.kind {
            Kind::Number(_) | Kind::Name(_) => Vec::new(),
            Kind::Neg(a) | Kind::Transpose(a) => vec![a],
            Kind::Power(a, b) | Kind::Range(a, b) => vec![a, b],
            Kind::Operations(first, rest) => {
                [&mut **first].into_iter().chain(rest.iter_mut().map(|(_, e)| e)).collect()
            }
            Kind::Call(_, arguments) => arguments.iter_mut().map(|a| &mut a.value).collect(),
            Kind::Index(base, at) => [&mut **base].into_iter().chain(at).collect(),
            Kind::List(items) => items.iter_mut().collect(),
        };
        children.into_iter().for_each(|child| child.walk(visit));
    }
}

impl From<Kind> for Expr {
    /// An expression that stands in no text.
    fn from(kind: Kind) -> Self {
        Self { kind, span: Span::default() }
    }
}

impl From<f64> for Kind {
    /// The shortest literal that reads back the same.
    fn from(value: f64) -> Self {
        Self::Number(mercer_kernels::number(value))
    }
}
