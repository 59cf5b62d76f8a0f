//! The roles of one table's columns, which shed light on each other.

use super::header::Idea;
use super::profile::{MANY, Profile};
use crate::link::clean::quantity::YEARS;
use crate::link::encode::{columns_of, joined};
use crate::link::{Role, Rows};
use crate::table::Batch;

const SAMPLE: usize = 1000;
/// Two columns repeat each other only if both have this many values to show it.
const FEWEST_REPEATED: usize = 5;
/// A sample has at least this many of the twelve months.
const FEWEST_MONTHS: usize = 10;

pub struct Table<'a> {
    pub rows: &'a Rows,
    sample: Batch,
    pub profiles: Vec<Profile>,
    /// The column that names the rows.
    pub id: Option<String>,
    /// Columns, each with the reason why it is no evidence.
    pub ignored: Vec<(String, &'static str)>,
}

impl<'a> Table<'a> {
    /// With `only`, the other columns are left out and none of these is ignored.
    pub fn new(rows: &'a Rows, id: Option<&str>, only: Option<&[String]>) -> Table<'a> {
        use rayon::prelude::*;
        let id = id.filter(|id| rows.schema().contains(id));
        let mut table = Table {
            rows,
            sample: rows.sample(SAMPLE),
            profiles: Vec::new(),
            id: id.map(str::to_owned),
            ignored: Vec::new(),
        };
        let first_rows = rows.take(&(0..rows.len().min(50) as u32).collect::<Vec<_>>());
        let mut names: Vec<String> = rows.schema().names().map(|name| name.to_string()).collect();
        names.retain(|name| Some(name.as_str()) != id && only.is_none_or(|only| only.contains(name)));
        let profiles: Vec<Profile> = names.par_iter().map(|name| table.profile(vec![name.clone()])).collect();
        for (name, profile) in names.into_iter().zip(profiles) {
            let reason = match () {
                _ if only.is_some() => None,
                _ if is_result(&name, rows) => Some("the result of an earlier match"),
                _ if profile.filled == 0 && is_empty(rows, &name, &table.sample) => Some("empty"),
                _ if profile.is_unique() && (profile.header.numbers_rows() || counts_up(&first_rows, &name)) => {
                    table.id.get_or_insert(name.clone());
                    Some("numbers the rows")
                }
                _ => None,
            };
            match reason {
                Some(reason) => table.ignored.push((name, reason)),
                None => table.profiles.push(profile),
            }
        }
        table.join_dates();
        table.join_coordinates();
        table.settle_names();
        table.settle_premises();
        if only.is_none() {
            table.drop_repeats();
        }
        table
    }

    pub fn profile(&self, names: Vec<String>) -> Profile {
        let columns = columns_of(&self.sample, &names).unwrap_or_default();
        Profile::new(names, (0..self.sample.len()).map(|row| joined(&columns, row).into_owned()))
    }

    pub fn find(&self, role: Role) -> Option<usize> {
        self.profiles.iter().position(|profile| profile.role == role)
    }

    /// The profile that holds a column.
    pub fn of_column(&self, name: &String) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.columns.contains(name))
    }

    /// Replaces some profiles by one of their columns together, in that order.
    fn join(&mut self, parts: &[usize], role: Role) {
        let whole = self.profile(parts.iter().flat_map(|&at| self.profiles[at].columns.clone()).collect());
        let mut places = parts.to_vec();
        places.sort_unstable();
        places.iter().rev().for_each(|&at| _ = self.profiles.remove(at));
        self.profiles.insert(places[0], Profile { role, ..whole });
    }

    /// Makes one date of neighbouring columns that hold a year, a month and perhaps a day.
    fn join_dates(&mut self) {
        const ORDERS: [&[usize]; 6] = [&[0, 1, 2], &[2, 1, 0], &[2, 0, 1], &[0, 2, 1], &[0, 1], &[1, 0]];
        for order in ORDERS {
            for start in (0..self.profiles.len()).rev() {
                let places: Vec<usize> = order.iter().map(|at| start + at).collect();
                let parts: Option<Vec<&Profile>> = places.iter().map(|&at| self.profiles.get(at)).collect();
                let Some(parts) = parts.filter(|parts| are_a_date(parts)) else { continue };
                let role =
                    if parts.iter().any(|part| part.header.says(Idea::Birth)) { Role::BirthDate } else { Role::Date };
                self.join(&places, role);
            }
        }
    }

    fn join_coordinates(&mut self) {
        let named = |idea| {
            self.profiles.iter().position(|it| {
                it.header.says(idea) && it.role != Role::Coordinates && !super::roles::is_textual(it.role)
            })
        };
        let are_a_point = |&(latitude, longitude): &(usize, usize)| {
            let holds =
                |at: usize, most| self.profiles[at].header.says_nothing() && self.profiles[at].holds_degrees(most);
            holds(latitude, 90.0) && holds(longitude, 180.0)
        };
        let mut neighbours = (1..self.profiles.len()).flat_map(|at| [(at - 1, at), (at, at - 1)]);
        let by_name = named(Idea::Latitude).zip(named(Idea::Longitude)).filter(|(a, b)| a != b);
        if let Some((latitude, longitude)) = by_name.or_else(|| neighbours.find(are_a_point)) {
            self.join(&[latitude, longitude], Role::Coordinates);
        }
    }

    fn settle_names(&mut self) {
        // Many surnames are given names too, so of two such columns without a name, the likelier one is the given name.
        let guessed =
            |&at: &usize| self.profiles[at].role == Role::GivenName && !self.profiles[at].header.says(Idea::Given);
        let mut guesses: Vec<usize> = (0..self.profiles.len()).filter(guessed).collect();
        guesses.sort_by_cached_key(|&at| std::cmp::Reverse(self.profiles[at].share_of_given_names().to_bits()));
        let is_named =
            self.profiles.iter().any(|profile| profile.role == Role::GivenName && profile.header.says(Idea::Given));
        guesses.into_iter().skip(usize::from(!is_named)).for_each(|at| self.profiles[at].role = Role::Name);
        let is_plain_name = |profile: &Profile| {
            let is_name = profile.header.says(Idea::Name)
                && !profile.header.says(Idea::Other)
                && !profile.header.says(Idea::Full);
            is_name && matches!(profile.role, Role::Name | Role::FullName | Role::Category)
        };
        // Beside a given name, `name` is the surname; beside a surname, it is the given name.
        for (known, missing) in [(Role::GivenName, Role::Surname), (Role::Surname, Role::GivenName)] {
            let (Some(at), None) = (self.find(known), self.find(missing)) else { continue };
            let is_unnamed =
                |&at: &usize| self.profiles.get(at).is_some_and(|it| it.header.says_nothing() && it.role == Role::Name);
            let near = [at + 1, at.wrapping_sub(1), at + 2, at.wrapping_sub(2)].into_iter().filter(is_unnamed);
            let is_full = |&other: &usize| self.profiles[other].filled as f64 > MANY * self.profiles[at].filled as f64;
            let beside = near.filter(is_full).max_by_key(|&other| self.profiles[other].distinct / other.abs_diff(at));
            let named =
                self.profiles.iter().position(|other| is_plain_name(other) && !other.contains(&self.profiles[at]));
            named.or(beside).into_iter().for_each(|at| self.profiles[at].role = missing);
        }
    }

    /// Beside a street without numbers, short codes are its numbers and flats.
    fn settle_premises(&mut self) {
        /// In letters, of a word such as `12`, `4b` or `bis`.
        const LONGEST: usize = 3;
        let has_digits = |profile: &Profile| profile.mean(|_, folded| crate::link::clean::has_digit(folded)) > MANY;
        let Some(street) = self.find(Role::Address) else { return };
        let is_bare = !has_digits(&self.profiles[street]);
        let has_short_words = |_: &str, folded: &str| folded.split(' ').all(|word| word.len() <= LONGEST);
        let is_short = |profile: &Profile| profile.mean(has_short_words) > MANY && profile.distinct > 2;
        for (at, profile) in self.profiles.iter_mut().enumerate() {
            let says = |idea| profile.header.says(idea);
            let is_beside =
                is_bare && at.abs_diff(street) <= 2 && (profile.header.says_nothing() || says(Idea::Number));
            let is_code =
                matches!(profile.role, Role::Code | Role::Number | Role::Category | Role::Name) && is_short(profile);
            if is_code && (says(Idea::Premises) || says(Idea::Address) || is_beside && has_digits(profile)) {
                profile.role = Role::Premises;
            }
        }
    }

    /// Leaves out the columns that say again what others say.
    fn drop_repeats(&mut self) {
        for at in (0..self.profiles.len()).rev() {
            let profile = &self.profiles[at];
            let is_its_original = |other: &Profile| {
                (FEWEST_REPEATED..=other.filled).contains(&profile.filled)
                    && other.contains(profile)
                    && profile.contains(other)
            };
            let holds = |role| self.find(role).is_some_and(|part| part != at && profile.contains(&self.profiles[part]));
            let is_whole_name =
                super::roles::is_textual(profile.role) && holds(Role::GivenName) && holds(Role::Surname);
            if is_whole_name || self.profiles[..at].iter().any(is_its_original) {
                self.ignored
                    .extend(self.profiles.remove(at).columns.into_iter().map(|name| (name, "repeats other columns")));
            }
        }
    }
}

fn are_a_date(parts: &[&Profile]) -> bool {
    let holds_months =
        |month: &Profile| month.header.says(Idea::Month) || month.distinct >= FEWEST_MONTHS && month.is_within(0..=12);
    let holds_days = |day: &Profile| {
        day.header.says(Idea::Day) || day.is_within(0..=31) && !day.is_within(0..=12) && !day.header.says(Idea::Age)
    };
    let are_single = parts.iter().all(|part| part.columns.len() == 1);
    are_single && parts[0].is_within(YEARS) && holds_months(parts[1]) && parts.get(2).is_none_or(|day| holds_days(day))
}

fn is_result(name: &str, rows: &Rows) -> bool {
    let results = ["cluster_id", "cluster_size", "match_probability", "match_status", "match_reason", "match_source"];
    let candidates = ["candidate_id", "candidate_probability", "candidate_reason"];
    let is_of_a_hit =
        name.split_once("hit_").is_some_and(|(prefix, _)| rows.schema().contains(&format!("{prefix}match_reason")));
    results.iter().chain(&candidates).any(|result| name.ends_with(result))
        || name.starts_with("validation_")
        || is_of_a_hit
}

/// A sparse column may have nothing in the sample.
fn is_empty(rows: &Rows, name: &str, sample: &Batch) -> bool {
    let placeholders: Vec<_> = sample.get(name).into_iter().flat_map(|column| column.cells()).take(3).collect();
    rows.cells(name).all(|cell| cell.is_blank() || placeholders.contains(&cell))
}

/// Whether the first rows are numbered 1, 2, 3, perhaps after some letters.
fn counts_up(first_rows: &Batch, name: &str) -> bool {
    let cells = first_rows.get(name).into_iter().flat_map(|column| column.cells());
    let numbers: Option<Vec<u64>> =
        cells.map(|cell| cell.to_text().trim_start_matches(|it: char| !it.is_ascii_digit()).parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.len() >= 3 && numbers[0] <= 1 && numbers.windows(2).all(|two| two[0] + 1 == two[1])
    })
}
