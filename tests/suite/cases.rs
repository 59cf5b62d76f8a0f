//! Everything that is written as an example: conformance cases, and the steps' own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::support::Sandbox;

/// One TOML file of `tests/cases`. Its files are written to an empty folder, and the binary runs there.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    args: Vec<String>,
    files: BTreeMap<String, String>,
    files_hex: BTreeMap<String, String>,
    exit: i32,
    stderr_has: Vec<String>,
    absent: Vec<String>,
    /// CSV is compared cell by cell, where `<any>` allows anything and `<not X>` anything but X.
    /// Expected JSON is a subset: an object may have more keys.
    expect: BTreeMap<String, String>,
    columns: Columns,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Columns {
    #[default]
    Exact,
    AnyOrder,
    Subset,
}

impl Case {
    fn run(&self, sandbox: &Sandbox) -> Result<(), String> {
        self.files.iter().for_each(|(name, text)| sandbox.write(name, text));
        self.files_hex.iter().for_each(|(name, digits)| sandbox.write(name, hex::decode(digits).unwrap()));
        let finished = sandbox.run(&self.args.iter().map(String::as_str).collect::<Vec<_>>());
        let said = finished.stderr.to_lowercase();
        if finished.code != Some(self.exit) || !self.stderr_has.iter().all(|words| said.contains(&words.to_lowercase()))
        {
            return Err(format!("{:?} exited with {:?}, saying:\n{}", self.args, finished.code, finished.stderr));
        }
        if let Some(name) = self.absent.iter().find(|name| sandbox.path(name).exists()) {
            return Err(format!("{name} was left behind"));
        }
        self.expect.iter().try_for_each(|(name, wanted)| compare(sandbox, name, wanted, self.columns))
    }
}

pub fn compare(sandbox: &Sandbox, name: &str, wanted: &str, columns: Columns) -> Result<(), String> {
    let got = std::fs::read_to_string(sandbox.path(name)).map_err(|error| format!("{name}: {error}"))?;
    let same = match name.ends_with(".json") {
        true => json_holds(&serde_json::from_str(wanted).unwrap(), &serde_json::from_str(&got).unwrap()),
        false => csv_holds(wanted, &got, columns),
    };
    same.then_some(()).ok_or_else(|| format!("{name} should be:\n{wanted}\nand is:\n{got}"))
}

fn json_holds(wanted: &Json, got: &Json) -> bool {
    match (wanted, got) {
        (Json::Object(a), Json::Object(b)) => a.iter().all(|(key, a)| b.get(key).is_some_and(|b| json_holds(a, b))),
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| json_holds(a, b)),
        (Json::Number(a), Json::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-6,
        _ => wanted == got,
    }
}

fn csv_holds(wanted: &str, got: &str, columns: Columns) -> bool {
    let header = wanted.lines().next().unwrap_or_default();
    let separator = *b"|\t;,".iter().max_by_key(|separator| header.matches(**separator as char).count()).unwrap();
    let rows = |text: &str| -> Vec<Vec<String>> {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true);
        reader.from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
    };
    let (wanted, mut got) = (rows(wanted), rows(got));
    if columns != Columns::Exact && !got.is_empty() {
        let order: Vec<usize> = wanted[0].iter().filter_map(|name| got[0].iter().position(|own| own == name)).collect();
        if columns == Columns::Subset || order.len() == got[0].len() {
            got = got.iter().map(|row| order.iter().filter_map(|at| row.get(*at).cloned()).collect()).collect();
        }
    }
    let fits = |(cell, value): (&String, &String)| match cell.strip_prefix("<not ") {
        Some(other) => other.strip_suffix('>') != Some(value),
        None => cell == "<any>" || cell == value,
    };
    let row_fits = |(a, b): (&Vec<String>, &Vec<String>)| a.len() == b.len() && a.iter().zip(b).all(fits);
    wanted.len() == got.len() && wanted.iter().zip(&got).all(row_fits)
}

pub fn files_under(path: &str, ending: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).sort_by_file_name();
    entries
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .collect()
}

/// Tries them all, and reports every one that fails.
pub fn all_pass<T: Sync>(items: &[T], attempt: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(!items.is_empty());
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let failures: Vec<String> = pool.install(|| items.par_iter().filter_map(|item| attempt(item).err()).collect());
    assert!(failures.is_empty(), "{} of {} failed:\n\n{}", failures.len(), items.len(), failures.join("\n\n"));
}

#[test]
fn conformance_cases_pass() {
    all_pass(&files_under("tests/cases", ".toml"), |path| {
        let case: Case = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        case.run(&Sandbox::with(&[])).map_err(|why| format!("{}: {why}", path.display()))
    });
}

/// `tables` are CSV texts by name, of which `input` is the recipe's.
pub fn steps_give(steps: &str, tables: &[(&str, &str)], output: &str) -> Result<(), String> {
    let sandbox = Sandbox::with(&[]);
    let mut yaml = "datasets:\n  output: {connector: upload, table: output.csv, sep: ','}\n".to_owned();
    for (name, table) in tables {
        yaml += &format!("  {name}: {{connector: upload, table: {name}.csv, sep: ','}}\n");
        sandbox.write(&format!("upload/{name}.csv"), table);
    }
    let steps = steps.replace('\n', "\n      ");
    // Called as a step, so that an example may end at a `pause`.
    yaml += &format!(
        "recipes:\n  main: {{input: input, output: output, steps: [example]}}\n  example:\n    steps:\n      {steps}\n"
    );
    sandbox.write("conf/example.yml", yaml);
    let expect = [("upload/output.csv".to_owned(), output.to_owned())].into();
    Case { args: vec!["run".into(), "main".into()], expect, ..Case::default() }.run(&sandbox)
}

#[test]
fn every_step_has_examples_that_hold() {
    all_pass(&matchbook::step::all(), |step| {
        assert!(!step.examples.is_empty(), "{} has no example", step.name);
        step.examples.iter().try_for_each(|example| {
            let tables = [example.datasets, &[("input", example.input)]].concat();
            steps_give(example.steps, &tables, example.output).map_err(|why| format!("{}: {why}", step.name))
        })
    });
}

#[test]
fn an_option_that_an_example_does_without_is_not_called_required() {
    all_pass(&matchbook::run::reference::steps(), |step| {
        let is_in_every_example = |name: &str| step.examples.iter().all(|yaml| yaml.contains(&format!("{name}:")));
        match step.options.iter().find(|option| option.required && !is_in_every_example(&option.name)) {
            Some(option) => Err(format!("`{}` of `{}`", option.name, step.name)),
            None => Ok(()),
        }
    });
}

#[test]
fn generated_pages_are_current() {
    for (page, file) in
        [("steps", "docs/steps.md"), ("functions", "docs/functions.md"), ("schema", "docs/matchbook.schema.json")]
    {
        let saved = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        assert!(
            Sandbox::with(&[]).succeeds(&["reference", page]).stdout == saved,
            "{file} is out of date: run `make reference`"
        );
    }
}
