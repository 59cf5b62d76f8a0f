//! A backup is erased from as the workspace that it holds: unpacked, swept, and packed again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::person::Person;
use super::records::{SIDES, cells, shown};
use super::sweep::Sweep;
use super::tables::UserTable;
use super::{CopyKind, Findings};
use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::table::Batch;
use crate::workspace::Workspace;
use crate::workspace::storage::backup::{UNPACKED, open_archive};
use crate::workspace::storage::disk;

/// Only whoever has the turn makes one. Dropping it removes its folder.
struct Unpacked {
    folder: PathBuf,
    names: Vec<String>,
}

impl Unpacked {
    fn of(archive: &Path, workspace: &Workspace) -> Result<Unpacked> {
        disk::remove(&workspace.home.path().join(UNPACKED))?;
        let mut unpacked = Unpacked { folder: workspace.home.folder(UNPACKED)?, names: Vec::new() };
        let mut entries = open_archive(archive)?;
        workspace.restored_paths(&entries)?;
        unpacked.names =
            entries.file_names().map(|name| Ok(name.context("the backup")?.into_owned())).collect::<Result<_>>()?;
        for name in &unpacked.names {
            let path = unpacked.folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            io::copy(&mut entries.by_name(name).context(name)?, &mut File::create(path)?).context(name)?;
        }
        Ok(unpacked)
    }

    /// The user's own files cannot be rewritten as they were made, so one that holds the person is left out whole.
    fn erase(&self, person: &Arc<Person>, removes: bool) -> Result<Findings> {
        let workspace = &Workspace::open(&self.folder)?;
        let mut findings = Findings::default();
        let mut sweep = Sweep { workspace, person: person.clone(), removes, findings: &mut findings };
        sweep.all()?;
        for path in ["conf", "projects"].iter().flat_map(|folder| workspace.kept_files(folder, &[""])) {
            sweep.yaml(&path)?;
        }
        for path in ["upload", "referential_data"].iter().flat_map(|folder| workspace.kept_files(folder, &[""])) {
            let mut found = Vec::new();
            let mut visit = |batch: &Batch| {
                let records =
                    (0..batch.len()).flat_map(|row| SIDES.map(|side| cells(batch, row, side).collect::<Vec<_>>()));
                found.extend(records.filter(|cells| person.is_named_by(cells)).map(|cells| shown(cells.iter())));
            };
            let scanned = UserTable::File(path.clone()).scan(workspace, &mut visit);
            if sweep.note(CopyKind::Own, &path, if found.is_empty() { scanned.map(|()| found) } else { Ok(found) }) {
                disk::remove(&path)?;
            }
        }
        Ok(findings)
    }

    fn pack(&self, to: &Path) -> Result<()> {
        // Erasing may have given a match's tables new names.
        let matches = disk::files_under(&self.folder.join(".matchbook/matches")).collect::<Vec<_>>();
        let matches = matches.into_iter().map(|(name, _)| format!(".matchbook/matches/{name}"));
        let names: BTreeSet<String> = self.names.iter().cloned().chain(matches).collect();
        let mut aside = Box::new(AsideFile::create(to)?);
        let mut archive = ZipWriter::new_stream(BufWriter::new(&mut aside));
        for name in names.iter().filter(|name| self.folder.join(name).exists()) {
            let mut file = File::open(self.folder.join(name))?;
            let options = SimpleFileOptions::default().large_file(file.metadata()?.len() > 1 << 31);
            archive.start_file(name, options).context(to.display())?;
            io::copy(&mut file, &mut archive).context(to.display())?;
        }
        archive.finish().context(to.display())?.flush().context(to.display())?;
        aside.finish()?.commit()
    }
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        disk::remove(&self.folder).ok();
    }
}

impl Sweep<'_> {
    pub fn automatic_backup(&mut self, path: &Path) -> Result<()> {
        let erased = Unpacked::of(path, self.workspace).and_then(|it| Ok((it.erase(&self.person, self.removes)?, it)));
        let (inside, unpacked) = match erased {
            Ok(erased) => erased,
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => {
                self.note(CopyKind::Backup, path, Err(error));
                return Ok(());
            }
        };
        let place = self.workspace.place_of(path);
        for copy in inside.kept.into_iter().chain(inside.own) {
            self.findings.add_counted(CopyKind::Backup, place.clone(), copy.count, copy.examples);
        }
        for mut unsearched in inside.unsearched {
            unsearched.place = format!("{place}: {}", unsearched.place);
            self.findings.unsearched.push(unsearched);
        }
        // Even with nothing found, since the free pages of its database may have held the person.
        if self.removes { unpacked.pack(path) } else { Ok(()) }
    }
}

impl Workspace {
    /// Applies to a backup the erasures that came after it. Gives the user's files that it no longer has.
    pub(in crate::workspace) fn erase_again_in(&self, archive: &Path, known_to_it: &[String]) -> Result<Vec<String>> {
        let mut erasures = self.state()?.erasures()?;
        erasures.retain(|erasure| !known_to_it.contains(&erasure.id));
        if erasures.is_empty() {
            return Ok(Vec::new());
        }
        let unpacked = Unpacked::of(archive, self)?;
        let mut left_out = Vec::new();
        for erasure in erasures {
            let person = serde_json::from_str(&erasure.person).map_err(Error::new)?;
            left_out.extend(unpacked.erase(&Arc::new(person), true)?.own.into_iter().map(|copy| copy.place));
        }
        unpacked.pack(archive).map(|()| left_out)
    }
}
