//! Recipe steps. Each is declared once, with its options, its docs and examples that run as tests.

#![warn(missing_docs)]

mod columns;
mod context;
mod declaration;
mod expression;
mod join;
#[doc(hidden)]
pub mod link;
mod planning;
mod quality;
mod recency;
mod reshape;
mod selection;

pub use context::StepContext;
pub(crate) use context::{Ledger, RunContext};
#[doc(hidden)]
pub use declaration::Declaration;
pub use declaration::{Example, Step};
pub use planning::{Planned, Planning};
pub(crate) use selection::Selection;

#[doc(inline)]
pub use crate::config::Spanned;

static REGISTERED: std::sync::Mutex<Vec<Declaration>> = std::sync::Mutex::new(Vec::new());

/// Makes a step of your own available to every recipe that this program runs.
///
#[doc = concat!("```\n", include_str!("../../examples/own_step.rs"), "```")]
pub fn register<S: Step>() {
    crate::journal::lock(&REGISTERED).push(Declaration::of::<S>());
}

/// The built-in steps, in the order of the reference, then the registered ones.
#[doc(hidden)]
pub fn all() -> Vec<Declaration> {
    builtin().chain(crate::journal::lock(&REGISTERED).iter()).copied().collect()
}

fn builtin<'a>() -> impl Iterator<Item = &'a Declaration> {
    [columns::STEPS, expression::STEPS, reshape::STEPS, join::STEPS, quality::STEPS, link::STEPS].into_iter().flatten()
}
