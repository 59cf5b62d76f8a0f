//! Each run's folder, `.matchbook/runs/ID/`: its report and what its steps attached.

use std::fs::{self, File};
use std::path::PathBuf;

use serde::de::IgnoredAny;

use super::report::{RunReport, RunStatus};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::state::Home;
use crate::state::format::{Versioned, check_format};

const FORMAT: u32 = 1;
pub const REPORT: &str = "report.json";
const UNFINISHED_REPORT: &str = ".report";
/// Locked for as long as the run lives, which tells a running run from an interrupted one.
const ALIVE: &str = ".alive";

/// Ids sort by the time they were made.
pub fn new_run_id() -> String {
    format!("{}-{:04x}", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f"), rand::random::<u16>())
}

pub(super) struct RunFolder {
    pub path: PathBuf,
    _alive: File,
}

impl RunFolder {
    pub fn start(home: &Home, report: &RunReport) -> Result<RunFolder> {
        let path = home.folder(&format!("runs/{}", report.id))?;
        let alive =
            File::create(path.join(ALIVE)).and_then(|file| file.lock().map(|()| file)).context(path.display())?;
        let folder = RunFolder { path, _alive: alive };
        folder.save(report).map(|()| folder)
    }

    pub fn save(&self, report: &RunReport) -> Result<()> {
        let (aside, json) = (
            self.path.join(UNFINISHED_REPORT),
            serde_json::to_vec_pretty(&Versioned { format: FORMAT, content: report }).context(REPORT)?,
        );
        fs::write(&aside, json).and_then(|()| fs::rename(&aside, self.path.join(REPORT))).context(self.path.display())
    }
}

fn folder_of(home: &Home, id: &str) -> Result<PathBuf> {
    let path = home.path().join("runs").join(id);
    match id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && path.join(REPORT).is_file() {
        true => Ok(path),
        false => Err(Error::of(ErrorKind::NotFound, format!("no run named `{id}`"))),
    }
}

pub fn saved_report(home: &Home, id: &str) -> Result<RunReport> {
    let folder = folder_of(home, id)?;
    let ended = !File::open(folder.join(ALIVE)).is_ok_and(|file| file.try_lock_shared().is_err());
    let json = fs::read(folder.join(REPORT))?;
    let stored: Versioned<IgnoredAny> = serde_json::from_slice(&json).context(REPORT)?;
    check_format(format_args!("the report of run {id}"), stored.format, FORMAT)?;
    let mut report: RunReport = serde_json::from_slice(&json).context(REPORT)?;
    if ended && report.status == RunStatus::Running {
        report.status = RunStatus::Interrupted;
    }
    Ok(report)
}

/// Newest first.
pub fn run_ids(home: &Home) -> Vec<String> {
    let entries = fs::read_dir(home.path().join("runs")).into_iter().flatten().flatten();
    let mut ids: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    ids.sort_by(|a, b| b.cmp(a));
    ids
}

/// Those that killed runs left half written.
pub fn remove_unfinished_reports(home: &Home) {
    for id in run_ids(home) {
        let folder = home.path().join("runs").join(id);
        if File::open(folder.join(ALIVE)).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            fs::remove_file(folder.join(UNFINISHED_REPORT)).ok();
        }
    }
}

/// The files that a run left beside its report, such as quarantined rows.
pub fn attachments(home: &Home, id: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder_of(home, id)?)?.flatten();
    let attached =
        entries.filter(|entry| entry.file_name() != REPORT && !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = attached.map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}
