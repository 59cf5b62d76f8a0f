//! Review decisions.

pub(super) const TABLES: &str = "";
