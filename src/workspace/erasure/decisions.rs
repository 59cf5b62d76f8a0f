//! Which decisions are about the person.

use std::borrow::Cow;

use super::person::{Digest, Person};
use super::records::{SIDES, Side};
use crate::state::decisions::Key;

/// Names one record of a dataset's pairs by its cells under the key. `None` unless it has them all, and one is filled.
pub fn side_digest<'a>(
    person: &Person,
    dataset: &str,
    key: &Key,
    side: Side,
    cell: impl Fn(&str) -> Option<Cow<'a, str>>,
) -> Option<Digest> {
    let columns = key.columns.iter().filter(|column| Side::of(column) == side);
    let mut cells: Vec<Cow<str>> = columns.map(|column| cell(column)).collect::<Option<_>>()?;
    if cells.iter().all(|cell| cell.trim().is_empty()) {
        return None;
    }
    // The sides of two tables may have the same id for different people.
    let is_hit = side == Side::Hit && !key.symmetric;
    cells.extend([dataset.to_owned().into(), is_hit.to_string().into()]);
    Some(person.digest(&cells.join("\0")))
}

/// The person's side of a pair, if they are in it.
pub fn side_of<'a>(person: &Person, dataset: &str, key: &Key, values: &'a [String]) -> Option<Vec<&'a str>> {
    SIDES.into_iter().find_map(|side| {
        let all = || key.columns.iter().zip(values);
        let cells = all().filter(|(column, value)| Side::of(column) == side && !value.trim().is_empty());
        let cells: Vec<&str> = cells.map(|(_, value)| value.as_str()).collect();
        let cell = |name: &str| all().find(|(column, _)| *column == name).map(|(_, value)| value.into());
        let is_known =
            side_digest(person, dataset, key, side, cell).is_some_and(|it| person.decided_sides.contains(&it));
        let is_all_own = !cells.is_empty() && cells.iter().all(|cell| person.owns(cell));
        (is_known || is_all_own || person.is_named_by(&cells)).then_some(cells)
    })
}
