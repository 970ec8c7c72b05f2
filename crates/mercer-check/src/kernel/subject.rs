//! A function of two points, run on the exact scalar and judged.

use std::collections::BTreeSet;

use mercer_core::tape::{Measure, Step};
use mercer_core::{Error, Pair, Result, Tape, require};
use mercer_formula::evaluate;
use mercer_formula::syntax::Expr;
use mercer_kernels::Kernel;
use mercer_symbolic::{Budget, Condition, Exact, Signs, Stuck, Symbol};

use super::rules::Rules;
use super::{Inputs, KernelProof, KernelVerdict, search, shape};
use crate::Verdict;
use crate::meaning::pair::{ExactLeaves, ExactPair};
use crate::meaning::tensor::Size;
use crate::meaning::words::Words;

/// Up to this dimension, a kernel that fails in general is tried with its coordinates written out.
const MAX_WRITTEN_OUT: usize = 12;

/// A function of two points, and what it asks of them.
pub(crate) struct Subject<'a> {
    tape: Tape,
    text: Option<&'a Expr>,
    non_negative: bool,
    /// The coordinates that it picks out, from 0.
    pub(super) picked: BTreeSet<usize>,
    /// Whether it reads the points as a whole.
    pub(super) reads_all: bool,
    /// The dimensions that its length scales are for.
    widths: BTreeSet<usize>,
}

impl<'a> Subject<'a> {
    pub fn new(kernel: &impl Kernel, text: Option<&'a Expr>) -> Self {
        let (tape, non_negative) = (kernel.tape(), kernel.properties().non_negative_input);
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
