//! The sets of rows that scored pairs connect. An answer can change the result of no row outside those that it touches.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::link::job::Scored;
use crate::link::resolve::clusters::root;
use crate::link::rules::Ruling;
use crate::step::link::rulings::Answer;
use crate::step::link::tables::Tables;

/// The rows of both tables are numbered together, those of the left first.
pub struct Components {
    /// Zero within one table.
    first_right: u32,
    root_of: Vec<u32>,
    /// All the rows, by root and then by number.
    rows: Vec<u32>,
}

/// Some components that answers join, and those answers.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Touched {
    roots: Vec<u32>,
    pub answers: Vec<Answer>,
}

fn join(parents: &mut [u32], a: u32, b: u32) {
    let [a, b] = [a, b].map(|end| root(parents, end));
    parents[a.max(b) as usize] = a.min(b);
}

impl Components {
    pub fn new(tables: &Tables, scored: Option<&Scored>) -> Components {
        let first_right = if tables.is_one() { 0 } else { tables.left.len() as u32 };
        let mut rows: Vec<u32> = (0..first_right + tables.right.len() as u32).collect();
        let mut parents = rows.clone();
        if let Some(scored) = scored {
            for (table, first) in [(&scored.left, 0), (&scored.right, first_right)] {
                for (row, &record) in (0..).zip(&table.record_of) {
                    join(&mut parents, first + row, first + table.first_row(record));
                }
            }
            for (a, b) in scored.likely.iter().map(|&pair| scored.rows_of(pair)) {
                join(&mut parents, a, first_right + b);
            }
        }
        let root_of: Vec<u32> = rows.iter().map(|&row| root(&mut parents, row)).collect();
        rows.par_sort_unstable_by_key(|&row| (root_of[row as usize], row));
        Components { first_right, root_of, rows }
    }

    fn roots<'a>(&'a self, ruling: &'a Ruling) -> impl Iterator<Item = u32> + 'a {
        let rights = ruling.right.iter().map(|row| self.first_right + row);
        ruling.left.iter().copied().chain(rights).map(|row| self.root_of[row as usize])
    }

    /// The sets of components that `before` and `now` join, each with its answers of both.
    fn group<'a>(&self, answers: [&'a [Answer]; 2]) -> Vec<(Vec<u32>, [Vec<&'a Answer>; 2])> {
        let rulings = || answers.iter().flat_map(|answers| answers.iter().map(|answer| &answer.ruling));
        let mut places: HashMap<u32, u32> = HashMap::default();
        let mut parents = Vec::new();
        for ruling in rulings() {
            let mut first = None;
            for component in self.roots(ruling) {
                let place = *places.entry(component).or_insert_with(|| {
                    parents.push(parents.len() as u32);
                    parents.len() as u32 - 1
                });
                join(&mut parents, *first.get_or_insert(place), place);
            }
        }
        let mut groups = vec![<(Vec<u32>, [Vec<&Answer>; 2])>::default(); parents.len()];
        places.iter().for_each(|(&component, &place)| groups[root(&mut parents, place) as usize].0.push(component));
        for (when, answers) in answers.iter().enumerate() {
            for answer in *answers {
                let place = places[&self.root_of[answer.ruling.left[0] as usize]];
                groups[root(&mut parents, place) as usize].1[when].push(answer);
            }
        }
        groups
    }

    /// Those whose answers are not what they were.
    pub fn touched(&self, before: &[Answer], now: &[Answer]) -> Vec<Touched> {
        let changed = self.group([before, now]).into_iter().filter(|(_, [before, now])| before != now);
        changed.map(|(roots, [_, now])| Touched::new(roots, now)).collect()
    }

    /// All that bears on the rows of `about`.
    pub fn around(&self, about: &Answer, answers: &[Answer]) -> Touched {
        let group =
            self.group([std::slice::from_ref(about), answers]).into_iter().find(|(_, [own, _])| !own.is_empty());
        group.map(|(roots, [_, answers])| Touched::new(roots, answers)).unwrap_or_default()
    }

    /// Those of the left table and of the right, in order. Within one table they are the same.
    pub fn rows(&self, touched: &Touched) -> [Vec<u32>; 2] {
        let of_root = |&root: &u32| {
            let from = &self.rows[self.rows.partition_point(|&row| self.root_of[row as usize] < root)..];
            from.iter().copied().take_while(move |&row| self.root_of[row as usize] == root)
        };
        let mut rows: Vec<u32> = touched.roots.iter().flat_map(of_root).collect();
        rows.sort_unstable();
        if self.first_right == 0 {
            return [rows.clone(), rows];
        }
        let rights = rows.split_off(rows.partition_point(|&row| row < self.first_right));
        [rows, rights.into_iter().map(|row| row - self.first_right).collect()]
    }
}

impl Touched {
    fn new(mut roots: Vec<u32>, answers: Vec<&Answer>) -> Touched {
        roots.sort_unstable();
        Touched { roots, answers: answers.into_iter().cloned().collect() }
    }
}
