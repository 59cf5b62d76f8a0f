//! Review through the library, on workspaces that the binary has run recipes in.

mod decisions;
mod http;
mod queues;
mod settings;

use matchbook::review::{Decision, PairQuery, Review, ReviewPair};
use matchbook::state::decisions::{Verdict, Via};
use matchbook::workspace::Workspace;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::Sandbox;

const PEOPLE: &str = "\
name,town,hit_name,hit_town,confiance
Ana Roy,Lyon,ANA ROY,Lyon,98
Luc Fay,Paris,Luc Fay,Paris 14e,71
Zoé Marin,Brest,Zoe Morin,Brest,56
Paul Ott,Metz,Paula Ott,Nancy,48
Iris Kahn,Nice,Omar Diaz,Lille,12
";

/// A workspace in which the recipe `copy` has written the dataset `pairs` from `upload/input.csv`.
struct Project(Sandbox);

impl Project {
    fn new(rows: &str, validation: &str) -> Project {
        Project::on("connector: upload, table: pairs.csv", rows, validation)
    }

    fn on(place: &str, rows: &str, validation: &str) -> Project {
        let project = Project(Sandbox::with(&[]));
        project.declare(place, validation);
        project.rerun(rows);
        project
    }

    fn declare(&self, place: &str, validation: &str) {
        let yaml = format!(
            "datasets:\n  input: {{connector: upload, table: input.csv}}\n  pairs: {{{place}, validation: {validation}}}\n\
             recipes:\n  copy: {{input: input, output: pairs}}\n"
        );
        self.0.write("conf/project.yml", yaml);
    }

    fn rerun(&self, rows: &str) {
        self.0.write("upload/input.csv", rows);
        self.0.succeeds(&["run", "copy"]);
    }

    /// As after a restart: nothing is in memory.
    fn review(&self) -> Review {
        Workspace::open(self.0.root()).unwrap().review("pairs").unwrap()
    }

    /// The dataset as another process reads it.
    fn rows(&self) -> Vec<Value> {
        self.0.succeeds(&["show", "pairs", "-o", "shown.json"]);
        self.0.json("shown.json").as_array().unwrap().clone()
    }

    /// Each decided row as `name decision indecision`, sorted.
    fn decided(&self) -> Vec<String> {
        let rows = self.rows().into_iter().filter(|row| !row["validation_done"].is_null());
        let line = |row: Value| {
            format!("{} {} {}", row["name"].as_str().unwrap(), row["validation_decision"], row["validation_indecision"])
        };
        let mut lines: Vec<String> = rows.map(line).collect();
        lines.sort();
        lines
    }
}

fn from<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

fn listed(review: &Review, query: Value) -> Vec<ReviewPair> {
    review.list(&from::<PairQuery>(query)).unwrap().pairs
}

fn names(pairs: &[ReviewPair]) -> Vec<&str> {
    pairs.iter().map(|pair| pair.record["name"].as_str().unwrap()).collect()
}

fn pair_of(review: &Review, name: &str) -> ReviewPair {
    listed(review, json!({})).into_iter().find(|pair| pair.record["name"] == name).unwrap()
}

fn decision(pair: &ReviewPair, verdict: Verdict) -> Decision {
    Decision { key: pair.key.clone(), verdict, request: None, settles: false, via: Via::Pair }
}

fn decide(review: &Review, reviewer: &str, name: &str, verdict: Verdict) {
    review.decide(reviewer, vec![decision(&pair_of(review, name), verdict)]).unwrap();
}

/// `count` pairs whose scores go round from 0 to 99.
fn many(count: usize) -> String {
    let rows = (0..count).map(|row| format!("person {row},PERSON {row},{}\n", row % 100));
    format!("name,hit_name,confiance\n{}", rows.collect::<String>())
}
