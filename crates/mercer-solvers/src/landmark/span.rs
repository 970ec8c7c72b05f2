//! An orthonormal basis for the span of the landmarks.

use mercer_core::{Context, DMatrix, Error, Gram, Result, require};
use mercer_simd::faer::reborrow::ReborrowMut;
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::{Stored, threads};

use crate::linalg::dense::{scale_rows, spans, tiles, view, view_mut, zeros};
use crate::linalg::{
    Eigen, PivotedCholesky, Pivoting, Real, Symmetric, not_semidefinite, symmetric_eigen,
    transpose_times, transposed,
};

/// The samples whose features one task computes.
pub(super) const TILE: usize = 256;

/// The Nyström feature map φ(x) = Wk(x), where WᵀW is the pseudo-inverse of the landmarks' matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    kept: Vec<usize>,
    whitening: DMatrix<f64>,
    is_triangular: bool,
}

impl Span {
    /// The span of the rows of the symmetric matrix `gram`, with W = L⁻¹. Landmarks that repeat
    /// others, up to rounding, are left out. Fails if `gram` is not positive semidefinite.
    pub fn new(gram: &dyn Gram, ctx: &Context) -> Result<Self> {
        let count = Self::afford(gram, ctx)?;
        let stored = Stored::if_quicker(gram, ctx)?;
        let (gram, ones) = (Stored::or(&stored, gram), vec![1.0; count]);
        if let Some(span) = Self::of_all(Symmetric::from_gram(gram, &ones, 0.0, ctx)?, ctx)? {
            return Ok(span);
        }
        let pivoted = PivotedCholesky::new(gram, &ones, Pivoting::to_rank(count), ctx)?;
        Self::of_pivots(&pivoted, ctx)
    }

    /// The same span with every landmark kept in its place, and a symmetric W: a feature for each
    /// landmark, whatever their order. It takes longer.
    pub fn symmetric(gram: &dyn Gram, ctx: &Context) -> Result<Self> {
        let count = Self::afford(gram, ctx)?;
        // With K = UΛUᵀ, the root is HᵀH for H = Λ^−¼Uᵀ.
        let Eigen { values, vectors, least: bottom } =
            symmetric_eigen(transposed(gram, ctx)?, count, ctx)?;
        let top = values.first().copied().unwrap_or(0.0);
        if bottom < -1e-6 * top {
            return Err(not_semidefinite());
        }
        // A negative eigenvalue shows how large rounding has made those that should be 0.
        let floor = f64::max(8.0 * f64::EPSILON * top, -bottom);
        let power = |&value: &f64| if value > floor { value.powf(-0.25) } else { 0.0 };
        let half = scale_rows(vectors.transpose(), &Vec::from_iter(values.iter().map(power)));
        Self::from_parts(transpose_times(&half, &half, ctx)?)
    }

    /// The span with a known W.
    pub fn from_parts(whitening: DMatrix<f64>) -> Result<Self> {
        if !whitening.is_square() || !whitening.iter().all(|value| value.is_finite()) {
            return Err(Error::Data(
                "the matrix of a Nyström map must be square and finite".into(),
            ));
        }
        let kept = Vec::from_iter(0..whitening.ncols());
        let is_triangular = kept.iter().all(|&j| whitening.view((0, j), (j, 1)).amax() == 0.0);
        Ok(Self { kept, whitening, is_triangular })
    }

    /// The span in the landmarks' own order, which is quicker to find, if none comes near to
    /// repeating the others. They leave the share 1/(Kⱼⱼ(K⁻¹)ⱼⱼ) of landmark j unexplained.
    fn of_all(matrix: Symmetric, ctx: &Context) -> Result<Option<Self>> {
        let diagonal = Vec::from_iter((0..matrix.size()).map(|j| matrix.get(j, j)));
        let Some(factor) = matrix.cholesky(ctx)? else { return Ok(None) };
        let (whitening, kept) = (factor.inverse_factor(ctx)?, Vec::from_iter(0..diagonal.len()));
        let shares =
            whitening.column_iter().zip(&diagonal).map(|(w, k)| (k * w.norm_squared()).recip());
        let is_clear = shares.into_iter().all(|share| share > 100.0 * PivotedCholesky::EXPLAINED);
        Ok(is_clear.then_some(Self { kept, whitening, is_triangular: true }))
    }

    pub(crate) fn of_pivots(pivoted: &PivotedCholesky, ctx: &Context) -> Result<Self> {
        let whitening = pivoted.triangle().inverse_factor(ctx)?;
        Ok(Self { kept: pivoted.pivots.clone(), whitening, is_triangular: true })
    }

    /// The number of landmarks, if their span fits the memory budget.
    fn afford(gram: &dyn Gram, ctx: &Context) -> Result<usize> {
        let count = gram.nrows();
        require::one_per_row("columns", gram.ncols(), count)?;
        let bytes = 6.0 * Symmetric::<f64>::bytes(count);
        ctx.afford(format_args!("a span of {count} landmarks"), bytes).map(|()| count)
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
        let mut features = table(landmarks_by_samples.ncols(), self.dimension(), ctx)?;
        self.write_features(landmarks_by_samples, view_mut(&mut features), ctx).map(|()| features)
    }

    /// The transpose of [`features`](Self::features).
    pub fn features_by_column(
        &self,
        landmarks_by_samples: &dyn Gram,
        ctx: &Context,
    ) -> Result<DMatrix<f64>> {
        let mut features = table(self.dimension(), landmarks_by_samples.ncols(), ctx)?;
        self.write_features(landmarks_by_samples, view_mut(&mut features).transpose_mut(), ctx)
            .map(|()| features)
    }

    /// Overwrites `out` with the [`features`](Self::features), column after column.
    pub fn features_into(
        &self,
        landmarks_by_samples: &dyn Gram,
        out: &mut [f64],
        ctx: &Context,
    ) -> Result<()> {
        let (count, rank) = (landmarks_by_samples.ncols(), self.dimension());
        require::that(
            "the room for features",
            out.len(),
            out.len() == count * rank,
            "samples × landmarks",
        )?;
        self.write_features(
            landmarks_by_samples,
            MatMut::from_column_major_slice_mut(out, count, rank),
            ctx,
        )
    }

    /// The coefficients Wᵀw of the landmarks in the functions w·φ, for each column w.
    pub fn coefficients(&self, weights: &DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        transpose_times(&self.whitening, weights, ctx)
    }

    /// Sets `out` to W × `values` on this thread, where `map` is W in the same precision.
    pub(super) fn whiten<T: Real>(
        &self,
        map: MatRef<T>,
        values: MatRef<T>,
        mut out: MatMut<T>,
        ctx: &Context,
    ) -> Result<()> {
        let rank = self.dimension();
        spans(rank, 96).try_for_each(|(top, height)| {
            let depth = if self.is_triangular { top + height } else { rank };
            let (map, values) = (map.submatrix(top, 0, height, depth), values.subrows(0, depth));
            T::matmul(out.rb_mut().subrows_mut(top, height), false, map, values, 1.0);
            ctx.checkpoint()
        })
    }

    fn write_features(&self, gram: &dyn Gram, out: MatMut<f64>, ctx: &Context) -> Result<()> {
        let (count, rank) = out.shape();
        require::one_per_row("landmarks", rank, gram.nrows())?;
        let landmarks = Vec::from_iter(0..rank);
        threads::for_each(
            ctx,
            count * rank * rank / 2,
            tiles(out, TILE, rank.max(1)),
            |(top, _, tile)| {
                let (mut block, samples) =
                    (zeros(tile.nrows(), rank), Vec::from_iter(top..top + tile.nrows()));
                gram.columns(&samples).fill(&landmarks, block.as_mut_slice())?;
                self.whiten(
                    view(&self.whitening),
                    view(&block).transpose(),
                    tile.transpose_mut(),
                    ctx,
                )
            },
        )
    }
}

fn table(nrows: usize, ncols: usize, ctx: &Context) -> Result<DMatrix<f64>> {
    let bytes = 8.0 * nrows as f64 * ncols as f64;
    ctx.afford(format_args!("a table of {nrows} × {ncols} features"), bytes)
        .map(|()| zeros(nrows, ncols))
}
