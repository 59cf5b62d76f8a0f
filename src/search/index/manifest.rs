//! The one file whose replacement commits a write.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::state::format::check_only_format;

pub const FORMAT: u32 = 2;
pub const FILE: &str = "index.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// Differs from one commit to the next.
    pub version: String,
    pub definition: serde_json::Value,
    /// Without `_id`.
    pub columns: Vec<String>,
    /// File names, in the order of their rows.
    pub parts: Vec<String>,
}

impl Manifest {
    pub fn load(folder: &Path) -> Result<Option<Manifest>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = folder.join(FILE);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.context(path.display())?,
        };
        let Versioned { format } = serde_json::from_slice(&bytes).context(path.display())?;
        check_only_format(folder.display(), format, FORMAT)?;
        serde_json::from_slice(&bytes).context(path.display())
    }

    /// Takes the place of the last manifest, then removes what that one alone listed, and what a crash left.
    pub fn publish(&self, folder: &Path) -> std::io::Result<()> {
        let sync_folder = || if cfg!(unix) { std::fs::File::open(folder)?.sync_all() } else { Ok(()) };
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.as_file().sync_all()?;
        sync_folder()?;
        crate::state::portable::replace(file, &folder.join(FILE))?;
        sync_folder()?;
        for entry in std::fs::read_dir(folder)?.flatten() {
            if entry.file_name() != FILE && self.parts.iter().all(|part| entry.file_name() != **part) {
                // The write is committed: what cannot be removed now goes with the next one.
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    pub fn remove(folder: &Path) -> Result<()> {
        match Manifest::load(folder)? {
            Some(_) => std::fs::remove_file(folder.join(FILE)).context(folder.display()),
            None => Ok(()),
        }
    }
}
