//! The names of the [`Scalar`](mercer_core::Scalar) functions.

use mercer_core::tape::{Binary, Unary};

const UNARY: [(&str, Unary); 8] = [
    ("exp", Unary::Exp),
    ("log", Unary::Ln),
    ("ln", Unary::Ln),
    ("sqrt", Unary::Sqrt),
    ("abs", Unary::Abs),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tanh", Unary::Tanh),
];

const BINARY: [(&str, Binary); 4] = [
    ("min", Binary::Min),
    ("max", Binary::Max),
    ("pow", Binary::Powf),
    ("div_or_zero", Binary::DivOrZero),
];

/// The function of one number that has this name.
pub fn unary_function(name: &str) -> Option<Unary> {
    UNARY.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The function of two numbers that has this name.
pub fn binary_function(name: &str) -> Option<Binary> {
    BINARY.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The functions that kernel formulas and derivations both have, for a message.
pub fn function_names() -> String {
    let scalar = UNARY.iter().map(|entry| entry.0).chain(BINARY.iter().map(|entry| entry.0));
    let others = "dot, norm, dist, sqdist, l1dist, dim, sum, prod, subsets, factorial";
    scalar.chain([others]).collect::<Vec<_>>().join(", ")
}

pub(crate) fn unary_name(function: Unary) -> Option<&'static str> {
    UNARY.iter().find(|entry| entry.1 == function).map(|entry| entry.0)
}

pub(crate) fn binary_name(function: Binary) -> Option<&'static str> {
    BINARY.iter().find(|entry| entry.1 == function).map(|entry| entry.0)
}
