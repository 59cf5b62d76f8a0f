//! The files of one set of entities, in `.matchbook/entities/`.
//!
//! | File | Holds |
//! | --- | --- |
//! | `NAME.entities` | Every row as it was when they were last all matched or encoded |
//! | `NAME.recent` | The rows that came or changed since. They replace those with their id |
//! | `NAME.finder` | The [`Finder`] of the first file. If it is lost, the next run writes it again |
//!
//! The last two count only if they bear the stamp of the first, so one rename commits any run.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::connector::Staged;
use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::format::{read_frames, write_frames};
use crate::link::candidates::Key;
use crate::link::finder::Finder;
use crate::link::job::Scored;
use crate::link::{Model, Rows};
use crate::state::format::check_only_format;
use crate::step::StepContext;
use crate::table::{Sources, Stream};

const VERSION: u32 = 2;

/// A file's first line. The rows follow.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    version: u32,
    stamp: String,
    model: serde_json::Value,
    /// Ids that were merged away or lost all their rows. They are never given to another entity.
    pub retired: Vec<String>,
    pub clusters: usize,
    pub keys: Vec<Key>,
    /// For how many rows the keys were chosen.
    pub keyed_rows: usize,
}

pub struct Store {
    path: PathBuf,
    /// Held until the run ends, so that two runs never both start from the same state. A test run has none.
    lock: Option<File>,
    pub header: Header,
    pub model: Option<Model>,
    /// Those of the first file, and from `first_recent` on, those of the second.
    pub rows: Rows,
    pub first_recent: usize,
}

fn read(path: &Path, stamp: Option<&str>) -> Result<Option<(Header, Rows)>> {
    let (mut file, mut line) = match File::open(path) {
        Err(error) if error.kind() == NotFound => return Ok(None),
        file => (BufReader::new(file?), String::new()),
    };
    file.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line).context("its first line")?;
    check_only_format("it", header.version, VERSION)?;
    if stamp.is_some_and(|stamp| stamp != header.stamp) {
        return Ok(None);
    }
    Ok(Some((header, Rows::read(read_frames(file, Sources::default())?)?)))
}

/// Those of the files that hold rows.
pub const ENDINGS: [&str; 2] = [".entities", ".recent"];

/// A file's header and rows as they are stored, for an erasure.
pub fn read_file(path: &Path) -> Result<(serde_json::Value, Stream)> {
    let mut file = BufReader::new(File::open(path)?);
    let mut line = String::new();
    file.read_line(&mut line)?;
    let header = serde_json::from_str(&line).context("its first line")?;
    check_only_format("it", Header::deserialize(&header).context("its first line")?.version, VERSION)?;
    Ok((header, read_frames(file, Sources::default())?))
}

/// The finder goes first, since it has the hashes of every row.
pub fn replace_file(path: &Path, header: &serde_json::Value, rows: Stream) -> Result<()> {
    let finder = path.with_extension("finder");
    if finder.exists() {
        std::fs::remove_file(&finder).context(finder.display())?;
    }
    stage_file(path, header, rows)?.commit()
}

fn stage_file(path: &Path, header: &impl Serialize, rows: Stream) -> Result<Box<dyn Staged>> {
    let mut file = Box::new(AsideFile::create(path)?);
    writeln!(file, "{}", serde_json::to_string(header).context("the model")?).context(path.display())?;
    write_frames(rows, &mut *file).context(path.display())?;
    file.finish()
}

impl Store {
    pub fn open(name: &str, context: &StepContext) -> Result<Store> {
        let home = &context.catalog().home;
        let file: String =
            url::form_urlencoded::byte_serialize(context.catalog().key("entities", name).as_bytes()).collect();
        let stored = format!("{file}.entities");
        crate::state::portable::check_file_name(&stored)?;
        let path = home.path().join("entities").join(stored);
        let lock = (!context.is_test()).then(|| {
            let lock = File::create(home.folder("entities")?.join(format!("{file}.lock"))).context(path.display())?;
            let busy = |_| Error::of(ErrorKind::Conflict, format!("another run is updating the entities `{name}`"));
            lock.try_lock().map_err(busy).map(|()| lock)
        });
        let (lock, recent) = (lock.transpose()?, path.with_extension("recent"));
        let (mut header, mut rows) = read(&path, None).context(path.display())?.unwrap_or_default();
        let first_recent = rows.len();
        if let Some((newer, more)) = read(&recent, Some(&header.stamp)).context(recent.display())? {
            (header, rows) = (newer, rows.followed_by(&more));
        }
        let model = (!header.model.is_null()).then(|| Model::from_json(header.model.to_string().as_bytes()));
        Ok(Store { model: model.transpose().context(path.display())?, path, lock, header, rows, first_recent })
    }

    /// None if there is none for that model.
    pub fn finder(&self, model: &Model) -> Option<Finder> {
        let bytes = std::fs::read(self.path.with_extension("finder")).ok()?;
        Finder::read(bytes, model, &self.header.keys, &self.header.stamp, self.first_recent)
    }

    fn stage(&self, ending: &str, rows: Stream) -> Result<Box<dyn Staged>> {
        stage_file(&self.path.with_extension(ending), &Header { version: VERSION, ..self.header.clone() }, rows)
    }

    /// Replaces the recent rows, when the run commits.
    pub fn keep_recent(&mut self, rows: Stream, context: &StepContext) -> Result<()> {
        if let Some(lock) = self.lock.take() {
            context.on_commit(Box::new(Commit {
                files: vec![self.stage("recent", rows)?],
                outdated: Vec::new(),
                lock,
            }));
        }
        Ok(())
    }

    /// Replaces everything, when the run commits.
    pub fn keep_all(&mut self, rows: Stream, scored: Option<&Scored>, context: &StepContext) -> Result<()> {
        let Some(lock) = self.lock.take() else { return Ok(()) };
        let keys = scored.map(|scored| scored.keys.clone()).unwrap_or_default();
        if let Some(scored) = scored.filter(|_| keys != self.header.keys) {
            self.header.keyed_rows = scored.left.record_of.len();
        }
        self.header.model = serde_json::to_value(scored.map(Scored::model)).context("the model")?;
        (self.header.stamp, self.header.keys) = (format!("{:032x}", rand::random::<u128>()), keys);
        let (mut files, mut outdated) = (vec![self.stage("entities", rows)?], vec![self.path.with_extension("recent")]);
        let path = self.path.with_extension("finder");
        match scored.filter(|scored| !scored.keys.is_empty()) {
            Some(scored) => {
                let mut file = Box::new(AsideFile::create(&path)?);
                Finder::write(scored, &self.header.stamp, &mut *file).context(path.display())?;
                files.push(file.finish()?);
            }
            None => outdated.push(path),
        }
        context.on_commit(Box::new(Commit { files, outdated, lock }));
        Ok(())
    }
}

struct Commit {
    files: Vec<Box<dyn Staged>>,
    /// They may hold rows that are to be forgotten.
    outdated: Vec<PathBuf>,
    lock: File,
}

impl Staged for Commit {
    fn commit(self: Box<Self>) -> Result<()> {
        let Commit { files, outdated, lock: _held } = *self;
        files.into_iter().try_for_each(Staged::commit)?;
        outdated
            .iter()
            .filter(|path| path.exists())
            .try_for_each(|path| std::fs::remove_file(path).context(path.display()))
    }
}
