//! What each run of a `link` or a `dedupe` keeps, under `.matchbook/matches/RECIPE/RANK/`.
//!
//! | File | Holds |
//! | --- | --- |
//! | `NUMBER.RUN.json` | One [`Version`]: its sources' fingerprints, its model and rules, and the names of its other files |
//! | `tables/NAME.rows` | The rows that came from one file. Versions share those that have not changed |
//! | `tables/NAME.links` | Its [`Links`], which are only numbers of rows |
//!
//! A version exists once its first file does, so one rename commits it. Its number orders it, whatever the clock said.

mod changes;
mod erasing;
mod expiry;
mod folder;
mod in_memory;
mod keeper;
mod moves;
mod version;

pub use changes::{Baseline, Change, ChangeCounts, ChangeKind, Standing};
pub use erasing::Cleared;
pub use expiry::Dropped;
pub use folder::Folder;
pub use in_memory::{Cluster, KeptMatch, MatchSlot};
pub use keeper::{Keeper, KeptStep, RunKeeping};
pub use version::{Entry, Links, Loaded, Part, SourceState, Version, entries};
