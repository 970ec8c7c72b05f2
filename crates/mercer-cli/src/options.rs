//! Options that several commands share.

use std::fs::File;
use std::io::{Read, stdin};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mercer::Context;
use mercer::io::{
    DateOrder, Decimal, Error, Format, Pipeline, ReadOptions, Reader, Rereadable, Result, file,
};
use mercer::models::threads::MAX_THREADS;

use crate::terminal::Bar;

/// A model file.
#[derive(Debug, clap::Args)]
pub struct ModelFile {
    /// The model file
    #[arg(id = "model_file", value_name = "MODEL")]
    pub path: PathBuf,
}

/// A data file, and what settles how it is read.
#[derive(Debug, clap::Args)]
pub struct DataFile {
    /// A table with a header (CSV or .xlsx) or a LIBSVM file, gzipped or not; - is stdin
    #[arg(id = "data_file", value_name = "DATA")]
    pub path: PathBuf,

    /// The kind of file
    #[arg(long, help_heading = READING, value_parser = choice(FORMATS))]
    format: Option<Format>,

    /// The text encoding, such as windows-1252
    #[arg(long, help_heading = READING, value_name = "NAME")]
    encoding: Option<String>,

    /// The character between cells, or tab
    #[arg(long, help_heading = READING, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,

    /// The number of lines above the header
    #[arg(long, help_heading = READING, value_name = "N")]
    skip: Option<u64>,

    /// The first row is data; name the columns 1, 2, 3 and so on
    #[arg(long, help_heading = READING)]
    no_header: bool,

    /// The sheet of a workbook
    #[arg(long, help_heading = READING, value_name = "NAME")]
    sheet: Option<String>,

    /// The decimal mark
    #[arg(long, help_heading = READING, value_name = "MARK", value_parser = choice(DECIMALS))]
    decimal: Option<Decimal>,

    /// How to read 01/02/2024
    #[arg(long, help_heading = READING, value_name = "ORDER", value_parser = choice(ORDERS))]
    dates: Option<DateOrder>,
}

/// Threads and memory.
#[derive(Debug, clap::Args)]
pub struct Resources {
    /// Threads to use, which never changes a result [default: one for each core]
    #[arg(long, help_heading = "Resources", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=MAX_THREADS as i64))]
    threads: Option<u16>,

    /// Memory to use beyond the data, such as 256M or 2G [default: 4G]
    #[arg(long, help_heading = "Resources", value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
}

const READING: &str = "Reading (worked out from the file unless given)";
const FORMATS: &[(&str, Format)] =
    &[("csv", Format::Csv), ("xlsx", Format::Xlsx), ("libsvm", Format::Libsvm)];
const DECIMALS: &[(&str, Decimal)] = &[("point", Decimal::Point), ("comma", Decimal::Comma)];
const ORDERS: &[(&str, DateOrder)] =
    &[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];

impl ModelFile {
    pub fn load(&self) -> Result<Pipeline> {
        let (name, input) = open(&self.path)?;
        file::read(Pipeline::FILE_KIND, &name, input)
    }
}

impl DataFile {
    pub fn open(&self, ctx: &Context) -> Result<Reader> {
        match is_dash(&self.path) {
            true => Reader::new("stdin", stdin(), &self.options(), ctx),
            false => Reader::open(&self.path, &self.options(), ctx),
        }
    }

    pub fn rereadable(&self) -> Result<Rereadable> {
        match is_dash(&self.path) {
            true => Rereadable::new("stdin", stdin(), &self.options()),
            false => Rereadable::open(&self.path, &self.options()),
        }
    }

    fn options(&self) -> ReadOptions {
        let Self { format, delimiter, skip, no_header, decimal, dates, .. } = *self;
        let (encoding, sheet) = (self.encoding.clone(), self.sheet.clone());
        ReadOptions { format, encoding, delimiter, skip, no_header, sheet, decimal, dates }
    }
}

impl Resources {
    /// A context that shows its progress on a terminal.
    pub fn context(&self) -> Context {
        let ctx = Context::default()
            .with_threads(self.threads.unwrap_or(0).into())
            .with_memory(self.memory.unwrap_or(Context::DEFAULT_MEMORY));
        Bar::new().into_iter().fold(ctx, |ctx, bar| ctx.with_monitor(Arc::new(bar)))
    }
}

/// A file or standard input, and its name in messages.
pub fn open(path: &Path) -> Result<(String, Box<dyn Read>)> {
    if is_dash(path) {
        return Ok(("stdin".into(), Box::new(stdin())));
    }
    let file = File::open(path).map_err(|cause| Error::io(path.display(), cause))?;
    Ok((path.display().to_string(), Box::new(file)))
}

/// Whether `path` stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// A parser for an option that takes one of a few names.
pub fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(|name| {
        choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or("unknown")
    })
}

/// A parser for a number that is neither infinite nor NaN.
pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or tab"),
    }
}

/// Bytes, where K, M, G and T are powers of 1024.
fn size(text: &str) -> Result<usize, &'static str> {
    let misspelt = "expected a size such as 256M or 2G";
    let text = text.to_ascii_uppercase();
    let text = text.strip_suffix("IB").or(text.strip_suffix('B')).unwrap_or(&text);
    let scaled = ['K', 'M', 'G', 'T'].into_iter().zip(1..);
    let mut scaled = scaled.filter_map(|(unit, power)| Some((text.strip_suffix(unit)?, power)));
    let (number, power) = scaled.next().unwrap_or((text, 0));
    let bytes = finite(number.trim()).map_err(|_| misspelt)? * 1024f64.powi(power);
    if bytes >= 1.0 { Ok(bytes as usize) } else { Err(misspelt) }
}
