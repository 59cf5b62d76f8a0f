//! Trying a recipe without running it: its mistakes, its columns, and a sample of its rows.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::config::{Definition, Entry, Recipe, project_of_file};
use crate::connector::{Catalog, Dataset, Read, Staged, Table, Write};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::journal::{Journal, JournalEntry};
use crate::run::{self, Sample, SampleOptions};
use crate::state::accounts::Role;
use crate::table::{Batch, Schema, Stream};
use crate::workspace::Member;
use crate::workspace::access::Found;
use crate::workspace::paging::rows::TextRows;
use crate::workspace::uploads::LooseFile;

/// Of a sample, whose rows are all in memory.
pub const MOST_SAMPLE_ROWS: usize = 100_000;
/// The options of a recipe's input that also hold for a file sent in its place.
const READING_OPTIONS: [&str; 8] = ["type", "sep", "encoding", "header", "names", "skiprows", "widths", "width"];

#[derive(Serialize, ToSchema)]
pub struct RecipeOutline {
    pub name: String,
    pub line: usize,
    /// Those of its input.
    pub columns: Vec<String>,
    pub steps: Vec<StepOutline>,
}

#[derive(Serialize, ToSchema)]
pub struct StepOutline {
    pub name: String,
    pub line: usize,
    /// After this step. Empty while the recipe has a mistake.
    pub columns: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SampleRequest {
    pub yaml: String,
    pub recipe: String,
    /// How many steps to apply: all by default, and 0 for the input.
    pub steps: Option<usize>,
    /// How many rows to read.
    pub rows: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct StepSample {
    #[serde(flatten)]
    pub rows: TextRows,
    /// The row and the column of each cell that the last step changed or added.
    pub changed: Vec<[usize; 2]>,
    pub notes: Vec<JournalEntry>,
}

impl Member {
    /// What would be wrong if `yaml` were saved at `path`, and its recipes.
    pub fn check_draft(&self, path: &str, yaml: &str) -> Result<(Vec<Diagnostic>, Vec<RecipeOutline>)> {
        self.require(project_of_file(path), Role::Editor)?;
        let catalog = match self.draft(path, yaml) {
            Ok(catalog) => catalog,
            Err(refusal) => return Ok((refusal.diagnostics, Vec::new())),
        };
        let recipes = catalog.config.definitions("recipes").filter(|recipe| recipe.file() == path);
        let outlines = recipes.map(|recipe| outline(&catalog, recipe)).collect();
        Ok((run::check_where(&catalog, |file| file == path), outlines))
    }

    pub fn sample_draft(&self, path: &str, request: &SampleRequest, journal: &Journal) -> Result<StepSample> {
        let options = SampleOptions {
            rows: request.rows,
            steps: request.steps,
            journal: journal.clone(),
            ..SampleOptions::default()
        };
        let Sample { rows, before, report, .. } =
            self.sample(&self.draft(path, &request.yaml)?, &request.recipe, options)?;
        let changed = if request.steps == Some(0) { Vec::new() } else { changed_cells(&before, &rows) };
        Ok(StepSample { rows: (&rows).into(), changed, notes: report.messages })
    }

    /// A saved recipe on the first rows of its input, or on all those of `file`. Writes nothing.
    pub fn try_recipe(&self, recipe: &str, file: Option<LooseFile>, journal: &Journal) -> Result<Batch> {
        let Found { catalog, name: recipe, .. } = self.find("recipe", recipe, Role::Editor)?;
        let mut options = SampleOptions { journal: journal.clone(), ..SampleOptions::default() };
        if let Some(file) = file {
            let declared = catalog.config.get("recipes", &recipe).and_then(|entry| input_of(&catalog, entry));
            let reading = declared.map(|input| input.entry.value.filtered(|key| READING_OPTIONS.contains(&key)).read());
            let rows = file.read_with(reading.transpose()?.unwrap_or_default(), &self.workspace, journal)?;
            let rows = rows.limit(MOST_SAMPLE_ROWS + 1).collect()?;
            options.rows = Some(rows.len());
            options.input = Some(Dataset {
                name: String::new(),
                project: catalog.project().to_owned(),
                key: String::new(),
                connector: String::new(),
                validation: None,
                table: Arc::new(Sent(rows)),
                warnings: Vec::new(),
            });
        }
        let Sample { rows, report, .. } = self.sample(&catalog, &recipe, options)?;
        report.error.into_iter().for_each(|rejection| journal.warn(rejection));
        Ok(rows)
    }

    fn sample(&self, catalog: &Catalog, recipe: &str, mut options: SampleOptions) -> Result<Sample> {
        self.require(catalog.config.find("recipe", &recipe.into())?.project, Role::Editor)?;
        let declared = catalog.config.get("recipes", recipe).map(|entry| entry.value.read_key("test_chunk_size"));
        options.rows = options.rows.or(declared.transpose()?.flatten());
        if options.rows.is_some_and(|rows| rows > MOST_SAMPLE_ROWS) {
            let refusal = Error::of(ErrorKind::TooLarge, format!("this takes at most {MOST_SAMPLE_ROWS} rows"));
            return Err(refusal.hint("run the recipe instead"));
        }
        run::sample(catalog, recipe, &options).map_err(as_mistake)
    }
}

/// The request named its recipe rightly, so whatever planning does not find is a mistake in the recipe.
pub(crate) fn as_mistake(error: Error) -> Error {
    if error.kind == ErrorKind::Forbidden { error } else { Error { kind: ErrorKind::Invalid, ..error } }
}

/// The declaration of a recipe's input, even if the rest of the recipe has mistakes.
fn input_of<'a>(catalog: &'a Catalog, recipe: &Entry) -> Option<Definition<'a>> {
    let input = recipe.value.get("input")?;
    catalog.config.find("dataset", &input.get("dataset").unwrap_or(input).read().ok()?).ok()
}

fn outline(catalog: &Catalog, Definition { name, entry, .. }: Definition) -> RecipeOutline {
    let input_alone = || {
        let input = input_of(catalog, entry)?;
        let input = catalog.dataset(&format!("{}/{}", input.project, input.name).as_str().into()).ok()?;
        input.schema(&Read { journal: Journal::quiet(), ..Read::default() }).ok()?
    };
    let schemas = run::plan(catalog, name).map_or_else(|_| input_alone().into_iter().collect(), |plan| plan.columns);
    let columns = |at: usize| schemas.get(at).into_iter().flat_map(Schema::names).map(ToString::to_string).collect();
    let calls = Recipe::read(&entry.value, &mut Vec::new()).into_iter().flat_map(|recipe| {
        recipe.steps.0.into_iter().chain(recipe.phases.0.into_iter().flat_map(|(_, steps)| steps.0))
    });
    let steps = calls.zip(1..).map(|(call, at)| StepOutline {
        line: call.name.span.line(),
        name: call.name.value,
        columns: columns(at),
    });
    RecipeOutline { name: name.to_owned(), line: entry.key_span.line(), columns: columns(0), steps: steps.collect() }
}

/// A row is compared with the one that it comes from.
fn changed_cells(before: &Batch, after: &Batch) -> Vec<[usize; 2]> {
    let sources: HashMap<_, _> = before.origins().iter().zip(0..).collect();
    let is_aligned = before.origins() == after.origins();
    let mut changed = Vec::new();
    for (row, origin) in after.origins().iter().enumerate() {
        let source = if is_aligned { Some(row) } else { sources.get(origin).copied() };
        for (at, (name, cells)) in after.columns().enumerate() {
            if before.get(name).zip(source).is_none_or(|(old, source)| old.text(source) != cells.text(row)) {
                changed.push([row, at]);
            }
        }
    }
    changed
}

/// The rows of a file that stands in for a recipe's input.
struct Sent(Batch);

impl Table for Sent {
    fn location(&self) -> String {
        "the file that was sent".to_owned()
    }

    fn schema(&self, _: &Read) -> Result<Option<Schema>> {
        Ok(Some(self.0.schema()))
    }

    fn read(&self, _: &Read) -> Result<Stream> {
        Ok(Stream::from_table(self.0.clone()))
    }

    fn write(&self, _: Stream, _: &Write) -> Result<Box<dyn Staged>> {
        Err(Error::new("a file that was sent is only read"))
    }

    fn delete(&self) -> Result<()> {
        Ok(())
    }
}
