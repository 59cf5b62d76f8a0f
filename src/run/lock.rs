//! Makes runs that write the same rows take turns, across processes.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::time::Duration;

use crate::error::{Context, Result};
use crate::journal::Journal;
use crate::state::Home;

/// Locks in sorted order, so that two runs never wait for each other. Shards of one write share their locks.
pub fn lock_all(home: &Home, locations: BTreeSet<String>, shared: bool, journal: &Journal) -> Result<Vec<File>> {
    let lock = |location: &String| {
        let path = home.folder("locks")?.join(&blake3::hash(location.as_bytes()).to_hex()[..32]);
        let file = File::create(&path).context(path.display())?;
        loop {
            match if shared { file.try_lock_shared() } else { file.try_lock() } {
                Err(TryLockError::WouldBlock) => {
                    journal.note(format!("waiting for another run to finish with {location}"))
                }
                result => return result.map(|()| file).context(path.display()),
            }
            journal.check()?;
            std::thread::sleep(Duration::from_millis(25));
        }
    };
    locations.iter().map(lock).collect()
}
