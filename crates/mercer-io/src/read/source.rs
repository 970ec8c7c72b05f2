//! Bytes from a file or a pipe, unpacked if they are gzipped.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;

use crate::limits;

pub(super) type Bytes = Box<dyn Read + Send>;

/// How many bytes have been taken from the file itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Consumed(Arc<AtomicU64>);

impl Consumed {
    pub(super) fn bytes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// The content of `input`.
pub(super) fn unpack(input: Bytes, consumed: &Consumed) -> io::Result<Bytes> {
    let input = Box::new(Counted { input, consumed: consumed.clone() });
    let (is_gzip, input) = peek(input, 2, |magic| magic == [0x1f, 0x8b])?;
    if !is_gzip {
        return Ok(input);
    }
    Ok(Box::new(Gzip { input: MultiGzDecoder::new(input), packed: consumed.clone(), unpacked: 0 }))
}

/// What `look` makes of up to `count` bytes from the start of `input`, and `input` as it was.
pub(super) fn peek<T>(
    mut input: Bytes,
    count: usize,
    look: impl FnOnce(&[u8]) -> T,
) -> io::Result<(T, Bytes)> {
    let mut head = Vec::with_capacity(count);
    input.by_ref().take(count as u64).read_to_end(&mut head)?;
    Ok((look(&head), Box::new(Cursor::new(head).chain(input))))
}

/// Fails if `packed` bytes have grown to more than any real data does.
pub(super) fn check_growth(packed: u64, unpacked: u64) -> io::Result<()> {
    let ratio = limits::COMPRESSION_RATIO;
    if unpacked > limits::FREE_UNPACKED_BYTES.max(packed.saturating_mul(ratio)) {
        let cause = format!("it unpacks to over {ratio} times its size, which is past the limit");
        return Err(io::Error::other(cause));
    }
    Ok(())
}

struct Counted {
    input: Bytes,
    consumed: Consumed,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.consumed.0.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

struct Gzip {
    input: MultiGzDecoder<Bytes>,
    packed: Consumed,
    unpacked: u64,
}

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot unpack the gzip data: {error}"))
        };
        let count = self.input.read(buffer).map_err(explain)?;
        self.unpacked += count as u64;
        check_growth(self.packed.bytes(), self.unpacked)?;
        Ok(count)
    }
}
