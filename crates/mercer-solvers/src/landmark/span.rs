//! An orthonormal basis for the span of the landmarks.

use mercer_core::{Context, DMatrix, Error, Gram, Result, require};
use mercer_simd::faer::reborrow::ReborrowMut;
use mercer_simd::threads;

use crate::linalg::dense::{add_product, product, scale_rows, spans, tiles, view, view_mut, zeros};
use crate::linalg::{PivotedCholesky, Pivoting, Symmetric, symmetric_eigen, transpose_times};

/// The Nyström feature map φ(x) = Wk(x), where WᵀW is the pseudo-inverse of the landmarks' matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    kept: Vec<usize>,
    whitening: DMatrix<f64>,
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
        Ok(Self { kept, whitening: transpose_times(&half, &half, ctx)?, diagonal })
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
        Ok(Self { kept: (0..diagonal.len()).collect(), whitening, diagonal })
    }

    pub(crate) fn of_pivots(
        gram: &dyn Gram,
        pivoted: &PivotedCholesky,
        ctx: &Context,
    ) -> Result<Self> {
        let (kept, whitening) = (pivoted.pivots.clone(), pivoted.triangle().inverse_factor(ctx)?);
        let diagonal = kept.iter().map(|&row| gram.entry(row, row)).collect::<Result<_>>()?;
        Ok(Self { kept, whitening, diagonal })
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

    /// The features of the columns of `cross`, a sample to a row.
    pub fn features(&self, cross: &dyn Gram, ctx: &Context) -> Result<DMatrix<f64>> {
        self.features_of(cross, &(0..cross.ncols()).collect::<Vec<_>>(), 0, ctx)
    }

    /// The coefficients Wᵀw of the landmarks in the functions w·φ, for each column w.
    pub fn coefficients(&self, weights: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        transpose_times(&self.whitening, weights, ctx)
    }

    /// The features of some columns, followed by `spare` columns of zeros.
    pub(crate) fn features_of(
        &self,
        cross: &dyn Gram,
        samples: &[usize],
        spare: usize,
        ctx: &Context,
    ) -> Result<DMatrix<f64>> {
        let rank = self.require_rows(cross)?;
        let landmarks: Vec<usize> = (0..rank).collect();
        // A triangular W ends early for its first features, which halves the work.
        let depth = |(top, height)| {
            let is_used = |&k: &usize| self.whitening.view((top, k), (height, 1)).amax() != 0.0;
            (top, height, (0..rank).rfind(is_used).map_or(0, |last| last + 1))
        };
        let groups: Vec<_> = spans(rank, 128).map(depth).collect();
        let mut features = zeros(samples.len(), rank + spare);
        let jobs = tiles(view_mut(&mut features).subcols_mut(0, rank), 384, rank.max(1));
        let serial = ctx.clone().with_threads(1);
        let work = samples.len() * rank * (rank / 2 + cross.cost());
        threads::for_each(ctx, work, jobs, |(top, _, mut tile)| {
            let mut block = zeros(tile.nrows(), rank);
            cross
                .columns(&samples[top..top + tile.nrows()])
                .fill(&landmarks, block.as_mut_slice())?;
            groups.iter().try_for_each(|&(first, count, depth)| {
                let map = view(&self.whitening).submatrix(first, 0, count, depth).transpose();
                let out = tile.rb_mut().subcols_mut(first, count);
                add_product(out, view(&block).subcols(0, depth), map, 1.0, &serial)
            })
        })?;
        Ok(features)
    }

    /// How far rounding the kernel values moves a function with these coefficients.
    pub(crate) fn rounding(&self, coefficients: &[f64]) -> f64 {
        let typical = self.diagonal.iter().sum::<f64>() / self.diagonal.len().max(1) as f64;
        let squares = coefficients.iter().zip(&self.diagonal).map(|(c, k)| c * c * k);
        f64::EPSILON * (typical * squares.sum::<f64>()).sqrt()
    }

    pub(super) fn require_rows(&self, cross: &dyn Gram) -> Result<usize> {
        require::one_per_row("landmarks", self.dimension(), cross.nrows())?;
        Ok(self.dimension())
    }
}
