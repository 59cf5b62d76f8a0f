//! The `dedupe` step.

use std::sync::Arc;

use super::entities::{Entities, Lasting};
use super::kept::Keeper;
use super::matching::Matching;
use super::names::RowNames;
use super::near_misses::{self, NearMisses};
use super::options::{Options, matching_step, refuse_clash};
use super::results::CANDIDATE;
use super::review::{self, Reviewed};
use super::sources::{SOURCE, Sources};
use super::summary::MatchSummary;
use super::tables::{Tables, rewritten, shown};
use crate::config::{OneOrMany, Spanned};
use crate::connector::decided::CLUSTER;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::link::Model;
use crate::link::hash::{self, Filter};
use crate::link::job::Scored;
use crate::link::resolve::groups::Groups;
use crate::link::resolve::{Matches, Resolution, Settings};
use crate::step::{Example, Planned, Planning, Step, StepContext};
use crate::table::{Batch, Column, Name, Schema, Stream, Value};

pub const CLUSTER_SIZE: &str = "cluster_size";
const RESULTS: [&str; 4] = [CLUSTER, CLUSTER_SIZE, "match_probability", "match_status"];

matching_step! {
    /// Finds the rows that are the same person or thing, with no rules and no labels.
    ///
    /// Adds `cluster_id`, `cluster_size`, `match_probability` and `match_status` (`sure`, `doubtful` or `none`).
    /// A new cluster takes the id of its first row, or else that row's number. A row that was nearly put with another
    /// has it in `candidate_id`, `candidate_probability` and `candidate_reason`.
    pub struct Dedupe {
        /// More datasets, each with its own columns. Their rows follow the input's, and `match_source` tells them
        /// apart.
        #[serde(default)]
        datasets: OneOrMany<Spanned<String>>,
        /// What `match_source` calls the input and then each of `datasets`. By default, their own names.
        source_names: Option<Spanned<Vec<String>>>,
        /// The sources that are free of duplicates, so that a cluster holds one of their rows at most.
        #[serde(default)]
        distinct: OneOrMany<Spanned<String>>,
        /// A name under which the clusters are kept, so that their ids last from run to run. It needs `id`.
        entities: Option<Spanned<String>>,
        /// A dataset that gets the merges and splits since the last run. It needs `entities`.
        changes: Option<Spanned<String>>,
        /// Matches only the new and changed rows against the stored entities, with the stored model.
        #[serde(default)]
        incremental: bool,
    }
}

impl Step for Dedupe {
    const NAME: &'static str = "dedupe";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "id,name,born\na,Ana Royer,1950-03-02\nb,Luc Fay,1962-11-20\nc,Ana Roier,02/03/1950\n",
        steps: "- dedupe: {id: id}\n- keep: {select: [id, cluster_id, cluster_size]}",
        output: "id,cluster_id,cluster_size\na,a,2\nb,b,1\nc,a,2\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let sources = Sources::plan(&self.datasets.0, self.source_names.as_ref(), &self.distinct.0, planning)?;
        let all = sources.schema();
        let options = self.shared().resolve(planning, [&all; 2], &sources.schemas(), Matches::Many)?;
        // The result of an earlier run is there to be replaced.
        if !RESULTS.iter().all(|name| all.contains(&options.prefixed(name))) {
            refuse_clash(Dedupe::NAME, &all, added(&options, sources.are_several()))?;
        }
        let changes = self.changes.as_ref().map(|name| planning.writes(name)).transpose()?;
        if let Some(name) = self.what_changed.as_ref().filter(|_| self.incremental) {
            let error = Error::new("`what_changed` needs all the rows, and an incremental run sees some");
            return Err(error.hint("`changes` lists its merges and splits").at(&name.span));
        }
        let lasting = match (self.entities, options.request.id.left.clone()) {
            (Some(name), _) if sources.are_several() => {
                return Err(Error::new("`entities` needs one table, whose ids name its rows").at(&name.span));
            }
            (Some(name), Some(id)) => Some(Lasting { name: name.value, id, changes, incremental: self.incremental }),
            (Some(name), None) => {
                return Err(Error::new("`entities` needs `id`, to know each row again").at(&name.span));
            }
            (None, _) if changes.is_some() || self.incremental => {
                return Err(Error::new("`changes` and `incremental` need `entities`"));
            }
            (None, _) => None,
        };
        let schema = all.with(added(&options, sources.are_several()));
        Ok(Planned::new(schema, move |rows, context| run(rows, &sources, options, lasting, &context)).needs_all_rows())
    }
}

fn added(options: &Options, has_sources: bool) -> impl Iterator<Item = Name> {
    has_sources.then_some(SOURCE).into_iter().chain(RESULTS).chain(CANDIDATE).map(|name| options.prefixed(name))
}

/// Each row's cluster id, which is that of the cluster's first row.
pub type Names = Arc<dyn Fn(&[u32]) -> Column + Send + Sync>;

/// What `dedupe` found for the rows that it worked on.
pub struct Clustering {
    pub groups: Groups,
    pub names: Names,
    pub near_misses: NearMisses,
    /// At each cluster's first row, its size.
    pub sizes: Vec<u32>,
    pub clusters: usize,
    /// For each input row, its place among those rows, unless it is its own.
    pub places: Option<Vec<u32>>,
}

impl Clustering {
    pub fn new(groups: Groups, near_misses: NearMisses, names: Names) -> Clustering {
        let mut sizes = vec![0; groups.first_of.len()];
        groups.first_of.iter().for_each(|&first| sizes[first as usize] += 1);
        Clustering {
            clusters: sizes.iter().filter(|size| **size > 0).count(),
            groups,
            names,
            near_misses,
            sizes,
            places: None,
        }
    }

    /// Of a table whose clusters are named by their first rows.
    pub fn named(groups: Groups, scored: Option<&Scored>, names: &RowNames, journal: &Journal) -> Clustering {
        let near_misses = scored.map(|scored| near_misses::find(&groups, scored, names)).unwrap_or_default();
        let names = cluster_names(names, &groups, journal);
        Clustering::new(groups, near_misses, names)
    }

    fn place(&self, row: usize) -> usize {
        self.places.as_ref().map_or(row, |places| places[row] as usize)
    }
}

/// Ids name clusters only if no two clusters would share one.
fn cluster_names(names: &RowNames, groups: &Groups, journal: &Journal) -> Names {
    let is_sound = |id: &String| {
        let hash = |row: u32, id: &str| {
            if id.is_empty() { 0 } else { hash::combine(hash::of_text(id), names.rows.source_of(row) as u64) }
        };
        let mut hashes = names.rows.scan(id, |row, id| (groups.first_of[row as usize] == row).then(|| hash(row, id)));
        let twice = Filter::of_repeats(hashes.iter().map(|&hash| hash as u32));
        hashes.retain(|&hash| hash == 0 || twice.contains(hash as u32));
        hashes.sort_unstable();
        let is_everywhere = names.rows.sources().iter().all(|source| source.schema().contains(id));
        let sound = is_everywhere && hashes.first() != Some(&0) && hashes.windows(2).all(|two| two[0] != two[1]);
        if !sound {
            journal.warn(format!("`{id}` has blank or repeated values, so clusters are named by row number"));
        }
        sound
    };
    let names = RowNames { id: names.id.clone().filter(is_sound), rows: names.rows.clone() };
    Arc::new(move |firsts| names.names(firsts))
}

fn run(
    rows: Stream,
    sources: &Sources,
    mut options: Options,
    lasting: Option<Lasting>,
    context: &StepContext,
) -> Result<Stream> {
    let (input, distinct_sources) = sources.read(rows, context)?;
    options.rules.distinct_sources = distinct_sources;
    let input = Arc::new(input);
    let is_incremental = lasting.as_ref().is_some_and(|lasting| lasting.incremental);
    let mut entities = lasting.map(|lasting| Entities::open(lasting, &input, &options, context)).transpose()?;
    let all = entities.as_ref().map_or(&input, |entities| &entities.rows).clone();
    let tables = Tables { left: all.clone(), right: all.clone() };
    let mut matching = Matching::new(&tables, entities.as_ref().and_then(|it| it.model.clone()), &options, context)?;
    let earlier = entities.as_mut().map(|entities| entities.earlier(&matching.inference.fields)).unwrap_or_default();
    let (scored, resolution) = matching.resolve(&earlier)?.unzip();
    let names = matching.names[0].clone();
    let groups = resolution.and_then(|resolution| resolution.groups).unwrap_or_else(|| Groups::apart(all.len()));
    if let (Some(file), Some(scored)) = (&options.save_model, &scored) {
        file.save(&Model { rules: options.rules.saved(), ..scored.model().clone() }, context)?;
    }
    for source in groups.distinct_sources.iter().filter(|source| !options.rules.distinct_sources.contains(source)) {
        let name = all.source_names().nth(*source).unwrap_or_default();
        context.journal().note(format!("`{name}` shows no duplicates, so a cluster holds one of its rows at most"));
    }
    let clustering = match entities {
        Some(entities) => {
            let near_misses = scored.as_ref().map(|scored| near_misses::find(&groups, scored, &names));
            entities.update(groups, near_misses.unwrap_or_default(), scored.as_deref(), context)?
        }
        None => Arc::new(Clustering::named(groups, scored.as_deref(), &names, context.journal())),
    };

    let groups = &clustering.groups;
    let keep = |keeper: Keeper| {
        let resolution = Resolution { groups: Some(groups.clone()), hits: Vec::new() };
        keeper.keep(&matching, scored.as_deref(), &resolution, Some(&clustering.names))
    };
    let keeper = if is_incremental { None } else { Keeper::open(&matching)? };
    let changes = keeper.map(keep).transpose()?;
    let mut summary = matching.summary;
    summary.changes = changes;
    summary.clusters = Some(clustering.clusters);
    tally(&mut summary, groups, (0..input.len()).map(|row| clustering.place(row)), &options.rules.settings);
    summary.publish(scored.as_ref().map(|scored| &*scored.scorer), context)?;
    let reviewed = groups.merges.iter().map(|merge| Reviewed::of_merge(merge, groups));
    let pairs = Tables { left: names.with_sources(), right: names.with_sources() };
    review::write(&pairs, scored.as_ref(), reviewed, Some(&clustering.names), &options, context)?;
    let members = Members::new(input.schema(), clustering, names, Arc::new(options));
    Ok(rewritten(&input, members.schema.clone(), move |first, batch| members.write(batch, first)))
}

pub fn tally(summary: &mut MatchSummary, groups: &Groups, rows: impl Iterator<Item = usize>, settings: &Settings) {
    rows.for_each(|row| summary.count_row(groups.status(row, settings)));
    groups.merges.iter().for_each(|merge| summary.count_pair(merge.probability, merge.accepted));
}

/// What the added columns are made from.
pub struct Members {
    clustering: Arc<Clustering>,
    names: RowNames,
    options: Arc<Options>,
    pub schema: Schema,
}

impl Members {
    pub fn new(input: &Schema, clustering: Arc<Clustering>, names: RowNames, options: Arc<Options>) -> Members {
        Members { schema: input.with(added(&options, names.has_sources())), clustering, names, options }
    }

    pub fn write(&self, batch: Batch, first: usize) -> Batch {
        let Clustering { groups, names, sizes, near_misses, .. } = &*self.clustering;
        let rows = (first..first + batch.len()).map(|row| self.clustering.place(row));
        let firsts: Vec<u32> = rows.clone().map(|row| groups.first_of[row]).collect();
        let probability =
            |row: usize| if groups.probability[row] > 0.0 { shown(groups.probability[row]) } else { Value::Null };
        let near_miss = |row: usize| groups.contested[row].then(|| near_misses.get(&(row as u32))).flatten();
        let source =
            self.names.has_sources().then(|| Column::repeat(&self.names.source(first as u32).into(), batch.len()));
        let results = [
            names(&firsts),
            firsts.iter().map(|&first| Value::from(sizes[first as usize] as usize)).collect(),
            rows.clone().map(probability).collect(),
            rows.clone().map(|row| groups.status(row, &self.options.rules.settings).name()).collect(),
        ];
        let columns = source.into_iter().chain(results).chain(near_misses::columns(rows.map(near_miss)));
        batch.with_columns(added(&self.options, self.names.has_sources()).zip(columns)).select(&self.schema)
    }
}
