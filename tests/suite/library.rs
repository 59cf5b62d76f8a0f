//! The library's typed calls. tests/python/package/ goes through the same ones at length.

use std::collections::BTreeSet;

use matchbook::state::portable::{self, problem_on_windows};
use matchbook::table::{Batch, Schema, Value};
use matchbook::{Columns, DedupeOptions, FieldColumns, LinkOptions, MatchOptions, Matches};
use serde_json::json;

use crate::support::Sandbox;

fn people(rows: &[[&str; 3]]) -> Batch {
    let rows: Vec<Vec<Value>> = rows.iter().map(|row| row.map(Value::from).into()).collect();
    Batch::from_rows(&Schema::new(["id", "name", "born"]), &rows)
}

fn texts(rows: &Batch, column: &str) -> Vec<String> {
    rows.column(column).unwrap().cells().map(|cell| cell.to_text().into_owned()).collect()
}

#[test]
fn every_option_of_the_matching_steps_has_a_field() {
    let declared = matchbook::run::reference::option_schemas();
    // Those that take a table or a model are not serialised, and the tables to match are arguments.
    let others = "review questions labels audit changes what_changed model save_model dataset datasets source_names";
    for (step, typed) in [("link", json!(LinkOptions::default())), ("dedupe", json!(DedupeOptions::default()))] {
        let names = declared[step]["properties"].as_object().unwrap().keys();
        let plain: BTreeSet<_> = names.filter(|name| !others.split(' ').any(|other| other == *name)).collect();
        assert_eq!(typed.as_object().unwrap().keys().collect::<BTreeSet<_>>(), plain, "{step}");
    }
}

#[test]
fn a_call_keeps_its_rows_in_a_workspace_only_to_say_what_changed() {
    let sandbox = crate::support::Sandbox::with(&[]);
    let workspace = Some(matchbook::Workspace::open(sandbox.root()).unwrap());
    let environment = matchbook::Environment { workspace, ..Default::default() };
    let shared = MatchOptions { id: Some("id".into()), environment, ..MatchOptions::default() };
    let mut options = LinkOptions { shared, ..LinkOptions::default() };
    let clients = people(&[["c1", "Ana Roy", "1950-03-02"], ["c2", "Luc Fay", "1962-11-20"]]);
    let deaths = [["d1", "FAY Luc", "1962-11-20"], ["d2", "ROY Ana", "1950-03-02"]];
    matchbook::link(&clients, people(&deaths), &options).unwrap();
    assert!(!sandbox.path(".matchbook/matches").exists());

    options.shared.what_changed = Some(sandbox.path("news.csv").as_path().into());
    matchbook::link(&clients, people(&deaths[..1]), &options).unwrap();
    matchbook::link(&clients, people(&deaths), &options).unwrap();
    let news = sandbox.read("news.csv");
    assert!(news.contains("c1") && !news.contains("c2"), "{news}");
}

#[test]
fn typed_options_reach_the_step_and_a_file_matches_as_its_rows_do() {
    let clients = people(&[["c1", "Ana Roy", "1950-03-02"], ["c2", "Luc Fay", "1962-11-20"]]);
    let deaths = people(&[["d1", "FAY Luc", "1962-11-20"], ["d2", "ROY Ana", "1950-03-02"]]);
    let name = FieldColumns { left: vec!["name".into()], label: Some("who".into()), ..FieldColumns::default() };
    let shared = MatchOptions {
        id: Some("id".into()),
        on: vec![Columns::Field(name), ("born", "born").into()],
        veto: vec!["hit_id == 'd1'".into()],
        prefix: Some("m_".into()),
        ..MatchOptions::default()
    };
    let options = LinkOptions { matches: Matches::OneToOne, shared, ..LinkOptions::default() };
    let result = matchbook::link(&clients, &deaths, &options).unwrap();
    assert_eq!(texts(&result.rows(), "m_hit_id"), ["d2", ""]);
    assert_eq!(result.spec().unwrap().fields[0].label, "who");
    assert!(result.explain("c2", "d1").unwrap().pair.unwrap().because.contains("veto"));

    let sandbox = Sandbox::with(&[("deaths.csv", "id,name,born\nd1,FAY Luc,1962-11-20\nd2,ROY Ana,1950-03-02\n")]);
    let of_file = matchbook::link(&clients, sandbox.path("deaths.csv").as_path(), &options).unwrap();
    assert_eq!(texts(&of_file.rows(), "m_match_reason"), texts(&result.rows(), "m_match_reason"));
}

#[test]
fn transform_keeps_cells_that_no_file_could() {
    let cells = [Value::Int(1), "one".into(), Value::map([("a".into(), Value::Float(0.5))])];
    let rows = Batch::from_rows(&Schema::new(["mixed"]), &cells.clone().map(|cell| vec![cell]));
    let result = matchbook::transform("[]", &rows, &[]).unwrap();
    assert_eq!((0..3).map(|row| result.rows.row(row).remove(0)).collect::<Vec<_>>(), cells);
}

#[test]
fn windows_has_no_file_named_as_a_device_or_a_stream() {
    for name in ["NUL", "nul.csv", "Con .tar.gz", "COM1", "lpt².txt", "a.csv:hidden", "C:a.csv", "a?", "a.", "a "] {
        assert!(problem_on_windows(name).is_some(), "{name}");
    }
    for name in ["null.csv", "console", "com10", "com", "a.nul", "été 2027.csv"] {
        assert_eq!(problem_on_windows(name), None, "{name}");
    }
}

#[test]
fn a_file_is_replaced_while_it_is_read_and_a_failure_leaves_nothing_aside() {
    let sandbox = Sandbox::with(&[("folder/target", "old"), ("folder/full/file", "")]);
    let aside = || {
        let file = tempfile::NamedTempFile::new_in(sandbox.path("folder")).unwrap();
        std::fs::write(&file, "new").unwrap();
        file
    };
    let reader = std::fs::File::open(sandbox.path("folder/target")).unwrap();
    portable::replace(aside(), &sandbox.path("folder/target")).unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(sandbox.read("folder/target"), "new");
    assert!(portable::replace(aside(), &sandbox.path("folder/full")).is_err());
    assert_eq!(sandbox.path("folder").read_dir().unwrap().count(), 2);
}

#[test]
fn accents_are_joined_in_every_batch_of_a_large_table() {
    let names = (0..20_000).map(|row| if row % 7000 == 0 { "Zoe\u{301}".to_owned() } else { format!("{row:0100}") });
    let rows: Vec<Vec<Value>> = names.map(|name| vec![name.into()]).collect();
    let table = Batch::from_rows(&Schema::new(["name"]), &rows);
    let result = matchbook::transform("- keep: {where: len(name) == 3}", &table, &[]).unwrap();
    assert!(result.rows.column("name").unwrap().cells().map(|cell| cell.to_text()).eq(["Zo\u{e9}"; 3]));
}
