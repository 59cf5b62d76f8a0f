//! The examples under each command's `--help`. A test runs them all.

use std::fmt::Write;

/// A command's name, then what each example does and its arguments. The empty name is `matchbook` itself.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "",
        &[
            ("Match two files, with no rules", "link clients.xlsx deaths.csv -o matches.xlsx"),
            ("Find the duplicates in one", "dedupe clients.csv -o clusters.csv"),
            ("See what a file holds", "profile clients.csv"),
            ("Do the same in a browser", "serve"),
        ],
    ),
    ("init", &[("Write the demo here", "init"), ("Or in a new folder", "init -C trial")]),
    (
        "serve",
        &[
            ("Serve this folder to this machine", "serve"),
            ("Behind a reverse proxy", "serve --port 9000 --allow-host matchbook.example.org"),
        ],
    ),
    ("check", &[("Check this folder's recipes", "check"), ("Check another workspace's", "check -C trial")]),
    (
        "run",
        &[
            ("Run a recipe, and keep its report", "run demo --report demo.html"),
            ("Try it on the first rows", "run demo --test"),
            ("From cron: silent unless something is wrong", "run demo -C trial --quiet"),
            ("Give ${MONTH} a value", "run demo --set MONTH=2024-03"),
            ("Do one share of the rows", "run demo_index --shard 1/2"),
        ],
    ),
    ("runs", &[("The latest runs", "runs"), ("How one recipe last ended, for a program", "runs demo -n 1 --json")]),
    ("diff", &[("Print the changes", "diff payroll"), ("Also as a page", "diff payroll -o changes.html")]),
    (
        "reference",
        &[("Every step, with its options", "reference steps"), ("For an editor's completion", "reference schema")],
    ),
    (
        "show",
        &[
            ("Look at a file", "show clients.xlsx -n 5"),
            ("Convert it", "show clients.xlsx -o clients.parquet"),
            ("Send it down a pipe", "show clients.xlsx -o - --output-format jsonl"),
            ("Export a dataset", "show demo_matches -o demo_matches.xlsx"),
        ],
    ),
    (
        "profile",
        &[
            ("Describe the columns, with charts", "profile clients.csv --report profile.html"),
            ("Draft rules and tests", "profile clients.csv --rules rules.yml --document tests.yml"),
        ],
    ),
    ("scrub", &[("Clean a file, and report", "scrub clients.csv --rules rules.yml -o clean.csv --report scrub.html")]),
    ("validate", &[("Exit with 1 if a test fails", "validate clients.csv --document tests.yml")]),
    (
        "link",
        &[
            ("Every client, with the record that it matched", "link clients.xlsx deaths.csv -o matches.xlsx"),
            ("Choose the columns", "link clients.csv deaths.csv --on last_name,first_name,birth_date -o matches.csv"),
            (
                "Keep the doubtful pairs and the weights",
                "link clients.csv deaths.csv -o matches.csv --review doubtful.xlsx --report weights.html",
            ),
        ],
    ),
    (
        "dedupe",
        &[
            ("Every row, with its cluster", "dedupe clients.csv --id client_id -o clusters.csv"),
            ("One row for each person of two files", "dedupe clients.csv deaths.csv --merge -o people.csv"),
            ("Write questions; answer them and run it again", "dedupe clients.csv --questions q.csv -o people.csv"),
            ("List the links that are least sure", "dedupe clients.csv --id client_id --weakest 5"),
        ],
    ),
    (
        "standardise",
        &[(
            "Propose a value for each spelling, and apply the table",
            "standardise clients.csv --column last_name --table spellings.csv -o standard.csv",
        )],
    ),
    (
        "explain",
        &[
            ("Why two rows did or did not match", "explain duplicates C0001 C0002"),
            ("The least sure links", "explain duplicates"),
        ],
    ),
    ("evaluate", &[("Against the known answer", "evaluate clusters.csv --id client_id --truth truth.csv")]),
    ("user add", &[("A reviewer of one project", "user add ana --role reviewer --project pensions")]),
    ("user list", &[("Who can sign in", "user list")]),
    ("user token", &[("A token for a script", "user token ana --label export --days 30")]),
    ("user remove", &[("Take away an account", "user remove ana")]),
    ("backup", &[("Save the workspace, with its files", "backup saved.zip --with-data")]),
    ("restore", &[("Go back to it", "restore saved.zip")]),
    (
        "access-log",
        &[
            ("The latest downloads", "access-log --action downloaded"),
            ("All of it, as a file", "access-log -o log.xlsx"),
        ],
    ),
    (
        "erase",
        &[
            ("See every copy of a person", "erase Odile Quillard 1941-03-02"),
            ("Remove them", "erase Odile Quillard 1941-03-02 --yes"),
        ],
    ),
    ("notices", &[("Whether the latest arrived", "notices")]),
    (
        "prune",
        &[
            ("See what has expired", "prune"),
            ("Remove the rows that runs set aside over a week ago", "prune --only attachments --older-than 7 --yes"),
        ],
    ),
    (
        "completions",
        &[
            ("Bash", "completions bash > ~/.local/share/bash-completion/completions/matchbook"),
            ("Zsh, to a folder of $fpath", "completions zsh > ~/.zfunc/_matchbook"),
            ("Fish", "completions fish > ~/.config/fish/completions/matchbook.fish"),
        ],
    ),
];

/// Puts the examples at the head of each command's closing text.
pub fn add_to(program: clap::Command) -> clap::Command {
    EXAMPLES.iter().fold(program, |program, (name, examples)| {
        add_under(program, &name.split_whitespace().collect::<Vec<_>>(), examples)
    })
}

fn add_under(command: clap::Command, path: &[&str], examples: &[(&str, &str)]) -> clap::Command {
    if let [name, rest @ ..] = path {
        return command.mut_subcommands(|child| match child.get_name() == *name {
            true => add_under(child, rest, examples),
            false => child,
        });
    }
    let mut text = "Examples:".to_owned();
    for (purpose, arguments) in examples {
        let _ = write!(text, "\n  # {purpose}\n  matchbook {arguments}");
    }
    if let Some(closing) = command.get_after_help() {
        let _ = write!(text, "\n\n{closing}");
    }
    command.after_help(text)
}
