//! The library's front door. The command line and the HTTP API are thin doors onto it.

pub mod access;
pub mod cleaning;
mod demo;
pub mod editing;
pub mod erasure;
pub mod evaluation;
pub mod file_job;
pub mod jobs;
pub mod lookup;
pub mod matches;
pub mod matching;
pub mod notices;
pub mod overview;
pub mod paging;
mod reviewing;
pub mod spellings;
pub mod sso;
pub mod storage;
pub mod uploads;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

pub use access::Member;

use self::editing::yaml;
use self::jobs::{queue, runs};
use self::paging::pages;
use crate::config::Config;
use crate::connector::Catalog;
use crate::error::{Context, ErrorKind, Result};
use crate::journal::lock;
use crate::state::memory::{self, Memory};
use crate::state::ownership::Ownership;
use crate::state::projects::Projects;
use crate::state::{Home, State};
use crate::table::Stream;

/// The YAML as it was last read, and what it declares.
type Parsed = (yaml::Files, Arc<Config>);

/// A folder with `conf/`, `projects/`, `upload/`, `referential_data/` and `models/`, all optional.
#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
    home: Home,
    state: Arc<OnceLock<State>>,
    reviews: crate::review::Desks,
    registers: lookup::Registers,
    matches: matches::InMemory,
    parsed: Arc<Mutex<Option<Parsed>>>,
    /// What the reviews and the registers hold.
    memory: Memory,
    /// Shared by those who decide, so that no decision is recorded under a name that its dataset has just left.
    renaming: Arc<RwLock<()>>,
    scans: pages::Scans,
    queue: Arc<queue::Queue>,
    ended_runs: Arc<runs::EndedRuns>,
    known_uses: Arc<Mutex<overview::KnownUses>>,
}

impl Workspace {
    /// Writes nothing.
    pub fn open(root: impl AsRef<Path>) -> Result<Workspace> {
        let root = root.as_ref().canonicalize().context(root.as_ref().display())?;
        let (state, reviews, registers, parsed, memory, renaming, scans, queue, ended_runs) = Default::default();
        Ok(Workspace {
            home: Home::of(&root)?,
            root,
            state,
            reviews,
            registers,
            parsed,
            memory,
            renaming,
            scans,
            queue,
            ended_runs,
            matches: Default::default(),
            known_uses: Arc::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The database of accounts and decisions, created on first use.
    pub fn state(&self) -> Result<&State> {
        match self.state.get() {
            Some(state) => Ok(state),
            None => State::open(&self.home).map(|state| self.state.get_or_init(|| state)),
        }
    }

    /// For whoever must leave nothing behind: `None` if there is no database yet.
    fn existing_state(&self) -> Result<Option<&State>> {
        if self.state.get().is_none()
            && let Some(state) = State::existing(&self.home)?
        {
            self.state.get_or_init(|| state);
        }
        Ok(self.state.get())
    }

    /// What a server would do in time: sends the notices and prunes. The run has ended, so a failure only warns.
    pub fn after_run(&self) {
        let outcomes = [("notices wait", self.send_notices(|| true)), ("nothing is pruned", self.prune_if_due())];
        for (what, outcome) in outcomes {
            outcome.unwrap_or_else(|error| tracing::warn!("{what}: {}", error.message()));
        }
    }

    /// The reports of the runs, newest first. One that is still being created is passed over.
    pub fn run_reports(&self) -> impl Iterator<Item = crate::run::RunReport> {
        crate::run::run_ids(&self.home).into_iter().filter_map(|id| crate::run::saved_report(&self.home, &id).ok())
    }

    /// A file that someone deletes between the listing and the reading is no reason to fail.
    fn read_yaml(&self) -> Result<yaml::Files> {
        let read = || self.settle().and_then(|()| Config::read_files(&self.root));
        let mut attempts = (0..5).map(|_| read());
        let settled = attempts.find(|files| !files.as_ref().is_err_and(|error| error.kind == ErrorKind::NotFound));
        settled.unwrap_or_else(read)
    }

    /// What the YAML files declare at this moment.
    pub fn catalog(&self) -> Result<Catalog> {
        let (files, ownership) = self.read_declarations()?;
        let mut parsed = lock(&self.parsed);
        parsed.take_if(|(known, _)| *known != files);
        let (_, config) = parsed.get_or_insert_with(|| (files.clone(), Arc::new(Config::from_files(&files))));
        Ok(Catalog::of_workspace(config.clone(), self.root.clone(), self.home.clone(), ownership))
    }

    /// Reads again if a project is renamed meanwhile, which would part its files from its id.
    fn read_declarations(&self) -> Result<(yaml::Files, Ownership)> {
        loop {
            self.settle()?;
            let ownership = Ownership::read(&self.home)?;
            let files = self.read_yaml()?;
            if ownership.projects == Projects::read(&self.root)? {
                return Ok((files, ownership));
            }
        }
    }

    /// Rows that one request gathers, and then turns into a reply several times their size.
    pub fn bounded(&self, rows: Stream) -> Result<Stream> {
        Ok(Memory::default().share(memory::most_bytes(&self.catalog()?.config)?).meter(rows, 8))
    }

    /// If what `load` reads does not fit beside the other reviews and registers, they give way.
    fn making_room<T>(&self, load: impl Fn() -> Result<T>) -> Result<T> {
        match load() {
            Err(error) if error.kind == ErrorKind::TooLarge && self.memory.is_in_use() => {
                self.reviews.release();
                self.registers.clear();
                self.matches.clear();
                load()
            }
            loaded => loaded,
        }
    }
}
