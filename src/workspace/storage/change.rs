//! Changes that touch several files, or files and the database, and must happen wholly or not at all.
//!
//! Their actions are written down first, and each can be done twice. Whoever next reads the YAML waits for a change
//! that is under way, and completes one that a kill cut short.

use std::fs::{self, File};
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::backup::Restoration;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Result};
use crate::step::link::kept::Folder;
use crate::workspace::Workspace;

const UNFINISHED: &str = "unfinished.json";

/// Paths are in the workspace, but for those of uploads, whose folder may be elsewhere.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Write { path: String, text: String },
    Remove { path: String },
    MoveFolder { from: String, to: Option<String> },
    MoveUpload { from: PathBuf, to: PathBuf },
    MoveRoles { from: String, to: Option<String> },
    MoveDecisions { from: String, to: String },
    MoveMatch { from: String, to: String },
    Restore(Restoration),
}

/// The right to change the workspace, which one thread of one process has at a time.
pub(crate) struct Turn<'a> {
    workspace: &'a Workspace,
    _lock: File,
}

impl Workspace {
    fn unfinished(&self) -> PathBuf {
        self.home.path().join(UNFINISHED)
    }

    pub(crate) fn take_turn(&self) -> Result<Turn<'_>> {
        let lock = self.lock_file("editing")?;
        lock.lock()?;
        let turn = Turn { workspace: self, _lock: lock };
        if self.unfinished().exists() {
            let actions: Vec<Action> = serde_json::from_slice(&fs::read(self.unfinished())?).context(UNFINISHED)?;
            turn.finish(&actions)?;
        }
        Ok(turn)
    }

    /// Returns once no change is half done.
    pub(crate) fn settle(&self) -> Result<()> {
        if self.unfinished().exists() { self.take_turn().map(drop) } else { Ok(()) }
    }

    fn act(&self, action: &Action) -> Result<()> {
        let unless_done = |result: std::io::Result<()>, path: &str| match result {
            Err(error) if error.kind() == NotFound => Ok(()),
            result => result.context(path),
        };
        match action {
            Action::Write { path, text } => AsideFile::replace(&self.path_inside(path)?, text),
            Action::Remove { path } => unless_done(fs::remove_file(self.path_inside(path)?), path),
            Action::MoveFolder { from, to: Some(to) } => {
                unless_done(fs::rename(self.path_inside(from)?, self.path_inside(to)?), from)
            }
            Action::MoveFolder { from, to: None } => unless_done(fs::remove_dir_all(self.path_inside(from)?), from),
            Action::MoveUpload { from, to } => {
                unless_done(fs::rename(self.root.join(from), self.root.join(to)), &from.to_string_lossy())
            }
            Action::MoveRoles { from, to } => self.state()?.move_roles(from, to.as_deref()),
            Action::MoveDecisions { from, to } => self.reviews.rename(self.state()?, from, to),
            Action::MoveMatch { from, to } => Folder::move_all(&self.home, from, to),
            Action::Restore(restoration) => self.go_back(restoration),
        }
    }

    /// Fails if the action's folder cannot be written, while the change can still be refused.
    fn rehearse(&self, action: &Action) -> Result<()> {
        match action {
            Action::Write { path, .. } | Action::Remove { path } => {
                // An earlier action may be about to make its folder.
                let path = self.path_inside(path)?;
                let nearest = path.ancestors().find(|at| at.parent().is_some_and(std::path::Path::is_dir));
                AsideFile::create(nearest.unwrap_or(&path)).map(drop)
            }
            Action::MoveFolder { from, .. } => {
                AsideFile::create(&self.path_inside(from)?.with_file_name("any")).map(drop)
            }
            Action::MoveUpload { to, .. } => AsideFile::create(&self.root.join(to)).map(drop),
            Action::MoveRoles { .. } | Action::MoveDecisions { .. } | Action::MoveMatch { .. } | Action::Restore(_) => {
                Ok(())
            }
        }
    }
}

impl Turn<'_> {
    pub(crate) fn change(self, actions: &[Action]) -> Result<()> {
        let workspace = self.workspace;
        if let [] | [Action::Write { .. } | Action::Remove { .. }] = actions {
            return actions.iter().try_for_each(|action| workspace.act(action));
        }
        actions.iter().try_for_each(|action| workspace.rehearse(action))?;
        AsideFile::replace(&workspace.unfinished(), serde_json::to_vec(actions).context(UNFINISHED)?)?;
        self.finish(actions)
    }

    fn finish(&self, actions: &[Action]) -> Result<()> {
        let workspace = self.workspace;
        actions.iter().try_for_each(|action| workspace.act(action)).map_err(|error| {
            error.context("a change is half done").hint("put this right, and the next command or request completes it")
        })?;
        // Flushed, or after a power cut the change could be done again over later ones.
        fs::remove_file(workspace.unfinished()).context(UNFINISHED)?;
        File::open(workspace.home.path()).map_or(Ok(()), |folder| folder.sync_all()).context(UNFINISHED)
    }
}
