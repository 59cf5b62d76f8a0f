//! From odds to answers.

pub mod assignment;
pub mod bonds;
pub mod clusters;
pub mod hits;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::candidates::Pair;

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

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The probability from which a match is accepted.
    pub threshold: f64,
    pub sure: f64,
    /// The probability from which a rejected candidate leaves a doubt.
    pub doubtful: f64,
    pub matches: Matches,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { threshold: 0.5, sure: 0.99, doubtful: 0.05, matches: Matches::Best }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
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
    pub fn status(&self, probability: f32) -> Status {
        match probability {
            _ if probability >= self.sure.max(self.threshold) as f32 => Status::Sure,
            _ if probability >= self.doubtful.min(self.threshold) as f32 => Status::Doubtful,
            _ => Status::None,
        }
    }
}

/// Two records, and the logarithm of the odds that they match.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub pair: Pair,
    pub bits: f32,
}

impl Edge {
    /// Above any evidence: a stored cluster, then an exact rule, then a person's decision.
    pub const STORED: f32 = 300.0;
    pub const EXACT: f32 = 350.0;
    pub const DECIDED: f32 = 400.0;

    pub fn new(pair: Pair, odds: f64) -> Edge {
        Edge { pair, bits: (odds.log2() as f32).min(Edge::STORED - 50.0) }
    }

    /// Among the pairs that an exact rule gives, the evidence still says which is best.
    pub fn exact(pair: Pair, odds: f64) -> Edge {
        Edge { pair, bits: Edge::EXACT + 20.0 + (odds.log2() as f32 / 8.0).clamp(-20.0, 20.0) }
    }

    pub fn odds(&self) -> f64 {
        f64::from(self.bits).exp2()
    }

    pub fn is_certain(&self) -> bool {
        self.bits >= Edge::STORED
    }
}
