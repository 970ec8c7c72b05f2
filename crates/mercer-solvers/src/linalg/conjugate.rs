//! Preconditioned conjugate gradients.

use mercer_core::{DMatrix, Result};

/// A linear map, applied to each column of a matrix.
pub(crate) type Operator<'a> = Box<dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>> + 'a>;

/// When [`conjugate_gradients`] stops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    /// The share of its first size that each residual must fall to.
    pub reduction: f64,
    /// How a residual is measured.
    pub norm: Norm,
    /// The most products with the matrix.
    pub iterations: u64,
}

/// A measure of a residual r.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Norm {
    /// √(rᵀr).
    Euclidean,
    /// √(rᵀM⁻¹r). With a good preconditioner its square is the distance to the least value of
    /// ½xᵀAx − bᵀx, doubled.
    Preconditioned,
}

/// Where [`conjugate_gradients`] stopped.
#[derive(Clone, Debug)]
pub(crate) struct Iterate {
    /// A column for each right-hand side.
    pub solution: DMatrix<f64>,
    /// The number of products with the matrix.
    pub iterations: u64,
}

/// Solves Ax = b for each column b of `rhs`, from x = 0, for a positive definite A.
///
/// `multiply` applies A and `precondition` an approximation M⁻¹ of its inverse. `watch` receives
/// the reduction so far before each step. A column stops early if A turns out not to be positive
/// along its direction. Rounding can detach the residual that is watched from the true one, so a
/// caller that promises an accuracy recomputes it.
pub(crate) fn conjugate_gradients(
    multiply: &dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
    precondition: &dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
    rhs: &DMatrix<f64>,
    stop: Stop,
    watch: &dyn Fn(f64) -> Result<()>,
) -> Result<Iterate> {
    let (mut residual, mut direction) = (rhs.clone(), precondition(rhs)?);
    let mut solution = DMatrix::zeros(rhs.nrows(), rhs.ncols());
    let size = |residual: &DMatrix<f64>, preconditioned: &DMatrix<f64>, j| match stop.norm {
        Norm::Euclidean => residual.column(j).norm(),
        Norm::Preconditioned => residual.column(j).dot(&preconditioned.column(j)).abs().sqrt(),
    };
    let first: Vec<f64> = (0..rhs.ncols()).map(|j| size(&residual, &direction, j)).collect();
    let mut reductions: Vec<f64> = first.iter().map(|&size| f64::from(size != 0.0)).collect();
    let mut open: Vec<usize> = (0..rhs.ncols()).collect();
    let mut iterations = 0;
    loop {
        open.retain(|&j| reductions[j] > stop.reduction);
        let reduction = reductions.iter().copied().fold(0.0, f64::max);
        if open.is_empty() || iterations == stop.iterations {
            return Ok(Iterate { solution, iterations });
        }
        watch(reduction)?;
        iterations += 1;
        let product = multiply(&direction)?;
        let curvatures: Vec<f64> =
            (0..rhs.ncols()).map(|j| direction.column(j).dot(&product.column(j))).collect();
        open.retain(|&j| curvatures[j] > 0.0 && curvatures[j].is_finite());
        for &j in &open {
            let step = residual.column(j).dot(&direction.column(j)) / curvatures[j];
            solution.column_mut(j).axpy(step, &direction.column(j), 1.0);
            residual.column_mut(j).axpy(-step, &product.column(j), 1.0);
        }
        let preconditioned = precondition(&residual)?;
        for &j in &open {
            reductions[j] = size(&residual, &preconditioned, j) / first[j];
            // This form of the update tolerates the noise of a single-precision preconditioner.
            let keep = -preconditioned.column(j).dot(&product.column(j)) / curvatures[j];
            direction.column_mut(j).axpy(1.0, &preconditioned.column(j), keep);
        }
    }
}
