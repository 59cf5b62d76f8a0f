//! Which columns of two tables go together. Names and roles suggest a pairing, and the anchors confirm or refute it.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::anchors::{Anchors, Cell, Verdict};
use super::header::Idea;
use super::profile::{MOST, Profile};
use super::roles::{common, is_a_date, is_textual, is_vague};
use super::table::Table;
use crate::link::{Field, Role};

/// The affinity from which two columns are paired without the word of the anchors, and from which a column that the
/// user named is.
const PAIRED: f64 = 0.62;
const PAIRED_IF_NAMED: f64 = 0.5;
/// How much affinity the anchors add if they all agree.
const BY_ANCHORS: f64 = 1.5;
/// A column is part of another if this share of the anchors show it, and another value for it if this share do.
const PART_OF: f64 = 0.4;

/// A line with more words than this holds a town or a postcode too.
const WORDS_OF_A_STREET: f64 = 4.0;

type Letters = BTreeMap<usize, f64>;

/// How well two columns suit each other by their names, roles and letters.
fn affinity([left, right]: [&Profile; 2], [ours, theirs]: [&Letters; 2]) -> f64 {
    let (a, b) = (left.role, right.role);
    let is_long = |role| matches!(role, Role::Text | Role::Organisation);
    let by_roles = match () {
        _ if a == b && !is_vague(a) => 0.65,
        _ if a == b || is_a_date(a) && is_a_date(b) => 0.35,
        _ if a.names_a_person() && b.names_a_person() => -0.6,
        _ if is_textual(a) != is_textual(b) => -0.2,
        _ if is_vague(a) || is_vague(b) || is_long(a) || is_long(b) => 0.15,
        _ => -0.2,
    };
    let shared: f64 = ours.iter().filter_map(|(triple, share)| Some(share.min(*theirs.get(triple)?))).sum();
    // Any two columns of digits share their triples.
    let by_letters = shared * if is_textual(a) && is_textual(b) { 0.9 } else { 0.35 };
    left.header.likeness(&right.header) + by_roles + by_letters
}

/// The column of a table that suits another best, if any does.
pub fn likeliest<'a>(ours: &Profile, table: &'a Table) -> Option<&'a Profile> {
    let letters = ours.letters();
    let rated = table.profiles.iter().map(|theirs| (affinity([ours, theirs], [&letters, &theirs.letters()]), theirs));
    rated.filter(|(affinity, _)| *affinity >= PAIRED).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, theirs)| theirs)
}

/// Whether one comparator can read both.
fn are_comparable(a: Role, b: Role) -> bool {
    let is_a_year = |date, year| is_a_date(date) && year == Role::Number;
    let kind = |role| match role {
        Role::Date | Role::BirthDate => 0,
        Role::Coordinates => 1,
        Role::Email => 2,
        Role::Sex => 3,
        _ if is_textual(role) => 4,
        _ => 5,
    };
    let is_mixed = |role| matches!(role, Role::Name | Role::Category | Role::Code | Role::Identifier);
    kind(a) == kind(b) || is_a_year(a, b) || is_a_year(b, a) || is_mixed(a) && is_mixed(b)
}

/// Whether a role means so much that a column with it is kept even if the anchors do not agree on it. They may be
/// relatives or namesakes, where true matches are few.
pub fn is_beyond_anchors(role: Role) -> bool {
    use Role::*;
    role.names_a_person() || matches!(role, Sex | BirthDate | Address | Premises | Postcode | Phone | Email)
}

/// A field in the making, as the places of its profiles in each table.
pub struct Pairing {
    pub columns: [Vec<usize>; 2],
    pub role: Role,
    pub any: bool,
    /// From 0 to 1, how well the anchors agree on it.
    pub strength: f64,
}

pub struct Pairer<'a> {
    pub tables: [&'a Table<'a>; 2],
    pub anchors: &'a Anchors,
    pub pairings: Vec<Pairing>,
    /// By side, the columns whose likeliest partner the anchors refuted.
    pub refuted: [Vec<usize>; 2],
}

impl<'a> Pairer<'a> {
    /// With `all`, the user named the left columns, and each is meant to be used.
    pub fn of_two(tables: [&'a Table<'a>; 2], anchors: &'a Anchors, all: bool) -> Pairer<'a> {
        let mut pairer = Pairer { tables, anchors, pairings: Vec::new(), refuted: Default::default() };
        pairer.pair_whole_names();
        pairer.pair_likeliest(all);
        pairer.pair_only_columns();
        pairer.add_parts();
        pairer.gather_alternatives();
        pairer
    }

    /// Each column of a table with itself, unless its duplicates do not agree on it.
    pub fn of_one(table: &'a Table<'a>, anchors: &'a Anchors, all: bool) -> Pairer<'a> {
        let mut pairer = Pairer { tables: [table; 2], anchors, pairings: Vec::new(), refuted: Default::default() };
        let verdict = |at| (at, anchors.compare(at, at, Cell::agrees));
        let mut verdicts: Vec<(usize, Verdict)> = (0..table.profiles.len()).map(verdict).collect();
        verdicts.sort_by(|a, b| b.1.lift().total_cmp(&a.1.lift()));
        let may_be_events = super::subject::may_be_events(table.profiles.iter().map(|profile| profile.role));
        for (at, verdict) in verdicts {
            let role = table.profiles[at].role;
            // What tells one row from the next is what look-alikes do not agree on.
            let tells_apart = is_beyond_anchors(role)
                || role == Role::Text
                || may_be_events && matches!(role, Role::Date | Role::Amount);
            if verdict != Verdict::Unrelated || all || tells_apart && !pairer.has(role) {
                pairer.pairings.push(Pairing {
                    columns: [vec![at], vec![at]],
                    role,
                    any: false,
                    strength: verdict.strength(),
                });
            } else {
                pairer.refuted[0].push(at);
            }
        }
        pairer.gather_alternatives();
        pairer
    }

    fn has(&self, role: Role) -> bool {
        self.pairings.iter().any(|pairing| pairing.role == role)
    }

    pub fn is_free(&self, side: usize, column: usize) -> bool {
        self.pairings.iter().all(|pairing| !pairing.columns[side].contains(&column))
    }

    fn free(&self, side: usize) -> Vec<usize> {
        (0..self.tables[side].profiles.len()).filter(|&column| self.is_free(side, column)).collect()
    }

    /// One table may have a name in two or three columns, and the other in one.
    fn pair_whole_names(&mut self) {
        let parts = |table: &Table| table.find(Role::GivenName).zip(table.find(Role::Surname));
        for (side, other) in [(0, 1), (1, 0)] {
            let (None, Some((given, surname))) = (parts(self.tables[side]), parts(self.tables[other])) else {
                continue;
            };
            let verdict = |whole: usize| self.compare(side, whole, surname, Cell::agrees);
            let fits = |&whole: &usize| {
                let profile = &self.tables[side].profiles[whole];
                let is_a_name =
                    profile.role == Role::FullName || profile.header.says(Idea::Name) && profile.mean_words() > 1.5;
                match verdict(whole) {
                    Verdict::Related(lift) => {
                        lift >= PART_OF && self.compare(side, whole, given, Cell::agrees).lift() >= PART_OF
                    }
                    _ => is_a_name && is_textual(profile.role) && profile.role != Role::Organisation,
                }
            };
            let textual = self.free(side).into_iter().filter(|&at| is_textual(self.tables[side].profiles[at].role));
            if let Some(whole) =
                textual.filter(fits).max_by(|&a, &b| verdict(a).lift().total_cmp(&verdict(b).lift()).then(b.cmp(&a)))
            {
                let mut columns = [vec![whole], vec![whole]];
                columns[other] = vec![given, surname];
                self.pairings.push(Pairing { columns, role: Role::FullName, any: false, strength: 1.0 });
            }
        }
    }

    /// `own` is a column of that side, and `other` one of the other.
    fn compare(&self, side: usize, own: usize, other: usize, test: fn(&Cell, &Cell) -> bool) -> Verdict {
        if side == 0 { self.anchors.compare(own, other, test) } else { self.anchors.compare(other, own, test) }
    }

    fn pair_likeliest(&mut self, all: bool) {
        let [ours, theirs] = self.tables;
        let letters = self.tables.map(|table| table.profiles.par_iter().map(Profile::letters).collect::<Vec<_>>());
        let rate = |(left, right): (usize, usize)| {
            let profiles = [&ours.profiles[left], &theirs.profiles[right]];
            let affinity = affinity(profiles, [&letters[0][left], &letters[1][right]]);
            let is_comparable = are_comparable(profiles[0].role, profiles[1].role);
            let compare = |test| if is_comparable { self.anchors.compare(left, right, test) } else { Verdict::Unknown };
            let verdict = compare(Cell::agrees as fn(&Cell, &Cell) -> bool);
            let are_numbers = profiles.iter().all(|profile| profile.role == Role::Number);
            let verdict = if verdict == Verdict::Unrelated && are_numbers {
                self.anchors.compare_shifted(left, right)
            } else {
                verdict
            };
            let lift =
                if verdict.lift() > 0.0 { verdict.lift().midpoint(compare(Cell::resembles).lift()) } else { 0.0 };
            (
                affinity + BY_ANCHORS * lift,
                affinity,
                if lift > 0.0 { Verdict::Related(lift) } else { verdict },
                [left, right],
            )
        };
        let pairs = self.free(0).into_iter().flat_map(|left| self.free(1).into_iter().map(move |right| (left, right)));
        let mut ranked: Vec<_> = pairs.collect::<Vec<_>>().into_par_iter().map(rate).collect();
        // What the anchors refute comes last, so that the next candidate is tried first.
        let is_refuted = |verdict: &Verdict| *verdict == Verdict::Unrelated;
        ranked.sort_by(|a, b| is_refuted(&a.2).cmp(&is_refuted(&b.2)).then(b.0.total_cmp(&a.0)));
        for (_, affinity, verdict, [left, right]) in ranked {
            let roles = [ours.profiles[left].role, theirs.profiles[right].role];
            let role = common(roles[0], roles[1]);
            let is_suggested = affinity >= if all { PAIRED_IF_NAMED } else { PAIRED };
            // Words cannot show that two vocabularies or scripts mean the same.
            let is_translated =
                role == Role::Country || ours.profiles[left].script() != theirs.profiles[right].script();
            let is_paired = match verdict {
                _ if !self.is_free(0, left) || !self.is_free(1, right) => continue,
                Verdict::Related(_) => {
                    is_suggested || affinity > 0.0 || roles.iter().all(|&role| !role.names_a_person())
                }
                Verdict::Unknown => is_suggested,
                Verdict::Unrelated => {
                    is_suggested
                        && (all || is_translated || roles[0] == roles[1] && is_beyond_anchors(role) && !self.has(role))
                }
            };
            if is_paired {
                self.pairings.push(Pairing {
                    columns: [vec![left], vec![right]],
                    role,
                    any: false,
                    strength: verdict.strength(),
                });
            } else if is_suggested {
                self.refuted[0].push(left);
                self.refuted[1].push(right);
            }
        }
    }

    /// Two tables of one column each can only be meant to be compared by it.
    fn pair_only_columns(&mut self) {
        if let ([ours], [theirs], []) = (&self.tables[0].profiles[..], &self.tables[1].profiles[..], &self.pairings[..])
            && is_textual(ours.role) == is_textual(theirs.role)
        {
            self.pairings.push(Pairing {
                columns: [vec![0], vec![0]],
                role: common(ours.role, theirs.role),
                any: false,
                strength: 0.0,
            });
        }
    }

    /// Joins to a name or an address the columns that the other table has inside it.
    fn add_parts(&mut self) {
        for (side, other) in [(0, 1), (1, 0)] {
            for part in self.free(side) {
                let profile = &self.tables[side].profiles[part];
                let holds_it = |pairing: &Pairing| {
                    let whole = pairing.columns[other][0];
                    let is_named_so = match pairing.role {
                        Role::Address => profile.header.says(Idea::Address) || profile.role == Role::Premises,
                        Role::FullName => profile.role == Role::GivenName,
                        _ => return false,
                    };
                    let lacks_it = self.tables[other].find(profile.role).is_none();
                    let is_usually_inside = pairing.role == Role::Address
                        && matches!(profile.role, Role::Postcode | Role::Place)
                        && lacks_it;
                    match self.compare(side, part, whole, Cell::agrees) {
                        Verdict::Related(lift) => lift >= PART_OF || is_named_so,
                        Verdict::Unknown => {
                            let line = &self.tables[other].profiles[whole];
                            let is_long = line.mean_words() > WORDS_OF_A_STREET;
                            // A table of a few streets has no rare word, and so no anchors.
                            let is_seen_inside = self.anchors.share_within(side, part, whole) >= PART_OF
                                || pairing.role == Role::Address && profile.share_found_in(line) > MOST;
                            is_named_so || is_seen_inside || is_usually_inside && is_long
                        }
                        Verdict::Unrelated => profile.role == Role::Premises && pairing.role == Role::Address,
                    }
                };
                if let Some(at) = self.pairings.iter().position(holds_it) {
                    self.pairings[at].columns[side].push(part);
                    let profiles = &self.tables[side].profiles;
                    self.pairings[at].columns[side].sort_by_key(|&part| (place_in_a_line(&profiles[part]), part));
                }
            }
        }
    }

    /// Phones, mailboxes, former surnames and aliases in several columns are one field, of which any value may agree.
    fn gather_alternatives(&mut self) {
        for role in [Role::Phone, Role::Email] {
            let (same, others): (Vec<_>, _) =
                std::mem::take(&mut self.pairings).into_iter().partition(|it| it.role == role);
            self.pairings = others;
            self.pairings.extend(same.into_iter().reduce(|mut all, more| {
                all.columns.iter_mut().zip(more.columns).for_each(|(all, more)| all.extend(more));
                Pairing { any: true, ..all }
            }));
        }
        for (side, other) in [(0, 1), (1, 0)] {
            for column in self.free(side) {
                let profile = &self.tables[side].profiles[column];
                let is_another_value = |pairing: &Pairing| {
                    let is_single = pairing.any || pairing.columns.iter().all(|columns| columns.len() == 1);
                    let has_several = matches!(pairing.role, Role::Phone | Role::Email | Role::Surname);
                    let may_have_aliases =
                        matches!(pairing.role, Role::FullName | Role::Organisation | Role::Name | Role::Identifier);
                    let is_shown =
                        || self.compare(side, column, pairing.columns[other][0], Cell::resembles).lift() > 0.0;
                    let is_alias =
                        profile.header.says(Idea::Alias) && is_textual(profile.role) && is_textual(pairing.role);
                    let is_of_its_kind = are_comparable(profile.role, pairing.role);
                    is_single
                        && (has_several && profile.role == pairing.role
                            || (has_several || may_have_aliases) && is_of_its_kind && (is_alias || is_shown()))
                };
                if let Some(at) = self.pairings.iter().position(is_another_value) {
                    self.pairings[at].columns[side].push(column);
                    self.pairings[at].any = true;
                }
            }
        }
    }

    /// Whether the anchors often have a value in the columns of another field. Two names that change places are
    /// usual, and their comparator sees to it.
    pub fn is_jumbled(&self) -> bool {
        const JUMBLED: f64 = 0.08;
        let [ours, theirs] = &self.anchors.cells;
        let is_misplaced = |pairing: &Pairing, at: usize| {
            let is_in = |other: &Pairing| {
                let mut cells = pairing.columns[0].iter().flat_map(|&a| other.columns[1].iter().map(move |&b| (a, b)));
                cells.any(|(a, b)| ours[a][at].is_within(&theirs[b][at]))
            };
            let is_usual = |other: &Pairing| {
                other.role == pairing.role || other.role.names_a_person() && pairing.role.names_a_person()
            };
            is_textual(pairing.role)
                && !is_in(pairing)
                && self.pairings.iter().any(|other| !is_usual(other) && is_in(other))
        };
        let jumbled =
            (0..self.anchors.len()).filter(|&at| self.pairings.iter().any(|pairing| is_misplaced(pairing, at)));
        jumbled.count() as f64 > JUMBLED * self.anchors.len() as f64 + 3.0
    }

    /// In the order of the left columns.
    pub fn fields(&self) -> Vec<(Field, f64)> {
        let mut pairings: Vec<&Pairing> = self.pairings.iter().collect();
        pairings.sort_by_key(|pairing| pairing.columns[0].iter().min().copied());
        let field = |pairing: &Pairing| {
            let profiles = |side: usize| pairing.columns[side].iter().map(move |&at| &self.tables[side].profiles[at]);
            let [left, right] = [0, 1].map(|side| profiles(side).flat_map(|profile| profile.columns.clone()).collect());
            let any = pairing.any || profiles(0).chain(profiles(1)).any(holds_lists);
            (Field { any, ..Field::new(pairing.role, left, right) }, pairing.strength)
        };
        pairings.into_iter().map(field).collect()
    }
}

/// Parts are joined in one order, whatever that of their columns. A flat, which few rows have, goes before a number.
pub fn place_in_a_line(part: &Profile) -> (u8, usize) {
    match part.role {
        Role::Premises => (0, part.filled),
        Role::Address | Role::GivenName => (1, 0),
        _ if is_textual(part.role) => (2, 0),
        _ => (3, 0),
    }
}

/// Whether some cells hold several values of a kind that one thing has several of.
fn holds_lists(profile: &Profile) -> bool {
    const FEWEST: f64 = 0.02;
    let is_contact = matches!(profile.role, Role::Phone | Role::Email);
    let may = is_contact
        || profile.role.names_a_person()
        || matches!(profile.role, Role::Identifier | Role::Organisation | Role::Name);
    let is_a_list = |cell: &str, _: &str| {
        cell.contains([';', '|']) && !cell.contains('&')
            || cell.contains(',') && (is_contact || cell.starts_with('['))
            || is_contact && cell.contains(" / ")
    };
    may && profile.mean(is_a_list) >= FEWEST
}
