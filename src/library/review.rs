//! A result as a workspace of its own, so that the workbench can serve it and keep people's decisions.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::call::{Environment, Input};
use super::matched::Matched;
use super::matching::{MODEL, MatchOptions};
use super::workspace::{RecipeOptions, Workspace};
use crate::config::json_as_yaml;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::run;
use crate::step::link::answers::questions::rulings_sheet;
use crate::step::link::models;
use crate::table::Batch;

const RECIPE: &str = "result";
const DECLARATIONS: &str = "conf/result.yml";
const FIRST_LINE: &str = "# Written by matchbook for a review. Reviewing another result here replaces it.\n";
/// The folder has no entities to keep, and no index to ask.
const OPTIONS_LEFT_OUT: [&str; 3] = ["entities", "incremental", "candidates"];

/// A workspace that holds a copy of a match's tables, and its recipe. Serve it to review the doubtful pairs.
pub struct ReviewFolder {
    /// Its dataset [`PAIRS`](Self::PAIRS) is the one to review.
    pub workspace: Workspace,
}

impl ReviewFolder {
    /// The name of the dataset that has the pairs.
    pub const PAIRS: &str = "pairs";

    /// Writes the folder and runs the match there. A folder that was written before keeps its decisions.
    pub fn write(matched: &Matched, folder: &Path, journal: &Journal) -> Result<ReviewFolder> {
        if !is_one(folder) && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let error = Error::new(format!("{} holds other files than a review's", folder.display()));
            return Err(error.hint("name a new folder"));
        }
        std::fs::create_dir_all(folder).context(folder.display())?;
        let workspace = Workspace::open(folder)?;
        let request = &matched.request;
        let mut arguments = request.arguments.clone();
        arguments.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !OPTIONS_LEFT_OUT.contains(&&**key)));
        arguments["review"] = json!(Self::PAIRS);
        let mut tables = vec![("input", &request.input)];
        tables.extend(request.others.iter().map(|(name, table)| (name.as_str(), table)));
        let MatchOptions { labels, questions, audit, .. } = &request.shared;
        for (name, answers) in [("labels", labels), ("questions", questions), ("audit", audit)] {
            if let Some(answers) = answers {
                tables.push((name, answers));
                arguments[name] = json!(name);
            }
        }
        if request.shared.model.is_some() {
            arguments["model"] = json!(MODEL);
        }

        if !is_one(folder) {
            AsideFile::replace(&folder.join(DECLARATIONS), FIRST_LINE)?;
        }
        let _not_served = workspace.inner.claim()?;
        // The tables are likely to be about people, and the folder to be in a repository.
        AsideFile::replace(&folder.join(".gitignore"), "*\n")?;
        for (name, table) in &tables {
            let environment = Environment { journal: journal.aside(), ..matched.environment() };
            table.write_to(&Input::from(&*folder.join("upload").join(file_name(name))), &environment)?;
        }
        if let Some(model) = &request.shared.model {
            AsideFile::replace(&folder.join(models::CONNECTOR).join(models::file_name(MODEL)), model.to_json()?)?;
        }
        let declarations = declarations(tables.iter().map(|(name, _)| *name), json!({request.step: arguments}));
        AsideFile::replace(&folder.join(DECLARATIONS), format!("{FIRST_LINE}{}\n", json_as_yaml(&declarations)))?;
        workspace
            .run_with(RECIPE, &RecipeOptions { journal: journal.clone(), ..RecipeOptions::default() })?
            .passed()?;
        Ok(ReviewFolder { workspace })
    }

    /// Opens one that was written before.
    pub fn open(folder: &Path) -> Result<ReviewFolder> {
        if !is_one(folder) {
            return Err(Error::new(format!("{} is not the folder of a review", folder.display())));
        }
        Ok(ReviewFolder { workspace: Workspace::open(folder)? })
    }

    /// The answers that the match was given, and then the decisions made here, as
    /// [`MatchOptions::labels`].
    pub fn labels(&self, journal: &Journal) -> Result<Batch> {
        run::inspect(&self.workspace.inner.catalog()?, RECIPE, None, journal, |inspected| {
            Ok(rulings_sheet(&inspected.job.rules.rulings, inspected.names, &inspected.scored.model().plain_fields()))
        })
    }
}

fn is_one(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(DECLARATIONS)).is_ok_and(|text| text.starts_with(FIRST_LINE))
}

/// Parquet, because it keeps the cells' types.
fn file_name(dataset: &str) -> String {
    format!("{dataset}.parquet")
}

fn declarations<'a>(tables: impl Iterator<Item = &'a str>, step: Json) -> Json {
    let declared = |name| (name, json!({"connector": "upload", "table": file_name(name)}));
    let mut datasets: Json = tables.chain(["output", ReviewFolder::PAIRS]).map(declared).collect();
    datasets[ReviewFolder::PAIRS]["validation"] = json!(true);
    json!({"datasets": datasets, "recipes": {RECIPE: {"input": "input", "output": "output", "steps": [step]}}})
}
