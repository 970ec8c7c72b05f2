//! A kernel formula: read, printed, read again and evaluated.

#![no_main]

use libfuzzer_sys::fuzz_target;
use mercer::Samples;
use mercer::check::refuse_indefinite;
use mercer::formula::{Formula, Template};
use mercer::gram;
use mercer::kernels::{AnyKernel, Kernel};
use mercer_fuzz::{accepted, context};

const POINTS: [f64; 6] = [0.5, 0.0, 2.0, 1.25, 3.0, 0.1];

fuzz_target!(|text: &str| {
    let Some(template) = accepted(Template::parse(text)) else { return };
    let widths = vec![0.5; template.open_widths().len()];
    let Some(formula) = accepted(template.bind(&widths)) else { return };

    let printed = formula.to_string();
    let again = Formula::parse(&printed).expect("a formula prints as one");
    assert_eq!(again.to_string(), printed);
    assert!(again.tape() == formula.tape(), "{printed} reads back as another kernel");

    let value = accepted(formula.eval(&POINTS[..3], &POINTS[3..])).filter(|it| it.is_finite());
    let nameless = AnyKernel::from_parts(formula.tape(), formula.properties(), None);
    if let (Some(spelt), Some(value)) = (accepted(Formula::of(&nameless)), value) {
        assert_eq!(spelt.eval(&POINTS[..3], &POINTS[3..]).unwrap(), value, "as {spelt}");
    }

    let points = Samples::row_major(2, 3, &POINTS[..]).unwrap();
    if let Some(matrix) = accepted(gram::matrix(&formula, &points, &points, &context())) {
        assert!(matrix.iter().all(|value| value.is_finite()));
    }
    // The check before a fit is far slower than the rest, so only some lengths get it.
    if text.len().is_multiple_of(8) {
        accepted(refuse_indefinite(&formula, &points));
    }
});
