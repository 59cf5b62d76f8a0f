//! The three modes of writing, alone or as one of several shards.

use std::ops::Range;

use elasticsearch::http::Method;
use serde_json::{Value as Json, json};

use super::bulk::{Action, Load, with_checked_ids};
use super::client::in_path;
use super::columns::Columns;
use super::indexes::{BUILT, SHARED, Stored};
use super::target::{Cluster, RANK};
use crate::config::WriteMode;
use crate::connector::service::require_shards;
use crate::connector::{Read, Shard, Staged, Write};
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::journal::{EntryLevel, Journal};
use crate::search::{ID, with_ids};
use crate::table::{Schema, Stream};

/// Each shard ranks its rows within a range of this size.
const SHARD_RANKS: u64 = 1 << 40;
const ALL_RANKS: Range<u64> = 0..i64::MAX as u64;

/// The work left for the commit.
struct Later(Box<dyn FnOnce() -> Result<()> + Send>);

impl Staged for Later {
    fn commit(self: Box<Self>) -> Result<()> {
        self.0()
    }
}

/// An index that is deleted unless it is taken.
struct Draft {
    cluster: Cluster,
    index: Option<String>,
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(index) = &self.index {
            // If the cluster is down, the next run sweeps it.
            let _ = self.cluster.client.attempt(Method::Delete, &in_path(index), None);
        }
    }
}

/// Rows with their ids, on their way to a new index.
struct Documents {
    rows: Stream,
    columns: Columns,
    has_own_ids: bool,
}

/// In the words of the embedded index.
fn tally_overwritten(rows: u64, mode: WriteMode, journal: &Journal) {
    let level = if mode == WriteMode::Update { EntryLevel::Note } else { EntryLevel::Warning };
    journal.tally(level, format_args!("rows written over an earlier one with the same `{ID}`"), rows as usize);
}

fn within(ranks: &Range<u64>) -> Json {
    json!({"range": {RANK: {"gte": ranks.start, "lt": ranks.end}}})
}

impl Cluster {
    pub(super) fn stage(&self, rows: Stream, write: &Write) -> Result<Box<dyn Staged>> {
        let (cluster, journal, mode) = (self.clone(), write.journal.clone(), write.mode);
        let has_own_ids = rows.schema().contains(ID);
        let rows = with_checked_ids(with_ids(rows, write.shard.map_or(0, |shard| shard.index)));
        if write.shard.is_none() && mode != WriteMode::Create && self.stored(&self.name)?.is_some() {
            // The cluster cannot take rows back, so none is sent until the recipe has made them all.
            let mut spool = Spool::new(&self.home, rows.schema());
            spool.fill(rows, |_| journal.check())?;
            return Ok(Box::new(Later(Box::new(move || {
                cluster.merge(spool.into_stream()?, mode, has_own_ids, &journal)
            }))));
        }
        let (columns, rows) = Columns::learn(&self.home, rows, &self.definition)?;
        let documents = Documents { rows, columns, has_own_ids };
        if let Some(shard) = write.shard {
            return self.stage_part(documents, shard, &journal);
        }
        let index = self.new_index_name(BUILT);
        let mut draft = Draft { cluster, index: Some(index.clone()) };
        self.create_index(&index, documents.rows.schema(), &documents.columns, json!({}))?;
        self.build(&index, documents, ALL_RANKS, &journal)?;
        Ok(Box::new(Later(Box::new(move || {
            // Kept even if the swap fails: it may have happened all the same.
            draft.index.take();
            let draft = draft;
            draft.cluster.swap_in(&index, &[])
        }))))
    }

    /// Fills an index that no one reads yet, and checks that the cluster holds what it was sent.
    fn build(&self, index: &str, documents: Documents, ranks: Range<u64>, journal: &Journal) -> Result<()> {
        let has_own_ids = documents.has_own_ids;
        let names = self
            .stored(index)?
            .ok_or_else(|| self.missing())?
            .names
            .extended(&Schema::default(), documents.rows.schema());
        let load =
            Load { index: index.to_owned(), names, action: Action::Build, first_rank: Some(ranks.start), has_own_ids };
        let sent = self.load(&load, documents.rows, journal)?;
        // Had it been deleted meanwhile, the next request would have made another, which would not be ours.
        let is_intact = self.stored(index)?.is_some_and(|stored| stored.is_ours);
        let (held, _) = self.census(index, &ranks)?;
        if !is_intact || held > sent || (held < sent && !has_own_ids) {
            return Err(Error::new(format!(
                "{}: {sent} rows were sent, and the new index holds {held}",
                self.client.label
            ))
            .hint("another run may be writing this dataset; nothing was published"));
        }
        tally_overwritten(sent - held, WriteMode::Create, journal);
        Ok(())
    }

    /// How many documents have one of these ranks, and the first rank after theirs.
    fn census(&self, index: &str, ranks: &Range<u64>) -> Result<(u64, u64)> {
        self.refresh(index)?;
        let body = json!({"query": within(ranks), "size": 1, "sort": [{RANK: "desc"}], "_source": false, "track_total_hits": true});
        let page = self.search_once(&format!("{}/_search", in_path(index)), &body, &Journal::default())?;
        let last = page.hits.hits.first().and_then(|hit| hit.sort.first()?.as_u64());
        Ok((page.hits.total.value, last.map_or(ranks.start, |last| last + 1)))
    }

    /// Adds rows to the published index. Their ids make it safe to run again after a failure.
    fn merge(&self, rows: Stream, mode: WriteMode, has_own_ids: bool, journal: &Journal) -> Result<()> {
        let stored = self.stored(&self.name)?.ok_or_else(|| self.missing())?;
        self.record_columns(&stored, rows.schema())?;
        let first_rank =
            stored.is_ours.then(|| self.census(&stored.index, &ALL_RANKS)).transpose()?.map(|(_, next)| next);
        let before = self.count()?;
        let action = if mode == WriteMode::Update { Action::Update } else { Action::Replace };
        let names = if stored.is_ours { stored.names.extended(&stored.schema, rows.schema()) } else { stored.names };
        let loaded = self.load(
            &Load { index: self.name.clone(), names, action, first_rank, has_own_ids },
            rows,
            &Journal::default(),
        );
        let sent = loaded.map_err(|error| {
            error.hint("some rows may have been written: running again completes them and doubles none")
        })?;
        tally_overwritten((before + sent).saturating_sub(self.count()?), mode, journal);
        Ok(())
    }

    /// The published documents, once searches see them all.
    fn count(&self) -> Result<u64> {
        self.refresh(&self.name)?;
        let (path, body) = (format!("{}/_search", in_path(&self.name)), json!({"size": 0, "track_total_hits": true}));
        Ok(self.search_once(&path, &body, &Journal::default())?.hits.total.value)
    }

    /// The alias by which the shards of a run find their common index. Another `body` is another index.
    fn meeting_point(&self, count: usize) -> String {
        self.own_name(&format!("of-{count}-{}", &blake3::hash(self.definition.to_string().as_bytes()).to_hex()[..8]))
    }

    /// The alias that says that a shard has finished.
    fn done(&self, Shard { index, count }: Shard) -> String {
        format!("{}-done-{}", self.meeting_point(count), index + 1)
    }

    fn shared_index(&self, documents: &Documents, count: usize) -> Result<Stored> {
        let alias = self.meeting_point(count);
        if let Some(stored) = self.stored(&alias)? {
            return Ok(stored);
        }
        // An alias has one write index at most, so of the shards that get here together, all but one fail.
        let aliases = json!({&alias: {"is_write_index": true}});
        let created =
            self.create_index(&self.new_index_name(SHARED), documents.rows.schema(), &documents.columns, aliases);
        self.stored(&alias)?.ok_or_else(|| created.err().unwrap_or_else(|| self.missing()))
    }

    fn stage_part(&self, documents: Documents, shard: Shard, journal: &Journal) -> Result<Box<dyn Staged>> {
        let Stored { index, .. } = self.shared_index(&documents, shard.count)?;
        let (done, schema) = (self.done(shard), documents.rows.schema().clone());
        self.client.find(Method::Delete, &format!("{}/_alias/{}", in_path(&index), in_path(&done)))?;
        // A rerun ranks its rows after those of the earlier try, and then deletes what is left of these.
        let mine = shard.index as u64 * SHARD_RANKS..(shard.index as u64 + 1) * SHARD_RANKS;
        let (earlier, next) = self.census(&index, &mine)?;
        self.build(&index, documents, next..mine.end, journal)?;
        if earlier > 0 {
            let stale = mine.start..next;
            self.client.call(
                Method::Post,
                &format!("{}/_delete_by_query", in_path(&index)),
                &json!({"query": within(&stale)}),
            )?;
            if self.census(&index, &stale)?.0 > 0 {
                return Err(Error::new(format!("{}: rows of this shard's earlier try remain", self.client.label))
                    .hint("run it again"));
            }
        }
        self.record_columns(&self.stored(&index)?.ok_or_else(|| self.missing())?, &schema)?;
        let cluster = self.clone();
        Ok(Box::new(Later(Box::new(move || {
            cluster.change_aliases(vec![json!({"add": {"index": index, "alias": done}})])
        }))))
    }

    pub(super) fn publish_parts(&self, count: usize, write: &Write) -> Result<()> {
        let (index, aliases) = self.aliases(&self.meeting_point(count))?.pop().unwrap_or_default();
        let missing: Vec<usize> =
            (0..count).filter(|&index| !aliases.contains(&self.done(Shard { index, count }))).collect();
        require_shards(&missing, count)?;
        let mut published = None;
        if write.mode == WriteMode::Create || self.stored(&self.name)?.is_none() {
            self.swap_in(&index, &aliases)?;
            published = Some(index.as_str());
        } else {
            let parts = self.stored(&index)?.ok_or_else(|| self.missing())?;
            let read = Read { journal: write.journal.clone(), ..Read::default() };
            self.merge(self.scroll(parts, Default::default(), &read)?, write.mode, false, &write.journal)?;
        }
        self.sweep(&[SHARED], published)
    }
}
