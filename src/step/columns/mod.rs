//! Steps that copy, rename and drop columns.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
