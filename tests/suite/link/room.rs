//! Tables that will not fit in memory.

use super::*;

#[test]
fn a_match_that_will_not_fit_is_refused_and_names_spark() {
    let people: String = (0..2000).map(|at| format!("{at},Ana Roy {at},1950-03-02\n")).collect();
    let recipes = "
datasets:
  people: {connector: upload, table: people.csv}
  out: {connector: upload, table: out.csv}
recipes:
  linked: {input: people, output: out, steps: [{link: {dataset: people, id: id}}]}
  grouped: {input: people, output: out, steps: [{dedupe: {id: id}}]}
";
    let sandbox =
        Sandbox::with(&[("conf/jobs.yml", recipes), ("conf/limit.yml", "global: {memory: {match_bytes: 100000}}")]);
    sandbox.write("upload/people.csv", format!("id,name,born\n{people}"));
    for recipe in ["linked", "grouped"] {
        let refused = sandbox.run(&["run", recipe]);
        assert_ne!(refused.code, Some(0));
        assert!(refused.stderr.contains("of memory") && refused.stderr.contains("Spark"), "{}", refused.stderr);
        assert!(!sandbox.path("upload/out.csv").exists());
    }
    sandbox.write("conf/limit.yml", "global: {memory: {match_bytes: 100000000}}");
    sandbox.succeeds(&["run", "grouped"]);
}
