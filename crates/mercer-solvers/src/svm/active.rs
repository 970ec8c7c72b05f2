//! The variables still in play, and the setting aside of those that seem settled.

use std::ops::Range;

use mercer_core::{Gram, Result, Term};
use mercer_simd::multiversion;

use super::{Problem, Sums};

/// Variables in rising order, with what selection reads of them stored side by side.
#[derive(Default)]
pub(super) struct Active {
    pub variables: Vec<usize>,
    pub residuals: Vec<f64>,
    pub rise_offsets: Vec<f64>,
    pub fall_offsets: Vec<f64>,
    /// The positions of each of the problem's groups.
    pub groups: Vec<Range<usize>>,
}

/// The largest rise and the smallest fall in a group.
#[derive(Clone, Copy)]
pub(super) struct Extremes {
    pub rise: f64,
    pub fall: f64,
}

/// Variables set aside together, whose residuals have not been updated since.
pub(super) struct Shelf {
    variables: Vec<usize>,
    residuals: Vec<f64>,
    /// The variables that stayed active, as they stood then.
    then: Vec<(usize, f64)>,
}

impl Extremes {
    pub fn gap(self) -> f64 {
        (self.rise - self.fall).max(0.0)
    }
}

impl Active {
    /// Every variable.
    pub fn all(problem: &Problem, beta: &[f64], residuals: Vec<f64>) -> Self {
        let (rise_offsets, fall_offsets) =
            beta.iter().enumerate().map(|(i, &value)| problem.variable(i).offsets(value)).unzip();
        Self {
            variables: (0..beta.len()).collect(),
            residuals,
            rise_offsets,
            fall_offsets,
            groups: problem.groups(),
        }
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    pub fn extremes(&self, sums: Sums) -> Vec<Extremes> {
        // Without a fixed sum, any variable can trade with an imaginary one whose slope is always 0.
        let start = if sums == Sums::Free { 0.0 } else { f64::NEG_INFINITY };
        let of_group = |group: &Range<usize>| {
            let residuals = &self.residuals[group.clone()];
            Extremes {
                rise: largest(residuals, &self.rise_offsets[group.clone()], 1.0, start),
                fall: -largest(residuals, &self.fall_offsets[group.clone()], -1.0, start),
            }
        };
        self.groups.iter().map(of_group).collect()
    }

    /// Flags the variables that are part of no violating pair.
    pub fn settled(&self, extremes: &[Extremes]) -> Vec<bool> {
        let mut settled = vec![false; self.len()];
        for (group, extremes) in self.groups.iter().zip(extremes) {
            let offsets =
                self.rise_offsets[group.clone()].iter().zip(&self.fall_offsets[group.clone()]);
            let slopes = self.residuals[group.clone()].iter().zip(offsets);
            let (least, most) = (extremes.fall, extremes.rise);
            multiversion(
                #[inline(always)]
                || {
                    for (settled, (residual, (rise, fall))) in
                        settled[group.clone()].iter_mut().zip(slopes)
                    {
                        *settled = (residual + rise < least) & (residual + fall > most);
                    }
                },
            );
        }
        settled
    }

    /// Sets the `settled` variables aside.
    pub fn shrink(&mut self, settled: &[bool], beta: &[f64]) -> Shelf {
        fn keep<T: Copy>(values: &[T], settled: &[bool], wanted: bool) -> Vec<T> {
            // Writing every value and advancing only for some has no branch to mispredict.
            let (mut kept, mut count) = (values.to_vec(), 0);
            for (&value, &settled) in values.iter().zip(settled) {
                kept[count] = value;
                count += usize::from(settled == wanted);
            }
            kept.truncate(count);
            kept
        }
        let (variables, residuals) =
            (keep(&self.variables, settled, true), keep(&self.residuals, settled, true));
        let staying = |end: usize| settled[..end].iter().filter(|&&settled| !settled).count();
        *self = Self {
            variables: keep(&self.variables, settled, false),
            residuals: keep(&self.residuals, settled, false),
            rise_offsets: keep(&self.rise_offsets, settled, false),
            fall_offsets: keep(&self.fall_offsets, settled, false),
            groups: self
                .groups
                .iter()
                .map(|group| staying(group.start)..staying(group.end))
                .collect(),
        };
        Shelf { variables, residuals, then: self.variables.iter().map(|&i| (i, beta[i])).collect() }
    }

    /// The residuals of all variables. A shelf costs only the changes since it was set aside.
    pub fn restored(&self, shelves: Vec<Shelf>, beta: &[f64], gram: &dyn Gram) -> Result<Vec<f64>> {
        let mut all = vec![0.0; beta.len()];
        let mut place = |variables: &[usize], residuals: &[f64]| {
            variables.iter().zip(residuals).for_each(|(&i, &residual)| all[i] = residual);
        };
        place(&self.variables, &self.residuals);
        for Shelf { variables, mut residuals, then } in shelves {
            let changes = Term::of_vector(then.into_iter().map(|(i, then)| (i, then - beta[i])));
            gram.columns(&variables).combine(&changes, &mut residuals)?;
            place(&variables, &residuals);
        }
        Ok(all)
    }
}

/// The largest of `start` and each sign × (residual + offset).
fn largest(residuals: &[f64], offsets: &[f64], sign: f64, start: f64) -> f64 {
    const WIDTH: usize = 32;
    let ((residuals, last_residuals), (offsets, last_offsets)) =
        (residuals.as_chunks::<WIDTH>(), offsets.as_chunks::<WIDTH>());
    let larger = |top: f64, value: f64| if top > value { top } else { value };
    let tops = multiversion(
        #[inline(always)]
        || {
            let mut tops = [start; WIDTH];
            for (residuals, offsets) in residuals.iter().zip(offsets) {
                for lane in 0..WIDTH {
                    tops[lane] = larger(tops[lane], sign * (residuals[lane] + offsets[lane]));
                }
            }
            tops
        },
    );
    let last = last_residuals
        .iter()
        .zip(last_offsets)
        .map(|(residual, offset)| sign * (residual + offset));
    last.chain(tops).fold(start, larger)
}
