//! Files in a folder of this machine.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use serde::Deserialize;
use tempfile::NamedTempFile;

use super::files::{Blob, NewFile, Stat, Store};
use super::{Declared, Staged, Table, file_table};
use crate::config::Spanned;
use crate::error::{Context, Error, Result};
use crate::state::portable;

const ASIDE: &str = ".matchbook-aside-";
/// A large file goes to the disk as it is written, so that little is left to wait for at the end.
const FLUSH_EVERY: usize = 8 << 20;

#[derive(Deserialize)]
struct FolderOptions {
    directory: Option<Spanned<String>>,
    /// matchID's name for it, which wins over the `directory` of a built-in connector that it is merged with.
    database: Option<Spanned<String>>,
}

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    file_table::open(Arc::new(Folder::declared(declared)?), declared)
}

pub struct Folder {
    path: PathBuf,
    workspace: PathBuf,
}

impl Folder {
    pub fn declared(declared: &Declared) -> Result<Folder> {
        let FolderOptions { directory, database } = declared.connector_options()?;
        let directory = database.or(directory).ok_or_else(|| Error::new("`directory` is missing"))?;
        directory.check(|directory| Folder::new(declared.root, directory))
    }

    /// `directory` is relative to the workspace, or absolute.
    pub fn new(workspace: &Path, directory: impl AsRef<Path>) -> Result<Folder> {
        let (path, workspace) = (resolved(&workspace.join(directory)), resolved(workspace));
        if path.strip_prefix(&workspace).is_ok_and(is_hidden) || path.iter().any(|part| part == ".matchbook") {
            return Err(Error::new("a connector cannot reach a hidden folder of the workspace"));
        }
        Ok(Folder { path, workspace })
    }

    /// Where a name really leads, which must be inside the folder whatever links are on the way.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        portable::check_file_name(name)?;
        let (written, path) = (self.path.join(name), resolved(&self.path.join(name)));
        match path.strip_prefix(&self.path) {
            Ok(inside) if path == written || !is_hidden(inside) => Ok(path),
            _ => Err(Error::new(format!("{} is a link that leads out of its folder", self.location(name)))
                .hint("declare a connector for the folder that it leads to")),
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
}

/// The canonical form of a path whose end may not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::Normal(name))) => resolved(parent).join(name),
        (Some(parent), Some(Component::ParentDir)) => resolved(parent).parent().map(PathBuf::from).unwrap_or_default(),
        _ => std::path::absolute(Path::new(".").join(path)).unwrap_or_default(),
    })
}

impl Store for Folder {
    fn location(&self, name: &str) -> String {
        let path = self.path.join(name);
        path.strip_prefix(&self.workspace).unwrap_or(&path).display().to_string()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let entries = match fs::read_dir(self.path_of(folder)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).context(self.location(folder))?,
        };
        let names = entries
            .iter()
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.map(|name| if folder.is_empty() { name } else { format!("{folder}/{name}") }).collect())
    }

    fn walk(&self, folder: &str) -> Result<Vec<String>> {
        let top = self.path_of(folder)?;
        let mut names = Vec::new();
        for entry in top.is_dir().then(|| walkdir::WalkDir::new(&top).follow_links(true)).into_iter().flatten() {
            let entry = entry.context(self.location(folder))?;
            let inside = entry.path().strip_prefix(&top).ok().filter(|_| entry.file_type().is_file());
            names.extend(inside.map(|inside| format!("{folder}/{}", inside.to_string_lossy().replace('\\', "/"))));
        }
        Ok(names)
    }

    fn stat(&self, name: &str) -> Result<Option<Stat>> {
        match fs::metadata(self.path_of(name)?) {
            Ok(file) if file.is_file() => {
                Ok(Some(Stat { bytes: file.len(), version: format!("{:?}", file.modified().ok()) }))
            }
            Ok(_) => Err(Error::new(format!("{} is not a file", self.location(name)))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).context(self.location(name)),
        }
    }

    fn open(&self, name: &str) -> Result<Box<dyn Blob>> {
        Ok(Box::new(File::open(self.path_of(name)?).context(self.location(name))?))
    }

    fn create(&self, name: &str) -> Result<Box<dyn NewFile>> {
        Ok(Box::new(AsideFile::create(&self.path_of(name)?)?))
    }

    fn remove(&self, name: &str) -> Result<()> {
        fs::remove_file(self.path_of(name)?).context(self.location(name))
    }
}

/// A file written under a hidden name beside its target, which it replaces in one step.
pub struct AsideFile {
    file: NamedTempFile,
    target: PathBuf,
    unflushed: usize,
    flusher: Option<JoinHandle<io::Result<()>>>,
}

impl AsideFile {
    pub fn create(target: &Path) -> Result<AsideFile> {
        let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let create = || {
            if fs::metadata(target).is_ok_and(|found| !found.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
            }
            fs::create_dir_all(folder)?;
            sweep(folder);
            let mut builder = tempfile::Builder::new();
            // A new file gets the usual permissions, and one that is replaced keeps its own.
            #[cfg(unix)]
            builder.permissions(
                fs::metadata(target)
                    .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| old.permissions()),
            );
            let file = builder.prefix(ASIDE).tempfile_in(folder)?;
            file.as_file().lock().map(|()| file)
        };
        let file = create().context(format_args!("cannot write {}", target.display()))?;
        Ok(AsideFile { file, target: target.to_owned(), unflushed: 0, flusher: None })
    }

    /// Replaces a small file in one step.
    pub fn replace(target: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        let mut file = Box::new(AsideFile::create(target)?);
        file.write_all(content.as_ref()).context(format_args!("cannot write {}", target.display()))?;
        file.finish()?.commit()
    }

    fn await_flusher(&mut self) -> io::Result<()> {
        self.flusher.take().map_or(Ok(()), |flusher| flusher.join().unwrap_or(Ok(())))
    }
}

/// Removes what a killed process left. A living writer holds its file's lock from before its first byte.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let started = |file: &fs::Metadata| {
            file.len() > 0 || file.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() > 5))
        };
        let abandoned = |file: File| file.metadata().is_ok_and(|file| started(&file)) && file.try_lock().is_ok();
        if entry.file_name().as_encoded_bytes().starts_with(ASIDE.as_bytes())
            && File::open(entry.path()).is_ok_and(abandoned)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Write for AsideFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unflushed > FLUSH_EVERY && self.flusher.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_flusher()?;
            let file = self.file.as_file().try_clone()?;
            (self.flusher, self.unflushed) = (Some(std::thread::spawn(move || file.sync_data())), 0);
        }
        self.file.as_file().write(bytes).inspect(|count| self.unflushed += count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for AsideFile {
    fn finish(mut self: Box<Self>) -> Result<Box<dyn Staged>> {
        let synced = self.await_flusher().and_then(|()| self.file.as_file().sync_all());
        synced.context(format_args!("cannot write {}", self.target.display()))?;
        Ok(self)
    }
}

impl Staged for AsideFile {
    fn commit(self: Box<Self>) -> Result<()> {
        let folder = self.file.path().parent().map(File::open);
        portable::replace(self.file, &self.target).context(format_args!("cannot replace {}", self.target.display()))?;
        // Makes the rename itself durable, where a folder can be opened.
        folder.and_then(io::Result::ok).map_or(Ok(()), |folder| folder.sync_all()).context(self.target.display())
    }
}
