//! `mercer convert`, and agreement with LIBSVM on what `../libsvm/record.sh` recorded.

use crate::harness::{Folder, assert_near};

/// Each type of SVM: its data, our settings for the problem that LIBSVM solved, and the column of
/// its decision values.
pub const TYPES: [(&str, &str, &str, &str); 5] = [
    ("svc", "two.svm", "--kernel 'rbf(gamma=0.5)' -C 4", "score"),
    ("nu-svc", "two.svm", "--kernel 'poly(degree=2, gamma=0.5)' --nu 0.4", "score"),
    ("one-class", "two.svm", "--kernel 'rbf(gamma=0.25)' --nu 0.3", "score"),
    ("svr", "values.svm", "--kernel 'rbf(gamma=1)' -C 8 --epsilon 0.2", "prediction"),
    ("nu-svr", "values.svm", "--kernel linear -C 2 --nu 0.6", "prediction"),
];

pub fn recorded() -> Folder {
    Folder::copy_of("tests/libsvm")
}

/// The numbers in a file that `svm-predict` wrote.
pub fn numbers_in(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

/// Requires that `model` gives the probabilities and labels that `svm-predict -b 1` wrote.
#[track_caller]
pub fn assert_probabilities(folder: &Folder, model: &str, theirs: &str) {
    let (header, rows) = theirs.split_once('\n').unwrap();
    let column = |at| Vec::from_iter(rows.lines().map(|row| numbers_in(row)[at]));
    let ours = folder.ok(&format!("predict {model} test.svm --proba"));
    assert_eq!(ours.numbers("prediction"), column(0));
    // LIBSVM writes six digits. With more than two classes it also stops coupling the pairs early.
    let within = if header.split(' ').count() == 3 { 1e-6 } else { 0.005 };
    for (at, label) in header.split(' ').enumerate().skip(1) {
        assert_near(&ours.numbers(&format!("p_{label}")), &column(at), within);
    }
}

pub fn our_values(folder: &Folder, model: &str, column: &str) -> Vec<f64> {
    let scores = if column == "score" { "--scores" } else { "" };
    folder.ok(&format!("predict {model} test.svm {scores}")).numbers(column)
}

/// LIBSVM's are positive for the label that it met first, and ours for the larger.
fn recorded_values(folder: &Folder, kind: &str) -> Vec<f64> {
    let sign = if folder.read(&format!("{kind}.model")).contains("label 0 1") { -1.0 } else { 1.0 };
    numbers_in(&folder.read(&format!("{kind}.values"))).iter().map(|value| sign * value).collect()
}

/// Makes the models `first` and `second` from one of LIBSVM's.
fn in_and_out_and_in(folder: &Folder, name: &str) {
    folder.ok(&format!("convert {name}.model first --to mercer"));
    folder.ok("convert first out.model --to libsvm");
    folder.ok("convert out.model second --to mercer");
}

#[test]
fn all_five_types_find_the_function_that_libsvm_does() {
    let folder = recorded();
    for (kind, data, settings, column) in TYPES {
        folder.ok(&format!("fit {data} --model {kind} {settings} --raw --tol 1e-9 -o m"));
        // LIBSVM trains on kernel values in single precision.
        assert_near(&our_values(&folder, "m", column), &recorded_values(&folder, kind), 1e-5);
    }
}

#[test]
fn all_five_types_keep_their_values_in_and_out_and_in_again() {
    let folder = recorded();
    for (kind, _, _, column) in TYPES {
        in_and_out_and_in(&folder, kind);
        for model in ["first", "second"] {
            assert_eq!(folder.ok(&format!("inspect {model} --json")).json()["model"], kind);
            assert_near(
                &our_values(&folder, model, column),
                &recorded_values(&folder, kind),
                1e-12,
            );
        }
        assert!(!folder.path("out.model.range").exists());
    }
}

#[test]
fn classes_in_any_order_keep_their_probabilities() {
    let folder = recorded();
    for name in ["two", "three"] {
        in_and_out_and_in(&folder, name);
        for model in ["first", "second"] {
            assert_probabilities(&folder, model, &folder.read(&format!("{name}.probabilities")));
        }
    }
}

#[test]
fn scaling_travels_as_a_range_file() {
    let folder = recorded();
    for (kind, data, settings, column) in TYPES {
        folder.ok(&format!("fit {data} --model {kind} {settings} --no-tune --scale standard -o m"));
        folder.ok("convert m out.model --to libsvm").says("svm-scale -r out.model.range");
        folder.ok("convert out.model back --to mercer --range out.model.range");
        assert_near(&our_values(&folder, "back", column), &our_values(&folder, "m", column), 1e-10);
    }
}

#[test]
fn what_the_format_cannot_express_is_refused_with_the_reason() {
    let folder = Folder::with_penguins();
    let numbers = "--drop island --drop sex";
    for (options, reason) in [
        (format!("--target species {numbers}"), "\"Adelie\""),
        ("--target year".into(), "categories"),
        (format!("--target year --drop species {numbers} --kernel 'laplacian(1)'"), "laplacian"),
        (format!("--target year --drop species {numbers} --kernel 'rbf(1) + linear'"), "alone"),
        (format!("--target year --drop species {numbers} --log-target"), "--log-target"),
    ] {
        folder.ok(&format!("fit penguins.csv {options} --no-tune -o m"));
        folder.run("convert m out --to libsvm").fails(1, &["cannot express", reason]);
        assert!(!folder.path("out").exists() && !folder.path("out.range").exists());
    }
}

#[test]
fn a_broken_libsvm_model_is_refused_at_its_line() {
    let folder = recorded();
    let model = folder.read("svc.model");
    let without_last_line = &model[..=model.trim_end().rfind('\n').unwrap()];
    for (text, phrases) in [
        (model.replace("gamma 0.5", "gamma nan"), ["line 3", "finite"]),
        (model.replace("rbf", "precomputed"), ["line 2", "precomputed"]),
        (model.replace("nr_class", "classes"), ["line 4", "\"classes\""]),
        (without_last_line.into(), ["line 5", "total_sv"]),
        (model[..model.len() - 3].into(), ["broken", "cut short"]),
    ] {
        folder.write("broken", text);
        folder.run("convert broken out --to mercer").fails(1, &phrases);
        assert!(!folder.path("out").exists());
    }
}
