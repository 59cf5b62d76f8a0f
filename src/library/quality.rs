//! `scrub`, `validate` and `profile`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};

use super::call::{Call, Environment, Finished, INPUT, Input};
use crate::config::Node;
use crate::connector::Dataset;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::quality::options::read_document;
use crate::quality::profile::{self as drafts, Analyser, DraftedRules, Survey, TableProfile};
use crate::quality::validation::reader_options;
use crate::state::Home;
use crate::workspace::cleaning;

/// Rules, a validation document or its options. JSON and a path convert into one.
#[derive(Clone, Debug)]
pub enum Document {
    /// What the file would hold.
    Json(Json),
    /// A file of JSON or YAML.
    File(PathBuf),
}

impl From<Json> for Document {
    fn from(json: Json) -> Document {
        Document::Json(json)
    }
}

impl From<&Path> for Document {
    fn from(path: &Path) -> Document {
        Document::File(path.to_owned())
    }
}

impl Document {
    fn read(&self) -> Result<Node> {
        match self {
            Document::Json(json) => Ok(Node::from(json)),
            Document::File(path) => {
                read_document(std::fs::File::open(path).context(path.display())?, &path.display().to_string())
            }
        }
    }

    /// As the value of a step's option.
    fn declare(&self, name: &str, call: &mut Call) -> Result<Json> {
        match self {
            Document::Json(json) => Ok(json.clone()),
            Document::File(path) => call.reads(name, &path.as_path().into()).map(|_| json!(name)),
        }
    }
}

/// The options of [`scrub`].
#[derive(Clone, Default)]
pub struct ScrubOptions {
    /// The table of each `original_reference`. By default it is that file, beside the rules or in the current folder.
    pub references: Vec<(String, Input)>,
    /// Limits on the work, such as `maximum_records`.
    pub profile: Map<String, Json>,
    /// How many of its rows each entry of the report lists.
    pub report_rows: Option<usize>,
    /// Where it runs.
    pub environment: Environment,
}

/// Cleans a table with scrub rules. The removed rows are the output `quarantine`.
///
/// ```
/// use matchbook::table::{Batch, Schema};
///
/// let people = Batch::from_rows(&Schema::new(["age"]), &[vec!["41".into()], vec!["old".into()]]);
/// let rules = serde_json::json!([{"rule_type": "Number", "field": "age"}]);
/// let scrubbed = matchbook::scrub(&people, rules, &Default::default())?.passed()?;
/// assert_eq!((scrubbed.rows.len(), scrubbed.outputs["quarantine"].len()), (1, 1));
/// # Ok::<(), matchbook::Error>(())
/// ```
pub fn scrub(rows: impl Into<Input>, rules: impl Into<Document>, options: &ScrubOptions) -> Result<Finished> {
    let rules = rules.into();
    let mut call = Call::new("scrub", &options.environment)?;
    call.input(&rows.into())?.captures_rows().captures("quarantine");
    let rules_path = if let Document::File(path) = &rules { path } else { Path::new("") };
    let mut references = Map::new();
    for (number, node) in (1..).zip(cleaning::references(&rules.read()?)) {
        let name: String = node.read()?;
        let given = options.references.iter().find(|(known, _)| *known == name).map(|(_, table)| table.clone());
        let near = || cleaning::reference_near(rules_path, &name).map(|path| Input::from(&*path));
        match given.or_else(near) {
            Some(table) => {
                let dataset = format!("reference_{number}");
                call.reads(&dataset, &table)?;
                references.insert(name, dataset.into());
            }
            // It may be one of the workspace's datasets.
            None if options.environment.workspace.is_some() => {}
            None => {
                let error = Error::new(format!("no table or file named `{name}`")).at(&node.span);
                return Err(error.hint("give it in `references`"));
            }
        }
    }
    let arguments = json!({
        "rules": rules.declare("rules", &mut call)?,
        "quarantine": "quarantine",
        "references": references,
        "profile": options.profile,
        "report_rows": options.report_rows,
    });
    call.run_step("scrub", arguments)
}

/// The options of [`validate`].
#[derive(Clone, Default)]
pub struct ValidateOptions {
    /// The columns' types, and how a file is read.
    pub options: Option<Document>,
    /// The folder that keeps every result, where templates find the earlier ones.
    pub save_to: Option<PathBuf>,
    /// The lowest severity at which a failed statement rejects the rows.
    pub exception_level: Option<i64>,
    /// Values for the document's templates.
    pub variables: Map<String, Json>,
    /// Where it runs.
    pub environment: Environment,
}

/// Tests a table against a validation document. The report has the result of each statement, and no rows come back.
pub fn validate(rows: impl Into<Input>, document: impl Into<Document>, options: &ValidateOptions) -> Result<Finished> {
    let mut call = Call::new("validate", &options.environment)?;
    call.input(&as_validated(rows.into(), options.options.as_ref())?)?;
    if let Some(folder) = &options.save_to {
        call.reads("save_to", &folder.as_path().into())?;
    }
    let arguments = json!({
        "document": document.into().declare("document", &mut call)?,
        "options": options.options.as_ref().map(|options| options.declare("options", &mut call)).transpose()?,
        "save_to": options.save_to.as_ref().map(|_| "save_to"),
        "exception_level": options.exception_level,
        "variables": options.variables,
    });
    call.run_step("validate", arguments)
}

/// A file is read as a validation's options say, unless its own say otherwise.
fn as_validated(input: Input, options: Option<&Document>) -> Result<Input> {
    let Input::File(path, own) = input else { return Ok(input) };
    let reader = reader_options(&options.map(Document::read).transpose()?.unwrap_or_default());
    Ok(Input::File(path, reader.as_object().cloned().into_iter().flatten().chain(own).collect()))
}

/// What [`profile`] gives.
pub struct Profiled {
    survey: Survey,
    analyser: Analyser,
    input: Input,
    environment: Environment,
}

/// Describes every column from all the rows. Rules, a schema and a validation document can be drafted from that.
pub fn profile(rows: impl Into<Input>, analyser: &Analyser, environment: &Environment) -> Result<Profiled> {
    if !Analyser::CLEAN_THRESHOLDS.contains(&analyser.clean_threshold) {
        return Err(Error::new("`clean_threshold` is a number from 0.5 to 1"));
    }
    let input = rows.into();
    let survey = cleaning::survey(&opened(&input, environment)?, analyser, &Home::temporary()?, &environment.journal)?;
    Ok(Profiled { survey, analyser: analyser.clone(), input, environment: environment.clone() })
}

fn opened(input: &Input, environment: &Environment) -> Result<Dataset> {
    Call::new("profile", environment)?.input(input)?.job.open(INPUT)
}

impl Profiled {
    /// What each column holds.
    pub fn profile(&self) -> TableProfile {
        self.survey.profile()
    }

    /// Rules for [`scrub`], with the tables that they look values up in.
    pub fn draft_rules(&self) -> DraftedRules {
        drafts::draft_rules(&self.survey, &self.analyser)
    }

    /// The options of a `schema` step.
    pub fn draft_schema(&self, name: &str) -> Json {
        drafts::draft_schema(&self.survey, name)
    }

    /// A document for [`validate`], to be used with the same `options`. It reads the rows again.
    pub fn draft_validation(&self, name: &str, options: Option<&Document>) -> Result<Json> {
        let home = Home::temporary()?;
        let dataset = opened(&as_validated(self.input.clone(), options)?, &self.environment)?;
        let options = options.map(Document::read).transpose()?.unwrap_or_default();
        let read = || cleaning::rows(&dataset, &home, &Journal::quiet());
        drafts::draft_validation(&self.survey, name, &options, &home, read)
    }
}
