//! Brings each component to the shard in which it is resolved.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::components::Assignment;
use super::{Addressed, Link, Places, RowNumber};
use crate::link::RIGHT;
use crate::link::model::probability;
use crate::link::resolve::{Matches, Settings};

pub struct Routes {
    pub rows: Addressed<RowNumber>,
    pub links: Addressed<Link>,
}

/// Where a shard's `rows` go, and their links with them. A row that is not assigned stays.
pub fn routes(shard: u32, rows: &[RowNumber], links: &[Link], assignments: &[Assignment], is_a_link: bool) -> Routes {
    let mut destinations: HashMap<RowNumber, Vec<u32>> = HashMap::default();
    for Assignment { row, shard: to } in assignments {
        // Contraction that was cut short may have assigned a row twice.
        let known = destinations.entry(*row).or_default();
        *known = known.iter().chain(to).min().copied().into_iter().collect();
    }
    // A right row has no result of its own, so one that is too popular to be moved is copied to its left rows.
    let crowded: HashSet<RowNumber> = assignments.iter().filter(|it| it.shard.is_none()).map(|it| it.row).collect();
    for (left, right) in links.iter().map(|link| link.rows).filter(|_| is_a_link) {
        if right.source() == RIGHT && crowded.contains(&right) {
            let known = destinations.entry(right).or_default();
            known.extend((!known.contains(&left.shard())).then_some(left.shard()));
        }
    }
    let home = [shard];
    let destinations_of =
        |row: &RowNumber| destinations.get(row).map(Vec::as_slice).filter(|all| !all.is_empty()).unwrap_or(&home);

    let mut routes = Routes { rows: BTreeMap::new(), links: BTreeMap::new() };
    for row in rows {
        destinations_of(row).iter().for_each(|&to| routes.rows.entry(to).or_default().push(*row));
    }
    for link in links {
        let own_ends = [link.rows.0, link.rows.1].into_iter().filter(|row| row.shard() == shard);
        // That a copy has other rivals is told by one link. All of them would grow with the square of their number.
        let ends = own_ends.filter(|row| destinations_of(row).len() == 1);
        ends.for_each(|row| routes.links.entry(destinations_of(&row)[0]).or_default().push(*link));
    }
    for &row in rows.iter().filter(|row| destinations_of(row).len() > 1) {
        destinations_of(&row).iter().for_each(|&to| routes.links.entry(to).or_default().push(Link::given((row, row))));
    }
    routes
}

/// The rows whose result cannot be trusted, because a row that may match them is resolved elsewhere.
pub fn cut_off(places: &Places, links: &[Link], settings: &Settings, is_a_link: bool) -> Vec<RowNumber> {
    let matters = |link: &&Link| probability(f64::from(link.weight).exp2()) >= settings.doubtful;
    let rows = links.iter().filter(matters).map(|link| link.rows);
    let cut = rows.clone().filter(|&(a, b)| a == b || places.has(a) != places.has(b));
    let mut cut: HashSet<RowNumber> = cut.map(|(a, b)| if places.has(a) { a } else { b }).collect();
    if is_a_link {
        let is_shared = |right: &RowNumber| settings.matches == Matches::OneToOne && cut.contains(right);
        let claiming: Vec<RowNumber> = rows.filter(|(_, right)| is_shared(right)).map(|(left, _)| left).collect();
        cut.extend(claiming);
        cut.retain(|row| row.source() != RIGHT);
    }
    cut.into_iter().collect()
}
