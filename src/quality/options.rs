//! Reading one map of options into several structs, each of which takes its own keys.

use serde::de::{self, DeserializeOwned, Visitor};

use crate::config::Node;
use crate::error::{Error, Result};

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

/// Reads `T` from a map that also has the keys of other structs.
pub fn read_among<T: DeserializeOwned>(node: &Node, others: &[&[&str]]) -> Result<T> {
    node.read_beside(&others.concat())
}

/// Reads `T` from its own keys, whatever else the map has.
pub fn read_part<T: DeserializeOwned>(node: &Node) -> Result<T> {
    node.filtered(|key| keys_of::<T>().contains(&key)).read()
}

/// An error about one option of a map, which points at it.
pub fn refuse(node: &Node, key: &str, problem: impl std::fmt::Display) -> Error {
    Error::new(format!("`{key}` {problem}")).at(node.get(key).map_or(&node.span, |value| &value.span))
}
