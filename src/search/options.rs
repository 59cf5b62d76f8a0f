//! The options of a dataset that is an index, embedded or on a cluster.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::config::{Node, Spanned};
use crate::error::{Error, Result};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct IndexOptions {
    /// The name of the index.
    pub table: Spanned<String>,
    /// Its `settings` and `mappings`.
    #[serde(default)]
    pub body: Node,
    /// A search body: only the documents that match are read.
    pub select: Option<Node>,
    /// On a cluster, `true` makes a sample random.
    pub random_view: Option<bool>,
    /// Has no effect: a failed write always fails the run.
    pub safe: Option<bool>,
    /// Has no effect: indexes no longer have types.
    pub doc_type: Option<Node>,
    /// On a cluster: how often a request is tried.
    pub max_tries: Option<u32>,
    /// On a cluster: seconds to wait for an answer.
    pub timeout: Option<f64>,
    /// On a cluster: documents in a bulk request.
    pub chunk: Option<usize>,
    /// On a cluster: queries in a search request.
    pub chunk_search: Option<usize>,
}

/// What a mapping holds at its top, as opposed to the name of a type.
const MAPPING_KEYS: &[&str] = &["properties", "dynamic", "dynamic_templates", "_all", "_source", "_meta", "_routing"];
const SIMILARITY: &str = "index.similarity.default.type";

impl IndexOptions {
    /// The name of the index, if it is one that both a cluster and a folder can have.
    pub fn name(&self) -> Result<&str> {
        let name = self.table.as_str();
        let forbidden = |letter: char| letter.is_control() || "\\/*?\"<>|,#: ".contains(letter);
        if name.is_empty() || name.len() > 200 || name.starts_with(['.', '-', '_', '+']) || name.contains(forbidden) {
            let error = Error::new(format!("`{name}` cannot be the name of an index")).at(&self.table.span);
            return Err(error.hint("use letters, digits, `_` and `-`, and start with a letter"));
        }
        Ok(name)
    }

    /// `body` as today's servers want it: no type name, no `_all`, no `string` type, no `standard` filter.
    fn modern_body(&self) -> Result<Json> {
        let mut body = Json::Object(self.body.read::<Option<Map<String, Json>>>()?.unwrap_or_default());
        if let Some(mappings) = body.get_mut("mappings") {
            if let Some(typed) = under_type_name(mappings) {
                *mappings = typed.clone();
            }
            modernise_field(mappings);
        }
        for path in ["/settings/analysis/analyzer", "/settings/index/analysis/analyzer"] {
            for analyzer in body.pointer_mut(path).and_then(Json::as_object_mut).into_iter().flat_map(Map::values_mut) {
                if let Some(Json::Array(filters)) = analyzer.get_mut("filter") {
                    filters.retain(|filter| filter != "standard");
                }
            }
        }
        Ok(body)
    }

    /// The `settings` and `mappings` of a new index. Only Elasticsearch 6 and earlier took a type name or `_all`, so any threshold that
    /// goes with such a mapping was chosen on their scale of scores.
    pub fn definition(&self) -> Result<Json> {
        let mut body = self.modern_body()?;
        let mappings = &self.body.as_written()["mappings"];
        if under_type_name(mappings).is_some() || mappings.get("_all").is_some() {
            if body["settings"].is_null() {
                body["settings"] = Map::new().into();
            }
            // First, so that the user's own settings are merged over it.
            if let Some(settings) = body["settings"].as_object_mut().filter(|it| !it.contains_key(SIMILARITY)) {
                settings.shift_insert(0, SIMILARITY.into(), "LegacyBM25".into());
            }
        }
        Ok(body)
    }
}

fn under_type_name(mappings: &Json) -> Option<&Json> {
    let (key, inner) = mappings.as_object().filter(|keys| keys.len() == 1)?.iter().next()?;
    (inner.is_object() && !MAPPING_KEYS.contains(&key.as_str())).then_some(inner)
}

fn modernise_field(field: &mut Json) {
    let Some(options) = field.as_object_mut() else { return };
    options.shift_remove("_all");
    options.shift_remove("include_in_all");
    if options.get("type").is_some_and(|kind| kind == "string") {
        let index = options.shift_remove("index").unwrap_or_default();
        options.insert("type".into(), if index == "not_analyzed" { "keyword" } else { "text" }.into());
        if index == "no" {
            options.insert("index".into(), false.into());
        }
    }
    for key in ["properties", "fields"] {
        options
            .get_mut(key)
            .and_then(Json::as_object_mut)
            .into_iter()
            .flat_map(Map::values_mut)
            .for_each(modernise_field);
    }
}
