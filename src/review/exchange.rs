//! Decisions as a table, to keep elsewhere or to bring in.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Review;
use crate::connector::decided::DECISION_COLUMNS;
use crate::error::{Error, ErrorKind, Result};
use crate::state::decisions::{Ballot, Key, Ledger, PairHasher, Standing, Verdict, Via, Vote};
use crate::step::link::answers::PAIR_ID;
use crate::table::{Batch, Column, Schema, Stream, Value};

const VERDICT: &str = "review_verdict";
const REVIEWER: &str = "review_by";
const TIME: &str = "review_at";
/// Starts a `pair_id`, so that no spreadsheet takes one for a number, a date or a formula.
const PAIR_ID_START: &str = "pair_";
/// A spreadsheet's cell holds no more.
const LONGEST_PAIR_ID: usize = 32_000;

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = DecisionsImported)]
pub struct Imported {
    pub imported: usize,
    /// Of those, the decisions whose pair is not in the dataset now.
    pub absent: usize,
    /// Of those, the decisions that replace another verdict of the same reviewer.
    pub changed: usize,
    /// Rows left out because their reviewer has already said the same here.
    pub known: usize,
    /// Rows left out because their reviewer has since said otherwise here.
    pub outdated: usize,
    /// Rows that hold no decision.
    pub blank: usize,
}

/// It holds the pair's columns and values, so it finds the pair whatever a spreadsheet has made of the other cells.
fn pair_id(standing: &Standing) -> Option<String> {
    let cells: BTreeMap<_, _> = standing.key.columns.iter().zip(&standing.values).collect();
    let id = PAIR_ID_START.to_owned() + &URL_SAFE_NO_PAD.encode(rmp_serde::to_vec(&cells).ok()?);
    Some(id).filter(|id| id.len() <= LONGEST_PAIR_ID)
}

/// A pair may have a `pair_id` of its own among its key's columns.
fn pair_id_column(key: &Schema) -> &'static str {
    if key.contains(PAIR_ID) { "review_pair_id" } else { PAIR_ID }
}

fn read_pair_id(id: &str) -> Option<BTreeMap<String, String>> {
    rmp_serde::from_slice(&URL_SAFE_NO_PAD.decode(id.strip_prefix(PAIR_ID_START)?).ok()?).ok()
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
        let id_column = pair_id_column(&columns);
        let mut rows = Vec::new();
        for (_, standing, _) in ledger.decided() {
            let value =
                |name: &str| standing.values.get(standing.key.columns.iter().position(|column| column == name)?);
            let id = pair_id(standing);
            for vote in standing.votes() {
                let verdict = Value::from(&serde_json::json!(vote.verdict));
                let time = Timestamp::from_millisecond(vote.at).ok().map(|time| time.to_string());
                let key = columns.names().map(|name| Value::from(value(name).cloned()));
                rows.push(
                    key.chain([verdict, vote.reviewer.as_str().into(), time.into(), id.clone().into()]).collect(),
                );
            }
        }
        Ok(Stream::from_table(Batch::from_rows(&columns.with([VERDICT, REVIEWER, TIME, id_column]), &rows)))
    }

    /// Takes an export, or any table with the key's columns and matchID's `validation_decision`.
    /// A vote that contradicts another reviewer's makes a disagreement. One that contradicts its own reviewer's
    /// replaces that, unless it is the older.
    pub fn import(&self, importer: &str, table: &Batch) -> Result<Imported> {
        let (schema, key) = (table.schema(), &self.settings().key);
        let needed = |name: &String| table.column(&schema.resolve(name)?);
        let columns = Error::all(key.columns.iter().map(needed))
            .map_err(|error| Error { kind: ErrorKind::Invalid, ..error.context("the file of decisions") });
        let pair_ids = schema.find(pair_id_column(&Schema::new(key.columns.iter().map(String::as_str))));
        let pair_ids = pair_ids.and_then(|name| table.get(name));
        if pair_ids.is_none() {
            columns.as_ref().map_err(Error::clone)?;
        }
        let optional = |names: &[&str]| names.iter().find_map(|name| table.get(schema.find(name)?));
        let [decision, done, indecision] = DECISION_COLUMNS;
        let verdicts = optional(&[VERDICT, decision])
            .ok_or_else(|| Error::new(format!("the file of decisions needs a column `{VERDICT}` or `{decision}`")))?;
        let (reviewers, times, doubts) = (optional(&[REVIEWER]), optional(&[TIME, done]), optional(&[indecision]));

        let board = self.board()?;
        let mut seen = HashMap::default();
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
            let (key, values) = match read_pair_id(&text(pair_ids)) {
                Some(cells) => self.keyed_from_elsewhere(cells, &board.ledger).map_err(placed)?,
                None => {
                    let columns = columns.as_ref().map_err(Error::clone)?;
                    let values: Vec<String> = columns.iter().map(|column| column.text(row).into_owned()).collect();
                    let is_a_pair = self.has_pair(key, &values);
                    (key.clone(), if is_a_pair { values } else { values.into_iter().map(unescaped).collect() })
                }
            };
            let id = PairHasher::new(&key).of(&values);
            let earlier = seen.insert((id, reviewer.clone()), verdict);
            if earlier.is_some_and(|earlier| earlier != verdict) {
                return Err(placed(Error::new("an earlier row gives the same pair another verdict")));
            }
            let at = read_time(&text(times)).map_err(placed)?;
            let own = board.ledger.get(id).and_then(|standing| standing.vote_of(&reviewer));
            if earlier.is_some() || own.is_some_and(|own| own.verdict == verdict) {
                report.known += 1;
                continue;
            } else if own.zip(at).is_some_and(|(own, at)| at < own.at) {
                report.outdated += 1;
                continue;
            }
            report.changed += usize::from(own.is_some());
            report.absent += usize::from(!self.has_pair(&key, &values));
            let vote = Vote { imported_by: Some(importer.to_owned()), ..Vote::now(verdict, &reviewer, Via::Import) };
            let at = at.filter(|_| own.is_none()).unwrap_or(vote.at);
            ballots.push((key, Ballot { values, vote: Vote { at, ..vote }, request: None }));
        }
        drop(board);
        Ok(Imported { imported: self.record(&ballots)?.recorded, ..report })
    }

    /// A match also takes a pair that was known by other columns, if it finds its rows.
    fn keyed_from_elsewhere(&self, cells: BTreeMap<String, String>, ledger: &Ledger) -> Result<(Key, Vec<String>)> {
        let own = &self.settings().key;
        let foreign = || {
            let key = Key { symmetric: own.symmetric, ..Key::new(cells.keys().cloned().collect()) };
            let values: Vec<String> = cells.values().cloned().collect();
            self.has_pair(&key, &values).then_some((key, values))
        };
        let refusal = || Error::new(format!("this pair is not known by `{}`", own.columns.join("`, `")));
        self.keyed(&cells, ledger).or_else(foreign).ok_or_else(refusal)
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
