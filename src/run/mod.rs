//! Plans a recipe, executes it, and reports.

mod check;
mod checkpoint;
mod diff;
mod execute;
mod history;
mod inspect;
mod lock;
mod pipeline;
mod plan;
pub mod reference;
mod report;
mod sample;
mod unfold;

pub use check::{check, check_where};
pub use checkpoint::Checkpoints;
pub use diff::{PhaseDiff, diff};
pub use execute::{Outcome, RunOptions, commit_shards, execute};
pub use history::{attachments, new_run_id, run_ids, saved_report};
pub use inspect::inspect;
pub use plan::{Plan, Uses, plan, uses};
pub use report::{RowProblem, RunReport, RunStatus, StepReport};
pub use sample::{Sample, SampleOptions, sample};
