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
fn models_of_format_1_are_read() {
    let sandbox = Sandbox::with(&[("upload/left.csv", "id,name,born\nc,Ana Roye,1950-03-02\nd,Ana Roy,1950-03-02\n")]);
    sandbox.write("models/old.json", include_bytes!("../../fixtures/matching-1/model.json"));
    assert_eq!(outcome(&sandbox, "dedupe: {id: id, model: old}"), "c=c d=c");
}

#[test]
fn an_empty_input_retires_no_id() {
    let sandbox = Sandbox::with(&[]);
    for (lines, ids) in
        [(people("a", 0..2, false), "a0=a0 a1=a1"), (String::new(), ""), (person("a", 1, false), "a1=a1")]
    {
        write(&sandbox, &[lines]);
        assert_eq!(outcome(&sandbox, STEP), ids);
    }
}

/// Only a table too large to search has blocking keys, which is what lets a run leave stored rows alone.
#[test]
fn a_large_store_is_updated_without_being_rewritten() {
    let (sandbox, step) = (Sandbox::with(&[]), "dedupe: {id: id, entities: people, incremental: true, review: pairs}");
    let run = |lines: &[String]| {
        write(&sandbox, lines);
        outcome(&sandbox, step)
    };
    let stored = |ending: &str| std::fs::read(sandbox.path(&format!(".matchbook/entities/people.{ending}"))).ok();
    let all = [people("a", 0..60_000, false), people("b", 0..6000, true)];
    run(&all);
    let (first, first_output) = (stored("entities"), sandbox.read("upload/out.csv"));
    run(&all);
    assert!(sandbox.read("upload/out.csv") == first_output, "rows that nothing touches keep every result");

    run(&[people("c", 20_000..20_400, true), people("c", 70_000..70_100, false)]);
    let output = rows(&sandbox, "upload/out.csv");
    let joined = output[..400].iter().filter(|row| row["cluster_id"] == row["id"].replace('c', "a")).count();
    assert!(joined >= 396 && output[400..].iter().all(|row| row["cluster_id"] == row["id"]), "{joined}");

    // Recent rows are found too, a changed row moves, and a decision reaches rows that no key would.
    decide(&sandbox, &[("a7", "b7", false), ("a30000", "d1", true)]);
    let moved = person("a", 8, false).replace("a8,", "b9,");
    let lines = [person("d", 70_000, true), moved, person("d", 80_000, false).replace("d80000", "d1")];
    assert_eq!(run(&lines), "d70000=c70000 b9=a8 d1=a30000");
    let known = [person("b", 7, true), person("a", 9, false), person("b", 8, true), person("b", 10, true)];
    assert_eq!(run(&known), "b7=b7 a9=a9 b8=a8 b10=a10");
    assert_eq!(pairs(&sandbox, "upload/out.csv", ["cluster_size", "match_status"])[..13], *"1=none 1=none");
    assert!(stored("entities") == first && stored("recent").is_some());

    // Without its finder, a run works on every row, to the same effect, and stores them anew.
    let before = sandbox.read("upload/out.csv");
    std::fs::remove_file(sandbox.path(".matchbook/entities/people.finder")).unwrap();
    run(&known);
    assert_eq!(sandbox.read("upload/out.csv"), before);
    assert!(stored("recent").is_none() && stored("finder").is_some());
    assert_eq!(run(&[person("e", 70_001, true)]), "e70001=c70001");
}

#[test]
fn entities_of_format_2_are_read_with_their_recent_rows() {
    let sandbox = Sandbox::with(&[("upload/left.csv", "id,name,born\nx,Ana Roy,1950-03-02\ny,Tom Rey,1971-04-09\n")]);
    sandbox.write(".matchbook/entities/people.entities", include_bytes!("../../fixtures/matching-2/people.entities"));
    sandbox.write(".matchbook/entities/people.recent", include_bytes!("../../fixtures/matching-2/people.recent"));
    assert_eq!(outcome(&sandbox, INCREMENTAL), "x=a y=t");
}

#[test]
fn entities_of_another_format_are_refused_untouched() {
    let path = ".matchbook/entities/people.entities";
    for (version, advice) in [(1, "move it away"), (99, "upgrade")] {
        let stored = format!("{{\"version\":{version}}}\nrows");
        let sandbox = Sandbox::with(&[(path, &stored)]);
        write(&sandbox, &[people("a", 0..2, false)]);
        declare(&sandbox, STEP);
        sandbox.exits(2, &["run", "go"], &[&format!("format {version}"), advice]);
        assert_eq!(sandbox.read(path), stored);
    }
}
