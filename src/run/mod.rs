//! Plans a recipe, executes it, and reports.

mod appending;
mod check;
mod checkpoint;
mod diff;
mod execute;
mod history;
mod inputs;
mod inspect;
mod lock;
mod matches;
mod pipeline;
mod plan;
mod provenance;
pub mod reference;
mod report;
mod sample;
pub mod split;
mod unfold;

pub use check::{check, check_where};
pub use checkpoint::Checkpoints;
pub use diff::{PhaseDiff, diff};
pub use execute::{Outcome, RunOptions, commit_shards, execute};
pub use history::{REPORT, attachments, new_run_id, remove_unfinished_reports, run_ids, saved_report};
pub use inputs::watched_version;
pub use inspect::{explain, inspect};
pub use lock::{admit_run, exclude_runs};
pub use matches::MatchStep;
pub use plan::{Plan, Uses, plan, uses};
pub use provenance::{DeclaredText, FileRole, Provenance, UsedFile};
pub use report::{RowProblem, RunReport, RunStatus, StepReport};
pub use sample::{Sample, SampleOptions, sample};

pub use crate::state::runs::Trigger;
