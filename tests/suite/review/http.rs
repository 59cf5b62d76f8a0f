//! Review over HTTP: roles, crashes, files of decisions, and matchID's routes.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{PEOPLE, Project, many};
use crate::server::{Client, Served};

fn take(client: &Client, count: usize) -> Vec<Value> {
    client.post("/datasets/pairs/review/next", json!({"count": count})).ok().as_array().unwrap().clone()
}

fn send(client: &Client, pair: &Value, more: Value) -> u16 {
    let mut decision = json!({"key": pair["key"], "verdict": "same"});
    decision.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    client.post("/datasets/pairs/review/decisions", json!([decision])).status
}

#[test]
fn twenty_reviewers_lose_no_decision_though_the_server_is_then_killed() {
    let project = Project::new(&many(200), "true");
    let served = Served::start(&project.0);
    let reviewers: Vec<Client> =
        (0..20).map(|at| served.user(&project.0, &format!("r{at}"), &[("conf", "reviewer")])).collect();
    std::thread::scope(|scope| {
        for client in &reviewers {
            scope.spawn(|| {
                for pair in std::iter::repeat_with(|| take(client, 2)).take_while(|pairs| !pairs.is_empty()).flatten() {
                    assert_eq!(send(client, &pair, json!({})), 200);
                }
            });
        }
    });
    drop(served);
    let history = project.review().history(None, None, 1000).unwrap();
    assert_eq!((history.len(), history.iter().map(|line| &line.values).collect::<HashSet<_>>().len()), (200, 200));
}

#[test]
fn only_an_editor_overrules_others() {
    let project = Project::new(PEOPLE, "true");
    let served = Served::start(&project.0);
    let pair = &take(&served.admin(), 1)[0];
    for (role, votes, settles) in [("viewer", 403, 403), ("reviewer", 200, 403), ("editor", 200, 200)] {
        let client = served.user(&project.0, role, &[("conf", role)]);
        assert_eq!(
            [false, true].map(|settles| send(&client, pair, json!({"settles": settles}))),
            [votes, settles],
            "{role}"
        );
    }
}

#[test]
fn awkward_values_survive_an_export_and_an_import_in_every_format() {
    let rows =
        "name,hit_name\n=1+1,+33 6\n01200,1e5\n\" Zoé \",\"two\nlines; \"\"quoted\"\"\"\n,TRUE\n'-x,2020-01-02\n";
    let source = Project::new(rows, "true");
    let served = Served::start(&source.0);
    take(&served.admin(), 9).iter().for_each(|pair| assert_eq!(send(&served.admin(), pair, json!({})), 200));
    for format in ["xlsx", "csv", "json", "parquet"] {
        let file = served.admin().get(&format!("/datasets/pairs/review/export?format={format}")).body;
        let target = Project::new(rows, "true");
        let other = Served::start(&target.0);
        let report =
            other.admin().post_file("/datasets/pairs/review/import", &format!("decisions.{format}"), file).ok();
        let expected = json!({"imported": 5, "absent": 0, "changed": 0, "known": 0, "outdated": 0, "blank": 0});
        assert_eq!(report, expected, "{format}");
    }
}

#[test]
fn matchid_s_routes_search_decide_and_undo() {
    let project = Project::on("connector: elasticsearch, table: pairs", PEOPLE, "{elasticsearch: {size: 50}}");
    let served = Served::start(&project.0);
    let client = served.admin();
    for action in ["validation", "search"] {
        let props = &client.put(&format!("/datasets/pairs/{action}"), Value::Null).ok()["props"];
        assert_eq!((&props["elasticsearch"]["size"], &props["scores"]["range"]), (&json!(50), &json!([0, 100])));
    }
    let luc = || {
        client.post("/datasets/pairs/_search", json!({"query": {"match": {"name": "luc"}}})).ok()["hits"]["hits"][0]
            .clone()
    };
    let update =
        |body| client.post(&format!("/datasets/pairs/_update/{}", luc()["_id"].as_str().unwrap()), body).status;

    assert_eq!(update(json!({"doc": {"validation_decision": false, "validation_done": 1}})), 200);
    assert_eq!(
        (&luc()["_source"]["validation_decision"], project.decided()),
        (&json!(false), vec!["Luc Fay false false".into()])
    );
    assert_eq!(update(json!({"doc": {"name": "Someone else"}})), 400);
    assert_eq!(update(json!({"script": "ctx._source.remove('validation_decision')"})), 200);
    assert_eq!((luc()["_source"].get("validation_done"), project.decided().len()), (None, 0));
    assert_eq!(
        client.post("/datasets/pairs/_update/nobody", json!({"doc": {"validation_decision": true}})).status,
        404
    );
}
