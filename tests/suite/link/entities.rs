//! Cluster ids that last.

use super::*;

const STEP: &str = "dedupe: {id: id, entities: people, changes: changes, review: pairs}";
const INCREMENTAL: &str = "dedupe: {id: id, entities: people, incremental: true}";

fn write(sandbox: &Sandbox, lines: &[String]) {
    sandbox.write("upload/left.csv", format!("{HEADER}{}", lines.concat()));
}

#[test]
fn ids_survive_new_rows_and_a_new_order() {
    let sandbox = Sandbox::with(&[]);
    write(&sandbox, &[people("a", 0..3, false), person("b", 1, true)]);
    assert_eq!(outcome(&sandbox, STEP), "a0=a0 a1=a1 a2=a2 b1=a1");
    write(&sandbox, &[person("c", 2, true), person("b", 1, true), person("c", 7, false), people("a", 0..3, false)]);
    assert_eq!(outcome(&sandbox, STEP), "c2=a2 b1=a1 c7=c7 a0=a0 a1=a1 a2=a2");
    assert!(rows(&sandbox, "upload/changes.csv").is_empty());
}

#[test]
fn merges_and_splits_are_listed_and_an_id_is_never_given_twice() {
    let sandbox = Sandbox::with(&[]);
    write(&sandbox, &[people("a", 0..3, false), person("b", 1, true)]);
    outcome(&sandbox, STEP);
    decide(&sandbox, &[("a0", "a2", true), ("a1", "b1", false)]);
    assert_eq!(outcome(&sandbox, STEP), "a0=a0 a1=a1 a2=a0 b1=b1");
    assert_eq!(
        sandbox.read("upload/changes.csv"),
        "change,old_cluster_id,cluster_id,rows\nsplit,a1,b1,1\nmerge,a2,a0,1\n"
    );
    decide(&sandbox, &[("a0", "a2", false)]);
    assert_eq!(outcome(&sandbox, STEP), "a0=a0 a1=a1 a2=a2~2 b1=b1");
}

#[test]
fn new_rows_join_stored_entities() {
    let sandbox = Sandbox::with(&[]);
    write(&sandbox, &[people("a", 0..300, false), people("b", 0..100, true)]);
    outcome(&sandbox, INCREMENTAL);
    write(&sandbox, &[person("c", 5, false), person("c", 200, true), person("c", 900, false), person("b", 9, true)]);
    assert_eq!(outcome(&sandbox, INCREMENTAL), "c5=a5 c200=a200 c900=c900 b9=a9");
    assert_eq!(pairs(&sandbox, "upload/out.csv", ["id", "cluster_size"]), "c5=3 c200=2 c900=1 b9=2");
    // A row that changed is matched anew.
    write(&sandbox, &[person("d", 900, true), person("a", 8, false).replace("a8,", "b9,")]);
    assert_eq!(outcome(&sandbox, INCREMENTAL), "d900=c900 b9=a8");
}

#[test]
fn repeated_ids_are_refused() {
    let sandbox = Sandbox::with(&[]);
    write(&sandbox, &[people("a", 0..2, false), person("a", 1, true)]);
    declare(&sandbox, STEP);
    sandbox.exits(2, &["run", "go"], &["line 4", "blank or repeated"]);
}

#[test]
fn entities_and_models_of_format_1_are_read() {
    let sandbox = Sandbox::with(&[("upload/left.csv", "id,name,born\nc,Ana Roye,1950-03-02\nd,Ana Roy,1950-03-02\n")]);
    sandbox.write("models/old.json", include_bytes!("../../fixtures/matching-1/model.json"));
    assert_eq!(outcome(&sandbox, "dedupe: {id: id, model: old}"), "c=c d=c");
    sandbox.write(".matchbook/entities/people.entities", include_bytes!("../../fixtures/matching-1/people.entities"));
    assert_eq!(outcome(&sandbox, INCREMENTAL), "c=a d=a");
}
