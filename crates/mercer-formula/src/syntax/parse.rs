//! Tokens into an expression, by recursive descent.

use super::lex::{self, Class, Token};
use super::{Argument, Expr, Kind, MAX_DEPTH, Operator, Span};
use crate::SourceError;
use crate::error::Result;

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// The deepest level within the operand being read, all of which a suffix puts one deeper.
    deepest: usize,
}

/// Reads all of `text` with `rule`.
pub(super) fn whole<'a, T>(text: &'a str, rule: fn(&mut Parser<'a>) -> Result<T>) -> Result<T> {
    let read = || {
        let mut parser = Parser { tokens: lex::tokens(text)?, position: 0, depth: 0, deepest: 0 };
        let value = rule(&mut parser)?;
        match parser.peek(0).class {
            Class::End => Ok(value),
            _ => Err(parser.expected("an operator")),
        }
    };
    read().map_err(|error| error.in_text(text, None))
}

impl<'a> Parser<'a> {
    pub fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0).text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> SourceError {
        let Token { class, text, span } = self.peek(0);
        span.error(match (class, text) {
            (Class::End, _) => format!("expected {what}, but the text ends"),
            (_, "**") => "write a power with `^`".into(),
            (_, "==") => "write an equation with `=`".into(),
            (_, "=<" | "=>") => "write this as `<=` or `>=`".into(),
            (_, "//") => "start a comment with `#`".into(),
            _ if self.is_juxtaposed() => format!("a product needs `*` before `{text}`"),
            _ => format!("expected {what}, but found `{text}`"),
        })
    }

    /// Whether the next token starts a factor that touches another, as in `2a` or `(a)(b)`.
    fn is_juxtaposed(&self) -> bool {
        let (last, next) = (self.tokens[self.position.saturating_sub(1)], self.peek(0));
        (last.class == Class::Number || last.text == ")")
            && (next.class == Class::Name || next.text == "(")
            && last.span.end == next.span.start
    }

    pub fn name(&mut self) -> Result<String> {
        let token = self.peek(0);
        if token.class != Class::Name {
            return Err(self.expected("a name"));
        }
        self.position += 1;
        Ok(token.text.into())
    }

    /// From `start` to the end of the last token read.
    pub fn since(&self, start: Span) -> Span {
        Span { end: self.tokens[self.position.saturating_sub(1)].span.end, ..start }
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek(0).text != close {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.operations([("+", Operator::Add), ("-", Operator::Sub)], |parser| {
            parser.operations([("*", Operator::Mul), ("/", Operator::Div)], Self::signed)
        })
    }

    fn operations(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let start = self.peek(0).span;
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(&(_, operator)) = operators.iter().find(|(text, _)| self.eat(text)) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(start, Kind::Operations(first.into(), rest))
        })
    }

    /// Every recursion passes through here, so this is where depth is counted.
    fn signed(&mut self) -> Result<Expr> {
        let (start, outer) = (self.peek(0).span, self.depth);
        self.depth += 1;
        self.reach(self.depth)?;
        let expr = if self.eat("-") {
            let operand = self.signed()?;
            self.node(start, Kind::Neg(operand.into()))
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.suffixed()?;
            if self.eat("^") {
                let exponent = self.signed()?;
                self.node(start, Kind::Power(base.into(), exponent.into()))
            } else {
                base
            }
        };
        self.depth = outer;
        Ok(expr)
    }

    fn suffixed(&mut self) -> Result<Expr> {
        let start = self.peek(0).span;
        let elsewhere = std::mem::replace(&mut self.deepest, self.depth);
        let mut expr = self.primary()?;
        while matches!(self.peek(0).text, "'" | "[") {
            self.reach(self.deepest + 1)?;
            let kind = if self.eat("[") {
                Kind::Index(expr.into(), self.list("]", Self::expression)?)
            } else {
                self.expect("'")?;
                Kind::Transpose(expr.into())
            };
            expr = self.node(start, kind);
        }
        self.deepest = self.deepest.max(elsewhere);
        Ok(expr)
    }

    fn primary(&mut self) -> Result<Expr> {
        let Token { class, text, span } = self.peek(0);
        let kind = match class {
            Class::Number => {
                self.position += 1;
                Kind::Number(text.into())
            }
            Class::Name => {
                // A kernel's name is printed with its defaults, which lie one level deeper.
                self.reach(self.depth + 1)?;
                match self.name()? {
                    name if self.eat("(") => Kind::Call(name, self.list(")", Self::argument)?),
                    name => Kind::Name(name),
                }
            }
            _ if self.eat("[") => Kind::List(self.list("]", Self::expression)?),
            _ if self.eat("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                inner.kind
            }
            _ => return Err(self.expected("a number, a name or a bracket")),
        };
        Ok(self.node(span, kind))
    }

    fn argument(&mut self) -> Result<Argument> {
        if self.peek(1).text != "=" {
            return Ok(Argument { key: None, value: self.expression()? });
        }
        let key = Some(self.name()?);
        self.expect("=")?;
        let mut value = self.expression()?;
        if self.eat("..") {
            let (start, last) = (value.span, self.expression()?);
            value = self.node(start, Kind::Range(value.into(), last.into()));
        }
        Ok(Argument { key, value })
    }

    fn reach(&mut self, level: usize) -> Result<()> {
        self.deepest = self.deepest.max(level);
        if level > MAX_DEPTH {
            let message = format!("this is nested deeper than the limit of {MAX_DEPTH} levels");
            return Err(self.peek(0).span.error(message));
        }
        Ok(())
    }

    fn node(&self, start: Span, kind: Kind) -> Expr {
        Expr { kind, span: self.since(start) }
    }
}
