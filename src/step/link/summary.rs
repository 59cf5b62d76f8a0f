//! The report of a `link` or a `dedupe`.

use indexmap::IndexMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::kept::ChangeCounts;
use crate::error::{Context, Result};
use crate::format::report::{Report, ReportCell, Tone};
use crate::link::answers::Progress;
use crate::link::audit::{Estimate, Measured};
use crate::link::checks::Doubt;
use crate::link::level::Level;
use crate::link::model::{FieldModel, Prevalence, Scorer};
use crate::link::propose::{IgnoredColumn, NO_AGREEMENT};
use crate::link::resolve::Status;
use crate::link::{Field, Inference, Subject, written};
use crate::step::StepContext;

const BINS: usize = 20;

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct MatchSummary {
    pub rows: usize,
    pub sure: usize,
    pub doubtful: usize,
    pub none: usize,
    /// How many of the accepted matches are wrong, by the audit or else by the probabilities. Null if those are in
    /// doubt.
    pub expected_false: Option<f64>,
    /// How many of the rejected candidates are right, likewise.
    pub expected_missed: Option<f64>,
    /// Where the checks on training disagree with it.
    pub doubts: Vec<Doubt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Measured>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learning: Option<Progress>,
    /// The ids of the pairs whose answers all the rest contradict.
    pub second_look: Vec<[String; 2]>,
    pub subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// Since the last run, if the match is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeCounts>,
    pub fields: Vec<Field>,
    pub ignored: Vec<IgnoredColumn>,
    /// How many pairs have a probability in each twentieth.
    pub histogram: Vec<usize>,
    /// The sums behind the two expected figures, in whole ten-thousandths, which add up exactly in any order.
    #[serde(skip)]
    errors: [f64; 2],
}

impl MatchSummary {
    pub fn new(inference: &Inference) -> MatchSummary {
        let Inference { subject, fields, ignored, .. } = inference.clone();
        MatchSummary { subject, fields, ignored, histogram: vec![0; BINS], ..MatchSummary::default() }
    }

    pub fn count_row(&mut self, status: Status) {
        self.rows += 1;
        *[&mut self.sure, &mut self.doubtful, &mut self.none][status as usize] += 1;
    }

    pub fn count_pair(&mut self, probability: f32, accepted: bool) {
        let error = f64::from(if accepted { 1.0 - probability } else { probability });
        self.errors[usize::from(!accepted)] += (error * 1e4).round();
        self.histogram[((probability * BINS as f32) as usize).min(BINS - 1)] += 1;
    }

    /// Once every pair is counted.
    pub fn estimate_errors(&mut self) {
        let by_audit = self.audit.as_ref().map(|audit| [audit.false_pairs.value, audit.missed_pairs.value]);
        let expected = by_audit.or(self.doubts.is_empty().then(|| self.errors.map(|sum| sum / 1e4)));
        [self.expected_false, self.expected_missed] =
            [0, 1].map(|at| expected.map(|both| (10.0 * both[at]).round() / 10.0));
    }

    pub fn publish(mut self, scorer: Option<&Scorer>, context: &StepContext) -> Result<()> {
        self.estimate_errors();
        for field in scorer.iter().flat_map(|scorer| &scorer.model.fields).filter(|field| field.ignored) {
            self.fields.retain(|other| *other != field.field);
            let ignored =
                |name: &String| IgnoredColumn { side: "left".to_owned(), column: name.clone(), reason: NO_AGREEMENT };
            self.ignored.extend(field.field.left.iter().map(ignored));
        }
        let mut report = Report::new(if self.clusters.is_some() { "Duplicates" } else { "Matches" });
        self.describe_result(&mut report);
        scorer.into_iter().for_each(|scorer| describe_model(scorer, &mut report));
        self.describe_left_out(&mut report);
        let bin = |(bin, &pairs): (usize, &usize)| (format!("{:.2}", bin as f64 / BINS as f64), pairs as f64);
        report.histogram("Pairs by probability", self.histogram.iter().enumerate().map(bin));
        context.report(report, serde_json::to_value(&self).context("the report")?);
        Ok(())
    }

    fn describe_result(&self, report: &mut Report) {
        let counts = [("Rows", self.rows), ("Sure", self.sure), ("Doubtful", self.doubtful), ("No match", self.none)];
        report.figures(counts.into_iter().chain(self.clusters.map(|clusters| ("Clusters", clusters))));
        let expected =
            [("Estimated false matches", self.expected_false), ("Estimated missed matches", self.expected_missed)];
        report.figures(
            expected.map(|(what, count)| (what, count.map_or("unknown".to_owned(), |count| count.to_string()))),
        );
        if let Some(ChangeCounts { new, changed, gone, retracted }) = self.changes {
            report.figures([("New matches", new), ("Changed", changed), ("Gone", gone), ("No longer sure", retracted)]);
        }
        for doubt in &self.doubts {
            report.paragraph(format!("This result is not to be trusted: {}.", doubt.words));
        }
        if let Some(Measured { answers, precision, recall, .. }) = &self.audit {
            let shown =
                |it: &Estimate| format!("{:.1}% ({:.1}% to {:.1}%)", 100.0 * it.value, 100.0 * it.low, 100.0 * it.high);
            report.figures([("Precision", shown(precision)), ("Recall", shown(recall))]).paragraph(format!(
                "Measured on {answers} audited pairs, with 95% intervals. Recall counts only the pairs that were compared: \
                 it cannot see a match that has too little in common to be a candidate."
            ));
        }
        if let Some(progress) = &self.learning {
            report.paragraph(progress.words());
        }
    }

    fn describe_left_out(&self, report: &mut Report) {
        let mut left_out = IndexMap::<_, Vec<&str>>::new();
        self.ignored.iter().for_each(|it| left_out.entry((it.side.as_str(), it.reason)).or_default().push(&it.column));
        for ((side, reason), columns) in left_out {
            let side = match (side, self.clusters) {
                ("left", Some(_)) => String::new(),
                (_, Some(_)) => format!(" in {side}"),
                (_, None) => format!(" on the {side}"),
            };
            report.paragraph(format!("Not compared{side}: {} ({reason}).", columns.join(", ")));
        }
    }
}

fn describe_model(scorer: &Scorer, report: &mut Report) {
    /// A level that fewer matches reach is not charted.
    const RARE: f64 = 0.002;
    let model = &scorer.model;
    let groups = model.look_alikes.iter().filter(|class| matches!(class.prevalence, Prevalence::Odds(_)));
    let groups: Vec<&str> = groups.map(|class| class.name.as_str()).collect();
    let told_from =
        if groups.is_empty() { String::new() } else { format!(" Matches are told from: {}.", groups.join("; ")) };
    report.paragraph(format!("Subject: {}.{told_from}", written(model.subject)));
    let compared = || model.fields.iter().enumerate().filter(|(_, field)| !field.ignored);
    let row = |(at, field): (usize, &FieldModel)| {
        let others = field.field.sources().skip(1).filter(|columns| !columns.is_empty());
        let others: Vec<String> =
            others.map(|columns| columns.join(if field.field.any { " or " } else { " + " })).collect();
        let best = field.levels.keys().take(2).map(|&level| scorer.usual_weight(at, level)).fold(f64::MIN, f64::max);
        vec![
            ReportCell::from(field.field.label.as_str()),
            others.join("; ").into(),
            written(field.field.role).into(),
            Tone::Good.cell(format!("{best:+.1}")),
            Tone::Bad.cell(format!("{:+.1}", scorer.usual_weight(at, Level::Different))),
            field.dependence.as_ref().map_or("", |dependence| &dependence.on).into(),
        ]
    };
    report
        .table(&["field", "compared with", "role", "bits if equal", "if different", "depends on"], compared().map(row));
    for (at, field) in compared() {
        let usual = field.levels.iter().filter(|(level, rates)| rates.m >= RARE || **level == Level::Different);
        let bars = usual.map(|(&level, _)| (level.words(), scorer.usual_weight(at, level)));
        report.bars(format!("{}: weight in bits", field.field.label), bars);
    }
}
