//! Making, renaming and deleting projects.

use std::collections::BTreeSet;
use std::fs;

use super::renaming::rename_project_in;
use super::yaml::{Files, differences, folder_of};
use crate::config::{SHARED_PROJECT, project_of_file};
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::state::accounts::{EVERY_PROJECT, Role};
use crate::state::ownership::{LASTING, slug, table_prefix};
use crate::state::projects::{ID_FILE, Projects};
use crate::workspace::storage::change::Action;
use crate::workspace::storage::disk;
use crate::workspace::{Member, Workspace};

const MOST_SLUG_CHARACTERS: usize = 40;
/// Where a project is put together, so that it never appears without its id.
const NEW_PROJECT: &str = "projects/.new";

impl Workspace {
    fn check_movable(&self, project: &str) -> Result<()> {
        match Projects::read(&self.root)?.contains(project) {
            true if project == SHARED_PROJECT => Err(Error::new("`conf` cannot be renamed or deleted")),
            true => Ok(()),
            false => Err(Error::of(ErrorKind::NotFound, format!("no project named `{project}`"))),
        }
    }

    fn check_new_name(&self, name: &str, replacing: Option<&str>) -> Result<()> {
        self.path_inside(&folder_of(name)?)?;
        let projects = Projects::read(&self.root)?;
        let mut others = projects.names().filter(|other| Some(*other) != replacing);
        if !(1..=MOST_SLUG_CHARACTERS).contains(&slug(name).len()) {
            Err(Error::new(format!("a project's name has 1 to {MOST_SLUG_CHARACTERS} letters or digits")))
        } else if name.trim() != name || name.starts_with(LASTING) {
            Err(Error::new(format!("a project's name cannot start with `{LASTING}`, nor start or end with a space")))
        } else if let Some(other) = others.find(|other| slug(other) == slug(name)) {
            Err(Error::of(ErrorKind::Conflict, format!("there is already a project named `{other}`")))
        } else {
            Ok(())
        }
    }

    /// The name, or else `name-2`, `name-3`…: the first under which nothing of another project is stored.
    fn unused_id(&self, name: &str) -> Result<String> {
        let catalog = self.catalog()?;
        let reserved = self.state()?.reserved_project_ids()?;
        let known = catalog.ownership.projects.ids().chain(catalog.ownership.holders.ids());
        let used: BTreeSet<String> = known.chain(reserved.iter().map(String::as_str)).map(slug).collect();
        let stores: Vec<_> = self.upload_folders().into_iter().chain([self.root.join("models")]).collect();
        let has_files = |id: &str| stores.iter().any(|store| disk::files_under(&store.join(id)).next().is_some());
        let tables =
            catalog.config.definitions("datasets").filter_map(|found| found.entry.value.read_key("table").ok()?);
        let tables: Vec<String> = tables.collect();
        let has_tables = |id: &str| tables.iter().any(|table| table.starts_with(&table_prefix(id)));
        let mut id = name.to_owned();
        for number in 2.. {
            if !used.contains(&slug(&id)) && !has_files(&id) && !has_tables(&id) {
                break;
            }
            id = format!("{name}-{number}");
        }
        Ok(id)
    }

    /// Saving a first file makes a project, as long as its name can be its id.
    pub(crate) fn check_can_hold_files(&self, project: &str) -> Result<()> {
        if Projects::read(&self.root)?.contains(project) {
            return Ok(());
        }
        self.check_new_name(project, None)?;
        let missing = Error::of(ErrorKind::NotFound, format!("no project named `{project}`")).hint("create it first");
        if self.unused_id(project)? == project { Ok(()) } else { Err(missing) }
    }
}

impl Member {
    pub fn create_project(&self, name: &str) -> Result<()> {
        self.require(EVERY_PROJECT, Role::Editor)?;
        let workspace = &self.workspace;
        let _turn = workspace.take_turn()?;
        workspace.check_new_name(name, None)?;
        let folder = workspace.path_inside(&folder_of(name)?)?;
        let id = workspace.unused_id(name)?;
        if id == name {
            fs::create_dir_all(folder).context(name)?;
        } else {
            let aside = workspace.root.join(NEW_PROJECT);
            AsideFile::replace(&aside.join(ID_FILE), format!("{id}\n"))?;
            fs::rename(aside, folder).context(name)?;
        }
        workspace.state()?.reserve_project_id(&id)
    }

    /// Its id stays, and so do its members, files, runs and decisions. The YAML that names it follows.
    pub fn rename_project(&self, project: &str, name: &str) -> Result<()> {
        self.require(EVERY_PROJECT, Role::Admin)?;
        let workspace = &self.workspace;
        let turn = workspace.take_turn()?;
        workspace.check_movable(project)?;
        workspace.check_new_name(name, Some(project))?;
        let catalog = workspace.catalog()?;
        let before = workspace.read_yaml()?;
        let mut after = before.clone();
        rename_project_in(&mut after, &catalog, project, Some(name));

        let from = folder_of(project)?;
        let to = folder_of(name)?;
        let id = format!("{}\n", catalog.ownership.projects.id(project));
        AsideFile::replace(&workspace.path_inside(&format!("{from}/{ID_FILE}"))?, id)?;
        let moved = |files: Files| -> Files {
            let path_of = |path: String| match project_of_file(&path) == project {
                true => path.replacen(&from, &to, 1),
                false => path,
            };
            files.into_iter().map(|(path, text)| (path_of(path), text)).collect()
        };
        workspace.keep_replaced(&before, &after)?;
        let rewritten = differences(&moved(before), &moved(after));
        let mut actions = vec![Action::MoveFolder { from, to: Some(to) }];
        actions.extend(rewritten);
        turn.change(&actions)
    }

    /// Deletes its declarations, its roles and the loans made to it. Its data and decisions stay, for `*` alone.
    pub fn delete_project(&self, project: &str) -> Result<()> {
        self.require(project, Role::Admin)?;
        self.workspace.check_movable(project)?;
        let id = Projects::read(&self.workspace.root)?.id(project).to_owned();
        self.workspace.state()?.reserve_project_id(&id)?;
        let also =
            vec![Action::MoveFolder { from: folder_of(project)?, to: None }, Action::MoveRoles { from: id, to: None }];
        self.edit_and(also, &mut |files| {
            for path in files.keys().filter(|path| project_of_file(path) == project) {
                self.editable(files, path)?;
            }
            files.retain(|path, _| project_of_file(path) != project);
            rename_project_in(files, &self.workspace.catalog()?, project, None);
            Ok(())
        })
    }
}
