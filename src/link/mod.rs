//! Probabilistic matching and clustering, with no rules and no labels. docs/matching-method.md explains the method.
//!
//! In order: [`propose`] a [`Spec`], [`clean`] and [`encode`] the rows, find [`candidates`], [`compare`] them,
//! [`train`] a [`Model`], correct it by people's [`answers`], [`resolve`] the scored pairs, and [`explain`].
//! A [`job`] runs those stages on whole tables, a [`register`] on a few rows at a time, and [`shards`] on tables that
//! no machine holds.

pub mod answers;
pub mod audit;
pub mod candidates;
pub mod checks;
pub mod clean;
pub mod compare;
pub mod dictionary;
pub mod encode;
pub mod evaluate;
pub mod explain;
pub mod finder;
pub mod hash;
pub mod job;
pub mod lasting;
pub mod level;
pub mod model;
pub mod priors;
pub mod propose;
pub mod register;
pub mod resolve;
mod role;
mod rows;
pub mod rules;
pub mod shards;
mod spec;
pub mod train;

pub use compare::Comparison;
pub use model::Model;
pub use propose::Inference;
pub use role::{Role, Subject, written};
pub use rows::Rows;
pub use spec::{Field, LEFT, MOST_FIELDS, RIGHT, Spec};
