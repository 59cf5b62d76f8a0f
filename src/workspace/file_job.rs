//! The commands that take files need no workspace: each builds an ordinary recipe, and runs that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::config::{Config, Node, variables};
use crate::connector::folder::resolved;
use crate::connector::{Catalog, Dataset, pipe};
use crate::error::{Context, Error, Result};
use crate::format;
use crate::journal::Journal;
use crate::run::{self, Outcome, RunOptions};
use crate::state::Home;

pub fn is_pipe(path: &Path) -> bool {
    path == Path::new("-")
}

/// A recipe in the making, with the datasets that it needs.
#[derive(Clone)]
pub struct FileJob {
    name: String,
    base: Catalog,
    declarations: Json,
    /// Each dataset's name and file.
    files: Vec<(String, PathBuf)>,
    /// The names of those that the job writes.
    written: Vec<String>,
    /// They replace those of `declarations`, and know where they were written.
    steps: Option<Node>,
}

impl FileJob {
    /// `name` is the recipe's. Whatever the run keeps for itself goes to a temporary folder.
    pub fn new(name: &str) -> Result<FileJob> {
        let home = Home::temporary()?;
        let root = home.path().parent().map(Path::to_owned).unwrap_or_default();
        Ok(FileJob::within(name, Catalog::new(Config::from_files(&Default::default()), root, home)))
    }

    /// A job that can also use a workspace's datasets.
    pub fn within(name: &str, mut base: Catalog) -> FileJob {
        base.home = base.home.keeping_no_match();
        let declarations =
            json!({"connectors": {}, "datasets": {}, "recipes": {name: {"input": null, "output": null, "steps": []}}});
        FileJob { name: name.to_owned(), base, declarations, files: Vec::new(), written: Vec::new(), steps: None }
    }

    /// Declares a file as a dataset. `options` is an object of dataset options, such as `sep`, or null.
    /// The path `-` is standard input, or standard output for a file that the job writes.
    pub fn dataset(&mut self, name: &str, path: &Path, options: &Json) -> Result<&mut Self> {
        let is_written = self.written.iter().any(|written| written == name);
        let full = if is_pipe(path) {
            PathBuf::from(if is_written { pipe::OUTPUT } else { pipe::INPUT })
        } else {
            resolved(path)
        };
        let (Some(folder), Some(file)) =
            (full.parent().and_then(Path::to_str), full.file_name().and_then(|file| file.to_str()))
        else {
            return Err(Error::new(format!("{} is not the name of a file", path.display())));
        };
        let connector =
            if is_pipe(path) { json!({"type": "pipe"}) } else { json!({"type": "filesystem", "directory": folder}) };
        let known =
            self.declarations["connectors"].as_object().into_iter().flatten().find(|(_, known)| **known == connector);
        let connector_name = known.map_or_else(|| format!("{name}_folder"), |(name, _)| name.clone());
        self.declarations["connectors"][&connector_name] = connector;
        self.declarations["datasets"][name] = json!({"connector": connector_name, "table": file});
        self.configure(name, options);
        self.files.push((name.to_owned(), full));
        Ok(self)
    }

    /// Declares a dataset that is open already, such as rows in memory.
    pub fn hold(&mut self, name: &str, dataset: Dataset) -> &mut Self {
        // So that a misspelt name gets a hint.
        self.declarations["datasets"][name] = json!({});
        Arc::make_mut(&mut self.base.held).insert(name.to_owned(), dataset);
        self
    }

    fn configure(&mut self, dataset: &str, options: &Json) {
        for (key, value) in options.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.declarations["datasets"][dataset][key] = value.clone();
        }
    }

    /// Sets dataset options on each file that it writes, or on the one that is named.
    pub fn configure_written(&mut self, only: Option<&str>, options: &Json) -> &mut Self {
        for name in self.written.clone().iter().filter(|name| only.is_none_or(|only| only == *name)) {
            self.configure(name, options);
        }
        self
    }

    /// Declares a connector, or replaces a built-in one.
    pub fn connector(&mut self, name: &str, declaration: Json) -> &mut Self {
        self.declarations["connectors"][name] = declaration;
        self
    }

    /// Declares the recipe's input, as the dataset `input`.
    pub fn input(&mut self, path: &Path, options: &Json) -> Result<&mut Self> {
        self.dataset("input", path, options).map(|job| job.set("input", json!("input")))
    }

    /// Declares the recipe's output, as the dataset `output`.
    pub fn output(&mut self, path: &Path) -> Result<&mut Self> {
        self.side_output("output", path).map(|job| job.set("output", json!("output")))
    }

    /// Declares a file to write, after the input: a CSV keeps the input's separator.
    pub fn side_output(&mut self, name: &str, path: &Path) -> Result<&mut Self> {
        let input =
            self.declarations["recipes"][&self.name]["input"].as_str().map(|input| self.open(input)).transpose()?;
        let layout = input.map(|input| input.layout()).transpose()?.flatten();
        let sep = layout.and_then(|layout| layout.sep).filter(|sep| sep.len() == 1).unwrap_or_else(|| ",".to_owned());
        let sep = format::named_separator(&path.to_string_lossy()).unwrap_or(&sep);
        self.written.push(name.to_owned());
        self.dataset(name, path, &json!({"sep": sep}))
    }

    /// Declares a file that the job reads if it exists, and writes again. It stays as its last editor saved it.
    pub fn kept_file(&mut self, name: &str, path: &Path) -> Result<&mut Self> {
        if !path.is_file() {
            return self.side_output(name, path);
        }
        let layout = self.dataset(name, path, &Json::Null)?.open(name)?.layout()?;
        self.configure(name, &json!({"sep": layout.and_then(|layout| layout.sep)}));
        self.written.push(name.to_owned());
        Ok(self)
    }

    /// Keeps the job's match in `home`, for the next job that writes its changes to the same file.
    pub fn keep_match_in(&mut self, home: &Home, changes: &Path) -> &mut Self {
        self.base.home = self.base.home.clone().keeping_match_in(home.clone(), format!("file:{}", changes.display()));
        self
    }

    /// Sets a key of the recipe, such as `on_error`.
    pub fn set(&mut self, key: &str, value: Json) -> &mut Self {
        self.declarations["recipes"][&self.name][key] = value;
        self
    }

    pub fn step(&mut self, name: &str, arguments: Json) -> &mut Self {
        self.declarations["recipes"][&self.name]["steps"]
            .as_array_mut()
            .into_iter()
            .for_each(|steps| steps.push(json!({name: arguments})));
        self
    }

    /// Sets all the steps, from text that diagnostics can quote.
    pub fn written_steps(&mut self, steps: Node) -> &mut Self {
        self.steps = Some(steps);
        self
    }

    /// The configuration that does the same job from a workspace.
    pub fn to_yaml(&self) -> Result<String> {
        // These names are those of real files, and hold no variable.
        let mut declarations = self.declarations.clone();
        for (section, key) in [("connectors", "directory"), ("datasets", "table")] {
            let names =
                declarations[section].as_object_mut().into_iter().flatten().filter_map(|(_, it)| it.get_mut(key));
            names.for_each(|name| *name = json!(name.as_str().map(variables::escape)));
        }
        serde_saphyr::to_string(&declarations).context("the recipe")
    }

    pub fn catalog(&self) -> Result<Catalog> {
        let mut config = Config::clone(&self.base.config);
        for section in ["connectors", "datasets", "recipes"] {
            // Replaces a workspace's declarations of the same names, rather than merging with them.
            let cleared: Json = self.declarations[section]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| (name, Json::Null))
                .collect();
            config.merge(&Node::from(&json!({section: cleared})))?;
        }
        config.merge(&Node::from(&self.declarations))?;
        if let Some(steps) = &self.steps {
            config.merge(&Node::of_one("recipes", Node::of_one(&self.name, Node::of_one("steps", steps.clone()))))?;
        }
        Ok(Catalog { config: Arc::new(config), ..self.base.clone() })
    }

    /// One of the job's datasets.
    pub fn open(&self, name: &str) -> Result<Dataset> {
        self.catalog()?.dataset(&name.into())
    }

    /// Refuses to write over a file that the job reads or also writes. Only the output may replace the input, whose
    /// rows it carries on, and not a workbook, whose other sheets would be lost.
    pub fn check_overwriting(&self, report: Option<&Path>) -> Result<()> {
        let report =
            report.map(|path| ("report".to_owned(), if is_pipe(path) { pipe::OUTPUT.into() } else { resolved(path) }));
        for (name, path) in self.files.iter().filter(|(name, _)| self.written.contains(name)).chain(&report) {
            let is_workbook = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
            let in_place = |other: &str| (name.as_str(), other) == ("output", "input") && !is_workbook;
            if self.files.iter().any(|(other, place)| place == path && other != name && !in_place(other)) {
                let message = format!("{} would be overwritten, and this command also uses it", path.display());
                return Err(Error::new(message).hint("write to another name"));
            }
        }
        Ok(())
    }

    pub fn run(&self, journal: &Journal) -> Result<Outcome> {
        self.run_with(&RunOptions { journal: journal.clone(), ..RunOptions::default() })
    }

    pub fn run_with(&self, options: &RunOptions) -> Result<Outcome> {
        // Before the work, which may be long.
        for name in &self.written {
            let dataset = Node::from(&self.declarations["datasets"][name]);
            let file: String = dataset.read_key("table")?.unwrap_or_default();
            format::check_writable(&file, &dataset.read_beside(&["connector", "table"])?)?;
        }
        Ok(run::execute(&self.catalog()?, &self.name, options))
    }
}
