//! `link`, `dedupe` and `evaluate`.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::files::{FileArguments, RightArguments, write_report};
use super::print;
use crate::connector::Read;
use crate::connector::folder::resolved;
use crate::error::{Error, Result};
use crate::workspace::Workspace;
use crate::workspace::evaluation::{accuracy_report, evaluate};
use crate::workspace::file_job::{FileJob, is_pipe};

#[derive(clap::Subcommand)]
pub enum LinkCommand {
    /// Finds each row of one file in another, with no rules and no labels
    Link {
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
    },
    /// Finds the rows of a file that are the same person or thing
    Dedupe {
        /// The rows to compare with each other
        file: PathBuf,
        #[command(flatten)]
        matching: Matching,
    },
    /// Gives precision and recall by threshold, against decisions or a truth file
    Evaluate {
        /// What `link` or `dedupe` wrote: a file, or a dataset of the workspace
        result: String,
        /// A file with the columns `id` and `entity`, or `id` and `hit_id` [default: the dataset's decisions]
        #[arg(long)]
        truth: Option<PathBuf>,
        /// The column that names the rows
        #[arg(long, value_name = "COLUMN", default_value = "id")]
        id: String,
        /// Also writes the figures: a page if the name ends in .html, and otherwise JSON
        #[arg(long)]
        report: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Matching {
    /// The file to write; its ending picks the format
    #[arg(short, long)]
    output: PathBuf,
    /// The column that names the rows, or LEFT=RIGHT. It is never evidence
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The columns to compare, with commas between; LEFT=RIGHT pairs two [default: all that can serve]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    on: Vec<String>,
    /// The probability from which a match is accepted [default: 0.5]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// Rows that agree on all these columns match, whatever the rest says
    #[arg(long, value_name = "COLUMNS")]
    exact: Vec<String>,
    /// A condition that rules a pair out, such as "hit_died < last_seen"
    #[arg(long, value_name = "EXPRESSION")]
    veto: Vec<String>,
    /// Writes the doubtful pairs, with their evidence
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
    /// Writes the weights and the estimated errors: a page if the name ends in .html, and otherwise JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Uses a saved model instead of training
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["on", "save_model"])]
    model: Option<PathBuf>,
    /// Saves what was learned
    #[arg(long, value_name = "FILE.json")]
    save_model: Option<PathBuf>,
    #[command(flatten)]
    files: FileArguments,
}

fn columns(text: &str) -> Json {
    text.split_once('=')
        .map_or_else(|| json!(text.trim()), |(left, right)| json!({"left": left.trim(), "right": right.trim()}))
}

impl Matching {
    fn run(
        &self,
        step: &str,
        input: &Path,
        right: Option<(&Path, &RightArguments)>,
        mut arguments: Json,
    ) -> Result<()> {
        let mut job = FileJob::new(step)?;
        match right {
            Some((right, own)) => {
                let [left_options, right_options] = own.options(&self.files, [input, right]);
                job.input(input, &left_options)?.dataset("right", right, &right_options)?
            }
            None => job.input(input, &self.files.options())?,
        }
        .output(&self.output)?;
        if let Some(review) = &self.review {
            job.side_output("review", review)?;
        }
        let model = self.model.as_ref().or(self.save_model.as_ref()).map(|path| resolved(path));
        if let Some(path) = &model {
            if path.extension().is_none_or(|ending| ending != "json") {
                return Err(Error::new(format!("a model's name ends in .json, and {} does not", path.display())));
            }
            job.connector("models", json!({"type": "filesystem", "directory": path.parent()}));
        }
        let exact = self.exact.iter().map(|key| key.split(',').map(columns).collect::<Json>());
        let given = [
            ("id", json!(self.id.as_deref().map(columns))),
            ("on", self.on.iter().map(|text| columns(text)).collect()),
            ("exact", exact.collect()),
            ("veto", json!(self.veto)),
            ("threshold", json!(self.threshold)),
            ("review", json!(self.review.as_ref().map(|_| "review"))),
            (
                if self.model.is_some() { "model" } else { "save_model" },
                json!(model.and_then(|path| Some(path.file_stem()?.to_str()?.to_owned()))),
            ),
        ];
        given
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != json!([]))
            .for_each(|(key, value)| arguments[key] = value);
        self.files.run(job.step(step, arguments), self.report.as_deref())
    }
}

impl LinkCommand {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        match self {
            LinkCommand::Link { left, right, one_to_one, many, matching, right_file } => {
                let matches = [("best", true), ("one_to_one", one_to_one), ("many", many)]
                    .into_iter()
                    .rfind(|(_, chosen)| *chosen);
                matching.run(
                    "link",
                    &left,
                    Some((&right, &right_file)),
                    json!({"dataset": "right", "matches": matches.map(|(name, _)| name)}),
                )
            }
            LinkCommand::Dedupe { file, matching } => matching.run("dedupe", &file, None, json!({})),
            LinkCommand::Evaluate { result, truth, id, report } => {
                let file = |path: &Path| {
                    let mut job = FileJob::new("evaluate")?;
                    job.input(path, &Json::Null)?.check_overwriting(report.as_deref())?;
                    job.open("input")
                };
                let result = match Path::new(&result) {
                    path if path.is_file() || is_pipe(path) => file(path)?,
                    _ => workspace.catalog()?.dataset(&result.as_str().into())?,
                };
                let truth = truth.map(|path| file(&path)?.read(&Read::default())?.collect()).transpose()?;
                let accuracies = evaluate(&result.read(&Read::default())?.collect()?, truth.as_ref(), &id)?;
                let page = accuracy_report(&accuracies);
                report.iter().try_for_each(|path| write_report(path, &page, &accuracies))?;
                print(page)
            }
        }
    }
}
