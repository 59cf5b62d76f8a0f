//! Measures a result from people's answers on a stratified random sample of its pairs.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::candidates::Pair;
use super::hash;
use super::job::Scored;
use super::model::probability;
use super::resolve::groups::Groups;
use super::resolve::hits::status;
use super::resolve::{Resolution, Settings, Status};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;
/// The share of the sample that each stratum gets, if it has that many pairs.
const SHARES: [(Stratum, f64); 4] =
    [(Stratum::Sure, 0.35), (Stratum::Doubtful, 0.3), (Stratum::Rejected, 0.25), (Stratum::Unlikely, 0.1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stratum {
    Sure,
    /// Accepted, but not sure.
    Doubtful,
    /// Rejected with a doubt.
    Rejected,
    /// Compared, and rejected with none.
    Unlikely,
}

pub struct Drawn {
    pub rows: Pair,
    pub stratum: Stratum,
    /// How many pairs the stratum has.
    pub population: usize,
}

pub struct Audited {
    pub stratum: Stratum,
    pub population: f64,
    pub same: bool,
    /// In the result that is measured, which may not be the one that the pair was drawn from.
    pub is_accepted: bool,
}

/// With its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = MatchAudit)]
pub struct Measured {
    pub answers: usize,
    pub precision: Estimate,
    /// Among the pairs that were compared. A match that was never a candidate is not seen.
    pub recall: Estimate,
    pub false_pairs: Estimate,
    pub missed_pairs: Estimate,
}

/// The pairs of a stratum, listed or as clusters, since a large cluster has too many to list.
#[derive(Default)]
struct Frame {
    pairs: Vec<Pair>,
    clusters: Vec<Vec<u32>>,
    /// The number of pairs up to the end of each cluster.
    ends: Vec<usize>,
}

impl Frame {
    fn len(&self) -> usize {
        self.pairs.len() + self.ends.last().unwrap_or(&0)
    }

    fn push_cluster(&mut self, rows: Vec<u32>) {
        self.ends.push(self.ends.last().unwrap_or(&0) + rows.len() * (rows.len() - 1) / 2);
        self.clusters.push(rows);
    }

    fn get(&self, at: usize) -> Pair {
        let Some(at) = at.checked_sub(self.pairs.len()) else { return self.pairs[at] };
        let cluster = self.ends.partition_point(|&end| end <= at);
        let within = at - cluster.checked_sub(1).map_or(0, |last| self.ends[last]);
        // Pairs are numbered (1,0), (2,0), (2,1), (3,0) and so on.
        let later = (8 * within + 1).isqrt().div_ceil(2);
        (self.clusters[cluster][within - later * (later - 1) / 2], self.clusters[cluster][later])
    }

    /// Without replacement, by Floyd's algorithm.
    fn sample(&self, count: usize, seed: u64) -> Vec<Pair> {
        let mut chosen = std::collections::BTreeSet::new();
        for last in self.len() - count..self.len() {
            let drawn = (hash::mix(hash::combine(seed, last as u64)) % (last as u64 + 1)) as usize;
            chosen.insert(if chosen.contains(&drawn) { last } else { drawn });
        }
        chosen.into_iter().map(|at| self.get(at)).collect()
    }
}

fn add_clusters(frames: &mut [Frame; 4], groups: &Groups, settings: &Settings) {
    let mut rows: Vec<u32> = (0..groups.first_of.len() as u32).collect();
    rows.sort_by_key(|&row| groups.first_of[row as usize]);
    for cluster in
        rows.chunk_by(|&a, &b| groups.first_of[a as usize] == groups.first_of[b as usize]).filter(|rows| rows.len() > 1)
    {
        let is_sure = cluster.iter().all(|&row| groups.status(row as usize, settings) == Status::Sure);
        frames[if is_sure { Stratum::Sure } else { Stratum::Doubtful } as usize].push_cluster(cluster.to_vec());
    }
}

fn frames(scored: &Scored, resolution: &Resolution, settings: &Settings) -> [Frame; 4] {
    let mut frames = <[Frame; 4]>::default();
    resolution.groups.iter().for_each(|groups| add_clusters(&mut frames, groups, settings));
    for hit in resolution.hits.iter().filter(|hit| hit.accepted) {
        let stratum = if hit.status(settings) == Status::Sure { Stratum::Sure } else { Stratum::Doubtful };
        frames[stratum as usize].pairs.push((hit.left, hit.right));
    }
    for edge in &scored.edges {
        let rows = scored.rows_of(edge.pair);
        let is_outdone = status(resolution.hits_of(rows.0), settings) == Status::Sure;
        let stratum = if probability(edge.odds()) >= settings.doubtful && !is_outdone {
            Stratum::Rejected
        } else {
            Stratum::Unlikely
        };
        frames[stratum as usize].pairs.extend((!resolution.accepts(rows)).then_some(rows));
    }
    frames
}

/// In a random order, so that the first answers are a sample too.
pub fn draw(scored: &Scored, resolution: &Resolution, settings: &Settings, size: usize, seed: u64) -> Vec<Drawn> {
    let frames = frames(scored, resolution, settings);
    let mut counts = [0; 4];
    // Each next pair goes to the stratum that is furthest below its share.
    for _ in 0..size.min(frames.iter().map(Frame::len).sum()) {
        let open = (0..SHARES.len()).filter(|&at| counts[at] < frames[at].len());
        let neediest =
            open.min_by(|&a, &b| (counts[a] as f64 / SHARES[a].1).total_cmp(&(counts[b] as f64 / SHARES[b].1)));
        neediest.into_iter().for_each(|at| counts[at] += 1);
    }
    let mut drawn = Vec::new();
    for ((frame, count), (stratum, _)) in frames.iter().zip(counts).zip(SHARES) {
        let sample = frame.sample(count, hash::combine(hash::mix(seed), stratum as u64));
        drawn.extend(sample.into_iter().map(|rows| Drawn { rows, stratum, population: frame.len() }));
    }
    drawn.sort_by_key(|it| hash::combine(hash::combine(seed, it.rows.0.into()), it.rows.1.into()));
    drawn
}

/// How many pairs of all the strata pass a test. Each stratum's interval is Agresti and Coull's, corrected for its
/// size, and they are added by the method of variance estimates recovery.
fn total(audited: &[Audited], test: impl Fn(&Audited) -> bool, can_pass: impl Fn(&Audited) -> bool) -> Estimate {
    let mut value = 0.0;
    let mut squares = [0.0_f64; 2];
    for (stratum, _) in SHARES {
        let answers: Vec<&Audited> = audited.iter().filter(|it| it.stratum == stratum).collect();
        let Some(population) = answers.iter().find(|it| can_pass(it)).map(|it| it.population) else { continue };
        let size = answers.len() as f64;
        let passed = answers.iter().filter(|it| test(it)).count() as f64;
        let centre = (passed + Z * Z / 2.0) / (size + Z * Z);
        let half_width = Z * (centre * (1.0 - centre) / (size + Z * Z)).sqrt();
        let unseen = (1.0 - size / population).max(0.0).sqrt();
        let share = passed / size;
        value += population * share;
        squares[0] += (population * unseen * (share - (centre - half_width).clamp(0.0, share))).powi(2);
        squares[1] += (population * unseen * ((centre + half_width).clamp(share, 1.0) - share)).powi(2);
    }
    Estimate { value, low: (value - squares[0].sqrt()).max(0.0), high: value + squares[1].sqrt() }
}

pub fn measure(audited: &[Audited]) -> Measured {
    let accepted = total(audited, |it| it.is_accepted, |it| it.is_accepted).value;
    let wrong = total(audited, |it| it.is_accepted && !it.same, |it| it.is_accepted);
    let missed = total(audited, |it| !it.is_accepted && it.same, |it| !it.is_accepted);
    let share = |part: f64, whole: f64| if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 1.0 };
    let precision = |wrong: f64| share(accepted - wrong, accepted);
    let recall = |wrong: f64, missed: f64| share(accepted - wrong, accepted - wrong + missed);
    Measured {
        answers: audited.len(),
        precision: Estimate { value: precision(wrong.value), low: precision(wrong.high), high: precision(wrong.low) },
        recall: Estimate {
            value: recall(wrong.value, missed.value),
            low: recall(wrong.high, missed.high),
            high: recall(wrong.low, missed.low),
        },
        false_pairs: wrong,
        missed_pairs: missed,
    }
}
