//! Files that users send.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use serde::Serialize;

use super::editing::renaming::rename_table_in;
use super::storage::change::Action;
use super::storage::disk;
use super::{Member, Workspace};
use crate::config::{Definition, SHARED_PROJECT, project_of_file};
use crate::connector::Catalog;
use crate::connector::files::{NewFile, check_name};
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result, Span};
use crate::format::{self, Spool};
use crate::journal::Journal;
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::state::ownership::Ownership;
use crate::table::Stream;

pub(super) const CONNECTOR: &str = "upload";
/// Unless `global.upload.max_bytes` says otherwise.
const MOST_BYTES: u64 = 100 << 30;

#[derive(Serialize, utoipa::ToSchema)]
pub struct Upload {
    /// What a dataset on the connector `upload` has as its `table`.
    pub name: String,
    pub project: String,
    pub bytes: u64,
    pub modified: i64,
}

impl Upload {
    fn at(name: String, project: String, path: &Path) -> Result<Upload> {
        let found = path.metadata().context(&name)?;
        let modified = found.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        Ok(Upload { name, project, bytes: found.len(), modified })
    }
}

/// An upload on its way in. Nobody sees it until it is finished, and dropping it leaves nothing.
pub struct Incoming {
    file: Box<AsideFile>,
    name: String,
    project: String,
    path: PathBuf,
    overwrite: bool,
}

impl io::Write for Incoming {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn refuse_overwrite(name: &str, path: &Path, overwrite: bool) -> Result<()> {
    match path.exists() && !overwrite {
        true => Err(disk::exists(name).hint("rename your file, or send it again with `overwrite=true`")),
        false => Ok(()),
    }
}

/// A file that no connector holds, such as one sent for a single request.
pub struct LooseFile {
    /// Its ending says its format.
    pub name: String,
    pub file: File,
}

impl LooseFile {
    pub fn read(self, workspace: &Workspace, journal: &Journal) -> Result<Stream> {
        self.read_with(format::Options::default(), workspace, journal)
    }

    pub(super) fn read_with(
        mut self,
        options: format::Options,
        workspace: &Workspace,
        journal: &Journal,
    ) -> Result<Stream> {
        self.file.rewind()?;
        let (sources, home) = ([self.name].into(), workspace.home.clone());
        let source = format::Source { sources, index: 0, options: Arc::new(options), journal: journal.clone(), home };
        Spool::close(&workspace.home, format::read(Box::new(self.file), &source)?.0)
    }
}

impl Workspace {
    pub fn most_upload_bytes(&self) -> Result<u64> {
        Ok(self.catalog()?.config.global(&["upload", "max_bytes"])?.unwrap_or(MOST_BYTES))
    }

    /// There is one, unless a project has its own connector `upload`.
    pub(super) fn upload_folders(&self) -> BTreeSet<PathBuf> {
        let Ok(catalog) = self.catalog() else { return BTreeSet::new() };
        catalog.ownership.projects.names().filter_map(|project| upload_folder(&catalog, project).ok()).collect()
    }
}

fn upload_folder(catalog: &Catalog, project: &str) -> Result<PathBuf> {
    let config = catalog.config.within(project);
    let connector = &config.declared("connector", &CONNECTOR.into())?.value;
    let directory = connector.read_key::<String>("database")?.or(connector.read_key("directory")?);
    match (connector.read_key::<String>("type")?.as_deref(), directory) {
        (Some("filesystem"), Some(directory)) => Ok(catalog.root.join(directory)),
        _ => Err(Error::new("uploads need the connector `upload` to be a folder")),
    }
}

/// The name on the connector of a file that is sent to a project.
fn stored_name(ownership: &Ownership, project: &str, file: &str) -> String {
    let name = ownership.folder(project) + file;
    // A project of format 1 may hold a name outside its folder, and `conf` must not replace its file.
    match ownership.holders.of(CONNECTOR, &name).is_some() && !ownership.owners(CONNECTOR, &name).contains(&project) {
        true => format!("{}/{file}", ownership.projects.id(project)),
        false => name,
    }
}

/// Where a dataset has that upload as its `table`.
fn tables_naming(catalog: &Catalog, name: &str) -> Vec<Span> {
    let table = |dataset: Definition| {
        let settings = &dataset.entry.value;
        let has = |key: &str, value: &str| settings.read_key(key) == Ok(Some(value.to_owned()));
        let table = settings.get("table").filter(|_| has("connector", CONNECTOR) && has("table", name))?;
        Some(table.span.clone())
    };
    catalog.config.definitions("datasets").filter_map(table).collect()
}

impl Member {
    pub fn uploads(&self) -> Result<Vec<Upload>> {
        let catalog = self.workspace.catalog()?;
        let mut uploads = Vec::new();
        for folder in self.workspace.upload_folders() {
            for (name, path) in disk::files_under(&folder) {
                let Ok(project) = self.owner_of_file(&catalog, CONNECTOR, &name, Role::Editor) else { continue };
                if upload_folder(&catalog, &project).is_ok_and(|own| own == folder) {
                    // One may be deleted while we look.
                    uploads.extend(Upload::at(name, project, &path).ok());
                }
            }
        }
        Ok(uploads)
    }

    /// The project that an upload is for: the one that is named, or the only one that the account edits, or `conf`.
    fn upload_project(&self, named: Option<&str>) -> Result<String> {
        let catalog = self.workspace.catalog()?;
        let projects = &catalog.ownership.projects;
        let edited: Vec<&str> = projects.names().filter(|project| self.has(project, Role::Editor)).collect();
        let project = match (named, &edited[..]) {
            (Some(project), _) => project,
            (None, [only]) => only,
            (None, _) if self.has(EVERY_PROJECT, Role::Editor) => SHARED_PROJECT,
            (None, _) => EVERY_PROJECT,
        };
        self.require(project, Role::Editor).map_err(|error| error.hint("say which `project` the file is for"))?;
        match projects.contains(project) {
            true => Ok(project.to_owned()),
            false => Err(Error::unknown("project", project, edited)),
        }
    }

    pub fn start_upload(&self, named: Option<&str>, file: &str, overwrite: bool) -> Result<Incoming> {
        let project = self.upload_project(named)?;
        let ownership = self.workspace.catalog()?.ownership;
        // In format 1 such an account uploaded outside the folders, and the project's dataset still reads the file there.
        let replaces_held = self.has(EVERY_PROJECT, Role::Editor)
            && ownership.holders.of(CONNECTOR, file).is_some()
            && named.is_none_or(|named| ownership.owners(CONNECTOR, file) == [named]);
        let name = if replaces_held { file.to_owned() } else { stored_name(&ownership, &project, file) };
        let (project, path) = self.locate_upload(&name)?;
        refuse_overwrite(&name, &path, overwrite)?;
        Ok(Incoming { file: Box::new(AsideFile::create(&path)?), name, project, path, overwrite })
    }

    /// When this returns, the file would survive a power cut.
    pub fn finish_upload(&self, Incoming { file, name, project, path, overwrite }: Incoming) -> Result<Upload> {
        let staged = file.finish()?;
        // Someone may have sent a file of the same name meanwhile.
        let _turn = self.workspace.take_turn()?;
        refuse_overwrite(&name, &path, overwrite)?;
        staged.commit()?;
        Upload::at(name, project, &path)
    }

    /// Gives a file to another project that the account edits, unless a dataset reads it where it is.
    pub fn move_upload(&self, name: &str, project: &str, overwrite: bool) -> Result<Upload> {
        let (_, from) = self.locate_upload(name)?;
        let project = self.upload_project(Some(project))?;
        let _turn = self.workspace.take_turn()?;
        let catalog = self.workspace.catalog()?;
        let reads_it = |dataset: Definition| dataset.entry.value.read_key("table") == Ok(Some(name.to_owned()));
        if catalog.config.definitions("datasets").any(reads_it) {
            let refusal =
                Error::of(ErrorKind::Conflict, format!("a dataset reads `{name}`, so it stays in its project"));
            return Err(refusal.hint(format!("upload the file to `{project}` too")));
        }
        let new_name = stored_name(&catalog.ownership, &project, name.rsplit('/').next().unwrap_or(name));
        let (_, to) = self.locate_upload(&new_name)?;
        refuse_overwrite(&new_name, &to, overwrite)?;
        to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::rename(from, &to)).context(name)?;
        Upload::at(new_name, project, &to)
    }

    /// Renames a file within its folder. The datasets that name it follow.
    pub fn rename_upload(&self, name: &str, to: &str) -> Result<Upload> {
        let (project, from) = self.locate_upload(name)?;
        if to.contains('/') {
            return Err(Error::new("a file's new name has no `/`: it stays in its folder"));
        }
        let new_name = name.rsplit_once('/').map_or_else(|| to.to_owned(), |(folder, _)| format!("{folder}/{to}"));
        let (new_project, path) = self.locate_upload(&new_name)?;
        let conflict = |message: String| Error::of(ErrorKind::Conflict, message);
        if new_project != project {
            return Err(conflict(format!("under the name `{new_name}`, the file would no longer be this project's")));
        }
        let relative = |path: &Path| path.strip_prefix(&self.workspace.root).unwrap_or(path).to_owned();
        let moving = Action::MoveUpload { from: relative(&from), to: relative(&path) };
        self.edit_and(vec![moving], &mut |files| {
            let catalog = self.workspace.catalog()?;
            if !from.is_file() {
                return Err(Error::of(ErrorKind::NotFound, format!("no file named `{name}`")));
            } else if path.exists() {
                return Err(disk::exists(&new_name));
            } else if !tables_naming(&catalog, &new_name).is_empty() {
                return Err(conflict(format!("a dataset already has `{new_name}` as its `table`")));
            }
            let tables = tables_naming(&catalog, name);
            if tables.iter().any(|table| !self.has(project_of_file(&table.file.name), Role::Editor)) {
                return Err(conflict(format!("a project that you do not edit reads `{name}`, so it keeps its name")));
            }
            rename_table_in(files, tables, &new_name);
            Ok(())
        })?;
        Upload::at(new_name, project, &path)
    }

    pub fn delete_upload(&self, name: &str) -> Result<()> {
        std::fs::remove_file(self.locate_upload(name)?.1).context(name)
    }

    /// Its project and its path, if the account edits that project.
    fn locate_upload(&self, name: &str) -> Result<(String, PathBuf)> {
        check_name(name)?;
        self.trail.add_subject(name.to_owned());
        let catalog = self.workspace.catalog()?;
        let project = self.owner_of_file(&catalog, CONNECTOR, name, Role::Editor)?;
        let path = self.workspace.inside(upload_folder(&catalog, &project)?, name)?;
        Ok((project, path))
    }
}
