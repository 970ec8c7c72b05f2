//! The plain [`Pair`]: two points given by their coordinates.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::{Error, Fold, Pair, Result, Row, Scalar, Side};

/// Two points whose statistics are computed as their definitions read. Every fast path is tested
/// against this one.
#[derive(Clone)]
pub struct Points<'a, S> {
    x: &'a [S],
    z: &'a [S],
    /// For sparse points, the coordinates that `x` and `z` hold. The rest are 0 in both.
    columns: Option<&'a [u32]>,
    width: usize,
    lengths: Option<Rc<[S]>>,
    fault: &'a OnceCell<Error>,
}

impl<S: Scalar> Points<'_, S> {
    /// Runs `formula` on x and z. Fails if they, or the formula, disagree about the dimension.
    pub fn evaluate<T>(x: &[S], z: &[S], formula: impl FnOnce(&Points<'_, S>) -> T) -> Result<T> {
        if x.len() != z.len() {
            let (left, right) = (x.len(), z.len());
            return Err(Error::Data(format!("one point has {left} features, the other {right}")));
        }
        Self::run(x, z, None, x.len(), formula)
    }

    /// Runs `formula` on two points of `width` coordinates that are 0 outside `columns`, which
    /// must rise and stay below `width`. `x` and `z` hold a value for each of those columns.
    pub fn evaluate_sparse<T>(
        [x, z]: [&[S]; 2],
        columns: &[u32],
        width: usize,
        formula: impl FnOnce(&Points<'_, S>) -> T,
    ) -> Result<T> {
        let rises = columns.is_sorted_by(|a, b| a < b);
        let fits = columns.last().is_none_or(|&last| (last as usize) < width);
        if !(rises && fits && x.len() == columns.len() && z.len() == columns.len()) {
            return Err(Error::Data("the columns do not match the points".into()));
        }
        Self::run(x, z, Some(columns), width, formula)
    }

    fn run<T>(
        x: &[S],
        z: &[S],
        columns: Option<&[u32]>,
        width: usize,
        formula: impl FnOnce(&Points<'_, S>) -> T,
    ) -> Result<T> {
        let fault = OnceCell::new();
        let value = formula(&Points { x, z, columns, width, lengths: None, fault: &fault });
        fault.into_inner().map_or(Ok(value), Err)
    }

    /// `value` in units of the length scale of the coordinate stored at `position`.
    fn scaled(&self, position: usize, value: S) -> S {
        let Some(lengths) = &self.lengths else { return value };
        value / lengths[self.columns.map_or(position, |columns| columns[position] as usize)].clone()
    }

    fn stored(&self, position: usize) -> (S, S) {
        let (x, z) = (self.x[position].clone(), self.z[position].clone());
        (self.scaled(position, x), self.scaled(position, z))
    }

    /// Subtracts before scaling, which keeps the digits of close points far from the origin.
    fn differences(&self) -> impl Iterator<Item = S> {
        (0..self.x.len()).map(|k| self.scaled(k, self.x[k].clone() - self.z[k].clone()))
    }

    fn refuse(&self, need: String) {
        let width = self.width;
        self.fault
            .get_or_init(|| Error::Data(format!("the kernel {need}, but the data has {width}")));
    }
}

impl Points<'_, f64> {
    /// Runs `formula` on two rows of `width` columns, in time proportional to what they store.
    pub fn evaluate_rows<T>(
        x: Row<'_>,
        z: Row<'_>,
        width: usize,
        formula: impl FnOnce(&Points<'_, f64>) -> T,
    ) -> Result<T> {
        if let (Row::Dense(x), Row::Dense(z)) = (x, z) {
            return Self::evaluate(x, z, formula);
        }
        // As on a matrix's diagonal.
        if let (Row::Sparse(columns, x), Row::Sparse(others, z)) = (x, z)
            && columns == others
        {
            return Self::run(x, z, Some(columns), width, formula);
        }
        let most = x.values().len() + z.values().len();
        let (mut columns, mut left, mut right) =
            (Vec::with_capacity(most), Vec::with_capacity(most), Vec::with_capacity(most));
        x.zip(z, |column, x, z| {
            columns.push(column as u32);
            left.push(x);
            right.push(z);
        });
        Self::run(&left, &right, Some(&columns), width, formula)
    }
}

impl<S: Scalar> Pair<S> for Points<'_, S> {
    fn dot(&self) -> S {
        Fold::Sum.apply((0..self.x.len()).map(|k| self.stored(k)).map(|(x, z)| x * z))
    }

    fn sq_dist(&self) -> S {
        Fold::Sum.apply(self.differences().map(|difference| difference.clone() * difference))
    }

    fn l1_dist(&self) -> S {
        Fold::Sum.apply(self.differences().map(S::abs))
    }

    fn coordinate(&self, k: usize) -> (S, S) {
        let position = match self.columns {
            _ if k >= self.width => {
                self.refuse(format!("reads at least {} features", k.saturating_add(1)));
                None
            }
            Some(columns) => columns.binary_search(&(k as u32)).ok(),
            None => Some(k),
        };
        position.map_or_else(|| (S::zero(), S::zero()), |position| self.stored(position))
    }

    fn fold(&self, fold: Fold, term: &dyn Fn(S, S) -> S) -> S {
        let stored = (0..self.x.len()).map(|k| self.stored(k)).map(|(x, z)| term(x, z));
        let absent = self.width - self.x.len();
        if absent == 0 {
            return fold.apply(stored);
        }
        let (each, count) = (term(S::zero(), S::zero()), S::constant(absent as f64));
        match fold {
            Fold::Sum => fold.apply(stored) + count * each,
            Fold::Product => fold.apply(stored) * each.powf(count),
            Fold::Subsets(_) if each.is_zero() => fold.apply(stored),
            Fold::Subsets(_) => fold.apply(stored.chain(std::iter::repeat_n(each, absent))),
        }
    }

    fn with_points(&self, points: [Side; 2]) -> Self {
        let [x, z] = points.map(|side| [self.x, self.z][side as usize]);
        Self { x, z, ..self.clone() }
    }

    fn with_lengths(&self, lengths: &[S]) -> Self {
        if lengths.len() != self.width {
            self.refuse(format!("has length scales for {} features", lengths.len()));
            return self.clone();
        }
        let lengths = match &self.lengths {
            Some(outer) => outer.iter().zip(lengths).map(|(a, b)| a.clone() * b.clone()).collect(),
            None => lengths.into(),
        };
        Self { lengths: Some(lengths), ..self.clone() }
    }
}
