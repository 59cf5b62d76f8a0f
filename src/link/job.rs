//! One run of the method, from rows to scored pairs: encode, learn, find candidates, score.

use rayon::prelude::*;

use super::candidates::{self, Pair, Scope};
use super::decide::bonds::Bonds;
use super::decide::{Edge, Matches, Settings};
use super::encode::clean::{Cleaner, Spelling};
use super::encode::{self, Encoded, Records, Source, columns_of};
use super::learn::{self, Lesson};
use super::score::Scorer;
use super::{Comparison, Field, Model, Role, Rows, Side, hash};
use crate::connector::decided::Ruling;
use crate::error::Result;
use crate::journal::Journal;

/// Pairs with lower odds are forgotten.
const FAINTEST: f64 = 2e-4;

pub enum Basis {
    Learn(Vec<Field>),
    Reuse(Model),
}

/// Columns of the left table, and as many of the right.
pub type ColumnPairs = [Vec<String>; 2];

/// Says which pairs of rows cannot match.
pub type Veto<'a> = &'a (dyn Fn(&[Pair]) -> Result<Vec<bool>> + Sync);

/// What the user knows better than the model.
#[derive(Default)]
pub struct Rules<'a> {
    pub rulings: Vec<Ruling>,
    /// Rows that agree on all the columns of one of these match.
    pub exact: Vec<ColumnPairs>,
    /// Rows that agree on all the columns of one of these are compared.
    pub block: Vec<ColumnPairs>,
    /// Pairs of rows that are compared too.
    pub compared: &'a [Pair],
    pub veto: Option<Veto<'a>>,
    pub veto_columns: ColumnPairs,
}

pub struct Job<'a> {
    pub left: &'a Rows,
    /// None to match the left table with itself.
    pub right: Option<&'a Rows>,
    /// The cluster of each of the first rows, which an earlier run settled and which are not compared again.
    pub settled: &'a [u32],
    pub settings: Settings,
    pub rules: Rules<'a>,
    pub journal: &'a Journal,
}

pub struct Scored {
    pub records: Records,
    pub left: Encoded,
    /// Empty within one table.
    pub right: Encoded,
    pub model: Model,
    pub scorer: Scorer,
    pub bonds: Bonds,
    /// In the order of their pairs.
    pub edges: Vec<Edge>,
}

impl Scored {
    fn targets(&self) -> &Encoded {
        if self.right.record_of.is_empty() { &self.left } else { &self.right }
    }

    pub fn rows_of(&self, (a, b): Pair) -> Pair {
        (self.left.first_row(a), self.targets().first_row(b))
    }

    pub fn records_of(&self, (a, b): Pair) -> Pair {
        (self.left.record_of[a as usize], self.targets().record_of[b as usize])
    }
}

/// For each row, a hash of those columns but for case, accents and punctuation; zero if one is blank.
fn hash_columns(rows: &Rows, names: &[String]) -> Result<Vec<u64>> {
    let of_batch = |batch| {
        let (columns, mut cleaner) =
            (columns_of(batch, names)?, Cleaner::new(Role::Text, Comparison::Text, Spelling::default()));
        let of_row = |row| {
            let hash = columns.iter().try_fold(1, |hash, column| {
                Some(cleaner.clean(&column.text(row)))
                    .filter(|text| !text.is_empty())
                    .map(|text| hash::combine(hash, hash::of_text(text)))
            });
            hash.unwrap_or(0)
        };
        Ok((0..batch.len()).map(of_row).collect())
    };
    Ok(rows.batches().par_iter().map(of_batch).collect::<Result<Vec<Vec<u64>>>>()?.concat())
}

/// One table's side of the rules.
struct Marks {
    /// For each exact rule and then each blocking key, a hash for each row.
    keys: Vec<Vec<u64>>,
    /// Rows that the rules may treat differently have different tags.
    tags: Vec<u64>,
}

impl Job<'_> {
    fn marks(&self, rows: &Rows, sides: &[Side]) -> Result<Marks> {
        let Rules { exact, block, veto_columns, rulings, .. } = &self.rules;
        let keys = exact
            .iter()
            .chain(block)
            .map(|rule| hash_columns(rows, &rule[sides[0] as usize]))
            .collect::<Result<Vec<_>>>()?;
        let mut tags = Vec::new();
        let mut tag = |row: usize, value: u64| {
            tags.resize(rows.len(), 0);
            tags[row] = hash::combine(tags[row], value);
        };
        keys.iter().flat_map(|key| key.iter().enumerate()).for_each(|(row, &hash)| tag(row, hash));
        self.settled.iter().enumerate().for_each(|(row, &cluster)| tag(row, cluster.into()));
        for &side in sides {
            for (first, batch) in rows.numbered() {
                for column in columns_of(batch, &veto_columns[side as usize])? {
                    column.cells().enumerate().for_each(|(row, cell)| tag(first + row, hash::of_text(&cell.to_text())));
                }
            }
            for seen in rulings.iter().map(|ruling| if side == Side::Left { &ruling.left } else { &ruling.right }) {
                seen.iter().for_each(|&row| tag(row as usize, seen[0].into()));
            }
        }
        Ok(Marks { keys, tags })
    }

    pub fn score(&self, basis: Basis) -> Result<Scored> {
        let (fields, spellings): (Vec<Field>, Vec<[Spelling; 2]>) = match &basis {
            Basis::Reuse(model) => model.fields.iter().map(|field| (field.field.clone(), field.spelling)).unzip(),
            Basis::Learn(fields) => {
                let left = encode::spellings(fields, self.left, Side::Left)?;
                let right =
                    self.right.map_or(Ok(left.clone()), |right| encode::spellings(fields, right, Side::Right))?;
                (fields.clone(), left.into_iter().zip(right).map(Into::into).collect())
            }
        };
        let mut records = Records::new(&fields);
        let mut append = |rows: &Rows, sides: &[Side]| {
            let Marks { keys, tags } = self.marks(rows, sides)?;
            let spellings: Vec<Spelling> = spellings.iter().map(|both| both[sides[0] as usize]).collect();
            let encoded = records.append(Source { rows, side: sides[0], spellings: &spellings, tags: &tags })?;
            let of_records =
                |key: Vec<u64>| encoded.records.clone().map(|record| key[encoded.first_row(record) as usize]).collect();
            let keys: Vec<Vec<u64>> = keys.into_iter().map(of_records).collect();
            self.journal.check().map(|()| (encoded, keys))
        };
        let (right, right_keys) =
            self.right.map(|right| append(right, &[Side::Right])).transpose()?.unwrap_or_default();
        let (left, mut keys) =
            append(self.left, if self.right.is_some() { &[Side::Left] } else { &[Side::Left, Side::Right] })?;
        keys.iter_mut().zip(right_keys).for_each(|(left, right)| _ = left.splice(..0, right));
        records.count();

        let targets = if self.right.is_some() { &right } else { &left };
        let first_probe = left.record_of[..self.settled.len()].iter().max().map_or(left.records.start, |last| last + 1);
        let scope = Scope {
            probes: first_probe..left.records.end,
            targets: targets.records.clone(),
            is_one_table: self.right.is_none(),
        };
        let bonds = Bonds::new(&self.decisions(&scope, &left, targets));
        let (model, sample) = match basis {
            Basis::Reuse(model) => (model, None),
            Basis::Learn(_) => {
                let exclusive = self.right.is_some() && self.settings.matches != Matches::Many;
                let repeats = if scope.is_one_table { &left.repeats[..] } else { &[] };
                let lesson = Lesson {
                    records: &records,
                    scope: &scope,
                    spellings: &spellings,
                    repeats,
                    decided: &bonds.decided,
                    exclusive,
                };
                let (model, sample) = lesson.learn();
                (model, Some(sample))
            }
        };
        self.journal.check()?;
        let scorer = Scorer::new(&model, scope.targets.len());
        let sample = sample.or_else(|| (!candidates::is_small(&scope)).then(|| learn::sample(&records, &scope)));
        let mut pairs = candidates::find(&records, &scope, &scorer, sample, self.journal)?;
        let agreeing = |key: &Vec<u64>| {
            let short: Vec<u32> = key.iter().map(|&hash| if hash == 0 { 0 } else { hash as u32 | 1 }).collect();
            let mut pairs = candidates::blocks(&scope, &short);
            pairs.retain(|&(a, b)| key[a as usize] == key[b as usize]);
            pairs
        };
        let (exact, block) = keys.split_at(self.rules.exact.len());
        pairs.extend(block.iter().flat_map(agreeing));
        let compared =
            self.rules.compared.iter().map(|&(a, b)| (left.record_of[a as usize], targets.record_of[b as usize]));
        pairs.extend(compared.filter(|(a, b)| a != b).map(|pair| scope.orient(pair)));
        let score = |pairs: &[Pair]| {
            let odds = pairs.iter().map(|&(a, b)| ((a, b), scorer.odds(records.get(a), records.get(b))));
            self.journal
                .check()
                .map(|()| odds.filter(|(_, odds)| *odds > FAINTEST).map(|(pair, odds)| Edge::new(pair, odds)).collect())
        };
        let mut edges = pairs.par_chunks(4096).map(score).collect::<Result<Vec<Vec<Edge>>>>()?.concat();
        edges.extend(
            exact
                .iter()
                .flat_map(agreeing)
                .map(|(a, b)| Edge::exact((a, b), scorer.odds(records.get(a), records.get(b)))),
        );
        let mut scored = Scored { records, left, right, model, scorer, bonds, edges: Vec::new() };
        if self.rules.veto.is_some() {
            let mut vetoed = self.vetoes(&scored, &edges.iter().map(|edge| edge.pair).collect::<Vec<_>>())?.into_iter();
            edges.retain(|_| vetoed.next() != Some(true));
        }
        edges.retain(|edge| scored.bonds.verdict(edge.pair) != Some(false));
        edges.extend(scored.bonds.joined(&scope).into_iter().map(|pair| Edge { pair, bits: Edge::DECIDED }));
        edges.extend(self.stored_edges(&scored, &edges));
        edges.par_sort_by(|a, b| a.pair.cmp(&b.pair).then(b.bits.total_cmp(&a.bits)));
        edges.dedup_by_key(|edge| edge.pair);
        scored.edges = edges;
        Ok(scored)
    }

    fn decisions(&self, scope: &Scope, left: &Encoded, right: &Encoded) -> Vec<(Pair, bool)> {
        let records = |rows: &[u32], table: &Encoded| {
            rows.iter().map(|&row| table.record_of[row as usize]).collect::<std::collections::BTreeSet<u32>>()
        };
        let mut decisions = Vec::new();
        for ruling in &self.rules.rulings {
            let rights = records(&ruling.right, right);
            for a in records(&ruling.left, left) {
                decisions.extend(rights.iter().map(|&b| (scope.orient((a, b)), ruling.same)));
            }
        }
        decisions
    }

    /// For each pair of records, whether a veto forbids it. Within one table, either way round counts.
    pub fn vetoes(&self, scored: &Scored, pairs: &[Pair]) -> Result<Vec<bool>> {
        let Some(veto) = self.rules.veto else { return Ok(vec![false; pairs.len()]) };
        let test = |pairs: &[Pair]| {
            let rows: Vec<Pair> = pairs.iter().map(|&pair| scored.rows_of(pair)).collect();
            let mut vetoed = veto(&rows)?;
            if self.right.is_none() {
                let reversed = veto(&rows.iter().map(|&(a, b)| (b, a)).collect::<Vec<_>>())?;
                vetoed.iter_mut().zip(reversed).for_each(|(vetoed, reversed)| *vetoed |= reversed);
            }
            Ok(vetoed)
        };
        let tested: Vec<Result<Vec<bool>>> = pairs.par_chunks(4096).map(test).collect();
        Ok(tested.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Holds together each settled cluster that an edge or a decision touches.
    fn stored_edges(&self, scored: &Scored, edges: &[Edge]) -> Vec<Edge> {
        let cluster_of = |record: u32| self.settled.get(scored.left.first_row(record) as usize);
        let pairs =
            edges.iter().map(|edge| edge.pair).chain(scored.bonds.parted()).filter(|_| !self.settled.is_empty());
        let mut last: foldhash::HashMap<u32, Option<u32>> =
            pairs.flat_map(|(a, b)| [a, b]).filter_map(cluster_of).map(|&cluster| (cluster, None)).collect();
        let link = |(cluster, &record): (&u32, &u32)| {
            let before = last.get_mut(cluster)?.replace(record).filter(|&before| before != record)?;
            Some(Edge { pair: (record.max(before), record.min(before)), bits: Edge::STORED })
        };
        self.settled.iter().zip(&scored.left.record_of).filter_map(link).collect()
    }
}
