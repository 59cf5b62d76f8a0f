//! Matching, through the commands, recipes and routes, on invented people whose truth is known.

mod answers;
mod control;
mod engine;
mod entities;
mod explaining;
mod quality;
mod room;
mod serving;
mod sources;
mod trust;

use std::collections::BTreeMap;

use matchbook::link::hash::draw;
use matchbook::state::decisions::{self, Ballot, Verdict, Via, Vote};
use matchbook::workspace::Workspace;

use crate::support::Sandbox;

const LINK: [&str; 7] = ["link", "upload/left.csv", "upload/right.csv", "--id", "id", "-o", "out.csv"];
pub const HEADER: &str = "id,first_name,last_name,birth_date,town\n";

fn name(seed: u64, index: usize, among: u32) -> String {
    let number = draw(seed, index, &(0..among)) as usize;
    let syllable = |at: u64| {
        ["ba", "ker", "lo", "mi", "ran", "so", "tel", "vi", "dor", "gu", "fen", "pa"]
            [draw(seed + at, number, &(0..12)) as usize]
    };
    (1..=3 + seed % 2).map(syllable).collect()
}

/// The line of one person, whose id is `side` and their number. A second copy has one mistake.
fn person(side: &str, number: usize, copy: bool) -> String {
    let pick = |seed, range| draw(seed, number, &range);
    let born = format!("{}-{:02}-{:02}", pick(1, 1920..2005), pick(2, 1..13), pick(3, 1..29));
    let mut cells = [name(10, number, 200), name(21, number, 5000), born, name(30, number, 150)];
    match (copy, pick(4, 0..5) as usize) {
        (true, 2) => cells[2].replace_range(3..4, "0"),
        (true, 4) => cells[3].clear(),
        (true, field) => _ = cells[field].remove(2),
        (false, _) => {}
    }
    format!("{side}{number},{}\n", cells.join(","))
}

pub fn people(side: &str, numbers: std::ops::Range<usize>, copy: bool) -> String {
    numbers.map(|number| person(side, number, copy)).collect()
}

/// The first 150 of the 300 left rows are among the 600 right ones.
fn two_files() -> Sandbox {
    let (left, right) = (people("L", 450..750, true), people("R", 0..600, false));
    Sandbox::with(&[("upload/left.csv", &format!("{HEADER}{left}")), ("upload/right.csv", &format!("{HEADER}{right}"))])
}

/// Declares the usual datasets, and a recipe `go` from `left` to `out` with one step.
fn declare(sandbox: &Sandbox, step: &str) {
    let dataset = |name| format!("  {name}: {{connector: upload, table: {name}.csv, sep: ','}}\n");
    let datasets = ["left", "right", "out", "pairs", "changes"].map(dataset).concat();
    sandbox.write(
        "conf/job.yml",
        format!("datasets:\n{datasets}recipes:\n  go: {{input: left, output: out, steps: [{step}]}}\n"),
    );
}

pub type Row = BTreeMap<String, String>;

pub fn rows(sandbox: &Sandbox, file: &str) -> Vec<Row> {
    csv::Reader::from_path(sandbox.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

/// Two columns of each row, as `a=b c=d`.
fn pairs(sandbox: &Sandbox, file: &str, [key, value]: [&str; 2]) -> String {
    rows(sandbox, file).iter().map(|row| format!("{}={}", row[key], row[value])).collect::<Vec<_>>().join(" ")
}

/// Runs one step, and gives each output row's id and hit or cluster.
fn outcome(sandbox: &Sandbox, step: &str) -> String {
    declare(sandbox, step);
    sandbox.succeeds(&["run", "go"]);
    pairs(sandbox, "upload/out.csv", ["id", if step.starts_with("link") { "hit_id" } else { "cluster_id" }])
}

fn decide(sandbox: &Sandbox, decisions: &[(&str, &str, bool)]) {
    let (state, key) =
        (Workspace::open(sandbox.root()).unwrap(), decisions::Key::new(vec!["id".into(), "hit_id".into()]));
    for &(left, right, same) in decisions {
        let vote = Vote::now(if same { Verdict::Same } else { Verdict::Different }, "ana", Via::Pair);
        let ballots = [Ballot { values: vec![left.to_owned(), right.to_owned()], vote, request: None }];
        state.state().unwrap().write(|db| decisions::append(db, "pairs", &key, &ballots)).unwrap();
    }
}

/// How many hits are right, and how many wrong.
fn score(sandbox: &Sandbox, file: &str) -> (usize, usize) {
    let hits: Vec<Row> = rows(sandbox, file).into_iter().filter(|row| !row["hit_id"].is_empty()).collect();
    let right = hits.iter().filter(|row| row["id"][1..] == row["hit_id"][1..]).count();
    (right, hits.len() - right)
}
