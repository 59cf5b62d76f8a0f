//! A run's side of a kept match: it starts from the last version, and leaves the next.

use std::fs::File;
use std::sync::Mutex;

use super::changes::{Baseline, ChangeCounts, Standing};
use super::folder::{Folder, KnownParts};
use super::moves::Age;
use super::version::{Links, SourceState, StoredSource, Version, entries};
use crate::connector::Staged;
use crate::error::{Error, Result, Span};
use crate::journal::lock;
use crate::link::encode::Encoded;
use crate::link::job::{Earlier, Resumed, Scored};
use crate::link::resolve::Resolution;
use crate::link::{LEFT, RIGHT};
use crate::step::link::dedupe::Names;
use crate::step::link::matching::Matching;
use crate::table::Stream;

/// If more than one row in this many is new, it is quicker to find all the pairs again.
const MOST_FRESH: usize = 4;

/// What a run knows of its matches.
#[derive(Default)]
pub struct RunKeeping {
    pub sources: Vec<SourceState>,
    /// Those that have not run yet.
    pub steps: Mutex<Vec<KeptStep>>,
    /// They are committed after the outputs, so that a run that fails to publish reports its changes again.
    pub versions: Mutex<Vec<Box<dyn Staged>>>,
}

pub struct KeptStep {
    pub span: Span,
    pub rank: usize,
    pub definition: String,
}

pub struct Keeper {
    held: Held,
    definition: String,
    tables: Vec<Vec<StoredSource>>,
    baseline: Option<Baseline>,
}

/// A locked folder. Letting go of it removes what no version came to name.
struct Held {
    folder: Folder,
    _lock: File,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.folder.tidy().ok();
    }
}

struct Commit(Held, Version);

impl Staged for Commit {
    fn commit(self: Box<Self>) -> Result<()> {
        self.0.folder.save(&self.1)
    }
}

fn repeated_rows(table: &Encoded) -> Vec<u32> {
    let rows = (0..).zip(&table.record_of);
    rows.filter(|&(row, &record)| table.first_row(record) != row).map(|(row, _)| row).collect()
}

impl Keeper {
    /// None in a test run, outside a workspace, and where the rows would hold in the clear what the recipe conceals.
    pub(in crate::step::link) fn open(matching: &Matching) -> Result<Option<Keeper>> {
        let Matching { context, tables, options, .. } = matching;
        let key = context.catalog().key("recipes", &context.run.recipe);
        let place = context.catalog().home.of_match(&key);
        let step = lock(&context.run.kept.steps).extract_if(.., |step| step.span == context.span).next();
        let Some(((home, name), step)) = place.zip(step).filter(|_| context.run.concealed.is_empty()) else {
            let refusal =
                || Error::new("`what_changed` must keep the rows that it matches, and this run may keep none");
            let hint = "it needs a workspace, and a recipe that neither hashes nor encrypts columns";
            return if options.what_changed.is_some() && !context.is_test() {
                Err(refusal().hint(hint))
            } else {
                Ok(None)
            };
        };
        let folder = Folder::of(home, name, step.rank);
        let held = Held { _lock: folder.lock(home)?, folder };
        let mut known = KnownParts::default();
        let own = [&tables.left, &tables.right].into_iter().take(if tables.is_one() { 1 } else { 2 });
        let stored: Vec<_> = own.map(|rows| held.folder.save_table(rows, &mut known)).collect::<Result<_>>()?;
        let earlier = held.folder.latest()?.map(|version| held.folder.load(version, &known, &|rows| rows));
        let baseline = earlier.transpose()?.and_then(|earlier| Baseline::new(earlier, &matching.sides, &stored));
        Ok(Some(Keeper { held, definition: step.definition, tables: stored, baseline }))
    }

    /// With the saved model that the last run used, rows that it compared with each other are not looked for again.
    pub(in crate::step::link) fn earlier(&self, matching: &Matching) -> Earlier {
        let has_its_model = |it: &&Baseline| {
            matching.saved_model().is_some_and(|model| it.earlier.version.model.as_ref() == Some(model))
        };
        let Some(baseline) = self.baseline.as_ref().filter(has_its_model) else { return Earlier::default() };
        let moves = [LEFT, RIGHT].map(|side| baseline.moves(side));
        let mut fresh = moves.map(|moves| -> Vec<u32> {
            (0..).zip(&moves.ages).filter(|(_, age)| **age != Age::Known).map(|(row, _)| row).collect()
        });
        let count = fresh[LEFT].len() + fresh[RIGHT].len();
        if count * MOST_FRESH > moves[LEFT].ages.len() + moves[RIGHT].ages.len() {
            return Earlier::default();
        }
        matching
            .context
            .journal()
            .note(format!("the model is that of the last run, so only new rows are looked for: {count}"));
        let links = &baseline.earlier.links;
        for side in [LEFT, RIGHT] {
            fresh[side].extend(links.repeated[side].iter().filter_map(|&row| moves[side].unchanged(row)));
            fresh[side].sort_unstable();
        }
        let pairs = links.likely.iter().filter_map(|&(a, b)| moves[LEFT].unchanged(a).zip(moves[RIGHT].unchanged(b)));
        let resumed = Some(Resumed { pairs: pairs.collect(), fresh });
        Earlier { resumed, keys: baseline.earlier.version.keys.clone(), ..Earlier::default() }
    }

    /// Stages the new version, and writes what changed if the step asks for it.
    pub(in crate::step::link) fn keep(
        self,
        matching: &Matching,
        scored: Option<&Scored>,
        resolution: &Resolution,
        clusters: Option<&Names>,
    ) -> Result<ChangeCounts> {
        let Matching { context, options, names, inference, .. } = matching;
        let settings = options.rules.settings;
        let links = Links {
            likely: scored.iter().flat_map(|it| it.likely.iter().map(|&pair| it.rows_of(pair))).collect(),
            repeated: scored.map(|it| [&it.left, &it.right].map(repeated_rows)).unwrap_or_default(),
            answers: matching.obeyed.clone(),
            result: entries(resolution, &settings),
        };
        let model = scored.map(|scored| scored.model());
        let rules = options.rules.saved();
        let standing = Standing {
            names,
            resolution,
            clusters,
            entries: &links.result,
            answers: &links.answers,
            settings,
            model,
            rules: &rules,
        };
        let changes = standing.changes(self.baseline.as_ref());
        if let Some(dataset) = &options.what_changed {
            let table = standing.table(&changes, self.baseline.as_ref(), &options.prefix);
            context.write(dataset, Stream::from_table(table))?;
        }
        let counts = ChangeCounts::of(&changes);
        let version = Version {
            run: context.run.run_id.clone(),
            at: crate::state::now(),
            recipe: context.run.recipe.clone(),
            is_of_command: context.catalog().home.is_temporary(),
            changes: counts,
            definition: self.definition,
            sources: context.run.kept.sources.clone(),
            tables: self.tables,
            links: self.held.folder.save_links(&links)?,
            model: model.cloned(),
            fields: inference.fields.clone(),
            keys: scored.map(|scored| scored.keys.clone()).unwrap_or_default(),
            doubts: matching.summary.doubts.clone(),
            rules,
            matches: settings.matches,
            distinct_sources: options.rules.distinct_sources.clone(),
            ids: inference.id.clone(),
            declared_ids: options.request.id.clone(),
            prefix: options.prefix.clone(),
            review_sample: options.review_sample,
        };
        lock(&context.run.kept.versions).push(Box::new(Commit(self.held, version)));
        Ok(counts)
    }
}
