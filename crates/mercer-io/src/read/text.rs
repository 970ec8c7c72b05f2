//! Bytes as blocks of whole lines.

use std::io::Read;
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr2};

use super::source::{self, Bytes};
use crate::{Error, Place, Result, limits};

/// Small enough to stay in cache between reading and parsing.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

/// How much of the file its encoding is judged by.
const ENCODING_SAMPLE_BYTES: usize = 4 << 20;

/// Whole lines, each ending in `\n` whatever the file used.
pub(super) struct Block {
    pub text: Arc<String>,
    pub first_line: u64,
}

pub(super) struct Text {
    /// The encoding's name, if it is neither UTF-8 nor stated by a byte-order mark.
    pub legacy: Option<&'static str>,
    file: String,
    input: Bytes,
    /// The start of a line whose end has not been read.
    rest: Vec<u8>,
    next_line: u64,
    peeked: Option<Block>,
}

impl Text {
    pub(super) fn new(file: &str, input: Bytes, encoding: Option<&str>) -> Result<Self> {
        let look = |head: &[u8]| (guess_encoding(head), Encoding::for_bom(head).is_some());
        let ((guess, has_mark), input) = source::peek(input, ENCODING_SAMPLE_BYTES, look)
            .map_err(|cause| Error::io(file, cause))?;
        let encoding = match encoding {
            None => guess,
            Some(name) => Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                Error::Usage(format!("{name:?} is not an encoding; try utf-8 or windows-1252"))
            })?,
        };
        // UTF-8 passes through, so that a bad byte is reported and not replaced.
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let (file, input) = (file.into(), Box::new(decoded));
        let legacy = (encoding != UTF_8 && !has_mark).then(|| encoding.name());
        Ok(Self { legacy, file, input, rest: Vec::new(), next_line: 1, peeked: None })
    }

    pub(super) fn place(&self) -> Place {
        Place::file(&self.file)
    }

    /// The lines that [`next_block`](Self::next_block) will give next.
    pub(super) fn peek(&mut self) -> Result<&str> {
        self.peeked = self.next_block(BLOCK_BYTES)?;
        Ok(self.peeked.as_ref().map_or("", |block| &block.text))
    }

    /// About `size` bytes of lines.
    pub(super) fn next_block(&mut self, size: usize) -> Result<Option<Block>> {
        if let Some(block) = self.peeked.take() {
            return Ok(Some(block));
        }
        let mut bytes = self.read_lines(size)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        unify_line_ends(&mut bytes);
        let first_line = self.next_line;
        let lines_in = |bytes: &[u8]| memchr_iter(b'\n', bytes).count() as u64;
        self.next_line += lines_in(&bytes);
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = first_line + lines_in(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            self.place().line(line).error(
                "this is not UTF-8 like the lines before it; \
                 name the encoding, as in --encoding windows-1252",
            )
        })?;
        Ok(Some(Block { text: Arc::new(text), first_line }))
    }

    fn read_lines(&mut self, size: usize) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.rest);
        while bytes.len() <= limits::LINE_BYTES {
            let known = bytes.len().saturating_sub(1);
            bytes.reserve(size + 1);
            let read = self.input.by_ref().take(size as u64).read_to_end(&mut bytes);
            if read.map_err(|cause| Error::io(&self.file, cause))? < size {
                if bytes.last().is_some_and(|&last| last != b'\n') {
                    bytes.push(b'\n');
                }
                return Ok(bytes);
            }
            // A final `\r` may be half of a `\r\n`.
            let searched = &bytes[known..];
            let searched = searched.strip_suffix(b"\r").unwrap_or(searched);
            if let Some(end) = memrchr2(b'\n', b'\r', searched) {
                self.rest = bytes.split_off(known + end + 1);
                return Ok(bytes);
            }
        }
        let limit = limits::LINE_BYTES >> 20;
        let cause = format!("the line is longer than the limit of {limit} MiB");
        Err(self.place().line(self.next_line).error(cause))
    }
}

fn guess_encoding(head: &[u8]) -> &'static Encoding {
    // The detector passes over ASCII at once, but is slow from there on.
    let length = head.len().min(Encoding::ascii_valid_up_to(head) + (64 << 10));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&head[..length], false);
    // Unless it expects a Western origin, it takes the £ of a column of prices for a Polish Ł.
    detector.guess(Some(b"de"), Utf8Detection::Allow)
}

/// Turns each `\r\n` and each lone `\r` into `\n`.
fn unify_line_ends(bytes: &mut Vec<u8>) {
    let (mut read, mut written) = (0, 0);
    while let Some(length) = memchr(b'\r', &bytes[read..]) {
        bytes.copy_within(read..read + length, written);
        read += length + 1;
        written += length;
        if bytes.get(read) != Some(&b'\n') {
            bytes[written] = b'\n';
            written += 1;
        }
    }
    bytes.drain(written..read);
}
