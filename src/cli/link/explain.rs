//! `matchbook explain`, and the same for `link` and `dedupe` on files.

use std::path::{Path, PathBuf};

use crate::cli::files::write_report;
use crate::cli::{print, progress};
use crate::connector::Catalog;
use crate::error::Result;
use crate::format::report::{Report, ReportCell, Tone};
use crate::link::explain::Evidence;
use crate::step::link::inspect::{ExplainRequest, ExplainedPair, Explanation, NamedLink};
use crate::workspace::Workspace;

const USUAL_WEAKEST: usize = 20;

#[derive(clap::Args)]
pub struct Explain {
    /// A recipe with a `link` or a `dedupe`. For files, give those commands --explain or --weakest
    recipe: String,
    /// A row's id, or its number if it has none; SOURCE:ID where sources repeat ids
    #[arg(requires = "hit_id")]
    id: Option<String>,
    /// The other row
    hit_id: Option<String>,
    /// Lists this many of the weakest accepted links [default: 20, if no rows are given]
    #[arg(long, value_name = "N")]
    weakest: Option<usize>,
    /// The number of the step, where a recipe matches more than once [default: its last match]
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Also writes the explanation: a page if the name ends in .html, and otherwise JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Explain {
    pub fn run(self, workspace: &Workspace) -> Result<()> {
        let pair: Option<[String; 2]> = self.id.zip(self.hit_id).map(Into::into);
        let weakest = self.weakest.unwrap_or(if pair.is_some() { 0 } else { USUAL_WEAKEST });
        let request = ExplainRequest { pair, weakest, step: self.step };
        explain(&workspace.catalog()?, &self.recipe, request, self.report.as_deref())
    }
}

pub fn explain(catalog: &Catalog, recipe: &str, request: ExplainRequest, report: Option<&Path>) -> Result<()> {
    let step = request.step;
    let explanation = progress::watched(|journal| {
        crate::run::inspect(catalog, recipe, step, journal, move |inspected| inspected.explain(&request))
    })?;
    let page = page(&explanation);
    report.iter().try_for_each(|path| write_report(path, &page, &explanation))?;
    print(page)
}

fn page(explanation: &Explanation) -> Report {
    let mut report = Report::default();
    explanation.pair.iter().for_each(|pair| describe(pair, &mut report));
    list("The weakest links", &explanation.weakest, &mut report);
    if explanation.pair.is_none() && explanation.weakest.is_empty() {
        report.paragraph("No rows were matched.");
    }
    report
}

fn describe(pair: &ExplainedPair, report: &mut Report) {
    let outcome = if pair.matched { "are matched" } else { "are not matched" };
    report.heading(format!("{} and {} {outcome}", pair.id, pair.hit_id)).paragraph(&pair.because);
    let bits = |weight: f64| if weight < 0.0 { Tone::Bad } else { Tone::Good }.cell(format!("{weight:+.1}"));
    let value = |label: &str, side: usize| {
        pair.values.iter().find(|values| values[0] == label).map_or("", |values| &values[side])
    };
    let of_field = |Evidence { label, words, weight, .. }: &Evidence| {
        vec![label.as_str().into(), value(label, 1).into(), value(label, 2).into(), (*words).into(), bits(*weight)]
    };
    let summed = |what: &str, weight: f64| vec![what.into(), "".into(), "".into(), "".into(), bits(weight)];
    let rows = [summed("before any evidence", pair.prior)].into_iter().chain(pair.evidence.iter().map(of_field));
    report.table(&["field", &pair.id, &pair.hit_id, "level", "bits"], rows.chain([summed("in all", pair.weight)]));
    report.figures([
        ("Probability by the evidence alone", pair.probability.to_string()),
        ("Compared in the run", if pair.was_candidate { "yes" } else { "no" }.to_owned()),
    ]);
    list("Rivals", &pair.rivals, report);
    list("The links between them", if pair.path.len() > 1 { &pair.path } else { &[] }, report);
}

fn list(title: &str, links: &[NamedLink], report: &mut Report) {
    let Some(first) = links.first() else { return };
    let row = |link: &NamedLink| -> Vec<ReportCell> {
        let matched = if link.matched { "yes" } else { "no" };
        let standing = link.cluster_size.map_or(matched.into(), |size| size.to_string().into());
        let reason = link.reason.as_str().into();
        vec![link.id.as_str().into(), link.hit_id.as_str().into(), link.probability.into(), standing, reason]
    };
    let standing = if first.cluster_size.is_some() { "cluster size" } else { "matched" };
    report.heading(title).table(&["id", "hit_id", "probability", standing, "reason"], links.iter().map(row));
}
