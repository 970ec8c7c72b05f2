//! Kernel principal components: the leading eigenvectors u of PSKSP, where s = √w and the
//! projection P = I − ssᵀ/sᵀs centres the features on their weighted mean.

use mercer_core::{Context, DMatrix, DVector, Error, Gram, Report, Result, require};
use mercer_simd::threads;

use super::lanczos::Lanczos;
use crate::linalg::dense::{add_product, product, scale_rows, unit_near, view, view_mut};
use crate::linalg::{Eigen, not_semidefinite, symmetric_eigen, times, transposed};
use crate::ridge::{Solution, check_weights};

/// Up to this many rows, decomposing the whole matrix is quicker than iterating.
const FEW_ROWS: usize = 400;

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
    let is_direct =
        2 * count >= size || ((size <= FEW_ROWS || 8 * count >= size) && afford(size).is_ok());
    let along = DMatrix::from_column_slice(size, 1, constant.as_slice());
    let (Eigen { values, vectors, least }, image, report) = if is_direct {
        let mut matrix = transposed(gram, ctx)?;
        for (column, own) in matrix.as_mut_slice().chunks_mut(size).zip(&scales) {
            let own = own / unit;
            column.iter_mut().zip(scales.as_slice()).for_each(|(k, other)| *k *= own * other);
        }
        let image = times(&matrix, &along, ctx)?;
        // PAP = A − cmᵀ − mcᵀ, for the unit vector c along s and m = Ac − ½(cᵀAc)c.
        let mean = &image - &along * (0.5 * image.dot(&along));
        let [left, right] = [[&along, &mean], [&mean, &along]]
            .map(|pair| DMatrix::from_fn(size, 2, |i, j| pair[j][i]));
        add_product(view_mut(&mut matrix), view(&left), view(&right).transpose(), -1.0, ctx)?;
        let report = Report::converged("dense eigendecomposition", 1, 0.0, 0.0);
        (symmetric_eigen(matrix, count, ctx)?, image * unit, report)
    } else {
        threads::within(ctx, 8 * size * size, || {
            let weighted = super::operator(gram, scales.as_slice(), bytes(20 * count), ctx)?;
            let multiply =
                |vectors: &DMatrix<f64>| Ok(centre(weighted(&centre(vectors.clone()))?) / unit);
            let lanczos = Lanczos::new(size, width, ctx)?;
            let (eigen, report) = iterate(
                lanczos,
                &multiply,
                count,
                [tolerance, floor],
                &|dimension| afford(dimension + width),
                ctx,
            )?;
            Ok((eigen, weighted(&along)?, report))
        })?
    };
    let is_negative = |value: f64| value < -(1e-6 * values[0]).max(1e3 * floor);
    if is_negative(values[count - 1]) {
        return Err(not_semidefinite());
    }

    // Points of different lengths certainly vary, even if centring has left nothing to show it.
    let varies = values[0] > 4.0 * floor || diagonal.min() < (1.0 - 1e-12) * diagonal.max();
    if varies && values[0] < 1e3 * floor {
        let cause = "the points differ too little for their size, so rounding swamps every component; centre and scale the features";
        return Err(Error::Numerical(cause.into()));
    }
    let indefinite = is_negative(least);
    let eigenvalues: Vec<f64> =
        values.iter().map(|&value| if value > 4.0 * floor { value * unit } else { 0.0 }).collect();
    let mut directions = centre(vectors);
    for (mut u, &value) in directions.column_iter_mut().zip(&eigenvalues) {
        let scores = u.zip_map(&scales, |u, s| if s > 0.0 { u / s } else { 0.0 });
        // Among scores that tie up to rounding, the first decides.
        let largest = 0.999_999 * scores.amax();
        let sign = scores.iter().find(|score| score.abs() >= largest).map_or(1.0, |s| s.signum());
        u *= if value > 0.0 { sign / value.sqrt() } else { 0.0 };
    }
    let intercepts = directions.tr_mul(&(image / -scales.norm())).data.into();
    let report = Report { objective: eigenvalues.iter().sum(), ..report };
    let coefficients = scale_rows(directions, scales.as_slice());
    Ok(Components {
        eigenvalues,
        projection: Solution { coefficients, intercepts, report },
        indefinite,
    })
}

/// Extends `lanczos` until each of `count` residuals is within `tolerance` of its eigenvalue, or
/// below `floor`. `afford` may refuse to go on from a dimension.
fn iterate(
    mut lanczos: Lanczos,
    multiply: &dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
    count: usize,
    [tolerance, floor]: [f64; 2],
    afford: &dyn Fn(usize) -> Result<()>,
    ctx: &Context,
) -> Result<(Eigen, Report)> {
    let (size, mut next_check) = (lanczos.basis().nrows(), 4 * count);
    loop {
        afford(lanczos.dimension())?;
        lanczos.extend(multiply, ctx)?;
        let dimension = lanczos.dimension();
        if dimension < next_check.min(size) {
            continue;
        }
        let Eigen { values, vectors, least } = symmetric_eigen(lanczos.projection(), count, ctx)?;
        let gap = lanczos.blocks.last().map_or(0.0, |last| {
            let residuals = &last.below * vectors.rows(last.start, last.below.ncols());
            let relative =
                |j: usize| residuals.column(j).norm() / values[j].abs().max(floor / tolerance);
            (0..count).map(relative).fold(0.0, f64::max)
        });
        if gap <= tolerance {
            let (vectors, steps) =
                (product(lanczos.basis(), view(&vectors), ctx)?, lanczos.blocks.len());
            let report = Report::converged("block Lanczos iteration", steps as u64, 0.0, gap);
            return Ok((Eigen { values, vectors, least }, report));
        }
        ctx.progress("solving", gap.log(tolerance))?;
        // Small projections cost nothing beside a product; large ones are solved ever more rarely.
        next_check = if dimension.pow(3) < size * size { 0 } else { dimension * 5 / 4 };
    }
}
