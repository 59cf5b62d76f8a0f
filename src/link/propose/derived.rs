//! Fields that are read out of other fields' columns: a postcode in an address, a model number in a title, the whole
//! row.

use super::anchors::{Cell, Verdict};
use super::pairing::{Pairer, place_in_a_line};
use super::profile::{MANY, Profile, SOME};
use super::roles::is_textual;
use super::subject::profile;
use super::table::Table;
use crate::link::clean::quantity::YEARS;
use crate::link::clean::script::Script;
use crate::link::clean::{Reading, address, year_in_title};
use crate::link::{Comparison, Field, Role, Subject};

/// A single column of values has its spellings compared by edits if it has fewer words than this, and else as text.
const FEW_WORDS: f64 = 3.0;

fn share_with(role: Role, profile: &Profile) -> f64 {
    profile.mean(|cell, _| {
        let mut cleaned = String::new();
        Comparison::of(role).clean(cell, Reading::of(role), &mut String::new(), &mut cleaned);
        !cleaned.is_empty()
    })
}

fn read_from(field: &Field, role: Role, what: &str) -> Field {
    Field { label: format!("{what} in {}", field.label), role, compare: None, any: false, ..field.clone() }
}

/// The postcode of two tables' addresses, unless it is a field already.
pub fn postcode(fields: &[Field], tables: [&Table; 2]) -> Option<Field> {
    let line = fields.iter().find(|field| field.role == Role::Address)?;
    let columns = |side: usize| {
        let own = tables[side].profiles.iter().find(|profile| profile.role == Role::Postcode);
        let has_one = |_: &str, folded: &str| {
            let mut postcode = String::new();
            address::parse(folded).push_postcode(&mut postcode);
            !postcode.is_empty()
        };
        let in_line =
            || Some(line.columns(side).to_vec()).filter(|it| tables[side].profile(it.clone()).mean(has_one) > MANY);
        own.map(|profile| profile.columns.clone()).or_else(in_line)
    };
    let is_lacking = fields.iter().all(|field| field.role != Role::Postcode);
    is_lacking
        .then(|| Some(Field { left: columns(0)?, right: columns(1)?, ..read_from(line, Role::Postcode, "postcode") }))?
}

/// A year that one table has after its titles, and the other there too or in a column.
pub fn year(fields: &[Field], pairer: &Pairer) -> Option<Field> {
    let title = fields.iter().find(|field| field.role == Role::Text)?;
    let columns = |side: usize| {
        let table = pairer.tables[side];
        let is_in_title =
            table.profile(title.columns(side).to_vec()).mean(|cell, _| year_in_title(cell).is_some()) > MANY;
        let is_of_years = |&at: &usize| pairer.is_free(side, at) && table.profiles[at].is_within(YEARS);
        let own = || (0..table.profiles.len()).find(is_of_years).map(|at| table.profiles[at].columns.clone());
        is_in_title.then(|| title.columns(side).to_vec()).or_else(own)
    };
    let field = Field { left: columns(0)?, right: columns(1)?, ..read_from(title, Role::Number, "year") };
    field.shares_a_column_with(title).then_some(field)
}

/// The unpaired columns of each side whose words the anchors have somewhere in the other row.
pub fn stray_columns(pairer: &Pairer) -> [Vec<String>; 2] {
    [0, 1].map(|side| {
        let is_found = |&own: &usize| {
            let others = 0..pairer.tables[1 - side].profiles.len();
            let columns = |other| if side == 0 { (own, other) } else { (other, own) };
            let verdicts: Vec<Verdict> =
                others.map(columns).map(|(a, b)| pairer.anchors.compare(a, b, Cell::agrees)).collect();
            verdicts.iter().any(|verdict| verdict.lift() > 0.0)
                || verdicts.iter().all(|verdict| *verdict == Verdict::Unknown)
        };
        let profiles = &pairer.tables[side].profiles;
        let free = (0..profiles.len()).filter(|&at| pairer.is_free(side, at) && is_wordy(profiles[at].role));
        free.filter(is_found).flat_map(|at| profiles[at].columns.clone()).collect()
    })
}

fn is_wordy(role: Role) -> bool {
    is_textual(role) || role == Role::Identifier
}

/// All the words of a row. None if one field has them all.
pub fn whole_row(fields: &[Field], strays: &[Vec<String>], is_wanted: impl Fn(Role) -> bool) -> Option<Field> {
    let wanted = || fields.iter().filter(|field| is_wanted(field.role));
    let mut whole = Field { label: "whole row".to_owned(), ..Field::new(Role::WholeRow, Vec::new(), Vec::new()) };
    whole.others.resize(strays.len().saturating_sub(2), Vec::new());
    for (source, (columns, strays)) in whole.sources_mut().zip(strays).enumerate() {
        columns.extend(wanted().flat_map(|field| field.columns(source)).chain(strays).cloned());
        columns.sort();
        columns.dedup();
    }
    let adds_something = whole.sources().any(|columns| columns.len() > 1) || fields.is_empty();
    (adds_something && whole.sources().filter(|columns| !columns.is_empty()).count() > 1).then_some(whole)
}

/// Adds the fields that a subject calls for, and picks the comparators that the values do.
pub fn complete(subject: Subject, fields: &mut Vec<Field>, tables: &[&Table], strays: &[Vec<String>]) {
    for field in fields.iter_mut().filter(|field| field.compare.is_none() && is_textual(field.role)) {
        let scripts: Vec<_> =
            field.sources().zip(tables).map(|(it, table)| table.profile(it.clone()).script()).collect();
        let is_latin = |script: &Option<Script>| script.map(|script| script == Script::Latin);
        let is_translated =
            matches!(scripts[..], [a, b] if is_latin(&a).zip(is_latin(&b)).is_some_and(|(a, b)| a != b));
        if is_translated && field.role != Role::Country {
            field.compare = Comparison::named("sound");
        }
    }
    match subject {
        Subject::Address => cut_addresses(fields, tables),
        Subject::Value if fields.len() == 1 && fields[0].compare.is_none() => as_a_value(&mut fields[0], tables),
        Subject::Thing if fields.iter().all(|field| field.compare.is_none()) => {
            let whole = whole_row(fields, strays, is_wordy)
                .filter(|_| fields.is_empty() || fields.iter().any(|it| is_textual(it.role)));
            let lacking = references(fields, tables)
                .into_iter()
                .chain(whole)
                .filter(|new| fields.iter().all(|it| it.role != new.role));
            fields.extend(lacking.collect::<Vec<_>>());
        }
        _ => {}
    }
}

/// Short values are compared by their edits, and long ones as text.
pub fn as_a_value(field: &mut Field, tables: &[&Table]) {
    match field.role {
        Role::Organisation => {}
        _ if profile(field, tables).mean_words() < FEW_WORDS => field.compare = Comparison::named("spelling"),
        _ => field.role = Role::Text,
    }
}

/// The model numbers of the text that is densest in them, and of any column of codes that holds them too.
fn references(fields: &[Field], tables: &[&Table]) -> Option<Field> {
    let density = |field: &Field| {
        let of_source = |(columns, table): (&Vec<String>, &&Table)| {
            let profile = table.profile(columns.clone());
            let share = share_with(Role::References, &profile);
            if share > SOME { share / profile.mean_words() } else { 0.0 }
        };
        field.sources().zip(tables).map(of_source).fold(f64::INFINITY, f64::min)
    };
    let texts = fields.iter().filter(|field| field.role == Role::Text).map(|field| (density(field), field));
    let (_, text) = texts.filter(|(density, _)| *density > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut references = read_from(text, Role::References, "references");
    for codes in fields.iter().filter(|field| field.role == Role::Identifier) {
        references.sources_mut().zip(codes.sources()).for_each(|(columns, more)| columns.extend(more.iter().cloned()));
    }
    Some(references)
}

/// Where a row is an address, its numbers and its street are fields of their own.
fn cut_addresses(fields: &mut Vec<Field>, tables: &[&Table]) {
    let is_part = |field: &Field| matches!(field.role, Role::Address | Role::Premises) && field.compare.is_none();
    let Some(first) = fields.iter().position(is_part).filter(|_| fields.iter().all(|it| it.role != Role::Street))
    else {
        return;
    };
    // Numbers go before the street, so that it reads the same whatever the order of the columns.
    let mut parts: Vec<Field> = fields.extract_if(.., |field| is_part(field)).collect();
    parts.sort_by_cached_key(|part| place_in_a_line(&Profile { role: part.role, ..profile(part, tables) }));
    let Some(line) = parts.into_iter().reduce(|mut line, part| {
        line.sources_mut().zip(part.sources()).for_each(|(columns, more)| columns.extend(more.iter().cloned()));
        Field { label: part.label, ..line }
    }) else {
        return;
    };
    fields.splice(first..first, [read_from(&line, Role::Premises, "number"), read_from(&line, Role::Street, "street")]);
}
