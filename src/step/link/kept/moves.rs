//! Where the rows of an earlier table are in a later one.

use rayon::prelude::*;

use super::version::{Part, StoredSource};
use crate::step::link::identity::Identities;
use crate::step::link::results::NO_ROW;

pub struct Moves {
    /// For each earlier row, the later one, or `NO_ROW`.
    pub now: Vec<u32>,
    /// For each later row.
    pub ages: Vec<Age>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    Known,
    /// It has the id of an earlier row, and other values.
    Edited,
    New,
}

/// Each part with its source's name, and the number of its first row.
fn numbered(sources: &[StoredSource]) -> Vec<((&Option<String>, &Part), usize)> {
    let parts = sources.iter().flat_map(|source| source.parts.iter().map(|part| (&source.name, part)));
    parts.scan(0, |next, part| Some((part, std::mem::replace(next, *next + part.1.rows)))).collect()
}

impl Moves {
    /// The rows of a part that both tables have are not looked at.
    pub fn new([earlier, later]: [&Identities; 2], stored: [&[StoredSource]; 2]) -> Moves {
        let mut moves = Moves { now: vec![NO_ROW; earlier.rows.len()], ages: vec![Age::New; later.rows.len()] };
        let [earlier_parts, mut later_parts] = stored.map(numbered);
        for (part, first) in earlier_parts {
            let Some(at) = later_parts.iter().position(|(other, _)| *other == part) else { continue };
            let first_now = later_parts.remove(at).1;
            for row in 0..part.1.rows {
                moves.now[first + row] = (first_now + row) as u32;
                moves.ages[first_now + row] = Age::Known;
            }
        }
        moves.pair_the_rest([earlier, later]);
        moves
    }

    /// Where several rows are known alike, the first goes with the first.
    fn pair_the_rest(&mut self, [earlier, later]: [&Identities; 2]) {
        let has_todays_columns = later.compared.iter().all(|column| earlier.rows.schema().contains(column));
        let by_ids = earlier.is_declared && later.is_declared;
        let sorted = |table: &Identities, columns: &[String], rows: Vec<u32>| {
            let named = |([id, values], row): ([u64; 2], u32)| (if by_ids { id } else { values }, row, values);
            let mut all: Vec<_> = table.digests(columns, &rows).into_iter().zip(rows).map(named).collect();
            all.par_sort_unstable();
            all
        };
        let gone: Vec<u32> = (0..).zip(&self.now).filter(|(_, now)| **now == NO_ROW).map(|(row, _)| row).collect();
        if gone.is_empty() {
            return;
        }
        let new = (0..).zip(&self.ages).filter(|(_, age)| **age == Age::New).map(|(row, _)| row).collect();
        let mut new = sorted(later, &later.compared, new).into_iter().peekable();
        let columns = if has_todays_columns { &later.compared } else { &earlier.compared };
        for (name, row, values) in sorted(earlier, columns, gone) {
            while new.next_if(|(other, ..)| *other < name).is_some() {}
            if let Some((_, row_now, values_now)) = new.next_if(|(other, ..)| *other == name) {
                self.now[row as usize] = row_now;
                self.ages[row_now as usize] = if values == values_now { Age::Known } else { Age::Edited };
            }
        }
    }

    /// The later row, if it has the same values.
    pub fn unchanged(&self, row: u32) -> Option<u32> {
        let now = self.now[row as usize];
        (self.ages.get(now as usize) == Some(&Age::Known)).then_some(now)
    }
}
