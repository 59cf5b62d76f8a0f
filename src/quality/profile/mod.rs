//! What a table holds, column by column, from one pass; and the rules that can be drafted from it.

mod draft_dates;
mod draft_rules;
mod draft_schema;
mod draft_validation;
mod facts;
mod proposals;
mod slips;
mod survey;
mod surveyed;

use serde::Serialize;
use utoipa::ToSchema;

pub use draft_rules::{Analyser, DraftedRules, draft_rules};
pub use draft_schema::draft_schema;
pub use draft_validation::{common_validation, draft_validation};
pub use proposals::{Proposal, ProposalExample, ProposalKind};
pub use survey::Survey;

use crate::format::report::{Report, ReportCell};

/// The most values that a drafted schema or validation document lists for a column.
const MOST_LISTED: usize = 20;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TableProfile {
    pub rows: u64,
    pub columns: Vec<ColumnProfile>,
    /// Scrub rules worth applying before matching, in order. Each stands on its own.
    pub proposals: Vec<Proposal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ProfiledKind)]
pub enum ColumnKind {
    Empty,
    Integer,
    Decimal,
    Date,
    Datetime,
    Boolean,
    Category,
    Text,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ValueCount {
    pub value: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ColumnProfile {
    pub name: String,
    pub kind: ColumnKind,
    pub filled: u64,
    pub blanks: u64,
    /// Among the filled cells.
    pub distinct: u64,
    /// Filled cells that are neither of the column's kind nor placeholders.
    pub misfits: u64,
    /// Words that stand for a missing value, such as `N/A`.
    pub placeholders: Vec<ValueCount>,
    /// A date's `strptime` formats, or a number's separators.
    pub formats: Vec<ValueCount>,
    pub commonest: Vec<ValueCount>,
    /// Of numbers and dates.
    pub minimum: Option<String>,
    pub maximum: Option<String>,
    /// In characters.
    pub shortest: usize,
    pub longest: usize,
    /// Each value is a bin's lower edge: a number, a date, or else a length.
    pub histogram: Vec<ValueCount>,
}

impl TableProfile {
    pub fn report(&self, title: &str) -> Report {
        let listed = |values: &[ValueCount], most: usize| {
            let shown = |ValueCount { value, count }: &ValueCount| {
                format!(
                    "{} ({count})",
                    value.chars().take(24).chain(value.chars().nth(24).map(|_| '…')).collect::<String>()
                )
            };
            values.iter().take(most).map(shown).collect::<Vec<_>>().join(", ")
        };
        let row = |column: &ColumnProfile| -> Vec<ReportCell> {
            let range = match (&column.minimum, &column.maximum) {
                (Some(minimum), Some(maximum)) => format!("{minimum} to {maximum}"),
                _ if column.filled == 0 => String::new(),
                _ => format!("{} to {} characters", column.shortest, column.longest),
            };
            let repeated = column.commonest.iter().take_while(|value| value.count > 1).count();
            let kind = format!("{:?}", column.kind).to_lowercase();
            let commonest = listed(&column.commonest, repeated.min(2));
            vec![
                (&column.name).into(),
                kind.into(),
                column.blanks.into(),
                column.distinct.into(),
                range.into(),
                commonest.into(),
            ]
        };
        let remarks = |column: &ColumnProfile| {
            let misfits = if column.misfits > 0 { column.misfits.to_string() } else { String::new() };
            let cells = [listed(&column.formats, 3), listed(&column.placeholders, 4), misfits];
            cells
                .iter()
                .any(|cell| !cell.is_empty())
                .then(|| [&column.name].into_iter().chain(&cells).map(Into::into).collect())
        };
        let mut report = Report::new(title);
        report.figures([("rows", self.rows), ("columns", self.columns.len() as u64)]);
        report.table(&["column", "type", "blanks", "distinct", "range", "commonest"], self.columns.iter().map(row));
        let remarks: Vec<Vec<ReportCell>> = self.columns.iter().filter_map(remarks).collect();
        if !remarks.is_empty() {
            report.heading("Spellings").table(&["column", "formats", "placeholders", "of another type"], remarks);
        }
        for column in &self.columns {
            let bars = |values: &[ValueCount]| {
                values.iter().map(|bar| (bar.value.clone(), bar.count as f64)).collect::<Vec<_>>()
            };
            match (column.kind, &column.minimum) {
                (ColumnKind::Category | ColumnKind::Boolean, _) => report.bars(&column.name, bars(&column.commonest)),
                (_, None) => report.histogram(format!("{}, by length", column.name), bars(&column.histogram)),
                _ => report.histogram(&column.name, bars(&column.histogram)),
            };
        }
        report
    }
}
