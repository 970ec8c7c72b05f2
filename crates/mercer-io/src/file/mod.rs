//! The model file: a [safetensors](https://github.com/huggingface/safetensors) file whose one
//! metadata entry, `mercer`, is versioned JSON, and whose last four bytes are a checksum.
//!
//! A type joins it by implementing [`Stored`]. A [`Pipeline`](crate::Pipeline) saves itself;
//! [`to_bytes`] and [`from_bytes`] do the same for a model with no column handling.

mod kernel;
mod least_squares;
mod neighbours;
mod node;
mod parts;
mod risk;
mod svm;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;

pub(crate) use kernel::formula_of;
pub use node::{Node, Stored};

use crate::{Error, Result};

/// The version of the format that is written. Every earlier one is read.
pub const VERSION: u64 = 1;

/// What follows the eight bytes of the header's length.
const MAGIC: &[u8] = br#"{"__metadata__":{"mercer":"#;

/// The only tensor of `U8`, which safetensors puts after all our other types, so it ends the file.
const CHECKSUM: &str = "checksum";

/// `value` as a model file. `kind` says what it is, such as `svc`.
pub fn to_bytes(kind: &str, value: &impl Stored) -> Result<Vec<u8>> {
    let mut arrays = Vec::new();
    let content = value.store().into_json("content", &mut arrays);
    let metadata = json!({ "version": VERSION, "kind": kind, "content": content }).to_string();
    let mut tensors = vec![(CHECKSUM, TensorView::new(Dtype::U8, vec![4], &[0; 4]))];
    tensors.extend(arrays.iter().map(|(name, array)| (name.as_str(), array.view())));
    let failed = |cause| Error::ModelFile(format!("the model cannot be saved: {cause}"));
    let tensors = tensors.into_iter().map(|(name, view)| Ok((name, view.map_err(failed)?)));
    let metadata = Some(HashMap::from([("mercer".to_owned(), metadata)]));
    let mut bytes =
        safetensors::serialize(tensors.collect::<Result<Vec<_>>>()?, metadata).map_err(failed)?;
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// What [`to_bytes`] was given, provided that it is of this `kind`.
pub fn from_bytes<T: Stored>(kind: &str, bytes: &[u8]) -> Result<T> {
    if !is_model_file(bytes) {
        return Err(Error::ModelFile("this is not a mercer model file".into()));
    }
    let is_intact = |(body, sum): (&[u8], &[u8; 4])| crc32fast::hash(body).to_le_bytes() == *sum;
    if !bytes.split_last_chunk().is_some_and(is_intact) {
        return Err(damaged("its checksum is wrong, so it was cut short or changed"));
    }
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let text = header.metadata().as_ref().and_then(|entries| entries.get("mercer"));
    let mut json: serde_json::Value =
        serde_json::from_str(text.map_or("", String::as_str)).map_err(damaged)?;
    match (json["version"].as_u64(), json["kind"].as_str()) {
        (Some(version), _) if version > VERSION => Err(Error::ModelFile(format!(
            "the model file has format version {version}, and this mercer reads up to {VERSION}"
        ))),
        (Some(_), Some(found)) if found == kind => {
            let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
            let root = Node::from_json(json["content"].take(), &mut tensors.iter().collect())?;
            T::restore(&root).map_err(|error| match error {
                Error::ModelFile(_) => error,
                refusal => damaged(refusal),
            })
        }
        (Some(_), Some(found)) => {
            Err(Error::ModelFile(format!("the model file holds a {found:?}, not a {kind:?}")))
        }
        _ => Err(damaged("it has no version or kind")),
    }
}

/// Whether `bytes` start as a model file does.
pub fn is_model_file(bytes: &[u8]) -> bool {
    bytes.get(8..).is_some_and(|header| header.starts_with(MAGIC))
}

/// [`from_bytes`] on a stream, which is not read to its end if it is something else.
/// `name` stands for it in messages.
pub fn read<T: Stored>(kind: &str, name: &str, mut input: impl Read) -> Result<T> {
    let mut bytes = Vec::new();
    let failed = |cause| Error::io(name, cause);
    input.by_ref().take(64).read_to_end(&mut bytes).map_err(failed)?;
    if is_model_file(&bytes) {
        input.read_to_end(&mut bytes).map_err(failed)?;
    }
    from_bytes(kind, &bytes).map_err(|error| Error::ModelFile(format!("{name}: {error}")))
}

/// [`from_bytes`] on a file.
pub fn load<T: Stored>(kind: &str, path: impl AsRef<Path>) -> Result<T> {
    let name = path.as_ref().display().to_string();
    read(kind, &name, File::open(path).map_err(|cause| Error::io(&name, cause))?)
}

/// The error for a file whose parts do not fit together.
pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::ModelFile(format!("the model file is damaged: {cause}"))
}
