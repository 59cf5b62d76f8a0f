//! What the commands that take files have in common.

use std::io::Write;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::{log, print, progress};
use crate::connector::files::Store;
use crate::connector::folder::AsideFile;
use crate::connector::pipe::{self, Pipe};
use crate::error::Result;
use crate::format::report::Report;
use crate::run::{Outcome, RunReport, RunStatus};
use crate::workspace::file_job::{FileJob, is_pipe};

#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub struct FileArguments {
    /// The input's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long)]
    pub encoding: Option<String>,
    /// The input's separator [default: found from the file]
    #[arg(long)]
    pub sep: Option<String>,
    /// The workbook's sheet [default: the first]
    #[arg(long)]
    pub sheet: Option<String>,
    /// The first row is data; the columns are then named 0, 1, 2 and so on
    #[arg(long)]
    pub no_header: bool,
    /// The input's format, such as jsonl, where its name does not tell [default: CSV for `-`]
    #[arg(long, value_name = "TYPE")]
    pub format: Option<String>,
    /// The same for the output
    #[arg(long, value_name = "TYPE")]
    pub output_format: Option<String>,
    /// Writes CSV with no apostrophe before a formula, and reads such apostrophes as text
    #[arg(long)]
    pub no_escape_formulas: bool,
    /// Prints the recipe that does this job, instead of running it
    #[arg(long)]
    pub print_recipe: bool,
}

impl FileArguments {
    /// As dataset options.
    pub fn options(&self) -> Json {
        json!({
            "type": self.format,
            "encoding": self.encoding,
            "sep": self.sep,
            "sheet": self.sheet,
            "header": self.no_header.then_some(false),
            "escape_formulas": self.no_escape_formulas.then_some(false),
        })
    }

    /// The job, with the options of the files that it writes.
    pub fn configured(&self, job: &FileJob) -> FileJob {
        let mut job = job.clone();
        job.configure_written(None, &json!({"escape_formulas": self.no_escape_formulas.then_some(false)}));
        job.configure_written(Some("output"), &json!({"type": self.output_format}));
        job
    }

    /// Runs the job and prints its summary. `report` gets the last step's report, even if the data is rejected.
    pub fn run(&self, job: &FileJob, report: Option<&Path>) -> Result<()> {
        let job = &self.configured(job);
        if self.print_recipe {
            return print(job.to_yaml()?);
        }
        job.check_overwriting(report)?;
        let outcome = progress::watched(|journal| job.run(journal))?;
        let found = outcome.report.steps.iter().rev().find_map(|step| step.report.as_ref().zip(step.details.as_ref()));
        if let Some((path, (page, details))) = report.zip(found) {
            write_report(path, page, details)?;
        }
        conclude(outcome)
    }
}

/// Where `link`'s second file is read otherwise than its first.
#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub struct RightArguments {
    /// The encoding of RIGHT [default: as --encoding]
    #[arg(long, value_name = "ENCODING")]
    right_encoding: Option<String>,
    /// The separator of RIGHT [default: as --sep]
    #[arg(long, value_name = "SEP")]
    right_sep: Option<String>,
    /// The sheet of RIGHT [default: as --sheet, if it has one of that name]
    #[arg(long, value_name = "SHEET")]
    right_sheet: Option<String>,
}

impl RightArguments {
    /// The dataset options of both files. A `--sheet` that only one of them has is meant for that one.
    pub fn options(&self, files: &FileArguments, paths: [&Path; 2]) -> [Json; 2] {
        let mut options = [files.options(), files.options()];
        if is_pipe(paths[0]) != is_pipe(paths[1]) {
            // A `--format` is meant for the one that has no name.
            options[usize::from(is_pipe(paths[0]))]["type"] = Json::Null;
        }
        if files.sheet.is_some() && self.right_sheet.is_none() {
            let has_it = paths.map(|path| {
                let layout = || FileJob::new("sheets")?.input(path, &files.options())?.open("input")?.layout();
                layout().ok().flatten().is_some_and(|layout| layout.sheet.is_some())
            });
            for (options, _) in options.iter_mut().zip(has_it).filter(|(_, has)| !has && has_it.contains(&true)) {
                options["sheet"] = Json::Null;
            }
        }
        for (key, own) in [("encoding", &self.right_encoding), ("sep", &self.right_sep), ("sheet", &self.right_sheet)] {
            own.iter().for_each(|value| options[1][key] = json!(value));
        }
        options
    }
}

/// In the form that the name's ending asks for.
pub fn write_report(path: &Path, page: &Report, details: &impl serde::Serialize) -> Result<()> {
    write_file(path, page.render(path, details)?)
}

/// Replaces a small file in one step, or sends it to standard output.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if !is_pipe(path) {
        return AsideFile::replace(path, content);
    }
    let mut file = Pipe.create(pipe::OUTPUT)?;
    file.write_all(content.as_ref())?;
    file.finish()?.commit()
}

/// Prints what a run did, and gives its error.
pub fn conclude(outcome: Outcome) -> Result<()> {
    if outcome.report.status != RunStatus::Failed {
        outcome.warnings.iter().for_each(log::briefly);
    }
    let reports = outcome.others.iter().chain([&outcome.report]).filter(|report| report.input.is_some());
    let is_worth_saying = |report: &&RunReport| match report.status {
        RunStatus::Done => !log::is_quiet(),
        status => status == RunStatus::Rejected || report.location.is_some(),
    };
    reports.filter(is_worth_saying).try_for_each(|report| print(report.summary()))?;
    outcome.error.map_or(Ok(()), Err)
}
