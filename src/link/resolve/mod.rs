//! From scored pairs, rules and decisions to hits or clusters. Nothing else decides what matches, or what is sure.

pub mod assignment;
pub mod clusters;
pub mod constraints;
pub mod contest;
pub mod groups;
pub mod hits;
mod linkage;
pub mod overrule;
pub mod second_look;
pub mod sources;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::groups::Groups;
use self::hits::Hit;
use super::candidates::Pair;
use super::job::{Job, Scored};
use crate::error::Result;

/// Which rows match.
#[derive(Clone, Default)]
pub struct Resolution {
    /// Of two tables: the accepted and the doubtful hits, by left row and then the accepted and the best first.
    pub hits: Vec<Hit>,
    /// Of one table.
    pub groups: Option<Groups>,
}

pub fn resolve(job: &Job, scored: &Scored) -> Result<Resolution> {
    Ok(match scored.scope.is_one_table {
        true => Resolution { groups: Some(groups::group(job, scored)?), ..Resolution::default() },
        false => Resolution { hits: hits::hits(scored, &job.settings)?, groups: None },
    })
}

impl Resolution {
    pub fn hits_of(&self, row: u32) -> &[Hit] {
        let rest = &self.hits[self.hits.partition_point(|hit| hit.left < row)..];
        &rest[..rest.partition_point(|hit| hit.left == row)]
    }

    /// None of these left rows is sure any more.
    pub fn put_in_doubt(&mut self, rows: &[u32]) {
        let rows: foldhash::HashSet<u32> = rows.iter().copied().collect();
        for hit in self.hits.iter_mut().filter(|hit| rows.contains(&hit.left) && hit.ground != Ground::Decision) {
            hit.reservation.get_or_insert(Reservation::Rival);
        }
        if let Some(groups) = &mut self.groups {
            rows.iter().for_each(|&row| groups.contested[row as usize] = true);
        }
    }

    /// Whether two rows came out as one thing.
    pub fn accepts(&self, (a, b): Pair) -> bool {
        match &self.groups {
            Some(groups) => groups.first_of[a as usize] == groups.first_of[b as usize],
            None => self.hits_of(a).iter().any(|hit| hit.right == b && hit.accepted),
        }
    }
}

/// How many hits a row may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Matches {
    /// One for a left row; a right row may serve several.
    #[default]
    Best,
    /// One for a row of either table.
    OneToOne,
    Many,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The probability from which a match is accepted.
    pub threshold: f64,
    pub sure: f64,
    /// The probability from which a rejected candidate leaves a doubt.
    pub doubtful: f64,
    pub matches: Matches,
    /// Under `best`, how much a right row that is taken stays available. By default it is learned from the pairs.
    pub sharing: Option<f64>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { threshold: 0.5, sure: 0.99, doubtful: 0.05, matches: Matches::Best, sharing: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = MatchStatus)]
pub enum Status {
    Sure,
    Doubtful,
    None,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["sure", "doubtful", "none"][self as usize]
    }
}

impl Settings {
    /// Of one pair, taken alone.
    pub fn status(&self, probability: f32, may_be_sure: bool) -> Status {
        match probability {
            _ if may_be_sure && probability >= self.sure.max(self.threshold) as f32 => Status::Sure,
            _ if probability >= self.doubtful.min(self.threshold) as f32 => Status::Doubtful,
            _ => Status::None,
        }
    }
}

/// What a pair rests on. Each overrides those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Evidence,
    /// Its records were in one cluster of an earlier run.
    Stored,
    ExactRule,
    Decision,
}

/// Why a pair is not sure, whatever its probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reservation {
    UsersRule,
    Rival,
    Generation,
    NameAndBirthday,
    FieldInDoubt,
    Conflict,
    LittleInCommon,
}

impl Reservation {
    pub fn words(self) -> &'static str {
        match self {
            Reservation::UsersRule => "not sure by `sure_if`",
            Reservation::Rival => "not sure, as another row is about as alike",
            Reservation::Generation => "not sure, as they may be parent and child",
            Reservation::NameAndBirthday => "not sure on a given name and a birthday alone",
            Reservation::FieldInDoubt => "not sure without a field that is in doubt",
            Reservation::Conflict => "not sure, as they differ on what tells things apart",
            Reservation::LittleInCommon => "not sure, as too little of the rows is alike",
        }
    }

    /// The most probability that the pair may keep. The model has shown that it is not to be trusted further.
    pub fn ceiling(reservation: Option<Reservation>) -> f64 {
        match reservation {
            None | Some(Reservation::UsersRule) => 1.0,
            Some(Reservation::Generation | Reservation::NameAndBirthday) => 0.95,
            Some(Reservation::FieldInDoubt | Reservation::Conflict | Reservation::LittleInCommon) => 0.9,
            Some(Reservation::Rival) => 0.7,
        }
    }
}

/// A scored pair of records.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub pair: Pair,
    /// The match weight: the logarithm in base 2 of the odds that the evidence gives.
    pub weight: f32,
    /// How alike the two whole rows are, in hundredths.
    pub likeness: u8,
    pub ground: Ground,
    pub reservation: Option<Reservation>,
}

impl Edge {
    /// Weights stay within this many bits of zero, so that sums of odds stay finite.
    pub const HEAVIEST: f32 = 250.0;

    /// A pair that needs no evidence.
    pub fn given(pair: Pair, ground: Ground) -> Edge {
        Edge { pair, weight: 0.0, likeness: 100, ground, reservation: None }
    }

    pub fn odds(&self) -> f64 {
        f64::from(self.weight).exp2()
    }

    pub fn is_certain(&self) -> bool {
        self.ground > Ground::Evidence
    }

    /// The firmest first.
    pub fn firmness(&self, other: &Edge) -> std::cmp::Ordering {
        other.ground.cmp(&self.ground).then(other.weight.total_cmp(&self.weight))
    }
}
