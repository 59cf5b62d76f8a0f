//! Generated queries get the same hits from the embedded index and from OpenSearch.

use std::collections::HashMap;

use matchbook::search::Answers;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value as Json, json};

use crate::backend::*;

const DOCUMENTS: usize = 400;
const QUERIES: usize = 600;

struct Generator(ChaCha8Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// Few syllables, so that many words are an edit or two apart.
    fn word(&mut self) -> String {
        let syllables = ["ma", "mar", "ri", "ré", "Lu", "an", "na", "el", "tin", "o'", "BER"];
        (0..self.0.random_range(1..4)).map(|_| self.pick(&syllables)).collect()
    }

    fn words(&mut self) -> String {
        let words: Vec<String> = (0..self.pick(&[0, 1, 1, 1, 1, 2, 2, 3])).map(|_| self.word()).collect();
        words.join(self.pick(&[" ", "-", ", "]))
    }

    fn day(&mut self) -> String {
        format!("195{}-0{}-11", self.0.random_range(0..4), self.0.random_range(1..4))
    }

    fn document(&mut self) -> Json {
        let sloppy = self.day().replace("-03-", "-00-");
        json!([
            self.words(),
            self.words(),
            self.word(),
            self.word(),
            self.0.random_range(0..20),
            self.day(),
            sloppy,
            [self.word(), self.word()]
        ])
    }

    fn query(&mut self, depth: usize) -> Json {
        let text = self.pick(&["plain", "folded", "aliases"]);
        let any = self.pick(&["plain", "folded", "aliases", "code", "lower", "plain.keyword"]);
        match self.0.random_range(0..if depth == 0 { 12 } else { 18 }) {
            0 => json!({"match": {any: self.words()}}),
            1 | 2 => json!({"match": {any: {"query": self.words(), "fuzziness": self.pick(&["auto", "1", "2"])}}}),
            3 => json!({"match": {text: {"query": self.words(), "operator": "and", "boost": 2}}}),
            4 => json!({"term": {any: self.word()}}),
            5 => {
                json!({"span_first": {"match": {"span_term": {text: self.word().to_lowercase()}}, "end": self.pick(&[1, 2])}})
            }
            6 => json!({"constant_score": {"filter": {"exists": {"field": any}}}}),
            7 => json!({"range": {"age": {self.pick(&["gt", "gte", "lt", "lte"]): self.0.random_range(0..20)}}}),
            8 => json!({"match": {self.pick(&["born", "sloppy"]): self.day()}}),
            9 => json!({"multi_match": {"query": self.words(), "fields": ["plain", "folded^2"]}}),
            10 => json!({"match": {"age": self.0.random_range(0..20)}}),
            11 => json!({"match_all": {}}),
            _ => {
                let counts =
                    [&[0, 1, 1, 2][..], &[0, 1, 2, 3], &[0, 0, 1], &[0, 0, 0, 1]].map(|counts| self.pick(counts));
                let [must, should, filter, must_not] =
                    counts.map(|count| (0..count).map(|_| self.query(depth - 1)).collect::<Json>());
                let mut clauses = json!({"must": must, "should": should, "filter": filter, "must_not": must_not});
                if counts[1] > 1 && self.0.random_bool(0.5) {
                    clauses["minimum_should_match"] = self.pick(&[1, 2]).into();
                }
                json!({"bool": clauses})
            }
        }
    }
}

fn scores(answers: &Answers) -> HashMap<String, f32> {
    let id = |hit| answers.documents.get("_id").unwrap().text(hit).into_owned();
    answers.hits(0).map(|hit| (id(hit), answers.scores[hit])).collect()
}

#[test]
fn hits_are_the_same_and_scores_within_one_percent() {
    let mut generator = Generator(ChaCha8Rng::seed_from_u64(1));
    let columns = ["plain", "folded", "code", "lower", "age", "born", "sloppy", "aliases"];
    let rows = table(&columns, (0..DOCUMENTS).map(|_| generator.document()).collect());
    let filters = json!(["lowercase", "asciifolding"]);
    let body = json!({
        "settings": {"analysis": {
            "analyzer": {"folded": {"tokenizer": "standard", "filter": filters}},
            "normalizer": {"lower": {"type": "custom", "filter": filters}},
        }},
        "mappings": {"properties": {
            "folded": {"type": "text", "analyzer": "folded"},
            "code": {"type": "keyword"},
            "lower": {"type": "keyword", "normalizer": "lower"},
            "sloppy": {"type": "keyword"},
        }},
    });
    let backends = [Backend::embedded(), Backend::opensearch()];
    let [embedded, cluster] = backends.each_ref().map(|backend| {
        let dataset = backend.open("t", json!({"body": body})).unwrap();
        put(&dataset, &rows);
        dataset.searcher().unwrap()
    });
    let (mut differences, mut with_hits) = (Vec::new(), 0);
    for _ in 0..QUERIES {
        let search = json!({"size": DOCUMENTS, "query": generator.query(2)});
        let [ours, theirs] = [&embedded, &cluster]
            .map(|searcher| searcher.search(&search).unwrap_or_else(|error| panic!("{search}: {error}")));
        let (our_scores, their_scores) = (scores(&ours), scores(&theirs));
        let differs = |(id, score): &(&String, &f32)| {
            our_scores.get(*id).is_none_or(|ours| (ours - *score).abs() > 0.01 * score.abs())
        };
        let different = their_scores.iter().find(differs).map(|(id, score)| (our_scores.get(id), score));
        if ours.totals != theirs.totals || different.is_some() {
            differences.push(format!(
                "{}: totals {:?} and {:?}, scores {different:?}",
                search["query"], ours.totals, theirs.totals
            ));
        }
        with_hits += usize::from(!their_scores.is_empty());
    }
    differences.sort_by_key(String::len);
    assert!(
        differences.is_empty(),
        "{} differ. The shortest:\n{}",
        differences.len(),
        differences[..differences.len().min(12)].join("\n")
    );
    assert!(with_hits > QUERIES / 2);
}
