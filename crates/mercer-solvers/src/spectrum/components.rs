//! Kernel principal components: the leading eigenvectors u of PSKSP, where s = √w and the
//! projection P = I − ssᵀ/sᵀs centres the features on their weighted mean.

use mercer_core::{Context, DMatrix, DVector, Error, Gram, Report, Result, require};

use super::lanczos::Lanczos;
use crate::linalg::dense::{product, scale_rows, unit_near, view};
use crate::linalg::{not_semidefinite, symmetric_eigen};
use crate::ridge::{Solution, check_weights};

/// The directions of greatest variance, as functions that project onto them.
#[derive(Clone, Debug, PartialEq)]
pub struct Components {
    /// For each component, the weighted sum of the squared scores of the data: largest first, and
    /// exactly 0 once nothing but rounding is left.
    pub eigenvalues: Vec<f64>,
    /// The score of a point on each component. The data's score of largest magnitude is positive.
    pub projection: Solution,
    /// Whether the matrix was seen to have a negative eigenvalue, further down than these.
    pub indefinite: bool,
}

/// The first `count` components. `tolerance` bounds each residual, relative to its eigenvalue.
pub fn principal_components(
    gram: &dyn Gram,
    weights: &[f64],
    count: usize,
    tolerance: f64,
    ctx: &Context,
) -> Result<Components> {
    let size = gram.nrows();
    require::one_per_row("columns", gram.ncols(), size)?;
    check_weights(weights, size)?;
    require::positive("tolerance", tolerance)?;
    let rule = format!("between 1 and the number of rows, {size}");
    require::that("components", count, (1..=size).contains(&count), &rule)?;
    let bytes = |dimension: usize| {
        let dimension = dimension.min(size) as f64;
        8.0 * dimension * (2.0 * size as f64 + 5.0 * dimension)
    };
    let afford =
        |dimension| ctx.afford(format_args!("an exact fit of {size} rows"), bytes(dimension));
    let width = count.next_multiple_of(8).min(64);
    afford(2 * count + 4 * width)?;

    let weights = DVector::from_column_slice(weights);
    let diagonal = DVector::from(gram.diagonal()?).abs();
    let trace = diagonal.dot(&weights);
    if !trace.is_finite() {
        return Err(Error::kernel_not_finite());
    }
    // Centring cancels whatever the features share, so rounding is on the scale of the whole trace.
    let (unit, floor) = (unit_near(trace), 8.0 * f64::EPSILON * trace / unit_near(trace));
    let scales = weights.map(f64::sqrt);
    let constant = scales.normalize();
    let centre = |mut vectors: DMatrix<f64>| {
        vectors.ger(-1.0, &constant, &vectors.tr_mul(&constant), 1.0);
        vectors
    };
    let weighted = super::operator(gram, scales.as_slice(), bytes(20 * count), ctx)?;
    let multiply = |vectors: &DMatrix<f64>| Ok(centre(weighted(&centre(vectors.clone()))?) / unit);

    // For so many components, Lanczos would build the whole space and then decompose it anyway.
    let (values, vectors, (method, steps, gap)) = if 2 * count >= size {
        let (values, vectors) = symmetric_eigen(multiply(&DMatrix::identity(size, size))?, ctx)?;
        (values, vectors.resize_horizontally(count, 0.0), ("dense eigendecomposition", 1, 0.0))
    } else {
        let (mut lanczos, mut next_check) = (Lanczos::new(size, width, ctx)?, 2 * count);
        loop {
            afford(lanczos.dimension() + width)?;
            lanczos.extend(&multiply, ctx)?;
            let dimension = lanczos.dimension();
            if dimension < next_check.min(size) {
                continue;
            }
            let (values, vectors) = symmetric_eigen(lanczos.projection(), ctx)?;
            let gap = lanczos.blocks.last().map_or(0.0, |last| {
                let residuals =
                    &last.below * vectors.view((last.start, 0), (last.below.ncols(), count));
                let size = |j: usize| values[j].abs().max(floor / tolerance);
                let relative = |j: usize| residuals.column(j).norm() / size(j);
                (0..count).map(relative).fold(0.0, f64::max)
            });
            if gap <= tolerance {
                let vectors = product(lanczos.basis(), view(&vectors).subcols(0, count), ctx)?;
                break (
                    values,
                    vectors,
                    ("block Lanczos iteration", lanczos.blocks.len() as u64, gap),
                );
            }
            ctx.progress("solving", gap.log(tolerance))?;
            // Small projections cost nothing beside a product; large ones are solved ever more rarely.
            next_check = if dimension.pow(3) < size * size { 0 } else { dimension * 4 / 3 };
        }
    };
    let is_negative = |at: usize| values[at] < -(1e-6 * values[0]).max(1e3 * floor);
    if is_negative(count - 1) {
        return Err(not_semidefinite());
    }

    // Points of different lengths certainly vary, even if centring has left nothing to show it.
    let varies = values[0] > 4.0 * floor || diagonal.min() < (1.0 - 1e-12) * diagonal.max();
    if varies && values[0] < 1e3 * floor {
        let cause = "the points differ too little for their size, so rounding swamps every component; centre and scale the features";
        return Err(Error::Numerical(cause.into()));
    }
    let indefinite = is_negative(values.len() - 1);
    let eigenvalues: Vec<f64> = values[..count]
        .iter()
        .map(|&value| if value > 4.0 * floor { value * unit } else { 0.0 })
        .collect();
    let mut directions = centre(vectors);
    for (mut u, &value) in directions.column_iter_mut().zip(&eigenvalues) {
        let scores = u.zip_map(&scales, |u, s| if s > 0.0 { u / s } else { 0.0 });
        // Among scores that tie up to rounding, the first decides.
        let largest = 0.999_999 * scores.amax();
        let sign = scores.iter().find(|score| score.abs() >= largest).map_or(1.0, |s| s.signum());
        u *= if value > 0.0 { sign / value.sqrt() } else { 0.0 };
    }
    let means =
        weighted(&DMatrix::from_column_slice(size, 1, constant.as_slice()))? / scales.norm();
    let intercepts = (-directions.tr_mul(&means)).data.into();
    let report = Report::converged(method, steps, eigenvalues.iter().sum(), gap);
    let coefficients = scale_rows(directions, scales.as_slice());
    Ok(Components {
        eigenvalues,
        projection: Solution { coefficients, intercepts, report },
        indefinite,
    })
}
