//! A claim as conditions on real numbers.

use std::collections::BTreeSet;
use std::rc::Rc;

use mercer_formula::syntax::{Chain, Declared, Kind, Link};
use mercer_symbolic::{Budget, Condition, Exact, Op, Prover, Signs, Symbol};
use num_traits::{One, Zero};

use super::comparison::{Comparison, Related, compare, relate, relations};
use super::{Effort, Search, coordinates};
use crate::meaning::tensor::Tensor;
use crate::meaning::{Definition, Definitions, Meaning, Result, Sizes};

/// A claim and all that it may refer to.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub definitions: &'a Definitions<'a>,
    pub bounds: &'a [(&'a str, &'a [Link])],
    pub given: &'a [Chain],
    pub chain: &'a Chain,
}

/// A claim read in general, or in one instance.
pub(super) struct Reading {
    pub hypotheses: Vec<Condition>,
    pub steps: Vec<Comparison>,
    /// The unknowns that the claim involves, and whether each is a function.
    pub unknowns: Vec<(String, Tensor, bool)>,
    pub sizes: Vec<Rc<str>>,
    /// The value of each named size, in an instance.
    pub size_values: Vec<(String, Exact)>,
    pub has_open_sums: bool,
    /// Whether an open size occurs in the claim, or in any bound.
    pub has_sizes: bool,
    /// The least value of an open size at which the claim keeps its meaning. A vector of length 1
    /// is a scalar, whose gradient is a column where its Jacobian would be a row.
    pub least_size: usize,
    /// The bounds that share no unknown with the claim. They may still rule out a size.
    other_bounds: Vec<Condition>,
    /// The last entry that the claim picks from a vector of open size.
    last_entry: usize,
}

impl Reading {
    pub fn new(text: Text<'_>, mode: Sizes) -> Result<Self> {
        let mut meaning = Meaning::new(text.definitions, mode);
        let claimed = relations(&meaning, text.chain)?;
        let given = text.given.iter().map(|chain| relations(&meaning, chain));
        let given = given.collect::<Result<Vec<_>>>()?.concat();
        let (used, sizes) = (meaning.unknowns.borrow().len(), meaning.sizes.borrow().clone());
        let bounds = bounds(&meaning, text)?;

        // Only now that every gradient has been taken may equations rewrite anything.
        let mut hypotheses = learn_equations(&mut meaning, &given)?;
        hypotheses.extend(consequences(&meaning, &given)?);
        let steps = claimed.iter().map(|claimed| step(&meaning, claimed));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        hypotheses.extend(facts_about_words(&meaning, &claimed)?);

        let sides = steps.iter().flat_map(|step| step.defined.clone());
        let values = sides.chain(hypotheses.iter().map(|hypothesis| hypothesis.value.clone()));
        let mut symbols = BTreeSet::from_iter(values.flat_map(|value| value.symbols()));
        for (_, unknown) in &meaning.unknowns.borrow()[..used] {
            symbols.extend(unknown.whole().symbols());
        }
        let (mut all, other_bounds) = connected(consequences(&meaning, &bounds)?, &mut symbols);
        all.extend(coordinates::of_entries(&symbols, &hypotheses, &meaning.words));
        all.extend(hypotheses);
        for size in sizes.iter().filter(|&name| symbols.contains(&Symbol::Real(name.clone()))) {
            let value = Exact::real(size) - Exact::one();
            all.push(Condition { value, signs: Signs::NON_NEGATIVE });
        }

        let open_entry = |symbol: &Symbol| match symbol {
            Symbol::Entry(_, k) if !meaning.words.behind(symbol).is_empty() => *k,
            _ => 1,
        };
        let size_value =
            |name: &Rc<str>| Some((name.to_string(), named(&meaning, name).ok()?.scalar()?));
        let has_sizes = !meaning.sizes.borrow().is_empty();
        Ok(Self {
            hypotheses: all,
            steps,
            unknowns: involved(&meaning, text, used, &symbols),
            size_values: sizes.iter().filter_map(size_value).collect(),
            sizes,
            has_open_sums: meaning.has_open_sums.get(),
            has_sizes,
            least_size: 1 + usize::from(meaning.has_open_jacobian.get()),
            other_bounds,
            last_entry: symbols.iter().map(open_entry).max().unwrap_or(1),
        })
    }

    /// Left minus right in normal form, if that is short.
    pub fn difference(&self, position: usize) -> Option<String> {
        let step = &self.steps[position];
        let [goal] = step.ways[0].as_slice() else { return None };
        let mut ring = Prover::new(&self.hypotheses, &Budget::new(200_000)).ok()?.ring().ok()?;
        let difference = ring
            .tidy(&goal.value)
            .ok()
            .filter(|value| !value.is_zero() && step.sides[0].scalar().is_some())?;
        let flipped = ring.tidy(&-difference.clone()).ok()?.text(150)?;
        let text = difference.text(150)?;
        let minuses = |text: &str| text.matches('-').count();
        Some(match minuses(&flipped) < minuses(&text) {
            true => format!("{flipped} (right minus left)"),
            false => format!("{text} (left minus right)"),
        })
        .filter(|text| text.len() <= 160)
    }

    /// What a proof of this step covers, beyond all values that meet the hypotheses.
    pub fn scope(&self, position: usize) -> Vec<String> {
        let step = &self.steps[position];
        let parts = || step.defined.iter().flat_map(Exact::parts);
        let mut scope = Vec::new();
        if !self.sizes.is_empty() {
            scope.push(match self.last_entry {
                1 => "in every dimension".into(),
                last => format!("in every dimension that has entry {last}"),
            });
        }
        if parts().any(|part| matches!(part.op(), Op::Apply(_, partials) if !partials.is_empty())) {
            scope.push("for smooth functions".into());
        }
        scope
    }

    /// Whether some point meets the hypotheses and gives both sides a value.
    pub fn is_ever_defined(&self, position: usize) -> bool {
        let [left, right] = self.steps[position].defined.clone();
        let impossible = Condition { value: left + right, signs: Signs::NONE };
        Search::new(&self.hypotheses, &[impossible], &[])
            .find(Effort::Full, &Effort::Glance.budget())
            .is_some()
    }

    /// Whether the unknowns that the claim leaves out can meet their bounds too.
    pub fn meets_other_bounds(&self) -> bool {
        let impossible = [Condition { value: Exact::zero(), signs: Signs::NONE }];
        let (mut rest, budget) = (self.other_bounds.clone(), Effort::Full.budget());
        while let Some(bound) = rest.pop() {
            let (mut group, others) = connected(rest, &mut bound.value.symbols());
            group.push(bound);
            if Search::new(&group, &impossible, &[]).find(Effort::Full, &budget).is_none() {
                return false;
            }
            rest = others;
        }
        true
    }
}

fn named(meaning: &Meaning<'_>, name: &str) -> Result<Tensor> {
    meaning.value(&Kind::Name(name.into()).into(), None)
}

fn bounds(meaning: &Meaning<'_>, text: Text<'_>) -> Result<Vec<Related>> {
    let each = text.bounds.iter().flat_map(|&(name, links)| links.iter().map(move |it| (name, it)));
    each.map(|(name, link)| relate(named(meaning, name)?, link, meaning.value(&link.right, None)?))
        .collect()
}

/// Makes rewriting rules of the equations of open size, and says that their sides are defined.
fn learn_equations(meaning: &mut Meaning<'_>, given: &[Related]) -> Result<Vec<Condition>> {
    let mut defined = Vec::new();
    for ([left, right], signs) in given {
        if *signs == Signs::ZERO && !left.is_fixed() {
            let difference = left.clone().minus(right);
            defined.push(Condition { value: difference.whole(), signs: Signs::ANY });
            for cell in &difference.cells {
                meaning.words.equate(cell, &meaning.budget)?;
            }
        }
    }
    Ok(defined)
}

fn consequences(meaning: &Meaning<'_>, relations: &[Related]) -> Result<Vec<Condition>> {
    let each = |(sides, signs): &Related| Ok(compare(meaning, sides, *signs)?.consequences());
    Ok(relations.iter().map(each).collect::<Result<Vec<_>>>()?.concat())
}

/// Where there is one open size, an inequality between sums may also hold term by term.
fn step(meaning: &Meaning<'_>, (sides, signs): &Related) -> Result<Comparison> {
    let mut step = compare(meaning, sides, *signs)?;
    if let [size] = &meaning.sizes.borrow()[..]
        && *signs != -*signs
        && sides[0].scalar().is_some()
        && let Some(goal) = coordinates::termwise(&step.ways[0][0], &Exact::real(size))
    {
        step.ways.push(vec![goal]);
    }
    Ok(step)
}

/// What is true of any vectors, but is lost when their products become symbols.
fn facts_about_words(meaning: &Meaning<'_>, claimed: &[Related]) -> Result<Vec<Condition>> {
    let (mut facts, Meaning { words, budget, .. }) = (Vec::new(), meaning);
    for ([left, right], _) in claimed.iter().filter(|(_, signs)| *signs != -*signs) {
        for value in words.rewritten_squares(&(left.whole() + right.whole()), budget)? {
            facts.push(Condition { value, signs: Signs::NON_NEGATIVE });
        }
    }
    let ones = words.lengths_of_ones().into_iter();
    facts.extend(ones.map(|value| Condition { value, signs: Signs::ZERO }));
    Ok(facts)
}

/// The first `used` unknowns and those that have any of the `symbols`, by name, functions last.
fn involved(
    meaning: &Meaning<'_>,
    text: Text<'_>,
    used: usize,
    symbols: &BTreeSet<Symbol>,
) -> Vec<(String, Tensor, bool)> {
    let mut involved = Vec::new();
    for (at, (name, value)) in meaning.unknowns.borrow().iter().enumerate() {
        if at < used || !value.whole().symbols().is_disjoint(symbols) {
            let definition = text.definitions.get(name);
            let is_function = matches!(definition, Some(Definition::Unknown(Declared::Function)));
            involved.push((name.to_string(), value.clone(), is_function));
        }
    }
    involved.sort_by(|a, b| (a.2, &a.0).cmp(&(b.2, &b.0)));
    involved
}

/// The `conditions` that bear on `symbols`, directly or through each other, and then the rest. The
/// symbols of the first join `symbols`.
fn connected(
    conditions: Vec<Condition>,
    symbols: &mut BTreeSet<Symbol>,
) -> (Vec<Condition>, Vec<Condition>) {
    let mut waiting: Vec<_> = conditions.into_iter().map(|c| (c.value.symbols(), c)).collect();
    let mut chosen = Vec::new();
    while let Some(at) = waiting.iter().position(|(own, _)| !own.is_disjoint(symbols)) {
        let (own, condition) = waiting.remove(at);
        symbols.extend(own);
        chosen.push(condition);
    }
    (chosen, waiting.into_iter().map(|(_, condition)| condition).collect())
}
