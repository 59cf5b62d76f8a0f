//! Drafted rules clean the file that they were drafted from, and cleaning keeps what it replaces.

use crate::support::Sandbox;

const CLEAN: &str = "France,25/12/1980,10.50";

/// Forty clean rows, then these; gives what the drafted rules make of these.
fn scrubbed(lines: &[&str]) -> Vec<String> {
    let clean = (0..40).map(|at| if at % 2 == 0 { CLEAN } else { "Iceland,03/04/1950,7.25" });
    let rows = clean.chain(lines.iter().copied()).enumerate().map(|(id, line)| format!("{id},{line}\n"));
    let sandbox = Sandbox::with(&[("in.csv", &format!("id,country,born,amount\n{}", rows.collect::<String>()))]);
    sandbox.succeeds(&["profile", "in.csv", "--rules", "rules.json", "--document", "tests.yml"]);
    sandbox.succeeds(&["scrub", "in.csv", "--rules", "rules.json", "-o", "out.csv"]);
    sandbox.succeeds(&["validate", "out.csv", "--document", "tests.yml"]);
    sandbox.succeeds(&["validate", "in.csv", "--document", "tests.yml"]);
    sandbox.read("out.csv").lines().skip(41).map(|line| line.split_once(',').unwrap().1.to_owned()).collect()
}

#[test]
fn slips_dates_and_amounts_are_cleaned_and_the_drafted_validation_passes() {
    let lines = ["Frnace,1980-12-25,£10.50", "FRANCE ,25 déc. 1980,10.5", "Frane, 25/12/1980,10.50 £"];
    assert_eq!(scrubbed(&lines), [CLEAN; 3]);
    assert_eq!(scrubbed(&["Ireland,N/A,(12.00)", "France,25/12/1980,free"]), ["Ireland,,-12.00"]);
}

#[test]
fn nothing_is_rewritten_by_a_guess() {
    let lines = ["France,25/12/41,£10.50", "France,25/12/1980,$10.50"];
    assert_eq!(scrubbed(&lines), lines);
}

#[test]
fn only_a_json_document_has_dativa_s_defaults_for_a_number() {
    let rules = r#"{"rules": [{"rule_type": "Number", "field": "n"}]}"#;
    let sandbox = Sandbox::with(&[("in.csv", "n\n512.71\n-3\n70000\nx\n"), ("r.yml", rules), ("r.json", rules)]);
    let output = |rules| sandbox.succeeds(&["scrub", "in.csv", "--rules", rules, "-o", "-"]).stdout;
    assert_eq!(output("r.yml"), "n\n512.71\n-3\n70000\n");
    assert_eq!(output("r.json"), "n\n513\n");
}

#[test]
fn a_schema_keeps_every_value_that_it_replaces() {
    let recipe = "
datasets: {people: {connector: upload, table: in.csv}}
recipes: {main: {input: people, steps: [schema: {columns: {age: int, born: {clean: date}}}]}}";
    let rows: String = (0..150).map(|at| format!("age {at},1950-03-02\n")).collect();
    let sandbox = Sandbox::with(&[("conf/main.yml", recipe), ("upload/in.csv", &format!("age,born\n7,never\n{rows}"))]);
    let said = sandbox.succeeds(&["run", "main"]).stderr;
    let kept = sandbox.read(said.split_once("the replaced values are in ").unwrap().1.lines().next().unwrap());
    let lines: Vec<&str> = kept.lines().collect();
    assert_eq!(lines.len(), 152);
    assert!(
        lines[1].starts_with("in.csv;2;born;never;") && lines[151].starts_with("in.csv;152;age;age 149;"),
        "{kept}"
    );
}
