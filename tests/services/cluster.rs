//! What a cluster does beyond the common suite.

use matchbook::config::WriteMode;
use matchbook::connector::cluster::as_index;
use matchbook::connector::{Read, Write};
use matchbook::journal::EntryLevel;
use matchbook::table::{Batch, Schema, Value};
use serde_json::{Value as Json, json};

use crate::backend::*;

#[test]
fn a_mapping_written_for_elasticsearch_5_is_translated() {
    let backend = Backend::opensearch();
    let body = json!({
        "settings": {"index.refresh_interval": "30s", "index.number_of_replicas": 0, "index.number_of_shards": 3},
        "mappings": {"people": {"_all": {"enabled": false}, "dynamic": false, "properties": {"name": {"type": "string"}, "unused": {"type": "keyword"}}}},
    });
    let dataset = backend.open("t", json!({"body": body, "doc_type": "people", "safe": false})).unwrap();
    put(&dataset, &numbered(0..500));
    assert_holds(&dataset, &numbered(0..500));
    assert_eq!(dataset.warnings.len(), 2);
    let tied = dataset.searcher().unwrap().search(&json!({"size": 3, "query": {"match": {"name": "person"}}})).unwrap();
    let numbers: Vec<_> = (0..3).map(|hit| tied.documents.get("n").unwrap().text(hit)).collect();
    assert_eq!((&tied.totals[..], numbers.concat()), (&[500][..], "012".to_owned()));
}

#[test]
fn a_row_that_the_mapping_refuses_fails_the_write() {
    let dataset = Backend::opensearch()
        .open("t", json!({"body": {"mappings": {"properties": {"n": {"type": "integer"}}}}}))
        .unwrap();
    put(&dataset, &numbered(0..3));
    assert_fails(
        put_with(&dataset, &table(&["n"], json!([["1"], ["two"]])), &Write::default()),
        &["row 2", "field [n]"],
    );
    assert_holds(&dataset, &numbered(0..3));
}

#[test]
fn the_first_value_does_not_bind_the_rest() {
    let dataset = Backend::opensearch().table("t");
    put(
        &dataset,
        &table(&["born", "score", "id"], json!([["1950-03-02", 0, i64::MAX], ["1950-00-00", 0.5, i64::MAX - 1]])),
    );
    for query in [json!({"range": {"score": {"gt": 0.2}}}), json!({"term": {"id": i64::MAX}})] {
        assert_eq!(dataset.searcher().unwrap().search(&json!({"query": query})).unwrap().totals, [1]);
    }
}

#[test]
fn of_rows_with_one_id_the_last_wins_with_a_warning() {
    let (dataset, write) = (Backend::opensearch().open("t", json!({"chunk": 10})).unwrap(), Write::default());
    put_with(&dataset, &table(&["_id", "n"], (0..500).map(|n| json!([format!("id{}", n % 2), n])).collect()), &write)
        .unwrap();
    assert_holds(&dataset, &table(&["_id", "n"], json!([["id0", 498], ["id1", 499]])));
    assert!(warns(&write, "`_id`: 498"));

    let write = mode(WriteMode::Append);
    put_with(&dataset, &table(&["_id", "n"], json!([["id1", 1], ["id2", 2], ["id2", 3]])), &write).unwrap();
    assert_holds(&dataset, &table(&["_id", "n"], json!([["id0", 498], ["id1", 1], ["id2", 3]])));
    assert!(warns(&write, "`_id`: 2"));
}

fn warns(write: &Write, ending: &str) -> bool {
    write.journal.settle();
    write.journal.entries().iter().any(|entry| entry.level == EntryLevel::Warning && entry.message.ends_with(ending))
}

#[test]
fn an_id_that_is_too_long_is_named_by_its_row_before_any_is_appended() {
    let dataset = Backend::opensearch().open("t", json!({"chunk": 1})).unwrap();
    let kept = table(&["_id", "n"], json!([["é".repeat(256), 1]]));
    put(&dataset, &kept);
    let rows = table(&["_id", "n"], json!([["a", 2], ["secret-".repeat(74), 3]]));
    assert_fails(put_with(&dataset, &rows, &mode(WriteMode::Append)), &["row 2", "512 bytes"]);
    assert_holds(&dataset, &kept);
}

#[test]
fn an_index_that_keeps_no_source_is_not_read_as_empty_cells() {
    let backend = Backend::opensearch();
    ask("PUT", &backend.name("t"), json!({"mappings": {"_source": {"enabled": false}}}));
    ask("PUT", &format!("{}/_doc/1?refresh", backend.name("t")), json!({"name": "Ana"}));
    assert_fails(get(&backend.table("t")), &["disables `_source`"]);
    assert_fails(backend.table("t").searcher().unwrap().search(&json!({})), &["disables `_source`"]);
}

#[test]
fn select_filters_and_random_view_samples() {
    let backend = Backend::opensearch();
    put(&backend.table("t"), &numbered(0..200));
    assert_holds(&backend.open("t", json!({"select": {"query": {"match": {"n": "7 8"}}}})).unwrap(), &numbered(7..9));
    assert_holds(&backend.open("t", json!({"select": {"query": {"match_all": ""}}})).unwrap(), &numbered(0..200));
    let sample = |options| {
        let rows = backend.open("t", options).unwrap().read(&Read { sample: Some(5), ..Read::default() });
        cells(&rows.unwrap().collect().unwrap().select(&numbered(0..0).schema()))
    };
    assert_eq!(sample(json!({})), cells(&numbered(0..5)));
    assert_ne!(sample(json!({"random_view": true})), cells(&numbered(0..5)));
}

#[test]
fn an_index_made_by_someone_else_is_read_added_to_and_replaced() {
    let backend = Backend::opensearch();
    let (name, dataset) = (backend.name("t"), backend.table("t"));
    ask("PUT", &name, json!({"mappings": {"dynamic": false}}));
    ask("PUT", &format!("{name}/_doc/1?refresh"), json!({"n": "0", "name": "person number 0"}));
    put_with(&dataset, &numbered(1..3), &mode(WriteMode::Append)).unwrap();
    assert_holds(&dataset, &numbered(0..3));
    put(&dataset, &numbered(5..9));
    assert_holds(&dataset, &numbered(5..9));
}

#[test]
fn an_index_behind_someone_elses_alias_is_kept() {
    let backend = Backend::opensearch();
    ask("PUT", &backend.name("theirs"), json!({"aliases": {backend.name("t"): {}}}));
    put(&backend.table("t"), &numbered(0..3));
    assert_eq!(ask("GET", &format!("{}/_count", backend.name("theirs")), Json::Null)["count"], 0);
}

#[test]
fn decisions_are_set_and_removed_in_the_documents() {
    let backend = Backend::opensearch();
    let dataset = backend.table("t");
    put(&dataset, &table(&["_id", "name"], json!([["a", "Ana"]])));
    for decision in [json!(true), Json::Null] {
        let fields = json!({"validation_decision": decision}).as_object().unwrap().clone();
        as_index(&*dataset.table).unwrap().annotate(&[("a".into(), fields.clone()), ("gone".into(), fields)]).unwrap();
        let document = ask("GET", &format!("{}/_source/a", backend.name("t")), Json::Null);
        assert_eq!(document.get("validation_decision"), Some(&decision).filter(|decision| !decision.is_null()));
    }
}

#[test]
fn types_that_json_lacks_come_back() {
    let day = jiff::civil::date(1950, 3, 2);
    let amount: bigdecimal::BigDecimal = "0.10".parse().unwrap();
    let row =
        vec![day.into(), day.at(10, 30, 0, 0).into(), amount.into(), Value::Tuple([1.5.into(), 2.5.into()].into())];
    let rows = Batch::from_rows(&Schema::new(["day", "moment", "amount", "point"]), &[row]);
    let dataset = Backend::opensearch().table("t");
    put(&dataset, &rows);
    assert_holds(&dataset, &rows);
}

#[test]
fn a_filtered_alias_hides_its_rows_from_reads_and_searches() {
    let backend = Backend::opensearch();
    let aliases = json!({backend.name("few"): {"filter": {"terms": {"n.keyword": ["1", "2"]}}}});
    put(&backend.open("t", json!({"body": {"aliases": aliases}})).unwrap(), &numbered(0..9));
    assert_holds(&backend.table("few"), &numbered(1..3));
    let found = backend.table("few").searcher().unwrap().search(&json!({"query": {"match": {"name": "person"}}}));
    assert_eq!(found.unwrap().totals, [2]);
}

#[test]
fn columns_with_dots_are_kept_and_searched() {
    for backend in [Backend::embedded(), Backend::opensearch()] {
        let body =
            json!({"mappings": {"properties": {"Amount": {"type": "keyword"}, "Amount.1": {"type": "keyword"}}}});
        for (name, options) in [("guessed", json!({})), ("declared", json!({"body": body}))] {
            let dataset = backend.open(name, options).unwrap();
            let rows = |rows| table(&["Amount", "Amount.1", "No."], rows);
            put(&dataset, &rows(json!([["a", "b", "c"]])));
            put_with(&dataset, &rows(json!([["b", "a", "d"]])), &mode(WriteMode::Append)).unwrap();
            assert_holds(&dataset, &rows(json!([["a", "b", "c"], ["b", "a", "d"]])));
            for query in
                [json!({"match": {"Amount.1": "a"}}), json!({"multi_match": {"query": "d", "fields": ["No.^2"]}})]
            {
                let found = dataset.searcher().unwrap().search(&json!({"query": query})).unwrap();
                assert_eq!((found.totals[0], &*found.documents.get("Amount").unwrap().text(0)), (1, "b"));
            }
        }
    }
}

/// The scores of a search that mixes BM25 with a constant, on grams of very different lengths.
fn scores(backend: &Backend, name: &str, similarity: &Json) -> Vec<f32> {
    let analysis = json!({
        "tokenizer": {"grams": {"type": "ngram", "min_gram": 2, "max_gram": 5}},
        "analyzer": {"grams": {"tokenizer": "grams"}},
    });
    let body = json!({
        "settings": {"analysis": analysis, "index": {"similarity": {"default": similarity}}},
        "mappings": {"properties": {"name": {"type": "text", "analyzer": "grams"}, "n": {"type": "text"}}},
    });
    let dataset = backend.open(name, json!({"body": body})).unwrap();
    put(&dataset, &table(&["n", "name"], json!([["1", "morel"], ["2", "morello de la morelle"], ["2", "roy"]])));
    let should = json!([{"match": {"name": "morel"}}, {"term": {"n": "2"}}, {"match_all": {"boost": 3}}]);
    dataset.searcher().unwrap().search(&json!({"query": {"bool": {"should": should}}})).unwrap().scores
}

#[test]
fn one_body_gives_the_same_scores_on_every_server() {
    // A server that will not tell its version gets the script that Elasticsearch gets.
    let secretive = crate::proxy::tampering(&nodes()[0], |head, status, _| {
        *status = if head.starts_with("GET / ") { 403 } else { *status };
    });
    let similarities = [json!(null), json!({"type": "LegacyBM25"}), json!({"type": "BM25", "k1": 2, "b": 0.5})];
    for (at, similarity) in similarities.iter().enumerate() {
        let expected = scores(&Backend::embedded(), "t", similarity);
        let is_near =
            |found: &[f32]| found.len() == 3 && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3);
        let found = scores(&Backend::opensearch(), &format!("t{at}"), similarity);
        assert!(is_near(&found), "{similarity}: {found:?} and {expected:?}");
        let scripted = scores(&Backend::opensearch().with(json!({"host": secretive})), &format!("t{at}"), similarity);
        assert!(is_near(&scripted), "{similarity}: {scripted:?} and {expected:?}");
    }
}

#[test]
fn elasticsearch_is_never_sent_a_similarity_that_only_opensearch_has() {
    let elastic = crate::proxy::tampering(&nodes()[0], |head, _, body| {
        if head.starts_with("GET / ") {
            *body = json!({"version": {"number": "9.1.5"}}).to_string();
        }
    });
    let backend = Backend::opensearch().with(json!({"host": elastic}));
    for (name, declared, sent) in [("legacy", "LegacyBM25", "BM25"), ("plain", "BM25", "scripted")] {
        scores(&backend, name, &json!({"type": declared}));
        let indexes = ask("GET", &format!("{}/_settings", backend.name(name)), Json::Null);
        let index = indexes.as_object().unwrap().values().next().unwrap();
        assert_eq!(index["settings"]["index"]["similarity"]["default"]["type"], sent);
    }
}
