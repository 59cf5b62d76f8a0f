//! What changed since the last run, past results, and forgetting them.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Desk, duplicates, two_files, yaml};
use crate::link::{HEADER, people, rows};
use crate::support::Sandbox;

const LINK: &str = "link: {dataset: right, id: id, review: pairs, what_changed: changes}";

fn changes(sandbox: &Sandbox) -> Vec<String> {
    let line = |row: &crate::link::Row| format!("{} {}: {}", row["id"], row["change"], row["change_reason"]);
    rows(sandbox, "upload/changes.csv").iter().map(line).collect()
}

#[test]
fn each_change_has_its_reason() {
    let desk = Desk::with(two_files(), &LINK.replace('}', ", save_model: m}"));
    assert_eq!(changes(&desk.sandbox).len(), 40);
    assert_eq!(changes(&desk.sandbox)[0], "L80 new: new row");
    desk.sandbox.write("conf/job.yml", yaml(&LINK.replace('}', ", model: m}")));
    desk.run();
    assert_eq!(changes(&desk.sandbox), [""; 0]);

    desk.decide("L100", "R100", "different");
    let left = people("L", 81..160, true)
        .replace(people("L", 90..91, true).as_str(), &people("L", 500..501, true).replace("L500", "L90"));
    desk.sandbox.write("upload/left.csv", HEADER.to_owned() + &left);
    desk.sandbox.write("upload/right.csv", HEADER.to_owned() + &people("R", 0..121, false));
    desk.run();
    let expected = ["L90 gone: row edited", "L100 gone: decision", "L120 new: new row", "L80 gone: row removed"];
    assert_eq!(changes(&desk.sandbox), expected);
    let retracted = &rows(&desk.sandbox, "upload/changes.csv")[1];
    assert_eq!(
        [&retracted["hit_id"], &retracted["previous_status"], &retracted["match_status"]],
        ["R100", "sure", "none"]
    );

    desk.admin.put("/matches/go/settings", json!({"threshold": 1.0})).ok();
    desk.run();
    let changes = changes(&desk.sandbox);
    assert!(!changes.is_empty() && changes.iter().all(|line| line.ends_with(": new threshold")), "{changes:?}");
}

#[test]
fn a_cluster_that_gains_or_loses_a_row_has_changed() {
    let desk = Desk::with(
        Sandbox::with(&[("upload/left.csv", &duplicates())]),
        "dedupe: {id: id, review: pairs, save_model: m}",
    );
    desk.sandbox.write("conf/job.yml", yaml("dedupe: {id: id, review: pairs, model: m, what_changed: changes}"));
    desk.toggle("C11");
    desk.sandbox.write("upload/left.csv", duplicates() + &people("D", 50..51, false));
    desk.run();
    let expected = [
        "A11 changed: decision",
        "A50 new: new row",
        "B11 changed: decision",
        "C11 gone: decision",
        "D50 new: new row",
    ];
    assert_eq!(changes(&desk.sandbox), expected);
}

#[test]
fn a_register_that_grows_is_searched_for_its_new_rows_and_the_changes_add_up() {
    let sandbox = two_files();
    let by_month = |step: &str| yaml(step).replace("table: right.csv", "table: {regex: 'month.*csv'}");
    sandbox.write("upload/month0.csv", sandbox.read("upload/right.csv"));
    sandbox
        .write("conf/job.yml", by_month("link: {dataset: right, id: id, save_model: m}").replace("  go:", "  train:"));
    sandbox.succeeds(&["run", "train"]);
    sandbox.write("conf/job.yml", by_month(&LINK.replace('}', ", model: m}")));
    let mut matches = BTreeMap::new();
    for month in 0..5 {
        let said = sandbox.succeeds(&["run", "go"]).stderr;
        assert_eq!(said.contains("only new rows are looked for: 10"), month > 0, "{said}");
        for row in rows(&sandbox, "upload/changes.csv") {
            matches.insert(row["id"].clone(), (row["change"] != "gone").then(|| row["hit_id"].clone()));
        }
        let first = 120 + 8 * month;
        sandbox.write(
            &format!("upload/month{}.csv", month + 1),
            HEADER.to_owned() + &people("R", first..first + 8, false),
        );
        sandbox
            .write("upload/left.csv", sandbox.read("upload/left.csv") + &people("L", 2 * month..2 * month + 2, true));
    }
    sandbox.succeeds(&["run", "go"]);
    let resumed = rows(&sandbox, "upload/out.csv");
    for row in rows(&sandbox, "upload/changes.csv") {
        matches.insert(row["id"].clone(), (row["change"] != "gone").then(|| row["hit_id"].clone()));
    }
    let written =
        resumed.iter().filter(|row| !row["hit_id"].is_empty()).map(|row| (row["id"].clone(), row["hit_id"].clone()));
    let added_up = matches.into_iter().filter_map(|(id, hit)| Some((id, hit?)));
    assert_eq!(added_up.collect::<BTreeMap<_, _>>(), written.collect());

    std::fs::remove_dir_all(sandbox.path(".matchbook/matches")).unwrap();
    sandbox.succeeds(&["run", "go"]);
    assert_eq!(rows(&sandbox, "upload/out.csv"), resumed);
}

#[test]
fn the_command_keeps_its_match_in_the_workspace_only_when_asked() {
    let sandbox = two_files();
    let link = ["link", "upload/left.csv", "upload/right.csv", "--id", "id", "-o", "out.csv"];
    sandbox.succeeds(&link);
    assert!(!sandbox.path(".matchbook").exists());
    let asking = [&link[..], &["--what-changed", "upload/changes.csv"]].concat();
    sandbox.succeeds(&asking);
    assert_eq!(changes(&sandbox).len(), 40);
    sandbox.write("upload/right.csv", HEADER.to_owned() + &people("R", 0..121, false));
    sandbox.succeeds(&asking);
    assert_eq!(changes(&sandbox), ["L120 new: new row"]);
}

#[test]
fn a_past_run_is_explained_until_its_version_is_dropped() {
    let desk = Desk::with(two_files(), LINK);
    let first = desk.state()["result"]["run"].as_str().unwrap().to_owned();
    desk.decide("L100", "R100", "different");
    desk.sandbox.write("upload/left.csv", HEADER.to_owned() + &people("L", 101..160, true));
    desk.run();
    let explain = ["explain", "go", "L100", "R100", "--run", &first];
    assert!(desk.sandbox.succeeds(&explain).stdout.contains("L100 and R100 are matched"));
    let explained = desk.admin.post("/recipes/go/explain", json!({"pair": ["L100", "R100"], "run": first})).ok();
    assert_eq!(explained["pair"]["matched"], true);

    desk.sandbox.succeeds(&["prune", "--only", "results", "--older-than", "0", "--yes"]);
    assert!(desk.sandbox.run(&explain).stderr.contains("no result of this match is kept"));
    assert!(!is_kept(&desk.sandbox, "L100") && is_kept(&desk.sandbox, "L101"));
    assert_eq!(desk.download().len(), 59);
}

pub fn is_kept(sandbox: &Sandbox, text: &str) -> bool {
    let files = walkdir::WalkDir::new(sandbox.path(".matchbook/matches")).into_iter().flatten();
    files
        .filter_map(|file| std::fs::read(file.path()).ok())
        .any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}

#[test]
fn erased_rows_leave_every_version_and_the_others_keep_their_results() {
    let desk = Desk::with(two_files(), LINK);
    desk.decide("L110", "R110", "different");
    desk.sandbox.write("upload/left.csv", HEADER.to_owned() + &people("L", 85..160, true));
    desk.run();
    let hits = || desk.download().into_iter().map(|row| format!("{}={}", row["id"], row["hit_id"])).collect::<Vec<_>>();
    let mut expected = hits();
    expected.retain(|line| line != "L100=R100");

    desk.sandbox.succeeds(&["erase", "R100"]);
    assert!(is_kept(&desk.sandbox, "R100"));
    ["L100", "R100"].iter().for_each(|id| drop(desk.sandbox.succeeds(&["erase", id, "--yes"])));
    assert!(!is_kept(&desk.sandbox, "R100") && !is_kept(&desk.sandbox, "L100"));
    assert_eq!(hits(), expected);
    assert_eq!(
        desk.admin.post("/datasets/pairs/review/pairs", json!({"selection": {"search": "R100"}})).ok()["total"],
        0
    );
    assert_eq!(desk.admin.get("/matches/go/changes").ok()["counts"]["gone"], 6);
}

#[test]
fn a_recipe_that_conceals_a_column_keeps_no_row() {
    let sandbox = two_files();
    let hashing =
        "\n      - scrub: {rules: [{field: last_name, rule_type: String, params: {hash: true, salt: pepper42}}]}";
    sandbox.write("conf/job.yml", yaml(&format!("link: {{dataset: right}}{hashing}")));
    sandbox.succeeds(&["run", "go"]);
    assert!(!sandbox.path(".matchbook/matches").exists());
    sandbox.write("conf/job.yml", yaml(&format!("{LINK}{hashing}")));
    assert!(sandbox.run(&["run", "go"]).stderr.contains("neither hashes nor encrypts"));
}
