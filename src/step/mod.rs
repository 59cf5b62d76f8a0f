//! Recipe steps. Each is declared once, with its options, its docs and examples that run as tests.

mod columns;
mod context;
mod declaration;
mod expression;
mod join;
mod link;
mod planning;
mod quality;
mod reshape;
mod selection;

pub use context::{Ledger, RunContext, StepContext};
pub use declaration::{Declaration, Example, Step};
pub use planning::{Planned, Planning};
pub use selection::Selection;

/// The built-in steps, in the order of the reference.
pub fn builtin() -> impl Iterator<Item = &'static Declaration> {
    [columns::STEPS, expression::STEPS, reshape::STEPS, join::STEPS, quality::STEPS, link::STEPS].into_iter().flatten()
}
