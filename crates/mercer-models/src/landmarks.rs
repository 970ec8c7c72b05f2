//! Choosing landmarks, and fitting any model in their span.

use mercer_core::{Context, DMatrix, Error, Gram, Report, Result, Samples, require};
use mercer_kernels::Linear;
use mercer_solvers::landmark::Span;
use mercer_solvers::linalg::{PivotedCholesky, Pivoting};
use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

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
        let rows = self.positions(gram, weights, ctx)?;
        let span = span_of(&*gram.restrict(&rows, &rows), ctx)?;
        Ok(Chosen { rows: span.kept().iter().map(|&at| rows[at]).collect(), span })
    }

    /// The landmarks of a fit. Fails if some were left out as mere repeats, when the differences
    /// that rounding may have hidden in them would outweigh λ.
    pub(crate) fn choose_for_fit(
        &self,
        gram: &dyn Gram,
        weights: &[f64],
        lambda: f64,
        ctx: &Context,
    ) -> Result<Chosen> {
        let chosen = self.choose(gram, weights, ctx)?;
        let asked = match self {
            Self::Uniform { count, .. } | Self::Pivoted { count, .. } => {
                input::weighted_rows(weights).len().min(*count)
            }
            Self::Rows(rows) => rows.len(),
        };
        let rows = &chosen.rows;
        if rows.len() == asked || rows.is_empty() || !(lambda > 0.0) {
            return Ok(chosen);
        }
        let longest = gram.restrict(rows, rows).diagonal()?.into_iter().fold(0.0, f64::max);
        let mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
        if PivotedCholesky::EXPLAINED * longest * mean_weight <= lambda {
            return Ok(chosen);
        }
        Err(Error::Numerical(format!(
            "rounding tells only {} of the {asked} landmarks apart, which is too coarse for \
             lambda = {lambda:?} (1/C in an SVM): raise it, or centre and scale the features",
            rows.len()
        )))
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

    fn positions(&self, gram: &dyn Gram, weights: &[f64], ctx: &Context) -> Result<Vec<usize>> {
        if let Self::Rows(_) = self {
            return self.candidates(weights.len());
        }
        let rows = input::weighted_rows(weights);
        let pool = Vec::from_iter(self.candidates(rows.len())?.into_iter().map(|at| rows[at]));
        let Self::Pivoted { count, seed } = *self else { return Ok(pool) };
        let roots: Vec<f64> = pool.iter().map(|&row| weights[row].sqrt()).collect();
        let until = Pivoting { seed, ..Pivoting::to_rank(count) };
        let found = PivotedCholesky::new(&*gram.restrict(&pool, &pool), &roots, until, ctx)?;
        Ok(found.pivots.iter().map(|&at| pool[at]).collect())
    }
}

/// Up to `count` of the rows that have weight, rising.
pub(crate) fn sample(weights: &[f64], count: usize, seed: u64) -> Vec<usize> {
    let rows = input::weighted_rows(weights);
    draw(rows.len(), count, seed).into_iter().map(|at| rows[at]).collect()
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
/// `lambda` is the price of ‖w‖², or 0 if the model has none.
pub(crate) fn fit_through<T>(
    landmarks: Option<&Landmarks>,
    gram: &dyn Gram,
    weights: &[f64],
    lambda: f64,
    ctx: &Context,
    fit: impl FnOnce(&dyn Gram) -> Result<(Coefficients, T, Report)>,
) -> Result<(Coefficients, T, Report)> {
    let Some(landmarks) = landmarks else { return fit(gram).map_err(suggest_landmarks) };
    let (Chosen { span, rows }, count) =
        (landmarks.choose_for_fit(gram, weights, lambda, ctx)?, weights.len());
    let cross = gram.restrict(&rows, &Vec::from_iter(0..count));
    let advice = "ridge and logistic regression on landmarks need no such table";
    let features = span.features_by_column(&*cross, ctx).map_err(|error| advise(error, advice))?;
    let samples = Samples::row_major(count, rows.len(), features.as_slice())?;
    let (Coefficients { terms, intercepts }, extra, mut report) =
        fit(&*mercer_gram::gram(&Linear, &samples, ctx)?)?;

    let mut normals = DMatrix::zeros(rows.len(), intercepts.len());
    for term in terms {
        normals.column_mut(term.output).axpy(term.weight, &features.column(term.row), 1.0);
    }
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
