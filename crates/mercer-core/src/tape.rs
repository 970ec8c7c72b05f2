//! A formula as data.

use crate::{Error, Fold, Pair, Result, Scalar, Side, Traced, TracedPair, require, trace};

/// A formula recorded as a straight list of steps, whose last step is its value.
///
/// A tape has no type parameters, so the engine runs any kernel with precompiled loops and a model
/// file can hold it. Replaying it on any [`Scalar`] repeats the formula operation for operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Tape {
    pub(crate) steps: Vec<Step>,
    pub(crate) params: Vec<Param>,
}

/// A hyperparameter. Its identity is its position in [`Tape::params`]; names may repeat.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// What the formula calls it.
    pub name: String,
    /// Its value.
    pub value: f64,
}

/// One operation. Operands are positions of earlier steps.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A literal.
    Constant(f64),
    /// π.
    Pi,
    /// The hyperparameter at this position.
    Param(usize),
    /// Inside a [`Measure::Fold`]: 0 is xₖ, 1 is zₖ, and the captures follow.
    Input(usize),
    /// A function of one step.
    Unary(Unary, usize),
    /// A function of two steps.
    Binary(Binary, usize, usize),
    /// A step to a whole power.
    Power(usize, i32),
    /// A fact about the points.
    Statistic(Statistic),
}

/// A [`Measure`] of a view of the pair.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistic {
    /// What is measured.
    pub measure: Measure,
    /// The points that it is measured on.
    pub points: [Side; 2],
    /// Successive rescalings of the coordinates: in each, the step that divides each coordinate.
    pub lengths: Vec<Vec<usize>>,
}

/// The questions that a [`Pair`] answers.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// x·z.
    Dot,
    /// ‖x − z‖².
    SqDist,
    /// ‖x − z‖₁.
    L1Dist,
    /// This coordinate of the first point.
    Coordinate(usize),
    /// A term for each coordinate, combined.
    Fold {
        /// How the terms combine.
        fold: Fold,
        /// The steps of one term, reading [`Step::Input`].
        term: Vec<Step>,
        /// The outer steps that the term reads.
        captures: Vec<usize>,
    },
}

/// The [`Scalar`] functions of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the `Scalar` method of the same name")]
pub enum Unary {
    Neg,
    Exp,
    Ln,
    Sqrt,
    Abs,
    Sin,
    Cos,
    Tanh,
}

/// The [`Scalar`] functions of two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the `Scalar` method of the same name")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    DivOrZero,
    Min,
    Max,
    Powf,
}

impl Tape {
    /// Records `formula` by running it once.
    pub fn trace(formula: impl FnOnce(&TracedPair) -> Traced) -> Self {
        trace::record(&formula(&TracedPair::default()))
    }

    /// A tape from its parts, checked so that it can be replayed.
    pub fn new(steps: Vec<Step>, params: Vec<Param>) -> Result<Self> {
        for param in &params {
            require::finite("a kernel parameter", param.value)?;
        }
        if is_well_formed(&steps, params.len(), 0) {
            Ok(Self { steps, params })
        } else {
            Err(Error::Data("the kernel's steps refer to values that do not exist".into()))
        }
    }

    /// The steps, never empty.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The hyperparameters, in the order that the formula lifts them.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The same formula with these hyperparameter values, one for each of [`params`](Self::params).
    pub fn with_params(&self, values: &[f64]) -> Result<Self> {
        let rule = format!("{} values", self.params.len());
        require::that("the kernel's parameters", values, values.len() == self.params.len(), &rule)?;
        let rename = |(old, &value): (&Param, &f64)| Param { name: old.name.clone(), value };
        Self::new(self.steps.clone(), self.params.iter().zip(values).map(rename).collect())
    }

    /// The hyperparameters as scalars, for [`replay_with`](Self::replay_with).
    pub fn lift_params<S: Scalar>(&self) -> Vec<S> {
        self.params.iter().map(|param| S::param(&param.name, param.value)).collect()
    }

    /// The formula's value on `pair`.
    pub fn replay<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.replay_with(&self.lift_params(), pair)
    }

    /// The formula's value with `params` standing for its hyperparameters. Any that `params` is
    /// too short to cover keep their values.
    pub fn replay_with<S: Scalar>(&self, params: &[S], pair: &impl Pair<S>) -> S {
        self.replay_steps(params, pair).pop().unwrap_or_else(S::zero)
    }

    /// Like [`replay_with`](Self::replay_with), but gives the value of every step.
    pub fn replay_steps<S: Scalar>(&self, params: &[S], pair: &impl Pair<S>) -> Vec<S> {
        let param = |position: usize| {
            params
                .get(position)
                .cloned()
                .unwrap_or_else(|| S::constant(self.params[position].value))
        };
        run(&self.steps, &param, &[], pair)
    }
}

impl Step {
    /// The earlier steps that this one reads.
    pub fn operands(&self) -> Vec<usize> {
        match self {
            Self::Constant(_) | Self::Pi | Self::Param(_) | Self::Input(_) => Vec::new(),
            Self::Unary(_, a) | Self::Power(a, _) => vec![*a],
            Self::Binary(_, a, b) => vec![*a, *b],
            Self::Statistic(Statistic { measure, lengths, .. }) => {
                let captures = match measure {
                    Measure::Fold { captures, .. } => captures.as_slice(),
                    _ => &[],
                };
                lengths.iter().flatten().chain(captures).copied().collect()
            }
        }
    }
}

impl Unary {
    /// The function's value at `a`.
    pub fn apply<S: Scalar>(self, a: S) -> S {
        match self {
            Self::Neg => -a,
            Self::Exp => a.exp(),
            Self::Ln => a.ln(),
            Self::Sqrt => a.sqrt(),
            Self::Abs => a.abs(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tanh => a.tanh(),
        }
    }
}

impl Binary {
    /// The function's value at `a` and `b`.
    pub fn apply<S: Scalar>(self, a: S, b: S) -> S {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::DivOrZero => a.div_or_zero(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Powf => a.powf(b),
        }
    }
}

fn run<S: Scalar, P: Pair<S>>(
    steps: &[Step],
    param: &dyn Fn(usize) -> S,
    inputs: &[S],
    pair: &P,
) -> Vec<S> {
    let mut values: Vec<S> = Vec::with_capacity(steps.len());
    for step in steps {
        let value = |position: &usize| values[*position].clone();
        let next = match step {
            Step::Constant(constant) => S::constant(*constant),
            Step::Pi => S::pi(),
            Step::Param(position) => param(*position),
            Step::Input(position) => inputs[*position].clone(),
            Step::Unary(function, a) => function.apply(value(a)),
            Step::Binary(function, a, b) => function.apply(value(a), value(b)),
            Step::Power(a, exponent) => value(a).powi(*exponent),
            Step::Statistic(Statistic { measure, points, lengths }) => {
                let view = lengths.iter().fold(pair.with_points(*points), |view, lengths| {
                    view.with_lengths(&lengths.iter().map(value).collect::<Vec<_>>())
                });
                match measure {
                    Measure::Dot => view.dot(),
                    Measure::SqDist => view.sq_dist(),
                    Measure::L1Dist => view.l1_dist(),
                    Measure::Coordinate(k) => view.coordinate(*k).0,
                    Measure::Fold { fold, term, captures } => view.fold(*fold, &|x, z| {
                        let inputs: Vec<S> =
                            [x, z].into_iter().chain(captures.iter().map(value)).collect();
                        run(term, param, &inputs, pair).pop().unwrap_or_else(S::zero)
                    }),
                }
            }
        };
        values.push(next);
    }
    values
}

fn is_well_formed(steps: &[Step], params: usize, inputs: usize) -> bool {
    let reads_what_exists = |(position, step): (usize, &Step)| {
        step.operands().iter().all(|&operand| operand < position)
            && match step {
                Step::Param(param) => *param < params,
                Step::Input(input) => *input < inputs,
                Step::Statistic(Statistic {
                    measure: Measure::Fold { term, captures, .. },
                    ..
                }) => is_well_formed(term, params, 2 + captures.len()),
                _ => true,
            }
    };
    !steps.is_empty() && steps.iter().enumerate().all(reads_what_exists)
}
