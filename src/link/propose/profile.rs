//! A sample of one column's values, and what they look like.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::header::Header;
use crate::link::Role;
use crate::link::clean::script::Script;
use crate::link::clean::{Spelling, fold, is_placeholder, quantity, words};
use crate::link::compare::age::time_of;
use crate::link::compare::number::without_brackets;
use crate::link::compare::text::triples;
use crate::link::priors::nicknames;
use crate::link::priors::words::USUAL_GIVEN_NAMES;

/// Shares of a column's values.
pub const NEARLY_ALL: f64 = 0.85;
pub const MOST: f64 = 0.6;
pub const MANY: f64 = 0.35;
pub const SOME: f64 = 0.2;

pub struct Profile {
    /// One, or the parts of a date or of a point.
    pub columns: Vec<String>,
    pub header: Header,
    /// For each row of the sample, the cell and its words. Both are empty for a blank or a placeholder.
    pub cells: Vec<(String, String)>,
    pub role: Role,
    pub filled: usize,
    pub distinct: usize,
}

impl Profile {
    pub fn new(columns: Vec<String>, cells: impl Iterator<Item = String>) -> Profile {
        let cell = |cell: String| {
            let mut folded = String::new();
            fold(&cell, &mut folded);
            if is_placeholder(&folded, Role::Text) { Default::default() } else { (cell.trim().to_owned(), folded) }
        };
        let cells: Vec<(String, String)> = cells.map(cell).collect();
        let values = || cells.iter().map(|(_, folded)| folded).filter(|folded| !folded.is_empty());
        let mut profile = Profile {
            header: Header::new(&columns.join(" ")),
            filled: values().count(),
            distinct: values().collect::<foldhash::HashSet<_>>().len(),
            role: Role::Name,
            columns,
            cells,
        };
        profile.role = super::roles::guess(&profile);
        profile
    }

    /// The cells that have a value, each as written and as words.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cells
            .iter()
            .filter(|(_, folded)| !folded.is_empty())
            .map(|(cell, folded)| (cell.as_str(), folded.as_str()))
    }

    /// The mean of `measure` over the values.
    pub fn mean<T: Into<f64>>(&self, measure: impl Fn(&str, &str) -> T) -> f64 {
        self.values().map(|(cell, folded)| measure(cell, folded).into()).sum::<f64>() / self.filled.max(1) as f64
    }

    pub fn mean_words(&self) -> f64 {
        self.mean(|_, folded| words(folded).count() as u32)
    }

    pub fn is_unique(&self) -> bool {
        self.distinct == self.cells.len()
    }

    /// The share of the values that no other row of the sample has, roughly.
    pub fn variety(&self) -> f64 {
        self.distinct as f64 / self.filled.max(1) as f64
    }

    /// The share of the rows that have a value.
    pub fn fullness(&self) -> f64 {
        self.filled as f64 / self.cells.len().max(1) as f64
    }

    /// Whether nearly all values are whole numbers in that range.
    pub fn is_within(&self, range: RangeInclusive<u32>) -> bool {
        self.mean(|cell, _| {
            without_brackets(cell).trim_end_matches(".0").parse().is_ok_and(|number| range.contains(&number))
        }) > NEARLY_ALL
    }

    /// Whether the values are degrees up to `most`, precise enough to place a building.
    pub fn holds_degrees(&self, most: f64) -> bool {
        let spelling = Spelling::of_numbers(&self.values().map(|(cell, _)| cell).collect::<Vec<_>>());
        let is_within = |cell: &str, _: &str| quantity::read_number(cell, spelling).is_some_and(|it| it.abs() <= most);
        let is_precise =
            |cell: &str, _: &str| cell.rsplit_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() > 3);
        self.columns.len() == 1 && self.mean(is_precise) > MANY && self.mean(is_within) > NEARLY_ALL
    }

    pub fn share_of_given_names(&self) -> f64 {
        let is_given_name =
            |word: &str| word.len() > 2 && (nicknames::is_listed(word) || USUAL_GIVEN_NAMES.contains(word));
        self.mean(|_, folded| words(folded).take(3).any(is_given_name))
    }

    /// The time, in years, before which that share of the dates lie.
    pub fn date_at(&self, share: f64) -> Option<f64> {
        let mut times: Vec<f64> = self.values().filter_map(|(cell, _)| time_of(cell, Spelling::default())).collect();
        times.sort_by(f64::total_cmp);
        times.get((share * times.len() as f64) as usize).copied()
    }

    /// The one that nearly all values are in, if there is one.
    pub fn script(&self) -> Option<Script> {
        let first = self.values().nth(self.filled / 2).map(|(cell, _)| Script::of(cell))?;
        let is_like_first = |cell: &str, _: &str| (Script::of(cell) == Script::Latin) == (first == Script::Latin);
        (self.mean(is_like_first) > NEARLY_ALL).then_some(first)
    }

    /// The share of each triple of letters among those of the first values.
    pub fn letters(&self) -> BTreeMap<usize, f64> {
        let mut shares = BTreeMap::new();
        let found: Vec<usize> = self.values().take(300).flat_map(|(_, folded)| triples(folded).take(40)).collect();
        found.iter().for_each(|&triple| *shares.entry(triple).or_default() += 1.0 / found.len() as f64);
        shares
    }

    /// The share of the values whose words are all somewhere in another column. Any column may have a short one.
    pub fn share_found_in(&self, other: &Profile) -> f64 {
        const SHORTEST: usize = 4;
        let known: foldhash::HashSet<&str> = other.values().flat_map(|(_, folded)| words(folded)).collect();
        self.mean(|_, folded| folded.len() >= SHORTEST && words(folded).all(|word| known.contains(word)))
    }

    /// Whether, row by row, it nearly always has the words of `part`.
    pub fn contains(&self, part: &Profile) -> bool {
        let both = || self.cells.iter().zip(&part.cells).filter(|(a, b)| !a.1.is_empty() && !b.1.is_empty());
        let lacks = |(whole, part): &(&(String, String), &(String, String))| {
            !words(&part.1).all(|word| words(&whole.1).any(|other| other == word))
        };
        both().next().is_some() && both().filter(lacks).nth(self.filled.min(part.filled) / 20).is_none()
    }
}
