//! The processes that a fit chooses among, and where it starts.

use std::f64::consts::LN_10;

use mercer_core::tape::Param;
use mercer_core::{Context, DMatrix, Error, Gram, Report, Result};
use mercer_gram::Stored;
use mercer_solvers::gaussian::{Found, Likelihood, Posterior, Slope, maximise};

use super::Options;
use crate::input::{self, pick};
use crate::landmarks::sample;

/// Starting points are compared on this many rows.
const PILOT: usize = 256;
/// The least noise to learn, as a share of the targets' variance.
const QUIETEST: f64 = 1e-10;

type Matrix<'a> = Result<Box<dyn Gram + 'a>>;

/// A point holds the logarithms of factors: on each free hyperparameter's first value, and then on
/// the targets' variance for the amplitude and for the noise.
#[derive(Clone)]
pub(super) struct Family<'a> {
    gram: &'a dyn Fn(&[f64]) -> Matrix<'a>,
    derivative: &'a dyn Fn(&[f64], usize) -> Matrix<'a>,
    /// The matrix of a kernel that has nothing to learn, if it is worth keeping.
    stored: Option<Stored<'static>>,
    values: Vec<f64>,
    free: Vec<usize>,
    rows: Vec<usize>,
    /// The targets less `mean`.
    targets: Vec<f64>,
    weights: Vec<f64>,
    mean: f64,
    variance: f64,
    options: &'a Options,
    quiet: Context,
}

pub(super) struct Learnt {
    pub values: Vec<f64>,
    pub amplitude: f64,
    pub noise: f64,
    pub mean: f64,
    pub coefficients: DMatrix<f64>,
    pub report: Report,
}

impl<'a> Family<'a> {
    pub fn new(
        gram: &'a dyn Fn(&[f64]) -> Matrix<'a>,
        derivative: &'a dyn Fn(&[f64], usize) -> Matrix<'a>,
        params: &[Param],
        (rows, targets, weights): (&[usize], &[f64], &[f64]),
        options: &'a Options,
    ) -> Result<Self> {
        let total: f64 = weights.iter().sum();
        let average = |of: &dyn Fn(f64) -> f64| {
            targets.iter().zip(weights).map(|(&y, w)| w / total * of(y)).sum::<f64>()
        };
        let mean = if options.intercept { targets[0] + average(&|y| y - targets[0]) } else { 0.0 };
        let variance = match average(&|y| (y - mean).powi(2)) {
            _ if targets.iter().all(|&y| y == mean) => 1.0,
            variance if (1e-200..1e200).contains(&variance) => variance,
            _ => {
                return Err(Error::Numerical(
                    "the variance of the targets is out of range; scale them".into(),
                ));
            }
        };
        let values: Vec<f64> = params.iter().map(|param| param.value).collect();
        let is_free = |at: &usize| {
            values[*at] > 0.0 && options.fixed.as_ref().is_some_and(|fixed| !fixed.contains(at))
        };
        let free = Vec::from_iter((0..values.len()).filter(is_free));
        let is_reused = free.is_empty() && (options.amplitude.is_none() || options.noise.is_none());
        let stored =
            if is_reused { Stored::if_quicker(&*gram(&values)?, &options.context)? } else { None };
        let (rows, weights, quiet) = (rows.to_vec(), weights.to_vec(), options.context.quiet());
        let targets = targets.iter().map(|y| y - mean).collect();
        Ok(Self {
            gram,
            derivative,
            stored,
            values,
            free,
            rows,
            targets,
            weights,
            mean,
            variance,
            options,
            quiet,
        })
    }

    pub fn learn(&self) -> Result<Learnt> {
        let Found { point, posterior, report } = self.search(self.options.tolerance)?;
        let (values, amplitude, noise) = self.decode(&point);
        let coefficients = posterior.coefficients * amplitude.sqrt();
        Ok(Learnt { values, amplitude, noise, mean: self.mean, coefficients, report })
    }

    fn search(&self, tolerance: f64) -> Result<Found> {
        let Options { amplitude, noise, context, .. } = self.options;
        let singular = || {
            Error::Numerical("the covariance is numerically singular or not positive semidefinite; allow more noise".into())
        };
        if self.free.is_empty() && amplitude.is_some() && noise.is_some() {
            let posterior = self.condition(&[0.0; 2])?.ok_or_else(singular)?;
            let report =
                Report::converged("Cholesky factorisation", 1, -posterior.log_likelihood, 0.0);
            return Ok(Found { point: vec![0.0; 2], posterior, report });
        }
        let climb = |start: &[f64]| {
            let Some(posterior) = self.posterior(start)? else { return Ok(None) };
            match maximise(self, (start, posterior), &self.bounds(start), tolerance, context) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                outcome => Ok(Some(outcome)),
            }
        };
        if let Some(start) = self.best_of_a_part()?
            && let Some(Ok(found)) = climb(&start)?
        {
            return Ok(found);
        }
        // On few rows the likelihood often has several peaks, and climbing is cheap.
        let climbs = if self.rows.len() <= PILOT { 4 } else { 1 };
        let mut outcomes = Vec::new();
        for start in self.starts()? {
            outcomes.extend(climb(&start)?);
            if outcomes.len() == climbs {
                break;
            }
        }
        let depth = |outcome: &Result<Found>| {
            outcome.as_ref().map_or(f64::INFINITY, |found| found.report.objective)
        };
        outcomes.into_iter().min_by(|a, b| depth(a).total_cmp(&depth(b))).ok_or_else(singular)?
    }

    /// The same family on `count` of the rows.
    fn part(&self, count: usize) -> Self {
        let chosen = sample(&self.weights, count, 0);
        let (rows, targets) =
            (chosen.iter().map(|&at| self.rows[at]).collect(), pick(&self.targets, &chosen));
        Self { rows, targets, weights: pick(&self.weights, &chosen), ..self.clone() }
    }

    /// Roughly the best point for a part of the rows, where a step costs a sixteenth as much.
    fn best_of_a_part(&self) -> Result<Option<Vec<f64>>> {
        let count = self.rows.len() * 2 / 5;
        if count <= PILOT {
            return Ok(None);
        }
        match self.part(count).search(0.1) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            outcome => Ok(outcome.ok().map(|found| found.point)),
        }
    }

    /// Starting points, the most likely first. Far from the data's scale the likelihood is flat, so
    /// the kernel's hyperparameters are tried together at many powers of ten.
    fn starts(&self) -> Result<Vec<Vec<f64>>> {
        let pilot = self.part(PILOT);
        let typical_weight = pilot.weights.iter().sum::<f64>() / pilot.rows.len() as f64;
        let (reach, mut scored) = (if self.free.is_empty() { 0 } else { 10 }, Vec::new());
        for power in -reach..=reach {
            let mut start = vec![f64::from(power) * LN_10; self.free.len() + 2];
            let size = match pilot.typical_diagonal(&start) {
                Err(Error::Numerical(_) | Error::Parameter { .. }) if power != 0 => continue,
                size => size?,
            };
            let spread = if power == 0 { pilot.narrow_spread(&start, size)? } else { None };
            let sizes = [size].into_iter().chain(spread);
            for (size, noise) in sizes.flat_map(|size| [(size, 0.3), (size, 0.01)]) {
                start[self.free.len()..]
                    .copy_from_slice(&[-size.ln(), (noise * typical_weight).ln()]);
                // Among starts that are about as likely, the nearest to the kernel as given wins.
                let score =
                    |posterior: Posterior| posterior.log_likelihood - 0.5 * f64::from(power).abs();
                scored.extend(
                    pilot.posterior(&start)?.map(|posterior| (score(posterior), start.clone())),
                );
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().map(|(_, start)| start).collect())
    }

    fn matrix(&self, values: &[f64]) -> Matrix<'a> {
        self.stored.clone().map_or_else(|| (self.gram)(values), |stored| Ok(Box::new(stored)))
    }

    fn typical_diagonal(&self, point: &[f64]) -> Result<f64> {
        let diagonal =
            self.matrix(&self.decode(point).0)?.restrict(&self.rows, &self.rows).diagonal()?;
        let mean = diagonal.iter().sum::<f64>() / diagonal.len() as f64;
        Ok(if mean > 0.0 && mean.is_normal() { mean } else { 1.0 })
    }

    /// The variance of the features, if it is far below their `size`, as for dot products far from
    /// the origin. An amplitude that suits the size would then explain nothing.
    fn narrow_spread(&self, point: &[f64], size: f64) -> Result<Option<f64>> {
        let (gram, count) = ((self.gram)(&self.decode(point).0)?, self.rows.len());
        let gram = gram.restrict(&self.rows, &self.rows);
        let diagonal = gram.diagonal()?;
        if diagonal.iter().all(|&k| k == diagonal[0]) {
            return Ok(None);
        }
        let spread = size - gram.multiply(&DMatrix::repeat(count, 1, 1.0 / count as f64))?.mean();
        if spread.abs() > 1e-7 * size {
            return Ok((spread > 0.0 && spread < 0.01 * size).then_some(spread));
        }
        Err(input::swamped())
    }

    fn bounds(&self, start: &[f64]) -> Vec<(f64, f64)> {
        let mut bounds: Vec<_> =
            start.iter().map(|at| (at - 8.0 * LN_10, at + 8.0 * LN_10)).collect();
        let lightest = self.weights.iter().copied().fold(f64::INFINITY, f64::min);
        bounds[self.free.len() + 1].0 = (QUIETEST * lightest).ln();
        for (at, given) in (self.free.len()..).zip([self.options.amplitude, self.options.noise]) {
            if given.is_some() {
                bounds[at] = (start[at], start[at]);
            }
        }
        bounds
    }

    /// The kernel's hyperparameters, the amplitude and the noise.
    fn decode(&self, point: &[f64]) -> (Vec<f64>, f64, f64) {
        let mut values = self.values.clone();
        self.free.iter().zip(point).for_each(|(&at, factor)| values[at] *= factor.exp());
        let [amplitude, noise] = [0, 1].map(|k| self.variance * point[self.free.len() + k].exp());
        (values, self.options.amplitude.unwrap_or(amplitude), self.options.noise.unwrap_or(noise))
    }

    /// y/√amplitude has the covariance K + noise/(amplitude × weight), so K is never rescaled.
    fn condition(&self, point: &[f64]) -> Result<Option<Posterior>> {
        let (values, amplitude, noise) = self.decode(point);
        let targets: Vec<f64> = self.targets.iter().map(|y| y / amplitude.sqrt()).collect();
        let weights: Vec<f64> = self.weights.iter().map(|weight| weight * amplitude).collect();
        let gram = self.matrix(&values)?;
        let mut posterior = Posterior::new(
            &*gram.restrict(&self.rows, &self.rows),
            &targets,
            &weights,
            noise,
            &self.quiet,
        )?;
        if let Some(posterior) = &mut posterior {
            posterior.log_likelihood -= 0.5 * targets.len() as f64 * amplitude.ln();
        }
        Ok(posterior)
    }
}

impl Likelihood for Family<'_> {
    fn posterior(&self, point: &[f64]) -> Result<Option<Posterior>> {
        match self.condition(point) {
            // The search has strayed to where the kernel overflows.
            Err(Error::Numerical(_) | Error::Parameter { .. }) => Ok(None),
            outcome => outcome,
        }
    }

    fn slope(&self, point: &[f64], posterior: &Posterior) -> Result<Slope> {
        let (values, ..) = self.decode(point);
        let changes = self.free.iter().map(|&at| (self.derivative)(&values, at));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        posterior.slope(
            changes.len(),
            &|j| Ok(changes[j].restrict(&self.rows, &self.rows)),
            &self.quiet,
        )
    }
}
