//! Decisions last, stay on their pair, and overwrite nothing.

use std::sync::Arc;

use matchbook::journal::Journal;
use matchbook::link::rules::Ruling;
use matchbook::review::Decision;
use matchbook::state::decisions::Outcome;
use matchbook::state::decisions::Verdict::{Different, Same, Undone, Unsure};
use matchbook::step::link::decisions::answers;
use matchbook::step::link::names::RowNames;
use matchbook::step::link::rulings::Sides;
use matchbook::table::{Batch, Schema};
use matchbook::workspace::Workspace;
use proptest::prelude::*;
use serde_json::json;

use super::{PEOPLE, Project, decide, decision, from, listed, pair_of};

const THREE_DECIDED: [&str; 3] = ["Ana Roy true false", "Iris Kahn false false", "Paul Ott null true"];

fn decide_three(project: &Project) {
    let review = project.review();
    for (name, verdict) in [("Ana Roy", Same), ("Iris Kahn", Different), ("Paul Ott", Unsure)] {
        decide(&review, "ada", name, verdict);
    }
}

fn table(columns: &[&str], rows: &[&[&str]]) -> Batch {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|&cell| cell.into()).collect()).collect();
    Batch::from_rows(&Schema::new(columns.iter().copied()), &rows)
}

#[test]
fn a_decision_survives_a_restart_a_rerun_and_a_reordered_file() {
    let reordered = "confiance;hit_town;hit_name;town;name\n1;Lille;Omar Diaz;Nice;Iris Kahn\n2;Caen;Eva Lenz;Caen;Eva Lenz\n\
                     3;Nancy;Paula Ott;Metz;Paul Ott\n4;Lyon;ANA ROY;Lyon;Ana Roy\n5;Lyon;ANA REY;Lyon;Ana Roy\n";
    for place in [
        "upload, table: pairs.csv",
        "upload, table: pairs.parquet",
        "upload, table: pairs.json",
        "elasticsearch, table: pairs",
    ] {
        let project = Project::on(&format!("connector: {place}"), PEOPLE, "true");
        assert_eq!(project.decided(), [""; 0], "{place}");
        decide_three(&project);
        assert_eq!(project.decided(), THREE_DECIDED, "{place}");
        project.rerun(reordered);
        assert_eq!(project.decided(), THREE_DECIDED, "{place}");
        assert_eq!(project.review().statistics().unwrap().gone, 0, "{place}");
    }
}

#[test]
fn decisions_whose_pair_has_gone_are_counted_and_come_back_with_it() {
    let project = Project::new(PEOPLE, "true");
    let workspace = Workspace::open(project.0.root()).unwrap();
    let handed_out = pair_of(&workspace.review("pairs").unwrap(), "Ana Roy");
    project.rerun(&PEOPLE.replace("ANA ROY", "ANNE ROYER"));

    let review = workspace.review("pairs").unwrap();
    review.decide("ada", vec![decision(&handed_out, Same)]).unwrap();
    let statistics = review.statistics().unwrap();
    assert_eq!((statistics.gone, statistics.counts.same, project.decided().len()), (1, 0, 0));
    project.rerun(PEOPLE);
    assert_eq!(project.decided(), ["Ana Roy true false"]);
}

#[test]
fn editing_the_columns_or_the_key_moves_no_decision() {
    let project = Project::new(PEOPLE, "true");
    decide_three(&project);
    project.declare("connector: upload, table: pairs.csv", "{columns: [{field: [town, hit_town]}], key: [town]}");
    assert_eq!(project.decided(), THREE_DECIDED);
    assert_eq!(project.review().settings().key.columns, ["name", "hit_name", "town", "hit_town"]);
}

#[test]
fn a_declared_key_follows_a_pair_whose_values_change() {
    let project = Project::new("id,hit_id,name,hit_name\n1,7,Ana Roy,ANA ROY\n", "{key: [id, hit_id]}");
    decide(&project.review(), "ada", "Ana Roy", Same);
    project.rerun("id,hit_id,name,hit_name\n1,8,Ana Roy,ANA ROY\n1,7,Ana Roy-Fay,ANA ROY\n");
    assert_eq!(project.decided(), ["Ana Roy-Fay true false"]);
}

#[test]
fn a_dataset_that_loses_a_key_column_keeps_its_decisions_and_takes_new_ones() {
    let project = Project::new(PEOPLE, "true");
    decide_three(&project);
    project.rerun("name,hit_name\nAna Roy,ANA ROY\nLuc Fay,Luc Fay\n");
    project.0.exits(0, &["show", "pairs"], &["the decisions of `pairs` need the columns"]);
    decide(&project.review(), "ada", "Luc Fay", Same);
    assert_eq!(project.decided(), ["Luc Fay true false"]);
    assert_eq!(project.review().statistics().unwrap().gone, 3);
    assert_eq!(project.review().export().unwrap().collect().unwrap().len(), 4);
}

#[test]
fn undo_is_a_new_line_and_the_log_cannot_be_edited() {
    let project = Project::new(PEOPLE, "true");
    let review = project.review();
    [Same, Different, Undone].into_iter().for_each(|verdict| decide(&review, "ada", "Ana Roy", verdict));
    assert_eq!(project.decided(), [""; 0]);

    let history = review.history(None, None, 10).unwrap();
    assert_eq!(history.iter().map(|line| line.vote.verdict).collect::<Vec<_>>(), [Undone, Different, Same]);
    assert_eq!(review.history(Some("ada"), Some(history[1].number), 10).unwrap().len(), 1);
    assert!(review.history(Some("bob"), None, 10).unwrap().is_empty());
    let workspace = Workspace::open(project.0.root()).unwrap();
    for edit in ["DELETE FROM decisions", "UPDATE decisions SET reviewer = 'bob'"] {
        let refusal = workspace.state().unwrap().write(|db| Ok(db.execute(edit, [])?)).unwrap_err();
        assert!(refusal.message().contains("append only"), "{refusal}");
    }
}

#[test]
fn an_open_review_notices_a_restored_database() {
    let project = Project::new(PEOPLE, "true");
    let review = project.review();
    decide(&review, "ada", "Ana Roy", Same);
    let mut live = rusqlite::Connection::open(project.0.path(".matchbook/state.db")).unwrap();
    live.backup("main", project.0.path("saved.db"), None::<fn(rusqlite::backup::Progress)>).unwrap();
    decide(&review, "ada", "Luc Fay", Same);
    assert_eq!(review.statistics().unwrap().counts.same, 2);

    live.restore("main", project.0.path("saved.db"), None::<fn(rusqlite::backup::Progress)>).unwrap();
    decide(&project.review(), "ada", "Iris Kahn", Different);
    let counts = review.statistics().unwrap().counts;
    assert_eq!((counts.same, counts.different), (1, 1));
}

#[test]
fn a_decision_sent_twice_is_recorded_once_even_after_its_undo() {
    let project = Project::new(PEOPLE, "true");
    let review = project.review();
    let sent = Decision { request: Some("first".into()), ..decision(&pair_of(&review, "Ana Roy"), Same) };
    assert_eq!(review.decide("ada", vec![sent.clone()]).unwrap().recorded, 1);
    decide(&review, "ada", "Ana Roy", Undone);
    assert_eq!(review.decide("ada", vec![sent]).unwrap().recorded, 0);
    assert_eq!(pair_of(&review, "Ana Roy").outcome, None);
}

#[test]
fn one_bad_decision_refuses_the_whole_batch() {
    let project = Project::new(PEOPLE, "true");
    let review = project.review();
    let (good, mut bad) = (decision(&pair_of(&review, "Ana Roy"), Same), decision(&pair_of(&review, "Luc Fay"), Same));
    bad.key.remove("hit_town");
    assert!(review.decide("ada", vec![good, bad]).unwrap_err().message().contains("`hit_town`"));
    assert!(review.history(None, None, 10).unwrap().is_empty());
}

#[test]
fn reviewers_who_disagree_decide_nothing_until_it_is_settled() {
    let project = Project::new(PEOPLE, "true");
    let review = project.review();
    decide(&review, "ada", "Zoé Marin", Same);
    decide(&review, "bob", "Zoé Marin", Different);
    let disputed = listed(&review, json!({"status": "disputed"}));
    assert_eq!(disputed.iter().map(|pair| pair.votes.len()).collect::<Vec<_>>(), [2]);
    assert_eq!(project.decided(), ["Zoé Marin null true"]);

    review.decide("eve", vec![Decision { settles: true, ..decision(&disputed[0], Different) }]).unwrap();
    assert_eq!(project.decided(), ["Zoé Marin false false"]);
    decide(&review, "eve", "Zoé Marin", Undone);
    assert_eq!(pair_of(&review, "Zoé Marin").outcome, Some(Outcome::Disputed));
}

#[test]
fn a_select_cannot_silently_miss_decisions() {
    let project = Project::new(PEOPLE, "true");
    decide_three(&project);
    for (select, message) in [("[name]", "add them to `select`"), ("[name, validation_done]", "`select` cannot use")] {
        let recipe = format!("recipes:\n  some: {{input: {{dataset: pairs, select: {select}}}, output: input}}\n");
        project.0.write("conf/some.yml", recipe);
        project.0.exits(2, &["run", "some"], &[message]);
    }
}

#[test]
fn an_export_is_imported_once_with_its_authors_and_times() {
    let (source, target) = (Project::new(PEOPLE, "true"), Project::new(&PEOPLE.replace("Lille", "Dijon"), "true"));
    decide_three(&source);
    let exported = source.review().export().unwrap().collect().unwrap();
    let review = target.review();
    decide(&review, "bob", "Ana Roy", Different);

    let first = review.import("eve", &exported).unwrap();
    assert_eq!((first.imported, first.absent, first.known), (3, 1, 0));
    assert_eq!(review.import("eve", &exported).unwrap().known, 3);
    assert_eq!(pair_of(&review, "Ana Roy").outcome, Some(Outcome::Disputed));
    let (was, is) = (&pair_of(&source.review(), "Paul Ott").votes[0], &pair_of(&review, "Paul Ott").votes[0]);
    assert_eq!((&is.reviewer, is.at, is.imported_by.as_deref()), (&was.reviewer, was.at, Some("eve")));
}

#[test]
fn an_import_reads_matchid_columns_and_spreadsheet_words_or_names_the_row() {
    let project = Project::new("name,hit_name\nAna,ANA\n=Luc,-LUC\nEva,EVE\nOmar,OMER\n", "true");
    let columns = ["NAME", "hit_name ", "validation_decision", "validation_indecision", "validation_done"];
    let ana: &[&str] = &["Ana", "ANA", "VRAI", "", "1700000000000.0"];
    for (row, message) in
        [(["Eva", "EVE", "maybe", "", ""], "row 2: a verdict"), (["Ana", "ANA", "no", "", ""], "row 2: an earlier")]
    {
        let refusal = project.review().import("eve", &table(&columns, &[ana, &row])).unwrap_err().message();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert_eq!(project.decided(), [""; 0]);

    let rows: [&[&str]; 4] = [ana, &["'=Luc", "'-LUC", "False"], &["Eva", "EVE", "True", "True"], &["Omar", "OMER"]];
    assert_eq!(project.review().import("eve", &table(&columns, &rows)).unwrap().blank, 1);
    assert_eq!(project.decided(), ["=Luc false false", "Ana true false", "Eva null true"]);
}

fn rulings(workspace: &Workspace, left: &Batch, right: &Batch, journal: &Journal) -> Vec<Ruling> {
    let names = [left, right].map(|rows| RowNames { rows: Arc::new(rows.clone().into()), id: None });
    let sides = Sides::new(&names, &[], &Default::default());
    let answers = answers(workspace.home(), &["pairs".to_owned()], &sides, journal).unwrap();
    answers.into_iter().map(|answer| answer.ruling).collect()
}

#[test]
fn rulings_find_the_rows_that_the_reviewer_saw() {
    let project = Project::new(PEOPLE, "true");
    decide_three(&project);
    let left = table(
        &["town", "name"],
        &[&["Nice", "Iris Kahn"], &["Lyon", "Ana Roy"], &["Metz", "Paul Ott"], &["Lyon", "Ana Roy"]],
    );
    let right = table(&["name", "town"], &[&["ANA ROY", "Dijon"], &["ANA ROY", "Lyon"], &["Paula Ott", "Nancy"]]);
    let (workspace, journal) = (Workspace::open(project.0.root()).unwrap(), Journal::quiet());
    let found = rulings(&workspace, &left, &right, &journal);
    assert_eq!(found, [Ruling { left: vec![1, 3], right: vec![1], same: true }]);
    assert!(journal.entries()[0].message.ends_with("not in these tables: 1"));
}

#[test]
fn removing_a_member_parts_it_from_every_other() {
    let rows = "id,name,cluster_id\n1,Ana Roy,a\n2,Eva Lenz,b\n3,Ana Roi,a\n4,Anna Rey,a\n";
    let project = Project::new(rows, "true");
    let (review, workspace) = (project.review(), Workspace::open(project.0.root()).unwrap());
    let removed = || {
        let page = review.clusters(&from(json!({}))).unwrap();
        assert_eq!((page.total, page.clusters[0].size), (1, 3));
        page.clusters[0]
            .members
            .iter()
            .filter(|member| member.removed)
            .flat_map(|member| member.values.clone())
            .collect::<Vec<_>>()
    };
    let people = table(&["name"], &[&["Ana Roy"], &["Eva Lenz"], &["Ana Roi"], &["Anna Rey"]]);
    let parted = || rulings(&workspace, &people, &people, &Journal::quiet());

    for (member, undo) in [("Ana Roy", false), ("Ana Roy", true), ("Anna Rey", false)] {
        review.remove_member("ada", false, &from(json!({"cluster": "a", "member": [member], "undo": undo}))).unwrap();
        assert_eq!(removed(), if undo { vec![] } else { vec![member] });
    }
    let mut apart: Vec<_> = parted().iter().map(|ruling| (ruling.left[0], ruling.right[0], ruling.same)).collect();
    apart.sort_unstable();
    assert_eq!(apart, [(3, 0, false), (3, 2, false)]);
    assert_eq!(project.decided(), ["Anna Rey false false"]);
    assert!(review.remove_member("ada", false, &from(json!({"cluster": "a", "member": ["Eva Lenz"]}))).is_err());
}

#[test]
fn a_pair_of_one_table_is_the_same_either_way_round_and_a_pair_of_ids_is_not() {
    for (before, after, validation, kept) in [
        ("name,cluster_id\nAna,1\nAnna,1\n", "name,cluster_id\nAnna,5\nAna,5\n", "true", 1),
        ("name,cluster_id\nAna,1\nAnna,1\n", "name,cluster_id\nAnna,5\nAna,5\n", "{key: [name, hit_name]}", 1),
        ("name,hit_name,cluster_id\nAnna,Ana,1\n", "name,hit_name,cluster_id\nAna,Anna,\n", "true", 1),
        ("name,id,hit_id,cluster_id\nAnna,1,7,1\n", "name,id,hit_id,cluster_id\nEva,7,1,1\n", "{key: [id, hit_id]}", 0),
    ] {
        let project = Project::new(before, validation);
        decide(&project.review(), "ada", "Anna", Same);
        project.rerun(after);
        let statistics = project.review().statistics().unwrap();
        assert_eq!(
            (statistics.counts.same, statistics.gone, project.decided().len()),
            (kept, 1 - kept, kept),
            "{after}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    /// The model is each reviewer's last word on each pair. Memory and a fresh reading of the log agree with it.
    #[test]
    fn outcomes_follow_each_reviewer_s_last_word(votes in prop::collection::vec((0..5_usize, 0..3_usize, 0..4_usize), 0..40)) {
        let project = Project::new(PEOPLE, "true");
        let review = project.review();
        let pairs = listed(&review, json!({}));
        let mut model = [[Undone; 3]; 5];
        for (pair, reviewer, verdict) in votes {
            model[pair][reviewer] = [Same, Different, Unsure, Undone][verdict];
            review.decide(&format!("r{reviewer}"), vec![decision(&pairs[pair], model[pair][reviewer])]).unwrap();
        }
        let expected = model.map(|said| match [Same, Different, Unsure].map(|verdict| said.contains(&verdict)) {
            [true, true, _] => Some(Outcome::Disputed),
            [true, ..] => Some(Outcome::Same),
            [_, true, _] => Some(Outcome::Different),
            [.., unsure] => unsure.then_some(Outcome::Unsure),
        });
        for review in [&review, &project.review()] {
            prop_assert_eq!(listed(review, json!({})).iter().map(|pair| pair.outcome).collect::<Vec<_>>(), expected);
        }
    }
}
