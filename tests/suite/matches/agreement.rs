//! Whatever is done to a match, all its screens say the same, obey the decisions, and say what a run would write.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Desk, duplicates, two_files, yaml};
use crate::link::{HEADER, Row, people, rows};
use crate::support::{Sandbox, seeded};

/// The moves concern this many people, so that they often meet.
const PEOPLE: usize = 6;

#[derive(Clone, Debug)]
enum Move {
    /// On the rows of two people, or more often of one.
    Decide(usize, Option<usize>, &'static str),
    Toggle(&'static str, usize),
    Threshold(f64),
    /// The rows in another order, with this many more.
    NewerFile(usize),
    Restart,
    Run,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let verdict = prop::sample::select(vec!["same", "different", "different", "undone"]);
    let one = prop_oneof![
        6 => (0..PEOPLE, prop::option::weighted(0.3, 0..PEOPLE), verdict).prop_map(|(a, b, it)| Move::Decide(a, b, it)),
        3 => (prop::sample::select(vec!["A", "B", "C"]), 0..PEOPLE).prop_map(|(side, it)| Move::Toggle(side, it)),
        1 => prop::sample::select(vec![0.2, 0.5, 0.95, 1.0]).prop_map(Move::Threshold),
        1 => (0..9_usize).prop_map(Move::NewerFile),
        1 => Just(Move::Restart),
        1 => Just(Move::Run),
    ];
    prop::collection::vec(one, 10..16)
}

fn cells(rows: &[Row], columns: &[&str]) -> Vec<Vec<String>> {
    rows.iter().map(|row| columns.iter().filter_map(|name| row.get(*name).cloned()).collect()).collect()
}

const VERDICT: [&str; 4] = ["id", "hit_id", "cluster_id", "match_status"];

fn check_screens(desk: &Desk, download: &[Row]) {
    let summary = &desk.state()["result"]["summary"];
    for status in ["sure", "doubtful", "none"] {
        assert_eq!(summary[status], download.iter().filter(|row| row["match_status"] == status).count(), "{status}");
    }
    let request = json!({"source": {"result": {"recipe": "go"}}, "limit": 1000, "count": true});
    let table = desk.admin.post("/rows", request).ok();
    for (shown, row) in table["rows"].as_array().unwrap().iter().zip(download) {
        for (name, cell) in table["columns"].as_array().unwrap().iter().zip(shown.as_array().unwrap()) {
            assert_eq!(cell.as_str().unwrap_or_default(), row[name.as_str().unwrap()]);
        }
    }
    assert_eq!(table["total"], download.len());

    let mut clusters: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for row in download.iter().filter(|row| row.contains_key("cluster_id")) {
        clusters.entry(&row["cluster_id"]).or_default().insert(&row["id"]);
    }
    let links = match clusters.len() {
        0 => download.iter().filter(|row| !row["hit_id"].is_empty()).count(),
        count => download.len() - count,
    };
    let statistics = desk.admin.get("/datasets/pairs/review/statistics").ok();
    let is_applied = |it: &&Value| it["threshold"] == statistics["applied_threshold"];
    let applied = statistics["thresholds"].as_array().unwrap().iter().find(is_applied);
    // The last estimate is that of 0.99.
    assert!(
        applied.map_or(statistics["applied_threshold"] == 1.0, |it| it["accepted"] == links),
        "{applied:?}: {links}"
    );
    if !clusters.is_empty() {
        assert_eq!(summary["clusters"], clusters.len());
        let shown = desk.clusters();
        for cluster in &shown {
            let members = cluster["members"].as_array().unwrap().iter().filter(|member| member["removed"] == false);
            let ids: BTreeSet<&str> = members.map(|member| member["values"][0].as_str().unwrap()).collect();
            assert_eq!(ids, clusters[cluster["id"].as_str().unwrap()]);
        }
        let several = shown.iter().filter(|cluster| cluster["size"].as_u64() > Some(1)).count();
        assert_eq!(several, clusters.values().filter(|ids| ids.len() > 1).count());
    }
}

/// Each decision holds, unless later ones contradict it.
fn check_decisions(desk: &Desk, download: &[Row]) {
    let mut votes: Vec<Value> =
        desk.admin.get("/datasets/pairs/review/export?format=json").ok().as_array().unwrap().clone();
    votes.sort_by_key(|vote| vote["review_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    let mut ids = indexmap::IndexSet::new();
    let mut number = |id: &Value| ids.insert_full(id.as_str().unwrap().to_owned()).0 as u32;
    let decisions: Vec<_> =
        votes.iter().map(|it| ((number(&it["id"]), number(&it["hit_id"])), it["review_verdict"] == "same")).collect();
    let constraints = matchbook::link::resolve::constraints::Constraints::new(&decisions);
    let row = |at: u32| download.iter().find(|row| row["id"] == ids[at as usize]).unwrap();
    for (&(a, b), &same) in &constraints.decided {
        let is_matched = match row(a).get("hit_id") {
            // A row that was decided to be several others shows one of them.
            Some(hit) if same => {
                ids.get_index_of(hit).is_some_and(|hit| constraints.verdict((a, hit as u32)) == Some(true))
            }
            Some(hit) => *hit == ids[b as usize],
            None => row(a)["cluster_id"] == row(b)["cluster_id"],
        };
        assert_eq!(is_matched, same, "{} and {}", ids[a as usize], ids[b as usize]);
    }
}

/// The step uses a saved model, so that a run changes nothing by training.
fn play(sandbox: Sandbox, step: &str, moves: Vec<Move>) {
    let finds_duplicates = step.starts_with("dedupe");
    sandbox.write("conf/job.yml", yaml(&step.replace("MODEL", "save_model")));
    sandbox.succeeds(&["run", "go"]);
    let mut desk = Desk::with(sandbox, &step.replace("MODEL", "model"));
    let original = desk.sandbox.read("upload/left.csv");
    let (sides, first) = if finds_duplicates { (["A", "B"], 10) } else { (["L", "R"], 100) };
    for next in moves.into_iter().chain([Move::Restart, Move::Run]) {
        let before = desk.download();
        match next {
            Move::Decide(a, b, verdict) => {
                let [id, hit_id] =
                    [(sides[0], a), (sides[1], b.unwrap_or(a))].map(|(side, it)| format!("{side}{}", first + it));
                desk.decide(&id, &hit_id, verdict);
            }
            Move::Toggle(side, number) => {
                let id = format!("{side}{}", first + number);
                let Some(removal) = finds_duplicates.then(|| desk.removal(&id)).flatten() else { continue };
                desk.admin.post("/datasets/pairs/review/removals", removal);
            }
            Move::Threshold(threshold) => {
                _ = desk.admin.put("/matches/go/settings", json!({"threshold": threshold})).ok()
            }
            Move::NewerFile(more) => {
                let lines: Vec<&str> = original.lines().skip(1).collect();
                let (head, tail) = lines.split_at(7 * more);
                let text =
                    format!("{HEADER}{}\n{}", [tail, head].concat().join("\n"), people("N", 50..50 + more, true));
                desk.sandbox.write("upload/left.csv", text);
                desk.run();
            }
            Move::Restart => {
                desk = desk.restart();
                assert_eq!(desk.download(), before);
            }
            Move::Run => {
                desk.run();
                let written = rows(&desk.sandbox, "upload/out.csv");
                assert_eq!(cells(&written, &VERDICT), cells(&before, &VERDICT));
                assert_eq!(desk.download(), written);
            }
        }
        let download = desk.download();
        check_screens(&desk, &download);
        check_decisions(&desk, &download);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(4) })]

    #[test]
    fn the_screens_of_a_link_agree(moves in moves(), is_one_to_one: bool) {
        let moves = match is_one_to_one {
            // Two rows that were both decided to be a third cannot both have it.
            true => moves.into_iter().filter(|it| !matches!(it, Move::Decide(_, Some(_), "same"))).collect(),
            false => moves,
        };
        let matches = if is_one_to_one { "one_to_one" } else { "best" };
        play(two_files(), &format!("link: {{dataset: right, id: id, matches: {matches}, review: pairs, MODEL: m}}"), moves);
    }

    #[test]
    fn the_screens_of_duplicates_agree(moves in moves()) {
        play(Sandbox::with(&[("upload/left.csv", &duplicates())]), "dedupe: {id: id, review: pairs, MODEL: m}", moves);
    }
}
