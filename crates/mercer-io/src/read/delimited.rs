//! CSV and its relatives.

use std::sync::{Mutex, PoisonError};

use csv_core::ReadRecordResult;
use mercer_core::Context;
use mercer_models::threads;

use super::records::{Records, cut, is_blank};
use super::text::{BLOCK_BYTES, Block, Text};
use super::too_large;
use crate::{Error, Place, Result, limits};

/// The most that is read at a time, and into how many blocks it is cut for the threads.
const ROUND_BYTES: usize = 8 << 20;
const BLOCKS: usize = 4;

pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Delimited {
    text: Text,
    delimiter: u8,
    ctx: Context,
    /// The parser of a record that the last block ended inside.
    open: Option<Box<Quoted>>,
    /// The bytes of the last read, so that only a long file gets threads and large blocks.
    taken: usize,
}

/// The parser for blocks that have quotes.
struct Quoted {
    file: Place,
    delimiter: u8,
    parser: csv_core::Reader,
    /// The record being read: its cells' text and ends, and how much of each is filled.
    cells: Vec<u8>,
    ends: Vec<usize>,
    filled: (usize, usize),
    /// The line that it started on.
    line: u64,
    is_open: bool,
}

/// A block's records, and the parser of any that it ends inside.
type Parsed = Result<(Records, Option<Box<Quoted>>)>;

/// The delimiter of a table that starts with `head`. The sniffer takes milliseconds to start, so it
/// is asked only if there is a choice.
pub(super) fn sniff(head: &str) -> u8 {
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
    pub(super) fn new(text: Text, delimiter: u8, ctx: &Context) -> Self {
        Self { text, delimiter, ctx: ctx.clone(), open: None, taken: 0 }
    }

    /// Adds the records of up to about `bytes` more, and returns the bytes that they took: 0 at the
    /// end of the file.
    pub(super) fn read(&mut self, records: &mut Records, bytes: usize) -> Result<usize> {
        let (file, delimiter, text) = (self.text.place(), self.delimiter, &mut self.text);
        let bytes = bytes.min(32 * self.taken).clamp(1, ROUND_BYTES);
        let size = bytes.div_ceil(BLOCKS).max(BLOCK_BYTES);
        let blocks = std::iter::from_fn(|| text.next_block(size).transpose());
        let blocks = Mutex::new(blocks.fuse().enumerate());
        // Each block is parsed as if it starts a record, and again below in case it does not.
        let parse_next = |_| {
            let (position, block) = blocks.lock().unwrap_or_else(PoisonError::into_inner).next()?;
            Some((position, block.map(|block| (parse(&block, delimiter, &file), block))))
        };
        let (work, turns) = (64 * self.taken, 0..bytes.div_ceil(size));
        let parts = threads::map(&self.ctx, work, turns, |turn| Ok(parse_next(turn)))?;
        let mut parts = Vec::from_iter(parts.into_iter().flatten());
        parts.sort_by_key(|part| part.0);

        self.taken = 0;
        for (_, part) in parts {
            let (fresh, block) = part?;
            let (found, open) = self.open.take().map_or(fresh, |open| open.parse(&block))?;
            records.append(found).map_err(|_| too_large(file.clone()))?;
            (self.open, self.taken) = (open, self.taken + block.text.len());
        }
        match &self.open {
            Some(open) if self.taken == 0 => Err(open.fault("a quote opens here and never closes")),
            _ => Ok(self.taken),
        }
    }
}

fn parse(block: &Block, delimiter: u8, file: &Place) -> Parsed {
    if memchr::memchr(b'"', block.text.as_bytes()).is_some() {
        return Quoted::new(file, delimiter).parse(block);
    }
    let records = Records::split(block.text.clone(), block.first_line, delimiter);
    let too_wide = records.iter().find(|record| record.len() > limits::COLUMNS).map(|it| it.line);
    too_wide.map_or(Ok((records, None)), |line| Err(too_many_columns(file.clone().line(line))))
}

impl Quoted {
    fn new(file: &Place, delimiter: u8) -> Box<Self> {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let (file, cells, ends, filled) = (file.clone(), vec![0; 4096], vec![0; 256], (0, 0));
        Box::new(Self { file, delimiter, parser, cells, ends, filled, line: 0, is_open: false })
    }

    fn parse(mut self: Box<Self>, block: &Block) -> Parsed {
        let mut records = Records::default();
        for (line, mut text) in (block.first_line..).zip(block.text.split_inclusive('\n')) {
            if self.is_open {
                self.check_closing(line, text)?;
            } else if is_blank(text) && !text.as_bytes().contains(&self.delimiter) {
                continue;
            } else {
                // Joined files have a byte-order mark each. The parser would drop only a block's first.
                (self.line, text) = (line, text.trim_start_matches('\u{feff}'));
            }
            self.is_open = !self.feed(text.as_bytes())?;
            if !self.is_open {
                self.finish_record(&mut records)?;
            }
        }
        Ok((records, self.is_open.then_some(self)))
    }

    /// The parser takes any text after a closing quote, so two stray quotes would silently make
    /// one cell of all the rows between them.
    fn check_closing(&self, line: u64, text: &str) -> Result<()> {
        let text = text.replace("\"\"", "");
        let Some((_, after)) = text.split_once('"') else { return Ok(()) };
        let is_end = |byte| byte == self.delimiter || byte == b'\n';
        if after.bytes().find(|&byte| is_end(byte) || byte != b' ').is_none_or(is_end) {
            return Ok(());
        }
        let cause = format!("a quote opens here and closes inside a cell of line {line}");
        Err(self.fault(format!("{cause}; remove it, or double it inside a quoted cell")))
    }

    /// Takes one line, and tells whether that ends the record.
    fn feed(&mut self, mut input: &[u8]) -> Result<bool> {
        // No input would mean the end of the file to the parser.
        while !input.is_empty() {
            let (cells, ends) = (&mut self.cells[self.filled.0..], &mut self.ends[self.filled.1..]);
            let (result, read, written, ended) = self.parser.read_record(input, cells, ends);
            input = &input[read..];
            self.filled = (self.filled.0 + written, self.filled.1 + ended);
            match result {
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
                ReadRecordResult::OutputFull if self.cells.len() >= limits::LINE_BYTES => {
                    let limit = limits::LINE_BYTES >> 20;
                    return Err(self.fault(format!("a quote opens here and runs past {limit} MiB")));
                }
                _ if self.filled.1 > limits::COLUMNS => return Err(too_many_columns(self.place())),
                ReadRecordResult::OutputFull => self.cells.resize(2 * self.cells.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => return Ok(true),
            }
        }
        Ok(false)
    }

    fn finish_record(&mut self, records: &mut Records) -> Result<()> {
        let (length, count) = std::mem::take(&mut self.filled);
        let text = str::from_utf8(&self.cells[..length]).map_err(|cause| self.fault(cause))?;
        records.push(self.line, cut(text, &self.ends[..count])).map_err(|_| too_large(self.place()))
    }

    fn place(&self) -> Place {
        self.file.clone().line(self.line)
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        self.place().error(cause)
    }
}

fn too_many_columns(place: Place) -> Error {
    place.error(format!("the limit is {} columns", limits::COLUMNS))
}
