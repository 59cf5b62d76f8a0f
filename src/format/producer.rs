//! Turns a library that pushes items into an iterator that is pulled.

use std::sync::mpsc::sync_channel;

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
        let ending = move || producer.join().unwrap_or_else(|_| Err(Error::new("the file is damaged"))).err().map(Err);
        receiver.into_iter().map(Ok).chain(std::iter::once_with(ending).flatten())
    };
    std::iter::once_with(start).flatten()
}
