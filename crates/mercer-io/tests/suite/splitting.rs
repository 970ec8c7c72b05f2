//! Long tables, whose blocks and rows are shared among threads.

use std::io::Cursor;

use mercer_core::Context;
use mercer_io::{Data, FitOptions, ReadOptions, Reader, Result};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::reading::{assert_refused, read_as, table};

fn read(text: &str, threads: usize) -> Result<Data> {
    let ctx = Context::default().with_threads(threads);
    Reader::new("data", Cursor::new(text.to_owned()), &ReadOptions::default(), &ctx)?.read_all()
}

#[test]
fn blocks_with_and_without_quotes_have_the_cells_that_the_csv_crate_finds() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    // The long cell covers a whole block with no quote, and looks like rows of its own.
    let long = format!("\"{}end\"", format!("1,2,{}\n", "3".repeat(995)).repeat(4_500));
    let (plain, filler) = (["", "7", "-1.25", "é", " two words "], "x".repeat(150));
    let mut text = String::from("a,b,c\n");
    for row in 0..12_000 {
        let quoted = ["\"a,b\"", "\"a \"\"b\"\"\nc\"", "5\" disk"].choose(&mut rng).unwrap();
        let [first, second] = [(); 2].map(|()| plain.choose(&mut rng).unwrap());
        let last = match row {
            5_000 => &long,
            4_000..8_000 => *quoted,
            _ => &filler[rng.random_range(0..150)..],
        };
        text += &format!("{first},{second},{last}\n");
    }
    for threads in [1, 3] {
        let data = read(&text, threads).unwrap();
        assert_eq!(data.len(), 12_000);
        for (row, record) in csv::Reader::from_reader(text.as_bytes()).records().enumerate() {
            let record = record.unwrap();
            assert_eq!([0, 1, 2].map(|k| data.cell(row, k)), [0, 1, 2].map(|k| record[k].trim()));
            assert_eq!(data.place(row, 0).line, record.position().map(csv::Position::line));
        }
    }
}

#[test]
fn threads_change_neither_the_numbers_nor_which_fault_is_named() {
    let row = |at: u32| format!("{at}.000;{at},5;{}\n", at % 2);
    let text = format!("u;v;y\n{}", String::from_iter((0..20_000).map(|at| row(1 + at % 999))));
    let broken = text.replace("\n900.000", "\nlate").replace(";700,5", ";early");
    for threads in [1, 3] {
        let seen = |text| read_as(read(text, threads)?, &FitOptions::target("y"));
        for (row, at) in seen(&text).unwrap().0.rows.iter().zip(0..) {
            let number = f64::from(1 + at % 999);
            assert_eq!(*row, [1000.0 * number, number + 0.5]);
        }
        assert_refused(seen(&broken), &["line 701", "\"early\""]);
    }
}

#[test]
fn two_stray_quotes_do_not_swallow_the_rows_between_them() {
    let text = "x,name,y\n1,\"Al,a\n2,Bo,b\n3,\"Cy,a\n4,Di,b\n";
    assert_refused(table(text), &["line 2", "closes inside a cell of line 4"]);
}
