//! Where the files that users name may be.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::connector::files::check_name;
use crate::connector::folder::{self, Folder};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::workspace::Workspace;
use crate::workspace::jobs::worker::WORKERS_LOCK;

const MOST_NAME_BYTES: usize = 200;

pub(crate) fn exists(name: &str) -> Error {
    Error::of(ErrorKind::Conflict, format!("`{name}` already exists"))
}

/// A file or a folder, unless it is gone already.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) } {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.context(path.display()),
    }
}

/// The visible files under `folder`, by their names from there, in order.
pub(crate) fn files_under(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(visible).flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let name = entry.path().strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        Some((name, entry.into_path()))
    })
}

impl Workspace {
    /// `folder/name`, unless the name, or a link on the way, leads elsewhere or to a hidden file.
    pub(crate) fn inside(&self, folder: impl AsRef<Path>, name: &str) -> Result<PathBuf> {
        if name.len() > MOST_NAME_BYTES || name.contains(|letter: char| letter.is_control() || letter == '\\') {
            return Err(Error::new(format!(
                "a name has at most {MOST_NAME_BYTES} bytes, and no `\\` or control character"
            )));
        }
        check_name(name)?;
        Folder::new(&self.root, folder)?.path_of(name)
    }

    /// A file that processes lock to take turns.
    pub(crate) fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.home.folder("")?.join(format!("{name}.lock"));
        File::create(&path).context(path.display())
    }

    /// Makes this process the workspace's only server while the file is open, and clears what a killed one left.
    pub fn claim(&self) -> Result<File> {
        let claim = self.lock_file("server")?;
        let in_use = |_| Error::of(ErrorKind::Conflict, format!("{} is already being served", self.root.display()));
        claim.try_lock().map_err(in_use)?;
        // The runs of a killed server end a moment after it.
        self.lock_file(WORKERS_LOCK)?.lock()?;
        let _turn = self.take_turn()?;
        self.remove_working_copies()?;
        let tops = ["conf", "projects", "models", ".matchbook"].map(|name| self.root.join(name));
        // There may be too many runs to visit at each start.
        let runs = self.home.path().join("runs");
        let walk = |top: PathBuf| walkdir::WalkDir::new(top).into_iter().filter_entry(|entry| entry.path() != runs);
        let entries = tops.into_iter().chain(self.upload_folders()).flat_map(walk).flatten();
        entries.filter(|entry| entry.file_type().is_dir()).for_each(|entry| folder::sweep(entry.path()));
        Ok(claim)
    }
}
