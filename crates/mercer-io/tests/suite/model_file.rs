//! Saving and loading.

use mercer_core::Context;
use mercer_io::kinds::{KINDS, Kind, Wanted};
use mercer_io::{Data, FitOptions, Pipeline};

use crate::reading::assert_refused;

/// Thirty rows with a number, a gap, a category and a date, and a target of 0, 1 or 2.
pub fn table() -> Data {
    let row = |at: usize| {
        let size = if at == 4 { "NA".into() } else { (at as f64 / 7.0).exp().to_string() };
        format!("{size},{},2024-01-{:02},{}\n", ["red", "blue"][at % 2], 1 + at * 11 % 30, at / 10)
    };
    Data::parse(format!("size,colour,day,y\n{}", (0..30).map(row).collect::<String>())).unwrap()
}

pub fn sparse() -> Data {
    let row = |at: usize| format!("{} {}:{} 90:0.1\n", at / 10, 1 + at % 4, (at as f64).sqrt());
    Data::parse((0..30).map(row).collect::<String>()).unwrap()
}

pub fn fit(kind: &'static Kind, data: Data) -> Pipeline {
    let mut options = FitOptions { model: Some(kind), ..Default::default() };
    options.columns.target = data.names().last().cloned();
    options.settings.probability = kind.settings.contains(&"probability");
    let (_, dataset) = options.read(data).unwrap();
    Pipeline::train(kind, &dataset, &options, &Context::default()).unwrap()
}

/// Makes the checksum right for bytes that were changed.
pub fn reseal(bytes: &mut [u8]) {
    if let Some((body, sum)) = bytes.split_last_chunk_mut() {
        *sum = crc32fast::hash(body).to_le_bytes();
    }
}

#[test]
fn every_kind_predicts_the_same_bits_after_loading_and_saves_the_same_bytes() {
    let ctx = Context::default();
    for (kind, data) in KINDS.iter().flat_map(|&kind| [(kind, table()), (kind, sparse())]) {
        let model = fit(kind, data.clone());
        let bytes = model.to_bytes().unwrap();
        let loaded = Pipeline::from_bytes(&bytes).unwrap();
        assert!(loaded.to_bytes().unwrap() == bytes, "{}", kind.name);
        assert!(fit(kind, data.clone()).to_bytes().unwrap() == bytes, "{}", kind.name);
        assert_eq!(loaded.facts(), model.facts());

        let plain = Wanted::default();
        assert!(loaded.predict(&data, plain, &ctx).is_ok(), "{}", kind.name);
        for wanted in
            [plain, Wanted { scores: true, ..plain }, Wanted { probabilities: true, ..plain }]
        {
            let [before, after] = [&model, &loaded].map(|it| it.predict(&data, wanted, &ctx).ok());
            assert_eq!(before, after, "{}", kind.name);
        }
    }
}

/// safetensors refuses a header of over 100 MB, which the widest tables would otherwise need.
#[test]
fn the_header_does_not_grow_with_the_columns() {
    let line = |start: &str| Vec::from_iter((0..4000).map(|at| format!("{start}{at}"))).join(",");
    let data = Data::parse(format!("{},y\n{},a\n{},b", line("x"), line("1"), line("2"))).unwrap();
    let model = fit(KINDS[0], data.clone());
    let bytes = model.to_bytes().unwrap();
    assert!(u64::from_le_bytes(*bytes.first_chunk().unwrap()) < 10_000);
    let predict = |model: Pipeline| model.predict(&data, Wanted::default(), &Context::default());
    assert_eq!(predict(Pipeline::from_bytes(&bytes).unwrap()).unwrap(), predict(model).unwrap());
}

#[test]
fn every_cut_and_every_changed_byte_is_caught() {
    let mut bytes = fit(KINDS[0], table()).to_bytes().unwrap();
    for at in 0..bytes.len() {
        let cause = if at < 34 { "" } else { "cut short or changed" };
        assert_refused(Pipeline::from_bytes(&bytes[..at]), &["model file", cause]);
        bytes[at] ^= 1 << (at % 8);
        assert_refused(Pipeline::from_bytes(&bytes), &["model file", cause]);
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn a_later_version_and_another_kind_of_file_are_named() {
    let mut bytes = fit(KINDS[0], table()).to_bytes().unwrap();
    let key = br#"\"version\":"#;
    let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[at + key.len()] = b'9';
    reseal(&mut bytes);
    assert_refused(Pipeline::from_bytes(&bytes), &["version 9"]);
    assert_refused(Pipeline::from_bytes(b"x,y\n1,2\n"), &["not a mercer model file"]);
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    fit(KINDS[0], table()).save(&link).unwrap();
    assert!(link.is_symlink() && Pipeline::load(&file).is_ok());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}
