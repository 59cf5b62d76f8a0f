//! What a recipe takes from outside itself, and whether that has changed.

use std::collections::BTreeSet;

use super::plan::{Uses, uses};
use crate::config::Definition;
use crate::connector::{Catalog, Dataset, decided};
use crate::error::{Error, Result};

impl Uses {
    /// Its `reads`, and the documents of rules, which a step reads while it is planned and so does not list.
    pub(super) fn all_reads(&self, catalog: &Catalog) -> Vec<Dataset> {
        let mentioned = self.mentions.iter().filter(|mention| mention.section == "datasets");
        let mut documents: Vec<Dataset> = mentioned
            .filter_map(|mention| catalog.within(&mention.project).dataset(&mention.name.as_str().into()).ok())
            .collect();
        documents.retain(|document| self.writes.iter().all(|written| written.key != document.key));
        distinct(self.reads.iter().cloned().chain(documents))
    }
}

fn distinct(datasets: impl IntoIterator<Item = Dataset>) -> Vec<Dataset> {
    let mut locations = BTreeSet::new();
    datasets.into_iter().filter(|dataset| locations.insert(dataset.location())).collect()
}

/// What the recipe, and those that it runs before and after, read and none of them writes.
fn inputs(catalog: &Catalog, recipe: Definition) -> Vec<Dataset> {
    let mut waiting = vec![recipe];
    let mut seen = BTreeSet::from([(recipe.project, recipe.name)]);
    let mut reads = Vec::new();
    let mut written = BTreeSet::new();
    while let Some(recipe) = waiting.pop() {
        let used = uses(catalog, recipe);
        reads.extend(used.all_reads(catalog));
        written.extend(used.writes.iter().map(|dataset| dataset.location()));
        let named = used.mentions.iter().filter(|mention| mention.section == "recipes");
        let others = named.filter_map(|mention| catalog.config.definition("recipes", &mention.project, &mention.name));
        waiting.extend(others.filter(|other| seen.insert((other.project, other.name))));
    }
    distinct(reads.into_iter().filter(|dataset| !written.contains(&dataset.location())))
}

/// Changes with the stored rows, but not with the declaration or the decisions. `None` if the table cannot tell.
pub(super) fn stored_version(dataset: &Dataset) -> Result<Option<String>> {
    let table = decided::stored(dataset);
    let files = table.files()?;
    if files.is_empty() {
        return Ok(table.version()?.map(|version| if table.place().is_some() { String::new() } else { version }));
    }
    Ok(Some(files.iter().map(|file| format!("{} {} {}\n", file.name, file.stat.bytes, file.stat.version)).collect()))
}

/// One version for all the recipe's inputs that have one.
pub fn watched_version(catalog: &Catalog, recipe: Definition) -> Result<String> {
    let versions =
        Error::all(inputs(catalog, recipe).iter().filter_map(|dataset| stored_version(dataset).transpose()))?;
    if versions.is_empty() {
        return Err(Error::new("`on_change` needs a file or an embedded index among what the recipe reads")
            .hint("a database or a cluster does not say when it changes: use `cron`"));
    }
    Ok(blake3::hash(versions.join("\0").as_bytes()).to_hex().to_string())
}
