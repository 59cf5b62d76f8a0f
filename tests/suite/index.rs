//! The embedded index: what it stores, what it finds, and how it scores.

use std::collections::BTreeMap;

use matchbook::config::WriteMode;
use matchbook::error::Result;
use matchbook::journal::Journal;
use matchbook::search::{Index, Searcher, Sieve, Template};
use matchbook::table::{Batch, Schema, Stream, Value};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{Sandbox, seeded};

struct Scratch {
    folder: tempfile::TempDir,
    index: Index,
    definition: Json,
}

fn table(names: &[&str], rows: &[Vec<Value>]) -> Stream {
    Stream::from_table(Batch::from_rows(&Schema::new(names.iter().copied()), rows))
}

fn cells(rows: Json) -> Vec<Vec<Value>> {
    serde_json::from_value(rows).unwrap()
}

impl Scratch {
    fn new(definition: Json) -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        Scratch { index: Index::new("people", folder.path()), folder, definition }
    }

    /// One column, `v`, with this mapping.
    fn of(field: Json, analysis: Json, values: Json) -> Scratch {
        let scratch =
            Scratch::new(json!({"settings": {"analysis": analysis}, "mappings": {"properties": {"v": field}}}));
        let rows: Vec<_> = values.as_array().unwrap().iter().map(|value| vec![value.into()]).collect();
        scratch.write(WriteMode::Create, &["v"], &rows).unwrap();
        scratch
    }

    fn write(&self, mode: WriteMode, names: &[&str], rows: &[Vec<Value>]) -> Result<()> {
        self.index.write(table(names, rows), self.definition.clone(), mode, 0, &Journal::default())?.commit()
    }

    fn read(&self) -> Batch {
        self.index.read(None, (0, 1), &Journal::default()).unwrap().collect().unwrap()
    }

    fn rows(&self) -> Vec<Vec<Value>> {
        let all = self.read();
        (0..all.len()).map(|row| all.row(row)).collect()
    }

    /// The `v` of each hit, best first.
    #[track_caller]
    fn finds(&self, query: Json) -> Json {
        let hits = self.index.search(&json!({"query": query})).unwrap().documents;
        (0..hits.len()).map(|hit| hits.record(hit)["v"].clone()).collect()
    }

    #[track_caller]
    fn refuses(&self, query: Json, words: &str) {
        let error = self.index.search(&json!({"query": query})).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.folder.path()).unwrap().count()
    }
}

/// A search over `a` and `b`, two columns of words, done the slow and obvious way.
#[derive(Clone, Debug)]
enum Model {
    Match { field: usize, words: Vec<String>, edits: usize, expansions: usize, all: bool },
    Phrase(usize, Vec<String>),
    First(usize, String),
    Prefix(usize, String),
    Bool { must: Vec<Model>, should: Vec<Model>, filter: Vec<Model>, must_not: Vec<Model>, least: usize },
}

type Document = [Vec<String>; 2];
const FIELDS: [&str; 2] = ["a", "b"];

impl Model {
    fn json(&self) -> Json {
        let all = |models: &[Model]| models.iter().map(Model::json).collect::<Vec<_>>();
        match self {
            Model::Match { field, words, edits, expansions, all } => json!({"match": {FIELDS[*field]: {
                "query": words.join(" ").to_uppercase(), "fuzziness": edits, "max_expansions": expansions,
                "operator": if *all { "and" } else { "or" },
            }}}),
            Model::Phrase(field, words) => json!({"match_phrase": {FIELDS[*field]: words.join(" ")}}),
            Model::First(field, word) => {
                json!({"span_first": {"match": {"span_term": {FIELDS[*field]: word}}, "end": 1}})
            }
            Model::Prefix(field, start) => json!({"prefix": {FIELDS[*field]: {"value": start, "boost": 2}}}),
            Model::Bool { must, should, filter, must_not, least } => json!({"bool": {
                "must": all(must), "should": all(should), "filter": all(filter), "must_not": all(must_not),
                "minimum_should_match": least,
            }}),
        }
    }

    fn score(&self, index: &[Document], document: &Document) -> Option<f64> {
        let frequency =
            |field: usize, word: &String| index.iter().filter(|row| row[field].contains(word)).count() as f64;
        let filled = |field: usize| index.iter().filter(|row| !row[field].is_empty()).count() as f64;
        let idf = |field, frequency: f64| (1.0 + (filled(field) - frequency + 0.5) / (frequency + 0.5)).ln();
        let tf = |field: usize, count: usize| {
            let average = index.iter().map(|row| row[field].len()).sum::<usize>() as f64 / filled(field);
            (count > 0)
                .then(|| count as f64 / (count as f64 + 1.2 * (0.25 + 0.75 * document[field].len() as f64 / average)))
        };
        let scores = |models: &[Model]| models.iter().map(|model| model.score(index, document)).collect::<Vec<_>>();
        match self {
            &Model::Match { field, ref words, edits, expansions, all } => {
                let word_score = |word: &String| {
                    let terms =
                        index.iter().flat_map(|row| &row[field]).map(|term| (strsim::osa_distance(word, term), term));
                    let likeness = |(edits, term): (usize, &String)| {
                        1.0 - edits as f64 / word.chars().count().min(term.chars().count()) as f64
                    };
                    let mut near: Vec<_> =
                        terms.filter(|term| term.0 <= edits).map(|term| (likeness(term), term.1)).collect();
                    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
                    near.dedup();
                    near.truncate(expansions);
                    let idf = idf(field, near.iter().map(|term| frequency(field, term.1)).fold(0.0, f64::max));
                    let count = |term| document[field].iter().filter(|word| *word == term).count();
                    near.iter()
                        .filter_map(|(likeness, term)| Some(likeness.max(0.0) * idf * tf(field, count(*term))?))
                        .reduce(|a, b| a + b)
                };
                let found: Vec<f64> = words.iter().filter_map(word_score).collect();
                (found.len() >= if all { words.len() } else { 1 }).then(|| found.iter().sum())
            }
            Model::Phrase(field, words) => {
                let count = document[*field].windows(words.len()).filter(|window| window == words).count();
                Some(tf(*field, count)? * words.iter().map(|word| idf(*field, frequency(*field, word))).sum::<f64>())
            }
            Model::First(field, word) => Some(
                tf(*field, usize::from(document[*field].first() == Some(word)))? * idf(*field, frequency(*field, word)),
            ),
            Model::Prefix(field, start) => document[*field].iter().any(|word| word.starts_with(start)).then_some(2.0),
            Model::Bool { must, should, filter, must_not, least } => {
                let optional: Vec<f64> = scores(should).into_iter().flatten().collect();
                let least = if must.is_empty() && filter.is_empty() { 1.max(*least) } else { *least };
                let passes = scores(filter).iter().all(Option::is_some) && scores(must_not).iter().all(Option::is_none);
                let required: f64 = scores(must).into_iter().sum::<Option<f64>>()?;
                (passes && optional.len() >= least).then(|| required + optional.iter().sum::<f64>())
            }
        }
    }
}

fn words(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(prop_oneof!["[abé]{1,2}", "[abcé]{3,6}"], count)
}

fn models() -> impl Strategy<Value = Model> {
    let leaf = prop_oneof![
        4 => (0..2_usize, words(1..3), 0..3_usize, 1..8_usize, any::<bool>())
            .prop_map(|(field, words, edits, expansions, all)| Model::Match { field, words, edits, expansions, all }),
        1 => (0..2_usize, words(1..3)).prop_map(|(field, words)| Model::Phrase(field, words)),
        1 => (0..2_usize, "[ab]{1,2}").prop_map(|(field, word)| Model::First(field, word)),
        1 => (0..2_usize, "[abé]{1,3}").prop_map(|(field, start)| Model::Prefix(field, start)),
    ];
    leaf.prop_recursive(2, 12, 3, |inner| {
        let some = |range| prop::collection::vec(inner.clone(), range);
        (some(0..3), some(1..4), some(0..2), some(0..2), 0..3_usize)
            .prop_map(|(must, should, filter, must_not, least)| Model::Bool { must, should, filter, must_not, least })
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn searches_agree_with_brute_force(
        documents in prop::collection::vec([words(0..4), words(0..3)], 1..40),
        models in prop::collection::vec(models(), 12),
    ) {
        let scratch = Scratch::new(json!({}));
        let rows: Vec<Vec<Value>> = (documents.iter().enumerate())
            .map(|(at, [a, b])| vec![at.into(), a.join(" ").into(), b.join("-").into()])
            .collect();
        scratch.write(WriteMode::Create, &["n", "a", "b"], &rows).unwrap();
        for model in models {
            let answers = scratch.index.search(&json!({"size": 100, "query": model.json()})).unwrap();
            let numbers = answers.documents.column("n").unwrap();
            let found: BTreeMap<Value, f32> = numbers.cells().map(|cell| cell.to_value()).zip(answers.scores.clone()).collect();
            prop_assert!(answers.scores.is_sorted_by(|a, b| a >= b));
            prop_assert_eq!(answers.totals[0] as usize, found.len());
            for (at, document) in documents.iter().enumerate() {
                let (ours, expected) = (found.get(&at.into()), model.score(&documents, document));
                let agree = ours.zip(expected).map_or(ours.is_some() == expected.is_some(), |(a, b)| (f64::from(*a) - b).abs() < 1e-4);
                prop_assert!(agree, "row {at} scores {ours:?}, not {expected:?}, for {}", model.json());
            }
        }
    }

    /// With `min_score`, every candidate is scored; without, a long list of them is tallied.
    #[test]
    fn tallying_gives_what_scoring_every_candidate_gives(
        documents in prop::collection::vec(["[ab]{1,3}( [abc]{1,3}){0,2}", "[ab]{1,2}"], 900),
        models in prop::collection::vec(models(), 12),
    ) {
        let scratch = Scratch::new(json!({"mappings": {"properties": {"a": {"type": "text"}}}}));
        let rows: Vec<Vec<Value>> = documents.into_iter().map(|row| row.map(Value::from).into()).collect();
        scratch.write(WriteMode::Create, &FIELDS, &rows).unwrap();
        for model in models {
            let common = json!({"multi_match": {"query": "a b", "fields": ["a", "b.keyword^3", "b"], "tie_breaker": 0.3}});
            let query = json!({"bool": {"should": [model.json(), common, {"terms": {"b": ["ab", "b"]}}]}});
            let [a, b] = [0.0, 1e-9].map(|least| scratch.index.search(&json!({"query": query, "min_score": least})).unwrap());
            prop_assert!(a.documents.column("_id").unwrap().cells().eq(b.documents.column("_id").unwrap().cells()));
            prop_assert!(a.scores == b.scores && a.totals >= b.totals);
            let all = scratch.index.read(Some(&Template::literal(&(&json!({"query": query})).into()).unwrap()), (0, 1), &Journal::default());
            prop_assert_eq!(a.totals[0] as usize, all.unwrap().collect().unwrap().len());
        }
    }

    #[test]
    fn the_sieve_finds_what_measuring_every_word_finds(
        known in prop::collection::btree_set(prop_oneof![9 => "[abcAé]{1,7}", 1 => "a{18,26}[abc]{4}"], 1..1500),
        asked in prop::collection::vec((prop_oneof!["[abcAé]{1,8}", "a{18,26}[abc]{4}"], 0..3_usize, any::<bool>()), 12),
    ) {
        let sieve = Sieve::new(|add| known.iter().for_each(|word| add(word, ())));
        for (word, edits, swaps) in asked {
            let mut found = BTreeMap::new();
            sieve.near(&word, edits, swaps, |near, distance, ()| _ = found.insert(near, distance));
            let distance = if swaps { strsim::osa_distance } else { strsim::levenshtein };
            let expected = known.iter().map(|near| (near.as_str(), distance(&word, near))).filter(|near| near.1 <= edits);
            prop_assert_eq!(found, expected.collect());
        }
    }

    #[test]
    fn writes_agree_with_a_map_by_id(
        writes in prop::collection::vec((0..3_usize, prop::collection::vec(("[1-6]", "[xy]?", "[xy]?"), 0..6)), 1..5),
    ) {
        let (scratch, mut expected) = (Scratch::new(json!({})), indexmap::IndexMap::<String, Vec<Value>>::new());
        for (mode, rows) in writes {
            let mode = [WriteMode::Create, WriteMode::Append, WriteMode::Update][mode];
            let rows: Vec<Vec<Value>> = rows.into_iter().map(|(id, a, b)| vec![id.into(), a.into(), b.into()]).collect();
            scratch.write(mode, &["_id", "a", "b"], &rows).unwrap();
            expected.retain(|_, _| mode != WriteMode::Create);
            for row in rows {
                let stored = expected.entry(row[0].to_string()).or_insert(vec![Value::Null; 3]);
                for (old, new) in stored.iter_mut().zip(row).filter(|(_, new)| mode != WriteMode::Update || !new.is_blank()) {
                    *old = if new.is_blank() { Value::Null } else { new };
                }
            }
            prop_assert_eq!(scratch.rows(), expected.values().cloned().collect::<Vec<_>>());
            let with_x = expected.values().filter(|row| row[1] == "x".into()).count() as u64;
            prop_assert_eq!(scratch.index.search(&json!({"query": {"match": {"a": "x"}}})).unwrap().totals, [with_x]);
            prop_assert_eq!(scratch.files(), 1 + usize::from(!expected.is_empty()));
        }
    }
}

#[test]
fn scores_do_not_depend_on_how_the_rows_were_written() {
    let row = |at: usize| vec![format!("{at}").into(), format!("name{} x{}", at % 97, at % 5).into()];
    let rows: Vec<Vec<Value>> = (0..66_000).map(row).collect();
    let (whole, pieces) = (Scratch::new(json!({})), Scratch::new(json!({})));
    whole.write(WriteMode::Create, &["_id", "v"], &rows).unwrap();
    pieces.write(WriteMode::Create, &["_id", "v"], &rows[..65_900]).unwrap();
    pieces.write(WriteMode::Append, &["_id", "v"], &rows[65_890..]).unwrap();
    assert_eq!(pieces.files(), 3);
    let clauses =
        json!([{"match": {"v": {"query": "nmae12", "fuzziness": 2}}}, {"range": {"v.keyword": {"gte": "name3"}}}]);
    let body = json!({"size": 5000, "query": {"bool": {"must": clauses, "should": {"term": {"v": "x1"}}}}});
    let [a, b] = [whole, pieces].map(|scratch| scratch.index.search(&body).unwrap());
    assert!(
        a.scores.len() > 100
            && a.documents.column("_id").unwrap().cells().eq(b.documents.column("_id").unwrap().cells())
    );
    assert_eq!((a.totals, a.scores), (b.totals, b.scores));
}

#[test]
fn rows_come_back_in_order_with_their_types_and_stable_ids() {
    let (day, scratch) = (jiff::civil::date(1948, 3, 9), Scratch::new(json!({})));
    let nested = Value::from(&json!({"town": "Sète", "codes": [1, 2]}));
    let row = vec![
        "007".into(),
        7_i64.into(),
        0.5.into(),
        true.into(),
        day.into(),
        Value::Tuple(["a".into()].into()),
        nested,
    ];
    let names = ["text", "int", "float", "bool", "date", "tuple", "map"];
    scratch.write(WriteMode::Create, &names, &[row.clone(), row.clone()]).unwrap();
    let first = scratch.rows();
    assert_eq!(format!("{:?}", &first[1][1..]), format!("{row:?}"));
    assert_ne!(first[0][0], first[1][0]);
    scratch.write(WriteMode::Append, &names, &[row.clone(), row]).unwrap();
    assert_eq!(scratch.rows(), first);
    for (field, value) in
        [("int", "7"), ("bool", "true"), ("date", "1948-03-09"), ("map.town", "SÈTE"), ("map.codes", "2")]
    {
        assert_eq!(scratch.index.search(&json!({"query": {"match": {field: value}}})).unwrap().totals, [2], "{field}");
    }
}

#[test]
fn an_uncommitted_or_failed_write_leaves_the_index_as_it_was() {
    let scratch = Scratch::of(json!({"type": "short"}), json!({}), json!([1]));
    let (before, prepared) =
        (scratch.rows(), scratch.index.prepare(&Template::literal(&(&json!({})).into()).unwrap()).unwrap());
    drop(scratch.index.write(
        table(&["v"], &cells(json!([[2]]))),
        json!({}),
        WriteMode::Create,
        0,
        &Journal::default(),
    ));
    let error = scratch.write(WriteMode::Create, &["v"], &cells(json!([[3], [70000]]))).unwrap_err();
    assert!(error.message().starts_with("row 2: field `v`"), "{error}");
    assert_eq!((scratch.rows(), scratch.files()), (before, 2));

    std::fs::write(scratch.folder.path().join("left-by-a-crash.part"), "x").unwrap();
    scratch.write(WriteMode::Create, &["v"], &cells(json!([[4], [5]]))).unwrap();
    assert_eq!(scratch.files(), 2);
    assert_eq!(prepared.answer(&Batch::from_rows(&Schema::default(), &[vec![]])).unwrap().totals, [1]);
}

#[test]
fn a_newer_or_damaged_index_is_refused() {
    let scratch = Scratch::of(json!({"type": "text"}), json!({}), json!(["Ana"]));
    let mut files = std::fs::read_dir(scratch.folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let part = files.find(|path| path.extension().unwrap() == "part").unwrap();
    std::fs::write(&part, &std::fs::read(&part).unwrap()[..300]).unwrap();
    scratch.refuses(json!({"match_all": {}}), "is damaged");
    std::fs::write(scratch.folder.path().join("index.json"), r#"{"format": 2}"#).unwrap();
    scratch.refuses(json!({"match_all": {}}), "has format 2");
    assert!(scratch.write(WriteMode::Create, &["v"], &[]).is_err() && scratch.index.delete().is_err());
    assert_eq!(scratch.files(), 2);
}

#[test]
fn an_index_of_format_1_still_answers() {
    let index = Index::new("people", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/index-1").as_ref());
    let clauses =
        json!([{"match": {"name": {"query": "Lucie", "fuzziness": 2}}}, {"range": {"born": {"lt": "1960-01-01"}}}]);
    let answers = index.search(&json!({"query": {"bool": {"must": clauses}}})).unwrap();
    let born = Value::DateTime(jiff::civil::date(1950, 3, 2).at(0, 0, 0, 0));
    assert_eq!((answers.totals, answers.documents.row(0)), (vec![1], vec!["b".into(), "Luc Fay".into(), born]));
}

#[test]
fn custom_analysers_fold_rewrite_and_sound_out() {
    let analysis = json!({
        "char_filter": {"letters": {"type": "pattern_replace", "pattern": "[^\\p{L}]+", "replacement": " "}},
        "tokenizer": {"starts": {"type": "edge_ngram", "min_gram": 2, "max_gram": 4, "token_chars": ["letter"]}},
        "filter": {"sound": {"type": "phonetic", "encoder": "doublemetaphone", "replace": false}, "unused": {"type": "kstem"}},
        "normalizer": {"plain": {"type": "custom", "char_filter": ["letters"], "filter": ["lowercase", "asciifolding"]}},
        "analyzer": {
            "names": {"tokenizer": "standard", "char_filter": "letters", "filter": ["lowercase", "asciifolding", "sound"]},
            "starts": {"tokenizer": "starts", "filter": "lowercase"},
        },
    });
    let field = json!({"type": "text", "analyzer": "names", "fields": {
        "raw": {"type": "keyword", "normalizer": "plain"},
        "start": {"type": "text", "analyzer": "starts", "search_analyzer": "standard"},
    }});
    let scratch = Scratch::of(field, analysis, json!(["Lebœuf-D'Arvel", "Philippe", "Smith", ["Jean", "Paul"]]));
    assert_eq!(scratch.finds(json!({"match": {"v": "ARVEL"}})), json!(["Lebœuf-D'Arvel"]));
    assert_eq!(scratch.finds(json!({"match": {"v": "Filip"}})), json!(["Philippe"]));
    assert_eq!(scratch.finds(json!({"match": {"v": "Schmidt"}})), json!(["Smith"]));
    assert_eq!(scratch.finds(json!({"term": {"v.raw": "LEBOEUF d’Arvel"}})), json!(["Lebœuf-D'Arvel"]));
    assert_eq!(scratch.finds(json!({"match": {"v.start": "PHI"}})), json!(["Philippe"]));
    assert_eq!(scratch.finds(json!({"match_phrase": {"v": "Jean Paul"}})), json!([]));
    assert_eq!(scratch.finds(json!({"multi_match": {"query": "smi paul", "fields": ["v.st*^9", "v"]}}))[0], "Smith");
    let error =
        Index::check_definition(&json!({"mappings": {"properties": {"v": {"type": "text", "analyzer": "french"}}}}));
    assert!(error.unwrap_err().message().contains("analyzer `french`"));
}

#[test]
fn numbers_and_dates_compare_by_value() {
    let numbers = Scratch::of(json!({"type": "integer"}), json!({}), json!(["10", 9, "-3", ""]));
    assert_eq!(numbers.finds(json!({"range": {"v": {"gt": -3, "lte": 9.5}}})), json!([9]));
    assert_eq!(numbers.finds(json!({"terms": {"v": [10, "-3", 2.5]}})), json!(["10", "-3"]));
    assert_eq!(numbers.finds(json!({"bool": {"must_not": {"exists": {"field": "v"}}}})), json!([null]));
    assert_eq!(numbers.finds(json!({"match": {"v": ""}})), json!([]));
    numbers.refuses(json!({"match": {"v": "ten"}}), "not a whole number");
    let dates =
        Scratch::of(json!({"type": "date", "format": "dd/MM/yyyy"}), json!({}), json!(["02/03/1950", "01/12/1949"]));
    assert_eq!(dates.finds(json!({"range": {"v": {"lt": "1950", "format": "yyyy"}}})), json!(["01/12/1949"]));
    assert_eq!(dates.finds(json!({"match": {"v": "02/03/1950"}})), json!(["02/03/1950"]));
}

#[test]
fn undeclared_dates_never_match_by_their_year_alone() {
    for values in
        [["1950-03-02", "1950-07-11"], ["1950-03-02", "1950-00-00"], ["1950-00-00", "1950-03-02"], ["?", "1950-03-02"]]
    {
        let scratch = Scratch::new(json!({}));
        scratch.write(WriteMode::Create, &["v"], &values.map(|value| vec![value.into()])).unwrap();
        assert_eq!(scratch.finds(json!({"match": {"v": "1950-03-02"}})), json!(["1950-03-02"]));
        assert_eq!(scratch.finds(json!({"match": {"v": "1950-03-09"}})), json!([]), "{values:?}");
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let scratch = Scratch::new(json!({}));
    scratch.write(WriteMode::Create, &["surname"], &cells(json!([["Roy"]]))).unwrap();
    scratch.refuses(json!({"bool": {"should": [{"wildcard": {"surname": "R*"}}]}}), "clause `wildcard`");
    scratch.refuses(json!({"match_phrase": {"surname": {"query": "Roy", "rewrite": 1}}}), "option `rewrite`");
    scratch.refuses(json!({"match": {"surnme": "Roy"}}), "did you mean `surname`?");
    scratch.refuses(
        (0..60).fold(json!({"match_all": {}}), |inner, _| json!({"bool": {"must": inner}})),
        "nested 100 deep",
    );
}

#[test]
fn slop_lets_the_words_of_a_phrase_move() {
    let scratch =
        Scratch::of(json!({"type": "text"}), json!({}), json!(["Paul Jean", "Jean Marie Paul", "Jean Paul", "Jean"]));
    let phrase = |text: &str, slop: u32| scratch.finds(json!({"match_phrase": {"v": {"query": text, "slop": slop}}}));
    assert_eq!(phrase("jean paul", 1), json!(["Jean Paul", "Jean Marie Paul"]));
    assert_eq!(phrase("jean paul", 2), json!(["Jean Paul", "Jean Marie Paul", "Paul Jean"]));
    assert_eq!(phrase("jean jean", 5), json!([]));
}

#[test]
fn headers_in_another_case_mean_the_same_fields() {
    let scratch = Scratch::new(json!({"mappings": {"properties": {"type": {"type": "keyword"}}}}));
    scratch.write(WriteMode::Create, &["TYPE", "Name"], &cells(json!([["a b", "Roy"]]))).unwrap();
    scratch.write(WriteMode::Append, &["name", "Type"], &cells(json!([["Roy", "a"]]))).unwrap();
    assert_eq!(scratch.read().names().map(|name| &**name).collect::<Vec<_>>(), ["_id", "TYPE", "Name"]);
    let rows = Batch::from_rows(&Schema::new(["kind"]), &cells(json!([["a b"], ["b"]])));
    let body = json!({"query": {"bool": {"must": [{"match": {"type": "kind"}}, {"match": {"NAME": "roy"}}]}}});
    let prepared = scratch.index.prepare(&Template::bind(&(&body).into(), &rows.schema()).unwrap()).unwrap();
    assert_eq!(prepared.answer(&rows).unwrap().totals, [1, 0]);
}

const DATASETS: &str = "
datasets:
  deaths_file: {connector: upload, table: deaths.csv}
  clients: {connector: upload, table: clients.csv}
  out: {connector: upload, table: out.csv}
  deaths:
    connector: elasticsearch
    table: deaths
    body:
      settings: {index.number_of_shards: 3}
      mappings: {person: {_all: {enabled: False}, dynamic: False, properties: {name: {type: string}, age: {type: short}}}}
recipes:
  index: {input: deaths_file, output: deaths}
";

/// An index of three people, and a recipe `find` that joins three clients with it.
fn register(options: &str, join: &str) -> Sandbox {
    let recipe =
        format!("  find: {{input: clients, output: out, {options} steps: [join: {{dataset: deaths, {join}}}]}}\n");
    let sandbox = Sandbox::with(&[
        ("conf/test.yml", &format!("{DATASETS}{recipe}")),
        ("upload/deaths.csv", "name;age\nAna Roy;80\nLuc Fay;\nAna Roy;91\n"),
        ("upload/clients.csv", "Family;Years\nRoy;91\nDupont;old\nFay;\n"),
    ]);
    sandbox.succeeds(&["run", "index"]);
    sandbox
}

#[test]
fn a_join_gives_a_row_for_each_hit() {
    let query = "type: elasticsearch, query: {query: {constant_score: {filter: {match: {name: ' family'}}}}}";
    let sandbox = register("", &format!("{query}, prefix: d_, keep_unmatched: true"));
    sandbox.succeeds(&["run", "find"]);
    let header = "Family;Years;d_total;matchid_hit_matches_unfiltered;d_max_score;d_name;d_age;d_score";
    let rows =
        "Roy;91;2;2;1.0;Ana Roy;80;1.0\nRoy;91;2;2;1.0;Ana Roy;91;1.0\nDupont;old;0;0;;;;\nFay;;1;1;1.0;Luc Fay;;1.0";
    assert_eq!(sandbox.read("upload/out.csv"), format!("{header}\n{rows}\n"));

    let sandbox = register("", &format!("{query}, unfold: false"));
    sandbox.succeeds(&["run", "find"]);
    let output = sandbox.read("upload/out.csv");
    assert!(
        output.contains("Dupont;old;0;0;;[]\n")
            && output.ends_with("'_score': 1.0, '_source': {'name': 'Luc Fay'}}]\n")
    );
}

#[test]
fn a_misspelt_column_is_not_searched_for_as_text() {
    register("", "query: {query: {match: {name: Famly}}}").exits(2, &["run", "find"], &["did you mean `Family`?"]);
    let literal = register("", "query: {query: {match: {name: {literal: Famly}}}}");
    literal.exits(0, &["run", "find"], &["names no column", "matched no row"]);
}

#[test]
fn a_cell_that_makes_no_query_follows_on_error() {
    let join = "query: {query: {match: {age: Years}}, _source: [name]}";
    register("", join).exits(2, &["run", "find"], &["clients.csv, line 3", "field `age`"]);
    for (policy, rows) in [("drop_row", 1), ("blank", 2)] {
        let sandbox = register(&format!("on_error: {policy},"), join);
        sandbox.succeeds(&["run", "find"]);
        assert_eq!(sandbox.read("upload/out.csv").lines().count(), 1 + rows);
    }
}

#[test]
fn shards_and_selections_read_back_as_one_index() {
    let sandbox = register("", "query: {query: {match: {name: Family}}}");
    let copy = "recipes: {copy: {input: {dataset: deaths, select: {query: {range: {age: {gte: 50}}}}}, output: out}}";
    sandbox.write("conf/copy.yml", copy);
    sandbox.write("upload/deaths.csv", "name;age\nAna;80\nLuc;20\nZoé;91\n");
    sandbox.succeeds(&["run", "index", "--shard", "2/2"]);
    sandbox.exits(2, &["run", "index", "--commit", "2"], &["1/2"]);
    sandbox.succeeds(&["run", "index", "--shard", "1/2"]);
    sandbox.succeeds(&["run", "index", "--commit", "2"]);
    sandbox.succeeds(&["run", "copy"]);
    let output = sandbox.read("upload/out.csv");
    let rows: Vec<_> = output.lines().map(|line| line.split_once(';').unwrap().1).collect();
    assert_eq!(rows, ["name;age", "Ana;80", "Zoé;91"]);
}
