//! One zip file with all that cannot be made again from the data: accounts, decisions, YAML, models, entity ids.

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::access::BUILTIN_FOLDER;
use super::{Workspace, disk};
use crate::connector::files::{NewFile, check_name};
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, Result};
use crate::state::State;

const DATABASE: &str = ".matchbook/state.db";
/// Names the archive's layout.
const MARK: &str = "matchbook-backup-1";
const STATE_FOLDERS: [&str; 5] = ["conf", "projects", "models", ".matchbook/entities", ".matchbook/runs"];
const DATA_FOLDERS: [&str; 2] = ["upload", "referential_data"];

impl Workspace {
    /// Can run while the workspace is served. Gives the number of files saved.
    pub fn backup(&self, to: &Path, with_data: bool) -> Result<usize> {
        if to.exists() {
            return Err(disk::exists(&to.display().to_string()));
        }
        let database = tempfile::NamedTempFile::new_in(self.home.folder("")?)?;
        self.state()?.copy_to(database.path())?;
        // Links are followed for the YAML alone, as they are when it is loaded.
        let yaml = self.read_yaml()?.into_keys().map(|name| (name.clone(), self.root.join(name)));
        let mut files: std::collections::BTreeMap<String, PathBuf> = yaml.collect();
        for folder in STATE_FOLDERS.iter().chain(DATA_FOLDERS.iter().filter(|_| with_data)) {
            let found = disk::files_under(&self.root.join(folder)).collect::<Vec<_>>();
            files.extend(found.into_iter().map(|(name, path)| (format!("{folder}/{name}"), path)));
        }
        files.retain(|name, _| !name.starts_with(BUILTIN_FOLDER));
        files.insert(DATABASE.to_owned(), database.path().to_owned());

        // Only its owner can read it, as it holds password hashes and personal data.
        let aside =
            tempfile::NamedTempFile::new_in(std::path::absolute(to)?.parent().unwrap_or(to)).context(to.display())?;
        let mut archive = ZipWriter::new(BufWriter::new(aside.as_file()));
        archive.start_file(MARK, SimpleFileOptions::default()).context(to.display())?;
        for (name, path) in &files {
            let mut file = File::open(path).context(name)?;
            let options = SimpleFileOptions::default().large_file(file.metadata()?.len() > 1 << 31);
            archive.start_file(name, options).context(to.display())?;
            io::copy(&mut file, &mut archive).context(to.display())?;
        }
        io::Write::flush(&mut archive.finish().context(to.display())?).context(to.display())?;
        aside.as_file().sync_all().context(to.display())?;
        aside.persist_noclobber(to).context(to.display())?;
        Ok(files.len())
    }

    /// Can run while the workspace is served. What it replaces is first saved to a backup, whose path it gives.
    pub fn restore(&self, from: &Path) -> Result<PathBuf> {
        let mut archive =
            ZipArchive::new(BufReader::new(File::open(from).context(from.display())?)).context(from.display())?;
        if archive.by_name(MARK).is_err() {
            return Err(Error::new(format!("{} is not a backup that this matchbook can read", from.display())));
        }
        // The whole archive is read, and so checked, before anything changes.
        let mut database = tempfile::NamedTempFile::new_in(self.home.folder("")?)?;
        io::copy(&mut archive.by_name(DATABASE).context(from.display())?, &mut database).context(from.display())?;
        State::check_copy(database.path())?;
        let (mut staged, mut names) = (Vec::new(), std::collections::BTreeSet::new());
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).context(from.display())?;
            let name = entry.name().context(from.display())?.into_owned();
            if ![MARK, DATABASE].contains(&name.as_str()) {
                let path = self.restored_path(&name)?;
                io::copy(&mut entry, &mut io::sink()).context(from.display())?;
                staged.push((index, path));
                names.insert(name);
            }
        }
        let moment = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        let replaced = self.home.folder("replaced")?.join(format!("before-restore-{moment}.zip"));
        self.backup(&replaced, names.iter().any(|name| DATA_FOLDERS.iter().any(|folder| name.starts_with(folder))))?;

        for (index, path) in staged {
            let mut file = Box::new(AsideFile::create(&path)?);
            io::copy(&mut archive.by_index(index).context(from.display())?, &mut file).context(path.display())?;
            file.finish()?.commit()?;
        }
        let is_newer = |name: &String| !names.contains(name) && !name.starts_with(BUILTIN_FOLDER);
        for name in self.read_yaml()?.into_keys().filter(is_newer) {
            std::fs::remove_file(self.root.join(&name)).context(name)?;
        }
        self.state()?.replace_with(database.path())?;
        Ok(replaced)
    }

    /// An entry can go only where a backup could have found it.
    fn restored_path(&self, name: &str) -> Result<PathBuf> {
        let split = |folder: &&'static str| Some((*folder, name.strip_prefix(folder)?.strip_prefix('/')?));
        match STATE_FOLDERS.iter().chain(&DATA_FOLDERS).find_map(split) {
            Some((folder, rest)) if folder.starts_with('.') => check_name(rest).map(|()| self.root.join(name)),
            Some((folder, rest)) => self.inside(folder, rest),
            None => Err(Error::new(format!("the backup holds `{name}`, which has no place in a workspace"))),
        }
    }
}
