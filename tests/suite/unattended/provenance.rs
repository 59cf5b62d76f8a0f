//! What a run says of where it came from.

use serde_json::{Value, json};

use super::{last_report, workspace};
use crate::server::Served;
use crate::support::finish;

const RECIPES: &str = "\
datasets:
  clients: {connector: upload, table: {regex: 'p/clients.*'}}
  rules: {connector: upload, table: p/rules.yml}
recipes:
  tidy:
    steps:
      # Rules are kept by the clerks.
      - scrub: {rules: rules}
  train:
    input: clients
    before: copy
    steps:
      - tidy
      - link: {dataset: people, on: name, save_model: m}
  apply: {input: people, steps: [link: {dataset: people, model: m}]}
  hide:
    input: people
    steps:
      - scrub: {rules: [{rule_type: String, field: name, params: {hash: true, salt: a-secret-salt}}]}
";

#[test]
fn a_run_records_its_starter_its_yaml_its_files_and_its_model() {
    let sandbox = workspace("");
    sandbox.write("projects/p/more.yml", RECIPES);
    sandbox.write("upload/p/rules.yml", "rules: [{rule_type: String, field: name}]");
    sandbox.write("upload/p/clients1.csv", "name\nZoe Martin\n");
    sandbox.write("upload/p/clients2.csv", "name\nLuc Fay\n");
    let used = |role: &str, file: &str| {
        let bytes = std::fs::read(sandbox.path(file)).unwrap();
        json!({"role": role, "location": file, "bytes": bytes.len(), "hash": format!("blake3:{}", blake3::hash(&bytes))})
    };
    let served = Served::start(&sandbox);
    let details = served.user(&sandbox, "ana", &[("p", "editor")]).run("train");
    let id = details["run"]["id"].as_str().unwrap();
    let provenance = &details["report"]["provenance"];
    assert_eq!(
        [&provenance["trigger"], &provenance["user"], &provenance["version"]],
        ["request", "ana", env!("CARGO_PKG_VERSION")]
    );
    let data = ["clients1.csv", "clients2.csv", "people.csv", "rules.yml"]
        .map(|name| used("data", &format!("upload/p/{name}")));
    assert_eq!(provenance["files"], json!([&data[..], &[used("saved_model", "models/p/m.json")]].concat()));
    let texts: Vec<&str> =
        provenance["declarations"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect();
    assert!(
        texts[0].starts_with("  train:") && RECIPES.contains(texts[0]) && texts.concat().contains("# Rules are kept"),
        "{texts:?}"
    );
    let before = last_report(&sandbox);
    assert_eq!(
        [&before["recipe"], &before["provenance"]["called_by"], &before["provenance"]["user"]],
        ["copy", id, "ana"]
    );

    let seen =
        served.user(&sandbox, "luc", &[("p", "viewer")]).get(&format!("/runs/{id}")).ok()["report"]["provenance"]
            .take();
    assert_eq!([&seen["declarations"], &seen["files"]], [&json!([]), &provenance["files"]]);

    assert_eq!(finish(sandbox.command(&["run", "apply"]).env("USER", "keeper")).code, Some(0));
    let provenance = last_report(&sandbox)["provenance"].take();
    assert_eq!([&provenance["trigger"], &provenance["user"]], ["command", "keeper"]);
    assert!(provenance["files"].as_array().unwrap().contains(&used("model", "models/p/m.json")));
    sandbox.succeeds(&["run", "hide"]);
    let report = last_report(&sandbox).to_string();
    assert!(report.contains("hash: true") && !report.contains("a-secret-salt"));
}

#[test]
fn a_run_that_fails_still_says_what_it_read() {
    let sandbox = workspace("");
    sandbox.write("upload/p/people.csv", "name;age\nLuc;x\n");
    sandbox.exits(2, &["run", "copy"], &[]);
    assert_ne!(last_report(&sandbox)["provenance"]["files"][0]["hash"], Value::Null);
}
