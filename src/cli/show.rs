//! `matchbook show`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::files::FileArguments;
use super::{print, progress};
use crate::connector::{Read, Write};
use crate::error::{ErrorKind, Result};
use crate::format::report::Report;
use crate::run::Checkpoints;
use crate::table::Batch;
use crate::workspace::Workspace;
use crate::workspace::file_job::{FileJob, is_pipe};

#[derive(clap::Args)]
pub struct Show {
    /// A dataset's name or a file's path, or `-` for standard input; with --phase, a recipe's name
    #[arg(value_name = "DATASET|FILE")]
    source: String,
    /// Writes every row here, or to standard output for `-`; the ending picks the format
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How many rows to print
    #[arg(short = 'n', long, default_value_t = 20)]
    rows: usize,
    /// Shows the checkpoint that this phase of the recipe last saved
    #[arg(long)]
    phase: Option<String>,
    #[command(flatten)]
    files: FileArguments,
}

impl Show {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        if let Some(phase) = &self.phase {
            let rows =
                Checkpoints::of(workspace.home(), &workspace.catalog()?.recipe_key(&self.source)?)?.read(phase)?;
            return match &self.output {
                Some(path) => {
                    let output = self.files.configured(FileJob::new("show")?.output(path)?).open("output")?;
                    progress::watched(|journal| {
                        output.write(rows, &Write { journal: journal.clone(), ..Write::default() })?.commit()
                    })
                }
                None => print(table(&rows.limit(self.rows).collect()?)),
            };
        }
        let (mut job, input) = self.job(workspace)?;
        if let Some(path) = &self.output {
            job.output(path)?;
        }
        if self.output.is_some() || self.files.print_recipe {
            return self.files.run(&job, None);
        }
        let read = Read { sample: Some(self.rows), ..Read::default() };
        let rows = job.open(input)?.read(&read)?.limit(self.rows).collect()?;
        read.journal.settle();
        print(table(&rows))
    }

    fn job(&self, workspace: &Workspace) -> Result<(FileJob, &str)> {
        let path = Path::new(&self.source);
        if !path.is_file() && !is_pipe(path) {
            let catalog = workspace.catalog()?;
            match catalog.dataset(&self.source.as_str().into()) {
                Err(error) if error.kind == ErrorKind::NotFound && (path.extension().is_some() || path.is_dir()) => {}
                found => {
                    found?;
                    let mut job = FileJob::within("show", catalog);
                    job.set("input", json!(self.source));
                    return Ok((job, &self.source));
                }
            }
        }
        let mut job = FileJob::new("show")?;
        job.input(path, &self.files.options())?;
        Ok((job, "input"))
    }
}

pub fn table(rows: &Batch) -> Report {
    let mut report = Report::default();
    report.rows(rows);
    report
}
