//! Searches and writes, against doing them the slow and obvious way.

use std::collections::BTreeMap;

use matchbook::config::WriteMode;
use matchbook::journal::Journal;
use matchbook::search::{FuzzyTerms, Searcher, Template};
use matchbook::table::Value;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::Scratch;
use crate::support::seeded;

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
    fn fuzzy_terms_find_what_measuring_every_word_finds(
        known in prop::collection::btree_set(prop_oneof![9 => "[abcAé]{1,7}", 1 => "a{18,26}[abc]{4}"], 1..1500),
        asked in prop::collection::vec((prop_oneof!["[abcAé]{1,8}", "a{18,26}[abc]{4}"], 0..3_usize, any::<bool>()), 12),
    ) {
        let fuzzy_terms = FuzzyTerms::new(known.iter().map(|word| (word, ())));
        for (word, edits, swaps) in asked {
            let mut found = BTreeMap::new();
            fuzzy_terms.near(&word, edits, swaps, |near, distance, ()| _ = found.insert(near, distance));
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
