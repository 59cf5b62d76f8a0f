//! The examples of the manual of 0.1.0, which `tests/fixtures/manual-0.1.0` holds as they were. Never change them.

use std::path::Path;

use crate::cases::{all_pass, files_under, steps_give};
use crate::manual::follow;
use crate::support::Block;

const PAGES: &str = "tests/fixtures/manual-0.1.0";

/// The changelog's upgrade steps, as edits of the examples that need one.
const UPGRADES: &[(&str, &str)] = &[
    // A `Number` rule in YAML has no default bounds or decimals.
    ("params: {maximum_value: 1000,", "params: {minimum_value: 0, maximum_value: 1000,"),
    ("params: {maximum_value: 120}", "params: {minimum_value: 0, maximum_value: 120, decimal_places: 0}"),
];

fn upgraded(path: &Path) -> String {
    UPGRADES.iter().fold(std::fs::read_to_string(path).unwrap(), |page, (old, new)| page.replace(old, new))
}

fn page(name: &str) -> String {
    upgraded(&files_under(PAGES, name)[0])
}

#[test]
fn its_commands_and_recipes_still_run() {
    let mut pages = files_under(PAGES, ".md");
    pages.retain(|path| !path.ends_with("steps.md") && !path.ends_with("functions.md"));
    all_pass(&pages, |path| follow(&upgraded(path)).map_err(|why| format!("{}: {why}", path.display())));
}

/// Each example is a block of steps, and then a block of tables, each under `# NAME`. The last is the output.
#[test]
fn its_steps_give_the_same_rows() {
    let page = page("steps.md");
    let blocks: Vec<&str> = Block::all(&page).map(|block| block.body).collect();
    all_pass(blocks.as_chunks().0, |[steps, tables]| {
        let named = tables.split("\n\n").map(|table| table.trim_start_matches("# ").split_once('\n').unwrap());
        let mut tables: Vec<(&str, &str)> = named.collect();
        let (_, output) = tables.pop().unwrap();
        steps_give(steps, &tables, output).map_err(|why| format!("{steps}\n{why}"))
    });
}

#[test]
fn its_functions_give_the_same_values() {
    let page = page("functions.md");
    let examples: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("- `")?.strip_suffix('`')).collect();
    all_pass(&examples, |example| {
        let (source, expected) = example.split_once("` → `").unwrap();
        let found = matchbook::expr::evaluate(source).map(|value| value.repr());
        (found.as_deref() == Ok(expected)).then_some(()).ok_or(format!("{source} gives {found:?}, not {expected}"))
    });
}
