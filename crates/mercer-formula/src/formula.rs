//! A kernel read from text.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use mercer_core::tape::Param;
use mercer_core::{Pair, Scalar, Tape, Traced, Zero, require};
use mercer_kernels::{AnyKernel, Kernel, Properties};

use crate::error::Result;
use crate::named::{Missing, Named};
use crate::syntax::{Argument, Expr, Kind};
use crate::{Leaves, SourceError, evaluate, evident, from_tape};

/// A kernel written in the formula language. It prints as text that parses back to it.
///
/// Each literal is a hyperparameter, except in exponents, indices, ranges and the whole or
/// discrete settings of named kernels.
#[derive(Clone, Debug)]
pub struct Formula {
    expr: Expr,
    kernel: AnyKernel,
    /// For each hyperparameter, which of the literals it is, in the order of the text.
    literals: Vec<usize>,
}

/// A formula whose named kernels may leave their widths out, as in `rbf + 0.1*linear`.
#[derive(Clone, Debug)]
pub struct Template {
    expr: Expr,
    open: Vec<OpenWidth>,
    opens_lengths: bool,
    properties: Properties,
}

/// A width that a [`Template`] leaves to its caller. It multiplies a statistic of the two points,
/// so a larger value makes a narrower kernel, unless it [is a length](Self::is_length).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenWidth {
    /// The kernel's name, such as `rbf`.
    pub kernel: &'static str,
    /// The parameter's name, such as `gamma`.
    pub parameter: &'static str,
}

impl OpenWidth {
    /// Whether it divides a distance, so that a larger value makes a wider kernel.
    pub fn is_length(&self) -> bool {
        self.parameter == "length"
    }
}

impl Formula {
    /// Reads a formula that leaves nothing open.
    pub fn parse(text: &str) -> Result<Self> {
        let mut expr = Expr::parse(text)?;
        complete(&mut expr, false, |_| None);
        Self::lower(expr).map_err(|error| error.in_text(text, None))
    }

    /// Any kernel as a formula with the same values and properties: by name where it has one, and
    /// otherwise step by step. Fails only for a kernel that passes the language's limits or holds
    /// a constant that is not finite.
    pub fn of(kernel: &impl Kernel) -> Result<Self> {
        let text = match kernel.spelling() {
            Some(text) => text,
            None => from_tape::expression(&kernel.tape())?.to_string(),
        };
        Ok(Self::parse(&text)?.with_properties(kernel.properties()))
    }

    /// The same formula, known also to have these properties.
    #[must_use]
    pub fn with_properties(self, properties: Properties) -> Self {
        let properties = properties.union(self.properties());
        let kernel = AnyKernel::from_parts(self.tape(), properties, self.spelling());
        Self { kernel, ..self }
    }

    /// The hyperparameters, as on its [tape](Kernel::tape).
    pub fn params(&self) -> &[Param] {
        self.kernel.as_tape().params()
    }

    /// The positions among [`params`](Self::params) of those that the text spells out, as against
    /// defaults and open widths.
    pub fn written_params(&self) -> Vec<usize> {
        // A literal that was filled in has the span of the whole call.
        let (mut calls, mut is_written) = (HashSet::new(), Vec::new());
        self.expr.clone().walk(&mut |part| match part.kind {
            Kind::Call(..) => drop(calls.insert((part.span.start, part.span.end))),
            Kind::Number(_) => is_written.push(!calls.contains(&(part.span.start, part.span.end))),
            _ => {}
        });
        (0..self.literals.len()).filter(|&param| is_written[self.literals[param]]).collect()
    }

    /// The same formula, names and all, with a new value for each of [`params`](Self::params).
    pub fn with_params(&self, values: &[f64]) -> mercer_core::Result<Self> {
        self.kernel.as_tape().with_params(values)?;
        let values: HashMap<usize, f64> =
            self.literals.iter().copied().zip(values.to_vec()).collect();
        let mut expr = self.expr.clone();
        each_literal(&mut expr, |position, literal| {
            if let Some(&value) = values.get(&position) {
                literal.kind = value.into();
            }
        });
        Ok(Self::lower(expr)?.with_properties(self.properties()))
    }

    /// The tree, with the defaults of named kernels written out.
    pub fn expr(&self) -> &Expr {
        &self.expr
    }

    /// Whether it is one named kernel whose arguments are plain numbers.
    pub fn is_named(&self) -> bool {
        is_named(&self.expr)
    }

    /// Whether a fit should ask the checker about it. A named kernel tells the model itself
    /// whether it is indefinite, and sums, products and the like of true kernels are kernels.
    pub fn needs_screening(&self) -> bool {
        needs_screening(&self.expr, self.properties())
    }

    fn lower(mut expr: Expr) -> Result<Self> {
        let mut leaves = Hyperparameters::default();
        each_literal(&mut expr, |position, literal| {
            leaves.positions.insert(literal, position);
        });
        let mut outcome = Ok(Properties::default());
        let tape = Tape::trace(|pair| {
            let result = evaluate(&expr, pair, &leaves);
            outcome = result.clone().map(|(_, properties)| properties);
            result.map_or_else(|_| Traced::zero(), |(value, _)| value)
        });
        let properties = outcome?;
        // Only the literals that the value depends on reach the tape, labelled `position role`.
        let (literals, params) = tape
            .params()
            .iter()
            .filter_map(|Param { name, value }| {
                let (position, role) = name.split_once(' ')?;
                Some((position.parse::<usize>().ok()?, Param { name: role.into(), value: *value }))
            })
            .unzip();
        let tape = Tape::new(tape.steps().to_vec(), params)
            .map_err(|error| expr.span.error(error.to_string()))?;
        let kernel = AnyKernel::from_parts(tape, properties, Some(expr.to_string()));
        Ok(Self { expr, kernel, literals })
    }
}

impl Template {
    /// Reads a formula that may leave widths open, and checks everything else about it.
    pub fn parse(text: &str) -> Result<Self> {
        let (expr, mut open) = (Expr::parse(text)?, Vec::new());
        let mut example = expr.clone();
        complete(&mut example, false, |width| {
            open.push(width);
            Some(1.0)
        });
        let example = Formula::lower(example).map_err(|error| error.in_text(text, None))?;
        Ok(Self { expr, open, opens_lengths: false, properties: example.properties() })
    }

    /// The same, with each `length` that the text leaves out open too, where otherwise it is 1.
    #[must_use]
    pub fn with_open_lengths(self) -> Self {
        let mut open = Vec::new();
        complete(&mut self.expr.clone(), true, |width| {
            open.push(width);
            Some(1.0)
        });
        Self { open, opens_lengths: true, ..self }
    }

    /// The widths left open, in the order of the text.
    pub fn open_widths(&self) -> &[OpenWidth] {
        &self.open
    }

    /// The properties that it has for any widths.
    pub fn properties(&self) -> Properties {
        self.properties
    }

    /// As [`Formula::needs_screening`], for any widths.
    pub fn needs_screening(&self) -> bool {
        needs_screening(&self.expr, self.properties)
    }

    /// The formula with a value for each of [`open_widths`](Self::open_widths).
    pub fn bind(&self, widths: &[f64]) -> mercer_core::Result<Formula> {
        let rule = format!("{} values", self.open.len());
        require::that("the open widths", widths, widths.len() == self.open.len(), &rule)?;
        for (open, &width) in self.open.iter().zip(widths) {
            require::positive(open.parameter, width)?;
        }
        let (mut expr, mut widths) = (self.expr.clone(), widths.iter().copied());
        complete(&mut expr, self.opens_lengths, |_| widths.next());
        Ok(Formula::lower(expr)?.with_properties(self.properties))
    }
}

/// Writes out each named kernel's keys and defaults, and any open width that `width` supplies.
/// A misused kernel is left for lowering to report.
fn complete(expr: &mut Expr, opens_lengths: bool, mut width: impl FnMut(OpenWidth) -> Option<f64>) {
    expr.walk(&mut |call| {
        let Some(named) = Named::find(call).filter(|named| !named.parameters.is_empty()) else {
            return;
        };
        let Ok(given) = named.arguments(call) else { return };
        let literal = |value: f64| Expr { kind: value.into(), span: call.span };
        let arguments =
            named.parameters.iter().zip(given).filter_map(|(&(key, missing), given)| {
                let missing =
                    if opens_lengths && key == "length" { Missing::Open } else { missing };
                let value = match (given, missing) {
                    (Some(value), _) => value.clone(),
                    (None, Missing::Defaults(value)) => literal(value),
                    (None, Missing::Open) => {
                        literal(width(OpenWidth { kernel: named.name, parameter: key })?)
                    }
                    (None, Missing::Refused) => return None,
                };
                Some(Argument { key: Some(key.into()), value })
            });
        call.kind = Kind::Call(named.name.into(), arguments.collect());
    });
}

fn needs_screening(expr: &Expr, properties: Properties) -> bool {
    if properties.indefinite { !is_named(expr) } else { !evident::is_kernel(expr) }
}

fn is_named(expr: &Expr) -> bool {
    let is_number = |Argument { value, .. }: &Argument| {
        let magnitude = if let Kind::Neg(inner) = &value.kind { inner } else { value };
        matches!(magnitude.kind, Kind::Number(_))
    };
    Named::find(expr).and(expr.as_call()).is_some_and(|(_, all)| all.iter().all(is_number))
}

fn each_literal(expr: &mut Expr, mut visit: impl FnMut(usize, &mut Expr)) {
    let mut position = 0;
    expr.walk(&mut |part| {
        if matches!(part.kind, Kind::Number(_)) {
            visit(position, part);
            position += 1;
        }
    });
}

/// Lifts each literal once, however often a loop or `normalize` comes back to it.
#[derive(Default)]
struct Hyperparameters {
    positions: HashMap<*const Expr, usize>,
    lifted: RefCell<HashMap<usize, Traced>>,
}

impl Leaves<Traced> for Hyperparameters {
    fn literal(&self, expr: &Expr, value: f64, role: Option<&str>) -> Result<Traced> {
        let Some((role, &position)) = role.zip(self.positions.get(&std::ptr::from_ref(expr)))
        else {
            return Ok(Traced::constant(value));
        };
        let lift = || Traced::param(&format!("{position} {role}"), value);
        Ok(self.lifted.borrow_mut().entry(position).or_insert_with(lift).clone())
    }
}

impl Kernel for Formula {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        self.kernel.formula(pair)
    }

    fn properties(&self) -> Properties {
        self.kernel.properties()
    }

    fn spelling(&self) -> Option<String> {
        self.kernel.spelling()
    }

    fn tape(&self) -> Tape {
        self.kernel.tape()
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.kernel == other.kernel
    }
}

impl From<Formula> for Template {
    fn from(formula: Formula) -> Self {
        Self {
            properties: formula.properties(),
            expr: formula.expr,
            open: Vec::new(),
            opens_lengths: false,
        }
    }
}

macro_rules! as_text {
    ($($kind:ident),*) => {$(
        impl FromStr for $kind {
            type Err = SourceError;

            fn from_str(text: &str) -> Result<Self> {
                Self::parse(text)
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.expr.fmt(f)
            }
        }
    )*};
}

as_text!(Formula, Template);
