//! Runs a recipe's matching on all its rows, with nothing written, in order to ask about the result.

use std::sync::{Arc, Mutex};

use super::matches::MatchStep;
use super::sample::{SampleOptions, sample};
use crate::connector::Catalog;
use crate::error::{Error, Result};
use crate::journal::{Journal, lock};
use crate::step::link::inspect::{ExplainRequest, Explanation, Inspected, Inspector};
use crate::step::link::live::Rescored;

/// What `look` makes of the recipe's last `link` or `dedupe`, or of the last among its first `steps`.
pub fn inspect<T: Send + 'static>(
    catalog: &Catalog,
    recipe: &str,
    steps: Option<usize>,
    journal: &Journal,
    look: impl Fn(&Inspected) -> Result<T> + Send + Sync + 'static,
) -> Result<T> {
    let last_seen = Arc::new(Mutex::new(None));
    let seen = last_seen.clone();
    let inspector: Inspector = Arc::new(move |inspected| *lock(&seen) = Some(look(inspected)));
    let journal = journal.clone();
    let options = SampleOptions { rows: Some(usize::MAX), steps, input: None, journal, inspector: Some(inspector) };
    sample(catalog, recipe, &options)?;
    let nothing = || {
        let error = Error::new(format!("`{recipe}` compared no rows in memory"));
        error.hint("it needs a `link` or a `dedupe` on tables that have rows, without `candidates: index`")
    };
    lock(&last_seen).take().ok_or_else(nothing)?
}

/// Answers from the run that the request names, or else from today's rows.
pub fn explain(catalog: &Catalog, recipe: &str, request: ExplainRequest, journal: &Journal) -> Result<Explanation> {
    let Some(run) = request.run.clone() else {
        return inspect(catalog, recipe, request.step, journal, move |it| it.explain(&request));
    };
    let step = MatchStep::of(catalog, catalog.config.find("recipe", &recipe.into())?, request.step);
    let folder = step.ok_or_else(|| Error::new(format!("`{recipe}` has no `link` or `dedupe`")))?.folder;
    let loaded = folder.load(folder.version(&run)?, &Default::default(), &|rows| rows)?;
    Rescored::new(loaded, journal)?.inspect_as_run(|it| it.explain(&request))
}
