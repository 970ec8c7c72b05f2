//! `mercer convert` beside the real `svm-train`, `svm-scale` and `svm-predict`.

use crate::convert::{TYPES, assert_probabilities, numbers_in, our_values, recorded};
use crate::harness::{Folder, assert_near};

/// `svm-scale` writes six digits.
const SCALED: f64 = 1e-4;

/// Requires that `svm-predict`, given the `theirs` model and `data`, answers as `ours` does.
#[track_caller]
fn assert_same_predictions(folder: &Folder, ours: &str, theirs: &str, data: &str, within: f64) {
    folder.shell(&format!("svm-predict -q {data} {theirs} out"));
    assert_near(&our_values(folder, ours, "prediction"), &numbers_in(&folder.read("out")), within);
}

#[test]
fn svm_predict_runs_our_models() {
    let folder = recorded();
    for (kind, data, settings, _) in TYPES {
        let data = if kind.ends_with("svc") { "three.svm" } else { data };
        folder.ok(&format!("fit {data} --model {kind} {settings} --raw -o m"));
        folder.ok("convert m m.model --to libsvm");
        assert_same_predictions(&folder, "m", "m.model", "test.svm", 1e-12);

        for scaling in ["standard", "minmax", "maxabs"] {
            folder.ok(&format!(
                "fit {data} --model {kind} {settings} --no-tune --scale {scaling} -o m"
            ));
            folder.ok("convert m m.model --to libsvm");
            folder.shell("svm-scale -r m.model.range test.svm > scaled.svm");
            assert_same_predictions(&folder, "m", "m.model", "scaled.svm", SCALED);
        }
    }
}

#[test]
fn we_run_the_models_of_svm_train() {
    let folder = recorded();
    for (svm_type, data) in ["three", "three", "two", "values", "values"].iter().enumerate() {
        for kernel_type in 0..4 {
            folder.shell(&format!(
                "svm-scale -l 0 -s range {data}.svm > train.svm
                 svm-scale -r range test.svm > scaled.svm
                 svm-train -q -s {svm_type} -t {kernel_type} -c 8 -n 0.3 -r 0.5 train.svm m.model"
            ));
            folder.ok("convert m.model m --to mercer --range range");
            assert_same_predictions(&folder, "m", "m.model", "scaled.svm", SCALED);
        }
    }
}

#[test]
fn a_target_that_svm_scale_scaled_comes_back_in_its_own_units() {
    let folder = recorded();
    folder.write("line.svm", "10 1:0\n20 1:1\n30 1:2\n");
    folder.write("test.svm", "0 1:0.5\n0 1:4\n");
    folder.shell(
        "svm-scale -y -1 1 -s range line.svm > train.svm
         svm-train -q -s 3 -t 0 -c 100 -p 0 -e 1e-9 train.svm m.model",
    );
    folder.ok("convert m.model m --to mercer --range range");
    assert_near(&our_values(&folder, "m", "prediction"), &[15.0, 50.0], SCALED);
}

#[test]
fn svm_predict_gives_our_probabilities() {
    let folder = recorded();
    for data in ["two.svm", "three.svm"] {
        folder.ok(&format!("fit {data} --raw --probability -o m"));
        folder.ok("convert m m.model --to libsvm");
        folder.shell("svm-predict -q -b 1 test.svm m.model out");
        assert_probabilities(&folder, "m", &folder.read("out"));
    }
}
