//! Drops the old versions of a match.

use std::fs;
use std::path::PathBuf;

use foldhash::HashSet;

use super::folder::Folder;
use super::version::Version;
use crate::error::{Context, Result};
use crate::state::Home;

pub struct Dropped {
    pub versions: usize,
    /// Of the files that no other version shares.
    pub bytes: u64,
}

impl Folder {
    /// The versions made before `cutoff`. With `removes`, they are gone when this returns.
    ///
    /// The latest is the result, and what the next run's changes are told from. It stays while there can be a next
    /// run: if its recipe `is_declared`, or if it is a command's.
    pub fn expire(&self, home: &Home, cutoff: i64, is_declared: bool, removes: bool) -> Result<Dropped> {
        let versions = self.versions()?;
        let is_in_use = versions.first().is_some_and(|latest| is_declared || latest.is_of_command);
        let (spared, others) = versions.split_at(usize::from(is_in_use));
        let (old, recent): (Vec<&Version>, Vec<&Version>) = others.iter().partition(|version| version.at < cutoff);

        let shared: HashSet<&str> = spared.iter().chain(recent).flat_map(Version::files).collect();
        let own: HashSet<&str> = old.iter().flat_map(|it| it.files()).filter(|name| !shared.contains(name)).collect();
        let heads: Vec<PathBuf> = old.iter().filter_map(|version| self.path_of(&version.run)).collect();
        let files = own.iter().map(|name| self.path_of_table(name)).chain(heads);
        let bytes = files.filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();

        // With no version, it may still have the rows of a first run that was killed.
        if removes && (!old.is_empty() || versions.is_empty()) {
            let _lock = self.lock(home)?;
            for path in old.iter().filter_map(|version| self.path_of(&version.run)) {
                fs::remove_file(&path).context(path.display())?;
            }
            self.tidy()?;
        }
        Ok(Dropped { versions: old.len(), bytes })
    }
}
