//! Random expressions in a, b and c, with evaluators that share nothing with the checker.

use std::fmt;

use mercer_core::Scalar;
use mercer_symbolic::Rational;
use num_traits::{Signed, Zero};
use proptest::prelude::*;
use proptest::sample::select;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use self::Tree::{Binary, Nudged, Number, Unary, Variable};

pub const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
pub enum Tree {
    Number(i64),
    /// The number plus 10 to this power.
    Nudged(i64, i32),
    Variable(usize),
    Unary(&'static str, Box<Tree>),
    Binary(&'static str, Box<Tree>, Box<Tree>),
}

fn unary(name: &'static str, a: &Tree) -> Tree {
    Unary(name, a.clone().into())
}

fn binary(a: &Tree, name: &'static str, b: &Tree) -> Tree {
    Binary(name, a.clone().into(), b.clone().into())
}

/// 1 + a².
fn positive(a: &Tree) -> Tree {
    binary(&Number(1), "+", &unary("square", a))
}

/// Expressions made of these operations. If `is_total`, each divisor, radicand and argument of a
/// logarithm is made positive.
pub fn trees(operations: &'static [&'static str], is_total: bool) -> impl Strategy<Value = Tree> {
    let leaf = prop_oneof![1 => (-2..4i64).prop_map(Number), 2 => (0..3usize).prop_map(Variable)];
    leaf.prop_recursive(3, 12, 2, move |inner| {
        (select(operations), inner.clone(), inner).prop_map(move |(name, a, b)| match name {
            "/" if is_total => binary(&a, name, &positive(&b)),
            "sqrt" | "log" if is_total => unary(name, &positive(&a)),
            "+" | "-" | "*" | "/" | "min" | "max" | "div_or_zero" => binary(&a, name, &b),
            _ => unary(name, &a),
        })
    })
}

impl Tree {
    /// An equal expression, by a law of algebra at most places in it.
    pub fn rewritten(&self, rng: &mut ChaCha8Rng) -> Self {
        let this = match self {
            Unary(name, a) => unary(name, &a.rewritten(rng)),
            Binary(name, a, b) => binary(&a.rewritten(rng), name, &b.rewritten(rng)),
            leaf => leaf.clone(),
        };
        let other = Variable(rng.random_range(0..3));
        match rng.random_range(0..12) {
            0 => binary(&binary(&this, "+", &other), "-", &other),
            1 => binary(&binary(&this, "*", &positive(&other)), "/", &positive(&other)),
            2..=9 => this.by_its_law(),
            _ => this,
        }
    }

    fn by_its_law(self) -> Self {
        let negated = |a: &Self| binary(&Number(-1), "*", a);
        match &self {
            Number(n) => binary(&Number(n + 2), "-", &Number(2)),
            Binary("*", a, sum) if let Binary(sign @ ("+" | "-"), b, c) = &**sum => {
                binary(&binary(a, "*", b), sign, &binary(a, "*", c))
            }
            Binary("/", sum, c) if let Binary(sign @ ("+" | "-"), a, b) = &**sum => {
                binary(&binary(a, "/", c), sign, &binary(b, "/", c))
            }
            Binary(name @ ("+" | "*"), a, b) => binary(b, name, a),
            Binary("-", a, b) => binary(&negated(b), "+", a),
            Binary("max", a, b) => binary(a, "+", &binary(&Number(0), "max", &binary(b, "-", a))),
            Binary("min", a, b) => binary(&binary(a, "+", b), "-", &binary(a, "max", b)),
            Unary("abs", a) => binary(a, "max", &negated(a)),
            Unary("square", a) => binary(a, "*", a),
            Unary("exp", sum) if let Binary("+", a, b) = &**sum => {
                binary(&unary("exp", a), "*", &unary("exp", b))
            }
            Unary("exp", a) => binary(&Number(1), "/", &unary("exp", &negated(a))),
            Unary("sqrt", a) => binary(
                &binary(&Number(2), "*", a),
                "/",
                &unary("sqrt", &binary(&Number(4), "*", a)),
            ),
            Unary("log", a) => binary(&Number(2), "*", &unary("log", &unary("sqrt", a))),
            _ => self,
        }
    }

    /// Adds 10^`power` to the number that is `skip` numbers in, and counts `skip` down.
    pub fn nudged(&self, skip: &mut isize, power: i32) -> Self {
        match self {
            Number(n) => {
                *skip -= 1;
                if *skip == -1 { Nudged(*n, power) } else { Number(*n) }
            }
            Unary(name, a) => unary(name, &a.nudged(skip, power)),
            Binary(name, a, b) => binary(&a.nudged(skip, power), name, &b.nudged(skip, power)),
            leaf => leaf.clone(),
        }
    }

    pub fn numbers(&self) -> usize {
        let mut skip = 0;
        self.nudged(&mut skip, 0);
        skip.unsigned_abs()
    }

    /// Its exact value, if it has one and needs only arithmetic and comparisons.
    pub fn exactly(&self, point: &[Rational]) -> Option<Rational> {
        let whole = |n: i64| Rational::from_integer(n.into());
        Some(match self {
            Number(n) => whole(*n),
            Nudged(n, power) => whole(*n) + whole(10).pow(*power),
            Variable(k) => point[*k].clone(),
            Unary("abs", a) => a.exactly(point)?.abs(),
            Unary("square", a) => a.exactly(point)?.pow(2),
            Unary(..) => return None,
            Binary(name, a, b) => match (*name, a.exactly(point)?, b.exactly(point)?) {
                ("+", a, b) => a + b,
                ("-", a, b) => a - b,
                ("*", a, b) => a * b,
                ("min", a, b) => a.min(b),
                ("max", a, b) => a.max(b),
                ("div_or_zero", _, b) if b.is_zero() => b,
                (_, a, b) => (!b.is_zero()).then(|| a / b)?,
            },
        })
    }

    /// Its value in any scalar. In floats, it is NaN wherever a part has no value.
    pub fn on<S: Scalar>(&self, point: &[S]) -> S {
        let value = match self {
            Number(n) => return S::constant(*n as f64),
            Nudged(n, power) => return S::constant(*n as f64 + 10f64.powi(*power)),
            Variable(k) => return point[*k].clone(),
            Unary(name, a) => match (*name, a.on(point)) {
                ("abs", a) => a.abs(),
                ("square", a) => a.powi(2),
                ("sqrt", a) => a.sqrt(),
                ("exp", a) => a.exp(),
                ("log", a) => a.ln(),
                ("sin", a) => a.sin(),
                ("cos", a) => a.cos(),
                (_, a) => a.tanh(),
            },
            Binary(name, a, b) => match (*name, a.on(point), b.on(point)) {
                ("+", a, b) => a + b,
                ("-", a, b) => a - b,
                ("*", a, b) => a * b,
                ("/", a, b) => a / b,
                ("min", a, b) => a.min(b),
                ("max", a, b) => a.max(b),
                (_, a, b) => a.clone().div_or_zero(b) + S::zero() * a,
            },
        };
        match self {
            Unary("log", _) | Binary("/", ..) => value.clone() + S::zero() * value,
            _ => value,
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number(n) => write!(f, "({n})"),
            Nudged(n, power) => write!(f, "({n} + 1e{power})"),
            Variable(k) => f.write_str(NAMES[*k]),
            Unary("square", a) => write!(f, "({a})^2"),
            Unary(name, a) => write!(f, "{name}({a})"),
            Binary(name @ ("+" | "-" | "*" | "/"), a, b) => write!(f, "({a} {name} {b})"),
            Binary(name, a, b) => write!(f, "{name}({a}, {b})"),
        }
    }
}
