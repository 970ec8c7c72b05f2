//! An orthonormal basis for the span of the landmarks.

use mercer_core::{Context, DMatrix, Error, Gram, Result, require};
use mercer_simd::faer::reborrow::ReborrowMut;
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::threads;

use crate::linalg::dense::{product, scale_rows, spans, tiles, view, view_mut, zeros};
use crate::linalg::real::Routines;
use crate::linalg::{PivotedCholesky, Pivoting, Symmetric, symmetric_eigen, transpose_times};

/// The samples whose features one task computes.
pub(super) const TILE: usize = 384;

/// The Nyström feature map φ(x) = Wk(x), where WᵀW is the pseudo-inverse of the landmarks' matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    kept: Vec<usize>,
    whitening: DMatrix<f64>,
    is_triangular: bool,
    /// The kernel of each kept landmark with itself.
    diagonal: Vec<f64>,
}

impl Span {
    /// The span of the rows of the symmetric matrix `gram`, with W = L⁻¹. Landmarks that repeat
    /// others, up to rounding, are left out. Fails if `gram` is not positive semidefinite.
    pub fn new(gram: &dyn Gram, ctx: &Context) -> Result<Self> {
        Ok(Self::with_factor(gram, ctx)?.0)
    }

    /// The same span with every landmark kept in its place, and a symmetric W: a feature for each
    /// landmark, whatever their order. It takes longer.
    pub fn symmetric(gram: &dyn Gram, ctx: &Context) -> Result<Self> {
        // With K = FFᵀ and FᵀF = VΛVᵀ, the root is UΛ^−½Uᵀ for U = FVΛ^−½.
        let (_, factor) = Self::with_factor(gram, ctx)?;
        let (values, vectors) = symmetric_eigen(transpose_times(&factor, &factor, ctx)?, ctx)?;
        let floor = 8.0 * f64::EPSILON * values.first().unwrap_or(&0.0);
        let powers: Vec<f64> = values
            .iter()
            .map(|&value| if value > floor { value.powf(-0.75) } else { 0.0 })
            .collect();
        let half = product(view(&vectors).transpose(), view(&factor).transpose(), ctx)?;
        let half = scale_rows(half, &powers);
        let (kept, diagonal) = ((0..gram.nrows()).collect(), gram.diagonal()?);
        Ok(Self {
            kept,
            whitening: transpose_times(&half, &half, ctx)?,
            is_triangular: false,
            diagonal,
        })
    }

    /// The span with a known W, which has a column for each landmark, and the kernel of each with
    /// itself.
    pub fn from_parts(whitening: DMatrix<f64>, diagonal: Vec<f64>) -> Result<Self> {
        let is_finite = whitening.iter().chain(&diagonal).all(|value| value.is_finite());
        if !is_finite || whitening.shape() != (diagonal.len(), diagonal.len()) {
            let rule =
                "a Nyström map needs a finite matrix with a row and a column for each landmark";
            return Err(Error::Data(rule.into()));
        }
        let is_triangular =
            (0..diagonal.len()).all(|j| whitening.view((0, j), (j, 1)).amax() == 0.0);
        Ok(Self { kept: (0..diagonal.len()).collect(), whitening, is_triangular, diagonal })
    }

    pub(crate) fn of_pivots(
        gram: &dyn Gram,
        pivoted: &PivotedCholesky,
        ctx: &Context,
    ) -> Result<Self> {
        let (kept, whitening) = (pivoted.pivots.clone(), pivoted.triangle().inverse_factor(ctx)?);
        let diagonal = kept.iter().map(|&row| gram.entry(row, row)).collect::<Result<_>>()?;
        Ok(Self { kept, whitening, is_triangular: true, diagonal })
    }

    fn with_factor(gram: &dyn Gram, ctx: &Context) -> Result<(Self, DMatrix<f64>)> {
        let count = gram.nrows();
        ctx.afford(
            format_args!("a span of {count} landmarks"),
            6.0 * Symmetric::<f64>::bytes(count),
        )?;
        let pivoted = PivotedCholesky::new(gram, &vec![1.0; count], Pivoting::to_rank(count), ctx)?;
        Ok((Self::of_pivots(gram, &pivoted, ctx)?, pivoted.factor))
    }

    /// The landmarks that the map reads, in the order of W's columns.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The number of features.
    pub fn dimension(&self) -> usize {
        self.kept.len()
    }

    /// W.
    pub fn whitening(&self) -> &DMatrix<f64> {
        &self.whitening
    }

    /// The features of some samples, one to a row. Unlike a fit's, this matrix has a row for each
    /// landmark and a column for each sample, as it does when a model predicts.
    pub fn features(&self, landmarks_by_samples: &dyn Gram, ctx: &Context) -> Result<DMatrix<f64>> {
        let (rank, count) = (self.dimension(), landmarks_by_samples.ncols());
        require::one_per_row("landmarks", rank, landmarks_by_samples.nrows())?;
        ctx.afford(
            format_args!("a table of {count} × {rank} features"),
            8.0 * count as f64 * rank as f64,
        )?;
        let (mut features, landmarks) = (zeros(count, rank), Vec::from_iter(0..rank));
        let jobs = tiles(view_mut(&mut features), TILE, rank.max(1));
        threads::for_each(ctx, count * rank * rank / 2, jobs, |(top, _, tile)| {
            let (mut block, samples) =
                (zeros(tile.nrows(), rank), Vec::from_iter(top..top + tile.nrows()));
            landmarks_by_samples.columns(&samples).fill(&landmarks, block.as_mut_slice())?;
            self.whiten(view(&block).transpose(), tile.transpose_mut(), ctx)
        })?;
        Ok(features)
    }

    /// The coefficients Wᵀw of the landmarks in the functions w·φ, for each column w.
    pub fn coefficients(&self, weights: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        transpose_times(&self.whitening, weights, ctx)
    }

    /// Adds W × `values` to `out`, on this thread.
    pub(super) fn whiten(
        &self,
        values: MatRef<f64>,
        mut out: MatMut<f64>,
        ctx: &Context,
    ) -> Result<()> {
        let rank = self.dimension();
        spans(rank, 96).try_for_each(|(top, height)| {
            let depth = if self.is_triangular { top + height } else { rank };
            let map = view(&self.whitening).submatrix(top, 0, height, depth);
            f64::matmul(
                out.rb_mut().subrows_mut(top, height),
                true,
                map,
                values.subrows(0, depth),
                1.0,
            );
            ctx.checkpoint()
        })
    }

    /// How far rounding the kernel values moves a function with these coefficients.
    pub(crate) fn rounding(&self, coefficients: &[f64]) -> f64 {
        let typical = self.diagonal.iter().sum::<f64>() / self.diagonal.len().max(1) as f64;
        let squares = coefficients.iter().zip(&self.diagonal).map(|(c, k)| c * c * k);
        f64::EPSILON * (typical * squares.sum::<f64>()).sqrt()
    }
}
