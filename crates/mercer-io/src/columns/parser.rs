//! Reading a file's cells as a schema says.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::dataset::{Features, Values};
use super::numbers::{Numbers, Wanted};
use super::{Column, Dataset, Labels, Reading, Schema, Target, Task};
use crate::cell::words::category_key;
use crate::error::{counted, listed, quoted};
use crate::{Data, Result};

/// Turns the chunks of one file into [`Dataset`]s, matching columns by name.
#[derive(Debug)]
pub struct Parser {
    schema: Arc<Schema>,
    pub(super) numbers: Numbers,
    rows: usize,
    without_target: usize,
    notes: BTreeSet<String>,
}

impl Parser {
    /// A parser for one file.
    pub fn new(schema: &Schema) -> Self {
        let (numbers, schema) = (Numbers::new(schema), Arc::new(schema.clone()));
        Self { schema, numbers, rows: 0, without_target: 0, notes: BTreeSet::new() }
    }

    /// The features of every row, for prediction.
    pub fn queries(&mut self, data: &Data) -> Result<Dataset> {
        let positions = self.advance(data.len()).collect();
        self.read(data, data.sparse().cloned(), positions)
    }

    /// The features and target of every row that has a target, for evaluation.
    pub fn examples(&mut self, mut data: Data) -> Result<Dataset> {
        self.read_examples(&mut data)
    }

    /// All that a fit uses: examples, with their weights and groups.
    pub fn training(&mut self, mut data: Data) -> Result<Dataset> {
        let schema = self.schema.clone();
        let mut dataset = match schema.task {
            Task::Describe => {
                let kept = Vec::from_iter((0..data.len()).filter(|&row| !data.is_empty_row(row)));
                self.read_rows(&mut data, &kept)?
            }
            _ => self.read_examples(&mut data)?,
        };
        if let Some(name) = &schema.weight {
            let column = data.column(name)?;
            let weights = self.numbers.read(&data, column, "", "a weight must be one")?;
            if let Some(row) = weights.iter().position(|&weight| !(weight >= 0.0)) {
                let cell = quoted(data.cell(row, column));
                let cause =
                    format!("a weight must be a number that is not negative, but is {cell}");
                return Err(data.place(row, column).error(cause));
            }
            dataset.weights = Some(weights);
        }
        if let Some(name) = &schema.group {
            dataset.groups = Some(Labels::new(data.cells(data.column(name)?)));
        }
        Ok(dataset)
    }

    /// What the user should know about the rows read so far.
    pub fn notes(&self) -> Vec<String> {
        let skipped = format!("skipped {} without a target", counted(self.without_target, "row"));
        self.notes.iter().cloned().chain((self.without_target > 0).then_some(skipped)).collect()
    }

    fn advance(&mut self, rows: usize) -> std::ops::Range<usize> {
        self.rows += rows;
        self.rows - rows..self.rows
    }

    fn read_examples(&mut self, data: &mut Data) -> Result<Dataset> {
        let schema = self.schema.clone();
        self.check_format(data)?;
        let Some(Column { name, reading }) = &schema.target else {
            return Err(data.file().error("the model was fitted without a target to compare with"));
        };
        let column = data.column(name)?;
        let hint = "correct it, or use --missing to skip such rows";
        let values = match reading {
            Reading::Number { unit } => Some(self.numbers.read(data, column, unit, hint)?),
            _ => None,
        };
        let has_target = |&row: &usize| match &values {
            Some(values) => !values[row].is_nan(),
            None => !schema.gaps.in_text(data.cell(row, column)),
        };
        let (kept, mut skipped): (Vec<usize>, Vec<usize>) = (0..data.len()).partition(has_target);
        skipped.retain(|&row| !data.is_empty_row(row));
        if let Some(&row) = skipped.first().filter(|_| schema.raw) {
            return Err(gap_is_refused(data, row, column));
        }
        self.without_target += skipped.len();
        let dataset = self.read_rows(data, &kept)?;
        let target = match values.filter(|_| schema.task == Task::Regress) {
            Some(values) => Target::Values(mercer_models::input::pick(&values, &kept)),
            None => Target::Labels(self.labels(data, column)),
        };
        Ok(Dataset { target, ..dataset })
    }

    /// The features of the `kept` rows, which are then all that `data` has.
    fn read_rows(&mut self, data: &mut Data, kept: &[usize]) -> Result<Dataset> {
        let first = self.advance(data.len()).start;
        if kept.len() < data.len() {
            data.keep(kept);
        }
        let (sparse, positions) =
            (data.sparse.take(), kept.iter().map(|row| first + row).collect());
        self.read(data, sparse, positions)
    }

    fn labels(&mut self, data: &Data, column: usize) -> Labels {
        let (labels, merged) = Labels::of_classes(data.cells(column));
        self.note_merged(&data.names()[column], &merged);
        let mut folded = Vec::from_iter(labels.classes.iter().map(|it| (category_key(it), it)));
        folded.sort_unstable();
        if let Some(twins) = folded.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let twins = listed([twins[0].1, twins[1].1], 2);
            self.notes
                .insert(format!("these labels look alike, but are different classes: {twins}"));
        }
        labels
    }

    fn read(
        &mut self,
        data: &Data,
        sparse: Option<mercer_core::Samples<'static>>,
        positions: Vec<usize>,
    ) -> Result<Dataset> {
        self.check_format(data)?;
        self.notes.extend(data.notes().iter().cloned());
        let features = match sparse {
            Some(samples) => Features::Sparse(samples),
            None => Features::Columns(self.columns(data)?),
        };
        Ok(Dataset {
            schema: self.schema.clone(),
            features,
            target: Target::None,
            weights: None,
            groups: None,
            file: data.file(),
            lines: data.records.iter().map(|record| record.line).collect(),
            positions,
            notes: Vec::new(),
        })
    }

    fn check_format(&self, data: &Data) -> Result<()> {
        match (self.schema.sparse, data.format() == crate::Format::Libsvm) {
            (true, false) => {
                Err(data.file().error("this is a table, but the model reads LIBSVM data"))
            }
            (false, true) => {
                Err(data.file().error("this is LIBSVM data, but the model reads a table"))
            }
            _ => Ok(()),
        }
    }

    fn columns(&mut self, data: &Data) -> Result<Vec<Values>> {
        let schema = self.schema.clone();
        let used = || schema.columns.iter().enumerate().filter(|(_, it)| !it.reading.is_dropped());
        let found = data.columns(&used().map(|(_, it)| it.name.as_str()).collect::<Vec<_>>())?;
        let hint = match schema.raw {
            true => "--raw takes only numbers",
            false => "correct it, or fit with --missing, --category or --drop",
        };
        let mut all = vec![Values::Unread; schema.columns.len()];
        let (mut places, mut wanted) = (Vec::new(), Vec::new());
        for ((place, Column { name, reading }), column) in used().zip(found) {
            match reading {
                Reading::Number { unit } => {
                    places.push(place);
                    wanted.push(Wanted { column, unit, hint });
                }
                Reading::Date => {
                    all[place] = Values::Numbers(self.numbers.read_dates(data, column)?)
                }
                _ => {
                    let is_gap = |cell: &str| schema.gaps.in_text(cell);
                    let (categories, merged) = Labels::of_categories(
                        data.cells(column),
                        is_gap,
                        *reading == Reading::YesNo,
                    );
                    self.note_merged(name, &merged);
                    all[place] = Values::Categories(categories);
                }
            }
        }
        let numbers = self.numbers.read_all(data, &wanted)?;
        if schema.raw {
            let first_gap = |(values, wanted): (&Vec<f64>, &Wanted<'_>)| {
                Some((values.iter().position(|value| value.is_nan())?, wanted.column))
            };
            if let Some((row, column)) = numbers.iter().zip(&wanted).filter_map(first_gap).min() {
                return Err(gap_is_refused(data, row, column));
            }
        }
        places.into_iter().zip(numbers).for_each(|(at, values)| all[at] = Values::Numbers(values));
        Ok(all)
    }

    fn note_merged(&mut self, column: &str, merged: &[String]) {
        let name = quoted(column);
        let note = |spellings| format!("column {name}: took {spellings} as one value");
        self.notes.extend(merged.iter().take(5).map(note));
        if merged.len() > 5 {
            self.notes
                .insert(format!("column {name}: merged the spellings of more values likewise"));
        }
    }
}

fn gap_is_refused(data: &Data, row: usize, column: usize) -> crate::Error {
    let what = match data.cell(row, column) {
        "" => "the cell is empty".into(),
        cell => format!("{} is a missing value", quoted(cell)),
    };
    data.place(row, column).error(format!("{what}, and --raw takes no gaps"))
}
