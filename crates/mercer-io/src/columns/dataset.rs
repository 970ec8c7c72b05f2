//! Rows that have been read, before anything is learnt from them.

use std::sync::Arc;

use mercer_core::Samples;
use mercer_models::input::pick;

use super::{ColumnOptions, Goal, Labels, Parser, Schema};
use crate::error::quoted;
use crate::{Data, Place, Result};

/// Typed columns with their gaps still in them, a target and weights.
///
/// To cross-validate, [`select`](Self::select) each fold's rows and fit a
/// [`Preprocessor`](crate::Preprocessor) to those.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(super) schema: Arc<Schema>,
    pub(crate) features: Features,
    pub(super) target: Target,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) groups: Option<Labels>,
    pub(super) file: Place,
    pub(super) lines: Vec<u64>,
    pub(super) positions: Vec<usize>,
    pub(super) notes: Vec<String>,
}

/// The values to be predicted.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// There are none, or they were not read.
    None,
    /// A class for each row.
    Labels(Labels),
    /// A number for each row.
    Values(Vec<f64>),
}

#[derive(Clone, Debug)]
pub(crate) enum Features {
    /// One for each of the schema's columns.
    Columns(Vec<Values>),
    Sparse(Samples<'static>),
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    /// A gap is NaN.
    Numbers(Vec<f64>),
    Categories(Labels),
    Unread,
}

impl Dataset {
    /// Reads training data, inferring its [`Schema`]. Rows without a target are left out.
    pub fn new(mut data: Data, options: &ColumnOptions, goal: Goal) -> Result<Self> {
        if data.is_empty() {
            return Err(data.file().error("there are no rows"));
        }
        let totals = drop_totals(&mut data);
        let mut schema = Schema::infer(&data, options, goal)?;
        let mut parser = Parser::new(&schema);
        let mut dataset = parser.training(data)?;
        if dataset.is_empty() {
            return Err(dataset.file.error("there are no rows with a target"));
        }
        dataset.notes = totals.into_iter().chain(parser.notes()).collect();
        schema.decimal = parser.numbers.decimal.of_file();
        schema.dates = parser.numbers.dates.of_file();
        dataset.schema = Arc::new(schema);
        Ok(dataset)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// How the columns were read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// What is to be predicted.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The row weights, if a column gave them. They are finite and not negative.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The rows' groups, if a column gave them.
    pub fn groups(&self) -> Option<&Labels> {
        self.groups.as_ref()
    }

    /// Where each row stood among all the rows of its file, counted from 0.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// What the user should know about how the file was read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The file, for an error about all of it.
    pub fn file(&self) -> Place {
        self.file.clone()
    }

    /// A row's line, for an error about it.
    pub fn place(&self, row: usize) -> Place {
        Place { line: self.lines.get(row).copied(), ..self.file() }
    }

    /// A copy of these rows, in this order. Each must be below [`len`](Self::len).
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let of_column = |values: &Values| match values {
            Values::Numbers(numbers) => Values::Numbers(pick(numbers, rows)),
            Values::Categories(categories) => Values::Categories(categories.select(rows)),
            Values::Unread => Values::Unread,
        };
        Self {
            schema: self.schema.clone(),
            features: match &self.features {
                Features::Columns(all) => Features::Columns(all.iter().map(of_column).collect()),
                Features::Sparse(samples) => Features::Sparse(samples.select(rows)),
            },
            target: match &self.target {
                Target::None => Target::None,
                Target::Labels(labels) => Target::Labels(labels.select(rows)),
                Target::Values(values) => Target::Values(pick(values, rows)),
            },
            weights: self.weights().map(|weights| pick(weights, rows)),
            groups: self.groups().map(|groups| groups.select(rows)),
            file: self.file(),
            lines: pick(&self.lines, rows),
            positions: pick(&self.positions, rows),
            notes: self.notes.clone(),
        }
    }
}

/// Leaves out a last row that is headed "Total" as no other is: it sums the rest.
pub(crate) fn drop_totals(data: &mut Data) -> Option<String> {
    let last = data.len().checked_sub(1)?;
    let record = data.records.get(last);
    let (column, cell) = record.cells().enumerate().find(|(_, cell)| !cell.is_empty())?;
    let heading = cell.trim_end_matches(':').to_lowercase();
    let is_totals = ["total", "totals", "grand total", "sum"].contains(&heading.as_str())
        && data.cells(column).take(last).all(|other| !other.eq_ignore_ascii_case(cell));
    let note = format!("left out line {}, which is headed {}", record.line, quoted(cell));
    is_totals.then(|| data.keep(&(0..last).collect::<Vec<_>>())).map(|()| note)
}
