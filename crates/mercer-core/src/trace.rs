//! The scalar that records what is done to it, and the flattening of that record into a [`Tape`].

use std::collections::{BTreeMap, HashMap};
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use num_traits::{One, Zero};

use crate::tape::{Binary, Measure, Param, Statistic, Step, Unary};
use crate::{Fold, Pair, Scalar, Side, Tape};

/// A [`Scalar`] whose value is the expression that made it. See [`Tape::trace`].
#[derive(Clone)]
pub struct Traced(Rc<Node>);

/// The [`Pair`] of unknown points that [`Tape::trace`] hands to a formula.
#[derive(Clone)]
pub struct TracedPair {
    points: [Side; 2],
    lengths: Vec<Rc<[Traced]>>,
}

struct Node {
    /// Rises with creation, so sorting by it puts operands before their uses.
    id: u64,
    kind: Kind,
    operands: Vec<Traced>,
}

enum Kind {
    Constant(f64),
    Pi,
    Param(Param),
    /// xₖ or zₖ in the term of a fold.
    Element,
    Unary(Unary),
    Binary(Binary),
    Power(i32),
    Statistic(Measure, TracedPair),
    /// Its operands are the two elements and the term.
    Fold(Fold, TracedPair),
}

impl Traced {
    fn new(kind: Kind, operands: Vec<Self>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(Rc::new(Node { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), kind, operands }))
    }

    /// Everything that this value is computed from, length scales included.
    fn sources(&self) -> impl Iterator<Item = &Self> {
        let lengths = match &self.0.kind {
            Kind::Statistic(_, view) | Kind::Fold(_, view) => view.lengths.as_slice(),
            _ => &[],
        };
        self.0.operands.iter().chain(lengths.iter().flat_map(|lengths| lengths.iter()))
    }

    /// This value and all that it is computed from, in order of creation.
    fn history(&self) -> BTreeMap<u64, &Self> {
        let (mut seen, mut pending) = (BTreeMap::new(), vec![self]);
        while let Some(value) = pending.pop() {
            if seen.insert(value.0.id, value).is_none() {
                pending.extend(value.sources());
            }
        }
        seen
    }
}

impl Drop for Node {
    // A long sum is a deep chain, which the default recursive drop would overflow the stack on.
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.operands);
        while let Some(Traced(operand)) = pending.pop() {
            if let Some(mut unshared) = Rc::into_inner(operand) {
                pending.append(&mut unshared.operands);
            }
        }
    }
}

macro_rules! record_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Traced {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(Kind::Binary(Binary::$operator), vec![self, other])
            }
        }
    )*};
}

macro_rules! record_functions {
    ($($arity:ident $variant:ident $method:ident($($other:ident)?)),*) => {$(
        fn $method(self $(, $other: Self)?) -> Self {
            Self::new(Kind::$arity($arity::$variant), vec![self $(, $other)?])
        }
    )*};
}

record_operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Traced {
    type Output = Self;

    record_functions!(Unary Neg neg());
}

impl Zero for Traced {
    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn is_zero(&self) -> bool {
        matches!(self.0.kind, Kind::Constant(0.0))
    }
}

impl One for Traced {
    fn one() -> Self {
        Self::constant(1.0)
    }
}

impl Scalar for Traced {
    fn constant(value: f64) -> Self {
        Self::new(Kind::Constant(value), Vec::new())
    }

    fn param(name: &str, value: f64) -> Self {
        Self::new(Kind::Param(Param { name: name.into(), value }), Vec::new())
    }

    fn pi() -> Self {
        Self::new(Kind::Pi, Vec::new())
    }

    fn powi(self, exponent: i32) -> Self {
        Self::new(Kind::Power(exponent), vec![self])
    }

    record_functions!(
        Unary Exp exp(), Unary Ln ln(), Unary Sqrt sqrt(), Unary Abs abs(),
        Unary Sin sin(), Unary Cos cos(), Unary Tanh tanh(),
        Binary Min min(other), Binary Max max(other),
        Binary Powf powf(exponent), Binary DivOrZero div_or_zero(divisor)
    );
}

impl Default for TracedPair {
    fn default() -> Self {
        Self { points: [Side::X, Side::Z], lengths: Vec::new() }
    }
}

impl TracedPair {
    fn measure(&self, measure: Measure) -> Traced {
        Traced::new(Kind::Statistic(measure, self.clone()), Vec::new())
    }
}

impl Pair<Traced> for TracedPair {
    fn dot(&self) -> Traced {
        self.measure(Measure::Dot)
    }

    fn sq_dist(&self) -> Traced {
        self.measure(Measure::SqDist)
    }

    fn l1_dist(&self) -> Traced {
        self.measure(Measure::L1Dist)
    }

    fn coordinate(&self, k: usize) -> (Traced, Traced) {
        let of = |side| self.with_points([side; 2]).measure(Measure::Coordinate(k));
        (of(Side::X), of(Side::Z))
    }

    fn fold(&self, fold: Fold, term: &dyn Fn(Traced, Traced) -> Traced) -> Traced {
        let [x, z] = [(); 2].map(|()| Traced::new(Kind::Element, Vec::new()));
        let term = term(x.clone(), z.clone());
        Traced::new(Kind::Fold(fold, self.clone()), vec![x, z, term])
    }

    fn with_points(&self, points: [Side; 2]) -> Self {
        Self { points: points.map(|side| self.points[side as usize]), ..self.clone() }
    }

    fn with_lengths(&self, lengths: &[Traced]) -> Self {
        let mut view = self.clone();
        view.lengths.push(lengths.into());
        view
    }
}

pub(crate) fn record(value: &Traced) -> Tape {
    let history = value.history();
    let mut recorder = Recorder::default();
    let mut params = Vec::new();
    for (&id, value) in &history {
        // Elements are made just before their term, so the latest one belongs to the innermost fold.
        let mut open: Vec<u64> =
            value.sources().flat_map(|s| &recorder.open[&s.0.id]).copied().collect();
        match &value.0.kind {
            Kind::Element => open.push(id),
            Kind::Fold(..) => open.retain(|&element| element < value.0.operands[0].0.id),
            Kind::Param(param) => {
                recorder.params.insert(id, params.len());
                params.push(param.clone());
            }
            _ => {}
        }
        open.sort_unstable();
        open.dedup();
        recorder.open.insert(id, open);
    }
    let mut scope = Scope::default();
    let result = recorder.emit(value, &mut scope);
    Tape { steps: scope.ending_at(result), params }
}

#[derive(Default)]
struct Recorder {
    /// The position of each hyperparameter.
    params: HashMap<u64, usize>,
    /// The fold elements that each value varies with, in order of creation.
    open: HashMap<u64, Vec<u64>>,
}

/// The steps of the whole formula, or of the term of one fold.
#[derive(Default)]
struct Scope<'a> {
    elements: &'a [Traced],
    captures: Vec<&'a Traced>,
    steps: Vec<Step>,
    positions: HashMap<u64, usize>,
    /// Equal steps are stored once. The key is the step's debug text, which tells all floats apart.
    known: HashMap<String, usize>,
}

impl Recorder {
    /// Appends the steps of `root` to `scope` and returns the position of its value.
    fn emit<'a>(&self, root: &'a Traced, scope: &mut Scope<'a>) -> usize {
        let mut pending = vec![root];
        while let Some(value) = pending.pop() {
            if scope.positions.contains_key(&value.0.id) {
                continue;
            }
            match self.step(value, scope) {
                Ok(step) => scope.push(value, step),
                Err(missing) => {
                    pending.extend([value].into_iter().chain(missing.into_iter().rev()))
                }
            }
        }
        scope.positions[&root.0.id]
    }

    /// The step that computes `value`, or the operands that must be emitted before it.
    fn step<'a>(&self, value: &'a Traced, scope: &mut Scope<'a>) -> Result<Step, Vec<&'a Traced>> {
        let Node { id, kind, operands } = &*value.0;
        if let Some(input) = scope.elements.iter().position(|element| element.0.id == *id) {
            return Ok(Step::Input(input));
        }
        if scope.elements.first().is_some_and(|x| self.open[id].last() < Some(&x.0.id)) {
            scope.captures.push(value);
            return Ok(Step::Input(scope.captures.len() + 1));
        }
        let statistic = |measure, view: &'a TracedPair| {
            let lengths = view.lengths.iter().map(|lengths| scope.locate(lengths.iter()));
            let lengths = lengths.collect::<Result<_, _>>()?;
            Ok(Step::Statistic(Statistic { measure, points: view.points, lengths }))
        };
        match kind {
            Kind::Constant(constant) => Ok(Step::Constant(*constant)),
            Kind::Pi => Ok(Step::Pi),
            Kind::Param(_) => Ok(Step::Param(self.params[id])),
            // Smuggled out of its fold, an element means nothing; the NaN is reported as an error.
            Kind::Element => Ok(Step::Constant(f64::NAN)),
            Kind::Unary(f) => scope.locate(operands).map(|at| Step::Unary(*f, at[0])),
            Kind::Binary(f) => scope.locate(operands).map(|at| Step::Binary(*f, at[0], at[1])),
            Kind::Power(n) => scope.locate(operands).map(|at| Step::Power(at[0], *n)),
            Kind::Statistic(measure, view) => statistic(measure.clone(), view),
            Kind::Fold(fold, view) => {
                let mut inner = Scope { elements: &operands[..2], ..Scope::default() };
                let result = self.emit(&operands[2], &mut inner);
                let captures = scope.locate(inner.captures.iter().copied())?;
                let term = inner.ending_at(result);
                statistic(Measure::Fold { fold: *fold, term, captures }, view)
            }
        }
    }
}

impl<'a> Scope<'a> {
    /// The positions of `values`, or those of them that have none yet.
    fn locate(
        &self,
        values: impl IntoIterator<Item = &'a Traced> + Clone,
    ) -> Result<Vec<usize>, Vec<&'a Traced>> {
        let position = |value: &Traced| self.positions.get(&value.0.id).copied();
        let located = values.clone().into_iter().map(position).collect::<Option<_>>();
        located
            .ok_or_else(|| values.into_iter().filter(|value| position(value).is_none()).collect())
    }

    fn push(&mut self, value: &Traced, step: Step) {
        let position = *self.known.entry(format!("{step:?}")).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        });
        self.positions.insert(value.0.id, position);
    }

    fn ending_at(mut self, result: usize) -> Vec<Step> {
        self.steps.truncate(result + 1);
        self.steps
    }
}
