//! The settings that make one `body` mean the same on every kind of cluster as in the embedded index.

use serde_json::{Map, Value as Json};

use crate::error::Result;
use crate::search::Similarity;

const SIMILARITY: &str = "index.similarity.default.";

/// What a server calls `BM25`.
#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    /// Lucene's formula. It also has `LegacyBM25`.
    OpenSearch3,
    /// That formula times `k1 + 1`, as in Elasticsearch and earlier OpenSearch.
    Legacy,
    /// The account may not ask.
    Unknown,
}

impl Server {
    /// From the `version` of its answer at `/`.
    pub fn of(version: &Json) -> Server {
        let major = version["number"].as_str().and_then(|number| number.split('.').next()?.parse::<u32>().ok());
        match major {
            None => Server::Unknown,
            Some(3..) if version["distribution"] == "opensearch" => Server::OpenSearch3,
            Some(_) => Server::Legacy,
        }
    }
}

/// The settings with dotted keys that all start with `index.`, fitted to the server.
pub fn for_server(settings: &Json, server: Server) -> Result<Map<String, Json>> {
    let mut flat = Map::new();
    flatten("index", settings, &mut flat);
    allow_ngrams(&mut flat);
    fit_similarity(&mut flat, server)?;
    Ok(flat)
}

fn flatten(key: &str, value: &Json, flat: &mut Map<String, Json>) {
    match value {
        Json::Object(entries) => {
            entries.iter().for_each(|(inner, value)| flatten(&format!("{key}.{inner}"), value, flat))
        }
        Json::Null => {}
        _ => drop(flat.insert(key.replacen("index.index.", "index.", 1), value.clone())),
    }
}

/// A cluster refuses grams whose lengths differ by more than one, unless the index allows it.
fn allow_ngrams(flat: &mut Map<String, Json>) {
    for (_, kind) in flat.iter_mut().filter(|(key, _)| key.starts_with("index.analysis.") && key.ends_with(".type")) {
        match kind.as_str() {
            Some("nGram") => *kind = "ngram".into(),
            Some("edgeNGram") => *kind = "edge_ngram".into(),
            _ => {}
        }
    }
    let longest = flat.iter().filter(|(key, _)| key.starts_with("index.analysis.") && key.ends_with(".max_gram"));
    if let Some(longest) =
        longest.filter_map(|(_, length)| length.as_u64().or_else(|| length.as_str()?.parse().ok())).max()
    {
        flat.entry("index.max_ngram_diff").or_insert(longest.into());
    }
}

fn fit_similarity(flat: &mut Map<String, Json>, server: Server) -> Result<()> {
    let declared = flat.iter().filter_map(|(key, value)| Some((key.strip_prefix(SIMILARITY)?, value.clone())));
    let declared: Json = declared.collect();
    let is_legacy = match declared["type"].as_str().unwrap_or("BM25") {
        "BM25" => false,
        "LegacyBM25" => true,
        _ => return Ok(()),
    };
    let kind = format!("{SIMILARITY}type");
    match server {
        Server::OpenSearch3 if declared["k1"].is_null() && declared["b"].is_null() => {}
        Server::OpenSearch3 => drop(flat.entry(kind).or_insert("BM25".into())),
        Server::Legacy if is_legacy => drop(flat.insert(kind, "BM25".into())),
        // Scores cannot be scaled afterwards, since only some clauses use BM25. Every server can run a script.
        _ => {
            let Similarity { k1, b, scale } = Similarity::read(Some(&(&declared).into()))?;
            let weight = format!(
                "return {scale:?} * query.boost * Math.log(1.0 + (field.docCount - term.docFreq + 0.5) / (term.docFreq + 0.5));"
            );
            let score = format!(
                "return weight * doc.freq / (doc.freq + {k1:?} * (1.0 - {b:?} + {b:?} * doc.length * field.docCount / field.sumTotalTermFreq));"
            );
            flat.retain(|key, _| !key.starts_with(SIMILARITY));
            flat.insert(kind, "scripted".into());
            flat.insert(format!("{SIMILARITY}weight_script.source"), weight.into());
            flat.insert(format!("{SIMILARITY}script.source"), score.into());
        }
    }
    Ok(())
}
