//! A kernel in a model file: the steps of its tape.
//!
//! The formula's text is kept beside them for people to read. It is never parsed back, so a later
//! change to a named kernel or to the parser cannot move a saved model's predictions.

use mercer_core::tape::{Binary, Measure, Param, Statistic, Step, Unary};
use mercer_core::{Fold, Side, Tape};
use mercer_formula::Formula;
use mercer_kernels::{AnyKernel, Kernel, Properties};

use super::{Node, Stored, damaged};
use crate::Result;

impl Stored for AnyKernel {
    fn store(&self) -> Node {
        let Properties { non_negative_input, indefinite } = self.properties();
        Node::record()
            .with("formula", &formula_of(self))
            .with_node("steps", Node::list(self.as_tape().steps()))
            .with_node("params", Node::list(self.as_tape().params()))
            .with("non_negative_input", &non_negative_input)
            .with("indefinite", &indefinite)
    }

    fn restore(node: &Node) -> Result<Self> {
        let tape = Tape::new(node.field("steps").items()?, node.field("params").items()?)?;
        let properties = Properties {
            non_negative_input: node.get("non_negative_input")?,
            indefinite: node.get("indefinite")?,
        };
        Ok(Self::from_parts(tape, properties, node.get("formula")?))
    }
}

/// The kernel in the formula language, unless it is past that language's limits.
pub(crate) fn formula_of(kernel: &AnyKernel) -> Option<String> {
    kernel.spelling().or_else(|| Some(Formula::of(kernel).ok()?.to_string()))
}

impl Stored for Param {
    fn store(&self) -> Node {
        Node::record().with("name", &self.name).with("value", &self.value)
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self { name: node.get("name")?, value: node.get("value")? })
    }
}

/// The file's names for the variants of an enum. The match makes a new variant a compile error.
macro_rules! spelt {
    ($type:ident { $($variant:ident = $name:literal),* }) => {
        impl Stored for $type {
            fn store(&self) -> Node {
                Node::json(match self { $(Self::$variant => $name),* })
            }

            fn restore(node: &Node) -> Result<Self> {
                match String::restore(node)?.as_str() {
                    $($name => Ok(Self::$variant),)*
                    other => Err(damaged(format!("{other:?} is unknown"))),
                }
            }
        }
    };
}
pub(super) use spelt;

spelt!(Side { X = "x", Z = "z" });
spelt!(Unary {
    Neg = "neg", Exp = "exp", Ln = "ln", Sqrt = "sqrt", Abs = "abs", Sin = "sin", Cos = "cos",
    Tanh = "tanh"
});
spelt!(Binary {
    Add = "add", Sub = "sub", Mul = "mul", Div = "div", DivOrZero = "div_or_zero", Min = "min",
    Max = "max", Powf = "powf"
});

fn tagged(op: &str) -> Node {
    Node::record().with("op", op)
}

impl Stored for Step {
    fn store(&self) -> Node {
        match self {
            Self::Constant(value) => tagged("constant").with("value", value),
            Self::Pi => tagged("pi"),
            Self::Param(index) => tagged("param").with("index", index),
            Self::Input(index) => tagged("input").with("index", index),
            Self::Unary(f, a) => tagged("unary").with("f", f).with("a", a),
            Self::Binary(f, a, b) => tagged("binary").with("f", f).with("a", a).with("b", b),
            Self::Power(a, n) => tagged("power").with("a", a).with_node("n", Node::json(n)),
            Self::Statistic(Statistic { measure, points: [first, second], lengths }) => {
                let points = measure.store().with("first", first).with("second", second);
                points.with_node("lengths", Node::json(lengths))
            }
        }
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(match node.get::<String>("op")?.as_str() {
            "constant" => Self::Constant(node.get("value")?),
            "pi" => Self::Pi,
            "param" => Self::Param(node.get("index")?),
            "input" => Self::Input(node.get("index")?),
            "unary" => Self::Unary(node.get("f")?, node.get("a")?),
            "binary" => Self::Binary(node.get("f")?, node.get("a")?, node.get("b")?),
            "power" => Self::Power(node.get("a")?, node.field("n").parse()?),
            _ => Self::Statistic(Statistic {
                measure: Measure::restore(node)?,
                points: [node.get("first")?, node.get("second")?],
                lengths: node.field("lengths").parse()?,
            }),
        })
    }
}

impl Stored for Measure {
    fn store(&self) -> Node {
        match self {
            Self::Dot => tagged("dot"),
            Self::SqDist => tagged("sqdist"),
            Self::L1Dist => tagged("l1dist"),
            Self::Coordinate(index) => tagged("coordinate").with("index", index),
            Self::Fold { fold, term, captures } => match fold {
                Fold::Sum => tagged("sum"),
                Fold::Product => tagged("product"),
                Fold::Subsets(size) => tagged("subsets").with("size", size),
            }
            .with_node("term", Node::list(term))
            .with_node("captures", Node::json(captures)),
        }
    }

    fn restore(node: &Node) -> Result<Self> {
        let fold = match node.get::<String>("op")?.as_str() {
            "dot" => return Ok(Self::Dot),
            "sqdist" => return Ok(Self::SqDist),
            "l1dist" => return Ok(Self::L1Dist),
            "coordinate" => return Ok(Self::Coordinate(node.get("index")?)),
            "sum" => Fold::Sum,
            "product" => Fold::Product,
            "subsets" => Fold::Subsets(node.field("size").parse::<u16>()?.into()),
            other => return Err(damaged(format!("the kernel has an unknown step, {other:?}"))),
        };
        Ok(Self::Fold {
            fold,
            term: node.field("term").items()?,
            captures: node.field("captures").parse()?,
        })
    }
}
