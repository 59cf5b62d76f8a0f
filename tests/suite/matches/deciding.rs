//! Decisions and thresholds reach the result with no run.

use serde_json::{Value, json};

use super::{DEDUPE, Desk, LINK, duplicates, two_files};
use crate::link::{HEADER, people};
use crate::support::Sandbox;

fn with_duplicates() -> Desk {
    Desk::with(Sandbox::with(&[("upload/left.csv", &duplicates())]), DEDUPE)
}

#[test]
fn any_two_rows_are_joined_or_parted_by_hand_and_each_candidate_says_why() {
    let desk = Desk::with(two_files(), LINK);
    assert!(desk.pair("L100", "R100")["because"].as_str().unwrap().contains("reaches the threshold"));
    assert!(desk.pair("L150", "R17")["because"].as_str().unwrap().contains("below the threshold"));
    let pair = desk.pair("L100", "R100");
    desk.decide("L100", "R100", "different");
    desk.decide("L150", "R17", "same");
    assert_eq!([desk.cell("L100", "hit_id"), desk.cell("L150", "hit_id")], ["", "R17"]);
    assert!(desk.pair("L100", "R100")["because"].as_str().unwrap().contains("People decided"));
    let result = &desk.state()["result"];
    assert_eq!([&result["is_as_run"], &result["untrained_answers"]], [&json!(false), &json!(2)]);
    let decided = desk.admin.post("/datasets/pairs/review/pairs", json!({"status": "decided"})).ok();
    assert_eq!(decided["total"], 2);

    desk.decide("L100", "R100", "undone");
    assert_eq!(desk.cell("L100", "hit_id"), "R100");
    desk.sandbox.write("upload/left.csv", HEADER.to_owned() + &people("L", 90..160, true));
    desk.run();
    let late = json!({"version": pair["version"], "row": pair["row"], "hit": pair["hit"], "verdict": "same"});
    desk.admin.post("/matches/go/decisions", late).refused(409, "other rows");
    desk.admin.post("/matches/go/candidates", json!({"row": 70})).refused(404, "no row 70");
}

#[test]
fn a_removed_member_alone_leaves_and_comes_back_alone() {
    let desk = with_duplicates();
    assert_eq!(desk.clusters().len(), 30);
    assert_eq!(desk.cluster_of("A11"), "A11 B11 C11");
    desk.toggle("A11");
    assert_eq!([desk.cluster_of("A11"), desk.cluster_of("C11")], ["A11", "B11 C11"]);
    desk.run();
    assert_eq!([desk.cluster_of("A11"), desk.cluster_of("C11")], ["A11", "B11 C11"]);
    desk.toggle("B11");
    desk.toggle("A11");
    assert_eq!([desk.cluster_of("A11"), desk.cluster_of("B11")], ["A11 C11", "B11"]);
    desk.toggle("B11");
    assert_eq!(desk.cluster_of("A11"), "A11 B11 C11");
}

#[test]
fn only_an_editor_removes_a_member_that_someone_else_confirmed() {
    let desk = with_duplicates();
    let [ana, luc] = ["ana", "luc"].map(|name| desk.served.user(&desk.sandbox, name, &[("conf", "reviewer")]));
    desk.decide_as(&ana, "A12", "B12", "same");
    luc.post("/datasets/pairs/review/removals", desk.removal("B12").unwrap()).refused(409, "ana has said");
    assert_eq!(desk.cluster_of("B12"), "A12 B12 C12");
    desk.toggle("B12");
    assert_eq!([desk.cluster_of("A12"), desk.cluster_of("B12")], ["A12 C12", "B12"]);
    luc.post("/datasets/pairs/review/removals", desk.removal("B12").unwrap()).refused(409, "admin removed");
}

#[test]
fn a_threshold_and_double_review_are_written_in_the_yaml() {
    let desk = Desk::with(two_files(), LINK);
    let hits = || desk.download().iter().filter(|row| !row["hit_id"].is_empty()).count();
    let before = hits();
    desk.admin.put("/matches/go/settings", json!({"threshold": 1.0, "double_review": true})).ok();
    assert!(hits() < before);
    let yaml = desk.sandbox.read("conf/job.yml");
    assert!(
        yaml.contains("link: {threshold: 1.0, dataset") && yaml.contains("validation: {double_review: true}"),
        "{yaml}"
    );
    let state = desk.state();
    assert_eq!([&state["double_review"], &state["result"]["is_outdated"]], [true, false]);
    desk.admin.put("/matches/go/settings", json!({"threshold": 0})).refused(400, "above 0");
}

#[test]
fn a_decision_outlives_new_names_another_order_capitals_and_other_dates() {
    let desk = Desk::with(two_files(), LINK);
    desk.decide("L100", "R100", "different");
    let respelt = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let born: Vec<&str> = cells[3].rsplit('-').collect();
        format!("{},{},{},{},{}\n", cells[0], cells[1].to_uppercase(), cells[2], born.join("/"), cells[4])
    };
    let lines: String = people("L", 80..160, true).lines().rev().map(respelt).collect();
    desk.sandbox.write("upload/left.csv", "id,first_name,surname,birth_date,town\n".to_owned() + &lines);
    let said = desk.sandbox.succeeds(&["run", "go"]).stderr;
    assert!(!said.contains("not in these tables"), "{said}");
    assert_eq!([desk.cell("L100", "hit_id"), desk.cell("L101", "hit_id")], ["", "R101"]);
    let decided = desk.admin.post("/datasets/pairs/review/pairs", json!({"status": "different"})).ok();
    let undoing = json!([{"key": decided["pairs"][0]["key"], "verdict": "undone"}]);
    desk.admin.post("/datasets/pairs/review/decisions", undoing).ok();
    assert_eq!(desk.cell("L100", "hit_id"), "R100");
}

#[test]
fn a_row_with_a_declared_id_keeps_its_decision_when_it_is_corrected() {
    let desk = Desk::with(two_files(), "link: {dataset: right, id: id, review: pairs}");
    desk.decide("L100", "R100", "different");
    let corrected = people("L", 80..100, true) + &people("L", 100..101, false) + &people("L", 101..160, true);
    desk.sandbox.write("upload/left.csv", HEADER.to_owned() + &corrected);
    desk.run();
    assert_eq!(desk.cell("L100", "hit_id"), "");
}

#[test]
fn a_look_up_obeys_and_mentions_a_decision_however_it_is_typed() {
    let desk = Desk::with(two_files(), "link: {dataset: right, review: pairs, save_model: m}");
    desk.decide("L100", "R100", "different");
    desk.decide("L150", "R17", "same");
    let look_up = |number: usize| {
        let line = people("L", number..number + 1, true).trim().to_uppercase();
        let record: Value = HEADER.trim().split(',').zip(line.split(',')).skip(1).collect();
        desk.admin.post("/datasets/right/match", json!({"model": "m", "record": record})).ok()["results"][0].clone()
    };
    assert_eq!(look_up(100)["ruled_out"][0]["id"], "R100");
    let hit = &look_up(150)["hits"][0];
    assert_eq!([&hit["record"]["id"], &hit["decided"]], [&json!("R17"), &json!(true)]);
}

#[test]
fn a_look_up_by_a_surname_and_the_first_of_two_given_names_finds_the_person() {
    let sandbox = two_files();
    sandbox
        .write("upload/right.csv", sandbox.read("upload/right.csv") + "R500,BASILE GASTON,VERNADEAU,1958-05-26,GAP\n");
    let desk = Desk::with(sandbox, "link: {dataset: right, save_model: m}");
    let request = json!({"model": "m", "record": {"last_name": "Vernadeau", "first_name": "Basile"}});
    let found = desk.admin.post("/datasets/right/match", request).ok();
    assert_eq!(found["results"][0]["hits"][0]["record"]["id"], "R500");
}

/// Answers the first pair of a round truly. False if it has none.
fn answer_first(desk: &Desk, route: &str) -> bool {
    let round = desk.admin.get(route).ok();
    let Some(pair) = round["pairs"].get(0) else { return false };
    let number = |side: usize| pair["records"][side]["id"].as_str().unwrap()[1..].to_owned();
    let verdict = if number(0) == number(1) { "same" } else { "different" };
    let decision = json!({"version": round["version"], "row": pair["row"], "hit": pair["hit"], "verdict": verdict});
    desk.admin.post("/matches/go/decisions", decision).ok()["recorded"] == 1
}

#[test]
fn questions_are_asked_once_and_an_audit_measures_the_result() {
    let desk = Desk::with(two_files(), LINK);
    (0..3).for_each(|_| assert!(answer_first(&desk, "/matches/go/questions")));
    let round = desk.admin.get("/matches/go/questions").ok();
    assert_eq!(round["progress"]["answers"], 3);
    assert!(round["pairs"].as_array().unwrap().iter().all(|pair| pair["outcome"].is_null()));

    desk.run();
    assert!(desk.admin.get("/matches/go/audit").ok()["measured"].is_null());
    while answer_first(&desk, "/matches/go/audit") {}
    let audit = desk.admin.get("/matches/go/audit").ok();
    assert!(audit["answered"].as_u64() > Some(30) && audit["measured"]["precision"]["value"] == 1.0, "{audit}");
}

#[test]
fn the_last_good_result_stays_when_a_file_changes_and_its_run_fails() {
    let desk = Desk::with(two_files(), LINK);
    let before = desk.download();
    let changed =
        || desk.state()["sources"].as_array().unwrap().iter().map(|it| it["has_changed"] == true).collect::<Vec<_>>();
    assert_eq!(changed(), [false, false]);
    desk.sandbox.write("upload/left.csv", format!("{HEADER}L1,\"never closed\n"));
    assert_ne!(desk.sandbox.run(&["run", "go"]).code, Some(0));
    assert_eq!(changed(), [true, false]);
    assert_eq!(desk.download(), before);
}

#[test]
fn a_viewer_cannot_search_a_borrowed_register() {
    let sandbox = two_files();
    sandbox.write("conf/register.yml", "datasets: {right: {connector: upload, table: right.csv, lend: [p]}}");
    sandbox.write("upload/p/left.csv", sandbox.read("upload/left.csv"));
    let datasets = "{left: {connector: upload, table: p/left.csv}, out: {connector: upload, table: p/out.csv}}";
    let recipes = "{go: {input: left, output: out, steps: [{link: {dataset: right}}, {keep: {select: [id, hit_id]}}]}}";
    sandbox.write("projects/p/job.yml", format!("datasets: {datasets}\nrecipes: {recipes}"));
    sandbox.succeeds(&["run", "go"]);
    let desk = Desk::serving(sandbox);
    let viewer = desk.served.user(&desk.sandbox, "ana", &[("p", "viewer")]);
    let page = viewer.post("/rows", json!({"source": {"result": {"recipe": "go"}}})).ok();
    assert_eq!(page["columns"], json!(["id", "hit_id"]));
    viewer.post("/matches/go/candidates", json!({"row": 0, "search": "R"})).refused(403, "editor");
    viewer.get("/matches/go/audit").refused(403, "editor");
    viewer.post("/rows", json!({"source": {"result": {"recipe": "go", "only_changes": true}}})).refused(403, "editor");
}

#[test]
fn a_decision_does_not_pass_to_the_next_holder_of_an_id() {
    let desk = Desk::with(two_files(), "link: {dataset: right, id: id, review: pairs}");
    desk.decide("L150", "R17", "same");
    let exchanged = desk.sandbox.read("upload/left.csv").replace("L150,", "L0,").replace("L151,", "L150,");
    desk.sandbox.write("upload/left.csv", exchanged);
    desk.run();
    assert_eq!([desk.cell("L150", "hit_id"), desk.cell("L0", "hit_id")], ["", "R17"]);
}
