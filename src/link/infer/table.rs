//! The roles of one table's columns, which shed light on each other.

use super::header::Idea;
use super::profile::Profile;
use crate::link::encode::clean::words;
use crate::link::encode::{columns_of, joined};
use crate::link::{Comparison, Role, Rows};
use crate::table::Batch;

pub struct Table {
    pub sample: Batch,
    pub profiles: Vec<Profile>,
    /// The column that names the rows.
    pub id: Option<String>,
    /// Columns, each with the reason why it is no evidence.
    pub ignored: Vec<(String, &'static str)>,
}

impl Table {
    /// With `only`, the other columns are left out and none of these is ignored.
    pub fn new(rows: &Rows, id: Option<&str>, only: Option<&[String]>) -> Table {
        let mut table =
            Table { sample: rows.sample(1000), profiles: Vec::new(), id: id.map(str::to_owned), ignored: Vec::new() };
        let first_rows = rows.take(&(0..rows.len().min(50) as u32).collect::<Vec<_>>());
        for name in rows.schema().names().map(|name| name.to_string()) {
            if Some(name.as_str()) == id || only.is_some_and(|only| !only.contains(&name)) {
                continue;
            }
            let profile = table.profile(vec![name.clone()]);
            let reason = match () {
                _ if only.is_some() => None,
                _ if is_result(&name) => Some("the result of an earlier match"),
                _ if profile.filled().next().is_none() && is_empty(rows, &name, &table.sample) => Some("empty"),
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
        table.settle_names();
        if only.is_none() {
            table.drop_repeats();
        }
        table
    }

    pub fn profile(&self, columns: Vec<String>) -> Profile {
        self.profile_as(columns, Comparison::Words)
    }

    fn profile_as(&self, names: Vec<String>, comparison: Comparison) -> Profile {
        let columns = columns_of(&self.sample, &names).unwrap_or_default();
        Profile::new(names, (0..self.sample.len()).map(|row| joined(&columns, row, comparison).into_owned()))
    }

    pub fn find(&self, role: Role) -> Option<usize> {
        self.profiles.iter().position(|profile| profile.role == role)
    }

    /// Makes one date of three neighbouring columns that hold a year, a month and a day.
    fn join_dates(&mut self) {
        for start in (0..self.profiles.len()).rev() {
            let Some(three) =
                self.profiles.get(start..start + 3).filter(|three| three.iter().all(|it| it.columns.len() == 1))
            else {
                continue;
            };
            let fits = |&[year, month, day]: &[usize; 3]| {
                let [year, month, day] = [year, month, day].map(|at| &three[at]);
                let named = month.header.says(Idea::Month) && day.header.says(Idea::Day);
                let spread = month.distinct() >= 10 && !day.is_within(0..=12) && !day.header.says(Idea::Age);
                year.is_within(1000..=2200) && (named || spread && month.is_within(0..=12) && day.is_within(0..=31))
            };
            if let Some(order) = [[0, 1, 2], [2, 1, 0], [2, 0, 1], [0, 2, 1]].into_iter().find(fits) {
                let mut date = self.profile_as(order.map(|at| three[at].columns[0].clone()).into(), Comparison::Date);
                date.role = if date.header.says(Idea::Birth) { Role::BirthDate } else { Role::Date };
                self.profiles.splice(start..start + 3, [date]);
            }
        }
    }

    fn settle_names(&mut self) {
        let plain_name = |profile: &Profile| {
            let is_name = profile.header.says(Idea::Name)
                && !profile.header.says(Idea::Other)
                && !profile.header.says(Idea::Full);
            is_name && matches!(profile.role, Role::Name | Role::FullName | Role::Category)
        };
        let unnamed =
            |profile: &Profile| profile.header.ideas.is_empty() && matches!(profile.role, Role::Name | Role::GivenName);
        // Beside a given name, `name` is the surname; beside a surname, it is the given name.
        for (known, missing) in [(Role::GivenName, Role::Surname), (Role::Surname, Role::GivenName)] {
            if let (Some(at), None) = (self.find(known), self.find(missing)) {
                let mut neighbours = [at + 1, at.wrapping_sub(1)].into_iter();
                let beside = neighbours.find(|&at| self.profiles.get(at).is_some_and(unnamed));
                let named =
                    self.profiles.iter().position(|other| plain_name(other) && !contains(other, &self.profiles[at]));
                named.or(beside).into_iter().for_each(|at| self.profiles[at].role = missing);
            }
        }
        let has_people = self.profiles.iter().any(|profile| profile.role.names_a_person());
        if has_people && self.find(Role::BirthDate).is_none() {
            let is_birth = |date: &&mut Profile| {
                date.role == Role::Date && !date.header.says(Idea::Death) && date.span_of_years() >= 25
            };
            self.profiles.iter_mut().find(is_birth).into_iter().for_each(|date| date.role = Role::BirthDate);
        }
    }

    /// Leaves out the columns that say again what others say.
    fn drop_repeats(&mut self) {
        for at in (0..self.profiles.len()).rev() {
            let profile = &self.profiles[at];
            let is_copy = |other: &Profile| {
                other.filled().count().min(profile.filled().count()) >= 5
                    && contains(other, profile)
                    && contains(profile, other)
            };
            let holds =
                |role| self.find(role).is_some_and(|part| part != at && contains(profile, &self.profiles[part]));
            let is_whole = profile.role != Role::Email && holds(Role::GivenName) && holds(Role::Surname);
            if is_whole
                || self.profiles[..at]
                    .iter()
                    .any(|other| is_copy(other) && other.filled().count() >= profile.filled().count())
            {
                self.ignored
                    .extend(self.profiles.remove(at).columns.into_iter().map(|name| (name, "repeats other columns")));
            }
        }
    }
}

/// Whether, row by row, `whole` nearly always has the words of `part`.
fn contains(whole: &Profile, part: &Profile) -> bool {
    let both = || whole.cells.iter().zip(&part.cells).filter(|(a, b)| !a.1.is_empty() && !b.1.is_empty());
    let mut lacking =
        both().filter(|(whole, part)| !words(&part.1).all(|word| words(&whole.1).any(|other| other == word)));
    both().next().is_some() && lacking.nth(both().count() / 20).is_none()
}

fn is_result(name: &str) -> bool {
    matches!(name, "cluster_id" | "cluster_size" | "match_probability" | "match_status" | "match_reason")
        || name.starts_with("validation_")
}

/// A sparse column may have nothing in the sample.
fn is_empty(rows: &Rows, name: &str, sample: &Batch) -> bool {
    let seen: Vec<_> = sample.get(name).into_iter().flat_map(|column| column.cells()).take(3).collect();
    let mut cells = rows.batches().iter().filter_map(|batch| batch.get(name)).flat_map(|column| column.cells());
    cells.all(|cell| cell.is_blank() || seen.contains(&cell))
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
