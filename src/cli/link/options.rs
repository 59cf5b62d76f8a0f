//! The arguments that `link` and `dedupe` share, and the job that they make.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::{ask, explain};
use crate::cli::files::FileArguments;
use crate::cli::{print, progress};
use crate::config::Node;
use crate::connector::folder::resolved;
use crate::error::{Context, Error, Result};
use crate::link::{Field, Role, Spec, Subject};
use crate::step::link::inspect::ExplainRequest;
use crate::workspace::Workspace;
use crate::workspace::file_job::FileJob;

#[derive(clap::Args)]
pub struct Matching {
    /// The file to write; its ending picks the format
    #[arg(short, long, required_unless_present_any = ["print_spec", "explain", "weakest"])]
    output: Option<PathBuf>,
    /// The column that names the rows, or LEFT=RIGHT. It is never evidence
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Goes before the name of each column that is added
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    /// Writes the doubtful pairs, with their evidence
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
    /// Writes the matches that are new, changed or gone since the last command with this file, and why. The rows are
    /// kept in the workspace's .matchbook/
    #[arg(long, value_name = "FILE")]
    what_changed: Option<PathBuf>,
    /// Writes the weights and the estimated errors: a page if the name ends in .html, and otherwise JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    answers: Answers,
    /// Says why these two rows did or did not match, instead of writing the result
    #[arg(long, num_args = 2, value_names = ["ID", "HIT_ID"], help_heading = "Explanations")]
    explain: Vec<String>,
    /// Lists this many of the weakest accepted links, instead of writing the result
    #[arg(long, value_name = "N", help_heading = "Explanations")]
    weakest: Option<usize>,
    #[command(flatten)]
    pub files: FileArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What is compared")]
struct Fields {
    /// The columns to compare, with commas between. LEFT=RIGHT pairs two, A+B joins, A|B lets either agree, and
    /// :ROLE sets the role, as in first+last=name:full_name [default: all that can serve]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    on: Vec<String>,
    /// What a row is: person, organisation, address, event, value or thing [default: inferred]
    #[arg(long, value_name = "KIND")]
    subject: Option<String>,
    /// Prints the subject and the fields as YAML, instead of writing the result
    #[arg(long)]
    print_spec: bool,
    /// Takes the subject and the fields from such a file
    #[arg(long, value_name = "FILE.yml", conflicts_with_all = ["on", "subject"])]
    spec: Option<PathBuf>,
    /// Uses a saved model instead of training
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["on", "subject", "spec", "save_model"])]
    model: Option<PathBuf>,
    /// Saves what was learned
    #[arg(long, value_name = "FILE.json")]
    save_model: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
struct Rules {
    /// The probability from which a match is accepted [default: 0.5]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// Rows that agree on all these columns match, whatever the rest says
    #[arg(long, value_name = "COLUMNS")]
    exact: Vec<String>,
    /// A condition that rules a pair out, such as "hit_died < last_seen"
    #[arg(long, value_name = "EXPRESSION")]
    veto: Vec<String>,
    /// A condition without which no match is sure, such as "born == hit_born"
    #[arg(long, value_name = "EXPRESSION")]
    sure_if: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Answers")]
struct Answers {
    /// Writes the pairs whose answers would teach most. The answers that the file holds are kept, and used
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// Reads answers, from the columns `id`, `hit_id` and `review_verdict`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Asks the questions here, a key for each answer, and keeps the answers in --labels [default: labels.csv]
    #[arg(long, conflicts_with = "model")]
    ask: bool,
    /// Writes a random sample of pairs. Once the file holds answers, they measure the result
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// How many pairs the audit draws [default: 300]
    #[arg(long, value_name = "N", requires = "audit")]
    audit_size: Option<usize>,
    /// Another number draws another sample [default: 0]
    #[arg(long, value_name = "N", requires = "audit")]
    audit_seed: Option<u64>,
}

/// A spec as a file, and as the options of a step.
#[derive(serde::Serialize)]
struct WrittenSpec {
    subject: Subject,
    on: Vec<Field>,
}

/// `LEFT`, `LEFT=RIGHT`, or more for further sources.
fn columns(text: &str) -> Json {
    match &text.split('=').map(str::trim).collect::<Vec<_>>()[..] {
        [left, right] => json!({"left": left, "right": right}),
        [left, right, others @ ..] => json!({"left": left, "right": right, "others": others}),
        _ => json!(text.trim()),
    }
}

/// The same, with `:ROLE` at the end. A colon before anything else is part of a name.
fn field(text: &str) -> Json {
    let is_a_role = |(_, role): &(&str, &str)| serde_json::from_value::<Role>(json!(role.trim())).is_ok();
    let Some((names, role)) = text.rsplit_once(':').filter(is_a_role) else { return columns(text) };
    let mut field = if names.contains('=') { columns(names) } else { json!({"left": names.trim()}) };
    field["role"] = json!(role.trim());
    field
}

/// Those that were given.
fn without_blanks(parts: impl IntoIterator<Item = Json>) -> Json {
    let entries = parts.into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default());
    entries.filter(|(_, value)| !value.is_null() && *value != json!([])).collect()
}

impl Fields {
    fn arguments(&self, job: &mut FileJob) -> Result<Json> {
        let model = self.model.as_deref().map(|path| declare_model(path, job)).transpose()?;
        let save_model = self.save_model.as_deref().map(|path| declare_model(path, job)).transpose()?;
        let on: Vec<Json> = self.on.iter().map(|text| field(text)).collect();
        let own = json!({"on": on, "subject": self.subject, "model": model, "save_model": save_model});
        let of_spec = self.spec.as_deref().map(read_spec).transpose()?;
        Ok(without_blanks([own].into_iter().chain(of_spec)))
    }
}

/// Gives the model's name.
fn declare_model(path: &Path, job: &mut FileJob) -> Result<String> {
    let path = resolved(path);
    if path.extension().is_none_or(|ending| ending != "json") {
        return Err(Error::new(format!("a model's name ends in .json, and {} does not", path.display())));
    }
    job.connector("models", json!({"type": "filesystem", "directory": path.parent()}));
    Ok(path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
}

fn read_spec(path: &Path) -> Result<Json> {
    #[derive(serde::Deserialize, serde::Serialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        subject: Option<Subject>,
        on: Vec<Json>,
    }
    let text = std::fs::read_to_string(path).context(path.display())?;
    Ok(json!(Node::parse(&path.display().to_string(), &text)?.read::<Given>()?))
}

impl Rules {
    fn arguments(&self) -> Json {
        let exact: Vec<Json> = self.exact.iter().map(|key| key.split(',').map(columns).collect()).collect();
        json!({"threshold": self.threshold, "exact": exact, "veto": self.veto, "sure_if": self.sure_if})
    }
}

impl Answers {
    fn labels(&self) -> Option<&Path> {
        self.labels.as_deref().or(self.ask.then_some(Path::new("labels.csv")))
    }

    fn arguments(&self, job: &mut FileJob) -> Result<Json> {
        let mut arguments = json!({"audit_size": self.audit_size, "audit_seed": self.audit_seed});
        for (name, path) in [("questions", &self.questions), ("audit", &self.audit)] {
            if let Some(path) = path {
                job.kept_file(name, path)?;
                arguments[name] = json!(name);
            }
        }
        let is_written_too = |path: &Path| {
            [&self.questions, &self.audit].into_iter().flatten().any(|other| resolved(other) == resolved(path))
        };
        // Before the first answer, `--ask` has no file yet.
        if let Some(path) = self.labels().filter(|path| !is_written_too(path) && (!self.ask || path.exists())) {
            job.dataset("labels", path, &Json::Null)?;
            arguments["labels"] = json!("labels");
        }
        Ok(arguments)
    }
}

impl Matching {
    /// `job` has the tables, and `own` the options that only this step has.
    pub fn run(&self, mut job: FileJob, step: &str, own: Json, merges: bool, workspace: &Workspace) -> Result<()> {
        if let Some(path) = &self.what_changed {
            job.side_output("what_changed", path)?.keep_match_in(workspace.home(), &resolved(path));
        }
        let whole_job = || self.job(job.clone(), step, own.clone());
        if self.fields.print_spec {
            let catalog = whole_job()?.catalog()?;
            let spec = |journal: &_| crate::run::inspect(&catalog, step, None, journal, |it| Ok(it.spec()));
            let Spec { subject, fields } = progress::watched(spec)?;
            return print(serde_saphyr::to_string(&WrittenSpec { subject, on: fields }).context("the spec")?);
        }
        if !self.explain.is_empty() || self.weakest.is_some() {
            let pair = self.explain.clone().try_into().ok();
            let request = ExplainRequest { pair, weakest: self.weakest.unwrap_or(0), ..ExplainRequest::default() };
            return explain::explain(&whole_job()?.catalog()?, step, request, self.report.as_deref());
        }
        if let Some(labels) = self.answers.labels().filter(|_| self.answers.ask && !self.files.print_recipe) {
            let job = whole_job()?;
            job.clone().kept_file("labels", labels)?.check_overwriting(self.report.as_deref())?;
            ask::interview(&job.catalog()?, step, labels)?;
        }
        let mut job = whole_job()?;
        if merges {
            let by = self.prefix.as_ref().map(|prefix| format!("{prefix}cluster_id"));
            job.step("merge", without_blanks([json!({"id": self.id, "by": by})]));
        }
        self.files.run(&job, self.report.as_deref())
    }

    fn job(&self, mut job: FileJob, step: &str, own: Json) -> Result<FileJob> {
        if let Some(output) = &self.output {
            job.output(output)?;
        }
        if let Some(review) = &self.review {
            job.side_output("review", review)?;
        }
        let shared = json!({
            "id": self.id.as_deref().map(columns),
            "prefix": self.prefix,
            "review": self.review.as_ref().map(|_| "review"),
            "what_changed": self.what_changed.as_ref().map(|_| "what_changed"),
        });
        let fields = self.fields.arguments(&mut job)?;
        let answers = self.answers.arguments(&mut job)?;
        job.step(step, without_blanks([own, shared, fields, self.rules.arguments(), answers]));
        Ok(job)
    }
}
