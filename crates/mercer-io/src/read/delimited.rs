//! CSV and its relatives.

use csv_core::ReadRecordResult;

use super::records::{Records, is_padding};
use super::text::{Block, Text};
use super::{header, too_large};
use crate::{Result, limits};

pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Delimited {
    text: Text,
    parser: csv_core::Reader,
    /// The record being read: its cells' text and ends, and how much of each is filled.
    cells: Vec<u8>,
    ends: Vec<usize>,
    filled: (usize, usize),
    /// The line that it started on, until it is complete.
    open_since: Option<u64>,
}

/// The delimiter of a table that starts with `head`.
pub(super) fn sniff(head: &str) -> u8 {
    let head = header::past_titles(head);
    let mut length = 0;
    for (count, line) in head.split_inclusive('\n').take(60).enumerate() {
        if count >= 10 && length > 16 << 10 {
            break;
        }
        length += line.len();
    }
    let sample = &head.as_bytes()[..length];
    let present: Vec<u8> = DELIMITERS.into_iter().filter(|byte| sample.contains(byte)).collect();
    let usual = present.first().copied().unwrap_or(b',');
    if present.len() == 1 || (present.is_empty() && !sample.contains(&b' ')) {
        return usual;
    }
    // The sniffer also proposes `/`, `#` and others, which in a table of data are content.
    match csv_nose::Sniffer::new().sniff_bytes(sample).map(|found| found.dialect) {
        Ok(dialect) if present.contains(&dialect.delimiter) => dialect.delimiter,
        Ok(dialect) if present.is_empty() && dialect.delimiter == b' ' && !dialect.flexible => b' ',
        _ => usual,
    }
}

impl Delimited {
    pub(super) fn new(text: Text, delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let (cells, ends) = (vec![0; 4096], vec![0; 256]);
        Self { text, parser, cells, ends, filled: (0, 0), open_since: None }
    }

    /// Adds the next records, and returns the bytes that they took: 0 at the end of the file.
    pub(super) fn read(&mut self, records: &mut Records) -> Result<usize> {
        match (self.text.next_block()?, self.open_since) {
            (Some(block), _) => self.parse(&block, records).map(|()| block.text.len()),
            (None, None) => Ok(0),
            (None, Some(line)) => {
                Err(self.text.place().line(line).error("a quote opens here and never closes"))
            }
        }
    }

    fn parse(&mut self, block: &Block, records: &mut Records) -> Result<()> {
        let mut input = block.text.as_bytes();
        self.parser.set_line(block.first_line);
        while let Some(&first) = input.first() {
            // The parser would skip an empty line too, but only after we had noted its number.
            if first == b'\n' && self.open_since.is_none() {
                self.parser.set_line(self.parser.line() + 1);
                input = &input[1..];
                continue;
            }
            let line = *self.open_since.get_or_insert(self.parser.line());
            let (cells, ends) = (&mut self.cells[self.filled.0..], &mut self.ends[self.filled.1..]);
            let (result, read, written, ended) = self.parser.read_record(input, cells, ends);
            input = &input[read..];
            self.filled = (self.filled.0 + written, self.filled.1 + ended);
            let fault = |cause: String| Err(self.text.place().line(line).error(cause));
            match result {
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
                ReadRecordResult::OutputFull if self.cells.len() >= limits::LINE_BYTES => {
                    let limit = limits::LINE_BYTES >> 20;
                    return fault(format!("a quote opens here and runs past {limit} MiB"));
                }
                _ if self.filled.1 > limits::COLUMNS => {
                    return fault(format!("the limit is {} columns", limits::COLUMNS));
                }
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => self.finish_record(line, first == b'"', records)?,
            }
        }
        Ok(())
    }

    fn finish_record(&mut self, line: u64, is_quoted: bool, records: &mut Records) -> Result<()> {
        let (length, count) = std::mem::take(&mut self.filled);
        self.open_since = None;
        let place = || self.text.place().line(line);
        let text = str::from_utf8(&self.cells[..length]).map_err(|cause| place().error(cause))?;
        // `""` alone is how a table of one column writes a gap; any other empty row is layout.
        if text.chars().all(is_padding) && !(is_quoted && count == 1) {
            return Ok(());
        }
        records.push(line, text, self.ends[..count].iter().copied()).map_err(|_| too_large(place()))
    }
}
