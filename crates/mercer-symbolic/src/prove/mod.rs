//! Proofs that an expression is zero, or has a sign, under hypotheses.
//!
//! This file reshapes the problem: it solves equations for unknowns, splits into cases and gives
//! vectors coordinates. What is left is a question about a polynomial, for [`polynomial`].

mod combination;
mod lemmas;
mod polynomial;
mod simplex;
mod squares;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use crate::poly::{Monomial, Poly, UNIT};
use crate::ring::Atom;
use crate::{Budget, Condition, Exact, Form, Op, Result, Ring, Signs, Symbol};

/// How many times a proof may split into cases, one inside another.
const MAX_SPLITS: usize = 16;

/// Reasons from a list of hypotheses.
#[derive(Clone)]
pub struct Prover {
    facts: Vec<Condition>,
    budget: Budget,
}

impl Prover {
    /// Assumes that each of `hypotheses` is defined and holds. One that cannot be reasoned about
    /// is left out.
    pub fn new(hypotheses: &[Condition], budget: &Budget) -> Result<Self> {
        let mut prover = Self { facts: Vec::new(), budget: budget.clone() };
        let (sharp, others): (Vec<_>, Vec<_>) =
            hypotheses.iter().partition(|h| h.value.has_sharp_domain());
        for hypothesis in sharp {
            let Ok(domain) = hypothesis.value.domain() else { continue };
            prover.facts.extend(domain.into_iter().chain([hypothesis.clone()]));
        }
        // These may hold outside the domain in which their normal forms are right.
        for hypothesis in others {
            if prover.gaps(&hypothesis.value).is_ok_and(|gaps| gaps.is_empty()) {
                prover.facts.push(hypothesis.clone());
            }
        }
        budget.spend(prover.facts.len())?;
        Ok(prover)
    }

    /// The prover with more hypotheses.
    pub fn assuming(&self, hypotheses: &[Condition]) -> Result<Self> {
        Self::new(&[&self.facts, hypotheses].concat(), &self.budget)
    }

    /// Whether it can show that `value` has one of `signs` wherever it is defined.
    pub fn shows(&self, value: &Exact, signs: Signs) -> Result<bool> {
        let problem = Problem {
            facts: self.facts.clone(),
            goal: Condition { value: value.clone(), signs },
            budget: &self.budget,
        };
        Ok(problem.solve(0)?
            || problem.in_coordinates().map_or(Ok(false), |problem| problem.solve(0))?)
    }

    /// Whether it can show that the hypotheses never hold together.
    pub fn is_contradictory(&self) -> Result<bool> {
        Ok(!self.facts.is_empty() && self.shows(&1.into(), Signs::NONE)?)
    }

    /// The conditions for `value` to be defined that it cannot show.
    pub fn gaps(&self, value: &Exact) -> Result<Vec<Condition>> {
        let (mut gaps, mut seen) = (Vec::new(), HashSet::new());
        for condition in value.domain()? {
            let text = condition.value.text(40).filter(|text| !text.contains('('));
            let key = text.unwrap_or_else(|| format!("#{}", condition.value.id()));
            if seen.insert((key, condition.signs))
                && !self.shows(&condition.value, condition.signs)?
            {
                gaps.push(condition);
            }
        }
        Ok(gaps)
    }

    /// A ring that knows the hypotheses.
    pub fn ring(&self) -> Result<Ring> {
        Ok(ring_of(&self.facts, &self.budget)?.0)
    }
}

/// A ring that knows `facts`, and the polynomials that they say are zero.
fn ring_of(facts: &[Condition], budget: &Budget) -> Result<(Ring, Vec<Poly>)> {
    let (mut ring, mut zeros) = (Ring::new(budget), Vec::new());
    budget.spend(10)?;
    // Bounds on single unknowns go first, since they simplify the rest.
    let (bounds, others): (Vec<_>, Vec<_>) =
        facts.iter().partition(|fact| fact.value.symbol().is_some());
    for fact in bounds.into_iter().chain(others) {
        let Ok(form) = ring.normal(&fact.value) else { continue };
        ring.assume(&form, fact.signs)?;
        if fact.signs == Signs::ZERO && !form.is_zero() {
            zeros.push(form.top);
        }
    }
    budget.spend(0)?;
    // Two bounds may meet. Bounds on every coordinate are left alone: solving them for a scalar
    // would carry a coordinate out of its fold.
    for (poly, _) in ring.facts.iter().filter(|(_, signs)| **signs == Signs::ZERO) {
        let is_new = !poly.is_zero() && zeros.iter().all(|zero| zero.primitive().1 != *poly);
        if is_new && poly.atoms().iter().all(|&at| !ring.atoms[at].has_element) {
            zeros.push(poly.clone());
        }
    }
    let mut equations = Vec::new();
    for zero in zeros {
        equations.extend(ring.consequences(&zero)?);
    }
    if !equations.is_empty() {
        ring.equate(equations.clone());
        ring.start_over();
    }
    Ok((ring, equations))
}

#[derive(Clone)]
struct Problem<'a> {
    facts: Vec<Condition>,
    goal: Condition,
    budget: &'a Budget,
}

impl Problem<'_> {
    fn solve(&self, splits: usize) -> Result<bool> {
        let (mut problem, mut ring) = self.without_solved_unknowns()?;
        let Condition { value, signs } = problem.goal.clone();
        self.budget.spend(value.parts().len() / 2)?;
        if signs != Signs::ZERO && ring.shape_signs(&value).within(signs) {
            return Ok(true);
        }
        let mut form = match ring.normal(&value) {
            Err(_) if splits > 0 && ring.is_contradictory()? => return Ok(true),
            // Inside a case, this may be a division by zero that only that case has.
            Err(_) if splits > 0 => return self.budget.spend(0).map(|()| false),
            form => form?,
        };
        if form.is_zero() && Signs::ZERO.within(signs) {
            return Ok(true);
        }
        if ring.has_split_atoms(&form) {
            // The first pass has met factors that may split the arguments of roots and logarithms.
            ring.start_over();
            form = ring.normal(&value)?;
        }
        let reduced = ring.simplify(&form)?;
        if ring.evident_signs(&reduced)?.within(signs) || ring.is_contradictory()? {
            return Ok(true);
        }
        ring.note_signed_terms(&value)?;
        if ring.shows_quickly(&form, signs)? {
            return Ok(true);
        }
        if splits < MAX_SPLITS
            && let Some((pivot, case)) = ring.case_split(&form, signs)
        {
            problem.facts.insert(0, Condition { value: pivot, signs: case });
            if !problem.solve(splits + 1)? {
                return Ok(false);
            }
            problem.facts[0].signs = !case;
            return problem.solve(splits + 1);
        }
        let shows = |ring: &mut Ring, signs| {
            Ok(ring.shows(&reduced, signs)? || (reduced != form && ring.shows(&form, signs)?))
        };
        if shows(&mut ring, signs)? || (splits > 0 && ring.shows(&form, Signs::NONE)?) {
            return Ok(true);
        }
        // A strict inequality follows from the weak one if equality is impossible.
        let is_strict =
            signs != Signs::NONE && signs.within(Signs::NON_ZERO) && splits < MAX_SPLITS;
        if is_strict && ring.may_assume(&form.top) && shows(&mut ring, signs | Signs::ZERO)? {
            problem.facts.insert(0, Condition { value, signs: Signs::ZERO });
            problem.goal = Condition { value: 1.into(), signs: Signs::NONE };
            return problem.solve(splits + 1);
        }
        Ok(false)
    }

    /// Replaces each unknown that an equation gives outright, and makes the ring of what is left.
    fn without_solved_unknowns(&self) -> Result<(Self, Ring)> {
        let (mut problem, mut solved) = (self.clone(), BTreeSet::new());
        loop {
            let (mut ring, equations) = ring_of(&problem.facts, self.budget)?;
            let Some((symbol, value)) = ring.solve_for_one(&equations, &solved)? else {
                return Ok((problem, ring));
            };
            if matches!(&symbol, Symbol::Dot(a, b) if a == b) {
                problem
                    .facts
                    .push(Condition { value: symbol.clone().into(), signs: Signs::NON_NEGATIVE });
            }
            problem.substitute(|each| (*each == symbol).then(|| value.clone()));
            solved.insert(symbol);
        }
    }

    /// Any m vectors can be rotated so that the i-th has only i coordinates, the last of them not
    /// negative. In those coordinates, Cauchy–Schwarz and its kin are sums of squares.
    fn in_coordinates(&self) -> Option<Self> {
        let symbols = self.facts.iter().chain([&self.goal]).flat_map(|c| c.value.symbols());
        let dots: Vec<[Rc<str>; 2]> = symbols
            .filter_map(|s| if let Symbol::Dot(a, b) = s { Some([a, b]) } else { None })
            .collect();
        let vectors: BTreeSet<_> = dots.iter().filter(|[a, b]| a != b).flatten().collect();
        let vectors: Vec<_> =
            (2..=6).contains(&vectors.len()).then(|| vectors.into_iter().collect())?;
        let coordinate = |i: usize, k: usize| Exact::real(&format!("{}@{k}", vectors[i]));
        let mut problem = self.clone();
        problem.substitute(|symbol| {
            let Symbol::Dot(a, b) = symbol else { return None };
            let (i, j) = (vectors.binary_search(&a).ok()?, vectors.binary_search(&b).ok()?);
            Some((0..=i.min(j)).map(|k| coordinate(i, k) * coordinate(j, k)).sum())
        });
        let last = (0..vectors.len())
            .map(|i| Condition { value: coordinate(i, i), signs: Signs::NON_NEGATIVE });
        problem.facts.extend(last);
        Some(problem)
    }

    fn substitute(&mut self, value: impl Fn(&Symbol) -> Option<Exact>) {
        for condition in self.facts.iter_mut().chain([&mut self.goal]) {
            condition.value = condition.value.substitute(&value);
        }
    }
}

impl Ring {
    /// Simpler polynomials that are zero because `zero` is.
    fn consequences(&mut self, zero: &Poly) -> Result<Vec<Poly>> {
        let signs = |(monomial, c)| Signs::of(c) * self.monomial_signs(monomial);
        if zero.len() > 1
            && zero.0.iter().map(signs).fold(Signs::NONE, |all, each| all | each).is_definite()
        {
            let each = zero.0.keys().map(|monomial| self.consequences(&monomial.clone().into()));
            return Ok(each.collect::<Result<Vec<_>>>()?.concat());
        }
        // Repeated factors, and those that cannot vanish, add nothing.
        let factors = self.factor(zero)?;
        let atoms =
            factors.monomial.0.iter().filter(|power| power.1 > 0).map(|&(at, _)| {
                match &self.atoms[at].atom {
                    Atom::Root(p) | Atom::Abs(p) => p.clone(),
                    _ => Poly::atom(at),
                }
            });
        let mut product = Poly::whole(1);
        for factor in atoms.chain(factors.polys.into_keys()).collect::<Vec<_>>() {
            if Signs::ZERO.within(self.linear_signs(&factor)?) {
                product = self.times(&product, &factor)?;
            }
        }
        Ok(vec![product])
    }

    /// An unknown in which one of the `equations` is linear with a coefficient that cannot vanish,
    /// and its value.
    fn solve_for_one(
        &mut self,
        equations: &[Poly],
        solved: &BTreeSet<Symbol>,
    ) -> Result<Option<(Symbol, Exact)>> {
        for equation in equations {
            let mut atoms = Vec::from_iter(equation.atoms());
            // An unknown with no sign to lose is the best one to be rid of.
            atoms.sort_by_key(|&at| self.atoms[at].signs != Signs::ANY);
            for at in atoms {
                let Atom::Symbol(symbol) = self.atoms[at].atom.clone() else { continue };
                let mut powers = equation.by_powers(at);
                let (slope, rest) = (powers.remove(&UNIT), powers.remove(&0).unwrap_or_default());
                let Some(slope) = slope.filter(|_| powers.is_empty() && !solved.contains(&symbol))
                else {
                    continue;
                };
                if self.plain_signs(&slope).within(Signs::NON_ZERO) {
                    let value = self.express_poly(&rest.negated()) / self.express_poly(&slope);
                    if !value.symbols().contains(&symbol) {
                        return Ok(Some((symbol, value)));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Takes the terms of a sum whose shapes give them a sign as facts, which outlive expanding.
    fn note_signed_terms(&mut self, value: &Exact) -> Result<()> {
        let (mut pending, mut room) = (vec![value], 40);
        while let Some(part) = pending.pop().filter(|_| room > 0) {
            room -= 1;
            match (self.shape_signs(part), part.op(), part.operands()) {
                (signs, ..) if signs.is_definite() => {
                    self.normal(part).and_then(|form| self.assume(&form, signs))?
                }
                (_, Op::Add, terms) => pending.extend(terms),
                (_, Op::Mul, [c, term] | [term, c]) if c.number().is_some() => pending.push(term),
                _ => {}
            }
        }
        Ok(())
    }

    fn has_split_atoms(&self, form: &Form) -> bool {
        form.polys().flat_map(Poly::atoms).any(|at| match &self.atoms[at].atom {
            Atom::Root(p) | Atom::Abs(p) | Atom::Log(p) => p.len() > 1,
            _ => false,
        })
    }

    /// A fact about one coordinate would be taken, inside a fold, to be about all of them.
    fn may_assume(&self, poly: &Poly) -> bool {
        !self.has_folds || poly.atoms().iter().all(|&at| !self.atoms[at].has_element)
    }

    /// A value and one of two cases for it, which together remove a magnitude or a guarded quotient.
    fn case_split(&self, form: &Form, goal: Signs) -> Option<(Exact, Signs)> {
        // Terms that work against the goal come first: the others are often settled by their sign.
        let (against, others): (Vec<_>, Vec<_>) =
            form.top.0.iter().partition(|(_, c)| !Signs::of(c).within(goal));
        let elsewhere = form.bottom.keys().chain(self.facts.keys()).flat_map(|poly| poly.0.keys());
        let monomials = against.into_iter().chain(others).map(|term| term.0).chain(elsewhere);
        let mut seen = HashSet::new();
        monomials
            .flat_map(|monomial: &Monomial| &monomial.0)
            .find_map(|&(at, _)| self.innermost_split(at, &mut seen))
    }

    fn innermost_split(&self, at: usize, seen: &mut HashSet<usize>) -> Option<(Exact, Signs)> {
        let entry = seen.insert(at).then(|| &self.atoms[at])?;
        entry.inner.iter().find_map(|&inner| self.innermost_split(inner, seen)).or_else(|| {
            let (poly, case) = match &entry.atom {
                Atom::Abs(poly) => (poly, Signs::NON_NEGATIVE),
                Atom::Reciprocal(poly) => (poly, Signs::NON_ZERO),
                _ => return None,
            };
            self.may_assume(poly).then(|| (self.express_poly(poly), case))
        })
    }
}
