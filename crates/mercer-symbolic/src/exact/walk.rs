//! Passes over an expression. None recurses, so depth is no danger.

use std::collections::{BTreeSet, HashMap, HashSet};

use num_traits::Signed;

use crate::{Condition, Exact, Op, Result, Signs, Stuck, Symbol};

impl Exact {
    /// The distinct parts of `roots`, operands first, leaving out those that are `done` and what
    /// lies only under them.
    pub(crate) fn parts_of(roots: &[Self], done: impl Fn(&Self) -> bool) -> Vec<&Self> {
        let (mut seen, mut parts) = (HashSet::new(), Vec::new());
        let mut pending: Vec<&Self> = roots.iter().collect();
        while let Some(part) = pending.pop() {
            if !done(part) && seen.insert(part.id()) {
                pending.extend(part.operands());
                parts.push(part);
            }
        }
        parts.sort_unstable_by_key(|part| part.id());
        parts
    }

    /// Its distinct parts, operands first and itself last.
    pub fn parts(&self) -> Vec<&Self> {
        Self::parts_of(std::slice::from_ref(self), |_| false)
    }

    /// Computes a value for each part from the values of its operands, and returns the last.
    pub(crate) fn reduce<T: Clone>(&self, mut step: impl FnMut(&Self, Vec<T>) -> T) -> T {
        let mut values: HashMap<u64, T> = HashMap::new();
        for part in self.parts() {
            let operands = part.operands().iter().map(|a| values[&a.id()].clone()).collect();
            values.insert(part.id(), step(part, operands));
        }
        values[&self.id()].clone()
    }

    /// The unknowns in it.
    pub fn symbols(&self) -> BTreeSet<Symbol> {
        self.parts().into_iter().filter_map(Self::symbol).cloned().collect()
    }

    /// The expression with each part for which `replacement` has a value replaced, all at once.
    #[must_use]
    pub fn replace(&self, mut replacement: impl FnMut(&Self) -> Option<Self>) -> Self {
        self.reduce(|part, operands: Vec<Self>| {
            let is_unchanged = operands.iter().zip(part.operands()).all(|(a, b)| a.id() == b.id());
            replacement(part).unwrap_or_else(|| match part.op() {
                _ if is_unchanged => part.clone(),
                Op::Add => operands.into_iter().sum(),
                op => Self::new(op.clone(), operands),
            })
        })
    }

    /// [`replace`](Self::replace) for unknowns.
    #[must_use]
    pub fn substitute(&self, mut value: impl FnMut(&Symbol) -> Option<Self>) -> Self {
        self.replace(|part| value(part.symbol()?))
    }

    /// The expression with `value` for `symbol`.
    #[must_use]
    pub fn at(&self, symbol: &Symbol, value: &Self) -> Self {
        self.substitute(|each| (each == symbol).then(|| value.clone()))
    }

    /// Conditions under which it is defined. Each is itself defined where the earlier ones hold.
    pub fn domain(&self) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        for part in self.parts() {
            let (operand, signs) = match part.op() {
                Op::Div => (1, Signs::NON_ZERO),
                Op::Guard(signs) => (1, *signs),
                Op::Ln | Op::Pow => (0, Signs::POSITIVE),
                Op::Power(n) => (
                    0,
                    match (n.is_integer(), n.is_negative()) {
                        (true, false) => continue,
                        (true, true) => Signs::NON_ZERO,
                        (false, false) => Signs::NON_NEGATIVE,
                        (false, true) => Signs::POSITIVE,
                    },
                ),
                _ => {
                    part.understood()?;
                    continue;
                }
            };
            let value = part.operands()[operand].clone();
            if !value.number().map_or(Signs::ANY, Signs::of).within(signs) {
                conditions.push(Condition { value, signs });
            }
        }
        Ok(conditions)
    }

    /// Whether it is surely undefined outside its [`domain`](Self::domain). The conditions of a
    /// series, a derivative or a varying power may ask for more than is needed.
    pub fn has_sharp_domain(&self) -> bool {
        !self.parts().iter().any(|part| matches!(part.op(), Op::Guard(_) | Op::Pow))
    }

    /// Fails if this very part has no meaning that can be reasoned about.
    pub(crate) fn understood(&self) -> Result<()> {
        match self.op() {
            Op::Beyond(reason) => Err(Stuck(reason.to_string())),
            Op::Factorial => Err(Stuck(format!(
                "`{self}` needs a whole number from 0 to the limit of 3000, or the index of a series"
            ))),
            _ => Ok(()),
        }
    }
}
