//! `.xlsx` workbooks, as the text that a CSV export of them would hold.

use std::fmt::Write as _;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};
use mercer_core::Context;

use super::records::{NUMBER_MARK, Records, cut, is_blank};
use super::source::{self, Bytes};
use super::too_large;
use crate::error::{listed, quoted};
use crate::{Error, Place, Result, limits};

/// The rows of `sheet`, or of the first sheet that has any, and a note if there was a choice.
pub(super) fn read(
    file: &str,
    input: Bytes,
    sheet: Option<&str>,
    ctx: &Context,
) -> Result<(Records, Option<String>)> {
    let bytes = load(input).map_err(|cause| Error::io(file, cause))?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|cause| unreadable(file, cause))?;
    let names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|found| found.typ == SheetType::WorkSheet)
        .filter(|found| sheet.is_some() || found.visible == SheetVisible::Visible)
        .map(|found| found.name.clone())
        .collect();
    if let Some(wanted) = sheet {
        let Some(name) = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase())
        else {
            let cause =
                format!("no sheet is named {}; it has {}", quoted(wanted), listed(names, 20));
            return Err(Place::file(file).error(cause));
        };
        return Ok((read_sheet(file, &mut workbook, name, ctx)?, None));
    }
    for name in &names {
        let records = read_sheet(file, &mut workbook, name, ctx)?;
        if records.len() > 0 {
            let note = format!("read the sheet {}; --sheet chooses another", quoted(name));
            return Ok((records, (names.len() > 1).then_some(note)));
        }
    }
    Ok((Records::default(), None))
}

fn load(input: Bytes) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limits::WORKBOOK_BYTES).read_to_end(&mut bytes)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes))?;
    let mut unpacked = 0u64;
    for part in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(part)?.size());
    }
    source::check_growth(bytes.len() as u64, unpacked)?;
    if unpacked > limits::WORKBOOK_BYTES {
        let limit = limits::WORKBOOK_BYTES >> 30;
        return Err(io::Error::other(format!("a workbook may unpack to {limit} GiB; save as CSV")));
    }
    Ok(bytes)
}

/// Goes cell by cell: a dense range would take memory for the whole rectangle that they span.
fn read_sheet(
    file: &str,
    workbook: &mut Xlsx<Cursor<Vec<u8>>>,
    name: &str,
    ctx: &Context,
) -> Result<Records> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(|e| unreadable(file, e))?;
    let mut records = Records::default();
    let (mut line, mut text, mut ends) = (0, String::new(), Vec::new());
    loop {
        let cell = cells.next_cell().map_err(|cause| unreadable(file, cause))?;
        let position = cell.as_ref().map(|cell| cell.get_position());
        let next_line = position.map(|(row, _)| u64::from(row) + 1);
        if next_line != Some(line) {
            ctx.checkpoint()?;
            if !is_blank(&text) {
                // The sheet leaves out the empty rows between filled ones.
                let gap = records.iter().next_back().map_or(line, |last| last.line + 1)..line;
                (gap.into_iter().try_for_each(|empty| records.push(empty, cut("", &[]))))
                    .and_then(|()| records.push(line, cut(&text, &ends)))
                    .map_err(|_| too_large(Place::file(file).line(line)))?;
            }
            text.clear();
            ends.clear();
        }
        let (Some(cell), Some((row, column))) = (cell, position) else { return Ok(records) };
        let column = column as usize;
        line = u64::from(row) + 1;
        if line > limits::SHEET_ROWS {
            return Err(unreadable(file, format!("a sheet ends at row {}", limits::SHEET_ROWS)));
        }
        if column < ends.len() || column >= limits::COLUMNS || text.len() > limits::LINE_BYTES {
            return Err(unreadable(file, format!("row {line} is out of order or too long")));
        }
        if *cell.get_value() != DataRef::Empty {
            ends.resize(column, text.len());
            write_cell(cell.get_value(), &mut text).map_err(|cause| unreadable(file, cause))?;
            ends.push(text.len());
        }
    }
}

fn write_cell(value: &DataRef<'_>, text: &mut String) -> std::fmt::Result {
    match value {
        DataRef::Empty => Ok(()),
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => write!(text, "{number}{NUMBER_MARK}"),
        DataRef::Bool(truth) => text.write_str(if *truth { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::SharedString(string) => text.write_str(string),
        DataRef::String(string) | DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => {
            text.write_str(string)
        }
        DataRef::DateTime(span) if span.is_duration() => {
            write!(text, "{}{NUMBER_MARK}", span.as_f64())
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            let time = time.trim_end_matches(".000");
            match moment.as_f64() {
                days if days < 1.0 => text.write_str(time),
                days if days.fract() == 0.0 => text.write_str(&date),
                _ => write!(text, "{date} {time}"),
            }
        }
    }
}

fn unreadable(file: &str, cause: impl std::fmt::Display) -> Error {
    Place::file(file).error(format!("cannot read it as an .xlsx workbook: {cause}"))
}
