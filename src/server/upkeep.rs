//! What the server does with nobody asking: schedules, notices, pruning, and erasures that others began.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::error::Result;
use crate::workspace::Workspace;
use crate::workspace::jobs::scheduling::Scheduler;

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(60 * 60);

/// Each task has a thread, so that a slow webhook delays no run. Dropping this waits for them.
#[derive(Default)]
pub(super) struct Upkeep {
    is_over: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Upkeep {
    pub fn start(workspace: &Workspace) -> Result<Upkeep> {
        let mut upkeep = Upkeep::default();
        let mut scheduler = Scheduler::default();
        upkeep.repeat(workspace, SECOND, move |workspace| scheduler.tick(workspace))?;
        let is_over = upkeep.is_over.clone();
        upkeep.repeat(workspace, SECOND, move |workspace| {
            workspace.send_notices(|| !is_over.load(Relaxed)).map_err(|error| error.context("notices wait"))
        })?;
        upkeep.repeat(workspace, HOUR, |workspace| {
            workspace.prune_if_due().map_err(|error| error.context("nothing is pruned"))
        })?;
        let mut seen = 0;
        upkeep.repeat(workspace, SECOND, move |workspace| workspace.follow_erasures(&mut seen))?;
        Ok(upkeep)
    }

    fn repeat(
        &mut self,
        workspace: &Workspace,
        period: Duration,
        mut task: impl FnMut(&Workspace) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let workspace = workspace.clone();
        let is_over = self.is_over.clone();
        self.threads.push(std::thread::Builder::new().spawn(move || {
            let mut last_failure = None;
            while !is_over.load(Relaxed) {
                let failure = task(&workspace).err().map(|error| error.message());
                // A failure that lasts is said once.
                if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
                    tracing::warn!("{failure}");
                }
                last_failure = failure;
                std::thread::park_timeout(period);
            }
        })?);
        Ok(())
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}
