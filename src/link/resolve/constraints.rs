//! The must-link and cannot-link constraints that people's decisions imply, also through a third record.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::link::candidates::{Pair, Scope};

#[derive(Default)]
pub struct Constraints {
    /// Each decided record's group: those said to be the same, directly or not.
    group_of: HashMap<u32, u32>,
    /// Each group's members, and the records that they were told from.
    groups: BTreeMap<u32, (Vec<u32>, HashSet<u32>)>,
    /// The decisions that hold.
    pub decided: HashMap<Pair, bool>,
    /// The same, the newest first.
    pub newest_first: Vec<(Pair, bool)>,
    /// The decisions that later ones contradict, and that are set aside.
    pub contradicted: Vec<Pair>,
}

impl Constraints {
    /// `decisions` come oldest first.
    pub fn new(decisions: &[(Pair, bool)]) -> Constraints {
        let mut constraints = Constraints::default();
        for &((a, b), same) in decisions.iter().rev() {
            for record in [a, b] {
                if let Entry::Vacant(group) = constraints.group_of.entry(record) {
                    group.insert(record);
                    constraints.groups.insert(record, (vec![record], HashSet::new()));
                }
            }
            let known = if a == b { constraints.decided.get(&(a, b)).copied() } else { constraints.verdict((a, b)) };
            if known == Some(!same) {
                constraints.contradicted.push((a, b));
                continue;
            }
            if constraints.decided.insert((a, b), same).is_none() {
                constraints.newest_first.push(((a, b), same));
            }
            match known {
                None if a != b && same => constraints.join(constraints.group_of[&a], constraints.group_of[&b]),
                None if a != b => {
                    for (one, other) in [(a, b), (b, a)] {
                        constraints.groups.entry(constraints.group_of[&one]).or_default().1.insert(other);
                    }
                }
                _ => {}
            }
        }
        constraints
    }

    fn join(&mut self, a: u32, b: u32) {
        let (kept, gone) = if self.groups[&a].0.len() >= self.groups[&b].0.len() { (a, b) } else { (b, a) };
        let (members, others) = self.groups.remove(&gone).unwrap_or_default();
        self.group_of.extend(members.iter().map(|&member| (member, kept)));
        let group = self.groups.entry(kept).or_default();
        group.0.extend(members);
        group.1.extend(others);
    }

    /// Whether two records are the same, if the decisions settle it.
    pub fn verdict(&self, (a, b): Pair) -> Option<bool> {
        let (a, b) = (self.group_of.get(&a)?, self.group_of.get(&b)?);
        (a == b)
            .then_some(true)
            .or_else(|| self.groups[a].1.iter().any(|other| self.group_of[other] == *b).then_some(false))
    }

    /// Pairs that must match: enough to hold each group together.
    pub fn joined(&self, scope: &Scope) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (members, _) in self.groups.values() {
            if scope.is_one_table {
                pairs.extend(members.windows(2).map(|two| scope.orient((two[0], two[1]))));
            } else {
                let (targets, probes): (Vec<u32>, Vec<u32>) = members.iter().partition(|it| scope.targets.contains(it));
                pairs.extend(probes.iter().flat_map(|&probe| targets.iter().map(move |&target| (probe, target))));
            }
        }
        pairs
    }

    pub fn parted(&self) -> impl Iterator<Item = Pair> {
        self.decided.iter().filter(|((a, b), same)| !**same && a != b).map(|(pair, _)| *pair)
    }
}
