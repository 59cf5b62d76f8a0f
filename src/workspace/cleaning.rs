//! Profiles and drafted cleaning rules.

use std::path::{Path, PathBuf};

use crate::config::Node;
use crate::connector::{Dataset, Read};
use crate::error::Result;
use crate::format::Spool;
use crate::journal::Journal;
pub use crate::quality::profile::TableProfile;
use crate::quality::profile::{Analyser, Survey};
use crate::state::Home;
use crate::table::Stream;

/// Describes every column from all the rows, and proposes rules that are safe before matching.
pub fn profile(dataset: &Dataset) -> Result<TableProfile> {
    Ok(survey(dataset, &Analyser::default(), &Home::temporary()?, &Journal::quiet())?.profile())
}

/// The pass from which a profile and the drafts of [`crate::quality::profile`] are made.
pub fn survey(dataset: &Dataset, analyser: &Analyser, home: &Home, journal: &Journal) -> Result<Survey> {
    Survey::of(rows(dataset, home, journal)?, analyser, home, journal)
}

/// The rows, with a closed schema.
pub fn rows(dataset: &Dataset, home: &Home, journal: &Journal) -> Result<Stream> {
    Spool::close(home, dataset.read(&Read { journal: journal.clone(), ..Read::default() })?)
}

/// The `original_reference` of each Lookup in a document of scrub rules.
pub fn references(document: &Node) -> impl Iterator<Item = &Node> {
    let rules = document.get("rules").unwrap_or(document).items().unwrap_or_default();
    rules.iter().filter_map(|rule| rule.get("params")?.get("original_reference"))
}

/// The file of a reference: beside the file of rules, or else in the current folder.
pub fn reference_near(rules: &Path, name: &str) -> Option<PathBuf> {
    [rules.with_file_name(name), PathBuf::from(name)].into_iter().find(|path| path.is_file())
}
