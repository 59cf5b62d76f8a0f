//! A team's workspace as the first release stored it, when all projects shared one namespace.
//!
//! In the fixture, an administrator made a match in `deaths` from files at the top of `upload/`, and `ana` decided a
//! pair. `ben` ran a recipe with phases and entities in `pensions`. Never change it: add another.

use serde_json::{Value, json};

use super::stored_state::fixture;
use super::{Client, Served};
use crate::support::Sandbox;

fn signed_in(served: &Served, sandbox: &Sandbox, name: &str) -> Client {
    served.bearer(sandbox.succeeds(&["user", "token", name]).stdout.trim())
}

fn check_that_each_project_has_its_own(sandbox: &Sandbox) {
    let served = Served::start(sandbox);
    let [ana, ben] = ["ana", "ben"].map(|name| signed_in(&served, sandbox, name));
    let namesakes = "datasets: {pairs: {connector: upload, table: pensions/members.csv, validation: {key: [id]}}}
recipes: {match: {input: pairs}}";
    ben.save("pensions/new.yml", namesakes).ok();
    assert_eq!(ben.get("/datasets/pairs/review/decisions").ok(), json!([]));
    let runs = |client: &Client| {
        client.get("/runs").ok().as_array().unwrap().iter().map(|run| run["recipe"].clone()).collect::<Vec<_>>()
    };
    assert_eq!([runs(&ana), runs(&ben)], [["match"], ["group"]]);
    assert_eq!(ana.get("/datasets/pairs/review/decisions").ok()[0]["vote"]["reviewer"], "ana");

    let main = served.user(sandbox, "main", &[("conf", "editor")]);
    assert_eq!([main.get("/upload").ok(), main.get("/models").ok()], [json!([]), json!([])]);
    main.upload("register.csv", "id\n").ok();
    assert!(ana.get("/upload").text().contains("\"register.csv\""));

    served.admin().post("/conf/deaths", json!({"name": "Deaths 2027"})).ok();
    let model = ana.get("/models").ok()[0].clone();
    assert_eq!([&model["name"], &model["dataset"]], ["match", "register"]);
    let record = json!({"surname": "Fay", "birth_name": "Roy", "born": "1931-02-11"});
    let found = ana.post("/datasets/register/match", json!({"model": "match", "record": record})).ok();
    assert_eq!(found["results"][0]["hits"][0]["record"]["id"], "1");
    ana.run("match");
    let rows = ana.post("/datasets/result", Value::Null).ok();
    assert_ne!(rows["data"][0]["hit_id"], "0", "the decision no longer binds");
    assert!(!sandbox.path("models/deaths").exists());

    let entity = || {
        ben.post("/datasets/grouped", Value::Null).ok()["data"].as_array().unwrap().last().unwrap()["cluster_id"]
            .clone()
    };
    let before = entity();
    let members = sandbox.read("upload/pensions/members.csv");
    sandbox.write("upload/pensions/members.csv", members.replacen("\n0,", "\n99,Other,Person,1900-01-01\n0,", 1));
    ben.run("group");
    assert!(before.is_string() || before.is_number());
    assert_eq!(entity(), before);
    let stored = sandbox.path(".matchbook/entities").read_dir().unwrap().flatten();
    assert!(stored.into_iter().all(|file| file.file_name().to_string_lossy().starts_with("pensions%2Fmembers")));
}

#[test]
fn each_project_keeps_its_files_models_runs_entities_and_decisions() {
    let sandbox = fixture("projects-1");
    assert!(sandbox.succeeds(&["show", "group", "--phase", "first"]).stdout.contains("Roy"));
    assert_eq!(sandbox.read(".matchbook/format"), "2\n");
    check_that_each_project_has_its_own(&sandbox);
}

#[test]
fn so_it_does_from_a_backup_of_either_format() {
    let stored = fixture("projects-1");
    stored.succeeds(&["backup", "--with-data", "newer.zip"]);
    for archive in ["backup.zip", "newer.zip"] {
        let elsewhere = Sandbox::with(&[]);
        elsewhere.succeeds(&["restore", stored.path(archive).to_str().unwrap()]);
        check_that_each_project_has_its_own(&elsewhere);
    }
}

#[test]
fn an_administrator_s_script_still_replaces_the_file_that_the_project_reads() {
    let sandbox = fixture("projects-1");
    let served = Served::start(&sandbox);
    for (query, stored) in
        [("", "clients.csv"), ("&project=deaths", "clients.csv"), ("&project=pensions", "pensions/clients.csv")]
    {
        served
            .admin()
            .post_file(&format!("/upload?overwrite=true{query}"), "clients.csv", format!("id\n{query}\n"))
            .ok();
        assert_eq!(sandbox.read(&format!("upload/{stored}")), format!("id\n{query}\n"));
    }
}

/// In this fixture the first release ran its four recipes, and gave `etl` a token. Never change it either.
#[test]
fn an_index_a_forest_quarantined_rows_and_a_token_still_serve() {
    let sandbox = fixture("stores-1");
    for (recipe, output) in [("find", "upload/found.csv"), ("score", "upload/scored.csv")] {
        let before = sandbox.read(output);
        std::fs::remove_file(sandbox.path(output)).unwrap();
        sandbox.succeeds(&["run", recipe]);
        assert_eq!(sandbox.read(output), before);
    }
    let served = Served::start(&sandbox);
    let etl = served.bearer(sandbox.read("etl.token").trim());
    let load = etl.get("/runs?recipe=load").ok()[0]["id"].as_str().unwrap().to_owned();
    let quarantined = etl.get(&format!("/runs/{load}/attachments/step1-quarantine.csv")).text();
    assert!(quarantined.contains("Eva Lenz"), "{quarantined}");
}
