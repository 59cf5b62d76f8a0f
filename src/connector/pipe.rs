//! Standard input and output, as the two files of a store.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use super::files::{Blob, NewFile, Stat, Store};
use super::{Declared, Staged, Table, file_table};
use crate::error::{Context, Error, Result};
use crate::format::SharedBlob;

pub const INPUT: &str = "stdin";
pub const OUTPUT: &str = "stdout";

/// A job reads its input more than once, so it is kept in a file that has no name.
static RECEIVED: LazyLock<Result<SharedBlob>> = LazyLock::new(|| {
    let keep = || {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut io::stdin().lock(), &mut file)?;
        SharedBlob::new(Box::new(file))
    };
    keep().context("standard input")
});
static IS_OUTPUT_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn open(declared: &Declared) -> Result<Arc<dyn Table>> {
    file_table::open(Arc::new(Pipe), declared)
}

/// Whether standard output carries a file, so that anything else must go to standard error.
pub fn is_output_taken() -> bool {
    IS_OUTPUT_TAKEN.load(Relaxed)
}

pub struct Pipe;

impl Store for Pipe {
    fn location(&self, name: &str) -> String {
        if name == OUTPUT { "standard output" } else { "standard input" }.to_owned()
    }

    fn list(&self, _folder: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn stat(&self, name: &str) -> Result<Option<Stat>> {
        (name == INPUT).then(|| Ok(Stat { bytes: RECEIVED.clone()?.size(), version: String::new() })).transpose()
    }

    fn open(&self, _name: &str) -> Result<Box<dyn Blob>> {
        Ok(Box::new(RECEIVED.clone()?))
    }

    fn create(&self, name: &str) -> Result<Box<dyn NewFile>> {
        if name != OUTPUT {
            return Err(Error::new(format!("a pipe is written as the table `{OUTPUT}`")));
        } else if IS_OUTPUT_TAKEN.swap(true, Relaxed) {
            return Err(Error::new("only one file can go to standard output"));
        }
        Ok(Box::new(HeldBack(tempfile::tempfile().context("standard output")?)))
    }

    fn remove(&self, _name: &str) -> Result<()> {
        Ok(())
    }
}

/// Nothing is sent until the job has succeeded, so the next program never gets half a table.
struct HeldBack(File);

impl Write for HeldBack {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for HeldBack {
    fn finish(self: Box<Self>) -> Result<Box<dyn Staged>> {
        Ok(self)
    }
}

impl Staged for HeldBack {
    fn commit(mut self: Box<Self>) -> Result<()> {
        let mut out = io::stdout().lock();
        match self.0.rewind().and_then(|()| io::copy(&mut self.0, &mut out)).and_then(|_| out.flush()) {
            // A reader such as `head` has had enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            sent => sent.context("standard output"),
        }
    }
}
