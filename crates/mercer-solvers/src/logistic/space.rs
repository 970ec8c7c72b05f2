//! The two sets of functions that Newton's method searches.

use mercer_core::{Context, DMatrix, Gram, Result};

use super::Problem;
use crate::landmark::{Design, Hessian, Respond, Span};
use crate::linalg::dense::{largest, scale_rows, spans, view};
use crate::linalg::{
    Cholesky, Operator, PivotedCholesky, Pivoting, Symmetric, preconditioner_rank, transpose_times,
};

/// A *point* holds functions, one to a column, with the intercepts in its last row. A *gradient*
/// has the same shape, and its dot product with a point is the slope in that direction.
pub(super) trait Space {
    /// The rows of a point.
    fn len(&self) -> usize;

    fn method(&self) -> String;

    /// The functions' values on the data.
    fn scores(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>>;

    /// The gradient of ½‖f‖².
    fn penalty(&self, point: &DMatrix<f64>) -> DMatrix<f64>;

    /// The gradient of a loss whose slopes `respond` writes over the scores; see [`Design::sweep`].
    fn sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>>;

    /// The same for a linear `respond`, accurately enough to steer by.
    fn rough_sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        self.sweep(point, respond)
    }

    /// Roughly inverts the Hessian of ½ Σ curvatureᵢ f(xᵢ)² + ½ shift ‖f‖².
    fn preconditioner(&self, curvatures: &[f64], shift: f64) -> Result<Operator<'_>>;

    /// The coefficients of a minimum; see [`rounding`](Self::rounding) for `duals`.
    fn coefficients(&self, point: &DMatrix<f64>, duals: &DMatrix<f64>) -> Result<DMatrix<f64>>;

    /// How far rounding the kernel values moves the scores at a minimum. There, each row's kernel
    /// function has the coefficient in `duals`, if the space holds it.
    fn rounding(&self, point: &DMatrix<f64>, duals: &DMatrix<f64>) -> Result<f64>;
}

/// A point is [w; b].
pub(super) struct InSpan<'a> {
    span: &'a Span,
    design: Design<'a>,
    ctx: Context,
}

impl<'a> InSpan<'a> {
    pub fn new(
        span: &'a Span,
        cross: &'a dyn Gram,
        problem: &Problem,
        outputs: usize,
        ctx: &Context,
    ) -> Result<Self> {
        let stiffness = problem.weights.iter().sum::<f64>() / problem.lambda;
        let design = Design::new(span, cross, problem.intercept, &ctx.quiet())?;
        let design = design.keeping_features(outputs, stiffness)?;
        Ok(Self { span, design, ctx: ctx.quiet() })
    }
}

impl Space for InSpan<'_> {
    fn len(&self) -> usize {
        self.span.dimension() + 1
    }

    fn method(&self) -> String {
        format!("Newton's method on {} landmarks", self.span.dimension())
    }

    fn scores(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        self.design.scores(point)
    }

    fn penalty(&self, point: &DMatrix<f64>) -> DMatrix<f64> {
        let mut gradient = point.clone();
        gradient.row_mut(self.span.dimension()).fill(0.0);
        gradient
    }

    fn sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        self.design.sweep(point, respond)
    }

    fn rough_sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        self.design.rough_sweep(point, respond)
    }

    fn preconditioner(&self, curvatures: &[f64], shift: f64) -> Result<Operator<'_>> {
        let hessian = self.design.hessian(curvatures, shift)?;
        Ok(Box::new(move |gradient| hessian.solve(gradient, &self.ctx)))
    }

    fn coefficients(&self, point: &DMatrix<f64>, _: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        self.span.coefficients(&point.rows(0, self.span.dimension()).into_owned(), &self.ctx)
    }

    fn rounding(&self, point: &DMatrix<f64>, duals: &DMatrix<f64>) -> Result<f64> {
        Ok(largest(&self.design.rounding(&self.coefficients(point, duals)?)?))
    }
}

/// A point is [Kα; α; b], and a gradient is [a; 0; σ] for the function Σ aᵢk(xᵢ, ·). So only the
/// preconditioner multiplies by K.
pub(super) struct AllFunctions<'a> {
    gram: &'a dyn Gram,
    /// Features of the data in the span of the pivots, where the Hessian is inverted exactly.
    low_rank: PivotedCholesky,
    triangle: Cholesky,
    /// Whether the pivots span every function, well apart. Then α stays on them: conjugate gradients
    /// cannot see the part of α that K takes to 0, and may let it grow until rounding swamps the rest.
    is_spanned: bool,
    constant: f64,
    ctx: Context,
}

impl<'a> AllFunctions<'a> {
    pub fn new(
        gram: &'a dyn Gram,
        problem: &Problem,
        outputs: usize,
        ctx: &Context,
    ) -> Result<Self> {
        let size = gram.nrows();
        let rank = preconditioner_rank(size, 24 * outputs, ctx)?;
        let heaviest = problem.weights.iter().copied().fold(0.0, f64::max);
        // A row's curvature is at most ¼ against the penalty's 2λ, so this leaves a condition of 3.
        let strength = 16.0 * problem.lambda / heaviest;
        let until = Pivoting { strength, ..Pivoting::to_rank(rank) };
        let low_rank = PivotedCholesky::new(gram, &vec![1.0; size], until, ctx)?;
        let (triangle, constant) = (low_rank.triangle(), f64::from(problem.intercept));
        let PivotedCholesky { factor, pivots, .. } = &low_rank;
        let stands_out = |(j, &i): (usize, &usize)| factor[(i, j)] > 1e-4 * factor.row(i).norm();
        let is_spanned =
            gram.features(pivots.len()).is_some() && pivots.iter().enumerate().all(stands_out);
        Ok(Self { gram, low_rank, triangle, is_spanned, constant, ctx: ctx.quiet() })
    }

    /// Adds to `alpha`, on the pivots, the functions with these `weights` on the low-rank features.
    fn add_on_pivots(&self, alpha: &mut DMatrix<f64>, weights: &DMatrix<f64>) -> Result<()> {
        let on_pivots = self.triangle.solve_upper(weights, &self.ctx)?;
        for (&pivot, more) in self.low_rank.pivots.iter().zip(on_pivots.row_iter()) {
            alpha.set_row(pivot, &(alpha.row(pivot) + more));
        }
        Ok(())
    }
}

impl Space for AllFunctions<'_> {
    fn len(&self) -> usize {
        2 * self.gram.nrows() + 1
    }

    fn method(&self) -> String {
        "Newton's method with conjugate gradients".into()
    }

    fn scores(&self, point: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let size = self.gram.nrows();
        Ok(DMatrix::from_fn(size, point.ncols(), |i, j| point[(i, j)] + point[(2 * size, j)]))
    }

    fn penalty(&self, point: &DMatrix<f64>) -> DMatrix<f64> {
        let size = self.gram.nrows();
        point.rows(size, size).into_owned().resize_vertically(self.len(), 0.0)
    }

    fn sweep(&self, point: &DMatrix<f64>, respond: Respond) -> Result<DMatrix<f64>> {
        let mut slopes = self.scores(point)?;
        respond(0, &mut slopes);
        let totals = slopes.row_sum() * self.constant;
        let mut gradient = slopes.resize_vertically(self.len(), 0.0);
        gradient.set_row(self.len() - 1, &totals);
        Ok(gradient)
    }

    fn preconditioner(&self, curvatures: &[f64], shift: f64) -> Result<Operator<'_>> {
        let (factor, ctx) = (&self.low_rank.factor, &self.ctx);
        let (size, rank) = factor.shape();
        let mut matrix = Symmetric::zeros(rank + 1);
        for (first, count) in spans(size, 1024) {
            let roots: Vec<f64> = curvatures[first..][..count].iter().map(|c| c.sqrt()).collect();
            let mut rows = DMatrix::repeat(count, rank + 1, self.constant);
            let columns = rows.as_mut_slice().chunks_mut(count).zip(factor.as_slice().chunks(size));
            columns.for_each(|(out, column)| out.copy_from_slice(&column[first..][..count]));
            matrix.add_square_of(view(&scale_rows(rows, &roots)).transpose(), ctx)?;
        }
        let hessian = Hessian::new(matrix, shift, ctx)?;
        Ok(Box::new(move |gradient| {
            // Outside the span of the pivots only the penalty is counted.
            let mut alpha = gradient.rows(0, size) / shift;
            let mut inside = transpose_times(factor, &alpha, ctx)?;
            let mut projected = (&inside * shift).insert_row(rank, 0.0);
            projected.set_row(rank, &gradient.row(2 * size));
            let step = hessian.solve(&projected, ctx)?;
            if self.is_spanned {
                alpha.as_mut_slice().fill(0.0);
                inside.as_mut_slice().fill(0.0);
            }
            self.add_on_pivots(&mut alpha, &(step.rows(0, rank) - inside))?;
            let mut point =
                self.gram.multiply_symmetric(&alpha)?.resize_vertically(self.len(), 0.0);
            point.rows_mut(size, size).copy_from(&alpha);
            point.set_row(2 * size, &step.row(rank));
            Ok(point)
        }))
    }

    fn coefficients(&self, point: &DMatrix<f64>, duals: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let alpha = point.rows(self.gram.nrows(), self.gram.nrows());
        if !self.is_spanned {
            return Ok(alpha.into_owned());
        }
        // The same functions, with each row's own share in them.
        let lacking = transpose_times(&self.low_rank.factor, &(alpha - duals), &self.ctx)?;
        let mut alpha = duals.clone();
        self.add_on_pivots(&mut alpha, &lacking).map(|()| alpha)
    }

    fn rounding(&self, point: &DMatrix<f64>, duals: &DMatrix<f64>) -> Result<f64> {
        // Kα was summed step by step, and may have parted from α.
        let afresh = self.gram.multiply_symmetric(&self.coefficients(point, duals)?)?;
        let drift = afresh - point.rows(0, self.gram.nrows());
        let drift = drift.zip_map(&self.scores(point)?, |drift, f| drift / (1.0 + f.abs()));
        let roots = Vec::from_iter(self.gram.diagonal()?.iter().map(|k| k.abs().sqrt()));
        let terms = scale_rows(duals.clone(), &roots) * largest(&roots);
        let typical = terms.column_iter().map(|terms| f64::EPSILON * terms.norm());
        Ok(typical.fold(drift.amax(), f64::max))
    }
}
