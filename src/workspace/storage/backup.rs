//! One zip file with all that cannot be made again from the data: accounts, decisions, YAML, models, entity ids.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::change::{Action, Turn};
use super::disk;
use crate::config::Config;
use crate::connector::files::{NewFile, check_name};
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::run;
use crate::state::holders::{self, Holders};
use crate::state::projects::ID_FILE;
use crate::state::{State, erasures};
use crate::workspace::Workspace;
use crate::workspace::access::BUILTIN_FOLDER;
use crate::workspace::editing::yaml::Files;

const DATABASE: &str = ".matchbook/state.db";
/// Names the archive's layout.
const MARK: &str = "matchbook-backup-2";
/// Such an archive has no holders: they are worked out from its YAML.
const MARK_OF_FORMAT_1: &str = "matchbook-backup-1";
const YAML_FOLDERS: [&str; 2] = ["conf", "projects"];
const STATE_FOLDERS: [&str; 3] = ["models", ".matchbook/entities", RUNS];
const RUNS: &str = ".matchbook/runs";
const DATA_FOLDERS: [&str; 3] = ["upload", "referential_data", ".matchbook/matches"];
/// Starts the name of the backup that a restore makes, in `replaced/`.
pub(crate) const AUTOMATIC_BACKUP: &str = "before-restore-";

// Only whoever has the turn uses these: the archive that is being restored, a database on its way in or out, and a
// backup that a person is being erased from.
const ARCHIVE_COPY: &str = "restoring.zip";
const DATABASE_COPY: &str = "copy.db";
pub(crate) const UNPACKED: &str = "unpacked";

pub(crate) type Archive = ZipArchive<BufReader<File>>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Restoration {
    with_accounts: bool,
}

pub struct Restored {
    /// A backup of what was there before.
    pub replaced: PathBuf,
    pub with_accounts: bool,
    /// The backup's files that hold a person who has been erased since.
    pub left_out: Vec<String>,
}

impl Workspace {
    /// Can run while the workspace is served. Gives the number of files saved.
    pub fn backup(&self, to: &Path, with_data: bool) -> Result<usize> {
        // Or its files could be from before an erasure, and its database say that they are from after.
        let _no_erasure = run::admit_run(&self.home, &Journal::quiet())?;
        let count = self.write_backup(to, with_data, || self.snapshot(&self.take_turn()?))?;
        self.state()?.record_backup(&std::path::absolute(to)?).map(|()| count)
    }

    /// Those that a killed process left. Call it with the turn.
    pub(crate) fn remove_working_copies(&self) -> Result<()> {
        self.empty_database_copy()?;
        [ARCHIVE_COPY, UNPACKED].iter().try_for_each(|name| disk::remove(&self.home.path().join(name)))
    }

    pub(crate) fn automatic_backups(&self) -> Vec<PathBuf> {
        let files: Vec<_> = disk::files_under(&self.home.path().join("replaced")).collect();
        files.into_iter().filter(|(name, _)| name.starts_with(AUTOMATIC_BACKUP)).map(|(_, path)| path).collect()
    }

    /// The YAML and the database, as they both were at one moment.
    fn snapshot(&self, _turn: &Turn) -> Result<(Files, File)> {
        let copy = self.empty_database_copy()?;
        self.state()?.copy_to(&copy)?;
        Ok((self.read_yaml()?, File::open(&copy)?))
    }

    fn empty_database_copy(&self) -> Result<tempfile::TempPath> {
        let path = self.home.folder("")?.join(DATABASE_COPY);
        for ending in ["", "-journal", "-wal", "-shm"] {
            fs::remove_file(path.with_file_name(format!("{DATABASE_COPY}{ending}"))).ok();
        }
        Ok(tempfile::TempPath::try_from_path(path)?)
    }

    fn write_backup(
        &self,
        to: &Path,
        with_data: bool,
        snapshot: impl FnOnce() -> Result<(Files, File)>,
    ) -> Result<usize> {
        if to.exists() {
            return Err(disk::exists(&to.display().to_string()));
        }
        // Only its owner can read it, as it holds password hashes and personal data.
        let aside =
            tempfile::NamedTempFile::new_in(std::path::absolute(to)?.parent().unwrap_or(to)).context(to.display())?;
        let (mut archive, mut count) = (ZipWriter::new(BufWriter::new(aside.as_file())), 0);
        archive.start_file(MARK, SimpleFileOptions::default()).context(to.display())?;
        let mut add = |name: &str, size: u64, content: &mut dyn io::Read| {
            archive.start_file(name, SimpleFileOptions::default().large_file(size > 1 << 31)).context(to.display())?;
            count += 1;
            io::copy(content, &mut archive).map(drop).context(to.display())
        };
        for folder in YAML_FOLDERS.iter().chain(&STATE_FOLDERS).chain(DATA_FOLDERS.iter().filter(|_| with_data)) {
            // Backwards, so that a run that commits meanwhile cannot part entities from their recent rows.
            for (name, path) in disk::files_under(&self.root.join(folder)).collect::<Vec<_>>().into_iter().rev() {
                let name = format!("{folder}/{name}");
                let is_attachment = *folder == RUNS && !path.ends_with(run::REPORT);
                match File::open(path) {
                    _ if is_attachment && !with_data => {}
                    _ if name.starts_with(BUILTIN_FOLDER)
                        || (YAML_FOLDERS.contains(folder) && name.ends_with(".yml")) => {}
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => return Err(error).context(name),
                    Ok(mut file) => add(&name, file.metadata()?.len(), &mut file)?,
                }
            }
        }
        // Last, so that it has the latest decisions.
        let (yaml, mut database) = snapshot()?;
        for (name, text) in yaml.iter().filter(|(name, _)| !name.starts_with(BUILTIN_FOLDER)) {
            add(name, text.len() as u64, &mut text.as_bytes())?;
        }
        let holders = serde_json::to_vec(&Holders::read(&self.home)?).context(holders::FILE)?;
        add(holders::FILE, holders.len() as u64, &mut holders.as_slice())?;
        add(DATABASE, database.metadata()?.len(), &mut database)?;
        archive.finish().context(to.display())?.flush().context(to.display())?;
        aside.as_file().sync_all().context(to.display())?;
        aside.persist_noclobber(to).context(to.display())?;
        Ok(count)
    }

    /// Can run while the workspace is served, and happens wholly or not at all.
    ///
    /// Whoever has lost their access since must not get it back, so accounts are restored only on demand or into
    /// a workspace that has never had any, and tokens never are.
    pub fn restore(&self, from: &Path, with_accounts: bool) -> Result<Restored> {
        let (mut archive, turn) = (open_archive(from)?, self.take_turn()?);
        let with_accounts = with_accounts || !self.state()?.has_had_accounts()?;
        // The whole archive is read, and so checked, before anything changes.
        let database = self.extract_database(&mut archive).context(from.display())?;
        State::upgrade_copy(&database)?;
        let erasures = erasures::finished_in(&database)?;
        drop(database);
        read_holders(&mut archive).context(from.display())?;
        let entries = self.restored_paths(&archive)?;
        for name in entries.keys() {
            io::copy(&mut archive.by_name(name).context(from.display())?, &mut io::sink()).context(from.display())?;
        }
        entries.values().try_for_each(|path| AsideFile::create(path).map(drop))?;

        let moment = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        let replaced = self.home.folder("replaced")?.join(format!("{AUTOMATIC_BACKUP}{moment}.zip"));
        let has_data = entries.keys().any(|name| DATA_FOLDERS.iter().any(|folder| name.starts_with(folder)));
        self.write_backup(&replaced, has_data, || self.snapshot(&turn))?;
        let copy = self.home.path().join(ARCHIVE_COPY);
        put(&mut File::open(from).context(from.display())?, &copy)?;
        let left_out = self.erase_again_in(&copy, &erasures).inspect_err(|_| drop(fs::remove_file(&copy)))?;
        turn.change(&[Action::Restore(Restoration { with_accounts })])?;
        Ok(Restored { replaced, with_accounts, left_out })
    }

    pub(crate) fn go_back(&self, restoration: &Restoration) -> Result<()> {
        let copy = self.home.path().join(ARCHIVE_COPY);
        if !copy.exists() {
            return Ok(());
        }
        let mut archive = open_archive(&copy)?;
        let entries = self.restored_paths(&archive)?;
        for (name, path) in &entries {
            put(&mut archive.by_name(name).context(name)?, path)?;
        }
        let is_newer = |name: &String| !entries.contains_key(name) && !name.starts_with(BUILTIN_FOLDER);
        for name in Config::read_files(&self.root)?.into_keys().filter(is_newer) {
            fs::remove_file(self.root.join(&name)).context(name)?;
        }
        self.forget_newer_ids(&entries);
        self.state()?.forget_appends(entries.keys())?;
        self.state()?.go_back_to(&self.extract_database(&mut archive)?, restoration.with_accounts)?;
        match read_holders(&mut archive)? {
            Some(holders) => holders.save(&self.home)?,
            None => Holders::record_again(&self.home)?,
        }
        Ok(fs::remove_file(copy)?)
    }

    /// A project that has been renamed or made since would otherwise share its id, or its name, with a restored one.
    fn forget_newer_ids(&self, entries: &BTreeMap<String, PathBuf>) {
        for folder in self.root.join("projects").read_dir().into_iter().flatten().flatten() {
            let id_file = folder.path().join(ID_FILE);
            if !entries.values().any(|path| *path == id_file) && fs::remove_file(id_file).is_ok() {
                // The project goes too, unless it has files.
                fs::remove_dir(folder.path()).ok();
            }
        }
    }

    fn extract_database(&self, archive: &mut Archive) -> Result<tempfile::TempPath> {
        let copy = self.empty_database_copy()?;
        io::copy(&mut archive.by_name(DATABASE).context(DATABASE)?, &mut File::create(&copy)?)?;
        Ok(copy)
    }

    /// Where each entry goes, which can only be where a backup could have found it.
    pub(crate) fn restored_paths(&self, archive: &Archive) -> Result<BTreeMap<String, PathBuf>> {
        let place = |name: &str| {
            let split = |folder: &&'static str| Some((*folder, name.strip_prefix(folder)?.strip_prefix('/')?));
            match YAML_FOLDERS.iter().chain(&STATE_FOLDERS).chain(&DATA_FOLDERS).find_map(split) {
                Some((folder, rest)) if folder.starts_with('.') => check_name(rest).map(|()| self.root.join(name)),
                Some((folder, rest)) => self.inside(folder, rest),
                None => Err(Error::new(format!("the backup holds `{name}`, which has no place in a workspace"))),
            }
        };
        let names = archive.file_names().collect::<Result<Vec<_>, _>>().context("the backup")?.into_iter();
        let files = names.filter(|name| ![MARK, MARK_OF_FORMAT_1, holders::FILE, DATABASE].contains(&&**name));
        files.map(|name| Ok((name.to_string(), place(&name)?))).collect()
    }
}

pub(crate) fn open_archive(path: &Path) -> Result<Archive> {
    let archive = ZipArchive::new(BufReader::new(File::open(path).context(path.display())?)).context(path.display())?;
    match archive.index_for_name(MARK).or(archive.index_for_name(MARK_OF_FORMAT_1)) {
        Some(_) => Ok(archive),
        None => Err(Error::new(format!("{} is not a backup that this matchbook can read", path.display()))),
    }
}

fn read_holders(archive: &mut Archive) -> Result<Option<Holders>> {
    let Some(at) = archive.index_for_name(holders::FILE) else { return Ok(None) };
    serde_json::from_reader(archive.by_index(at).context(holders::FILE)?).context(holders::FILE)
}

fn put(content: &mut impl io::Read, path: &Path) -> Result<()> {
    let mut file = Box::new(AsideFile::create(path)?);
    io::copy(content, &mut file).context(path.display())?;
    file.finish()?.commit()
}
