//! Steps that change the shape of a table, or that need all its rows.

mod graph;
mod group;
mod model;
mod nesting;
mod order;
mod pivot;
mod stack;

use super::Declaration;

pub const STEPS: &[Declaration] = &[
    Declaration::of::<nesting::Unfold>(),
    Declaration::of::<nesting::Unnest>(),
    Declaration::of::<nesting::Nest>(),
    Declaration::of::<stack::Stack>(),
    Declaration::of::<pivot::Pivot>(),
    Declaration::of::<pivot::Unpivot>(),
    Declaration::of::<group::Groupby>(),
    Declaration::of::<order::Sort>(),
    Declaration::of::<order::Shuffle>(),
    Declaration::of::<graph::Clique>(),
    Declaration::of::<model::BuildModel>(),
    Declaration::of::<model::ApplyModel>(),
];
