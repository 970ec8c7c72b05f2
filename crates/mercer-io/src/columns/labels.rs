//! Columns of words: each distinct one, and which of them each row has.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::HashMap;

use crate::cell::{number, words};
use crate::error::listed;

/// A label for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    /// The distinct labels, each in its commonest spelling: in numeric order if all are numbers,
    /// and otherwise in the order of their text.
    pub classes: Arc<[String]>,
    /// Each row's position in `classes`.
    pub codes: Vec<usize>,
}

/// What makes two labels the same, and orders them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key {
    /// The bits of an `f64`, made to sort as it does, and a whole number too long for one to hold.
    Number(i64, Option<i128>),
    Text(String),
}

impl Labels {
    /// Gathers class labels. `+1` and `1.0` are one class if every label is a number.
    pub fn new<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        Self::of_classes(cells).0
    }

    /// Also gives the sets of spellings that were taken as one.
    pub(super) fn of_classes<'a>(cells: impl Iterator<Item = &'a str>) -> (Self, Vec<String>) {
        let spellings = Spellings::new(cells);
        let is_numeric = spellings.texts.iter().all(|text| number_key(text).is_some());
        let key =
            |text: &str| number_key(text).filter(|_| is_numeric).unwrap_or_else(|| text_key(text));
        spellings.merge(key, |_, commonest| commonest.to_owned())
    }

    /// Gathers categories, named by their keys. Gaps are the empty category.
    pub(super) fn of_categories<'a>(
        cells: impl Iterator<Item = &'a str>,
        is_gap: impl Fn(&str) -> bool,
        are_answers: bool,
    ) -> (Self, Vec<String>) {
        let cells = cells.map(|cell| if is_gap(cell) { "" } else { cell });
        let key = |cell: &str| {
            let answer = are_answers.then(|| words::answer(cell)).flatten();
            answer.map_or_else(|| words::category_key(cell), String::from)
        };
        Spellings::new(cells).merge(key, |key, _| key.clone())
    }

    /// The position in `known` of each of [`classes`](Self::classes), where it has one.
    pub fn positions_in(&self, known: &[String]) -> Vec<Option<usize>> {
        let texts: HashMap<Key, usize> = known.iter().map(|text| text_key(text)).zip(0..).collect();
        let numbers: HashMap<Key, usize> =
            known.iter().zip(0..).filter_map(|(text, at)| Some((number_key(text)?, at))).collect();
        let find = |text| texts.get(&text_key(text)).or_else(|| numbers.get(&number_key(text)?));
        self.classes.iter().map(|text| find(text).copied()).collect()
    }

    /// The classes that some row of positive weight has, in order.
    pub fn occurring(&self, weight: impl Fn(usize) -> f64) -> impl Iterator<Item = &String> {
        let mut occurs = vec![false; self.classes.len()];
        self.codes.iter().enumerate().for_each(|(row, &code)| occurs[code] |= weight(row) > 0.0);
        self.classes.iter().zip(occurs).filter_map(|(class, occurs)| occurs.then_some(class))
    }

    /// The labels of these rows, with the same classes.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { classes: self.classes.clone(), codes: mercer_models::input::pick(&self.codes, rows) }
    }
}

fn text_key(text: &str) -> Key {
    Key::Text(words::label_key(text))
}

fn number_key(text: &str) -> Option<Key> {
    let value = number::plain(text).filter(|value| value.is_finite())?;
    let size = value.abs().to_bits() as i64;
    let exact = text.parse().ok().filter(|_| value.abs() >= 2f64.powi(53));
    Some(Key::Number(if value < 0.0 { -size } else { size }, exact))
}

/// The distinct cells of a column, exactly as written.
struct Spellings<'a> {
    texts: Vec<&'a str>,
    counts: Vec<usize>,
    codes: Vec<usize>,
}

impl<'a> Spellings<'a> {
    fn new(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut known: HashMap<&str, usize> = HashMap::default();
        let (mut texts, mut counts) = (Vec::new(), Vec::new());
        let code = |cell| {
            let code = *known.entry(cell).or_insert_with(|| {
                texts.push(cell);
                counts.push(0);
                texts.len() - 1
            });
            counts[code] += 1;
            code
        };
        let codes = cells.map(code).collect();
        Self { texts, counts, codes }
    }

    /// Joins the spellings that share a key. Nothing in the result depends on the order of rows.
    fn merge<K: Ord>(
        mut self,
        key: impl Fn(&str) -> K,
        name: impl Fn(&K, &str) -> String,
    ) -> (Labels, Vec<String>) {
        let commonest_first = |a: usize, b: usize| -> Ordering {
            let rank = |at: usize| (self.texts[at].len(), self.texts[at]);
            self.counts[b].cmp(&self.counts[a]).then(rank(a).cmp(&rank(b)))
        };
        let mut keyed: Vec<(K, usize)> = self.texts.iter().map(|text| key(text)).zip(0..).collect();
        keyed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| commonest_first(a.1, b.1)));

        let (mut classes, mut merged) = (Vec::new(), Vec::new());
        let mut class_of = vec![0; self.texts.len()];
        for group in keyed.chunk_by(|a, b| a.0 == b.0) {
            group.iter().for_each(|&(_, spelling)| class_of[spelling] = classes.len());
            classes.push(name(&group[0].0, self.texts[group[0].1]));
            if group.len() > 1 {
                merged.push(listed(group.iter().map(|&(_, spelling)| self.texts[spelling]), 5));
            }
        }
        self.codes.iter_mut().for_each(|code| *code = class_of[*code]);
        (Labels { classes: classes.into(), codes: self.codes }, merged)
    }
}
