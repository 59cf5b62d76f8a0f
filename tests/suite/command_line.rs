//! The command line as a newcomer meets it: its help, and the slips of a first day.

use crate::support::{Finished, Sandbox, finish};

fn demo() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.succeeds(&["init"]);
    sandbox.write("clients.csv", sandbox.read("upload/demo_clients.csv"));
    sandbox.write("deaths.csv", sandbox.read("upload/demo_deaths.csv"));
    sandbox
}

/// The help of a command and of all those under it.
fn help_pages(sandbox: &Sandbox, command: &[&str]) -> Vec<(String, String)> {
    let page = sandbox.succeeds(&[command, &["-h"]].concat()).stdout;
    let listed =
        page.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let below: Vec<_> = listed
        .filter(|name| *name != "help")
        .flat_map(|name| help_pages(sandbox, &[command, &[name]].concat()))
        .collect();
    // A command that only groups others leaves the examples to them.
    let own = (below.is_empty() || command.is_empty()).then(|| (command.join(" "), page.clone()));
    own.into_iter().chain(below).collect()
}

#[test]
fn every_command_has_examples_that_run() {
    let sandbox = demo();
    let truth: String = (1..=200).map(|client| format!("C{client:04},{client}\n")).collect();
    sandbox.write("truth.csv", format!("client_id,entity\n{truth}"));
    sandbox.write("conf/payroll.yml", "recipes: {payroll: {input: demo_clients, phases: {tidy: [normalize]}}}");
    sandbox
        .write("conf/duplicates.yml", "recipes: {duplicates: {input: demo_clients, steps: [dedupe: {id: client_id}]}}");
    sandbox.write("projects/pensions/empty.yml", "");
    for preparation in [
        "show clients.csv -o clients.xlsx",
        "run payroll",
        "profile clients.csv --rules rules.yml --document tests.yml",
        "user add ana",
    ] {
        sandbox.succeeds(&preparation.split(' ').collect::<Vec<_>>());
    }
    let mut pages = help_pages(&sandbox, &[]);
    // These undo what was prepared for the others.
    pages.sort_by_key(|(command, _)| ["user remove", "user add", "profile"].iter().position(|last| last == command));
    assert!(pages.len() > 20);
    for (command, page) in pages {
        let examples: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("  matchbook ")).collect();
        assert!(!examples.is_empty(), "`{command}` has no example");
        if command == "profile" {
            ["rules.yml", "tests.yml"].iter().for_each(|draft| std::fs::remove_file(sandbox.path(draft)).unwrap());
        }
        for example in examples {
            let mut words: Vec<&str> = example.split(' ').take_while(|word| *word != ">").collect();
            // A server would not end.
            words.extend((words[0] == "serve").then_some("--help"));
            sandbox.succeeds(&words);
        }
    }
}

#[test]
fn every_argument_is_explained() {
    for (command, page) in help_pages(&Sandbox::with(&[]), &[]) {
        let arguments = page.lines().map(str::trim).filter(|line| line.starts_with(['-', '<', '[']));
        let is_bare = |line: &&str| line.split_once("  ").is_none_or(|(_, help)| help.trim().starts_with('['));
        assert_eq!(arguments.filter(is_bare).collect::<Vec<_>>(), [""; 0], "in `matchbook {command}`");
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::with(&[]).succeeds(&["completions", shell]).stdout;
        assert!(script.contains("dedupe") && script.contains("one-to-one"), "{shell}");
    }
}

#[test]
fn no_command_writes_over_another_of_its_files() {
    let sandbox = demo();
    sandbox.succeeds(&["show", "clients.csv", "-o", "clients.xlsx"]);
    let contents =
        || ["clients.csv", "clients.xlsx", "deaths.csv"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
    let before = contents();
    for command in [
        "link clients.csv deaths.csv -o ./deaths.csv",
        "link clients.xlsx deaths.csv -o clients.xlsx",
        "link clients.csv deaths.csv -o out.csv --review clients.csv",
        "link clients.csv deaths.csv -o out.csv --review out.csv",
        "dedupe clients.csv -o out.csv --report clients.csv",
        "profile clients.csv --report clients.csv",
        "profile clients.csv --summary clients.csv --force",
        "evaluate clients.csv --truth deaths.csv --report deaths.csv",
    ] {
        sandbox.exits(2, &command.split(' ').collect::<Vec<_>>(), &["would be overwritten"]);
    }
    assert!(contents() == before);
}

#[test]
fn each_of_links_files_is_read_in_its_own_way() {
    let sandbox = demo();
    for (file, table, sheet) in [("left.xlsx", "clients.csv", "Clients"), ("right.xlsx", "deaths.csv", "Deaths")] {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.add_worksheet().write_row_matrix(0, 0, [["year", "total"], ["2026", "7"]]).unwrap();
        let text = sandbox.read(table);
        let rows = text.lines().map(|line| line.split(','));
        workbook.add_worksheet().set_name(sheet).unwrap().write_row_matrix(0, 0, rows).unwrap();
        workbook.save(sandbox.path(file)).unwrap();
    }
    sandbox.succeeds(&["show", "clients.csv", "-o", "clients.xlsx"]);
    sandbox.write("latin.csv", encoding_rs::WINDOWS_1252.encode(&sandbox.read("clients.csv")).0);
    let linked = |files: &str| {
        sandbox.succeeds(&format!("link -o out.csv {files}").split(' ').collect::<Vec<_>>());
        sandbox.read("out.csv")
    };
    let plain = linked("clients.csv deaths.csv");
    assert!(linked("left.xlsx right.xlsx --sheet Clients --right-sheet Deaths") == plain);
    assert!(linked("clients.xlsx right.xlsx --sheet Deaths") == plain);
    assert!(linked("latin.csv deaths.csv --encoding windows-1252 --right-encoding utf-8") == plain);
    sandbox.exits(2, &["link", "left.xlsx", "right.xlsx", "-o", "out.csv", "--sheet", "Clents"], &["`Clients`"]);
}

#[test]
fn a_recipe_that_is_not_found_says_where_it_was_looked_for() {
    let sandbox = Sandbox::with(&[("conf/monthly.yaml", "recipes: {monthly: {}}"), ("conf/rules.yaml", "rules: []")]);
    let said = sandbox.exits(2, &["run", "monthly"], &["monthly.yaml is not read", "-C FOLDER"]).stderr;
    assert!(!said.contains("rules.yaml"), "{said}");
    sandbox.exits(2, &["run", "demo"], &["matchbook init"]);
    assert!(sandbox.succeeds(&["check"]).stdout.contains("Recipes: 0"));
    sandbox.write("conf/monthly.yml", "recipes: {monthly: {}}");
    sandbox.exits(2, &["run", "something_else"], &["there are `monthly`"]);
}

#[test]
fn a_scheduled_run_is_silent_unless_it_fails_and_both_are_listed() {
    let (sandbox, elsewhere) = (demo(), Sandbox::with(&[]));
    let scheduled = |arguments: &[&str]| {
        finish(elsewhere.command(arguments).env_clear().env("MATCHBOOK_WORKSPACE", sandbox.root()))
    };
    let done = scheduled(&["run", "demo_index", "-q"]);
    assert_eq!((done.code, done.stdout + &done.stderr), (Some(0), String::new()));
    sandbox.write("upload/demo_deaths.csv", "a,b\n1,\"2\n");
    let failed = scheduled(&["run", "demo_index", "-q"]);
    assert!(failed.code == Some(2) && failed.stderr.contains("line 2"), "{}", failed.stderr);
    let listed = scheduled(&["runs", "demo_index"]).stdout;
    let statuses: Vec<_> = listed.lines().skip(2).filter_map(|line| line.split_whitespace().nth(2)).collect();
    assert!(statuses == ["failed", "done"] && listed.contains("line 2"), "{listed}");
    assert_eq!(std::fs::read_dir(elsewhere.root()).unwrap().count(), 0);
}

#[test]
fn matchids_own_connectors_work_and_their_warnings_take_a_line_each() {
    let yaml = "connectors:\n  upload: {type: filesystem, database: data/, chunk: 500}
datasets: {source: {connector: upload, table: in.csv, sep: ','}}
recipes: {main: {input: source}}";
    let sandbox = Sandbox::with(&[("conf/connectors/connectors.yml", yaml), ("data/in.csv", "a,b\n1,2\n")]);
    let Finished { stdout, stderr, .. } =
        sandbox.exits(0, &["run", "main"], &["connectors.yml:2: `chunk` has no effect"]);
    assert!(stdout.contains("1 rows read") && stderr.lines().count() == 1, "{stdout}{stderr}");
}

#[test]
fn a_no_break_space_in_yaml_is_named() {
    for lines in ["test_chunk_size: 30\u{a0}# copied from a page", "input:\u{a0}a\n    output: b"] {
        let yaml = format!("recipes:\n  main:\n    {lines}\n");
        Sandbox::with(&[("conf/a.yml", &yaml)]).exits(2, &["check"], &["no-break space"]);
    }
}

#[test]
fn every_file_command_works_in_a_pipe() {
    let sandbox = demo();
    let truth: String = (1..=200).map(|client| format!("C{client:04},{client}\n")).collect();
    sandbox.write("truth.csv", format!("client_id,entity\n{truth}"));
    let script = "set -o pipefail
        matchbook profile - --rules rules.yml --document tests.yml --report - < clients.csv > profile.json
        gzip < clients.csv | matchbook show - -o - --output-format parquet | matchbook scrub - --rules rules.yml -o - > clean.csv
        matchbook validate - --document tests.yml < clean.csv
        matchbook show clients.csv -o - --output-format jsonl | matchbook link - deaths.csv --format jsonl -o - > matches.csv
        matchbook dedupe - --id client_id -o - < clients.csv | matchbook evaluate - --id client_id --truth truth.csv
        matchbook show deaths.csv -o - | head -1";
    let finished = finish(&mut sandbox.shell(script));
    assert_eq!(finished.code, Some(0), "{}", finished.stderr);
    assert_eq!(sandbox.json("profile.json")["rows"], 200);
    assert_eq!(["clean.csv", "matches.csv"].map(|name| sandbox.read(name).lines().count()), [201, 201]);
    assert!(!sandbox.path("-").exists());
    sandbox.exits(2, &["dedupe", "clients.csv", "-o", "-", "--report", "-"], &["also uses it"]);
}
