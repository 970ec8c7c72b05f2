//! Reading columns of numbers and dates, whose spelling the file as a whole settles.
//!
//! `1,234` and `01/02/2024` each have two readings. The user's option decides; then any cell of
//! the same column that has only one reading; then the other columns; then, if they show nothing,
//! the training file. Failing all of those it is an error.

use std::sync::OnceLock;

use foldhash::HashMap;
use mercer_models::threads;

use super::Schema;
use crate::cell::date::Dated;
use crate::cell::number::{self, Written};
use crate::error::quoted;
use crate::read::records::Record;
use crate::{Data, DateOrder, Decimal, Format, Gaps, Result};

/// How far down other columns are searched for a decisive cell.
const SEARCHED_ROWS: usize = 1000;

/// Rows that one thread reads at a time: few enough to stay in cache.
const BATCH_ROWS: usize = 256;

/// A decimal mark, unset until some cell makes the question worth asking.
type Mark = OnceLock<Option<Decimal>>;

/// Reads the chunks of one file, holding to what earlier chunks settled.
#[derive(Debug)]
pub(super) struct Numbers {
    gaps: Gaps,
    sentinels: Vec<f64>,
    pub decimal: Convention<Decimal>,
    pub dates: Convention<DateOrder>,
}

/// The choice between two readings, column by column.
#[derive(Debug)]
pub(super) struct Convention<T> {
    trained: Option<T>,
    settled: HashMap<usize, T>,
}

/// A column to read as numbers, and what to suggest if a cell is not one.
pub(super) struct Wanted<'a> {
    pub column: usize,
    pub unit: &'a str,
    pub hint: &'a str,
}

impl Numbers {
    pub fn new(schema: &Schema) -> Self {
        Self {
            gaps: schema.gaps.clone(),
            sentinels: schema.gaps.sentinels(),
            decimal: Convention { trained: schema.decimal, settled: HashMap::default() },
            dates: Convention { trained: schema.dates, settled: HashMap::default() },
        }
    }

    /// One column, with NaN for its gaps.
    pub fn read(&mut self, data: &Data, column: usize, unit: &str, hint: &str) -> Result<Vec<f64>> {
        Ok(self.read_all(data, &[Wanted { column, unit, hint }])?.pop().unwrap_or_default())
    }

    /// Several columns in one pass over the rows, with NaN for their gaps.
    pub fn read_all(&mut self, data: &Data, wanted: &[Wanted<'_>]) -> Result<Vec<Vec<f64>>> {
        let mut columns = Vec::from_iter(wanted.iter().map(|_| vec![0.0; data.len()]));
        let firsts = (0..data.len()).step_by(BATCH_ROWS);
        let mut batches = Vec::from_iter(firsts.map(|first| (first, Vec::new())));
        for values in &mut columns {
            let runs = batches.iter_mut().zip(values.chunks_mut(BATCH_ROWS));
            runs.for_each(|(batch, run)| batch.1.push(run));
        }
        let (marks, file_mark) = (vec![Mark::new(); wanted.len()], Mark::new());
        let first_fault = |(first, mut runs): (usize, Vec<&mut [f64]>)| {
            let rows = first..data.len().min(first + BATCH_ROWS);
            let records = Vec::from_iter(rows.map(|row| data.records.get(row)));
            for (at, record) in records.iter().enumerate() {
                for (run, wanted) in runs.iter_mut().zip(wanted) {
                    run[at] =
                        number::short_decimal(record.bytes(wanted.column)).unwrap_or(f64::NAN);
                }
            }
            let faults =
                runs.into_iter().zip(wanted).zip(&marks).filter_map(|((run, it), mark)| {
                    let (at, cause) =
                        self.revise(run, &records, it, data, [mark, &file_mark]).err()?;
                    Some((first + at, it.column, cause))
                });
            Ok(faults.min())
        };
        let work = 64 * data.len() * wanted.len();
        let faults = threads::map(&data.heading.ctx, work, batches, first_fault)?;
        if let Some((row, column, cause)) = faults.into_iter().flatten().next() {
            return Err(data.place(row, column).error(cause));
        }
        let settled = |(it, mark): (&Wanted<'_>, Mark)| Some((it.column, mark.into_inner()??));
        self.decimal.settled.extend(wanted.iter().zip(marks).filter_map(settled));
        Ok(columns)
    }

    /// Reads with care the cells of a column that a first look left as NaN or may have misread.
    /// A fault is a position in `records` and a cause.
    fn revise(
        &self,
        values: &mut [f64],
        records: &[Record<'_>],
        wanted: &Wanted<'_>,
        data: &Data,
        [mark, file_mark]: [&Mark; 2],
    ) -> Result<(), (usize, String)> {
        let (is_bare, has_point) =
            (wanted.unit != "%", || mark.get() == Some(&Some(Decimal::Point)));
        let is_done = is_bare && has_point() && !values.iter().any(|value| value.is_nan());
        let records = if is_done { &[] } else { records };
        for (at, (value, record)) in values.iter_mut().zip(records).enumerate() {
            let is_plain = is_bare && (has_point() || !record.bytes(wanted.column).contains(&b'.'));
            if is_plain && !value.is_nan() {
                continue;
            }
            let cell = record.cell(wanted.column);
            *value = match number::plain(cell) {
                Some(value)
                    if (is_plain || record.is_number(wanted.column)) && value.is_finite() =>
                {
                    value
                }
                _ if self.gaps.in_numbers(cell) => f64::NAN,
                _ => {
                    let mark = *mark.get_or_init(|| self.mark(data, wanted.column, file_mark));
                    interpret(cell, wanted, mark, data).map_err(|cause| (at, cause))?
                }
            };
        }
        for sentinel in &self.sentinels {
            values.iter_mut().filter(|value| *value == sentinel).for_each(|it| *it = f64::NAN);
        }
        Ok(())
    }

    /// A column of dates as days, with NaN for its gaps.
    pub fn read_dates(&mut self, data: &Data, column: usize) -> Result<Vec<f64>> {
        let mut parsed: HashMap<&str, Option<Dated>> = HashMap::default();
        let cells: Vec<Option<Dated>> = (data.cells(column))
            .map(|cell| *parsed.entry(cell).or_insert_with(|| Dated::new(cell)))
            .collect();
        let is_in_doubt = cells.iter().flatten().any(|date| date.certain_value().is_none());
        let order = self.dates.choice(column, |trained| {
            let own = || cells.iter().flatten().find_map(|date| date.shows());
            let others = || shown(data, |cell| Dated::new(cell)?.shows(), trained);
            is_in_doubt.then(|| data.heading.options.dates.or_else(own).or_else(others))?
        });
        self.dates.settled.extend(order.map(|order| (column, order)));
        let value = |(row, date): (usize, Option<Dated>)| {
            let cell = data.cell(row, column);
            let value = date.map(|date| order.map_or(date.certain_value(), |it| date.value(it)));
            let cause = match value {
                _ if self.gaps.in_numbers(cell) => return Ok(f64::NAN),
                Some(Some(days)) => return Ok(days),
                None => "is not a date; correct it, or use --missing, --category or --drop",
                Some(None) if order.is_some() => "has day and month the other way from the rest",
                Some(None) => "is ambiguous; give --dates day-first or --dates month-first",
            };
            Err(data.place(row, column).error(format!("{} {cause}", quoted(cell))))
        };
        cells.into_iter().enumerate().map(value).collect()
    }

    fn mark(&self, data: &Data, column: usize, file_mark: &Mark) -> Option<Decimal> {
        let shows = |cell: &str| cell.contains(['.', ',']).then(|| Written::new(cell)?.shows())?;
        let heading = &data.heading;
        let (given, own) = (heading.options.decimal, || texts(data, column).find_map(shows));
        self.decimal.choice(column, |trained| {
            // Where commas are decimal marks, they are not also put between cells.
            let habit = (heading.delimiter == Some(b',')).then_some(Decimal::Point);
            let others = || *file_mark.get_or_init(|| shown(data, shows, habit.or(trained)));
            given.or_else(own).or_else(others).or(habit)
        })
    }
}

impl<T: Copy + PartialEq> Convention<T> {
    /// What every column that had to choose chose.
    pub fn of_file(&self) -> Option<T> {
        unanimous(self.settled.values().copied())
    }

    /// What an earlier chunk settled, or else what `decide` makes of the training file's choice.
    fn choice(&self, column: usize, decide: impl FnOnce(Option<T>) -> Option<T>) -> Option<T> {
        self.settled.get(&column).copied().or_else(|| decide(self.trained))
    }
}

/// A column's cells, with nothing for a workbook's numbers: they say nothing of its text.
fn texts(data: &Data, column: usize) -> impl Iterator<Item = &str> {
    data.records.iter().map(move |row| if row.is_number(column) { "" } else { row.cell(column) })
}

/// What the file's columns show if they agree, or `otherwise` if none shows anything.
fn shown<T: Copy + PartialEq>(
    data: &Data,
    shows: impl Fn(&str) -> Option<T>,
    otherwise: Option<T>,
) -> Option<T> {
    let of_column = |column| texts(data, column).take(SEARCHED_ROWS).find_map(&shows);
    let mut votes = (0..data.names().len()).filter_map(of_column).peekable();
    if votes.peek().is_some() { unanimous(votes) } else { otherwise }
}

fn unanimous<T: Copy + PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    let first = votes.next()?;
    votes.all(|vote| vote == first).then_some(first)
}

/// The value of a cell that is not simply a number, or why it has none.
fn interpret(
    cell: &str,
    wanted: &Wanted<'_>,
    mark: Option<Decimal>,
    data: &Data,
) -> Result<f64, String> {
    let fault = |cause: &str| format!("{} {cause}", quoted(cell));
    let not_finite = || fault("is not a finite number");
    let not_a_number = || fault(&format!("is not a number; {}", wanted.hint));
    if number::plain(cell).is_some_and(|value| !value.is_finite()) {
        return Err(not_finite());
    }
    let written = Written::new(cell).ok_or_else(not_a_number)?;
    // Only a file with semicolons gives reason to doubt that `1.234` is a fraction.
    let is_surely_fraction = data.heading.delimiter != Some(b';') && !cell.contains(',');
    let value = match mark.or(is_surely_fraction.then_some(Decimal::Point)) {
        Some(mark) => written.value(mark).ok_or_else(|| match mark {
            Decimal::Point => fault("is not a number with a decimal point, as the others are"),
            Decimal::Comma => fault("is not a number with a decimal comma, as the others are"),
        })?,
        None => (written.certain_value())
            .ok_or_else(|| fault("is ambiguous; give --decimal point or --decimal comma"))?,
    };
    // A workbook stores 12% as 0.12, but in text a bare 12 among percentages could be either.
    let may_omit_unit = wanted.unit != "%" || value == 0.0 || data.format() == Format::Xlsx;
    match (written.unit.as_str(), wanted.unit) {
        _ if !value.is_finite() => Err(not_finite()),
        (own, usual) if own == usual || (own.is_empty() && may_omit_unit) => Ok(value),
        (_, "") => Err(not_a_number()),
        (_, usual) => Err(fault(&format!("is not in the column's unit, {}", quoted(usual)))),
    }
}
