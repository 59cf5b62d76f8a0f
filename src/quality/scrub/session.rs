//! Sessions: sorted by key and time, with their overlaps and gaps closed.

use std::sync::Arc;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use rayon::prelude::*;
use serde::Deserialize;

use super::{Rule, Scrubber};
use crate::config::{Node, Spanned};
use crate::error::{Context, Error, Result};
use crate::quality::finding::{Category, Finding, FindingId};
use crate::quality::flow::Flow;
use crate::quality::marked::{Edits, MarkedBatch};
use crate::quality::options::refuse;
use crate::quality::parser::date_format;
use crate::quality::policy::Policy;
use crate::table::{Batch, Cell, Column, ColumnBuilder, Name, Stream, Task};
use crate::text::date::{DateFormat, Moment};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Overlaps {
    #[default]
    Ignore,
    TruncateStart,
    TruncateEnd,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Gaps {
    #[default]
    Ignore,
    ExtendStart,
    ExtendEnd,
    InsertNew,
}

#[derive(Deserialize)]
pub struct SessionParams {
    key_field: Option<Spanned<String>>,
    start_field: Spanned<String>,
    end_field: Spanned<String>,
    date_format: Spanned<String>,
    #[serde(default)]
    overlaps_option: Overlaps,
    #[serde(default)]
    gaps_option: Gaps,
    template_for_new: Option<String>,
    allowed_gap_seconds: Option<f64>,
    allowed_overlap_seconds: Option<f64>,
    remove_zero_length: Option<bool>,
}

struct Sessions {
    key: Option<Name>,
    start: Name,
    end: Name,
    format: DateFormat,
    overlaps: (Overlaps, SignedDuration),
    gaps: (Gaps, SignedDuration),
    /// A cell for each column.
    template: Vec<String>,
    remove_empty: bool,
    truncated: FindingId,
    filled: FindingId,
    empty: FindingId,
}

#[derive(Clone, Copy)]
struct Session {
    /// For an inserted one, the row that has its key.
    row: u32,
    start: Moment,
    end: Moment,
    truncated: bool,
    extended: bool,
    inserted: bool,
}

impl Session {
    fn times(&self) -> (DateTime, DateTime) {
        (self.start.utc(), self.end.utc())
    }
}

pub fn plan(scrubber: &mut Scrubber, rule: &str, node: &Node) -> Result<Rule> {
    let params: SessionParams = node.read()?;
    let allowance = |key, seconds: Option<f64>| match seconds.unwrap_or(1.0) {
        seconds @ 0.0..=3600.0 => Ok(SignedDuration::from_secs_f64(seconds)),
        _ => Err(refuse(node, key, "must be from 0 to 3600")),
    };
    let (overlaps, gaps) = (params.overlaps_option, params.gaps_option);
    let template = params.template_for_new.filter(|_| gaps == Gaps::InsertNew).unwrap_or_default();
    let record =
        csv::ReaderBuilder::new().has_headers(false).from_reader(template.as_bytes()).into_deserialize().next();
    let template: Vec<String> = record.transpose().context("`template_for_new`")?.unwrap_or_default();
    if !template.is_empty() && !scrubber.schema.is_open() && template.len() != scrubber.schema.len() {
        let problem = format!("has {} values for {} columns", template.len(), scrubber.schema.len());
        return Err(refuse(node, "template_for_new", problem));
    }
    let key = params.key_field.map(|field| scrubber.column(&field)).transpose()?;
    let (start, end) = (scrubber.column(&params.start_field)?, scrubber.column(&params.end_field)?);
    let mut declare =
        |field, category, description| scrubber.findings.declare(Finding::new(rule, field, category, description));
    let sessions = Sessions {
        truncated: declare(
            if overlaps == Overlaps::TruncateEnd { &end } else { &start },
            Category::Modified,
            "moved to close an overlap",
        ),
        filled: match gaps {
            Gaps::InsertNew => declare(&start, Category::Inserted, "a session added to fill a gap"),
            _ => {
                declare(if gaps == Gaps::ExtendEnd { &end } else { &start }, Category::Modified, "moved to close a gap")
            }
        },
        empty: declare(&start, Category::Quarantined, "the session has no length"),
        format: date_format(&params.date_format)?,
        overlaps: (overlaps, allowance("allowed_overlap_seconds", params.allowed_overlap_seconds)?),
        gaps: (gaps, allowance("allowed_gap_seconds", params.allowed_gap_seconds)?),
        remove_empty: params.remove_zero_length.unwrap_or(true),
        key,
        start,
        end,
        template,
    };
    scrubber.needs_all_rows = true;
    Ok(Box::new(move |flow| sessions.apply(flow)))
}

impl Sessions {
    fn apply(self, flow: Flow) -> Result<Flow> {
        let inspection = flow.inspection.clone();
        let (rows, input): (Vec<Batch>, Vec<Batch>) = flow.drain().collect::<Result<_>>()?;
        let whole = |parts: Vec<Batch>| Batch::concat(&parts.first().map(Batch::schema).unwrap_or_default(), &parts);
        let (rows, input) = rayon::join(|| whole(rows), || whole(input));
        let sessions = if rows.is_empty() { Vec::new() } else { self.arrange(&rows)? };
        let starts = (0..sessions.len()).step_by(Stream::BATCH_ROWS);
        let shared = inspection.clone();
        let batch_from = Arc::new(move |start: usize| {
            let sessions = &sessions[start..sessions.len().min(start + Stream::BATCH_ROWS)];
            let taken: Vec<u32> =
                sessions.iter().map(|session| if session.inserted { u32::MAX } else { session.row }).collect();
            let mut batch = MarkedBatch::new(rows.take(&taken), input.take(&taken), shared.clone());
            self.rewrite(&mut batch, sessions, &rows).map(|()| batch)
        });
        let tasks = starts.map(move |start| {
            let batch_from = batch_from.clone();
            Box::new(move || batch_from(start)) as Task<MarkedBatch>
        });
        Ok(Flow::of(tasks, inspection))
    }

    fn arrange(&self, rows: &Batch) -> Result<Vec<Session>> {
        let (starts, ends) = (rows.column(&self.start)?, rows.column(&self.end)?);
        let moment = |name: &Name, column: &Column, row| {
            let invalid =
                || Error::new(format!("`{name}` is not a {} date", self.format.as_str())).context(rows.place(row));
            self.format.parse_moment(&column.text(row)).ok_or_else(invalid)
        };
        let session = |row| {
            let (start, end) = (moment(&self.start, starts, row)?, moment(&self.end, ends, row)?);
            Ok(Session { row: row as u32, start, end, truncated: false, extended: false, inserted: false })
        };
        let mut sessions = (0..rows.len()).map(session).collect::<Result<Vec<_>>>()?;
        let keys = self.key.as_ref().map(|key| rows.column(key)).transpose()?;
        let key = |session: &Session| keys.map(|keys| keys.text(session.row as usize));
        sessions.par_sort_by(|a, b| key(a).cmp(&key(b)).then_with(|| a.times().cmp(&b.times())));
        let mut arranged = Vec::with_capacity(sessions.len());
        for group in sessions.chunk_by_mut(|a, b| key(a) == key(b)) {
            let start = arranged.len();
            self.close_overlaps(group);
            self.close_gaps(group, &mut arranged);
            arranged.extend_from_slice(group);
            arranged[start..].sort_by_key(Session::times);
        }
        Ok(arranged)
    }

    fn close_overlaps(&self, group: &mut [Session]) {
        let (option, allowed) = self.overlaps;
        let overlap = |end: Moment, start: Moment| end.utc().duration_since(start.utc()) > allowed;
        let mut latest = group[0].end;
        for at in 1..group.len() {
            let Session { start, end, .. } = group[at];
            if option == Overlaps::TruncateEnd && overlap(group[at - 1].end, start) {
                (group[at - 1].end, group[at - 1].truncated) = (start, true);
            } else if option == Overlaps::TruncateStart && overlap(latest, start) && start.utc() < end.utc() {
                (group[at].start, group[at].truncated) = (std::cmp::min_by_key(latest, end, |end| end.utc()), true);
            }
            latest = std::cmp::max_by_key(latest, end, |end| end.utc());
        }
    }

    fn close_gaps(&self, group: &mut [Session], inserted: &mut Vec<Session>) {
        let (option, allowed) = self.gaps;
        let mut latest = 0;
        for at in 1..group.len() {
            let (from, to) = (group[latest].end, group[at].start);
            match option {
                _ if to.utc().duration_since(from.utc()) <= allowed => {}
                Gaps::ExtendEnd => (group[latest].end, group[latest].extended) = (to, true),
                Gaps::ExtendStart => (group[at].start, group[at].extended) = (from, true),
                Gaps::InsertNew if !self.template.is_empty() => {
                    inserted.push(Session { start: from, end: to, truncated: false, inserted: true, ..group[at] });
                }
                Gaps::InsertNew | Gaps::Ignore => {}
            }
            if group[at].end.utc() > group[latest].end.utc() {
                latest = at;
            }
        }
    }

    /// Gives the batch the times of its sessions, and the template's cells where they are new.
    fn rewrite(&self, batch: &mut MarkedBatch, sessions: &[Session], all: &Batch) -> Result<()> {
        let rows = |wanted: &dyn Fn(&Session) -> bool| -> Vec<u32> {
            sessions.iter().zip(0..).filter(|(session, _)| wanted(session)).map(|(_, row)| row).collect()
        };
        let inserted = rows(&|session| session.inserted);
        for ((name, column), cell) in all.columns().zip(&self.template) {
            let mut edits = Edits::default();
            for row in inserted.iter().map(|row| *row as usize) {
                let is_key = self.key.as_ref() == Some(name);
                edits.set(row, if is_key { column.cell(sessions[row].row as usize) } else { Cell::Text(cell) });
            }
            batch.edit(name, edits, None)?;
        }
        let written = |moment: fn(&Session) -> Moment| {
            let mut column = ColumnBuilder::with_capacity(sessions.len());
            sessions.iter().for_each(|session| column.push_with(|out| self.format.write(moment(session), out)));
            column.finish()
        };
        let (starts, ends) = (written(|session| session.start), written(|session| session.end));
        let moved = |is_end| if is_end { (&self.end, &ends) } else { (&self.start, &starts) };
        for (finding, rows, (name, times)) in [
            (self.truncated, rows(&|session| session.truncated), moved(self.overlaps.0 == Overlaps::TruncateEnd)),
            (self.filled, rows(&|session| session.extended || session.inserted), moved(self.gaps.0 == Gaps::ExtendEnd)),
        ] {
            batch.note(finding, &rows, name, Some(&times.take(&rows)));
        }
        batch.rows.set(self.start.clone(), starts);
        batch.rows.set(self.end.clone(), ends);
        let empty = rows(&|session| self.remove_empty && session.end.utc() <= session.start.utc());
        batch.settle(self.empty, &empty, &self.start, &Policy::Remove)
    }
}
