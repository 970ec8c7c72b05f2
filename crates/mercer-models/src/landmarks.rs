//! Choosing landmarks, and fitting any model in their span.

use std::collections::BTreeSet;

use mercer_core::{Context, DMatrix, Error, Gram, Report, Result, Samples, require};
use mercer_kernels::Linear;
use mercer_solvers::landmark::Span;
use mercer_solvers::linalg::{PivotedCholesky, Pivoting};
use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use crate::input::pick;
use crate::{Coefficients, input};

/// The training rows whose kernel functions a Nyström model is confined to. That makes time linear
/// in the number of rows, and changes the answer. Asking for more than there are takes them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Landmarks {
    /// Drawn with equal chances among the rows that have weight.
    Uniform {
        /// How many.
        count: usize,
        /// The same seed draws the same rows.
        seed: u64,
    },
    /// Drawn one by one, favouring rows that the earlier ones explain badly (randomly pivoted
    /// Cholesky), from a uniform pool of ten times as many. Slower, and better on uneven data.
    Pivoted {
        /// How many. Fewer are taken if they explain the pool completely.
        count: usize,
        /// The same seed draws the same rows.
        seed: u64,
    },
    /// The rows at these positions.
    Rows(Vec<usize>),
}

/// The span of some training rows.
pub(crate) struct Chosen {
    pub span: Span,
    /// The positions of the rows that the span reads, in its order.
    pub rows: Vec<usize>,
    pub hidden: Hidden,
}

/// Landmarks are left out of a span as repeats when rounding cannot tell them from the others. This
/// is the largest kernel value that what sets them apart could then have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hidden(pub f64);

impl Hidden {
    /// For any of these `rows` of `gram`.
    pub fn among(gram: &dyn Gram, rows: &[usize]) -> Result<Self> {
        let longest =
            rows.iter().try_fold(0.0, |top, &row| gram.entry(row, row).map(|k| k.max(top)));
        Ok(Self(PivotedCholesky::EXPLAINED * longest?))
    }

    /// Fails if it could outweigh the scores. `pull` is Σ|α| in the units of those.
    fn require_harmless(self, pull: f64) -> Result<()> {
        if self.0 == 0.0 || self.0 * pull <= 1.0 {
            return Ok(());
        }
        Err(Error::Numerical(
            "rounding cannot tell the landmarks apart finely enough for this fit: centre and scale \
             the features, or regularise more with a lower C or a higher lambda or nu"
                .into(),
        ))
    }

    /// The same for a penalty λ, where each α is about weight × score / λ. A fit with none asks only
    /// for the least norm among what the span holds.
    pub fn require_harmless_at(self, lambda: f64, total_weight: f64) -> Result<()> {
        self.require_harmless(if lambda > 0.0 { total_weight / lambda } else { 0.0 })
    }
}

impl Landmarks {
    /// [`Uniform`](Self::Uniform), with seed 0.
    pub fn uniform(count: usize) -> Self {
        Self::Uniform { count, seed: 0 }
    }

    /// [`Pivoted`](Self::Pivoted), with seed 0.
    pub fn pivoted(count: usize) -> Self {
        Self::Pivoted { count, seed: 0 }
    }

    pub(crate) fn choose(&self, gram: &dyn Gram, weights: &[f64], ctx: &Context) -> Result<Chosen> {
        self.choose_with(Span::new, gram, weights, ctx)
    }

    pub(crate) fn choose_with(
        &self,
        span_of: fn(&dyn Gram, &Context) -> Result<Span>,
        gram: &dyn Gram,
        weights: &[f64],
        ctx: &Context,
    ) -> Result<Chosen> {
        let pool = self.pool(weights)?;
        let (asked, rows) = match *self {
            Self::Pivoted { count, seed } => {
                let roots = Vec::from_iter(pool.iter().map(|&row| weights[row].sqrt()));
                let until = Pivoting { seed, ..Pivoting::to_rank(count) };
                let found =
                    PivotedCholesky::new(&*gram.restrict(&pool, &pool), &roots, until, ctx)?;
                (count.min(pool.len()), pick(&pool, &found.pivots))
            }
            _ => (pool.len(), pool.clone()),
        };
        let span = span_of(&*gram.restrict(&rows, &rows), ctx)?;
        let rows = pick(&rows, span.kept());
        let (is_short, kept) = (rows.len() < asked, BTreeSet::from_iter(&rows));
        let repeats =
            Vec::from_iter(pool.into_iter().filter(|row| is_short && !kept.contains(row)));
        Ok(Chosen { hidden: Hidden::among(gram, &repeats)?, span, rows })
    }

    /// The rows that the choice looks at, among `rows` that all have weight. Choosing among those
    /// alone gives the same landmarks, so a large file need not be in memory.
    pub fn candidates(&self, rows: usize) -> Result<Vec<usize>> {
        let at_least_one =
            |count: usize| require::that("landmarks", count, count > 0, "at least 1");
        match *self {
            Self::Uniform { count, seed } => Ok(draw(rows, at_least_one(count)?, seed)),
            Self::Pivoted { count, seed } => {
                Ok(draw(rows, at_least_one(count)?.saturating_mul(10), seed))
            }
            Self::Rows(ref given) => {
                at_least_one(given.len())?;
                let rule = format!("below the number of rows, {rows}");
                given
                    .iter()
                    .map(|&row| require::that("a landmark", row, row < rows, &rule))
                    .collect()
            }
        }
    }

    /// The [`candidates`](Self::candidates) among rows with these `weights`.
    pub(crate) fn pool(&self, weights: &[f64]) -> Result<Vec<usize>> {
        if let Self::Rows(_) = self {
            return self.candidates(weights.len());
        }
        let rows = input::weighted_rows(weights);
        Ok(pick(&rows, &self.candidates(rows.len())?))
    }
}

/// Up to `count` of the rows that have weight, rising.
pub(crate) fn sample(weights: &[f64], count: usize, seed: u64) -> Vec<usize> {
    let rows = input::weighted_rows(weights);
    pick(&rows, &draw(rows.len(), count, seed))
}

/// Up to `count` of the numbers below `rows`, rising.
fn draw(rows: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut drawn = index::sample(&mut rng, rows, count.min(rows)).into_vec();
    drawn.sort_unstable();
    drawn
}

/// Runs `fit` on the training rows' kernel matrix, or with `landmarks` on its Nyström approximation.
/// Either way the coefficients that come back belong to the true kernel.
/// `unit` is the size of the scores.
pub(crate) fn fit_through<T>(
    landmarks: Option<&Landmarks>,
    gram: &dyn Gram,
    weights: &[f64],
    unit: f64,
    ctx: &Context,
    fit: impl FnOnce(&dyn Gram) -> Result<(Coefficients, T, Report)>,
) -> Result<(Coefficients, T, Report)> {
    let Some(landmarks) = landmarks else { return fit(gram).map_err(suggest_landmarks) };
    let (Chosen { span, rows, hidden }, count) =
        (landmarks.choose(gram, weights, ctx)?, weights.len());
    let cross = gram.restrict(&rows, &Vec::from_iter(0..count));
    let advice = "ridge and logistic regression on landmarks need no such table";
    let features = span.features_by_column(&*cross, ctx).map_err(|error| advise(error, advice))?;
    let samples = Samples::row_major(count, rows.len(), features.as_slice())?;
    let fitted = fit(&*mercer_gram::gram(&Linear, &samples, ctx)?);
    if let Err(Error::Numerical(_)) = fitted {
        // If the landmarks would not do even for C = 1, they are the likelier cause.
        hidden.require_harmless(weights.iter().sum::<f64>() / unit)?;
    }
    let (Coefficients { terms, intercepts }, extra, mut report) = fitted?;

    let mut normals = DMatrix::zeros(rows.len(), intercepts.len());
    let mut pulls = vec![0.0; intercepts.len()];
    for term in terms {
        pulls[term.output] += term.weight.abs() / unit;
        normals.column_mut(term.output).axpy(term.weight, &features.column(term.row), 1.0);
    }
    pulls.into_iter().try_for_each(|pull| hidden.require_harmless(pull))?;
    report.method += &format!(" on {} landmarks", rows.len());
    Ok((
        Coefficients::on_rows(&rows, &span.coefficients(&normals, ctx)?, intercepts),
        extra,
        report,
    ))
}

/// Tells someone whose exact fit is too large what to do about it.
pub(crate) fn suggest_landmarks(error: Error) -> Error {
    advise(error, "which --landmarks would approximate in less memory")
}

fn advise(mut error: Error, advice: &str) -> Error {
    if let Error::Memory { job, .. } = &mut error {
        *job += &format!(" ({advice})");
    }
    error
}
