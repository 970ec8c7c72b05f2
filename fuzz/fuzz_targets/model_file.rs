//! Our model file, with a right checksum.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use mercer::io::Pipeline;
use mercer_fuzz::{accepted, model_file, use_model};

fuzz_target!(|bytes: &[u8]| {
    accepted(Pipeline::from_bytes(bytes)).inspect(use_model);
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut file = buffer[..size].to_vec();
    // Now and then the container itself is damaged.
    match model_file::mutate(&file, seed, edit).filter(|_| !seed.is_multiple_of(8)) {
        Some(changed) => file = changed,
        None => edit(&mut file),
    }
    file.truncate(most);
    model_file::reseal(&mut file);
    buffer[..file.len()].copy_from_slice(&file);
    file.len()
});

fn edit(bytes: &mut Vec<u8>) {
    let (size, most) = (bytes.len(), bytes.len() + 32);
    bytes.resize(most, 0);
    let size = fuzzer_mutate(bytes, size, most);
    bytes.truncate(size);
}
