//! Formulas that are kernels at sight, so that a fit need not wait for the checker.
//!
//! These are the commonest closure rules, applied in one pass over the tree. Constants are floats,
//! as they are in the fit.

use self::Class::{Constant, Distance, Kernel};
use crate::named::Named;
use crate::syntax::{Expr, Kind, Operator, unary_function};

#[derive(Clone, Copy)]
enum Class {
    Constant(f64),
    Kernel,
    /// `sign` × ψ, for a conditionally negative ψ ≥ 0 that stays so up to the power `steepest`.
    Distance {
        sign: f64,
        is_positive: bool,
        steepest: f64,
    },
}

const SQUARED_LENGTH: Class = Distance { sign: 1.0, is_positive: false, steepest: 1.0 };
const LENGTH: Class = Distance { sign: 1.0, is_positive: false, steepest: 2.0 };

/// Whether `expr` is a kernel, given that it lowers and that each kernel that it names is one.
pub(crate) fn is_kernel(expr: &Expr) -> bool {
    matches!(class(expr), Some(Kernel | Constant(0.0..)))
}

fn class(expr: &Expr) -> Option<Class> {
    let class = match &expr.kind {
        Kind::Number(text) => Constant(text.parse().ok()?),
        Kind::Neg(a) => product(class(a)?, Constant(-1.0))?,
        Kind::Power(base, exponent) => power(class(base)?, constant(exponent)?)?,
        Kind::Operations(first, rest) => {
            rest.iter().try_fold(class(first)?, |a, (operator, b)| match operator {
                Operator::Add => sum(a, class(b)?),
                Operator::Sub => sum(a, product(class(b)?, Constant(-1.0))?),
                Operator::Mul => product(a, class(b)?),
                Operator::Div => product(a, power(class(b)?, -1.0)?),
            })?
        }
        _ => call(expr)?,
    };
    (!matches!(class, Constant(c) if !c.is_finite())).then_some(class)
}

fn constant(expr: &Expr) -> Option<f64> {
    if let Constant(c) = class(expr)? { Some(c) } else { None }
}

fn call(expr: &Expr) -> Option<Class> {
    let (name, arguments) = expr.as_call()?;
    let arguments = Vec::from_iter(arguments.iter().map(|argument| &argument.value));
    if Named::find(expr).is_some() {
        return arguments.into_iter().all(|value| constant(value).is_some()).then_some(Kernel);
    }
    Some(match (name, &arguments[..]) {
        ("pi", []) => Constant(std::f64::consts::PI),
        ("dot", [a, b]) if are_the_points(a, b) => Kernel,
        ("sqdist" | "l1dist", [a, b]) if are_the_points(a, b) => SQUARED_LENGTH,
        ("dist", [a, b]) if are_the_points(a, b) => LENGTH,
        ("norm", [Expr { kind: Kind::Operations(a, rest), .. }]) if matches!(&rest[..], [(Operator::Sub, b)] if are_the_points(a, b)) => {
            LENGTH
        }
        ("normalize", [kernel]) if is_kernel(kernel) => Kernel,
        ("length_scales", [inner, Expr { kind: Kind::List(lengths), .. }])
            if lengths.iter().all(|length| constant(length).is_some()) =>
        {
            class(inner)?
        }
        (_, [argument]) => match (name, class(argument)?) {
            (_, Constant(c)) => Constant(unary_function(name)?.apply(c)),
            ("sqrt", base) => power(base, 0.5)?,
            ("exp", Kernel | Distance { sign: -1.0, .. }) => Kernel,
            _ => return None,
        },
        _ => return None,
    })
}

fn are_the_points(a: &Expr, b: &Expr) -> bool {
    matches!((a.as_call(), b.as_call()), (Some(("x", [])), Some(("z", []))))
}

fn sum(a: Class, b: Class) -> Option<Class> {
    let distance = |sign, is_positive| Distance { sign, is_positive, steepest: 1.0 };
    Some(match (a, b) {
        (Constant(a), Constant(b)) => Constant(a + b),
        (Constant(_), _) => sum(b, a)?,
        (Kernel, Kernel | Constant(0.0..)) => Kernel,
        (Distance { sign, is_positive, .. }, Constant(c)) if sign * c >= 0.0 => {
            distance(sign, is_positive || c != 0.0)
        }
        (Distance { sign, is_positive: a, .. }, Distance { sign: other, is_positive: b, .. })
            if sign == other =>
        {
            distance(sign, a || b)
        }
        _ => return None,
    })
}

fn product(a: Class, b: Class) -> Option<Class> {
    Some(match (a, b) {
        (Constant(a), Constant(b)) => Constant(a * b),
        (Constant(_), _) => product(b, a)?,
        (Kernel, Kernel | Constant(0.0..)) => Kernel,
        (Distance { sign, is_positive, steepest }, Constant(c)) if c.is_normal() => {
            Distance { sign: sign * c.signum(), is_positive, steepest }
        }
        _ => return None,
    })
}

fn power(base: Class, exponent: f64) -> Option<Class> {
    Some(match base {
        Constant(c) if c != 0.0 || exponent >= 0.0 => Constant(c.powf(exponent)),
        Kernel if exponent >= 0.0 && exponent.fract() == 0.0 => Kernel,
        Distance { sign: 1.0, is_positive: true, .. } if exponent < 0.0 => Kernel,
        Distance { sign: 1.0, is_positive, steepest } if 0.0 < exponent && exponent <= steepest => {
            Distance { sign: 1.0, is_positive, steepest: 1.0 }
        }
        _ => return None,
    })
}
