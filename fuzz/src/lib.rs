//! What the fuzz targets share.

pub mod model_file;

use std::fmt::Display;
use std::hint::black_box;
use std::sync::LazyLock;

use mercer::Context;
use mercer::io::kinds::{Outputs, Predicted, Wanted};
use mercer::io::{Data, Pipeline, libsvm};

static TABLE: LazyLock<Data> = LazyLock::new(|| Data::parse(include_str!("../query.csv")).unwrap());
static SPARSE: LazyLock<Data> =
    LazyLock::new(|| Data::parse("0 1:0.9 2:1.1\n1 1:-1.4 5:0.4 9:2\n1\n").unwrap());

/// One thread, so that an input always takes the same path, and well under the fuzzer's memory limit.
pub fn context() -> Context {
    Context::default().with_threads(1).with_memory(256 << 20)
}

/// The value, or nothing once the error has been shown to say something.
pub fn accepted<T>(outcome: Result<T, impl Display>) -> Option<T> {
    outcome.map_err(|error| assert!(!error.to_string().is_empty())).ok()
}

/// Does what `inspect`, `export` and `predict` do. Each may refuse, but no answer may be NaN.
pub fn use_model(model: &Pipeline) {
    let encoder = &model.preprocessor.encoder;
    black_box((model.facts(), model.support(), encoder.treatments(), encoder.feature_names()));
    accepted(libsvm::export(model));

    let (data, plain) = (if encoder.schema().sparse { &SPARSE } else { &TABLE }, Wanted::default());
    let predict = |wanted| accepted(model.predict(data, wanted, &context()));
    let Some(outputs) = predict(plain) else { return };
    let extras = [
        Wanted { scores: true, ..plain },
        Wanted { probabilities: true, ..plain },
        Wanted { interval: Some(0.8), ..plain },
        Wanted { explain: Some(2), ..plain },
    ];
    extras.into_iter().filter_map(predict).chain([outputs]).for_each(|it| assert_sound(&it, model));
}

fn assert_sound(outputs: &Outputs, model: &Pipeline) {
    let classes = model.classes().len();
    match &outputs.predicted {
        Predicted::Classes(codes) => assert!(codes.iter().all(|&code| code < classes)),
        Predicted::Values(values) => assert_numbers(values),
        Predicted::Components(matrix) => assert_numbers(matrix),
    }
    outputs.scores.iter().for_each(|scores| assert_numbers(scores));
    outputs.interval.iter().for_each(|ends| assert_numbers(ends));
    if let Some(probabilities) = &outputs.probabilities {
        assert!(probabilities.row_iter().all(|row| (row.sum() - 1.0).abs() < 1e-6));
    }
    for sum in outputs.explanations.iter().flat_map(|all| &all.sums) {
        assert_numbers(sum.contributions.iter().map(|it| &it.amount).chain([&sum.rest]));
    }
}

#[track_caller]
fn assert_numbers<'a>(values: impl IntoIterator<Item = &'a f64>) {
    assert!(!values.into_iter().any(|value| value.is_nan()), "an answer is NaN");
}
