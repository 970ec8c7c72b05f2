//! Leave-one-out errors of ridge regression without refitting.
//!
//! With G = (SKS + λI)⁻¹, less Gs(Gs)ᵀ/sᵀGs if there is an intercept, leaving row i out misses
//! its target by (GSy)ᵢ/(sᵢGᵢᵢ). One factorisation SKS = QTQᵀ, with T block tridiagonal, serves
//! every λ: if T + λI = LLᵀ, then G = YYᵀ for Y = QL⁻ᵀ, which takes O(n²) steps.

use mercer_core::{Context, DMatrix, DVector, Gram, Result, require};
use mercer_simd::threads;

use super::lanczos::{Block, Lanczos};
use crate::linalg::dense::{add_product, add_squares, product, scale_rows, view, view_mut};
use crate::linalg::{times, transpose_times};
use crate::ridge::{Problem, Targets, singular};

/// For each of `lambdas`, which stand in for the problem's own, the matrix of yᵢ − f₋ᵢ(xᵢ), where
/// f₋ᵢ is fitted without row i. The weights must be positive.
pub fn leave_one_out(
    gram: &dyn Gram,
    problem: &Problem,
    lambdas: &[f64],
    ctx: &Context,
) -> Result<Vec<DMatrix<f64>>> {
    let size = gram.nrows();
    require::one_per_row("columns", gram.ncols(), size)?;
    problem.check(size)?;
    require::that("the number of rows", size, size >= 2, "at least 2")?;
    problem.weights.iter().try_for_each(|&w| require::positive("a weight", w).map(drop))?;
    lambdas.iter().try_for_each(|&lambda| require::non_negative("lambda", lambda).map(drop))?;
    let bytes = 8.0 * size as f64 * (size + lambdas.len() * problem.targets.ncols()) as f64;
    ctx.afford(format_args!("leaving one out of {size} rows"), bytes)?;

    let scales: Vec<f64> = problem.weights.iter().map(|weight| weight.sqrt()).collect();
    let multiply = super::operator(gram, &scales, bytes, ctx)?;
    let mut lanczos = Lanczos::new(size, 48, ctx)?;
    while lanczos.dimension() < size {
        ctx.progress("factoring", lanczos.dimension() as f64 / size as f64)?;
        lanczos.extend(&multiply, ctx)?;
    }
    let targets = Targets::new(problem);
    let outputs = targets.values.ncols();
    let vectors = scale_rows(targets.values.clone().insert_column(outputs, 1.0), &scales);
    let largest = lanczos.blocks.iter().map(|block| block.diagonal.norm()).fold(0.0, f64::max);

    threads::map(ctx, 100 * size * size * lambdas.len(), lambdas, |&lambda| {
        let inverse = invert(&lanczos, lambda, &vectors, ctx)?;
        let (mut diagonal, mut solved) = inverse
            .filter(|(diagonal, _)| diagonal.max() * largest < 1e11)
            .ok_or_else(|| singular(lambda))?;
        if problem.intercept {
            let (response, shares) =
                (solved.column(outputs).into_owned(), solved.tr_mul(&vectors.column(outputs)));
            diagonal -= response.component_mul(&response) / shares[outputs];
            solved.ger(-shares[outputs].recip(), &response, &shares, 1.0);
        }
        let miss = |i, j| solved[(i, j)] / (scales[i] * diagonal[i]) * targets.units[j];
        Ok(DMatrix::from_fn(size, outputs, miss))
    })
}

/// The diagonal of (SKS + λI)⁻¹ and its product with `vectors`, if it is positive definite.
fn invert(
    lanczos: &Lanczos,
    lambda: f64,
    vectors: &DMatrix<f64>,
    ctx: &Context,
) -> Result<Option<(DVector<f64>, DMatrix<f64>)>> {
    let (size, count) = vectors.shape();
    let (mut diagonal, mut solved) = (DVector::zeros(size), DMatrix::zeros(size, count));
    // The last block of Y, and the block of L that links it to the next.
    let mut last: Option<(DMatrix<f64>, DMatrix<f64>)> = None;
    for Block { start, diagonal: corner, below } in &lanczos.blocks {
        let identity = DMatrix::identity(corner.nrows(), corner.ncols());
        let mut corner = corner + &identity * lambda;
        if let Some((_, link)) = &last {
            corner -= times(link, &link.transpose(), ctx)?;
        }
        let factor = corner.cholesky().and_then(|c| c.l_dirty().solve_lower_triangular(&identity));
        let Some(upper) = factor.map(|inverse| inverse.transpose()) else { return Ok(None) };
        let mut y = product(lanczos.basis().subcols(*start, upper.nrows()), view(&upper), ctx)?;
        if let Some((earlier, link)) = &last {
            let link = transpose_times(link, &upper, ctx)?;
            add_product(view_mut(&mut y), view(earlier), view(&link), -1.0, ctx)?;
        }
        add_squares(diagonal.as_mut_slice(), &y);
        solved += times(&y, &transpose_times(&y, vectors, ctx)?, ctx)?;
        last = Some((y, times(below, &upper, ctx)?));
    }
    Ok(Some((diagonal, solved)))
}
