//! LIBSVM's data format: a label, then `index:value` for each feature that is not zero.

use mercer_core::{Row, Samples};

use super::records::Records;
use super::text::{BLOCK_BYTES, Text};
use super::too_large;
use crate::cell::number;
use crate::error::quoted;
use crate::{Place, Result, limits};

/// Sparse rows being gathered. A feature's index is its column, so no base is ever guessed.
#[derive(Debug, Default)]
pub(crate) struct SparseRows {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    width: usize,
}

/// Whether a file that starts with `head` is in this format.
pub(super) fn recognises(head: &str) -> bool {
    let is_pair = |token: &str| {
        token.split_once(':').is_some_and(|(index, _)| index == "qid" || is_index(index))
    };
    let mut labels_only = false;
    for line in head.lines().take(1000) {
        let mut tokens = tokens(line);
        let Some(first) = tokens.next() else { continue };
        // Several labels with commas between them are this format too, though we refuse them.
        let is_label = first.split(',').all(|label| number::plain(label).is_some());
        match tokens.next() {
            None if number::plain(first).is_some() => labels_only = true,
            Some(second) if is_label => return is_pair(second),
            _ => return is_pair(first) && !line.contains([',', ';']),
        }
    }
    labels_only
}

/// Adds the next lines, and returns the bytes that they took: 0 at the end of the file.
pub(super) fn read(text: &mut Text, labels: &mut Records, rows: &mut SparseRows) -> Result<usize> {
    let Some(block) = text.next_block(BLOCK_BYTES)? else { return Ok(0) };
    for (line, content) in (block.first_line..).zip(block.text.lines()) {
        let place = || text.place().line(line);
        let mut tokens = tokens(content).peekable();
        if tokens.peek().is_none() {
            continue;
        }
        // Rows that are only to be predicted need no label.
        let label = tokens.next_if(|token| !token.contains(':')).unwrap_or("");
        if !label.is_empty() && !number::plain(label).is_some_and(f64::is_finite) {
            return Err(place().error(format!("the label {} is not one number", quoted(label))));
        }
        labels.push(line, [label].into_iter()).map_err(|_| too_large(place()))?;
        rows.reserve(content.len() / 4 + 1).map_err(|_| too_large(place()))?;
        rows.push(tokens, &place)?;
    }
    Ok(block.text.len())
}

impl SparseRows {
    /// Adds the row that `pairs` spell, in any order.
    pub(crate) fn push<'a>(
        &mut self,
        pairs: impl Iterator<Item = &'a str>,
        place: &dyn Fn() -> Place,
    ) -> Result<()> {
        let start = self.columns.len();
        for pair in pairs {
            match parse_pair(pair) {
                Some((column, value)) => {
                    self.columns.push(column);
                    self.values.push(value);
                }
                // SVMlight's query number groups rows for ranking; it is not a feature.
                None if pair.starts_with("qid:") => {}
                None => return Err(explain(pair, place())),
            }
        }
        let (columns, values) = (&mut self.columns[start..], &mut self.values[start..]);
        if !columns.is_sorted_by(|a, b| a < b) {
            let mut entries: Vec<_> = columns.iter().copied().zip(values.iter().copied()).collect();
            entries.sort_unstable_by_key(|&(column, _)| column);
            if let Some(twins) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(place().error(format!("the index {} is repeated", twins[0].0)));
            }
            for (position, entry) in entries.into_iter().enumerate() {
                (columns[position], values[position]) = entry;
            }
        }
        self.end_row();
        Ok(())
    }

    pub(crate) fn push_copy(&mut self, row: Row<'_>) {
        self.columns.extend(row.entries().map(|(column, _)| column as u32));
        self.values.extend(row.values());
        self.end_row();
    }

    pub(super) fn stored(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn into_samples(self) -> Result<Samples<'static>> {
        let starts: Vec<usize> = [0].into_iter().chain(self.ends).collect();
        Ok(Samples::sparse(self.width, starts, self.columns, self.values)?)
    }

    fn end_row(&mut self) {
        self.width = self.width.max(self.columns.last().map_or(0, |&last| last as usize + 1));
        self.ends.push(self.columns.len());
    }

    fn reserve(&mut self, entries: usize) -> Result<(), std::collections::TryReserveError> {
        self.ends.try_reserve(1)?;
        self.columns.try_reserve(entries)?;
        self.values.try_reserve(entries)
    }
}

/// The words of a line, up to any comment.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let end = memchr::memchr(b'#', line.as_bytes()).unwrap_or(line.len());
    line[..end].split_ascii_whitespace()
}

fn is_index(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[inline]
fn parse_pair(pair: &str) -> Option<(u32, f64)> {
    let colon = pair.bytes().position(|byte| byte == b':')?;
    let index = pair[..colon].parse().ok().filter(|&index| index <= limits::FEATURE_INDEX)?;
    Some((index, number::plain(&pair[colon + 1..]).filter(|value| value.is_finite())?))
}

#[cold]
fn explain(pair: &str, place: Place) -> crate::Error {
    let limit = limits::FEATURE_INDEX;
    match pair.split_once(':').filter(|(index, _)| is_index(index)) {
        None => place.error(format!("expected index:value, but found {}", quoted(pair))),
        Some((index, value)) if index.parse().is_ok_and(|index: u32| index <= limit) => {
            place.column(index).error(format!("{} is not a finite number", quoted(value)))
        }
        Some((index, _)) => {
            place.error(format!("the index {} is past the limit of {limit}", quoted(index)))
        }
    }
}
