//! From YAML or JSON text to a [`Node`].

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_saphyr::granit_parser::{self as yaml, Event, Parser, ScalarStyle, StrInput};

use super::{Entry, Node, NodeKind, Scalar};
use crate::error::{Error, Result, SourceFile, Span};

const MOST_BYTES: usize = 16 << 20;
const MOST_DEPTH: usize = 64;
/// Counted with aliases expanded, which is what stops a small file from describing a huge one.
const MOST_NODES: usize = 1_000_000;

/// Text copied from a web page has them, and nothing shows what is wrong.
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';
pub(super) const NO_BREAK_SPACE_HINT: &str = "there is a no-break space here: type an ordinary one";

/// JSON that [`Node::parse`] reads back as it is. YAML refuses some characters that JSON leaves unescaped.
pub fn json_as_yaml(json: &serde_json::Value) -> String {
    let is_refused = |letter| matches!(letter, '\u{7f}'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escaped = |letter: char| if is_refused(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() };
    format!("{json:#}").chars().map(escaped).collect()
}

impl Node {
    /// Parses one YAML or JSON document. `name` is what diagnostics call the file.
    pub fn parse(name: &str, text: &str) -> Result<Node> {
        if text.len() > MOST_BYTES {
            return Err(Error::new(format!("{name} is larger than the limit of {} MiB for YAML", MOST_BYTES >> 20)));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let file = Arc::new(SourceFile { name: name.to_owned(), text: text.to_owned() });
        let mut builder = Builder { events: Parser::new_from_str(text), file, anchors: HashMap::new(), nodes: 0 };
        let Some(mut document) = builder.node(0)? else { return Ok(Node::default()) };
        match builder.node(0)? {
            Some(second) if !second.node.is_null() => {
                Err(Error::new("a file holds one YAML document").at(&second.node.span).hint("remove the `---` above"))
            }
            _ => {
                super::variables::allow_in_quotes(&mut document.node);
                Ok(document.node)
            }
        }
    }
}

#[derive(Clone)]
struct Built {
    node: Node,
    nodes: usize,
    height: usize,
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    file: Arc<SourceFile>,
    anchors: HashMap<usize, Built>,
    nodes: usize,
}

impl Builder<'_> {
    /// The next node, or `None` at the end of a list, a map or the file.
    fn node(&mut self, depth: usize) -> Result<Option<Built>> {
        while let Some(event) = self.events.next() {
            let (event, place) = event.map_err(|error| self.syntax_error(&error))?;
            let span = Span { file: self.file.clone(), range: place.byte_range().unwrap_or_default() };
            if !event.is_node() {
                match event {
                    Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                    _ => continue,
                }
            }
            let before = self.nodes;
            self.count(1, depth, &span)?;
            let mut children = Vec::new();
            if matches!(event, Event::SequenceStart { .. } | Event::MappingStart { .. }) {
                while let Some(child) = self.node(depth + 1)? {
                    children.push(child);
                }
            }
            let mut height = children.iter().map(|child| child.height + 1).max().unwrap_or(0);
            let children: Vec<Node> = children.into_iter().map(|child| child.node).collect();
            let end = children.iter().map(|child| child.span.range.end).fold(span.range.end, usize::max);
            let span = Span { range: span.range.start..end, ..span };
            let kind = if let Some(alias) = event.alias_id() {
                let target = self.anchors.get(&alias).cloned();
                let target = target.ok_or_else(|| Error::new("this alias refers to itself").at(&span))?;
                self.count(target.nodes, depth + target.height, &span)?;
                height = target.height;
                target.node.kind
            } else if let Some((text, style)) = event.scalar() {
                scalar(text, style, event.tag()).map_err(|error| error.at(&span))?
            } else if matches!(event, Event::MappingStart { .. }) {
                map(&children)?
            } else {
                NodeKind::List(children.into())
            };
            let built = Built { node: Node { kind, span }, nodes: self.nodes - before, height };
            if let Some(anchor) = event.anchor_id() {
                self.anchors.insert(anchor, built.clone());
            }
            return Ok(Some(built));
        }
        Ok(None)
    }

    fn count(&mut self, nodes: usize, depth: usize, span: &Span) -> Result<()> {
        self.nodes += nodes;
        if depth > MOST_DEPTH {
            Err(Error::new(format!("nested deeper than the limit of {MOST_DEPTH} levels")).at(span))
        } else if self.nodes > MOST_NODES {
            Err(Error::new(format!("more than the limit of {MOST_NODES} values, counting aliases")).at(span))
        } else {
            Ok(())
        }
    }

    fn syntax_error(&self, error: &yaml::ScanError) -> Error {
        let at = self.file.text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default());
        let span = Span { file: self.file.clone(), range: at..at };
        // A key that a no-break space has run into its value is noticed only on the next line.
        let near: String = self.file.text.lines().take(span.line()).skip(span.line().saturating_sub(2)).collect();
        Error::new(format!("invalid YAML: {}", error.info())).at(&span).hint(match near.contains(NO_BREAK_SPACE) {
            true => NO_BREAK_SPACE_HINT,
            false => "check the indentation, and quote text that holds `: ` or starts with a bracket or a quote",
        })
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&yaml::Tag>) -> Result<NodeKind> {
    let unquoted = matches!(style, ScalarStyle::Plain { .. });
    let (plain, from_environment) = match tag {
        None => (unquoted, unquoted && text.contains("${")),
        Some(tag) if tag.suffix() == "ENV" => (true, true),
        Some(tag) if tag.is_yaml_core_schema() => (!tag.is_yaml_core_schema_tag("str"), false),
        Some(tag) => return Err(Error::new(format!("unknown tag `{}`", tag.original())).hint("the only tag is `!ENV`")),
    };
    Ok(NodeKind::Scalar(Scalar { text: text.into(), plain, from_environment, given: None }))
}

/// The last of two equal keys wins, and `<<` brings in the keys that the map does not set itself.
fn map(keys_and_values: &[Node]) -> Result<NodeKind> {
    let mut entries = IndexMap::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        let NodeKind::Scalar(name) = &key.kind else {
            return Err(Error::new("a key must be text").at(&key.span).hint("put it in quotes"));
        };
        if name.plain && &*name.text == "<<" {
            for (name, entry) in value.items().unwrap_or(std::slice::from_ref(value)).iter().flat_map(Node::entries) {
                entries.entry(name.clone()).or_insert_with(|| entry.clone());
            }
        } else {
            entries.insert(name.text.to_string(), Entry { key_span: key.span.clone(), value: value.clone() });
        }
    }
    Ok(NodeKind::Map(Arc::new(entries)))
}
