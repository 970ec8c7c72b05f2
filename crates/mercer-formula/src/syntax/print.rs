//! An expression as text, with only the brackets that its tree needs.

use std::fmt::{self, Display, Formatter};

use super::{Argument, Expr, Kind, Operator};

/// How tightly a form holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

fn binding(expr: &Expr) -> Binding {
    match &expr.kind {
        Kind::Operations(_, rest) => match rest.first() {
            Some((Operator::Mul | Operator::Div, _)) => Binding::Product,
            _ => Binding::Sum,
        },
        Kind::Neg(_) => Binding::Sign,
        Kind::Number(text) if text.starts_with('-') => Binding::Sign,
        Kind::Power(..) => Binding::Power,
        _ => Binding::Atom,
    }
}

/// `expr`, in brackets unless it binds at least as tightly as `least`.
fn operand(expr: &Expr, least: Binding) -> impl Display {
    fmt::from_fn(move |f| if binding(expr) >= least { expr.fmt(f) } else { write!(f, "({expr})") })
}

fn commas(items: &[impl Display]) -> impl Display {
    fmt::from_fn(move |f| {
        let separator = |position| if position == 0 { "" } else { ", " };
        items.iter().enumerate().try_for_each(|(i, item)| write!(f, "{}{item}", separator(i)))
    })
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Number(text) | Kind::Name(text) => f.write_str(text),
            Kind::Neg(a) => write!(f, "-{}", operand(a, Binding::Sign)),
            Kind::Transpose(a) => write!(f, "{}'", operand(a, Binding::Atom)),
            Kind::Operations(first, rest) => {
                operand(first, binding(self)).fmt(f)?;
                rest.iter().try_for_each(|(operator, next)| match operator {
                    Operator::Add => write!(f, " + {}", operand(next, Binding::Product)),
                    Operator::Sub => write!(f, " - {}", operand(next, Binding::Product)),
                    Operator::Mul => write!(f, " * {}", operand(next, Binding::Sign)),
                    Operator::Div => write!(f, " / {}", operand(next, Binding::Sign)),
                })
            }
            Kind::Power(base, exponent) => {
                write!(f, "{}^{}", operand(base, Binding::Atom), operand(exponent, Binding::Sign))
            }
            Kind::Call(name, arguments) => write!(f, "{name}({})", commas(arguments)),
            Kind::Index(base, at) => write!(f, "{}[{}]", operand(base, Binding::Atom), commas(at)),
            Kind::List(items) => write!(f, "[{}]", commas(items)),
            Kind::Range(first, last) => write!(f, "{first}..{last}"),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.key, &self.value.kind) {
            (Some(key), Kind::Range(..)) => write!(f, "{key} = {}", self.value),
            (Some(key), _) => write!(f, "{key}={}", self.value),
            (None, _) => self.value.fmt(f),
        }
    }
}
