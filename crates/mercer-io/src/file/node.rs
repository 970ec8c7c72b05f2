//! The content of a model file, as a tree.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::damaged;
use crate::Result;

/// The key of the JSON object that stands for a tensor.
const TENSOR: &str = "$tensor";

/// Longer JSON goes in a tensor of its text, since safetensors stops at a header of 100 MB.
const INLINE_BYTES: usize = 64 << 10;

/// Something that a model file can hold.
///
/// Files outlive code, so never rename a field or change its meaning. A field that older files lack
/// reads as `None`.
pub trait Stored {
    /// The value as a tree.
    fn store(&self) -> Node;

    /// The value again. It must check what it reads, by going through a validating constructor.
    fn restore(node: &Node) -> Result<Self>
    where
        Self: Sized;
}

/// A record of named parts, a list, an array of numbers or a plain value.
#[derive(Clone, Debug)]
pub struct Node(Content);

#[derive(Clone, Debug)]
enum Content {
    Plain(Value),
    Array(Array),
    List(Vec<Node>),
    Record(BTreeMap<String, Node>),
}

#[derive(Clone, Debug)]
pub(super) struct Array {
    dtype: Dtype,
    bytes: Vec<u8>,
}

static ABSENT: Node = Node(Content::Plain(Value::Null));

impl Node {
    /// A record with no fields yet.
    pub fn record() -> Self {
        Self(Content::Record(BTreeMap::new()))
    }

    /// A list of values.
    pub fn list<'a, T: Stored + 'a>(items: impl IntoIterator<Item = &'a T>) -> Self {
        Self(Content::List(items.into_iter().map(T::store).collect()))
    }

    /// A value of one of this crate's own serialisable types. JSON has no infinity.
    pub fn json(value: &(impl Serialize + ?Sized)) -> Self {
        // Only maps with keys that are not text fail, and a null in their place fails to load.
        Self(match serde_json::to_vec(value).unwrap_or_default() {
            bytes if bytes.len() > INLINE_BYTES => {
                Content::Array(Array { dtype: Dtype::I8, bytes })
            }
            _ => Content::Plain(serde_json::to_value(value).unwrap_or_default()),
        })
    }

    /// This record with one more field.
    #[must_use]
    pub fn with(self, key: &str, value: &(impl Stored + ?Sized)) -> Self {
        self.with_node(key, value.store())
    }

    /// This record with one more field, if there is a value for it.
    #[must_use]
    pub fn with_some(self, key: &str, value: Option<&(impl Stored + ?Sized)>) -> Self {
        value.into_iter().fold(self, |record, value| record.with(key, value))
    }

    /// This record with one more field, which is a tree already.
    #[must_use]
    pub fn with_node(mut self, key: &str, node: Self) -> Self {
        if let Content::Record(fields) = &mut self.0 {
            fields.insert(key.into(), node);
        }
        self
    }

    /// The value of a field.
    pub fn get<T: Stored>(&self, key: &str) -> Result<T> {
        let field = self.field(key);
        T::restore(field).map_err(|error| match field.is_absent() {
            true => damaged(format!("it has no {key:?}")),
            false => error,
        })
    }

    /// Whether there is such a field.
    pub fn has(&self, key: &str) -> bool {
        !self.field(key).is_absent()
    }

    /// The tree of a field.
    pub fn field(&self, key: &str) -> &Self {
        match &self.0 {
            Content::Record(fields) => fields.get(key).unwrap_or(&ABSENT),
            _ => &ABSENT,
        }
    }

    /// The values of a [`list`](Self::list).
    pub fn items<T: Stored>(&self) -> Result<Vec<T>> {
        match &self.0 {
            Content::List(items) => items.iter().map(T::restore).collect(),
            _ => Err(damaged("a list is missing")),
        }
    }

    /// The value that [`json`](Self::json) was given.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        match &self.0 {
            Content::Array(Array { dtype: Dtype::I8, bytes }) => serde_json::from_slice(bytes),
            _ => serde_json::from_value(self.clone().into_json("", &mut Vec::new())),
        }
        .map_err(damaged)
    }

    fn is_absent(&self) -> bool {
        matches!(self.0, Content::Plain(Value::Null))
    }

    /// The tree as JSON, with each array moved to `arrays` under its dotted path.
    pub(super) fn into_json(self, path: &str, arrays: &mut Vec<(String, Array)>) -> Value {
        let mut child = |key: &str, node: Self| node.into_json(&format!("{path}.{key}"), arrays);
        match self.0 {
            Content::Plain(value) => value,
            Content::List(items) => {
                items.into_iter().zip(0..).map(|(node, at)| child(&at.to_string(), node)).collect()
            }
            Content::Record(fields) => {
                fields.into_iter().map(|(key, node)| (key.clone(), child(&key, node))).collect()
            }
            Content::Array(array) => {
                arrays.push((path.into(), array));
                json!({ TENSOR: path })
            }
        }
    }

    pub(super) fn from_json(
        json: Value,
        tensors: &mut HashMap<&str, TensorView<'_>>,
    ) -> Result<Self> {
        if let Some(name) = json[TENSOR].as_str() {
            let tensor =
                tensors.remove(name).ok_or_else(|| damaged(format!("it has no {name:?}")))?;
            return Ok(Self(Content::Array(Array {
                dtype: tensor.dtype(),
                bytes: tensor.data().into(),
            })));
        }
        let mut child = |json| Self::from_json(json, tensors);
        Ok(Self(match json {
            Value::Array(items) => {
                Content::List(items.into_iter().map(child).collect::<Result<_>>()?)
            }
            Value::Object(fields) => {
                let fields = fields.into_iter().map(|(key, json)| Ok((key, child(json)?)));
                Content::Record(fields.collect::<Result<_>>()?)
            }
            plain => Content::Plain(plain),
        }))
    }

    fn array<const N: usize>(dtype: Dtype, items: impl Iterator<Item = [u8; N]>) -> Self {
        Self(Content::Array(Array { dtype, bytes: items.collect::<Vec<_>>().into_flattened() }))
    }

    fn elements<const N: usize, T>(
        &self,
        dtype: Dtype,
        read: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>> {
        match &self.0 {
            Content::Array(array) if array.dtype == dtype => {
                Ok(array.bytes.as_chunks().0.iter().map(|&bytes| read(bytes)).collect())
            }
            _ => Err(damaged(format!("an array of {dtype} is missing"))),
        }
    }
}

impl Array {
    pub(super) fn view(&self) -> Result<TensorView<'_>, SafeTensorError> {
        let length = 8 * self.bytes.len() / self.dtype.bitsize();
        TensorView::new(self.dtype, vec![length], &self.bytes)
    }
}

macro_rules! stored_as_json {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn store(&self) -> Node {
                Node::json(self)
            }

            fn restore(node: &Node) -> Result<Self> {
                node.parse()
            }
        }
    )*};
}

stored_as_json!(bool, u64, i64, usize, String, Vec<String>);

macro_rules! stored_as_array {
    ($($type:ty as $wire:ty, $dtype:ident);*) => {$(
        impl Stored for [$type] {
            fn store(&self) -> Node {
                Node::array(Dtype::$dtype, self.iter().map(|&item| (item as $wire).to_le_bytes()))
            }
        }

        impl Stored for Vec<$type> {
            fn store(&self) -> Node {
                self.as_slice().store()
            }

            fn restore(node: &Node) -> Result<Self> {
                node.elements(Dtype::$dtype, |bytes| <$wire>::from_le_bytes(bytes) as $type)
            }
        }
    )*};
}

stored_as_array!(f64 as f64, F64; u32 as u32, U32; usize as u64, U64);

impl Stored for str {
    fn store(&self) -> Node {
        Node::json(self)
    }
}

/// A number, or the text `inf`, `-inf` or `NaN`.
impl Stored for f64 {
    fn store(&self) -> Node {
        if self.is_finite() { Node::json(self) } else { Node::json(&self.to_string()) }
    }

    fn restore(node: &Node) -> Result<Self> {
        match &node.0 {
            Content::Plain(Value::String(text)) => text.parse().map_err(damaged),
            _ => node.parse(),
        }
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self) -> Node {
        self.as_ref().map_or_else(|| ABSENT.clone(), T::store)
    }

    fn restore(node: &Node) -> Result<Self> {
        (!node.is_absent()).then(|| T::restore(node)).transpose()
    }
}
