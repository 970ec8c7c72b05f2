//! From a file to [`Data`], whole or a chunk at a time.

mod data;
mod delimited;
mod header;
pub(crate) mod libsvm;
pub(crate) mod records;
mod reread;
mod source;
mod text;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use mercer_core::Context;

pub use data::Data;
use data::Heading;
use delimited::Delimited;
pub(crate) use header::repeated_name;
use libsvm::SparseRows;
use records::Records;
pub use reread::Rereadable;
use source::{Bytes, Consumed};
use text::Text;

use crate::{DateOrder, Decimal, Error, Place, Result};

/// How much text a chunk holds, give or take a line.
const CHUNK_BYTES: usize = 4 << 20;

/// The memory that reading on may take before it is next checked.
const SPARE_BYTES: usize = 96 << 20;

/// How files start that people keep data in and we do not read.
const FOREIGN: [(&[u8], &str); 5] = [
    (b"\xd0\xcf\x11\xe0", "this is an .xls or encrypted workbook; save it as .xlsx or CSV"),
    (b"BZh91AY&", "this is packed by bzip2; pipe it in, as in: bzcat FILE | mercer fit -"),
    (b"\xfd7zXZ", "this is packed by xz; pipe it in, as in: xzcat FILE | mercer fit -"),
    (b"\x28\xb5\x2f\xfd", "this is packed by zstd; pipe it in, as in: zstdcat FILE | mercer fit -"),
    (b"PAR1\x15", "this is a Parquet file; save it as CSV"),
];

/// The kinds of data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with a delimiter between cells.
    Csv,
    /// An `.xlsx` workbook.
    Xlsx,
    /// LIBSVM's sparse text.
    Libsvm,
}

/// Settles what a file leaves ambiguous. By default everything is worked out from the content.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The kind of file.
    pub format: Option<Format>,
    /// The text encoding, by its WHATWG label, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The ASCII character between cells.
    pub delimiter: Option<u8>,
    /// How many lines stand above the header.
    pub skip: Option<u64>,
    /// The first row is data, and the columns are named 1, 2, 3 and so on.
    pub no_header: bool,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether 01/02/2024 is in February or January.
    pub dates: Option<DateOrder>,
}

/// An open data file, gzipped or not. As an iterator it gives the rows in chunks of a few
/// megabytes, at least one even if there are no rows, so memory does not grow with the file.
pub struct Reader {
    heading: Arc<Heading>,
    rows: Rows,
    /// Rows that were read to find the header.
    pending: Option<Records>,
    finished: bool,
    consumed: Consumed,
    size: Option<u64>,
    ctx: Context,
}

enum Rows {
    Delimited(Box<Delimited>),
    Libsvm(Text),
    /// A workbook's rows are all pending from the start.
    Loaded,
}

impl Reader {
    /// Opens a file and reads as far as its header.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions, ctx: &Context) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|cause| Error::io(&name, cause))?;
        let size = file.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        Ok(Self { size, ..Self::new(&name, file, options, ctx)? })
    }

    /// Like [`open`](Self::open), for any stream. `name` stands for it in messages.
    pub fn new(
        name: &str,
        input: impl Read + Send + 'static,
        options: &ReadOptions,
        ctx: &Context,
    ) -> Result<Self> {
        Self::start(name, Box::new(input), options, ctx)
    }

    /// All the remaining rows.
    pub fn read_all(mut self) -> Result<Data> {
        self.read(usize::MAX)
    }

    fn start(file: &str, input: Bytes, options: &ReadOptions, ctx: &Context) -> Result<Self> {
        let consumed = Consumed::default();
        let (magic, input) = (source::unpack(input, &consumed))
            .and_then(|input| source::peek(input, 8, <[u8]>::to_vec))
            .map_err(|cause| Error::io(file, cause))?;
        let (file, notes, names) = (file.to_owned(), Vec::new(), vec!["label".into()]);
        let (format, options) = (Format::Xlsx, options.clone());
        let mut heading = Heading {
            file,
            format,
            delimiter: None,
            names,
            options,
            notes,
            ctx: ctx.unmonitored(),
        };
        let foreign = FOREIGN.iter().find(|(start, _)| magic.starts_with(start));
        if let (None, Some((_, cause))) = (heading.options.format, foreign) {
            return Err(Place::file(&heading.file).error(cause));
        }
        let (rows, mut pending) = match (heading.options.format, magic.as_slice()) {
            (Some(Format::Xlsx), _) | (None, [b'P', b'K', 3, 4, ..]) => {
                let sheet = heading.options.sheet.as_deref();
                let (records, note) = workbook::read(&heading.file, input, sheet, ctx)?;
                heading.notes.extend(note);
                (Rows::Loaded, records)
            }
            _ => open_text(input, &mut heading)?,
        };
        check_options(&heading)?;
        if heading.format != Format::Libsvm {
            heading.take_header(&mut pending)?;
        }
        let (heading, pending, ctx) = (Arc::new(heading), Some(pending), ctx.clone());
        Ok(Self { heading, rows, pending, finished: false, consumed, size: None, ctx })
    }

    fn read(&mut self, bytes: usize) -> Result<Data> {
        let mut records = self.pending.take().unwrap_or_default();
        let mut sparse = SparseRows::default();
        let (mut taken, mut sifted) = (0, 0);
        // Whether empty rows count depends on what follows them, so no chunk ends with one.
        while !self.finished && (taken < bytes || filled_rows(&records) < records.len()) {
            let length = match &mut self.rows {
                Rows::Delimited(rows) => rows.read(&mut records, bytes.saturating_sub(taken))?,
                Rows::Libsvm(text) => libsvm::read(text, &mut records, &mut sparse)?,
                Rows::Loaded => 0,
            };
            self.sift(&mut records, sifted)?;
            (taken, sifted, self.finished) = (taken + length, records.len(), length == 0);
            self.check_room(self.heading.bytes_to_encode(records.len(), sparse.stored()))?;
            match self.size {
                Some(size) => {
                    let share = self.consumed.bytes() as f64 / size.max(1) as f64;
                    self.ctx.progress("reading", share)?;
                }
                None => self.ctx.checkpoint()?,
            }
        }
        // A spreadsheet writes out every row that was ever formatted.
        if filled_rows(&records) < records.len() {
            records.keep(0..filled_rows(&records));
            self.note("passed over the empty rows that end the file");
        }
        let is_sparse = self.heading.format == Format::Libsvm;
        let sparse = is_sparse.then(|| sparse.into_samples()).transpose()?;
        Ok(Data { heading: self.heading.clone(), records, sparse })
    }

    /// From the row `first` on, drops those that repeat the header and checks the others.
    fn sift(&mut self, records: &mut Records, first: usize) -> Result<()> {
        let before = records.len();
        records.retain(first, |record| !self.heading.is_repeated_by(record));
        if records.len() < before {
            self.note("passed over the rows that repeat the header");
        }
        (first..records.len()).try_for_each(|row| self.heading.check_width(records.get(row)))
    }

    fn note(&mut self, note: &str) {
        if !self.heading.notes.iter().any(|known| known == note) {
            Arc::make_mut(&mut self.heading).notes.push(note.into());
        }
    }

    /// Memory that runs out later would abort the process, so it is asked for, untouched, now.
    fn check_room(&self, bytes: usize) -> Result<()> {
        let mut room = Vec::<u8>::new();
        let reserved = room.try_reserve_exact(bytes.saturating_add(SPARE_BYTES));
        std::hint::black_box(&room);
        reserved.map_err(|_| too_large(Place::file(&self.heading.file)))
    }
}

impl Iterator for Reader {
    type Item = Result<Data>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let (is_first, chunk) = (self.pending.is_some(), self.read(CHUNK_BYTES));
        self.finished |= chunk.is_err();
        // So the last chunk holds the last row, which may be one of totals.
        (is_first || !chunk.as_ref().is_ok_and(Data::is_empty)).then_some(chunk)
    }
}

/// Works out which kind of text this is, and reads enough of a table to find its header.
fn open_text(input: Bytes, heading: &mut Heading) -> Result<(Rows, Records)> {
    let options = &heading.options;
    let mut text = Text::new(&heading.file, input, options.encoding.as_deref())?;
    if let Some(name) = text.legacy.filter(|_| options.encoding.is_none()) {
        heading.notes.push(format!("read the text as {name}; --encoding chooses another"));
    }
    let head = text.peek()?;
    if head.lines().next().is_some_and(|line| line.contains('\0')) {
        let cause = "this is not text (UTF-16 with no byte-order mark needs --encoding utf-16le)";
        return Err(text.place().error(cause));
    }
    let must_be_table = options.delimiter.is_some() || options.no_header;
    let is_libsvm = !must_be_table && libsvm::recognises(head);
    heading.format = options.format.unwrap_or(if is_libsvm { Format::Libsvm } else { Format::Csv });
    let mut records = Records::default();
    if heading.format == Format::Libsvm {
        return Ok((Rows::Libsvm(text), records));
    }
    let skip = options.skip.unwrap_or(0) as usize;
    let skipped: usize = head.split_inclusive('\n').take(skip).map(str::len).sum();
    let delimiter = options.delimiter.unwrap_or_else(|| delimited::sniff(&head[skipped..]));
    heading.delimiter = Some(delimiter);
    let mut rows = Delimited::new(text, delimiter, &heading.ctx);
    let enough = skip.saturating_add(header::SEARCHED_ROWS);
    while records.len() < enough && rows.read(&mut records, 1)? > 0 {}
    Ok((Rows::Delimited(Box::new(rows)), records))
}

/// How many rows there are without those of nothing but delimiters at the end.
fn filled_rows(records: &Records) -> usize {
    records.iter().rposition(|row| row.len() == 1 || !row.is_empty()).map_or(0, |last| last + 1)
}

fn check_options(heading: &Heading) -> Result<()> {
    use Format::{Csv, Libsvm, Xlsx};
    let options = &heading.options;
    if options.delimiter.is_some_and(|byte| !byte.is_ascii() || b"\"\r\n".contains(&byte)) {
        return Err(Error::Usage("--delimiter must be ASCII, and no quote or line end".into()));
    }
    let given: [(&str, bool, &[Format]); 7] = [
        ("--encoding", options.encoding.is_some(), &[Csv, Libsvm]),
        ("--delimiter", options.delimiter.is_some(), &[Csv]),
        ("--skip", options.skip.is_some(), &[Csv, Xlsx]),
        ("--no-header", options.no_header, &[Csv, Xlsx]),
        ("--sheet", options.sheet.is_some(), &[Xlsx]),
        ("--decimal", options.decimal.is_some(), &[Csv, Xlsx]),
        ("--dates", options.dates.is_some(), &[Csv, Xlsx]),
    ];
    let kind = match heading.format {
        Csv => "a CSV file",
        Xlsx => "a workbook",
        Libsvm => "a LIBSVM file",
    };
    match given.iter().find(|(_, is_given, fits)| *is_given && !fits.contains(&heading.format)) {
        Some((option, ..)) => {
            Err(Error::Usage(format!("{option} does not apply to {}, {kind}", heading.file)))
        }
        None => Ok(()),
    }
}

pub(crate) fn too_large(place: Place) -> Error {
    place.error("the data does not fit in memory")
}
