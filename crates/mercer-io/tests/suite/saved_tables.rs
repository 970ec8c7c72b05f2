//! A table as people save it reads as the clean one does, or the error names the cause.

use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use mercer_core::Context;
use mercer_io::kinds::Wanted;
use mercer_io::{Data, DateOrder, Decimal, FitOptions, Pipeline, ReadOptions};

use crate::reading::{Seen, assert_refused, gzip, open, read_as, table};

const CLEAN: &str = "\
body_mass,gain,town,seen,y
1250.5,-1.5,Zürich,2024-01-31,café
3000,,São Paulo,2024-02-01,thé
12750,2.25,Zürich,2023-12-25,café
800,0.75,São Paulo,2024-03-04,thé
";

fn clean() -> Seen {
    table(CLEAN).unwrap()
}

/// The clean table with each of these replacements made in turn.
fn edited(replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(CLEAN.into(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}

fn each_line(edit: impl Fn(&str) -> String) -> String {
    CLEAN.lines().map(|line| edit(line) + "\n").collect()
}

fn with_dates([a, b, c, d]: [&str; 4]) -> String {
    edited(&[("2024-01-31", a), ("2024-02-01", b), ("2023-12-25", c), ("2024-03-04", d)])
}

#[track_caller]
fn assert_clean<T: Into<Vec<u8>> + Clone + std::fmt::Debug>(files: &[T]) {
    for file in files {
        let seen = table(file.clone()).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert_eq!(seen, clean(), "{file:?}");
    }
}

fn with_options(text: &str, options: ReadOptions) -> Seen {
    let data = open(text, &options).unwrap().read_all().unwrap();
    read_as(data, &FitOptions::target("y")).unwrap().0
}

#[test]
fn the_clean_table_has_these_values() {
    let expected = [
        [1250.5, -1.5, 0.0, 1.0, 19_753.0],
        [3000.0, 0.5, 1.0, 0.0, 19_754.0],
        [12_750.0, 2.25, 0.0, 1.0, 19_716.0],
        [800.0, 0.75, 1.0, 0.0, 19_786.0],
    ];
    assert_eq!(clean().rows, expected);
}

#[test]
fn delimiters_and_quotes() {
    assert_clean(&[
        edited(&[(",", ";")]),
        edited(&[(",", "\t")]),
        edited(&[(",", "|")]),
        edited(&[(",", ";"), (".", ",")]),
        edited(&[(",", "\t"), (".", ",")]),
        format!("sep=;\n{}", edited(&[(",", ";")])),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(|line| format!("{line},")),
        edited(&[("São Paulo", "\"São\nPaulo\"")]),
    ]);
}

#[test]
fn encodings_and_gzip() {
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", edited(&[(",", "\t")])).encode_utf16().flat_map(bytes).collect()
    };
    assert_clean::<Vec<u8>>(&[
        format!("\u{feff}{CLEAN}").into(),
        utf_16(u16::to_le_bytes),
        utf_16(u16::to_be_bytes),
        WINDOWS_1252.encode(CLEAN).0.into(),
        edited(&[("é", "e\u{301}"), ("Zürich,2023", "Zu\u{308}rich,2023")])
            .replacen("e\u{301}", "é", 2)
            .into(),
        gzip(CLEAN.as_bytes()),
        [gzip(&CLEAN.as_bytes()[..40]), gzip(&CLEAN.as_bytes()[40..])].concat(),
    ]);
    assert_refused(table(&gzip(CLEAN.as_bytes())[..60]), &["gzip"]);
}

#[test]
fn a_legacy_encoding_is_named_and_can_be_chosen() {
    for (encoding, cell, given) in [
        (WINDOWS_1252, "£12.50", None),
        (WINDOWS_1252, "Tromsø", None),
        (WINDOWS_1251, "Москва", None),
        (SHIFT_JIS, "東京", Some("shift_jis".to_owned())),
    ] {
        let (text, is_guessed) = (format!("x,y\n1,{cell}\n"), given.is_none());
        let options = ReadOptions { encoding: given, ..Default::default() };
        let data = open(encoding.encode(&text).0, &options).unwrap().read_all().unwrap();
        assert_eq!(data.cell(0, 1), cell);
        assert_eq!(data.notes().concat().contains(encoding.name()), is_guessed);
    }
}

#[test]
fn line_ends_and_blank_rows() {
    assert_clean(&[
        edited(&[("\n", "\r\n")]),
        edited(&[("\n", "\r")]),
        edited(&[("\n", "\n\n  \n")]),
        edited(&[("\n", "\n,,,,\n")]),
        CLEAN.trim_end().into(),
    ]);
}

#[test]
fn titles_and_totals() {
    assert_clean(&[
        format!("Survey of 2024\n\n{CLEAN}"),
        format!("Survey of 2024,,,,\nExported,2024-05-01,,,\n,,,,\n{CLEAN}"),
        format!("# one; two\n# three\n{CLEAN}"),
        format!("Size,,Place,,\n{CLEAN}"),
        format!("{CLEAN}Total,1.5,,,2\n"),
    ]);
    for title in ["Survey\n", "Survey, May 2024\n\n"] {
        let seen = table(format!("{title}x;y\n43,5;a\n18,25;b\n41,75;a\n7,5;b\n")).unwrap();
        assert_eq!(seen.rows.concat(), [43.5, 18.25, 41.75, 7.5]);
    }
    let titled = format!("a,b,c,d,e\n{CLEAN}");
    assert_eq!(with_options(&titled, ReadOptions { skip: Some(1), ..Default::default() }), clean());
}

#[test]
fn joined_files_repeat_their_header_and_their_byte_order_mark() {
    for header in ["\u{feff}cap,y\n", "\u{feff}\"cap\",\"y\"\n", "\u{feff}\n\"cap\",y\n"] {
        let data = Data::parse(format!("{header}flat,a\n{header}bell,b\n")).unwrap();
        assert_eq!(Vec::from_iter(data.cells(0)), ["flat", "bell"]);
        assert_eq!(data.notes(), ["passed over the rows that repeat the header"]);
    }
}

#[test]
fn a_table_of_one_column_is_not_split() {
    for cells in [["31/01/2024", "01/02/2024 9:30"], ["New York", "San Jose"], ["12 kg", ""]] {
        let text = format!("first seen\n{}\n\"{}\"\n", cells[0], cells[1]);
        assert_eq!(Vec::from_iter(Data::parse(text).unwrap().cells(0)), cells);
    }
}

#[test]
fn spaces_and_letter_case() {
    assert_clean(&[
        edited(&[(",", " , ")]),
        edited(&[("body_mass,gain,town,seen,y", "Body Mass,GAIN,Town,seen,Y")]),
        edited(&[("Zürich,2023", "ZÜRICH,2023"), ("São Paulo,2024-03", "são\u{a0}paulo.,2024-03")]),
    ]);
}

#[test]
fn gaps() {
    for marker in ["NA", "?", "n/a", "NaN", "#N/A", "null", "-"] {
        assert_clean(&[edited(&[("3000,,", &format!("3000,{marker},"))])]);
    }
}

#[test]
fn numbers() {
    assert_clean(&[
        edited(&[("1250.5", "\"1,250.5\""), ("3000", "\"3,000\""), ("12750", "\"12,750\"")]),
        edited(&[
            (",", ";"),
            (".", ","),
            ("1250", "1.250"),
            ("3000", "3.000"),
            ("12750", "12.750"),
        ]),
        edited(&[(",", ";"), (".", ","), ("3000", "3.000"), ("1250", "1\u{a0}250")]),
        edited(&[("12750", "12'750"), ("3000", "3e3"), ("800", "８００"), ("0.75", "+.75")]),
        edited(&[("1250.5", "$1250.50"), ("3000", "$3000"), ("12750", "$12750"), ("800", "$800")]),
        edited(&[("1250.5", "1250.5 g"), ("3000", "3000 g"), ("12750", "12750g")]),
        edited(&[("-1.5", "-150%"), ("2.25", "225%"), ("0.75", "75 %")]),
        edited(&[("1250.5", "R$ 1250.50"), ("3000", "R$ 3000"), ("12750", "R$12750")]),
        edited(&[("1250.5", "CHF 1'250.50"), ("3000", "CHF 3000"), ("12750", "12750 CHF")]),
        edited(&[("-1.5", " $ (1.50)"), ("2.25", " $ 2.25 "), ("0.75", "$0.75")]),
        edited(&[("-1.5", "(1.5)")]),
        edited(&[("-1.5", "1.5-")]),
        edited(&[("-1.5", "−1.5")]),
    ]);
}

#[test]
fn a_currency_with_a_dash_is_nought() {
    assert_eq!(table("x,y\n $ -   ,a\n $ 2.50 ,b\n").unwrap().rows.concat(), [0.0, 2.5]);
}

#[test]
fn dates() {
    assert_clean(&[
        with_dates(["31/01/2024", "01/02/2024", "25/12/2023", "04/03/2024"]),
        with_dates(["1/31/2024", "2/1/2024", "12/25/2023", "3/4/2024"]),
        with_dates(["1/31/24", "2/1/24", "12/25/23", "3/4/24"]),
        with_dates(["31.01.2024", "01.02.2024", "25.12.23", "04.03.24"]),
        with_dates(["31 Jan 2024", "\"February 1, 2024\"", "25-Dec-23", "2024/03/04"]),
        with_dates([
            "2024-01-31T01:00+01:00",
            "2024-02-01 00:00 UTC",
            "2023-12-25T00:00Z",
            "2024-03-04",
        ]),
    ]);
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let dates = "x,y\n01/02/1970,a\n01/03/1970,b\n";
    assert_refused(table(dates), &["line 2", "\"01/02/1970\" is ambiguous", "--dates"]);
    for (order, days) in [(DateOrder::DayFirst, [31.0, 59.0]), (DateOrder::MonthFirst, [1.0, 2.0])]
    {
        let options = ReadOptions { dates: Some(order), ..Default::default() };
        assert_eq!(with_options(dates, options).rows.concat(), days);
    }

    let numbers = "x;y\n1.250;a\n2.500;b\n";
    assert_refused(table(numbers), &["line 2", "\"1.250\" is ambiguous", "--decimal"]);
    for (mark, values) in [(Decimal::Point, [1.25, 2.5]), (Decimal::Comma, [1250.0, 2500.0])] {
        let options = ReadOptions { decimal: Some(mark), ..Default::default() };
        assert_eq!(with_options(numbers, options).rows.concat(), values);
    }
    assert_refused(table("1,2\n3,4\n"), &["--no-header"]);
    assert_refused(table("x, mm;y\n1,5;a\n2,5;b\n"), &["--delimiter"]);
}

#[test]
fn the_training_file_settles_a_later_one_unless_that_contradicts_it() {
    let (ctx, mut options) = (Context::default(), FitOptions::target("y"));
    options.columns.raw = true;
    let data = Data::parse("u;v;w;y\n1,5;1;1;0,5\n2.000;2;3;7\n").unwrap();
    let model = Pipeline::fit(data, &options, &ctx).unwrap().pipeline;
    let predict = |text| model.predict(&Data::parse(text)?, Wanted::default(), &ctx);
    assert_eq!(predict("u;v;w\n2.000;2;3").unwrap(), predict("u,v,w\n2000,2,3").unwrap());
    assert_eq!(predict("u;v;w\n2.000;2.5;3").unwrap(), predict("u,v,w\n2,2.5,3").unwrap());
    assert_refused(predict("u;v;w\n2.000;2.5;3,5"), &["ambiguous"]);
}

#[test]
fn broken_rows_are_located() {
    assert_refused(table(edited(&[("12750", "12,750")])), &["line 4", "6 cells", "5 columns"]);
    assert_refused(table(edited(&[("12750", "\"12750")])), &["line 4", "never closes"]);
    assert_refused(table(""), &["empty"]);
    assert_refused(table(b"\x89PNG\0\0\0"), &["not text"]);
    assert_refused(table(b"BZh91AY&SY"), &["bzcat"]);
}
