//! The earlier texts of each YAML file, under `.matchbook/replaced/`, and where a renamed file went.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::secrets;
use super::yaml::{Files, folder_of, name_of, path_of, without_mark};
use crate::config::project_of_file;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Result};
use crate::state::projects::Projects;
use crate::workspace::{Member, Workspace};

const VERSIONS_LISTED: usize = 30;
const MOST_RENAMES_FOLLOWED: usize = 20;
/// Texts with no ending were kept under a project's name, which may be another project's now. They are not listed.
const ENDING: &str = ".yml";
/// Holds the file's next name.
pub(crate) const RENAMED: &str = "renamed";

#[derive(Serialize, ToSchema)]
pub struct FileHistory {
    /// The latest texts that a change replaced, newest first.
    pub versions: Vec<ReplacedVersion>,
    /// The name that the file has now, if it is gone because it was renamed.
    pub renamed_to: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ReplacedVersion {
    /// When, in milliseconds since 1970.
    pub replaced: i64,
    pub yaml: String,
}

impl Workspace {
    /// Under the project's id, so that it follows a renamed project, and no later namesake gets it.
    fn history_folder(&self, path: &str) -> Result<PathBuf> {
        self.path_inside(path)?;
        let project = folder_of(Projects::read(&self.root)?.id(project_of_file(path)))?;
        Ok(self.home.path().join("replaced").join(project).join(name_of(path)))
    }

    /// Keeps each text of `before` that `after` no longer has.
    pub(crate) fn keep_replaced(&self, before: &Files, after: &Files) -> Result<()> {
        let name = format!("{}{ENDING}", Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ"));
        for (path, text) in before.iter().filter(|(path, text)| after.get(*path) != Some(text)) {
            self.home.folder("replaced")?;
            AsideFile::replace(&self.history_folder(path)?.join(&name), text)?;
        }
        Ok(())
    }

    /// After a file is renamed: its earlier texts follow it, and its old name leads to the new one.
    pub(crate) fn move_history(&self, from: &str, to: &str) -> Result<()> {
        let folder = self.history_folder(to)?;
        fs::create_dir_all(&folder).context(to)?;
        for (_, kept) in self.kept_texts(from)? {
            fs::rename(&kept, folder.join(kept.file_name().unwrap_or_default())).context(from)?;
        }
        AsideFile::replace(&self.history_folder(from)?.join(RENAMED), name_of(to))
    }

    /// Oldest first.
    fn kept_texts(&self, path: &str) -> Result<Vec<(Timestamp, PathBuf)>> {
        let dated = |entry: fs::DirEntry| {
            let moment: Timestamp = entry.file_name().to_str()?.strip_suffix(ENDING)?.parse().ok()?;
            Some((moment, entry.path()))
        };
        let entries = fs::read_dir(self.history_folder(path)?).into_iter().flatten().flatten();
        let mut kept: Vec<_> = entries.filter_map(dated).collect();
        kept.sort();
        Ok(kept)
    }

    fn present_path(&self, files: &Files, path: &str) -> Option<String> {
        let next = |path: &String| {
            let name = fs::read_to_string(self.history_folder(path).ok()?.join(RENAMED)).ok()?;
            path_of(project_of_file(path), &name).ok()
        };
        let paths = std::iter::successors(Some(path.to_owned()), next);
        paths.take(MOST_RENAMES_FOLLOWED).find(|path| files.contains_key(path))
    }
}

impl Member {
    pub fn file_history(&self, path: &str) -> Result<FileHistory> {
        let files = self.workspace.read_yaml()?;
        self.editable(&files, path)?;
        let mut versions = Vec::new();
        for (moment, kept) in self.workspace.kept_texts(path)?.into_iter().rev().take(VERSIONS_LISTED) {
            let earlier = Files::from([(path.to_owned(), fs::read_to_string(kept).context(path)?)]);
            // It may have had sections that only an administrator sees.
            if let Ok(Some(text)) = self.editable(&earlier, path) {
                let yaml = secrets::conceal(without_mark(text));
                versions.push(ReplacedVersion { replaced: moment.as_millisecond(), yaml });
            }
        }
        let present = self.workspace.present_path(&files, path).filter(|present| present != path);
        Ok(FileHistory { versions, renamed_to: present.map(|path| name_of(&path).to_owned()) })
    }
}
