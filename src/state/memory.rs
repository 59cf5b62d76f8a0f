//! A server's memory: the bound on the rows that it holds, and how it keeps from running out.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::table::{Batch, Cell, Stream};

/// Assumed of a system that does not say.
const USUAL_MEMORY: u64 = 8 << 30;

static INSTALLED: LazyLock<u64> = LazyLock::new(|| machine_bytes().unwrap_or(USUAL_MEMORY));

pub fn installed_bytes() -> u64 {
    *INSTALLED
}

pub fn most_bytes(config: &Config) -> Result<u64> {
    Ok(config.global(&["memory", "max_bytes"])?.unwrap_or(*INSTALLED / 2))
}

/// The machine's memory, or the container's if that is less.
#[cfg(target_os = "linux")]
fn machine_bytes() -> Option<u64> {
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = limits.into_iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
    limits.chain(reported("/proc/meminfo", "MemTotal:")).min()
}

#[cfg(not(target_os = "linux"))]
fn machine_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.total_memory()).filter(|bytes| *bytes > 0)
}

#[cfg(not(target_os = "linux"))]
pub fn resident_bytes() -> Option<u64> {
    let own = sysinfo::get_current_pid().ok()?;
    let mut system = sysinfo::System::new().ok()?;
    let only_memory = sysinfo::ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[own]), false, only_memory);
    system.process(own).map(sysinfo::Process::memory)
}

/// What this process has allocated and touched, where the system says.
#[cfg(target_os = "linux")]
pub fn resident_bytes() -> Option<u64> {
    reported("/proc/self/status", "RssAnon:")
}

#[cfg(target_os = "linux")]
fn reported(file: &str, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    let kilobytes = text.lines().find_map(|line| line.strip_prefix(label))?.trim().strip_suffix(" kB")?;
    kilobytes.parse().ok().map(|kilobytes: u64| kilobytes << 10)
}

static PURGE_AT_ONCE: OnceLock<fn()> = OnceLock::new();

/// For a program whose allocator is mimalloc. It is inline so that any other does not link mimalloc at all: its thread
/// storage keeps a library, such as Python's, from being loaded.
#[inline]
pub fn note_mimalloc() {
    PURGE_AT_ONCE.get_or_init(|| {
        || {
            mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
            mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 0);
        }
    });
}

/// For a server. For speed, the allocator takes memory in huge pages and keeps what is freed: under a steady load
/// of small requests, that makes it creep up for minutes, to twice what is in use.
pub fn give_back_promptly() {
    PURGE_AT_ONCE.get().inspect(|set_options| set_options());
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_thp_disable(true).ok();
}

/// For a process that a server has started: it gets huge pages back, and is the first to go if memory runs out.
pub fn become_expendable() {
    #[cfg(target_os = "linux")]
    {
        nix::sys::prctl::set_thp_disable(false).ok();
        std::fs::write("/proc/self/oom_score_adj", "1000").ok();
    }
}

pub fn exhausted(most: u64) -> Error {
    Error::of(
        ErrorKind::TooLarge,
        format!("this needs more than the {} MiB of memory that the server allows", most >> 20),
    )
    .hint("use fewer rows or columns, or raise `global.memory.max_bytes`")
}

/// The bytes in use. Clones count together.
#[derive(Clone, Default)]
pub struct Memory(Arc<AtomicU64>);

/// What one table takes of the [`Memory`]. Dropping it gives that back.
pub struct Share {
    memory: Memory,
    taken: AtomicU64,
    most: u64,
}

impl Memory {
    /// It can grow until all the shares together have `most` bytes.
    pub fn share(&self, most: u64) -> Arc<Share> {
        Arc::new(Share { memory: self.clone(), taken: AtomicU64::new(0), most })
    }

    pub fn is_in_use(&self) -> bool {
        self.0.load(Relaxed) > 0
    }
}

impl Share {
    /// A new share of the same memory, with the same bound.
    pub fn another(&self) -> Arc<Share> {
        self.memory.share(self.most)
    }

    /// Counts rows as they pass, `times` their size to allow for what is built from them, and fails at the bound.
    pub fn meter(self: &Arc<Share>, rows: Stream, times: u64) -> Stream {
        let (share, schema) = (self.clone(), rows.schema().clone());
        rows.map(schema, move |batch| {
            let bytes = times * size_of_rows(&batch);
            share.taken.fetch_add(bytes, Relaxed);
            let used = share.memory.0.fetch_add(bytes, Relaxed) + bytes;
            if used <= share.most { Ok(batch) } else { Err(exhausted(share.most)) }
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.memory.0.fetch_sub(*self.taken.get_mut(), Relaxed);
    }
}

pub fn size_of_rows(batch: &Batch) -> u64 {
    let size = |cell: Cell| match cell {
        Cell::Null => 8,
        Cell::Text(text) => 8 + text.len() as u64,
        Cell::Other(value) => 32 * (1 + value.items().map_or(0, <[_]>::len) as u64),
    };
    batch.columns().map(|(_, column)| column.cells().map(size).sum::<u64>()).sum::<u64>() + 8 * batch.len() as u64
}
