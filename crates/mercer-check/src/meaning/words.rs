//! Vectors and matrices of any size, as sums of products of their names.
//!
//! A product such as u'·X·w that closes to a number becomes the symbol for a dot product. Nothing
//! is assumed of those symbols that real vectors could break, so what follows holds in every size.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use mercer_symbolic::{Budget, Exact, Result, Stuck, Symbol};
use num_traits::{One, Zero};

use super::tensor::Size;

/// How many times one product may be rewritten in a row.
const MAX_REWRITES: usize = 40;

/// A named vector or matrix, perhaps transposed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Letter {
    pub name: Rc<str>,
    pub is_transposed: bool,
    /// Whether its rows, and its columns, are of any number. Otherwise there is one.
    pub is_open: [bool; 2],
}

/// A product. The empty one is 1, or the identity.
pub(crate) type Word = Vec<Letter>;

/// A sum of words with scalar coefficients. A coefficient is never dropped, lest a pole go with it.
pub(crate) type Combination = BTreeMap<Word, Exact>;

/// The factors of an entrywise product, and their size.
type Entrywise = (Vec<Word>, Size);

/// Remembers the word behind each symbol, and the hypotheses about words.
#[derive(Default)]
pub(crate) struct Words {
    named: RefCell<HashMap<Rc<str>, Word>>,
    /// The letters that stand for entrywise products.
    products: RefCell<BTreeMap<Rc<str>, Entrywise>>,
    symmetric: BTreeSet<Rc<str>>,
    rules: Vec<(Word, Combination)>,
}

pub(crate) fn add_term(sum: &mut Combination, word: Word, coefficient: Exact) {
    let total = sum.remove(&word).unwrap_or_else(Exact::zero) + coefficient;
    sum.insert(word, total);
}

impl Words {
    pub fn transposed(&self, word: &[Letter]) -> Word {
        let flip = |Letter { name, is_transposed, is_open: [rows, columns] }: &Letter| Letter {
            name: name.clone(),
            is_transposed: !is_transposed && !self.symmetric.contains(name),
            is_open: [*columns, *rows],
        };
        word.iter().rev().map(flip).collect()
    }

    /// The name under which a column appears in symbols.
    pub fn name(&self, word: &[Letter]) -> Rc<str> {
        let text = |letter: &Letter| {
            format!("{}{}", letter.name, if letter.is_transposed { "'" } else { "" })
        };
        let name: Rc<str> = word.iter().map(text).collect::<Vec<_>>().join("*").into();
        self.named.borrow_mut().entry(name.clone()).or_insert_with(|| word.to_vec());
        name
    }

    /// The columns that `symbol` is about.
    pub fn behind(&self, symbol: &Symbol) -> Vec<Word> {
        let names = match symbol {
            Symbol::Real(_) => vec![],
            Symbol::Entry(name, _) | Symbol::Element(name) => vec![name],
            Symbol::Dot(a, b) => vec![a, b],
        };
        names.into_iter().filter_map(|name| self.named.borrow().get(name).cloned()).collect()
    }

    /// Takes out of `word` each run that multiplies to a number.
    pub fn close(&self, mut word: Word) -> (Exact, Word) {
        let mut number = Exact::one();
        while let Some(start) = word.iter().position(|letter| !letter.is_open[0])
            && let Some(length) = word[start..].iter().position(|letter| !letter.is_open[1])
        {
            let run: Word = word.drain(start..=start + length).collect();
            // A number is its own transpose, so either reading must give the same symbol.
            let (middle, mirrored) = (run.len() / 2, self.transposed(&run));
            let run =
                std::cmp::min_by_key(run, mirrored, |run| (run[middle].is_transposed, run.clone()));
            let (left, right) = run.split_at(middle);
            number =
                number * Symbol::dot(&self.name(&self.transposed(left)), &self.name(right)).into();
        }
        (number, word)
    }

    /// The entrywise product of `columns` of this size. Of none, it is a column of ones.
    pub fn entrywise(&self, mut columns: Vec<Word>, size: &Size) -> Word {
        columns.sort();
        let names: Vec<_> = columns.iter().map(|column| self.name(column)).collect();
        let name: Rc<str> = match &columns[..] {
            [] => format!("ones({})", size.value()).into(),
            [only] => return only.clone(),
            _ => format!("({})", names.join("∘")).into(),
        };
        self.products.borrow_mut().insert(name.clone(), (columns, size.clone()));
        vec![Letter { name, is_transposed: false, is_open: [true, false] }]
    }

    /// `columns`, with each entrywise product replaced by its factors.
    pub fn unpacked(&self, columns: Vec<Word>) -> Vec<Word> {
        let products = self.products.borrow();
        let factors = |column: Word| match &column[..] {
            [letter] if let Some((factors, _)) = products.get(&letter.name) => factors.clone(),
            _ => vec![column],
        };
        columns.into_iter().flat_map(factors).collect()
    }

    /// Whether an entrywise product hides `letter`.
    pub fn is_packed(&self, letter: &Letter) -> bool {
        let products = self.products.borrow();
        products.values().flat_map(|it| it.0.iter().flatten()).any(|each| each.name == letter.name)
    }

    /// For each column of ones, its squared length less its size, which is zero.
    pub fn lengths_of_ones(&self) -> Vec<Exact> {
        let products = self.products.borrow();
        let ones = products.iter().filter(|(_, (factors, _))| factors.is_empty());
        ones.map(|(name, (_, size))| Exact::from(Symbol::dot(name, name)) - size.value()).collect()
    }

    /// The trace of a square `word` of this size. Neither rotating nor transposing changes it.
    pub fn trace(&self, word: &[Letter], size: &Size) -> Exact {
        let rotated = |word: &[Letter], at: usize| [&word[at..], &word[..at]].concat();
        if let Some(row) = word.iter().position(|letter| !letter.is_open[0]) {
            return self.close(rotated(word, row)).0;
        }
        let mirrored = self.transposed(word);
        let forms = (0..word.len()).flat_map(|at| [rotated(word, at), rotated(&mirrored, at)]);
        let Some(least) = forms.clone().min() else { return size.value() };
        let trace = Exact::real(&format!("trace({})", self.name(&least)));
        // The trace of M·M' is the sum of the squared entries of M.
        let mut even = forms.filter(|form| form.len().is_multiple_of(2));
        if even.any(|form| form == self.transposed(&form)) { trace.squares("") } else { trace }
    }

    /// Learns that `zero` is zero, as a rule that removes one of its words.
    pub fn equate(&mut self, zero: &Combination, budget: &Budget) -> Result<()> {
        let mut zero = self.rewritten(zero, budget)?;
        zero.retain(|_, coefficient| !coefficient.is_zero());
        if let [(plain, a), (transposed, b)] = Vec::from_iter(&zero)[..]
            && plain.len() == 1
            && *transposed == self.transposed(plain)
            && (a.clone() + b.clone()).is_zero()
        {
            self.symmetric.insert(plain[0].name.clone());
            return Ok(());
        }
        // A lone name that occurs nowhere else can be removed for good; failing that, the longest word.
        let uses =
            |name: &Rc<str>| zero.keys().flatten().filter(|letter| letter.name == *name).count();
        let is_lone = |word: &Word| word.len() == 1 && uses(&word[0].name) == 1;
        let longest = zero.keys().map(Vec::len).max().unwrap_or(0).max(1);
        let candidates = zero
            .iter()
            .filter(|(word, c)| c.number().is_some() && (is_lone(word) || word.len() == longest));
        let Some((word, scale)) = candidates.max_by_key(|(word, _)| is_lone(word)) else {
            return Ok(());
        };
        if zero.values().all(Exact::has_sharp_domain) {
            let others = zero.iter().filter(|(other, _)| *other != word);
            let value: Combination =
                others.map(|(other, c)| (other.clone(), -c.clone() / scale.clone())).collect();
            let mirrored = self.transposed(word);
            if mirrored != *word && !zero.contains_key(&mirrored) {
                self.rules.push((
                    mirrored,
                    value.iter().map(|(w, c)| (self.transposed(w), c.clone())).collect(),
                ));
            }
            self.rules.push((word.clone(), value));
        }
        Ok(())
    }

    /// `sum` with the rules applied, to its words and inside its coefficients.
    pub fn rewritten(&self, sum: &Combination, budget: &Budget) -> Result<Combination> {
        let mut result = Combination::new();
        for (word, coefficient) in sum {
            let coefficient = self.rewritten_number(coefficient, budget)?;
            self.rewrite(word.clone(), coefficient, &mut result, 0, budget)?;
        }
        Ok(result)
    }

    pub fn rewritten_number(&self, value: &Exact, budget: &Budget) -> Result<Exact> {
        if self.rules.is_empty() && self.symmetric.is_empty() {
            return Ok(value.clone());
        }
        budget.spend(value.parts().len())?;
        let mut values = HashMap::new();
        for symbol in value.symbols() {
            let word = match self.behind(&symbol).as_slice() {
                [column] => column.clone(),
                [left, right] => [self.transposed(left), right.clone()].concat(),
                _ => continue,
            };
            let mut sum = Combination::new();
            self.rewrite(word, Exact::one(), &mut sum, 0, budget)?;
            let term = |(word, c): (Word, Exact)| match symbol {
                Symbol::Entry(_, k) => c * Symbol::Entry(self.name(&word), k).into(),
                Symbol::Element(_) => c * Symbol::Element(self.name(&word)).into(),
                _ => c,
            };
            let value: Exact = sum.into_iter().map(term).sum();
            values.insert(symbol, value);
        }
        Ok(value.substitute(|symbol| values.get(symbol).cloned()))
    }

    /// ‖a ± b‖², rewritten, for vectors of one size in `value`. Rewriting hides that these are not
    /// negative, which is what many inequalities rest on.
    pub fn rewritten_squares(&self, value: &Exact, budget: &Budget) -> Result<Vec<Exact>> {
        let dots = value.symbols().into_iter().filter(|_| !self.rules.is_empty());
        let dots: Vec<_> = dots
            .filter_map(|s| if let Symbol::Dot(a, b) = s { Some([a, b]) } else { None })
            .take(16)
            .collect();
        let meeting = dots
            .iter()
            .flat_map(|a| dots.iter().map(move |b| (a, b)))
            .filter(|(a, b)| a.iter().any(|name| b.contains(name)));
        let pairs: BTreeSet<_> = meeting
            .flat_map(|(a, b)| [(&a[0], &b[0]), (&a[0], &b[1]), (&a[1], &b[1])])
            .filter(|(a, b)| a < b)
            .collect();
        let dot = |a, b| Exact::from(Symbol::dot(a, b));
        let squares = pairs
            .into_iter()
            .flat_map(|(a, b)| [2, -2].map(|c| dot(a, a) + dot(b, b) + Exact::from(c) * dot(a, b)));
        squares.map(|square| self.rewritten_number(&square, budget)).collect()
    }

    fn rewrite(
        &self,
        mut word: Word,
        scale: Exact,
        sum: &mut Combination,
        depth: usize,
        budget: &Budget,
    ) -> Result<()> {
        budget.spend(4 + word.len() * (1 + self.rules.len()))?;
        if depth > MAX_REWRITES {
            return Err(Stuck(format!(
                "applying the hypotheses passes the limit of {MAX_REWRITES} rounds"
            )));
        }
        word.iter_mut()
            .for_each(|letter| letter.is_transposed &= !self.symmetric.contains(&letter.name));
        for (pattern, value) in &self.rules {
            if let Some(at) = word.windows(pattern.len()).position(|run| run == pattern) {
                return value.iter().try_for_each(|(middle, c)| {
                    let next = [&word[..at], middle, &word[at + pattern.len()..]].concat();
                    self.rewrite(next, scale.clone() * c.clone(), sum, depth + 1, budget)
                });
            }
        }
        let (number, word) = self.close(word);
        add_term(sum, word, scale * number);
        Ok(())
    }
}
