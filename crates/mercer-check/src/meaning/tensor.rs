//! The value of an expression: a scalar, a vector or a matrix, each side of a fixed size or of any.

use std::fmt;
use std::rc::Rc;

use mercer_symbolic::{Budget, Exact, Result, Symbol};
use num_traits::{One, Zero};

use super::words::{Combination, Letter, Word, Words, add_term};

/// A number of rows or columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Fixed(usize),
    /// Any number from 1 up, by its name.
    Open(Rc<str>),
}

pub(crate) const ONE: Size = Size::Fixed(1);

/// A grid of cells, row by row. A side of open size has a single cell, whose words span it.
#[derive(Clone)]
pub(crate) struct Tensor {
    pub shape: [Size; 2],
    pub cells: Vec<Combination>,
}

impl Size {
    /// The size of a kernel's points, where it may be any.
    pub fn any() -> Self {
        Self::Open("dim(x)".into())
    }

    pub fn cells(&self) -> usize {
        if let Self::Fixed(n) = self { *n } else { 1 }
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    pub fn value(&self) -> Exact {
        match self {
            Self::Fixed(n) => (*n as i64).into(),
            Self::Open(name) => Exact::real(name),
        }
    }
}

impl Tensor {
    /// Of fixed size, from its entries row by row.
    pub fn of(rows: usize, columns: usize, entries: impl IntoIterator<Item = Exact>) -> Self {
        let cells = entries.into_iter().map(|entry| [(Word::new(), entry)].into()).collect();
        Self { shape: [Size::Fixed(rows), Size::Fixed(columns)], cells }
    }

    pub fn column(entries: Vec<Exact>) -> Self {
        Self::of(entries.len(), 1, entries)
    }

    pub fn identity(size: Size) -> Self {
        let n = size.cells();
        let entries = (0..n * n).map(|at| i64::from(at / n == at % n).into());
        Self { shape: [size.clone(), size], ..Self::of(n, n, entries) }
    }

    /// The unknown vector or matrix called `name`.
    pub fn unknown(name: &str, shape: [Size; 2]) -> Self {
        let is_open = [shape[0].is_open(), shape[1].is_open()];
        let cell = |at: usize| {
            let (i, j) = (at / shape[1].cells() + 1, at % shape[1].cells() + 1);
            let letter = |name: String| {
                (vec![Letter { name: name.into(), is_transposed: false, is_open }], Exact::one())
            };
            Combination::from([match (is_open, shape[1] == ONE) {
                ([false, false], true) => (Word::new(), Symbol::Entry(name.into(), i).into()),
                ([false, false], false) => (Word::new(), Exact::real(&format!("{name}[{i}, {j}]"))),
                ([true, true], _) | ([true, false], true) => letter(name.into()),
                ([true, false], false) => letter(format!("{name}[:, {j}]")),
                ([false, true], _) => letter(format!("{name}[{i}, :]")),
            }])
        };
        Self { cells: (0..shape[0].cells() * shape[1].cells()).map(cell).collect(), shape }
    }

    /// A value of this shape that cannot be reasoned about.
    pub fn beyond(shape: [Size; 2], reason: &str) -> Self {
        Self::unknown("?", shape).map(|_| Exact::beyond(reason))
    }

    pub fn is_fixed(&self) -> bool {
        !self.shape.iter().any(Size::is_open)
    }

    pub fn is_column(&self) -> bool {
        self.shape[1] == ONE
    }

    pub fn scalar(&self) -> Option<Exact> {
        self.coefficients().next().filter(|_| self.shape == [ONE; 2]).cloned()
    }

    /// For a fixed size, these are its entries.
    pub fn coefficients(&self) -> impl Iterator<Item = &Exact> {
        self.cells.iter().flat_map(Combination::values)
    }

    pub fn map(&self, mut change: impl FnMut(&Exact) -> Exact) -> Self {
        let cells = self
            .cells
            .iter()
            .map(|cell| cell.iter().map(|(word, c)| (word.clone(), change(c))).collect());
        Self { cells: cells.collect(), shape: self.shape.clone() }
    }

    /// The sum with a tensor of the same shape.
    pub fn plus(mut self, other: Self) -> Self {
        for (sum, cell) in self.cells.iter_mut().zip(other.cells) {
            cell.into_iter().for_each(|(word, c)| add_term(sum, word, c));
        }
        self
    }

    pub fn minus(self, other: &Self) -> Self {
        self.plus(other.map(|c| -c.clone()))
    }

    pub fn transposed(&self, words: &Words) -> Self {
        let [rows, columns] = [self.shape[0].cells(), self.shape[1].cells()];
        let cell = |at: usize| {
            let cell = &self.cells[at % rows * columns + at / rows];
            cell.iter().map(|(word, c)| (words.transposed(word), c.clone())).collect()
        };
        Self {
            shape: [self.shape[1].clone(), self.shape[0].clone()],
            cells: (0..rows * columns).map(cell).collect(),
        }
    }

    /// The product with a tensor that has as many rows as this has columns.
    pub fn times(&self, other: &Self, words: &Words, budget: &Budget) -> Result<Self> {
        let [rows, inner, columns] =
            [&self.shape[0], &self.shape[1], &other.shape[1]].map(Size::cells);
        budget.spend(rows.saturating_mul(columns).saturating_mul(inner))?;
        let mut cells = vec![Combination::new(); rows * columns];
        for (at, sum) in cells.iter_mut().enumerate() {
            for k in 0..inner {
                for (left, a) in &self.cells[at / columns * inner + k] {
                    for (right, b) in &other.cells[k * columns + at % columns] {
                        budget.spend(cost(a) + cost(b) + 2 * (left.len() + right.len()))?;
                        let (number, word) = words.close([left.as_slice(), right].concat());
                        add_term(sum, word, a.clone() * b.clone() * number);
                    }
                }
            }
        }
        Ok(Self { shape: [self.shape[0].clone(), other.shape[1].clone()], cells })
    }

    /// The dot product with a column of the same size.
    pub fn dot(&self, other: &Self, words: &Words, budget: &Budget) -> Result<Exact> {
        Ok(self.transposed(words).times(other, words, budget)?.coefficients().cloned().sum())
    }

    /// Coordinate k of a column, from 1, or with no k the one that a fold runs over.
    pub fn coordinate(&self, k: Option<usize>, words: &Words) -> Exact {
        let cell = if self.is_fixed() { &self.cells[k.unwrap_or(1) - 1] } else { &self.cells[0] };
        let term = |(word, c): (&Word, &Exact)| match k {
            _ if word.is_empty() => c.clone(),
            Some(k) => c.clone() * Symbol::Entry(words.name(word), k).into(),
            None => c.clone() * Symbol::Element(words.name(word)).into(),
        };
        cell.iter().map(term).sum()
    }

    /// An expression that is defined just where all of this is.
    pub fn whole(&self) -> Exact {
        self.coefficients().cloned().fold(Exact::zero(), |all, c| all + c)
    }
}

/// The work of arithmetic on `value`, which is done at once if it is a number.
pub(crate) fn cost(value: &Exact) -> usize {
    value.number().map_or(1, mercer_symbolic::rational::cost)
}

impl From<Exact> for Tensor {
    fn from(scalar: Exact) -> Self {
        Self::of(1, 1, [scalar])
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

impl fmt::Display for Tensor {
    /// Its shape.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            [Size::Fixed(1), Size::Fixed(1)] => f.write_str("a scalar"),
            [rows, Size::Fixed(1)] => write!(f, "a vector of length {rows}"),
            [rows, columns] => write!(f, "a {rows} × {columns} matrix"),
        }
    }
}
