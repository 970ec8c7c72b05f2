//! Maximises the likelihood over a box, by a trust-region method on the average information.

use mercer_core::{Context, DMatrix, DVector, Ending, Error, Report, Result};

use super::{Posterior, Slope};
use crate::linalg::{Eigen, symmetric_eigen};

/// The longest step. In logarithms of parameters, that is a factor of 20.
const REACH: f64 = 3.0;
const STEPS: u64 = 300;

/// A family of processes on the same data.
pub trait Likelihood {
    /// The process at `point`, or `None` if there is none.
    fn posterior(&self, point: &[f64]) -> Result<Option<Posterior>>;

    /// The slope there, with an entry for each coordinate.
    fn slope(&self, point: &[f64], posterior: &Posterior) -> Result<Slope>;
}

/// A local maximum.
#[derive(Clone, Debug)]
pub struct Found {
    /// Where it is.
    pub point: Vec<f64>,
    /// The process there.
    pub posterior: Posterior,
    /// Its objective is −ln p(y), and its gap the gain that a further step promises.
    pub report: Report,
}

/// Climbs from `start`, whose process is `posterior`, until a step promises less than `tolerance`.
/// Coordinate j stays within `bounds[j]`.
pub fn maximise(
    likelihood: &dyn Likelihood,
    (start, mut posterior): (&[f64], Posterior),
    bounds: &[(f64, f64)],
    tolerance: f64,
    ctx: &Context,
) -> Result<Found> {
    let mut point = DVector::from_column_slice(start);
    let mut slope = likelihood.slope(start, &posterior)?;
    // The latest short steps, each with the fall of the gradient along it.
    let mut secants: Vec<(DVector<f64>, DVector<f64>)> = Vec::new();
    let (mut radius, mut steps) = (REACH / 2.0, 0);
    let gap = loop {
        let curvature = secants.iter().fold(slope.information.clone(), correct);
        let step = best_step(&point, &slope.gradient, &curvature, bounds, radius, ctx)?;
        let promise_of =
            |step: &DVector<f64>| slope.gradient.dot(step) - step.dot(&(&curvature * step)) / 2.0;
        let promise = promise_of(&step);
        if !(promise > tolerance) || steps == STEPS {
            break promise.max(0.0);
        }
        ctx.progress("tuning hyperparameters", (promise / 1e3).log(tolerance / 1e3))?;
        steps += 1;
        let moved = advance(&point, &step, bounds);
        let promise = promise_of(&(&moved - &point));
        let trial = likelihood.posterior(moved.as_slice())?;
        let gain = trial.as_ref().map_or(-1.0, |t| t.log_likelihood - posterior.log_likelihood);
        if gain < 0.25 * promise {
            radius = step.norm() / 3.0;
        } else if gain > 0.7 * promise {
            radius = radius.max(2.0 * step.norm()).min(REACH);
        }
        let Some(better) = trial.filter(|_| gain > 0.0) else { continue };
        posterior = better;
        let next = likelihood.slope(moved.as_slice(), &posterior)?;
        if step.norm() > 0.5 {
            secants.clear();
        } else {
            secants.drain(..(secants.len() + 1).saturating_sub(point.len()));
            secants.push((&moved - &point, &slope.gradient - &next.gradient));
        }
        (point, slope) = (moved, next);
    };
    let method = "trust-region search on the marginal likelihood";
    let report = Report::converged(method, steps, -posterior.log_likelihood, gap);
    if gap > tolerance {
        return Err(Error::NotConverged(Box::new(Report { ending: Ending::Stalled, ..report })));
    }
    Ok(Found { point: point.data.into(), posterior, report })
}

/// Goes along `step` as far as the first bound. Bending there would leave a narrow ridge.
fn advance(point: &DVector<f64>, step: &DVector<f64>, bounds: &[(f64, f64)]) -> DVector<f64> {
    let ahead = |j: usize| if step[j] > 0.0 { bounds[j].1 } else { bounds[j].0 };
    let room = |j: usize| if step[j] == 0.0 { 1.0 } else { (ahead(j) - point[j]) / step[j] };
    // A bound that is all but reached must not hold up the other coordinates.
    let share = (0..point.len()).map(room).filter(|&room| room > 1e-3).fold(1.0, f64::min);
    DVector::from_fn(point.len(), |j, _| match room(j) <= share && step[j] != 0.0 {
        true => ahead(j),
        false => point[j] + share * step[j],
    })
}

/// The BFGS update, which mends the estimate where the data do not follow the model.
fn correct(
    mut curvature: DMatrix<f64>,
    (step, fall): &(DVector<f64>, DVector<f64>),
) -> DMatrix<f64> {
    let expected = &curvature * step;
    let (seen, guessed) = (step.dot(fall), step.dot(&expected));
    if guessed > 0.0 && seen > 0.01 * guessed {
        curvature.ger(-guessed.recip(), &expected, &expected, 1.0);
        curvature.ger(seen.recip(), fall, fall, 1.0);
    }
    curvature
}

/// The best step within `radius` for the quadratic model, holding still each coordinate that it
/// would push through a bound.
fn best_step(
    point: &DVector<f64>,
    gradient: &DVector<f64>,
    curvature: &DMatrix<f64>,
    bounds: &[(f64, f64)],
    radius: f64,
    ctx: &Context,
) -> Result<DVector<f64>> {
    let is_blocked = |j: usize, push: f64| {
        (point[j] <= bounds[j].0 && push <= 0.0) || (point[j] >= bounds[j].1 && push >= 0.0)
    };
    let mut free: Vec<usize> = (0..point.len()).filter(|&j| !is_blocked(j, gradient[j])).collect();
    loop {
        let Eigen { values, vectors, .. } =
            symmetric_eigen(curvature.select_rows(&free).select_columns(&free), free.len(), ctx)?;
        let along = vectors.tr_mul(&gradient.select_rows(&free));
        // Two parameters can do one job, and rounding must not send the step along their difference.
        let flat = 1e-9 * values.first().unwrap_or(&0.0).max(0.0);
        let damped =
            |damping: f64| along.map_with_location(|k, _, g| g / (values[k].max(flat) + damping));
        // The least damping, to within a tenth, that keeps the step inside the region.
        let enough = along.norm() / radius + f64::MIN_POSITIVE;
        let dampings = (0..300).map(|k| enough * 0.9f64.powi(k));
        let least = dampings.take_while(|&damping| damped(damping).norm() <= radius).last();
        let mut step = DVector::zeros(point.len());
        for (&j, change) in free.iter().zip(&(&vectors * damped(least.unwrap_or(enough)))) {
            step[j] = *change;
        }
        let count = free.len();
        free.retain(|&j| !is_blocked(j, step[j]));
        if free.len() == count {
            return Ok(step);
        }
    }
}
