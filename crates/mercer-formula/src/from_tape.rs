//! A tape as an expression that repeats it operation for operation.

use mercer_core::tape::{Binary, Measure, Statistic, Step};
use mercer_core::{Fold, Tape};

use crate::error::Result;
use crate::syntax::{Argument, Expr, Kind, MAX_DEPTH, Operator, Span, binary_name, unary_name};

pub(crate) fn expression(tape: &Tape) -> Result<Expr> {
    Writer { tape, names: 0 }.block(tape.steps(), &[])
}

struct Writer<'a> {
    tape: &'a Tape,
    /// How many names have been made up.
    names: usize,
}

impl Writer<'_> {
    /// Steps that are used twice, lie too deep or enter a statistic get a name in a `with`, so the
    /// text grows in proportion to the tape.
    fn block(&mut self, steps: &[Step], inputs: &[Expr]) -> Result<Expr> {
        let mut uses = vec![0; steps.len()];
        for step in steps {
            let weight = if matches!(step, Step::Statistic(_)) { 2 } else { 1 };
            step.operands().into_iter().for_each(|operand| uses[operand] += weight);
        }
        let (mut written, mut depths) = (Vec::new(), Vec::<usize>::new());
        let mut definitions = Vec::new();
        for (step, uses) in steps.iter().zip(uses) {
            let mut depth = step.operands().iter().map(|&at| depths[at] + 1).max().unwrap_or(0);
            let mut expr = self.step(step, &written, inputs)?;
            let is_short = matches!(step, Step::Constant(_) | Step::Pi | Step::Input(_));
            if (uses > 1 && !is_short) || depth > MAX_DEPTH / 6 {
                let key = self.fresh("t");
                let value = std::mem::replace(&mut expr, name(&key));
                definitions.push(Argument { key: Some(key), value });
                depth = 0;
            }
            written.push(expr);
            depths.push(depth);
        }
        let value = written.pop().unwrap_or_else(|| number(0.0));
        if definitions.is_empty() {
            return Ok(value);
        }
        definitions.push(Argument { key: None, value });
        Ok(Kind::Call("with".into(), definitions).into())
    }

    fn step(&mut self, step: &Step, written: &[Expr], inputs: &[Expr]) -> Result<Expr> {
        let at = |position: &usize| written[*position].clone();
        Ok(match step {
            Step::Constant(value) => number(*value),
            Step::Pi => name("pi"),
            Step::Param(position) => number(self.tape.params()[*position].value),
            Step::Input(position) => inputs[*position].clone(),
            Step::Unary(function, a) => match unary_name(*function) {
                Some(function) => call(function, [at(a)]),
                None => Kind::Neg(at(a).into()).into(),
            },
            Step::Binary(function, a, b) => {
                let operator = match function {
                    Binary::Add => Operator::Add,
                    Binary::Sub => Operator::Sub,
                    Binary::Mul => Operator::Mul,
                    Binary::Div => Operator::Div,
                    _ => {
                        return Ok(call(
                            binary_name(*function).unwrap_or_default(),
                            [at(a), at(b)],
                        ));
                    }
                };
                Kind::Operations(at(a).into(), vec![(operator, at(b))]).into()
            }
            Step::Power(a, n) => Kind::Power(at(a).into(), number((*n).into()).into()).into(),
            Step::Statistic(statistic) => {
                let measured = self.measure(statistic, written)?;
                statistic.lengths.iter().rev().fold(measured, |inner, lengths| {
                    call(
                        "length_scales",
                        [inner, Kind::List(lengths.iter().map(at).collect()).into()],
                    )
                })
            }
        })
    }

    fn measure(&mut self, statistic: &Statistic, written: &[Expr]) -> Result<Expr> {
        let points = statistic.points.map(|side| name(["x", "z"][side as usize]));
        let pick = |point: Expr, at: Expr| Expr::from(Kind::Index(point.into(), vec![at]));
        Ok(match &statistic.measure {
            Measure::Dot => call("dot", points),
            Measure::SqDist => call("sqdist", points),
            Measure::L1Dist => call("l1dist", points),
            Measure::Coordinate(k) => pick(points[0].clone(), number(*k as f64 + 1.0)),
            Measure::Fold { fold, term, captures } => {
                // On a tape the inner statistic reads the plain points; in text it could not.
                let is_nested = term.iter().any(|step| matches!(step, Step::Statistic(_)));
                if is_nested && !statistic.lengths.is_empty() {
                    let message = "a fold inside a fold cannot be written under length scales";
                    return Err(Span::default().error(message));
                }
                let index = self.fresh("k");
                let elements = points.into_iter().map(|point| pick(point, name(&index)));
                let inputs: Vec<_> =
                    elements.chain(captures.iter().map(|&c| written[c].clone())).collect();
                let (function, size) = match fold {
                    Fold::Sum => ("sum", None),
                    Fold::Product => ("prod", None),
                    Fold::Subsets(size) => ("subsets", Some(number(*size as f64))),
                };
                let range = Kind::Range(number(1.0).into(), call("dim", [name("x")]).into());
                let mut arguments = vec![Argument { key: Some(index), value: range.into() }];
                arguments.extend(size.into_iter().chain([self.block(term, &inputs)?]).map(plain));
                Kind::Call(function.into(), arguments).into()
            }
        })
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }
}

fn number(value: f64) -> Expr {
    Kind::from(value).into()
}

fn name(text: &str) -> Expr {
    Kind::Name(text.into()).into()
}

fn plain(value: Expr) -> Argument {
    Argument { key: None, value }
}

fn call<const N: usize>(function: &str, arguments: [Expr; N]) -> Expr {
    Kind::Call(function.into(), arguments.map(plain).into()).into()
}
