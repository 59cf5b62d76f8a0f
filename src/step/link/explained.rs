//! Explanations and clusters, as pages.

use super::inspect::{ExplainedPair, Explanation, NamedLink};
use super::kept::Cluster;
use crate::format::report::{Report, ReportCell, Tone};
use crate::link::explain::Evidence;

/// Of a cluster's rows, and of its links.
const MOST_SHOWN: usize = 50;

impl Explanation {
    /// For people.
    pub fn page(&self) -> Report {
        let mut report = Report::default();
        self.pair.iter().for_each(|pair| describe(pair, &mut report));
        list("The weakest links", &self.weakest, &mut report);
        if self.pair.is_none() && self.weakest.is_empty() {
            report.paragraph("No rows were matched.");
        }
        report
    }
}

impl Cluster {
    /// For people.
    pub fn page(&self) -> Report {
        let count = self.members.len();
        let mut report = Report::new(format!("A cluster of {count} {}", if count == 1 { "row" } else { "rows" }));
        report.rows(&self.rows.slice(0..MOST_SHOWN));
        list("Its links", &self.links[..self.links.len().min(MOST_SHOWN)], &mut report);
        if count.max(self.links.len()) > MOST_SHOWN {
            report.paragraph(format!("Only the first {MOST_SHOWN} rows and links are shown."));
        }
        report
    }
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
    report.bars("The evidence, in bits", pair.evidence.iter().map(|evidence| (&evidence.label, evidence.weight)));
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
