//! What other programs call, Python among them. Like the command line and the server, a thin door onto `workspace`.

mod call;
mod matched;
mod matching;
mod quality;
mod review;
mod transform;
mod workspace;

pub use self::call::{Environment, Finished, Input};
pub use self::matched::Matched;
pub use self::matching::{
    Candidates, Columns, DedupeOptions, FieldColumns, LinkOptions, MatchOptions, dedupe, dedupe_sources, link,
};
pub use self::quality::{Document, Profiled, ScrubOptions, ValidateOptions, profile, scrub, validate};
pub use self::review::ReviewFolder;
pub use self::transform::{TransformOptions, Transformed, check_row_by_row, transform, transform_with};
pub use self::workspace::{RecipeOptions, Workspace};
#[doc(inline)]
pub use crate::journal::Journal;
#[doc(inline)]
pub use crate::link::{Model, Rows, Spec, Subject, evaluate::Accuracy, resolve::Matches};
#[doc(inline)]
pub use crate::quality::profile::{Analyser, DraftedRules, TableProfile};
#[doc(inline)]
pub use crate::step::link::{inspect::Explanation, kept::Cluster};
