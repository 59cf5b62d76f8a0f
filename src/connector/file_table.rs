//! A table made of files, in any format, wherever the files are kept.

use std::sync::Arc;

use serde::Deserialize;

use super::declared::DATASET_KEYS;
use super::files::{Stat, Store, StoredFile, check_name};
use super::{Declared, Read, Shard, Staged, Table, Write, parts};
use crate::config::{Node, OneOrMany, Spanned, WriteMode};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{self, Layout, Options, Source, Spool};
use crate::journal::Journal;
use crate::state::Home;
use crate::table::{Batch, Schema, Sources, Stream};
use crate::text::pattern::{Anchor, Pattern};

/// matchID accepts these and does nothing with them.
const UNUSED_KEYS: &[&str] = &["prefix"];

/// The dataset's files in `store`. Reads every dataset option: `table`, `type`, `sep` and the rest.
pub fn open(store: Arc<dyn Store>, declared: &Declared) -> Result<Arc<dyn Table>> {
    declared.warn_unused(UNUSED_KEYS, "`table` is the file's whole name");
    let options: Options = declared.dataset.read_beside(&[DATASET_KEYS, &["table", "select"], UNUSED_KEYS].concat())?;
    options.check()?;
    let table =
        declared.dataset.get("table").ok_or_else(|| Error::new("`table` is missing").hint("add the file's name"))?;
    let names = Names::read(table).map_err(|error| error.at(&table.span))?;
    let select = declared.dataset.get("select").cloned();
    Ok(Arc::new(Files { store, names, options: Arc::new(options), select, home: declared.home.clone() }))
}

#[derive(Clone)]
enum Names {
    One(String),
    Matching(Pattern),
}

impl Names {
    fn read(table: &Node) -> Result<Names> {
        #[derive(Deserialize)]
        struct Matching {
            regex: String,
        }
        if !table.is_map() {
            let name: String = table.read()?;
            let name = name.trim_start_matches("./").trim_end_matches('/');
            return check_name(name).map(|()| Names::One(name.to_owned()));
        }
        Pattern::new(&table.read::<Matching>()?.regex).map(Names::Matching)
    }
}

#[derive(Clone)]
struct Files {
    store: Arc<dyn Store>,
    names: Names,
    options: Arc<Options>,
    select: Option<Node>,
    home: Home,
}

impl Files {
    /// The files that exist, sorted by name.
    fn existing(&self) -> Result<Vec<(String, Stat)>> {
        let mut names = match &self.names {
            Names::One(name) => match self.store.stat(name) {
                Ok(Some(stat)) => return Ok(vec![(name.clone(), stat)]),
                no_file => Some(parts::list(&*self.store, name)?)
                    .filter(|parts| !parts.is_empty())
                    .map_or(no_file.map(|_| Vec::new()), Ok)?,
            },
            Names::Matching(pattern) => {
                let folder = pattern.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
                let folder = if check_name(folder).is_ok() && !folder.contains('[') { folder } else { "" };
                let matches =
                    |name: &String| check_name(name).is_ok() && pattern.is_match(name, Anchor::Whole).unwrap_or(false);
                self.store.list(folder)?.into_iter().filter(matches).collect()
            }
        };
        names.sort();
        let stats =
            names.into_iter().filter_map(|name| Some(self.store.stat(&name).transpose()?.map(|stat| (name, stat))));
        let mut files: Vec<(String, Stat)> = stats.collect::<Result<_>>()?;
        // Spark writes an empty part for a task that had no rows.
        files.retain(|(name, stat)| stat.bytes > 0 || self.path_in_folder(name).is_none());
        Ok(files)
    }

    /// What follows the table's name in that of one of its parts, if the table is a folder.
    fn path_in_folder<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(self.name().ok()?)?.strip_prefix('/')
    }

    /// Only one file is ever replaced or removed under a name, never a folder of them.
    fn refuse_folder(&self) -> Result<()> {
        match self.names {
            Names::One(ref name) if !self.store.walk(name)?.is_empty() => {
                Err(Error::new(format!("{} is a folder, which can only be read", self.location())))
            }
            _ => Ok(()),
        }
    }

    /// The same files, of which only the selected columns need be decoded.
    fn narrowed(&self, read: &Read) -> Result<Files> {
        let select = read.select.as_ref().or(self.select.as_ref());
        let wanted = select.map(Node::read::<OneOrMany<String>>).transpose()?.map(|names| names.0);
        Ok(Files { options: Arc::new(Options { wanted, ..Options::clone(&self.options) }), ..self.clone() })
    }

    fn sources(&self) -> Result<(Sources, u64)> {
        self.sources_but(&[])
    }

    fn sources_but(&self, skipped: &[String]) -> Result<(Sources, u64)> {
        let mut existing = self.existing()?;
        existing.retain(|(name, _)| !skipped.contains(name));
        if existing.is_empty() {
            let error = Error::of(ErrorKind::NotFound, format!("there is no file {}", self.location()));
            let Names::One(name) = &self.names else { return Err(error) };
            let neighbours = self.store.list(name.rsplit_once('/').map_or("", |(folder, _)| folder))?;
            return Err(match crate::error::closest(name, neighbours.iter().map(String::as_str)) {
                Some(near) => error.hint(format!("did you mean `{near}`?")),
                None => error,
            });
        }
        let bytes = existing.iter().map(|(_, stat)| stat.bytes).sum();
        Ok((existing.into_iter().map(|(name, _)| name).collect(), bytes))
    }

    fn open(&self, sources: &Sources, index: usize, journal: &Journal) -> Result<(Stream, Layout)> {
        let (options, journal, home) = (self.options.clone(), journal.clone(), self.home.clone());
        let source = Source { sources: sources.clone(), index, options, journal, home };
        let (rows, layout) = format::read(self.store.open(&sources[index])?, &source)?;
        match self.path_in_folder(&sources[index]) {
            Some(path) => Ok((parts::with_partition_columns(rows, path), layout)),
            None => Ok((rows, layout)),
        }
    }

    /// Every column of every file.
    fn columns(&self, sources: &Sources) -> Result<Schema> {
        (0..sources.len()).try_fold(Schema::default(), |all, index| {
            let (rows, _) = self.open(sources, index, &Journal::quiet())?;
            let new = rows.schema().names().filter(|name| index == 0 || all.find(name).is_none()).cloned();
            Ok(all.with(new).with_open(all.is_open() || rows.schema().is_open()))
        })
    }

    fn selected(&self, schema: Schema, read: &Read) -> Result<Schema> {
        let Some(select) = read.select.as_ref().or(self.select.as_ref()) else { return Ok(schema) };
        let names: OneOrMany<Spanned<String>> = select.read()?;
        Ok(Schema::new(Error::all(names.0.iter().map(|name| name.check(|name| schema.resolve(name))))?))
    }

    fn read_many(&self, sources: Sources, read: &Read) -> Result<Stream> {
        let (schema, files, journal) = (self.columns(&sources)?, self.clone(), read.journal.clone());
        let mine = read.shard.filter(|shard| sources.len() >= shard.count).unwrap_or(Shard { index: 0, count: 1 });
        let all = schema.clone();
        let tasks = (mine.index..sources.len()).step_by(mine.count).flat_map(move |index| {
            let (rows, failure) = match files.open(&sources, index, &journal) {
                Ok((rows, _)) => (Some(aligned(rows, all.clone()).into_tasks()), None),
                Err(error) => (None, Some(Err(error))),
            };
            rows.into_iter().flatten().chain(failure)
        });
        Ok(Stream::new(schema, tasks))
    }

    fn name(&self) -> Result<&str> {
        match &self.names {
            Names::One(name) => Ok(name),
            Names::Matching(_) => Err(Error::new(format!("{} is a pattern, and cannot be written", self.location()))),
        }
    }

    /// Hidden, so that no pattern reads it.
    fn part(&self, shard: Shard) -> Result<String> {
        let name = self.name()?;
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        Ok(format!("{folder}.{file}.shard-{}-of-{}", shard.index + 1, shard.count))
    }

    /// Appending writes the old rows again before the new ones, so that it is as atomic as any write.
    fn after_old_rows(&self, rows: Stream, options: &mut Options, journal: &Journal) -> Result<Stream> {
        let (old, layout) = self.open(&self.sources()?.0, 0, &journal.aside())?;
        if layout.skipped_lines > 0 || layout.sheets.len() > 1 {
            return Err(Error::new(format!(
                "cannot append to {}: its title or its other sheets would be lost",
                self.location()
            )));
        }
        options.sep = options.sep.take().or(layout.sep.as_deref().map(Spanned::from));
        options.sheet = layout.sheet;
        options.format = Some(layout.format);
        let old = Spool::close(&self.home, old)?;
        let schema = old.schema().with(rows.schema().names().filter(|name| old.schema().find(name).is_none()).cloned());
        let tasks = old.select(schema.clone()).into_tasks().chain(aligned(rows, schema.clone()).into_tasks());
        Ok(Stream::new(schema, tasks))
    }
}

/// The old rows and the new. An upload, or a run of another workspace, does not wait for this workspace's locks.
struct Appended {
    staged: Box<dyn Staged>,
    files: Files,
    old: Option<Stat>,
}

impl Staged for Appended {
    fn commit(self: Box<Self>) -> Result<()> {
        if self.files.store.stat(self.files.name()?)? != self.old {
            let message = format!("{} changed while rows were being added to it", self.files.location());
            return Err(Error::of(ErrorKind::Conflict, message).hint("run it again; none was added"));
        }
        self.staged.commit()
    }
}

/// Gives rows the columns of a wider table, whose spelling of a name wins.
fn aligned(rows: Stream, schema: Schema) -> Stream {
    if schema.is_open() {
        return rows;
    }
    rows.map(schema.clone(), move |batch| {
        let renamed = batch.columns().map(|(name, column)| (schema.find(name).unwrap_or(name).clone(), column.clone()));
        Ok(batch.without_columns().with_columns(renamed).select(&schema))
    })
}

impl Table for Files {
    fn location(&self) -> String {
        match &self.names {
            Names::One(name) => self.store.location(name),
            Names::Matching(pattern) => self.store.location(pattern.as_str()),
        }
    }

    fn schema(&self, read: &Read) -> Result<Option<Schema>> {
        let sources: Sources = self.existing()?.into_iter().map(|(name, _)| name).collect();
        (!sources.is_empty()).then(|| self.selected(self.narrowed(read)?.columns(&sources)?, read)).transpose()
    }

    fn layout(&self) -> Result<Option<Layout>> {
        Ok(Some(self.narrowed(&Read::default())?.open(&self.sources()?.0, 0, &Journal::quiet())?.1))
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        let (sources, bytes) = self.sources_but(&read.skipped_files)?;
        read.journal.expect(bytes);
        let count = sources.len();
        let files = self.narrowed(read)?;
        let mut rows =
            if count == 1 { files.open(&sources, 0, &read.journal)?.0 } else { files.read_many(sources, read)? };
        if let Some(shard) = read.shard.filter(|shard| count < shard.count) {
            // Every shard cuts the same blocks, and parses only its own.
            let schema = rows.schema().clone();
            let mine = rows
                .into_tasks()
                .enumerate()
                .filter(move |(at, task)| at % shard.count == shard.index || task.is_err());
            rows = Stream::new(schema, mine.map(|(_, task)| task));
        }
        let schema = self.selected(rows.schema().clone(), read)?;
        Ok(if read.select.is_some() || self.select.is_some() { rows.select(schema) } else { rows })
    }

    fn write(&self, mut rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        if let Some(shard) = write.shard {
            let mut file = self.store.create(&self.part(shard)?)?;
            format::write_frames(rows, &mut file)?;
            return file.finish();
        }
        let (name, mut options) = (self.name()?, Options::clone(&self.options));
        format::check_writable(name, &options)?;
        let old = (write.mode != WriteMode::Create).then(|| self.store.stat(name)).transpose()?;
        if old == Some(None) {
            self.refuse_folder()?;
        }
        if old.iter().flatten().any(|stat| stat.bytes > 0) {
            rows = self.after_old_rows(rows, &mut options, &write.journal)?;
        }
        let mut file = self.store.create(name)?;
        format::write(rows, &mut file, name, &options, &self.home)?.note(&self.location(), &write.journal);
        let staged = file.finish()?;
        Ok(if let Some(old) = old { Box::new(Appended { staged, files: self.clone(), old }) } else { staged })
    }

    fn place(&self) -> Option<(Arc<dyn Store>, String)> {
        Some((self.store.clone(), self.name().ok()?.to_owned()))
    }

    fn files(&self) -> Result<Vec<StoredFile>> {
        let file = |(name, stat)| StoredFile { store: self.store.clone(), name, stat };
        Ok(self.existing()?.into_iter().map(file).collect())
    }

    fn delete(&self) -> Result<()> {
        let existing = self.existing()?;
        if existing.iter().any(|(name, _)| self.path_in_folder(name).is_some()) {
            self.refuse_folder()?;
        }
        existing.iter().try_for_each(|(name, _)| self.store.remove(name))
    }

    fn version(&self) -> Result<Option<String>> {
        let files =
            self.existing()?.into_iter().map(|(name, stat)| format!("{name} {} {}\n", stat.bytes, stat.version));
        Ok(Some(format!("{}{:?}", files.collect::<String>(), self.options)))
    }

    fn publish_shards(&self, count: usize, write: &Write) -> Result<()> {
        let parts: Vec<String> = (0..count).map(|index| self.part(Shard { index, count })).collect::<Result<_>>()?;
        let open = |(index, part): (usize, &String)| match self.store.stat(part)? {
            Some(_) => format::read_frames(self.store.open(part)?, Sources::default()),
            None => Err(Error::new(format!("shard {}/{count} of {} has not been written", index + 1, self.location()))),
        };
        let streams = Error::all(parts.iter().enumerate().map(open))?;
        let schema = Schema::new(streams.iter().flat_map(|rows| rows.schema().names().cloned()));
        let mut streams: Vec<_> =
            streams.into_iter().map(|rows| rows.select(schema.clone()).batches().peekable()).collect();
        // Back in the order of the input. An error comes first.
        let first_origin =
            |batch: &Result<Batch>| batch.as_ref().ok().and_then(|batch| batch.origins().first().copied());
        let batches = std::iter::from_fn(move || {
            let heads = streams.iter_mut().filter_map(|stream| Some((first_origin(stream.peek()?), stream)));
            heads.min_by_key(|(origin, _)| *origin)?.1.next()
        });
        self.write(Stream::from_batches(schema, batches), &Write { shard: None, ..write.clone() })?.commit()?;
        parts.iter().try_for_each(|part| self.store.remove(part))
    }
}
