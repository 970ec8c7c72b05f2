//! What all the rules for kernels share: the facts, the budget, and the notes that make up a proof.
//!
//! Each rule returns `Some` if it applies, having noted itself.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use mercer_symbolic::{Budget, Condition, Exact, Prover, Result, Ring, Signs, Stuck};

use super::shape::{DIAGONAL, SWAPPED, Sides, X_AND_ORIGIN, Z_AND_ORIGIN, on, sides};

const MAX_DEPTH: usize = 80;

/// Proves kernels on the points that meet some facts. Those must say the same of `x` and of `z`,
/// and hold at the origin.
pub(crate) struct Rules {
    pub(super) prover: Prover,
    pub(super) ring: RefCell<Ring>,
    pub(super) dimension: Option<usize>,
    pub(super) budget: Budget,
    notes: RefCell<Vec<String>>,
    /// The expressions that no rule makes a kernel.
    pub(super) failed: RefCell<HashSet<u64>>,
    depth: Cell<usize>,
}

impl Rules {
    pub fn new(facts: &[Condition], dimension: Option<usize>, budget: &Budget) -> Result<Self> {
        let prover = Prover::new(facts, budget)?;
        let ring = RefCell::new(prover.ring()?);
        Ok(Self {
            prover,
            ring,
            dimension,
            budget: budget.clone(),
            notes: RefCell::default(),
            failed: RefCell::default(),
            depth: Cell::new(0),
        })
    }

    /// The rules that make `kernel` a kernel, or why they do not.
    pub fn prove(&self, kernel: &Exact) -> Result<Vec<String>> {
        let gap = self.first_gap(kernel)?;
        self.notes.take();
        let is_kernel = self.kernel(kernel).is_some();
        self.budget.spend(0)?;
        match gap {
            None if is_kernel => {
                let mut seen = HashSet::new();
                Ok(self.notes.take().into_iter().filter(|note| seen.insert(note.clone())).collect())
            }
            Some(gap) if is_kernel => {
                Err(Stuck(format!("the rules apply, but it is defined only where {gap}")))
            }
            _ => Err(Stuck("no closure rule applies".into())),
        }
    }

    /// The first condition for `value` to be defined that may fail.
    pub fn first_gap(&self, value: &Exact) -> Result<Option<Condition>> {
        // A conditionally negative ψ has 2ψ(x, z) ≥ ψ(x, x) + ψ(z, z), so its diagonal decides.
        let holds = |value: &Exact, signs: Signs| {
            Signs::POSITIVE.within(signs)
                && self.conditional_with(value, signs & Signs::NON_NEGATIVE).is_some()
        };
        let mut gaps = self.prover.gaps(value)?.into_iter();
        Ok(gaps.find(|Condition { value, signs }| {
            !holds(value, *signs) && !holds(&-value.clone(), -*signs)
        }))
    }

    /// Whether the two are f(x) and f(z).
    pub(super) fn are_mirrors(&self, a: &Exact, b: &Exact) -> bool {
        sides(a) != Sides::Both && self.is_zero(&(on(a, SWAPPED) - b.clone()))
    }

    /// Whether it is f(x) − f(z).
    pub(super) fn is_difference(&self, value: &Exact) -> bool {
        self.is_zero(&(value.clone() - on(value, X_AND_ORIGIN) + on(value, Z_AND_ORIGIN)))
    }

    pub(super) fn diagonal_has(&self, value: &Exact, signs: Signs) -> bool {
        self.shows(&on(value, DIAGONAL), signs)
    }

    pub(super) fn shows(&self, value: &Exact, signs: Signs) -> bool {
        match value.number() {
            Some(number) => Signs::of(number).within(signs),
            None => self.prover.shows(value, signs) == Ok(true),
        }
    }

    pub(super) fn is_zero(&self, value: &Exact) -> bool {
        self.ring.borrow_mut().normal(value).is_ok_and(|form| form.is_zero())
    }

    pub(super) fn tidy(&self, value: &Exact) -> Option<Exact> {
        if value.number().is_some() {
            Some(value.clone())
        } else {
            self.ring.borrow_mut().tidy(value).ok()
        }
    }

    pub(super) fn note(&self, subject: &Exact, reason: &str) -> Option<()> {
        self.notes.borrow_mut().push(format!("{subject} is a kernel: {reason}"));
        Some(())
    }

    pub(super) fn note_conditional(&self, subject: &Exact, reason: &str) -> Option<()> {
        self.notes.borrow_mut().push(format!("{subject} is conditionally negative: {reason}"));
        Some(())
    }

    /// Tries a rule, and forgets what it noted if it fails.
    pub(super) fn attempt<T>(&self, rule: impl FnOnce() -> Option<T>) -> Option<T> {
        let noted = self.notes.borrow().len();
        let outcome = self.nested(rule);
        if outcome.is_none() {
            self.notes.borrow_mut().truncate(noted);
        }
        outcome
    }

    pub(super) fn nested<T>(&self, rule: impl FnOnce() -> Option<T>) -> Option<T> {
        (self.depth.get() < MAX_DEPTH && self.budget.spend(5).is_ok()).then_some(())?;
        self.depth.update(|depth| depth + 1);
        let outcome = rule();
        self.depth.update(|depth| depth - 1);
        outcome
    }

    /// Pays for a pass over `value`.
    pub(super) fn spend(&self, value: &Exact) -> Option<()> {
        self.budget.spend(value.parts().len()).ok()
    }
}
