//! What the other tests read with, and LIBSVM data.

use std::io::{Cursor, Write};

use mercer_core::Context;
use mercer_io::{
    Data, Encoder, FitOptions, ReadOptions, Reader, Result, Surprises, Target, Treatment,
};
use mercer_models::Scaling;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// What a fit would be given, before scaling.
#[derive(Debug, PartialEq)]
pub struct Seen {
    pub rows: Vec<Vec<f64>>,
    pub target: Target,
}

pub fn open(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Reader> {
    Reader::new("data", Cursor::new(bytes.into()), options, &Context::default())
}

/// Also gives what became of each column, and the notes.
pub fn read_as(data: Data, options: &FitOptions) -> Result<(Seen, Vec<Treatment>, Vec<String>)> {
    let (_, dataset) = options.read(data)?;
    let encoder = Encoder::fit(&dataset, Scaling::None)?;
    let x = encoder.encode(&dataset, &mut Surprises::default(), &Context::default())?.to_matrix();
    let rows = x.row_iter().map(|row| row.iter().copied().collect()).collect();
    let seen = Seen { rows, target: dataset.target().clone() };
    Ok((seen, encoder.treatments(), dataset.notes().to_vec()))
}

/// A table whose target is `y`, with no other option.
pub fn table(bytes: impl Into<Vec<u8>>) -> Result<Seen> {
    Ok(read_as(Data::parse(bytes)?, &FitOptions::target("y"))?.0)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, phrases: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    phrases.iter().for_each(|phrase| assert!(message.contains(phrase), "{phrase:?}: {message}"));
}

fn libsvm(bytes: impl Into<Vec<u8>>) -> Result<Seen> {
    Ok(read_as(Data::parse(bytes)?, &FitOptions::default())?.0)
}

#[test]
fn libsvm_files_read_the_same_however_they_are_saved() {
    let text = "1 1:0.5 3:-2\n-1 2:4\n1\n-1 3:1e-3\n";
    let clean = libsvm(text).unwrap();
    assert_eq!(clean.rows, [[0.5, 0.0, -2.0], [0.0, 4.0, 0.0], [0.0; 3], [0.0, 0.0, 0.001]]);
    for saved in [
        format!("# made by hand, with 1:2\n\n{}", text.replace('\n', " # 9:9\n\n")).into_bytes(),
        format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t")).into(),
        text.trim_end().into(),
        text.replace("1:", "0:").replace("2:", "1:").replace("3:", "2:").into(),
        text.replace("3:", "4000000000:").into(),
        text.replace("1:0.5 3:-2", "qid:7 3:-2 1:+.5").into(),
        gzip(text.as_bytes()),
    ] {
        assert_eq!(libsvm(&*saved).unwrap(), clean, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn libsvm_lines_that_libsvm_misreads_are_errors() {
    for (line, cause) in [
        ("1 0.5 0.7", "expected index:value"),
        ("1 1:0x10", "\"0x10\" is not a finite number"),
        ("1 -1:2", "expected index:value"),
        ("1,2 1:1", "not one number"),
    ] {
        assert_refused(libsvm(format!("1 1:1\n\n{line}\n")), &["line 3", cause]);
    }
}

#[test]
fn numbers_have_the_bits_that_the_standard_parser_gives() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut word = |_| {
        let length = rng.random_range(1..20);
        (0..length).map(|_| char::from(*b"00123456789999.-".choose(&mut rng).unwrap())).collect()
    };
    let words: Vec<String> = (0..20_000).map(&mut word).collect();
    let (numbers, others): (Vec<_>, Vec<_>) =
        words.iter().partition(|it| it.parse::<f64>().is_ok());
    let line = |word: &&String| format!("1 1:{word}\n");
    let read = Data::parse(String::from_iter(numbers.iter().map(line))).unwrap();
    assert_eq!(read.len(), numbers.len());
    read.sparse().unwrap().for_each_row(|at, row| {
        assert_eq!(row.values()[0].to_bits(), numbers[at].parse::<f64>().unwrap().to_bits());
    });
    assert!(others.iter().take(500).all(|word| Data::parse(line(word)).is_err()));
}

#[test]
fn chunks_hold_every_row_once_with_its_line() {
    // Each record spans two lines, so the ends of blocks and chunks fall inside records.
    let padding = "é".repeat(2_000);
    let rows: String = (0..2_500).map(|row| format!("{row},\"{padding}\r\nend\"\r\n")).collect();
    let chunks = open(format!("row,text\r\n{rows}"), &ReadOptions::default()).unwrap();
    let (chunks, text) = (Vec::from_iter(chunks.map(Result::unwrap)), format!("{padding}\nend"));
    assert!(chunks.len() > 2);
    let rows = chunks.iter().flat_map(|chunk| (0..chunk.len()).map(move |row| (chunk, row)));
    assert_eq!(rows.clone().count(), 2_500);
    for ((chunk, row), number) in rows.zip(0..) {
        assert_eq!([chunk.cell(row, 0), chunk.cell(row, 1)], [&number.to_string(), &text]);
        assert_eq!(chunk.place(row, 0).line, Some(2 + 2 * number));
    }
}
