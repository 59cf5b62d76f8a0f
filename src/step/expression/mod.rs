//! Steps that compute cells.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
