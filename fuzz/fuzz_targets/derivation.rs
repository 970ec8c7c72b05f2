//! A derivation: read, judged and reported.

#![no_main]

use std::hint::black_box;

use libfuzzer_sys::fuzz_target;
use mercer::check::check_derivation;
use mercer_fuzz::accepted;

fuzz_target!(|text: &str| {
    black_box(accepted(check_derivation(text)).map(|report| report.to_string()));
});
