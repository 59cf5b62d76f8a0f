//! `explain` and `evaluate`.

use serde_json::{Value as Json, json};

use super::*;
use crate::server::Served;

#[test]
fn any_pair_is_explained() {
    let sandbox = two_files();
    let explain = |pair: [&str; 2], options: &[&str]| -> Json {
        sandbox.succeeds(&[&LINK[..5], &["--explain"], &pair, &["--report", "e.json"], options].concat());
        sandbox.json("e.json")["pair"].clone()
    };
    let because = |pair, options| explain(pair, options)["because"].as_str().unwrap().to_owned();
    let matched = explain(["L450", "R450"], &[]);
    let bits = matched["evidence"].as_array().unwrap().iter().map(|field| field["weight"].as_f64().unwrap());
    let total = matched["prior"].as_f64().unwrap() + bits.sum::<f64>();
    assert!((total - matched["weight"].as_f64().unwrap()).abs() < 1.0, "{matched}");
    assert_eq!([&matched["matched"], &matched["was_candidate"]], [true, true]);
    let strangers = explain(["L450", "R1"], &[]);
    assert_eq!([&strangers["matched"], &strangers["rivals"][0]["hit_id"]], [&json!(false), &json!("R450")]);
    assert!(because(["L450", "R1"], &[]).contains("below the threshold"));
    assert!(because(["L450", "R450"], &["--veto", "id == 'L450'"]).contains("veto"));
    sandbox.write("labels.csv", "id,hit_id,review_verdict\nL450,R1,same\n");
    assert!(because(["L450", "R1"], &["--labels", "labels.csv"]).contains("People decided"));
    sandbox.exits(2, &[&LINK[..5], &["--explain", "L1", "R1"]].concat(), &["no row has the id `L1`"]);
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
fn a_recipe_lists_its_weakest_links_in_the_terminal_and_over_http() {
    let table = format!("{HEADER}{}{}", people("a", 0..200, false), people("b", 0..50, true));
    let sandbox = Sandbox::with(&[("upload/left.csv", &table)]);
    declare(&sandbox, "dedupe: {id: id}");
    sandbox.succeeds(&["explain", "go", "--weakest", "3", "--report", "e.json"]);
    let weakest = sandbox.json("e.json")["weakest"].clone();
    assert_eq!([weakest.as_array().unwrap().len(), weakest[0]["cluster_size"].as_u64().unwrap() as usize], [3, 2]);
    assert!(weakest[0]["probability"].as_f64() <= weakest[2]["probability"].as_f64());
    let served = Served::start(&sandbox);
    let reply = served.admin().post("/recipes/go/explain", json!({"pair": ["a7", "b7"], "weakest": 3})).ok();
    assert_eq!([&reply["weakest"], &reply["pair"]["matched"]], [&weakest, &json!(true)]);
    served.admin().post("/recipes/go/explain", json!({"pair": ["a7", "z"]})).refused(400, "no row has the id");
    assert!(!sandbox.path("upload/out.csv").exists());
}

/// The pairs, the false ones and the missed ones of a result as it was delivered.
fn delivered(result: &str, truth: &str) -> ([u64; 3], Json) {
    let sandbox = Sandbox::with(&[("out.csv", result), ("truth.csv", truth)]);
    sandbox.succeeds(&["evaluate", "out.csv", "--truth", "truth.csv", "--report", "r.json"]);
    let first = sandbox.json("r.json")[0].clone();
    let [claimed, right, real] = ["claimed", "right", "real"].map(|key| first[key].as_u64().unwrap());
    ([claimed, claimed - right, real - right], first["b_cubed"].clone())
}

#[test]
fn evaluate_scores_the_clusters_that_were_delivered_against_any_kind_of_truth() {
    let result = "id,cluster_id,match_probability\na,a,0.99\nb,a,0.99\nc,a,0.02\nd,d,\n";
    let (counts, b_cubed) = delivered(result, "id,entity\na,1\nb,1\nc,2\nd,2\n");
    assert_eq!(counts, [3, 2, 1]);
    assert!((b_cubed["precision"].as_f64().unwrap() - 2.0 / 3.0).abs() < 1e-9 && b_cubed["recall"] == 0.75);
    assert_eq!(delivered(result, "id,hit_id\nb,a\nc,d\n").0, [3, 2, 1]);
    assert_eq!(
        delivered(result, "id,hit_id,review_verdict\nb,a,same\na,c,different\nc,d,same\nb,d,unsure\n").0,
        [2, 1, 1]
    );

    let sources = "id,match_source,cluster_id,match_probability\n1,crm,crm:1,0.9\n1,web,crm:1,0.9\n2,web,web:2,\n";
    assert_eq!(delivered(sources, "source,id,entity\ncrm,1,x\nweb,1,y\nweb,2,x\n").0, [1, 1, 1]);
    let hits = "id,hit_id,match_probability\nL1,R1,0.999\nL2,R9,0.6\nL3,,\n";
    assert_eq!(delivered(hits, "id,hit_id,match\nL1,R1,1\nL3,R3,1\nL3,R4,0\n").0, [1, 0, 1]);
}
