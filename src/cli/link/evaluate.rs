//! `matchbook evaluate`.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::cli::files::write_report;
use crate::cli::print;
use crate::connector::Read;
use crate::error::Result;
use crate::workspace::Workspace;
use crate::workspace::evaluation::{accuracy_report, evaluate};
use crate::workspace::file_job::{FileJob, is_pipe};

#[derive(clap::Args)]
pub struct Evaluate {
    /// What `link` or `dedupe` wrote: a file, or a dataset of the workspace
    result: String,
    /// A file with the columns `id` and `entity`, or `id`, `hit_id` and perhaps `review_verdict` [default: the
    /// dataset's decisions]
    #[arg(long)]
    truth: Option<PathBuf>,
    /// The column that names the rows
    #[arg(long, value_name = "COLUMN", default_value = "id")]
    id: String,
    /// Also writes the figures: a page if the name ends in .html, and otherwise JSON
    #[arg(long)]
    report: Option<PathBuf>,
}

impl Evaluate {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        let file = |path: &Path| {
            let mut job = FileJob::new("evaluate")?;
            job.input(path, &Json::Null)?.check_overwriting(self.report.as_deref())?;
            job.open("input")
        };
        let result = match Path::new(&self.result) {
            path if path.is_file() || is_pipe(path) => file(path)?,
            _ => workspace.catalog()?.dataset(&self.result.as_str().into())?,
        };
        let truth = self.truth.as_ref().map(|path| file(path)?.read(&Read::default())?.collect()).transpose()?;
        let accuracies = evaluate(&result.read(&Read::default())?.collect()?, truth.as_ref(), &self.id)?;
        let page = accuracy_report(&accuracies);
        self.report.iter().try_for_each(|path| write_report(path, &page, &accuracies))?;
        print(page)
    }
}
