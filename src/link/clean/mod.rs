//! From a cell as it was typed to a form in which what should agree is equal, and what differs still differs.

pub mod address;
mod fold;
pub mod quantity;
pub mod script;

use std::borrow::Cow;

pub use self::fold::{LONGEST, fold, fold_whole, has_digit, is_digits, join_initials, push_word, words};
pub use self::quantity::Spelling;
use self::script::Script;
use super::Role;
use super::priors::words::{
    ARTICLES, COUNTRIES, DISTRICTS, FIRMS, GIVEN_NAMES, LEGAL_FORMS, NAMES, PLACEHOLDERS, PLACES, SEXES,
};

/// Stands between the cells of a field that has several columns.
pub const NEXT_COLUMN: char = '\u{1f}';
/// In a cleaned value that is not in Latin letters, it stands between the romanised form and the native one.
pub const NATIVE: char = '\u{1e}';

/// How the cells of one field are read in one source.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub role: Role,
    pub spelling: Spelling,
    /// The year in which an age was noted.
    pub noted_in: Option<u32>,
}

impl Reading {
    pub fn of(role: Role) -> Reading {
        Reading { role, spelling: Spelling::default(), noted_in: None }
    }
}

pub fn is_placeholder(folded: &str, role: Role) -> bool {
    let repeats = |letter, least| folded.len() >= least && folded.bytes().all(|byte| byte == letter || byte == b' ');
    let is_listed = PLACEHOLDERS.get(folded).is_some_and(|also| also.is_empty() || !role.names_a_person());
    folded.is_empty() || is_listed || repeats(b'x', 2) || repeats(b'0', 4) || repeats(b'9', 5)
}

/// Writes the cleaned text to `out`, or nothing for a blank or a placeholder. `folded` is working memory.
pub fn text(cell: &str, reading: Reading, folded: &mut String, out: &mut String) {
    let cell = cell.trim();
    let role = reading.role;
    // Registers write `ARVEL (D')`, and spreadsheets add `.0` to codes.
    match cell.strip_suffix("')").and_then(|rest| rest.rsplit_once('(')) {
        Some((name, particle)) => fold(&format!("{particle} {name}"), folded),
        None if role == Role::Text => fold(&plain_title(cell), folded),
        None => fold(cell.strip_suffix(".0").unwrap_or(cell), folded),
    }
    if role == Role::Organisation {
        join_initials(folded);
    }
    // `NA` is also Namibia.
    if is_placeholder(folded, role) && !(role == Role::Country && COUNTRIES.has(folded)) {
        return;
    }
    match role {
        Role::Sex if reading.spelling.m_is_female && folded == "m" => out.push('f'),
        Role::Sex => out.push_str(SEXES.get(folded).unwrap_or(folded)),
        Role::Country => out.push_str(COUNTRIES.get(folded).unwrap_or(folded)),
        Role::Phone => push_phone(folded, out),
        Role::Postcode if address::is_a_line(folded) => address::parse(folded).push_postcode(out),
        Role::Postcode | Role::Identifier | Role::Code => push_code(folded, out),
        Role::Email => out.extend(folded.split(' ')),
        _ => {
            push_usual_words(folded, role, out);
            if Script::of(cell) != Script::Latin {
                out.push(NATIVE);
                script::push_native(cell, out);
            }
        }
    }
}

/// The year in brackets that catalogues put after a title, as in `Money (1991)`, and the text before it.
pub fn year_in_title(title: &str) -> Option<(&str, &str)> {
    let (before, after) =
        title.match_indices('(').map(|(at, _)| (&title[..at], &title[at + 1..])).find(|(_, after)| {
            let is_year =
                after.get(..4).and_then(|year| year.parse().ok()).is_some_and(|year| quantity::YEARS.contains(&year));
            is_year && !after[4..].starts_with(char::is_alphanumeric)
        })?;
    (!before.trim().is_empty()).then(|| (before, &after[..4]))
}

/// `Kid, The (1921)` is `The Kid`. Its year is a field of its own.
pub fn plain_title(title: &str) -> Cow<'_, str> {
    let title = year_in_title(title).filter(|_| title.ends_with(')')).map_or(title, |(before, _)| before.trim_end());
    let is_article = |word: &str| word.len() <= 4 && ARTICLES.has(&word.trim_end_matches('\'').to_ascii_lowercase());
    match title.rsplit_once(", ").filter(|(_, last)| is_article(last)) {
        Some((rest, article)) => format!("{article} {rest}").into(),
        None => title.into(),
    }
}

fn push_phone(folded: &str, out: &mut String) {
    /// What comes before these last digits is a prefix, which is written in many ways.
    const SUBSCRIBER_DIGITS: usize = 9;
    out.extend(folded.chars().filter(char::is_ascii_digit));
    out.drain(..out.len().saturating_sub(SUBSCRIBER_DIGITS));
}

/// Without leading zeros, since spreadsheets drop them.
fn push_code(folded: &str, out: &mut String) {
    let code = folded.trim_start_matches(['0', ' ']);
    out.extend(if code.is_empty() { folded } else { code }.chars().filter(|&letter| letter != ' '));
}

/// One spelling for each word, and nothing for the words that tell no one apart.
fn push_usual_words(folded: &str, role: Role, out: &mut String) {
    let has_districts = role == Role::Place && has_digit(folded) && words(folded).any(|word| DISTRICTS.has(word));
    for word in words(folded).filter(|word| !(has_districts && has_digit(word))) {
        let usual = match role {
            Role::Place => PLACES.get(word),
            Role::Organisation => LEGAL_FORMS.get(word).or_else(|| FIRMS.get(word)),
            Role::GivenName => NAMES.get(word).or_else(|| GIVEN_NAMES.get(word)),
            Role::Surname | Role::FullName => NAMES.get(word),
            _ => None,
        };
        match word.strip_prefix("mac").filter(|rest| rest.len() > 3 && role.names_a_person()) {
            Some(rest) => push_word(&format!("mc{rest}"), out),
            None => push_word(usual.unwrap_or(word), out),
        }
    }
    if out.is_empty() {
        out.push_str(folded);
    }
}
