//! A claim as conditions on real numbers.

use std::collections::BTreeSet;
use std::rc::Rc;

use mercer_formula::syntax::{Chain, Declared, Expr, Kind, Link, Relation};
use mercer_symbolic::{Budget, Condition, Exact, Op, Prover, Signs, Symbol};
use num_traits::{One, Zero};

use super::{Effort, Search, coordinates};
use crate::meaning::tensor::{ONE, Size, Tensor};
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
    /// The bounds that share no unknown with the claim. They may still rule out a size.
    other_bounds: Vec<Condition>,
    /// The last entry that the claim picks from a vector of open size.
    last_entry: usize,
}

/// Two sides and a relation between them.
pub(super) struct Comparison {
    pub sides: [Tensor; 2],
    /// For each side, an expression that is defined just where it is.
    pub defined: [Exact; 2],
    /// Lists of conditions, any one of which gives the relation. In a fixed size there is one
    /// list, and the relation gives it too.
    pub ways: Vec<Vec<Condition>>,
    pub is_equation: bool,
}

impl Reading {
    pub fn new(text: Text<'_>, mode: Sizes) -> Result<Self> {
        let mut meaning = Meaning::new(text.definitions, mode);
        let claimed = relations(&meaning, text.chain)?;
        let mut given = Vec::new();
        for chain in text.given {
            given.extend(relations(&meaning, chain)?);
        }
        let (used, sizes) = (meaning.unknowns.borrow().len(), meaning.sizes.borrow().clone());
        let mut bounds = Vec::new();
        for &(name, links) in text.bounds {
            let unknown = meaning.value(&Kind::Name(name.into()).into(), None)?;
            for link in links {
                bounds.push(relate(unknown.clone(), link, meaning.value(&link.right, None)?)?);
            }
        }
        // Only now that every gradient has been taken may equations rewrite anything.
        let mut hypotheses = Vec::new();
        for (sides, signs) in
            given.iter().filter(|(sides, signs)| *signs == Signs::ZERO && !sides[0].is_fixed())
        {
            let difference = sides[0].clone().minus(&sides[1]);
            hypotheses
                .push(Condition { value: difference.whole(), signs: *signs | Signs::NON_ZERO });
            difference
                .cells
                .iter()
                .try_for_each(|cell| meaning.words.equate(cell, &meaning.budget))?;
        }
        let assumed = |relations: &[Related]| -> Result<Vec<Condition>> {
            let each = relations
                .iter()
                .map(|(sides, signs)| Ok(compare(&meaning, sides, *signs)?.consequences()));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        };
        hypotheses.extend(assumed(&given)?);
        let mut steps = claimed
            .iter()
            .map(|(sides, signs)| compare(&meaning, sides, *signs))
            .collect::<Result<Vec<_>>>()?;

        for (sides, _) in
            claimed.iter().filter(|(_, signs)| signs.is_definite() && *signs != Signs::ZERO)
        {
            let squares = meaning
                .words
                .rewritten_squares(&(sides[0].whole() + sides[1].whole()), &meaning.budget)?;
            hypotheses.extend(
                squares.into_iter().map(|value| Condition { value, signs: Signs::NON_NEGATIVE }),
            );
        }

        if let [size] = &meaning.sizes.borrow()[..] {
            for step in steps.iter_mut().filter(|step| step.sides[0].scalar().is_some()) {
                let goal = step.ways[0].first().filter(|goal| goal.signs != -goal.signs);
                let termwise =
                    goal.and_then(|goal| coordinates::termwise(goal, &Exact::real(size)));
                step.ways.extend(termwise.map(|goal| vec![goal]));
            }
        }
        let ones = meaning.words.lengths_of_ones().into_iter();
        hypotheses.extend(ones.map(|value| Condition { value, signs: Signs::ZERO }));

        let unknowns = meaning.unknowns.borrow();
        let mut symbols: BTreeSet<Symbol> =
            unknowns[..used].iter().flat_map(|(_, value)| value.whole().symbols()).collect();
        symbols.extend(
            steps
                .iter()
                .flat_map(|step| &step.defined)
                .chain(hypotheses.iter().map(|h| &h.value))
                .flat_map(Exact::symbols),
        );
        let (mut all, other_bounds) = connected(assumed(&bounds)?, &mut symbols);
        all.extend(coordinates::of_entries(&symbols, &hypotheses, &meaning.words));
        all.extend(hypotheses);
        let open_entry = |symbol: &Symbol| match symbol {
            Symbol::Entry(_, k) if !meaning.words.behind(symbol).is_empty() => *k,
            _ => 1,
        };
        let last_entry = symbols.iter().map(open_entry).max().unwrap_or(1);
        let size = |name: &Rc<str>| Size::Open(name.clone()).value();
        let counted = sizes.iter().filter(|name| symbols.contains(&Symbol::Real((*name).clone())));
        all.extend(counted.map(|name| Condition {
            value: size(name) - Exact::one(),
            signs: Signs::NON_NEGATIVE,
        }));

        let is_function = |name: &str| {
            matches!(text.definitions.get(name), Some(Definition::Unknown(Declared::Function)))
        };
        let involved = unknowns.iter().enumerate().filter(|(at, (_, value))| {
            *at < used || !value.whole().symbols().is_disjoint(&symbols)
        });
        let mut involved: Vec<_> = involved
            .map(|(_, (name, value))| (name.to_string(), value.clone(), is_function(name)))
            .collect();
        involved.sort_by(|a, b| (a.2, &a.0).cmp(&(b.2, &b.0)));
        let value_of = |name: &Rc<str>| {
            Some((
                name.to_string(),
                meaning.value(&Kind::Name(name.to_string()).into(), None).ok()?.scalar()?,
            ))
        };
        drop(unknowns);
        let size_values = sizes.iter().filter_map(value_of).collect();
        let has_open_sums = meaning.has_open_sums.get();
        let has_sizes = !meaning.sizes.borrow().is_empty();
        Ok(Self {
            hypotheses: all,
            steps,
            unknowns: involved,
            sizes,
            size_values,
            has_open_sums,
            has_sizes,
            other_bounds,
            last_entry,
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

impl Comparison {
    /// What follows from the relation.
    fn consequences(mut self) -> Vec<Condition> {
        // The first way for an equation of open size is enough for it, but does not follow from it.
        let skipped = usize::from(self.is_equation && !self.sides[0].is_fixed());
        self.ways.drain(skipped..).flatten().collect()
    }
}

/// Two sides of one shape, and the signs that their difference may have.
type Related = ([Tensor; 2], Signs);

fn relations(meaning: &Meaning<'_>, chain: &Chain) -> Result<Vec<Related>> {
    let sides = [&chain.first].into_iter().chain(chain.links.iter().map(|link| &link.right));
    let sides = sides.map(|side: &Expr| meaning.value(side, None)).collect::<Result<Vec<_>>>()?;
    sides
        .windows(2)
        .zip(&chain.links)
        .map(|(pair, link)| relate(pair[0].clone(), link, pair[1].clone()))
        .collect()
}

/// Spreads a scalar over the other side where that has one meaning: 0, or a bound on each entry.
fn relate(left: Tensor, link: &Link, right: Tensor) -> Result<Related> {
    let signs = match link.relation {
        Relation::Equal => Signs::ZERO,
        Relation::Unequal => Signs::NON_ZERO,
        Relation::Less => Signs::NEGATIVE,
        Relation::AtMost => Signs::NON_POSITIVE,
        Relation::Greater => Signs::POSITIVE,
        Relation::AtLeast => Signs::NON_NEGATIVE,
    };
    let is_order = signs != -signs;
    let spread = |side: &Tensor, other: &Tensor| match side.scalar() {
        Some(value) if value.is_zero() && other.scalar().is_none() => other.map(|_| value.clone()),
        // In a cell of open size, the empty word then stands for a column of ones.
        Some(value) if is_order => {
            Tensor { shape: other.shape.clone(), ..Tensor::column(vec![value; other.cells.len()]) }
        }
        _ => side.clone(),
    };
    let sides = [spread(&left, &right), spread(&right, &left)];
    if sides[0].shape != sides[1].shape || (is_order && !sides[0].is_column()) {
        return Err(link
            .span
            .error(format!("`{}` cannot compare {left} with {right}", link.relation))
            .into());
    }
    Ok((sides, signs))
}

fn compare(meaning: &Meaning<'_>, sides: &[Tensor; 2], signs: Signs) -> Result<Comparison> {
    let Meaning { words, budget, .. } = meaning;
    let difference = sides[0].clone().minus(&sides[1]);
    let all = |values: Vec<Exact>| -> Result<Vec<Condition>> {
        values
            .iter()
            .map(|value| Ok(Condition { value: words.rewritten_number(value, budget)?, signs }))
            .collect()
    };
    let column =
        if difference.shape[0] == ONE { difference.transposed(words) } else { difference.clone() };
    let length = || -> Result<Exact> {
        Ok(match &column {
            _ if column.is_fixed() => column.coefficients().map(|c| c.clone() * c.clone()).sum(),
            _ if column.is_column() => column.dot(&column, words, budget)?.squares(""),
            _ => Exact::beyond("a matrix of open size is compared with `!=`"),
        })
    };
    let ways = match signs {
        Signs::NON_ZERO if difference.scalar().is_none() => vec![all(vec![length()?])?],
        _ if difference.is_fixed() => vec![all(difference.coefficients().cloned().collect())?],
        Signs::ZERO => {
            let mut coefficients = Vec::new();
            for cell in &difference.cells {
                coefficients.extend(
                    words
                        .rewritten(cell, budget)?
                        .into_values()
                        .map(|value| Condition { value, signs }),
                );
            }
            [coefficients]
                .into_iter()
                .chain(column.is_column().then(|| all(vec![length()?])).transpose()?)
                .collect()
        }
        _ => vec![all(vec![column.coordinate(None, words)])?],
    };
    let [left, right] = sides.each_ref().map(|side| words.rewritten_number(&side.whole(), budget));
    Ok(Comparison {
        sides: sides.clone(),
        defined: [left?, right?],
        ways,
        is_equation: signs == Signs::ZERO,
    })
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
