//! A version's pairs, scored again as its run scored them.

use std::sync::{Arc, OnceLock};

use super::components::Components;
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::link::job::{Basis, Earlier, Job, Resumed, Scored};
use crate::link::resolve::groups::Groups;
use crate::link::resolve::hits::contest;
use crate::link::resolve::sources::Distinct;
use crate::link::resolve::{Matches, Resolution, Settings, resolve};
use crate::step::link::inspect::Inspected;
use crate::step::link::kept::Loaded;
use crate::step::link::options::Options;
use crate::step::link::rulings::for_engine;

pub struct Rescored {
    pub kept: Loaded,
    /// None if there was nothing to compare.
    pub scored: Option<Arc<Scored>>,
    components: OnceLock<Components>,
    sharing: OnceLock<Option<f64>>,
}

/// The result of all the rows under the run's own answers.
pub struct Whole {
    pub(super) options: Arc<Options>,
    pub resolution: Resolution,
    /// What resolving some of the rows cannot learn from them alone.
    pub(super) earlier: Earlier,
}

impl Whole {
    pub fn settings(&self) -> Settings {
        self.options.rules.settings
    }
}

fn with_job<T>(
    kept: &Loaded,
    options: &Options,
    earlier: &Earlier,
    journal: &Journal,
    work: impl FnOnce(&Job) -> T,
) -> T {
    let tables = &kept.tables;
    tables.with_rules(&options.rules, for_engine(&kept.links.answers), None, |rules| {
        let right = Some(&*tables.right).filter(|_| !tables.is_one());
        work(&Job { left: &tables.left, right, earlier, settings: options.rules.settings, rules, journal })
    })
}

impl Rescored {
    pub fn new(mut kept: Loaded, journal: &Journal) -> Result<Rescored> {
        let resumed = Resumed { pairs: std::mem::take(&mut kept.links.likely), ..Resumed::default() };
        let earlier = Earlier { resumed: Some(resumed), ..Earlier::default() };
        let options = kept.options(kept.version.settings())?;
        // An erasure may have emptied a table.
        let model =
            kept.version.model.clone().filter(|_| !kept.tables.left.is_empty() && !kept.tables.right.is_empty());
        let score =
            |model| with_job(&kept, &options, &earlier, journal, |job| job.score(Basis::Reuse(Box::new(model))));
        let scored = model.map(score).transpose()?.map(Arc::new);
        Ok(Rescored { kept, scored, components: OnceLock::new(), sharing: OnceLock::new() })
    }

    pub(super) fn components(&self) -> &Components {
        self.components.get_or_init(|| Components::new(&self.kept.tables, self.scored.as_deref()))
    }

    /// How often right rows are shared in the whole table. No threshold bears on it.
    pub(super) fn sharing(&self) -> Option<f64> {
        let settings = self.kept.version.settings();
        let scored = self.scored.as_ref().filter(|it| !it.scope.is_one_table && settings.matches == Matches::Best);
        *self.sharing.get_or_init(|| scored.map(|scored| contest(scored, &settings).sharing))
    }

    pub(super) fn resolve(&self, settings: Settings) -> Result<Whole> {
        let options = Arc::new(self.kept.options(settings)?);
        let mut earlier = Earlier::default();
        let Some(scored) = &self.scored else {
            let groups = self.kept.tables.is_one().then(|| Groups::apart(self.kept.tables.left.len()));
            return Ok(Whole { options, resolution: Resolution { groups, hits: Vec::new() }, earlier });
        };
        let (resolution, distinct) = with_job(&self.kept, &options, &earlier, &Journal::quiet(), |job| {
            Ok::<_, Error>((resolve(job, scored)?, Distinct::find(job, scored)))
        })?;
        earlier.distinct = Some(distinct);
        self.sharing();
        Ok(Whole { options, resolution, earlier })
    }

    /// What `look` makes of the result that the run wrote.
    pub fn inspect_as_run<T>(&self, look: impl FnOnce(&Inspected) -> Result<T>) -> Result<T> {
        let scored = self.scored.as_ref().ok_or_else(|| Error::new("that run compared no rows"))?;
        let options = self.kept.options(self.kept.version.settings())?;
        with_job(&self.kept, &options, &Earlier::default(), &Journal::quiet(), |job| {
            look(&Inspected { job, scored, resolution: &resolve(job, scored)?, names: &self.kept.names })
        })
    }
}
