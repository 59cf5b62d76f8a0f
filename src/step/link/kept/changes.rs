//! What is new, changed or gone between two results, and why.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::moves::{Age, Moves};
use super::version::{Entry, Loaded, StoredSource};
use crate::connector::decided::CLUSTER;
use crate::link::model::SavedRules;
use crate::link::resolve::{Resolution, Settings, hits};
use crate::link::{LEFT, Model, RIGHT, hash};
use crate::state::decisions::HIT;
use crate::step::link::dedupe::Names;
use crate::step::link::names::RowNames;
use crate::step::link::results::NO_ROW;
use crate::step::link::rulings::{Answer, Sides};
use crate::step::link::tables::shown;
use crate::table::{Batch, Column, Name, Schema, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangeCounts {
    pub new: usize,
    pub changed: usize,
    pub gone: usize,
    /// Those of the changed and the gone that were sure and no longer are, though their row is still there.
    pub retracted: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    New,
    /// It has another hit, other rows in its cluster, or another status.
    Changed,
    Gone,
}

/// Each gives way to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Decision,
    NewRow,
    RowRemoved,
    RowEdited,
    Threshold,
    NewRule,
    NewModel,
    /// Values have become more or less common, or rivals have come or gone.
    OtherRows,
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// Its number now, or `NO_ROW`.
    pub row: u32,
    pub kind: ChangeKind,
    reason: Reason,
    before: Option<Entry>,
    now: Option<Entry>,
}

/// A result, and what it rests on.
pub struct Standing<'a> {
    pub names: &'a [RowNames; 2],
    pub resolution: &'a Resolution,
    /// Within one table.
    pub clusters: Option<&'a Names>,
    pub entries: &'a [Entry],
    pub answers: &'a [Answer],
    pub settings: Settings,
    pub model: Option<&'a Model>,
    pub rules: &'a SavedRules,
}

/// An earlier version, with the place of its rows in today's tables.
pub struct Baseline {
    pub earlier: Loaded,
    moves: Vec<Moves>,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        ["new", "changed", "gone"][self as usize]
    }
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Reason::Decision => "decision",
            Reason::NewRow => "new row",
            Reason::RowRemoved => "row removed",
            Reason::RowEdited => "row edited",
            Reason::Threshold => "new threshold",
            Reason::NewRule => "new rule",
            Reason::NewModel => "new model",
            Reason::OtherRows => "other rows",
        }
    }
}

impl ChangeCounts {
    pub fn of(changes: &[Change]) -> ChangeCounts {
        let count = |kind: ChangeKind| changes.iter().filter(|change| change.kind == kind).count();
        ChangeCounts {
            new: count(ChangeKind::New),
            changed: count(ChangeKind::Changed),
            gone: count(ChangeKind::Gone),
            retracted: changes.iter().filter(|change| change.is_retraction()).count(),
        }
    }

    pub fn plus(self, other: ChangeCounts) -> ChangeCounts {
        ChangeCounts {
            new: self.new + other.new,
            changed: self.changed + other.changed,
            gone: self.gone + other.gone,
            retracted: self.retracted + other.retracted,
        }
    }
}

impl Change {
    fn is_retraction(&self) -> bool {
        let is_sure = |entry: Option<Entry>| entry.is_some_and(|entry| entry.is_sure);
        self.row != NO_ROW && is_sure(self.before) && !is_sure(self.now)
    }
}

/// What two results must share for an entry to be unchanged, and what may have changed it.
#[derive(Clone, Copy, Default)]
struct Partners {
    /// Of today's numbers of the hit, or of all the rows of the cluster.
    digest: u64,
    reason: Option<Reason>,
}

impl Partners {
    fn with(self, row: u32, reason: Option<Reason>) -> Partners {
        let digest = self.digest.wrapping_add(hash::mix(row.into()));
        Partners { digest, reason: self.reason.into_iter().chain(reason).min() }
    }
}

/// An entry, with its row's number now.
type Placed = (u32, Entry, Partners);

/// `place` gives a side's row its number now, and what has happened to it. In the order of those numbers.
fn placed(entries: &[Entry], is_one_table: bool, place: impl Fn(usize, u32) -> (u32, Option<Reason>)) -> Vec<Placed> {
    let mut clusters: HashMap<u32, Partners> = HashMap::default();
    for entry in entries.iter().filter(|_| is_one_table) {
        let (row, reason) = place(LEFT, entry.row);
        let cluster = clusters.entry(entry.hit).or_default();
        *cluster = cluster.with(row, reason);
    }
    let with_partners = |&entry: &Entry| {
        let (row, own) = place(LEFT, entry.row);
        let partners = clusters.get(&entry.hit).copied().unwrap_or_else(|| {
            let (hit, reason) = place(RIGHT, entry.hit);
            Partners { digest: 0, reason: own }.with(hit, reason)
        });
        (row, entry, partners)
    };
    let mut all: Vec<Placed> = entries.iter().map(with_partners).collect();
    all.sort_by_key(|(row, ..)| *row);
    all
}

impl Baseline {
    /// None if one is of two tables and the other of one.
    pub fn new(earlier: Loaded, sides: &Sides, stored: &[Vec<StoredSource>]) -> Option<Baseline> {
        let moves = |(side, (before, now)): (usize, (&Vec<StoredSource>, &Vec<StoredSource>))| {
            Moves::new([&earlier.sides.tables[side], &sides.tables[side]], [before, now])
        };
        let moves = earlier.version.tables.iter().zip(stored).enumerate().map(moves).collect();
        (earlier.version.tables.len() == stored.len()).then_some(Baseline { earlier, moves })
    }

    pub(super) fn moves(&self, side: usize) -> &Moves {
        &self.moves[side.min(self.moves.len() - 1)]
    }

    /// On each side, today's rows whose answers are not what they were.
    fn decided_anew(&self, answers: &[Answer]) -> [HashSet<u32>; 2] {
        let pairs = |answers: &[Answer], place: &dyn Fn(usize, u32) -> u32| -> HashSet<(usize, u32, u32, bool)> {
            let mut pairs = HashSet::default();
            for ruling in answers.iter().map(|answer| &answer.ruling) {
                for (side, rows, others) in [(LEFT, &ruling.left, &ruling.right), (RIGHT, &ruling.right, &ruling.left)]
                {
                    let other = others.iter().map(|&other| place(1 - side, other)).min().unwrap_or(NO_ROW);
                    pairs.extend(rows.iter().map(|&row| (side, place(side, row), other, ruling.same)));
                }
            }
            pairs.retain(|&(_, row, other, _)| row != NO_ROW && other != NO_ROW);
            pairs
        };
        let before = pairs(&self.earlier.links.answers, &|side, row| self.moves(side).now[row as usize]);
        let mut rows = <[HashSet<u32>; 2]>::default();
        for &(side, row, ..) in before.symmetric_difference(&pairs(answers, &|_, row| row)) {
            rows[side.min(self.moves.len() - 1)].insert(row);
        }
        rows
    }

    /// Why a match changed whose rows did not.
    fn general_reason(&self, standing: &Standing) -> Reason {
        let version = &self.earlier.version;
        let without_thresholds = |rules: &SavedRules| SavedRules { thresholds: None, ..rules.clone() };
        if version.settings() != (Settings { matches: version.matches, ..standing.settings }) {
            Reason::Threshold
        } else if without_thresholds(&version.rules) != without_thresholds(standing.rules)
            || version.matches != standing.settings.matches
        {
            Reason::NewRule
        } else if version.model.as_ref() != standing.model {
            Reason::NewModel
        } else {
            Reason::OtherRows
        }
    }

    fn changes(&self, standing: &Standing) -> Vec<Change> {
        let is_one_table = self.moves.len() == 1;
        let decided = self.decided_anew(standing.answers);
        let reason_of = |side: usize, row: u32| match self.moves(side).ages.get(row as usize) {
            None => Some(Reason::RowRemoved),
            Some(Age::New) => Some(Reason::NewRow),
            _ if decided[side].contains(&row) => Some(Reason::Decision),
            Some(Age::Edited) => Some(Reason::RowEdited),
            Some(Age::Known) => None,
        };
        let before = placed(&self.earlier.links.result, is_one_table, |side, row| {
            let row = self.moves(side).now.get(row as usize).copied().unwrap_or(NO_ROW);
            (row, reason_of(side, row))
        });
        let now = placed(standing.entries, is_one_table, |side, row| (row, reason_of(side, row)));
        let general = self.general_reason(standing);
        let mut changes = Vec::new();
        let mut compare = |row: u32, before: Option<&Placed>, now: Option<&Placed>| {
            let kind = match (before, now) {
                (None, _) => ChangeKind::New,
                (_, None) => ChangeKind::Gone,
                (Some(a), Some(b)) if a.2.digest != b.2.digest || a.1.is_sure != b.1.is_sure => ChangeKind::Changed,
                _ => return,
            };
            let reason = before.into_iter().chain(now).filter_map(|it| it.2.reason).min().unwrap_or(general);
            changes.push(Change { row, kind, reason, before: before.map(|it| it.1), now: now.map(|it| it.1) });
        };
        let mut rest = [&before[..], &now[..]];
        while let Some(row) = rest.iter().filter_map(|rest| Some(rest.first()?.0)).min() {
            let [before, now] = rest
                .each_mut()
                .map(|rest| rest.split_off(..rest.iter().take_while(|it| it.0 == row).count()).unwrap_or_default());
            if let ([before], [now]) = (before, now) {
                compare(row, Some(before), Some(now));
                continue;
            }
            let by_hit = |all: &'_ [Placed]| all.iter().map(|it| (it.2.digest, *it)).collect::<HashMap<_, _>>();
            let [earlier_hits, hits] = [before, now].map(by_hit);
            before.iter().filter(|it| !hits.contains_key(&it.2.digest)).for_each(|it| compare(row, Some(it), None));
            now.iter().for_each(|it| compare(row, earlier_hits.get(&it.2.digest), Some(it)));
        }
        changes
    }
}

impl Standing<'_> {
    /// By row, with the rows that have left last. Without a baseline, every match is new.
    pub fn changes(&self, baseline: Option<&Baseline>) -> Vec<Change> {
        let new = |&entry: &Entry| Change {
            row: entry.row,
            kind: ChangeKind::New,
            reason: Reason::NewRow,
            before: None,
            now: Some(entry),
        };
        baseline.map_or_else(|| self.entries.iter().map(new).collect(), |baseline| baseline.changes(self))
    }

    /// The cells of each change on one side. What is gone has those that it had.
    fn cells(&self, side: usize, changes: &[Change], baseline: Option<&Baseline>) -> Batch {
        let row = |entry: Option<Entry>| entry.map_or(NO_ROW, |entry| [entry.row, entry.hit][side]);
        let table = self.names[side].with_sources();
        let now = table.take(&changes.iter().map(|change| row(change.now)).collect::<Vec<_>>());
        let Some(baseline) = baseline else { return now };
        let gone: Vec<u32> = (0..).zip(changes).filter(|(_, change)| change.now.is_none()).map(|(at, _)| at).collect();
        let rows: Vec<u32> = gone.iter().map(|&at| row(changes[at as usize].before)).collect();
        let before = baseline.earlier.sides.tables[side].rows.take(&rows).select(table.schema());
        let columns = now.columns().zip(before.columns());
        let merged = columns.map(|((name, now), (_, before))| (name.clone(), now.with_cells(&gone, before)));
        Batch::of_len(changes.len()).with_columns(merged)
    }

    /// A row for each change.
    pub fn table(&self, changes: &[Change], baseline: Option<&Baseline>, prefix: &str) -> Batch {
        let column = |cell: &dyn Fn(&Change) -> Value| changes.iter().map(cell).collect::<Column>();
        let status_now = |change: &Change| match (change.now, &self.resolution.groups) {
            (Some(entry), _) => entry.status().name().into(),
            _ if change.row == NO_ROW => Value::Null,
            (_, Some(groups)) => groups.status(change.row as usize, &self.settings).name().into(),
            (_, None) if self.resolution.hits_of(change.row).iter().any(|hit| hit.accepted) => "none".into(),
            (_, None) => hits::status(self.resolution.hits_of(change.row), &self.settings).name().into(),
        };
        let hits = |entry: fn(&Change) -> Option<Entry>| -> Vec<u32> {
            changes.iter().map(|change| entry(change).map_or(NO_ROW, |entry| entry.hit)).collect()
        };
        let mut added: Vec<(String, Column)> = Vec::new();
        match self.clusters {
            Some(names) => added.push((CLUSTER.to_owned(), names(&hits(|change| change.now)))),
            None => {
                let cells = self.cells(RIGHT, changes, baseline);
                added.extend(cells.columns().map(|(name, column)| (format!("{HIT}{name}"), column.clone())));
            }
        }
        let previous = baseline.map(|baseline| baseline.earlier.names[RIGHT].names(&hits(|change| change.before)));
        let named = [
            ("match_probability", column(&|change| change.now.map_or(Value::Null, |entry| shown(entry.probability)))),
            ("match_status", column(&status_now)),
            ("previous_status", column(&|change| change.before.map(|entry| entry.status().name()).into())),
            (
                if self.clusters.is_some() { "previous_first_row" } else { "previous_hit_id" },
                previous.unwrap_or_else(|| column(&|_| Value::Null)),
            ),
        ];
        added.extend(named.map(|(name, column)| (name.to_owned(), column)));
        let leading = [
            ("change".to_owned(), column(&|change| change.kind.name().into())),
            ("change_reason".to_owned(), column(&|change| change.reason.words().into())),
        ];
        let own = self.cells(LEFT, changes, baseline);
        let theirs: Schema = own.schema();
        // A column of the user's is never written over.
        let prefixed = |(name, column): (String, Column)| {
            let mut name = format!("{prefix}{name}");
            while theirs.contains(&name) {
                name.push('_');
            }
            (Name::from(name), column)
        };
        let own = own.columns().map(|(name, column)| (name.clone(), column.clone()));
        let columns = leading.into_iter().map(prefixed).chain(own).chain(added.into_iter().map(prefixed));
        Batch::of_len(changes.len()).with_columns(columns)
    }
}
