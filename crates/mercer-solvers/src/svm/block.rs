//! The problem on a working set alone, laid out for vector loops.

use std::ops::Range;

use mercer_core::{Gram, Result};
use mercer_simd::{Real, aligned};

use super::active::Active;
use super::problem::Variable;
use super::{Problem, Sums};

/// Each group is padded to a multiple of this, the most lanes that any vector has.
pub(super) const PADDING: usize = 16;

/// A working set's variables, each in a *slot*. Slots that only pad cannot move.
pub(super) struct Block {
    /// For each slot that holds a variable of the problem, its position among the active ones.
    pub positions: Vec<Option<usize>>,
    pub groups: Vec<Range<usize>>,
    pub variables: Vec<Variable>,
    pub beta: Vec<f64>,
    pub residuals: Vec<f64>,
    /// The row of K of each slot.
    rows: Vec<usize>,
    /// With no fixed sum, this slot's variable is unbounded and has no effect. Trading with it lets
    /// another move alone.
    slack: Option<usize>,
}

/// A precision that a [`Gram`] can fill a block in.
pub(super) trait Fill: Real {
    fn fill(gram: &dyn Gram, rows: &[usize], out: &mut [Self]) -> Result<()>;
}

impl Block {
    /// `chosen` holds positions in `active`, and is not empty.
    pub fn new(problem: &Problem, active: &Active, beta: &[f64], chosen: &[usize]) -> Self {
        let (mut positions, mut groups, mut slack) = (Vec::new(), Vec::new(), None);
        for group in &active.groups {
            let start = positions.len();
            positions.extend(
                chosen
                    .iter()
                    .filter(|position| group.contains(position))
                    .map(|&position| Some(position)),
            );
            if problem.sums == Sums::Free {
                slack = Some(positions.len());
                positions.push(None);
            }
            positions.resize(positions.len().next_multiple_of(PADDING), None);
            groups.push(start..positions.len());
        }
        let rows: Vec<usize> = positions
            .iter()
            .map(|position| active.variables[position.unwrap_or(chosen[0])])
            .collect();
        let slots = || positions.iter().zip(&rows);
        let fixed = Variable { lower: 0.0, upper: 0.0, epsilon: 0.0 };
        let mut variables: Vec<_> =
            slots().map(|(position, &i)| position.map_or(fixed, |_| problem.variable(i))).collect();
        if let Some(slack) = slack {
            variables[slack] =
                Variable { lower: f64::NEG_INFINITY, upper: f64::INFINITY, epsilon: 0.0 };
        }
        let beta = slots().map(|(position, &i)| position.map_or(0.0, |_| beta[i])).collect();
        let residuals = positions
            .iter()
            .map(|position| position.map_or(0.0, |at| active.residuals[at]))
            .collect();
        Self { positions, groups, variables, beta, residuals, rows, slack }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The block's own square of K, row after row, in `storage`.
    pub fn kernel<'a, T: Fill>(&self, gram: &dyn Gram, storage: &'a mut Vec<T>) -> Result<&'a [T]> {
        let kernel = aligned(storage, self.len() * self.len());
        T::fill(&*gram.columns(&self.rows), &self.rows, kernel)?;
        if let Some(slack) = self.slack {
            kernel[slack * self.len()..][..self.len()].fill(T::of(0.0));
            kernel[slack..].iter_mut().step_by(self.len()).for_each(|value| *value = T::of(0.0));
        }
        Ok(kernel)
    }
}

impl Fill for f32 {
    fn fill(gram: &dyn Gram, rows: &[usize], out: &mut [Self]) -> Result<()> {
        gram.fill_f32(rows, out)
    }
}

impl Fill for f64 {
    fn fill(gram: &dyn Gram, rows: &[usize], out: &mut [Self]) -> Result<()> {
        gram.fill(rows, out)
    }
}
