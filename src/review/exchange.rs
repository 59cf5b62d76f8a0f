//! Decisions as a table, to keep elsewhere or to bring in.

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Review;
use crate::connector::decided::DECISION_COLUMNS;
use crate::error::{Error, ErrorKind, Result};
use crate::state::decisions::{Ballot, PairHasher, Verdict, Via, Vote};
use crate::table::{Batch, Column, Schema, Stream, Value};

const VERDICT: &str = "review_verdict";
const REVIEWER: &str = "review_by";
const TIME: &str = "review_at";

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = DecisionsImported)]
pub struct Imported {
    pub imported: usize,
    /// Of those, the decisions whose pair is not in the dataset now.
    pub absent: usize,
    /// Rows left out because their reviewer has already voted on the pair here.
    pub known: usize,
    /// Rows that hold no decision.
    pub blank: usize,
}

impl Review {
    /// One row for each vote that stands, whether or not its pair is still in the dataset.
    pub fn export(&self) -> Result<Stream> {
        let ledger = &self.board()?.ledger;
        let keys = self
            .settings()
            .key
            .columns
            .iter()
            .chain(ledger.decided().flat_map(|(_, standing, _)| standing.key.columns.iter()));
        let columns = Schema::new(keys.map(String::as_str));
        let mut rows = Vec::new();
        for (_, standing, _) in ledger.decided() {
            let value =
                |name: &str| standing.values.get(standing.key.columns.iter().position(|column| column == name)?);
            for vote in standing.votes() {
                let verdict = Value::from(&serde_json::json!(vote.verdict));
                let time = Timestamp::from_millisecond(vote.at).ok().map(|time| time.to_string());
                let key = columns.names().map(|name| Value::from(value(name).cloned()));
                rows.push(key.chain([verdict, vote.reviewer.as_str().into(), time.into()]).collect());
            }
        }
        Ok(Stream::from_table(Batch::from_rows(&columns.with([VERDICT, REVIEWER, TIME]), &rows)))
    }

    /// Takes an export, or any table with the key's columns and matchID's `validation_decision`.
    /// It overwrites nothing: a vote that contradicts another reviewer's makes a disagreement.
    pub fn import(&self, importer: &str, table: &Batch) -> Result<Imported> {
        let (schema, key) = (table.schema(), &self.settings().key);
        let needed = |name: &String| table.column(&schema.resolve(name)?);
        let columns = Error::all(key.columns.iter().map(needed))
            .map_err(|error| Error { kind: ErrorKind::Invalid, ..error.context("the file of decisions") })?;
        let optional = |names: &[&str]| names.iter().find_map(|name| table.get(schema.find(name)?));
        let [decision, done, indecision] = DECISION_COLUMNS;
        let verdicts = optional(&[VERDICT, decision])
            .ok_or_else(|| Error::new(format!("the file of decisions needs a column `{VERDICT}` or `{decision}`")))?;
        let (reviewers, times, doubts) = (optional(&[REVIEWER]), optional(&[TIME, done]), optional(&[indecision]));

        let (board, mut hasher, mut seen) = (self.board()?, PairHasher::new(key), HashMap::default());
        let (mut report, mut ballots) = (Imported::default(), Vec::new());
        for row in 0..table.len() {
            let text =
                |column: Option<&Column>| column.map(|column| column.text(row).trim().to_owned()).unwrap_or_default();
            let placed = |error: Error| error.context(table.place(row));
            let doubted = read_verdict(&text(doubts)).map_err(placed)? == Some(Verdict::Same);
            let verdict = read_verdict(&text(Some(verdicts))).map_err(placed)?;
            let Some(verdict) = doubted.then_some(Verdict::Unsure).or(verdict) else {
                report.blank += 1;
                continue;
            };
            let reviewer = Some(text(reviewers)).filter(|name| !name.is_empty()).unwrap_or_else(|| importer.to_owned());
            let values: Vec<String> = columns.iter().map(|column| column.text(row).into_owned()).collect();
            let is_a_pair = self.pairs.find(hasher.of(&values)).is_some();
            let values = if is_a_pair { values } else { values.into_iter().map(unescaped).collect() };
            let id = hasher.of(&values);
            let earlier = seen.insert((id, reviewer.clone()), verdict);
            if earlier.is_some_and(|earlier| earlier != verdict) {
                return Err(placed(Error::new("an earlier row gives the same pair another verdict")));
            }
            if earlier.is_some() || board.ledger.get(id).is_some_and(|standing| standing.was_seen_by(&reviewer)) {
                report.known += 1;
                continue;
            }
            report.absent += usize::from(self.pairs.find(id).is_none());
            let vote = Vote { imported_by: Some(importer.to_owned()), ..Vote::now(verdict, &reviewer, Via::Import) };
            let at = read_time(&text(times)).map_err(placed)?.unwrap_or(vote.at);
            ballots.push(Ballot { values, vote: Vote { at, ..vote }, request: None });
        }
        drop(board);
        Ok(Imported { imported: self.record(&ballots)?.recorded, ..report })
    }
}

/// A CSV download puts `'` before text that a spreadsheet would run as a formula.
fn unescaped(text: String) -> String {
    text.strip_prefix('\'')
        .filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@']))
        .map_or(text.clone(), String::from)
}

/// In the words of an export, or of a spreadsheet in English or French.
fn read_verdict(text: &str) -> Result<Option<Verdict>> {
    match text.to_lowercase().as_str() {
        "" => Ok(None),
        "same" | "true" | "yes" | "vrai" | "oui" | "1" => Ok(Some(Verdict::Same)),
        "different" | "false" | "no" | "faux" | "non" | "0" => Ok(Some(Verdict::Different)),
        "unsure" => Ok(Some(Verdict::Unsure)),
        _ => Err(Error::new("a verdict must be `same`, `different` or `unsure`; nothing was imported")),
    }
}

fn read_time(text: &str) -> Result<Option<i64>> {
    // A table with blanks in a column of whole numbers often writes the others with `.0`.
    let time = text.trim_end_matches(".0").parse().or_else(|_| text.parse().map(Timestamp::as_millisecond));
    match time {
        Ok(time) => Ok(Some(time)),
        Err(_) if text.is_empty() => Ok(None),
        Err(_) => Err(Error::new("a time must be like `2027-01-31T09:30:00Z`, or milliseconds since 1970")),
    }
}
