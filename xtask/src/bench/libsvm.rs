//! Hands a fitted model to LIBSVM, so that it predicts from the very same support vectors.

use std::fs;
use std::path::Path;

use mercer::io::kinds::{Kind, Model, Settings};
use mercer::io::{Data, FitOptions, Pipeline, Preprocessor, libsvm};

use crate::Result;

/// Writes `libsvm.model` into `folder`. `kind` is a value of `--model`, and a regressor has no classes.
pub fn write(
    folder: &Path,
    kind: &str,
    model: impl Model,
    classes: usize,
    width: usize,
) -> Result<()> {
    // A raw specimen of the data gives the preprocessor that changes nothing.
    let features = String::from_iter((1..=width).map(|index| format!(" {index}:1")));
    let specimen =
        String::from_iter((0..classes.max(2)).map(|label| format!("{label}{features}\n")));
    let mut options = FitOptions { model: Some(Kind::named(kind)?), ..FitOptions::default() };
    options.columns.raw = true;
    let (kind, dataset) = options.read(Data::parse(specimen)?)?;
    let preprocessor = Preprocessor::fit(&dataset, &options)?;
    let pipeline = Pipeline::new(kind, Settings::default(), preprocessor, Box::new(model));
    Ok(fs::write(folder.join("libsvm.model"), libsvm::export(&pipeline)?.model)?)
}
