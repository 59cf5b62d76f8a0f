//! The person in the kept versions of a match.

use std::collections::{HashMap, HashSet};

use super::CopyKind;
use super::records::Rows;
use super::sweep::Sweep;
use crate::error::Result;
use crate::step::link::kept::{Folder, Part, Version};
use crate::table::Batch;

/// Once each, though versions share them.
pub fn distinct_parts(versions: &[Version]) -> HashSet<&Part> {
    versions.iter().flat_map(Version::all_parts).collect()
}

impl Sweep<'_> {
    pub fn results(&mut self, folder: &Folder) -> Result<()> {
        let found = match self.in_each_version(folder) {
            Ok(found) => found,
            Err(error) => {
                self.note(CopyKind::Results, folder.path(), Err(error));
                return Ok(());
            }
        };
        for rows in found {
            self.note(CopyKind::Results, folder.path(), Ok(rows));
        }
        let person = &*self.person;
        let clear = |batch: &Batch| {
            let (cleared, found) = Rows::Records.clear(person, batch);
            (!found.is_empty()).then_some(cleared)
        };
        // Even with nothing found, since a kill may have left rows that no version names.
        if self.removes { folder.erase(&self.workspace.home, &clear) } else { Ok(()) }
    }

    /// The rows that hold the person.
    fn in_each_version(&self, folder: &Folder) -> Result<Vec<Vec<String>>> {
        let versions = folder.versions()?;
        let mut in_parts = HashMap::new();
        for part in distinct_parts(&versions) {
            in_parts.insert(part, Rows::Records.find(&self.person, folder.read_part(part)?)?);
        }
        let in_version = |version: &Version| version.all_parts().flat_map(|part| &in_parts[part]).cloned().collect();
        Ok(versions.iter().map(in_version).collect())
    }
}
