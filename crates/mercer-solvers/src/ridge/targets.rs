//! Targets in units of their own.

use mercer_core::{DMatrix, DVector};

use super::{Problem, Solution};
use crate::linalg::dense::unit_near;

/// The targets less their means (if there is an intercept), in units near their size. Tolerances
/// then mean the same for any targets, and no square overflows.
pub(crate) struct Targets {
    pub values: DMatrix<f64>,
    pub units: Vec<f64>,
    means: Vec<f64>,
}

impl Targets {
    pub fn new(problem: &Problem) -> Self {
        let weights = DVector::from_column_slice(problem.weights);
        let shares = &weights / weights.sum();
        let (mut values, mut means, mut units) = (problem.targets.clone(), Vec::new(), Vec::new());
        for mut y in values.column_iter_mut() {
            // Measured from one of the targets, the mean of equal targets is exact.
            let origin = y[shares.imax()];
            let mean =
                if problem.intercept { origin + y.add_scalar(-origin).dot(&shares) } else { 0.0 };
            y.add_scalar_mut(-mean);
            let unit = unit_near(y.amax());
            y.unscale_mut(unit);
            means.push(mean);
            units.push(unit);
        }
        Self { values, units, means }
    }

    /// The functions that fit the original targets, from those that fit these.
    pub fn restore(&self, mut solution: Solution) -> Solution {
        for (j, (unit, mean)) in self.units.iter().zip(&self.means).enumerate() {
            solution.coefficients.column_mut(j).scale_mut(*unit);
            solution.intercepts[j] = solution.intercepts[j] * unit + mean;
        }
        solution
    }

    /// The total of an objective for each output, in the original units.
    pub fn restore_objective(&self, objectives: &[f64]) -> f64 {
        objectives.iter().zip(&self.units).map(|(objective, unit)| objective * unit * unit).sum()
    }
}
