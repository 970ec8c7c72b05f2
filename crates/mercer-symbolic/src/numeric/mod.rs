//! Values of expressions at a point.

mod interval;
mod value;

use std::collections::HashMap;

use mercer_core::Scalar;
use num_traits::Zero;
pub use value::Value;

use crate::{Budget, Exact, Op, Symbol, rational};

/// Expressions laid out to be evaluated at many points.
pub struct Program {
    steps: Vec<Step>,
    symbols: Vec<Symbol>,
    outputs: Vec<usize>,
}

struct Step {
    op: Op,
    /// Earlier steps, or for a symbol its position among the inputs.
    operands: Vec<usize>,
    /// The float nearest to the op's number or exponent.
    near: f64,
}

impl Program {
    /// Lays out `outputs`.
    pub fn new(outputs: &[Exact]) -> Self {
        let parts = Exact::parts_of(outputs, |_| false);
        let mut symbols = Vec::from_iter(parts.iter().filter_map(|part| part.symbol()).cloned());
        symbols.sort();
        symbols.dedup();
        let positions: HashMap<u64, usize> = parts.iter().map(|part| part.id()).zip(0..).collect();
        let locate = |parts: &[Exact]| parts.iter().map(|part| positions[&part.id()]).collect();
        let step = |part: &&Exact| Step {
            op: part.op().clone(),
            operands: match part.op() {
                Op::Symbol(symbol) => symbols.binary_search(symbol).into_iter().collect(),
                _ => locate(part.operands()),
            },
            near: match part.op() {
                Op::Number(number) | Op::Power(number) => rational::to_f64(number),
                _ => f64::NAN,
            },
        };
        Self { steps: parts.iter().map(step).collect(), outputs: locate(outputs), symbols }
    }

    /// The unknowns, in the order in which a point gives their values.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The numbers that occur in it.
    pub fn numbers(&self) -> impl Iterator<Item = &crate::Rational> {
        self.steps
            .iter()
            .filter_map(|step| if let Op::Number(n) = &step.op { Some(n) } else { None })
    }

    /// How many operations one evaluation takes.
    pub fn size(&self) -> usize {
        self.steps.iter().map(|step| step.operands.len().max(1)).sum()
    }

    /// The true value of each output, exactly or enclosed to about `bits` bits. An output is `None`
    /// where it is undefined, or not certainly defined, or the budget has run out.
    pub fn enclose(&self, point: &[Value], bits: u64, budget: &Budget) -> Vec<Option<Value>> {
        let mut values: Vec<Option<Value>> = Vec::with_capacity(self.steps.len());
        for Step { op, operands, .. } in &self.steps {
            let value = match op {
                Op::Symbol(_) => point.get(operands[0]).cloned(),
                _ => {
                    let operands: Option<Vec<_>> =
                        operands.iter().map(|&at| values[at].as_ref()).collect();
                    operands.and_then(|operands| Value::apply(op, &operands, bits, budget))
                }
            };
            values.push(value);
        }
        self.outputs.iter().map(|&at| values[at].clone()).collect()
    }

    /// Each output in floating point: a guide for searches, and no evidence.
    pub fn estimate(&self, point: &[f64]) -> Vec<f64> {
        let mut values: Vec<f64> = Vec::with_capacity(self.steps.len());
        for Step { op, operands, near } in &self.steps {
            let at = |position: usize| values[operands[position]];
            values.push(match op {
                Op::Number(_) => *near,
                Op::Pi => f64::pi(),
                Op::Symbol(_) => point.get(operands[0]).copied().unwrap_or(f64::NAN),
                Op::Add => operands.iter().map(|&at| values[at]).sum(),
                Op::Mul => at(0) * at(1),
                Op::Div if !at(1).is_zero() => at(0) / at(1),
                Op::DivOrZero => at(0).div_or_zero(at(1)),
                Op::Power(_) => at(0).powf(*near),
                Op::Pow => (at(0).ln() * at(1)).exp(),
                Op::Exp => at(0).exp(),
                Op::Ln => at(0).ln(),
                Op::Abs => at(0).abs(),
                Op::Sin => at(0).sin(),
                Op::Cos => at(0).cos(),
                Op::Tanh => at(0).tanh(),
                Op::Min => Scalar::min(at(0), at(1)),
                Op::Max => Scalar::max(at(0), at(1)),
                Op::Squares(_) => at(0),
                Op::Guard(signs)
                    if at(1)
                        .partial_cmp(&0.0)
                        .is_some_and(|sign| crate::Signs::from(sign).within(*signs)) =>
                {
                    at(0)
                }
                _ => f64::NAN,
            });
        }
        self.outputs.iter().map(|&at| values[at]).collect()
    }
}

impl Exact {
    /// The value of an expression with no unknowns, if it certainly has one.
    pub fn value(&self, budget: &Budget) -> Option<Value> {
        Program::new(std::slice::from_ref(self)).enclose(&[], Value::BITS, budget).pop()?
    }
}
