//! LIBSVM's data file, as far as the scaled features that a model is given.

#![no_main]

use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use mercer::io::{FitOptions, Format, Preprocessor, ReadOptions, Reader};
use mercer::models::Scaling;
use mercer_fuzz::{accepted, context};

fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that a failing input is a plain data file.
    let format = (!bytes.len().is_multiple_of(5)).then_some(Format::Libsvm);
    let scalings = [Scaling::None, Scaling::Standard, Scaling::MinMax, Scaling::MaxAbs];
    accepted(encode(bytes, format, scalings[bytes.len() % 4]));
});

fn encode(bytes: &[u8], format: Option<Format>, scaling: Scaling) -> mercer::io::Result<()> {
    let (ctx, options) = (context(), ReadOptions { format, ..Default::default() });
    let data = Reader::new("data", Cursor::new(bytes.to_vec()), &options, &ctx)?.read_all()?;
    let options = FitOptions { scale: Some(scaling), ..Default::default() };
    let (_, dataset) = options.read(data)?;
    let examples = Preprocessor::fit(&dataset, &options)?.examples(&dataset, &ctx)?;
    examples.x.require_all(f64::is_finite, "is not finite").unwrap();
    Ok(())
}
