//! Turns a library that pushes items into an iterator that is pulled.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::sync_channel;

use super::Source;
use crate::error::{Error, ErrorKind, Result};

/// Runs `produce` on a thread of its own, a little ahead of the consumer, from the first `next`.
/// Its `emit` fails once the iterator is dropped, which ends the thread.
pub fn produced<T: Send + 'static>(
    produce: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + Send + 'static,
) -> impl Iterator<Item = Result<T>> + Send + 'static {
    let start = move || {
        let (sender, receiver) = sync_channel(2);
        let producer = std::thread::spawn(move || {
            produce(&mut |item| sender.send(item).map_err(|_| Error::of(ErrorKind::Stopped, "no longer read")))
        });
        let ending = move || producer.join().unwrap_or_else(|_| Err(damaged())).err().map(Err);
        receiver.into_iter().map(Ok).chain(std::iter::once_with(ending).flatten())
    };
    std::iter::once_with(start).flatten()
}

/// Opens a file with a library that may panic on a damaged one.
pub fn guarded<T>(source: &Source, open: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(open)).unwrap_or_else(|_| Err(damaged().context(source.name())))
}

fn damaged() -> Error {
    Error::new("the file is damaged")
}
