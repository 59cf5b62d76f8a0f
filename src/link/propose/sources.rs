//! The fields of three or more tables, from those of each two.

use crate::link::{Field, Role};

/// A field with no column yet in any of the sources.
fn empty_like(field: &Field, sources: usize) -> Field {
    Field { left: Vec::new(), right: Vec::new(), others: vec![Vec::new(); sources - 2], ..field.clone() }
}

/// Adds a field of two of the sources, to the one that has a column in common with it if there is one.
pub fn merge(all: &mut Vec<(Field, f64)>, (field, strength): (Field, f64), between: [usize; 2], sources: usize) {
    let mut spread = empty_like(&field, sources);
    for (source, columns) in between.into_iter().zip(field.sources()) {
        spread.sources_mut().nth(source).into_iter().for_each(|own| own.clone_from(columns));
    }
    // A postcode and an age are read out of columns that other fields have too.
    let is_derived = |role| matches!(role, Role::Postcode | Role::Age);
    let is_one_with = |other: &Field, spread: &Field| {
        other.shares_a_column_with(spread)
            && (other.role == spread.role || !is_derived(other.role) && !is_derived(spread.role))
    };
    let place = all.iter().position(|(other, _)| is_one_with(other, &spread)).unwrap_or(all.len());
    let overlapping: Vec<_> = all.extract_if(.., |(other, _)| is_one_with(other, &spread)).collect();
    let merged = overlapping.into_iter().map(|(other, _)| other).chain([spread]).reduce(|mut merged, more| {
        for (columns, more) in merged.sources_mut().zip(more.sources()) {
            let lacking: Vec<String> = more.iter().filter(|name| !columns.contains(name)).cloned().collect();
            columns.extend(lacking);
        }
        let are_parts_of_a_name =
            merged.role != more.role && merged.role.names_a_person() && more.role.names_a_person();
        let role = if are_parts_of_a_name { Role::FullName } else { super::roles::common(merged.role, more.role) };
        let label = merged.sources().find(|columns| !columns.is_empty()).map(|columns| columns.join(" + "));
        let label = label.filter(|_| are_parts_of_a_name).unwrap_or(merged.label);
        Field { label, role, any: (merged.any || more.any) && !are_parts_of_a_name, ..merged }
    });
    all.splice(place..place, merged.map(|field| (field, strength)));
}
