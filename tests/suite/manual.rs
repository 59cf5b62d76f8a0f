//! The README and the manual: their examples run, and their links lead somewhere.
//!
//! | A block marked | Is |
//! | --- | --- |
//! | `file=NAME` | Written to that file, in the page's own folder |
//! | `sh run` | Run there, line by line. `exit=N` expects that status, and `demo` first writes two files to match |
//! | `expect=NAME` | Compared with the file, for the columns that it shows |
//! | `sh services` | Run by `tests/services/manual.rs`, with a server and a database |
//! | `yaml` | Put through `matchbook check` |

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::cases::{Columns, all_pass, compare, files_under};
use crate::support::{Block, Sandbox, finish};

/// `tests/install.sh` runs the first two. CI has neither of the others.
const RUN_ELSEWHERE: &[&str] = &["make", "cargo", "docker", "kubectl"];

fn pages() -> Vec<PathBuf> {
    ["docs", "README.md", "ARCHITECTURE.md", "CHANGELOG.md"].iter().flat_map(|path| files_under(path, ".md")).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn run(block: &Block, sandbox: &Sandbox) -> Result<(), String> {
    if block.option("demo").is_some() {
        sandbox.succeeds(&["init"]);
        sandbox.succeeds(&["show", "upload/demo_clients.csv", "-o", "clients.xlsx"]);
        sandbox.write("deaths.csv", sandbox.read("upload/demo_deaths.csv"));
    }
    let status = block.option("exit=").map_or(0, |status| status.parse().unwrap());
    for line in block.commands() {
        if line.starts_with("matchbook serve") {
            drop(sandbox.serving(&line));
            continue;
        }
        let finished = finish(sandbox.shell(&line).env("PASSWORD", "a password for a test"));
        if finished.code != Some(status) {
            return Err(format!("`{line}` exited with {:?}, saying:\n{}", finished.code, finished.stderr));
        }
    }
    Ok(())
}

/// Declarations alone, so that nothing connects to the hosts that they name.
fn check(yaml: &str) -> Result<(), String> {
    if yaml.contains("recipes:") {
        return Err(format!("a recipe should be written with `file=` and run:\n{yaml}"));
    }
    let sandbox = Sandbox::with(&[("conf/example.yml", yaml)]);
    let (mut command, variable) = (sandbox.command(&["check"]), Regex::new(r"\$\{(\w+)\}").unwrap());
    for name in variable.captures_iter(yaml).map(|found| found.extract::<1>().1[0]).chain(["POSTGRES_URL"]) {
        command.env(name, if name.ends_with("_URL") { "postgres://127.0.0.1/unused" } else { "unused" });
    }
    let said = finish(&mut command).stderr;
    said.is_empty().then_some(()).ok_or(said)
}

fn try_block(block: &Block, sandbox: &Sandbox) -> Result<(), String> {
    match (block.language(), block.option("file="), block.option("expect=")) {
        (_, Some(name), _) => sandbox.write(name, format!("{}\n", block.body)),
        (_, _, Some(name)) => compare(sandbox, name, block.body, Columns::Subset)?,
        ("sh", ..) if block.option("run").is_some() => run(block, sandbox)?,
        ("sh", ..) if block.option("services").is_none() => {
            let is_excused = |line: &String| RUN_ELSEWHERE.iter().any(|program| line.starts_with(program));
            block
                .commands()
                .into_iter()
                .find(|line| !is_excused(line))
                .map_or(Ok(()), |line| Err(format!("no test runs `{line}`")))?
        }
        // A Kubernetes manifest is not ours to check.
        ("yaml", ..) if !block.body.starts_with("apiVersion") => check(block.body)?,
        ("json", ..) => drop(serde_json::from_str::<serde_json::Value>(block.body).map_err(|error| error.to_string())?),
        _ => {}
    }
    Ok(())
}

/// Tries each block of a page, in one folder.
pub fn follow(page: &str) -> Result<(), String> {
    let sandbox = Sandbox::with(&[]);
    Block::all(page).try_for_each(|block| try_block(&block, &sandbox))
}

#[test]
fn the_manuals_examples_hold() {
    let mut pages = pages();
    // Its examples are the steps' own, which `cases` runs.
    pages.retain(|path| !path.ends_with("steps.md"));
    all_pass(&pages, |path| follow(&read(path)).map_err(|why| format!("{}: {why}", path.display())));
}

#[test]
fn links_and_make_targets_exist() {
    let (link, target) =
        (Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap(), Regex::new(r"(?m)(?:^|`)make ([\w-]+)").unwrap());
    let makefiles: String =
        [files_under("Makefile", ""), files_under("deploy", ".mk")].concat().iter().map(|path| read(path)).collect();
    let anchor = |heading: &str| {
        heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', ':', '.', '\''], "")
    };
    all_pass(&pages(), |path| {
        let page = read(path);
        let is_broken = |found: &regex::Captures| {
            let file = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has = |name: &str| read(&file).lines().any(|line| line.starts_with('#') && anchor(line) == name);
            !file.exists() || found.get(2).is_some_and(|name| !has(name.as_str()))
        };
        let unknown = target.captures_iter(&page).filter(|found| !makefiles.contains(&format!("\n{}:", &found[1])));
        let wrong: Vec<_> =
            link.captures_iter(&page).filter(is_broken).chain(unknown).map(|found| found[0].to_owned()).collect();
        wrong.is_empty().then_some(()).ok_or(format!("{}: {wrong:?}", path.display()))
    });
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = read(&files_under("README.md", "")[0]);
    let mut unlisted = files_under("docs", ".md");
    unlisted.retain(|path| !readme.contains(&format!("(docs/{})", path.file_name().unwrap().display())));
    assert!(unlisted.is_empty(), "{unlisted:?}");
}
