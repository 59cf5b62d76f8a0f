//! What is believed before any data is seen. The beliefs themselves are the tables and word lists in this folder.

pub mod nicknames;
pub mod words;

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::level::Level;
use super::{Role, Subject};

/// The lines of a table that is compiled in. A test checks that none is dropped.
fn table<T: DeserializeOwned>(text: &str) -> Vec<T> {
    let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text.as_bytes());
    reader.deserialize().flatten().collect()
}

/// A line of `roles.csv`, which explains the columns.
#[derive(Deserialize)]
pub struct RoleBelief {
    pub role: Role,
    pub comparison: String,
    pub chance: f64,
    pub differs: f64,
    pub unseen: f64,
    pub copies: f64,
    pub alone: bool,
}

/// In the order of [`Role`].
pub static ROLES: LazyLock<Vec<RoleBelief>> = LazyLock::new(|| table(include_str!("roles.csv")));

pub fn of(role: Role) -> &'static RoleBelief {
    &ROLES[role as usize]
}

/// A line of `look_alikes.csv`, which explains the columns.
#[derive(Deserialize)]
pub struct LookAlikeBelief {
    pub subject: Subject,
    pub class: String,
    pub per_match: Option<f64>,
    pub per_relative: Option<f64>,
    pub role: Role,
    pub level: Option<Level>,
    pub rate: Option<f64>,
}

pub static LOOK_ALIKES: LazyLock<Vec<LookAlikeBelief>> = LazyLock::new(|| table(include_str!("look_alikes.csv")));

pub fn defines(subject: Subject, role: Role) -> bool {
    LOOK_ALIKES.iter().any(|line| line.subject == subject && line.role == role && line.per_match.is_none())
}

/// How the u probability of a level varies from pair to pair. `levels/README.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Fixed,
    Root,
    Value,
    Namesake,
    Band,
}

/// A level that a field can reach, with its share among matches and among unrelated pairs.
#[derive(Clone, Copy, Debug)]
pub struct LevelBelief {
    pub level: Level,
    pub m: f64,
    pub u: f64,
    pub scale: Scale,
}

#[derive(Deserialize)]
struct LevelLine {
    level: Level,
    role: Option<Role>,
    m: f64,
    u: f64,
    u_times: f64,
    scale: Scale,
}

/// A table of `levels/` as it applies to one role, between `Equal` and `Different`, which take what the others leave.
pub fn levels(text: &str, role: Role) -> Vec<LevelBelief> {
    /// Values that are often equal by chance are few, and so rarely near each other.
    const MOST_NEAR: f64 = 0.005;
    /// The least that is left for equality among matches, and for difference among unrelated pairs.
    const LEAST_LEFT: f64 = 0.02;
    let believed = of(role);
    let lines: Vec<LevelLine> = table(text);
    let is_replaced = |level| lines.iter().any(|line| line.level == level && line.role == Some(role));
    let applies = |line: &&LevelLine| line.role.map_or(!is_replaced(line.level), |only| only == role) && line.m > 0.0;
    let belief = |line: &LevelLine| LevelBelief {
        level: line.level,
        m: line.m,
        u: line.u + line.u_times * believed.chance.min(MOST_NEAR),
        scale: line.scale,
    };
    let between: Vec<LevelBelief> = lines.iter().filter(applies).map(belief).collect();
    let m_left = 1.0 - believed.differs - between.iter().map(|level| level.m).sum::<f64>();
    let u_left = 1.0 - believed.chance - between.iter().map(|level| level.u).sum::<f64>();
    let equal = LevelBelief { level: Level::Equal, m: m_left.max(LEAST_LEFT), u: believed.chance, scale: Scale::Value };
    let different =
        LevelBelief { level: Level::Different, m: believed.differs, u: u_left.max(LEAST_LEFT), scale: Scale::Fixed };
    let has_own_equal = between.first().is_some_and(|first| first.level == Level::Equal);
    (!has_own_equal).then_some(equal).into_iter().chain(between).chain([different]).collect()
}
