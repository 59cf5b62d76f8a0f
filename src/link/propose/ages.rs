//! Finds an age that one table has where the other has a birth date or year.

use super::anchors::Verdict;
use super::header::Idea;
use super::pairing::Pairer;
use super::profile::Profile;
use super::roles::is_a_date;
use crate::link::clean::quantity::YEARS;
use crate::link::compare::age::OLDEST;
use crate::link::{Field, Role};

/// An age agrees with a birth within this many years.
const WITHIN: f64 = 1.5;
/// This share of the anchors must agree beyond chance.
const LEAST_LIFT: f64 = 0.3;

/// Columns of one table, and one of the other.
#[derive(Clone, Copy)]
struct Guess {
    side: usize,
    age: usize,
    /// The date on which the age was noted.
    date: Option<usize>,
    birth: usize,
}

fn may_be_a_birth(profile: &Profile) -> bool {
    !profile.header.says(Idea::Death)
        && (is_a_date(profile.role) || profile.role == Role::Number && profile.is_within(YEARS))
}

impl Guess {
    /// When the age must have been noted, by an anchor of the age's side and one of the other.
    fn noted(self, pairer: &Pairer, own: usize, other: usize) -> Option<f64> {
        let cells = &pairer.anchors.cells;
        Some(cells[1 - self.side][self.birth][other].quantity? + cells[self.side][self.age][own].quantity?)
    }

    /// The median over the anchors.
    fn usual_year(self, pairer: &Pairer) -> Option<f64> {
        let mut years: Vec<f64> = (0..pairer.anchors.len()).filter_map(|at| self.noted(pairer, at, at)).collect();
        years.sort_by(f64::total_cmp);
        years.get(years.len() / 2).copied()
    }

    fn verdict(self, pairer: &Pairer) -> Verdict {
        let usual_year = self.usual_year(pairer);
        pairer.anchors.test([self.age, self.birth][self.side], |left, right| {
            let (own, other) = if self.side == 0 { (left, right) } else { (right, left) };
            let date = self.date.map_or(usual_year, |date| pairer.anchors.cells[self.side][date][own].quantity)?;
            Some((self.noted(pairer, own, other)? - date).abs() <= WITHIN)
        })
    }

    /// What is left to go by where there are too few anchors.
    fn is_named(self, pairer: &Pairer) -> bool {
        let own = &pairer.tables[self.side].profiles;
        let is_a_birth = pairer.tables[1 - self.side].profiles[self.birth].role == Role::BirthDate;
        let has_a_time = self.date.map_or(self.usual_year(pairer).is_some(), |date| own[date].role == Role::Date);
        own[self.age].header.says(Idea::Age) && is_a_birth && has_a_time
    }
}

pub fn field(pairer: &Pairer) -> Option<Field> {
    let mut guesses = Vec::new();
    for side in [0, 1] {
        let [own, other] = [side, 1 - side].map(|side| pairer.tables[side].profiles.iter().enumerate());
        let is_an_age = |(at, it): &(usize, &Profile)| pairer.is_free(side, *at) && it.is_within(0..=OLDEST as u32);
        let dates =
            own.clone().filter(|(at, it)| pairer.is_free(side, *at) && is_a_date(it.role)).map(|(at, _)| Some(at));
        for (age, _) in own.filter(is_an_age) {
            for (birth, _) in other.clone().filter(|(_, it)| may_be_a_birth(it)) {
                guesses.extend([None].into_iter().chain(dates.clone()).map(|date| Guess { side, age, date, birth }));
            }
        }
    }
    let rate = |guess: Guess| match guess.verdict(pairer) {
        Verdict::Related(lift) if lift >= LEAST_LIFT => Some((lift, guess)),
        Verdict::Unknown if guess.is_named(pairer) => Some((0.0, guess)),
        _ => None,
    };
    let (_, best) = guesses.into_iter().filter_map(rate).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let names = |side: usize, at: usize| pairer.tables[side].profiles[at].columns.clone();
    let age = [best.age].into_iter().chain(best.date).flat_map(|at| names(best.side, at)).collect();
    let birth = names(1 - best.side, best.birth);
    let field = if best.side == 0 { Field::new(Role::Age, age, birth) } else { Field::new(Role::Age, birth, age) };
    let noted_in = best.usual_year(pairer).filter(|_| best.date.is_none()).map(|year| year as u32);
    Some(Field { noted_in, ..field })
}
