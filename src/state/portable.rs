//! Where Windows treats files otherwise than other systems do.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A virus scanner or an indexer holds a new file for a moment, so Windows gets several tries.
const RETRIES: usize = if cfg!(windows) { 20 } else { 0 };
const PAUSE: Duration = Duration::from_millis(50);
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];

/// Puts a finished file in the place of `target`, in one step. If that fails, the file is removed.
///
/// tempfile's `persist` fails on Windows while anyone reads the target. The standard library's rename does not.
pub fn replace(aside: NamedTempFile, target: &Path) -> io::Result<()> {
    // Its lock, if it has one, lasts until it has its new name.
    let (_open, path) = aside.keep()?;
    let mut renamed = fs::rename(&path, target);
    for pause in [PAUSE; RETRIES] {
        renamed = renamed.or_else(|_| {
            std::thread::sleep(pause);
            fs::rename(&path, target)
        });
    }
    renamed.map_err(|error| {
        fs::remove_file(&path).ok();
        let advice = "if another program has it open, such as Excel, close it there";
        if cfg!(windows) { io::Error::new(error.kind(), format!("{error}; {advice}")) } else { error }
    })
}

/// On Windows, refuses a name that would mean a device, a drive, a hidden stream or another file.
pub fn check_file_name(name: &str) -> Result<()> {
    let problem = name.split(['/', '\\']).find_map(problem_on_windows).filter(|_| cfg!(windows));
    problem.map_or(Ok(()), |problem| Err(Error::new(format!("`{name}` cannot name a file on Windows")).hint(problem)))
}

/// Why Windows cannot have a file or a folder of that name.
pub fn problem_on_windows(name: &str) -> Option<&'static str> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let is_numbered = |device: &&str| {
        stem.strip_prefix(device).is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number))
    };
    if DEVICES.contains(&stem.as_str()) || NUMBERED_DEVICES.iter().any(is_numbered) {
        Some("names such as NUL, CON and COM1 are those of devices, whatever their ending")
    } else if name.contains(|letter: char| letter.is_ascii_control() || r#"<>:"|?*"#.contains(letter)) {
        Some(r#"a name has none of < > : " | ? *"#)
    } else if name.ends_with(['.', ' ']) {
        Some("a name does not end with a dot or a space")
    } else {
        None
    }
}
