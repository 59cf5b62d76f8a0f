//! Steps that clean and validate.

mod check_unique;
mod schema;
mod scrub;
mod validate;

use std::sync::Arc;

use super::{Declaration, Planning, StepContext};
use crate::config::{Node, Spanned};
use crate::connector::Dataset;
use crate::connector::files::Store;
use crate::error::{Error, Result};
use crate::format::Spool;
use crate::quality::finding::Conclusion;
use crate::quality::inspection::{Inspection, Secrets, Totals};
use crate::quality::options::{read_document, with_composed_accents};
use crate::table::{Schema, Stream};

pub const STEPS: &[Declaration] = &[
    Declaration::of::<scrub::Scrub>(),
    Declaration::of::<schema::SchemaStep>(),
    Declaration::of::<validate::Validate>(),
    Declaration::of::<check_unique::CheckUnique>(),
];

/// The store and the name of a dataset that is a file or a folder.
fn place_of(dataset: &Dataset, name: &Spanned<String>) -> Result<(Arc<dyn Store>, String)> {
    dataset.place().ok_or_else(|| Error::new(format!("`{}` is not on a connector of files", name.value)).at(&name.span))
}

/// A document that is written in place, or else the JSON or YAML file of the dataset that `node` names.
fn document(node: &Node, planning: &Planning) -> Result<Node> {
    /// Their bytes count: they name files and datasets, or are secrets.
    const VERBATIM: &[&str] = &["original_reference", "salt", "random_string"];
    Ok(with_composed_accents(&written_document(node, planning)?, VERBATIM))
}

fn written_document(node: &Node, planning: &Planning) -> Result<Node> {
    if node.is_null() || node.is_map() || node.items().is_some() {
        return Ok(node.clone());
    }
    let name: Spanned<String> = node.read()?;
    let dataset = planning.catalog.dataset(&name).map_err(|error| match name.contains('.') {
        true => error.hint("declare the file as a dataset, and name that here"),
        false => error,
    })?;
    let (store, file) = place_of(&dataset, &name)?;
    let document = read_document(store.open(&file).map_err(|error| error.at(&name.span))?, &file)?;
    // Whoever can upload a file would otherwise read the server's secrets.
    if document.reads_environment() && !planning.catalog.home.is_temporary() {
        return Err(Error::new(format!("{file}: a document in a dataset cannot read environment variables"))
            .hint("write these rules in the recipe itself"));
    }
    Ok(document)
}

/// What the recipe's steps anonymise, seen from a step with these columns.
fn secrets(context: &StepContext, columns: &Schema) -> Secrets {
    let concealed = context.run.concealed.clone();
    Secrets {
        everything: concealed.iter().any(|name| !columns.contains(name)),
        columns: concealed,
        pseudonymisers: Vec::new(),
    }
}

fn report(context: &StepContext, conclusion: Conclusion) -> Result<()> {
    for (remark, is_grave) in &conclusion.remarks {
        if *is_grave { context.journal().warn(remark) } else { context.journal().trace(remark) }
    }
    context.report(conclusion.report, conclusion.details);
    conclusion.verdict
}

/// After the last row: accounts for the rows, reports, and writes the quarantine.
fn conclude(
    context: &StepContext,
    inspection: Arc<Inspection>,
    quarantine: Option<Dataset>,
    conclusion: impl FnOnce(&Totals) -> Result<Conclusion> + Send + 'static,
) {
    let step = context.clone();
    context.on_finish(move || {
        let totals = inspection.totals();
        totals.removals().for_each(|(finding, rows)| step.removed(&finding.rule, rows as usize));
        totals.insertions().for_each(|finding| step.added(&finding.rule, finding.count as usize));
        let verdict = report(&step, conclusion(&totals)?);
        match (inspection.take_quarantine()?, quarantine) {
            (Some(rows), Some(dataset)) if verdict.is_ok() => write_quarantine(&step, &dataset, rows)?,
            (Some(rows), _) if totals.rows_removed() > 0 => keep_removed(&step, rows)?,
            _ => {}
        }
        if let Some(values) = inspection.take_replaced()? {
            keep(&step, "the replaced values", "replaced.csv", values)?;
        }
        verdict
    });
}

/// The dataset is published only if the whole run passes, and the next run replaces it, so the run keeps a copy.
fn write_quarantine(step: &StepContext, dataset: &Dataset, rows: Stream) -> Result<()> {
    let home = &step.catalog().home;
    if home.is_temporary() {
        return step.write(dataset, rows);
    }
    let mut published = Spool::new(home, rows.schema());
    let mut copy = Spool::new(home, rows.schema());
    published.fill(rows, |batch| copy.push(batch))?;
    if copy.rows() > 0 {
        keep_removed(step, copy.into_stream()?)?;
    }
    step.write(dataset, published.into_stream()?)
}

fn keep_removed(step: &StepContext, rows: Stream) -> Result<()> {
    keep(step, "the removed rows", "quarantine.csv", rows)
}

/// Keeps rows beside the run's report, and says where.
fn keep(step: &StepContext, what: &str, name: &str, rows: Stream) -> Result<()> {
    step.attach(name, rows)?;
    if let Some(path) = step.attachment(name)? {
        let path = path.strip_prefix(&step.catalog().root).unwrap_or(&path);
        step.journal().note(format!("{what} are in {}", path.display()));
    }
    Ok(())
}
