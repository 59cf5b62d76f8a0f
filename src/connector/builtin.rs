use std::sync::Arc;

use super::{Declared, Table};
use crate::error::{Error, Result};

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    Err(Error::new(format!("the type of connector `{}` is not built yet", declared.connector_name)))
}
