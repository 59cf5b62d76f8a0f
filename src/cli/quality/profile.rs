use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::read_options;
use crate::cli::files::{FileArguments, write_file, write_report};
use crate::cli::{print, progress};
use crate::connector::Write;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::quality::profile::{Analyser, DraftedRules, common_validation, draft_rules, draft_schema, draft_validation};
use crate::quality::validation::reader_options;
use crate::table::{Batch, Stream};
use crate::workspace::cleaning;
use crate::workspace::file_job::FileJob;

#[derive(clap::Args)]
pub struct Profile {
    /// The file to describe
    file: PathBuf,
    /// Writes the profile as JSON, or as a page with charts if the name ends in .html
    #[arg(long)]
    report: Option<PathBuf>,
    /// Drafts scrub rules, in JSON or YAML, with each Lookup's COLUMN.ref.csv beside them
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Writes a table of the drafted rules, a row for each column
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Drafts the options of a schema step
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Drafts a validation document
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// The columns' types and the reader's options, as for `validate`
    #[arg(long, requires = "document")]
    options: Option<PathBuf>,
    /// Replaces drafts that exist already
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    files: FileArguments,
    #[command(flatten)]
    analyser: Analyser,
}

impl Profile {
    pub fn run(self) -> Result<()> {
        // `scrub` and `validate` read the files that these options name, and someone may have edited them.
        let mut drafts = [&self.rules, &self.summary, &self.schema, &self.document].into_iter().flatten();
        if let Some(path) = drafts.find(|path| !self.force && path.exists()) {
            return Err(Error::new(format!("the draft would replace {}", path.display())).hint("add --force"));
        }
        let (options, reader) = read_options(self.options.as_deref(), &self.files)?;
        let mut job = FileJob::new("profile")?;
        job.input(&self.file, &if self.options.is_some() { reader.clone() } else { self.files.options() })?;
        if self.files.print_recipe {
            return print(job.to_yaml()?);
        }
        let written = [&self.report, &self.rules, &self.summary, &self.schema, &self.document];
        written.into_iter().try_for_each(|path| job.check_overwriting(path.as_deref()))?;
        let (home, name) = (job.catalog()?.home, self.file.file_stem().unwrap_or_default().to_string_lossy());
        let survey = progress::watched(|journal| {
            let survey = cleaning::survey(&job.open("input")?, &self.analyser, &home, journal)?;
            let drafted =
                (self.rules.is_some() || self.summary.is_some()).then(|| draft_rules(&survey, &self.analyser));
            if let Some((path, drafted)) = self.rules.as_ref().zip(drafted.as_ref()) {
                for (file, values) in &drafted.references {
                    write_table(&job, &path.with_file_name(file), values.clone())?;
                }
                write_draft(path, &drafted.document)?;
            }
            if let Some((path, drafted)) = self.summary.as_ref().zip(drafted.as_ref()) {
                write_table(&job, path, drafted.summary.clone())?;
            }
            if let Some(path) = &self.document {
                let describe = |file: &Path, reader: &Json| {
                    let validated = job.clone().dataset("validated", file, reader)?.open("validated")?;
                    let read = || cleaning::rows(&validated, &home, &Journal::quiet());
                    draft_validation(&survey, &name, &options, &home, read)
                };
                let mut document = describe(&self.file, &reader)?;
                // Options describe the file as it is, and not what the rules make of it.
                if let Some(drafted) = drafted.filter(|_| self.rules.is_some() && self.options.is_none()) {
                    let scrubbed = describe(&scrub_aside(&job, drafted)?, &reader_options(&options))?;
                    document = common_validation(document, &scrubbed);
                }
                write_draft(path, &document)?;
            }
            Ok(survey)
        })?;
        self.schema.iter().try_for_each(|path| write_draft(path, &draft_schema(&survey, &name)))?;
        let profile = survey.profile();
        let report = profile.report(&format!("Profile of {}", self.file.display()));
        self.report.iter().try_for_each(|path| write_report(path, &report, &profile))?;
        print(report)
    }
}

/// Applies drafted rules to the job's input, and gives the result's path in the job's temporary folder.
fn scrub_aside(job: &FileJob, drafted: DraftedRules) -> Result<PathBuf> {
    let mut job = job.clone();
    let folder = job.catalog()?.root;
    for (file, values) in drafted.references {
        write_table(&job, &folder.join(&file), values)?;
        job.dataset(&file, &folder.join(&file), &Json::Null)?;
    }
    let scrubbed = folder.join("scrubbed.csv");
    job.output(&scrubbed)?.step("scrub", serde_json::json!({"rules": drafted.document["rules"]}));
    job.run(&Journal::quiet())?.error.map_or(Ok(scrubbed), Err)
}

/// JSON if the name ends in `.json`, and otherwise YAML.
fn write_draft(path: &Path, draft: &Json) -> Result<()> {
    match path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
        true => write_file(path, format!("{draft:#}\n")),
        false => write_file(path, serde_saphyr::to_string(draft).context(path.display())?),
    }
}

fn write_table(job: &FileJob, path: &Path, table: Batch) -> Result<()> {
    let dataset = job
        .clone()
        .side_output("table", path)?
        .configure_written(None, &serde_json::json!({"sep": ","}))
        .open("table")?;
    dataset.write(Stream::from_table(table), &Write::default())?.commit()
}
