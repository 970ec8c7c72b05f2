//! The scalar whose value is its own name, so that a map's formula names its features.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

use mercer_core::{One, Scalar, Zero};

/// A sum stops growing at this many characters, and ends in "…".
const LONGEST_SUM: usize = 48;

/// A number times powers of factors, each a coordinate or the text of a larger expression.
#[derive(Clone)]
pub(crate) struct Name {
    weight: f64,
    factors: Vec<(Factor, i32)>,
}

#[derive(Clone, PartialEq)]
enum Factor {
    Atom(Rc<str>),
    /// Needs brackets when it does not stand alone.
    Sum(Rc<str>),
}

impl Name {
    /// About what a name and its text take up.
    pub(crate) const BYTES: usize = 256;

    pub(crate) fn of(text: &str) -> Self {
        Self::from(Factor::Atom(text.into()))
    }

    fn number(&self) -> Option<f64> {
        self.factors.is_empty().then_some(self.weight)
    }

    /// The function's value if all of `arguments` are numbers, and otherwise the text of the call.
    fn call<const N: usize>(name: &str, arguments: [Self; N], value: fn([f64; N]) -> f64) -> Self {
        if arguments.iter().all(|argument| argument.factors.is_empty()) {
            return Self::constant(value(arguments.map(|argument| argument.weight)));
        }
        Self::of(&format!("{name}({})", arguments.map(|argument| argument.to_string()).join(", ")))
    }
}

impl From<Factor> for Name {
    fn from(factor: Factor) -> Self {
        Self { weight: 1.0, factors: vec![(factor, 1)] }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (1.0, [(Factor::Sum(text), 1)]) = (self.weight, self.factors.as_slice()) {
            return f.write_str(text);
        }
        let weight = magnitude(self.weight.abs());
        let weight = (weight != "1" || self.factors.is_empty()).then_some(weight);
        let factors = self.factors.iter().map(|(factor, power)| {
            let power = if *power == 1 { String::new() } else { format!("^{power}") };
            match factor {
                Factor::Atom(text) => format!("{text}{power}"),
                Factor::Sum(text) => format!("({text}){power}"),
            }
        });
        let sign = if self.weight < 0.0 { "-" } else { "" };
        write!(f, "{sign}{}", weight.into_iter().chain(factors).collect::<Vec<_>>().join("·"))
    }
}

/// A short decimal if there is one, else the root of a whole number or its reciprocal, else the
/// first six digits.
fn magnitude(value: f64) -> String {
    let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-13 * a;
    let is_whole = |square: f64| square < 1e9 && is_close(square, square.round());
    let (short, square) = (format!("{value:.5e}").parse().unwrap_or(value), value * value);
    if !is_close(value, short) && square > 0.0 {
        if is_whole(square) {
            return format!("√{}", square.round());
        }
        if is_whole(square.recip()) {
            return format!("√(1/{})", square.recip().round());
        }
    }
    format!("{short:?}").trim_end_matches(".0").to_owned()
}

impl Add for Name {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        if self.factors == other.factors {
            return Self { weight: self.weight + other.weight, ..self };
        }
        let left = self.to_string();
        let text = match other.weight < 0.0 {
            _ if left.ends_with('…') => return self,
            _ if left.chars().count() >= LONGEST_SUM => format!("{left} + …"),
            true => format!("{left} - {}", other.to_string().trim_start_matches('-')),
            false => format!("{left} + {other}"),
        };
        // Sums of products of sums would otherwise double in length at each level.
        let text = match text.char_indices().nth(4 * LONGEST_SUM) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        };
        Factor::Sum(text.into()).into()
    }
}

impl Mul for Name {
    type Output = Self;

    fn mul(mut self, other: Self) -> Self {
        self.weight *= other.weight;
        for (factor, power) in other.factors {
            match self.factors.iter_mut().find(|(known, _)| *known == factor) {
                Some((_, known)) => *known = known.saturating_add(power),
                None => self.factors.push((factor, power)),
            }
        }
        self.factors.retain(|&(_, power)| power != 0);
        self
    }
}

impl Div for Name {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let factors = other.factors.into_iter().map(|(f, power)| (f, power.saturating_neg()));
        self.mul(Self { weight: other.weight.recip(), factors: factors.collect() })
    }
}

impl Neg for Name {
    type Output = Self;

    fn neg(self) -> Self {
        Self { weight: -self.weight, ..self }
    }
}

impl Sub for Name {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl Zero for Name {
    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn is_zero(&self) -> bool {
        self.number() == Some(0.0)
    }
}

impl One for Name {
    fn one() -> Self {
        Self::constant(1.0)
    }
}

macro_rules! calls {
    ($($method:ident($($other:ident)?)),*) => {$(
        fn $method(self $(, $other: Self)?) -> Self {
            let value = |[first $(, $other)?]: [f64; _]| Scalar::$method(first $(, $other)?);
            Self::call(stringify!($method), [self $(, $other)?], value)
        }
    )*};
}

impl Scalar for Name {
    fn constant(value: f64) -> Self {
        Self { weight: value, factors: Vec::new() }
    }

    fn pi() -> Self {
        Self::of("π")
    }

    fn div_or_zero(self, divisor: Self) -> Self {
        if divisor.is_zero() { divisor } else { self / divisor }
    }

    calls!(exp(), ln(), sqrt(), abs(), sin(), cos(), tanh(), min(other), max(other), powf(other));
}
