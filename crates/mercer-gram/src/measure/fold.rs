//! Sums and products of an arbitrary term over coordinates, a tile at a time.

use mercer_core::Fold;
use mercer_core::tape::Step;
use mercer_simd::{Level, Line, Program, Real, Source, Tiles, multiversion};

pub(super) struct Folding {
    fold: Fold,
    term: Program,
    /// For each input of `term`, whether it is the row's coordinate rather than the column's.
    reads_row: Vec<bool>,
}

pub(super) struct Scratch<T> {
    tiles: Tiles<T>,
    /// For [`Fold::Subsets`], the running answer for each smaller size of set, from 0.
    by_size: Vec<Vec<Line<T>>>,
}

impl Folding {
    /// `None` if the term has a fold of its own.
    pub fn new(
        fold: Fold,
        term: &[Step],
        captures: &[f64],
        swapped: bool,
        width: usize,
    ) -> Option<Self> {
        let mut reads_row = Vec::new();
        let source = |step: &Step| match *step {
            Step::Input(side @ (0 | 1)) => {
                reads_row.push((side == 0) != swapped);
                Some(Source::Input(reads_row.len() - 1))
            }
            Step::Input(input) => Some(Source::Constant(captures[input - 2])),
            Step::Unary(..) | Step::Binary(..) | Step::Power(..) => Some(Source::Computed),
            _ => None,
        };
        let sources = term.iter().map(source).collect::<Option<Vec<_>>>()?;
        // There is no set larger than all of the coordinates.
        let fold =
            if let Fold::Subsets(size) = fold { Fold::Subsets(size.min(width + 1)) } else { fold };
        Some(Self { fold, term: Program::new(term, &sources), reads_row })
    }

    pub fn cost(&self) -> usize {
        4 + self.term.cost() + 2 * self.sizes()
    }

    pub fn scratch<T: Real>(&self, lines: usize) -> Scratch<T> {
        Scratch {
            tiles: self.term.tiles(lines),
            by_size: vec![vec![Line::splat(0.0); lines]; self.sizes()],
        }
    }

    pub fn run<T: Real>(
        &self,
        level: Level,
        rows: &[T],
        panel: &[Line<T>],
        scratch: &mut Scratch<T>,
        out: &mut [Line<T>],
    ) {
        let is_product = matches!(self.fold, Fold::Product | Fold::Subsets(0));
        out.fill(Line::splat(f64::from(is_product)));
        for (size, lines) in scratch.by_size.iter_mut().enumerate() {
            lines.fill(Line::splat(f64::from(size == 0)));
        }
        for (k, column) in panel.iter().enumerate() {
            for (input, &reads_row) in self.reads_row.iter().enumerate() {
                let lines = &mut scratch.tiles.input(input)[..out.len()];
                if reads_row {
                    broadcast(rows[k..].iter().step_by(panel.len()), lines);
                } else {
                    multiversion(
                        #[inline(always)]
                        || lines.fill(*column),
                    );
                }
            }
            let terms = self.term.run(level, &mut scratch.tiles, out.len());
            match self.fold {
                Fold::Sum => add(terms, out),
                Fold::Product => merge(terms, terms, out, |product, term, _| product * term),
                Fold::Subsets(_) => {
                    let mut larger = &mut *out;
                    for smaller in scratch.by_size.iter_mut().rev() {
                        merge(terms, smaller, larger, |sum, term, smaller| sum + smaller * term);
                        larger = smaller;
                    }
                }
            }
        }
    }

    fn sizes(&self) -> usize {
        if let Fold::Subsets(size) = self.fold { size } else { 0 }
    }
}

/// Puts each value in every lane of its line.
pub(crate) fn broadcast<'a, T: Real>(values: impl Iterator<Item = &'a T>, lines: &mut [Line<T>]) {
    multiversion(
        #[inline(always)]
        || {
            for (line, &value) in lines.iter_mut().zip(values) {
                line.0.fill(value);
            }
        },
    );
}

pub(super) fn add<T: Real>(terms: &[Line<T>], sums: &mut [Line<T>]) {
    merge(terms, terms, sums, |sum, term, _| sum + term);
}

fn merge<T: Real>(
    a: &[Line<T>],
    b: &[Line<T>],
    out: &mut [Line<T>],
    update: impl Fn(T, T, T) -> T,
) {
    multiversion(
        #[inline(always)]
        || {
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                let (mut new, a, b) = (out.0, a.0, b.0);
                for lane in 0..mercer_simd::LANES {
                    new[lane] = update(new[lane], a[lane], b[lane]);
                }
                out.0 = new;
            }
        },
    );
}
