//! Which row names the columns, and which of those below it are data.

use std::collections::HashMap;

use super::data::Heading;
use super::records::{Record, Records};
use crate::cell::number;
use crate::error::counted;
use crate::{Format, Place, Result};

/// How many rows are searched for the header.
pub(super) const SEARCHED_ROWS: usize = 100;

impl Heading {
    /// Takes the header out of `records`, and drops what stands above it.
    pub(super) fn take_header(&mut self, records: &mut Records) -> Result<()> {
        let (skip, no_header) = (self.options.skip, self.options.no_header);
        let is_above = |record: &Record<'_>| Some(record.line) <= skip || record.is_empty();
        let top = records.iter().take_while(is_above).count();
        let start = if skip.is_some() || no_header { top } else { find(records) };
        let Some(first) = records.iter().nth(start) else {
            return Err(Place::file(&self.file).error("there are no rows: the file is empty"));
        };
        if start > top {
            self.notes
                .push(format!("took line {} as the header; --skip chooses another", first.line));
        }
        self.names = match no_header {
            true => (1..=first.len()).map(|position| position.to_string()).collect(),
            false => names(first),
        };
        records.keep(start + usize::from(!no_header)..records.len());
        Ok(())
    }

    /// Whether this is the header again, as where files were joined.
    pub(super) fn is_repeated_by(&self, record: Record<'_>) -> bool {
        let may_repeat = self.names.len() > 1 && !self.options.no_header;
        let starts_alike = || (0..2).all(|column| record.cell(column) == self.names[column]);
        may_repeat && starts_alike() && names(record) == self.names
    }

    /// A row of CSV may differ from the header only by empty cells and nameless columns at its end.
    pub(super) fn check_width(&self, record: Record<'_>) -> Result<()> {
        let fits = match self.names.get(record.len()..) {
            Some(unreached) => unreached.iter().all(String::is_empty),
            None => record.cells().skip(self.names.len()).all(str::is_empty),
        };
        if fits || self.format != Format::Csv || record.is_empty() {
            return Ok(());
        }
        let (found, expected) =
            (counted(record.len(), "cell"), counted(self.names.len(), "column"));
        let hint = "if the header is misread, give --delimiter or --skip";
        let cause = format!("the row has {found}, but the table has {expected}; {hint}");
        Err(Place::file(&self.file).line(record.line).error(cause))
    }
}

/// The position of the header: past titles and comments, which fill few of the columns. The
/// sniffer goes by the number of cells, which a spreadsheet makes the same in every row.
fn find(records: &Records) -> usize {
    let rows = records.iter().enumerate().filter(|(_, row)| !row.is_empty());
    let (positions, rows): (Vec<usize>, Vec<Record<'_>>) = rows.take(SEARCHED_ROWS).unzip();
    // A column of row numbers often has no name, so the first cell always counts.
    let filled = |row: Record<'_>| 1 + row.cells().skip(1).filter(|cell| !cell.is_empty()).count();
    let has_number = |row: Record<'_>| row.cells().any(|cell| number::plain(cell).is_some());

    let mut widths: Vec<usize> = rows.iter().map(|&row| filled(row)).collect();
    widths.sort_unstable();
    // Not the greatest, which one broken row could set.
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    let mut wide = (0..rows.len()).filter(|&row| 2 * filled(rows[row]) > width);
    let first = wide.next().unwrap_or(0);

    // A title can be wide too. Of the rows above the first numbers, the fullest is the header.
    let numbers = (first..rows.len()).find(|&row| has_number(rows[row])).unwrap_or(first);
    let is_comment = |row: usize| rows[row].cell(0).starts_with("# ");
    let rank = |&row: &usize| (filled(rows[row]).min(width), !is_comment(row));
    let header = (first..numbers).take(10).rev().max_by_key(rank).unwrap_or(first);
    positions.get(header).copied().unwrap_or(records.len())
}

/// What the `count`-th column with the same heading is called.
pub(crate) fn repeated_name(name: &str, count: usize) -> String {
    format!("{name} ({count})")
}

/// The columns' names, with a count after any that repeats an earlier one.
fn names(header: Record<'_>) -> Vec<String> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let distinct = |name| match *seen.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        count if count > 1 && !name.is_empty() => repeated_name(name, count),
        _ => name.to_owned(),
    };
    header.cells().map(distinct).collect()
}
