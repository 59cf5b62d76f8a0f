//! Steps that match records.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
