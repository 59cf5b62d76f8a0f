//! Removes what has outlived `global.retention`. Decisions, entities, models and the user's own files never expire.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::backup::AUTOMATIC_BACKUP;
use super::disk;
use crate::config::Definition;
use crate::config::retention::{Expiring, lives};
use crate::error::{Context, Result};
use crate::journal::Journal;
use crate::run::{self, RunStatus};
use crate::state::now;
use crate::step::link::kept::Folder;
use crate::workspace::Workspace;
use crate::workspace::editing::replaced::RENAMED;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Holds when this workspace was first pruned, and was last modified when it last was.
const MARK: &str = "pruned";

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PruneRequest {
    /// Only this kind.
    pub only: Option<Expiring>,
    /// In days, in place of each kind's life.
    pub older_than: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub struct Expired {
    pub kind: Expiring,
    /// Its life. Null is for ever.
    pub days: Option<u16>,
    /// How many files, runs, results or lines are older than that.
    pub count: usize,
    pub bytes: u64,
}

/// Something that can expire.
struct Item {
    /// When its life started.
    since: i64,
    /// A file or a folder.
    path: PathBuf,
}

impl Item {
    fn modified(path: PathBuf) -> Option<Item> {
        let modified = jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
        Some(Item { since: modified.as_millisecond(), path })
    }

    fn bytes(&self) -> u64 {
        disk::files_under(&self.path).filter_map(|(_, path)| path.metadata().ok()).map(|file| file.len()).sum()
    }
}

fn cutoff(days: u16) -> i64 {
    now() - i64::from(days) * DAY.as_millis() as i64
}

impl Workspace {
    /// What has expired. With `removes`, it is gone when this returns.
    pub fn prune(&self, request: &PruneRequest, removes: bool) -> Result<Vec<Expired>> {
        let chosen = self.lives()?.into_iter().filter(|(kind, _)| request.only.is_none_or(|only| only == *kind));
        chosen.map(|(kind, days)| self.prune_kind(kind, request.older_than.or(days), removes)).collect()
    }

    /// Prunes at most once a day. A life counts from the first call at the earliest, so an upgrade removes nothing.
    pub fn prune_if_due(&self) -> Result<()> {
        let path = self.home.path().join(MARK);
        let is_recent = |pruned: SystemTime| pruned.elapsed().is_ok_and(|age| age < DAY);
        if !self.home.path().exists() || path.metadata().and_then(|mark| mark.modified()).is_ok_and(is_recent) {
            return Ok(());
        }
        let first = fs::read_to_string(&path).ok().and_then(|text| text.parse().ok()).unwrap_or_else(now);
        for (kind, days) in self.lives()? {
            self.prune_kind(kind, days.filter(|days| first <= cutoff(*days)), true)?;
        }
        fs::write(&path, first.to_string()).context(path.display())
    }

    /// A file with a mistake may be the one that asks for longer lives.
    fn lives(&self) -> Result<BTreeMap<Expiring, Option<u16>>> {
        let config = self.catalog()?.config;
        config.first_mistake().map_or_else(|| lives(&config), Err)
    }

    fn prune_kind(&self, kind: Expiring, days: Option<u16>, removes: bool) -> Result<Expired> {
        let mut expired = Expired { kind, days, count: 0, bytes: 0 };
        let Some(cutoff) = days.map(cutoff) else { return Ok(expired) };
        // An erasure would write back what it had just read.
        let _no_erasure = removes.then(|| run::admit_run(&self.home, &Journal::quiet())).transpose()?;
        let mut items = match kind {
            Expiring::Attachments => self.attachments(),
            Expiring::Checkpoints => self.checkpoints(),
            Expiring::Results => return self.prune_results(expired, cutoff, removes),
            Expiring::Reports => self.earlier_runs(),
            Expiring::Replaced => self.replaced_texts(),
            Expiring::Backups => self.automatic_backups().into_iter().filter_map(Item::modified).collect(),
            Expiring::AccessLog => {
                return Ok(Expired { count: self.prune_access_log(cutoff, removes)?, ..expired });
            }
        };
        items.retain(|item| item.since < cutoff);
        expired.count = items.len();
        expired.bytes = items.iter().map(Item::bytes).sum();
        if removes {
            items.iter().try_for_each(|item| self.remove_item(kind, &item.path))?;
        }
        Ok(expired)
    }

    fn remove_item(&self, kind: Expiring, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match kind {
            Expiring::Checkpoints => run::Checkpoints::remove_unless_in_use(&self.home, &name),
            Expiring::Reports => {
                // First, or a kill would leave a request with no report, which looks like a failure.
                self.existing_state()?.map_or(Ok(()), |state| state.forget_run_request(&name))?;
                disk::remove(path)
            }
            _ => disk::remove(path),
        }
    }

    fn prune_results(&self, mut expired: Expired, cutoff: i64, removes: bool) -> Result<Expired> {
        let catalog = self.catalog()?;
        let key = |recipe: Definition| catalog.around(recipe).key("recipes", recipe.name);
        let declared: Vec<PathBuf> =
            catalog.config.definitions("recipes").map(|recipe| Folder::of_recipe(&self.home, &key(recipe))).collect();
        for folder in Folder::all(&self.home) {
            let is_declared = declared.iter().any(|recipe| folder.path().starts_with(recipe));
            let dropped = folder.expire(&self.home, cutoff, is_declared, removes)?;
            expired.count += dropped.versions;
            expired.bytes += dropped.bytes;
        }
        Ok(expired)
    }

    /// The notices go with the log.
    fn prune_access_log(&self, cutoff: i64, removes: bool) -> Result<usize> {
        let Some(state) = self.existing_state()? else { return Ok(0) };
        let count = state.count_access_before(cutoff)?;
        if removes {
            state.forget_access_before(cutoff)?;
            state.forget_deliveries_before(cutoff)?;
        }
        Ok(count as usize)
    }

    fn ended_runs(&self) -> impl Iterator<Item = (run::RunReport, Item)> {
        self.run_reports().filter(|report| report.status.has_ended()).filter_map(|report| {
            let since = report.started.parse::<jiff::Timestamp>().ok()?.as_millisecond();
            let path = self.home.path().join("runs").join(&report.id);
            Some((report, Item { since, path }))
        })
    }

    fn attachments(&self) -> Vec<Item> {
        let of_run = |(report, Item { since, .. }): (run::RunReport, Item)| {
            let paths = run::attachments(&self.home, &report.id).unwrap_or_default();
            paths.into_iter().map(move |path| Item { since, path })
        };
        self.ended_runs().flat_map(of_run).collect()
    }

    /// The last good run of each recipe stays, since it accounts for the output that is there.
    fn earlier_runs(&self) -> Vec<Item> {
        let mut accounted = HashSet::new();
        let is_earlier = |(report, _): &(run::RunReport, Item)| {
            report.status != RunStatus::Done || !accounted.insert((report.project.clone(), report.recipe.clone()))
        };
        self.ended_runs().filter(is_earlier).map(|(_, item)| item).collect()
    }

    fn checkpoints(&self) -> Vec<Item> {
        let folders = fs::read_dir(self.home.path().join("checkpoints")).into_iter().flatten().flatten();
        folders.filter_map(|folder| Item::modified(folder.path())).collect()
    }

    fn replaced_texts(&self) -> Vec<Item> {
        self.replaced_files().filter(|path| !path.ends_with(RENAMED)).filter_map(Item::modified).collect()
    }

    /// All that is kept of the YAML files' past.
    pub(crate) fn replaced_files(&self) -> impl Iterator<Item = PathBuf> {
        let files: Vec<_> = disk::files_under(&self.home.path().join("replaced")).collect();
        files.into_iter().filter(|(name, _)| !name.starts_with(AUTOMATIC_BACKUP)).map(|(_, path)| path)
    }
}
