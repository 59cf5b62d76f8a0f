//! Guesses a column's role from its values, and from its name where the values allow it.

use super::header::Idea;
use super::profile::{MANY, MOST, NEARLY_ALL, Profile, SOME};
use crate::link::Role;
use crate::link::clean::quantity::{YEARS, read_number};
use crate::link::clean::{Spelling, address, has_digit, join_initials, words};
use crate::link::compare::age::OLDEST;
use crate::link::priors::words::{COUNTRIES, LEGAL_FORMS, SEXES, STREET_ENDINGS, STREET_KINDS};
use crate::text::date::WrittenDate;

/// A spreadsheet's counts of days for 1908 to 2064.
const DAY_COUNTS: std::ops::RangeInclusive<u32> = 3000..=60_000;
const MOST_SEXES: usize = 12;
/// A category has few values, and a sample shows each about this many times or more.
const MOST_CATEGORIES: usize = 60;
const ROWS_PER_CATEGORY: usize = 10;
/// Mean lengths in words: a full name has two or three, and more than that is a text.
const SEVERAL_WORDS: f64 = 1.7;
const PHRASE: f64 = 2.3;
const SENTENCE: f64 = 4.2;
/// The mean length in characters from which a code can name one thing among many.
const IDENTIFYING: f64 = 6.0;

pub fn guess(column: &Profile) -> Role {
    let says = |idea| column.header.says(idea);
    if holds_dates(column) {
        return if says(Idea::Birth) { Role::BirthDate } else { Role::Date };
    }
    let sexes = column.mean(|_, folded| SEXES.has(folded) && !has_digit(folded));
    let mailboxes = column.mean(|cell, _| cell.split_whitespace().next().is_some_and(|first| first.contains('@')));
    match () {
        _ if says(Idea::Sex) && column.distinct <= MOST_SEXES || sexes > NEARLY_ALL => Role::Sex,
        _ if mailboxes > MOST || says(Idea::Email) && (mailboxes > 0.0 || column.filled == 0) => Role::Email,
        _ if column.mean(|cell, _| is_a_point(cell)) > NEARLY_ALL => Role::Coordinates,
        _ if says(Idea::Postcode) && !says(Idea::Address) => Role::Postcode,
        _ if says(Idea::Phone) && column.mean(|_, folded| has_digit(folded)) > MOST => Role::Phone,
        _ if column.mean(|_, folded| is_code(folded)) > MOST => guess_for_codes(column),
        _ => guess_for_words(column),
    }
}

fn holds_dates(column: &Profile) -> bool {
    let says = |idea| column.header.says(idea);
    let is_date = |cell: &str, _: &str| WrittenDate::scan(cell).is_some_and(|date| YEARS.contains(&(date.year as u32)));
    let dates = column.mean(is_date);
    let is_numbered = says(Idea::Id) || says(Idea::Phone) || says(Idea::Postcode);
    dates > NEARLY_ALL
        || dates > MANY && !is_numbered
        || says(Idea::Birth) && column.is_within(YEARS)
        || says(Idea::Date) && (dates > SOME / 2.0 || column.is_within(DAY_COUNTS))
}

fn is_a_point(cell: &str) -> bool {
    let is_degrees = |part: &str| {
        let part = part.trim_matches([' ', '(', ')']);
        part.split_once('.').is_some_and(|(_, decimals)| decimals.len() > 2)
            && part.parse().is_ok_and(|it: f64| it.abs() <= 180.0)
    };
    cell.split_once([',', ';', ' ']).is_some_and(|(latitude, longitude)| is_degrees(latitude) && is_degrees(longitude))
}

/// Digits, perhaps with a few letters, but no word.
fn is_code(folded: &str) -> bool {
    const SHORT: usize = 12;
    let digits = folded.bytes().filter(u8::is_ascii_digit).count();
    let has_a_word = words(folded).any(|word| word.len() > 3 && !has_digit(word));
    digits > 0 && !has_a_word && (folded.len() <= SHORT || digits as f64 >= MANY * folded.len() as f64)
}

/// As `+33 6…`, `(212) 555…` or `06 12 34 56 78`.
fn is_dialled(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let is_grouped =
        cell.starts_with('0') && cell.contains([' ', '.']) || cell.matches(['-', '/']).count() == 2 && digits == 10;
    digits >= 9 && (cell.starts_with(['+', '(']) || is_grouped)
}

fn guess_for_codes(column: &Profile) -> Role {
    let says = |idea| column.header.says(idea);
    let are_numbers = column.mean(|cell, _| read_number(cell, Spelling::default()).is_some()) > NEARLY_ALL;
    let has_cents = |cell: &str, _: &str| {
        cell.rsplit_once(['.', ',']).is_some_and(|(_, end)| end != "0" && (1..=6).contains(&end.len()))
    };
    let length = column.mean(|_, folded| folded.len() as u32);
    let is_coded = says(Idea::Id) || says(Idea::Code) || says(Idea::Number);
    let is_lettered_postcode = |_: &str, folded: &str| {
        folded.contains(' ') && folded.contains(char::is_alphabetic) && address::is_postcode(folded)
    };
    let may_be_ages =
        column.distinct > 2 * ROWS_PER_CATEGORY && column.mean(|cell, _| cell.starts_with('0')) < SOME / 10.0;
    match () {
        _ if are_numbers && says(Idea::Amount) => Role::Amount,
        _ if column.mean(|cell, _| is_dialled(cell)) > MOST && !says(Idea::Id) => Role::Phone,
        _ if are_numbers && column.mean(has_cents) > SOME && !is_coded && length < 2.0 * IDENTIFYING => Role::Amount,
        _ if (says(Idea::Age) || column.header.says_nothing() && may_be_ages)
            && column.is_within(0..=OLDEST as u32) =>
        {
            Role::Number
        }
        _ if are_numbers && (says(Idea::Year) || column.is_within(YEARS) && !is_coded) => Role::Number,
        _ if column.mean(is_lettered_postcode) > MOST => Role::Postcode,
        _ if length >= IDENTIFYING && column.variety() > 0.5 || says(Idea::Id) && length >= IDENTIFYING - 1.0 => {
            Role::Identifier
        }
        _ if says(Idea::Place) && length >= 4.0 => Role::Postcode,
        _ => Role::Code,
    }
}

fn is_a_kind_of_street(word: &str) -> bool {
    STREET_KINDS.has(word)
        || STREET_ENDINGS.iter().any(|(_, ending)| word.len() > ending.len() + 2 && word.ends_with(ending))
}

fn guess_for_words(column: &Profile) -> Role {
    let says = |idea| column.header.says(idea);
    let length = column.mean_words();
    let is_category = column.filled >= 4 * ROWS_PER_CATEGORY
        && column.distinct * ROWS_PER_CATEGORY <= column.filled
        && column.distinct <= MOST_CATEGORIES;
    let firms = column.mean(|_, folded| {
        let mut folded = folded.to_owned();
        join_initials(&mut folded);
        words(&folded)
            .skip(1)
            .last()
            .into_iter()
            .chain(words(&folded).take(usize::from(length > 1.0)))
            .any(|word| LEGAL_FORMS.has(word))
    });
    let streets = column.mean(|_, folded| words(folded).any(|word| word.len() > 1 && is_a_kind_of_street(word)));
    let digits = column.mean(|_, folded| has_digit(folded));
    let is_address =
        firms < MANY && length < 3.0 * SENTENCE && (streets > MANY && digits > MOST || streets > NEARLY_ALL);
    let countries = column.mean(|_, folded| COUNTRIES.has(folded));
    let is_short = length < SENTENCE;
    match () {
        _ if says(Idea::Other) => Role::Name,
        _ if is_short && says(Idea::Given) && says(Idea::Family) => Role::FullName,
        _ if is_short && says(Idea::Given) && !says(Idea::Description) => Role::GivenName,
        _ if is_short && says(Idea::Family) && (says(Idea::Name) || !is_category) => Role::Surname,
        _ if countries > NEARLY_ALL && !says(Idea::Region) || says(Idea::Country) && countries > MANY => Role::Country,
        _ if says(Idea::Place) => Role::Place,
        _ if says(Idea::Country) || says(Idea::Region) => Role::Category,
        _ if says(Idea::Address) || is_address => Role::Address,
        _ if is_category && firms < MOST => Role::Category,
        _ if says(Idea::Organisation) || firms > SOME => Role::Organisation,
        _ if says(Idea::Title) || says(Idea::Description) || !is_short || length > 2.0 && digits > SOME => Role::Text,
        _ if length >= SEVERAL_WORDS
            && (says(Idea::Full) && says(Idea::Name) || column.share_of_given_names() > MANY) =>
        {
            Role::FullName
        }
        _ if length >= PHRASE => Role::Text,
        _ if length < SEVERAL_WORDS && !says(Idea::Name) && column.share_of_given_names() > MANY => Role::GivenName,
        _ => Role::Name,
    }
}

/// Whether a role's values are words, rather than codes or quantities.
pub fn is_textual(role: Role) -> bool {
    use Role::*;
    role.names_a_person() || matches!(role, Address | Place | Country | Category | Organisation | Text | Name)
}

pub fn is_a_date(role: Role) -> bool {
    matches!(role, Role::Date | Role::BirthDate)
}

/// Whether a role says only what the values look like.
pub fn is_vague(role: Role) -> bool {
    use Role::*;
    matches!(role, Name | Category | Code | Number | Text | Identifier)
}

/// Of two roles, the one that says more, or that copes with both columns.
pub fn common(a: Role, b: Role) -> Role {
    use Role::*;
    let rank = |role| match role {
        Name => 0,
        Category | Code => 1,
        Number => 2,
        Date | FullName | Identifier => 3,
        Organisation => 4,
        Text => 5,
        _ => 6,
    };
    if rank(b) > rank(a) { b } else { a }
}
