//! LIBSVM's model file, followed by a range file if a line says `x` or `y`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use mercer::io::{Pipeline, libsvm};
use mercer_fuzz::{accepted, use_model};

fuzz_target!(|text: &str| {
    let start = text.find("\ny\n").or(text.find("\nx\n")).map_or(text.len(), |end| end + 1);
    let (model, range) = text.split_at(start);
    let range = (!range.is_empty()).then_some(("range", range));
    let Some((model, _)) = accepted(libsvm::import(("model", model), range)) else { return };
    use_model(&model);
    Pipeline::from_bytes(&model.to_bytes().unwrap()).expect("what is imported can be saved");
});
