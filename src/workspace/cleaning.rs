//! Profiles and drafted cleaning rules.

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
