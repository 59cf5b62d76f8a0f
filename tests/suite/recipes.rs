//! Configuration, planning, and what a run promises whatever its steps.

use matchbook::config::Config;
use proptest::prelude::*;

use crate::support::{Sandbox, finish, seeded};

const DATASETS: &str = "
datasets:
  source: {connector: upload, table: in.csv}
  middle: {connector: upload, table: middle.csv}
  result: {connector: upload, table: out.csv}
";

fn workspace(recipes: &str, input: &str) -> Sandbox {
    Sandbox::with(&[("conf/datasets.yml", DATASETS), ("conf/recipes.yml", recipes), ("upload/in.csv", input)])
}

fn numbers(count: usize) -> String {
    (0..count).fold("n;padding\n".to_owned(), |text, n| text + &format!("{n};{}\n", "x".repeat(40)))
}

#[test]
fn check_gives_every_mistake_at_once_and_writes_nothing() {
    let recipes = "recipes:
  first:
    input: source
    output: middle
    threads: 4
    steps:
      - eval:
          - year: brith_date[:4]
      - keep: {slect: [name]}
      - normalise:
  second: {input: source, output: reslt, steps: [third]}
  third: {steps: [fourth]}
  fourth: {steps: [third]}
  fifth:
    inptu: source
";
    let sandbox = workspace(recipes, "name;birth_date\nRoy;19410517\n");
    sandbox.write("projects/p/broken.yml", "datasets:\n  a: [1\n");
    insta::assert_snapshot!(sandbox.exits(2, &["check"], &[]).stderr);
    assert!(!sandbox.path(".matchbook").exists());
}

#[test]
fn a_quoted_line_never_shows_a_secret() {
    let yaml = "connectors:
  a: {type: sql, uri: 'postgres://ana:hunter2@db:5432/x', foo: 1}
  b: {type: s3, aws_secret_access_key: hunter2, foo: 1}
datasets: {source: {connector: a}, result: {connector: b}}";
    let said = workspace(yaml, "").exits(2, &["check"], &["postgres://ana:****", "db:5432"]).stderr;
    assert!(!said.contains("hunter2"), "{said}");
}

#[test]
fn check_reads_the_review_settings() {
    workspace("datasets: {source: {validation: {colums: []}}}", "a\n1\n").exits(
        2,
        &["check"],
        &["did you mean `columns`?"],
    );
}

#[test]
fn rows_repeated_between_two_indexes_are_all_kept() {
    let yaml = "datasets: {a: {connector: elasticsearch, table: a}, b: {connector: elasticsearch, table: b}}
recipes:
  load: {input: source, output: a}
  spread: {input: a, output: b, steps: [eval: [word: words.split()], unfold: {select: [word]}, sort: {select: [word]}]}
  main: {before: [load, spread], input: b, output: result, steps: [keep: {select: [word]}]}";
    let sandbox = workspace(yaml, "words\na c\nb d\n");
    sandbox.succeeds(&["run", "main"]);
    assert_eq!(sandbox.read("upload/out.csv"), "word\na\nb\nc\nd\n");
}

#[test]
fn an_index_can_score_on_the_scale_of_elasticsearch() {
    let score = |body: &str| {
        let yaml = "datasets: {a: {connector: elasticsearch, table: a, body: {BODY}}}
recipes:
  load: {input: source, output: a}
  main:
    before: [load]
    input: source
    output: result
    steps: [join: {type: elasticsearch, dataset: a, query: {query: {match: {name: name}}}}, keep: {select: [hit_score]}]";
        let sandbox = workspace(&yaml.replace("BODY", body), "name\nRoy\nFay\n");
        sandbox.succeeds(&["run", "main"]);
        sandbox.read("upload/out.csv").lines().nth(1).unwrap().parse::<f64>().unwrap()
    };
    let (old, declared) = ("mappings: {person: {properties: {}}}", "settings: {similarity: {default: {type: KIND}}}");
    for (body, scale) in [
        (declared.replace("KIND", "LegacyBM25"), 2.2),
        (old.to_owned(), 2.2),
        ("mappings: {_all: {enabled: false}}".to_owned(), 2.2),
        (format!("{old}, {}", declared.replace("KIND", "BM25")), 1.0),
    ] {
        assert!((score(&body) / score("") - scale).abs() < 1e-4, "{body}");
    }
}

#[test]
fn a_dataset_not_yet_written_has_the_columns_of_its_recipe() {
    let recipes = "recipes:
  first: {input: source, output: middle, steps: [rename: {surname: name}]}
  second: {input: middle, output: result, steps: [map: {copy: name}]}";
    workspace(recipes, "name\nRoy\n").exits(2, &["check"], &["no column named `name`", "`surname`"]);
}

#[test]
fn before_and_after_run_in_order_and_a_cycle_is_shown() {
    let recipes = "recipes:
  first: {input: source, output: middle, steps: [map: {copy: name}]}
  main: {before: [first &], input: middle, output: result, steps: [delete: {select: [name]}], after: again}
  again: {input: result, output: {dataset: result, mode: append}}
  loop: {before: [pool], input: source}
  pool: {after: [loop], input: source}";
    let sandbox = workspace(recipes, "name\nRoy\n");
    sandbox.succeeds(&["run", "main"]);
    assert_eq!(sandbox.read("upload/out.csv"), "copy\nRoy\nRoy\n");
    sandbox.exits(2, &["run", "loop"], &["loop → pool → loop"]);
}

#[test]
fn a_bad_cell_is_named_and_the_earlier_output_stays_whole() {
    let sandbox = workspace(
        "recipes: {main: {input: source, output: result, steps: [eval: [m: int(n)]]}}",
        &(numbers(30_000) + "forty;x\n"),
    );
    sandbox.write("upload/out.csv", "old\n");
    sandbox.exits(2, &["run", "main"], &["in.csv, line 30002", "forty"]);
    assert_eq!(sandbox.read("upload/out.csv"), "old\n");
    assert_eq!(std::fs::read_dir(sandbox.path("upload")).unwrap().count(), 2);
}

#[test]
fn on_error_goes_on_and_the_report_adds_up() {
    for (policy, output, removed) in [("drop_row", "n;m\n1;1\n", Some(1)), ("blank", "n;m\n1;1\nx;\n", None)] {
        let steps = "[eval: [m: int(n)], keep: {where: n != '2'}]";
        let sandbox = workspace(
            &format!("recipes: {{main: {{input: source, output: result, on_error: {policy}, steps: {steps}}}}}"),
            "n\n1\nx\n2\n",
        );
        let finished = sandbox.succeeds(&["run", "main", "--report", "report.json"]);
        assert_eq!(sandbox.read("upload/out.csv"), output);
        assert!(finished.stdout.contains("in.csv, line 3"), "{}", finished.stdout);
        let report = sandbox.json("report.json");
        assert_eq!((report["rows_in"].as_u64(), report["steps"][0]["removed"]["failed"].as_u64()), (Some(3), removed));
        assert!(
            sandbox
                .read(&format!(".matchbook/runs/{}/failed_rows.csv", report["id"].as_str().unwrap()))
                .contains("line 3")
        );
    }
}

#[test]
fn output_is_the_same_on_any_number_of_threads_and_shards() {
    let sandbox = workspace(
        "recipes: {main: {input: source, output: result, steps: [keep: {where: int(n) % 3 > 0}]}}",
        &numbers(40_000),
    );
    let on_threads = |count| {
        assert_eq!(finish(sandbox.command(&["run", "main"]).env("RAYON_NUM_THREADS", count)).code, Some(0));
        sandbox.read("upload/out.csv")
    };
    let whole = on_threads("1");
    assert!(whole.lines().count() == 26_667 && on_threads("7") == whole);
    sandbox.write("upload/out.csv", "old\n");
    for shard in ["3/3", "1/3", "1/3"] {
        sandbox.succeeds(&["run", "main", "--shard", shard]);
    }
    sandbox.exits(2, &["run", "main", "--commit", "3"], &["shard 2/3"]);
    assert_eq!(sandbox.read("upload/out.csv"), "old\n");
    sandbox.succeeds(&["run", "main", "--shard", "2/3"]);
    sandbox.succeeds(&["run", "main", "--commit", "3"]);
    assert!(sandbox.read("upload/out.csv") == whole);
}

#[test]
fn appends_that_race_lose_no_row() {
    let sandbox =
        workspace("recipes: {main: {input: source, output: {dataset: result, mode: append}}}", &numbers(2000));
    std::thread::scope(|scope| (0..5).for_each(|_| drop(scope.spawn(|| sandbox.succeeds(&["run", "main"])))));
    assert_eq!(sandbox.read("upload/out.csv").lines().count(), 10_001);
}

#[test]
fn a_regex_table_reads_files_whose_columns_differ() {
    let yaml = "datasets: {source: {table: {regex: 'in-\\d.csv'}}}\nrecipes: {main: {input: source, output: result}}";
    let sandbox = workspace(yaml, "");
    sandbox.write("upload/in-1.csv", "id,name\n1,Roy\n");
    sandbox.write("upload/in-2.csv", "town;ID\nPau;2\n");
    sandbox.succeeds(&["run", "main"]);
    assert_eq!(sandbox.read("upload/out.csv"), "id;name;town\n1;Roy;\n2;;Pau\n");
}

#[cfg(unix)]
#[test]
fn no_table_reaches_a_dotfile_or_leaves_its_folder() {
    for declaration in [
        "datasets: {source: {table: ../secret.csv}}",
        "datasets: {source: {table: /etc/hostname}}",
        "datasets: {source: {table: link.csv}}",
        "datasets: {source: {table: .env}}\nconnectors: {upload: {directory: .}}",
        "connectors: {upload: {directory: upload/../.matchbook}}",
    ] {
        let sandbox = workspace(&format!("{declaration}\nrecipes: {{main: {{input: source, output: result}}}}"), "");
        ["secret.csv", ".env", ".matchbook/in.csv"].iter().for_each(|name| sandbox.write(name, "a\n1\n"));
        std::os::unix::fs::symlink("../secret.csv", sandbox.path("upload/link.csv")).unwrap();
        sandbox.exits(2, &["run", "main"], &["folder"]);
    }
}

#[test]
fn yaml_keeps_codes_as_text_and_follows_anchors_and_variables() {
    let yaml = "x-base: &base {input: source, output: middle}
datasets:
  result: {table: !ENV '${STEM}.csv'}
recipes:
  main:
    <<: *base
    output: result
    steps: [fillna: [code: 01300, country: NO]]";
    let sandbox = workspace(yaml, "id\n1\n");
    assert_eq!(finish(sandbox.command(&["run", "main"]).env("STEM", "chosen")).code, Some(0));
    assert_eq!(sandbox.read("upload/chosen.csv"), "id;code;country\n1;01300;NO\n");
}

#[test]
fn yaml_past_its_limits_is_refused() {
    let laughs = (1..12).fold("x-0: &a0 [x, x]\n".to_owned(), |text, n| {
        text + &format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))
    });
    workspace(&laughs, "").exits(2, &["check"], &["limit of 1000000 values"]);
    workspace(&format!("x-a: {}{}", "[".repeat(100), "]".repeat(100)), "").exits(
        2,
        &["check"],
        &["limit of 64 levels"],
    );
    let doubling = (1..40)
        .fold("recipes:\n  r0: {}\n".to_owned(), |text, n| text + &format!("  r{n}: {{steps: [r{0}, r{0}]}}\n", n - 1));
    workspace(&doubling, "").exits(2, &["run", "r39"], &["limit of 10000 steps"]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_text_makes_configuration_panic(text in "(recipes:|a:| |\n|- |\\[|\\]|\\{|\\}|é|'|\"|&a|\\*a|!ENV|<<: |\\$\\{|\\||#|\t|\r){0,25}") {
        let mut config = Config::default();
        config.add("conf/a.yml", &text);
        prop_assert!(config.problems.iter().all(|problem| problem.render(false).contains(':')));
    }
}

const PHASED: &str = "recipes:
  main:
    input: source
    output: result
    log_fields: {team: payroll}
    phases:
      tidy:
        - rename: {name: Nom}
        - keep: {where: name != 'x'}
      compute:
        - eval: [pay: int(pay) * 2]";

#[test]
fn phases_checkpoint_rerun_alone_and_diff() {
    let sandbox = workspace(PHASED, "Nom;pay\nRoy;1\nx;2\nFay;0\n");
    sandbox.exits(2, &["run", "main", "--phase", "compute"], &["`tidy` has no checkpoint"]);
    sandbox.succeeds(&["run", "main"]);
    let shown = sandbox.succeeds(&["diff", "main", "-o", "diff.json"]).stdout;
    assert!(shown.contains("`Nom` was renamed `name`") && shown.contains("in.csv, line 3  row removed"), "{shown}");
    let counts =
        |at: usize| ["removed", "changed", "unchanged"].map(|key| sandbox.json("diff.json")[at][key].as_u64().unwrap());
    assert_eq!([counts(0), counts(1), counts(2)], [[1, 0, 2], [0, 1, 1], [1, 1, 1]]);

    sandbox.write("upload/in.csv", "Nom;pay\nx;5\n");
    sandbox.write("conf/recipes.yml", PHASED.replace("* 2", "* 3"));
    sandbox.succeeds(&["run", "main", "--phase", "compute"]);
    assert_eq!(sandbox.read("upload/out.csv"), "name;pay\nRoy;3\nFay;0\n");
    sandbox.exits(1, &["run", "main"], &["no row is left"]);
    sandbox.exits(2, &["run", "main", "--phase", "compute"], &["`tidy` failed"]);
}

#[test]
fn json_logs_carry_the_runs_fields_on_every_line() {
    let log = workspace(PHASED, "Nom;pay\nRoy;1\n").succeeds(&["--log-format", "json", "run", "main"]).stderr;
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["recipe"] == "main"
        && line["team"] == "payroll"
        && line["file"] == "upload/in.csv"
        && line["run"].is_string()));
    assert!(lines.iter().any(|line| line["step"] == "keep"));
    assert_eq!(lines.last().unwrap()["status"], "done");
}

#[test]
fn a_file_command_leaves_only_its_output_and_its_recipe_does_the_same() {
    let sandbox = Sandbox::with(&[("in.csv", "a|b\n1|2\n")]);
    sandbox.succeeds(&["show", "in.csv", "-o", "out.csv"]);
    assert_eq!(std::fs::read_dir(sandbox.root()).unwrap().count(), 2);
    sandbox.write("conf/job.yml", sandbox.succeeds(&["show", "in.csv", "-o", "again.csv", "--print-recipe"]).stdout);
    sandbox.succeeds(&["run", "show"]);
    assert_eq!([sandbox.read("out.csv"), sandbox.read("again.csv")], ["a|b\n1|2\n"; 2]);
}

#[test]
fn the_demo_runs_and_init_overwrites_nothing() {
    let sandbox = Sandbox::with(&[]);
    sandbox.succeeds(&["init"]);
    assert_eq!(sandbox.succeeds(&["check"]).stderr, "");
    assert!(sandbox.succeeds(&["run", "demo"]).stdout.contains("demo: 200 rows read"));
    sandbox.write("conf/demo.yml", "# mine");
    sandbox.exits(2, &["init"], &["already exists"]);
}

#[test]
fn a_variable_works_in_any_table_name_or_connector_setting() {
    let recipes = r#"
connectors: {months: {type: filesystem, directory: "by_${MB_YEAR}"}}
datasets: {result: {connector: months, table: "$${a}_${MB_MONTH}.csv"}}
recipes: {main: {input: source, output: result, steps: [eval: [price: "'${x}'"]]}}"#;
    let sandbox = workspace(recipes, "n\n1\n");
    let mut run = sandbox.command(&["run", "main", "--set", "MB_MONTH=03"]);
    assert_eq!(finish(run.env("MB_YEAR", "2024").env("MB_MONTH", "01")).code, Some(0));
    assert_eq!(sandbox.read("by_2024/${a}_03.csv"), "n;price\n1;${x}\n");
    sandbox.exits(2, &["run", "main"], &["MB_YEAR"]);
    sandbox.exits(0, &["check"], &["warning: the environment variable `MB_YEAR` is not set"]);
    sandbox.write("conf/recipes.yml", recipes.replace("eval: [price: \"'${x}'\"]", "map: {a: absent}"));
    sandbox.exits(2, &["check"], &["no column named `absent`", "1 mistake"]);
    let printed = sandbox.succeeds(&["show", "by_2024/${a}_03.csv", "-o", "copy.csv", "--print-recipe"]).stdout;
    assert!(printed.contains("$${a}_03.csv"), "{printed}");
}

#[test]
fn a_run_says_what_it_wrote_and_nothing_more() {
    let recipes = "recipes:
  main: {input: source, output: result, after: broken}
  broken: {input: source, output: middle, steps: [to_integer]}
  dry: {input: source}
  phased: {input: source, output: middle, phases: {one: [], two: []}}";
    let sandbox = workspace(recipes, "n\nx\n");
    let said =
        sandbox.exits(2, &["run", "main", "--report", "r.html"], &["after the run had written upload/out.csv"]).stdout;
    assert!(
        said.contains("1 written to upload/out.csv") && !sandbox.read("r.html").contains("nothing written"),
        "{said}"
    );
    sandbox.succeeds(&["run", "dry"]);
    sandbox.succeeds(&["run", "phased", "--phase", "one"]);
    let runs: Vec<serde_json::Value> = serde_json::from_str(&sandbox.succeeds(&["runs", "--json"]).stdout).unwrap();
    let written: Vec<_> =
        runs.iter().filter_map(|run| Some((run["recipe"].as_str()?, run["location"].as_str()?))).collect();
    assert_eq!((runs.len(), written), (4, vec![("main", "upload/out.csv")]));
}
