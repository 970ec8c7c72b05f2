//! Learning a [`Preprocessor`] from a file that is seen a chunk at a time.

use std::collections::{BTreeMap, BTreeSet};

use mercer_core::Samples;
use mercer_models::{RunningSummary, Scaler, Summary};

use super::preprocessor::logarithms;
use super::table::Encoding;
use super::{Encoder, Plan, Preprocessor, TargetCoding};
use crate::columns::{Features, Values};
use crate::{Dataset, FitOptions, Labels, Reading, Reason, Result, Schema, Target};

/// All that [`Preprocessor::fit`] would learn from the rows so far, none of which has weight 0.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    pub rows: usize,
    weight: f64,
    /// By position in the schema, or by LIBSVM index.
    columns: BTreeMap<usize, ColumnTotals>,
    target: RunningSummary,
    /// The weight of each label, as it is spelt.
    labels: BTreeMap<String, f64>,
}

#[derive(Debug, Default)]
struct ColumnTotals {
    /// How many numbers there are, and their summary.
    count: usize,
    numbers: RunningSummary,
    categories: BTreeSet<String>,
}

impl Totals {
    pub fn add(&mut self, dataset: &Dataset, log_target: bool) -> Result<()> {
        let weight = |row: usize| dataset.weights().map_or(1.0, |weights| weights[row]);
        let weighed = |values: &[f64]| -> Vec<(f64, f64)> {
            let rows = values.iter().enumerate().filter(|(_, value)| !value.is_nan());
            rows.map(|(row, &value)| (value, weight(row))).collect()
        };
        self.rows += dataset.len();
        self.weight += (0..dataset.len()).map(weight).sum::<f64>();
        match dataset.target() {
            Target::Values(values) => {
                self.target.add(&weighed(&logarithms(values, log_target, dataset)?));
            }
            Target::Labels(Labels { classes, codes }) => {
                let mut totals = vec![0.0; classes.len()];
                codes.iter().enumerate().for_each(|(row, &code)| totals[code] += weight(row));
                for (class, total) in classes.iter().zip(totals).filter(|it| it.1 > 0.0) {
                    *self.labels.entry(class.clone()).or_default() += total;
                }
            }
            Target::None => {}
        }
        match &dataset.features {
            Features::Sparse(x) => self.add_sparse(x, weight),
            Features::Columns(columns) => {
                for (position, values) in columns.iter().enumerate() {
                    let column = self.columns.entry(position).or_default();
                    match values {
                        Values::Numbers(numbers) => column.add(&weighed(numbers)),
                        Values::Categories(keys) => {
                            column.categories.extend(keys.occurring(weight).cloned());
                        }
                        Values::Unread => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// The weight of each of the preprocessor's `classes`.
    pub fn class_weights(&self, classes: &[String]) -> Vec<f64> {
        let spelt = Labels { classes: self.labels.keys().cloned().collect(), codes: Vec::new() };
        let mut weights = vec![0.0; classes.len()];
        for (class, weight) in spelt.positions_in(classes).into_iter().zip(self.labels.values()) {
            class.into_iter().for_each(|class| weights[class] += weight);
        }
        weights
    }

    /// The preprocessor for rows that were read by `schema`.
    pub fn finish(&self, mut schema: Schema, options: &FitOptions) -> Result<Preprocessor> {
        let scaling = options.scaling(&schema);
        let target = match self.labels.is_empty() {
            true => TargetCoding::scaled(&self.target.summary(), options),
            false => TargetCoding::Classes(Labels::new(self.labels.keys().map(|it| &**it)).classes),
        };
        if schema.sparse {
            let indices = self.columns.keys().map(|&index| index as u32).collect();
            let maps = self.columns.values().map(|column| scaling.affine(&self.with_zeros(column)));
            let scaler = Scaler::from_parts(maps.collect())?;
            let encoder = Encoder::libsvm(schema.task, indices, scaling, scaler)?;
            return Ok(Preprocessor { encoder: Encoder { schema, ..encoder }, target });
        }
        let mut plan = Vec::new();
        for (totals, column) in self.columns.values().zip(&mut schema.columns) {
            let encoding = if totals.categories.is_empty() {
                let (summary, gaps) = (totals.numbers.summary(), self.rows - totals.count);
                Encoding::of_numbers(&summary, gaps, self.rows, scaling, schema.raw)
            } else {
                Encoding::of_categories(totals.categories.iter().cloned().collect())
            };
            if encoding == Encoding::None && !column.reading.is_dropped() {
                column.reading = Reading::Dropped(Reason::Constant);
            }
            plan.push(if column.reading.is_dropped() { Encoding::None } else { encoding });
        }
        Ok(Preprocessor { encoder: Encoder { schema, scaling, plan: Plan::Table(plan) }, target })
    }

    fn add_sparse(&mut self, x: &Samples<'_>, weight: impl Fn(usize) -> f64) {
        let mut columns: foldhash::HashMap<usize, Vec<(f64, f64)>> = Default::default();
        x.for_each_row(|row, entries| {
            for (index, value) in entries.entries() {
                columns.entry(index).or_default().push((value, weight(row)));
            }
        });
        for (index, values) in columns {
            self.columns.entry(index).or_default().add(&values);
        }
    }

    fn with_zeros(&self, column: &ColumnTotals) -> Summary {
        let mut numbers = column.numbers;
        if column.count < self.rows {
            numbers.add(&[(0.0, (self.weight - numbers.weight()).max(f64::MIN_POSITIVE))]);
        }
        numbers.summary()
    }
}

impl ColumnTotals {
    fn add(&mut self, values: &[(f64, f64)]) {
        self.count += values.len();
        self.numbers.add(values);
    }
}
