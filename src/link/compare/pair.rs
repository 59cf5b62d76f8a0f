//! Compares two records, field by field.

use super::Comparison;
use super::letters::nearly_equal;
use crate::link::dictionary::{Dictionary, Item, MISSING};
use crate::link::level::{Level, Outcome};
use crate::link::{Field, Role};

/// A row as the id of each field's value.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub dictionaries: &'a [Dictionary],
    pub ids: &'a [u32],
}

impl<'a> Record<'a> {
    #[inline]
    pub fn item(self, field: usize) -> Item<'a> {
        self.dictionaries[field].item(self.ids[field])
    }
}

#[derive(Clone, Copy)]
struct Method {
    role: Role,
    comparison: Comparison,
    is_ignored: bool,
}

#[derive(Clone)]
pub struct Comparer {
    methods: Vec<Method>,
    /// Fields whose values may have been typed in each other's place. The first is the one that relatives share.
    swappable: Vec<[usize; 2]>,
}

impl Comparer {
    pub fn new(fields: &[Field]) -> Comparer {
        let method = |field: &Field| Method { role: field.role, comparison: field.comparison(), is_ignored: false };
        let with_role = |role| {
            let has_it = |&at: &usize| fields[at].role == role && fields[at].compare.is_none() && !fields[at].any;
            (0..fields.len()).filter(has_it).collect::<Vec<_>>()
        };
        let names = with_role(Role::Surname).into_iter().zip(with_role(Role::GivenName)).take(1);
        let mut swappable: Vec<[usize; 2]> = names.map(Into::into).collect();
        for role in [Role::Address, Role::Name] {
            swappable.extend(with_role(role).as_chunks().0);
        }
        Comparer { methods: fields.iter().map(method).collect(), swappable }
    }

    /// Makes a field read as missing.
    pub fn ignore(&mut self, field: usize) {
        self.methods[field].is_ignored = true;
        self.swappable.retain(|both| !both.contains(&field));
    }

    #[inline]
    pub fn compare(&self, a: Record, b: Record, outcomes: &mut [Outcome]) {
        for (field, (method, outcome)) in self.methods.iter().zip(&mut *outcomes).enumerate() {
            *outcome = method.compare(a.item(field), b.item(field));
        }
        for &both in &self.swappable {
            if both.iter().all(|&field| outcomes[field].level.differs() || outcomes[field].level == Level::Missing) {
                self.compare_crosswise(a, b, both, outcomes);
            }
        }
    }

    /// A value that is found in the other field counts once, and the two values that remain are compared with each
    /// other.
    fn compare_crosswise(&self, a: Record, b: Record, [shared, other]: [usize; 2], outcomes: &mut [Outcome]) {
        let crossings = [[a.item(shared), b.item(other)], [a.item(other), b.item(shared)]];
        let is_filled = |items: &[Item; 2]| items.iter().all(|item| item.id != MISSING);
        let Some(at) = crossings.iter().position(|items| is_filled(items) && nearly_equal(items[0], items[1])) else {
            return;
        };
        let [found, remaining] = [crossings[at], crossings[1 - at]];
        let rest = self.methods[other].compare(remaining[0], remaining[1]);
        let detail = found[0].chance_with(found[1]);
        if rest.level.agrees() {
            let detail = detail.max(remaining[0].chance_with(remaining[1]));
            [shared, other].into_iter().for_each(|field| outcomes[field] = Outcome { level: Level::Swapped, detail });
        } else {
            outcomes[shared] = Outcome { level: Level::Crossed, detail };
            outcomes[other] = rest;
        }
    }
}

impl Method {
    #[inline]
    fn compare(self, a: Item, b: Item) -> Outcome {
        if a.id == MISSING || b.id == MISSING || self.is_ignored {
            return Outcome::default();
        }
        if !a.dictionary.has_lists() && !b.dictionary.has_lists() {
            return self.compare_values(a, b);
        }
        // Any of several values may agree, and only the best pair counts.
        let pairs = a.alternatives().flat_map(|a| b.alternatives().map(move |b| self.compare_values(a, b)));
        pairs
            .max_by(|a, b| {
                a.likeness().total_cmp(&b.likeness()).then(b.level.cmp(&a.level)).then(b.detail.total_cmp(&a.detail))
            })
            .unwrap_or_default()
    }

    #[inline]
    fn compare_values(self, a: Item, b: Item) -> Outcome {
        match a.entry().hash == b.entry().hash {
            true => self.comparison.compare_equal(if a.entry().chance >= b.entry().chance { a } else { b }),
            false => self.comparison.compare(a, b, self.role),
        }
    }
}
