//! A counterexample, as a reader sees it.

use std::fmt;

use mercer_symbolic::{Budget, Exact, Program, Rational, Symbol, Value, rational};
use num_traits::Zero;

use super::reading::Reading;
use super::{Effort, Search};
use crate::meaning::tensor::Tensor;

/// Values that meet the hypotheses and break a relation.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// Each unknown of the claim, by name.
    pub values: Vec<(String, Assignment)>,
    /// The value of the left side there. A rounded one starts with `≈`.
    pub left: String,
    /// The value of the right side.
    pub right: String,
    /// Left minus right there, if the sides are too close to tell apart as printed.
    pub gap: Option<String>,
    /// The exact difference as a formula, if that is short, and which way round it is taken.
    pub difference: Option<String>,
}

/// The exact value of one unknown.
#[derive(Clone, Debug, PartialEq)]
pub enum Assignment {
    /// A scalar, or a size.
    Number(Rational),
    /// A vector.
    Vector(Vec<Rational>),
    /// A matrix, row by row.
    Matrix(Vec<Vec<Rational>>),
    /// A function, as a formula in the list t of all that it is given.
    Function(String),
}

impl Witness {
    /// Searches an instance, in which every size is fixed.
    pub(super) fn find(
        reading: &Reading,
        position: usize,
        effort: Effort,
        budget: &Budget,
    ) -> Option<Self> {
        let step = &reading.steps[position];
        let unknowns: Vec<Exact> = reading
            .unknowns
            .iter()
            .flat_map(|(_, value, _)| value.coefficients().cloned())
            .collect();
        let search = Search::new(&reading.hypotheses, &step.ways[0], &unknowns);
        let point = search.find(effort, budget).filter(|_| reading.meets_other_bounds())?;
        let at = |symbol: &Symbol| point.get(symbol).cloned().unwrap_or_default();
        let sizes = reading.size_values.iter().filter_map(|(name, size)| {
            Some((name.clone(), Assignment::Number(size.number()?.clone())))
        });
        let unknowns = reading.unknowns.iter().map(|(name, value, is_function)| {
            (name.clone(), Assignment::new(value, *is_function, at))
        });
        Some(Self::at(sizes.chain(unknowns).collect(), &step.sides, at))
    }

    pub(crate) fn at(
        values: Vec<(String, Assignment)>,
        sides: &[Tensor; 2],
        at: impl Fn(&Symbol) -> Rational,
    ) -> Self {
        let text = |tensor: &Tensor| {
            let program = Program::new(&Vec::from_iter(tensor.coefficients().cloned()));
            let point: Vec<Value> =
                program.symbols().iter().map(|symbol| at(symbol).into()).collect();
            let entries = program.enclose(&point, 4 * Value::BITS, &Budget::default());
            let entries: Vec<_> = entries
                .iter()
                .map(|entry| entry.as_ref().map_or("?".into(), Value::to_string))
                .collect();
            match tensor.shape[1].cells() {
                _ if tensor.scalar().is_some() => entries.concat(),
                1 => list(entries),
                columns => list(entries.chunks(columns).map(list)),
            }
        };
        let [left, right] = sides.each_ref().map(text);
        let gap = (left.replace('≈', "") == right.replace('≈', "")
            && (left.clone() + &right).contains('≈'))
        .then(|| text(&sides[0].clone().minus(&sides[1])));
        Self { values, left, right, gap, difference: None }
    }
}

impl Assignment {
    pub(crate) fn new(
        unknown: &Tensor,
        is_function: bool,
        at: impl Fn(&Symbol) -> Rational,
    ) -> Self {
        let symbols: Vec<Symbol> = unknown.coefficients().flat_map(Exact::symbols).collect();
        let mut entries: Vec<Rational> = symbols.iter().map(at).collect();
        if is_function {
            let terms = ["", "s", "dot(t, t)", "s^3"]
                .map(|term| if term.is_empty() { 1.into() } else { Exact::real(term) });
            let used = entries.into_iter().zip(terms).filter(|(c, _)| !c.is_zero());
            let formula = used.map(|(c, term)| Exact::from(c) * term).sum::<Exact>().to_string();
            let note =
                if formula.contains('s') { " with s = sum(k = 1..dim(t), k*t[k])" } else { "" };
            return Self::Function(format!("t ↦ {formula}{note}"));
        }
        match symbols.as_slice() {
            [Symbol::Real(name)] if !name.contains('[') => Self::Number(entries.remove(0)),
            _ if unknown.is_column() => Self::Vector(entries),
            _ => {
                Self::Matrix(entries.chunks(unknown.shape[1].cells()).map(<[_]>::to_vec).collect())
            }
        }
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let vector = |entries: &Vec<Rational>| list(entries.iter().map(rational::text));
        f.write_str(&match self {
            Self::Number(number) => rational::text(number),
            Self::Vector(entries) => vector(entries),
            Self::Matrix(rows) => list(rows.iter().map(vector)),
            Self::Function(formula) => formula.clone(),
        })
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.values.is_empty() {
            let values: Vec<_> =
                self.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            writeln!(f, "at {}", values.join(", "))?;
        }
        write!(f, "the left side is {} and the right side is {}", self.left, self.right)?;
        self.gap.iter().try_for_each(|gap| write!(f, ", a gap of {gap}"))?;
        self.difference.iter().try_for_each(|difference| write!(f, "\noff by {difference}"))
    }
}
