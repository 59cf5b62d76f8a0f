//! A saved model at work: behind the match route, and on an index.

use serde_json::json;

use super::*;
use crate::server::Served;

fn trained() -> Sandbox {
    let sandbox = two_files();
    outcome(&sandbox, "link: {dataset: right, id: id, save_model: people}");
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
    let sandbox = trained();
    let recipes = "datasets: {index: {connector: elasticsearch, table: people}}\nrecipes: {load: {input: right, output: index}}\n";
    sandbox.write("conf/index.yml", recipes);
    sandbox.succeeds(&["run", "load"]);
    outcome(&sandbox, "link: {dataset: index, model: people, candidates: index}");
    assert_eq!(score(&sandbox, "upload/out.csv"), (150, 0));
    let whole = pairs(&sandbox, "upload/out.csv", ["id", "match_probability"]);
    ["1/2", "2/2"].iter().for_each(|shard| _ = sandbox.succeeds(&["run", "go", "--shard", shard]));
    sandbox.succeeds(&["run", "go", "--commit", "2"]);
    let sorted = |text: &str| text.split(' ').map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(sorted(&pairs(&sandbox, "upload/out.csv", ["id", "match_probability"])), sorted(&whole));
}
