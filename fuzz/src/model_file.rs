//! Changes to a model file that leave its offsets and checksum right, so that they reach the code
//! that rebuilds the model.

use std::collections::HashMap;

use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

const WHOLE: [u64; 10] = [0, 1, 2, 3, 65_535, 1 << 27, 0xffff_ffff, 1 << 40, 1 << 63, u64::MAX];
const FLOATS: [f64; 10] =
    [0.0, -1.0, 5e-324, 1e-200, 1e30, 1e200, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];

/// `file` with one value or array changed, unless it is too damaged to take apart.
/// `edit` is the fuzzer's own mutation of bytes.
pub fn mutate(file: &[u8], seed: u32, edit: impl Fn(&mut Vec<u8>)) -> Option<Vec<u8>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed.into());
    let (_, header) = SafeTensors::read_metadata(file).ok()?;
    let mut json = serde_json::from_str(header.metadata().as_ref()?.get("mercer")?).ok()?;
    let tensors = SafeTensors::deserialize(file).ok()?;
    let mut arrays: Vec<_> =
        tensors.iter().map(|(name, view)| (name, view.dtype(), view.data().to_vec())).collect();
    arrays.sort_by_key(|array| array.0);
    if rng.random_ratio(1, 3) {
        let (_, dtype, bytes) = arrays.choose_mut(rng)?;
        change_array(bytes, *dtype, rng, edit);
    } else {
        change_json(&mut json, rng, edit)?;
    }
    let views = arrays.iter().filter_map(|(name, dtype, bytes)| {
        let length = 8 * bytes.len() / dtype.bitsize();
        Some((name, TensorView::new(*dtype, vec![length], bytes).ok()?))
    });
    safetensors::serialize(views, Some(HashMap::from([("mercer".into(), json.to_string())]))).ok()
}

/// Makes the checksum right.
pub fn reseal(file: &mut [u8]) {
    if let Some((body, sum)) = file.split_last_chunk_mut() {
        *sum = crc32fast::hash(body).to_le_bytes();
    }
}

fn change_array(
    bytes: &mut Vec<u8>,
    dtype: Dtype,
    rng: &mut ChaCha8Rng,
    edit: impl Fn(&mut Vec<u8>),
) {
    let width = dtype.bitsize().div_ceil(8);
    let at = width * rng.random_range(0..=bytes.len() / width);
    let extreme = match dtype {
        Dtype::F64 => FLOATS.choose(rng).unwrap().to_le_bytes(),
        _ => WHOLE.choose(rng).unwrap().to_le_bytes(),
    };
    let mut overwrite = |count| {
        let pattern = extreme.iter().take(width).cycle();
        bytes[at..].iter_mut().zip(pattern).take(count).for_each(|(old, new)| *old = *new);
    };
    match rng.random_range(0..7) {
        0 | 1 => overwrite(width),
        2 => overwrite(usize::MAX),
        3 => bytes.truncate(at),
        4 => bytes.clear(),
        5 => bytes.extend_from_within(at..),
        _ => edit(bytes),
    }
    bytes.truncate(bytes.len() / width * width);
}

fn change_json(root: &mut Value, rng: &mut ChaCha8Rng, edit: impl Fn(&mut Vec<u8>)) -> Option<()> {
    let mut all = Vec::new();
    pointers(root, String::new(), &mut all);
    let other = root.pointer(all.choose(rng)?)?.clone();
    let value = root.pointer_mut(all.choose(rng)?)?;
    match (rng.random_range(0..10), &mut *value) {
        (0, _) => *value = Value::Null,
        (1, _) => *value = other,
        (_, Value::Bool(flag)) => *flag ^= true,
        (2..6, Value::Array(items)) => items.truncate(rng.random_range(0..=items.len())),
        (_, Value::Array(items)) => items.push(items.choose(rng).cloned().unwrap_or(other)),
        (_, Value::String(text)) => {
            let mut bytes = text.clone().into_bytes();
            edit(&mut bytes);
            *text = String::from_utf8_lossy(&bytes).into();
        }
        (_, Value::Number(number)) if number.is_f64() => {
            let float = FLOATS.choose(rng)?;
            *value = if float.is_finite() { json!(float) } else { json!(float.to_string()) };
        }
        (2..6, _) => *value = json!(rng.random_range(-1..20)),
        _ => *value = json!(WHOLE.choose(rng)?),
    }
    Some(())
}

/// The JSON pointer of each value, short of the names of arrays.
fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    for (key, field) in value.as_object().into_iter().flatten().filter(|it| it.0 != "$tensor") {
        pointers(field, format!("{path}/{key}"), all);
    }
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{path}/{position}"), all);
    }
    all.push(path);
}
