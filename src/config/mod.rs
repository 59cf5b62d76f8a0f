//! YAML with positions: parsing, merging, and reading typed options out of it.

mod load;
mod names;
mod node;
pub mod notices;
mod options;
mod parse;
mod recipe;
pub mod retention;
mod schedule;
mod typed;
pub mod variables;

pub use load::{Config, builtin_file};
pub use names::{Definition, EVERY_PROJECT, SHARED_PROJECT, ambiguous, project_of_file};
pub use node::{Entry, Node, NodeKind, Scalar};
pub use options::{OneOrMany, Pairs, Spanned};
pub use parse::json_as_yaml;
pub use recipe::{Input, OnError, Output, Recipe, StepCall, WriteMode};
pub use schedule::Schedule;
pub use typed::from_node;
