//! A saved model at work: behind the match route, and on an index.

use serde_json::json;

use super::*;
use crate::server::Served;

fn trained() -> Sandbox {
    let sandbox = two_files();
    outcome(&sandbox, "link: {dataset: right, id: id, save_model: people}");
    sandbox
}

fn indexed() -> Sandbox {
    let sandbox = trained();
    let recipes = "datasets: {index: {connector: elasticsearch, table: people}}\nrecipes: {load: {input: right, output: index}}\n";
    sandbox.write("conf/index.yml", recipes);
    sandbox.succeeds(&["run", "load"]);
    sandbox
}

#[test]
fn the_route_ranks_hits_and_notices_new_rows() {
    let sandbox = trained();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    assert_eq!(admin.get("/models").ok()[0]["dataset"], "right");
    let pairing = admin.post("/pairing", json!({"left": {"dataset": "left"}, "right": {"upload": "right.csv"}})).ok();
    assert_eq!([&pairing["id"]["left"], &pairing["fields"][1]["role"]], ["id", "surname"]);

    let left = rows(&sandbox, "upload/left.csv");
    let ask = || admin.post("/datasets/right/match", json!({"model": "people", "records": [left[0], left[299]]})).ok();
    let (found, absent) = (ask()["results"][0]["hits"][0].clone(), ask()["results"][1]["hits"][0].clone());
    assert_eq!(
        [&found["record"]["id"], &found["status"], &found["evidence"][0]["label"]],
        ["R450", "sure", "first_name"]
    );
    assert!(absent.is_null() || absent["status"] == "none", "{absent}");
    sandbox.write("upload/right.csv", sandbox.read("upload/right.csv") + &person("R", 749, false));
    assert_eq!(ask()["results"][1]["hits"][0]["record"]["id"], "R749");

    admin
        .post("/datasets/right/match", json!({"model": "people", "record": {"frist_name": "x"}}))
        .refused(400, "first_name");
    admin.post("/datasets/right/match", json!({"model": "absent", "record": {}})).refused(404, "no model");
}

#[test]
fn an_index_gives_the_same_links_whole_or_in_shards() {
    let sandbox = indexed();
    outcome(&sandbox, "link: {dataset: index, model: people, candidates: index}");
    assert_eq!(score(&sandbox, "upload/out.csv"), (150, 0));
    let whole = pairs(&sandbox, "upload/out.csv", ["id", "match_probability"]);
    ["1/2", "2/2"].iter().for_each(|shard| _ = sandbox.succeeds(&["run", "go", "--shard", shard]));
    sandbox.succeeds(&["run", "go", "--commit", "2"]);
    let sorted = |text: &str| text.split(' ').map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(sorted(&pairs(&sandbox, "upload/out.csv", ["id", "match_probability"])), sorted(&whole));
}

#[test]
fn decisions_bind_a_link_on_an_index_and_its_pairs_are_reviewed() {
    let sandbox = indexed();
    // No search would bring R1 for L700. L451 is not R451, since that is L701, which L451 is not.
    let through_a_third = [("L701", "R451", true), ("L701", "R2", true), ("L451", "R2", false)];
    decide(&sandbox, &[&[("L450", "R450", false), ("L700", "R1", true)][..], &through_a_third].concat());
    let found =
        outcome(&sandbox, "link: {dataset: index, model: people, candidates: index, review: pairs, review_sample: 3}");
    assert!(found.starts_with("L450= L451= L452=R452 ") && found.contains(" L700=R1 "), "{found}");
    let reviewed = rows(&sandbox, "upload/pairs.csv");
    assert_eq!([&reviewed[0]["id"], &reviewed[0]["hit_id"], &reviewed[0]["match_status"]], ["L450", "R450", "sure"]);
    let is_undecided = |row: &&Row| !["L450", "L451", "L700", "L701"].contains(&&*row["id"]);
    assert_eq!(reviewed.iter().filter(is_undecided).filter(|row| row["match_status"] == "sure").count(), 3);
}

#[test]
fn the_route_follows_decisions_as_they_are_made() {
    let sandbox = two_files();
    outcome(&sandbox, "link: {dataset: right, id: id, save_model: people, review: pairs}");
    let (served, left) = (Served::start(&sandbox), rows(&sandbox, "upload/left.csv"));
    let admin = served.admin();
    let best = || {
        let request = json!({"model": "people", "records": [left[0], left[1], left[250]]});
        let reply = admin.post("/datasets/right/match", request).ok();
        let id = |at: usize| reply["results"][at]["hits"][0].clone();
        [0, 1, 2].map(id).map(|hit| if hit["status"] == "sure" { hit["record"]["id"].clone() } else { json!("") })
    };
    assert_eq!(best(), ["R450", "R451", ""]);
    decide(&sandbox, &[("L450", "R450", false), ("L700", "R1", true)]);
    assert_eq!(best(), ["", "R451", "R1"]);
}

#[test]
fn the_route_obeys_the_rules_of_the_recipe_and_gives_few_fields_in_pages() {
    let sandbox = two_files();
    outcome(&sandbox, "link: {dataset: right, id: id, save_model: people, veto: hit_id == 'R451', exact: id}");
    let served = Served::start(&sandbox);
    let admin = served.admin();
    let find = |record: serde_json::Value, offset: usize| {
        let request = json!({"model": "people", "record": record, "limit": 2, "offset": offset});
        admin.post("/datasets/right/match", request).ok()["results"][0].clone()
    };
    let (left, right) = (rows(&sandbox, "upload/left.csv"), rows(&sandbox, "upload/right.csv"));
    assert_ne!(find(json!(left[1]), 0)["hits"][0]["record"]["id"], "R451");
    let by_rule = find(json!({"id": "R7", "last_name": "Nobody"}), 0);
    assert_eq!([&by_rule["hits"][0]["record"]["id"], &by_rule["hits"][0]["status"]], ["R7", "sure"]);

    let given = json!({"first_name": right[0]["first_name"]});
    let total = find(given.clone(), 0)["total"].as_u64().unwrap() as usize;
    let pages =
        (0..total).step_by(2).flat_map(|offset| find(given.clone(), offset)["hits"].as_array().unwrap().clone());
    let found: std::collections::BTreeSet<String> =
        pages.map(|hit| hit["record"]["id"].as_str().unwrap().to_owned()).collect();
    let mut namesakes = right.iter().filter(|row| row["first_name"] == right[0]["first_name"] && row["id"] != "R451");
    assert!(total > 2 && found.len() == total && namesakes.all(|row| found.contains(&row["id"])), "{found:?}");
}

#[test]
fn an_index_is_searched_by_dates_however_they_are_mapped_and_spelt() {
    let born = |at: usize| (1920 + at / 28 % 80, at % 12 + 1, at % 28 + 1);
    let table = |side: &str, count: usize, date: fn((usize, usize, usize)) -> String| {
        let line = |at: usize| format!("{side}{at},{},{},{}\n", name(10, at, 4), name(21, at, 5), date(born(at)));
        format!("id,first_name,last_name,birth_date\n{}", (0..count).map(line).collect::<String>())
    };
    let left = table("L", 100, |(year, month, day)| format!("{day:02}/{month:02}/{year}"));
    let right = table("R", 2000, |(year, month, day)| format!("{year}-{month:02}-{day:02}"));
    let sandbox = Sandbox::with(&[("upload/left.csv", &left), ("upload/right.csv", &right)]);
    outcome(&sandbox, "link: {dataset: right, id: id, save_model: people}");
    for mapping in ["date", "keyword", "text"] {
        let body = format!("{{mappings: {{properties: {{birth_date: {{type: {mapping}}}}}}}}}");
        let index = format!("datasets: {{index: {{connector: elasticsearch, table: people, body: {body}}}}}");
        sandbox.write("conf/index.yml", format!("{index}\nrecipes: {{load: {{input: right, output: index}}}}\n"));
        sandbox.succeeds(&["run", "load"]);
        outcome(&sandbox, "link: {dataset: index, model: people, candidates: index}");
        assert_eq!(score(&sandbox, "upload/out.csv"), (100, 0), "{mapping}");
    }
}
