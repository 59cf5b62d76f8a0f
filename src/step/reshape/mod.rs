//! Steps that change which rows there are, or their order.

use super::Declaration;

pub const STEPS: &[Declaration] = &[];
