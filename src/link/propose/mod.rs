//! Proposes a [`Spec`] from samples of the tables. Nothing else reads the names of columns.

mod ages;
mod anchors;
mod derived;
mod header;
mod pairing;
mod profile;
mod roles;
mod sources;
mod subject;
mod table;

use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use self::anchors::Anchors;
use self::pairing::Pairer;
use self::table::Table;
use super::candidates::Pair;
use super::{Comparison, Field, MOST_FIELDS, Role, Rows, Spec, Subject};
use crate::error::{Error, Result};

pub const NOT_PAIRED: &str = "not paired";
pub const NO_AGREEMENT: &str = "matches do not agree on it";
/// Room is kept for this many fields that are read out of others.
const DERIVED: usize = 3;

/// What the user said of one field. The rest is inferred.
#[derive(Clone, Debug, Default)]
pub struct Hint {
    pub label: Option<String>,
    pub left: Vec<String>,
    /// Empty to find the column that goes with `left`.
    pub right: Vec<String>,
    pub others: Vec<Vec<String>>,
    pub role: Option<Role>,
    pub compare: Option<Comparison>,
    pub any: bool,
    pub noted_in: Option<u32>,
}

/// What the user said of the tables.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub id: IdColumns,
    /// Without any, every column that can serve does.
    pub hints: Vec<Hint>,
    /// With hints, it makes them the whole spec: no field is added.
    pub subject: Option<Subject>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Inference {
    pub subject: Subject,
    pub fields: Vec<Field>,
    pub id: IdColumns,
    pub ignored: Vec<IgnoredColumn>,
    /// Some pairs of rows that are nearly identical.
    #[serde(skip)]
    pub plain_matches: Vec<Pair>,
}

/// The columns that name the rows. They are never evidence.
#[derive(Clone, Debug, Default, Serialize, serde::Deserialize, ToSchema)]
pub struct IdColumns {
    pub left: Option<String>,
    pub right: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct IgnoredColumn {
    /// `left`, `right`, or the name of one of several sources.
    pub side: String,
    pub column: String,
    pub reason: &'static str,
}

impl Inference {
    pub fn spec(&self) -> Spec {
        Spec { subject: self.subject, fields: self.fields.clone() }
    }
}

impl Hint {
    /// A column that is only named keeps what its table says of it, such as being part of a date.
    fn is_plain(&self) -> bool {
        let says_more = self.role.is_some() || self.compare.is_some() || self.label.is_some() || self.any;
        self.left.len() == 1 && self.right.is_empty() && self.others.is_empty() && !says_more
    }
}

/// What comparing the tables two by two has shown.
#[derive(Default)]
struct Findings {
    /// Each with how strongly its columns go together, which is infinite for one that is read out of others.
    fields: Vec<(Field, f64)>,
    /// By source, the unpaired columns that hold words of the other rows, and those that the matches refuted.
    strays: Vec<Vec<String>>,
    refuted: Vec<Vec<String>>,
    plain_matches: Vec<Pair>,
    /// Whether values are often in another column than their own.
    is_jumbled: bool,
}

/// Without `right`, the rows of `left` are matched with each other, across its sources if it has several.
pub fn propose(left: &Rows, right: Option<&Rows>, request: &Request) -> Result<Inference> {
    let sources: Vec<Rows> = left.sources().into_iter().chain(right.cloned()).collect();
    let named: Vec<String> = request.hints.iter().flat_map(|hint| hint.left.clone()).collect();
    let table = |(at, rows)| {
        let id = if right.is_some() && at == 1 { &request.id.right } else { &request.id.left };
        Table::new(rows, id.as_deref(), Some(&named[..]).filter(|named| !named.is_empty() && at == 0))
    };
    let own: Vec<Table> = sources.par_iter().enumerate().map(table).collect();
    let (plain, given): (Vec<&Hint>, Vec<&Hint>) = request.hints.iter().partition(|hint| hint.is_plain());
    let given: Vec<Field> = given.into_iter().map(|hint| hinted(hint, &own)).collect::<Result<_>>()?;
    let tables: Vec<&Table> = if own.len() == 1 { vec![&own[0]; 2] } else { own.iter().collect() };
    let mut findings = compare_tables(&tables, !named.is_empty(), right.is_some());
    let is_wanted = |(field, strength): &(Field, f64)| {
        let is_derived =
            strength.is_infinite() && request.subject.is_none() && given.iter().all(|it| it.role != field.role);
        named.is_empty() || is_derived || plain.iter().any(|hint| field.left.contains(&hint.left[0]))
    };
    findings.fields.retain(is_wanted);
    keep_strongest(&mut findings.fields, if named.is_empty() { MOST_FIELDS - DERIVED } else { usize::MAX });
    let mut fields: Vec<Field> =
        given.iter().cloned().chain(findings.fields.iter().map(|(field, _)| field.clone())).collect();
    let is_used =
        |name: &&String| Some(*name) == request.id.left.as_ref() || fields.iter().any(|it| it.left.contains(name));
    if let Some(name) = named.iter().find(|name| !is_used(name)) {
        return Err(unpaired(name));
    }
    let subject = request.subject.unwrap_or_else(|| subject::find(&fields, &tables, right.is_none()));
    if request.subject.is_none() || named.is_empty() {
        let has_role = |field: &Field| request.hints.iter().any(|hint| hint.role.is_some() && hint.left == field.left);
        subject::settle_roles(subject, &mut fields, &tables, |field| !has_role(field));
        subject::put_defining_first(subject, &mut fields, &tables);
        derived::complete(subject, &mut fields, &tables, &findings.strays);
        if findings.is_jumbled && fields.iter().all(|field| field.role != Role::WholeRow) {
            fields.extend(derived::whole_row(&fields, &findings.strays, |_| true));
        }
    }
    if fields.len() > MOST_FIELDS {
        return Err(Error::new(format!("at most {MOST_FIELDS} fields can be compared")));
    }
    make_labels_distinct(&mut fields);
    let mut sides: Vec<&str> = left.source_names().collect();
    if sides.is_empty() {
        sides = vec!["left", "right"];
    }
    let left_out =
        |(source, table): (usize, &Table)| left_out(sides[source], table, &fields, source, &findings.refuted[source]);
    Ok(Inference {
        subject,
        ignored: own.iter().enumerate().flat_map(left_out).collect(),
        id: IdColumns { left: tables[0].id.clone(), right: tables[usize::from(right.is_some())].id.clone() },
        plain_matches: findings.plain_matches,
        fields,
    })
}

/// For a column whose equal values are one thing, however few times each comes.
pub fn as_values(rows: &Rows, column: &str) -> Spec {
    let columns = vec![column.to_owned()];
    let table = Table::new(rows, None, Some(&columns));
    let role =
        Some(table.profile(columns.clone()).role).filter(|&role| matches!(role, Role::Organisation | Role::Place));
    let mut field = Field::new(role.unwrap_or(Role::Name), columns.clone(), columns);
    derived::as_a_value(&mut field, &[&table]);
    Spec { subject: Subject::Value, fields: vec![field] }
}

/// With `all`, the user named the columns of the first table, and the others are only paired with those.
fn compare_tables(tables: &[&Table], all: bool, is_a_link: bool) -> Findings {
    let mut findings = Findings {
        strays: vec![Vec::new(); tables.len()],
        refuted: vec![Vec::new(); tables.len()],
        ..Findings::default()
    };
    let firsts = 0..if all { 1 } else { tables.len() };
    for between in firsts.flat_map(|first| (first + 1..tables.len()).map(move |second| [first, second])) {
        let two = between.map(|source| tables[source]);
        let is_one_table = std::ptr::eq(two[0], two[1]);
        let anchors = Anchors::find(two);
        let pairer =
            if is_one_table { Pairer::of_one(two[0], &anchors, all) } else { Pairer::of_two(two, &anchors, all) };
        let mut fields = pairer.fields();
        let paired: Vec<Field> = fields.iter().map(|(field, _)| field.clone()).collect();
        let age = (!is_one_table).then(|| ages::field(&pairer)).flatten();
        let derived = [age, derived::postcode(&paired, two), derived::year(&paired, &pairer)];
        fields.extend(derived.into_iter().flatten().map(|field| (field, f64::INFINITY)));
        for field in fields {
            match tables.len() {
                2 => findings.fields.push(field),
                sources => sources::merge(&mut findings.fields, field, between, sources),
            }
        }
        let strays = if is_one_table || all { Default::default() } else { derived::stray_columns(&pairer) };
        for (side, strays) in strays.into_iter().enumerate() {
            findings.strays[between[side]].extend(strays);
            let refuted = pairer.refuted[side].iter().flat_map(|&at| two[side].profiles[at].columns.clone());
            findings.refuted[between[side]].extend(refuted);
        }
        findings.is_jumbled |= pairer.is_jumbled();
        // Sources that are stacked number their rows one after the other.
        let first_row = |source: usize| match is_a_link || is_one_table {
            true => 0,
            false => tables[..source].iter().map(|table| table.rows.len() as u32).sum(),
        };
        let [ours, theirs] = between.map(first_row);
        findings.plain_matches.extend(anchors.plain.iter().map(|&(a, b)| (ours + a, theirs + b)));
    }
    findings
}

/// They stay in their order.
fn keep_strongest(fields: &mut Vec<(Field, f64)>, most: usize) {
    let merit = |(field, strength): &(Field, f64)| strength + f64::from(pairing::is_beyond_anchors(field.role));
    while let Some(weakest) = (0..fields.len())
        .rev()
        .min_by(|&a, &b| merit(&fields[a]).total_cmp(&merit(&fields[b])))
        .filter(|_| fields.len() > most)
    {
        fields.remove(weakest);
    }
}

fn make_labels_distinct(fields: &mut [Field]) {
    for at in 0..fields.len() {
        while fields[..at].iter().any(|other| other.label == fields[at].label) {
            fields[at].label.push('\'');
        }
    }
}

fn unpaired(name: &str) -> Error {
    Error::new(format!("no column of the other table goes with `{name}`"))
        .hint(format!("name it: `{{left: {name}, right: …}}`, or `--on {name}=…`"))
}

fn left_out(side: &str, table: &Table, fields: &[Field], source: usize, refuted: &[String]) -> Vec<IgnoredColumn> {
    let reason = |name: &String| if refuted.contains(name) { NO_AGREEMENT } else { NOT_PAIRED };
    let unpaired = table.profiles.iter().flat_map(|profile| &profile.columns).map(|name| (name.clone(), reason(name)));
    let is_unused = |(name, _): &(String, &str)| fields.iter().all(|field| !field.columns(source).contains(name));
    let all = table.ignored.iter().cloned().chain(unpaired).filter(is_unused);
    all.map(|(column, reason)| IgnoredColumn { side: side.to_owned(), column, reason }).collect()
}

/// The field that a hint describes. Where it names no column of a source, the one that suits it best is taken.
fn hinted(hint: &Hint, tables: &[Table]) -> Result<Field> {
    let mut ours = tables[0].profile(hint.left.clone());
    let known = hint.left.first().and_then(|name| tables[0].of_column(name));
    let are_one_name = hint.left.len() > 1 && !hint.any && known.is_some_and(|known| known.role.names_a_person());
    let known = known.filter(|known| known.columns.len() == hint.left.len() || hint.any).map(|known| known.role);
    ours.role = hint.role.or(known).or(are_one_name.then_some(Role::FullName)).unwrap_or(ours.role);
    let mut field = Field::new(ours.role, hint.left.clone(), hint.left.clone());
    field.others.resize(tables.len().saturating_sub(2), Vec::new());
    let given: Vec<&Vec<String>> = [&hint.right].into_iter().chain(&hint.others).collect();
    let is_whole = hint.left.is_empty() || !hint.others.is_empty();
    let mut role = ours.role;
    for (at, (columns, table)) in field.sources_mut().zip(tables).enumerate().skip(1) {
        let theirs = match given.get(at - 1).filter(|columns| is_whole || !columns.is_empty()) {
            Some(columns) => Some(table.profile(columns.to_vec())),
            None => pairing::likeliest(&ours, table).map(|profile| table.profile(profile.columns.clone())),
        };
        if theirs.is_none() && tables.len() == 2 {
            return Err(unpaired(&hint.left.join(", ")));
        }
        role =
            theirs.as_ref().filter(|it| !it.columns.is_empty()).map_or(role, |theirs| roles::common(role, theirs.role));
        *columns = theirs.map(|theirs| theirs.columns).unwrap_or_default();
    }
    Ok(Field {
        label: hint.label.clone().unwrap_or(field.label),
        role: hint.role.unwrap_or(role),
        compare: hint.compare,
        any: hint.any,
        noted_in: hint.noted_in,
        ..field
    })
}
