//! `global.retention`: how long matchbook keeps what it can do without.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Config, Node};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expiring {
    /// The rows that a run set aside.
    Attachments,
    Checkpoints,
    /// The earlier results of a match.
    Results,
    /// The reports of runs, with their provenance.
    Reports,
    /// The earlier texts of YAML files.
    Replaced,
    /// Those that a restore makes.
    Backups,
    AccessLog,
}

/// A result and its report outlast by far the year in which someone may ask why they were flagged.
const USUAL_DAYS: [(Expiring, u16); 7] = [
    (Expiring::Attachments, 90),
    (Expiring::Checkpoints, 90),
    (Expiring::Results, 730),
    (Expiring::Reports, 730),
    (Expiring::Replaced, 365),
    (Expiring::Backups, 30),
    (Expiring::AccessLog, 730),
];

/// In days. `None` is for ever.
pub fn lives(config: &Config) -> Result<BTreeMap<Expiring, Option<u16>>> {
    let mut lives: BTreeMap<_, _> = USUAL_DAYS.map(|(kind, days)| (kind, Some(days))).into();
    for (kind, life) in config.global::<BTreeMap<Expiring, Node>>(&["retention"])?.unwrap_or_default() {
        lives.insert(kind, days(&life)?);
    }
    Ok(lives)
}

fn days(life: &Node) -> Result<Option<u16>> {
    if life.read::<String>().is_ok_and(|word| word == "forever") {
        return Ok(None);
    }
    life.read().map(Some).map_err(|_| Error::new("expected a number of days, or `forever`").at(&life.span))
}
