//! What is stored beside each row's own columns, under names that no table has.

use crate::step::link::dedupe::Clustering;
use crate::step::link::near_misses::NearMiss;
use crate::table::{Cell, Column, ColumnBuilder, Name};

pub const CLUSTER: &str = "\u{1}cluster";
/// These are blank for a row that is alone and in no doubt.
pub const PROBABILITY: &str = "\u{1}probability";
pub const SIZE: &str = "\u{1}size";
/// The row's near miss as JSON, or else `yes`.
pub const CONTESTED: &str = "\u{1}contested";
pub const ALL: [&str; 4] = [CLUSTER, PROBABILITY, SIZE, CONTESTED];

pub(super) fn near_miss(contested: Cell) -> Option<NearMiss> {
    if contested.is_blank() { None } else { serde_json::from_str(&contested.to_text()).ok() }
}

/// The marks of some rows of a clustering.
pub(super) fn of(
    clustering: &Clustering,
    rows: std::ops::Range<usize>,
) -> impl Iterator<Item = (Name, Column)> + use<> {
    let Clustering { groups, names, sizes, near_misses, .. } = clustering;
    let [mut probabilities, mut counts, mut doubts] = [(); 3].map(|()| ColumnBuilder::with_capacity(rows.len()));
    for row in rows.clone() {
        let (probability, size) = (groups.probability[row], sizes[groups.first_of[row] as usize]);
        probabilities.push_with(|out| out.extend((size > 1).then_some(ryu::Buffer::new().format(probability))));
        counts.push_with(|out| out.extend((size > 1).then_some(itoa::Buffer::new().format(size))));
        let near_miss = || near_misses.get(&(row as u32)).and_then(|it| serde_json::to_string(it).ok());
        doubts.push_with(|out| out.extend(groups.contested[row].then(|| near_miss().unwrap_or("yes".to_owned()))));
    }
    let columns = [names(&groups.first_of[rows]), probabilities.finish(), counts.finish(), doubts.finish()];
    ALL.map(Name::from).into_iter().zip(columns)
}
