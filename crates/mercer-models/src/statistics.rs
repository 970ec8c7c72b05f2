//! Weighted statistics of columns, and the kernel width that they suggest.
//!
//! A row of weight 0 counts as deleted, and one of weight k as k copies.

use mercer_core::{Context, Result, Samples, ToSamples};

use crate::input;

/// The range, mean and spread of one column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The weighted standard deviation, with divisor n. It is exactly 0 for values that differ only
    /// by rounding.
    pub deviation: f64,
}

impl Summary {
    /// The summary of finite values, each with its weight. It is all zeros if none has any.
    pub fn of(entries: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        summarise(&OneColumn(entries), 1)[0]
    }

    /// The summary of each column of `x`. The zeros that sparse data leaves out count.
    pub fn of_columns(x: &impl ToSamples, weights: Option<&[f64]>) -> Result<Vec<Self>> {
        Self::of_samples(&x.to_samples()?, weights)
    }

    pub(crate) fn of_samples(x: &Samples<'_>, weights: Option<&[f64]>) -> Result<Vec<Self>> {
        input::weights(weights, x.nrows())?;
        if x.ncols() > x.stored() {
            Context::default().afford("a summary of each column", 96.0 * x.ncols() as f64)?;
        }
        Ok(summarise(&Columns::new(x, weights), x.ncols()))
    }

    /// Whether the values are all the same, up to rounding.
    pub fn is_constant(&self) -> bool {
        self.deviation == 0.0
    }

    /// The summary of values in this range, if they differ only by rounding.
    fn constant(min: f64, max: f64) -> Option<Self> {
        let mean = min.midpoint(max);
        (max - min <= 2.0 * f64::EPSILON * mean.abs()).then_some(Self {
            min,
            max,
            mean,
            deviation: 0.0,
        })
    }
}

/// The [`Summary`] of values that come a part at a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunningSummary {
    summary: Summary,
    weight: f64,
}

impl RunningSummary {
    /// Takes in finite values, each with its weight.
    pub fn add(&mut self, entries: &[(f64, f64)]) {
        let (old, new) = (self.summary, Summary::of(entries.iter().copied()));
        let weight: f64 = entries.iter().map(|entry| entry.1).sum();
        let [kept, share] = [self.weight, weight].map(|part| part / (self.weight + weight));
        if self.weight == 0.0 {
            self.summary = new;
        } else if weight > 0.0 {
            let (min, max) = (old.min.min(new.min), old.max.max(new.max));
            let within = (kept.sqrt() * old.deviation).hypot(share.sqrt() * new.deviation);
            let half_step = new.mean / 2.0 - old.mean / 2.0;
            let deviation = within.hypot(2.0 * (kept * share).sqrt() * half_step);
            let mean = old.mean + share * half_step + share * half_step;
            self.summary =
                Summary::constant(min, max).unwrap_or(Summary { min, max, mean, deviation });
        }
        self.weight += weight;
    }

    /// The summary of the values so far.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// Their total weight.
    pub fn weight(&self) -> f64 {
        self.weight
    }
}

/// γ = 1/(columns × variance), with the variance taken within each column, so that a typical pair
/// of rows has γ‖x − z‖² = 2 wherever the data lies. It is 1 if no column varies.
pub fn default_gamma(x: &impl ToSamples, weights: Option<&[f64]>) -> Result<f64> {
    let columns = Summary::of_columns(x, weights)?;
    Ok(reciprocal(columns.iter().map(|column| column.deviation.powi(2)).sum()))
}

/// γ = 1/(columns × variance), with one variance over all the entries: scikit-learn's
/// `gamma="scale"`. It is 1 if the entries are all the same.
pub fn pooled_gamma(x: &impl ToSamples, weights: Option<&[f64]>) -> Result<f64> {
    let x = x.to_samples()?;
    input::weights(weights, x.nrows())?;
    let all = summarise(&Pooled(&x, weights), 1)[0];
    Ok(reciprocal(x.ncols() as f64 * all.deviation.powi(2)))
}

fn reciprocal(variance: f64) -> f64 {
    if variance > 0.0 { variance.recip().clamp(f64::MIN_POSITIVE, f64::MAX) } else { 1.0 }
}

/// Weighted values in columns, which can be gone through more than once.
trait Entries {
    /// Calls `visit(column, value, weight)` for each entry whose weight is positive.
    fn each(&self, visit: impl FnMut(usize, f64, f64));
}

/// Three passes: the range, then the mean and the variance of the values mapped to [−1, 1]. So an
/// offset costs no digits, and squares neither overflow nor vanish.
fn summarise(entries: &impl Entries, width: usize) -> Vec<Summary> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY, 0.0); width];
    entries.each(|column, value, weight| {
        let (min, max, total) = &mut ranges[column];
        (*min, *max, *total) = (min.min(value), max.max(value), *total + weight);
    });
    let frame = |&(min, max, _): &(f64, f64, f64)| {
        (min.midpoint(max), (max / 2.0 - min / 2.0).max(f64::MIN_POSITIVE).recip())
    };
    let frames: Vec<_> = ranges.iter().map(frame).collect();
    let mapped = |column: usize, value: f64| (value - frames[column].0) * frames[column].1;
    let (mut means, mut squares) = (vec![0.0; width], vec![0.0; width]);
    entries.each(|column, value, weight| means[column] += weight * mapped(column, value));
    means.iter_mut().zip(&ranges).for_each(|(mean, range)| *mean /= range.2);
    entries.each(|column, value, weight| {
        squares[column] += weight * (mapped(column, value) - means[column]).powi(2);
    });
    let summary = |column: usize| {
        let ((min, max, total), (middle, stretch)) = (ranges[column], frames[column]);
        if min > max {
            Summary::default()
        } else if let Some(constant) = Summary::constant(min, max) {
            constant
        } else {
            let deviation = (squares[column] / total).sqrt() / stretch;
            Summary { min, max, mean: middle + means[column] / stretch, deviation }
        }
    };
    (0..width).map(summary).collect()
}

struct OneColumn<I>(I);

impl<I: Iterator<Item = (f64, f64)> + Clone> Entries for OneColumn<I> {
    fn each(&self, mut visit: impl FnMut(usize, f64, f64)) {
        let weighty = self.0.clone().filter(|&(_, weight)| weight > 0.0);
        weighty.for_each(|(value, weight)| visit(0, value, weight));
    }
}

struct Columns<'a> {
    x: &'a Samples<'a>,
    weights: Option<&'a [f64]>,
    /// The weight of the rows that leave each column out, if the data is sparse.
    zeros: Vec<f64>,
}

impl<'a> Columns<'a> {
    fn new(x: &'a Samples<'a>, weights: Option<&'a [f64]>) -> Self {
        let mut columns = Self { x, weights, zeros: Vec::new() };
        if x.is_sparse() {
            // Both sums run in row order, so a column that every row stores gets exactly 0.
            let total = weights.map_or(x.nrows() as f64, |weights| weights.iter().sum());
            let mut stored = vec![0.0; x.ncols()];
            columns.each(|column, _, weight| stored[column] += weight);
            columns.zeros = stored.iter().map(|stored| total - stored).collect();
        }
        columns
    }
}

impl Entries for Columns<'_> {
    fn each(&self, mut visit: impl FnMut(usize, f64, f64)) {
        self.x.for_each_row(|index, row| {
            let weight = self.weights.map_or(1.0, |weights| weights[index]);
            if weight > 0.0 {
                row.entries().for_each(|(column, value)| visit(column, value, weight));
            }
        });
        let zeros = self.zeros.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
        zeros.for_each(|(column, &weight)| visit(column, 0.0, weight));
    }
}

struct Pooled<'a>(&'a Samples<'a>, Option<&'a [f64]>);

impl Entries for Pooled<'_> {
    fn each(&self, mut visit: impl FnMut(usize, f64, f64)) {
        self.0.for_each_row(|index, row| {
            let weight = self.1.map_or(1.0, |weights| weights[index]);
            let zeros = (self.0.ncols() - row.values().len()) as f64;
            if weight > 0.0 {
                row.values().iter().for_each(|&value| visit(0, value, weight));
            }
            if weight * zeros > 0.0 {
                visit(0, 0.0, weight * zeros);
            }
        });
    }
}
