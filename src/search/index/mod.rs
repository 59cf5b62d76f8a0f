//! The embedded index.
//!
//! An index is a folder: a manifest, and the parts that it lists. A part is one immutable file with up to a
//! million rows, which holds each column as its distinct values and a code per row, and for each field a tantivy
//! segment (from a term to its rows) beside the terms of each distinct value (from a row to its terms).
//! A search takes its candidates from the segment of its most selective clause, then scores each from its terms.

mod answer;
mod column;
mod compile;
mod field;
mod invert;
mod manifest;
mod matcher;
mod part;
mod phrase;
mod ranking;
mod replace;
mod segment;
mod snapshot;
mod tally;
mod vocabulary;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::answer::Bound;
use self::manifest::Manifest;
use self::snapshot::Snapshot;
pub use self::write::Pending;
use super::mapping::Mapping;
use super::query::Search;
use super::{ID, Prepared, Searcher, Template};
use crate::config::WriteMode;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::table::{Batch, Origin, Schema, Sources, Stream, Task};

/// A handle on an index, which need not exist. Each call sees what was last committed.
#[derive(Clone)]
pub struct Index {
    name: String,
    folder: PathBuf,
}

impl Index {
    pub fn new(name: &str, folder: &Path) -> Index {
        Index { name: name.to_owned(), folder: folder.to_owned() }
    }

    /// Refuses settings and mappings that the embedded index cannot honour.
    pub fn check_definition(definition: &serde_json::Value) -> Result<()> {
        Mapping::read(definition.clone()).map(drop)
    }

    /// `_id`, then the columns in the order in which they were first written.
    pub fn schema(&self, select: Option<&Template>) -> Result<Option<Schema>> {
        let select = select.map(|template| Search::parse(template, &[])).transpose()?;
        let stored = Manifest::load(&self.folder)?.map(|manifest| Schema::new([ID]).with(manifest.columns));
        Ok(stored.map(|stored| select.iter().fold(stored, |stored, select| select.returned(stored))))
    }

    pub fn version(&self) -> Result<Option<String>> {
        Ok(Manifest::load(&self.folder)?.map(|manifest| manifest.version))
    }

    fn snapshot(&self) -> Result<Arc<Snapshot>> {
        Snapshot::open(&self.folder)?.map(Arc::new).ok_or_else(|| {
            Error::of(ErrorKind::NotFound, format!("the index `{}` has not been written yet", self.name))
                .hint("run the recipe that writes it")
        })
    }

    /// The rows that match `select`, in the order in which they were written.
    /// `share` keeps one of some number of consecutive shares of the index.
    pub fn read(&self, select: Option<&Template>, share: (usize, usize), journal: &Journal) -> Result<Stream> {
        let snapshot = self.snapshot()?;
        let select = select.map(|template| Bound::new(snapshot.clone(), template)).transpose()?;
        select.iter().flat_map(Bound::warnings).for_each(|warning| journal.warn(warning));
        let schema = select.as_ref().map_or(&snapshot.schema, Bound::schema).clone();
        let (total, (index, count)) = (snapshot.rows(), share);
        let wanted = total * index / count..total * (index + 1) / count;
        let (sources, journal): (Sources, _) = ([self.name.clone()].into(), journal.clone());
        journal.expect(wanted.len() as u64);
        let (mut first, select) = (0, select.map(Arc::new));
        let mut blocks = Vec::new();
        for (number, part) in snapshot.parts.iter().enumerate() {
            let rows = wanted.start.saturating_sub(first)..wanted.end.saturating_sub(first).min(part.rows());
            let block = |start: usize| (number, first, start as u32..rows.end.min(start + Stream::BATCH_ROWS) as u32);
            blocks.extend(rows.clone().step_by(Stream::BATCH_ROWS).map(block));
            first += part.rows();
        }
        let columns = schema.clone();
        let tasks = blocks.into_iter().map(move |(part, first, rows)| {
            journal.advance(rows.len() as u64);
            let (snapshot, select, sources, columns) =
                (snapshot.clone(), select.clone(), sources.clone(), columns.clone());
            Ok(Box::new(move || {
                let mut places: Vec<_> = rows.map(|row| part::Place { part: part as u32, row }).collect();
                select.iter().try_for_each(|select| select.retain(&mut places))?;
                let origins = places.iter().map(|place| Origin::new(0, first as u64 + u64::from(place.row) + 1));
                snapshot.fetch(&places, &columns, Batch::new(sources, origins.collect()))
            }) as Task)
        });
        Ok(Stream::new(schema, tasks))
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(manifest::FILE).exists()
    }

    /// Writes the whole index again, with its own settings and mappings.
    pub fn replace_rows(&self, rows: Stream) -> Result<()> {
        let definition = self.snapshot()?.mapping.definition.clone();
        self.write(rows, definition, WriteMode::Create, 0, &Journal::quiet())?.commit()
    }

    /// Removes the parts of writes that were never committed. Call it while nobody writes.
    pub fn remove_unlisted_in(folder: &Path) -> Result<()> {
        match Manifest::load(folder) {
            Ok(Some(manifest)) => manifest.publish(folder).context(folder.display()),
            Ok(None) => std::fs::remove_dir_all(folder).context(folder.display()),
            // Whoever reads it says what is wrong.
            Err(_) => Ok(()),
        }
    }

    pub fn delete(&self) -> Result<()> {
        Manifest::remove(&self.folder)?;
        match self.folder.exists() {
            true => std::fs::remove_dir_all(&self.folder).context(self.folder.display()),
            false => Ok(()),
        }
    }
}

impl Searcher for Index {
    fn check(&self, template: &Template) -> Result<()> {
        Search::parse(template, &[]).map(drop)
    }

    fn prepare(&self, template: &Template) -> Result<Box<dyn Prepared>> {
        Ok(Box::new(Bound::new(self.snapshot()?, template)?))
    }
}
