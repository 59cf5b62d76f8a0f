//! What kind of thing a row is, judging by its fields, and the roles that follow from that.

use super::header::Idea;
use super::profile::{MANY, MOST, Profile};
use super::table::Table;
use crate::link::clean::quantity::YEARS;
use crate::link::{Field, Role, Subject, priors};

/// Birth dates spread over a generation, or else lie a lifetime before the dates of a customer file.
const GENERATION: f64 = 25.0;
const ADULT_BY: f64 = 2005.0;

/// What only people and premises have.
fn is_personal(role: Role) -> bool {
    use Role::*;
    matches!(role, BirthDate | Age | Sex | Email | Phone | Address | Postcode)
}

/// Payments and the like: a date and an amount, and little to say of the party.
pub fn may_be_events(roles: impl Iterator<Item = Role> + Clone) -> bool {
    let count = |wanted: Role| roles.clone().filter(|&role| role == wanted).count();
    count(Role::Date) > 0 && count(Role::Amount) > 0 && count(Role::Text) <= 1 && !roles.clone().any(is_personal)
}

/// Of the first source that has the field.
pub fn profile(field: &Field, tables: &[&Table]) -> Profile {
    let source = field.sources().position(|columns| !columns.is_empty()).unwrap_or(0);
    tables[source].profile(field.columns(source).to_vec())
}

/// `is_one_table` if rows are matched with each other.
pub fn find(fields: &[Field], tables: &[&Table], is_one_table: bool) -> Subject {
    use Role::*;
    // A column that most rows lack does not say what a row is.
    let is_usual = |field: &Field| profile(field, tables).fullness() > MANY;
    let has = |roles: &[Role]| fields.iter().any(|field| roles.contains(&field.role) && is_usual(field));
    let variety = |field: &Field| profile(field, tables).variety();
    let names_things = |field: &&Field| matches!(field.role, Name | Text | Organisation) && variety(field) > MOST;
    let has_title = fields.iter().filter(names_things).any(|field| field.role == Text);
    let has_premises = has(&[Address, Postcode, Phone]);
    let is_one_recurring_value =
        matches!(fields, [only] if super::roles::is_textual(only.role) && only.role != Address && variety(only) < 0.5);
    match () {
        _ if is_one_table && is_one_recurring_value => Subject::Value,
        _ if has(&[Street]) => Subject::Address,
        _ if may_be_events(fields.iter().map(|field| field.role)) => Subject::Event,
        _ if has(&[BirthDate, Age, Sex]) || has(&[GivenName]) && has(&[Surname]) => Subject::Person,
        _ if has(&[GivenName, Surname, FullName]) && (!has_title || has_premises || has(&[Email])) => Subject::Person,
        _ if has(&[Organisation]) && !has_title && is_one_table && !has_premises && !has(&[Place, Coordinates]) => {
            Subject::Value
        }
        _ if has(&[Organisation]) && (!has_title || has_premises) => Subject::Organisation,
        _ if has_premises && fields.iter().any(|field| names_things(&field)) => Subject::Organisation,
        _ if has(&[Address]) => Subject::Address,
        _ => Subject::Thing,
    }
}

/// Of several fields with a role that defines the subject, the first does. That should be the fullest and most varied.
pub fn put_defining_first(subject: Subject, fields: &mut [Field], tables: &[&Table]) {
    for at in (0..fields.len()).rev() {
        let role = fields[at].role;
        let first = fields.iter().position(|field| field.role == role).unwrap_or(at);
        let merit = |at: usize| {
            let profile = profile(&fields[at], tables);
            profile.filled + profile.distinct
        };
        if first < at && priors::defines(subject, role) && merit(at) > merit(first) {
            fields.swap(first, at);
        }
    }
}

/// Gives the subject's own roles to the fields whose values could not show them. `is_open` says which may change.
pub fn settle_roles(subject: Subject, fields: &mut [Field], tables: &[&Table], is_open: impl Fn(&Field) -> bool) {
    let has = |fields: &[Field], roles: &[Role]| fields.iter().any(|field| roles.contains(&field.role));
    let mut promote = |lacking: &[Role], role: Role, merit: &dyn Fn(&Field, &Profile) -> Option<f64>| {
        let is_lacking = !has(fields, lacking);
        let open = fields.iter_mut().filter(|field| is_lacking && is_open(field));
        let rated = open.filter_map(|field| Some((merit(field, &profile(field, tables))?, field)));
        rated.max_by(|a, b| a.0.total_cmp(&b.0)).into_iter().for_each(|(_, field)| field.role = role);
    };
    let as_a_name = |field: &Field, profile: &Profile| {
        let is_words = matches!(field.role, Role::Name | Role::Text) && !profile.header.says(Idea::Other);
        is_words.then(|| profile.variety() + f64::from(profile.header.says(Idea::Name)))
    };
    let as_a_birth = |field: &Field, profile: &Profile| {
        let is_a_date = field.role == Role::Date || field.role == Role::Number && profile.is_within(YEARS);
        let [early, middle, late] = [0.1, 0.5, 0.9].map(|share| profile.date_at(share).filter(|_| is_a_date));
        let fits = late? - early? >= GENERATION || middle? <= ADULT_BY;
        (fits && !profile.header.says(Idea::Death)).then_some(-middle?)
    };
    match subject {
        Subject::Person => {
            promote(&[Role::GivenName, Role::Surname, Role::FullName], Role::FullName, &|field, profile| {
                as_a_name(field, profile).filter(|_| profile.mean_words() > 1.5)
            });
            promote(&[Role::BirthDate], Role::BirthDate, &as_a_birth);
        }
        Subject::Organisation => promote(&[Role::Organisation], Role::Organisation, &as_a_name),
        Subject::Thing => promote(&[Role::Text, Role::Organisation], Role::Text, &|field, profile| {
            let is_a_phrase = matches!(field.role, Role::Name | Role::Place) && profile.mean_words() > 1.2;
            is_a_phrase.then(|| profile.variety())
        }),
        _ => {}
    }
}
