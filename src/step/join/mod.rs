//! The join step.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
