//! The rows most like a given one, exactly as if every row had been scored.
//!
//! Columns with few distinct values are scored once per value. For the others, sketches give each row a
//! floor under its distance, and a row is scored column by column only while it can still be among the nearest.

use std::borrow::Cow;

use compact_str::CompactString;
use indexmap::IndexSet;

use crate::quality::repeats::Fingerprint;
use crate::text::nearest::{Sketch, score};

/// Costs are whole numbers, so that their sum does not depend on the order of the columns.
const SCALE: f64 = (1_u32 << 30) as f64;
/// Rows whose sketches stay in cache while several questions go over them.
const TILE: usize = 1024;

/// What one column adds to the distance between two rows.
pub fn cost(value: &str, candidate: &str) -> u32 {
    ((1.0 - score(value, candidate)).powi(2) * SCALE).round() as u32
}

#[inline]
fn floor(value: &Sketch, candidate: &Sketch) -> u32 {
    let apart = (1.0 - value.ceiling(candidate)).max(0.0);
    (apart * apart * SCALE as f32) as u32
}

/// A column as its distinct values and each row's rank among them.
#[derive(Default)]
struct Coded {
    values: IndexSet<CompactString, foldhash::fast::RandomState>,
    codes: Vec<u32>,
}

impl Coded {
    fn push(&mut self, text: &str) {
        let code = self.values.get_index_of(text).unwrap_or_else(|| self.values.insert_full(text.into()).0);
        self.codes.push(code as u32);
    }

    fn text(&self, row: usize) -> &str {
        &self.values[self.codes[row] as usize]
    }
}

pub struct LookalikesBuilder {
    voters: usize,
    columns: Vec<Coded>,
    answers: Coded,
    copies: foldhash::HashMap<Fingerprint, usize>,
}

impl LookalikesBuilder {
    /// The `voters` nearest rows will decide each answer.
    pub fn new(voters: usize) -> Self {
        LookalikesBuilder { voters, columns: Vec::new(), answers: Coded::default(), copies: Default::default() }
    }

    /// Adds a valid row: its other cells, and the value that it votes for.
    pub fn add<'a>(&mut self, cells: impl ExactSizeIterator<Item = Cow<'a, str>> + Clone, answer: &str) {
        // Ties go to the earliest, so the later copies of a row can never vote.
        let copies = self.copies.entry(Fingerprint::of(cells.clone())).or_default();
        *copies += 1;
        if *copies <= self.voters {
            self.columns.resize_with(cells.len(), Coded::default);
            self.columns.iter_mut().zip(cells).for_each(|(column, text)| column.push(&text));
            self.answers.push(answer);
        }
    }

    pub fn finish(self) -> Lookalikes {
        let most_values = (self.answers.codes.len() / 32).max(16);
        let (few, many): (Vec<_>, Vec<_>) =
            self.columns.into_iter().enumerate().partition(|(_, column)| column.values.len() <= most_values);
        let sketched = |(at, column): (usize, Coded)| {
            let sketches: Vec<Sketch> = column.values.iter().map(|text| Sketch::of(text)).collect();
            Sketched { at, sketches: column.codes.iter().map(|code| sketches[*code as usize]).collect(), column }
        };
        Lookalikes { voters: self.voters, few, many: many.into_iter().map(sketched).collect(), answers: self.answers }
    }
}

struct Sketched {
    /// The column's place among a question's cells.
    at: usize,
    column: Coded,
    /// One for each row.
    sketches: Vec<Sketch>,
}

pub struct Lookalikes {
    voters: usize,
    few: Vec<(usize, Coded)>,
    many: Vec<Sketched>,
    answers: Coded,
}

struct Search<'a> {
    /// The cost of each distinct value of the columns that have few.
    costs: Vec<Vec<u32>>,
    /// The question's cell in each of the other columns.
    cells: Vec<(&'a str, Sketch)>,
    /// Distances and rows, the nearest first.
    nearest: Vec<(u64, usize)>,
}

impl Lookalikes {
    /// For each row of cells, the commonest answer among its nearest rows, and the nearest's on ties.
    pub fn find(&self, questions: &[Vec<Cow<str>>]) -> Vec<Option<&str>> {
        let mut searches: Vec<Search> = questions.iter().map(|cells| self.start(cells)).collect();
        let (rows, mut candidates) = (self.answers.codes.len(), Vec::new());
        for start in (0..rows).step_by(TILE) {
            searches.iter_mut().for_each(|search| self.scan(search, start..rows.min(start + TILE), &mut candidates));
        }
        let elect = |search: Search| {
            let votes = || search.nearest.iter().map(|(_, row)| self.answers.text(*row));
            votes().min_by_key(|answer| std::cmp::Reverse(votes().filter(|other| other == answer).count()))
        };
        searches.into_iter().map(elect).collect()
    }

    fn start<'a>(&self, cells: &'a [Cow<str>]) -> Search<'a> {
        let cell = |at: usize| cells.get(at).map_or("", |cell| &**cell);
        let costs = |(at, column): &(usize, Coded)| column.values.iter().map(|value| cost(cell(*at), value)).collect();
        let cells = self.many.iter().map(|column| (cell(column.at), Sketch::of(cell(column.at)))).collect();
        Search { costs: self.few.iter().map(costs).collect(), cells, nearest: Vec::new() }
    }

    fn scan(&self, search: &mut Search, rows: std::ops::Range<usize>, candidates: &mut Vec<(u64, usize)>) {
        let to_beat =
            |nearest: &[(u64, usize)]| nearest.get(self.voters - 1).map_or(u64::MAX, |(distance, _)| *distance);
        let mut limit = to_beat(&search.nearest);
        candidates.clear();
        candidates.extend(rows.map(|row| (0, row)));
        for ((_, column), costs) in self.few.iter().zip(&search.costs) {
            narrow(candidates, limit, |row| costs[column.codes[row] as usize]);
        }
        for (column, (_, sketch)) in self.many.iter().zip(&search.cells) {
            narrow(candidates, limit, |row| floor(sketch, &column.sketches[row]));
        }
        for &(lowest, row) in candidates.iter() {
            let distance =
                self.many.iter().zip(&search.cells).try_fold(lowest, |distance, (column, (text, sketch))| {
                    let exact = || u64::from(cost(text, column.column.text(row)));
                    (distance < limit).then(|| distance + exact() - u64::from(floor(sketch, &column.sketches[row])))
                });
            if let Some(distance) = distance.filter(|distance| *distance < limit) {
                search.nearest.insert(search.nearest.partition_point(|(other, _)| *other <= distance), (distance, row));
                search.nearest.truncate(self.voters);
                limit = to_beat(&search.nearest);
            }
        }
    }
}

/// Adds a column's cost to each candidate, and drops those that reach the limit. It has no branch to mispredict.
#[inline]
fn narrow(candidates: &mut Vec<(u64, usize)>, limit: u64, cost: impl Fn(usize) -> u32) {
    let mut kept = 0;
    for at in 0..candidates.len() {
        let (distance, row) = candidates[at];
        let distance = distance + u64::from(cost(row));
        candidates[kept] = (distance, row);
        kept += usize::from(distance < limit);
    }
    candidates.truncate(kept);
}
