//! The demo that `init` writes. It is not among the built-in declarations.

use super::Workspace;
use crate::connector::folder::AsideFile;
use crate::error::{Error, ErrorKind, Result};

const FILES: &[(&str, &str)] = &[
    ("conf/demo.yml", include_str!("../../conf/demo.yml")),
    ("upload/demo_clients.csv", include_str!("../../upload/demo_clients.csv")),
    ("upload/demo_deaths.csv", include_str!("../../upload/demo_deaths.csv")),
];

impl Workspace {
    /// Never overwrites: if one of its files has been edited, nothing is written.
    pub fn write_demo(&self) -> Result<()> {
        let edited = |(name, text): &&(&str, &str)| {
            std::fs::read(self.root().join(name)).is_ok_and(|found| found != text.as_bytes())
        };
        if let Some((name, _)) = FILES.iter().find(edited) {
            return Err(Error::of(ErrorKind::Conflict, format!("{name} already exists, and was left as it is")));
        }
        FILES.iter().try_for_each(|(name, text)| AsideFile::replace(&self.root().join(name), text))
    }
}
