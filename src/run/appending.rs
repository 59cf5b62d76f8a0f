//! Keeps a scheduled or retried run from appending the same input twice.
//!
//! An append is written down just before its commit, with the output's version. If the run dies there, the next one
//! tells by that version whether the commit happened.

use super::history::saved_report;
use super::inputs::stored_version;
use super::plan::Plan;
use super::provenance::Hashed;
use super::report::RunStatus;
use crate::config::WriteMode;
use crate::connector::cluster::as_index;
use crate::connector::files::StoredFile;
use crate::connector::{Dataset, Read, decided};
use crate::error::{ErrorKind, Result};
use crate::journal::Journal;
use crate::state::State;
use crate::state::appends::Append;
use crate::table::Batch;

pub(super) struct Appending<'a> {
    state: State,
    recipe: String,
    output: &'a Dataset,
    /// The outermost run, whose failure makes the next one a retry.
    run: &'a str,
    /// Taken before the output is written, since a database then holds it locked.
    version_before: String,
    /// The hashes of the inputs that this run appends.
    fresh: Vec<String>,
    /// The input's files that were appended before, if it has several.
    pub old_files: Vec<String>,
}

impl<'a> Appending<'a> {
    /// `None` if the recipe does not append, or if its input is not worth a reading of its own to be known again.
    pub fn open(plan: &'a Plan, reads: &[Hashed], run: &'a str, is_unattended: bool) -> Result<Option<Appending<'a>>> {
        let (Some(output), Some(declared), Some(input)) = (&plan.output, &plan.recipe.output, reads.first()) else {
            return Ok(None);
        };
        let appends =
            declared.mode == WriteMode::Append || declared.mode == WriteMode::Update && output.place().is_some();
        let is_scheduled = is_unattended || plan.recipe.schedule.is_some();
        let has_versions = || reads.iter().map(|read| &read.dataset).chain([output]).all(has_version);
        if !appends || !is_scheduled && !has_versions() {
            return Ok(None);
        }
        let state = State::open(&plan.catalog.home)?;
        let recipe = plan.catalog.key("recipes", &plan.name);
        let version_before = output_version(output)?;
        let mut appending =
            Appending { state, recipe, output, run, version_before, fresh: Vec::new(), old_files: Vec::new() };
        let mut earlier = appending.earlier_appends()?;
        if !is_scheduled {
            let has_failed =
                |run: &str| saved_report(&plan.catalog.home, run).is_ok_and(|it| it.status != RunStatus::Done);
            earlier.retain(|append| has_failed(&append.run));
        }
        let mut repeated = Vec::new();
        for (file, hash) in units(plan, input, reads)? {
            if earlier.iter().any(|append| append.input == hash) {
                appending.old_files.extend(file);
                repeated.push(hash);
            } else {
                appending.fresh.push(hash);
            }
        }
        // Once this run has ended well, the next is no longer a retry.
        appending.record(&repeated, None)?;
        Ok(Some(appending))
    }

    pub fn has_nothing_new(&self) -> bool {
        self.fresh.is_empty()
    }

    fn earlier_appends(&self) -> Result<Vec<Append>> {
        if self.output.schema(&quiet_read())?.is_none() {
            self.state.forget_appends([&self.output.location()])?;
        }
        if let Some(before) = self.state.appends(&self.recipe)?.into_iter().find_map(|append| append.pending) {
            // A cluster's commit can be cut short, and appending the same rows again completes it.
            let is_cluster = as_index(decided::stored(self.output)).is_some();
            self.state.settle_appends(&self.recipe, !is_cluster && self.version_before != before)?;
        }
        self.state.appends(&self.recipe)
    }

    fn record(&self, inputs: &[String], pending: Option<&String>) -> Result<()> {
        let append =
            |input: &String| Append { input: input.clone(), run: self.run.to_owned(), pending: pending.cloned() };
        self.state.record_appends(&self.recipe, &self.output.location(), &inputs.iter().map(append).collect::<Vec<_>>())
    }

    pub fn publish(&self, commit: impl FnOnce() -> Result<()>) -> Result<()> {
        self.record(&self.fresh, Some(&self.version_before))?;
        let result = commit();
        // After any other failure, only the output can say what happened.
        if result.as_ref().map_or_else(|error| error.kind == ErrorKind::Conflict, |()| true) {
            self.state.settle_appends(&self.recipe, result.is_ok())?;
        }
        result
    }
}

/// For a database's table, its number of rows.
fn output_version(output: &Dataset) -> Result<String> {
    let table = decided::stored(output);
    if let Some(version) = stored_version(output)? {
        return Ok(version);
    }
    if as_index(table).is_some() || table.schema(&quiet_read())?.is_none() {
        return Ok(String::new());
    }
    let counts = table.read(&quiet_read())?.ordered(|batch| Ok(batch.len()));
    Ok(counts.sum::<Result<usize>>()?.to_string())
}

fn has_version(dataset: &Dataset) -> bool {
    stored_version(dataset).is_ok_and(|version| version.is_some())
}

fn quiet_read() -> Read {
    Read { journal: Journal::quiet(), ..Read::default() }
}

/// What is appended once, with its hash: each file of a pattern or a folder, or else all that the recipe reads.
fn units(plan: &Plan, input: &Hashed, reads: &[Hashed]) -> Result<Vec<(Option<String>, String)>> {
    let table_name = input.dataset.place().map(|(_, name)| name);
    if input.files.iter().any(|(file, _)| Some(&file.name) != table_name.as_ref()) {
        let unit = |(file, hash): &(StoredFile, Option<String>)| {
            Ok((Some(file.name.clone()), hash.clone().map_or_else(|| file.store.hash(&file.name), Ok)?))
        };
        return input.files.iter().map(unit).collect();
    }
    let mut whole = blake3::Hasher::new();
    let is_written = |read: &&Hashed| plan.writes.iter().any(|written| written.location() == read.dataset.location());
    for read in std::iter::once(input).chain(reads[1..].iter().filter(|read| !is_written(read))) {
        if read.files.is_empty() && read.dataset.place().is_none() {
            let select = plan.recipe.input.as_ref().and_then(|declared| declared.select.clone());
            let select = select.filter(|_| std::ptr::eq(read, input));
            whole.update(&hash_of_rows(&read.dataset, &Read { select, ..quiet_read() })?.to_le_bytes());
        }
        read.files.iter().filter_map(|(_, hash)| hash.as_ref()).for_each(|hash| _ = whole.update(hash.as_bytes()));
    }
    Ok(vec![(None, whole.finalize().to_hex().to_string())])
}

/// The same in any order, which a database is free to change.
fn hash_of_rows(dataset: &Dataset, read: &Read) -> Result<u128> {
    let of_row = |batch: &Batch, row: usize| {
        let mut hasher = blake3::Hasher::new();
        // No UTF-8 text holds the byte that ends each cell.
        batch.columns().for_each(|(_, column)| _ = hasher.update(column.text(row).as_bytes()).update(&[0xff]));
        u128::from_le_bytes(hasher.finalize().as_bytes().first_chunk().copied().unwrap_or_default())
    };
    let of_batch = move |batch: Batch| Ok((0..batch.len()).map(|row| of_row(&batch, row)).fold(0, u128::wrapping_add));
    decided::stored(dataset).read(read)?.ordered(of_batch).try_fold(0, |all: u128, sum| Ok(all.wrapping_add(sum?)))
}
