//! The linear system of a ridge problem, and its true residual.

use mercer_core::{DMatrix, DVector, Error, Gram, Report, Result};

use super::{Problem, Solution, Targets};
use crate::linalg::dense::scale_rows;

/// (SKS + λI)u = Sy, on the vectors orthogonal to s if there is an intercept.
pub(super) struct System<'a> {
    pub gram: &'a dyn Gram,
    /// s, the roots of the weights.
    pub scales: Vec<f64>,
    pub lambda: f64,
    /// s/‖s‖, if there is an intercept.
    pub constant: Option<DVector<f64>>,
    /// The diagonal of SKS.
    pub diagonal: DVector<f64>,
    /// Sy, for the standardised `targets`.
    pub rhs: DMatrix<f64>,
    targets: Targets,
}

/// A candidate u, with what the kernel says of it.
pub(super) struct Attempt {
    pub method: String,
    pub iterations: u64,
    pub u: DMatrix<f64>,
    pub residual: DMatrix<f64>,
    /// The part of each residual along s, which the intercept takes up.
    pub offsets: Vec<f64>,
    /// The largest relative residual.
    pub gap: f64,
    /// Whether corrections have stopped helping.
    pub stalled: bool,
}

impl<'a> System<'a> {
    pub fn new(gram: &'a dyn Gram, problem: &Problem) -> Result<Self> {
        let scales: Vec<f64> = problem.weights.iter().map(|weight| weight.sqrt()).collect();
        let weights = DVector::from_column_slice(problem.weights);
        let diagonal = DVector::from(gram.diagonal()?).component_mul(&weights);
        if !diagonal.sum().is_finite() {
            return Err(Error::kernel_not_finite());
        }
        let targets = Targets::new(problem);
        let (rhs, lambda) = (scale_rows(targets.values.clone(), &scales), problem.lambda);
        let constant = problem.intercept.then(|| DVector::from_column_slice(&scales).normalize());
        Ok(Self { gram, scales, lambda, constant, diagonal, rhs, targets })
    }

    /// (SKS + λI)u, where `gram` stands for K.
    pub fn multiply(&self, gram: &dyn Gram, u: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let product = gram.multiply_symmetric(&scale_rows(u.clone(), &self.scales))?;
        Ok(scale_rows(product, &self.scales) + u * self.lambda)
    }

    /// Removes from each column its part along s, and gives the sizes of those parts.
    pub fn project(&self, vectors: &mut DMatrix<f64>) -> Vec<f64> {
        let Some(constant) = &self.constant else { return vec![0.0; vectors.ncols()] };
        let offsets = vectors.tr_mul(constant);
        vectors.ger(-1.0, constant, &offsets, 1.0);
        offsets.data.into()
    }

    pub fn judge(&self, u: DMatrix<f64>) -> Result<Attempt> {
        let mut residual = self.rhs.clone();
        let is_sane = u.iter().all(|value| value.abs() < 1e300);
        if is_sane && u.iter().any(|&value| value != 0.0) {
            residual -= self.multiply(self.gram, &u)?;
        }
        let offsets = self.project(&mut residual);
        let gap = if is_sane { self.relative(|j| residual.column(j).norm()) } else { f64::MAX };
        let method = String::new();
        Ok(Attempt { method, iterations: 0, u, residual, offsets, gap, stalled: false })
    }

    /// How far rounding the kernel values moves the fitted values, relative to the targets. Past
    /// this a small residual is luck.
    pub fn rounding(&self, attempt: &Attempt) -> f64 {
        let (sizes, u) = (self.diagonal.abs(), &attempt.u);
        let roots = sizes.map(f64::sqrt);
        self.relative(|j| f64::EPSILON * roots.norm() * u.column(j).component_mul(&roots).norm())
    }

    pub fn solution(&self, attempt: Attempt) -> Solution {
        let Attempt { method, iterations, u, offsets, gap, .. } = attempt;
        let length = self.scales.iter().map(|s| s * s).sum::<f64>().sqrt();
        let intercepts = offsets.iter().map(|offset| offset / length).collect();
        let objectives = u.component_mul(&self.rhs).row_sum() * self.lambda;
        let objective = self.targets.restore_objective(objectives.as_slice());
        let report = Report::converged(method, iterations, objective, gap);
        self.targets.restore(Solution {
            coefficients: scale_rows(u, &self.scales),
            intercepts,
            report,
        })
    }

    fn relative(&self, size: impl Fn(usize) -> f64) -> f64 {
        let ratios = self.rhs.column_iter().enumerate().map(|(j, rhs)| match size(j) {
            0.0 => 0.0,
            size => size / rhs.norm(),
        });
        ratios.map(|ratio| if ratio.is_nan() { f64::MAX } else { ratio }).fold(0.0, f64::max)
    }
}
