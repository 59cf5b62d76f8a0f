//! How each field of an index is analysed: what its definition says, and what was guessed from the rows.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::analysis::{Analysis, Analyzer, unsupported};
use super::scale::{DEFAULT_DATE_FORMAT, Scale};
use crate::config::Node;
use crate::error::{Error, Result};
use crate::table::{Cell, Schema, Value};

/// Options that change how a cluster stores a field, and nothing of what matches.
const TUNING: &[&str] = &[
    "store",
    "doc_values",
    "fielddata",
    "index_prefixes",
    "index_phrases",
    "eager_global_ordinals",
    "term_vector",
    "meta",
];

const TYPES: &[&str] = &[
    "text",
    "keyword",
    "long",
    "integer",
    "short",
    "byte",
    "float",
    "double",
    "date",
    "boolean",
    "geo_point",
    "object",
];

#[derive(Clone)]
pub struct Mapping {
    /// `settings` and `mappings`, with the guessed fields added.
    pub definition: Json,
    pub analysis: Analysis,
    pub similarity: Similarity,
    pub fields: IndexMap<String, FieldType>,
    /// What becomes of unknown fields, by the path of their object, with its final dot.
    dynamic: Vec<(String, Dynamic)>,
}

#[derive(Clone)]
pub struct FieldType {
    /// The path of the values: `name` for the field `name.keyword`.
    pub source: String,
    pub kind: Kind,
    pub ignore_above: usize,
    pub ignore_malformed: bool,
}

#[derive(Clone)]
pub enum Kind {
    Text {
        index: Analyzer,
        search: Analyzer,
    },
    Keyword(Analyzer),
    Boolean,
    Ordered(Scale),
    /// Only `exists` can be asked of it.
    Point,
    Unindexed,
}

#[derive(Clone, Copy, PartialEq)]
enum Dynamic {
    Guess,
    Ignore,
    Refuse,
}

/// The parameters of BM25.
#[derive(Clone, Copy)]
pub struct Similarity {
    pub k1: f32,
    pub b: f32,
    pub scale: f32,
}

#[derive(Deserialize)]
struct FieldOptions {
    #[serde(rename = "type")]
    kind: Option<String>,
    analyzer: Option<String>,
    search_analyzer: Option<String>,
    normalizer: Option<String>,
    format: Option<String>,
    index: Option<bool>,
    enabled: Option<bool>,
    ignore_above: Option<usize>,
    #[serde(default)]
    ignore_malformed: bool,
    dynamic: Option<String>,
    #[serde(default)]
    fields: IndexMap<String, Node>,
    #[serde(default)]
    properties: IndexMap<String, Node>,
}

#[derive(Deserialize)]
struct Definition {
    #[serde(default)]
    settings: serde_json::Map<String, Json>,
    #[serde(default)]
    mappings: Node,
}

impl Mapping {
    pub fn read(definition: Json) -> Result<Mapping> {
        let Definition { settings, mappings } = Node::from(&definition).read()?;
        let settings = nested(settings);
        let analysis = Analysis(settings.get("analysis").cloned().unwrap_or_default());
        let similarity = Similarity::read(settings.get("similarity").and_then(|all| all.get("default")))?;
        let mut mapping = Mapping { definition, analysis, similarity, fields: IndexMap::new(), dynamic: Vec::new() };
        mapping.add_object("", &mappings.read_beside(&["_meta", "date_detection"])?)?;
        Ok(mapping)
    }

    fn add_object(&mut self, prefix: &str, options: &FieldOptions) -> Result<()> {
        match options.dynamic.as_deref().map(str::to_lowercase).as_deref() {
            _ if options.enabled == Some(false) => self.dynamic.push((prefix.to_owned(), Dynamic::Ignore)),
            None => {}
            Some("true") => self.dynamic.push((prefix.to_owned(), Dynamic::Guess)),
            Some("false") => self.dynamic.push((prefix.to_owned(), Dynamic::Ignore)),
            Some("strict") => self.dynamic.push((prefix.to_owned(), Dynamic::Refuse)),
            Some(other) => return Err(unsupported("value of `dynamic`", other, &["true", "false", "strict"])),
        }
        options.properties.iter().try_for_each(|(name, field)| {
            let path = format!("{prefix}{name}");
            self.add_field(&path, &path, field).map_err(|error| error.context(format!("field `{name}`")))
        })
    }

    fn add_field(&mut self, name: &str, source: &str, field: &Node) -> Result<()> {
        let options: FieldOptions = field.read_beside(TUNING)?;
        let kind = match options.kind.as_deref().unwrap_or("object") {
            "object" => return self.add_object(&format!("{name}."), &options),
            _ if options.index == Some(false) => Kind::Unindexed,
            "text" => {
                let analyzer = |named: Option<&String>, defaults: &[&str]| {
                    let name = named.map(String::as_str).or_else(|| self.analysis.declared(defaults));
                    self.analysis.analyzer(name.unwrap_or("standard"))
                };
                let for_search = options.search_analyzer.as_ref().or(options.analyzer.as_ref());
                Kind::Text {
                    index: analyzer(options.analyzer.as_ref(), &["default"])?,
                    search: analyzer(for_search, &["default_search", "default"])?,
                }
            }
            "keyword" => Kind::Keyword(match &options.normalizer {
                Some(name) => self.analysis.normalizer(name)?,
                None => Analyzer::KEYWORD,
            }),
            "long" => Kind::Ordered(Scale::Integer(64)),
            "integer" => Kind::Ordered(Scale::Integer(32)),
            "short" => Kind::Ordered(Scale::Integer(16)),
            "byte" => Kind::Ordered(Scale::Integer(8)),
            "float" => Kind::Ordered(Scale::Float),
            "double" => Kind::Ordered(Scale::Double),
            "date" => Kind::Ordered(Scale::date(options.format.as_deref().unwrap_or(DEFAULT_DATE_FORMAT))?),
            "boolean" => Kind::Boolean,
            "geo_point" => Kind::Point,
            other => return Err(unsupported("field type", other, TYPES)),
        };
        let FieldOptions { ignore_malformed, .. } = options;
        let ignore_above = options.ignore_above.unwrap_or(usize::MAX);
        self.fields
            .insert(name.to_owned(), FieldType { source: source.to_owned(), kind, ignore_above, ignore_malformed });
        options.fields.iter().try_for_each(|(sub, field)| self.add_field(&format!("{name}.{sub}"), source, field))
    }

    /// The field that `name` means: that very one, or the only one that differs by case or outer spaces.
    pub fn find(&self, name: &str) -> Option<(&String, &FieldType)> {
        let exact = self.fields.get_key_value(name);
        exact.or_else(|| self.fields.get_key_value(&**Schema::new(self.fields.keys().map(String::as_str)).find(name)?))
    }

    /// Gives a type to the values at `path`, if they have none.
    pub fn learn<'a>(&mut self, path: &str, values: impl Iterator<Item = Cell<'a>> + Clone) -> Result<()> {
        let is_inside = |field: &str| path.strip_prefix(field).is_some_and(|rest| rest.starts_with('.'));
        let in_point = self.fields.iter().any(|(name, field)| matches!(field.kind, Kind::Point) && is_inside(name));
        if self.fields.contains_key(path) || in_point || values.clone().next().is_none() {
            return Ok(());
        }
        match self.dynamic.iter().rfind(|(prefix, _)| path.starts_with(prefix)).map(|(_, dynamic)| dynamic) {
            Some(Dynamic::Ignore) => return Ok(()),
            Some(Dynamic::Refuse) => {
                return Err(Error::new(format!("`{path}` is not in the mapping, which is strict")));
            }
            _ => {}
        }
        let detects_dates = self.definition.pointer("/mappings/date_detection") != Some(&json!(false));
        let field = guess(values, detects_dates);
        self.add_field(path, path, &Node::from(&field))?;
        self.definition["mappings"]["properties"][path] = field;
        Ok(())
    }
}

/// A cluster goes by the first value, then refuses the rows that differ. Here every value has a say.
pub fn guess<'a>(values: impl Iterator<Item = Cell<'a>> + Clone, detects_dates: bool) -> Json {
    let all = |test: fn(&Value) -> bool| values.clone().all(|cell| matches!(cell, Cell::Other(value) if test(value)));
    if all(|value| matches!(value, Value::Bool(_))) {
        return json!({"type": "boolean"});
    }
    if all(|value| {
        matches!(value, Value::Int(-9_007_199_254_740_992..=9_007_199_254_740_992) | Value::Float(f64::MIN..=f64::MAX))
    }) {
        return json!({"type": "double"});
    }
    if all(|value| matches!(value, Value::Int(_))) {
        return json!({"type": "long"});
    }
    for format in ["strict_date_optional_time", "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd"].into_iter().filter(|_| detects_dates)
    {
        let Ok(scale) = Scale::date(format) else { continue };
        let is_date = |cell: &Cell| cell.to_text().contains(['-', '/']) && scale.key(*cell).is_some();
        if values.clone().all(|cell| is_date(&cell)) {
            return json!({"type": "date", "format": format});
        }
        // Dates with some like 1941-00-00 among them. As text, one would match another by its year alone.
        let sample = values.clone().take(1000);
        if 2 * sample.clone().filter(is_date).count() >= sample.count() {
            return json!({"type": "keyword"});
        }
    }
    json!({"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}})
}

/// `index.analysis.x`, `index: {analysis: …}` and `analysis` are three spellings of one setting.
fn nested(settings: serde_json::Map<String, Json>) -> Node {
    let mut all = Node::from(&json!({}));
    for (key, value) in settings {
        let value = if let Json::Object(inner) = value { nested(inner) } else { Node::from(&value) };
        let node = key.rsplit('.').fold(value, |inner, key| Node::of_one(key, inner));
        all.merge(node.get("index").filter(|inner| inner.is_map()).unwrap_or(&node));
    }
    all
}

impl Similarity {
    pub fn read(options: Option<&Node>) -> Result<Similarity> {
        #[derive(Default, Deserialize)]
        struct Options {
            #[serde(rename = "type")]
            kind: Option<String>,
            k1: Option<f32>,
            b: Option<f32>,
        }
        let options: Options = options.map(Node::read).transpose()?.unwrap_or_default();
        let (k1, b) = (options.k1.unwrap_or(1.2), options.b.unwrap_or(0.75));
        match options.kind.as_deref().unwrap_or("BM25") {
            _ if k1 < 0.0 || !(0.0..=1.0).contains(&b) => {
                Err(Error::new("`k1` must be 0 or more, and `b` from 0 to 1"))
            }
            "BM25" => Ok(Similarity { k1, b, scale: 1.0 }),
            "LegacyBM25" => Ok(Similarity { k1, b, scale: k1 + 1.0 }),
            other => Err(unsupported("similarity", other, &["BM25", "LegacyBM25"])),
        }
    }
}

/// The term of a cell in a boolean field.
pub fn boolean_term(cell: Cell) -> Option<&'static str> {
    match cell.to_text().to_lowercase().as_str() {
        "true" => Some("T"),
        "false" => Some("F"),
        _ => None,
    }
}

/// A cell as the text that a cluster would be sent.
pub fn as_text(cell: Cell<'_>) -> std::borrow::Cow<'_, str> {
    match cell {
        Cell::Other(Value::Bool(flag)) => flag.to_string().into(),
        _ => cell.to_text(),
    }
}
