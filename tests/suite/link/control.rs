//! Options and decisions.

use super::*;

const LEFT: &str = "id,name,born,seen,tax\na,Ana Roy,1950-03-02,2020-01-01,\nb,Ana Roy,1950-03-02,2001-01-01,\nc,Tom Rey,1971-04-09,2020-01-01,77\n";
const RIGHT: &str = "id,name,born,died,tax\nx,Luc Fay,1962-11-20,2015-05-05,77\ny,Ana Roy,1950-03-02,2010-05-05,\n";
const ON: &str = "id: id, on: [name, born]";

fn small() -> Sandbox {
    Sandbox::with(&[("upload/left.csv", LEFT), ("upload/right.csv", RIGHT)])
}

#[test]
fn options_change_the_links() {
    let sandbox = small();
    let link = |options: &str| outcome(&sandbox, &format!("link: {{dataset: right, {ON}, {options}}}"));
    assert_eq!(link(""), "a=y b=y c=");
    assert_eq!(link("veto: hit_died < seen"), "a= b=y c=");
    assert_eq!(link("exact: tax"), "a=y b=y c=x");
    assert_eq!(link("exact: tax, veto: hit_died < seen"), "a= b=y c=");
    assert_eq!(link("block: [[tax]]"), "a=y b=y c=");
    assert_eq!(link("matches: one_to_one"), "a=y b= c=");
    assert_eq!(link("threshold: 1"), "a= b= c=");
    sandbox.write("upload/right.csv", format!("{RIGHT}z,Ana Roy,1950-03-02,,\n"));
    assert_eq!(link("matches: one_to_one"), "a=y b=z c=");
    assert_eq!(link("matches: many"), "a=y a=z b=y b=z c=");
}

#[test]
fn mistakes_in_options_are_named() {
    let sandbox = small();
    let mistakes = [
        ("on: [nmae]", "did you mean `name`"),
        ("threshold: 50", "at most 1"),
        ("veto: hit_dead < seen", "hit_died"),
        ("model: absent", "there is no model"),
        ("candidates: index", "needs a `model`"),
    ];
    for (options, words) in mistakes {
        declare(&sandbox, &format!("link: {{dataset: right, {options}}}"));
        sandbox.exits(2, &["run", "go"], &[words]);
    }
}

#[test]
fn decisions_bind_a_link() {
    let sandbox = small();
    decide(&sandbox, &[("a", "y", false), ("c", "x", true)]);
    assert_eq!(outcome(&sandbox, &format!("link: {{dataset: right, {ON}, review: pairs}}")), "a= b=y c=x");
    assert_eq!(pairs(&sandbox, "upload/pairs.csv", ["id", "hit_id"]), "a=y b=y c=x");
}

const CHAIN: &str = "id,name,born,kind\na,Ana Roy,1950-03-02,1\nb,Ana Roye,1950-03-02,\nc,Anna Roy,1950-03-02,2\nd,Luc Fay,1962-11-20,\ne,Tom Rey,1971-04-09,\n";

#[test]
fn decisions_hold_through_a_third_record_and_contradictions_are_reported() {
    let (sandbox, step) = (Sandbox::with(&[("upload/left.csv", CHAIN)]), format!("dedupe: {{{ON}, review: pairs}}"));
    assert_eq!(outcome(&sandbox, &step), "a=a b=a c=a d=d e=e");
    decide(&sandbox, &[("a", "b", true), ("a", "c", false), ("c", "d", true), ("d", "e", true)]);
    assert_eq!(outcome(&sandbox, &step), "a=a b=a c=c d=c e=c");
    decide(&sandbox, &[("c", "e", false)]);
    sandbox.exits(0, &["run", "go"], &["contradicts later ones"]);
    assert_eq!(pairs(&sandbox, "upload/out.csv", ["id", "cluster_id"]), "a=a b=a c=c d=d e=d");
}

#[test]
fn a_veto_holds_across_a_cluster() {
    let sandbox = Sandbox::with(&[("upload/left.csv", CHAIN)]);
    outcome(&sandbox, &format!("dedupe: {{{ON}, veto: kind and hit_kind and kind != hit_kind}}"));
    let found = rows(&sandbox, "upload/out.csv");
    assert_ne!(found[0]["cluster_id"], found[2]["cluster_id"]);
    assert!([0, 2].iter().any(|&row| found[row]["cluster_id"] == found[1]["cluster_id"]));
}

#[test]
fn merge_chooses_each_column_by_its_rule() {
    let table = "id,cluster_id,name,town,phone,source\na,1,A. Roy,Lyon,,web\nb,1,Ana Roy,Nice,11,web\nc,1,A Roy,Nice,22,tax\nd,,Luc,Pau,,web\ne,,Tom,Gap,,web\n";
    let sandbox = Sandbox::with(&[("upload/left.csv", table)]);
    outcome(&sandbox, "merge: {rules: {name: longest, phone: {trusted: {column: source, order: [tax, web]}}}}");
    let expected = "id,cluster_id,name,town,phone,source\na,1,Ana Roy,Nice,22,web\nd,,Luc,Pau,,web\ne,,Tom,Gap,,web\n";
    assert_eq!(sandbox.read("upload/out.csv"), expected);
}

#[test]
fn a_veto_reads_dates_in_any_spelling_and_no_blank_holds_it() {
    let left = "id,name,born,seen\na,Ana Roy,1950-03-02,17/05/2020\nb,Luc Fay,1962-11-20,28/01/2001\nc,Tom Rey,1971-04-09,17/05/2020\n";
    let right =
        "id,name,born,died\nx,Ana Roy,1950-03-02,20100530\ny,Luc Fay,1962-11-20,20150505\nz,Tom Rey,1971-04-09,\n";
    let sandbox = Sandbox::with(&[("upload/left.csv", left), ("upload/right.csv", right)]);
    assert_eq!(outcome(&sandbox, &format!("link: {{dataset: right, {ON}, veto: hit_died < seen}}")), "a= b=y c=z");
}

#[test]
fn an_exact_rule_reads_long_values_to_their_end() {
    for word in ["lorem ", "слово "] {
        let start = word.repeat(100);
        let table = format!("id,name,text\na,Ana Roy,{start}1\nb,Luc Fay,{start}2\nc,Eva Lenz,{start}2\n");
        let sandbox = Sandbox::with(&[("upload/left.csv", &table)]);
        assert_eq!(outcome(&sandbox, "dedupe: {id: id, on: name, exact: text}"), "a=a b=b c=b");
    }
}
