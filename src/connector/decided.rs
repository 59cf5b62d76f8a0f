//! A reviewed dataset, on which decisions appear as columns.

use super::{Catalog, Dataset};
use crate::error::Result;

/// Called on every dataset that has `validation`.
pub fn wrap(_catalog: &Catalog, dataset: Dataset) -> Result<Dataset> {
    Ok(dataset)
}
