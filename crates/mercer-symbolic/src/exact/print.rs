//! An expression in the notation of the formula language.

use std::fmt::{self, Write};

use mercer_core::Fold;

use crate::rational::{self, ratio};
use crate::{Exact, Op, Symbol};

/// How tightly a form holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

struct Printer {
    text: String,
    /// How many more parts may be written. Shared parts can make the whole text exponential.
    room: usize,
    depth: usize,
}

impl Exact {
    /// The expression in full, if that takes at most about `parts` operations.
    pub fn text(&self, parts: usize) -> Option<String> {
        let mut printer = Printer { text: String::new(), room: parts, depth: 0 };
        printer.write(self, Binding::Sum).ok().map(|()| printer.text)
    }
}

impl Printer {
    fn write(&mut self, value: &Exact, least: Binding) -> fmt::Result {
        self.room = self.room.checked_sub(1).filter(|_| self.depth < 200).ok_or(fmt::Error)?;
        self.depth += 1;
        let start = self.text.len();
        let binding = self.bare(value, least)?;
        if binding < least || (least > Binding::Product && self.text[start..].starts_with('-')) {
            self.text.insert(start, '(');
            self.text.push(')');
        }
        self.depth -= 1;
        Ok(())
    }

    fn bare(&mut self, value: &Exact, least: Binding) -> Result<Binding, fmt::Error> {
        let operands = value.operands();
        match (value.op(), operands) {
            (Op::Number(number), _) => {
                let text = rational::text(number);
                self.text += &text;
                return Ok(if text.contains('/') { Binding::Product } else { Binding::Atom });
            }
            (Op::Pi, _) => self.text += "pi",
            (Op::Symbol(symbol), _) => write!(self.text, "{symbol}")?,
            (Op::Squares(label), _) if !label.is_empty() => self.text += label,
            (Op::Squares(_) | Op::Guard(_), [inner, ..]) => self.write(inner, least)?,
            (Op::Add, _) => return self.sum(operands).map(|()| Binding::Sum),
            (Op::Mul, [sign, a]) if sign.whole() == Some(-1) => {
                let start = self.text.len();
                let written = self.write(a, Binding::Product);
                match self.text[start..].starts_with('-') {
                    true => self.text.replace_range(start..=start, ""),
                    false => self.text.insert(start, '-'),
                }
                return written.map(|()| Binding::Product);
            }
            (Op::Mul | Op::Div, [a, b]) => {
                let is_product = *value.op() == Op::Mul;
                self.write(a, Binding::Product)?;
                self.text += if is_product { "*" } else { "/" };
                self.write(b, if is_product { Binding::Product } else { Binding::Power })?;
                return Ok(Binding::Product);
            }
            (Op::Power(n), _) if *n == ratio(1, 2) => self.call("sqrt", operands)?,
            (Op::Power(n), [base]) => return self.power(base, &n.clone().into()),
            (Op::Pow, [base, exponent]) => return self.power(base, exponent),
            (Op::Fold(Some(Fold::Sum)), [term, size]) if term.whole() == Some(1) => {
                self.write(size, least)?;
            }
            (Op::Fold(fold), [term, size]) => {
                match fold {
                    Some(Fold::Sum) => write!(self.text, "sum(k = 1..{size}, "),
                    Some(Fold::Product) => write!(self.text, "prod(k = 1..{size}, "),
                    Some(Fold::Subsets(m)) => write!(self.text, "subsets(k = 1..{size}, {m}, "),
                    None => write!(self.text, "vector(k = 1..{size}, "),
                }?;
                self.write(term, Binding::Sum)?;
                self.text += ")";
            }
            (Op::Apply(name, partials), _) => {
                partials.iter().try_for_each(|at| write!(self.text, "∂{}", at + 1))?;
                self.call(name.split(':').next().unwrap_or(name), operands)?;
            }
            (Op::Beyond(_), _) => self.text += "?",
            (Op::Ln, _) => self.call("log", operands)?,
            (Op::DivOrZero, _) => self.call("div_or_zero", operands)?,
            (op, _) => self.call(&format!("{op:?}").to_lowercase(), operands)?,
        }
        Ok(Binding::Atom)
    }

    fn sum(&mut self, terms: &[Exact]) -> fmt::Result {
        for (position, term) in terms.iter().enumerate() {
            let start = self.text.len();
            let written = self.write(term, Binding::Sum);
            match self.text[start..].starts_with('-') {
                _ if position == 0 => {}
                true => self.text.replace_range(start..=start, " - "),
                false => self.text.insert_str(start, " + "),
            }
            written?;
        }
        Ok(())
    }

    fn power(&mut self, base: &Exact, exponent: &Exact) -> Result<Binding, fmt::Error> {
        self.write(base, Binding::Atom)?;
        self.text += "^";
        self.write(exponent, Binding::Atom).map(|()| Binding::Power)
    }

    fn call(&mut self, name: &str, arguments: &[Exact]) -> fmt::Result {
        write!(self.text, "{name}(")?;
        for (position, argument) in arguments.iter().enumerate() {
            self.text += if position == 0 { "" } else { ", " };
            self.write(argument, Binding::Sum)?;
        }
        self.text.write_char(')')
    }
}

impl fmt::Display for Exact {
    /// A long expression ends in `…`; [`text`](Self::text) gives it in full.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { text: String::new(), room: 60, depth: 0 };
        let ending = if printer.write(self, Binding::Sum).is_ok() { "" } else { "…" };
        write!(f, "{}{ending}", printer.text)
    }
}

impl fmt::Debug for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(name) => f.write_str(name),
            Self::Entry(vector, k) if vector.contains('*') => write!(f, "({vector})[{k}]"),
            Self::Element(vector) if vector.contains('*') => write!(f, "({vector})[k]"),
            Self::Entry(vector, k) => write!(f, "{vector}[{k}]"),
            Self::Dot(a, b) => write!(f, "dot({a}, {b})"),
            Self::Element(vector) => write!(f, "{vector}[k]"),
        }
    }
}
