//! The files of one match.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::version::{Links, Loaded, Part, StoredSource, Version};
use crate::connector::files::NewFile;
use crate::connector::folder::{AsideFile, sweep};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::format::{read_frames, write_frames};
use crate::link::Rows;
use crate::state::Home;
use crate::state::format::{Versioned, check_format};
use crate::table::{Batch, Cell, Schema, Sources, Stream};

const FORMAT: u32 = 1;
const MATCHES: &str = "matches";
const TABLES: &str = "tables";
/// Hidden, so that no backup has it, and no restore replaces one that is held.
const LOCK: &str = ".lock";
/// It names a version that a later run, which kept none, has made out of date.
const SUPERSEDED: &str = "superseded";
/// Of a recipe's name, in that of its folder. A digest follows.
const MOST_LETTERS: usize = 60;

/// The batches of parts that are in memory, so that they need not be read.
pub type KnownParts = HashMap<Part, Vec<Batch>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Folder(PathBuf);

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn short_digest(digest: blake3::Hash) -> String {
    digest.to_hex()[..32].to_owned()
}

/// It depends on the columns and the cells alone.
fn digest_of(schema: &Schema, batches: &[Batch]) -> String {
    let of_batch = |batch: &Batch| {
        let mut bytes = Vec::new();
        for cell in schema.names().filter_map(|name| batch.get(name)).flat_map(|column| column.cells()) {
            bytes.extend_from_slice(cell.to_text().as_bytes());
            // No UTF-8 text holds these bytes.
            bytes.push(match cell {
                Cell::Null => 0xfd,
                Cell::Text(_) => 0xfe,
                Cell::Other(_) => 0xff,
            });
        }
        blake3::hash(&bytes)
    };
    let mut hasher = blake3::Hasher::new();
    schema.names().for_each(|name| _ = hasher.update(name.as_bytes()).update(&[0xff]));
    batches.par_iter().map(of_batch).collect::<Vec<_>>().iter().for_each(|own| _ = hasher.update(own.as_bytes()));
    short_digest(hasher.finalize())
}

fn read_version(path: &Path) -> Result<Version> {
    let json = fs::read(path).context(path.display())?;
    let stored: Versioned<IgnoredAny> = serde_json::from_slice(&json).context(path.display())?;
    check_format(path.display(), stored.format, FORMAT)?;
    serde_json::from_slice(&json).context(path.display())
}

impl Folder {
    /// That of all the matches of the recipe that is stored under `key`.
    pub fn of_recipe(home: &Home, key: &str) -> PathBuf {
        let letters = key.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
        let name: String = letters.take(MOST_LETTERS).collect();
        home.path().join(MATCHES).join(format!("{name}-{}", short_digest(blake3::hash(key.as_bytes()))))
    }

    /// `rank` counts a recipe's matching steps from 1.
    pub fn of(home: &Home, key: &str, rank: usize) -> Folder {
        Folder(Folder::of_recipe(home, key).join(rank.to_string()))
    }

    /// Gives a recipe's matches to its new key, in the place of any that a deleted recipe left there.
    pub fn move_all(home: &Home, from: &str, to: &str) -> Result<()> {
        let [from, to] = [from, to].map(|key| Folder::of_recipe(home, key));
        if !from.exists() {
            return Ok(());
        } else if to.exists() {
            fs::remove_dir_all(&to).context(to.display())?;
        }
        fs::rename(&from, &to).context(from.display())
    }

    pub fn all(home: &Home) -> Vec<Folder> {
        let ranks = entries(&home.path().join(MATCHES)).flat_map(|recipe| entries(&recipe));
        let mut paths: Vec<PathBuf> = ranks.filter(|path| path.is_dir()).collect();
        paths.sort();
        paths.into_iter().map(Folder).collect()
    }

    /// Those that a run has committed, which it does once all its outputs are published.
    pub fn versions_of_run(home: &Home, run: &str) -> Result<Vec<Version>> {
        let folders = Folder::all(home).into_iter().filter(|folder| folder.path_of(run).is_some());
        folders.map(|folder| folder.version(run)).collect()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whoever adds or removes files holds it.
    pub(super) fn lock(&self, home: &Home) -> Result<File> {
        home.folder(MATCHES)?;
        let lock = fs::create_dir_all(&self.0).and_then(|()| File::create(self.0.join(LOCK)));
        lock.and_then(|lock| lock.lock().map(|()| lock)).context(self.0.display())
    }

    /// The number and the run of each version, the newest first.
    fn numbered_runs(&self) -> Vec<(u64, String)> {
        let numbered = |path: PathBuf| {
            let (number, run) = path.file_name()?.to_str()?.strip_suffix(".json")?.split_once('.')?;
            Some((number.parse().ok()?, run.to_owned()))
        };
        let mut runs: Vec<(u64, String)> = entries(&self.0).filter_map(numbered).collect();
        runs.sort_by(|a, b| b.cmp(a));
        runs
    }

    fn numbered_path(&self, number: u64, run: &str) -> PathBuf {
        self.0.join(format!("{number}.{run}.json"))
    }

    /// None if the run has no version.
    pub(super) fn path_of(&self, run: &str) -> Option<PathBuf> {
        let (number, _) = self.numbered_runs().into_iter().find(|(_, kept)| kept == run)?;
        Some(self.numbered_path(number, run))
    }

    pub(super) fn path_of_table(&self, name: &str) -> PathBuf {
        self.0.join(TABLES).join(name)
    }

    /// The runs whose versions are kept, the newest first.
    pub fn runs(&self) -> Vec<String> {
        self.numbered_runs().into_iter().map(|(_, run)| run).collect()
    }

    /// The newest first.
    pub fn versions(&self) -> Result<Vec<Version>> {
        self.numbered_runs().iter().map(|(number, run)| read_version(&self.numbered_path(*number, run))).collect()
    }

    pub fn version(&self, run: &str) -> Result<Version> {
        let missing = || Error::of(ErrorKind::NotFound, format!("no result of this match is kept for the run `{run}`"));
        read_version(&self.path_of(run).ok_or_else(missing)?)
    }

    pub fn latest(&self) -> Result<Option<Version>> {
        self.runs().first().map(|run| self.version(run)).transpose()
    }

    /// For a run that keeps no version: those before it are no longer the match's result.
    pub fn supersede(&self) -> Result<()> {
        self.runs().first().map_or(Ok(()), |latest| AsideFile::replace(&self.0.join(SUPERSEDED), latest))
    }

    /// Changes whenever a version is added, removed or rewritten. None unless the last run left a version.
    pub fn stamp(&self) -> Option<String> {
        let of_run = |(number, run): &(u64, String)| {
            let file = fs::metadata(self.numbered_path(*number, run)).ok();
            format!("{run} {:?}", file.map(|file| (file.len(), file.modified().ok())))
        };
        let runs = self.numbered_runs();
        let (_, latest) = runs.first()?;
        let is_superseded = fs::read_to_string(self.0.join(SUPERSEDED)).is_ok_and(|run| run == *latest);
        (!is_superseded).then(|| short_digest(blake3::hash(runs.iter().map(of_run).collect::<String>().as_bytes())))
    }

    /// It becomes the latest, unless it replaces one of the same run.
    pub(super) fn save(&self, version: &Version) -> Result<()> {
        let json = serde_json::to_vec(&Versioned { format: FORMAT, content: version }).context("the match")?;
        let next = self.numbered_runs().first().map_or(1, |(latest, _)| latest + 1);
        let path = self.path_of(&version.run).unwrap_or_else(|| self.numbered_path(next, &version.run));
        AsideFile::replace(&path, json)
    }

    /// Removes the files that no version names.
    pub(super) fn tidy(&self) -> Result<()> {
        let versions = self.versions()?;
        let named: HashSet<&str> = versions.iter().flat_map(Version::files).collect();
        sweep(&self.0);
        let is_named =
            |path: &PathBuf| path.file_name().and_then(|it| it.to_str()).is_some_and(|it| named.contains(it));
        let mut unnamed = entries(&self.0.join(TABLES)).filter(|path| !is_named(path));
        unnamed.try_for_each(|path| fs::remove_file(&path).context(path.display()))
    }

    pub(super) fn save_part(&self, schema: &Schema, batches: &[Batch]) -> Result<Part> {
        let part = Part { file: digest_of(schema, batches) + ".rows", rows: batches.iter().map(Batch::len).sum() };
        let path = self.path_of_table(&part.file);
        if !path.exists() {
            let mut file = Box::new(AsideFile::create(&path)?);
            let rows = Stream::from_batches(schema.clone(), Vec::from(batches).into_iter().map(Ok));
            let mut out = BufWriter::new(&mut *file);
            write_frames(rows.select(schema.clone()), &mut out).context(path.display())?;
            out.flush().context(path.display())?;
            drop(out);
            file.finish()?.commit()?;
        }
        Ok(part)
    }

    /// A part for each file that the rows came from, which `known` then has.
    pub(super) fn save_table(&self, rows: &Rows, known: &mut KnownParts) -> Result<Vec<StoredSource>> {
        let mut names = rows.source_names();
        let mut sources = Vec::new();
        for source in rows.sources() {
            let mut parts = Vec::new();
            for batches in source.batches().chunk_by(|a, b| a.source(0) == b.source(0)) {
                let part = self.save_part(source.schema(), batches)?;
                known.insert(part.clone(), batches.to_vec());
                parts.push(part);
            }
            let columns = source.schema().names().map(ToString::to_string).collect();
            sources.push(StoredSource { name: names.next().map(str::to_owned), columns, parts });
        }
        Ok(sources)
    }

    pub fn read_part(&self, part: &Part) -> Result<Stream> {
        let path = self.path_of_table(&part.file);
        read_frames(File::open(&path).context(path.display())?, Sources::default())
    }

    pub(super) fn save_links(&self, links: &Links) -> Result<String> {
        let bytes = rmp_serde::to_vec(links).context("the match")?;
        let name = short_digest(blake3::hash(&bytes)) + ".links";
        AsideFile::replace(&self.path_of_table(&name), bytes).map(|()| name)
    }

    pub(super) fn read_links(&self, version: &Version) -> Result<Links> {
        let path = self.path_of_table(&version.links);
        rmp_serde::from_slice(&fs::read(&path).context(path.display())?).context(path.display())
    }

    /// The rows that are read pass through `meter`.
    pub fn load(&self, version: Version, known: &KnownParts, meter: &dyn Fn(Stream) -> Stream) -> Result<Loaded> {
        let source = |StoredSource { name, columns, parts }: &StoredSource| {
            let mut batches = Vec::new();
            for part in parts {
                match known.get(part) {
                    Some(known) => batches.extend_from_slice(known),
                    None => batches.extend_from_slice(Rows::read(meter(self.read_part(part)?))?.batches()),
                }
            }
            Ok((name.clone(), Rows::new(Schema::new(columns.iter().map(String::as_str)), batches)))
        };
        let table = |sources: &Vec<StoredSource>| {
            let mut sources: Vec<(Option<String>, Rows)> = sources.iter().map(source).collect::<Result<_>>()?;
            Ok(match sources.pop_if(|(name, _)| name.is_none()) {
                Some((_, only)) => only,
                None => {
                    Rows::stacked(sources.into_iter().map(|(name, rows)| (name.unwrap_or_default(), rows)).collect())
                }
            })
        };
        let tables = version.tables.iter().map(table).collect::<Result<_>>()?;
        let links = self.read_links(&version)?;
        Ok(Loaded::new(version, tables, links))
    }
}

impl Loaded {
    pub fn parts(&self) -> KnownParts {
        let mut known = KnownParts::default();
        for (table, rows) in
            [&self.tables.left, &self.tables.right].into_iter().enumerate().take(self.version.tables.len())
        {
            let mut batches = rows.batches().iter();
            for part in self.version.parts(table) {
                let mut missing = part.rows;
                let next = || (missing > 0).then(|| batches.next())?.inspect(|batch| missing -= batch.len()).cloned();
                known.insert(part.clone(), std::iter::from_fn(next).collect());
            }
        }
        known
    }
}
