//! Rows of text cells.

use std::collections::TryReserveError;
use std::sync::Arc;

/// A page this long takes no more rows, so a `u32` can point anywhere in it.
const PAGE_BYTES: usize = 1 << 30;

/// Follows a cell that a workbook holds as a number, so that no decimal convention applies to it.
/// It is padding, and no workbook's text has it.
pub(super) const NUMBER_MARK: char = '\0';

#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    pages: Vec<Page>,
    rows: Vec<Span>,
}

/// Cells with one byte after each, so that a block of CSV with no quotes is a page as it stands.
#[derive(Clone, Debug)]
struct Page {
    text: Arc<String>,
    /// Where each cell starts, and then where another would.
    starts: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    page: usize,
    first_cell: u32,
    cells: u32,
    line: u64,
}

/// One row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    text: &'a str,
    starts: &'a [u32],
    pub line: u64,
}

impl Records {
    /// The rows of whole lines that have no quotes. A blank line is none.
    pub fn split(text: Arc<String>, first_line: u64, delimiter: u8) -> Self {
        let (mut starts, mut rows, mut first_cell, mut line) = (vec![0], Vec::new(), 0, first_line);
        starts.reserve(text.len() / 4);
        for_each_of([delimiter, b'\n'], text.as_bytes(), |at| {
            starts.push(at as u32 + 1);
            if text.as_bytes()[at] == b'\n' {
                let cells = starts.len() as u32 - 1 - first_cell;
                if cells > 1 || !is_blank(&text[starts[first_cell as usize] as usize..at]) {
                    rows.push(Span { page: 0, first_cell, cells, line });
                }
                (first_cell, line) = (first_cell + cells, line + 1);
            }
        });
        Self { pages: vec![Page { text, starts }], rows }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        let of_page = |page: &Page| page.text.len() + size_of_val(&*page.starts);
        self.pages.iter().map(of_page).sum::<usize>() + size_of_val(&*self.rows)
    }

    /// Adds a row, which is within the limit on lines.
    pub fn push<'a>(
        &mut self,
        line: u64,
        cells: impl ExactSizeIterator<Item = &'a str>,
    ) -> Result<(), TryReserveError> {
        if self.pages.last().is_none_or(|page| page.text.len() > PAGE_BYTES) {
            self.pages.push(Page { text: Arc::default(), starts: vec![0] });
        }
        let page = self.pages.len() - 1;
        let Page { text, starts } = &mut self.pages[page];
        let (text, first_cell) = (Arc::make_mut(text), starts.len() as u32 - 1);
        let span = Span { page, first_cell, cells: cells.len() as u32, line };
        starts.try_reserve(cells.len())?;
        for cell in cells {
            text.try_reserve(cell.len() + 1)?;
            text.push_str(cell);
            text.push(',');
            starts.push(text.len() as u32);
        }
        self.rows.try_reserve(1).map(|()| self.rows.push(span))
    }

    /// Adds the rows of `other`, without copying their text.
    pub fn append(&mut self, other: Self) -> Result<(), TryReserveError> {
        let moved = |span: &Span| Span { page: self.pages.len() + span.page, ..*span };
        self.rows.try_reserve(other.len())?;
        self.rows.extend(other.rows.iter().map(moved));
        self.pages.extend(other.pages);
        Ok(())
    }

    #[inline]
    pub fn get(&self, row: usize) -> Record<'_> {
        self.pages[self.rows[row].page].get(self.rows[row])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Keeps only these rows, without moving their text.
    pub fn keep(&mut self, rows: impl Iterator<Item = usize>) {
        self.rows = rows.map(|row| self.rows[row]).collect();
    }

    /// Of the rows from `first` on, keeps those that pass.
    pub fn retain(&mut self, first: usize, mut passes: impl FnMut(Record<'_>) -> bool) {
        let fails = |span: &mut Span| !passes(self.pages[span.page].get(*span));
        self.rows.extract_if(first.., fails).for_each(drop);
    }
}

impl Page {
    #[inline]
    fn get(&self, Span { first_cell, cells, line, .. }: Span) -> Record<'_> {
        let starts = &self.starts[first_cell as usize..][..=cells as usize];
        Record { text: &self.text, starts, line }
    }
}

impl<'a> Record<'a> {
    pub fn len(self) -> usize {
        self.starts.len() - 1
    }

    /// The cell without the spaces around it; empty past the end of the row.
    #[inline]
    pub fn cell(self, column: usize) -> &'a str {
        let cell = &self.text[self.range(column)];
        let is_tight = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if is_tight(cell.as_bytes().first()) && is_tight(cell.as_bytes().last()) {
            cell
        } else {
            tidy(cell)
        }
    }

    /// The cell with any spaces still around it, which is quicker to get.
    #[inline]
    pub fn bytes(self, column: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.range(column)]
    }

    pub fn cells(self) -> impl ExactSizeIterator<Item = &'a str> {
        (0..self.len()).map(move |column| self.cell(column))
    }

    /// The cells as they were pushed.
    pub fn padded_cells(self) -> impl ExactSizeIterator<Item = &'a str> {
        (0..self.len()).map(move |column| &self.text[self.range(column)])
    }

    pub fn is_empty(self) -> bool {
        self.cells().all(str::is_empty)
    }

    /// Whether a workbook holds the cell as a number, and not as text.
    pub fn is_number(self, column: usize) -> bool {
        self.text[self.range(column)].ends_with(NUMBER_MARK)
    }

    #[inline]
    fn range(self, column: usize) -> std::ops::Range<usize> {
        match self.starts.get(column..) {
            Some(&[start, next, ..]) => start as usize..next as usize - 1,
            _ => 0..0,
        }
    }
}

/// The pieces of `text` that stop at each of `ends`.
pub(super) fn cut<'a>(text: &'a str, ends: &[usize]) -> impl ExactSizeIterator<Item = &'a str> {
    let mut start = 0;
    ends.iter().map(move |&end| &text[std::mem::replace(&mut start, end)..end])
}

/// Visits the position of each of the two `wanted` bytes. They come every few bytes, where a call
/// of `memchr` for each costs more than a bit mask for 64 bytes at a time.
#[inline]
fn for_each_of(wanted: [u8; 2], text: &[u8], mut visit: impl FnMut(usize)) {
    /// Moves the lowest bit of each of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let is_wanted = |byte: u8| (byte == wanted[0]) | (byte == wanted[1]);
    let (runs, rest) = text.as_chunks::<64>();
    for (run, first) in runs.iter().zip((0..).step_by(64)) {
        let flags: [u8; 64] = std::array::from_fn(|at| u8::from(is_wanted(run[at])));
        let pack = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56;
        let mut mask = flags.as_chunks().0.iter().rfold(0, |mask, word| mask << 8 | pack(word));
        while mask != 0 {
            visit(first + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    (text.len() - rest.len()..text.len()).filter(|&at| is_wanted(text[at])).for_each(visit);
}

pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(is_padding)
}

/// Spaces, control characters and the invisible ones that pasted text brings.
fn is_padding(character: char) -> bool {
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
