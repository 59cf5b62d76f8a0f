//! The tables in which a person may be: those that matchbook keeps, and the user's own.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::CopyKind;
use super::records::Rows;
use crate::config::{EVERY_PROJECT, Node};
use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::connector::{Catalog, Dataset, Read, decided};
use crate::error::{Context, Error, Result};
use crate::format::{self, Options, read_frames, write_frames};
use crate::journal::Journal;
use crate::run;
use crate::search::Index;
use crate::step::link::entities::store;
use crate::table::{Batch, Schema, Sources, Stream, Value};
use crate::workspace::Workspace;
use crate::workspace::storage::disk;
use crate::workspace::uploads::LooseFile;

/// A file under `.matchbook/`, or for an index a folder.
pub struct KeptTable {
    pub kind: CopyKind,
    pub path: PathBuf,
}

impl KeptTable {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn rows(&self) -> Rows {
        let is_about_cells = ["failed_rows.csv", "-replaced.csv"].iter().any(|ending| self.name().ends_with(ending));
        if self.kind == CopyKind::Attachment && is_about_cells { Rows::Messages } else { Rows::Records }
    }

    pub fn read(&self, workspace: &Workspace) -> Result<Stream> {
        match self.kind {
            CopyKind::Index => Index::new(&self.name(), &self.path).read(None, (0, 1), &Journal::quiet()),
            CopyKind::Entities => Ok(store::read_file(&self.path)?.1),
            CopyKind::Checkpoint => read_frames(File::open(&self.path)?, Sources::default()),
            _ => {
                // As it was written, so that no row is taken for a title.
                let options = Node::from(&serde_json::json!({"sep": ";", "header": 0})).read()?;
                read_file(workspace, &self.path, options)
            }
        }
    }

    /// In one step.
    pub fn replace(&self, workspace: &Workspace, rows: Stream) -> Result<()> {
        match self.kind {
            CopyKind::Index => return Index::new(&self.name(), &self.path).replace_rows(rows),
            CopyKind::Entities => return store::replace_file(&self.path, &store::read_file(&self.path)?.0, rows),
            _ => {}
        }
        let mut file = Box::new(AsideFile::create(&self.path)?);
        match self.kind {
            CopyKind::Checkpoint => write_frames(rows, &mut file)?,
            _ => drop(format::write(rows, &mut file, &self.name(), &Options::default(), &workspace.home)?),
        }
        file.finish()?.commit()
    }
}

fn read_file(workspace: &Workspace, path: &Path, options: Options) -> Result<Stream> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    LooseFile { name, file: File::open(path)? }.read_with(options, workspace, &Journal::quiet())
}

pub enum UserTable {
    Dataset(Dataset),
    /// One that no dataset reads whole.
    File(PathBuf),
}

impl UserTable {
    /// Where each file of a dataset is, by its name. Whoever must edit one needs more than a pattern.
    pub fn file_places(&self) -> HashMap<String, String> {
        let UserTable::Dataset(dataset) = self else { return HashMap::new() };
        let files = decided::stored(dataset).files().unwrap_or_default();
        files.iter().map(|file| (file.name.clone(), file.location())).collect()
    }

    /// Shows `visit` every row, and the header too, which may be a row of a file that has none.
    pub fn scan(&self, workspace: &Workspace, visit: &mut dyn FnMut(&Batch)) -> Result<()> {
        let mut scan = |rows: Stream| {
            let names = rows.schema().names().map(|name| &**name).collect::<Vec<_>>().join(" ");
            visit(&Batch::from_rows(&Schema::new(["header"]), &[vec![names.into()]]));
            rows.batches().try_for_each(|batch| batch.map(|batch| visit(&batch)))
        };
        match self {
            UserTable::Dataset(dataset) => {
                scan(decided::stored(dataset).read(&Read { journal: Journal::quiet(), ..Read::default() })?)
            }
            UserTable::File(path) => {
                let as_table = sheets_of(workspace, path).and_then(|sheets| {
                    let options = |sheet| Options { sheet, rename_duplicates: true, ..Options::default() };
                    sheets.into_iter().try_for_each(|sheet| scan(read_file(workspace, path, options(sheet))?))
                });
                as_table.or_else(|error| scan(lines_of(path)?.ok_or(error)?))
            }
        }
    }
}

/// `None` stands for a file that is no workbook.
fn sheets_of(workspace: &Workspace, path: &Path) -> Result<Vec<Option<String>>> {
    let sources = [path.file_name().unwrap_or_default().to_string_lossy().into_owned()].into();
    let options = Options { rename_duplicates: true, ..Options::default() }.into();
    let source = format::Source { sources, index: 0, options, journal: Journal::quiet(), home: workspace.home.clone() };
    let sheets = format::read(Box::new(File::open(path)?), &source)?.1.sheets;
    Ok(if sheets.len() > 1 { sheets.into_iter().map(Some).collect() } else { vec![None] })
}

/// Each line as a row, in UTF-8 or else Windows-1252. `None` if the file is not text.
fn lines_of(path: &Path) -> Result<Option<Stream>> {
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.contains(&0) {
        return Ok(None);
    }
    let decoded = |line: Vec<u8>| {
        let text = String::from_utf8(line)
            .unwrap_or_else(|bad| encoding_rs::WINDOWS_1252.decode(bad.as_bytes()).0.into_owned());
        vec![Value::from(text)]
    };
    let mut lines = file.split(b'\n');
    let batches = std::iter::from_fn(move || {
        let rows: std::io::Result<Vec<_>> =
            lines.by_ref().take(Stream::BATCH_ROWS).map(|line| line.map(decoded)).collect();
        let batch = rows.map(|rows| Batch::from_rows(&Schema::new(["line"]), &rows)).map_err(Error::from);
        Some(batch).filter(|batch| !batch.as_ref().is_ok_and(Batch::is_empty))
    });
    Ok(Some(Stream::from_batches(Schema::new(["line"]), batches)))
}

impl Workspace {
    pub(super) fn kept_files(&self, folder: &str, endings: &[&str]) -> Vec<PathBuf> {
        let files: Vec<_> = disk::files_under(&self.root.join(folder)).collect();
        let chosen = files.into_iter().filter(|(name, _)| endings.iter().any(|ending| name.ends_with(ending)));
        chosen.map(|(_, path)| path).collect()
    }

    pub(super) fn kept_tables(&self) -> Vec<KeptTable> {
        let indexes = self.index_folders().into_iter().filter(|folder| Index::exists_in(folder)).collect();
        let runs = run::run_ids(&self.home);
        let attachments = runs.iter().flat_map(|id| run::attachments(&self.home, id).unwrap_or_default()).collect();
        let paths: [(CopyKind, Vec<PathBuf>); 4] = [
            (CopyKind::Entities, self.kept_files(".matchbook/entities", &store::ENDINGS)),
            (CopyKind::Index, indexes),
            (CopyKind::Checkpoint, self.kept_files(".matchbook/checkpoints", &[".rows"])),
            (CopyKind::Attachment, attachments),
        ];
        paths
            .into_iter()
            .flat_map(|(kind, paths)| paths.into_iter().map(move |path| KeptTable { kind, path }))
            .collect()
    }

    /// Two levels down: the connector, then the index.
    pub(super) fn index_folders(&self) -> Vec<PathBuf> {
        let entries =
            walkdir::WalkDir::new(self.home.path().join("indexes")).min_depth(2).max_depth(2).sort_by_file_name();
        entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_dir())
            .map(|entry| entry.into_path())
            .collect()
    }

    /// Each with its place, or why it cannot be opened.
    pub(super) fn user_tables(&self, catalog: &Catalog) -> Vec<(String, Result<UserTable>)> {
        let mut tables = Vec::new();
        let mut read_whole = BTreeSet::new();
        for found in catalog.config.definitions("datasets").filter(|found| found.project != EVERY_PROJECT) {
            let opened = catalog.around(found).open(found.name, &found.entry.value).and_then(|dataset| {
                let exists = dataset.schema(&Read { journal: Journal::quiet(), ..Read::default() })?.is_some();
                Ok(exists.then_some(dataset))
            });
            match opened {
                Ok(Some(dataset)) if !dataset.location().contains(".matchbook/") => {
                    let is_one_sheet =
                        dataset.layout().is_ok_and(|layout| layout.is_none_or(|it| it.sheets.len() <= 1));
                    if is_one_sheet && found.entry.value.get("select").is_none() {
                        read_whole
                            .extend(decided::stored(&dataset).files().iter().flatten().map(|file| file.location()));
                    }
                    tables.push((dataset.location(), Ok(UserTable::Dataset(dataset))));
                }
                Ok(_) => {}
                Err(error) => tables.push((catalog.config.address("datasets", found.project, found.name), Err(error))),
            }
        }
        let folders = self
            .upload_folders()
            .into_iter()
            .chain(["referential_data", "conf", "projects"].map(|name| self.root.join(name)));
        for path in folders.flat_map(|folder| disk::files_under(&folder).collect::<Vec<_>>()).map(|(_, path)| path) {
            let place = self.place_of(&path);
            if !read_whole.contains(&place) && !place.contains("/builtin/") {
                tables.push((place, Ok(UserTable::File(path))));
            }
        }
        tables
    }

    pub(super) fn place_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }
}

/// For a file whose own error says nothing of where it is.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(path).context(path.display())?).into_owned())
}
