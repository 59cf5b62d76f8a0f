//! Anchors: pairs of rows that share too many rare words for chance, whatever columns those are in.
//!
//! They need no roles and no pairing, so they can show which columns go together and which say nothing.

use foldhash::HashMap;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::profile::Profile;
use super::roles::is_a_date;
use super::table::Table;
use crate::link::candidates::Pair;
use crate::link::clean::quantity::{read_date, read_number};
use crate::link::clean::{Spelling, fold, is_placeholder, words};
use crate::link::compare::age::time_of;
use crate::link::encode::{columns_of, joined};
use crate::link::{Role, hash};
use crate::table::Batch;

/// How many rows are looked for, and among how many cells at least. A larger table gives this share of its rows.
const PROBES: usize = 3000;
const CELLS: usize = 400_000;
const SHARE_OF_TARGETS: usize = 20;
/// A word that more than this share of the rows hold says nothing, and one that more than this many hold is not
/// searched.
const COMMON: f64 = 0.02;
const LONGEST_LIST: usize = 300;
/// An anchor's words say this many bits more than it takes to pick one row from the targets.
const SPARE_BITS: f32 = 4.0;
const MOST_ANCHORS: usize = 600;
/// A column is judged by this many anchors at least.
const FEWEST_ANCHORS: usize = 15;
/// Anchors agree on two columns if this share of them do so beyond chance, by this many standard deviations.
const LEAST_LIFT: f64 = 0.04;
const SIGNIFICANT: f64 = 3.0;
/// Two rows are plainly the same if each has this share of the other.
const PLAINLY_SAME: f32 = 0.7;
/// Rows taken apart agree more often than this only if nearly all have one value.
const ONE_VALUE: f64 = 0.8;
const MOST_WORDS: usize = 24;

type Words = SmallVec<[u32; 4]>;

/// One cell of an anchor.
#[derive(Default)]
pub struct Cell {
    words: Words,
    /// A date in years, or a number.
    pub quantity: Option<f64>,
    /// How far another quantity may be from it.
    tolerance: f64,
}

struct Anchor {
    rows: Pair,
    /// For each left column, the bits that it gave.
    bits: Vec<f32>,
    /// Of all that the wordier row says, the share that the other says too.
    likeness: f32,
}

pub struct Anchors {
    anchors: Vec<Anchor>,
    /// By side, column and anchor.
    pub cells: [Vec<Vec<Cell>>; 2],
    least_bits: f32,
    /// The anchors that are nearly identical.
    pub plain: Vec<Pair>,
}

/// What the anchors say of two columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Too few have both.
    Unknown,
    Unrelated,
    /// The share that agree beyond chance.
    Related(f64),
}

impl Verdict {
    /// The same, but a column that the anchors rest on alone is taken to be good.
    pub fn strength(self) -> f64 {
        if self == Verdict::Unknown { 0.7 } else { self.lift() }
    }

    pub fn lift(self) -> f64 {
        if let Verdict::Related(lift) = self { lift } else { 0.0 }
    }
}

/// Reads the cells of one column.
struct Reader<'a> {
    profile: &'a Profile,
    spelling: Spelling,
}

impl<'a> Reader<'a> {
    fn new(profile: &'a Profile) -> Reader<'a> {
        let cells: Vec<&str> = profile.values().map(|(cell, _)| cell).collect();
        let spelling = match profile.role {
            Role::Date | Role::BirthDate => Spelling::of_dates(&cells),
            Role::Amount | Role::Number => Spelling::of_numbers(&cells),
            _ => Spelling::default(),
        };
        Reader { profile, spelling }
    }

    /// A date, a mailbox or a long number is one word, however it is punctuated.
    fn words(&self, cell: &str, folded: &mut String, mut each: impl FnMut(u32)) {
        const SUBSCRIBER_DIGITS: usize = 9;
        match self.profile.role {
            Role::Date | Role::BirthDate => {
                let date =
                    read_date(cell, self.spelling).map(|(year, month, day)| (year % 100) * 10_000 + month * 100 + day);
                date.into_iter().for_each(|date| each(hash::mix(date.into()) as u32));
            }
            Role::Amount => {
                read_number(cell, self.spelling).into_iter().for_each(|it| each(hash::mix(it.abs().to_bits()) as u32))
            }
            Role::Email | Role::Phone | Role::Identifier | Role::Coordinates => {
                for item in cell.split([';', '|']) {
                    fold(item, folded);
                    folded.retain(|letter| letter != ' ');
                    let start = if crate::link::clean::is_digits(folded) {
                        folded.len().saturating_sub(SUBSCRIBER_DIGITS)
                    } else {
                        0
                    };
                    (!is_placeholder(folded, Role::Text)).then(|| each(hash::of_text(&folded[start..]) as u32));
                }
            }
            _ => {
                fold(cell, folded);
                let words = words(if is_placeholder(folded, Role::Text) { "" } else { folded });
                words.take(MOST_WORDS).for_each(|word| each(hash::of_text(word.trim_start_matches('0')) as u32));
            }
        }
    }

    fn each_cell(&self, sample: &Batch, mut each: impl FnMut(usize, &str)) {
        let columns = columns_of(sample, &self.profile.columns).unwrap_or_default();
        (0..sample.len()).for_each(|row| each(row, &joined(&columns, row)));
    }

    /// Each word with its row.
    fn column(&self, sample: &Batch) -> Vec<(u32, u32)> {
        let mut found = Vec::new();
        let mut folded = String::new();
        self.each_cell(sample, |row, cell| self.words(cell, &mut folded, |word| found.push((row as u32, word))));
        found
    }

    fn cells(&self, sample: &Batch) -> Vec<Cell> {
        /// Dates agree within about a week, or within the year if that is all that one gives. Amounts agree within this
        /// share.
        const WEEK: f64 = 0.02;
        const NEAR_AMOUNTS: f64 = 0.05;
        let mut cells = Vec::new();
        let mut folded = String::new();
        self.each_cell(sample, |_, text| {
            let mut cell = Cell::default();
            self.words(text, &mut folded, |word| cell.words.push(word));
            let number = || read_number(text, self.spelling);
            (cell.quantity, cell.tolerance) = match (self.profile.role, read_date(text, self.spelling)) {
                (role, Some((_, 0, _))) if is_a_date(role) => (time_of(text, self.spelling), 0.5),
                (role, Some((_, _, 0))) if is_a_date(role) => (time_of(text, self.spelling), 1.0 / 24.0),
                (role, _) if is_a_date(role) => (time_of(text, self.spelling), WEEK),
                (Role::Amount, _) => (number().map(f64::abs), NEAR_AMOUNTS * number().unwrap_or(0.0).abs()),
                (Role::Coordinates, _) => (
                    text.split([crate::link::clean::NEXT_COLUMN, ','])
                        .next()
                        .and_then(|it| read_number(it, self.spelling)),
                    0.05,
                ),
                (Role::Number | Role::Code, _) => (number().map(|number| number + 0.5), 0.0),
                _ => (None, 0.0),
            };
            cells.push(cell);
        });
        cells
    }
}

/// The words of some rows, row after row, each with its column.
struct Bags {
    rows: Vec<u32>,
    starts: Vec<u32>,
    words: Vec<(u32, u32)>,
}

impl Bags {
    fn new(table: &Table, readers: &[Reader], rows: Vec<u32>) -> Bags {
        let of_share = |rows: &[u32]| {
            let sample = table.rows.take(rows);
            let columns = (0..).zip(readers).map(|(column, reader)| (column, reader.column(&sample)));
            let mut words: Vec<(u32, u32, u32)> = columns
                .flat_map(|(column, found)| found.into_iter().map(move |(row, word)| (row, word, column)))
                .collect();
            words.sort_unstable();
            words.dedup_by_key(|&mut (row, word, _)| (row, word));
            (rows.len(), words)
        };
        let mut bags = Bags { starts: vec![0], words: Vec::new(), rows: Vec::new() };
        for (count, words) in rows.par_chunks(1024).map(of_share).collect::<Vec<_>>() {
            let first = bags.words.len();
            bags.starts
                .extend((1..=count as u32).map(|end| (first + words.partition_point(|word| word.0 < end)) as u32));
            bags.words.extend(words.into_iter().map(|(_, word, column)| (word, column)));
        }
        Bags { rows, ..bags }
    }

    fn of(&self, row: usize) -> &[(u32, u32)] {
        &self.words[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

/// The targets that hold each word of the probes.
struct Search<'a> {
    probes: &'a Bags,
    targets: &'a Bags,
    holders: HashMap<u32, Vec<u32>>,
    is_one_table: bool,
}

impl Search<'_> {
    fn bits(&self, word: u32) -> f32 {
        let holders = self.holders.get(&word).map_or(1, Vec::len).max(1) as f64;
        let targets = self.targets.rows.len() as f64;
        if holders > (COMMON * targets).max(FEWEST_ANCHORS as f64) { 0.0 } else { (targets / holders).log2() as f32 }
    }

    fn best(&self, probe: usize, columns: usize, points: &mut HashMap<u32, f32>) -> Option<Anchor> {
        let ours = self.probes.of(probe);
        points.clear();
        for (word, holders) in
            ours.iter().map(|(word, _)| (word, &self.holders[word])).filter(|it| it.1.len() <= LONGEST_LIST)
        {
            let bits = self.bits(*word);
            holders.iter().filter(|_| bits > 0.0).for_each(|&target| *points.entry(target).or_default() += bits);
        }
        let is_another =
            |target: u32| !self.is_one_table || self.targets.rows[target as usize] != self.probes.rows[probe];
        let others = points.iter().filter(|(target, _)| is_another(**target));
        let (&target, _) = others.max_by(|a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0)))?;
        let theirs = self.targets.of(target as usize);
        let mut bits = vec![0.0; columns];
        let mut shared = 0;
        for &(word, column) in ours.iter().filter(|(word, _)| theirs.binary_search_by_key(word, |it| it.0).is_ok()) {
            bits[column as usize] += self.bits(word);
            shared += 1;
        }
        let rows = (self.probes.rows[probe], self.targets.rows[target as usize]);
        Some(Anchor { rows, bits, likeness: shared as f32 / ours.len().max(theirs.len()) as f32 })
    }
}

impl Anchors {
    /// Within one table, `tables` are the same.
    pub fn find(tables: [&Table; 2]) -> Anchors {
        let readers = tables.map(|table| table.profiles.iter().map(Reader::new).collect::<Vec<_>>());
        let [left, right] = tables;
        let count = (CELLS / right.profiles.len().max(1)).max(right.rows.len() / SHARE_OF_TARGETS);
        let probes = Bags::new(left, &readers[0], left.rows.spaced(PROBES.min(CELLS / left.profiles.len().max(1))));
        let targets = Bags::new(right, &readers[1], right.rows.spaced(count));
        let mut holders: HashMap<u32, Vec<u32>> = probes.words.iter().map(|&(word, _)| (word, Vec::new())).collect();
        for row in 0..targets.rows.len() {
            targets
                .of(row)
                .iter()
                .for_each(|(word, _)| _ = holders.get_mut(word).map(|holders| holders.push(row as u32)));
        }
        let search = Search { probes: &probes, targets: &targets, holders, is_one_table: std::ptr::eq(left, right) };
        let least_bits = (targets.rows.len().max(1) as f32).log2() + SPARE_BITS;
        let best = |points: &mut HashMap<u32, f32>, probe| search.best(probe, left.profiles.len(), points);
        let mut anchors: Vec<Anchor> =
            (0..probes.rows.len()).into_par_iter().map_init(HashMap::default, best).flatten().collect();
        anchors.retain(|anchor| anchor.bits.iter().sum::<f32>() >= least_bits);
        let plain = anchors.iter().filter(|anchor| anchor.likeness >= PLAINLY_SAME).map(|anchor| anchor.rows).collect();
        anchors.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        anchors.truncate(MOST_ANCHORS);
        let cells = [0, 1].map(|side| {
            let rows: Vec<u32> = anchors.iter().map(|anchor| [anchor.rows.0, anchor.rows.1][side]).collect();
            let sample = tables[side].rows.take(&rows);
            readers[side].par_iter().map(|reader| reader.cells(&sample)).collect()
        });
        Anchors { anchors, cells, least_bits, plain }
    }

    pub fn len(&self) -> usize {
        self.anchors.len()
    }

    /// Whether anchors pass a test more often than rows taken apart do. The test takes an anchor for each side, and
    /// gives nothing where a cell is blank. Anchors that rest on the left column `own` are not heard, since they were
    /// chosen for agreeing on it.
    pub fn test(&self, own: usize, agree: impl Fn(usize, usize) -> Option<bool>) -> Verdict {
        let stands_without = |&at: &usize| {
            let bits = &self.anchors[at].bits;
            bits.iter().sum::<f32>() - bits[own] >= self.least_bits
        };
        let heard: Vec<usize> = (0..self.len()).filter(stands_without).collect();
        let share = |shift: usize| {
            let results = (0..heard.len()).filter_map(|at| agree(heard[at], heard[(at + shift) % heard.len()]));
            let (count, agreed) = results.fold((0, 0), |(count, agreed), it| (count + 1, agreed + usize::from(it)));
            (count, agreed as f64 / count.max(1) as f64)
        };
        let (count, together) = share(0);
        let (_, apart) = share(heard.len() / 2);
        let deviation = ((apart * (1.0 - apart) * 2.0 + 1.0 / count.max(1) as f64) / count.max(1) as f64).sqrt();
        match together - apart {
            _ if count < FEWEST_ANCHORS => Verdict::Unknown,
            lift if lift >= (LEAST_LIFT * (1.0 - apart)).max(SIGNIFICANT * deviation) => {
                Verdict::Related(lift / (1.0 - apart))
            }
            // Where nearly all rows have one value, no agreement could show.
            _ if apart > ONE_VALUE => Verdict::Unknown,
            // The anchors may be relatives, with the few true matches among them.
            lift if lift >= SIGNIFICANT * deviation => Verdict::Unknown,
            _ => Verdict::Unrelated,
        }
    }

    /// Of the anchors that have a `part` on one side, the share whose `whole` on the other has all its words.
    pub fn share_within(&self, side: usize, part: usize, whole: usize) -> f64 {
        let both = self.cells[side][part].iter().zip(&self.cells[1 - side][whole]);
        let filled = both.filter(|(part, _)| !part.words.is_empty());
        filled.clone().filter(|(part, whole)| part.is_within(whole)).count() as f64
            / filled.count().max(FEWEST_ANCHORS) as f64
    }

    /// Of two columns of numbers that may differ by a constant, as ages do from one census to the next.
    pub fn compare_shifted(&self, left: usize, right: usize) -> Verdict {
        let gap = |ours: usize, theirs: usize| {
            Some(self.cells[0][left][ours].quantity? - self.cells[1][right][theirs].quantity?)
        };
        let mut gaps: Vec<f64> = (0..self.len()).filter_map(|at| gap(at, at)).collect();
        gaps.sort_by(f64::total_cmp);
        self.test(left, |ours, theirs| Some((gap(ours, theirs)? - gaps.get(gaps.len() / 2)?).abs() <= 1.0))
    }

    /// Of a left and a right column, by a test of their cells.
    pub fn compare(&self, left: usize, right: usize, test: impl Fn(&Cell, &Cell) -> bool) -> Verdict {
        self.test(left, |ours, theirs| {
            let [ours, theirs] = [&self.cells[0][left][ours], &self.cells[1][right][theirs]];
            (!ours.words.is_empty() && !theirs.words.is_empty()).then(|| test(ours, theirs))
        })
    }
}

impl Cell {
    fn shared(&self, other: &Cell) -> usize {
        self.words.iter().filter(|word| other.words.contains(word)).count()
    }

    /// Whether they are near quantities, or half of the shorter is in the other.
    pub fn agrees(&self, other: &Cell) -> bool {
        let are_near = self
            .quantity
            .zip(other.quantity)
            .is_some_and(|(a, b)| (a - b).abs() <= self.tolerance.max(other.tolerance));
        are_near || 2 * self.shared(other) >= self.words.len().min(other.words.len())
    }

    pub fn is_within(&self, other: &Cell) -> bool {
        !self.words.is_empty() && self.shared(other) == self.words.len()
    }

    /// Whether each is most of the other.
    pub fn resembles(&self, other: &Cell) -> bool {
        self.agrees(other) && self.words.len().max(other.words.len()) <= 2 * self.shared(other).max(1)
    }
}
