//! Rows of text cells, stored end to end.

use std::collections::TryReserveError;

#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    text: String,
    /// Where each cell ends, from the start of its row's text.
    ends: Vec<u32>,
    rows: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    text: usize,
    ends: usize,
    cells: usize,
    line: u64,
}

/// One row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    text: &'a str,
    ends: &'a [u32],
    pub line: u64,
}

impl Records {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.ends) + size_of_val(&*self.rows)
    }

    /// Adds the row whose cells end at `ends` in `text`, which is within the limit on lines.
    pub fn push(
        &mut self,
        line: u64,
        text: &str,
        ends: impl ExactSizeIterator<Item = usize>,
    ) -> Result<(), TryReserveError> {
        self.text.try_reserve(text.len())?;
        self.ends.try_reserve(ends.len())?;
        self.rows.try_reserve(1)?;
        let cells = ends.len();
        self.rows.push(Span { text: self.text.len(), ends: self.ends.len(), cells, line });
        self.text.push_str(text);
        self.ends.extend(ends.map(|end| end as u32));
        Ok(())
    }

    pub fn push_copy(&mut self, record: Record<'_>) -> Result<(), TryReserveError> {
        let ends = record.ends.iter().map(|&end| end as usize);
        let length = ends.clone().next_back().unwrap_or(0);
        self.push(record.line, &record.text[..length], ends)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Record<'_> {
        let Span { text, ends, cells, line } = self.rows[row];
        Record { text: &self.text[text..], ends: &self.ends[ends..ends + cells], line }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Keeps only these rows, without moving their text.
    pub fn keep(&mut self, rows: impl Iterator<Item = usize>) {
        self.rows = rows.map(|row| self.rows[row]).collect();
    }
}

impl<'a> Record<'a> {
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// The cell without the spaces around it; empty past the end of the row.
    #[inline]
    pub fn cell(self, column: usize) -> &'a str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = if column == 0 { 0 } else { self.ends[column - 1] };
        let cell = &self.text[start as usize..end as usize];
        let is_tight = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if is_tight(cell.as_bytes().first()) && is_tight(cell.as_bytes().last()) {
            cell
        } else {
            tidy(cell)
        }
    }

    pub fn cells(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator {
        (0..self.len()).map(move |column| self.cell(column))
    }
}

/// Spaces, control characters and the invisible ones that pasted text brings.
pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
}

fn tidy(cell: &str) -> &str {
    let trimmed = cell.trim_matches(is_padding);
    // After `, ` a quote is not at the start of its cell, so the CSV parser has left it in.
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).map_or(trimmed, str::trim)
}
