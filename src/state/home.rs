//! The folder that holds it all.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format::check_format;
use super::portable;
use crate::error::{Context, Result};

const FORMAT_VERSION: u32 = 2;

/// The `.matchbook/` folder. It is created on first use, so a command that only reads leaves nothing.
#[derive(Clone)]
pub struct Home {
    path: PathBuf,
    temporary: Option<Arc<tempfile::TempDir>>,
    matches: MatchesKept,
}

#[derive(Clone)]
enum MatchesKept {
    ByRecipe,
    Nowhere,
    /// In that folder, under that name.
    In(Arc<(Home, String)>),
}

impl Home {
    /// Refuses a folder that a newer matchbook wrote, without touching it.
    pub fn of(workspace: &Path) -> Result<Home> {
        let path = workspace.join(".matchbook");
        let home = Home { path, temporary: None, matches: MatchesKept::ByRecipe };
        check_format(home.path.display(), home.format(), FORMAT_VERSION).map(|()| home)
    }

    pub(super) fn format(&self) -> u32 {
        let stored = std::fs::read_to_string(self.path.join("format")).ok();
        stored.and_then(|text| text.trim().parse().ok()).unwrap_or(FORMAT_VERSION)
    }

    pub(super) fn mark_upgraded(&self) -> Result<()> {
        self.replace("format", format!("{FORMAT_VERSION}\n").as_bytes())
    }

    /// Replaces one of its small files in one step.
    pub(super) fn replace(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut aside = tempfile::NamedTempFile::new_in(self.folder("")?).context(name)?;
        aside.write_all(content).and_then(|()| aside.as_file().sync_all()).context(name)?;
        portable::replace(aside, &self.path.join(name)).context(name)
    }

    /// The folder that it is in.
    pub fn workspace(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// For the commands that need no workspace. It vanishes with its last clone.
    pub fn temporary() -> Result<Home> {
        let folder = tempfile::Builder::new().prefix("matchbook-").tempdir().context("a temporary folder")?;
        let path = folder.path().join(".matchbook");
        Ok(Home { path, temporary: Some(Arc::new(folder)), matches: MatchesKept::Nowhere })
    }

    /// The same, but the match that is run here is kept in `home`, under `name`.
    pub fn keeping_match_in(self, home: Home, name: String) -> Home {
        Home { matches: MatchesKept::In(Arc::new((home, name))), ..self }
    }

    /// The same, for a job that is none of the workspace's recipes.
    pub fn keeping_no_match(self) -> Home {
        Home { matches: MatchesKept::Nowhere, ..self }
    }

    /// Where the match of the recipe `key` is kept, and under which name.
    pub fn of_match<'a>(&'a self, key: &'a str) -> Option<(&'a Home, &'a str)> {
        match &self.matches {
            MatchesKept::ByRecipe => Some((self, key)),
            MatchesKept::Nowhere => None,
            MatchesKept::In(place) => Some((&place.0, &place.1)),
        }
    }

    pub fn is_temporary(&self) -> bool {
        self.temporary.is_some()
    }

    /// Where the folder is, or would be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A folder inside it, created if need be. `""` is the folder itself.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join(name);
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).context(folder.display())?;
        for (file, content) in [(".gitignore", "*\n".to_owned()), ("format", format!("{FORMAT_VERSION}\n"))] {
            let file = self.path.join(file);
            if !file.metadata().is_ok_and(|found| found.len() > 0) {
                std::fs::write(&file, content).context(file.display())?;
            }
        }
        Ok(folder)
    }

    /// A file with no name, which the system reclaims even if the process is killed.
    pub fn scratch_file(&self) -> Result<std::fs::File> {
        let folder = self.folder("")?;
        tempfile::tempfile_in(&folder).context(folder.display())
    }
}
