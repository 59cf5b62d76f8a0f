//! A match as one thing: its sources, its result as decisions and thresholds leave it, and its versions.

mod files;
mod guide;
mod pairs;
mod rows;
mod settings;
mod state;

use std::sync::{Arc, Mutex};

pub use self::files::{MissingColumn, NewerFile, NewerFilesOutcome};
pub(super) use self::guide::result_file;
pub use self::guide::{Choices, Created, NewMatch};
pub use self::pairs::{AuditRound, CandidateQuery, Candidates, PairDecision, QuestionRound};
pub use self::rows::{MatchChanges, ResultSource};
pub use self::settings::MatchSettings;
pub use self::state::MatchState;
use super::access::Found;
use super::{Member, Workspace};
use crate::connector::{Catalog, Dataset};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::lock;
use crate::review::Opening;
use crate::run::MatchStep;
use crate::state::accounts::Role;
use crate::state::{Lru, memory};
use crate::step::link::kept::Folder;
use crate::step::link::live::{Current, Live};

/// How many matches are kept in memory.
const MOST_IN_MEMORY: usize = 8;

type Slot = Arc<Mutex<Option<Arc<Live>>>>;

pub(super) type InMemory = Lru<Folder, Slot, MOST_IN_MEMORY>;

/// A match that has a kept result, at one moment.
struct Opened {
    live: Arc<Live>,
    current: Arc<Current>,
}

impl Workspace {
    /// None if no result is kept.
    fn open_match(&self, step: &MatchStep, why: Opening) -> Result<Option<Opened>> {
        let Some(stamp) = step.folder.stamp() else { return Ok(None) };
        let slot = self.matches.get_or_default(step.folder.clone());
        let mut slot = lock(&slot);
        slot.take_if(|live| live.stamp != stamp);
        if slot.is_none() {
            let most = memory::most_bytes(&step.catalog.config)? / if why == Opening::Ahead { 4 } else { 1 };
            *slot = Live::load(&step.folder, self.memory.share(most))?.map(Arc::new);
        }
        let Some(live) = slot.clone() else { return Ok(None) };
        drop(slot);
        let current = live.current(self.state()?, &step.decided_in(), step.thresholds(live.version().settings()))?;
        Ok(Some(Opened { live, current }))
    }

    /// The result of the match that last wrote a file of pairs. None if it is not kept, or does not fit in memory.
    pub(super) fn match_reviewed_in(
        &self,
        catalog: &Catalog,
        pairs: &Dataset,
        why: Opening,
    ) -> Result<Option<Arc<Current>>> {
        let recipes = catalog.config.definitions("recipes").filter(|recipe| recipe.project == pairs.project);
        let kept =
            recipes.filter(|recipe| Folder::of_recipe(&self.home, &catalog.key("recipes", recipe.name)).is_dir());
        let steps = kept.filter_map(|recipe| MatchStep::of(catalog, recipe, None));
        let writers =
            steps.filter(|step| step.review.as_ref().is_some_and(|it| it.key == pairs.key && it.place().is_some()));
        let writers = writers.filter(|step| step.is_kept());
        let Some(step) = writers.max_by_key(|step| step.folder.runs().into_iter().next()) else { return Ok(None) };
        match self.open_match(&step, why) {
            Err(error) if error.kind == ErrorKind::TooLarge && !self.memory.is_in_use() => Ok(None),
            opened => Ok(opened?.map(|opened| opened.current)),
        }
    }
}

impl Member {
    fn match_step(&self, recipe: &str, role: Role) -> Result<MatchStep> {
        step_of(&self.find("recipe", recipe, role)?)
    }

    /// None if no result is kept.
    fn opened(&self, step: &MatchStep) -> Result<Option<Opened>> {
        let open = || self.workspace.open_match(step, Opening::Request);
        if step.is_kept() { self.workspace.making_room(open) } else { Ok(None) }
    }

    fn with_result(&self, step: &MatchStep) -> Result<Opened> {
        let missing = || Error::of(ErrorKind::NotFound, format!("no result of `{}` is kept", step.recipe));
        self.opened(step)?.ok_or_else(|| missing().hint("run it"))
    }

    /// A borrowed dataset shows only through what the recipe writes, except to those who could make it write more.
    fn sees_sources(&self, step: &MatchStep) -> Result<bool> {
        Ok(self.has(step.catalog.project(), Role::Editor) || step.sources()?.iter().all(|it| self.sees(&it.project)))
    }
}

fn step_of(Found { catalog, name, .. }: &Found) -> Result<MatchStep> {
    let step = MatchStep::of(catalog, catalog.config.find("recipe", &name.as_str().into())?, None);
    step.ok_or_else(|| Error::of(ErrorKind::NotFound, format!("`{name}` has no `link` or `dedupe`")))
}
