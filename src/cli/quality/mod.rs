//! The commands that clean, validate and describe a file.

mod profile;

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::files::FileArguments;
use super::pair;
use crate::config::Node;
use crate::connector::Read;
use crate::connector::files::Store;
use crate::connector::pipe::{self, Pipe};
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::quality::options::read_document;
use crate::quality::validation::reader_options;
use crate::workspace::file_job::{FileJob, is_pipe};
use crate::workspace::{Workspace, cleaning};

#[derive(clap::Subcommand)]
pub enum QualityCommand {
    /// Cleans a file with scrub rules
    Scrub(Scrub),
    /// Tests a file against a validation document
    Validate(Validate),
    /// Describes a file's columns, and drafts scrub rules, a schema or a validation document
    Profile(profile::Profile),
}

#[derive(clap::Args)]
pub struct Scrub {
    /// The file to clean
    file: PathBuf,
    /// The rules, in JSON or YAML
    #[arg(long)]
    rules: PathBuf,
    /// The cleaned file; its ending picks the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Writes the report as JSON, or as a page if the name ends in .html
    #[arg(long)]
    report: Option<PathBuf>,
    /// Where the removed rows go [default: OUT with the ending .quarantine.csv, if there are any]
    #[arg(long)]
    quarantine: Option<PathBuf>,
    /// The file of a Lookup's `original_reference` [default: NAME, beside the rules or else here]
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    reference: Vec<(String, String)>,
    /// A limit on the work, such as maximum_records=2000000
    #[arg(long, value_name = "NAME=NUMBER", value_parser = pair)]
    limit: Vec<(String, String)>,
    /// How many of its rows each entry of the report lists [default: 100]
    #[arg(long, value_name = "N")]
    report_rows: Option<usize>,
    #[command(flatten)]
    files: FileArguments,
}

#[derive(clap::Args)]
pub struct Validate {
    /// The file to test
    file: PathBuf,
    /// The validation document, in JSON or YAML
    #[arg(long)]
    document: PathBuf,
    /// The columns' types and the reader's options, in JSON or YAML
    #[arg(long)]
    options: Option<PathBuf>,
    /// Writes the result as JSON, or as a page if the name ends in .html
    #[arg(long)]
    report: Option<PathBuf>,
    /// Keeps the result in this folder, where templates find the earlier ones
    #[arg(long, value_name = "FOLDER")]
    save_to: Option<PathBuf>,
    /// The lowest severity at which a failed statement gives exit status 1 [default: 5]
    #[arg(long, value_name = "SEVERITY")]
    exception_level: Option<i64>,
    /// A value for the document's templates
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    variable: Vec<(String, String)>,
    #[command(flatten)]
    files: FileArguments,
}

/// As an object, with numbers and booleans typed.
fn object(pairs: &[(String, String)]) -> Json {
    pairs.iter().map(|(name, text)| (name, text.parse::<Json>().unwrap_or_else(|_| text.as_str().into()))).collect()
}

/// Without the options that were not given, which a printed recipe is clearer without.
fn given(mut options: Json) -> Json {
    options.as_object_mut().into_iter().for_each(|map| map.retain(|_, value| !value.is_null() && *value != json!({})));
    options
}

fn document_at(path: &Path) -> Result<Node> {
    if is_pipe(path) {
        return read_document(Pipe.open(pipe::INPUT)?, pipe::INPUT);
    }
    read_document(std::fs::File::open(path).context(path.display())?, &path.display().to_string())
}

/// A validation's options, and the reader's: the command line has the last word on those.
fn read_options(path: Option<&Path>, files: &FileArguments) -> Result<(Node, Json)> {
    let options = path.map(document_at).transpose()?.unwrap_or_default();
    let mut reader = reader_options(&options);
    for (key, value) in given(files.options()).as_object().into_iter().flatten() {
        reader[key] = value.clone();
    }
    Ok((options, reader))
}

impl QualityCommand {
    pub fn run(self, _workspace: &Workspace) -> Result<()> {
        match self {
            QualityCommand::Scrub(command) => command.run(),
            QualityCommand::Validate(command) => command.run(),
            QualityCommand::Profile(command) => command.run(),
        }
    }
}

impl Scrub {
    fn run(self) -> Result<()> {
        let named = [&self.output, &self.file].into_iter().find(|path| !is_pipe(path));
        let stem = named
            .map_or(Path::new(pipe::INPUT), |path| path)
            .file_name()
            .map(|name| name.to_string_lossy())
            .unwrap_or_default();
        let stem = [".gz", ".zst", ".bz2", ".zip"].iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(&stem);
        let beside = self.output.with_file_name(stem).with_extension("quarantine.csv");
        let mut job = FileJob::new("scrub")?;
        job.input(&self.file, &self.files.options())?.output(&self.output)?.dataset(
            "rules",
            &self.rules,
            &Json::Null,
        )?;
        job.side_output("quarantine", self.quarantine.as_ref().unwrap_or(&beside))?;
        let quarantine = job.open("quarantine")?;
        if [job.open("input")?, job.open("output")?].iter().any(|other| other.location() == quarantine.location()) {
            return Err(Error::new(format!("the quarantine would overwrite {}", quarantine.location()))
                .hint("name another with --quarantine"));
        }
        let references = self.declare_references(&mut job)?;
        let options = json!({
            "rules": "rules",
            "quarantine": "quarantine",
            "references": references,
            "profile": object(&self.limit),
            "report_rows": self.report_rows,
        });
        self.files.run(job.step("scrub", given(options)), self.report.as_deref())?;
        if self.quarantine.is_some() || self.files.print_recipe {
            return Ok(());
        }
        let read = Read { sample: Some(1), journal: Journal::quiet(), ..Read::default() };
        match quarantine.read(&read)?.limit(1).collect()?.is_empty() {
            true => quarantine.delete(),
            false => super::print(format!("\nThe removed rows are in {}\n", beside.display())),
        }
    }

    /// Declares the file of each Lookup as a dataset, and gives their names.
    fn declare_references(&self, job: &mut FileJob) -> Result<Json> {
        let (document, mut references) = (document_at(&self.rules)?, serde_json::Map::new());
        for node in cleaning::references(&document) {
            let name: String = node.read()?;
            let declared = self.reference.iter().find(|(known, _)| *known == name).map(|(_, file)| PathBuf::from(file));
            let missing = || {
                Error::new(format!("no file named `{name}`"))
                    .at(&node.span)
                    .hint(format!("say where it is with --reference {name}=FILE"))
            };
            let (path, dataset) = (
                declared.or_else(|| cleaning::reference_near(&self.rules, &name)).ok_or_else(missing)?,
                format!("reference_{}", references.len() + 1),
            );
            if !references.contains_key(&name) {
                job.dataset(&dataset, &path, &json!({"header": self.files.options()["header"]}))?;
                references.insert(name, dataset.into());
            }
        }
        Ok(references.into())
    }
}

impl Validate {
    fn run(self) -> Result<()> {
        let (_, reader) = read_options(self.options.as_deref(), &self.files)?;
        let mut job = FileJob::new("validate")?;
        job.input(&self.file, &reader)?;
        let mut options = given(json!({"exception_level": self.exception_level, "variables": object(&self.variable)}));
        for (key, path) in
            [("document", Some(&self.document)), ("options", self.options.as_ref()), ("save_to", self.save_to.as_ref())]
        {
            if let Some(path) = path {
                job.dataset(key, path, &Json::Null)?;
                options[key] = key.into();
            }
        }
        self.files.run(job.step("validate", options), self.report.as_deref())
    }
}
