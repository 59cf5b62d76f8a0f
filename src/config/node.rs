//! The tree that YAML and JSON are read into.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::error::Span;

/// A piece of YAML or JSON that remembers where it was written. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub enum NodeKind {
    /// Nothing at all, as after `- pause:`.
    #[default]
    Empty,
    Scalar(Scalar),
    List(Arc<[Node]>),
    Map(Arc<IndexMap<String, Entry>>),
}

/// Kept as written, and typed only by whoever reads it, so `01300` and `NO` stay text where text is wanted.
#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: Arc<str>,
    /// Unquoted, so it may be a number, a boolean or null.
    pub plain: bool,
    /// Its `${NAME}`s are environment variables, replaced when the value is read.
    pub from_environment: bool,
    /// Values that come before the environment's.
    pub given: Option<Arc<super::variables::Values>>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key_span: Span,
    pub value: Node,
}

impl Entry {
    /// From the key's line to the last line that is indented under it.
    pub fn own_lines(&self) -> Option<Span> {
        let file = &self.key_span.file;
        let key = self.key_span.range.start;
        let start = file.text[..key].rfind('\n').map_or(0, |at| at + 1);
        let mut lines = file.text[start..].split_inclusive('\n');
        let mut end = start + lines.next()?.len();
        let mut seen = end;
        for line in lines {
            seen += line.len();
            match line.len() - line.trim_start().len() {
                _ if line.trim().is_empty() => {}
                indent if indent > key - start => end = seen,
                _ if line.trim_start().starts_with('#') => {}
                _ => break,
            }
        }
        file.text[start..key].trim().is_empty().then(|| Span { file: file.clone(), range: start..end })
    }
}

impl From<&serde_json::Value> for Node {
    fn from(json: &serde_json::Value) -> Node {
        use serde_json::Value as Json;
        let scalar = |text: &str, plain| {
            NodeKind::Scalar(Scalar { text: text.into(), plain, from_environment: false, given: None })
        };
        let entry =
            |(key, value): (&String, _)| (key.clone(), Entry { key_span: Span::default(), value: Node::from(value) });
        let kind = match json {
            Json::String(text) => scalar(text, false),
            Json::Array(items) => NodeKind::List(items.iter().map(Node::from).collect()),
            Json::Object(map) => NodeKind::Map(Arc::new(map.iter().map(entry).collect())),
            other => scalar(&other.to_string(), true),
        };
        Node { kind, span: Span::default() }
    }
}

impl Node {
    /// The map `{key: value}`, placed where the value is.
    pub fn of_one(key: &str, value: Node) -> Node {
        let span = value.span.clone();
        let entries = [(key.to_owned(), Entry { key_span: span.clone(), value })];
        Node { kind: NodeKind::Map(Arc::new(entries.into())), span }
    }

    pub fn is_null(&self) -> bool {
        match &self.kind {
            NodeKind::Empty => true,
            NodeKind::Scalar(scalar) => scalar.plain && matches!(&*scalar.text, "" | "~" | "null" | "Null" | "NULL"),
            _ => false,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    /// The items, if this is a list.
    pub fn items(&self) -> Option<&[Node]> {
        match &self.kind {
            NodeKind::List(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.as_map().into_iter().flatten()
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.get(key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub(super) fn as_map(&self) -> Option<&IndexMap<String, Entry>> {
        match &self.kind {
            NodeKind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The same map with only the keys that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Node {
        let mut node = self.clone();
        if let NodeKind::Map(entries) = &mut node.kind {
            Arc::make_mut(entries).retain(|key, _| keep(key));
        }
        node
    }

    /// Maps merge key by key; anything else in `later` replaces what was here.
    pub fn merge(&mut self, later: &Node) {
        let (NodeKind::Map(entries), NodeKind::Map(newer)) = (&mut self.kind, &later.kind) else {
            *self = later.clone();
            return;
        };
        self.span = later.span.clone();
        let entries = Arc::make_mut(entries);
        for (key, entry) in newer.iter() {
            if let Some(earlier) = entries.get_mut(key) {
                earlier.key_span = entry.key_span.clone();
                earlier.value.merge(&entry.value);
            } else {
                entries.insert(key.clone(), entry.clone());
            }
        }
    }

    /// Whether any value in here comes from an environment variable.
    pub fn reads_environment(&self) -> bool {
        match &self.kind {
            NodeKind::Empty => false,
            NodeKind::Scalar(scalar) => scalar.from_environment && super::variables::are_in(&scalar.text),
            NodeKind::List(items) => items.iter().any(Node::reads_environment),
            NodeKind::Map(entries) => entries.values().any(|entry| entry.value.reads_environment()),
        }
    }

    /// As JSON, with `${NAME}` left as it was written: safe to show.
    pub fn as_written(&self) -> serde_json::Value {
        match &self.kind {
            NodeKind::Scalar(scalar) if scalar.from_environment => (&*scalar.text).into(),
            NodeKind::List(items) => items.iter().map(Node::as_written).collect(),
            NodeKind::Map(entries) => entries.iter().map(|(key, entry)| (key, entry.value.as_written())).collect(),
            _ => self.read().unwrap_or_default(),
        }
    }
}
