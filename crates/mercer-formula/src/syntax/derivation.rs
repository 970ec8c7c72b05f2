//! The statements of a derivation. Each begins with its keyword, so layout carries no meaning.

use std::fmt;
use std::sync::Arc;

use super::lex::Class;
use super::parse::{self, Parser};
use super::{Expr, Span};
use crate::error::Result;

/// Declarations, definitions and claims, in order.
#[derive(Clone, Debug)]
pub struct Derivation {
    /// Each statement, with the span of the name that it introduces.
    pub statements: Vec<(Span, Statement)>,
}

/// One statement. `scalar a, b` counts as two.
#[derive(Clone, Debug)]
pub enum Statement {
    /// A name for an unknown. The names of one group share what is declared of them.
    Declare(String, Arc<Declared>),
    /// `let name(parameters) = body`.
    Let {
        /// What it defines.
        name: String,
        /// Empty for `let name = body`.
        parameters: Vec<String>,
        /// What the name stands for.
        body: Expr,
    },
    /// `claim name given hypotheses: chain`.
    Claim {
        /// What the verdict calls it.
        name: String,
        /// What it assumes.
        given: Vec<Chain>,
        /// What it asserts.
        chain: Chain,
    },
}

/// What a declared name is.
#[derive(Clone, Debug)]
pub enum Declared {
    /// A real number, with any bounds: `scalar t > 0, < 1`.
    Scalar(Vec<Link>),
    /// A column of this length, or of any.
    Vector(Option<Expr>),
    /// A matrix of these rows and columns.
    Matrix(Expr, Expr),
    /// Any function with a scalar value.
    Function,
}

/// Expressions joined by relations: `a = b <= c`.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The first expression.
    pub first: Expr,
    /// The rest, at least one.
    pub links: Vec<Link>,
}

/// A relation and the expression on its right.
#[derive(Clone, Debug)]
pub struct Link {
    /// How the previous expression compares with `right`.
    pub relation: Relation,
    /// The right side.
    pub right: Expr,
    /// The relation and its right side.
    pub span: Span,
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];

    fn symbol(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">="][self as usize]
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.symbol())
    }
}

impl Derivation {
    /// Reads a derivation.
    pub fn parse(text: &str) -> Result<Self> {
        parse::whole(text, |parser| {
            let mut statements = Vec::new();
            while parser.peek(0).class != Class::End {
                statements.extend(parser.statement()?);
            }
            Ok(Self { statements })
        })
    }
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<Vec<(Span, Statement)>> {
        let (keyword, span) = (self.peek(0).text, self.peek(1).span);
        if self.eat("let") {
            let name = self.name()?;
            let parameters = if self.eat("(") { self.list(")", Self::name)? } else { Vec::new() };
            self.expect("=")?;
            Ok(vec![(span, Statement::Let { name, parameters, body: self.expression()? })])
        } else if self.eat("claim") {
            let (name, mut given) = (self.name()?, Vec::new());
            let mut more = self.eat("given");
            while more {
                given.push(self.chain()?);
                more = self.eat(",") || self.eat("and");
            }
            if !self.eat(":") {
                return Err(self.expected(if given.is_empty() { "`:` or `given`" } else { "`:`" }));
            }
            Ok(vec![(span, Statement::Claim { name, given, chain: self.chain()? })])
        } else if ["scalar", "vector", "matrix", "function"].iter().any(|word| self.eat(word)) {
            let mut declarations = self.declarations(keyword)?;
            while self.eat(",") {
                declarations.extend(self.declarations(keyword)?);
            }
            Ok(declarations)
        } else {
            let statements = "`scalar`, `vector`, `matrix`, `function`, `let` or `claim name:`";
            Err(self.expected(&format!("an operator, or a statement ({statements})")))
        }
    }

    /// Names that share their bounds or their size.
    fn declarations(&mut self, keyword: &str) -> Result<Vec<(Span, Statement)>> {
        let mut names = vec![(self.peek(0).span, self.name()?)];
        while self.eat(",") {
            names.push((self.peek(0).span, self.name()?));
        }
        let declared = match keyword {
            "scalar" => {
                let mut bounds = Vec::from_iter(self.link()?);
                // A name after the comma starts another group, as in `scalar a > 0, b < 1`.
                while (self.peek(1).class != Class::Name && self.eat(",")) || self.eat("and") {
                    bounds.push(self.link()?.ok_or_else(|| self.expected("a relation"))?);
                }
                Declared::Scalar(bounds)
            }
            "vector" => Declared::Vector(self.eat(":").then(|| self.expression()).transpose()?),
            "matrix" => {
                self.expect(":")?;
                let rows = self.expression()?;
                self.expect(",")?;
                Declared::Matrix(rows, self.expression()?)
            }
            _ => Declared::Function,
        };
        let declared = Arc::new(declared);
        let declare = |(span, name)| (span, Statement::Declare(name, declared.clone()));
        Ok(names.into_iter().map(declare).collect())
    }

    fn chain(&mut self) -> Result<Chain> {
        let (first, mut links) = (self.expression()?, Vec::new());
        while let Some(link) = self.link()? {
            links.push(link);
        }
        if links.is_empty() {
            return Err(self.expected("an operator or a relation (`=`, `<`, `<=`, `>`, `>=`)"));
        }
        Ok(Chain { first, links })
    }

    fn link(&mut self) -> Result<Option<Link>> {
        let start = self.peek(0).span;
        let Some(relation) = Relation::ALL.into_iter().find(|r| self.eat(r.symbol())) else {
            return Ok(None);
        };
        Ok(Some(Link { relation, right: self.expression()?, span: self.since(start) }))
    }
}
