use crate::error::Result;

/// Rows that are written but not yet published. Dropping this discards them.
pub trait Staged: Send {
    fn commit(self: Box<Self>) -> Result<()>;
}
