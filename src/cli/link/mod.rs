//! The commands of matching.

mod ask;
mod evaluate;
mod explain;
mod options;
mod standardise;

use std::path::{Path, PathBuf};

use serde_json::json;

use self::options::Matching;
use super::files::RightArguments;
use crate::error::Result;
use crate::workspace::Workspace;
use crate::workspace::file_job::FileJob;

#[derive(clap::Subcommand)]
pub enum LinkCommand {
    /// Finds each row of one file in another, with no rules and no labels
    Link(Box<Link>),
    /// Finds the rows of one file, or of several, that are the same person or thing
    Dedupe(Box<Dedupe>),
    /// Gives the spellings of one value in a column the same value
    Standardise(standardise::Standardise),
    /// Says why a recipe did or did not match two rows, or lists its weakest links
    Explain(explain::Explain),
    /// Gives the precision and recall of a result, against decisions or a truth file
    Evaluate(evaluate::Evaluate),
}

#[derive(clap::Args)]
pub struct Link {
    /// The rows to look for
    left: PathBuf,
    /// Where to look
    right: PathBuf,
    /// No row of RIGHT serves twice
    #[arg(long, conflicts_with = "many")]
    one_to_one: bool,
    /// Writes a row for every hit, rather than for the best
    #[arg(long)]
    many: bool,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    right_file: RightArguments,
}

#[derive(clap::Args)]
pub struct Dedupe {
    /// The rows to compare with each other. Each file may have its own columns, and is named by its stem
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<PathBuf>,
    /// The files that are free of duplicates, so that a cluster holds one of their rows at most
    #[arg(long, value_name = "STEMS", value_delimiter = ',')]
    distinct: Vec<String>,
    /// Writes one row for each cluster, with its commonest values and its members
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    matching: Matching,
}

impl LinkCommand {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        match self {
            LinkCommand::Link(command) => command.run(workspace),
            LinkCommand::Dedupe(command) => command.run(workspace),
            LinkCommand::Standardise(command) => command.run(),
            LinkCommand::Explain(command) => command.run(workspace),
            LinkCommand::Evaluate(command) => command.run(workspace),
        }
    }
}

impl Link {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let [of_left, of_right] = self.right_file.options(&self.matching.files, [&self.left, &self.right]);
        let mut job = FileJob::new("link")?;
        job.input(&self.left, &of_left)?.dataset("right", &self.right, &of_right)?;
        let matches = match (self.one_to_one, self.many) {
            (true, _) => "one_to_one",
            (_, true) => "many",
            _ => "best",
        };
        self.matching.run(job, "link", json!({"dataset": "right", "matches": matches}), false, workspace)
    }
}

impl Dedupe {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let reading = self.matching.files.options();
        let mut job = FileJob::new("dedupe")?;
        job.input(&self.sources[0], &reading)?;
        let mut datasets = Vec::new();
        for (number, path) in (2..).zip(&self.sources[1..]) {
            let name = format!("source_{number}");
            job.dataset(&name, path, &reading)?;
            datasets.push(name);
        }
        let names = (!datasets.is_empty()).then(|| source_names(&self.sources));
        let distinct: Vec<&str> = self.distinct.iter().map(|name| self.source_named(name)).collect();
        let arguments = json!({"datasets": datasets, "source_names": names, "distinct": distinct});
        self.matching.run(job, "dedupe", arguments, self.merge, workspace)
    }

    /// A source may also be named by its path.
    fn source_named<'a>(&'a self, name: &'a str) -> &'a str {
        let at = self.sources.iter().position(|path| path == Path::new(name));
        at.and_then(|at| source_names(&self.sources)[at]).unwrap_or(name)
    }
}

/// Each file's stem, or its whole path where stems repeat.
fn source_names(paths: &[PathBuf]) -> Vec<Option<&str>> {
    fn stem(path: &Path) -> Option<&str> {
        let name = path.file_name()?.to_str()?;
        let endings = [".gz", ".zst", ".bz2", ".xz", ".zip"];
        let unpacked = endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        Path::new(unpacked).file_stem()?.to_str()
    }
    let is_repeated = |path: &Path| paths.iter().filter(|other| stem(other) == stem(path)).count() > 1;
    paths.iter().map(|path| if is_repeated(path) { path.to_str() } else { stem(path) }).collect()
}
