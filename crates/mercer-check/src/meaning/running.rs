//! An index that runs over all of an open size.
//!
//! The index i stands for the unit vector eᵢ, so `x[i]` is eᵢ·x and `row(X, i)` is X'·eᵢ. A sum
//! removes eᵢ again in one of two ways. It may keep its term whole, as a fold over coordinates. Or,
//! if the term is a polynomial, it may contract: Σ cᵢeᵢ = c, and Σ eᵢeᵢ' is the identity.

use std::rc::Rc;

use mercer_core::Fold;
use mercer_formula::syntax::{Expr, Kind};
use mercer_symbolic::{Exact, Op, Symbol};
use num_traits::One;

use super::pair::folded;
use super::tensor::{ONE, Size, Tensor};
use super::words::{Combination, Letter, Word, Words, add_term};
use super::{Bound, Meaning, Result, Scope, Sizes, local, wrong};

#[derive(Clone)]
pub(super) struct Running {
    /// The name of the unit vector, and of the index as a number.
    pub name: Rc<str>,
    pub size: Size,
}

impl Running {
    /// Whether the unit vector occurs in `term`.
    pub fn picks_in(&self, term: &Tensor, words: &Words) -> bool {
        term.cells.iter().flat_map(Combination::keys).any(|word| self.is_in(word))
            || term.whole().symbols().iter().any(|symbol| self.is_behind(symbol, words))
    }

    fn is_in(&self, word: &[Letter]) -> bool {
        word.iter().any(|letter| letter.name == self.name)
    }

    fn is_behind(&self, symbol: &Symbol, words: &Words) -> bool {
        words.behind(symbol).iter().any(|word| self.is_in(word))
    }

    /// The column whose i-th entry is `symbol`, if there is one that does not depend on i.
    fn column(&self, symbol: &Symbol, words: &Words) -> Option<Word> {
        let [a, b] = words.behind(symbol).try_into().ok()?;
        let (near, far) = if self.is_in(&a) { (a, b) } else { (b, a) };
        let column = [words.transposed(&near), far].concat().split_off(1);
        (near.last()?.name == self.name && !self.is_in(&column)).then_some(column)
    }
}

impl Meaning<'_> {
    /// The unit vector that `index` stands for, if it is a running index. It must fit `size`.
    pub(super) fn unit(
        &self,
        index: &Expr,
        size: &Size,
        scope: Scope<'_>,
    ) -> Result<Option<Tensor>> {
        let Kind::Name(name) = &index.kind else { return Ok(None) };
        let Some(Bound::Running(running)) = local(scope, name) else { return Ok(None) };
        if running.size != *size {
            let fault =
                format!("this index runs to {}, but that side has size {size}", running.size);
            return wrong(index.span, fault);
        }
        Ok(Some(Tensor::unknown(&running.name, [size.clone(), ONE])))
    }

    /// `term`, combined over every value of the index.
    pub(super) fn over_all(&self, fold: Fold, term: &Tensor, index: &Running) -> Result<Tensor> {
        self.has_open_sums.set(true);
        let kept = || self.kept_whole(fold, term, index);
        let contracted = || (fold == Fold::Sum).then(|| self.contracted(term, index))?;
        let sum = match self.mode {
            Sizes::Contracted => contracted().or_else(kept),
            _ => kept().or_else(contracted),
        };
        self.budget.spend(0)?;
        let reason = "a sum over an open size that is nested, or has vectors for terms, \
                      must be a polynomial in the entries that it picks";
        Ok(sum.unwrap_or_else(|| Tensor::beyond(term.shape.clone(), reason)))
    }

    fn kept_whole(&self, fold: Fold, term: &Tensor, index: &Running) -> Option<Tensor> {
        let term = term.scalar()?.substitute(|symbol| {
            Some(Symbol::Element(self.words.name(&index.column(symbol, &self.words)?)).into())
        });
        let is_free = !index.picks_in(&term.clone().into(), &self.words);
        let sum = folded(term, Some(fold), &index.size);
        (is_free && matches!(sum.op(), Op::Fold(_))).then(|| sum.into())
    }

    fn contracted(&self, term: &Tensor, index: &Running) -> Option<Tensor> {
        let words = &self.words;
        let varies = |part: &Exact| matches!(part.op(), Op::Symbol(s) if index.is_behind(s, words));
        let mut cells = vec![Combination::new(); term.cells.len()];
        for (sum, cell) in cells.iter_mut().zip(&term.cells) {
            for (word, coefficient) in cell {
                for (entries, scale) in coefficient.collect(varies)? {
                    self.budget.spend(40 * (1 + entries.len())).ok()?;
                    let symbols: Vec<_> = entries.iter().flat_map(Exact::symbols).collect();
                    let (number, word) = self.contract(&symbols, word, index)?;
                    add_term(sum, word, scale * number);
                }
            }
        }
        let sum = Tensor { shape: term.shape.clone(), cells };
        let is_square = term.scalar().is_some_and(|term| match term.op() {
            Op::Power(n) => *n == mercer_symbolic::rational::ratio(2, 1),
            op => matches!(op, Op::Squares(_)),
        });
        Some(if is_square { sum.map(|sum| sum.clone().squares("")) } else { sum })
    }

    /// The sum of (the product of `entries`) × `word`, as a number times a word.
    fn contract(&self, entries: &[Symbol], word: &Word, index: &Running) -> Option<(Exact, Word)> {
        let words = &self.words;
        let places: Vec<_> = (0..word.len()).filter(|&at| word[at].name == index.name).collect();
        if let ([entry], []) = (entries, &places[..])
            && let [a, b] = &words.behind(entry)[..]
            && let (Some((i, a)), Some((j, b))) = (a.split_last(), b.split_last())
            && [i, j].iter().all(|unit| unit.name == index.name)
        {
            let square = [&words.transposed(a), b].concat();
            return Some((words.trace(&square, &index.size), word.clone()));
        }
        let columns = entries.iter().map(|entry| index.column(entry, words));
        let mut columns = words.unpacked(columns.collect::<Option<_>>()?);
        let pack = |columns: Vec<Word>| {
            // A new letter would hide an enclosing index from its own sum.
            let is_hiding = columns.len() > 1 && columns.iter().any(|c| Self::has_fresh_letter(c));
            (!is_hiding).then(|| words.entrywise(columns, &index.size))
        };
        let splice = |at: usize, count: usize, middle: &[Letter]| {
            Some((Exact::one(), [&word[..at], middle, &word[at + count..]].concat()))
        };
        match places[..] {
            [] => {
                columns.sort_by_key(|column| (Self::has_fresh_letter(column), column.len()));
                let Some(longest) = columns.pop() else {
                    return Some((index.size.value(), word.clone()));
                };
                let (dot, _) = words.close([words.transposed(&pack(columns)?), longest].concat());
                Some((dot, word.clone()))
            }
            [at] if word[at].is_transposed => splice(at, 1, &words.transposed(&pack(columns)?)),
            [at] => splice(at, 1, &pack(columns)?),
            [at, next] if next == at + 1 && columns.is_empty() => splice(at, 2, &[]),
            _ => None,
        }
    }

    /// Whether `word` holds the unit vector of an index, or the step of a gradient.
    fn has_fresh_letter(word: &[Letter]) -> bool {
        word.iter().any(|letter| letter.name.contains(super::SUBSCRIPTS))
    }
}
