//! A kept match in memory, whose result follows each decision and each new threshold with no run.
//!
//! The result is that of the run's own answers under today's thresholds. Where the answers are no longer the run's,
//! the rows that pairs and answers connect to them are resolved again, as a table of their own.

mod asking;
mod components;
mod current;
mod part;
mod rescored;

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::prelude::*;

pub use self::asking::{Audit, Questions};
use self::components::Touched;
pub use self::current::{Current, Marks};
use self::part::Patch;
pub use self::rescored::Rescored;
use self::rescored::Whole;
use super::kept::{Baseline, Folder, Version};
use super::rulings::{Answer, Decided, DecidedRows, Given};
use crate::error::Result;
use crate::journal::{Journal, lock};
use crate::link::resolve::Settings;
use crate::state::State;
use crate::state::decisions::{Ledger, PairId, Standing};
use crate::state::memory::Share;

/// A match takes at most this many times the memory of its rows.
const TIMES_ROWS: u64 = 3;

pub struct Live {
    pub stamp: String,
    rescored: Arc<Rescored>,
    folder: Folder,
    share: Arc<Share>,
    progress: Mutex<Progress>,
    /// The last that was asked for.
    baseline: Mutex<Option<Earlier>>,
}

struct Earlier {
    run: String,
    baseline: Option<Arc<Baseline>>,
    _share: Arc<Share>,
}

/// What the last result was made from, so that the next need only do what differs.
#[derive(Default)]
struct Progress {
    ledgers: HashMap<String, Ledger>,
    /// The rows of each decision, and the values that they were found by.
    found: HashMap<PairId, (Vec<String>, Option<Arc<DecidedRows>>)>,
    whole: Option<Arc<Whole>>,
    patches: HashMap<Touched, Arc<Patch>>,
    current: Option<Arc<Current>>,
}

impl Live {
    /// The latest version. None if there is none.
    pub fn load(folder: &Folder, share: Arc<Share>) -> Result<Option<Live>> {
        let Some((stamp, version)) = folder.stamp().zip(folder.latest()?) else { return Ok(None) };
        let loaded = folder.load(version, &Default::default(), &|rows| share.meter(rows, TIMES_ROWS))?;
        loaded.sides.tables.iter().for_each(|table| table.prepare());
        let rescored = Arc::new(Rescored::new(loaded, &Journal::quiet())?);
        let folder = folder.clone();
        Ok(Some(Live { stamp, rescored, folder, share, progress: Mutex::default(), baseline: Mutex::default() }))
    }

    pub fn version(&self) -> &Version {
        &self.rescored.kept.version
    }

    /// The version of an earlier run, ready to be compared with this one. None if it is of another kind of match.
    pub fn baseline(&self, run: &str) -> Result<Option<Arc<Baseline>>> {
        let mut last = lock(&self.baseline);
        last.take_if(|known| known.run != run);
        if let Some(known) = &*last {
            return Ok(known.baseline.clone());
        }
        let kept = &self.rescored.kept;
        let share = self.share.another();
        let mut earlier = self.folder.load(self.folder.version(run)?, &kept.parts(), &|rows| share.meter(rows, 1))?;
        earlier.links.likely = Vec::new();
        let baseline = Baseline::new(earlier, &kept.sides, &kept.version.tables).map(Arc::new);
        Ok(last.insert(Earlier { run: run.to_owned(), baseline, _share: share }).baseline.clone())
    }

    /// The result under these thresholds, and the decisions that `datasets` have at this moment.
    pub fn current(&self, state: &State, datasets: &[String], settings: Settings) -> Result<Arc<Current>> {
        let progress = &mut *lock(&self.progress);
        progress.ledgers.retain(|dataset, _| datasets.contains(dataset));
        let mut lines = Vec::new();
        for dataset in datasets {
            let ledger = progress.ledgers.entry(dataset.clone()).or_default();
            state.read(|db| ledger.catch_up(db, dataset))?;
            lines.push(ledger.last_line());
        }
        let stamp = format!("{} {settings:?} {datasets:?} {lines:?}", self.stamp);
        if let Some(current) = progress.current.as_ref().filter(|current| current.stamp == stamp) {
            return Ok(current.clone());
        }
        let whole = match progress.whole.clone().filter(|whole| whole.settings() == settings) {
            Some(whole) => whole,
            None => {
                progress.patches.clear();
                progress.whole.insert(Arc::new(self.rescored.resolve(settings)?)).clone()
            }
        };
        let decided = self.decided(progress, datasets);
        let answers = self.answers(&decided);
        let patch = |touched: Touched| {
            let known = progress.patches.get(&touched).cloned();
            let patch = known.map_or_else(|| Patch::new(&self.rescored, &whole, &touched).map(Arc::new), Ok)?;
            Ok((touched, patch))
        };
        let patches = self.rescored.components().touched(&self.rescored.kept.links.answers, &answers);
        let patches: Vec<(Touched, Arc<Patch>)> = patches.into_par_iter().map(patch).collect::<Result<_>>()?;
        progress.patches = patches.into_iter().collect();
        let resolution = part::patched(&whole.resolution, progress.patches.values().map(Arc::as_ref));
        let current = Current::new(stamp, self.rescored.clone(), whole, resolution, decided, answers);
        Ok(progress.current.insert(Arc::new(current)).clone())
    }

    /// What has been voted in `dataset` on a pair, as of the last result.
    pub fn standing(&self, dataset: &str, id: PairId) -> Option<Standing> {
        lock(&self.progress).ledgers.get(dataset)?.get(id).cloned()
    }

    /// The oldest first.
    fn decided(&self, Progress { ledgers, found, .. }: &mut Progress, datasets: &[String]) -> Vec<Decided> {
        let sides = &self.rescored.kept.sides;
        let mut all = Vec::new();
        for dataset in datasets {
            all.extend(sides.decided(&ledgers[dataset], |id, standing| {
                // Within one table, a later vote may give the two records the other way round.
                if found.get(&id).is_none_or(|(values, _)| *values != standing.values) {
                    let rows = sides.find(&standing.key, &standing.values).map(Arc::new);
                    found.insert(id, (standing.values.clone(), rows));
                }
                found[&id].1.clone()
            }));
        }
        all.sort_by_key(|decided| decided.at);
        all
    }

    /// Today's decisions, between the answers that the run read from tables.
    fn answers(&self, decided: &[Decided]) -> Vec<Answer> {
        let of_run =
            |given: Given| self.rescored.kept.links.answers.iter().filter(move |it| it.given == given).cloned();
        of_run(Given::Label).chain(decided.iter().filter_map(Decided::answer)).chain(of_run(Given::Audit)).collect()
    }
}
