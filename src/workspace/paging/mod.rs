//! Looking at the rows of a table.

pub mod pages;
pub mod rows;
pub(super) mod view;
