//! Seeded damage to every kind of file gives an error or an answer, and never a panic.
//!
//! `MUTATIONS=1000000 cargo test --release -p mercer-io mutations` runs longer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mercer_core::Context;
use mercer_io::kinds::{KINDS, Predicted, Wanted};
use mercer_io::{Data, FitOptions, Pipeline, Result, libsvm};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::model_file::{fit, reseal, sparse, table};
use crate::reading::read_as;
use crate::workbooks::workbook;

const SPLICES: [&str; 20] = [
    "\n",
    "\r",
    "\"",
    ",",
    ";",
    ":",
    " ",
    "-",
    ".",
    "%",
    "#",
    "é",
    "0",
    "9",
    "nan",
    "1e308",
    "1e-320",
    "4294967295",
    "18446744073709551615",
    "/",
];

/// Changes, drops, repeats or inserts a few bytes.
fn edit(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    let at = rng.random_range(0..bytes.len());
    let span = at..bytes.len().min(at + rng.random_range(1..8));
    match rng.random_range(0..5) {
        0 => bytes[at] = rng.random(),
        1 => drop(bytes.drain(span)),
        2 => drop(bytes.splice(at..at, bytes[span].to_vec())),
        _ => drop(bytes.splice(at..at, SPLICES.choose(rng).unwrap().bytes())),
    }
}

/// Changes a digit of the header or a byte of an array, so that a model file still parses.
fn edit_in_place(bytes: &mut [u8], rng: &mut ChaCha8Rng) {
    let arrays = 8 + usize::from_le_bytes(*bytes.first_chunk().unwrap());
    if rng.random() {
        let digits = Vec::from_iter((8..arrays).filter(|&at| bytes[at].is_ascii_digit()));
        bytes[*digits.choose(rng).unwrap()] = rng.random_range(b'0'..=b'9');
    } else {
        bytes[rng.random_range(arrays..bytes.len())] = *[0, 1, 0x7f, 0xff].choose(rng).unwrap();
    }
    reseal(bytes);
}

/// Requires that some of the damaged files are refused and some get through.
fn survives(
    originals: &[Vec<u8>],
    edit: fn(&mut Vec<u8>, &mut ChaCha8Rng),
    read: impl Fn(&[u8]) -> Result<()>,
) {
    let runs = std::env::var("MUTATIONS").map_or(400, |count| count.parse().unwrap());
    originals.iter().for_each(|original| read(original).unwrap());
    let is_read = |&seed: &u64| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut bytes = originals.choose(&mut rng).unwrap().clone();
        (0..rng.random_range(1..4)).for_each(|_| edit(&mut bytes, &mut rng));
        catch_unwind(AssertUnwindSafe(|| read(&bytes).is_ok()))
            .unwrap_or_else(|_| panic!("seed {seed}: {}", bytes.escape_ascii()))
    };
    assert!((1..runs).contains(&((0..runs).filter(is_read).count() as u64)));
}

fn use_model(model: &Pipeline) -> Result<()> {
    let data = if model.preprocessor.encoder.schema().sparse { sparse() } else { table() };
    drop((model.facts(), model.support(), libsvm::export(model)));
    if let Predicted::Values(values) =
        model.predict(&data, Wanted::default(), &Context::default())?.predicted
    {
        assert!(values.iter().all(|value| value.is_finite()));
    }
    Ok(())
}

#[test]
fn data_files() {
    let originals = [
        "Title\nx,w,day,y\n1.5,\"$1,200\",31/01/2024,a\nNA,($3),1/2/2024 9:30,b\n2e3,$4,,a\n"
            .into(),
        "x;w;y\r\n1,5;12%;2,5\r\n1.000,25;7,5%;3\r\n-4;0;1\r\n".into(),
        "# comment\n+1 1:0.5 7:2\n-1 qid:3 0:1e-3 2:4\n-1\n1 3:1 2:2\n".into(),
        workbook(&[("data", "'x|'day|'y\n1.5|@45322|'a\n'2.5|@45323.5|'b")]),
    ];
    survives(&originals, edit, |bytes| {
        let (data, mut options) = (Data::parse(bytes)?, FitOptions::default());
        options.columns.target = data.names().last().cloned();
        let (seen, ..) = read_as(data, &options)?;
        assert!(seen.rows.concat().iter().all(|value| value.is_finite()));
        Ok(())
    });
}

#[test]
fn libsvm_models_and_ranges() {
    let export = |kind| libsvm::export(&fit(kind, sparse())).ok();
    let exported = KINDS.iter().filter_map(|&kind| export(kind));
    let originals = Vec::from_iter(exported.map(|it| (it.model + &it.range.unwrap()).into_bytes()));
    assert_eq!(originals.len(), 5);
    survives(&originals, edit, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let (model, range) = text.split_at(text.rfind('x').unwrap_or(0));
        use_model(&libsvm::import(("model", model), Some(("range", range)))?.0)
    });
}

#[test]
fn model_files_with_a_right_checksum() {
    let models = KINDS.iter().flat_map(|kind| [fit(kind, table()), fit(kind, sparse())]);
    let originals = Vec::from_iter(models.map(|model| model.to_bytes().unwrap()));
    let edit = |bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng| edit_in_place(bytes, rng);
    survives(&originals, edit, |bytes| use_model(&Pipeline::from_bytes(bytes)?));
}
