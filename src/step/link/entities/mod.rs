//! Clusters that last: each run starts from the stored rows and their ids, and stores its own.

mod increment;
pub mod marks;
mod naming;
pub mod store;

use std::sync::Arc;

use foldhash::HashMap;

use self::marks::{CLUSTER, CONTESTED, PROBABILITY, SIZE};
use self::store::Store;
use super::dedupe::Clustering;
use super::near_misses::NearMisses;
use super::options::Options;
use super::tables::{fit_columns, rewritten};
use crate::connector::Dataset;
use crate::error::{Error, Result};
use crate::link::job::{Earlier, Scored};
use crate::link::lasting::{Change, inherit};
use crate::link::resolve::groups::Groups;
use crate::link::{Field, Model, Rows};
use crate::step::StepContext;
use crate::table::{Batch, Column, Schema, Stream};

/// The options of `dedupe` that concern entities.
pub struct Lasting {
    pub name: String,
    pub id: String,
    pub changes: Option<Dataset>,
    pub incremental: bool,
}

pub struct Entities {
    lasting: Lasting,
    store: Store,
    /// The rows to cluster: the input, or in an incremental run some stored rows and then the fresh ones.
    pub rows: Arc<Rows>,
    /// In an incremental run, the model to use.
    pub model: Option<Model>,
    /// The stored rows at the start of `rows`.
    settled: Vec<u32>,
    /// The stored cluster ids that are at stake.
    known: Column,
    /// For each of `rows`, its place in `known`, if it was stored.
    before: Vec<Option<u32>>,
    /// The stored rows that the input repeats, and that nothing touches.
    idle: Vec<u32>,
    /// For each input row, its place in `rows` followed by `idle`, unless it is its own.
    places: Option<Vec<u32>>,
    /// How common values are, if some stored rows are left out.
    counts: Option<crate::link::encode::Records>,
    is_partial: bool,
}

/// Each row of `large` whose id is in `small`, with its row there.
fn same_ids(large: &Rows, small: &Rows, id: &str) -> Result<Vec<(u32, u32)>> {
    let mut rows = HashMap::with_capacity_and_hasher(small.len(), Default::default());
    for (row, cell) in (0..).zip(small.cells(id)) {
        if cell.is_blank() || rows.insert(cell.to_text(), row).is_some() {
            let message = format!("{}: `{id}` is blank or repeated", small.take(&[row]).place(0));
            return Err(Error::new(message).hint("`entities` needs an id that names each row once"));
        }
    }
    Ok(if rows.is_empty() { Vec::new() } else { large.scan(id, |row, id| Some((row, *rows.get(id)?))) })
}

/// The stored rows that no recent one replaces, in the order in which their ids first came.
fn current_rows(store: &Store, id: &str) -> Result<Vec<u32>> {
    let (first, all) = (store.first_recent as u32, store.rows.len() as u32);
    let recent = Rows::new(Schema::new([id]), store.rows.take_batches(&(first..all).collect::<Vec<_>>()));
    let mut rows: Vec<u32> = (0..all).collect();
    for (old, new) in same_ids(&store.rows, &recent, id)?.into_iter().filter(|(old, _)| *old < first) {
        (rows[old as usize], rows[(first + new) as usize]) = (first + new, u32::MAX);
    }
    rows.retain(|&row| row != u32::MAX);
    Ok(rows)
}

impl Entities {
    pub fn open(lasting: Lasting, input: &Arc<Rows>, options: &Options, context: &StepContext) -> Result<Entities> {
        let (store, id) = (Store::open(&lasting.name, context)?, &lasting.id);
        if !store.rows.is_empty() && !store.rows.schema().contains(id) {
            return Err(Error::new(format!("the entities `{}` were stored with no column `{id}`", lasting.name)));
        }
        let (current, mut stored_row) = (current_rows(&store, id)?, vec![None; input.len()]);
        same_ids(&store.rows, input, id)?.into_iter().for_each(|(old, row)| stored_row[row as usize] = Some(old));
        let model = store.model.clone().filter(|_| lasting.incremental);
        let (settled, before, idle, places, counts, is_partial) = Default::default();
        let (rows, known) = (input.clone(), Column::from_iter([""; 0]));
        let mut entities =
            Entities { lasting, store, rows, model: None, settled, known, before, idle, places, counts, is_partial };
        match model {
            Some(stored) => {
                let model = options.model.as_ref().map_or(Ok(stored), |file| file.load())?;
                entities.choose_rows(model, current, &stored_row, options, context)?;
            }
            None => entities.number_clusters(&current, stored_row.into_iter()),
        }
        Ok(entities)
    }

    /// Numbers the clusters of the stored rows `at_stake`. `stored_rows` is what each of `rows` was.
    fn number_clusters(&mut self, at_stake: &[u32], stored_rows: impl Iterator<Item = Option<u32>>) {
        let names = self.store.rows.column(CLUSTER, at_stake);
        let mut numbers = HashMap::with_capacity_and_hasher(at_stake.len(), Default::default());
        let (mut firsts, mut number_of) = (Vec::new(), vec![0; self.store.rows.len()]);
        for (at, &row) in (0..).zip(at_stake) {
            number_of[row as usize] = *numbers.entry(names.cell(at as usize)).or_insert_with(|| {
                firsts.push(at);
                firsts.len() as u32 - 1
            });
        }
        (self.known, self.before) =
            (names.take(&firsts), stored_rows.map(|row| Some(number_of[row? as usize])).collect());
    }

    /// Puts the stored rows that matter before the input's new and changed ones.
    fn choose_rows(
        &mut self,
        mut model: Model,
        mut at_stake: Vec<u32>,
        stored_row: &[Option<u32>],
        options: &Options,
        context: &StepContext,
    ) -> Result<()> {
        let (input, stored) = (self.rows.clone(), &self.store.rows);
        let is_fresh = increment::freshness(&input, stored, stored_row);
        let schema =
            input.schema().with(stored.schema().names().filter(|name| !marks::ALL.contains(&&***name)).cloned());
        let fresh_of =
            |(first, batch): (usize, &Batch)| batch.clone().filter(|row| is_fresh[first + row]).select(&schema);
        let fresh = Rows::new(schema.clone(), input.numbered().map(fresh_of));
        let olds = || stored_row.iter().zip(&is_fresh).filter(|(_, fresh)| **fresh).map(|(old, _)| *old);
        fit_columns(&mut model, &[&schema; 2])?;
        let finder = (stored.schema().with(schema.names().cloned()).len() == stored.schema().len())
            .then(|| increment::finder(&self.store, &model, fresh.len()));
        if let Some(finder) = finder.flatten() {
            let mut touched = finder.near(&fresh, &model)?;
            touched.extend(increment::ruled(stored, &fresh, &model, options, context)?);
            touched.extend(olds().flatten().chain(self.store.first_recent as u32..stored.len() as u32));
            let is_touched = increment::with_their_clusters(stored, touched);
            at_stake.retain(|&row| is_touched[row as usize]);
            (self.counts, self.is_partial) = (Some(finder.counts), true);
        }
        let replaced: foldhash::HashSet<u32> = olds().flatten().collect();
        let settled: Vec<u32> = at_stake.iter().copied().filter(|row| !replaced.contains(row)).collect();
        let mut place_of = vec![u32::MAX; stored.len()];
        (0..).zip(&settled).for_each(|(place, &row)| place_of[row as usize] = place);
        let (mut next_fresh, first_idle) = (settled.len() as u32.., settled.len() + fresh.len());
        let place = |(old, &is_fresh): (&Option<u32>, &bool)| match old.filter(|_| !is_fresh) {
            None => next_fresh.next().unwrap_or_default(),
            Some(old) if place_of[old as usize] != u32::MAX => place_of[old as usize],
            Some(old) => {
                self.idle.push(old);
                (first_idle + self.idle.len() - 1) as u32
            }
        };
        self.places = Some(stored_row.iter().zip(&is_fresh).map(place).collect());
        let with_marks = schema.with(marks::ALL);
        let batches = stored.take_batches(&settled).into_iter().map(|batch| batch.select(&with_marks));
        self.rows = Arc::new(Rows::new(schema, batches).followed_by(&fresh));
        self.number_clusters(&at_stake, settled.iter().copied().map(Some).chain(olds()));
        (self.settled, self.model) = (settled, Some(model));
        Ok(())
    }

    pub fn earlier(&mut self, fields: &[Field]) -> Earlier {
        let settled: Vec<u32> = self.before[..self.settled.len()].iter().flatten().copied().collect();
        let rows = (0..).zip(&self.before).filter(|_| self.model.is_none());
        let mut members: Vec<(u32, u32)> = rows.filter_map(|(row, cluster)| Some(((*cluster)?, row))).collect();
        rayon::slice::ParallelSliceMut::par_sort_unstable(&mut members[..]);
        let near = (1..=4).flat_map(|gap| members.iter().zip(members.iter().skip(gap)));
        let together = near.filter(|(a, b)| a.0 == b.0).map(|(a, b)| (a.1, b.1)).collect();
        // Keys suit a table until it doubles or halves.
        let (Store { header, model, .. }, rows) = (&self.store, self.rows.len());
        let keys_suit = model.as_ref().is_some_and(|model| model.plain_fields() == fields)
            && (self.is_partial || (header.keyed_rows / 2..=2 * header.keyed_rows).contains(&rows));
        let keys = if keys_suit { header.keys.clone() } else { Vec::new() };
        Earlier { settled, together, keys, counts: self.counts.take(), ..Earlier::default() }
    }

    /// Names the clusters, and stages the new state.
    pub fn update(
        mut self,
        groups: Groups,
        near_misses: NearMisses,
        scored: Option<&Scored>,
        context: &StepContext,
    ) -> Result<Arc<Clustering>> {
        let (heirs, changes) = inherit(&groups.first_of, &self.before, self.known.len());
        let names =
            naming::name_clusters(&self.rows, &self.lasting.id, &groups.first_of, &heirs, &self.known, &self.store);
        self.write_changes(&changes, &names, context)?;
        let clustering = Arc::new(self.with_stored_results(groups, near_misses, names));

        let mut is_alive = vec![false; self.known.len()];
        heirs.iter().flatten().for_each(|&old| is_alive[old as usize] = true);
        let gone = self.known.cells().zip(is_alive).filter(|(_, alive)| !alive);
        self.store.header.retired.extend(gone.map(|(id, _)| id.to_text().into_owned()));
        self.store.header.clusters = clustering.clusters;
        let rows = self.rows_to_store(clustering.clone());
        match self.is_partial {
            true => self.store.keep_recent(rows, context)?,
            // An export that failed upstream must not retire every id.
            false if self.rows.is_empty() => {}
            false => self.store.keep_all(rows, scored, context)?,
        }
        Ok(clustering)
    }

    fn write_changes(&self, changes: &[Change], names: &Column, context: &StepContext) -> Result<()> {
        let Some(dataset) = &self.lasting.changes else { return Ok(()) };
        let row = |change: &Change| {
            let (old, new) = (self.known.value(change.old as usize), names.value(change.first_row as usize));
            vec![if change.is_merge { "merge" } else { "split" }.into(), old, new, change.rows.into()]
        };
        let schema = Schema::new(["change", "old_cluster_id", "cluster_id", "rows"]);
        let rows = Batch::from_rows(&schema, &changes.iter().map(row).collect::<Vec<_>>());
        context.write(dataset, Stream::from_table(rows))
    }

    /// Settled rows keep the probability with which they joined and their doubts, and idle rows everything.
    fn with_stored_results(&mut self, groups: Groups, near_misses: NearMisses, names: Column) -> Clustering {
        let (stored, worked) = (&self.store.rows, self.rows.len());
        let [idle_names, idle_sizes] = [CLUSTER, SIZE].map(|mark| stored.column(mark, &self.idle));
        let names: Column =
            if self.idle.is_empty() { names } else { names.cells().chain(idle_names.cells()).collect() };
        let mut clustering = Clustering::new(groups, near_misses, Arc::new(move |firsts| names.take(firsts)));
        let Clustering { groups, near_misses, sizes, clusters, places, .. } = &mut clustering;
        *places = self.places.take();
        *clusters += if self.is_partial { self.store.header.clusters.saturating_sub(self.known.len()) } else { 0 };
        sizes.extend(idle_sizes.cells().map(|size| size.to_text().parse().unwrap_or(1)));
        groups.first_of.extend(worked as u32..sizes.len() as u32);
        groups.probability.resize(sizes.len(), 0.0);
        groups.contested.resize(sizes.len(), false);
        for (first, rows) in [(0, &self.settled), (worked, &self.idle)] {
            let [probabilities, doubts] = [PROBABILITY, CONTESTED].map(|mark| stored.column(mark, rows));
            for (row, (probability, doubt)) in (first..).zip(probabilities.cells().zip(doubts.cells())) {
                let kept = probability.to_text().parse().ok().filter(|probability| *probability > 0.0);
                let is_alone = sizes[groups.first_of[row] as usize] == 1;
                groups.probability[row] = if is_alone { 0.0 } else { kept.unwrap_or(groups.probability[row]) };
                groups.contested[row] |= !doubt.is_blank();
                if let Some(near_miss) = marks::near_miss(doubt) {
                    near_misses.entry(row as u32).or_insert(near_miss);
                }
            }
        }
        clustering
    }

    /// The rows with their marks. After a partial run, only those that the first file does not have as they are.
    fn rows_to_store(&self, clustering: Arc<Clustering>) -> Stream {
        let schema = self.rows.schema().with(marks::ALL);
        let is_old = |&row: &u32| (row as usize) < self.store.first_recent;
        let is_old: Vec<bool> = self.settled.iter().filter(|_| self.is_partial).map(is_old).collect();
        let marked = move |first: usize, batch: Batch| {
            let new = batch.clone().with_columns(marks::of(&clustering, first..first + batch.len()));
            let both = marks::ALL.map(|mark| batch.get(mark).zip(new.get(mark)));
            let is_same = |row: usize| both.iter().flatten().all(|(old, new)| old.text(row) == new.text(row));
            new.clone().filter(|row| is_old.get(first + row) != Some(&true) || !is_same(row))
        };
        rewritten(&self.rows, schema.clone(), marked).select(schema)
    }
}
