//! The rows as each phase of a recipe last left them, with their types and original lines.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::connector::files::NewFile;
use crate::connector::folder::AsideFile;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::format::{read_frames, write_frames};
use crate::journal::lock;
use crate::state::Home;
use crate::state::format::{Versioned, check_format};
use crate::table::{Sources, Stream};

/// That of the index, and of the frames that hold the rows.
const FORMAT: u32 = 1;
const INDEX: &str = "checkpoints.json";

pub struct Checkpoints {
    home: Home,
    folder: String,
    saved: Vec<Saved>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// [`Checkpoints::INPUT`] for the copy of the input.
    phase: String,
    sources: Sources,
    /// The phase's checks accepted these rows, so the next may start from them.
    passed: bool,
}

impl Checkpoints {
    pub const INPUT: &str = "";

    pub fn of(home: &Home, recipe: &str) -> Result<Checkpoints> {
        let folder = format!("checkpoints/{}", Checkpoints::folder_name(recipe));
        let json = fs::read(home.path().join(&folder).join(INDEX)).unwrap_or_else(|_| b"[]".into());
        for stored in serde_json::from_slice::<Vec<Versioned<IgnoredAny>>>(&json).context(INDEX)? {
            check_format(format_args!("a checkpoint of `{recipe}`"), stored.format, FORMAT)?;
        }
        let saved = serde_json::from_slice(&json).context(INDEX)?;
        Ok(Checkpoints { home: home.clone(), folder, saved })
    }

    /// Under `checkpoints/`.
    pub fn folder_name(recipe: &str) -> String {
        blake3::hash(recipe.as_bytes()).to_hex()[..32].to_owned()
    }

    /// What a run locks while it uses that folder.
    pub(super) fn location(folder_name: &str) -> String {
        format!("the checkpoints {folder_name}")
    }

    pub fn remove_unless_in_use(home: &Home, folder_name: &str) -> Result<()> {
        let Some(_lock) = super::lock::try_lock(home, &Checkpoints::location(folder_name))? else { return Ok(()) };
        let folder = home.path().join("checkpoints").join(folder_name);
        // First, so that it never lists rows that are gone.
        fs::remove_file(folder.join(INDEX)).ok();
        fs::remove_dir_all(&folder).context(folder.display())
    }

    /// In order, starting with [`Checkpoints::INPUT`] unless the recipe anonymises.
    pub fn phases(&self) -> impl Iterator<Item = &str> {
        self.saved.iter().map(|saved| saved.phase.as_str())
    }

    pub fn read(&self, phase: &str) -> Result<Stream> {
        let at = self.position(phase)?;
        read_frames(File::open(self.path(at)).context("a checkpoint")?, self.saved[at].sources.clone())
    }

    fn position(&self, phase: &str) -> Result<usize> {
        let missing = || {
            Error::of(ErrorKind::NotFound, format!("the phase `{phase}` has no checkpoint"))
                .hint("run the whole recipe first")
        };
        self.phases().position(|saved| saved == phase).ok_or_else(missing)
    }

    fn path(&self, at: usize) -> PathBuf {
        self.home.path().join(&self.folder).join(format!("{at}.rows"))
    }

    /// Forgets every checkpoint, and keeps a copy of the input if allowed to.
    pub(super) fn restart(&mut self, input: Stream, copies: bool) -> Result<Stream> {
        self.truncate(0)?;
        if !copies {
            return Ok(input);
        }
        self.save(Self::INPUT, input)?;
        self.read(Self::INPUT)
    }

    /// Forgets the later checkpoints, which are about to be out of date.
    pub(super) fn resume_after(&mut self, phase: &str) -> Result<Stream> {
        let at = self.position(phase)?;
        if !self.saved[at].passed {
            return Err(Error::new(format!("the phase `{phase}` failed when it last ran")).hint("rerun it first"));
        }
        self.truncate(at + 1)?;
        self.read(phase)
    }

    /// Gives the number of rows.
    pub(super) fn save(&mut self, phase: &str, rows: Stream) -> Result<usize> {
        let seen = Arc::new(Mutex::new((0, Sources::default())));
        let (schema, counter) = (rows.schema().clone(), seen.clone());
        let rows = rows.map(schema, move |batch| {
            let mut seen = lock(&counter);
            seen.0 += batch.len();
            if !batch.sources().is_empty() {
                seen.1 = batch.sources().clone();
            }
            Ok(batch)
        });
        let mut file = Box::new(AsideFile::create(&self.path(self.saved.len()))?);
        write_frames(rows, &mut file)?;
        file.finish()?.commit()?;
        let (count, sources) = lock(&seen).clone();
        self.saved.push(Saved { phase: phase.to_owned(), sources, passed: false });
        self.save_index().map(|()| count)
    }

    pub(super) fn mark_passed(&mut self) -> Result<()> {
        self.saved.last_mut().into_iter().for_each(|saved| saved.passed = true);
        self.save_index()
    }

    fn truncate(&mut self, length: usize) -> Result<()> {
        let stale = length..self.saved.len();
        self.saved.truncate(length);
        self.save_index()?;
        stale.for_each(|at| drop(fs::remove_file(self.path(at))));
        Ok(())
    }

    fn save_index(&self) -> Result<()> {
        let saved: Vec<_> = self.saved.iter().map(|content| Versioned { format: FORMAT, content }).collect();
        AsideFile::replace(&self.home.folder(&self.folder)?.join(INDEX), serde_json::to_vec(&saved).context(INDEX)?)
    }
}
