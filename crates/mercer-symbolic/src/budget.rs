//! Work is counted, not timed, so that a verdict is the same on every machine.

use std::cell::Cell;
use std::rc::Rc;

/// A result that fails with [`Stuck`].
pub type Result<T, E = Stuck> = std::result::Result<T, E>;

/// Why reasoning stopped without an answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Stuck(pub String);

/// An allowance of work, in units of about one operation on a term. Clones draw on the same one.
#[derive(Clone, Debug)]
pub struct Budget {
    limit: usize,
    spent: Rc<Cell<usize>>,
}

impl Budget {
    /// Allows `limit` units.
    #[allow(unexpected_cfgs, reason = "fuzzers set it")]
    pub fn new(limit: usize) -> Self {
        // A fuzzer learns more from many short attempts than from a few long ones.
        let limit = if cfg!(fuzzing) { limit / 20 } else { limit };
        Self { limit, spent: Rc::default() }
    }

    /// Takes `units`, and fails from the moment that the limit is passed.
    pub fn spend(&self, units: usize) -> Result<()> {
        self.spent.update(|spent| spent.saturating_add(units));
        if self.spent.get() > self.limit {
            return Err(Stuck(format!("the work passes the limit of {} operations", self.limit)));
        }
        Ok(())
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(3_000_000)
    }
}
