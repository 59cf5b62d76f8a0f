//! The workspace on disk: where files may be, changes that are whole, backups and expiry.

pub(super) mod backup;
pub(super) mod change;
pub(super) mod disk;
pub mod retention;
