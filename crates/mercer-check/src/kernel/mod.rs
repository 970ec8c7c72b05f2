//! Is it a kernel? Proved by closure rules, or refuted by points and weights with cᵀKc < 0.

mod conditional;
mod expanded;
mod patterns;
mod radial;
pub(crate) mod rules;
mod search;
pub(crate) mod separable;
pub(crate) mod shape;

use std::collections::BTreeSet;
use std::fmt;

use mercer_core::tape::{Measure, Step};
use mercer_core::{Error, Pair, Result, Tape, require};
use mercer_formula::syntax::Expr;
use mercer_formula::{Formula, evaluate};
use mercer_kernels::Kernel;
use mercer_symbolic::{Budget, Condition, Exact, Signs, Stuck, Symbol};

use self::rules::Rules;
use crate::Verdict;
use crate::derivation::list;
use crate::meaning::pair::{ExactLeaves, ExactPair};
use crate::meaning::tensor::Size;
use crate::meaning::words::Words;

/// Up to this dimension, a kernel that fails in general is tried with its coordinates written out.
const MAX_WRITTEN_OUT: usize = 12;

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

/// A function of two points, and what it asks of them.
pub(crate) struct Subject<'a> {
    tape: Tape,
    text: Option<&'a Expr>,
    non_negative: bool,
    /// The coordinates that it picks out, from 0.
    picked: BTreeSet<usize>,
    /// Whether it reads the points as a whole.
    reads_all: bool,
    /// The dimensions that its length scales are for.
    widths: BTreeSet<usize>,
}

impl<'a> Subject<'a> {
    pub fn new(kernel: &impl Kernel, text: Option<&'a Expr>) -> Self {
        Self::from_tape(kernel.tape(), text, kernel.properties().non_negative_input)
    }

    fn from_tape(tape: Tape, text: Option<&'a Expr>, non_negative: bool) -> Self {
        let (mut picked, mut widths, mut reads_all) = (BTreeSet::new(), BTreeSet::new(), false);
        let mut pending: Vec<&Step> = tape.steps().iter().collect();
        while let Some(step) = pending.pop() {
            let Step::Statistic(statistic) = step else { continue };
            widths.extend(statistic.lengths.iter().map(Vec::len));
            match &statistic.measure {
                Measure::Coordinate(k) => picked.extend([*k]),
                Measure::Fold { term, .. } => pending.extend(term),
                _ => {}
            }
            reads_all |= !matches!(statistic.measure, Measure::Coordinate(_));
        }
        Self { tape, text, non_negative, picked, reads_all, widths }
    }

    pub fn on(&self, pair: &impl Pair<Exact>) -> Exact {
        let Some(text) = self.text else { return self.tape.replay(pair) };
        let value = evaluate(text, pair, &ExactLeaves(|_: &str| None));
        value.map_or_else(|error| Exact::beyond(error.message()), |(value, _)| value)
    }

    /// Its value on the unknown points `x` and `z`.
    pub fn in_size(&self, size: &Size, budget: &Budget) -> Exact {
        self.on(&ExactPair::unknown(size, &Words::default(), budget))
    }

    /// Whether it sees the points only through dot products.
    pub fn is_isotropic(&self) -> bool {
        let is_dot = |symbol: &Symbol| matches!(symbol, Symbol::Dot(..));
        self.widths.is_empty()
            && self.in_size(&Size::any(), &Budget::default()).symbols().iter().all(is_dot)
    }

    /// `inputs`, narrowed by what the function itself demands.
    pub fn narrowed(&self, inputs: Inputs) -> Result<Inputs> {
        let dimension = inputs.dimension.or(self.widths.first().copied());
        if let Some(dimension) = dimension {
            require::that(
                "the dimension",
                dimension,
                (1..=u32::MAX as usize).contains(&dimension),
                "from 1 to 4294967295",
            )?;
            let fault =
                match (self.widths.iter().find(|&&width| width != dimension), self.picked.last()) {
                    (Some(width), _) => Some(format!("has length scales for {width} features")),
                    (_, Some(&last)) if last >= dimension => {
                        Some(format!("reads at least {} features", last + 1))
                    }
                    _ => None,
                };
            if let Some(fault) = fault {
                return Err(Error::Data(format!(
                    "the kernel {fault}, but the points have {dimension}"
                )));
            }
        }
        Ok(Inputs { dimension, non_negative: inputs.non_negative || self.non_negative })
    }

    pub fn judge(&self, inputs: Inputs) -> Result<KernelVerdict> {
        let inputs = self.narrowed(inputs)?;
        let general = self.widths.is_empty().then_some(None);
        let mut reasons = Vec::new();
        for dimension in general.into_iter().chain(inputs.dimension.map(Some)) {
            match self.prove(dimension, inputs.non_negative) {
                Ok(proof) => return Ok(Verdict::Proved(proof)),
                Err(Stuck(reason)) => reasons.push(reason),
            }
        }
        let unknown = || Verdict::Unknown(format!("{}; no counterexample was found", reasons[0]));
        Ok(search::refute(self, inputs).map_or_else(unknown, Verdict::Refuted))
    }

    fn prove(&self, dimension: Option<usize>, non_negative: bool) -> Result<KernelProof, Stuck> {
        let written_out = dimension.filter(|&d| d <= MAX_WRITTEN_OUT || !self.widths.is_empty());
        let size = written_out.map_or_else(Size::any, Size::Fixed);
        let budget = Budget::new(600_000 + 1000 * size.cells().min(10_000));
        let kernel = self.in_size(&size, &budget);
        let mut facts = Vec::new();
        for symbol in shape::with_mirrors(kernel.symbols()) {
            match symbol {
                Symbol::Real(_) => facts.push(Condition {
                    value: Exact::from(symbol) - (dimension.unwrap_or(1) as i64).into(),
                    signs: if dimension.is_some() { Signs::ZERO } else { Signs::NON_NEGATIVE },
                }),
                _ if non_negative => {
                    facts.push(Condition { value: symbol.into(), signs: Signs::NON_NEGATIVE })
                }
                _ => {}
            }
        }
        let rules = Rules::new(&facts, dimension, &budget)?.prove(&kernel)?;
        let dimensions = match (dimension, self.picked.last()) {
            (Some(dimension), _) => format!("in dimension {dimension}"),
            (None, Some(last @ 1..)) => format!("in every dimension from {} up", last + 1),
            (None, _) => "in every dimension".into(),
        };
        let signs = if non_negative { ", on points with no negative coordinate" } else { "" };
        Ok(KernelProof { scope: format!("{dimensions}{signs}"), rules })
    }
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
