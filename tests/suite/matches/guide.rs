//! The server writes a guided match, reads its choices back, and points it at newer files.

use serde_json::{Value, json};

use super::{Desk, two_files};
use crate::link::{HEADER, people};

const TRIM: &str = r#"{"field": "town", "rule_type": "String", "params": {"strip": true}}"#;

fn choices(desk: &Desk, files: &[&str], goal: &str) -> Value {
    let sources: Vec<Value> = files.iter().map(|name| json!({"upload": name})).collect();
    let asked = match goal {
        "duplicates" => json!({"left": sources[0], "others": sources[1..]}),
        _ => json!({"left": sources[0], "right": sources[1]}),
    };
    let fields = desk.admin.post("/pairing", asked).ok()["fields"].clone();
    let rule: Value = serde_json::from_str(TRIM).unwrap();
    let files: Vec<Value> = sources.iter().map(|source| json!({"source": source, "rules": [rule]})).collect();
    json!({"files": files, "goal": goal, "fields": fields})
}

fn await_run(desk: &Desk, started: &Value) {
    let run = desk.admin.wait_for(started["run"].as_str().unwrap());
    assert_eq!(run["run"]["status"], "done", "{run}");
}

fn guided(files: &[&str], goal: &str) -> Desk {
    let sandbox = two_files();
    sandbox.write("upload/web.csv", HEADER.replace("last_name", "surname") + &people("W", 110..130, false));
    let desk = Desk::serving(sandbox);
    let request = json!({"project": "conf", "name": "go", "choices": choices(&desk, files, goal)});
    await_run(&desk, &desk.admin.post("/matches", request.clone()).ok());
    desk.admin.post("/matches", request).refused(409, "taken");
    desk
}

#[test]
fn a_match_is_reopened_with_its_choices_and_keeps_what_they_do_not_settle() {
    let desk = guided(&["left.csv", "right.csv"], "best");
    assert!(desk.download()[0].keys().all(|column| !column.ends_with("_clean")));
    desk.decide("L100", "R100", "different");
    desk.admin.put("/matches/go/settings", json!({"threshold": 0.6})).ok();
    desk.admin.put("/datasets/go_input/name", json!({"name": "clients"})).ok();
    let before = desk.sandbox.read("conf/go.yml");
    let mut choices = desk.admin.get("/matches/go/choices").ok();
    assert_eq!(choices["files"][1]["rules"][0]["field"], "town");
    await_run(&desk, &desk.admin.put("/matches/go/choices", choices.clone()).ok());
    let lines = |yaml: &str| yaml.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(lines(&desk.sandbox.read("conf/go.yml")), lines(&before));

    (0..2).for_each(|side| choices["files"][side]["rules"] = json!([]));
    choices["files"][0]["id"] = json!("id");
    desk.admin.put("/matches/go/settings", json!({"double_review": true})).ok();
    await_run(&desk, &desk.admin.put("/matches/go/choices", choices).ok());
    assert!(desk.sandbox.read("conf/go.yml").contains("double_review: true"));
    assert!(!desk.sandbox.read("conf/go.yml").contains("_clean"));
    assert_eq!([desk.cell("L100", "hit_id"), desk.cell("L101", "hit_id")], ["", "R101"]);
    assert_eq!(desk.state()["result"]["threshold"], 0.6);

    desk.sandbox.write("conf/go.yml", desk.sandbox.read("conf/go.yml") + "      - eval: {a: '1'}\n");
    let state = desk.state();
    assert_eq!([&state["is_guided"], &state["result"]["is_live"]], [false, false]);
}

/// As the browser wrote it in the first release, which kept the cleaned copies in the result.
const FIRST_RELEASE: &str = "# Written by the guided match.
datasets:
  go_input: {connector: upload, table: left.csv}
  go_reference: {connector: upload, table: right.csv}
  go_review: {connector: upload, table: results/go_review.parquet, validation: true}
  go_result: {connector: upload, table: results/go.parquet}
recipes:
  go:
    input: go_input
    output: go_result
    steps:
      - map:
          town_clean: town
      - scrub:
          rules:
            - field: town_clean
              rule_type: String
              params:
                strip: true
      - link:
          dataset: go_reference
          matches: best
          on:
            - {label: first_name, left: first_name, right: first_name, role: given_name}
            - {label: last_name, left: last_name, right: last_name, role: surname}
            - {label: birth_date, left: birth_date, right: birth_date, role: birth_date}
            - {label: town, left: town_clean, right: town, role: place}
          review: go_review
          save_model: go
";

#[test]
fn a_match_of_the_first_release_s_guide_is_reopened_and_obeys_that_release_s_decisions() {
    let sandbox = two_files();
    sandbox.write("conf/go.yml", FIRST_RELEASE);
    let desk = Desk::serving(sandbox);
    desk.run();
    // That release knew a pair by the compared columns, and had no `pair_id`.
    let row = desk.download().into_iter().find(|row| row["id"] == "L100").unwrap();
    let key = "first_name,hit_first_name,last_name,hit_last_name,birth_date,hit_birth_date,town_clean,hit_town";
    let values: Vec<&str> = key.split(',').map(|column| row[column].as_str()).collect();
    let export = format!("{key},review_verdict,review_by\n{},different,ana\n", values.join(","));
    desk.admin.post_file("/datasets/go_review/review/import", "decisions.csv", export).ok();
    assert_eq!([row["hit_id"].clone(), desk.cell("L100", "hit_id")], ["R100", ""]);

    let choices = desk.admin.get("/matches/go/choices").ok();
    assert_eq!(choices["files"][0]["rules"][0]["field"], "town");
    await_run(&desk, &desk.admin.put("/matches/go/choices", choices).ok());
    assert_eq!([desk.cell("L100", "hit_id"), desk.cell("L101", "hit_id")], ["", "R101"]);
    assert!(!desk.download()[0].contains_key("town_clean"));
}

#[test]
fn three_files_download_as_one_row_for_each_entity() {
    let desk = guided(&["left.csv", "right.csv", "web.csv"], "duplicates");
    assert_eq!(desk.cluster_of("L115"), "L115 R115 W115");
    assert_eq!(desk.admin.get("/matches/go/choices").ok()["files"][2]["name"], "web");
    let trusted = json!({"trusted": {"column": "match_source", "order": ["web"]}});
    let entities = desk.download_of(json!({"recipe": "go", "merge": {"rules": {"id": trusted}}}));
    assert_eq!(desk.state()["result"]["summary"]["clusters"], entities.len());
    assert!(entities.iter().any(|row| row["id"] == "W115" && row["cluster_sources"] == "left; right; web"));
    desk.decide("R115", "W115", "different");
    assert!(!desk.cluster_of("R115").contains("W115"));
}

#[test]
fn a_renamed_column_is_asked_about_and_the_decisions_stay() {
    let desk = guided(&["left.csv", "right.csv"], "best");
    desk.decide("L100", "R100", "different");
    desk.sandbox
        .write("upload/may.csv", "id,first_name,nom,birth_date,ville\n".to_owned() + &people("L", 70..150, true));
    let before = desk.sandbox.read("conf/go.yml");
    let mut files = json!([{"dataset": "go_input", "file": {"upload": "may.csv"}}]);
    let asked = desk.admin.post("/matches/go/files", files.clone()).ok();
    let missing = json!([
        {"dataset": "go_input", "column": "last_name", "choices": ["nom", "ville"]},
        {"dataset": "go_input", "column": "town", "choices": ["ville", "nom"]},
    ]);
    assert_eq!(asked, json!({"run": null, "missing": missing}));
    assert_eq!(desk.sandbox.read("conf/go.yml"), before);

    files[0]["file"]["rename"] = json!({"last_name": "nom", "town": "ville"});
    await_run(&desk, &desk.admin.post("/matches/go/files", files).ok());
    assert_eq!([desk.cell("L100", "hit_id"), desk.cell("L75", "hit_id")], ["", "R75"]);
    let changes = desk.admin.get("/matches/go/changes").ok();
    assert_eq!([&changes["counts"]["new"], &changes["counts"]["gone"]], [10, 1]);
    let rows = desk.download_of(json!({"recipe": "go", "since": changes["since"]}));
    assert_eq!(rows.iter().filter(|row| row["match_change"] == "new").count(), 10);
    let listed = desk.download_of(json!({"recipe": "go", "since": changes["since"], "only_changes": true}));
    assert!(listed.len() >= 11 && listed[0].keys().all(|column| !column.ends_with("_clean")));
}

#[test]
fn a_renamed_match_keeps_its_result_and_its_decisions() {
    let desk = guided(&["left.csv", "right.csv"], "best");
    desk.decide("L100", "R100", "different");
    let before = desk.download();
    desk.admin.put("/matches/go/name", json!({"name": "go_clean"})).refused(409, "already");
    desk.admin.put("/matches/go/name", json!({"name": "Décès 2027"})).ok();
    desk.admin.get("/matches/go").refused(404, "no recipe");
    assert_eq!(desk.download_of(json!({"recipe": "Décès 2027"})), before);
}

#[test]
fn a_column_is_standardised_with_the_values_that_were_chosen() {
    let desk = Desk::serving(two_files());
    desk.sandbox.write("upload/towns.csv", "id,town\n1,Marseille\n2,MARSEILLE\n3,Marseille\n4,Lyon\n5,Lugdunum\n");
    let source = json!({"upload": "towns.csv"});
    let proposed = desk.admin.post("/spellings", json!({"source": source, "column": "town"})).ok();
    assert!(proposed["rows"].as_array().unwrap().iter().any(|row| row[0] == "MARSEILLE" && row[2] == "Marseille"));
    for value in ["Lyon", "Lione"] {
        let values = json!([["Lugdunum", value]]);
        let request = json!({"project": "conf", "name": "towns", "source": source, "column": "town", "values": values});
        await_run(&desk, &desk.admin.post("/standardisations", request).ok());
        let page = desk.admin.post("/rows", json!({"source": {"dataset": "towns_result"}})).ok();
        assert_eq!([&page["rows"][1][1], &page["rows"][4][1]], ["Marseille", value]);
    }
}
