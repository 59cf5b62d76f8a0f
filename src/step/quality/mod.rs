//! Steps that clean and validate.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
