//! Reading documents, and one map of options into several structs, each of which takes its own keys.

use std::io::Read;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{self, DeserializeOwned, Visitor};
use serde_json::json;

use crate::config::{Entry, Node, NodeKind, Scalar};
use crate::error::{Context, Error, Result};
use crate::text::normalize::composed;

/// The keys of a struct, aliases included.
pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Asker<'a>(&'a mut &'static [&'static str]);

    impl<'de> de::Deserializer<'de> for Asker<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("only the keys are wanted"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            keys: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &[&str] = &[];
    let _ = T::deserialize(Asker(&mut keys));
    keys
}

/// The JSON Schema of a map with these keys, each group under one description. It refuses no value.
pub fn keys_schema(groups: &[(&str, &[&str])]) -> serde_json::Value {
    let mut descriptions: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (description, keys) in groups {
        keys.iter().for_each(|key| descriptions.entry(key).or_default().push(description));
    }
    let described = |(key, parts): (&str, Vec<&str>)| (key.to_owned(), json!({"description": parts.join(" ")}));
    json!({"properties": descriptions.into_iter().map(described).collect::<serde_json::Map<_, _>>()})
}

/// Reads `T` from a map that also has the keys of other structs.
pub fn read_among<T: DeserializeOwned>(node: &Node, others: &[&[&str]]) -> Result<T> {
    node.read_beside(&others.concat())
}

/// Reads `T` from its own keys, whatever else the map has.
pub fn read_part<T: DeserializeOwned>(node: &Node) -> Result<T> {
    node.filtered(|key| keys_of::<T>().contains(&key)).read()
}

/// A file of JSON or YAML.
pub fn read_document(file: impl Read, name: &str) -> Result<Node> {
    /// Well past what the parser accepts, so that it is the one to refuse.
    const MOST_READ: u64 = 64 << 20;
    let mut text = String::new();
    file.take(MOST_READ).read_to_string(&mut text).context(name)?;
    Node::parse(name, &text)
}

/// A document with its accents spelt as in the cells that were read, but for the values of the keys in `except`.
pub fn with_composed_accents(node: &Node, except: &[&str]) -> Node {
    let entry = |(key, entry): (&String, &Entry)| {
        let spared = except.contains(&key.as_str());
        let value = if spared { entry.value.clone() } else { with_composed_accents(&entry.value, except) };
        (composed(key).into_owned(), Entry { key_span: entry.key_span.clone(), value })
    };
    let kind = match &node.kind {
        NodeKind::Empty => NodeKind::Empty,
        NodeKind::Scalar(scalar) => NodeKind::Scalar(Scalar { text: composed(&scalar.text).into(), ..scalar.clone() }),
        NodeKind::List(items) => NodeKind::List(items.iter().map(|item| with_composed_accents(item, except)).collect()),
        NodeKind::Map(entries) => NodeKind::Map(Arc::new(entries.iter().map(entry).collect())),
    };
    Node { kind, span: node.span.clone() }
}

/// An error about one option of a map, which points at it.
pub fn refuse(node: &Node, key: &str, problem: impl std::fmt::Display) -> Error {
    Error::new(format!("`{key}` {problem}")).at(node.get(key).map_or(&node.span, |value| &value.span))
}
