//! Leave-one-out errors along a path of penalties.

use mercer_core::{DMatrix, Gram, Result, require};
use mercer_gram::{Data, Domain};
use mercer_solvers::ridge::Problem;
use mercer_solvers::spectrum;

use super::{KernelRidge, Targets, check_targets};
use crate::input;
use crate::input::pick;
use crate::penalised::Penalised;

/// What [`KernelRidge::leave_one_out`] finds.
#[derive(Clone, Debug, PartialEq)]
pub struct RidgePath {
    /// The penalties, as given.
    pub lambdas: Vec<f64>,
    /// For each, the weighted mean of the squared residuals, over all rows and targets.
    pub mean_squared_errors: Vec<f64>,
    /// For each, every target less its prediction by a fit without that row; 0 in rows of no weight.
    pub residuals: Vec<DMatrix<f64>>,
}

impl<K: Domain> KernelRidge<K> {
    /// The exact leave-one-out residuals at each of `lambdas`, from one factorisation that takes
    /// 8n² bytes. Each further λ costs only O(n²) steps.
    pub fn leave_one_out(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &(impl Targets + ?Sized),
        weights: Option<&[f64]>,
        lambdas: &[f64],
    ) -> Result<RidgePath> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let frame = self.options.frame(&self.kernel, &rows, &weights)?;
        RidgePath::new(&*frame.gram()?, &targets.to_matrix(), &weights, lambdas, &self.options)
    }
}

impl RidgePath {
    /// The penalty with the least error.
    pub fn best_lambda(&self) -> f64 {
        self.lambdas[input::argmax(self.mean_squared_errors.iter().map(|error| -error))]
    }

    fn new(
        gram: &dyn Gram,
        targets: &DMatrix<f64>,
        weights: &[f64],
        lambdas: &[f64],
        options: &Penalised,
    ) -> Result<Self> {
        let Penalised { landmarks, intercept, context, .. } = options;
        require::that("landmarks", landmarks, landmarks.is_none(), "unset for leaving one out")?;
        require::that("lambdas", lambdas, !lambdas.is_empty(), "one or more values")?;
        check_targets(targets, weights.len())?;
        let rows = input::weighted_rows(weights);
        let (kept, weights) = (targets.select_rows(&rows), pick(weights, &rows));
        let problem =
            Problem { targets: &kept, weights: &weights, lambda: 0.0, intercept: *intercept };
        let found =
            spectrum::leave_one_out(&*gram.restrict(&rows, &rows), &problem, lambdas, context)?;

        let total = weights.iter().sum::<f64>() * targets.ncols() as f64;
        let mean_square = |misses: &DMatrix<f64>| {
            misses
                .row_iter()
                .zip(&weights)
                .map(|(miss, weight)| weight / total * miss.norm_squared())
                .sum()
        };
        let in_place = |misses: &DMatrix<f64>| {
            let mut all = DMatrix::zeros(targets.nrows(), targets.ncols());
            rows.iter().zip(misses.row_iter()).for_each(|(&row, miss)| all.set_row(row, &miss));
            all
        };
        Ok(Self {
            lambdas: lambdas.to_vec(),
            mean_squared_errors: found.iter().map(mean_square).collect(),
            residuals: found.iter().map(in_place).collect(),
        })
    }
}
