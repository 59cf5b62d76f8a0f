//! The report of a `link` or a `dedupe`.

use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{Context, Result};
use crate::format::report::{Report, ReportCell, Tone};
use crate::link::compare::Level;
use crate::link::decide::Status;
use crate::link::infer::IgnoredColumn;
use crate::link::{Field, Inference, Model, written};
use crate::step::StepContext;

const BINS: usize = 20;

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct MatchSummary {
    pub rows: usize,
    pub sure: usize,
    pub doubtful: usize,
    pub none: usize,
    /// Of the accepted matches, how many the probabilities say are wrong.
    pub expected_false: f64,
    /// Of the doubtful ones that were rejected, how many they say are right.
    pub expected_missed: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    pub fields: Vec<Field>,
    pub ignored: Vec<IgnoredColumn>,
    /// How many pairs have a probability in each twentieth.
    pub histogram: Vec<usize>,
}

impl MatchSummary {
    pub fn new(inference: &Inference) -> MatchSummary {
        let Inference { fields, ignored, .. } = inference.clone();
        MatchSummary { fields, ignored, histogram: vec![0; BINS], ..MatchSummary::default() }
    }

    pub fn count_row(&mut self, status: Status) {
        self.rows += 1;
        *[&mut self.sure, &mut self.doubtful, &mut self.none][status as usize] += 1;
    }

    pub fn count_pair(&mut self, probability: f32, accepted: bool) {
        // Whole ten-thousandths add up exactly, in any order.
        let expected = (f64::from(if accepted { 1.0 - probability } else { probability }) * 1e4).round();
        *if accepted { &mut self.expected_false } else { &mut self.expected_missed } += expected;
        self.histogram[((probability * BINS as f32) as usize).min(BINS - 1)] += 1;
    }

    pub fn publish(mut self, model: Option<&Model>, context: &StepContext) -> Result<()> {
        [&mut self.expected_false, &mut self.expected_missed]
            .into_iter()
            .for_each(|sum| *sum = (*sum / 1e3).round() / 10.0);
        let mut report = Report::new(if self.clusters.is_some() { "Duplicates" } else { "Matches" });
        let counts = [("Rows", self.rows), ("Sure", self.sure), ("Doubtful", self.doubtful), ("No match", self.none)];
        report.figures(counts.into_iter().chain(self.clusters.map(|clusters| ("Clusters", clusters))));
        report.figures([
            ("Estimated false matches", self.expected_false),
            ("Estimated missed matches", self.expected_missed),
        ]);
        if let Some(model) = model {
            describe(model, &mut report);
        }
        for IgnoredColumn { side, column, reason } in &self.ignored {
            let side = if self.clusters.is_some() { String::new() } else { format!(" ({side})") };
            report.paragraph(format!("Not compared: {column}{side}, {reason}."));
        }
        let bins = self
            .histogram
            .iter()
            .enumerate()
            .map(|(bin, &pairs)| (format!("{:.2}", bin as f64 / BINS as f64), pairs as f64));
        report.histogram("Pairs by probability", bins);
        context.report(report, serde_json::to_value(&self).context("the report")?);
        Ok(())
    }
}

fn describe(model: &Model, report: &mut Report) {
    let weight = |rates: &crate::link::model::Rates| (rates.matches / rates.unrelated).log2();
    let row = |field: &crate::link::model::FieldModel| {
        let bits = |level| field.levels.get(&level).map_or(0.0, weight);
        vec![
            ReportCell::from(field.field.label.as_str()),
            field.field.right.join(" + ").into(),
            written(field.field.role).into(),
            Tone::Good.cell(format!("{:+.1}", bits(Level::Equal))),
            Tone::Bad.cell(format!("{:+.1}", bits(Level::Different))),
            field.dependence.as_ref().map_or("", |dependence| &dependence.on).into(),
        ]
    };
    report.table(
        &["field", "compared with", "role", "bits if equal", "if different", "depends on"],
        model.fields.iter().map(row),
    );
    for field in &model.fields {
        let usual = field.levels.iter().filter(|(level, rates)| rates.matches >= 0.002 || **level == Level::Different);
        report.bars(
            format!("{}: weight in bits", field.field.label),
            usual.map(|(level, rates)| (level.words(), weight(rates))),
        );
    }
}
