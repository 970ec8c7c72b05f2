//! The figures of `evaluate`, against sums worked out in full.

use mercer_core::Context;
use mercer_io::{ReadOptions, libsvm};
use serde_json::{Value, json};

use crate::reading::open;

/// The facts of the linear model with this header, whose function is its one feature.
fn evaluate(header: &str, rows: &str) -> Value {
    let text = format!("kernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\n{header}\nSV\n1 1:1\n");
    let (model, _) = libsvm::import(("model", &text), None).unwrap();
    let reader = open(rows, &ReadOptions::default()).unwrap();
    model.evaluate(reader, &Context::default()).unwrap().facts().into_iter().collect()
}

#[track_caller]
fn assert_facts(facts: &Value, expected: &[(&str, f64)]) {
    for (key, value) in expected {
        assert!((facts[key].as_f64().unwrap() - value).abs() < 1e-12, "{key} in {facts}");
    }
}

#[test]
fn of_labels() {
    let rows = "1 1:3\n1 1:1\n1 1:-1\n0 1:1\n0 1:-2\n";
    let facts = evaluate("svm_type c_svc\nlabel 1 0\nnr_sv 1 0", rows);
    assert_eq!(facts["confusion"], json!({ "labels": ["0", "1"], "counts": [[1, 1], [1, 2]] }));
    let recall = (1.0 / 2.0 + 2.0 / 3.0) / 2.0;
    assert_facts(
        &facts,
        &[("accuracy", 0.6), ("balanced_accuracy", recall), ("roc_auc", 4.5 / 6.0)],
    );
    assert_facts(&facts["per_class"][1], &[("precision", 2.0 / 3.0), ("f1", 2.0 / 3.0)]);
}

#[test]
fn of_values() {
    let facts = evaluate("svm_type epsilon_svr", "0 1:3\n10 1:6\n");
    assert_facts(&facts, &[("rmse", 12.5f64.sqrt()), ("mae", 3.5), ("r2", 0.5)]);
}
