//! What becomes of each column, in training and at prediction.

use mercer_core::Context;
use mercer_io::kinds::{Kind, Predicted, Wanted};
use mercer_io::{
    ColumnOptions, Data, FitOptions, Gaps, Pipeline, PredictOptions, ReadOptions, Target, Task,
};

use crate::reading::{assert_refused, open, read_as, table};
use crate::workbooks::workbook;

/// Forty rows below `header`.
fn rows(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..40).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

fn survey() -> Data {
    let row = |at: usize| {
        let (size, colour) = (at * 7 % 23, ["Red", "blue", "red"][at % 3]);
        let remark = format!("seen near the stone number {at} at dusk");
        format!("{at},N{at},{size},{colour},2024-01-{:02},7,{remark},,{}", 1 + at % 28, at % 2)
    };
    Data::parse(rows("id,tag,size,colour,day,batch,remark,blank,y", row)).unwrap()
}

fn treatments(data: Data, columns: ColumnOptions) -> Vec<String> {
    let columns = ColumnOptions { target: Some("y".into()), ..columns };
    let (_, all, _) = read_as(data, &FitOptions { columns, ..Default::default() }).unwrap();
    all.iter().map(|it| format!("{}: {} {}", it.name, it.kind, it.remark).trim().into()).collect()
}

/// A model with the default column handling and untuned settings.
fn train(text: &str, options: &FitOptions) -> Pipeline {
    let (kind, dataset) = options.read(Data::parse(text).unwrap()).unwrap();
    Pipeline::train(kind, &dataset, options, &Context::default()).unwrap()
}

#[test]
fn each_kind_of_column_is_recognised() {
    let expected = [
        "id: dropped an identifier",
        "tag: dropped an identifier",
        "size: number",
        "colour: category 2 values",
        "day: date",
        "batch: dropped it is constant",
        "remark: dropped free text",
        "blank: dropped it is empty",
    ];
    assert_eq!(treatments(survey(), ColumnOptions::default()), expected);
}

#[test]
fn each_choice_can_be_overridden() {
    let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let columns = ColumnOptions {
        number: names(&["ID"]),
        category: names(&["tag", "size"]),
        drop: names(&["colour"]),
        ..Default::default()
    };
    let expected = [
        "id: number",
        "tag: category 40 values",
        "size: category 23 values",
        "colour: dropped as asked",
    ];
    assert_eq!(treatments(survey(), columns)[..4], expected);

    let data = Data::parse("x,land,y\n1,NA,a\n-999.0,ZA,b\n3,NA,a").unwrap();
    let gaps = Gaps { missing: names(&["-999"]), not_missing: names(&["NA"]) };
    let expected = ["x: number 1 gap filled with the mean", "land: category 2 values"];
    assert_eq!(treatments(data, ColumnOptions { gaps, ..Default::default() }), expected);
}

#[test]
fn a_stray_word_or_another_unit_among_numbers_is_an_error_at_its_line() {
    let stray = rows("x,y", |at| if at == 30 { "about 5,a".into() } else { format!("{at},b") });
    assert_refused(table(stray), &["line 32, column \"x\"", "\"about 5\" is not a number"]);

    let units = rows("x,y", |at| format!("{at}.5 {},{}", ["kg", "g", "lb"][at % 3], at % 2));
    assert_refused(table(units), &["line 3", "\"1.5 g\" is not in the column's unit, \"kg\""]);
}

#[test]
fn merged_categories_and_skipped_rows_are_reported_and_labels_keep_their_case() {
    let data = Data::parse("sex,y\nMale,a\nmale,A\nmale,a\nfemale,\nfemale,NA\nfemale,A").unwrap();
    let (seen, _, notes) = read_as(data, &FitOptions::target("y")).unwrap();
    assert_eq!(seen.rows, [[0.0, 1.0], [0.0, 1.0], [0.0, 1.0], [1.0, 0.0]]);
    let Target::Labels(labels) = seen.target else { panic!("{:?}", seen.target) };
    assert_eq!(
        (&*labels.classes, &*labels.codes),
        (&["A".into(), "a".into()][..], &[1, 0, 1, 0][..])
    );
    for phrase in ["took \"male\", \"Male\" as one value", "skipped 2 rows", "look alike"] {
        assert!(notes.iter().any(|note| note.contains(phrase)), "{phrase}: {notes:?}");
    }
}

#[test]
fn the_task_follows_from_the_target() {
    let task = |target: fn(usize) -> String| {
        let data = Data::parse(rows("x,y", |at| format!("{at},{}", target(at)))).unwrap();
        FitOptions::target("y").read(data).unwrap().1.schema().task
    };
    assert_eq!(task(|at| ["yes", "no"][at % 2].into()), Task::Classify);
    assert_eq!(task(|at| (at % 20).to_string()), Task::Classify);
    assert_eq!(task(|at| (at % 21).to_string()), Task::Regress);
    assert_eq!(task(|at| format!("{}.5", at % 2)), Task::Regress);
}

#[test]
fn numbers_that_name_rows_or_places_are_not_measurements() {
    let of = |header, row: fn(usize) -> String| {
        treatments(Data::parse(rows(header, row)).unwrap(), ColumnOptions::default())
    };
    let row = |at: usize| {
        let (owner, place) = (at * 7919, ["02134", "10001", "94110"][at % 3]);
        format!("{},{at},{owner},{owner},{place},{place},{owner},{}", at + 1, at / 20)
    };
    let expected = [
        "X: dropped an identifier",
        "obs: dropped an identifier",
        "customerid: dropped an identifier",
        "id_client: dropped an identifier",
        "ZIP: category 3 values",
        "home postal code: category 3 values",
        "paid: number",
    ];
    assert_eq!(of("X,obs,customerid,id_client,ZIP,home postal code,paid,y", row), expected);
    // A regression may well be on time.
    assert_eq!(of("t,u,y", |at| format!("{at},{},{at}.5", at % 7)), ["t: number", "u: number"]);
}

#[test]
fn yes_and_no_have_many_spellings() {
    let spellings = ["Y", "N", "yes", "no", "TRUE", "false", "1", "0"];
    let row = |at: usize| format!("{},{},{}", spellings[at % 8], ["T", "F", "N"][at % 3], at % 2);
    let text = rows("smokes,grade,y", row);
    let found = treatments(Data::parse(&*text).unwrap(), ColumnOptions::default());
    assert_eq!(found, ["smokes: yes or no 2 values", "grade: category 3 values"]);

    let model = train("smokes,y\nYes,ill\nNo,well\nYes,ill\nNo,well", &FitOptions::target("y"));
    let predict = |text| {
        let wanted = Wanted { scores: true, ..Wanted::default() };
        model.predict(&Data::parse(text).unwrap(), wanted, &Context::default()).unwrap().scores
    };
    assert_eq!(predict("smokes\n1\nFALSE"), predict("smokes\nYes\nNo"));
}

#[test]
fn labels_that_are_numbers_have_the_gaps_of_numbers() {
    let classes = |labels: &[&str], model| {
        let text = rows("x,y", |at| format!("{at},{}", labels[at % labels.len()]));
        let options = FitOptions { model, ..FitOptions::target("y") };
        train(&text, &options).classes().to_vec()
    };
    for model in [None, Kind::named("svc").ok()] {
        let labels = ["1", "01", "1.0", "10", "2", "-", "null", "."];
        assert_eq!(classes(&labels, model), ["1", "2", "10"]);
        assert_eq!(classes(&["1", "-"], model), ["-", "1"]);
        assert_eq!(classes(&["Mild", "None"], model), ["Mild", "None"]);
    }
}

#[test]
fn a_target_that_cannot_be_learnt_honestly_is_refused() {
    let twice = rows("x,y,y", |at| format!("{},{},{}", at % 7, at % 2, at % 2));
    assert_refused(table(&*twice), &["two columns are named \"y\"", "--drop \"y (2)\""]);
    let columns = ColumnOptions { drop: vec!["y (2)".into()], ..Default::default() };
    assert_eq!(treatments(Data::parse(twice).unwrap(), columns)[1], "y (2): dropped as asked");

    let prices = rows("x,y", |at| format!("{at},{}{at}.5", ["$", "€"][at % 2]));
    assert_refused(table(prices), &["line 3", "not in the column's unit"]);
    assert_refused(table(rows("x,y", |at| format!("{at},name {at}"))), &["no two rows"]);

    let with = |model, text: String| {
        FitOptions { model: Kind::named(model).ok(), ..FitOptions::target("y") }
            .read(Data::parse(text)?)
            .map(drop)
    };
    assert_refused(with("svc", rows("x,y", |at| format!("{at},{at}.5"))), &["not classes"]);
    assert_refused(with("gp", "x,y\n1,a\n2,b".into()), &["use a classifier"]);
    let unscored =
        FitOptions { model: Kind::named("pca").ok(), holdout: Some(0.2), ..Default::default() };
    assert_refused(unscored.check(), &["--holdout"]);
}

#[test]
fn a_target_is_scaled_inside_the_model_and_comes_back_in_its_units() {
    let predict = |target: fn(f64) -> f64, log_target| {
        let mut options = FitOptions { log_target, ..FitOptions::target("y") };
        options.model = Some(Kind::named("svr").unwrap());
        options.settings.tol = Some(1e-9);
        let text = rows("x,y", |at| format!("{at},{}", target((at as f64 / 6.0).sin())));
        let query = Data::parse("x\n10.5").unwrap();
        let outputs =
            train(&text, &options).predict(&query, Wanted::default(), &Context::default());
        let Predicted::Values(values) = outputs.unwrap().predicted else { panic!("no values") };
        values[0]
    };
    let plain = predict(|y| y, false);
    assert!((plain - 1.75f64.sin()).abs() < 0.15, "{plain}");
    assert!((predict(|y| 5e5 + 1e5 * y, false) - (5e5 + 1e5 * plain)).abs() < 0.1);
    assert!((predict(f64::exp, true) - plain.exp()).abs() < 1e-6);
}

#[test]
fn prediction_matches_columns_by_name_and_answers_every_row() {
    let text = "body_mass,sex,y\n1,male,small\n2,female,small\n8,male,big\n9,female,big";
    let model = train(text, &FitOptions::target("y"));
    let query = "Sex,name,Body Mass\nMALE,p,1\nother,q,9\nother,r,1.5\nfemale,s,NA\n";
    let (reader, mut output) = (open(query, &ReadOptions::default()).unwrap(), Vec::new());
    let options = PredictOptions { keep: vec!["name".into()], ..Default::default() };
    let notes =
        model.write_predictions(reader, &options, ("out", &mut output), &Context::default());
    let output = String::from_utf8(output).unwrap();
    assert!(output.starts_with("name,prediction\np,small\nq,big\nr,small\ns,"), "{output}");
    let expected = [
        "column \"sex\": 2 rows with a category unseen in training, such as \"other\"",
        "filled 1 gap with the training mean",
    ];
    assert_eq!(notes.unwrap(), expected);
}

#[test]
fn an_empty_row_among_others_is_predicted_as_its_gaps_are_and_teaches_nothing() {
    let clean = "u,v,y\n1,5,0.5\n2,3,1.5\n8,4,4.5\n";
    let predict = |model: &Pipeline, query: Vec<u8>| {
        let (reader, mut output) = (open(query, &ReadOptions::default()).unwrap(), Vec::new());
        let (options, ctx) = (PredictOptions::default(), Context::default());
        model.write_predictions(reader, &options, ("out", &mut output), &ctx).unwrap();
        String::from_utf8(output).unwrap()
    };
    let model = train(clean, &FitOptions::target("y"));
    let expected = predict(&model, "u,v\n1,5\nNA,NA\n8,4\n".into());
    assert_eq!(expected.lines().count(), 4);
    for query in [
        "u,v\n1,5\n,\n8,4\n".into(),
        ",\nu,v\n1,5\n\n\"\",\"\"\n8,4\n,\n,\n".into(),
        workbook(&[("data", "'u|'v\n1|5\n\n8|4\n|")]),
    ] {
        assert_eq!(predict(&model, query), expected);
    }
    for (model, raw) in [("svr", true), ("one-class", false)] {
        let mut options = FitOptions { model: Kind::named(model).ok(), ..FitOptions::target("y") };
        options.columns.raw = raw;
        let read = |text: &str| read_as(Data::parse(text).unwrap(), &options).unwrap();
        assert_eq!(read(&clean.replace("\n2", "\n,,\n2")), read(clean));
    }
}

#[test]
fn held_out_rows_teach_the_columns_nothing() {
    let (ctx, mut options) = (Context::default(), FitOptions::target("y"));
    options.holdout = Some(0.25);
    let text = rows("x,y", |at| format!("{},{}", at * at, at % 2));
    let fit = Pipeline::fit(Data::parse(text).unwrap(), &options, &ctx).unwrap();
    let held = &fit.pipeline.origin.as_ref().unwrap().left_out;
    assert_eq!((held.len(), held.iter().filter(|&at| at % 2 == 0).count()), (10, 5));
    let kept: usize = (0..40).filter(|at| !held.contains(at)).map(|at| at * at).sum();
    let shift = fit.pipeline.preprocessor.encoder.affine_maps().unwrap()[0].shift;
    assert!((shift - kept as f64 / 30.0).abs() < 1e-9);
}
