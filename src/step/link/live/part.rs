//! Resolves some rows as tables of their own, and puts their result in the place of the one that they had.

use foldhash::{HashMap, HashSet};

use super::components::Touched;
use super::rescored::{Rescored, Whole};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::link::candidates::Pair;
use crate::link::encode::Encoded;
use crate::link::job::{Job, Scored};
use crate::link::resolve::clusters::Merge;
use crate::link::resolve::hits::Hit;
use crate::link::resolve::{Resolution, Settings, resolve};
use crate::link::rules::{PairTest, Rules, Ruling};
use crate::link::{LEFT, RIGHT, Rows, hash};
use crate::step::link::rulings::for_engine;

/// On each side, the numbers that some rows have in the whole table, in order.
#[derive(Clone)]
pub struct Part(pub [Vec<u32>; 2]);

/// Those rows, in the sources that they came from.
fn cut(table: &Rows, rows: &[u32]) -> Rows {
    let of_source = |(at, source): (usize, Rows)| {
        let own: Vec<u32> = rows.iter().copied().filter(|&row| table.source_of(row) == at).collect();
        Rows::new(source.schema().clone(), [table.take(&own).select(source.schema())])
    };
    match table.source_names().len() {
        0 => table.take(rows).into(),
        _ => {
            let sources = table.sources().into_iter().enumerate().map(of_source);
            Rows::stacked(table.source_names().map(str::to_owned).zip(sources).collect())
        }
    }
}

impl Part {
    pub fn place(&self, side: usize, row: u32) -> u32 {
        self.0[side].partition_point(|&other| other < row) as u32
    }

    pub fn in_whole(&self, (a, b): Pair) -> Pair {
        (self.0[LEFT][a as usize], self.0[RIGHT][b as usize])
    }

    fn ruling(&self, ruling: &Ruling) -> Ruling {
        let places = |side: usize, rows: &[u32]| rows.iter().map(|&row| self.place(side, row)).collect();
        Ruling { left: places(LEFT, &ruling.left), right: places(RIGHT, &ruling.right), same: ruling.same }
    }

    /// For each record of `table`, a row of each of the records that rulings will now make of it.
    fn stand_ins<'a>(
        &self,
        side: usize,
        table: &Encoded,
        ruled: impl Iterator<Item = &'a Vec<u32>>,
    ) -> HashMap<u32, Vec<u32>> {
        let mut tags = vec![0; self.0[side].len()];
        for rows in ruled {
            rows.iter().for_each(|&row| tags[row as usize] = hash::combine(tags[row as usize], rows[0].into()));
        }
        let mut seen = HashSet::default();
        let mut stand_ins: HashMap<u32, Vec<u32>> = HashMap::default();
        for ((place, &row), tag) in (0..).zip(&self.0[side]).zip(tags) {
            let record = table.record_of[row as usize];
            stand_ins.entry(record).or_default().extend(seen.insert((record, tag)).then_some(place));
        }
        stand_ins
    }

    /// The likely pairs of these rows, by their places here.
    fn pairs(&self, whole: &Scored, rulings: &[Ruling]) -> Vec<Pair> {
        let is_one_table = whole.scope.is_one_table;
        let lefts = rulings.iter().map(|ruling| &ruling.left);
        let rights = rulings.iter().map(|ruling| &ruling.right);
        let probes = self.stand_ins(LEFT, &whole.left, lefts.chain(rights.clone().filter(|_| is_one_table)));
        let targets = if is_one_table { probes.clone() } else { self.stand_ins(RIGHT, &whole.right, rights) };
        let mut pairs = Vec::new();
        for (&probe, own) in &probes {
            let from = &whole.likely[whole.likely.partition_point(|pair| pair.0 < probe)..];
            let partners = from.iter().take_while(|pair| pair.0 == probe).map(|pair| pair.1);
            for other in partners.chain(is_one_table.then_some(probe)).flat_map(|target| &targets[&target]) {
                pairs.extend(own.iter().map(|&row| (row, *other)));
            }
        }
        pairs
    }

    /// What `work` makes of the touched rows once they are scored and resolved.
    pub fn resolve<T>(
        rescored: &Rescored,
        whole: &Whole,
        touched: &Touched,
        work: impl FnOnce(&Part, &Job, &Scored, Resolution) -> Result<T>,
    ) -> Result<T> {
        let all = rescored.scored.as_ref().ok_or_else(|| Error::new("this match compared no rows"))?;
        let tables = &rescored.kept.tables;
        let part = Part(rescored.components().rows(touched));
        let left = cut(&tables.left, &part.0[LEFT]);
        let right = (!tables.is_one()).then(|| cut(&tables.right, &part.0[RIGHT]));
        let ruled = for_engine(&touched.answers).map(|rulings| rulings.iter().map(|it| part.ruling(it)).collect());
        // Conditions are tested in the whole tables, which settle how they write their dates.
        tables.with_rules(&whole.options.rules, ruled, None, |rules| {
            let in_whole = |test: Option<PairTest>, pairs: &[Pair]| {
                let pairs: Vec<Pair> = pairs.iter().map(|&pair| part.in_whole(pair)).collect();
                test.map_or(Ok(Vec::new()), |test| test(&pairs))
            };
            let Rules { veto: whole_veto, sure_if: whole_sure_if, .. } = rules;
            let veto = |pairs: &[Pair]| in_whole(whole_veto, pairs);
            let sure_if = |pairs: &[Pair]| in_whole(whole_sure_if, pairs);
            let job = Job {
                left: &left,
                right: right.as_ref(),
                earlier: &whole.earlier,
                settings: Settings { sharing: rescored.sharing(), ..whole.settings() },
                rules: Rules {
                    veto: whole_veto.map(|_| &veto as PairTest),
                    sure_if: whole_sure_if.map(|_| &sure_if as PairTest),
                    ..rules
                },
                journal: &Journal::quiet(),
            };
            let scored = job.score_part(all, &part.pairs(all, &job.rules.rulings))?;
            let resolution = resolve(&job, &scored)?;
            work(&part, &job, &scored, resolution)
        })
    }
}

pub struct Patch {
    part: Part,
    /// By the rows' places in the part.
    resolution: Resolution,
}

impl Patch {
    pub fn new(rescored: &Rescored, whole: &Whole, touched: &Touched) -> Result<Patch> {
        Part::resolve(rescored, whole, touched, |part, _, _, resolution| Ok(Patch { part: part.clone(), resolution }))
    }
}

pub fn patched<'a>(whole: &Resolution, patches: impl Iterator<Item = &'a Patch> + Clone) -> Resolution {
    let mut rows: Vec<(u32, u32, &Patch)> = patches
        .clone()
        .flat_map(|patch| (0..).zip(&patch.part.0[LEFT]).map(move |(at, &row)| (row, at, patch)))
        .collect();
    rows.sort_unstable_by_key(|(row, ..)| *row);
    let Some(mut groups) = whole.groups.clone() else {
        let mut hits = Vec::with_capacity(whole.hits.len() + rows.len());
        let mut rest = &whole.hits[..];
        for (row, place, Patch { part, resolution }) in rows {
            hits.extend_from_slice(&rest[..rest.partition_point(|hit| hit.left < row)]);
            rest = &rest[rest.partition_point(|hit| hit.left <= row)..];
            let in_whole = |hit: &Hit| Hit { left: row, right: part.0[RIGHT][hit.right as usize], ..*hit };
            hits.extend(resolution.hits_of(place).iter().map(in_whole));
        }
        hits.extend_from_slice(rest);
        return Resolution { hits, groups: None };
    };
    let mut is_patched = vec![false; groups.first_of.len()];
    for (row, place, Patch { part, resolution }) in rows {
        let Some(own) = &resolution.groups else { continue };
        is_patched[row as usize] = true;
        groups.first_of[row as usize] = part.0[LEFT][own.first_of[place as usize] as usize];
        groups.probability[row as usize] = own.probability[place as usize];
        groups.contested[row as usize] = own.contested[place as usize];
    }
    groups.merges.retain(|merge| !is_patched[merge.pair.0 as usize]);
    for Patch { part, resolution } in patches {
        let merges = resolution.groups.iter().flat_map(|own| &own.merges);
        groups.merges.extend(merges.map(|merge| Merge { pair: part.in_whole(merge.pair), ..*merge }));
    }
    groups.merges.sort_by_key(|merge| merge.pair);
    Resolution { hits: Vec::new(), groups: Some(groups) }
}
