//! Reads any `Deserialize` type out of a [`Node`], so that every mistake gets its place and a hint.
//!
//! A struct refuses keys that it does not have. `#[serde(flatten)]`, `tag` and `untagged` lose all of
//! this: use [`Node::read_beside`] and [`from_node`] instead.

use std::borrow::Cow;
use std::cell::RefCell;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::parse::{NO_BREAK_SPACE, NO_BREAK_SPACE_HINT};
use super::{Node, NodeKind, Scalar, variables};
use crate::error::{Error, ErrorKind, Result};

impl Node {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.read_beside(&[])
    }

    /// Reads a struct from a map that also has `other_keys`, which someone else reads.
    pub fn read_beside<T: DeserializeOwned>(&self, other_keys: &[&str]) -> Result<T> {
        let read = T::deserialize(Reader { node: self.clone(), other_keys });
        read.map_err(|error| Error { kind: ErrorKind::Invalid, ..error.at(&self.span) })
    }

    /// The value of one key, if it is there and not null.
    pub fn read_key<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map_or(Ok(None), Node::read)
    }
}

// Serde has no channel for anything but plain data, so a node and a rich error travel beside it.
thread_local! {
    static CURRENT: RefCell<Option<Node>> = const { RefCell::new(None) };
    static FAILURE: RefCell<Option<Error>> = const { RefCell::new(None) };
}
const NODE_REQUEST: &str = "$matchbook::Node";

/// Implements `Deserialize` by looking at the node, for an option that has several shapes.
pub fn from_node<'de, D: Deserializer<'de>, T>(input: D, read: impl FnOnce(Node) -> Result<T>) -> Result<T, D::Error> {
    struct Request;
    impl<'de> Visitor<'de> for Request {
        type Value = Option<Node>;

        fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            out.write_str("configuration")
        }

        fn visit_unit<E>(self) -> Result<Option<Node>, E> {
            Ok(CURRENT.take())
        }

        /// Another deserializer, such as a request's JSON: the node has no place.
        fn visit_newtype_struct<D: Deserializer<'de>>(self, input: D) -> Result<Option<Node>, D::Error> {
            Ok(Some(Node::from(&<serde_json::Value as de::Deserialize>::deserialize(input)?)))
        }
    }
    let node = input.deserialize_newtype_struct(NODE_REQUEST, Request)?.unwrap_or_default();
    let span = node.span.clone();
    read(node).map_err(|error| {
        let message = error.message();
        FAILURE.set(Some(error.at(&span)));
        let passed_on = de::Error::custom(message);
        FAILURE.take();
        passed_on
    })
}

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Error {
        FAILURE.take().unwrap_or_else(|| Error::new(message))
    }

    fn invalid_type(found: de::Unexpected, wanted: &dyn de::Expected) -> Error {
        let wanted = wanted.to_string();
        let wanted = match wanted.as_str() {
            "a sequence" => "a list",
            "a string" => "text",
            "f32" | "f64" => "a number",
            "i8" | "i16" | "i32" | "i64" => "a whole number",
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, zero or more",
            other if other.starts_with("struct ") => "a map of options",
            other => other,
        };
        // The value is not repeated: it may have come from an environment variable.
        match found {
            de::Unexpected::Seq => Error::new(format!("expected {wanted}, not a list")),
            de::Unexpected::Map => Error::new(format!("expected {wanted}, not a map")),
            _ => Error::new(format!("expected {wanted}")),
        }
    }

    fn invalid_value(found: de::Unexpected, wanted: &dyn de::Expected) -> Error {
        Self::invalid_type(found, wanted)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Error {
        Error::unknown("choice", name, known)
    }

    fn missing_field(name: &'static str) -> Error {
        Error::new(format!("`{name}` is missing")).hint(format!("add `{name}:` here"))
    }
}

impl Scalar {
    fn resolved(&self) -> Result<Cow<'_, str>> {
        if self.from_environment {
            variables::replace(&self.text, self.given.as_deref()).map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(&self.text))
        }
    }
}

struct Reader<'a> {
    node: Node,
    other_keys: &'a [&'a str],
}

impl<'a> Reader<'a> {
    fn new(node: &Node) -> Self {
        Reader { node: node.clone(), other_keys: &[] }
    }

    fn text(&self) -> Result<Option<Cow<'_, str>>> {
        match &self.node.kind {
            NodeKind::Scalar(scalar) => scalar.resolved().map(Some).map_err(|error| error.at(&self.node.span)),
            _ => Ok(None),
        }
    }

    fn is_null(&self) -> bool {
        let from_variable = matches!(&self.node.kind, NodeKind::Scalar(scalar) if scalar.from_environment);
        self.node.is_null() || (from_variable && matches!(self.text(), Ok(Some(text)) if text == "None"))
    }

    fn placed<T>(&self, result: Result<T>) -> Result<T> {
        let has_no_break_space =
            matches!(&self.node.kind, NodeKind::Scalar(scalar) if scalar.text.contains(NO_BREAK_SPACE));
        result.map_err(|error| match has_no_break_space {
            true => error.at(&self.node.span).hint(NO_BREAK_SPACE_HINT),
            false => error.at(&self.node.span),
        })
    }

    fn pairs(&self) -> impl Iterator<Item = (Reader<'a>, Reader<'a>)> {
        self.node.entries().filter(|(key, _)| !self.other_keys.contains(&key.as_str())).map(|(key, entry)| {
            let kind = NodeKind::Scalar(Scalar {
                text: key.as_str().into(),
                plain: false,
                from_environment: false,
                given: None,
            });
            (Reader::new(&Node { kind, span: entry.key_span.clone() }), Reader::new(&entry.value))
        })
    }

    /// A number is a number wherever one is wanted, even in quotes.
    fn number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(text) = self.text()?.map(|text| text.trim().replace('_', "")) else {
            return self.deserialize_any(visitor);
        };
        self.placed(match (text.parse::<i64>(), text.parse::<f64>()) {
            (Ok(whole), _) => visitor.visit_i64(whole),
            (_, Ok(number)) if number.fract() == 0.0 && number.abs() < 1e15 => visitor.visit_i64(number as i64),
            (_, Ok(number)) if !number.is_nan() => visitor.visit_f64(number),
            _ => Err(de::Error::invalid_type(de::Unexpected::Other("text"), &visitor)),
        })
    }
}

/// What unquoted text means when nothing says which type is wanted.
fn visit_plain<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value> {
    let digits = text.trim_start_matches(['-', '+']).as_bytes();
    let numeric = matches!(digits, [b'1'..=b'9', ..] | [b'0'] | [b'0', b'.' | b'e', ..] | [b'.', b'0'..=b'9', ..]);
    match (text, text.parse::<i64>(), text.parse::<f64>()) {
        ("true" | "True" | "TRUE", ..) => visitor.visit_bool(true),
        ("false" | "False" | "FALSE", ..) => visitor.visit_bool(false),
        (_, Ok(whole), _) if numeric => visitor.visit_i64(whole),
        (_, _, Ok(number)) if numeric && number.is_finite() && text.contains(['.', 'e', 'E']) => {
            visitor.visit_f64(number)
        }
        _ => visitor.visit_str(text),
    }
}

impl<'de, 'a> IntoDeserializer<'de, Error> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.placed(match &self.node.kind {
            NodeKind::Scalar(scalar) if !self.is_null() => match self.text()?.unwrap_or_default() {
                text if scalar.plain => visit_plain(&text, visitor),
                text => visitor.visit_str(&text),
            },
            NodeKind::List(items) => SeqDeserializer::new(items.iter().map(Reader::new)).deserialize_any(visitor),
            NodeKind::Map(_) => visitor.visit_map(MapDeserializer::new(self.pairs())),
            _ => visitor.visit_unit(),
        })
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.text()? {
            // The parser spells an absent value `~`, where the file has nothing.
            Some(text) if text == "~" && self.node.span.text() != "~" && self.node.is_null() => {
                self.placed(visitor.visit_str(""))
            }
            Some(text) => self.placed(visitor.visit_str(&text)),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.text()?.map(|text| text.to_lowercase()).as_deref() {
            Some("true" | "yes" | "on") => visitor.visit_bool(true),
            Some("false" | "no" | "off") => visitor.visit_bool(false),
            _ => self.placed(Err(Error::new("expected `true` or `false`"))),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name != NODE_REQUEST {
            return visitor.visit_newtype_struct(self);
        }
        CURRENT.set(Some(self.node.filtered(|key| !self.other_keys.contains(&key))));
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.is_null() {
            true => self.placed(visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<Reader>()))),
            false => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.is_null() || self.node.is_map() {
            true => self.placed(visitor.visit_map(MapDeserializer::new(self.pairs()))),
            false => self.placed(Err(Error::new("expected a map of `key: value`"))),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let others: Vec<&str> = self.other_keys.iter().copied().filter(|key| !fields.contains(key)).collect();
        let known = || fields.iter().chain(self.other_keys);
        let unknown = self.node.entries().filter(|(key, _)| !known().any(|known| known == key));
        Error::all(unknown.map(|(key, entry)| Err::<(), _>(Error::unknown("key", key, known()).at(&entry.key_span))))?;
        Reader { node: self.node, other_keys: &others }.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.placed(match self.text()? {
            Some(name) => visitor.visit_enum(name.as_ref().into_deserializer()),
            None if self.pairs().count() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.pairs())))
            }
            None => Err(Error::new("expected a name, or a map with one key")),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward!(number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f32 deserialize_f64);
    forward!(number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct);
}
