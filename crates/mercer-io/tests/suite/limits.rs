//! Input past a limit is refused, even if it never ends.

use std::io::{Read, repeat};

use mercer_core::Context;
use mercer_io::{Data, FitOptions, Pipeline, ReadOptions, Reader, Result, limits};

use crate::reading::{assert_refused, gzip, open};

fn endless(start: &'static str, byte: u8) -> Result<Data> {
    let input = start.as_bytes().chain(repeat(byte));
    let options = ReadOptions { delimiter: Some(b','), ..Default::default() };
    Reader::new("data", input, &options, &Context::default())?.read_all()
}

#[test]
fn line_length() {
    assert_refused(endless("x,y\n1,", b'7'), &["line 2", "64 MiB"]);
}

#[test]
fn columns() {
    let options = ReadOptions { delimiter: Some(b','), ..Default::default() };
    let wide = open("x,".repeat(limits::COLUMNS), &options).and_then(Reader::read_all);
    assert_refused(wide, &["line 1", "1000000 columns"]);
}

#[test]
fn classes() {
    let rows: String = (0..=limits::CLASSES).map(|class| format!("{class},c{class}\n")).collect();
    let data = Data::parse(format!("x,y\n{rows}{rows}")).unwrap();
    let fit = Pipeline::fit(data, &FitOptions::target("y"), &Context::default());
    assert_refused(fit, &[&format!("past the limit of {}", limits::CLASSES)]);
}

/// Their pairs are solved in more than one batch.
#[test]
fn a_hundred_classes_are_each_told_from_the_rest() {
    let rows: String =
        (0..200).map(|row| format!("{},c{:02}\n", 7 * (row % 100), row % 100)).collect();
    let (data, ctx) = (Data::parse(format!("x,y\n{rows}")).unwrap(), Context::default());
    let options = FitOptions { no_tune: true, ..FitOptions::target("y") };
    let model = Pipeline::fit(data.clone(), &options, &ctx).unwrap().pipeline;
    let rows = model.parser().examples(data).unwrap();
    assert_eq!(model.evaluate_dataset(&rows, &ctx).unwrap().score(), ("accuracy", 1.0));
}

#[test]
fn unpacked_size() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::copy(&mut repeat(b'#').take(1 << 20).chain(&b"\n"[..]), &mut packed).unwrap();
    let file = [gzip(b"1 1:1\n"), packed.finish().unwrap().repeat(100)].concat();
    assert_refused(Data::parse(file), &["over 500 times its size"]);
}
