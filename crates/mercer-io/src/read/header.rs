//! Finding the row that names the columns.

use std::collections::HashMap;

use super::delimited::DELIMITERS;
use super::records::{Record, Records};
use crate::cell::number;

/// How many rows are searched for the header.
pub(super) const SEARCHED_ROWS: usize = 100;

/// The text from where the table may start, before its delimiter is known: past lines that have no
/// delimiter at all, and past a blank line that sets off a few titles from a longer table.
pub(super) fn past_titles(text: &str) -> &str {
    let lines = Vec::from_iter(text.split_inclusive('\n').take(SEARCHED_ROWS));
    let has_cells = |line: &&str| line.bytes().any(|byte| DELIMITERS.contains(&byte));
    let blank = lines.iter().take(lines.len() / 2).take(10).position(|line| line.trim().is_empty());
    let is_title_block = |&end: &usize| lines[end + 1..].iter().take(3).all(has_cells);
    let first = blank.filter(is_title_block).unwrap_or(0);
    let start = lines[first..].iter().position(has_cells).map_or(0, |skipped| first + skipped);
    &text[lines[..start].iter().map(|line| line.len()).sum()..]
}

/// The position of the header: past titles and comments, which fill few of the columns.
pub(super) fn find(records: &Records) -> usize {
    let rows: Vec<Record<'_>> = records.iter().take(SEARCHED_ROWS).collect();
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
    (first..numbers).take(10).rev().max_by_key(rank).unwrap_or(first)
}

/// What the `count`-th column with the same heading is called.
pub(crate) fn repeated_name(name: &str, count: usize) -> String {
    format!("{name} ({count})")
}

/// The columns' names, with a count after any that repeats an earlier one.
pub(super) fn names(header: Record<'_>) -> Vec<String> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let distinct = |name| match *seen.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        count if count > 1 && !name.is_empty() => repeated_name(name, count),
        _ => name.to_owned(),
    };
    header.cells().map(distinct).collect()
}
