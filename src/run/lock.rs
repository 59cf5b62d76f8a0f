//! Makes runs that write the same rows take turns, across processes.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::time::Duration;

use crate::error::{Context, Result};
use crate::journal::Journal;
use crate::state::Home;

/// Every run shares its lock, and an erasure has it alone.
const WORKSPACE: &str = "the workspace";

pub fn admit_run(home: &Home, journal: &Journal) -> Result<Vec<File>> {
    lock_all(home, [WORKSPACE.to_owned()].into(), true, journal)
}

/// Waits for the runs under way, and keeps others from starting.
pub fn exclude_runs(home: &Home, journal: &Journal) -> Result<Vec<File>> {
    lock_all(home, [WORKSPACE.to_owned()].into(), false, journal)
}

/// Locks in sorted order, so that two runs never wait for each other. Shards of one write share their locks.
pub fn lock_all(home: &Home, locations: BTreeSet<String>, shared: bool, journal: &Journal) -> Result<Vec<File>> {
    let lock = |location: &String| {
        let file = file_of(home, location)?;
        loop {
            match if shared { file.try_lock_shared() } else { file.try_lock() } {
                Err(TryLockError::WouldBlock) => {
                    journal.note(format!("waiting for another run to finish with {location}"))
                }
                result => return result.map(|()| file).context(location),
            }
            journal.check()?;
            std::thread::sleep(Duration::from_millis(25));
        }
    };
    locations.iter().map(lock).collect()
}

/// `None` if a run has it.
pub fn try_lock(home: &Home, location: &str) -> Result<Option<File>> {
    Ok(Some(file_of(home, location)?).filter(|file| file.try_lock().is_ok()))
}

fn file_of(home: &Home, location: &str) -> Result<File> {
    let path = home.folder("locks")?.join(&blake3::hash(location.as_bytes()).to_hex()[..32]);
    File::create(&path).context(path.display())
}
