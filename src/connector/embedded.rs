//! Datasets in the embedded index, which lives in the workspace.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::service::require_shards;
use super::{Declared, Read, Shard, Staged, Table, Write};
use crate::config::{Node, WriteMode};
use crate::error::{Error, Result};
use crate::search::{Index, IndexOptions, Pending, Searcher, Template};
use crate::state::Home;
use crate::table::{Schema, Stream};

struct Embedded {
    home: Home,
    name: String,
    /// Inside the home folder.
    folder: String,
    definition: Json,
    select: Option<Node>,
}

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    let options: IndexOptions = declared.dataset_options()?;
    let name = options.name()?.to_owned();
    let definition = options.definition()?;
    Index::check_definition(&definition).map_err(|error| error.at(&options.body.span))?;
    let connector: String = url::form_urlencoded::byte_serialize(declared.connector_name.as_bytes()).collect();
    let folder = format!("indexes/{}/{name}", connector.replace('.', "%2E"));
    Ok(Arc::new(Embedded { home: declared.home.clone(), name, folder, definition, select: options.select }))
}

impl Embedded {
    fn index(&self) -> Index {
        Index::new(&self.name, &self.home.path().join(&self.folder))
    }

    /// Where a shard leaves its rows.
    fn staging(&self, Shard { index, count }: Shard) -> Index {
        Index::new(&self.name, &self.home.path().join(format!("{}#{index}-of-{count}", self.folder)))
    }

    fn select(&self, read: &Read) -> Result<Option<Template>> {
        read.select.as_ref().or(self.select.as_ref()).map(Template::literal).transpose()
    }
}

impl Table for Embedded {
    fn location(&self) -> String {
        format!("the embedded index .matchbook/{}", self.folder)
    }

    fn schema(&self, read: &Read) -> Result<Option<Schema>> {
        let select = self.select(read)?;
        self.index().schema(select.as_ref())
    }

    fn read(&self, read: &Read) -> Result<Stream> {
        let share = read.shard.map_or((0, 1), |shard| (shard.index, shard.count));
        self.index().read(self.select(read)?.as_ref(), share, &read.journal)
    }

    fn write(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        self.home.folder("indexes")?;
        Ok(Box::new(match write.shard {
            None => self.index().write(rows, self.definition.clone(), write.mode, 0, &write.journal)?,
            // Scores and guessed types depend on all the rows, so a shard only stores its own.
            Some(shard) => {
                let stored_only = json!({"mappings": {"dynamic": false}});
                self.staging(shard).write(rows, stored_only, WriteMode::Create, shard.index, &write.journal)?
            }
        }))
    }

    fn publish_shards(&self, count: usize, write: &Write) -> Result<()> {
        let shards: Vec<Index> = (0..count).map(|index| self.staging(Shard { index, count })).collect();
        let versions = Error::all(shards.iter().map(Index::version))?;
        require_shards(&(0..count).filter(|index| versions[*index].is_none()).collect::<Vec<_>>(), count)?;
        let parts = Error::all(shards.iter().map(|shard| shard.read(None, (0, 1), &write.journal.aside())))?;
        let schema = Schema::new(parts.iter().flat_map(|part| part.schema().names().cloned()));
        let rows = Stream::new(schema, parts.into_iter().flat_map(Stream::into_tasks));
        self.index().write(rows, self.definition.clone(), write.mode, 0, &write.journal)?.commit()?;
        shards.iter().try_for_each(Index::delete)
    }

    fn delete(&self) -> Result<()> {
        self.index().delete()
    }

    fn version(&self) -> Result<Option<String>> {
        self.index().version()
    }

    fn searcher(&self) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(self.index()))
    }
}

impl Staged for Pending {
    fn commit(self: Box<Self>) -> Result<()> {
        Pending::commit(*self)
    }
}
