//! How grave a finding is, and how many failing rows make it so.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::from_node;
use crate::error::Error;

/// Only `reject` fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Warning,
    Error,
    Reject,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["debug", "warning", "error", "reject"][self as usize]
    }
}

/// The failures that it takes to reach a level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Threshold {
    #[default]
    Never,
    Count(u64),
    Share(f64),
}

impl<'de> Deserialize<'de> for Threshold {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Threshold, D::Error> {
        from_node(input, |node| {
            let text = node.read::<Option<String>>()?.unwrap_or_default().to_lowercase();
            match (text.as_str(), text.parse::<f64>()) {
                ("" | "false", _) => Ok(Threshold::Never),
                ("any" | "true", _) | (_, Ok(0.0)) => Ok(Threshold::Count(1)),
                ("all", _) => Ok(Threshold::Share(1.0)),
                (_, Ok(1.0)) => {
                    Err(Error::new("a threshold of 1 could mean one row or all").hint("write `any` or `all`"))
                }
                (_, Ok(share @ 0.0..1.0)) => Ok(Threshold::Share(share)),
                (_, Ok(count @ 1.0..)) => Ok(Threshold::Count(count.round_ties_even() as u64)),
                _ => Err(Error::new("expected `any`, `all`, a fraction, or a count above 1")),
            }
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Thresholds {
    pub debug: Threshold,
    pub warning: Threshold,
    pub error: Threshold,
    pub reject: Threshold,
}

impl Thresholds {
    /// One failure reaches `level`.
    pub fn any(level: Level) -> Thresholds {
        let at = |wanted| if level == wanted { Threshold::Count(1) } else { Threshold::Never };
        Thresholds {
            debug: at(Level::Debug),
            warning: at(Level::Warning),
            error: at(Level::Error),
            reject: at(Level::Reject),
        }
    }

    /// For a check that removes its failing rows: that is worth a warning, and removing all of them is a rejection.
    pub fn for_removal(self) -> Thresholds {
        let given = if self == Thresholds::default() { Thresholds::any(Level::Warning) } else { self };
        Thresholds {
            reject: if given.reject == Threshold::Never { Threshold::Share(1.0) } else { given.reject },
            ..given
        }
    }

    /// The highest level reached.
    pub fn level(&self, failed: u64, total: u64) -> Option<Level> {
        let levels = [
            (Level::Reject, self.reject),
            (Level::Error, self.error),
            (Level::Warning, self.warning),
            (Level::Debug, self.debug),
        ];
        let reached = |threshold| match threshold {
            Threshold::Never => false,
            Threshold::Count(count) => failed >= count,
            Threshold::Share(share) => failed > 0 && failed as f64 / total as f64 >= share,
        };
        levels.into_iter().find(|(_, threshold)| reached(*threshold)).map(|(level, _)| level)
    }
}
