//! Is it a kernel? Proved by closure rules, or refuted by points and weights with cᵀKc < 0.

mod closure;
mod conditional;
mod expanded;
mod patterns;
mod radial;
pub(crate) mod rules;
mod search;
mod separable;
pub(crate) mod shape;
mod space;
mod subject;

use std::fmt;

use mercer_core::Result;
use mercer_formula::Formula;
use mercer_kernels::Kernel;

pub(crate) use self::subject::Subject;
use crate::Verdict;
use crate::derivation::list;

/// Whether a function is a kernel: symmetric, with every Gram matrix positive semidefinite.
pub type KernelVerdict = Verdict<KernelProof, Indefinite>;

/// The points on which a function should be a kernel. The default is all, in every dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Only points with this many coordinates.
    pub dimension: Option<usize>,
    /// Only points with no negative coordinate. A kernel that asks for this gets it anyway.
    pub non_negative: bool,
}

/// Why a function is a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelProof {
    /// The points that the proof covers.
    pub scope: String,
    /// The rules, each after those that it rests on.
    pub rules: Vec<String>,
}

/// Why a function is no kernel. Each float stands for its shortest decimal.
#[derive(Clone, Debug, PartialEq)]
pub struct Indefinite {
    /// The points.
    pub points: Vec<Vec<f64>>,
    /// Weights c, one for each point, with cᵀKc < 0. With none, the function is not symmetric on
    /// the two points.
    pub weights: Vec<f64>,
    /// cᵀKc, or with no weights k(x, z) − k(z, x).
    pub value: String,
}

/// Judges any kernel, by running its formula exactly. Fails if it cannot take the `inputs`.
pub fn check_kernel(kernel: &impl Kernel, inputs: Inputs) -> Result<KernelVerdict> {
    Subject::new(kernel, None).judge(inputs)
}

/// Like [`check_kernel`], but each literal is taken exactly as it is written, however long.
pub fn check_formula(formula: &Formula, inputs: Inputs) -> Result<KernelVerdict> {
    Subject::new(formula, Some(formula.expr())).judge(inputs)
}

impl fmt::Display for KernelVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved(KernelProof { scope, rules }) => {
                write!(f, "proved: it is a kernel {scope}")?;
                (1..).zip(rules).try_for_each(|(number, rule)| write!(f, "\n  {number}. {rule}"))
            }
            Self::Refuted(witness) => write!(f, "refuted: it is not a kernel, since {witness}"),
            Self::Unknown(reason) => write!(f, "unknown: {reason}"),
        }
    }
}

impl fmt::Display for Indefinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = |values: &[f64]| list(values.iter().copied().map(mercer_kernels::number));
        let point = |point: &Vec<f64>| match point
            .iter()
            .rposition(|&value| value != 0.0)
            .map_or(1, |last| last + 1)
        {
            used if point.len() > used + 4 => numbers(&point[..used]).replace(']', ", 0, …, 0]"),
            _ => numbers(point),
        };
        let points = self.points.iter().map(point).collect::<Vec<_>>().join(", ");
        if self.weights.is_empty() {
            return write!(
                f,
                "it is not symmetric: on the points {points}, k(x, z) − k(z, x) is {}",
                self.value
            );
        }
        write!(
            f,
            "on the points {points} with the weights c = {}, cᵀKc is {}",
            numbers(&self.weights),
            self.value
        )
    }
}
