//! Whatever is stored says which format it has, so that an older matchbook leaves it alone.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub fn check_format(what: impl std::fmt::Display, found: u32, newest: u32) -> Result<()> {
    let refusal = || Error::new(format!("{what} has format {found}, and this matchbook reads up to {newest}"));
    if found > newest { Err(refusal().hint("upgrade matchbook; nothing was changed")) } else { Ok(()) }
}

/// For what every release has stored in one format.
pub fn check_only_format(what: impl std::fmt::Display, found: u32, only: u32) -> Result<()> {
    if found < only {
        let message = format!("{what} has format {found}, which no release wrote");
        return Err(Error::new(message).hint("move it away, and run the recipe that writes it"));
    }
    check_format(what, found, only)
}

/// A JSON object with one more key, `format`. Read it as a `Versioned<IgnoredAny>` first, to check that.
#[derive(Serialize, Deserialize)]
pub struct Versioned<T> {
    #[serde(default)]
    pub format: u32,
    #[serde(flatten)]
    pub content: T,
}
